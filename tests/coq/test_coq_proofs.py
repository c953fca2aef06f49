"""Coq accepts the proofs and the exported files, and rejects a file that is edited to be false."""

import re
from decimal import Decimal
from fractions import Fraction

import pytest
from graphs import op, saved, weights
from helpers import run
from in_coq import AXIOMS_OF_THE_REALS, NEEDS_COQ, axioms_in, coqc, printed_by

import certsep
from certsep import theory
from certsep.coq.proved import MACHINE_CHECKED, SOURCES, source
from certsep.coq.syntax import decimal, listed, vector
from certsep.runtime.limits import MAX_COQ_BITS

pytestmark = NEEDS_COQ

GOLDEN = [
    ([[1, 0], [-1, 0]], [1, -1]),
    ([[1, 0], [-1, 0], [0, 1], [0, -1]], [1, 1, -1, -1]),
    ([[1, 0], [-1, 0], [0, 0]], [1, 1, -1]),
    ([[3], [2], [1]], [1, -1, 1]),
    ([[3, 4], [3, 4], [0, 4], [0, 0]], [1, 1, -1, 1]),
]


def test_nothing_rests_on_an_axiom_beyond_those_of_the_reals():
    text = "".join(map(source, SOURCES))
    names = re.findall(r"(?m)^(?:Theorem|Example) (\w+)", text)
    assert {*MACHINE_CHECKED.values(), "upper_sound", "claim_A_6_is_false"} < set(names)
    printed = printed_by(f"Definition all := ({', '.join(names)}). Print Assumptions all.")
    assert axioms_in(printed) <= AXIOMS_OF_THE_REALS


def test_algorithm_2_gives_the_weights_that_python_does():
    """The real-valued definition, which Theorem 2.3 is about, is what gets evaluated."""
    script = ""
    for X, y in GOLDEN:
        for method, gamma in (("closed-form", "paper"), ("closed-form", "sharp"), ("lp", "paper")):
            built = theory.relu_separator(X, y, method, gamma)
            [layer], sides = built.network.layers, {-1: "Negative", 1: "Positive"}
            data = listed(f"({sides[y[row]]}, {vector(X[row])})" for row in built.rows)
            pairs = zip(layer.weight, layer.bias, strict=True)
            neurons = listed(f"({vector(w)}, {decimal(b)})" for w, b in pairs)
            script += f"""
                Goal algorithm_2 (Q2R ({decimal(built.gamma)})) (points [] {data}%Q)
                  (neurons_of {neurons}%Q) = reals (map Qred {vector(built.readout)}%Q).
                Proof. rewrite algorithm_2_computes by reflexivity. now f_equal. Qed.
                Check tt."""
    assert printed_by(script).count("tt") == 15


def test_the_closed_form_gives_the_neurons_that_python_does():
    script = ""
    for X, y in GOLDEN:
        built, found = theory.relu_separator(X, y, "closed-form"), theory.geometry(X, y)
        [layer] = built.network.layers
        for row, w, b in zip(built.rows, layer.weight, layer.bias, strict=True):
            script += f"""
                Goal closed_form (sqrt {found.delta_squared}) {found.radius} {vector(X[row])} =
                  ({listed(map(str, w))}, {b}).
                Proof.
                  unfold closed_form. rewrite sqrt_sqrt by lra. simpl.
                  repeat (apply (f_equal2 pair) || apply (f_equal2 cons)); reflexivity || lra.
                Qed.
                Check tt."""
    assert printed_by(script).count("tt") == 16


def exported(folder, verb, *reading, options=()):
    """Prove a claim with the command, and export it."""
    cert, path = folder / "cert.json", folder / "claim.v"
    assert run(verb, *reading, *options, "-o", cert).code == 0
    result = run("export", *reading, "--certificate", cert, "--coq", path)
    assert result.code == 0, result.err
    return path


def assert_accepted(path):
    result = coqc(path)
    assert (result.code, result.err) == (0, "")
    assert axioms_in(result.out) <= AXIOMS_OF_THE_REALS


def assert_rejected_with(path, old, new):
    """The edited file must fail at its last step, and not for its syntax."""
    text = path.read_text("utf-8")
    assert text.count(old) == 1
    (edited := path.with_name("edited.v")).write_text(text.replace(old, new), "utf-8")
    result = coqc(edited)
    assert result.code != 0
    assert re.search(r'"true = true"\s+while it is expected to have type\s+"Proofs\.', result.err)


