"""The sweep file: its settings on one line, then each trial as a row of CSV. See docs/format.md."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

from certsep.errors import InputError
from certsep.exact.numbers import NumberError, parse_decimal
from certsep.experiments.experiment import SEPARABLE, VERDICTS, NetworkLaw, Trial
from certsep.runtime.files import PathLike, require_writable, write_bytes
from certsep.runtime.text import quoted

_FORMAT, _VERSION = "certsep-sweep", 1
_DRAWS = "draws_sha256"
_COLUMNS = b"width,max_bias,depth,trial,verdict,margin\n"


@dataclass(frozen=True)
class Journal:
    """An open sweep file. A row names its law by three cells of text."""

    _file: IO[bytes]
    _path: PathLike
    _names: Mapping[NetworkLaw, str]
    _settings: Mapping[str, Any]
    _draws_match: bool

    def recorded(self) -> Iterator[tuple[NetworkLaw, Trial]]:
        """Yield each finished trial with its law, and drop a row that was cut short."""
        laws, end = {name: law for law, name in self._names.items()}, self._file.tell()
        for number, line in enumerate(self._file, start=3):
            if not line.endswith(b"\n"):
                break
            try:
                name, index, verdict, margin = line.decode().rstrip("\r\n").rsplit(",", 3)
                trial = Trial(int(index), verdict, margin)
                is_valid = name in laws and self._is_possible(trial)
            except (ValueError, NumberError):
                is_valid = False
            if not is_valid:
                raise InputError(f"{self._path}, line {number}: this is not a trial of the sweep")
            end += len(line)
            yield laws[name], trial
        self._file.seek(end)
        self._file.truncate()

    def _is_possible(self, trial: Trial) -> bool:
        if trial.verdict not in VERDICTS or not 0 <= trial.number < self._settings["trials"]:
            return False
        if self._settings["margins"] and trial.verdict == SEPARABLE:
            return parse_decimal(trial.margin)[0] > 0
        return not trial.margin

    def append(self, law: NetworkLaw, trial: Trial) -> None:
        """Add a trial, so that it outlives this process."""
        if not self._draws_match:  # a finished sweep still opens
            raise InputError(f"cannot resume {self._path}: this NumPy draws other random networks")
        try:
            self._file.write(f"{self._names[law]},{','.join(map(str, trial))}\n".encode())
            self._file.flush()
        except OSError as error:
            with contextlib.suppress(OSError):  # closing it later would raise that again
                self._file.close()
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None


@contextlib.contextmanager
def opened(
    path: PathLike, settings: Mapping[str, Any], names: Mapping[NetworkLaw, str]
) -> Iterator[Journal]:
    """Start a sweep file, or open one that has the very same settings."""
    header = {"format": _FORMAT, "version": _VERSION, **settings}
    require_writable(path)
    if not os.path.exists(path) or not os.path.getsize(path):
        write_bytes(path, f"# {json.dumps(header)}\n".encode() + _COLUMNS)
    with open(path, "r+b") as file:
        _lock(file, path)
        found = _matching_header(file.readline(2**24), header, path)
        if file.readline(99).rstrip() != _COLUMNS.rstrip():
            raise InputError(f"{path}, line 2: expected the columns {_COLUMNS.decode().strip()}")
        yield Journal(file, path, names, settings, found.get(_DRAWS) == header[_DRAWS])


def _lock(file: IO[bytes], path: PathLike) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another sweep is writing to {path}") from None
        except OSError:
            pass  # this file system has no locks


def _matching_header(line: bytes, header: Mapping[str, Any], path: PathLike) -> dict[str, Any]:
    try:
        found = json.loads(line.decode("utf-8-sig").removeprefix("# "))
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict) or found.get("format") != _FORMAT:
        raise InputError(f"{path} exists and is not a sweep file, so it is left as it is")
    for name, value in header.items():
        if name != _DRAWS and found.get(name) != value:
            cause = f"{name} {quoted(found.get(name))}, not {quoted(value)}"
            cause = "other data" if name == "data_sha256" else cause
            raise InputError(f"cannot resume {path}: it was made with {cause}")
    return found
