"""Choosing the points and the labels among the named arrays of an .npz, .mat or R file."""

import math
import re

from certsep.runtime.text import listing, option, quoted
from certsep.tables.reading import Reading
from certsep.tables.table import as_number

_LABEL_WORDS = {"y", "label", "labels", "class", "classes", "target", "targets"}
_POINT_WORDS = {"x", "data", "features", "images", "points"}


def choose_arrays(shapes: dict[str, tuple[int, ...]], reading: Reading) -> tuple[str, str | None]:
    """Name the array of points, and that of the labels if they have one of their own."""
    options, points, label = reading.options, reading.options.array, reading.options.label
    shown = [f"{name[:80]} ({' x '.join(map(str, shape))})" for name, shape in shapes.items()]
    held = f"it holds {listing(shown) or 'no array'}"
    if points is not None and points not in shapes:
        raise reading.error(f"it has no array {quoted(points)}; {held}")
    sizes = {name: math.prod(shape) for name, shape in shapes.items() if name != points}
    vectors = [name for name in sizes if sizes[name] == max(shapes[name], default=None)]
    named = {name for name in shapes if _words(name) & _LABEL_WORDS}
    is_column = points and (not vectors if label is None else as_number(label) is not None)
    is_elsewhere = not options.labelled or reading.has_labels_apart or len(shapes) == 1
    if is_elsewhere or (is_column and label not in shapes):
        label = None
    elif label is None:
        found = [x for x in vectors if x in named] or [x for x in vectors if sizes[x] > 1]
        if len(found) > 1:  # y outweighs y_test, unless the points are X_test
            found = [name for name in found if _tag(name) == _tag(points or "")]
        if len(found) != 1:
            raise reading.error(f"{held}; choose the labels with {option('label')}")
        label = reading.guessed["label"] = found[0]
        reading.refuse_if_strict("no array is given for the labels", "say ", label=label)
    elif label not in vectors:
        raise reading.error(f"it has no array {quoted(label)} with one label a row; {held}")

    def likelihood(name: str) -> tuple[bool, ...]:
        is_x = name.lower() == "x"
        if not isinstance(label, str):
            return len(shapes[name]) > 1, is_x
        is_paired = _tag(name) == _tag(label) and name not in named
        return is_paired, shapes[name][:1] == (sizes[label],), name not in vectors, is_x

    if points is None:
        ranks = {name: likelihood(name) for name in shapes if name != label}
        best = max(ranks.values(), default=None)
        if len(found := [name for name in ranks if ranks[name] == best]) != 1:
            raise reading.error(f"{held}; choose the points with {option('array')}")
        points = found[0]
    if len(shapes) > 1:
        reading.notices.append(f"points from array {points}")
        reading.guessed |= {} if options.array else {"array": points}
    return points, None if label is None else str(label)


def _words(name: str) -> set[str]:
    """Cut a name such as X_test, testLabels or ytrain into its words."""
    spaced = re.sub("(?i)^([xy])(?=train|test|val)", r"\1_", name)
    return set(map(str.lower, re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", spaced)))


def _tag(name: str) -> set[str]:
    """Return what pairs points with their labels: "test", for both X_test and testLabels."""
    return _words(name) - _LABEL_WORDS - _POINT_WORDS
