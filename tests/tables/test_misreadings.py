"""Ordinary files that could get a true proof about the wrong table, each with its whole kind."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
import xlsxwriter
from helpers import run
from table_writers import saved_as

from certsep import InputError, certify, load_data

pytestmark = pytest.mark.usefixtures("workspace")


def load(text, **options):
    data = text if isinstance(text, bytes) else text.replace("/", "\n").encode()
    return load_data(io.BytesIO(data), **options)


def command(text, *flags, verb="certify", name="a.csv"):
    Path(name).write_text(text.replace("/", "\n"))
    return run(verb, name, *flags)


def is_separable(data):
    return certify(data.X, data.y).separable


def test_a_row_named_sum_that_holds_no_sums_is_data():
    data = load("name,x,label/A,0,no/B,1,no/C,3,yes/Sum,0.5,yes")
    assert (data.lines, is_separable(data)) == ((2, 3, 4, 5), False)
    assert "not the sums" in data.warnings[0]
    assert len(load("who,hue,y/A,red,a/B,red,b/C,red,b/Total,blue,c").y) == 4


@pytest.mark.parametrize("last", ["Total,4.5,2,", "Sum:,4.6,2,NA", "Total,4.4999999999999991,,"])
def test_a_row_that_holds_the_totals_is_set_aside_and_counted(last):
    text = f"name,u,v,y/A,0.5,0,a/B,1,1,a/C,3,1,b/{last}"
    assert load(text).lines == (2, 3, 4)
    assert ", on 3 rows (not counting 1 line taken as totals).\n" in command(text).out


@pytest.mark.parametrize("last", ["Total,4.5,0.67,", "Total,4.5,2,b"])
def test_a_row_with_some_totals_is_not_guessed(last):
    with pytest.raises(InputError, match="line 5 may hold totals"):
        load(f"name,u,v,y/A,0.5,0,a/B,1,1,a/C,3,1,b/{last}")


BODY = "first,f,yes/first,f,no/crew,m,no/crew,m,yes/" * 3


@pytest.mark.parametrize(
    "head",
    [
        "status,sex,survived/d,d,d/,,class/",
        "status,sex,survived/d,d,d/,,c/",
        "status,sex,survived/first crew,d,no yes/,,/",
        "status,sex,survived/discrete,discrete,discrete/",
        "status,sex,survived/string,string,boolean/",
        "status,sex,survived/<fct>,<chr>,<fct>/",
        "D#status,D#sex,cD#survived/",
    ],
)
def test_a_row_of_types_is_no_class(head):
    data = load((head + BODY).replace(",", "\t"))
    assert (data.label_name, set(data.y), len(data.y)) == ("survived", {"yes", "no"}, 12)
    assert not is_separable(data)


def test_a_row_of_unknown_types_or_units_is_not_guessed():
    text = "status,sex,survived/(deck),(m or f),(outcome)/" + BODY
    with pytest.raises(InputError, match=r"line 2 shares no cell.*header=True"):
        load(text)
    assert len(load(text, header=True).y) == 13


def test_short_types_over_few_rows_are_not_guessed():
    with pytest.raises(InputError, match="line 2 shares no cell"):
        load("hue,y/d,d/red,a/red,b/blue,b")


def test_letters_that_are_levels_are_no_types():
    assert len(load("u,v,y/c,d,s/c,m,i/" + "d,d,s/c,m,i/" * 6).y) == 14


def test_orange_declares_roles_levels_and_gaps():
    text = r"y,id,code,hue,u/d,c,d,red\ hot blue,c/class,meta,,,/1,7,10,blue,0.5/0,8,20,red hot,1/"
    data = load(text + "1,9,?,blue,2", strict=True, on_missing="drop-rows")
    assert data.feature_names == ("code=10", "code=20", "hue=red hot", "hue=blue", "u")
    assert (data.label_name, data.y.tolist(), data.left_out) == ("y", [1, 0], (6,))
    with pytest.raises(InputError, match="line 4, column 'u': 'low' is not a number"):
        load("u,y/c,d/,class/low,a/low,b")


@pytest.mark.parametrize("names", ["abcdefghij", "aacdefghij", "abcd", range(101, 111)])
def test_names_are_not_taken_for_classes(names):
    text = "dose,cured,patient/" + "".join(f"{k}.5,{k % 2},{n}/" for k, n in enumerate(names))
    with pytest.raises(InputError, match=r"'patient' does not look like a label.*'cured' \(2 val"):
        load(text)
    assert len(set(load(text, label="patient").y)) == len(set(names))


def test_a_remark_in_the_last_column_is_no_outcome():
    result = command("dose,cured,remark/1,no,checked/2,yes,checked/3,no,checked", verb="detect")
    assert (result.code, "'remark' does not look like a label" in result.err) == (2, True)


TABLE = np.array([[0, 2, 0], [1, 0, 0], [3, 0, 1], [0, 5, 1]])


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_a_saved_sparse_matrix_is_that_table(layout):
    scipy.sparse.save_npz("a.npz", scipy.sparse.coo_array(TABLE).asformat(layout))
    data = load_data("a.npz")
    assert (data.X.tolist(), data.y.tolist()) == (TABLE[:, :2].tolist(), [0, 0, 1, 1])


def test_the_parts_of_a_sparse_matrix_are_no_points_and_labels():
    matrix = scipy.sparse.csr_array(TABLE)
    np.savez("a.npz", data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
    with pytest.raises(InputError, match="parts of a sparse matrix"):
        load_data("a.npz")


def test_formulas_with_placeholders_for_results():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "square", "label"])
        for row, a in enumerate(range(-2, 3), 1):
            sheet.write_row(row, 0, [a, f"=A{row + 1}^2", int(abs(a) > 1)])
    with pytest.raises(InputError, match="'square' holds formulas that are yet to be calculated"):
        load_data("a.xlsx")
    assert load_data("a.xlsx", drop="square").X.tolist() == [[a] for a in range(-2, 3)]


@pytest.mark.parametrize("row", [[1, "=A2", 0], [1, 1, "=A2"]])
def test_formulas_with_no_results_are_not_missing_cells(row):
    book = openpyxl.Workbook()
    for each in (["a", "b", "label"], row, [2, 3, 1], [4, 5, 0]):
        book.active.append(each)
    book.save("a.xlsx")
    with pytest.raises(InputError, match="yet to be calculated"):
        load_data("a.xlsx", label="label")


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_category_of_numbers_is_read_as_the_frame(kind):
    frame = pd.DataFrame({"code": pd.Categorical([100, 20, 300, 100]), "label": [0, 1, 0, 0]})
    data = load(saved_as(kind, frame))
    assert data.feature_names == load_data(frame).feature_names
    assert data.feature_names == ("code=20", "code=100", "code=300")
    assert is_separable(data)


def test_a_dictionary_of_numbers_is_categorical_without_pandas():
    pq.write_table(pa.table({"u": pa.array([7, 5]).dictionary_encode(), "y": [0, 1]}), "a.parquet")
    assert load_data("a.parquet").feature_names == ("u=5", "u=7")


@pytest.mark.parametrize(
    ("kind", "values"), [('date "ddMMyyyy"', ("01022020", "31012020")), ("string", ("01", "1"))]
)
def test_arff_text_is_not_numbers(kind, values):
    rows = "".join(f"{value},{label}/" for value, label in zip(values, "ab", strict=True)) * 2
    data = load(f"@relation r/@attribute u {kind}/@attribute y {{a,b}}/@data/{rows}")
    assert data.feature_names == tuple(f"u={value}" for value in values)


@pytest.mark.parametrize("kind", ["frame", "parquet", "dta", "rds", "jsonl"])
def test_codes_that_are_stored_as_text_stay_apart(kind):
    codes = ["01", "1", "01", "1"]
    frame = pd.DataFrame({"u": codes, "v": ["0.1", "2", "3", "4"], "y": codes})
    data = load_data(frame) if kind == "frame" else load(saved_as(kind, frame))
    assert (data.feature_names, data.y.tolist()) == (("u=01", "u=1", "v"), codes)
    assert "read as numbers the text in column 'v'" in data.notices


def test_whole_numbers_as_text_are_levels_in_a_typed_file():
    frame = pd.DataFrame({"u": ["20", "100", "20"], "y": ["0", "1", "1"]})
    data = load(saved_as("parquet", frame))
    assert (data.feature_names, data.y.tolist()) == (("u=20", "u=100"), [0, 1, 1])
    assert load_data(frame).X.tolist() == [[20], [100], [20]]


@pytest.mark.parametrize("kind", [str, "category"])
def test_a_certificate_about_numbers_holds_only_where_the_file_declares_numbers(kind):
    frame = pd.DataFrame({"u": [10, 20, 30, 10], "label": [0, 1, 0, 0]})
    frame.to_parquet("numbers.parquet")
    frame.astype({"u": kind}).to_parquet("levels.parquet")
    run("certify", "numbers.parquet", "-o", "a.json")
    assert run("check", "a.json", "numbers.parquet").out.startswith("Confirmed")
    assert run("check", "a.json", "levels.parquet").out.startswith("Rejected. digest")


@pytest.mark.parametrize("name", ["a.txt", "a.svm"])
@pytest.mark.parametrize("text", ["1,2 1:2 2:5/2,3 1:1 2:1", " 1:2 2:5/2,3 1:1 2:1"])
def test_libsvm_with_several_labels_is_refused(name, text):
    result = command(text, name=name)
    assert (result.code, "line 1: expected one label first" in result.err) == (2, True)


def test_an_error_names_the_gaps_that_caused_it():
    text = "a,b,label/1,,x/2,3,y/3,,x/4,5,y"
    result = command(text)
    assert (result.code, "only one class" in result.err) == (2, True)
    assert "missing cells in column 'b' removed the class 'x'" in result.err
    assert "removed the class 'x'" in command(text + "/5,6,z", "--classes", "x", "y").err


def test_an_error_names_the_guesses_before_it():
    with pytest.raises(InputError, match=r"no column 'k'.*semicolon.*skipped line 1.*no header"):
        load("Title/1;2;a/3;4;b", label="k")


PASSENGERS = "PassengerId,age,ticket,cabin,survived/" + "".join(
    f"{k + 1},{k % 70},{'A' * (k % 2)}{k % 600},{f'C{k % 140}' * (k % 9 < 2)},{k % 3 % 2}/"
    for k in range(900)
)


@pytest.mark.parametrize("strict", [[], ["--strict"]])
def test_one_message_gives_all_the_flags(strict):
    [message] = command(PASSENGERS, *strict).err.splitlines()
    flags = shlex.split(message.partition("Together, try ")[2].partition(" (read so far")[0])
    assert {"PassengerId", "ticket", "cabin"} <= set(flags)
    result = command(PASSENGERS, *strict, *flags)
    assert (result.code, "900 rows, 1 feature;" in result.err) == (0, True)


def test_a_mostly_empty_column_is_named_beside_an_obstacle():
    text = "u,v,w,y/" + "".join(f"{k}.5,w{k % 60},{'1' * (k < 9)},{k % 2}/" for k in range(99))
    with pytest.raises(InputError, match=r'2 obstacles.*try drop=\["v", "w"\]'):
        load(text)


GAPPY = "u,v,hue,y/0,1,red,a/1,,red,a/2,1,,a/5,1,blue,b/6,2,,b/7,2,red,"


def test_the_verdict_says_on_how_many_rows_it_stands():
    share = "on 2 of the 6 rows (leaving out 4 with a missing cell)."
    sentence = f"Separable: a and b are linearly separable, {share}"
    assert command(GAPPY, "--report", "r.html").out.splitlines()[0] == sentence
    assert f"<h1>{sentence}</h1>" in Path("r.html").read_text("utf-8")
    assert json.loads(command(GAPPY, "--json").out)["scope"] == {
        "rows": 2,
        "total_rows": 6,
        "left_out": {"missing": 4},
        "set_aside": {},
        "sentence": sentence,
    }
    three = GAPPY + "/9,9,red,c"
    assert command(three).out.startswith("Of 3 questions: 3 separable, on 3 of the 7 rows")
    assert "cell, 1 of other classes).\n" in command(three, "--classes", "a", "b").out


@pytest.mark.parametrize(
    ("choice", "names", "lines"),
    [
        ("drop-rows", ("u", "v", "hue=blue", "hue=red"), (2, 5)),
        ("drop-columns", ("u",), (2, 3, 4, 5, 6)),
        ("level", ("u", "v", "hue=blue", "hue=red", "hue=(missing)"), (2, 4, 5, 6)),
    ],
)
def test_what_a_missing_cell_leads_to(choice, names, lines):
    data = load(GAPPY, on_missing=choice, strict=True, label="y", categorical="hue")
    assert (data.feature_names, data.lines) == (names, lines)
    assert command(GAPPY, "--on-missing", choice, "-o", "c").code == 0
    assert f"notes ask with --on-missing {choice};" in run("check", "c", "a.csv").out


def test_gaps_as_a_level_of_numeric_codes_or_as_an_error():
    data = load("u,y/10,a/,b/2,b", categorical="u", on_missing="level")
    assert data.X.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
    with pytest.raises(InputError, match="line 3, column 'v' is missing, and on_missing=\"error\""):
        load(GAPPY, on_missing="error")
    with pytest.raises(InputError, match="on_missing must"):
        load(GAPPY, on_missing="fill")


@pytest.mark.parametrize("order", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_file_that_mixes_encodings_is_refused(order):
    rows = [f"café,{k}\n".encode(encoding) for k, encoding in enumerate(order)]
    with pytest.raises(InputError, match="mixes encodings"):
        load(b"u,y\n" + b"tea,0\n" * 40_000 + b"".join(rows))


@pytest.mark.parametrize("start", ["BMI", "ID3", "MZ", "u"])
def test_windows_text_whatever_it_starts_and_ends_with(start):
    text = f"{start},y\r\n1,„Fuß“\r\n2,«\u00a0thé\u00a0»\r\n\x1a"
    assert load(text.encode("cp1252")).y.tolist() == ["„Fuß“", "«\u00a0thé\u00a0»"]


@pytest.mark.parametrize("options", [{}, {"header": True}, {"label": "kind"}])
@pytest.mark.parametrize(
    "rows", ["red,round,a\nblue,flat,b\nred,flat,b\n", "1,2,a\n3,4,b\n5,6,b\n"]
)
def test_the_second_header_of_joined_files_is_no_row(rows, options):
    file = "hue,shape,kind\n" + 4 * rows
    with pytest.raises(InputError, match="line 14 repeats the header"):
        load_data(io.StringIO(2 * file), **options)


def test_a_first_row_of_data_may_come_again():
    rows = "red,round,a\n" + 6 * "red,flat,a\nblue,round,b\n" + "red,round,a\n"
    assert len(load_data(io.StringIO(rows)).y) == 14
    assert len(load_data(io.StringIO("0,1\n0,1\n2,0\n"), header=True).y) == 2
