"""Reading plain CSV, .npy and .npz files."""

import io
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import scratch_file
from hypothesis import given
from hypothesis import strategies as st

from certsep import InputError, load_data

pytestmark = pytest.mark.usefixtures("workspace")
STRICT = {"strict": True, "label": -1}


def load(text, **options):
    with scratch_file() as path:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_data(path, **options)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("0.1,2,a\n-3,4e-1,b\n", (1, 2)),
        ("u,v,kind\n.1,2.,a\n-3.0,+0.40,b", (2, 3)),
        ("\ufeff0.1,2,a\r\n-3,0.4,b\r\n", (1, 2)),
        ("0.1,2,a\r-3,0.4,b\r", (1, 2)),
        ("0.1,2,a,\n-3,0.4,b,\n", (1, 2)),
        ('\n"u","v\nw","kind"\n\n 0.1 , "2", a \n,,\n"-3",0.4,"b"\n\n', (5, 7)),
        ("0,1,label\n0.1,2,a\n-3,0.4,b\n", (2, 3)),
        ("u,2020,kind\n0.1,2,a\n-3,0.4,b\n", (2, 3)),
        ("u,v,a\n0.1,2,a\n-3,0.4,b\n", (2, 3)),
    ],
)
def test_the_same_table_written_in_different_ways(text, lines):
    data = load(text)
    assert data.X.tolist() == [[Fraction(1, 10), 2], [-3, Fraction(2, 5)]]
    assert (data.y.tolist(), data.lines) == (["a", "b"], lines)


def test_a_first_row_with_a_label_of_its_own_is_kept():
    assert load("1,yes\n2,no\n3,no\n").y.tolist() == ["yes", "no", "no"]


def test_the_header_can_be_stated():
    assert load("0,1\n5,0\n6,1\n", header=True).X.tolist() == [[5], [6]]
    assert load("0,label\n5,a\n6,b\n", header=False).y.tolist() == ["label", "a", "b"]


def test_binary_numbers():
    assert load("0.1,a\n1e-999,b\n", numbers="binary").X.tolist() == [[0.1], [0.0]]


@pytest.mark.parametrize(
    "options",
    [
        {"label": "kind", "drop": ["id", "note"]},
        {"label": 1, "drop": (0, -1)},
        {"label": "1", "drop": "id,3"},
    ],
)
def test_columns_by_name_or_number(options):
    data = load("id,kind,x,note\nA7,p,1,hm\nB2,q,2,\n", **options)
    assert (data.X.tolist(), data.y.tolist()) == ([[1], [2]], ["p", "q"])
    assert (data.feature_names, data.label_name) == (("x",), "kind")


def test_whole_numbers_as_labels_are_ints():
    assert load("1,+1\n2,1.0\n3,-1\n4,10\n").y.tolist() == [1, 1, -1, 10]


