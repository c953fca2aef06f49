"""Statistical packages, R, Arrow, JSON Lines, KEEL, sparse arrays and labels in a second file."""

import enum
import io
import json
import sys
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import scipy.io
import scipy.sparse
from helpers import run
from table_writers import saved_as

from certsep import InputError, certify, load_data
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.tables.dataset import details_of, guesses_of

pytestmark = pytest.mark.usefixtures("workspace")
TENTH = Fraction(1, 10)


def load(data, **options):
    return load_data(io.BytesIO(data if isinstance(data, bytes) else data.encode()), **options)


@pytest.mark.parametrize("kind", ["sav", "dta", "xpt", "rds", "arrow", "xls", "ods", "jsonl"])
def test_the_same_table_in_each_format(kind):
    frame = pd.DataFrame({"u": [0.1, -2, 3], "hue": ["red", "blue", "red"], "y": ["a", "b", "b"]})
    data = load(file := saved_as(kind, frame))
    first = TENTH if kind in ("xls", "ods", "jsonl") else 0.1
    assert data.X.tolist() == [[first, 0, 1], [-2, 1, 0], [3, 0, 1]]
    assert (data.feature_names, data.y.tolist()) == (("u", "hue=blue", "hue=red"), ["a", "b", "b"])
    assert load(file, **guesses_of(data)).X.tolist() == data.X.tolist()


@pytest.mark.parametrize(
    ("kind", "gap", "declared"),
    [
        ("sav", 99.0, {"missing_ranges": {"u": [99]}}),
        ("dta", "a", {"missing_user_values": {"u": ["a"]}}),
    ],
)
def test_value_labels_and_declared_missing_values(kind, gap, declared):
    frame = pd.DataFrame({"u": [1.0, gap, 5.0, 7.0], "arm": [2, 1, 1, 2], "y": [1, 0, 0, 1]})
    labels = {"u": {1: "least"}, "arm": {1: "sham", 2: "drug"}, "y": {0: "well", 1: "ill"}}
    data = load(saved_as(kind, frame, variable_value_labels=labels, **declared))
    assert data.feature_names == ("u", "arm=sham", "arm=drug")
    assert (data.X.tolist(), data.left_out) == ([[1, 0, 1], [5, 1, 0], [7, 0, 1]], (1,))
    assert (data.y.tolist(), details_of(data).classes) == (["ill", "well", "ill"], ("well", "ill"))
    assert "'least' but counts as a number" in data.warnings[0]


def test_spss_measures_and_labels_that_repeat():
    frame = pd.DataFrame({"site": [10, 2, 2], "y": [3, 1, 2]})
    labels, measures = {"y": {1: "low", 2: "low", 3: "high"}}, {"site": "nominal", "y": "ordinal"}
    data = load(saved_as("sav", frame, variable_value_labels=labels, variable_measure=measures))
    assert data.feature_names == ("site=2", "site=10")
    assert (len(details_of(data).classes), details_of(data).is_ordered) == (3, True)


@pytest.mark.parametrize("kind", ["frame", "rds", "parquet", "arrow"])
@pytest.mark.parametrize("is_ordered", [False, True])
def test_the_order_of_the_classes(kind, is_ordered):
    y = pd.Categorical(["high", None, "low", "mid"], ["low", "none", "mid", "high"], is_ordered)
    frame = pd.DataFrame({"u": [1.0, 2, 3, 4], "y": y})
    if kind == "rds" and is_ordered:  # rdata writes only the class "factor", so add the other
        text, file = b"\0\4\0\x09\0\0\0", saved_as(kind, frame, compression=None)
        data = load(file.replace(b"\1%b\6factor" % text, b"\2%b\7ordered%b\6factor" % (text, text)))
    else:
        data = load_data(frame) if kind == "frame" else load(saved_as(kind, frame))
    assert (details_of(data).classes, data.left_out) == (("low", "mid", "high"), (1,))
    assert details_of(data).is_ordered == is_ordered


