"""The shallow sigmoid classifiers of Min and Chung, each proved on its whole distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.claims.cells.claim import confusing_error
from certsep.claims.cells.result import CellCertificate
from certsep.claims.cells.structure import Structure, Table, label_array, require_few_cells
from certsep.claims.cells.verify import verify_cells
from certsep.claims.envelope import own_certificate, proof_of
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import choice, positive, rational, shown, whole
from certsep.exact.convert import as_matrix
from certsep.exact.matrix import Matrix
from certsep.network.evaluation import leaders
from certsep.network.model import Network, assemble, fitted_to, graph_of
from certsep.problem import Label, Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import quoted
from certsep.theory.sample import Sample
from certsep.theory.sigmoid import slabs
from certsep.theory.sigmoid.scales import RULES, Rule, as_rows
from certsep.theory.sigmoid.stages import StagedNetwork


@dataclass(frozen=True, repr=False)
class SigmoidClassifier:
    """Theorem 2.1's two layers for one projection, or Theorem 3.2's four for several.

    Attributes
    ----------
    network : Network
    certificate : CellCertificate or None
        The proof that the error is at most `epsilon` at every point of every labelled cell. It is
        None only if a scale was given, and the proof does not go through at that scale.
    is_least : bool or None
        For a structure that was searched for: whether it is proved that no single projection has
        fewer intervals. False means that this is only the best found.
    memorises : bool or None
        For one that was fitted: whether it needs at least half as many neurons as shuffled labels
        would, so that it says little about new points.
    """

    network: Network
    certificate: CellCertificate | None
    _design: StagedNetwork
    is_least: bool | None = None
    memorises: bool | None = None

    @property
    def structure(self) -> Structure:
        """The projections, boundaries and labels."""
        return self._design.structure

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels, sorted."""
        return self.structure.classes

    @property
    def n_intervals(self) -> int:
        """k, or for several projections the sum of their k."""
        return sum(self.structure.shape)

    @property
    def n_parameters(self) -> int:
        """The number of parameters as the paper counts them, with each direction once."""
        return sum(stage.n_parameters for stage in self._design.stages)

    @property
    def epsilon(self) -> Fraction:
        """The error that was asked for."""
        return self._design.epsilon

    @property
    def scales(self) -> tuple[Fraction, ...]:
        """The scale c of each stage: one, or one a projection and then the last."""
        return tuple(stage.scale for stage in self._design.stages)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return, for each point, the label whose target is nearest the network's true output."""
        points, targets = as_matrix(X, "X"), self._design.targets
        offsets = [[-sum(value * value for value in row) / Fraction(2)] for row in targets]
        nearness = assemble([(Matrix.of(targets), Matrix.of(offsets), "linear")])
        layers = fitted_to(points, self.network).layers + nearness.layers
        marks = leaders(graph_of(Network(layers)), points)
        # Far before the first boundary all outputs vanish, the first interval's slowest.
        first = targets.index(self._design.last.targets[0])
        return label_array(self.structure, np.where(marks[:, first], first, marks.argmax(axis=1)))

    def __repr__(self) -> str:
        shape = " x ".join(f"{k:,}" for k in self.structure.shape)
        error = self.certificate and f"error at most {shown(self.certificate.claim.error, 'up')}"
        remarks = {True: " (proved least)", False: " (best found)", None: ""}[self.is_least]
        warning = "; it merely memorises" if self.memorises else ""
        if self.certificate and not self.certificate.claim.is_decisive:
            warning += "; a wrong target may be nearest"
        return f"<SigmoidClassifier: {shape} intervals{remarks}, {error or 'not proved'}{warning}>"


def sigmoid_network(
    structure: Structure,
    *,
    targets: Any = None,
    epsilon: Any = None,
    rule: Rule = "paper",
    scale: Any = None,
    merge: bool = False,
) -> SigmoidClassifier:
    """Build the paper's network for a given structure, and prove its error on every cell.

    Parameters
    ----------
    structure : Structure
    targets : dict or list, optional
        A different vector or number for each class: by label, or in sorted order. One-hot by
        default.
    epsilon : number, optional
        The greatest error allowed in any output. By default, as much as leaves the right target
        nearest: 1/2 for one-hot targets.
    rule : {"paper", "range", "one-hot", "widths"}
        How `sigmoid_scale` chooses the scales.
    scale : number, optional
        Use this for the last sigmoid layer instead, even if the error is then too large.
    merge : bool
        Spend no neuron on a cell that is empty or has the label of the one before it. This also
        lifts the limit on the size of the grid.

    Examples
    --------
    >>> built = sigmoid_network(Structure([1], [0, 1, 2, 3], 0.25, ["A", "B", "A"]))
    >>> built.n_parameters, built.predict([[0.3], [1.5]]).tolist()
    (10, ['A', 'B'])
    >>> built.certificate
    <CellCertificate: the network is within 0.286 of its targets at every point of 3 intervals>
    """
    if not isinstance(structure, Structure):
        raise InputError(f"expected a Structure, not {type(structure).__name__}")
    wanted = _wanted(targets, epsilon, structure.classes)
    design = StagedNetwork.of(structure, *wanted, choice("rule", rule, RULES), merge=bool(merge))
    if scale is None:
        return _proved(design, None, Deadline())
    if (steepness := rational("scale", scale)) < 0:
        raise InputError(f"scale must be zero or more, not {shown(steepness)}")
    return _attempted(design.at_scale(steepness), None, Deadline())


