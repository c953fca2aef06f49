"""What the parts of one audit share: the data, the options, and all that is built only once."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from certsep.audit.findings import Evidence, FourMargins, LayerAudit, MethodAudit
from certsep.claims.margin import Margin
from certsep.claims.separability.tasks import Batch, Task
from certsep.exact.arguments import positive, probability, whole
from certsep.experiments.widths import Width
from certsep.network.model import Network, exact_outputs
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import NameRows
from certsep.search.options import Options, seconds
from certsep.theory.relu.construction import Construction, TooLargeError, bits_a_point, build
from certsep.theory.relu.cover import Cover, cover_of
from certsep.theory.relu.fitted import goal_for, sides_of
from certsep.theory.sample import Sample, Scales
from certsep.theory.sigmoid.slabs import Slabs, one_projection

_INSEPARABLE = Margin(Fraction(0), Fraction(0), 2)

# What an audit does unasked. Each is a few seconds, and counts work so that no clock decides a row.
_MOST_READOUT_WORK = 25 * 10**9  # bit operations of Algorithm 2
_MOST_PROGRAMME_CELLS = 10**8  # in all of Algorithm 1's linear programmes
_MOST_COVER_WORK = 10**9  # cells of the distances from each centre to each row
_MOST_BALLS = 3000


class _TooSlowError(TooLargeError):
    """A part of the audit would take too long to be done unasked."""


def why_too_large(error: TooLargeError) -> str:
    """Say briefly why something was not built."""
    if isinstance(error, _TooSlowError):
        return str(error)
    return "too large, since Algorithm 2's exact weights would not fit"


class AuditOptions:
    """An audit's options. γ and R are validated later, against the data."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.gamma, self.radius, self.only = given["gamma"], given["radius"], given["only"]
        self.eta = probability("eta", given["eta"])
        self.constant = positive("constant", given["constant"])
        self.trials = whole("trials", given["trials"], 0)
        self.width = None if given["width"] is None else whole("width", given["width"], 2)
        self.time_limit = seconds(given["time_limit"])
        self.total_time_limit = seconds(given["total_time_limit"], "total_time_limit")


@dataclasses.dataclass(frozen=True)
class Subject:
    """What is audited, as its certificates must name it.

    Attributes
    ----------
    problem
        Every row, of which `codes` may choose two classes.
    before
        The layers whose outputs are the points that are audited.
    layer
        A ReLU layer on those points to audit too, or no layers.
    """

    problem: Problem
    name_rows: NameRows  # among the chosen rows
    layer: Network
    before: Network = dataclasses.field(default_factory=lambda: Network(()))
    codes: tuple[int, int] | None = None
    notes: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def chosen(self, deadline: Deadline) -> Problem:
        """Return the points that are audited, with their labels."""
        problem = self.problem
        if self.codes is not None:
            pair = problem.pair(*self.codes)
            problem = Problem(pair.points, pair.classes, (pair.signs > 0).astype(int))
        points = exact_outputs(self.before, problem.points, deadline)
        return dataclasses.replace(problem, points=points)


