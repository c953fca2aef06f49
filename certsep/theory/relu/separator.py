"""One ReLU layer that makes points or balls separable, after Ghosal, Mahankali and Sun."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from certsep.claims.separability.result import Certificate
from certsep.errors import InputError
from certsep.exact.arguments import choice
from certsep.exact.matrix import Matrix
from certsep.exact.real import rational_value
from certsep.network.model import Network, assemble
from certsep.problem import Label, Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import argument
from certsep.theory.quantity import Quantity, root
from certsep.theory.relu import construction
from certsep.theory.relu.construction import Construction, build, require_room
from certsep.theory.relu.cover import Cover, build_on_balls, classes_of, problem_of
from certsep.theory.relu.fitted import Fitted, certify_layer
from certsep.theory.relu.projection import projection
from certsep.theory.sample import Sample, Scales

_Value = TypeVar("_Value")


METHODS = (*construction.METHODS, "max-margin", "narrowest", "projection")
COVER_METHODS = METHODS[:2]


@dataclass(frozen=True, repr=False)
class ReluSeparator:
    """One ReLU layer after which the classes are linearly separable, with the plane that shows it.

    With more than two classes, `readout`, `intercept`, `margin_squared`, `margin` and `certificate`
    are dictionaries, with one entry for each class against the rest. `rows`, `gamma`,
    `bound_squared` and `bound` belong to the paper's argument, so they are None for the methods
    ``"max-margin"``, ``"narrowest"`` and ``"projection"``.

    Attributes
    ----------
    classes : tuple
        The labels, sorted. Of two, the second is the positive class.
    """

    classes: tuple[Label, ...]
    _built: Construction | Fitted
    _problem: Problem | None = field(default=None, compare=False)  # a released pickle has none

    @property
    def network(self) -> Network:
        """The layer."""
        return self._built.network

    @property
    def method(self) -> str:
        """How its neurons were chosen."""
        return self._built.method

    @property
    def width(self) -> int:
        """The number of neurons."""
        return self._built.width

    @property
    def is_least(self) -> bool | None:
        """For ``"narrowest"``, whether it is proved that no layer with fewer neurons separates."""
        return self._built.is_least if isinstance(self._built, Fitted) else None

    @property
    def n_repaired(self) -> int | None:
        """For ``"lp"``, how many of the solver's answers failed the exact test and were moved."""
        return self._papers.n_repaired if self._papers and self.method == "lp" else None

    @property
    def rows(self) -> tuple[int, ...] | None:
        """For each neuron, the row (or ball) that it was made for, or the outermost of them."""
        return self._papers.rows if self._papers else None

    @property
    def gamma(self) -> Fraction | None:
        """γ: each neuron is at least this high on the points that it was made for."""
        return self._papers.scales.gamma if self._papers else None

    @property
    def radius(self) -> Fraction:
        """R: no point has a greater norm."""
        return self._built.radius if isinstance(self._built, Fitted) else self._built.scales.radius

    @property
    def readout(self) -> Any:
        """The weights a, as Fractions: a·Φ(x) + c is at least 1 on the class, at most -1 off it."""
        return self._by_class([each.weights for each in self._built.readouts])

    @property
    def intercept(self) -> Any:
        """The readout's c, as a Fraction. It is 0 for the paper's readouts and the compact one."""
        return self._by_class([each.intercept for each in self._built.readouts])

    @property
    def margin_squared(self) -> Any:
        """The readout's own squared margin, as a Fraction. For a cover it is a lower bound."""
        return self._by_class(self._built.margins_squared)

    @property
    def margin(self) -> Any:
        """The root of `margin_squared`, as a `Quantity`."""
        return self._by_class([root(square) for square in self._built.margins_squared])

    @cached_property
    def bound_squared(self) -> Fraction | None:
        """The promised squared margin n·M(γ, n)², for the width n. A cover has γ/2 for γ."""
        return rational_value(self._papers.bound_squared) if self._papers else None

    @property
    def bound(self) -> Quantity | None:
        """The root of `bound_squared`."""
        return root(self._papers.bound_squared) if self._papers else None

    @property
    def certificate(self) -> Any:
        """The proof that the rows are separable after `network`, with the best margin there.

        Unless the readout came from it, it is computed when it is first asked for. It is None for
        a separator that was pickled by a version that did not keep the rows.
        """
        return self._by_class(self._certificates) if self._certificates else None

    @cached_property
    def _certificates(self) -> Sequence[Certificate]:
        if isinstance(self._built, Fitted) and self._built.certificates:
            return self._built.certificates
        return certify_layer(self._problem, self.network, Deadline()) if self._problem else ()

    @cached_property
    def classifier(self) -> Network:
        """The layer followed by its readouts, as a linear layer with one output each."""
        weights = np.array([each.weights for each in self._built.readouts], dtype=object)
        intercepts = Matrix.of([[each.intercept] for each in self._built.readouts])
        last = assemble([(Matrix(weights), intercepts, "linear")])
        return Network(self.network.layers + last.layers)

    @property
    def _papers(self) -> Construction | None:
        return self._built if isinstance(self._built, Construction) else None

    def _by_class(self, values: Sequence[_Value]) -> _Value | dict[Label, _Value]:
        return values[0] if len(values) == 1 else dict(zip(self.classes, values, strict=True))

    def __repr__(self) -> str:
        margin = root(min(self._built.margins_squared)).digits(6)
        remark = {True: " (proved least)", False: " (best found)", None: ""}[self.is_least]
        bound = "" if self.bound is None else f", bound {self.bound.digits(6)}"
        width = f"width {self.width:,}{remark}"
        return f"<ReluSeparator: {self.method}, {width}, margin {margin}{bound}>"


