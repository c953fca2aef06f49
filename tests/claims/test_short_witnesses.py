"""A wide plane is named by its weights, and a large overlap is proved without an exact solve."""

import contextlib
import dataclasses
import json
import pickle
from fractions import Fraction
from pathlib import Path

import forged_fields
import numpy as np
import pytest
import scipy.sparse
from helpers import ROOT, as_document, assert_proved, failed_condition, python, run

import certsep
from certsep import checker
from certsep.claims.envelope import proof_of
from certsep.exact import linear, sparse_matrix
from certsep.exact.common_point import CommonPoint, NearInverse
from certsep.exact.gap import Gap
from certsep.search import support, tuning
from certsep.search.engines import wolfe
from certsep.search.euclidean import Face


def network_for(width, outputs):
    random = np.random.default_rng(1)
    layer = random.standard_normal((outputs, width)).astype("f4"), np.ones(outputs)
    return certsep.Network.dense([layer], "leaky_relu(0.125)")


def table(kind, n, d):
    """Random points with random labels, as X, y and a network."""
    random = np.random.default_rng(0)
    X, y = random.standard_normal((n, d)), np.arange(n) % 2
    if kind == "network":
        return X.astype("f4")[:, :14], y, network_for(14, d)
    if kind == "sparse":
        X = scipy.sparse.csr_array(np.c_[X * (random.random((n, d)) < 0.3), np.zeros((n, 3 * d))])
    elif kind == "fractions":
        X = np.frompyfunc(Fraction, 2, 1)(
            np.rint(100 * X).astype(int).astype(object), np.arange(1, n + 1).astype(object)[:, None]
        )
    elif kind == "idle columns":
        X = np.c_[X, X[:, 0], np.full(n, 7), np.zeros(n), -np.zeros(n)]
    elif kind == "scales":
        X = X * 4.0 ** random.integers(-3, 3, d) * 2.0**-600
    else:
        X = (50 * X).astype(kind)
    return X, y, None


KINDS = ["f4", "f8", "i2", "fractions", "idle columns", "scales", "sparse", "network"]


@pytest.fixture(autouse=True)
def small_sizes_count_as_large(monkeypatch):
    monkeypatch.setattr(tuning, "NEAR_INVERSE_ROWS", 10)
    monkeypatch.setattr(sparse_matrix, "_LARGE", 0, raising=False)


@contextlib.contextmanager
def nothing_written_out():
    bisector = Gap.bisector

    def only_for_display(gap, bits=None):
        assert bits, "the exact normal was written out"
        return bisector(gap, bits)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Gap, "bisector", only_for_display)
        patch.delattr(CommonPoint, "solve")
        patch.delattr(support, "common_point")
        yield


def the_long_way(X, y, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "WIDE_COLUMNS", 10**9)
        patch.setattr(tuning, "NEAR_INVERSE_ROWS", 10**9)
        cert = certsep.certify(X, y, **options)
    assert not proof_of(cert).witness.is_short
    return cert


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(12, 140), (70, 14)])
def test_a_short_witness_gives_what_a_long_one_does(shape, kind, fit_intercept, tmp_path):
    X, y, network = table(kind, *shape)
    original, options = X, {"network": network, "fit_intercept": fit_intercept}
    with nothing_written_out():
        cert = certsep.certify(X, y, **options)
        assert certsep.check(cert, X, y, network).margin == cert.margin
        assert failed_condition(as_document(cert, 2), X, y, network) is None
        copy = pickle.loads(pickle.dumps(cert))
        assert (copy, hash(copy), str(copy)) == (cert, hash(cert), str(cert))
    assert proof_of(cert).witness.is_short
    assert cert.separable == (shape[0] < shape[1])
    if not cert.separable:  # other rows may overlap too, so the long way is given only these
        X, y = X[list(cert.rows)], y[list(cert.rows)]
    long = the_long_way(X, y, **options)
    (original.data if kind == "sparse" else original)[:] = 1
    for each in (cert, copy):
        assert (each.margin, each.coef, each.intercept) == (long.margin, long.coef, long.intercept)
        assert list(each.weights.values()) == list(long.weights.values())
    assert as_document(cert)["witness"] == as_document(long)["witness"] | {"rows": list(cert.rows)}
    cert.save(tmp_path / "cert.json")
    assert cert == certsep.Certificate.load(tmp_path / "cert.json") == copy


