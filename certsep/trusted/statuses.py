"""Which of a regression's coefficients are finite, infinite or unidentified."""

import collections
import math
from collections.abc import Iterable
from typing import Any

from certsep.trusted.base import (
    KINDS,
    Certificate,
    Kind,
    Problem,
    Vector,
    expect,
    integer,
    read,
    require,
)
from certsep.trusted.families import SYSTEM, confirm_model, validate_family
from certsep.trusted.kernel import INTERCEPT
from certsep.trusted.regression import CASES, Regression, is_increasing, score_rows

STATUS = ("finite", "+inf", "-inf", "either", "unidentified")
Sums = list[tuple[Vector, str]]  # linear functions of the coefficients, each with its status


def sparse_vector(entry: Any) -> Vector:
    """Return a vector from its non-zeros, which are listed at increasing indices."""
    at, values = read(entry, {"at": [int], "values": [integer]}, "a vector").values()
    expect(is_increasing([-1, *at], [-1, *at]), "increasing indices")
    expect(len(at) == len(values) and all(values), "one non-zero an index")
    return dict(zip(at, values, strict=True))


def validate_statuses(cert: Certificate) -> None:
    """Show that the modulus is a prime, and that no sum is empty."""
    validate_family(cert)
    expect(1 < cert.modulus < 2**31, "a modulus below 2**31")
    expect(all(cert.modulus % k for k in range(2, math.isqrt(cert.modulus) + 1)), "a prime modulus")
    expect(all(each["factors"] for each in cert.sums), "a term in each sum")


def coprime(vector: Vector) -> Vector:
    """Return the non-zeros of the least whole vector that points the same way."""
    divisor = math.gcd(*vector.values())
    return {j: value // divisor for j, value in vector.items() if value}


def whole_row(model: Regression, number: int) -> Vector:
    """Return a row of the system in coprime integers, with any intercept as its last column."""
    row = model.row(number, model.outcomes[number][0])[0]
    return coprime({model.width if j == INTERCEPT else j: value for j, value in row.items()})


def combine_vectors(weights: Vector, vectors: dict[int, Vector]) -> Vector:
    """Return a weighted sum of vectors, in coprime integers. A vector that is absent is zero."""
    total: Vector = collections.defaultdict(int)
    for name, weight in weights.items():
        for j, value in vectors.get(name, {}).items():
            total[j] += weight * value
    return coprime(total)


def rank_modulo(vectors: list[Vector], prime: int) -> int:
    """Return the rank modulo a prime, by elimination. The true rank is at least that."""
    counts = collections.Counter(j for vector in vectors for j in vector)
    pivots: dict[int, Vector] = {}
    for vector in vectors:
        while vector := {j: value % prime for j, value in vector.items() if value % prime}:
            j = min(vector, key=lambda j: (counts[j], j))  # rare columns first, for speed
            if j not in pivots:
                pivots[j] = vector
                break
            factor = vector[j] * pow(pivots[j][j], -1, prime)
            for k, value in pivots[j].items():
                vector[k] = vector.get(k, 0) - factor * value
    return len(pivots)


def check_null_space(cert: Certificate, model: Regression) -> dict[int, Vector]:
    """44. Every admissible direction is in the span of the null vectors, returned by column."""
    width, nulls = model.width + model.has_intercept, dict[int, Vector]()
    for k, vector in enumerate(cert.null_vectors):
        for j, value in vector.items():
            nulls.setdefault(j, {})[k] = value
    holds = is_increasing(cert.spanning, model.outcomes.keys() - set(model.separated))
    require(holds, "null-space", "a spanning row is separated, or out of place")
    rows = [whole_row(model, number) for number in cert.spanning]
    holds = all(j < width for j in nulls) and not any(combine_vectors(row, nulls) for row in rows)
    require(holds, "null-space", "a null vector is not zero on the spanning rows")
    rank = rank_modulo(rows, cert.modulus) + rank_modulo(cert.null_vectors, cert.modulus)
    require(rank >= width, "null-space", "the null vectors are too few")
    return nulls


def check_combinations(
    cert: Certificate, model: Regression, sums: Sums, nulls: dict[int, Vector]
) -> None:
    """45. On that span, each identified sum is a combination of separated rows, with its signs."""
    width, used = model.width + model.has_intercept, set[int]().union(*cert.combinations)
    fits = len(cert.statuses) == width and len(cert.combinations) == len(sums)
    fits = fits and all(max(factors) < width for factors, _ in sums)
    require(fits, "combinations", "each coefficient needs one status and one combination")
    require(used <= set(model.separated), "combinations", "a row of one is not separated")
    rows = {number: whole_row(model, number) for number in used}
    for k, ((factors, status), weights) in enumerate(zip(sums, cert.combinations, strict=True)):
        if status != "unidentified":
            found = combine_vectors(combine_vectors(weights, rows), nulls)
            signs = {weight > 0 for weight in weights.values()}
            wanted = {"finite": set(), "+inf": {True}, "-inf": {False}, "either": signs}[status]
            holds = signs == wanted and found == combine_vectors(factors, nulls)
            require(holds, "combinations", f"status {k} does not follow from its combination")


def check_signs(cert: Certificate, model: Regression, sums: Sums) -> None:
    """46. Admissible directions show each free sign, and one that scores zero the unidentified."""
    tests = [(direction, model) for direction in cert.directions]
    for direction, rows in [*tests, (cert.collinear, model._replace(separated=[]))]:
        fits = len(direction) == model.width + model.has_intercept
        require(fits, "signs", "a direction does not fit the columns")
        score_rows(dict(enumerate(direction)) | {INTERCEPT: direction[-1]}, rows, "signs")
    for k, (factors, status) in enumerate(sums):
        if status == "either":
            values = list(values_of(factors, cert.directions))
            holds = min(values, default=0) < 0 < max(values, default=0)
            require(holds, "signs", f"no directions give status {k} both signs")
        if status == "unidentified":
            holds = any(values_of(factors, [cert.collinear]))
            require(holds, "signs", f"status {k} may be identified")


def values_of(factors: Vector, directions: list[list[int]]) -> Iterable[int]:
    """Return the value of a sum of coefficients in each direction."""
    return (sum(factor * w[j] for j, factor in factors.items()) for w in directions)


def confirm_statuses(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    model, verdict = confirm_model(cert, problem)
    sums = [({j: 1}, status) for j, status in enumerate(cert.statuses)]
    sums += [(each["factors"], each["status"]) for each in cert.sums]
    check_combinations(cert, model, sums, check_null_space(cert, model))
    check_signs(cert, model, sums)
    numbers = {s: [j for j, own in enumerate(cert.statuses) if own == s] for s in STATUS}
    groups = "; ".join(f"{status} {found}" for status, found in numbers.items() if found)
    order = "counted from 0 with each intercept last"
    if cert.family in ("binomial", "multinomial"):
        order += ", and with the first class as the reference"
    lines = [verdict, f"the coefficients, {order}, are {groups}"]
    return lines + [f"their sum with the factors {f} is {s}" for f, s in sums[len(cert.statuses) :]]


CONE = Kind(
    SYSTEM.claim | {"statuses": [STATUS], "sums": [{"factors": sparse_vector, "status": STATUS}]},
    SYSTEM.witness
    | {"spanning": [int], "null_vectors": [sparse_vector], "modulus": int}
    | {"combinations": [sparse_vector], "directions": [[integer]], "collinear": [integer]},
    validate_statuses,
    confirm_statuses,
    since=2,
)
KINDS.update({(case, "cone"): CONE for case in CASES})
