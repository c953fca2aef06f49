"""The problem that was read from a verb's files, and how to tell the user about it."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from certsep.claims.envelope import Json
from certsep.claims.scope import name_share
from certsep.cli import console
from certsep.cli.reading_flags import ALL
from certsep.cli.source import Source
from certsep.errors import InputError
from certsep.exact.matrix import Indices
from certsep.exact.numbers import whole_number
from certsep.network.formats.registry import read_network
from certsep.network.model import Network, fitted_to
from certsep.problem import Pair, Problem
from certsep.runtime.text import NameRows, by_position, count, listing, named
from certsep.tables.dataset import Dataset, details_of
from certsep.tables.spelling import likeness


@dataclass(frozen=True)
class Inputs:
    """The files as they were read."""

    source: Source
    tables: list[Dataset]
    problem: Problem
    network: Network
    network_notices: Sequence[str] = ()
    total_layers: int | None = None  # in the network's file, if it can be read to its end
    partial_layer: int | None = None  # the layer, counted from 1, inside which --until stops

    @classmethod
    def read(cls, source: Source, *, allows_all: bool = False) -> Inputs:
        """Read the data and any network."""
        if source.flags.get("layer") == ALL and not allows_all:
            raise InputError("--layer all is for certify, check and export; give a number here")
        options, (network, notices, total, partial) = source.read_options(), _read_network(source)
        tables = source.read(options)
        points = [details_of(table).points for table in tables]
        problem = (
            Problem.of_sets(*points) if points[1:] else Problem.labelled(points[0], tables[0].y)
        )
        network = fitted_to(problem.points, network)
        return cls(source, tables, problem, network, notices, total, partial)

    def first_layers(self, number: int) -> Inputs:
        """Return the same inputs with only the start of the network."""
        return replace(self, network=self.network[:number])

    def pair(self) -> Pair:
        """Return the two classes to be compared."""
        if self.source.classes is None:
            return self.problem.only_pair(", so choose them with --classes A B")
        return self.problem.pair(*self.codes())

    def codes(self) -> tuple[int, int]:
        """Return the codes of the two classes that --classes names, in order."""
        negative, positive = sorted(map(self._code, self.source.classes or ()))
        if negative == positive:
            raise InputError("--classes needs two different classes")
        return negative, positive

    def chosen(self) -> tuple[Problem, Indices, NameRows]:
        """Return every class or the two of --classes, their rows, and a way to name those."""
        if self.source.classes is None:
            return self.problem, np.arange(len(self.problem.codes)), self.name_rows
        pair = self.pair()
        problem = Problem(pair.points, pair.classes, (pair.signs > 0).astype(np.intp))
        return problem, pair.rows, lambda some: self.name_rows(pair.rows[list(some)].tolist())

    def _code(self, text: str) -> int:
        names = self.problem.names
        if text not in names and (whole := whole_number(text)) is not None:
            text = str(whole)
        alike = [name for name in names if likeness(name) == likeness(text)]
        if text not in names and len(alike) == 1:
            [text] = alike
        if text not in names:
            known = self.problem.listing()
            raise InputError(f"there is no class {text!r}; the classes are {known}")
        return names.index(text)

    def _facts(self) -> Iterator[tuple[str, list[str], Sequence[str]]]:
        """Yield each file's name, how it was read, and any warnings."""
        for name, table, code in zip(self.source.names, self.tables, (1, 0), strict=False):
            width = details_of(table).points.n_columns
            facts = [f"{count(len(table.rows), 'row')}, {count(width, 'feature')}"]
            if self.source.data2 is not None:
                facts.append(f"class {code}")
            if (label := table.label_name) is not None:
                facts.append(f"labels from {'column ' if isinstance(label, int) else ''}{label!r}")
            for flag, done in (("drop", "dropped"), ("columns", "kept only")):
                if flag in self.source.flags:
                    facts.append(f"{done} {listing(self.source.flags[flag])}")
            yield name, [*facts, *table.notices], table.warnings

    def _network_facts(self) -> Iterator[str]:
        if layers := [repr(layer)[1:-1].replace(",", "") for layer in self.network.layers]:
            yield f"Read {self.source.network}: {listing(layers)}"
        yield from self.network_notices

    @property
    def facts(self) -> list[str]:
        """How the files were read, as sentences of plain text."""
        sentences = []
        for name, (size, *facts), warnings in self._facts():
            sentences.append(f"Read {name}: {size}.")
            sentences += [f"{fact[0].upper()}{fact[1:]}." for fact in facts]
            sentences += [f"Warning: {warning}." for warning in warnings]
        return sentences + [f"{line.rstrip('.')}." for line in self._network_facts()]

    def announce(self) -> None:
        """Say how each file was read, since the reading can change the verdict."""
        self.source.unsaid.clear()
        for name, facts, warnings in self._facts():
            console.notice(f"Read {name}: {'; '.join(facts)}")
            for warning in warnings:
                console.notice(f"warning: {warning}")
        for line in self._network_facts():
            console.notice(line)

    def set_aside(self) -> dict[str, int]:
        """Count the lines of all the files that were not read as rows, by cause."""
        lines: collections.Counter[str] = collections.Counter()
        for table in self.tables:
            lines.update(details_of(table).set_aside)
        return dict(lines)

    def scope(self) -> Json:
        """Count the rows that an answer stands on, under the keys that `check` gives them."""
        n_read, missing = len(self.problem.codes), sum(len(each.left_out) for each in self.tables)
        rows = (
            int(np.isin(self.problem.codes, self.codes()).sum()) if self.source.classes else n_read
        )
        left_out = {"missing": missing, "other_classes": n_read - rows}
        return {
            "rows": rows,
            "total_rows": n_read + missing,
            "left_out": {why: n for why, n in left_out.items() if n},
            "set_aside": self.set_aside(),
        }

    def qualified(self, text: str) -> str:
        """Make a verdict's first sentence say on how many rows it stands, if any were lost."""
        scope, (sentence, end, rest) = self.scope(), text.partition("\n")
        if "missing" not in scope["left_out"] and not {"units", "totals"} & {*scope["set_aside"]}:
            return text
        return f"{sentence.removesuffix('.')}, on {name_share(*scope.values())}.{end}{rest}"

    def answer(self, text: str, record: Json, as_json: bool) -> None:
        """Print a verdict, or its record, with the rows that it stands on."""
        text = self.qualified(text)
        scope = self.scope() | {"sentence": text.partition("\n")[0]}
        console.answer(text, record | {"scope": scope}, as_json)

    def lines(self, rows: Sequence[int]) -> list[int] | None:
        """Return each row's line in its own file, if the files are text or sheets."""
        if any(table.lines is None for table in self.tables):
            return None
        lines = [line for table in self.tables for line in table.lines or ()]
        return [lines[row] for row in rows]

    def name_rows(self, rows: Sequence[int]) -> str:
        """Name rows as the user would find them in the files."""
        parts, start = [], 0
        for path, table in zip(self.source.names, self.tables, strict=True):
            own = [row - start for row in rows if 0 <= row - start < len(table.rows)]
            start += len(table.rows)
            if own and table.lines:
                lines = [table.lines[row] for row in own]
                parts.append(f"{named(details_of(table).unit, lines)} of {path}")
            elif own:
                parts.append(f"{by_position([table.rows[row] for row in own])} of {path}")
        return "; ".join(parts)