def test_an_exact_margin_and_its_edits(workspace):
    path = exported(workspace, "certify", "data/corner.csv")
    assert_accepted(path)
    assert_rejected_with(path, "(1 # 32)", "(1000000000001 # 32000000000000)")
    assert_rejected_with(path, "(1 # 32)", "(999999999999 # 32000000000000)")
    assert_rejected_with(path, "[1; 1.5]", "[1; 1.4999999999999999999999]")
    assert_rejected_with(path, "(Negative, [2; 2])", "(Positive, [2; 2])")


def test_an_overlap_and_its_edit(workspace):
    (workspace / "touch.csv").write_text('x,y\n0,"a *) ""\u202e"\n0.1,(* b\n0.1,"a *) ""\u202e"\n')
    path = exported(workspace, "certify", "touch.csv")
    assert_accepted(path)
    assert_rejected_with(path, "(Positive, [0.1])", "(Positive, [0.09999999999999999999999])")


def test_a_regression_and_its_edit(workspace):
    (workspace / "counts.csv").write_text("dose,s,f\n0,1,2\n0,0,1\n1,3,0\n")
    counts = ["--successes", "s", "--failures", "f"]
    path = exported(workspace, "detect", "counts.csv", options=counts)
    assert_accepted(path)
    assert_rejected_with(path, "(Positive, [1])", "(Positive, [0])")


def test_a_joint_margin_and_its_edit(workspace):
    (workspace / "row.csv").write_text("x,y\n-1,a\n0,b\n1,c\n")
    path = exported(workspace, "certify", "row.csv", options=["--scheme", "joint"])
    assert "(joint_margin 3 AnyPlane (points [] data)) (1 # 16)." in path.read_text("utf-8")
    assert_accepted(path)
    assert_rejected_with(path, "(2%nat, [1])", "(2%nat, [1.0000000001])")


def test_iris_has_no_argmax_layer(workspace):
    path = exported(workspace, "certify", "data/iris.csv", options=["--scheme", "joint"])
    assert ": ~ jointly_separable 3 AnyPlane" in path.read_text("utf-8")
    assert_accepted(path)


def test_the_rings_after_their_compact_layer(workspace):
    run("construct", "relu", "data/three_rings.csv", "--method", "compact", "-o", "net.npz")
    assert_accepted(exported(workspace, "certify", "data/three_rings.csv", "--network", "net.npz"))


def test_an_onnx_model_with_a_scaling_and_each_activation(workspace):
    steps = [op("Mul", weights(2)), op("MatMul", weights(2, 4)), op("LeakyRelu", alpha=0.1)]
    steps += [op("Gemm", weights(4, 5), weights(5)), op("Relu"), op("MatMul", weights(5, 3))]
    model = saved(workspace, [None, 2], *steps)
    assert_accepted(exported(workspace, "certify", "data/cross.csv", "--network", model))


def test_a_bundle_in_another_norm_through_the_origin(workspace):
    options = ["--norm", "1", "--no-intercept", "--scheme", "ovr"]
    path = exported(workspace, "certify", "data/iris.csv", options=options)
    assert path.read_text("utf-8").count("Theorem certified_") == 3
    assert_accepted(path)


def test_the_counterexample_to_claim_a_6_and_an_edit_of_its_layer(workspace):
    (workspace / "three.csv").write_text("u,v,label\n0,1,1\n1,0,0\n0,0,1\n")
    W, b = [[0, 1 / 8], [1 / 8, 100], [0, 1 / 16]], [-1 / 16, -1 / 16, 1 / 16]
    certsep.Network.dense([(W, b)]).save("net.npz")
    path = exported(workspace, "certify", "three.csv", "--network", "net.npz")
    top, bottom = re.findall(r"\((\d+) # (\d+)\)", path.read_text("utf-8"))[-1]
    promised = theory.random_margin_bound(gamma="1/16", n_points=3, radius=1).squared
    assert Fraction(int(top), int(bottom)) < promised
    assert_accepted(path)
    assert_rejected_with(path, "[0.125; 100]", "[0.125; 1]")


@pytest.mark.parametrize(("bits", "width"), [(MAX_COQ_BITS, 1), (2, 5000)])
def test_the_longest_number_and_a_wide_row_fit_coqs_stack(workspace, bits, width):
    first, zeros = Decimal(1 - 2**bits), ",0" * (width - 1)
    (workspace / "deep.csv").write_text(f"{first}{zeros},a\n0{zeros},a\n1{zeros},b\n")
    assert_accepted(exported(workspace, "certify", "deep.csv", "--no-header"))
