"""Choosing the points and the labels among the named arrays of an .npz or .mat file."""

import math
import re

from certsep.runtime.arrays import Arrays
from certsep.runtime.text import listing, option, quoted
from certsep.tables.columns import as_number
from certsep.tables.reading import Reading

_LABEL_WORDS = {"y", "label", "labels", "class", "classes", "target", "targets"}
_POINT_WORDS = {"x", "data", "features", "images", "points"}


def choose_arrays(arrays: Arrays, reading: Reading) -> tuple[str, str | None]:
    """Name the array of points, and that of the labels if they have one of their own."""
    options = reading.options
    if options.array is not None and options.array not in arrays:
        raise reading.error(f"it has no array {quoted(options.array)}; {_held(arrays)}")
    label = _label_array(arrays, reading)
    name = options.array or _point_array(arrays, label, reading)
    if len(arrays) > 1:
        reading.notices.append(f"points from array {name}")
        if not options.array:
            reading.guessed["array"] = name
    return name, label


def _label_array(arrays: Arrays, reading: Reading) -> str | None:
    options = reading.options
    if not options.labelled or len(arrays) == 1:
        return None
    others = [name for name in arrays if name != options.array]
    vectors = [name for name in others if _is_vector(arrays[name].shape)]
    if options.label is not None:
        if options.array and options.label not in arrays and as_number(options.label) is not None:
            return None
        if options.label not in vectors:
            wanted = f"array {quoted(options.label)} with one label a row"
            raise reading.error(f"it has no {wanted}; {_held(arrays)}")
        return str(options.label)
    if options.array and not vectors:
        return None
    several = [name for name in vectors if math.prod(arrays[name].shape) > 1]
    found = list(filter(_is_named_label, vectors)) or several
    if len(found) > 1:  # y outweighs y_test, unless the points are X_test
        found = [name for name in found if _tag(name) == _tag(options.array or "")]
    if len(found) != 1:
        raise reading.error(f"{_held(arrays)}; choose the labels with {option('label')}")
    reading.refuse_if_strict("no array is given for the labels", "say ", label=found[0])
    reading.guessed["label"] = found[0]
    return found[0]


def _point_array(arrays: Arrays, label: str | None, reading: Reading) -> str:
    found = [name for name in arrays if name != label]
    if label is None:
        tests = [lambda name: len(arrays[name].shape) > 1, lambda name: name.lower() == "x"]
    else:
        n_rows = math.prod(arrays[label].shape)
        tests = [
            lambda name: _tag(name) == _tag(label) and not _is_named_label(name),
            lambda name: arrays[name].shape[:1] == (n_rows,),
            lambda name: not _is_vector(arrays[name].shape),
            lambda name: name.lower() == "x",
        ]
    for test in tests:
        found = list(filter(test, found)) or found
    if len(found) != 1:
        raise reading.error(f"{_held(arrays)}; choose the points with {option('array')}")
    return found[0]


def _words(name: str) -> set[str]:
    """Cut a name such as X_test, testLabels or ytrain into its words."""
    spaced = re.sub("(?i)^([xy])(?=train|test|val)", r"\1_", name)
    return set(map(str.lower, re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", spaced)))


def _is_named_label(name: str) -> bool:
    return not _words(name).isdisjoint(_LABEL_WORDS)


def _tag(name: str) -> set[str]:
    """Return what pairs points with their labels: "test", for both X_test and testLabels."""
    return _words(name) - _LABEL_WORDS - _POINT_WORDS


def _is_vector(shape: tuple[int, ...]) -> bool:
    return bool(shape) and math.prod(shape) == max(shape)


def _held(arrays: Arrays) -> str:
    shown = [f"{name[:80]} ({' x '.join(map(str, arrays[name].shape))})" for name in arrays]
    return f"it holds {listing(shown) or 'no array'}"
