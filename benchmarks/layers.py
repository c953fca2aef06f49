"""The sections on constructions: separating ReLU layers, and the search for sigmoid structures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from timing import timed
from workloads import ROOT, MissingDataError, mnist, public

import certsep
from certsep import theory

_PLANTED = (20, 2), (8, 5), (6, 10), ((3, 4), 2), ((3, 4), 10)


def layers() -> None:
    """Build each kind of ReLU layer once, and give its width, certified margin and time."""
    theory.relu_separator([[0], [1], [2]], [0, 1, 0], "max-margin")  # so that no import is timed
    for name, X, y, methods in _problems():
        for method, width in methods:
            try:
                built, seconds = timed(theory.relu_separator, X, y, method, width=width)
            except certsep.InputError:
                print(f"{name}, {method}: refused")
                continue
            facts = [f"width {built.width}", f"{seconds:.2f} s"]
            facts.append(f"certified margin {float(built.certificate.margin):.4g}")
            if built.n_repaired is not None:
                facts.append(f"{built.n_repaired} repaired")
            if built.is_least:
                facts.append("proved least")
            if width:
                highest, seconds = timed(theory.margin_ceiling, X, y, width=width)
                facts.append(f"ceiling {highest.digits(4)} in {seconds:.2f} s")
            print(f"{name}, {method}: {', '.join(facts)}", flush=True)


def projections(which: str = "") -> None:
    """Search for planted structures on seeds 0 to 19: the grid in 10 dimensions, or "all"."""
    for shape, d in _PLANTED if which == "all" else _PLANTED[-1:]:
        times, recovered = [], 0
        for seed in range(20):
            planted = theory.random_structure(
                shape, dimension=d, n_classes=(2, 3, 10)[seed % 3], seed=seed
            )
            X, y = theory.sample_structure(planted, (2000, 6000)[seed % 2], seed=seed)
            built, seconds = timed(theory.sigmoid_classifier, X, y)
            recovered += built.n_intervals <= sum(planted.shape)
            times.append(seconds)
        spread = f"median {np.median(times):.1f} s, most {max(times):.1f} s"
        print(f"{shape} in {d}-D: {recovered} of 20, {spread}", flush=True)


def _problems() -> Iterator[tuple[str, Any, Any, list[tuple[str, int | None]]]]:
    papers: list[tuple[str, int | None]] = [("closed-form", None), ("lp", None)]
    narrow: list[tuple[str, int | None]] = [("compact", None), ("narrowest", None)]
    searched = [*narrow, ("max-margin", 100)]
    every = [*papers, *searched, ("projection", None)]
    for line in (np.arange(1, 21), np.arange(40)):
        yield f"x = {line[0]}..{line[-1]}", line[:, None], line % 2, every
    rings, iris, cancer = (
        certsep.load_data(ROOT / f"data/{name}.csv")
        for name in ("three_rings", "iris", "breast_cancer")
    )
    yield "three rings", rings.X, rings.y, [*every, ("max-margin", 300)]
    yield "iris pair", iris.X[50:], iris.y[50:], every
    yield "breast cancer", cancer.X, cancer.y, searched
    try:
        for name, methods in (("sonar", every), ("banknote_authentication", searched)):
            table = certsep.load_data(public(f"tables/{name}.csv"))
            yield name, table.X, table.y, methods
        X, y = mnist(3, 8)
        yield "MNIST, 2,000 of 3 and 8", X[:2000], y[:2000], searched
    except MissingDataError as error:
        print(f"the rest is skipped, since {error}")