def _read_network(source: Source) -> tuple[Network | None, list[str], int | None, int | None]:
    """Return the layers asked for, notices, the file's count of layers, and any that is partial."""
    layer, activation = source.flags.get("layer"), source.flags.get("activation")
    until = source.flags.get("until")
    if source.network is None:
        if given := [name for name in ("layer", "until", "activation") if source.flags.get(name)]:
            raise InputError(f"--{given[0]} needs --network")
        return None, [], None, None
    names = activation.split(",") if activation else []
    found = read_network(source.network, names if names[1:] else activation)
    total_layers = None if found.refusal else len(found.layers)
    if until is not None:
        layers = found.chosen(None if layer == ALL else layer, until)
        is_partial = layers and layers[-1] is not found.layers[len(layers) - 1]
        partial = len(layers) if is_partial else None
        return Network(layers), found.notices_for(layers), total_layers, partial
    if layer == ALL:
        notices = [*found.notices_for(found.layers), *filter(None, [found.refusal])]
        return Network(found.layers), notices, total_layers, None
    if not (found.refusal or 0 <= (layer or 0) <= len(found.layers)):
        raise InputError(f"--layer must be from 0 to {len(found.layers)} for {source.network}")
    layers = found.first(layer)
    return Network(layers), found.notices_for(layers), total_layers, None