def low_rank(n, d, offset=0.0):
    """Wide points of which few hold the margin, so that the float filter passes over the rest."""
    random = np.random.default_rng(0)
    Z = random.standard_normal((n, 3))
    Z[:, 0] += np.sign(Z[:, 0]) / 10
    return Z @ random.standard_normal((3, d)) + offset, Z[:, 0] > 0


@pytest.mark.parametrize("offset", [0, 1e6])
def test_rows_off_the_support_are_scored_too(offset):
    X, y = low_rank(260, 128, offset)
    cert = certsep.certify(X, y)
    assert proof_of(cert).witness.is_bisected
    assert len(cert.rows) < 10
    assert cert == the_long_way(X, y)
    assert failed_condition(as_document(cert, 2), X, y) is None


def test_a_support_that_misses_a_row_is_not_taken_for_the_best(monkeypatch):
    X, y = low_rank(300, 150)
    expected, start = certsep.certify(X, y), Face.__init__
    monkeypatch.setattr(Face, "__init__", lambda a, b, rows, c: start(a, b, rows[:-1], c))
    cert = certsep.certify(X, y)
    assert "pivoting" in cert.notes["rungs"][-1]
    assert proof_of(cert).witness.is_bisected
    assert cert == expected


def test_floats_confirm_a_large_overlap_without_an_exact_product(monkeypatch):
    X, y, _ = table("f8", 300, 80)
    with nothing_written_out():
        cert = certsep.certify(X, y)
    with monkeypatch.context() as patch:
        patch.delattr(linear, "multiply")
        patch.delattr(linear, "apply")
        assert not certsep.check(cert, X, y).separable
    assert failed_condition(as_document(cert), X, y) is None


def test_equations_that_are_not_square_are_solved_exactly():
    X, y, _ = table("i2", 70, 14)
    X = np.c_[X, X[:, 0] + X[:, 1]]
    cert = certsep.certify(X, y)
    assert not proof_of(cert).witness.is_short
    assert_proved(cert, X, y)


@pytest.mark.parametrize("lie", ["inverse", "weights", "rows"])
@pytest.mark.parametrize("shape", [(70, 14), (300, 80)])
def test_a_false_near_solution_changes_no_answer(shape, lie, monkeypatch):
    X, y, _ = table("f4", *shape)
    honest = support.near_common_point

    def lying(*arguments):
        for each in honest(*arguments):
            near = each.near_inverse
            lies = {
                "inverse": {"near_inverse": NearInverse.of(near.integers.T, near.places)},
                "weights": {"weights": each.weights[::-1]},
                "rows": {"rows": range(len(each.rows))},
            }
            yield dataclasses.replace(each, **lies[lie])

    monkeypatch.setattr(support, "near_common_point", lying)
    cert = certsep.certify(X, y)
    assert cert.notes["rungs"][-2:] == ["approximate inverse", "exact common point"]
    assert failed_condition(as_document(cert), X, y) is None


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("shape", [(12, 140), (70, 14)])
@pytest.mark.parametrize("flags", [[], ["--json"], ["--report", "report.html"]])
def test_the_command_writes_nothing_out_that_it_does_not_show(shape, flags):
    X, y, _ = table("f4", *shape)
    np.savez("data.npz", X=X, y=y)
    with nothing_written_out():
        assert run("certify", "data.npz", *flags).code == 0


SHORT = {"bisector": ((12, 140), "coef"), "near": ((70, 14), "weights")}


@pytest.mark.parametrize("kind", ["f4", "network"])
@pytest.mark.parametrize("witness", SHORT)
def test_a_file_of_version_2_needs_the_data_only_for_what_it_leaves_out(witness, kind, tmp_path):
    shape, left_out = SHORT[witness]
    X, y, network = table(kind, *shape)
    cert, path = certsep.certify(X, y, network=network), tmp_path / "cert.json"
    cert.save(path, version=2)
    bare = certsep.Certificate.load(path)
    assert (bare, str(bare), bare.rows) == (cert, str(cert), cert.rows)
    assert as_document(bare, 2) == as_document(cert, 2)
    assert as_document(bare, 2)["witness"]["kind"] == witness
    for other in {"coef", "weights"} - {left_out}:
        assert getattr(bare, other) == getattr(cert, other)
    for job in (lambda: getattr(bare, left_out), lambda: bare.save(tmp_path / "one.json")):
        with pytest.raises(certsep.InputError, match=r"Certificate.load\(path, X=X, y=y\)"):
            job()
    assert not (tmp_path / "one.json").exists()
    full = certsep.Certificate.load(path, X=X, y=y, network=network)
    assert (full.coef, full.intercept, full.weights) == (cert.coef, cert.intercept, cert.weights)
    assert as_document(full) == as_document(cert)
    with pytest.raises(certsep.InvalidCertificateError, match="digest"):
        certsep.Certificate.load(path, X=X + 1, y=y, network=network)
    with pytest.raises(certsep.InputError, match="both X and y"):
        certsep.Certificate.load(path, X=X)
    assert failed_condition(as_document(cert, 2) | {"version": 1}, X, y, network) == "form"


