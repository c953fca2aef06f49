"""The flags that every verb reads its data by, and the problem that they lead to."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click
import numpy as np

from certsep.cli import console
from certsep.errors import InputError
from certsep.evaluation import forward
from certsep.exact.matrix import Indices
from certsep.exact.numbers import whole_number
from certsep.io.columns import NUMBERS, Reading
from certsep.io.data import read_table
from certsep.io.dataset import Dataset
from certsep.io.files import require_writable
from certsep.network import Network, fitted_to
from certsep.problem import Pair, Problem
from certsep.report.text import by_position, count, listing
from certsep.watch import Watch

_PARAMETERS = [
    click.argument("data2", required=False),
    click.option(
        "--label",
        metavar="COLUMN",
        help="The label's column, by name or number from 0.  [default: the last]",
    ),
    click.option(
        "--drop", metavar="COLUMNS", multiple=True, help="Leave out columns, such as id or 0,3."
    ),
    click.option("--classes", nargs=2, metavar="A B", help="Take two classes out of several."),
    click.option(
        "--numbers",
        type=click.Choice(NUMBERS),
        help="Read 0.1 as 1/10, or as float64 would.  [default: decimal]",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first line names the columns.  [default: tell from the line]",
    ),
    click.option("--network", metavar="FILE", help="Pass the points through this .npz network."),
    click.option(
        "--layer", type=int, metavar="K", help="Use the network's first K layers; 0 is the input."
    ),
]

# The flags that a certificate's notes record, each with a test of what may be found there.
_RECORDED: dict[str, Callable[[Any], bool]] = {
    "label": lambda value: type(value) is str,
    "drop": lambda value: type(value) is list and all(type(item) is str for item in value),
    "numbers": lambda value: value in NUMBERS,
    "header": lambda value: type(value) is bool,
    "layer": lambda value: type(value) is int,
}


@dataclass(frozen=True)
class Source:
    """Where the data is and how to read it. None stands for a flag that was not given."""

    data: str
    data2: str | None
    label: str | None
    drop: Sequence[str]
    classes: Sequence[str] | None
    numbers: str | None
    header: bool | None
    network: str | None
    layer: int | None

    @property
    def paths(self) -> list[str]:
        return [self.data] if self.data2 is None else [self.data, self.data2]

    def recorded(self) -> dict[str, Any]:
        """Return the options for a certificate's notes. They hold no path."""
        flags = {name: getattr(self, name) for name in _RECORDED}
        return flags | {"drop": list(self.drop), "files": len(self.paths)}

    def flags(self) -> list[str]:
        """Return the recordable flags that are set, as they would be typed."""
        drops = (("drop", column) for column in self.drop)
        named = [("label", self.label), *drops, ("numbers", self.numbers), ("layer", self.layer)]
        words = []
        for name, value in named:
            if value is not None:
                words += [f"--{name}", str(value)]
        if self.header is not None:
            words.append("--header" if self.header else "--no-header")
        return words

    def repeating(self, recorded: object) -> Source:
        """Fill in the flags that were not given from a certificate's notes, where those fit."""
        if not isinstance(recorded, dict):
            return self
        if recorded.get("files") == 2 and self.data2 is None:
            raise InputError("the certificate is about two files; give both, in the same order")
        flags = {
            name: recorded[name]
            for name, fits in _RECORDED.items()
            if getattr(self, name) in (None, ()) and fits(recorded.get(name))
        }
        return dataclasses.replace(self, **flags)

    def require_output(self, path: str) -> None:
        """Refuse an output that cannot be written, or that would replace an input."""
        for given in filter(None, [*self.paths, self.network]):
            if os.path.isfile(path) and os.path.exists(given) and os.path.samefile(path, given):
                raise InputError(f"cannot write {path}: it is one of the inputs")
        require_writable(path)

    def require_outputs(self, paths: Sequence[str | None]) -> None:
        """Refuse any of the outputs that were asked for, or two that are one file."""
        asked = [path for path in paths if path is not None]
        for path in asked:
            self.require_output(path)
        if len(set(map(os.path.realpath, asked))) < len(asked):
            raise InputError(f"the outputs need different files, not {listing(asked)}")

    def load(self) -> Inputs:
        """Read the files, and say how they were read."""
        if self.data2 is not None and self.label is not None:
            raise InputError("two files are the two sets, so they have no --label")
        reading = Reading(
            self.label, tuple(self.drop), self.numbers or "decimal", self.header, self.data2 is None
        )
        network = self._load_network()
        with console.progress() as show:
            tables = [read_table(path, reading, Watch(show=show)) for path in self.paths]
        if self.data2 is None:
            problem = Problem.labelled(tables[0]._points, tables[0].y)
        else:
            problem = Problem.of_sets(tables[0]._points, tables[1]._points)
            _require_same_columns(*tables)
        return Inputs(self, tables, problem, fitted_to(problem.points, network))

    def _load_network(self) -> Network | None:
        network = None if self.network is None else Network.load(self.network)
        if network is None and self.layer:
            raise InputError("--layer needs --network")
        if network is None or self.layer is None:
            return network
        if not 0 <= self.layer <= len(network):
            raise InputError(f"--layer must be from 0 to {len(network)} for {self.network}")
        return network[: self.layer]


