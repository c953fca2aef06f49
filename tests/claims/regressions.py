"""A brute-force decision of small regressions."""

import itertools

import numpy as np
from flint import fmpz_mat


def inequalities(family, X, y, intercept):
    """Return each a with a·θ ≥ 0, its row of X, and the classes that a·θ > 0 rules out."""
    classes, found = sorted(set(y)), []
    for i, (x, label) in enumerate(zip(X, y, strict=True)):
        own, with_one = classes.index(label), np.array([*x, 1] if intercept else x)
        if family == "binomial":
            found.append((with_one if label else -with_one, i, ()))
        elif family == "poisson":
            found += [(sign * with_one, i, ()) for sign in ((1, -1) if label else (-1,))]
        elif family == "multinomial":
            units = np.eye(len(classes), dtype=int)[:, 1:]
            others = (k for k in range(len(classes)) if k != own)
            found += [(np.kron(units[own] - units[k], with_one), i, [classes[k]]) for k in others]
        else:
            units = np.eye(len(classes) - 1, dtype=int)
            if own > 0:
                found.append((np.r_[x, -units[own - 1]], i, classes[:own]))
            if own < len(classes) - 1:
                found.append((-np.r_[x, -units[own]], i, classes[own + 1 :]))
    return found


def null_space(rows, width):
    columns, nullity = fmpz_mat(len(rows), width, [int(v) for row in rows for v in row]).nullspace()
    return [np.array([int(columns[j, k]) for j in range(width)]) for k in range(nullity)]


def generators(A):
    """Return the lines and the extreme rays of the cone Aθ ≥ 0, by trying every face."""
    width = A.shape[1]
    lines, rays = null_space(A, width), []
    if len(lines) < width:
        for face in itertools.combinations(np.unique(A, axis=0), width - len(lines) - 1):
            if len(found := null_space([*face, *lines], width)) == 1:
                rays += [ray for ray in (found[0], -found[0]) if (A @ ray >= 0).all()]
    return lines, rays


def brute_force(family, X, y, intercept):
    """Return the kind, the classes that each separated row rules out, and the statuses."""
    system = inequalities(family, X, y, intercept)
    A = np.array([a for a, _, _ in system])
    lines, rays = generators(A)
    positive = [(row, out) for a, row, out in system if any(a @ ray > 0 for ray in rays)]
    ruled_out, statuses = {}, []
    for row, out in positive:
        ruled_out[row] = (*ruled_out.get(row, ()), *out)
    for j in range(A.shape[1]):
        signs = tuple(any(sign * ray[j] > 0 for ray in rays) for sign in (1, -1))
        status = {(0, 0): "finite", (1, 0): "+inf", (0, 1): "-inf", (1, 1): "either"}[signs]
        statuses.append("unidentified" if any(line[j] for line in lines) else status)
    kind = {0: "overlap", len(A): "complete"}.get(len(positive), "quasi-complete")
    return kind, ruled_out, statuses
