"""What only large problems use: passes in place, limbs, lifting, scouts and sparse storage."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORMS,
    as_document,
    assert_proved,
    dot,
    failed_condition,
    gaussian,
    run,
    run_copied_checker,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from stored_tables import assert_error_bound_holds, assert_lowest_is_exact, tables

import certsep
from certsep.exact import lifting, limbs, linear, scaling, sparse_matrix, square_solve
from certsep.exact.float_rows import float_rows
from certsep.exact.matrix import Matrix
from certsep.exact.scaling import view_of
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.runtime import limits
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.tables.dataset import details_of


@pytest.fixture
def _everything_is_large(monkeypatch):
    monkeypatch.setattr(scaling, "_LARGE", 0)


def is_in_place(table, shift=True):
    return view_of(Matrix(table), shift=shift)._cells is table


@given(tables(), st.booleans(), st.data())
def test_a_pass_in_place_never_hides_the_lowest_row(table, shift, data):
    entries = st.builds(lambda m, e: m << e, st.integers(), st.sampled_from([0, 30, 140, 1100]))
    direction = [data.draw(entries) for _ in table.T]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scaling, "_LARGE", 0)
        assert_error_bound_holds(table, direction, shift)
        assert_lowest_is_exact(table, direction, shift)


@pytest.mark.usefixtures("_everything_is_large")
@pytest.mark.parametrize(("dtype", "bits"), [("f4", 17), ("f8", 46)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("top", [-39, 0, 33])
def test_cancellation_in_place(dtype, bits, order, top):
    rng = np.random.default_rng(0)
    whole, normal = rng.integers(-(2**bits), 2**bits, (200, 40)), rng.choice([-3, -1, 1, 3], 40)
    whole[:, -1] = 0
    whole[:, -1], normal[-1] = rng.integers(-1, 2, 200) - whole @ normal, 1
    table = np.ldexp(whole.astype(float), top - bits).astype(dtype, order=order)
    assert is_in_place(table)
    direction = [value * 3**200 + k for k, value in enumerate(normal.tolist())]
    for shift in (True, False):
        assert_error_bound_holds(table, direction, shift)
        assert_lowest_is_exact(table, direction, shift)


@pytest.mark.usefixtures("_everything_is_large")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_subnormals_decide_a_tie_in_place(dtype):
    table = np.zeros((60, 2), dtype=dtype)
    table[:, 0] = np.arange(60) % 7 - 3
    table[10:, 1] = np.resize([1, -1], 50)
    table[:10, 1] = np.finfo(dtype).smallest_subnormal * np.arange(10, 0, -1)
    assert is_in_place(table)
    for direction in ([0, 1], [1, 2**1200], [2**1200, -1], [2**140, 1]):
        assert_error_bound_holds(table, direction, True)
        assert_lowest_is_exact(table, direction, True)


@pytest.mark.usefixtures("_everything_is_large")
@pytest.mark.parametrize(("factor", "offset"), [(5e37, 0), (1e-42, 0), (1, 1e6)])
def test_float32_that_would_overflow_vanish_or_drown_is_copied(factor, offset):
    X, y = gaussian(60, 3, gap=0.5)
    X = (X * factor + offset).astype("f4")
    assert not is_in_place(X)
    assert_proved(certsep.certify(X, y), X, y)


@given(tables().filter(lambda table: table.dtype in ("f2", "f4")))
def test_short_floats_give_the_same_integers_as_long_ones(table):
    top = Matrix(table)._top_exponent
    short, long = float_rows(table, top), float_rows(table.astype("f8"), top)
    assert (short[0].tolist(), short[1]) == (long[0].tolist(), long[1])


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8", "u8"])
@pytest.mark.parametrize("bits", [1, 15, 16, 17, 63, 64, 1000])
def test_limbs_multiply_the_extremes_exactly(dtype, bits):
    rng, ends = np.random.default_rng(bits), np.iinfo(dtype)
    left = rng.choice(np.array([ends.min, ends.max, 1], dtype=dtype), (70, 300))
    left[0], left[1] = ends.min, ends.max
    right = rng.choice(linear.objects([2**bits - 1, 1 - 2**bits, -(2 ** (bits - 1))]), (300, 2))
    right[:, 0] = 2**bits - 1
    product = limbs.product(left, right, linear.bit_length(left), bits)
    assert product.tolist() == (left.astype(object) @ right).tolist()


@pytest.mark.parametrize("width", [8, 16, 21, 24])
@pytest.mark.parametrize("shape", [(1, 4), (2, 400), (3, 101), (5, 400), (301, 4)])
def test_limbs_of_either_sign_are_joined_exactly(width, shape):
    table = np.random.default_rng(width).integers(-(2**62) + 1, 2**62, shape)
    table[:, 0], table[:, 1], table[:, 2], table[0, 2] = 2**62 - 1, 1 - 2**62, 0, -1
    powers = linear.objects([1 << width * place for place in range(len(table))])
    assert limbs.join(table, width) == list(powers @ table.astype(object))


@pytest.mark.parametrize("n_terms", [31, 32, 511, 512, 2047])
@pytest.mark.parametrize("bits", [20, 21, 22, 23, 24, 42, 46, 48])
def test_sums_of_the_longest_limbs_stay_exact(n_terms, bits):
    rows = np.full((3, n_terms), 2**bits - 1)
    rows[1] *= -1
    rows[2, 0] = 2
    products = (rows.astype(object) @ rows.T).tolist()
    assert limbs.gram(rows, bits, Deadline()).tolist() == products
    assert limbs.product(rows.astype("f8"), rows.T, bits, bits).tolist() == products


def test_a_product_with_many_long_results_is_taken_in_parts():
    left, right = np.arange(-900, 900).reshape(-1, 3), linear.objects([[3**14000], [-1], [7]])
    product = limbs.product(left, right, 10, linear.bit_length(right))
    assert product.tolist() == (left.astype(object) @ right).tolist()


@pytest.mark.parametrize("spread", [0, 40])
@pytest.mark.parametrize("bits", [1, 30, 120])
@pytest.mark.parametrize("size", [1, 2, 25])
def test_lifting_agrees_with_flint(size, bits, spread):
    rng = np.random.default_rng(size)
    draws = [int.from_bytes(rng.bytes(16)) >> 127 - bits for _ in range(size * size)]
    matrix = linear.objects(draws).reshape(size, size) - 2**bits + 5 * np.eye(size, dtype=int)
    down, across = rng.integers(0, spread + 1, (2, size)).astype(object)
    matrix, right = matrix << down[:, None] + across, rng.integers(1, 99, size).tolist()
    numerators, denominator = lifting.solve(matrix, linear.objects(right), Deadline())
    expected, common = square_solve.solve(matrix.ravel().tolist(), right, None)
    assert [Fraction(n, denominator) for n in numerators] == [Fraction(n, common) for n in expected]


@pytest.mark.parametrize("corner", [0, 1])
def test_what_floats_cannot_lift_goes_to_flint(corner, monkeypatch):
    monkeypatch.setattr(linear, "_LIFTED_FROM", 0)
    matrix = linear.objects([[2**80, 2**80], [2**80, 2**80 + corner]])
    assert lifting.solve(matrix, linear.objects([1, 2]), Deadline()) is None
    if corner:
        numerators, denominator = linear.solve(matrix, [1, 2], Deadline())
        assert [dot(row, numerators) / denominator for row in matrix] == [1, 2]
    else:
        with pytest.raises(ZeroDivisionError):
            linear.solve(matrix, [1, 2], Deadline())


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("factored", [0, 2500])
def test_newton_leads_to_the_same_margin(fit_intercept, factored, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_FACTORED", factored)
    monkeypatch.setattr(tuning, "EASY_ERRORS", 0)
    X, y = gaussian(1100, 128, gap=0.5)
    X, options = np.rint(8 * X).astype("i1"), {"fit_intercept": fit_intercept}
    cert = certsep.certify(X, y, **options)
    assert "newton for the margin" in cert.notes["rungs"]
    assert not any("pivoting" in step or "failed" in step for step in cert.notes["rungs"])
    assert cert.margin == certsep.certify(X, y, solver="highs", **options).margin
    y[::4] ^= True
    assert not certsep.certify(X, y, **options).separable


def test_a_wide_table_of_float32():
    X, y = gaussian(30, 2500)
    cert = certsep.certify(X := X.astype("f4"), y)
    assert cert.margin.is_exact
    assert cert.margin == certsep.certify(X.astype(">f8"), y).margin
    radius = np.linalg.norm(X - X.mean(axis=0), axis=1).max()
    assert float(cert.notes["radius"]) == pytest.approx(radius, rel=1e-5)


@pytest.fixture
def _everything_is_sparse(monkeypatch):
    monkeypatch.setattr(sparse_matrix, "_LARGE", 0)
    monkeypatch.setattr(sparse_matrix, "_THIN", 0)


def documents(n, d, dtype="f8"):
    X = sparse.random_array(
        (n, d), density=12 / d, random_state=np.random.default_rng(0), format="csr"
    )
    X.data = X.data * 64
    return X.astype(dtype), np.random.default_rng(0).integers(0, 2, n)


@pytest.mark.usefixtures("_everything_is_sparse")
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("n", [20, 90])
def test_sparse_storage_changes_no_answer(dtype, norm, n):
    X, y = documents(n, 24, dtype)
    cert = certsep.certify(X.tocsc(), y, norm=norm)
    assert cert.margin == certsep.certify(X.toarray(), y, norm=norm).margin
    assert failed_condition(as_document(cert), X, y) is None
    assert certsep.check(cert, X.toarray(), y).separable == (n == 20)


@pytest.mark.usefixtures("_everything_is_sparse")
def test_a_sparse_table_is_decided_without_being_made_dense(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 10**6)
    X, y = documents(1500, 6000, "i8")
    cert = certsep.certify(X, y)
    assert cert.margin.upper_squared / cert.margin.lower_squared - 1 < 1e-9
    assert certsep.check(cert, X, y).separable
    with pytest.raises(certsep.UndecidedError, match="made dense") as caught:
        certsep.certify(X, y, margin="exact")
    assert caught.value.partial.certificate.margin == cert.margin
    a, b = np.flatnonzero(y)[:2]
    overlap = certsep.certify(sparse.vstack([2 * X, X[[a]] + X[[b]]]), np.r_[y, 0])
    assert dict(overlap.weights) == {a: 0.5, b: 0.5, 1500: 1}


@pytest.mark.usefixtures("_everything_is_sparse", "workspace")
def test_a_libsvm_file_stays_sparse(monkeypatch):
    lines = [f"{k % 2} {k + 1}:0.{k + 1:019} {k + 2}:1.5 900:-2\n" for k in range(30)]
    Path("a.svm").write_text("".join(lines))
    data = certsep.load_data("a.svm")
    assert isinstance(details_of(data).points, SparseMatrix)
    assert run("certify", "a.svm", "-o", "c", "--report", "r.html").code == 0
    run("export", "a.svm", "-o", "p")
    assert run_copied_checker("c", "p").code == 0
    assert certsep.check(certsep.Certificate.load("c"), data.X, data.y).separable


@pytest.mark.parametrize("bits", [3, 45, 100])
def test_lifting_a_symmetric_system_whose_parts_have_other_denominators(bits):
    rng = np.random.default_rng(bits)
    rows = linear.objects([int.from_bytes(rng.bytes(16)) >> 128 - bits for _ in range(40 * 60)])
    rows = rows.reshape(40, 60) - 2 ** (bits - 1)
    for coupling in (1, 0):  # without it, right @ x says nothing of the second block
        matrix = rows @ rows.T
        matrix[:20, 20:] *= coupling
        matrix[20:, :20] *= coupling
        matrix[20:, 20:] *= 2 * coupling - 1
        numerators, denominator = lifting.solve(matrix, linear.objects([1] * 40), Deadline())
        assert linear.apply(matrix, numerators) == [denominator] * 40


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8"])
@pytest.mark.parametrize("spread", [0, 8, 55, 120])
def test_floats_are_multiplied_exactly_through_their_limbs(dtype, spread):
    rng, spread = np.random.default_rng(spread), min(spread, np.finfo(dtype).maxexp - 4)
    table = np.ldexp(rng.normal(size=(30, 40)), rng.integers(-spread, 1, (30, 40))).astype(dtype)
    table[rng.random(table.shape) < 0.2] = 0
    matrix, vector = Matrix(table), [int(k) * 3**150 + 1 for k in rng.integers(-9, 9, 40)]
    products = [Fraction(*each) * matrix.unit for each in matrix.dot(range(30), vector, Deadline())]
    assert products == [dot(row, vector) for row in table.tolist()]
    sums, unit = matrix.combine(range(30), vector[:30])
    assert [value * unit for value in sums] == [dot(each, vector[:30]) for each in table.T.tolist()]


def test_rows_that_floats_take_for_independent_are_not_selected():
    rows = np.random.default_rng(0).integers(-(2**60), 2**60, (30, 30)).astype(object)
    assert linear.independent_columns(rows) == list(range(30))
    rows[:, 29] = 3 * rows[:, 0] - rows[:, 1]
    assert linear.independent_columns(rows) == list(range(29))