def _with_source(verb: Callable[..., int], *, required: bool) -> Callable[..., int]:
    """Give a verb the data arguments and reading flags, gathered into one `source`."""

    @functools.wraps(verb)
    def gathered(**given: Any) -> int:
        flags = {field.name: given.pop(field.name) for field in dataclasses.fields(Source)}
        if flags["data"] is not None:
            return verb(source=Source(**flags), **given)
        for name, value in flags.items():
            if value not in (None, ()):
                raise InputError(f"--{name} needs DATA")
        return verb(source=None, **given)

    result: Callable[..., int] = gathered
    for parameter in reversed([click.argument("data", required=required), *_PARAMETERS]):
        result = parameter(result)
    return result


with_source = functools.partial(_with_source, required=True)
with_optional_source = functools.partial(_with_source, required=False)


def _require_same_columns(first: Dataset, second: Dataset) -> None:
    names, others = first.feature_names, second.feature_names
    if names != others and set(names) == set(others):
        raise InputError("the two files name the same columns in different orders")


@dataclass(frozen=True)
class Inputs:
    """The files as they were read."""

    source: Source
    tables: list[Dataset]
    problem: Problem
    network: Network

    def pair(self) -> Pair:
        """Return the two classes to be compared."""
        if self.source.classes is None:
            return self.problem.only_pair(", so choose them with --classes A B")
        codes = sorted(map(self._code, self.source.classes))
        if codes[0] == codes[1]:
            raise InputError("--classes needs two different classes")
        return self.problem.pair(*codes)

    def chosen(self) -> Chosen:
        """Return every class, or the two that --classes names."""
        if self.source.classes is None:
            return Chosen(self, self.problem, np.arange(len(self.problem.codes)))
        pair = self.pair()
        problem = Problem(pair.points, pair.classes, (pair.signs > 0).astype(np.intp))
        return Chosen(self, problem, pair.rows)

    def _code(self, text: str) -> int:
        names = self.problem.names
        if text not in names and (whole := whole_number(text)) is not None:
            text = str(whole)
        if text not in names:
            raise InputError(
                f"there is no class {text!r}; the classes are {self.problem.listing()}"
            )
        return names.index(text)

    def announce(self) -> None:
        """Say how each file was read, since the reading can change the verdict."""
        for path, table, code in zip(self.source.paths, self.tables, (1, 0), strict=False):
            points, label = table._points, table.label_name
            column = "column " * isinstance(label, int)
            facts = [
                f"{count(points.n_rows, 'row')}, {count(points.n_columns, 'feature')}",
                f"class {code}" if label is None else f"labels from {column}{label!r}",
                *[f"dropped {listing(self.source.drop)}"] * bool(self.source.drop),
                *table.notices,
            ]
            console.notice(f"Read {path}: {'; '.join(facts)}")
        if self.network.layers:
            layers = listing([repr(layer)[1:-1].replace(",", "") for layer in self.network.layers])
            console.notice(f"Read {self.source.network}: {layers}")

    def lines(self, rows: Sequence[int]) -> list[int] | None:
        """Return each row's line in its own file, if the files are text."""
        if any(table.lines is None for table in self.tables):
            return None
        lines = [line for table in self.tables for line in table.lines or ()]
        return [lines[row] for row in rows]

    def name_rows(self, rows: Sequence[int]) -> str:
        """Name rows as the user would find them in the files."""
        parts, start = [], 0
        for path, table in zip(self.source.paths, self.tables, strict=True):
            own = [row - start for row in rows if 0 <= row - start < table._points.n_rows]
            start += table._points.n_rows
            if own and table.lines:
                lines = listing([table.lines[row] for row in own])
                parts.append(f"{'line' if len(own) == 1 else 'lines'} {lines} of {path}")
            elif own:
                parts.append(f"{by_position(own)} of {path}")
        return "; ".join(parts)


@dataclass(frozen=True)
class Chosen:
    """The rows that a verb works on, and where they are in the files."""

    inputs: Inputs
    problem: Problem
    rows: Indices

    def after(self, network: Network, watch: Watch) -> Problem:
        """Return the problem on a network's outputs."""
        return dataclasses.replace(
            self.problem, points=forward(network, self.problem.points, watch)
        )

    def name_rows(self, positions: Sequence[int]) -> str:
        """Name some of these rows as the user would find them."""
        return self.inputs.name_rows(self.rows[list(positions)].tolist())
