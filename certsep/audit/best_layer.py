"""Four margins: the theorem's bound, Algorithm 2, the best layer found, and the ceiling."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from certsep.audit.auditor import Auditor
from certsep.audit.findings import Finding, FourMargins, judged, out_of_reach
from certsep.claims.margin import Partial
from certsep.errors import InputError, UndecidedError
from certsep.theory.quantity import root
from certsep.theory.relu.bounds import readout_bound_squared
from certsep.theory.relu.ceiling import ceiling
from certsep.theory.relu.construction import TooLargeError
from certsep.theory.relu.separator import separate

NAME, _ABOUT = "Ceiling (certsep)", "best margin"
_MOST_NEURONS = 300  # unless the user asks for more
_MOST_CELLS = 2 * 10**6  # of data, on which the best layer is sought unasked


def four_margins(auditor: Auditor) -> Iterator[Finding]:
    """Find each in turn, so that a time limit leaves those before it."""
    sample, scales, n = auditor.sample, auditor.scales, len(auditor.sample)
    width = auditor.options.width or min(n, _MOST_NEURONS)
    bound = root(readout_bound_squared(scales.gamma, n, 2 * scales.radius))
    auditor.margins = FourMargins(bound, None, None, None, width)
    with contextlib.suppress(TooLargeError):
        own = root(min(auditor.built("lp").margins_squared))
        auditor.margins = replace(auditor.margins, algorithm_2=own)
    highest = ceiling(sample, width)
    auditor.margins = replace(auditor.margins, ceiling=highest)
    try:
        cells = n * sample.points.dimension * len(sample.positives)
        auditor.require_brief(cells, _MOST_CELLS, "the best layer is sought by training")
        layer = separate(sample, "max-margin", width=width).network
    except (InputError, UndecidedError) as error:
        yield out_of_reach(NAME, _ABOUT, str(error), highest)
        return
    margin = auditor.best_margin("max-margin", layer)
    if margin is None or not margin.lower_squared:
        raise UndecidedError("the time limit left the best layer's margin open", Partial())
    best = root(margin.lower_squared)
    auditor.margins = replace(auditor.margins, best=best)
    yield judged(
        NAME, _ABOUT, f"the best layer found has {width:,} neurons with ‖w‖ ≤ 1", highest, best
    )
