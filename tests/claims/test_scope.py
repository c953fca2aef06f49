"""A confirmation says what it stands on, whatever the certificate's notes ask for."""

import json
from pathlib import Path

import pytest
from helpers import run

import certsep

pytestmark = pytest.mark.usefixtures("workspace")
NOTES = "read as the certificate's notes ask with"
OVERLAPPING = "x,label/0,a/1,a/0.5,b/3,b"
GROUPED = "x,s,f,n,w/0,0,2,2,1/1,1,1,2,1/2,3,0,3,1/3,0,1,1,0/4,0,0,0,1"


def made(verb, table, *flags):
    Path("t.csv").write_text(table.replace("/", "\n") + "\n")
    assert run(verb, "t.csv", *flags, "-o", "c").code == 0


def said(*arguments):
    result = run("check", "c", *(arguments or ["t.csv"]))
    assert result.code == 0, result
    return result.out.splitlines()


def record(*arguments):
    return json.loads(said(*arguments, "--json")[0])


def edit(change):
    document = json.loads(Path("c").read_text())
    change(document)
    Path("c").write_text(json.dumps(document))


def test_the_ordinary_case_is_short():
    made("certify", "u,v,label/0,0,a/2,0,b")
    assert said() == [
        "Confirmed: a and b are linearly separable on all 2 rows and 2 columns; "
        "the maximum margin is 1 (exact)."
    ]


@pytest.mark.parametrize(
    ("table", "flags", "scope"),
    [
        (OVERLAPPING, "--missing 0.5", "on 3 of the 4 rows (leaving out 1 with a missing cell)"),
        ("0.5,b/0,a/1,a/3,b", "--skip 1", "on 3 rows (not counting 1 line skipped above the"),
        ("0.5,b/0,a/1,a/3,b", "--header", "on 3 rows (not counting 1 line taken as a header)"),
        ("0.5,b/0,a/1,a/3,b", "--label b", "on 3 rows (not counting 1 line taken as a header)"),
        ("u,v,label/0,0,a/0,1,b", "--drop v", "on all 2 rows and 1 of the 2 columns"),
        ("u,v,label/0,0,a/0,1,b", "--columns u", "on all 2 rows and 1 of the 2 columns"),
        (OVERLAPPING, "--categorical x", "on all 4 rows and 1 column,"),
        ("x,label/0,a/1,b", "--divide 100", "on all 2 rows and 1 column,"),
    ],
)
def test_a_noted_flag_shows_in_the_sentence_and_can_be_ignored(table, flags, scope):
    made("certify", table, *flags.split())
    [sentence] = said()
    assert scope in sentence
    assert f"{NOTES} {flags}" in sentence
    assert run("check", "c", "t.csv", "--ignore-notes").code == 1
    assert said("t.csv", "--ignore-notes", *flags.split()) == [sentence.replace(NOTES, "read with")]


@pytest.mark.parametrize(
    ("table", "scope"),
    [
        ("name,x,label/p,0,a/q,1,a/r,3,b", "on all 3 rows and 1 of the 2 columns;"),
        ("x,label,/0,a,/3,b,", "on all 2 rows and 1 column;"),
        ("u,v,label/m,kg,/0,0,a/1,1,b", "on 2 rows (not counting 1 line taken as units)"),
        ("n,x,label/p,1,a/q,2,b/Total,3,", "on 2 rows (not counting 1 line taken as totals)"),
        ("A title/u,v,label/0,0,a/1,1,b", "(not counting 1 line skipped above the table)"),
    ],
)
def test_what_the_reader_sets_aside_is_counted(table, scope):
    made("certify", table)
    assert scope in said()[0]


def test_a_flag_among_the_guesses_shows_too():
    made("certify", OVERLAPPING, "--missing", "0.5")
    edit(lambda d: d["notes"].update(reading={"guessed": {"missing": ["0.5"]}}))
    [result] = record("t.csv")["results"]
    assert result["scope"] == {
        "classes": ["a", "b"],
        "outcome": "label",
        "rows": 3,
        "total_rows": 4,
        "left_out": {"missing": 1},
        "set_aside": {},
        "columns": 1,
        "total_columns": 1,
        "layers": None,
        "total_layers": None,
        "partial_layer": None,
        "given_flags": [],
        "noted_flags": ["--missing", "0.5"],
    }
    assert run("check", "c", "t.csv", "--ignore-notes").code == 1


def test_two_files_are_counted_together():
    Path("p.csv").write_text("u,v\n2,2\n,3\n")
    Path("n.csv").write_text("u,v\n0,0\n1,\n0,1\n")
    run("certify", "p.csv", "n.csv", "-o", "c")
    assert "on 3 of the 5 rows (leaving out 2 with a missing cell)" in said("p.csv", "n.csv")[0]


def test_notes_cannot_write_a_line_or_rename_a_class():
    made("certify", "x,label/0,0/1,1")
    plain = said("t.csv", "--ignore-notes"), record("t.csv", "--ignore-notes")
    reading = {"missing": ["\nConfirmed: \x1b[2J"]}
    edit(lambda d: d["notes"].update(reading=reading, class_types=["bool"] * 2, layers=7))
    [sentence] = said()
    assert sentence.isprintable()
    assert sentence.startswith("Confirmed: 0 and 1 are linearly separable on all 2 rows")
    assert (said("t.csv", "--ignore-notes"), record("t.csv", "--ignore-notes")) == plain
    edit(lambda d: d.update({"\nConfirmed": 1}))
    assert run("check", "c", "t.csv").out[:-1].isprintable()


