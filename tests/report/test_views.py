"""Results in Python: short numbers, plots, pages and cards."""

import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure

import certsep
from certsep import InputError, audit, testing, theory

pytestmark = pytest.mark.usefixtures("workspace")

EVIL = "<script>$\\x$"
SQUARE = [[0, 0], [0, 3], [4, 0], [6, 5], [-1, 1]]
LABELS = [EVIL, EVIL, "b", "b", EVIL]
CROSS = [[0, 0], [4, 4], [0, 2], [2, 0]], ["a", "a", "b", "b"]


def axes():
    return Figure().subplots()


def corners(ax, role):
    return [patch.get_xy() for patch in ax.patches if patch.get_gid() == role]


def test_long_numbers_have_a_short_display_and_stay_what_they_are():
    X, y = np.random.default_rng(0).normal(size=(160, 200)), np.arange(160) % 2
    found = certsep.certify(X, y)
    assert repr(found.coef).startswith("<200 Fractions near ")
    for value in (found.coef, found.coef[:3], found.intercept, found.margin.lower_squared):
        assert len(repr(value)) < 120
    assert len(repr(found.weights)) < 40 * len(found.rows)
    assert isinstance(found.coef, tuple)
    assert found.coef == tuple(map(Fraction, found.coef))
    assert pickle.loads(pickle.dumps(found.intercept)) == found.intercept
    assert found.float_coef.tolist() == list(map(float, found.coef))
    assert (np.sign(X @ found.float_coef + found.float_intercept) == 2 * y - 1).all()


def test_long_numbers_can_be_passed_back():
    X, y = np.random.default_rng(0).normal(size=(160, 200)), np.arange(160) % 2
    found = certsep.certify(X, y)
    assert "near" in repr(found.intercept)
    testing.assert_separates(found.coef, found.intercept, X, y)
    assert certsep.certify_classifier((found.coef, found.intercept), X, y).margin == found.margin


def test_float_copies():
    assert repr(certsep.certify(SQUARE, LABELS).coef) == "(Fraction(1, 1), Fraction(0, 1))"
    assert certsep.certify(*CROSS).float_coef is certsep.certify(*CROSS).float_intercept is None
    joint = certsep.certify_joint([[0], [1], [3]], ["a", "b", "c"])
    assert ([[0], [1], [3]] @ joint.float_coef.T + joint.float_intercept).argmax(1).tolist() == [
        0,
        1,
        2,
    ]
    errors = certsep.fewest_errors([[0], [1], [2], [3], [4], [5], [6]], [0, 1, 0, 0, 1, 1, 1])
    assert (errors.float_coef.tolist(), errors.float_intercept) == ([1], -3.5)
    separation = certsep.detect_separation([[0], [0], [1]], [0, 1, 1])
    assert (separation.float_direction.tolist(), separation.float_intercept) == ([1], 0)


def test_an_overlap_is_listed_by_weight():
    found = certsep.certify(*CROSS)
    assert (found.rows, found.rows_by_weight) == ((0, 1, 2, 3), (0, 2, 3, 1))
    assert "heaviest first: rows 0, 2, 3, 1" in str(found)
    found.report("page", *CROSS)
    page = Path("page").read_text("utf-8")
    assert sorted(range(4), key=lambda row: page.index(f"<td>row {row}<")) == [0, 2, 3, 1]


def test_planar_data_is_drawn_with_its_plane_and_its_margin():
    frame = pd.DataFrame(SQUARE, columns=["across", EVIL])
    ax = certsep.certify(frame, LABELS).plot(frame, LABELS, ax=axes())
    (left, right), (first, second) = corners(ax, "margin"), corners(ax, "boundary")
    assert (left[:, 0].max(), right[:, 0].min()) == (0, 4)
    assert first[:, 0].max() == second[:, 0].min() == 2
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("across", EVIL)
    assert np.ptp(ax.get_xlim()) == pytest.approx(np.ptp(ax.get_ylim()))


