"""A user's arrays, frames, formula or model as a regression's design."""

import dataclasses
import datetime
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.regression import formulas, models
from certsep.claims.regression.claim import BINOMIAL, FAMILIES, ORDINAL, SeparationClaim
from certsep.claims.regression.design import Design, spread
from certsep.claims.regression.outcome import Labels, Outcome, are_positive, indicator_notices
from certsep.errors import InputError
from certsep.exact.arguments import choice, several
from certsep.exact.convert import as_array, as_dense, as_matrix, is_sequence
from certsep.exact.frames import is_frame
from certsep.exact.matrix import ExactMatrix, Mask, Matrix
from certsep.problem import Label
from certsep.runtime.text import Caller, called_as, quoted
from certsep.tables.dataset import Origin, details_of
from certsep.tables.load import read_datasets
from certsep.tables.reading import ReadOptions


class Request(NamedTuple):
    """The options of `detect_separation` that shape a design."""

    fit_intercept: bool = True
    family: str = BINOMIAL
    categorical: Any = ()
    sample_weight: Any = None
    data: Any = None
    order: Any = None
    claimed_order: Sequence[Label] = ()  # a certificate's, for an outcome that has none of its own


def design_for(claim: SeparationClaim, X: Any, y: Any, **options: Any) -> Design:
    """Build the design that a certificate is to be checked against."""
    is_built = isinstance(X, str) or models.is_model(X)  # and so has its own intercept
    family = BINOMIAL if models.is_model(X) else claim.family
    request = Request(claim.fit_intercept or is_built, family, claimed_order=claim.classes)
    return design_of(X, y, request._replace(**options))[0]


def design_of(X: Any, y: Any, request: Request) -> tuple[Design, list[str]]:
    """Validate a user's regression, and say how any frame was read."""
    choice("family", request.family, FAMILIES)
    if request.order is not None and (request.family != ORDINAL or not is_sequence(request.order)):
        raise InputError('order lists the classes from lowest to highest, for family="ordinal"')
    if models.is_model(X):
        _refuse(request, "a model", "categorical", "sample_weight", "data", "order", y=y)
        return models.design_of_model(X, request.family), []
    if isinstance(X, str):
        _refuse(request, "a formula", "categorical", y=None if request.data is None else y)
        frame = y if request.data is None else request.data
        found = formulas.evaluate(X, frame)
        outcome = _outcome(frame, found.y, found.kept, request)
        return dataclasses.replace(found.design(outcome), index=_index(frame)), found.notices
    if request.data is not None:
        raise InputError('data goes with a formula, such as "y ~ a + C(b)", in the place of X')
    if y is None:
        raise InputError("give the outcome y, or else a formula with data, or a statsmodels model")
    points, origins, kept, notices = _columns(X, several(request.categorical))
    outcome = _outcome(X, y, kept, request)
    return Design(points, origins, outcome, request.fit_intercept, index=_index(X)), notices


def _refuse(request: Request, what: str, *names: str, y: Any) -> None:
    """Refuse options that a formula or a model settles for itself, rather than ignore them."""
    values = request._replace(categorical=several(request.categorical) or None)._asdict()
    given = [name for name in names if values[name] is not None]
    if y is not None:
        given.append("y")
    if not request.fit_intercept:
        given.append("fit_intercept")
    if given:
        raise InputError(f"{given[0]} does not go with {what}, which states that itself")


def _index(X: Any) -> Any:
    return X.index if hasattr(X, "iloc") else None


