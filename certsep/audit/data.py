"""Holding every theorem's bound against one data set."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from certsep.audit.auditor import AuditOptions, Auditor, Subject, why_too_large
from certsep.audit.choosing import chosen
from certsep.audit.findings import UNDECIDED, Audit, Finding, out_of_reach
from certsep.audit.parts import GIVEN_LAYER, PARTS, Part
from certsep.claims.margin import Margin, Partial
from certsep.errors import InputError, UndecidedError
from certsep.network.layer import is_pool
from certsep.network.model import Network, fitted_to
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline, OutOfTimeError
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import by_position, quoted
from certsep.theory.relu.construction import TooLargeError


@shows_progress
def audit_data(
    X: Any,
    y: Any,
    *,
    network: Network | None = None,
    gamma: Any = None,
    radius: Any = None,
    eta: Any = Fraction(1, 10),
    constant: Any = 48,
    time_limit: float | None = None,
    trials: int = 100,
    only: Sequence[str] | None = None,
    width: int | None = None,
    total_time_limit: float | None = None,
    on_finding: Callable[[Finding], object] | None = None,
) -> Audit:
    """Hold each statement of the papers against a data set.

    Parameters
    ----------
    X, y, gamma, radius
        As for `certsep.theory.relu_separator`.
    network : Network, optional
        Also audit its first layer, which must be a ReLU layer.
    eta, constant : number
        The failure probability η and the constant C of the width bounds.
    time_limit : float, optional
        Seconds for each search for a maximum margin, after which its bounds so far are used.
    trials : int
        The most random layers that any one experiment draws; 0 skips them all.
    only : list of str, optional
        The statements to audit, such as ``["Theorem 2.3", "Min-Chung"]``, and any of the tables
        ``"Methods"`` and ``"Widths"``. A chosen construction is built even if it is slow.
    width : int, optional
        That of the best layer and of the ceiling. By default N, up to 300.
    total_time_limit : float, optional
        Seconds for the whole audit, after which the remaining statements are undecided.
    on_finding : callable, optional
        Is called with each finding as it is made.

    Examples
    --------
    >>> audit = audit_data([[1, 0], [-1, 0]], [1, 0], only=["Theorem 2.3"])
    >>> (finding,) = audit.findings
    >>> finding.status, finding.bound.squared
    ('proved here', Fraction(1, 1312))
    """
    given = {"gamma": gamma, "radius": radius, "eta": eta, "constant": constant, "trials": trials}
    given |= {"only": only, "width": width}
    options = AuditOptions(given | {"time_limit": time_limit, "total_time_limit": total_time_limit})
    if on_finding is not None and not callable(on_finding):
        raise InputError(f"on_finding must be a function, not {quoted(on_finding)}")
    deadline, problem = Deadline(options.total_time_limit), Problem.of(X, y)
    subject = Subject(problem, by_position, fitted_to(problem.points, network)[:1])
    run = AuditRun(subject, options, deadline)
    for finding in run.findings():
        if on_finding is not None:
            on_finding(finding)
    return run.so_far()


class AuditRun:
    """An audit under way. It starts by measuring the data and deciding if they are separable.

    Attributes
    ----------
    rows : dict
        The statements and tables that were chosen, and what each is about.
    """

    def __init__(self, subject: Subject, options: AuditOptions, deadline: Deadline) -> None:
        for each in subject.layer.layers:
            if each.activation != "relu":
                raise InputError(f"the layer to audit must be relu, not {each.activation}")
            if is_pool(each):
                raise InputError("the layer to audit must have weights, and this one is a pool")
        self._parts = [part for part in PARTS if subject.layer.layers or part is not GIVEN_LAYER]
        every = {name: about for part in self._parts for name, about in part.rows.items()}
        self.rows = {name: every[name] for name in chosen(options.only, list(every))}
        self._found: list[Finding] = []
        self._raw_margin: Margin | None = None
        self._is_cut_short = False
        try:
            self._auditor = Auditor(subject, options, deadline)
        except OutOfTimeError as error:
            message = f"{deadline.explain(error)} before δ was measured"
            raise UndecidedError(message, Partial()) from None
        try:
            self._raw_margin = self._auditor.best_margin("data", Network(()))
        except OutOfTimeError:
            self._is_cut_short = True

    def findings(self) -> Iterator[Finding]:
        """Do each chosen part, and yield its findings as they come."""
        for part in self._parts:
            if self.rows.keys() & part.rows.keys():
                for finding in self._findings_of(part):
                    if finding.statement in self.rows:
                        self._found.append(finding)
                        yield finding

    def so_far(self) -> Audit:
        """Return all that has been found."""
        auditor, scales = self._auditor, self._auditor.scales
        return Audit(
            auditor.sample.geometry,
            scales.gamma,
            scales.radius,
            tuple(self._found),
            tuple(auditor.methods),
            auditor.layer,
            tuple(auditor.widths),
            auditor.sample.classes,
            self._raw_margin,
            auditor.margins,
            tuple(auditor.evidence),
            tuple(auditor.notes),
            self._is_cut_short,
        )

    def _findings_of(self, part: Part) -> Iterator[Finding]:
        """Run a part. If a limit stops it, say so of each of its rows that is left."""
        left, deadline = dict(part.rows), self._auditor.deadline
        try:
            deadline.tick(next(iter(left)))
            for finding in part.run(self._auditor):
                del left[finding.statement]
                yield finding
        except TooLargeError as error:
            yield from (out_of_reach(*row, why_too_large(error)) for row in left.items())
        except UndecidedError as error:
            yield from self._undecided(left, str(error))
        except OutOfTimeError as error:
            self._is_cut_short = True
            yield from self._undecided(left, deadline.explain(error))

    def _undecided(self, rows: dict[str, str], why: str) -> Iterator[Finding]:
        for name, about in rows.items():
            if about:
                yield Finding(name, about, False, why, None, None, UNDECIDED)
            else:
                self._auditor.notes.append(f"The table of {name.lower()} is unfinished: {why}.")
