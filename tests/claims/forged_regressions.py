"""Changes that break a regression's certificate of version 2, by the condition that they break."""

# The binomial statuses are finite, +inf, either, unidentified twice, and the intercept's finite.
EXAMPLES = {
    "binomial": (
        [
            *([x, 0, 0, 0, 0] for x in (1, 2, 3, 4)),
            [0, 1, 1, 0, 0],
            [0, 1, -1, 0, 0],
            [0, 0, 0, 1, 1],
        ],
        [0, 1, 0, 1, 1, 1, 1],
    ),
    "multinomial": ([[0], [0], [0], [1], [1]], [0, 1, 2, 1, 2]),
    "ordinal": ([[0], [0], [0], [0], [1]], [0, 1, 2, 3, 3]),
    "poisson": ([[0], [0], [1]], [0, 4, 0]),
}


def vector(entries):
    return {"at": list(entries), "values": [f"{value:x}" for value in entries.values()]}


def put(at, item):
    return lambda items: [*items[:at], item, *items[at + 1 :]]


def negated(direction):
    return [f"{-int(value, 16):x}" for value in direction]


FORGERIES = {
    "ruled-out": [
        ("poisson", {"ruled_out": [[1]]}),
        ("binomial", {"ruled_out": [[]]}),
        ("ordinal", {"ruled_out": [[2]]}),  # without the classes beyond
        ("ordinal", {"ruled_out": [[2, 1, 0]]}),
        ("ordinal", {"ruled_out": []}),
        ("multinomial", {"ruled_out": [[0], [0, 2]]}),  # the row's own
        ("multinomial", {"ruled_out": [[0], [0, 3]]}),
        ("multinomial", {"ruled_out": [[0], []]}),
        ("multinomial", {"ruled_out": [[0], [0], [0]]}),
        ("multinomial", {"separated_rows": [4, 3]}),
        ("multinomial", {"separated_rows": [3, 4, 9]}),
    ],
    "null-space": [
        ("binomial", {"spanning": lambda rows: rows[:1]}),
        ("binomial", {"spanning": lambda rows: [*rows, 6]}),
        ("binomial", {"spanning": lambda rows: rows[::-1]}),
        ("binomial", {"spanning": lambda rows: [*rows, 7]}),
        ("binomial", {"null_vectors": lambda vectors: vectors[1:]}),
        ("binomial", {"null_vectors": lambda vectors: [vectors[1], *vectors[1:]]}),
        ("binomial", {"null_vectors": put(0, vector({0: 1}))}),
        ("binomial", {"null_vectors": put(0, vector({6: 1}))}),
        ("poisson", {"spanning": [2], "null_vectors": [vector({0: 1, 1: -1})]}),
    ],
    "combinations": [
        ("binomial", {"statuses": put(0, "+inf")}),
        ("binomial", {"statuses": put(0, "-inf")}),  # which makes all five
        ("binomial", {"statuses": put(1, "-inf")}),
        ("binomial", {"statuses": put(1, "finite")}),
        ("binomial", {"statuses": put(1, "finite"), "combinations": put(1, vector({}))}),
        ("binomial", {"statuses": put(1, "-inf"), "combinations": put(1, vector({4: -1, 5: -1}))}),
        ("binomial", {"statuses": put(2, "+inf")}),
        ("binomial", {"statuses": put(3, "either")}),
        ("binomial", {"statuses": put(0, "+inf"), "combinations": put(0, vector({0: 1}))}),
        ("binomial", {"combinations": put(1, vector({4: 1}))}),
        ("binomial", {"combinations": put(3, vector({9: 1}))}),
        ("binomial", {"combinations": lambda all_: all_[:-1]}),
        (
            "poisson",
            {"statuses": lambda s: [*s, "finite"], "combinations": lambda c: [*c, vector({})]},
        ),
        ("binomial", {"statuses": lambda s: s[:-1], "combinations": lambda c: [*c[:5], c[6]]}),
        ("binomial", {"sums": [{"factors": vector({3: 1, 4: 2}), "status": "+inf"}]}),
        ("binomial", {"sums": [{"factors": vector({3: 1, 4: 1, 6: 1}), "status": "+inf"}]}),
    ],
    "signs": [
        ("binomial", {"statuses": put(0, "either")}),
        ("binomial", {"statuses": put(1, "either")}),
        ("binomial", {"statuses": put(2, "unidentified")}),
        ("binomial", {"directions": lambda both: both[:1]}),
        ("binomial", {"directions": lambda both: both[1:]}),
        *(("binomial", {"directions": put(k, [*"010100"])}) for k in (0, 1)),  # zero is no sign
        ("binomial", {"directions": lambda both: [both[0], negated(both[0])]}),
        ("binomial", {"directions": lambda both: [[*each, "0"] for each in both]}),
        ("binomial", {"collinear": ["0"] * 6}),
        ("binomial", {"collinear": ["0", "0", "0", "1", "1", "0"]}),
        ("binomial", {"collinear": lambda values: values[:-1]}),
        ("poisson", {"collinear": ["0", "1"]}),
    ],
}
# These break conditions that version 1 has too.
MALFORMED = {
    "form": [
        ("poisson", {"version": 1}),
        ("binomial", {"version": 1}),
        ("poisson", {"family": "gamma"}),
        ("ordinal", {"fit_intercept": False}),
        ("ordinal", {"classes": ["0"]}),
        ("ordinal", {"classes": ["0", "1", "2", None]}),
        ("ordinal", {"ruled_out": [["0"]]}),
        ("ordinal", {"weights": lambda weights: [*weights, "1"]}),
        ("binomial", {"classes": ["0"]}),
        ("binomial", {"statuses": put(0, "large")}),
        *(("binomial", {"modulus": modulus}) for modulus in (1, 4, 46337**2, 2**31 + 11)),
        ("binomial", {"sums": [{"factors": vector({}), "status": "finite"}]}),
        ("binomial", {"null_vectors": put(0, vector({2: 1, 1: 1}))}),
        ("binomial", {"null_vectors": put(0, vector({-1: 1}))}),
        ("binomial", {"combinations": put(0, vector({4: 0}))}),
        ("binomial", {"combinations": put(0, vector({}) | {"more": 1})}),
        ("binomial", {"sums": lambda sums: [sums[0] | {"more": 1}]}),
        ("binomial", {"combinations": put(0, {"at": [4], "values": []})}),
    ],
    "classes": [
        ("poisson", {"classes": ["positive", "0"]}),
        ("binomial", {"classes": ["0", "2"]}),
        ("multinomial", {"classes": ["0", "1"]}),
        ("multinomial", {"classes": ["0", "1", "2", "3"]}),
        ("multinomial", {"classes": ["0", "1", "2", "2"]}),
    ],
    "digest": [("multinomial", {"classes": ["1", "0", "2"]})],
    "separated-rows": [
        ("multinomial", {"kind": "complete"}),
        ("poisson", {"separated_rows": [1, 2]}),
    ],
    "direction": [
        ("multinomial", {"ruled_out": [[0], [0, 1]]}),
        ("multinomial", {"separated_rows": [3], "ruled_out": [[0]]}),
        ("multinomial", {"family": "ordinal", "ruled_out": [[0], [0, 1]]}),
        ("ordinal", {"intercept": "1"}),
    ],
    "balance": [
        ("multinomial", {"rows": [1], "weights": ["3"], "denominator": "1"}),
        ("multinomial", {"rows": [0], "weights": ["1"], "denominator": "1"}),  # no such row
        ("poisson", {"rows": [], "weights": []}),
    ],
}
