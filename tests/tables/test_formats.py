"""LIBSVM, ARFF, workbooks, Parquet, .mat, named arrays and data frames."""

import io
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse

from certsep import InputError, load_data
from certsep.tables.dataset import details_of

pytestmark = pytest.mark.usefixtures("workspace")
TENTH = Fraction(1, 10)
ARFF = """% a comment
@RELATION 'a test'
@attribute 'the size' REAL
@attribute sky {sun, 'rain, 50%', fog}  % it's another
@attribute n integer
@attribute play {1,0}
@data
"""


def load(text, **options):
    return load_data(io.StringIO(text), **options)


def test_libsvm():
    data = load("# note\n-1\n+1 qid:4 3:2 1:0.1 # why\n\n1 2:nan\n-1 2:1e30\n")
    assert data.X.tolist() == [[0, 0, 0], [TENTH, 0, 2], [0, 10**30, 0]]
    assert (data.y.tolist(), data.lines, data.left_out) == ([-1, 1, -1], (2, 3, 6), (5,))
    assert load("a 0:1 2:1\nb 1:1\n").feature_names == ("0", "1", "2")
    assert load("a 1:0.1 2:1\nb 1:1\n", drop="2", numbers="binary").X.tolist() == [[0.1], [1]]


@pytest.mark.parametrize(
    "rows",
    [
        '0.1, "rain, 50%", 0, 1\n2,?,1,0\n0,sun,3,0\n',
        "{0 0.1, 1 'rain, 50%'}\n{0 ?, 3 0}\n{2 3, 3 0}\n",
    ],
    ids=["dense", "sparse"],
)
def test_arff(rows):
    data = load(ARFF + rows)
    assert data.feature_names == ("the size", "sky=sun", "sky=rain, 50%", "n")
    assert data.X.tolist() == [[TENTH, 0, 1, 0], [0, 1, 0, 3]]
    assert (data.y.tolist(), data.lines, data.left_out) == ([1, 0], (8, 10), (9,))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1\n0 2:1 2:3\n", "line 2: index 2 is given twice"),
        ("1 1:1\n0 2:\n", "line 2: expected index:value"),
        ("1 1:1\n0 2:1,5\n", "line 2, column '2': '1,5' is not a number"),
        ("1 1:1\n0,2 2:1\n", "line 2: expected one label"),
        (ARFF + "1,hail,1,0\n", "line 8, column 'sky': 'hail' is not a declared value"),
        (ARFF + "1,sun,x,0\n", "line 8, column 'n': 'x' is not a number"),
        (ARFF + "1,sun\n", "line 8: 2 values"),
        (ARFF + "1,sun,1,0,{2}\n", "line 8: rows with a weight"),
        (ARFF + "{0 1, 2 1\n", "line 8: a sparse row must end"),
        (ARFF + "{99999999999 1}\n", "line 8: index 99999999999 is past"),
        (ARFF, "no rows after @data"),
        (ARFF[:-6], "no @data line"),
        ("@relation r\n@attribute bag relational\n", "line 2: .*'relational'"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_libsvm_and_arff(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_binary_numbers_of_a_sparse_file_are_floats_as_labels_and_levels_too():
    text = "@relation r\n@attribute u real\n@attribute y real\n@data\n1e22,0.50\n0.10,1.1\n"
    data = load(text, numbers="binary", categorical="u")
    assert (data.feature_names, data.y.tolist()) == (("u=0.1", "u=1e+22"), [0.5, 1.1])


def test_declared_levels_are_not_rounded_with_the_numbers():
    head = f"@relation r\n@attribute u real\n@attribute y {{{2**53 + 1},5}}\n@data\n"
    assert load(f"{head}1,5\n2,{2**53 + 1}\n", numbers="binary").y.tolist() == [5, 2**53 + 1]


def test_a_label_of_declared_numbers_holds_no_word():
    with pytest.raises(InputError, match="line 7, column 'class': 'O' is not a number"):
        load("@relation r\n@attribute u real\n@attribute class real\n@data\n1,0\n2,0\n3,O\n")


@pytest.mark.parametrize("space", ["\t", "  ", "\u00a0", "\f"])
def test_libsvm_with_any_white_space(space):
    assert load("a 1:1 2:2\nb 2:3\n".replace(" ", space)).X.tolist() == [[1, 2], [0, 3]]


def test_the_columns_of_a_sparse_file_in_another_order():
    text = "a 1:1 2:2 3:3\nb 1:4 2:5 3:6\n"
    assert load(text, columns="3,1,2").X.tolist() == [[3, 1, 2], [6, 4, 5]]


def test_a_column_of_declared_numbers_is_never_taken_for_names_or_levels():
    for text in ("a 1:p 2:1\nb 1:q 2:2\n", ARFF + "p,sun,1,0\nq,fog,2,1\n"):
        with pytest.raises(InputError, match="'p' is not a number"):
            load(text)
    assert load("a 1:nan 2:1\nb 1:2 2:-9\nb 1:3\n", missing="-9").left_out == (1, 2)


def save_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")


def test_a_workbook_with_notes_a_title_and_numbers_as_text():
    table = [["u", "v", "kind"], [0.1, "2,5", True], [], [1.234, 7, False], [None, 1, True]]
    save_workbook(Notes=[["Read me"]], Data=[[None, "Trial"], *([None, *row] for row in table)])
    data = load_data("a.xlsx")
    assert data.X.tolist() == [[TENTH, 2.5], [Fraction("1.234"), 7]]
    assert (data.y.tolist(), data.lines, data.left_out) == (["TRUE", "FALSE"], (3, 5), (6,))
    assert load_data("a.xlsx", numbers="binary").X[0, 0] == 0.1


def test_two_tables_need_a_sheet():
    save_workbook(A=[[1, 0], [2, 1], [3, 1]], B=[[4, 0], [5, 1], [6, 1]])
    with pytest.raises(InputError, match="'A', 'B'; choose with sheet="):
        load_data("a.xlsx")
    assert [load_data("a.xlsx", sheet=sheet).X[0, 0] for sheet in ("B", 0)] == [4, 1]
    with pytest.raises(InputError, match="no sheet 'C'"):
        load_data("a.xlsx", sheet="C")


COLUMNS = {
    "big": [2**60 + 1, None, 3, 4],
    "float": [0.1, 0.2, 0.3, float("nan")],
    "money": [Decimal("0.10"), Decimal("1.00"), Decimal("2.50"), Decimal("3.00")],
    "flag": [True, False, False, True],
    "text": ["b", "a", "a", "b"],
    "dose": ["low", "low", "high", "low"],
    "label": ["p", "q", "q", "p"],
}


def pandas_frame():
    frame = pd.DataFrame(COLUMNS | {"big": pd.array(COLUMNS["big"], "Int64")}, index=[9, 2, 7, 5])
    return frame.astype({"dose": pd.CategoricalDtype(["low", "mid", "high"])})


def polars_frame():
    return pl.DataFrame(COLUMNS, schema_overrides={"dose": pl.Enum(["low", "mid", "high"])})


@pytest.mark.parametrize(
    "make",
    [
        pandas_frame,
        polars_frame,
        lambda: pandas_frame().to_parquet("a.parquet") or "a.parquet",
        lambda: polars_frame().write_parquet("a.parquet") or "a.parquet",
    ],
    ids=["pandas", "polars", "pandas parquet", "polars parquet"],
)
def test_typed_columns_keep_their_values(make):
    data = load_data(make())
    assert data.feature_names[3:] == ("flag", "text=a", "text=b", "dose=low", "dose=high")
    assert data.X.tolist() == [[2**60 + 1, 0.1, TENTH, 1, 0, 1, 1, 0], [3, 0.3, 2.5, 0, 1, 0, 0, 1]]
    assert (data.y.tolist(), data.rows, data.left_out) == (["p", "q"], (0, 2), (1, 3))


def test_nested_columns_are_refused_unless_dropped():
    frame = pl.DataFrame({"list": [[1], [2, 3]], "u": [1, 2], "y": [0, 1]})
    frame.write_parquet("a.parquet")
    for source in (frame, "a.parquet", pd.DataFrame(frame.to_dict(as_series=False))):
        with pytest.raises(InputError, match=r"column 'list' holds .*drop="):
            load_data(source)
        assert load_data(source, drop="list").X.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="collect"):
        load_data(frame.lazy())


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("a.xlsx", "openpyxl", "excel"), ("a.parquet", "pyarrow.parquet", "parquet")],
)
def test_a_missing_library_names_its_extra(name, module, extra, monkeypatch):
    save_workbook(A=[[1, 0]])
    polars_frame().write_parquet("a.parquet")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'certsep\[{extra}\]'"):
        load_data(name)


