"""The table of formats, by which a file is recognised and handed to its reader."""

import io
import itertools
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from certsep.errors import InputError
from certsep.runtime.files import decoding, read_rest
from certsep.runtime.isolation import isolated
from certsep.runtime.packing import PACKINGS, open_zip, unpack
from certsep.runtime.text import argument, option
from certsep.tables.formats.arff import read_arff
from certsep.tables.formats.arrays import read_mat, read_npy, read_npz
from certsep.tables.formats.arrow import read_arrow, read_parquet
from certsep.tables.formats.delimited import read_csv
from certsep.tables.formats.json_lines import read_json_lines
from certsep.tables.formats.libsvm import LIBSVM_START, read_libsvm
from certsep.tables.formats.statistical import read_r, read_stat
from certsep.tables.formats.workbooks import read_xls_or_ods, read_xlsx
from certsep.tables.reading import Reading
from certsep.tables.table import Table
from certsep.tables.text import Text


class Format(NamedTuple):
    """A reader, which is given the open file or its `Text`, and how its files are recognised."""

    read: Callable[[Any, Reading], Table]
    suffixes: tuple[str, ...] = ()  # that no other kind of file goes by
    options: tuple[str, ...] = ()  # of those that only some formats heed
    start: bytes | None = None  # a pattern for the file's first bytes
    member: str | None = None  # a pattern for a name in its zip archive
    lines: str | None = None  # for a text: a pattern for its first lines, singly spaced


