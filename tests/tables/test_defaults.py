"""The roles that a table's columns get, and what is said about them."""

import io
from fractions import Fraction

import numpy as np
import pytest

from certsep import InputError, load_data
from certsep.tables.dataset import details_of
from certsep.tables.load import read_datasets
from certsep.tables.reading import ReadOptions

TRIAL = """name,site,dose,code,note,cured
Ann,D,1.5,1,,yes
Bob,A,NA,2,late,no
Cy,?,2,1.0,,no
Di,D,3,10,,yes
"""


def load(text, **options):
    return load_data(io.StringIO(text), **options)


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("Class,u,v", "Class"),
        ("u,target,y", "target"),
        ("y,x,v", "y"),
        ("x,y,colour", "colour"),
        ("u,v,w", "w"),
    ],
)
def test_the_label_is_named_like_one_or_is_the_last(header, label):
    assert load(header + "\n0,1,0\n1,0,1\n").label_name == label


def test_a_y_that_cannot_be_a_label_is_a_feature():
    assert load("y,kind\n0.5,a\n1.5,b\n2.5,a\n").label_name == "kind"


def test_levels_origins_and_rows_left_out():
    data = load(TRIAL, drop="note", categorical="code")
    assert data.feature_names == ("site=?", "site=D", "dose", "code=1", "code=10")
    assert data.origins[1:3] == (("site", "D"), ("dose", None))
    assert data.X.tolist() == [[0, 1, 1.5, 1, 0], [1, 0, 2, 1, 0], [0, 1, 3, 0, 1]]
    assert (data.rows, data.lines, data.left_out) == ((0, 2, 3), (2, 4, 5), (3,))
    assert data.notices[2:] == (
        "dropped the row-name column 'name'",
        "one-hot encoded columns 'site', 'code'",
        "left out 1 of 4 rows for missing cells in column 'dose' (line 3)",
    )


def test_only_the_columns_that_are_used_can_be_missing():
    data = load(TRIAL, columns="CODE,site")
    assert (data.left_out, data.label_name) == ((), "cured")
    assert data.feature_names == ("code", "site=?", "site=A", "site=D")
    assert "column 'note' lacks 3" in load(TRIAL, drop="dose").warnings[0]


def test_the_missing_cells_can_be_named():
    text = "-999.0,NA,a\n1,NA,a\n2,?,b\n3,EU,b\n"
    assert load(text).lines == (3, 4)
    assert load(text, missing=["-999", "?"]).lines == (2, 4)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("a,b,NA,b", ["a", "b", "b"]),
        ("EU,NA,EU", ["EU", "NA", "EU"]),
        ("0,1,?", [0, 1]),
        ("Yes,yes ,yes,No.,No,No", ["yes"] * 3 + ["No"] * 3),
        ("big cat,big  cat,dog", ["big cat", "big cat", "dog"]),
        ("0.5,.50,1.5", ["0.5", "0.5", "1.5"]),
    ],
)
def test_classes(labels, classes):
    text = "".join(f"{k},{label}\n" for k, label in enumerate(labels.split(",")))
    assert load(text, label=1).y.tolist() == classes


def test_labels_that_look_alike_are_merged_aloud_or_kept_on_request():
    text = "1,a\n2,a\n3,A\n4,b\n"
    assert "read the label 'A' as 'a'" in load(text).notices[-1]
    assert load(text, categorical=1).y.tolist() == list("aaAb")


def test_levels_that_look_alike_stay_apart_with_a_warning():
    data = load("gene,y\nAA,0\nAa,1\nAa,0\n")
    assert data.feature_names == ("gene=AA", "gene=Aa")
    assert "'AA' and 'Aa' are two levels" in data.warnings[0]


@pytest.mark.parametrize(
    ("name", "start", "step", "is_id"),
    [
        ("patient_id", 70, 3, True),
        ("PassengerId", 70, 3, True),
        ("n", 1, 1, True),
        ("acid", 70, 3, False),
        ("id", 70, 0, False),
    ],
)
def test_an_id_draws_a_warning_and_is_kept(name, start, step, is_id):
    text = f"{name},y\n" + "".join(f"{start + step * k},{k % 2}\n" for k in range(30))
    data = load(text)
    assert (data.feature_names, bool(data.warnings)) == ((name,), is_id)
    assert not load(text, columns=name).warnings


