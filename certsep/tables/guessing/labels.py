"""Finding the label's column and reading its classes."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.matrix import Indices
from certsep.runtime.text import count, listing, option, quoted
from certsep.tables import spelling
from certsep.tables.columns import plain_name
from certsep.tables.guessing.header import LABEL_NAMES
from certsep.tables.guessing.variables import Variable, lookalikes
from certsep.tables.options import ReadOptions
from certsep.tables.reading import Reading
from certsep.tables.table import Table

_FEW_CLASSES = 10
_ROWS_A_CLASS = 5  # on average, where there are more classes than a few
_MOST_SEARCHED = 100  # columns, from each end


def guess_label(table: Table, kept: Sequence[int], reading: Reading) -> int:
    """Return the column that is declared the label, or is named like one, or else the last."""
    declared = [j for j, own in table.declared.items() if own.role == "label" and j in kept]
    names = {j: plain_name(name) for j in kept if isinstance(name := table.names[j], str)}
    named = declared or [j for j, name in names.items() if name in LABEL_NAMES]
    if len(named) > 1:
        titles = listing([quoted(table.title(j)) for j in named])
        raise reading.error(f"any of {titles} may be the label; choose with {option('label')}")
    if declared:
        return declared[0]
    ys = [j for j, name in names.items() if name == "y"]
    # Straight after an x, a y is more likely a coordinate.
    is_coordinate = bool(ys) and names.get(ys[0] - 1) == "x"
    likely = named or ([kept[-1], *ys] if is_coordinate else [*ys, kept[-1]])
    for column in likely:
        variable = Variable(table, column, reading.options)
        if _can_be_label(variable, is_named=bool(named) or column in ys):
            reading.refuse_if_strict("no label is given", "say ", label=variable.reference)
            reading.guessed["label"] = variable.reference
            return column
    raise _no_label(variable, kept)


def _can_be_label(variable: Variable, *, is_named: bool = False) -> bool:
    rows = variable.present
    if not len(rows) or variable.declared.fault or variable.declared.width:
        return False
    if variable.options.measured and not variable.words:
        return True
    whole = variable.whole_numbers(rows)
    sizes = list(collections.Counter(whole or variable.texts(rows)).values())
    are_names = sizes.count(1) > max(3, len(rows) // 2)
    is_remark = len(sizes) == 1 and bool(variable.words) and isinstance(variable.name, str)
    if not is_named and (are_names or is_remark):
        return False
    is_few = len(sizes) <= max(_FEW_CLASSES, len(rows) // _ROWS_A_CLASS)
    is_text = bool(variable.words) and not _has_stray_word(variable)
    return variable.has_levels or len(sizes) <= 2 or (is_few and (whole is not None or is_text))


def _no_label(variable: Variable, kept: Sequence[int]) -> InputError:
    if _has_stray_word(variable):
        return variable.stray_word_error()
    table, candidates = variable.table, []
    for column in sorted({*kept[:_MOST_SEARCHED], *kept[-_MOST_SEARCHED:]}):
        other = dataclasses.replace(variable, column=column)
        n_values = len(set(other.texts(other.present[:2000])))
        if 1 < n_values <= 1000 and _can_be_label(other):
            candidates.append((len(set(other.texts(other.present))), column))
    shown = [f"column {quoted(table.title(j))} ({n} values)" for n, j in sorted(candidates)]
    values = count(len(set(variable.texts(variable.present))), "different value")
    return InputError(
        f"{table.where}: {variable.title} does not look like a label, with {values}; "
        f"choose with {option('label')}"
        + (f", perhaps {listing(shown, 8)}" if shown else ", though no column looks like one")
    )


def label_variable(table: Table, column: int, options: ReadOptions) -> Variable:
    """Return the label's column. Beside one other word, "NA" is the name of a class."""
    variable = Variable(table, column, options)
    if len(variable.words) == 1 and not variable.n_numbers and not options.missing:
        return dataclasses.replace(variable, options=dataclasses.replace(options, missing=("",)))
    return variable


def read_labels(
    variable: Variable | None, rows: Indices, reading: Reading, *, verbatim: bool
) -> tuple[NDArray[Any], tuple[Any, ...]]:
    """Return the labels and, if the file declares the classes, those in their order."""
    if variable is None:
        return np.zeros(0), ()
    y = _labels(variable, rows, reading, verbatim or variable.has_levels)
    if not variable.has_levels:
        return y, ()
    texts, classes = variable.levels(rows)
    return y, tuple(map(dict(zip(texts, y.tolist(), strict=True)).get, classes))


def _labels(variable: Variable, rows: Indices, reading: Reading, verbatim: bool) -> NDArray[Any]:
    """Return ints if all the labels are whole numbers, and otherwise text."""
    whole = variable.whole_numbers(rows)
    is_worded = variable.has_levels or variable.declared.kind == "text"
    if whole and is_worded and len(set(whole)) < len(set(variable.texts(rows))):  # 01 and 1
        whole = None
    if whole and max(map(abs, whole)) < 2**63:
        return np.array(whole, dtype=np.int64)
    if not (variable.words or is_worded) and (numbers := variable.numbers(rows)).is_float:
        return numbers.values[:, 0].copy()
    texts, classes = variable.levels(rows)
    if not verbatim:
        numbered = sum(map(spelling.looks_like_number, classes))
        if numbered > 1 and _has_stray_word(variable):  # which would also part 1 from 1.0
            raise variable.stray_word_error()
        merged = _merged(texts, classes, variable, reading)
        texts = [merged.get(text, text) for text in texts]
    is_first_row = reading.guessed.get("header") is False and rows[0] == 0
    if is_first_row and len(texts) > _FEW_CLASSES and texts.count(texts[0]) == 1:
        doubt = f"only the first row has the label {quoted(texts[0])}, so it may be a header"
        reading.warn(doubt, f"say {option('header', True)} or {option('header', False)}")
    return np.array(texts, dtype=object)


def _has_stray_word(variable: Variable) -> bool:
    return bool(variable.words) and 2 * variable.n_numbers > len(variable.present)


def _merged(
    texts: list[str], classes: list[str], variable: Variable, reading: Reading
) -> dict[str, str]:
    """Map each class that is another one retyped to the commonest spelling."""
    merged = {text: group[0] for group in lookalikes(texts) for text in group[1:]}
    if not merged:
        return merged
    text, usual = next(iter(merged.items()))
    doubt = f"the labels {quoted(usual)} and {quoted(text)} differ only in case or spacing"
    remedy = f"{option('categorical', variable.reference)} keeps them apart"
    if len(classes) - len(merged) < 2:
        raise reading.error(f"{doubt}; {remedy}")
    reading.refuse_if_strict(doubt, remedy)
    pairs = [f"{quoted(text)} as {quoted(usual)}" for text, usual in merged.items()]
    reading.notices.append(f"read the label {listing(pairs, 5)} ({remedy})")
    return merged
