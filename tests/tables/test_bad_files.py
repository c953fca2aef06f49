"""Damaged, misnamed and explosive files end in one clear line, and never in a crash."""

import gzip
import io
import lzma
import os
import pickle
import struct
import sys
import tracemalloc
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
from helpers import run
from hypothesis import given
from hypothesis import strategies as st
from table_writers import ods, saved_as, written

from certsep import InputError, load_data
from certsep.runtime import limits
from certsep.runtime.isolation import isolated


def workbook(*cells):
    book = openpyxl.Workbook()
    for row in ([1, 0], [2, 1]):
        book.active.append(row)
    for row, column, value in cells:
        book.active.cell(row, column, value)
    return written(book.save)


def archive(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return file.getvalue()


def parquet(**columns):
    return written(lambda file: pq.write_table(pa.table(columns), file, store_schema=False))


def matlab(compress=False, **arrays):
    return written(lambda file: scipy.io.savemat(file, arrays, do_compression=compress))


def refusal(name, data):
    Path(name).write_bytes(data)
    result = run("certify", name)
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert name in result.err
    return result.err


WORDS = np.array(["a", "b"], dtype=object)
BINARY = {
    "a.csv.gz": gzip.compress(b"1,a\n2,b\n"),
    "a.zip": archive({"a.csv": "1,a\n2,b\n"}),
    "a.xlsx": workbook(),
    "a.parquet": parquet(u=[1, 2], y=["a", "b"]),
    "a.mat": matlab(X=scipy.sparse.csc_array(np.eye(2)), y=WORDS),
    "b.mat": matlab(compress=True, X=np.eye(2), y=[0, 1]),
    "a.npz": written(lambda file: np.savez_compressed(file, X=np.eye(2), y=[0, 1])),
}


APART = {"a.mat", "a.arrow", "a.sav", "a.dta", "a.xpt", "a.rds", "a.xls", "a.ods"}
SMALL = pd.DataFrame({"u": [1.0, 2.0], "y": ["a", "b"]})
BINARY |= {f"a.{kind}": saved_as(kind, SMALL) for kind in ("arrow", "sav", "dta", "xpt", "rds")}
BINARY |= {f"a.{kind}": saved_as(kind, SMALL) for kind in ("xls", "ods")}
BINARY["sparse.npz"] = written(
    lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_array(np.eye(2)), compressed=False)
)


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("name", BINARY)
def test_truncated_files(name):
    whole = BINARY[name]
    assert len(load_data(io.BytesIO(whole)).y) == 2
    for length in (0, 3, 10, len(whole) // 2, len(whole) - 9):
        refusal(name, whole[:length])


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", np.random.default_rng(0).bytes(999), "binary data"),
        ("a.csv", bytes(999), "binary data"),
        ("a.csv", b"\n \n", "no rows"),
        ("a.csv", BINARY["a.xlsx"], "--format xlsx"),
        ("a.xlsx", b"1,a\n2,b\n", "--format csv"),
        ("a.mat", BINARY["a.npz"], "--format npz"),
        ("a.arff", b"1,a\n2,b\n", "expected an ARFF @attribute"),
        ("a.csv", b"<!DOCTYPE html><p>1,2", "web page"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1", "save it as .xlsx"),
        ("a.pkl", pickle.dumps([1]), "never loaded"),
        ("a.zip", archive({"a.csv": "", "b.csv": ""}), "2 files (a.csv, b.csv)"),
        ("a.zip", archive({"a.csv": "1,a"}, zipfile.ZIP_BZIP2), "unusual compression"),
        ("a.gz", gzip.compress(BINARY["a.csv.gz"]), "packed twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_something_else(name, data, message):
    assert message in refusal(name, data)


def _mat_bomb():
    packed = zlib.compress(bytes(2**26))
    return matlab() + struct.pack("=II", 15, len(packed)) + packed


def _repeated_text():
    return parquet(u=pa.DictionaryArray.from_arrays([0] * 2**10, ["x" * 2**16]), y=[0] * 2**10)


BOMBS = {
    "a.gz": lambda: gzip.compress(bytes(2**26), 1),
    "a.zip": lambda: archive({"a.csv": bytes(2**25)}),
    "a.npz": lambda: written(lambda file: np.savez_compressed(file, np.zeros((2**21, 2)))),
    "a.xlsx": lambda: archive({"[Content_Types].xml": bytes(2**25)}),
    "far.xlsx": lambda: workbook(*((row, 16_000, 1) for row in range(3, 99))),
    "a.mat": _mat_bomb,
    "sparse.mat": lambda: matlab(X=scipy.sparse.csc_array((10**9, 2))),
    "a.parquet": lambda: parquet(u=np.zeros(10**6, np.int8), y=np.zeros(10**6, np.int8)),
    "text.parquet": _repeated_text,
    "sparse.npz": lambda: written(
        lambda file: scipy.sparse.save_npz(file, scipy.sparse.csc_array((10**9, 2)))
    ),
    "lists.parquet": lambda: parquet(u=[np.zeros(10**6, np.int8)] * 2, y=[0, 1]),
    "a.xz": lambda: lzma.compress(bytes(2**25), preset=0),
    "a.jsonl": lambda: "".join(f'{{"{k}": 1}}\n' for k in range(2000)).encode(),
    "a.ods": lambda: ods([[1, 0]], repeats=2**20),
    "a.arrow": lambda: saved_as("arrow", pd.DataFrame(np.zeros((10**6, 2), np.int8))),
    "wide.svm": lambda: b"1 1:1\n0 999999999999:1\n",
    "levels.arff": lambda: (  # a level that a row omits is not held sparsely
        b"@relation r\n" + b"@attribute u {a,b}\n" * 2000 + b"@data\n" + b"{0 b}\n" * 4000
    ),
    "a.arff": lambda: (
        b"@relation r\n" + b"@attribute u real\n" * 2000 + b"@data\n" + b"{}\n" * 4000
    ),
    "powers.csv": lambda: b"1e9999,1e9999,a\n" * 1000,
}


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("name", BOMBS)
def test_what_would_expand_past_a_limit_is_refused_unexpanded(name, monkeypatch):
    data = BOMBS[name]()
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**24)
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 2**24)
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 10**6)
    tracemalloc.start()
    try:
        assert "limit" in refusal(name, data)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("limit", "text"),
    [("MAX_ROWS", "\n" * 99), ("MAX_LINE_LENGTH", "1" * 99), ("MAX_COLUMNS", "1," * 99)],
)
def test_the_limits_on_text(limit, text, monkeypatch):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(InputError, match=r"limit (is|of) 50"):
        load_data(io.StringIO(text))


