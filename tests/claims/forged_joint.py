"""For each condition of an argmax layer or a classifier, a change that breaks just that one."""

from fractions import Fraction

from helpers import from_hex, to_hex

NUDGE = 1 + Fraction(1, 10**60)


def scale(part, name, factor):
    part[name] = to_hex(from_hex(part[name]) * factor)


def rivals(claim, witness, k):
    """Repeat a pair, leave the classes or the rows, or name a row's own class."""
    rows = witness.get("rows") or claim.get("wrong_rows") or witness["nearest"]
    if k % 3 == 0 and len(rows) > 1:
        rows[1], witness["rivals"][1] = rows[0], witness["rivals"][0]
    elif k % 3 == 1:
        witness["rivals"][-1] = (len(claim["classes"]), -1, 10**30)[k // 3 % 3]
    else:
        rows[-(k % 2)] = (-1, 10**30)[k % 2]


def circulation(claim, witness, k):
    """Change the sum, or keep it and lose the balance or a weight's sign."""
    weights = [from_hex(weight) for weight in witness["weights"]]
    edges = list(zip(witness["rivals"], range(len(weights)), strict=True))
    (first, a), (last, b) = min(edges), max(edges)
    if k % 3 == 1 and claim["fit_intercept"] and first != last:
        weights = [4 * weight for weight in weights]
        weights[a], weights[b] = weights[a] + 1, weights[b] - 1
        scale(witness, "denominator", 4)
    elif k % 3 == 2 and len(weights) > 1:
        weights[0], weights[1] = 0, weights[0] + weights[1]
    else:
        weights = [weight * (1 + k % 2) for weight in weights]
        scale(witness, "denominator", 2 - k % 2)
    witness["weights"] = list(map(to_hex, weights))


def joint_overlap(claim, witness, k):
    claim["kind"] = "jointly-inseparable"
    del claim["norm"], claim["lower_squared"], claim["upper_squared"]
    del witness["coef"], witness["intercept"]


def joint_square(claim, witness, k):
    for name in ("rows", "rivals"):
        witness[name] = witness[name][: k % 2]
    witness["inverse"] = [["1"]] * (k % 2)


def joint_layer(claim, witness, k):
    if k % 2 and not claim["fit_intercept"]:
        witness["intercept"][0] = "1"
    else:
        witness["coef"] = [[*row, "0"] if k % 4 else row[1:] for row in witness["coef"]]


def leads(claim, witness, k):
    """Make two classes tie everywhere."""
    for name in ("coef", "intercept"):
        witness[name][k % len(witness[name])] = witness[name][k % len(witness[name]) - 1]


def joint_lower_bound(claim, witness, k):
    scale(claim, "lower_squared", NUDGE * (k % 2))


def joint_upper_bound(claim, witness, k):
    scale(claim, "upper_squared", 1 / NUDGE)


def classifier(claim, witness, k):
    if k % 2:
        claim["layers"] += 1
    else:
        claim["coef"] = [[*row, "0"] if k % 4 else row[1:] for row in claim["coef"]]


def misclassified(claim, witness, k):
    """Call the nearest row wrong."""
    claim.update(wrong_rows=witness["nearest"], lower_squared="0", upper_squared="0")
    witness["nearest"] = []


def right_rows(claim, witness, k):
    """Make every score 0, so that every row is wrong, and list just one."""
    misclassified(claim, witness, k)
    claim["coef"] = [["0"] * len(row) for row in claim["coef"]]
    claim["intercept"] = ["0"] * len(claim["coef"])


def own_margin(claim, witness, k):
    (joint_lower_bound, joint_upper_bound)[k % 3 == 0](claim, witness, k)


def best(claim, witness, k):
    inner = witness["best"][0]["claim"]
    if k % 3 == 0:
        inner["fit_intercept"] = False
    elif k % 3 == 1 and len(claim["classes"]) == 2:
        inner["norm"] = "1" if inner["norm"] == "2" else "2"
    else:
        inner["classes"][0] = "another"


# Each is for a separable claim with a witness of weights, or for a classifier that is right.
JOINT = {
    "rivals": rivals,
    "circulation": circulation,
    "joint-overlap": joint_overlap,
    "joint-layer": joint_layer,
    "leads": leads,
    "joint-lower-bound": joint_lower_bound,
    "joint-upper-bound": joint_upper_bound,
}
CLASSIFIER = {
    "classifier": classifier,
    "rivals": rivals,
    "misclassified": misclassified,
    "right-rows": right_rows,
    "own-margin": own_margin,
    "best": best,
}
FORGERIES = JOINT | CLASSIFIER | {"joint-square": joint_square}