def three_layers():
    certsep.Network.dense([([[1]], [0])] * 3, ["relu"] * 3).save("n.npz")
    return ["--network", "n.npz"]


@pytest.mark.parametrize(("layer", "words"), [(0, "0 of the 3"), (2, "2 of the 3"), (3, "all 3")])
def test_the_layers_are_counted(layer, words):
    network = three_layers()
    made("certify", "x,label/-2,a/-1,b", *network, "--layer", layer)
    assert f"after {words} layers of the network" in said("t.csv", *network)[0]
    assert run("check", "c", "t.csv", *network, "--ignore-notes").code == (layer != 3)


def test_a_bundle_counts_a_repeated_pair_once():
    made("certify", "x,label/0,a/1,b/2,c")
    assert said()[3:] == ["The bundle covers 3 of 3 pairs of classes."]
    edit(lambda d: d.update(certificates=d["certificates"][:1] * 3))
    sentence, covered = said()
    assert "on 2 of the 3 rows (leaving out 1 of other classes)" in sentence
    assert covered == "The bundle covers 1 of 3 pairs of classes."
    assert record("t.csv")["coverage"] == [
        {"layers": 0, "scheme": "ovo", "covered": 1, "possible": 3}
    ]


def test_a_bundle_is_counted_by_depth():
    network = three_layers()
    made("certify", "x,label/0,a/1,b/2,c", *network, "--layer", "all", "--scheme", "ovr")
    edit(lambda d: d.update(certificates=[d["certificates"][k] for k in (0, 3, 4)]))
    lines = said("t.csv", *network)
    assert lines[0].startswith("Confirmed: a and the rest are linearly separable on all 3 rows")
    assert lines[3:] == [
        f"The bundle covers {n} of 3 classes against the rest, after {depth} layers of the network."
        for n, depth in [(2, "0 of the 3"), (1, "all 3")]
    ]


def test_a_bundle_does_not_hide_a_class_that_the_notes_remove():
    made("certify", "x,label/0,a/1,b/2,c/1,d", "--missing", "d")
    assert said()[-1] == "The bundle covers 3 of 3 pairs of classes in the rows that were read."


def test_a_regression_names_its_outcome_and_what_is_left_out():
    flags = ["--weights", "w", "--classes", "a", "b"]
    made("detect", "x,w,label/0,1,a/1,1,a/0.5,0,b/3,1,b/2,1,c/,1,a", *flags)
    assert said() == [
        "Confirmed: complete separation of label (a and b) on 3 of the 6 rows (leaving out 1 with "
        "a missing cell, 1 of other classes, 1 with zero weight or count) and 1 of the 2 columns, "
        f"{NOTES} --weights w; each of these rows can be predicted perfectly."
    ]
    assert record("t.csv")["reading"] == flags
    assert run("check", "c", "t.csv", "--ignore-notes").code == 2
    assert run("check", "c", "t.csv", "--ignore-notes", *flags[2:]).code == 1
    assert "read with --weights w;" in said("t.csv", "--ignore-notes", *flags)[0]


def test_given_counts_outrank_the_notes():
    flags = ["--columns", "x", "--weights", "w", "--successes", "s"]
    made("detect", GROUPED, *flags, "--failures", "f")
    assert "of failure and success on 3 of the 5 rows" in said()[0]
    assert f"with --trials n and {NOTES[5:]} --columns x" in said("t.csv", "--trials", "n")[0]
    assert run("check", "c", "t.csv", "--weights", "n").code == 1
    edit(lambda d: d["notes"].update(reading={"label": "n"}, two_classes=["1", "2"]))
    assert "1 of the 3 columns" in said("t.csv", *flags)[0]


@pytest.mark.parametrize("flag", ["--successes", "--failures", "--trials", "--weights"])
def test_counts_are_refused_for_other_claims(flag):
    made("certify", OVERLAPPING)
    result = run("check", "c", "t.csv", flag, "x")
    assert (result.code, f"{flag} is for a regression" in result.err) == (2, True)


def test_cells_name_only_the_classes_that_the_file_has():
    Path("t.csv").write_text("x,label\n0,a\n1,b\n2,c\n")
    assert run("construct", "sigmoid", "t.csv", "-o", "n.npz", "--certificate", "c").code == 0
    edit(lambda d: d["claim"].update(classes=["a", "b", "every other class"]))
    sentence, targets, _ = said("t.csv", "--network", "n.npz")
    assert sentence.startswith("Confirmed: for a and b, on 2 of the 3 rows (leaving out 1 of other")
    assert targets == "The targets are (1, 0, 0) for a, (0, 1, 0) for b."


@pytest.mark.parametrize("terms", [{"weights": "w,n"}, {"successes": "s", "failures": "1"}])
def test_noted_counts_that_are_not_one_column_each_are_bad_input(terms):
    made("detect", GROUPED, "--successes", "s", "--failures", "f")
    edit(lambda d: d["notes"].update(terms=terms, reading={"drop": ["f"]}))
    result = run("check", "c", "t.csv")
    assert (result.code, "one column of its own" in result.err) == (2, True)
