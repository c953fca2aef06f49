"""The data files and the network that a verb is given, and the flags to read them by."""

from __future__ import annotations

import functools
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import click

from certsep.cli import console
from certsep.cli.options import Verb
from certsep.cli.reading_flags import RECORDED, Flags, reading_options, well_formed
from certsep.errors import InputError
from certsep.exact.arguments import positive
from certsep.runtime.files import read_rest, require_writable
from certsep.runtime.text import listing
from certsep.tables.dataset import Dataset, guesses_of
from certsep.tables.load import read_datasets
from certsep.tables.reading import ReadOptions

_STDIN, _STDIN_NAME = "-", "standard input"


@dataclass(frozen=True)
class Source:
    """Where the data is and how to read it. `flags` are those that a certificate records."""

    data: str
    data2: str | None
    classes: Sequence[str] | None
    network: str | None
    flags: Flags
    labels: str | None = None  # a second file, which holds them
    guessed: dict[str, Any] = field(default_factory=dict)  # by `read`
    piped: list[bytes] = field(default_factory=list)  # copies share it, since it is read only once
    unsaid: list[str] = field(default_factory=list)  # guesses that a later error is to name

    @property
    def paths(self) -> list[str]:
        return [self.data] if self.data2 is None else [self.data, self.data2]

    @property
    def names(self) -> list[str]:
        """The files, as messages name them."""
        return [_STDIN_NAME if path == _STDIN else path for path in self.paths]

    def notes(self) -> dict[str, Any]:
        """Return the flags, and what `read` guessed, as a certificate's notes, with no path."""
        files = {"files": len(self.paths)} | ({"labels_file": True} if self.labels else {})
        return {"reading": {**self.flags, **files, "guessed": dict(self.guessed)}}

    def with_flags(self, flags: Flags) -> Source:
        """Return the same files, to be read afresh by other flags."""
        return replace(self, flags=_that_are_set(flags), guessed={})

    def with_noted_flags(self, recorded: object) -> Source:
        """Fill in the flags that were not given from a certificate's notes, where those fit."""
        if isinstance(recorded, dict) and recorded.get("files") == 2 and self.data2 is None:
            raise InputError("the certificate is about two files; give both, in the same order")
        if isinstance(recorded, dict) and recorded.get("labels_file") and self.labels is None:
            raise InputError("the certificate's labels came from a second file; give --labels")
        return self.with_flags({**well_formed(recorded), **self.flags})

    def with_noted_guesses(self, recorded: object) -> Source | None:
        """Turn the guesses in the notes into flags, unless `read` has just made the same ones."""
        guessed = well_formed(recorded.get("guessed") if isinstance(recorded, dict) else None)
        if not guessed or guessed == well_formed(self.guessed):
            return None
        lists = {k: self.flags.get(k, ()) + v for k, v in guessed.items() if type(v) is tuple}
        return self.with_flags({**guessed, **self.flags, **lists})

    def require_outputs(self, paths: Sequence[str | None]) -> None:
        """Refuse an output that cannot be written, or would replace an input or another output."""
        asked = [path for path in paths if path is not None]
        for path in asked:
            for given in filter(None, [*self.paths, self.network, self.labels]):
                if os.path.isfile(path) and os.path.exists(given) and os.path.samefile(path, given):
                    raise InputError(f"cannot write {path}: it is one of the inputs")
            require_writable(path)
        if len(set(map(os.path.realpath, asked))) < len(asked):
            raise InputError(f"the outputs need different files, not {listing(asked)}")

    def read_options(self, *, labelled: bool = True) -> ReadOptions:
        """Return the flags as the readers take them."""
        if self.data2 is not None and ("label" in self.flags or self.labels):
            raise InputError("two files are the two sets, so they have no --label or --labels")
        options = {k: v for k, v in self.flags.items() if k not in ("layer", "until", "activation")}
        options["divide"] = positive("divide", options.get("divide", 1))
        return ReadOptions(**options, labelled=labelled and self.data2 is None)

    def read(self, options: ReadOptions, counts: Sequence[str] = ()) -> list[Dataset]:
        """Read the files, and keep the guesses that hold for all of them."""
        if self.paths.count(_STDIN) > 1:
            raise InputError("only one of the two files can be standard input")
        files = [self._standard_input() if path == _STDIN else path for path in self.paths]
        with console.progress():
            tables = read_datasets(files, options, counts, self.labels)
        self.unsaid[:] = [fact for table in tables for fact in _guesses(table)]
        first, last = guesses_of(tables[0]), guesses_of(tables[-1])
        self.guessed.update({name: first[name] for name in first if last.get(name) == first[name]})
        return tables

    def _standard_input(self) -> io.BytesIO:
        if not self.piped:
            if sys.stdin is None:
                raise InputError("there is no standard input to read")
            self.piped.append(read_rest(getattr(sys.stdin, "buffer", sys.stdin), _STDIN_NAME))
        file = io.BytesIO(self.piped[0])
        file.name = _STDIN_NAME
        return file


def _guesses(table: Dataset) -> list[str]:
    """Say how a table was read, if a guess changed its rows or columns or left it one class."""
    is_changed = table.left_out or {"drop", "categorical", "skip"} & {*guesses_of(table)}
    if not (is_changed or table.warnings or (len(table.y) and (table.y == table.y[0]).all())):
        return []
    label = [] if table.label_name is None else [f"labels from column {table.label_name!r}"]
    return [*label, *table.notices, *table.warnings]


def _that_are_set(flags: Flags) -> Flags:
    return {name: flags[name] for name in RECORDED if flags.get(name) not in (None, ())}


def with_source(verb: Verb, *, required: bool = True) -> Verb:
    """Give a verb the data arguments and reading flags, gathered into one `source`."""

    @click.argument("data", required=required)
    @click.argument("data2", required=False)
    @reading_options
    @functools.wraps(verb)
    def gathered(data: str | None, data2: str | None, **given: Any) -> int:
        flags = {name: given.pop(name) for name in ("classes", "network", "labels", *RECORDED)}
        if data is not None:
            source = Source(data, data2, flags["classes"], flags["network"], _that_are_set(flags))
            source = replace(source, labels=flags["labels"])
            try:
                return verb(source=source, **given)
            except InputError as error:
                if not source.unsaid:
                    raise
                raise InputError(f"{error} (read so far: {'; '.join(source.unsaid)})") from None
        for name, value in flags.items():
            if value not in (None, ()):
                raise InputError(f"--{name.replace('_', '-')} needs DATA")
        return verb(source=None, **given)

    return gathered