@shows_progress
def sigmoid_classifier(
    X: Any,
    y: Any,
    *,
    direction: Any = None,
    targets: Any = None,
    epsilon: Any = None,
    rule: Rule = "paper",
    max_intervals: int = 32,
    max_projections: int = 4,
    seed: int = 0,
) -> SigmoidClassifier:
    """Find projections that sort the classes into few intervals, and build their proved network.

    Parameters
    ----------
    X, y
        As for `certsep.certify`, but with any number of classes.
    direction : vector, optional
        Project on this alone, as it is.
    targets, epsilon, rule
        As for `sigmoid_network`.
    max_intervals, max_projections : int
        If one projection needs more intervals than the first, up to the second are tried, and
        used if they need fewer neurons.
    seed : int
        For the search's random starts.

    Examples
    --------
    >>> built = sigmoid_classifier([[0, 0], [1, 1], [0, 1], [1, 0]], ["even", "even", "odd", "odd"])
    >>> built.n_intervals, built.is_least, built.predict([[0, 1]]).tolist()
    (3, True, ['odd'])
    """
    problem = Problem.of(X, y)
    sample = Sample.of(problem, may_be_one_class=True)
    search = StructureSearch(direction, max_intervals, max_projections, seed)
    return classify(problem, sample, search, targets, epsilon, rule)


class StructureSearch:
    """Looks for a structure, within a user's limits."""

    def __init__(self, direction: Any, max_intervals: int, max_projections: int, seed: int) -> None:
        self.direction = direction
        self.max_intervals = whole("max_intervals", max_intervals, 1)
        self.max_projections = whole("max_projections", max_projections, 1)
        self.seed = whole("seed", seed, 0)

    def run(self, sample: Sample) -> tuple[Structure, bool | None]:
        """Return a structure, and whether its intervals are proved fewest."""
        sample.require_no_twins()
        if self.direction is not None:
            return slabs.as_structure(sample, [slabs.along(sample, self.direction)]), None
        single, is_least = slabs.one_projection(sample, self.seed)
        grid, many = [single], None
        if single.count > self.max_intervals and self.max_projections > 1:
            most_cuts = single.count // 2
            many = slabs.several_projections(sample, self.max_projections, most_cuts, self.seed)
        if many and _neurons(many, sample) < single.count:
            grid, is_least = many, False
        else:
            require_few_cells(single.count, ", and no better projections were found")
        return slabs.as_structure(sample, [slabs.widened(sample, each) for each in grid]), is_least


def classify(
    problem: Problem, sample: Sample, search: StructureSearch, targets: Any, epsilon: Any, rule: str
) -> SigmoidClassifier:
    """Find a structure for a problem, given also as a sample, and build its proved network."""
    wanted = _wanted(targets, epsilon, sample.classes)
    rule = choice("rule", rule, RULES)
    structure, is_least = search.run(sample)
    built = _proved(
        StagedNetwork.of(structure, *wanted, rule, merge=True), problem, sample.deadline
    )
    width, sizes = len(built._design.last.starts), np.bincount(sample.codes).tolist()
    shuffled = 1 + len(sample) - Fraction(sum(size**2 for size in sizes), len(sample))
    memorises = width > len(sizes) and 2 * width >= shuffled
    return replace(built, is_least=is_least, memorises=memorises)


def _wanted(targets: Any, epsilon: Any, classes: tuple[Label, ...]) -> tuple[Table, Fraction]:
    rows = as_targets(targets, classes)
    if epsilon is not None:
        return rows, positive("epsilon", epsilon)
    return rows, confusing_error(rows) or Fraction(1, 2)


def as_targets(targets: Any, classes: tuple[Label, ...]) -> Table:
    """Take one target a class, no two of them equal."""
    if targets is None:
        codes = range(len(classes))
        return tuple(tuple(Fraction(a == b) for b in codes) for a in codes)
    if isinstance(targets, Mapping):
        if missing := [label for label in classes if label not in targets]:
            raise InputError(f"targets has no entry for the class {quoted(missing[0])}")
        targets = [targets[label] for label in classes]
    if len(rows := as_rows("targets", targets)) != len(classes):
        raise InputError(f"there are {len(classes)} classes but {len(rows)} targets")
    first_with: dict[tuple[Fraction, ...], Label] = {}
    for label, row in zip(classes, rows, strict=True):
        if (other := first_with.setdefault(row, label)) is not label:
            raise InputError(
                f"the classes {quoted(other)} and {quoted(label)} have the same target"
            )
    return rows


def _neurons(grid: list[slabs.Slabs], sample: Sample) -> int:
    """Count the sigmoids of the four-layer network, with its cells merged."""
    order = np.lexsort([each.intervals for each in grid])
    return sum(each.count for each in grid) + 1 + int((np.diff(sample.codes[order]) != 0).sum())


def _attempted(
    design: StagedNetwork, problem: Problem | None, deadline: Deadline
) -> SigmoidClassifier:
    network = design.network()
    if certificate := design.prove(network, deadline):
        with own_certificate():
            verify_cells(proof_of(certificate), problem, network, deadline)
    return SigmoidClassifier(network, certificate, design)


def _proved(
    design: StagedNetwork, problem: Problem | None, deadline: Deadline
) -> SigmoidClassifier:
    built = _attempted(design, problem, deadline)
    if built.certificate is None:
        raise UndecidedError("the error was not proved within the limits on precision and pieces")
    return built