_GRID, _TEXT, _ARRAYS = ("decimal", "skip", "header"), ("encoding",), ("array",)
_SHEET = (*_GRID, "sheet")
# Of two text formats that both fit a file, the later one is taken.
_FORMATS = {
    "csv": Format(read_csv, (".csv", ".tsv"), (*_TEXT, "separator", *_GRID), lines=".*"),
    "libsvm": Format(read_libsvm, (".libsvm", ".svm"), _TEXT, lines=LIBSVM_START),
    "arff": Format(read_arff, (".arff",), _TEXT, lines="(?i)@relation|@attribute"),
    "jsonl": Format(read_json_lines, (".jsonl", ".ndjson"), _TEXT, lines=r'\{ *["\n]'),
    "xlsx": Format(read_xlsx, (".xlsx",), _SHEET, member=r"\[Content_Types\]\.xml"),
    "xls": Format(read_xls_or_ods, (), _SHEET, start=rb"\xd0\xcf\x11\xe0"),
    "ods": Format(read_xls_or_ods, (".ods",), _SHEET, member=r"content\.xml"),
    "parquet": Format(read_parquet, (".parquet",), start=rb"PAR1[\x00-\x1f]"),
    "arrow": Format(read_arrow, (".arrow", ".feather"), start=rb"ARROW1\0|\xff{4}"),
    "stata": Format(read_stat, start=rb"<stata_dta>|[h-s][\x01\x02]\x01"),
    "spss": Format(read_stat, start=rb"\$FL[23]"),
    "sas": Format(read_stat, start=rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB"),
    "r": Format(read_r, (".rda", ".rdata", ".rds"), _ARRAYS, rb"RD[XA][23]\r?\n|X\n\0\0\0"),
    "mat": Format(read_mat, (".mat",), _ARRAYS, start=rb"MATLAB [0-9.]+ MAT-file"),
    "npy": Format(read_npy, (".npy",), start=rb"\x93NUMPY"),
    "npz": Format(read_npz, (".npz",), _ARRAYS, member=r".*\.npy"),
}
FORMATS = tuple(_FORMATS)
# Their libraries can crash on a damaged file, or fill the memory before a size is known.
_ISOLATED = (read_xls_or_ods, read_arrow, read_stat, read_r, read_mat)

_FOREIGN = {
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded; save the table as CSV, Parquet or .npz",
    rb"\x89HDF": "an HDF5 file; save the table as CSV, Parquet or .npz",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed by zstd, 7z or rar; unpack it",
    rb"%PDF-|\x89PNG|\xff\xd8\xff": "a PDF or a picture, not a table",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML, not a table; did a download fail?",
    rb"""\s*\[\s*(\{\s*"|\[)""": "a JSON array; save the table as JSON Lines or CSV",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the data with git lfs pull",
}


def read_file(file: IO[bytes], reading: Reading) -> Table:
    """Read an open file, whatever its format and packing."""
    where, options, suffix = reading.where, reading.options, PurePath(reading.where).suffix.lower()
    if not file.seekable():
        file = io.BytesIO(read_rest(file, where))
    if (kind := _kind(file, where)) in PACKINGS:
        reading.notices.append(kind)
        file = unpack(file, kind, where)
        if (kind := _kind(file, where)) in PACKINGS:
            raise InputError(f"{where} is packed twice; unpack it first")
    _require_right_name(kind, options.format, suffix, where)
    text = Text(read_rest(file, where), reading) if kind == "text" else None
    kind = (options.format or _text_format(text, suffix)) if text else kind
    if options.format is None:
        reading.guessed["format"] = kind
    read = _FORMATS[kind].read
    if text:
        return read(text, reading)
    with decoding(where, f"{kind} data"):
        if read not in _ISOLATED:
            return read(file, reading)
        found, log = isolated(_read_logged, read, read_rest(file, where), reading)
    vars(reading).update(log)
    if isinstance(found, InputError):
        raise found
    return found


def _read_logged(read: Any, data: bytes, reading: Reading) -> tuple[Table | InputError, Any]:
    """Bring back the guesses from the helper process, even those that led to an error."""
    try:
        return read(io.BytesIO(data), reading), vars(reading)
    except InputError as error:
        return error, vars(reading)


def require_applicable(readings: list[Reading]) -> None:
    """Refuse an option that means nothing for any of the files, rather than ignore it."""
    used = {reading.options.format or reading.guessed.get("format") for reading in readings}
    for keyword, value in vars(readings[0].options).items():
        formats = [name for name, each in _FORMATS.items() if keyword in each.options]
        if formats and value is not None and used.isdisjoint(formats):
            kinds, where = ", ".join(formats), readings[0].where
            raise InputError(f"{argument(keyword)} is for {kinds} files, which {where} is not")


def _kind(file: IO[bytes], where: str) -> str:
    """Return a binary format, a packing or "text"."""
    file.seek(0)
    if not (start := file.read(256)):
        raise InputError(f"{where} has no rows: it is empty")
    for pattern, what in _FOREIGN.items():
        if re.match(pattern, start):
            raise InputError(f"{where} is {what}")
    starts = PACKINGS | {name: each.start for name, each in _FORMATS.items() if each.start}
    kind = next((name for name, pattern in starts.items() if re.match(pattern, start)), "text")
    members = open_zip(file, where).namelist() if kind == "zip" else []
    file.seek(0)
    zipped = {name: re.compile(each.member) for name, each in _FORMATS.items() if each.member}
    return next((name for name in zipped if any(map(zipped[name].fullmatch, members))), kind)


def _require_right_name(kind: str, asked: str | None, suffix: str, where: str) -> None:
    named = asked or next((name for name in FORMATS if suffix in _FORMATS[name].suffixes), None)
    if named is None or kind == ("text" if _FORMATS[named].lines else named):
        return
    contents, fitting = ("text", "csv") if kind == "text" else (f"{kind} data", kind)
    if asked:
        raise InputError(f"{where} is not {asked} data; it looks like {contents}")
    remedy = f"if it is not damaged, rename it or say {option('format', fitting)}"
    raise InputError(f"{where} is named {suffix} but looks like {contents}; {remedy}")


def _text_format(text: Text, suffix: str) -> str:
    filled = (" ".join(line.split()) for _, line in itertools.islice(text.lines(), 10_000))
    start = "".join(itertools.islice((f"{x}\n" for x in filled if x[:1] not in "%#"), 20))
    return next(
        name
        for name, each in reversed(_FORMATS.items())
        if each.lines and (suffix in each.suffixes or re.match(each.lines, start))
    )