POINTS = np.array([[0.1, 0], [0, 2], [3, 4]])


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(
    ("arrays", "labels"),
    [
        ({"X": POINTS, "Y": [[1], [2], [1]], "about": {"k": 1}}, [1, 2, 1]),
        ({"fea": scipy.sparse.csc_array(POINTS), "gnd": [1, 2, 1], "k": 2}, [1, 2, 1]),
        ({"inputs": POINTS.T, "targets": [1, 2, 1]}, [1, 2, 1]),
        ({"meas": POINTS, "kind": np.array(["a", "bc", "a"], dtype=object)}, ["a", "bc", "a"]),
        ({"meas": POINTS, "kind": ["a", "bc", "a"]}, ["a", "bc", "a"]),
        ({"all": np.column_stack([POINTS, [1, 2, 1]])}, [1, 2, 1]),
    ],
)
def test_matlab(arrays, labels, compress):
    scipy.io.savemat("a.mat", arrays, do_compression=compress)
    data = load_data("a.mat")
    assert (data.X.tolist(), data.y.tolist()) == (POINTS.tolist(), labels)


def test_labels_in_a_struct_are_not_replaced_by_the_last_column():
    scipy.io.savemat("a.mat", {"X": np.eye(2), "y": {"values": [0, 1]}})
    with pytest.raises(InputError, match="structs"):
        load_data("a.mat")
    assert load_data("a.mat", array="X").y.tolist() == [0, 1]


