"""Unpacking gzip, bzip2, xz and zip files, once their size is known to be within the limit."""

import bz2
import functools
import gzip
import io
import lzma
import zipfile
from typing import IO, Any

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.files import decoding, read_rest
from certsep.runtime.text import listing

PACKINGS = {  # a pattern for the first bytes of each
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY|\x17rE)",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK(\x03\x04|\x05\x06)",
}


def open_zip(file: IO[bytes], where: str) -> zipfile.ZipFile:
    """Open a zip archive whose members can be unpacked a little at a time."""
    with decoding(where, "a zip, .npz or .xlsx file, and may be cut short"):
        archive = zipfile.ZipFile(file)
    # With its other methods, zipfile unpacks a whole block however little is asked for.
    usual = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(member.compress_type not in usual for member in archive.infolist()):
        raise InputError(f"{where} is a zip archive with an unusual compression; unpack it first")
    return archive


def unpack(file: IO[bytes], packing: str, where: str) -> io.BytesIO:
    """Return the one file inside a gzip, bzip2, xz or zip file."""
    only_member = functools.partial(_only_member, where=where)
    openers = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open, "zip": only_member}
    opener: Any = openers[packing]
    with decoding(where, f"a {packing} file"):
        with opener(file) as packed:
            size = 0
            while chunk := packed.read(2**20):
                limits.require_expansion(size := size + len(chunk), where)
        file.seek(0)
        with opener(file) as packed:
            return io.BytesIO(read_rest(packed, where))


def _only_member(file: IO[bytes], where: str) -> IO[bytes]:
    archive = open_zip(file, where)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    names = [name for name in names if not name.endswith(("/", ".DS_Store"))]
    if len(names) != 1:
        held = (
            f"{len(names)} files ({listing([name[:80] for name in names], 5)})"
            if names
            else "no file"
        )
        raise InputError(f"{where} is a zip archive of {held}; give one data file")
    limits.require_expansion(archive.getinfo(names[0]).file_size, where)
    return archive.open(names[0])
