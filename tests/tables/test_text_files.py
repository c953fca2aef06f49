"""Separated text as people save it: separators, decimal marks, encodings and what surrounds it."""

import bz2
import gzip
import io
import zipfile
from fractions import Fraction

import pytest

from certsep import InputError, load_data

CLEAN = "width,weight,kind\n1.5,1200.25,sí\n-0.25,15000,no\n2,900,sí\n"
X = [[Fraction("1.5"), Fraction("1200.25")], [Fraction("-0.25"), 15000], [2, 900]]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def load(text, **options):
    return load_data(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", data)
        archive.writestr("__MACOSX/._table.csv", "")
    return file.getvalue()


SAVED = {
    "semicolons": (CLEAN.replace(",", ";"), "semicolon-separated"),
    "tabs": (CLEAN.replace(",", "\t"), "tab-separated"),
    "bars": (CLEAN.replace(",", " | "), "bar-separated"),
    "aligned": (CLEAN.replace(",", "   ").replace("\n", " \n  "), "space-separated"),
    "padded quotes": (CLEAN.replace("sí", ' "sí" ').replace(",1200.25", ', "1200.25" '), ""),
    "decimal commas": (EUROPEAN, "decimal commas"),
    "decimal commas, spaces": (EUROPEAN.replace(";", " "), "decimal commas"),
    "decimal commas, quoted": (
        '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
        "commas",
    ),
    "thousands points": (EUROPEAN.replace("1200", "1.200").replace("15000", "15.000"), "1.200,25"),
    "thousands spaces": (EUROPEAN.replace("15000", "15\u00a0000"), "thousands"),
    "thousands commas": (CLEAN.replace("15000", '"15,000"'), "15,000"),
    "typographic": (CLEAN.replace("-", "\u2212").replace("900", "\uff19\uff10\uff10"), ""),
    "split accent": (CLEAN.replace("í", "i\u0301", 1), ""),
    "excel's sep": ("sep=;\n" + CLEAN.replace(",", ";"), "semicolon"),
    "title": ("Results of the 2024 trial\n\n" + CLEAN, "skipped line 1 above"),
    "padded titles": ("Results,,\n,,\nExported,2024-01-05,\n" + CLEAN, "skipped lines 1, 3"),
    "group names": ("size,size,outcome\n" + CLEAN, "skipped line 1"),
    "comments": ('# made by "me\n# on Monday, at noon, again\n' + CLEAN, "skipped lines 1, 2"),
    "savetxt": ("# " + CLEAN, "header"),
    "savetxt, spaces": ("# " + CLEAN.replace(",", " "), "header"),
    "units": (f"{HEADER}\ncm,g,\n{BODY}", "units in line 2"),
    "totals": (CLEAN + "Total,17100.25,\n", "totals in line 5"),
    "commas after rows": (HEADER + "\n" + BODY.replace("\n", ",\n"), ""),
    "comma after header": (HEADER + ",\n" + BODY, ""),
    "markdown": ("```\n|" + CLEAN.replace(",", "|").replace("\n", "|\n|")[:-1] + "```\n", ""),
    "pandas": (",width,weight,kind\n0,1.5,1200.25,sí\n1,-.25,15e3,no\n5,2,900,sí", "index column"),
    "R": ('"width" "weight" "kind"\n"1" 1.5 1200.25 sí\n"2" -.25 15e3 no\n"3" 2 900 sí', "index"),
    "dos": (CLEAN.replace("\n", "\r\n") + "\x1a", ""),
    "gzip": (gzip.compress(CLEAN.encode()), "gzip"),
    "bzip2": (bz2.compress(CLEAN.encode()), "bzip2"),
    "zip": (zipped(CLEAN), "zip"),
    **{name: (CLEAN.encode(name), name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "windows": (CLEAN.encode("cp1252"), "cp1252"),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_table_however_it_was_saved(name):
    text, notice = SAVED[name]
    data = load(text)
    assert (data.X.tolist(), data.y.tolist()) == (X, ["sí", "no", "sí"])
    assert (data.feature_names, data.label_name) == (("width", "weight"), "kind")
    assert notice in "; ".join(data.notices)
    assert load(text, **data._guessed).X.tolist() == X


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1,5;2,5;a\n3,5;4,5;b\n", (1, 2)),
        ("1,5 2,5 0\n3,5 4,5 1\n", (1, 2)),
        ("1.5, 2.5, New York\n3.5, 4.5, Los Angeles\n", (1, 2)),
        ("1.5,2.5,a;b\n3.5,4.5,c;d\n", (1, 2)),
        ("1.5\t2.5\tgroup 1\n3.5\t4.5\tgroup 2\n", (1, 2)),
        ("1.5\t\t2.5\ta\n3.5\t4.5\tb\n", (1, 2)),
        ("My table\n1.5,2.5,a\n3.5,4.5,b\n", (2, 3)),
        ("My table,,\n1.5,2.5,a\n3.5,4.5,b\n", (2, 3)),
        ("The table of two rows\n1.5 2.5 a\n3.5 4.5 b\n", (2, 3)),
        ("?,1,a\n1.5,2.5,a\n3.5,4.5,b\n", (2, 3)),
    ],
)
def test_tables_with_no_header(text, lines):
    data = load(text)
    assert (data.X.tolist(), data.lines) == ([[1.5, 2.5], [3.5, 4.5]], lines)


def test_a_lone_first_label_may_be_a_header():
    text = "2019,2020,outcome\n" + "1,2,a\n3,4,b\n" * 6
    assert "may be a header" in load(text).warnings[0]
    assert not load(text, header=False).warnings


def test_a_header_over_nothing_but_text():
    body = "red,big,yes\nblue,big,no\nred,small,no\nblue,small,yes\n"
    assert load(body).lines == (1, 2, 3, 4)
    assert load("colour,size,sold\n" + body).lines == (2, 3, 4, 5)


@pytest.mark.parametrize(
    ("text", "cause", "options", "first"),
    [
        ("1,234\ta\n2\tb\n", "'1,234'.*decimal=", {"decimal": ","}, Fraction("1.234")),
        ("1,234\ta\n2\tb\n", "'1,234'.*decimal=", {"decimal": "."}, 1234),
        ("1.234;a\n2;b\n", "'1.234'.*decimal=", {"decimal": ","}, 1234),
        ('1.234,"1,5"\n2,b\n', "'1.234'.*decimal=", {"decimal": "."}, Fraction("1.234")),
        ("7~a\n2~b\n", "separator=", {"separator": "~"}, 7),
        ("0,1,2,3\n7,5,5,0\n8,6,6,1\n", "header=True or header=False", {"header": True}, 7),
        ("2024\n7,a\n2,b\n", "line 2: 2 comma-separated cells", {"skip": 1}, 7),
        ("7,あ\n2,\u3000い\n".encode("cp932"), "encoding=", {"encoding": "cp932"}, 7),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(text, cause, options, first):
    with pytest.raises(InputError, match=cause):
        load(text)
    assert load(text, **options).X[0, 0] == first


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,5;a\n2,5;b\n3.25;a\n", {}, "line 3, column 0: '3.25' has a point.*decimal="),
        ('1.5,a\n2.5,b\n"1,23,4",a\n', {}, "line 3, column 0: '1,23,4' is not a number"),
        ("1,sí\n2,".encode() + b"\xe9\n", {}, "line 2: the text is not utf-8"),
        ("1,a\n2,b\0\n", {}, "line 2: a NUL"),
        ("a,1\nb,2,0\nc,3,1\nd,4,1\n", {}, "line 2: 3 comma-separated cells, where line 1 has 2"),
        ("u,v,w,y\n1,2,a\n3,4,b\n", {"header": True}, "line 2: 3 comma-separated cells"),
        ("Title\n" + CLEAN, {"strict": True}, "skip=1"),
        (CLEAN + "Total,1,\n", {"strict": True}, "line 5 seems to hold totals"),
        (CLEAN, {"sheet": 1}, "^sheet is for xlsx, xls, ods files"),
        (CLEAN, {"encoding": "zlib"}, "encoding 'zlib' is unknown"),
        (CLEAN, {"separator": ";;"}, "tab, space or one symbol"),
        (CLEAN, {"skip": -1}, "skip must be"),
        (CLEAN, {"skip": 9}, "has no rows"),
        (CLEAN, {"divide": 0}, "divide must be positive"),
        (CLEAN, {"format": "npz"}, "is not npz data"),
    ],
)
def test_bad_files_and_options(text, options, message):
    with pytest.raises(InputError, match=message):
        load(text, **options)
