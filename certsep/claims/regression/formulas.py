"""A formula and a frame as the columns and the outcome of a regression, through formulaic.

A formula is Python code. Only one that the user has just given may come here.
"""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.regression.claim import ORDINAL
from certsep.claims.regression.design import Cells, Design, Term, spread
from certsep.claims.regression.outcome import Outcome
from certsep.errors import InputError
from certsep.exact.convert import as_matrix
from certsep.exact.matrix import ExactMatrix, Mask
from certsep.runtime.files import import_extra
from certsep.runtime.text import named, quoted
from certsep.tables.dataset import Origin

_EVERY_OTHER = "\0"  # stands for what "." means, before the columns are known


class Evaluated(NamedTuple):
    """A formula's two sides, with a row for each of the frame's."""

    points: ExactMatrix
    names: list[str]
    terms: list[Term]
    y: Any  # a column, or a frame of successes and failures
    kept: Mask  # the rows without a missing cell
    notices: list[str]

    def design(self, outcome: Outcome) -> Design:
        """Add nothing to the formula's columns, but an ordinal model's thresholds."""
        origins = [Origin(name, None) for name in self.names]
        return Design(self.points, origins, outcome, outcome.family == ORDINAL, self.terms)


@contextlib.contextmanager
def _evaluating(formula: str) -> Iterator[Any]:
    """Yield formulaic, and report whatever the formula raises as bad input."""
    formulaic = import_extra("formulaic", "formula", "a formula")
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():  # a NaN is refused anyway
            warnings.simplefilter("error", formulaic.errors.DataMismatchWarning)
            yield formulaic
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"the formula {quoted(formula)} cannot be evaluated: {cause}") from None


def _parse(formula: str, columns: list[str]) -> Any:
    with _evaluating(formula) as formulaic:
        context = {"__formulaic_variables_available__": columns}
        parsed = formulaic.Formula.from_spec(formula, context=context)
    sides = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    if not all(isinstance(side, formulaic.SimpleFormula) and len(side) for side in sides):
        hint = "write fixed effects as + C(name)" if "|" in formula else 'such as "y ~ a + C(b)"'
        raise InputError(f"a formula needs an outcome and one list of terms: {hint}")
    return parsed


def _column_of(term: Any) -> str | None:
    """Return the name of the column that a term is, if it is no more than that."""
    factor = term.factors[0]
    return factor.expr if len(term.factors) == 1 and factor.eval_method.value == "lookup" else None


def columns_in(formula: str) -> tuple[str | None, list[str]]:
    """Return the outcome's column if it is one, and the others that are used, or none for all."""
    parsed = _parse(formula, [_EVERY_OTHER])
    label = _column_of(parsed.lhs[0]) if len(parsed.lhs) == 1 else None
    used = sorted(set(map(str, parsed.required_variables)) - {label})
    return label, [] if _EVERY_OTHER in used else used


def evaluate(formula: str, frame: Any) -> Evaluated:
    """Build the columns, in float64, on the rows that have every variable."""
    frame = _as_pandas(frame)
    parsed = _parse(formula, [name for name in frame.columns if isinstance(name, str)])
    used = [name for name in frame.columns if name in parsed.required_variables]
    is_missing = frame[used].isna()
    kept, notices = ~is_missing.any(axis=1).to_numpy(), []
    if gappy := [quoted(name) for name in used if is_missing[name].any()]:
        notices.append(f"missing cells in {named('column', gappy)}")
    if not kept.any():
        raise InputError("no row is left" + "".join(f", for {each}" for each in notices))
    whole = frame[kept].reset_index(drop=True).assign(**{n: _wide(frame[n][kept]) for n in used})
    with _evaluating(formula) as formulaic:
        options = {"context": {}, "na_action": "raise"}
        matrix = formulaic.model_matrix(parsed.rhs, whole, output="sparse", **options)
        sides = [_outcome(formulaic, term, whole, options) for term in parsed.lhs]
    if len(sides) > 2:
        raise InputError("a formula's outcome is one column, or successes + failures")
    spec, places = matrix.model_spec, np.maximum(np.cumsum(kept) - 1, 0)
    names, terms = list(spec.column_names), []
    for term, columns in spec.term_indices.items():
        cells = _cells(term, spec, whole)
        terms.append(Term(str(term), columns, cells and cells._replace(codes=cells.codes[places])))
    entries = matrix.tocoo()
    for column in entries.col[~np.isfinite(entries.data)][:1]:
        raise InputError(f"the formula's column {quoted(names[column])} is not always finite")
    y = sides[0] if len(sides) == 1 else sides[0].to_frame().join(sides[1])
    points = spread(as_matrix(entries, "the formula's design"), kept)
    return Evaluated(points, names, terms, y.iloc[places].set_axis(frame.index), kept, notices)


def _as_pandas(frame: Any) -> Any:
    pandas = import_extra("pandas", "formula", "a formula")
    if hasattr(frame, "to_pandas"):
        frame = frame.to_pandas()
    if not isinstance(frame, pandas.DataFrame):
        raise InputError(f"a formula needs a data frame as data, not {type(frame).__name__}")
    for name in frame.columns[frame.columns.duplicated()][:1]:
        raise InputError(f"the frame has several columns named {quoted(name)}")
    return frame


def _wide(column: Any) -> Any:
    """Return a column in a type in which a product of two does not overflow."""
    kind, values = column.dtype.kind, column.array
    if kind in "mM":
        raise InputError(f"column {quoted(column.name)} holds times; make it numbers or text")
    if kind in "iu":
        size = max(-int(column.min()), int(column.max()))
        if size > 2**53:
            raise InputError(f"column {quoted(column.name)} has integers that float64 would round")
        return values.to_numpy(np.int64 if size < 2**31 else np.float64)
    return values.to_numpy(np.float64 if kind == "f" else bool) if kind in "fb" else values


def _outcome(formulaic: Any, term: Any, frame: Any, options: dict[str, Any]) -> Any:
    """Return one term of the left side as a column, which keeps its type if it is the frame's."""
    if (name := _column_of(term)) in frame:
        return frame[name]
    table = formulaic.model_matrix(formulaic.SimpleFormula([term]), frame, **options)
    state = table.model_spec.encoder_state.get(str(term), (None, {}))[1]
    labels = state.get("categories")
    if table.shape[1] != (1 if labels is None else len(labels)):
        raise InputError(f"the outcome {quoted(str(term))} is not one column")
    column = table.iloc[:, 0].rename(str(term))
    if labels is None:
        return column
    return type(column)([labels[k] for k in table.to_numpy().argmax(axis=1)], name=str(term))


def _cells(term: Any, spec: Any, frame: Any) -> Cells | None:
    """Number the combinations of the frame's columns that a term takes as categorical."""
    factors = [
        f for f in term.factors if "categories" in spec.encoder_state.get(f.expr, (0, {}))[1]
    ]
    variables = (sorted(spec.factor_variables[factor]) for factor in factors)
    columns = list(dict.fromkeys(str(v) for own in variables for v in own if v in frame))
    if not columns:
        return None
    codes = frame.groupby(columns, observed=True).ngroup().to_numpy()
    firsts = frame[columns].iloc[np.unique(codes, return_index=True)[1]].itertuples(index=False)
    return Cells(codes, [" with ".join(map("{} = {}".format, columns, row)) for row in firsts])