@shows_progress
def relu_separator(
    X: Any,
    y: Any,
    method: Literal["lp", "closed-form", "compact", "max-margin", "narrowest", "projection"] = "lp",
    gamma: Any = None,
    radius: Any = None,
    *,
    width: int | None = None,
) -> ReluSeparator:
    """Build one ReLU layer that makes the classes linearly separable (Theorem 2.3).

    The result is exact, has ‖w‖ ≤ 1 in each neuron, and is verified on every row.

    Parameters
    ----------
    X, y
        As for `certsep.certify`, but with any number of classes, which share the layer.
    method : {"lp", "closed-form", "compact", "max-margin", "narrowest", "projection"}
        ``"lp"`` is Algorithms 1 and 2, with one linear programme and one neuron a point.
        ``"closed-form"`` takes the neurons from a formula instead. ``"compact"`` lets many points
        share a neuron and keeps the weights short, so it also suits large data. ``"max-margin"``
        searches for the greatest margin, and ``"narrowest"`` for the fewest neurons.
        ``"projection"`` works along one direction, and its margin is only polynomially small.
    gamma : number, "paper" or "sharp", optional
        γ, in (0, δ²/4R], for the first three methods. ``"paper"``, the default, is δ²/8Rd, and
        ``"sharp"`` is δ²/4R.
    radius : number, optional
        R, for the same methods: at least the greatest norm. By default it is that norm, rounded up
        if irrational.
    width : int, optional
        The number of neurons, for ``"max-margin"``. By default, as many as its search ends with.

    Raises
    ------
    InputError
        If a point has two labels, an option is out of range or not the method's, or the layer or
        Algorithm 2's weights would not fit.
    UndecidedError
        If no separating layer of the given width is found.

    Examples
    --------
    >>> built = relu_separator([[3], [2], [1]], [1, 0, 1], "closed-form", gamma="sharp")
    >>> built.gamma, built.readout
    (Fraction(1, 12), (Fraction(552, 1), Fraction(-72, 1), Fraction(12, 1)))
    >>> built.margin_squared, built.bound_squared
    (Fraction(1, 310032), Fraction(1, 4090114224))
    >>> built = relu_separator([[3], [2], [1]], [1, 0, 1], "narrowest")
    >>> built.width, built.is_least, built.certificate.separable
    (2, True, True)
    """
    sample = Sample.of(Problem.of(X, y))
    return separate(sample, choice("method", method, METHODS), gamma, radius, width)


def separate(
    sample: Sample, method: str, gamma: Any = None, radius: Any = None, width: int | None = None
) -> ReluSeparator:
    """Build and verify a separator of a sample."""
    require_own_options(method, gamma, radius, width)
    if method not in construction.METHODS:
        return ReluSeparator(sample.classes, _fitted(sample, method, width), sample.problem)
    if method != "compact":
        require_room(sample, len(sample))
    built = build(sample, Scales.of(sample.geometry, gamma, radius), method)
    built.verify()
    return ReluSeparator(sample.classes, built, sample.problem)


def require_own_options(method: str, gamma: Any, radius: Any, width: int | None) -> None:
    """Refuse an option that the method would ignore."""
    if width is not None and method != "max-margin":
        raise InputError(
            f"{argument('width')} goes only with the method 'max-margin', not {method!r}"
        )
    for name, value in (("gamma", gamma), ("radius", radius)):
        if value is not None and method not in construction.METHODS:
            raise InputError(f"{argument(name)} does not go with the method {method!r}")


def _fitted(sample: Sample, method: str, width: int | None) -> Fitted:
    # These import HiGHS and SciPy.
    from certsep.theory.relu.max_margin import max_margin
    from certsep.theory.relu.narrowest import narrowest

    sample.require_no_twins()
    if method == "projection":
        return projection(sample)
    if method == "narrowest":
        return narrowest(sample)
    return max_margin(sample, width)


def cover_separator(cover: Cover, method: Literal["lp", "closed-form"] = "lp") -> ReluSeparator:
    """Build one ReLU layer that separates the whole balls of a cover (Theorem 2.4).

    Algorithm 1 runs on the centres, and each weight answers to the worst point of its ball. The
    result's margin, at least √N·M(γ/2, N) for N balls, is proved for every point of every ball.

    Examples
    --------
    >>> from certsep.theory import mutual_cover
    >>> cover = mutual_cover([[1, 0], [0.99, 0], [-1, 0]], [1, 1, 0])
    >>> built = cover_separator(cover, "closed-form")
    >>> built.width, built.margin >= built.bound
    (2, True)
    """
    if not isinstance(cover, Cover):
        raise InputError(
            f"expected a Cover from mutual_cover or verify_cover, not {type(cover).__name__}"
        )
    return separate_balls(cover, method, Deadline())


def separate_balls(cover: Cover, method: str, deadline: Deadline) -> ReluSeparator:
    """Build and verify a separator of a cover."""
    method = choice(f"{argument('method')} for a cover", method, COVER_METHODS)
    built = build_on_balls(cover, method, deadline)
    built.verify()
    return ReluSeparator(classes_of(cover), built, problem_of(cover))
