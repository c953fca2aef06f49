"""The lines of a text file, in whichever encoding it was saved."""

import io
import re
from collections.abc import Iterator

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import argument, option, quoted
from certsep.tables.reading import Reading

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class Text:
    """A text file, which holds no NUL and can be gone through more than once."""

    def __init__(self, data: bytes, reading: Reading) -> None:
        self.where = reading.where
        if (encoding := reading.options.encoding) is None:
            encoding = _tell_encoding(data, reading)
        try:
            self._data = data = data.decode(encoding).encode().rstrip(b"\x1a")  # DOS ends files so
        except UnicodeError as error:
            place = f"{self.where}, line {_line(data, getattr(error, 'start', 0))}"
            causes = f"it mixes encodings, is binary data or needs {option('encoding')}"
            raise InputError(f"{place}: the text is not {encoding}; {causes}") from None
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{argument('encoding')} {quoted(encoding)} is unknown") from None
        returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
        self.most_lines, self.has_quotes = data.count(b"\n") + returns + 1, b'"' in data
        limits.require_sides(self.most_lines, 1, self.where)
        if (nul := data.find(b"\0")) >= 0:
            raise InputError(f"{self.where}, line {_line(data, nul)}: a NUL, as in binary data")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line without its end, numbered from 1."""
        file, most = io.TextIOWrapper(io.BytesIO(self._data), "utf-8"), limits.MAX_LINE_LENGTH
        for number, line in enumerate(iter(lambda: file.readline(most + 1), ""), 1):
            if len(line) > most:
                limit = f"the limit of {most:,} characters"
                raise InputError(f"{self.where}, line {number} is longer than {limit}")
            if number % 10_000 == 0:
                Deadline().show(f"reading line {number:,}")
            yield number, line.removesuffix("\n").lstrip("\ufeff")


def _line(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _tell_encoding(data: bytes, reading: Reading) -> str:
    import chardet

    encoding = chardet.detect(
        data.rstrip(b"\x1a"), max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    # Were a file with some cells in UTF-8 read as Windows-1252, a level could split in two.
    cells = set(re.findall(rb"[\x80-\xff][^,;|\t\r\n]*", data)) if encoding == "cp1252" else ()
    is_mixed = any(cell.decode(errors="ignore").encode() == cell for cell in cells)
    if encoding is None or encoding in ("ascii", "utf-8-sig") or is_mixed:
        encoding = "utf-8"
    elif cells:
        line = _line(data, min(map(data.find, cells)) if reading.options.strict else 0)
        reading.refuse_if_strict(f"line {line} is not UTF-8", f"give {option('encoding')}")
    if encoding != "utf-8":
        reading.notices.append(f"text read as {encoding}")
    reading.guessed["encoding"] = encoding
    return encoding