@pytest.mark.parametrize("packing", ["gzip", "bzip2", "xz", None])
def test_the_objects_of_an_r_file(packing):
    one = pd.DataFrame({"u": pd.array([1, None, 3], "Int32"), "y": [True, True, False]})
    assert load(saved_as("rda", {"one": one}, compression=packing)).X.tolist() == [[1], [3]]
    two = saved_as("rda", {"one": one, "two": one.iloc[:1]}, compression=packing)
    with pytest.raises(InputError, match="data frames one, two; choose with array="):
        load(two)
    assert len(load(two, array="two").y) == 1
    beside_an_empty_one = saved_as("rda", {"one": one, "none": one.iloc[:0]}, compression=packing)
    assert len(load(beside_an_empty_one, array="one").y) == 2
    apart = {"x": np.array([[1.0, 2], [3, 4], [5, 6]]), "y": np.array(["a", "b", "b"])}
    for file in (saved_as("rda", apart), saved_as("rds", apart)):
        assert (load(file).X.tolist(), load(file).y.tolist()) == (apart["x"].tolist(), [*"abb"])


VECTORS = [[0.5, 1.0], None, [2.0, float("nan")], [3.0, 4.0], [5.0, 6.0]]


@pytest.mark.parametrize("kind", [pa.list_(pa.float32()), pa.list_(pa.float64(), 2)])
@pytest.mark.parametrize("holder", ["parquet", "stream", "table", "polars", "pandas"])
def test_a_column_of_embeddings(kind, holder):
    table = pa.table(
        {"hue": [*"rrrrb"], "e": pa.array(VECTORS, kind), "u": range(5), "y": [*"aaabb"]}
    )
    pq.write_table(table, "parquet")
    with pa.ipc.new_stream("stream", table.schema) as stream:
        stream.write(table)
    frames = {"table": table, "polars": pl.from_arrow(table), "pandas": table.to_pandas()}
    data = load_data(frames.get(holder, holder))
    assert data.feature_names == ("hue=b", "hue=r", "e[0]", "e[1]", "u")
    assert data.X.tolist() == [[0, 1, 0.5, 1, 0], [0, 1, 3, 4, 3], [1, 0, 5, 6, 4]]
    assert load_data(frames.get(holder, holder), columns=1).X.tolist() == [[0.5, 1], [3, 4], [5, 6]]
    with pytest.raises(InputError, match="'e' holds lists, so it is no label"):
        load_data(frames.get(holder, holder), label="e")


def test_long_integers_in_lists_are_not_rounded():
    data = load_data(pa.table({"e": [[2**60 + 1, 1], [None, 2], None, [3, 4]], "y": [0, 0, 1, 1]}))
    assert data.X.tolist() == [[2**60 + 1, 1], [3, 4]]


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_gap_in_a_category_of_floats_is_no_level(kind):
    dose = pd.Categorical([10.0, None, 2.5, 10.0])
    file = saved_as(kind, pd.DataFrame({"dose": dose, "y": [0, 0, 1, 1]}))
    assert (load(file).feature_names, load(file).left_out) == (("dose=2.5", "dose=10"), (1,))
    assert load(file, label="dose").y.tolist() == ["10", "2.5", "10"]