@pytest.mark.parametrize("version", [0, 3, True, 1.0, "2", None])
def test_an_unknown_version_is_refused(version, tmp_path):
    with pytest.raises(certsep.InputError, match="version must be 1 or 2"):
        certsep.certify([[0], [1]], [0, 1]).save(tmp_path / "c", version=version)


def test_version_2_holds_a_witness_of_version_1_unchanged():
    X, y = [[0], [1], [1]], [0, 0, 1]
    cert = certsep.certify(X, y)
    assert as_document(cert, 2) == as_document(cert) | {"version": 2}
    for each in (cert, certsep.detect_separation(X, y)):  # which would add its statuses' proof
        assert failed_condition(as_document(each) | {"version": 2}, X, y) is None


@pytest.mark.parametrize("condition", forged_fields.SHORT)
def test_a_forgery_is_rejected(condition):
    witness, forge = forged_fields.SHORT[condition]
    X, y, _ = table("f8", *SHORT[witness][0])
    forge(document := as_document(certsep.certify(X, y), 2))
    assert failed_condition(document, X, y) == condition


@pytest.mark.usefixtures("workspace")
def test_the_commands_write_and_confirm_version_2():
    X, _, _ = table("i2", 9, 140)
    lines = [",".join([*map(str, row), "abc"[k % 3]]) for k, row in enumerate(X)]
    Path("t.csv").write_text("\n".join([",".join(f"x{j}" for j in range(141)), *lines]))
    with nothing_written_out():
        assert run("certify", "t.csv", "-o", "two", "--format-version", 2).code == 0
        assert run("check", "two", "t.csv").out.count("Confirmed") == 3
    run("export", "t.csv", "--checker", "k1.py")
    run("export", "t.csv", "--checker", "k2.py", "--format-version", 2)
    assert "no part for ('separable', 'bisector')" in python("k1.py", "two", "t.csv").err
    assert python("-I", "-S", "k2.py", "two", "t.csv").out.count("Confirmed") == 3
    run("certify", "t.csv", "-o", "one")
    data = certsep.load_data("t.csv")
    assert certsep.Certificate.load("two", X=data.X, y=data.y) == certsep.Certificate.load("one")
    older = json.loads(Path("two").read_text()) | {"version": 1}
    assert failed_condition(older, data.X, data.y) == "form"


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("verb", "flag"), [("certify", "-o"), ("detect", "-o"), ("construct sigmoid", "--certificate")]
)
def test_every_verb_that_writes_a_certificate_takes_the_version(verb, flag):
    command = [*verb.split(), "data/corner.csv", "--format-version"]
    assert "--format-version needs" in run(*command, 2).err
    assert run(*command, 3, flag, "c").code == 2
    assert run(*command, 2, flag, "c").code == 0
    assert json.loads(Path("c").read_text())["version"] == 2
    assert certsep.Certificate.load("c").classes == ("no", "yes")


@pytest.mark.parametrize("name", ["bisector", "near", "bundle"])
def test_the_frozen_files_of_version_2_are_confirmed(name):
    cert, data = (ROOT / "tests/frozen/2" / name / each for each in ("cert.json", "points.csv"))
    assert f'"{name.replace("bundle", "bisector")}"' in cert.read_text()
    assert run("check", cert, data).code == 0
    assert checker.main([str(cert), str(data)]) == 0


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("density", [0.03, 1])
def test_the_vertex_scout_leaves_wolfes_method_little_to_do(density, fit_intercept, monkeypatch):
    X, y, _ = table("f4", 1100, 130)
    X *= np.random.default_rng(1).random(X.shape) < density
    X = X[(kept := X.any(axis=1))]
    added, add = [], wolfe._Face.add
    monkeypatch.setattr(tuning, "VERTEX_COLUMNS", 128)
    monkeypatch.setattr(wolfe._Face, "add", lambda face, row: added.append(row) or add(face, row))
    cert = certsep.certify(X, y[kept], fit_intercept=fit_intercept)
    assert "vertex for the verdict" in cert.notes["rungs"]
    assert len(added) < 5
    assert not certsep.check(cert, X, y[kept]).separable
