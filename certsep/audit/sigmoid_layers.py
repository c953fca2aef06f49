"""Findings on Min and Chung's networks: each rule's scale, beside the least that can be proved."""

import dataclasses
import json
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from certsep.audit.auditor import Auditor
from certsep.audit.findings import PROVED, UNDECIDED, VIOLATED, Evidence, Finding, out_of_reach
from certsep.claims.cells.result import CellCertificate
from certsep.claims.cells.verify import verify_cells
from certsep.claims.envelope import proof_of
from certsep.exact.arguments import shown
from certsep.network.evaluation import enclose
from certsep.network.model import Network, graph_of
from certsep.theory.quantity import Quantity, rounded_up
from certsep.theory.sample import Sample
from certsep.theory.sigmoid import slabs
from certsep.theory.sigmoid.classifier import as_targets
from certsep.theory.sigmoid.scales import RULES
from certsep.theory.sigmoid.stages import StagedNetwork

_EPSILON = Fraction(1, 2)
_MOST_CELLS = 500  # a dozen proofs are made, each quadratic in the cells
_ABOUT = "scale c"
_LINE, _NUMBERS, _GRID = "Min-Chung 2.1", "Min-Chung 3.1", "Min-Chung 3.2"


def _name(theorem: str, rule: str) -> str:
    return theorem if rule == "paper" else f"{theorem}, {rule} (certsep)"


ROWS_OF_A_LINE = {_name(_LINE, rule): _ABOUT for rule in RULES}
ROWS_OF_A_GRID = {_name(_GRID, rule): _ABOUT for rule in RULES} | {_NUMBERS: "error in number"}


def along_one_projection(auditor: Auditor) -> Iterator[Finding]:
    """Judge the one-hot network that each rule gives for Theorem 2.1."""
    if why := _too_many([auditor.projection]):
        yield out_of_reach(_LINE, _ABOUT, why)
    else:
        yield from _of_grid(_LINE, auditor, [auditor.projection])


def on_a_grid(auditor: Auditor) -> Iterator[Finding]:
    """Search for a grid, and judge Theorem 3.2 and Lemma 3.1 on it."""
    most_cuts = max(auditor.projection.count // 2, 8)
    grid = slabs.several_projections(auditor.sample, 4, most_cuts, seed=0) or []
    why = _too_many(grid) if grid else "no grid of two or more projections was found"
    if why:
        yield from (out_of_reach(name, ROWS_OF_A_GRID[name], why) for name in (_GRID, _NUMBERS))
    else:
        yield from _of_grid(_GRID, auditor, grid)


def _too_many(grid: list[slabs.Slabs]) -> str | None:
    if (count := math.prod(each.count for each in grid)) <= _MOST_CELLS:
        return None
    return f"{count:,} intervals or cells were needed, and at most {_MOST_CELLS} are audited"


def _of_grid(theorem: str, auditor: Auditor, grid: list[slabs.Slabs]) -> Iterator[Finding]:
    sample = auditor.sample
    structure = slabs.as_structure(sample, [slabs.widened(sample, each) for each in grid])
    targets = as_targets(None, sample.classes)
    designs = {
        rule: StagedNetwork.of(structure, targets, _EPSILON, rule, merge=False) for rule in RULES
    }
    statuses = {rule: _status(_name(theorem, rule), designs[rule], auditor) for rule in RULES}
    proved = [design for rule, design in designs.items() if statuses[rule] == PROVED]
    least = _least_scale(min(proved, key=lambda each: each.last.scale), sample) if proved else None
    shape = " x ".join(map(str, structure.shape))
    which = "last scale" if len(grid) > 1 else "scale"
    hypotheses = (
        f"the points are {shape}-separable with δ = {shown(structure.delta, 'down')}; one-hot "
        f"targets, ε = 1/2; achieved is the least {which} that was proved"
    )
    for rule, design in designs.items():
        bound = design.last.rule_scale(_EPSILON, rule)
        if least is not None and least > bound and statuses[rule] == PROVED:
            bound = rounded_up(design.last.scale)  # a tight rule is proved only as it is built
        yield Finding(_name(theorem, rule), _ABOUT, True, hypotheses, bound, least, statuses[rule])
    if len(grid) > 1:
        yield _of_cell_numbers(designs["paper"], grid, auditor)


def _of_cell_numbers(design: StagedNetwork, grid: list[slabs.Slabs], auditor: Auditor) -> Finding:
    """Judge Lemma 3.1: the first two layers' outputs sum to within 1/4 of a row's cell's number."""
    shape, quarter = design.structure.shape, Fraction(1, 4)
    numbers = np.ravel_multi_index([each.intervals for each in grid], shape, order="F")
    box = enclose(graph_of(design.network()[:2]), auditor.problem.points, 128, auditor.deadline)
    bottoms = box.denominators[:, 0]
    low, high = (ends.sum(axis=1) - numbers * bottoms for ends in (box.low, box.high))
    least = max(map(Fraction, np.maximum(low, -high), bottoms))
    most = max(map(Fraction, np.maximum(high, -low), bottoms))
    status = PROVED if most <= quarter else VIOLATED if least > quarter else UNDECIDED
    why = "that grid; the margin 1/4√n is an error of 1/4 in a cell's number, here on every row"
    figures = rounded_up(quarter), rounded_up(most)
    return Finding(_NUMBERS, ROWS_OF_A_GRID[_NUMBERS], True, why, *figures, status)


def _keep(name: str, network: Network, certificate: CellCertificate, auditor: Auditor) -> None:
    proof = proof_of(certificate)
    verify_cells(proof, auditor.problem, network, auditor.deadline)
    if not auditor.subject.before.layers:  # or its cells would not be those of the user's rows
        notes = json.dumps({**proof.notes, **auditor.subject.notes})
        noted = CellCertificate(dataclasses.replace(proof, notes_json=notes))
        auditor.keep(Evidence(name.removesuffix(" (certsep)"), network, (noted,)))


def _status(name: str, design: StagedNetwork, auditor: Auditor) -> str:
    network, sample, points = design.network(), auditor.sample, auditor.problem.points
    if certificate := design.prove(network, sample.deadline):
        _keep(name, network, certificate, auditor)
        return PROVED
    box = enclose(graph_of(network), points, 128, sample.deadline)
    wanted = np.array(design.targets, dtype=object)[sample.codes] * box.denominators
    least_errors = np.maximum(box.low - wanted, wanted - box.high)
    return VIOLATED if (least_errors > design.epsilon * box.denominators).any() else UNDECIDED


def _least_scale(design: StagedNetwork, sample: Sample) -> Quantity:
    """Bisect, to a part in ten thousand, below a scale that is proved."""

    def is_proved(scale: Fraction) -> bool:
        trial = design.at_scale(scale)
        return trial.prove(trial.network(), sample.deadline) is not None

    if is_proved(Fraction(0)):
        return rounded_up(0)
    high, halvings = design.last.scale, 1
    while is_proved(high / 2**halvings):  # it may be thousands of binary orders lower
        high, halvings = high / 2**halvings, 2 * halvings
    while halvings > 1:
        halvings //= 2
        if is_proved(high / 2**halvings):
            high /= 2**halvings
    low = high / 2
    while high - low > high / 10_000:
        middle = (low + high) / 2
        low, high = (low, middle) if is_proved(middle) else (middle, high)
    return rounded_up(high)