def test_a_fill_value_among_floats():
    np.save("a.npy", np.float32([[-99.9, 0], [1, 0], [2, 1]]))
    assert load_data("a.npy", missing="-99.9").left_out == (0,)


def test_matlab_7_3_is_refused_with_the_remedy():
    Path("a.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with pytest.raises(InputError, match="save it with -v7"):
        load_data("a.mat")


@pytest.mark.parametrize(
    "names",
    [
        "X_train y_train X_test y_test",
        "trainImages trainLabels testImages testLabels",
        "Xtrain ytrain Xtest ytest",
    ],
)
def test_labels_find_their_images(names):
    images = np.arange(8, dtype=np.uint8).reshape(2, 2, 2)
    names = names.split()
    np.savez("a.npz", **dict(zip(names, [images + 9, [1, 0], images, [0, 1]], strict=True)))
    for options in ({"label": names[3]}, {"array": names[2]}):
        data = load_data("a.npz", **options)
        assert (data.X.tolist(), data.y.tolist()) == ([[0, 1, 2, 3], [4, 5, 6, 7]], [0, 1])
    assert load_data("a.npz", names[3], array=names[0]).X[0, 0] == 9
    scaled = details_of(load_data("a.npz", names[3], divide=255)).points
    assert (scaled.values.dtype, scaled.denominator) == (np.uint8, 255)