@pytest.mark.parametrize("is_dictionary", [False, True])
def test_hugging_face_classes_and_unlabelled_rows(is_dictionary):
    features = {"label": {"names": ["neg", "pos"], "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    label = pa.array([1, -1, 0]).dictionary_encode() if is_dictionary else [1, -1, 0]
    table = pa.table({"text": [*"pqr"], "label": label, "e": [[1.0], [2.0], [3.0]]}, metadata=about)
    pq.write_table(table, "parquet")
    with pa.ipc.new_stream("stream", table.schema) as stream:
        stream.write(table)
    for data in map(load_data, ("parquet", "stream")):
        assert (data.X.tolist(), data.y.tolist(), data.left_out) == ([[1], [3]], [1, 0], (1,))


def test_a_list_of_one_infinity_is_missing():
    assert load_data(pa.table({"e": [[1.0], [np.inf], [2.0]], "y": [0, 0, 1]})).left_out == (1,)


def test_options_may_be_enums_of_the_users_script():
    name, number = enum.StrEnum("Name", ["y"]).y, enum.IntEnum("Number", ["second"]).second
    file = saved_as("dta", pd.DataFrame({"u": [1, 2], "v": [3, 4], "y": [0, 1]}))
    assert load(file, label=name, drop=number).X.tolist() == [[1], [2]]


def test_any_frame_as_points():
    table = pa.table({"u": [2**60 + 1, 2**60 + 2], "v": [0.5, 0.5], "e": [[1.0, 2.0]] * 2})
    assert certify(table.drop(["e"]), [0, 1]).margin.lower_squared == Fraction(1, 4)
    twice = pd.DataFrame([[1, 2, 0], [3, 4, 1]], columns=["u", "u", "y"])
    assert load_data(twice).X.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(InputError, match="X, row 1, column 'u'"):
        certify(pa.table({"u": [1, None]}), [0, 1])


def test_json_lines():
    text = '{"u": 0.1, "e": [1, 1e-1], "y": "a"}\n\n{"y": "b", "e": [2, 3], "u": 2}\n{"y": "b"}\n'
    data = load(text)
    assert data.X.tolist() == [[TENTH, 1, TENTH], [2, 2, 3]]
    assert (data.lines, data.left_out) == ((1, 3), (4,))
    assert load(text, numbers="binary").X[0].tolist() == [0.1, 1, 0.1]


def test_a_key_that_the_first_object_lacks_does_not_become_the_last_column():
    text = '{"u": 1, "k": "a"}\n{"hue": "r", "u": 2, "k": "a"}\n{"hue": "r", "u": 3, "k": "b"}'
    assert load(text).label_name == "k"


@pytest.fixture
def in_this_process(monkeypatch):
    """The helper process has modules of its own, which no test can patch."""
    monkeypatch.setattr("certsep.tables.formats.registry.isolated", lambda f, *args: f(*args))


@pytest.mark.usefixtures("in_this_process")
def test_the_value_labels_of_sas_come_from_its_catalog(monkeypatch):
    """pyreadstat cannot write these two files, so what it returns is given here."""
    about = pyreadstat.metadata_container()
    about.number_columns, about.variable_to_label = 2, {"y": "YESNO"}
    catalog = SimpleNamespace(value_labels={"YESNO": {0.0: "no", 1.0: "yes"}})
    cells = {"u": [1.0, 2.0], "y": [1.0, 0.0]}
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", lambda *_, **__: (cells, about))
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: ({}, catalog))
    Path("a.sas7bdat").write_bytes(bytes(12) + b"\xc2\xea\x81\x60")
    assert load_data("a.sas7bdat").y.tolist() == [1, 0]
    Path("formats.sas7bcat").write_bytes(bytes(100))
    with monkeypatch.context() as patch:
        patch.setattr("certsep.runtime.limits.MAX_FILE_BYTES", 99)
        with pytest.raises(InputError, match="sas7bcat is larger than the limit of 99 bytes"):
            load_data("a.sas7bdat")
    assert load_data("a.sas7bdat").y.tolist() == ["yes", "no"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"u": 2, "y"', "line 2 cannot be read as one JSON object"),
        ("[2, 1]", "line 2 cannot be read as one JSON object"),
        ('{"u": 2, "u": 3, "y": 1}', "line 2 .*a key is given twice"),
        ('{"u": "oops", "y": 1}', "line 2, column 'u': 'oops' is not a number"),
        ('{"u": Infinity, "y": 1}', "line 2, column 'u': infinity"),
        ('{"u": {"v": 2}, "y": 1}', "column 'u' holds records"),
        ('{"u": [2], "y": 1}', "column 'u' holds lists that are not all"),
    ],
)
def test_bad_json_lines(line, message):
    with pytest.raises(InputError, match=message):
        load('{"u": 1, "y": 0}\n' + line)


