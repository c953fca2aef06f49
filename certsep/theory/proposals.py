"""Running a search in floats, whose failure may cost quality but never a result."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from certsep.exact.float_view import Floats
from certsep.runtime.deadline import OutOfTimeError

_Found = TypeVar("_Found")


@np.errstate(all="ignore")
def attempt(search: Callable[[], _Found]) -> _Found | None:
    """Return what a search finds, or None if it fails."""
    try:
        return search()
    except (OutOfTimeError, MemoryError, ImportError):
        raise
    except Exception:  # whatever goes wrong in a solver, the caller has an exact fallback
        return None


def proposed_vector(search: Callable[[], Floats], length: int) -> Floats:
    """Return the vector that a search finds, with zeros for whatever it did not."""
    found = attempt(lambda: np.asarray(search(), dtype=float).reshape(length))
    return np.zeros(length) if found is None else np.nan_to_num(found, posinf=0, neginf=0)


def whitened(points: Floats) -> tuple[Floats, Floats]:
    """Return points in uncorrelated coordinates, widest first, and the way back for a direction.

    Directions in which the points hardly vary are dropped.
    """
    centred = points - points.mean(axis=0)
    sizes = np.abs(centred).max(axis=0)
    sizes[sizes < 1e-280] = np.inf
    left, values, right = np.linalg.svd(centred / sizes, full_matrices=False)
    kept, root = values > values[0] * 1e-10, np.sqrt(len(points))
    return left[:, kept] * root, (right[kept] * (root / values[kept, None]) / sizes).T