def test_an_unnamed_column_that_is_no_index_draws_a_warning():
    assert "column 0 has no name" in load(",x,y\n0.5,5,a\n1,6,b\n").warnings[0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "has no rows"),
        ("u,label\n", {}, "a header but no rows"),
        ("1,2,a\n3,b\n", {}, "line 2: 2 comma-separated cells, where line 1 has 3"),
        ("1~2~a\n3~4~b\n", {}, "give their separator="),
        ("u,v,y\n1,2,a\n3,nan,b\n", STRICT, "line 3, column 'v' is missing"),
        ("-Inf,a\n3,b\n", {}, "line 1.*column 0: infinity"),
        ("1,oops,a\n3,4,b\n5,6,a\n", {}, "line 1, .*'oops' is not a number.*header=True"),
        ("oops,a\n3,b\n5,a\n", {}, "'oops' is not a number"),
        ("a,1,2\nb,3,4\n", STRICT, 'row-name column 0, .*drop="0"'),
        ("1,2,a\n3,,b\n", STRICT, "line 2, column 1 is missing"),
        ("1,a\n1_0,b\n", {}, "'1_0' is not a number"),
        ("1,a\n\u0661,b\n", {}, "is not a number"),
        ("1,a\n2,\n", STRICT, "line 2, column 1 is missing"),
        ("1,0\n2,NaN\n", STRICT, "line 2, column 1 is missing"),
        ("1,a\n1e999999999,b\n", {}, "line 2, column 0: .*exponent past the limit"),
        ("1,a\n1e-" + "9" * 5000 + ",b\n", {}, "exponent past the limit"),
        ("1,a\n" + "9" * 10_001 + ",b\n", {}, "10,001 characters; the limit"),
        ("1,a\n1e999,b\n", {"numbers": "binary"}, "infinite as a float64"),
        ('1,a\n2,"b\n', {}, "line 2 is not valid CSV"),
        (b"1,a\n2,\xe9\n", STRICT, "line 2 is not UTF-8.*encoding="),
        ("1,a\n".encode("utf-16"), {"encoding": "utf-8"}, "line 1: the text is not utf-8"),
        ("u,y\n1,a\n", {"label": "kind"}, "no column 'kind'.*named u, y"),
        ("1,a\n", {"drop": [2]}, "no column 2.*0 to 1"),
        ("u,u,y\n1,2,a\n", {"drop": "u"}, "several columns named 'u'"),
        ("1,2,a\n", {"label": 2, "drop": [2]}, "both the label and dropped"),
        ("1,a\n", {"label": 1.5}, "a name or a number"),
        ("1,a\n", {"numbers": "hex"}, "decimal or binary"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_text(text, options, message):
    with pytest.raises(InputError, match=message):
        load(text, **options)


@given(st.text('01.e-,"\n\r a\ufeff', max_size=40), st.sampled_from([None, 0, "a"]))
def test_any_text_is_read_or_refused_cleanly(text, label):
    try:
        data = load(text, label=label)
    except InputError as error:
        assert "file" in str(error)  # noqa: PT017
    else:
        assert data.X.shape == (len(data.y), len(data.feature_names))


def test_numpy_files():
    points = np.float32([[0.1, 7], [0.2, 8]])
    np.save("table.npy", np.column_stack([points, np.float32([1, 0])]))
    np.savez("one.npz", np.load("table.npy"))
    np.savez("two.npz", X=points, y=[1, 0], other=np.zeros((2, 2)))
    np.savez("split.npz", a=points.reshape(2, 1, 2), b=[1, 0], c=np.zeros((3, 2)))
    for path, label in [
        ("table.npy", None),
        ("one.npz", -1),
        ("two.npz", None),
        ("split.npz", "b"),
    ]:
        data = load_data(path, label)
        assert (data.X.tolist(), repr(data.y.tolist())) == (points.tolist(), "[1, 0]")
    assert load_data("two.npz", drop=[0]).X.tolist() == [[7], [8]]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_nothing_is_unpickled():
    np.save("a.npy", np.array([[Trap()]]))
    np.savez("a.npz", X=np.array([[Trap()]]), y=[0])
    for path in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match="pickled"):
            load_data(path)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(("rows", "message"), [(10**9, "the limit is"), (10**6, "cut short")])
def test_a_declared_size_is_refused_before_it_is_allocated(rows, message):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (rows, 100)}
    np.lib.format.write_array_header_1_0(header, fields)
    Path("a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.write("a.npy")
    for path in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match=message):
            load_data(path)


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_a_truncated_numpy_file(suffix):
    path = Path(f"a.{suffix}")
    (np.save if suffix == "npy" else np.savez_compressed)(path, np.eye(3))
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=path.name):
            load_data(path)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": np.eye(2), "b": [0, 1], "c": [1, 0]}, r"a \(2 x 2\), b \(2\), c .*with label="),
        ({"a": np.eye(2), "b": np.eye(2), "y": [0, 1]}, "choose the points with array="),
        ({"X": [[1, np.inf]], "y": [0]}, "array X, row 0, column 1: infinity"),
        ({"X": np.eye(3), "y": [0, 1], "other": np.eye(2)}, "3 rows but y has 2 labels"),
        ({"X": np.zeros((0, 2)), "y": []}, "not a plain table"),
    ],
)
def test_bad_archives(arrays, message):
    np.savez("a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_data("a.npz")