class Auditor:
    """Builds and certifies on request, and gathers the results that are not findings."""

    def __init__(self, subject: Subject, options: AuditOptions, deadline: Deadline) -> None:
        self.subject, self.options, self.deadline = subject, options, deadline
        self.problem = subject.chosen(deadline)
        self.sample = Sample.of(self.problem, subject.name_rows, deadline)
        self.scales = Scales.of(self.sample.geometry, options.gamma, options.radius)
        self.methods: list[MethodAudit] = []
        self.widths: list[Width] = []
        self.evidence: list[Evidence] = []
        self.notes: list[str] = []
        self.layer: LayerAudit | None = None
        self.margins: FourMargins | None = None
        self.trials: dict[object, list[Any]] = {}  # random layers, by their law and width
        self._built: dict[str, Construction] = {}
        self._covers: dict[Scales, Cover] = {}

    def require_brief(self, work: int, most: int, what: str) -> None:
        """Refuse work that would be slow, unless the user chose the statements."""
        if work > most and self.options.only is None:
            raise _TooSlowError(f"too large, since {what}; choose it by name to wait for it")

    def require_brief_layer(self, method: str, n: int, radii: Sequence[Fraction] | None) -> None:
        """Refuse a layer of one neuron for each of n points or balls, likewise."""
        bits = bits_a_point(self.sample, self.scales, method, radii)
        work = n**3 * bits * len(self.sample.positives) * (2 if radii else 1)  # a ball has two ends
        self.require_brief(work, _MOST_READOUT_WORK, "Algorithm 2 takes cubic time")
        if method == "lp":
            cells = n**2 * self.sample.points.dimension
            self.require_brief(cells, _MOST_PROGRAMME_CELLS, "Algorithm 1 solves an LP a point")

    def built(self, method: str) -> Construction:
        """Build with a method. Nothing is verified, since judging is the audit's job."""
        if method not in self._built:
            if method != "compact":
                self.require_brief_layer(method, len(self.sample), None)
            self._built[method] = build(self.sample, self.scales, method)
        return self._built[method]

    def cover(self, scales: Scales) -> Cover:
        """Cover the classes with balls."""
        if scales not in self._covers:
            n, d = len(self.sample), self.sample.points.dimension
            work = n * min(n, _MOST_BALLS) * d
            self.require_brief(work, _MOST_COVER_WORK, "a cover takes quadratic time")
            self._covers[scales] = cover_of(self.sample, scales, "closed-form")
        return self._covers[scales]

    @cached_property
    def projection(self) -> Slabs:
        """One direction along which the classes fall into few intervals."""
        return one_projection(self.sample, seed=0)[0]

    @cached_property
    def paper_scales(self) -> Scales:
        """The scales of the theorems on random layers, whose γ is not the user's to choose."""
        return Scales.of(self.sample.geometry, "paper", self.scales.radius)

    def certified(
        self, name: str, layer: Network, goal: str | None = None
    ) -> tuple[Margin | None, Evidence]:
        """Bound the least margin of a class after a layer or none. It is None if time ran out."""
        subject = self.subject
        network = Network(subject.before.layers + layer.layers)
        width = layer.layers[-1].n_outputs if layer.layers else self.sample.points.dimension
        goal = goal or goal_for(width)
        margins, proofs = [], []
        for sides in sides_of(subject.problem, subject.codes):
            self.deadline.tick()
            limits = self.options.time_limit, self.deadline.remaining()
            limit = min(each for each in limits if each is not None)
            options = Options(margin=goal, time_limit=limit if limit < float("inf") else None)
            task = Task(*sides, len(network))
            batch = Batch(subject.problem, network, options, [task], subject.notes)
            _, proved, stopped = batch.run(lambda doing: self.deadline.show(f"{name}: {doing}"), 0)
            if stopped:
                self.deadline.tick()
            margins.append(proved.margin or (None if stopped else _INSEPARABLE))
            proofs += [] if proved.certificate is None else [proved.certificate]
        evidence = Evidence(name, network if network.layers else None, tuple(proofs))
        if not any(margins):
            return None, evidence
        lower = min(each.lower_squared if each else Fraction(0) for each in margins)
        return Margin(lower, min(each.upper_squared for each in margins if each), 2), evidence

    def best_margin(self, name: str, layer: Network, goal: str | None = None) -> Margin | None:
        """Bound that margin, and keep its certificates under a name."""
        margin, evidence = self.certified(name, layer, goal)
        self.keep(evidence)
        return margin

    def keep(self, evidence: Evidence) -> None:
        """Keep certificates, in place of any earlier ones of that name."""
        if evidence.certificates:
            others = [each for each in self.evidence if each.name != evidence.name]
            self.evidence = [*others, evidence]
