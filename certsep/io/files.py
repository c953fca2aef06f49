"""Opening users' files with clear errors, and replacing them all at once or not at all."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from certsep import limits
from certsep.errors import InputError

PathLike = str | os.PathLike[str]


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    return Path(path)


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for its bytes."""
    try:
        with _as_path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def read_bytes(path: PathLike) -> bytes:
    """Return a whole file, unless it is past the limit on size."""
    most, data = limits.MAX_FILE_BYTES, bytearray()
    with reading(path) as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe, so the bytes are counted too
        while max(size, len(data)) <= most:
            if not (chunk := file.read(2**20)):
                return bytes(data)
            data += chunk
    raise InputError(f"{path} is larger than the limit of {most:,} bytes")


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft that replaces the file only if the block ends well."""
    with _draft_of(path) as (draft, target):
        with (draft or target).open("wb") as file:
            yield file
            if draft:
                file.flush()
                os.fsync(file.fileno())
        if draft:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def require_writable(path: PathLike) -> None:
    """Fail now, rather than after a long run, if a file cannot be written."""
    with _draft_of(path):
        pass


@contextlib.contextmanager
def _draft_of(path: PathLike) -> Iterator[tuple[Path | None, Path]]:
    """Make an empty file beside the target and remove it afterwards. A device or pipe gets none."""
    target = _as_path(path)
    try:
        if target.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if target.exists() and not target.is_file():
            yield None, target
            return
        target = Path(os.path.realpath(target))
        draft = target.with_name(f".certsep-{secrets.token_hex(8)}")
        try:
            draft.touch(exist_ok=False)
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