def test_keel():
    head = (
        "@relation r\n@attribute Kind{p, n}\n@attribute u real [0.0, 9.0]\n"
        "@attribute v integer[1,5]\n@attribute w real\n@inputs u, v\n"
    )
    data = load(head + "@outputs Kind\n@data\np, 0.1, 1, 7\nn, <null>, 2, 7\nn, 2, 3, 7\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[TENTH, 1], [2, 3]], ["p", "n"])
    with pytest.raises(InputError, match="line 7: there is no attribute 'z'"):
        load(head + "@output z\n@data\n")


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
def test_a_sparse_array_stays_sparse(name):
    n = 20_000  # which has too many cells to be made dense
    matrix = scipy.sparse.diags_array([np.nan, *range(1, n)]).tocsc()
    scipy.io.savemat("a.mat", {"X": matrix})
    scipy.sparse.save_npz("a.npz", matrix)
    np.save("y.npy", np.arange(n) % 2)
    data = load_data(name, labels="y.npy")
    points = details_of(data).points
    assert (type(points), points.n_columns, data.left_out) == (SparseMatrix, n, (0,))
    assert points.take([4]).dense().to_objects()[0, 5] == 5


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0\n1\nNA\n1\n", {}),
        ("kind\n0\n1\nNA\n1\n", {}),
        (",kind\n0,0\n1,1\n2,\n3,1\n", {}),
        ("kind,split\n0,a\n1,a\n,b\n1,b\n", {"label": "kind"}),
    ],
)
def test_labels_in_a_second_file(text, options):
    Path("y.csv").write_text(text)
    data = load_data(np.arange(8).reshape(4, 2), labels="y.csv", **options)
    assert (data.X.tolist(), data.y.tolist()) == ([[0, 1], [2, 3], [6, 7]], [0, 1, 1])


def test_labels_in_memory_or_in_another_encoding():
    Path("y.csv").write_bytes("я\nя\nb\n".encode("cp1251"))
    for labels in ([*"яяb"], pd.Series([*"яяb"]), pl.Series([*"яяb"])):
        assert load_data(np.eye(3), labels=labels).y.tolist() == [*"яяb"]
    assert load_data(np.eye(3), labels="y.csv", encoding="cp1251").y.tolist() == [*"яяb"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\n1\n", "y.csv: it has 2 rows, and x.csv 3"),
        ("id,y\n2,0\n1,1\n3,1\n", "its column 'id' differs"),
        ("big cat\nsmall cat\nbig cat\n", "2 columns; choose one with label="),
    ],
)
def test_labels_that_do_not_fit(text, message):
    Path("x.csv").write_text("id,u\n1,0.5\n2,1\n3,2\n")
    Path("y.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load_data("x.csv", labels="y.csv")


def test_the_command_with_labels_in_a_second_file():
    np.save("X.npy", [[0, 1], [2, 1], [5, 0]])
    np.save("y.npy", [0, 0, 1])
    assert "give it as --labels" in run("certify", "X.npy", "y.npy").err
    assert run("certify", "X.npy", "--labels", "y.npy", "-o", "c", "--report", "r").code == 0
    assert "check c X.npy --labels y.npy" in Path("r").read_text("utf-8")
    assert "give --labels" in run("check", "c", "X.npy").err
    assert "on all 3 rows and 2 columns" in run("check", "c", "X.npy", "--labels", "y.npy").out
    assert "one of the inputs" in run("certify", "X.npy", "--labels", "y.npy", "-o", "y.npy").err


@pytest.mark.parametrize(
    ("kind", "module", "extra"),
    [("sav", "pyreadstat", "stats"), ("rds", "rdata", "r"), ("xls", "python_calamine", "excel")],
)
@pytest.mark.usefixtures("in_this_process")
def test_a_missing_library_names_its_extra(kind, module, extra, monkeypatch):
    data = saved_as(kind, pd.DataFrame({"u": [1.0, 2], "y": [0.0, 1]}))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'certsep\[{extra}\]'"):
        load(data)
