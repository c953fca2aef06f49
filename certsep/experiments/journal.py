"""The sweep file: its settings on one line, then each trial as a row of CSV. See docs/format.md."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any

from certsep.errors import InputError
from certsep.exact.numbers import NumberError, parse_decimal, quoted
from certsep.experiments.trials import SEPARABLE, VERDICTS, Trial
from certsep.io.files import PathLike, require_writable, writing

_FORMAT, _VERSION = "certsep-sweep", 1
_COLUMNS = b"width,max_bias,depth,trial,verdict,margin\n"


class Journal:
    """An open sweep file. A row names its law by three cells of text."""

    def __init__(self, file: IO[bytes], path: PathLike, names: Sequence[str], trials: int) -> None:
        self._file, self._path, self._names, self._trials = file, path, names, trials

    def recorded(self) -> Iterator[tuple[int, Trial]]:
        """Yield each finished trial with its law's position, and drop a row that was cut short."""
        positions, end = {name: at for at, name in enumerate(self._names)}, self._file.tell()
        for number, line in enumerate(self._file, start=3):
            if not line.endswith(b"\n"):
                break
            try:
                name, index, verdict, margin = line.decode().rstrip("\r\n").rsplit(",", 3)
                trial = Trial(int(index), verdict, margin)
                is_valid = (
                    verdict in VERDICTS and 0 <= trial.number < self._trials and name in positions
                )
                is_valid &= not margin or (verdict == SEPARABLE and parse_decimal(margin)[0] > 0)
            except (ValueError, NumberError):
                is_valid = False
            if not is_valid:
                raise InputError(f"{self._path}, line {number}: this is not a trial of the sweep")
            end += len(line)
            yield positions[name], trial
        self._file.seek(end)
        self._file.truncate()

    def append(self, position: int, trial: Trial) -> None:
        """Add a trial, so that it outlives this process."""
        try:
            self._file.write(f"{self._names[position]},{','.join(map(str, trial))}\n".encode())
            self._file.flush()
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None


@contextlib.contextmanager
def opened(path: PathLike, settings: Mapping[str, Any], names: Sequence[str]) -> Iterator[Journal]:
    """Start a sweep file, or open one that has the very same settings."""
    header = {"format": _FORMAT, "version": _VERSION, **settings}
    require_writable(path)
    if not os.path.exists(path) or not os.path.getsize(path):
        with writing(path) as fresh:
            fresh.write(f"# {json.dumps(header)}\n".encode() + _COLUMNS)
    with open(path, "r+b") as file:
        _lock(file, path)
        _require_same(file.readline(2**24), header, path)
        if file.readline(99).rstrip() != _COLUMNS.rstrip():
            raise InputError(f"{path}, line 2: expected the columns {_COLUMNS.decode().strip()}")
        yield Journal(file, path, names, settings["trials"])


def _lock(file: IO[bytes], path: PathLike) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another sweep is writing to {path}") from None
        except OSError:
            pass  # this file system has no locks


def _require_same(line: bytes, header: Mapping[str, Any], path: PathLike) -> None:
    try:
        found = json.loads(line.decode("utf-8-sig").removeprefix("# "))
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict) or found.get("format") != _FORMAT:
        raise InputError(f"{path} exists and is not a sweep file, so it is left as it is")
    for name, value in header.items():
        if found.get(name) != value:
            causes = {
                "data_sha256": "other data",
                "draws_sha256": "other random networks, from another version of NumPy",
            }
            cause = causes.get(name, f"{name} {quoted(found.get(name))}, not {quoted(value)}")
            raise InputError(f"cannot resume {path}: it was made with {cause}")
