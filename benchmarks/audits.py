"""Time audits, and the refuting of false bounds: python benchmarks/audits.py [NAME ...]."""

import sys
from collections.abc import Callable
from typing import Any

from timing import timed
from workloads import ROOT, MissingDataError, mnist, public

import certsep

sys.path.insert(0, str(ROOT / "tests/audit"))
from false_bounds import FALSE_BOUNDS


def _table(path: Any) -> tuple[Any, Any]:
    data = certsep.load_data(path)
    return data.X, data.y


DATA: dict[str, Callable[[], tuple[Any, ...]]] = {
    "rings": lambda: _table(ROOT / "data/three_rings.csv"),
    "breast-cancer": lambda: _table(ROOT / "data/breast_cancer.csv"),
    "banknote": lambda: _table(public("tables/banknote_authentication.csv")),
    "mnist": lambda: tuple(part[:2000] for part in mnist(3, 8)),
}


def audits(*names: str) -> None:
    """Time each default audit and, under the name "false", each refutation."""
    for name in names or [*DATA, "false"]:
        if name == "false":
            _refute()
            continue
        try:
            X, y = DATA[name]()
        except MissingDataError as error:
            print(f"{name}: skipped, since {error}")
            continue
        found, seconds = timed(certsep.audit.audit_data, X, y)
        too_large = sum("too large" in each.hypotheses for each in found.findings)
        print(f"{name}: {seconds:.1f} s, {found!r}, {too_large} too large")
        print("  four margins:", *(q and q.digits(4) for q in found.margins.in_order), flush=True)


def _refute() -> None:
    for ratio in FALSE_BOUNDS:
        found, seconds = timed(certsep.audit.tighten, ratio)
        print(f"{ratio.__name__}: {found!r}, {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    audits(*sys.argv[1:])