def _outcome(X: Any, y: Any, kept: Mask, request: Request) -> Outcome:
    weights = request.sample_weight
    for name, given in (("y", y), ("sample_weight", weights)):
        if hasattr(X, "iloc") and hasattr(given, "iloc") and not X.index.equals(given.index):
            raise InputError(f"X and {name} have different indexes; align them first")
    if weights is not None:
        if not is_sequence(weights):
            raise InputError("sample_weight must hold one number a row")
        column = as_array(weights).reshape(-1, 1)
        weighed = _counts(column, "sample_weight", len(kept))
        kept = kept & are_positive(weighed, ["the weight"], "sample_weight, row {}".format)[:, 0]
    if _is_grouped(y):
        if request.family != BINOMIAL:
            raise InputError('two columns of y are successes and failures, for family="binomial"')
        counts, what = (
            _counts(y, "y", len(kept)),
            ["the count of successes", "the count of failures"],
        )
        successes, failures = are_positive(counts, what, "y, row {}".format).T
        notices = indicator_notices(counts.take(np.flatnonzero(kept)), _column_names(y))
        return Outcome.of_counts(successes, failures, kept, notices)
    labels, is_present = _labels(y)
    if request.family == ORDINAL and request.claimed_order:
        labels = labels._replace(fallback=request.claimed_order)
    kept = kept & (is_present if np.shape(is_present) == kept.shape else True)
    order = None if request.order is None else list(request.order)
    return Outcome.of_labels(labels, kept, request.family, order)


def _columns(
    X: Any, categorical: tuple[Any, ...]
) -> tuple[ExactMatrix, Sequence[Origin], Mask, list[str]]:
    """Return every row, marking as not kept those that have a missing cell."""
    if not is_frame(X) and not categorical:
        points = as_matrix(X, "X")
        origins = [Origin(j, None) for j in range(points.n_columns)]
        return points, origins, np.ones(points.n_rows, bool), []
    source = X if is_frame(X) else _as_array(as_dense(X, "X"))
    if is_frame(X) and hasattr(X, "shape"):
        labels = list(X.columns)
        named = (str(column) if column in labels else column for column in categorical)
        categorical = (*named, *(j for j in range(len(labels)) if _is_text(X, j)))
    # Every column was given as a predictor, so none may be taken for an index and dropped.
    every = tuple(range(source.shape[1])) if hasattr(source, "shape") else ()
    reading = ReadOptions(columns=every, categorical=categorical, labelled=False)
    with called_as(Caller(takes=["categorical"], otherwise="load_data")):
        [data] = read_datasets([source], reading)
    kept = np.isin(np.arange(len(source)), data.rows)
    notices = [*data.notices, *data.warnings]
    return spread(details_of(data).points, kept), data.origins, kept, notices


def _is_text(frame: Any, position: int) -> bool:
    column = frame.iloc[:, position] if hasattr(frame, "iloc") else frame[:, position]
    first = (column.dropna() if hasattr(frame, "iloc") else column.drop_nulls()).head(1).to_list()
    if first and isinstance(first[0], datetime.date | datetime.time | datetime.timedelta):
        raise InputError(f"X, column {quoted(column.name)} holds times; make it numbers or text")
    return bool(first) and isinstance(first[0], str)


def _labels(y: Any) -> tuple[Labels, Mask | bool]:
    """Mark the outcomes that a frame's column has, and fill its gaps with any of them."""
    title = getattr(y, "name", None)
    given = Labels.of(title if isinstance(title, str) and title else "y", y)
    if not hasattr(y, "to_list") or not hasattr(y, "to_frame"):
        return given, True
    is_present = ~np.asarray(y.isna() if hasattr(y, "isna") else y.is_null())
    if is_present.all() or not is_present.any():
        return given, True
    labels = np.fromiter(y.to_list(), dtype=object)
    labels[~is_present] = labels[is_present][0]
    return given._replace(values=labels), is_present


def _as_array(points: Matrix) -> Any:
    return points.values if points.is_native else points.to_objects()


def _is_grouped(y: Any) -> bool:
    if hasattr(y, "shape"):
        return len(y.shape) == 2 and y.shape[1] == 2
    return isinstance(y, list | tuple) and bool(y) and is_sequence(y[0]) and len(y[0]) == 2


def _column_names(y: Any) -> Sequence[Any]:
    """Return the names of a frame's columns, or of a matrix from patsy or formulaic."""
    built = getattr(y, "design_info", None) or getattr(y, "model_spec", None)
    return list(getattr(y, "columns", getattr(built, "column_names", ())))


def _counts(table: Any, name: str, n_rows: int) -> Matrix:
    counts = as_dense(table, name)
    if counts.n_rows != n_rows:
        raise InputError(f"X has {n_rows} rows but {name} has {counts.n_rows}")
    return counts