def test_planar_overlap_is_drawn_with_its_hulls_and_their_common_point():
    X, y = [*CROSS[0], [1, 0.5], [4, 0]], [*CROSS[1], "a", "a"]
    ax = certsep.certify(X, y).plot(X, y, ax=axes())
    hulls = [set(map(tuple, each)) for each in corners(ax, "hull")]
    assert hulls == [{(0, 0), (4, 0), (4, 4)}, {(0, 2), (2, 0)}]
    [(a, b)] = ax.lines[-1].get_xydata()
    assert a + b == pytest.approx(2)
    assert a >= b >= 0


@pytest.mark.parametrize(("scale", "shift"), [(10**400, 0), (Fraction(1, 10**400), 0), (1, 10**30)])
def test_coordinates_beyond_floats_are_drawn_apart(scale, shift):
    X = [[cell * scale + shift for cell in row] for row in SQUARE]
    ax = certsep.certify(X, LABELS).plot(X, LABELS, ax=axes())
    left, right = corners(ax, "margin")
    assert (right[:, 0].min() - left[:, 0].max()) / np.ptp(ax.get_xlim()) == pytest.approx(4 / 7.7)


WIDE = np.c_[SQUARE, [1, 2, 3, 4, 5]]
MIXED, THREE = [EVIL, "b", "b", EVIL, "b"], [EVIL, "c", "b", "b", EVIL]
LINE = [[0], [1], [2], [3], [4]]
SMOOTH = certsep.Network.dense([([[1], [2]], [0, -1])], "sigmoid")
ANSWERS = {
    "planar": (certsep.certify, SQUARE, LABELS),
    "wide": (certsep.certify, WIDE, LABELS),
    "sparse": (certsep.certify, scipy.sparse.csr_array(WIDE), LABELS),
    "overlap": (certsep.certify, LINE, MIXED),
    "one point": (certsep.certify, [[1, 1]] * 5, MIXED),
    "irrational": (lambda X, y: certsep.certify(X, y, network=SMOOTH), LINE, MIXED, SMOOTH),
    "rest": (lambda X, y: certsep.certify_multiclass(X, y, "ovr")[EVIL], SQUARE, THREE),
    "joint": (certsep.certify_joint, WIDE, THREE),
    "joint planar": (certsep.certify_joint, SQUARE, THREE),
    "joint overlap": (certsep.certify_joint, LINE, THREE),
    "classifier": (lambda X, y: certsep.certify_classifier(([1, 0], -5), X, y), SQUARE, LABELS),
    "errors": (certsep.fewest_errors, LINE, MIXED),
    "constant": (certsep.fewest_errors, [[0]] * 5, MIXED),
    "regression": (certsep.detect_separation, SQUARE, LABELS),
    "no separation": (certsep.detect_separation, LINE, MIXED),
    "multinomial": (
        lambda X, y: certsep.detect_separation(X, y, family="multinomial"),
        LINE,
        THREE,
    ),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_every_answer_shows_itself_keeps_users_text_and_refuses_other_data(name):
    ask, X, y, *network = ANSWERS[name]
    result, headline = ask(X, y), str(ask(X, y)).split()[0]
    ax = result.plot(X, y, *network, ax=axes())
    ax.figure.draw_without_rendering()
    assert ax.get_title().startswith(headline)
    result.report("page", X, y, *network)
    page, card = Path("page").read_text("utf-8"), result._repr_html_()
    assert (f"<h1>{headline}" in page, f"<strong>{headline}" in card) == (True, True)
    assert ("&lt;script&gt;" in page, "<script" in page + card) == (True, False)
    assert len(card) < 2500
    for other in (y[1:] + y[:1], ["p", "q", "p", "q", "p"]):
        with pytest.raises(InputError, match="about other data"):
            result.report("page", X, other, *network)
    assert Path("page").read_text("utf-8") == page


def test_a_formula_and_counts_are_drawn_and_unknown_options_are_refused():
    frame = pd.DataFrame({"x": [0, 0, 1], "y": [2, 5, 0]})
    found = certsep.detect_separation("y ~ x", data=frame, family="poisson")
    ax = found.plot("y ~ x", data=frame, ax=axes())
    assert len(ax.collections[-1].get_offsets()) == len(found.separated_rows) == 1
    with pytest.raises(InputError, match="colour is no option"):
        found.plot("y ~ x", data=frame, colour="red")
    with pytest.raises(InputError, match="data is no option"):
        certsep.certify(*CROSS).plot(*CROSS, data=frame)


def test_a_short_witness_from_a_file_is_drawn():
    X, y = np.random.default_rng(0).normal(size=(60, 400)), np.arange(60) % 2
    certsep.certify(X, y).save("cert.json", version=2)
    ax = certsep.Certificate.load("cert.json").plot(X, y, ax=axes())
    assert abs(ax.collections[-1].get_offsets()[:, 0]).tolist() == pytest.approx(
        [1] * len(ax.collections[-1].get_offsets())
    )


def test_cells_are_drawn_as_errors_below_the_proved_one():
    X, y = LINE, [0, 0, 1, 1, 0]
    built = theory.sigmoid_classifier(X, y)
    *errors, bound = built.certificate.plot(X, y, built.network, ax=axes()).patches
    assert 0 < max(bar.get_width() for bar in errors) <= bound.get_width()
    assert "The network is within" in built.certificate._repr_html_()


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
def test_a_grid_stays_a_dictionary_and_has_a_frame_a_plot_and_a_page(scheme):
    X, y = scipy.sparse.csr_array([[0], [1], [3]]), [EVIL, "b", "c"]
    grid = certsep.certify_multiclass(X, y, scheme)
    assert isinstance(grid, dict)
    assert repr(grid) == repr(dict(grid))
    assert str(pickle.loads(pickle.dumps(grid))) == str(grid)
    frame = grid.to_frame()
    assert frame.task.tolist() == list(grid)
    assert frame.margin.fillna(0).tolist() == [float(each.margin or 0) for each in grid.values()]
    assert frame.cautions.tolist() == [tuple(each.cautions) for each in grid.values()]
    ax = grid.plot(ax=axes())
    ax.figure.draw_without_rendering()
    assert ax.texts[0].get_text() == "0.5†"
    grid.report("bare")
    grid.report("full", X, y)
    bare, full = (Path(path).read_text("utf-8") for path in ("bare", "full"))
    assert (bare.count("<svg"), full.count("<svg")) == (0, 3)
    assert "<script" not in bare + full + grid._repr_html_()
    with pytest.raises(InputError, match="about other data"):
        grid.report("full", 2 * X, y)
    grid.popitem()
    assert len(grid.to_frame()) == 2
    grid.clear()
    assert (str(grid), grid._repr_html_()) == ("{}", None)


def test_layers_draw_their_evidence_when_given_the_data():
    stored = {"first": WIDE, EVIL: np.array(SQUARE)}
    found = certsep.certify_layers(stored, LABELS)
    found.report("page", stored, LABELS)
    page = Path("page").read_text("utf-8")
    assert (page.count('class="band"'), page.count('class="planar"')) == (1, 1)
    assert "<script" not in page + found._repr_html_()
    title = found["first"][EVIL, "b"].plot(WIDE, LABELS, ax=axes()).get_title()
    assert title.endswith("stored floats of the activations\nCaution: few-points")
    with pytest.raises(InputError, match="about other data"):
        found.report("page", {"first": WIDE}, LABELS)


def test_an_audit_has_a_frame_a_plot_and_a_page():
    found = audit.audit_data(*CROSS, trials=0)
    frame = found.to_frame()
    assert frame.status.tolist() == [each.status for each in found.findings]
    drawn = [label.get_text() for label in found.plot(ax=axes()).get_yticklabels()]
    assert drawn == frame.dropna(subset=["bound", "achieved"]).statement.tolist()
    found.report("page")
    for text in (Path("page").read_text("utf-8"), found._repr_html_()):
        assert f"Audit of {len(frame)} statements: 0 violated" in text
