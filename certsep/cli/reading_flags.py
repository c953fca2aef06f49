"""The flags that say how data is read: how they are typed, recorded and repeated."""

from collections.abc import Mapping
from typing import Any

import click

from certsep.cli.options import one_of, option, together
from certsep.runtime.text import typed
from certsep.tables.formats.registry import FORMATS
from certsep.tables.reading import MARKS, NUMBERS, ON_MISSING

ALL = "all"
Flags = Mapping[str, Any]  # by name, and only those that are set


def _layer(text: str) -> int | str:
    try:
        return text if text == ALL else int(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a number nor {ALL}") from None


reading_options = together(
    option(
        "--label COLUMN",
        "The label's column, by name or number from 0, or its array.  "
        "[default: the one named label, class, target or y, else the last]",
    ),
    option("--labels FILE", "Take the labels from this file, one for each row of DATA."),
    option("--drop COLUMNS", "Leave out columns, such as id or 0,3.", multiple=True),
    option("--columns COLUMNS", "Take features from only these columns.", multiple=True),
    option(
        "--categorical COLUMNS",
        "Treat these columns' values as levels, even if they are numbers.",
        multiple=True,
    ),
    click.option("--classes", nargs=2, metavar="A B", help="Take two classes out of several."),
    option(
        "--missing TEXT",
        "What marks a missing cell; it may repeat.  [default: NA, NaN and the like]",
        multiple=True,
    ),
    one_of(
        "--on-missing",
        ON_MISSING,
        "What a missing cell leads to; level keeps a categorical column's gaps as a level.  "
        "[default: drop-rows]",
    ),
    one_of("--numbers", NUMBERS, "Read 0.1 as 1/10, or as float64 would.  [default: decimal]"),
    option("--divide N", "Divide every feature by N, exactly."),
    option("--strict", "Stop rather than guess a column's role or leave out a row."),
    one_of("--format", FORMATS, "[default: tell from the contents]"),
    option("--encoding NAME", "The text's encoding, such as cp1251."),
    option("--separator SYMBOL", "What parts the cells; also tab or space."),
    one_of("--decimal", MARKS, "The decimal mark."),
    option("--skip N", "Skip N lines above the table.", type=int),
    option(
        "--header/--no-header",
        "Whether the first line names the columns.  [default: tell from the line]",
    ),
    option("--sheet SHEET", "A workbook's sheet, by name or number from 0."),
    option("--array NAME", "The array of points in an .npz or .mat file, or R's data frame."),
    option("--network FILE", "Pass the points through this ONNX, safetensors or .npz network."),
    option(
        "--layer K|all",
        "Use the network's first K layers, where 0 is the input, or ask about every K.",
        type=_layer,
    ),
    option("--until NAME", "Use the network up to the module or tensor of this name."),
    option(
        "--activation NAME,...", "For safetensors: the hidden layers' activation, or each layer's."
    ),
)

# A certificate's notes record every flag but three: it states its classes, and holds no path.
RECORDED: dict[str, Any] = {
    str(each.name): each
    for each in click.command()(reading_options(lambda: 0)).params
    if each.name not in ("classes", "network", "labels")
}


def well_formed(recorded: object) -> dict[str, Any]:
    """Return the flags in a part of the notes, which anyone may have written."""
    found = recorded if isinstance(recorded, dict) else {}
    flags = {name: found[name] for name, own in RECORDED.items() if _fits(own, found.get(name))}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in flags.items()}


def _fits(declared: click.Option, value: Any) -> bool:
    """Tell whether an option could have been given this value."""
    if declared.multiple:
        return type(value) is list and all(type(item) is str for item in value)
    if declared.is_flag:
        return value is True or (value is False and bool(declared.secondary_opts))
    if isinstance(declared.type, click.Choice):
        return value in declared.type.choices
    if declared.name == "layer":
        return type(value) is int or value == ALL
    return type(value) is (int if declared.type is click.INT else str)


def as_typed(flags: Flags) -> list[str]:
    """Return flags as they would be typed."""
    words: list[str] = []
    for key, value in flags.items():
        words += ["--classes", *value] if key == "classes" else typed(key, value)
    return words
