"""Finding the label's column and reading its classes."""

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.matrix import Indices
from certsep.runtime.text import count, listing, option, quoted
from certsep.tables import spelling
from certsep.tables.guessing.header import LABEL_NAMES
from certsep.tables.guessing.variables import Variable
from certsep.tables.reading import Reading
from certsep.tables.table import Table, plain_name, position

_FEW_CLASSES, _ROWS_A_CLASS = 10, 5  # the latter on average, where there are more than a few
_MOST_SEARCHED = 100  # columns, from each end


def choose_label(table: Table, kept: Sequence[int], reading: Reading) -> Variable | None:
    """Return the label's column: one of those that are kept, unless the labels are apart."""
    asked, gaps = reading.options.label, reading.options.missing
    if apart := table.labels:
        table, kept = apart, range(len(apart.names))
    if asked is not None or len(kept) == 1:
        column = position(0 if asked is None else asked, table.names, table.where)
    elif apart and isinstance(table.names, range):
        remedy = f"choose one with {option('label')}"
        raise InputError(f"{table.where} has {len(kept):,} columns; {remedy}")
    else:
        try:
            column = _guess(table, kept, reading)
        except InputError as error:  # the other columns may have obstacles too
            reading.refuse(error)
            return None
    if column not in kept:
        raise reading.error(f"column {asked} is both the label and dropped (or a count, or empty)")
    label = Variable(table, column, gaps)
    if holds := label.declared.fault or (label.declared.width and "lists"):
        raise InputError(f"{table.where}: {label.title} holds {holds}, so it is no label")
    # Beside one other word, "NA" is the name of a class.
    is_alone = len(label.words) == 1 and not label.n_numbers and not gaps
    return Variable(table, column, ("",)) if is_alone else label


def _guess(table: Table, kept: Sequence[int], reading: Reading) -> int:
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
    is_coordinate = bool(ys) and names.get(ys[0] - 1) == "x"  # as it is straight after an x
    for column in named or ([kept[-1], *ys] if is_coordinate else [*ys, kept[-1]]):
        variable = Variable(table, column, reading.options.missing)
        if _can_be_label(variable, reading, is_named=bool(named) or column in ys):
            reading.refuse_if_strict("no label is given", "say ", label=variable.reference)
            reading.guessed["label"] = variable.reference
            return column
    raise variable.stray_word_error() if variable.has_strays else _no_label(variable, kept, reading)


def _can_be_label(variable: Variable, reading: Reading, *, is_named: bool = False) -> bool:
    if not len(rows := variable.present) or variable.declared.fault or variable.declared.width:
        return False
    if reading.options.measured and not variable.words:
        return True
    whole = variable.whole_numbers(rows)
    sizes = list(collections.Counter(whole or variable.texts(rows)).values())
    are_names = sizes.count(1) > max(3, len(rows) // 2)
    is_remark = len(sizes) == 1 and bool(variable.words) and isinstance(variable.name, str)
    is_few = len(sizes) <= max(_FEW_CLASSES, len(rows) // _ROWS_A_CLASS)
    are_codes = bool(whole or (variable.words and not variable.has_strays))
    are_classes = variable.has_levels or len(sizes) <= 2 or (is_few and are_codes)
    return are_classes and (is_named or not (are_names or is_remark))


def _no_label(variable: Variable, kept: Sequence[int], reading: Reading) -> InputError:
    table, candidates = variable.table, []
    for column in sorted({*kept[:_MOST_SEARCHED], *kept[-_MOST_SEARCHED:]}):
        other = Variable(table, column, reading.options.missing)
        n_values = len(set(other.texts(other.present[:2000])))
        if 1 < n_values <= 1000 and _can_be_label(other, reading):
            candidates.append((len(set(other.texts(other.present))), column))
    shown = [f"column {quoted(table.title(j))} ({n} values)" for n, j in sorted(candidates)]
    others = f"perhaps {listing(shown, 8)}" if shown else "though no column looks like one"
    values = count(len(set(variable.texts(variable.present))), "different value")
    cause = f"{variable.title} does not look like a label, with {values}"
    return InputError(f"{table.where}: {cause}; choose with {option('label')}, {others}")


def read_labels(
    label: Variable | None, rows: Indices, reading: Reading, verbatim: bool
) -> tuple[NDArray[Any], tuple[Any, ...]]:
    """Return the labels and, if the file declares the classes, those in their order."""
    y = _labels(label, rows, reading, verbatim) if label else np.zeros(0)
    texts, classes = label.levels(rows) if label and label.has_levels else ([], [])
    return y, tuple(map(dict(zip(texts, y.tolist(), strict=False)).get, classes))


def _labels(label: Variable, rows: Indices, reading: Reading, verbatim: bool) -> NDArray[Any]:
    """Return ints if all the labels are whole numbers, and otherwise floats or text."""
    whole, is_worded = label.whole_numbers(rows), label.has_levels or label.declared.kind == "text"
    if whole and is_worded and len(set(whole)) < len(set(label.texts(rows))):  # 01 and 1
        whole = None
    if whole and max(map(abs, whole)) < 2**63:
        return np.array(whole, dtype=np.int64)
    if not (label.words or is_worded) and (numbers := label.numbers(rows)).is_float:
        return numbers.values[:, 0].copy()
    texts, classes = label.levels(rows)
    if not (verbatim or label.has_levels):
        is_numeric = label.has_strays and sum(map(spelling.looks_like_number, classes)) > 1
        if is_numeric or (label.words and label.declared.kind == "numbers"):
            raise label.stray_word_error()  # which would also part 1 from 1.0
        if usual := {text: group[0] for group in spelling.lookalikes(texts) for text in group[1:]}:
            texts = [usual.get(text, text) for text in texts]
            first = " and ".join(map(quoted, reversed(next(iter(usual.items())))))
            doubt = f"the labels {first} differ only in case or spacing"
            remedy = f"{option('categorical', label.reference)} keeps them apart"
            if len(set(texts)) < 2:
                raise reading.error(f"{doubt}; {remedy}")
            reading.refuse_if_strict(doubt, remedy)
            pairs = [f"{quoted(text)} as {quoted(other)}" for text, other in usual.items()]
            reading.notices.append(f"read the label {listing(pairs, 5)} ({remedy})")
    is_first_row = reading.guessed.get("header") is False and rows[0] == 0
    if is_first_row and len(texts) > _FEW_CLASSES and texts.count(texts[0]) == 1:
        doubt = f"only the first row has the label {quoted(texts[0])}, so it may be a header"
        reading.warn(doubt, f"say {option('header', True)} or {option('header', False)}")
    return np.array(texts, dtype=object)