@pytest.mark.parametrize(
    ("text", "remedy", "options"),
    [
        ("u,y\n1,a\n2,b\n", 'label="y"', {"label": None}),
        ("u,y\nred,a\nred,b\n", 'categorical="u"', {"categorical": "u"}),
        (",u,y\n0,5,a\n1,6,b\n", "index column 0", {"drop": 0}),
        ("u,v,y\n,5,a\n,6,b\n", "empty column 'u'", {"columns": "v"}),
        ("id,u,y\n7,5,a\n9,6,b\n", "looks like an ID", {"columns": "id,u"}),
        ("u,y\n1,a\n2,A\n3,b\n", "differ only in case", {"categorical": "y"}),
    ],
)
def test_strict_turns_each_guess_into_an_error_that_a_flag_settles(text, remedy, options):
    assert len(load(text).y) > 1
    with pytest.raises(InputError, match=remedy):
        load(text, strict=True, label=options.get("label", "y"))
    assert len(load(text, strict=True, **options | {"label": "y"}).y) > 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k,u,v\na,1,0.5\nb,1,1.5\na,1,2.5\n", r"'v' does not look like a label.*'k' \(2 values"),
        ("class,u,target\n0,1,0\n1,2,1\n", "any of 'class', 'target'"),
        ("u,y\n1,a\nlow,b\nlow,a\nlow,a\n", "line 3, column 'u': 'low' is not a number"),
        ("u,v,y\n$1.50,1,a\n$2.50,2,b\n", r"line 2, column 'u': '\$1.50' is not a number"),
        ("u,v,y\n12 kg,1,a\n13 kg,2,b\n", "'12 kg' is not a number"),
        ("u,y\n1,0\n2,1\n3,1\n4,l\n", "line 5, column 'y': 'l' is not a number"),
        ("u,y\n1,a\n2,A\n", 'differ only in case.*categorical="y"'),
        ("u,v,y\n1,,a\n,2,b\n", "every row has a missing cell"),
        ("u,y\nAnn,a\nBob,b\n", "no column left.*row-name column 'u'"),
        ("u,y\n" + "".join(f"w{k % 60},{k % 2}\n" for k in range(99)), "60 different texts"),
    ],
)
def test_what_is_not_guessed(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_names_are_not_taken_for_levels_unsaid():
    def table(names):
        return load("who,u,y\n" + "".join(f"{name},1,{k % 2}\n" for k, name in enumerate(names)))

    assert table([*"abcdefghij", ""]).X.shape == (11, 1)
    assert "a level for nearly every row" in table("abcdefghijj").warnings[0]


def test_dividing_is_exact():
    assert load("51,0.1,a\n1,2,b\n", divide=255).X[0].tolist() == [
        Fraction(1, 5),
        Fraction(1, 2550),
    ]
    assert load("0.1,a\n1,b\n", divide="1.5", numbers="binary").X[0, 0] == Fraction(0.1) * 2 / 3


def read_sets(*texts, counts=()):
    return read_datasets(list(map(io.StringIO, texts)), ReadOptions(labelled=False), counts)


def test_two_sets_share_their_levels():
    first, second = read_sets("u,c\n1,red\n2,red\n", "u,c\n3,blue\n4,blue\n5,red\n")
    assert first.feature_names == second.feature_names == ("u", "c=red", "c=blue")
    assert (first.X[0].tolist(), second.X[0].tolist()) == ([1, 1, 0], [3, 0, 1])
    with pytest.raises(InputError, match="same columns"):
        read_sets("u,c\n1,red\n2,red\n", "u,c\n3,0\n4,1\n")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("age,dose\n30,1\n40,2\n", "Dose,Age\n1,30\n2,40\n", "'age' in different orders"),
        ("a,c,b\n1,2,3\n", "b,c,z\n3,2,1\n", "'b' in different orders"),
        ("a,A\n1,2\n", "A,a\n2,1\n", "'A' in different orders"),
        ("1 0:1 1:1\n", "0 1:1 2:1\n", "'1' in different orders"),
        ('{"a": [1, 2], "b": [3]}', '{"a": [1], "b": [2, 3]}', "lists in the same columns"),
    ],
)
def test_two_sets_whose_columns_do_not_line_up(first, second, message):
    with pytest.raises(InputError, match=message):
        read_sets(first, second)


@pytest.mark.parametrize("second", ["Age,DOSE\n3,4\n", "years,mg\n3,4\n", "3,4\n"])
def test_two_sets_may_name_their_columns_differently(second):
    assert read_sets("age,dose\n1,2\n", second)[1].X.tolist() == [[3, 4]]


@pytest.mark.parametrize("kind", [float, np.float32, int])
def test_a_masked_cell_is_missing(kind):
    table = np.ma.masked_equal(np.array([[1, 1, 0], [-9, 2, 1], [5, 2, 1], [6, 1, -9]], kind), -9)
    data = load_data(table, categorical=1)
    assert (data.X.tolist(), data.y.tolist(), data.left_out) == (
        [[1, 1, 0], [5, 0, 1]],
        [0, 1],
        (1, 3),
    )


def test_a_numpy_matrix_is_a_table():
    assert load_data(np.array([[1, 2, 0], [2, 3, 1]]).view(np.matrix)).X.tolist() == [
        [1, 2],
        [2, 3],
    ]


def test_the_levels_of_unusual_numbers():
    table = np.array([[np.int8(-128), 0], [True, 1], [Fraction(1, 3), 1], [None, 0]], object)
    assert load_data(table, categorical=0).feature_names == ("0=-128", "0=1/3", "0=1")
    zeros = np.array([[-0.0, 0], [0.0, 1], [1.0, 1]])
    assert load_data(zeros, categorical=0).feature_names == ("0=0", "0=1")


def test_counts_are_set_apart_and_keep_their_rows():
    [data] = read_sets("won,u,lost\n3,1,0\nNA,2,1\n0,3,5\n", counts=["won", "lost"])
    assert data.X.tolist() == [[1], [3]]
    assert details_of(data).counts.values.tolist() == [[3, 0], [0, 5]]
