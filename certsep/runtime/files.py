"""Opening users' files with clear errors, and replacing them all at once or not at all."""

import contextlib
import importlib
import io
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

from certsep.errors import InputError
from certsep.runtime import limits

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
    with reading(path) as file:
        return read_rest(file, str(path))


def read_rest(file: IO[Any], where: str) -> bytes:
    """Return what is left of a file or a pipe, unless it is past the limit on size."""
    most, data, size = limits.MAX_FILE_BYTES, io.BytesIO(), 0
    if isinstance(file, io.BytesIO) and not file.tell() and len(whole := file.getvalue()) <= most:
        return whole  # which is shared, not copied
    with contextlib.suppress(OSError, AttributeError):
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe, so the bytes are counted too
    while max(size, data.tell()) <= most:
        if not (chunk := file.read(2**20)):
            return data.getvalue()
        data.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
    raise InputError(f"{where} is larger than the limit of {most:,} bytes")


@contextlib.contextmanager
def decoding(where: str, what: str) -> Iterator[None]:
    """Report whatever a library raises about a damaged file as bad input."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib and each format's library raise a dozen types
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{where} cannot be read as {what}: {cause}") from None


def import_extra(module: str, extra: str, where: PathLike) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        remedy = f"pip install 'certsep[{extra}]'"
        raise InputError(f"{where} needs the package {module.split('.')[0]}: {remedy}") from None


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


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace a file with these bytes, or leave it as it was."""
    with writing(path) as file:
        file.write(data)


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
