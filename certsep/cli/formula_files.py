"""A formula on a data file, which is read by certsep's own rules and then made a frame."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.regression.formulas import Evaluated, evaluate
from certsep.errors import InputError
from certsep.exact.assemble import entries_of
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.runtime.files import import_extra
from certsep.runtime.text import quoted
from certsep.tables.dataset import Dataset, details_of


def evaluate_on(formula: str, data: Dataset) -> Evaluated:
    """Evaluate in float64 and, if the file has decimals, take each result as its shortest decimal.

    So a column that is used as it stands keeps the values that the file gives it.
    """
    found, numbers = evaluate(formula, _frame(data)), details_of(data).points.numbers
    if numbers.is_float or numbers.is_native or not found.points.numbers.is_float:
        return found
    cells = found.points.numbers.values
    values, at = np.unique(cells, return_inverse=True)
    decimals = Matrix.of([[Fraction(repr(value)) for value in values.tolist()]])
    exact = Matrix(decimals.values[0, at.reshape(cells.shape)], decimals.denominator)
    return found._replace(points=found.points.with_numbers(exact))


def _frame(data: Dataset) -> Any:
    """Undo the one-hot encoding."""
    pandas, points = import_extra("pandas", "formula", "a formula"), details_of(data).points
    columns = [] if data.label_name is None else [pandas.Series(data.y, name=data.label_name)]
    for name, run in itertools.groupby(enumerate(data.origins), lambda each: each[1].column):
        places, origins = zip(*run, strict=True)
        own = points.take_columns(np.array(places))
        if origins[0].level is None:
            columns.append(pandas.Series(_numbers(own, name), name=name))
        else:
            levels = pandas.Categorical.from_codes(entries_of(own)[1], [o.level for o in origins])
            columns.append(pandas.Series(levels, name=name))
    return pandas.concat(columns, axis=1)


def _numbers(column: ExactMatrix, name: object) -> Any:
    """Return a column as integers if it is whole, and otherwise as the nearest floats."""
    if column.n_columns > 1:
        raise InputError(f"the file has several columns named {quoted(name)}")
    cells = column.dense().to_objects()[:, 0].tolist()
    if all(cell.denominator == 1 and abs(cell) < 2**63 for cell in cells):
        return np.array(list(map(int, cells)))
    distinct = set(cells)
    if max(map(abs, distinct)) >= 2**1023 or len({float(x) for x in distinct} | {0}) < len(
        distinct | {0}
    ):
        raise InputError(
            f"column {quoted(name)} has numbers that a formula's floats cannot tell apart"
        )
    return np.array(list(map(float, cells)))
