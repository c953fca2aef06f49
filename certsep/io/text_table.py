"""Plain comma-separated text, with its decimals kept exact."""

from __future__ import annotations

import csv
import functools
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import Place, from_cells
from certsep.exact.matrix import Matrix
from certsep.exact.numbers import DECIMAL, NumberError, Ratio, parse_decimal, quoted, whole_number
from certsep.io.columns import Column, Reading
from certsep.io.dataset import Dataset
from certsep.io.files import PathLike, read_bytes
from certsep.watch import Watch

_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null"}
_INFINITE = {"inf", "infinity"}
_LABEL_TITLES = {"label", "class", "target"}


def read_csv(path: PathLike, reading: Reading, watch: Watch) -> Dataset:
    """Read a CSV file."""
    rows, lines = _records(path, watch)
    has_header = _has_header(rows, reading, path) if reading.header is None else reading.header
    names = [name.strip() for name in rows[0]] if has_header else []
    label, features = reading.split(len(rows[0]), names, str(path))
    titles: Sequence[Column] = names or range(len(rows[0]))
    if has_header:
        rows, lines = rows[1:], lines[1:]
    if not rows:
        raise InputError(f"{path} has a header but no rows")

    def place(row: int, column: int) -> str:
        where = f"{path}, line {lines[row]}, column {quoted(titles[column])}"
        if column != label and all(_is_word(each[column]) for each in rows):
            return f"{where} (a column of text needs --label or --drop)"
        if row == 0 and not has_header and _is_word(rows[0][column]):
            return f"{where} (if this line is a header, say --header)"
        return where

    cells = np.array(rows, dtype=object)
    watch.show(f"reading {len(rows) * len(features):,} numbers")
    points = _numbers(cells[:, features], reading.numbers, lambda i, j: place(i, features[j]))
    y = np.zeros(0) if label is None else _labels(cells[:, label], lambda i, _: place(i, label))
    notices: tuple[str, ...] = (
        "first line is a header" if has_header else "no header",
        f"{reading.numbers} numbers",
        *(
            f"column {j} has no name, so drop it if it is an index"
            for j in features
            if titles[j] == ""
        ),
    )
    label_name = None if label is None else titles[label]
    return Dataset(points, y, tuple(titles[j] for j in features), label_name, tuple(lines), notices)


def _records(path: PathLike, watch: Watch) -> tuple[list[list[str]], list[int]]:
    """Return the rows that are not blank, and the line on which each starts."""
    data = read_bytes(path)
    if b"\0" in data:
        raise InputError(f"{path} is not UTF-8 text; certsep reads CSV, .npy and .npz files")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8") from None
    reader = csv.reader(io.StringIO(text, newline=""), strict=True, skipinitialspace=True)
    rows: list[list[str]] = []
    lines: list[int] = []
    line = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                if rows and len(row) != len(rows[0]):
                    raise InputError(
                        f"{path}, line {line}: {len(row)} comma-separated cells, "
                        f"where line {lines[0]} has {len(rows[0])}"
                    )
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
            if line % 10_000 == 0:
                watch.show(f"reading line {line:,}")
    except csv.Error as error:
        raise InputError(f"{path}, line {line} is not valid CSV: {error}") from None
    if not rows:
        raise InputError(f"{path} has no rows")
    while not any(row[-1].strip() for row in rows):  # every line ends in a comma
        for row in rows:
            row.pop()
    return rows, lines


def _is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a stand-in for one."""
    text = cell.strip().lower()
    return not (DECIMAL.fullmatch(text) or text.lstrip("+-") in _MISSING | _INFINITE)


def _has_header(rows: list[list[str]], reading: Reading, path: PathLike) -> bool:
    """Tell a header from a first row, which must not be lost because of one bad cell."""
    first = [cell.strip() for cell in rows[0]]
    if names := reading.uses_names():
        return any(name in first for name in names) or any(map(_is_word, first[:-1]))
    label, features = reading.split(len(first), [], str(path))
    words = [_is_word(first[j]) for j in features if first[j]]
    if label is None:
        return any(words) and all(words)
    others = {row[label].strip() for row in rows[1:]}
    if first[label] in others:  # a label; only a whole line of words outweighs that
        return len(words) > 1 and all(words)
    if any(words) and all(words):
        return True
    is_title = first[label].lower() in _LABEL_TITLES or not any(map(_is_word, others))
    return _is_word(first[label]) and len(others) > 1 and (is_title or any(words))


def _numbers(cells: NDArray[Any], numbers: str, place: Place) -> Matrix:
    read = parse_decimal if numbers == "decimal" else _parse_binary
    points = from_cells(cells, functools.lru_cache(maxsize=2**16)(read), place)
    return points if numbers == "decimal" else Matrix(cells.astype(np.float64))


def _parse_binary(text: str) -> Ratio:
    parse_decimal(text)
    if not math.isfinite(value := float(text)):
        raise NumberError(f"{quoted(text.strip())} is infinite as a float64")
    return value.as_integer_ratio()


def _labels(cells: NDArray[Any], place: Place) -> NDArray[Any]:
    texts = [cell.strip() for cell in cells]
    distinct = set(texts)
    gaps = {text for text in distinct if text.lower() in _MISSING}
    are_numbers = all(DECIMAL.fullmatch(text) for text in distinct - gaps)
    # Beside other words, "NA" may well be the name of a class.
    for row, text in enumerate(texts):
        if text in gaps and (are_numbers or not text):
            raise InputError(f"{place(row, 0)}: the label is missing")
    whole = {text: whole_number(text) for text in distinct}
    if None in whole.values():
        return np.array(texts, dtype=object)
    return np.array([whole[text] for text in texts], dtype=np.int64)