@pytest.mark.parametrize("kind", ["sav", "dta", "xpt", "rds", "xls", "ods", "arrow", "jsonl"])
def test_the_limit_on_cells_holds_for_every_format(kind, monkeypatch):
    data = saved_as(kind, pd.DataFrame({"u": np.arange(30.0), "y": ["a", "b"] * 15}))
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 50)
    with pytest.raises(InputError, match="the limit is 50"):
        load_data(io.BytesIO(data))


def test_a_crash_of_a_library_is_an_error_and_the_next_file_is_read():
    with pytest.raises(ValueError, match="damaged"):
        isolated(os.abort)
    assert len(load_data(io.BytesIO(BINARY["b.mat"])).y) == 2


def test_the_helper_follows_into_another_folder(tmp_path, monkeypatch):
    before = isolated(os.getcwd)
    monkeypatch.chdir(tmp_path)
    assert isolated(os.getcwd) == os.getcwd() != before
    tmp_path.rmdir()
    assert isolated(abs, -1) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_library_cannot_fill_the_memory():
    with pytest.raises(ValueError, match="past the limit of 6,442,450,944 bytes"):
        isolated(np.empty, 2**30)


def assert_read_or_refused(data, **options):
    try:
        found = load_data(io.BytesIO(data), **options)
    except InputError as error:
        assert "the file" in str(error)  # noqa: PT017
    else:
        assert found.X.shape == (len(found.y), len(found.origins))


TEXTS = {
    "csv": b'Title\n,u;"v w";y\n#,cm;g;\n0;1,5;"a\nb";1\n1;-2e3;NA;0\n2;1.000,5;c;1\nTotal;;;\n',
    "spaces": b'# u v y\n"1" 1.5 "a b" 1\n"2" -2 c 0\n"3" 7 c 1\n',
    "orange": b"u\tv\ty\nc\ta b\td\n\tmeta\tclass\n1.5\ta\t0\n?\tb\t1\n2\ta\t1\n",
    "jsonl": b'{"u": 1.5, "v": [1, 2], "y": "a"}\n{"u": null, "v": [0, 2e3], "y": "b"}\n'
    b'{"u": -2, "v": [3, 4], "y": "b"}\n',
    "libsvm": b"+1 qid:1 1:0.5 3:-2e3 # c\n-1 2:1\n-1\n",
    "arff": b"@relation r\n@attribute 'u v' real\n@attribute s string\n@attribute y {a,'b,c'}\n"
    b"@data\n1.5,'x\\'',a % c\n{0 2,1 z,2 'b,c'}\n?,z,a\n",
}


# Each crash of a library costs a new helper process.
@pytest.mark.parametrize(
    "name",
    [*TEXTS, *(pytest.param(n, marks=pytest.mark.slow) if n in APART else n for n in BINARY)],
)
def test_fuzzed_files_are_read_or_refused(name):
    whole, random = (TEXTS | BINARY)[name], np.random.default_rng(0)
    alphabet = list(whole) if name in TEXTS else [0, 1, 5, 14, 15, 127, 255, *whole]
    for _ in range(300 if name in TEXTS or name == "a.mat" else 60):
        data = bytearray(whole)
        for at in random.integers(len(whole), size=random.integers(1, 4)).tolist():
            cut = random.integers(8) if name in TEXTS else 1
            data[at : at + cut] = [random.choice(alphabet)]
        assert_read_or_refused(bytes(data))


@given(
    st.lists(st.sampled_from([*'01.,;\t |"#?:-ey\n\n\n', "NA", "label", "\u00a0"]), max_size=30),
    st.fixed_dictionaries(
        {},
        optional={
            "label": st.integers(-1, 1),
            "categorical": st.just(0),
            "header": st.booleans(),
            "missing": st.just("0"),
            "numbers": st.just("binary"),
        },
    ),
)
def test_any_text_with_any_options(pieces, options):
    assert_read_or_refused("".join(pieces).encode(), **options)
