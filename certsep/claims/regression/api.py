"""The public `detect_separation`."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from certsep.claims.envelope import Json
from certsep.claims.regression.inputs import Request, design_of
from certsep.claims.regression.prove import prove
from certsep.claims.regression.result import Separation
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.search.options import Options
from certsep.tables.reading import Column


@shows_progress
def detect_separation(
    X: Any,
    y: Any = None,
    fit_intercept: bool = True,
    *,
    family: Literal["binomial", "multinomial", "ordinal", "poisson"] = "binomial",
    data: Any = None,
    order: Sequence[Any] | None = None,
    categorical: Iterable[Column] | Column = (),
    sample_weight: Any = None,
    time_limit: float | None = None,
) -> Separation:
    """Prove whether a regression has complete, quasi-complete or no separation.

    In a logistic regression with signs s, a row is *separated* if some β has ``s_i x_i·β ≥ 0`` on
    every row and ``> 0`` on that one. Each other family has inequalities of its own. The
    maximum-likelihood estimate exists exactly when no row is separated.

    Parameters
    ----------
    X : array, list of rows, data frame, formula, or model of statsmodels
        A frame's text and categories are levels, less the first of each, and rows with a gap are
        left out. A constant column serves as the intercept. Columns may be collinear.
        A formula such as ``"y ~ a * C(b)"`` is evaluated by formulaic, as Python code. An unfitted
        Logit, Probit, MNLogit, OrderedModel, Poisson or GLM brings its own outcome and family.
    y : sequence, or table of two columns
        Labels or counts. For a binomial model two labels, of which the one that sorts last is a
        success; or successes and failures.
    fit_intercept : bool
    family : {"binomial", "multinomial", "ordinal", "poisson"}
    data : data frame
        The columns of a formula.
    order : sequence, optional
        An ordinal outcome's classes, from lowest to highest. By default the order of its type, or
        of its numbers.
    categorical : sequence of str or int
        Columns whose numbers are codes for levels.
    sample_weight : sequence, optional
        Only whether a weight is zero matters.
    time_limit : float, optional

    References
    ----------
    Albert and Anderson (1984), On the existence of maximum likelihood estimates in logistic
    regression models, Biometrika 71.

    Examples
    --------
    >>> result = detect_separation([[0], [0], [1], [1], [0], [0]], [1, 1, 1, 1, 0, 0])
    >>> result.kind, result.separated_rows, dict(result.coefficients)
    ('quasi-complete', (2, 3), {'(Intercept)': 'finite', 'x0': '+inf'})
    >>> detect_separation([[0], [0], [1]], [2, 5, 0], family="poisson").keep
    array([ True,  True, False])
    """
    options = Options.of(2, fit_intercept, "skip", "auto", time_limit)
    deadline = Deadline(options.time_limit)
    request = Request(options.fit_intercept, family, categorical, sample_weight, data, order)
    design, notices = design_of(X, y, request)
    remarks = [notice for notice in notices if not notice.startswith("one-hot")]
    notes: Json = {"remarks": [*remarks, *design.notices()]}
    if isinstance(X, str):
        notes["terms"] = {"formula": X}
    return prove(design, deadline, notes)
