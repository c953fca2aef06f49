"""Edits that spoil a closed claim about the fewest errors, by the condition that must reject it.

Its tree must branch, and its first and last leaves must have weights.
"""


def forge_errors_plane(document, k):
    rows = document["claim"]["wrong_rows"]
    if k % 3 == 0:
        rows.pop(k % len(rows))
    elif k % 3 == 1:
        rows.append(min(set(range(len(rows) + 1)) - set(rows)))
    else:
        document["witness"]["coef"].append("0")


def forge_tree(document, k):
    tree = document["witness"]["tree"]
    edits = [
        tree[:-1],
        [*tree, tree[-1]],
        [tree[0], *tree],
        [-1, *tree[1:]],
        [10**30, *tree[1:]],
        [],
    ]
    document["witness"]["tree"] = edits[k % len(edits)]


def forge_packing(document, k):
    witness = document["witness"]
    leaf = next(node for node in witness["tree"] if isinstance(node, dict))
    if k % 5 < 2:
        leaf["rows"][0] = (-1, len(witness["overlaps"]))[k % 5]
    elif k % 5 < 4:
        leaf["weights"][0] = ("0", leaf["denominator"] + "00")[k % 5 - 2]
    else:  # an overlap that the first branch's wrong row has broken already
        overlap = witness["overlaps"][leaf["rows"][0]]
        overlap[:] = sorted([*overlap, witness["tree"][0]])


def forge_count(document, k):
    leaf = document["witness"]["tree"][-1]
    if k % 2:
        document["claim"]["lower"] += 1
    else:
        leaf["rows"], leaf["weights"] = [], []


def forge_overlap(document, k):
    overlaps = document["witness"]["overlaps"]
    first, second = overlaps[:2]
    overlaps.append([first[1:], first[:1], [], sorted({*first, *second})][k % 4])


FORGERIES = {
    "errors-plane": forge_errors_plane,
    "tree": forge_tree,
    "packing": forge_packing,
    "count": forge_count,
    "overlap": forge_overlap,
}
