"""`certify_layers` and ``--layer all``: answers, words, files, and the shared evaluation."""

import collections
import json
import math
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, python, run, run_copied_checker
from matplotlib.figure import Figure

import certsep
from certsep import InputError, Network, UndecidedError, certify_layers
from certsep.claims.separability import tasks
from certsep.claims.stored import CAVEAT
from certsep.exact.convert import as_matrix
from certsep.network.ops.affine import Affine
from certsep.network.recording import Activations
from certsep.network.shared import SharedEvaluation

pytestmark = pytest.mark.usefixtures("workspace")

# The absolute value parts the classes, a zero weight merges them, and a bias keeps them merged.
X, Y = [[-3], [-1], [0], [1], [3]], ["c", "b", "a", "b", "c"]
FOLD = [([[1], [-1]], [0, 0]), ([[1, 1]], [0])]
NETWORK, MERGING = Network.dense(FOLD), Network.dense([*FOLD, ([[0]], [1])])
FILES = ["line.csv", "--network", "net.npz"]


def write_files(network=NETWORK):
    network.save("net.npz")
    Path("line.csv").write_text(
        "x,label\n" + "".join(f"{x},{y}\n" for [x], y in zip(X, Y, strict=True))
    )


def blobs(activation="relu"):
    """Four classes, on enough cells that the verifier filters in floats too."""
    rng = np.random.default_rng(0)
    y = np.arange(240) % 4
    points = rng.normal(size=(240, 8)) + 8 * np.eye(8)[y]
    shapes = [(24, 8), (20, 24), (12, 20)]
    layers = [(rng.normal(size=s) / 4, rng.normal(size=s[0])) for s in shapes]
    return points, y, Network.dense(layers, activation)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("scheme", ["ovo", "ovr", "joint"])
def test_each_answer_is_that_of_the_question_asked_alone(scheme, activation):
    points, y, network = blobs(activation)
    result = certify_layers(points, y, network, scheme)
    assert list(result) == [0, 1, 2, 3]
    assert len(result[0]) == {"ovo": 6, "ovr": 4, "joint": 1}[scheme]
    for layer, found in result.items():
        for certificate in found.values():
            certsep.check(certificate, points, y, network[:layer])
        task, ours = next(iter(found.items()))
        if scheme == "joint":
            alone = certsep.certify_joint(points, y, network=network[:layer])
        else:
            rows = np.isin(y, task) | (scheme == "ovr")
            alone = certsep.certify(points[rows], y[rows] == 0, network=network[:layer])
        assert ours.margin.lower_squared <= alone.margin.upper_squared
        assert alone.margin.lower_squared <= ours.margin.upper_squared
        assert ours.margin.is_exact == alone.margin.is_exact


def test_no_row_passes_a_layer_twice_for_the_search_or_for_the_verifier(monkeypatch):
    in_floats, exactly = collections.Counter(), collections.Counter()
    estimate, enclose = Affine.estimate, Affine.enclose

    def counted_estimate(self, near):
        in_floats[self.weight.n_rows] += len(near.values)
        return estimate(self, near)

    def counted_enclose(self, box, precision):
        exactly.update((self.weight.n_rows, *row) for row in box.low.tolist())
        return enclose(self, box, precision=precision)

    monkeypatch.setattr(Affine, "estimate", counted_estimate)
    monkeypatch.setattr(Affine, "enclose", counted_enclose)
    certify_layers(*blobs())
    assert in_floats == {24: 2 * 240, 20: 2 * 240, 12: 2 * 240}
    first_layer = [n for (width, *row), n in exactly.items() if width == 24 and any(row)]
    assert max(first_layer) == 2


def test_the_verifier_takes_nothing_from_the_searchs_evaluation(monkeypatch):
    made = []

    def false_for_the_search(network, points, groups):
        made.append(network)
        doubled = as_matrix(2 * np.array(X), "X")
        return SharedEvaluation(network, doubled if len(made) == 1 else points, groups)

    monkeypatch.setattr(tasks, "SharedEvaluation", false_for_the_search)
    with pytest.raises(RuntimeError, match="a certificate that it rejects"):
        certify_layers(X, Y, NETWORK)


def test_a_column_that_is_constant_in_each_class_may_still_part_them():
    points = [[k % 3, k] for k in range(9)]
    network = Network.dense([([[2**-80, 0], [0, 1], [0, 0]], [1, 0, 0.1])])
    result = certify_layers(points, [k % 3 for k in range(9)], network, layers=[1])
    assert [each.separable for each in result[1].values()] == [True] * 3
    shared = SharedEvaluation(network, as_matrix(points, "X"), np.arange(9) % 3)
    assert shared.cut(network, np.arange(9)).estimate(0).varies.tolist() == [True, True, False]
    assert shared.cut(Network.dense([([[1, 1]], [0])]), np.arange(9)) is None


@pytest.mark.parametrize(
    ("network", "how", "first", "verdict"),
    [
        (NETWORK, {}, 1, "Separable from layer 1 on."),
        (NETWORK, {"scheme": "joint"}, 1, "Separable by one argmax layer from layer 1 on."),
        (NETWORK, {"scheme": "ovr"}, None, "At no layer are all the classes separable."),
        (MERGING, {}, None, "Separable only at layers 1, 2."),
        (
            MERGING,
            {"layers": [2, "input"]},
            2,
            "Separable from layer 2 on, of the 2 layers asked about.",
        ),
        (NETWORK, {"time_limit": 0}, None, "At no layer are all the classes proved separable."),
    ],
)
def test_the_answer_leads_with_where_the_classes_are_separable(network, how, first, verdict):
    result = certify_layers(X, Y, network, **how)
    assert (result.separable_from, str(result).split("\n")[0]) == (first, verdict)
    assert CAVEAT not in str(result)


def test_separability_that_comes_and_goes_is_told_in_full():
    parted, merged = [[0], [1]], [[0], [0]]
    result = certify_layers({"a": parted, "b": merged, "c": parted}, [0, 1])
    assert str(result).startswith("Separable from layer c on, and also at layer a.\n")
    assert str(certify_layers({"b": merged}, [0, 1])).startswith("Not separable at any layer.")
    assert str(certify_layers(parted, [0, 1], NETWORK)).startswith("Separable from the input on.")


def test_the_result_is_a_mapping_that_pickles():
    result = certify_layers(X, Y, NETWORK)
    assert result["layer2"]["a", "c"] is result[2]["a", "c"]
    assert float(result["layer2"]["a", "c"].margin) == 1.5
    assert not any(key in result for key in (3, -1, True, "layer3", 1.0))
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    with ThreadPoolExecutor(2) as executor:
        assert certify_layers(X, Y, NETWORK, executor=executor) == result


def test_an_undecided_question_cannot_be_overlooked():
    result = certify_layers(X, Y, NETWORK, "joint", time_limit=0)
    assert result.undecided == ((0, "joint"), (1, "joint"), (2, "joint"))
    assert "joint" in result[1]
    with pytest.raises(UndecidedError, match="for 'joint'"):
        list(result[1].values())
    with pytest.raises(InputError, match="nothing to save"):
        result.save("all")
    assert [text.get_text() for text in result.plot(Figure().subplots()).texts] == ["?"] * 3


def test_the_frame_and_the_plots_show_the_margin_over_the_radius():
    result = certify_layers(X, Y, NETWORK)
    frame = result.to_frame()
    assert frame.verdict.tolist() == ["inseparable"] * 3 + ["separable"] * 6
    last = frame[frame.layer == 2]
    assert last.margin.tolist() == [0.5, 1.5, 1]
    radii = [float(each.notes["radius"]) for each in result[2].values()]
    assert last.relative_margin.tolist() == pytest.approx((last.margin / radii).tolist())
    ax = result.plot(Figure().subplots())
    least = ax.lines[-1].get_ydata()
    assert math.isnan(least[0])
    assert 10 ** least[2] == pytest.approx(last.relative_margin.min())
    assert [text.get_text() for text in ax.texts] == ["3"]
    result.report("page")
    page = Path("page").read_text("utf-8")
    assert "<h1>Separable from layer 1 on.</h1>" in page
    assert len(re.findall('<circle[^>]*class="least"', page)) == 2


def test_named_activations_say_that_they_are_stored_floats_and_their_names_stay_text():
    name = "<b>$\\x$</b>"
    result = certify_layers({"in": X, name: NETWORK(X)}, Y)
    assert (list(result), result.separable_from) == (["in", name], name)
    result.report("page")
    certificate = result[name]["a", "b"]
    certificate.save("one")
    page = Path("page").read_text("utf-8")
    assert all(CAVEAT in str(each) for each in (result, page, certsep.Certificate.load("one")))
    assert "<b>" not in page
    assert json.loads(Path("one").read_text())["notes"]["stored_activations"] is True
    assert result.to_frame().stored_activations.all()
    ax = result.plot(Figure().subplots())
    ax.figure.savefig("plot.png", dpi=20)
    assert "stored floats" in ax.get_title()
    with pytest.raises(InputError, match="a bundle is about one table"):
        result.save("all")


@pytest.mark.parametrize(
    "ask",
    [
        certsep.certify,
        certsep.certify_joint,
        certsep.fewest_errors,
        lambda points, y: certsep.certify_multiclass(points, y)[0, 1],
        lambda points, y: certsep.certify_sets(points[:1], points[1:]),
        lambda points, y: certsep.certify_classifier(([1], -0.5), points, y),
        lambda points, y: certify_layers(points, y, NETWORK),
    ],
)
def test_every_answer_about_recorded_activations_says_so(ask):
    plain = np.array([[0.0], [1.0]])
    found = ask(plain.view(Activations), [0, 1])
    assert CAVEAT in str(found)
    assert "stored activations" in repr(found)
    assert "stored" not in str(found := ask(plain, [0, 1])) + repr(found)


@pytest.mark.parametrize(
    ("points", "how", "message"),
    [
        (X, {}, "give a network"),
        ({"a": X}, {"network": NETWORK}, "not both"),
        ({}, {}, "no activations"),
        ({1: X}, {}, "must be text"),
        ({"a": X, "b": X[1:]}, {}, r"X\['b'\] has 4 rows but X\['a'\] has 5"),
        ({"a": X, "b": [[math.nan]] * 5}, {}, r"X\['b'\], row 0, column 0"),
        ({"a": X}, {"layers": [0]}, "there is no layer 0; the layers are 'a'$"),
        (X, {"network": NETWORK, "layers": [3]}, "numbered from 0 to 2"),
        ({"a": X}, {"layers": []}, "layers is empty"),
        ({"a": X}, {"scheme": "all"}, "one of ovo, ovr, joint"),
        ({"a": X}, {"scheme": "joint", "norm": 1}, "norm 2 only"),
    ],
)
def test_bad_input_is_refused(points, how, message):
    with pytest.raises(InputError, match=message):
        certify_layers(points, Y, **how)


@pytest.mark.parametrize("scheme", ["ovo", "joint"])
def test_the_command_gives_the_same_answer_and_a_bundle_that_both_verifiers_confirm(scheme):
    write_files()
    result, flags = certify_layers(X, Y, NETWORK, scheme), ["--layer", "all", "--scheme", scheme]
    printed = run("certify", *FILES, *flags, "-o", "all", "--report", "page").out
    assert printed.split("\n")[:2] == str(result).split("\n")[:2]
    assert "relative margin by depth" in Path("page").read_text("utf-8")
    record = json.loads(run("certify", *FILES, *flags, "--json").out)
    assert (record["separable_from"], record["results"][0]["separable"]) == (1, False)
    run("export", *FILES, "--layer", "all", "-o", "p")
    result.save("ours")
    for path in ("all", "ours"):
        for checked in (run("check", path, *FILES), run_copied_checker(path, "p")):
            assert (checked.code, checked.out.count("Confirmed")) == (0, 3 * len(result[0]))
        loaded = certsep.Certificate.load(path, X=X, y=Y, network=NETWORK)
        assert {each.margin for each in loaded} >= {each.margin for each in result[2].values()}


def test_a_frozen_bundle_of_joint_claims_is_still_confirmed():
    write_files()
    run("export", *FILES, "--format-version", 2, "-o", "p", "--checker", "small.py")
    frozen = ROOT / "tests/frozen/2/depth/joint-bundle.json"
    for checked in (run("check", frozen, *FILES), python("-I", "-S", "small.py", frozen, "p")):
        assert (checked.code, checked.out.count("Confirmed")) == (0, 3)
        assert "all classes at once" in checked.out or "3 of 3 classes at once" in checked.out


@pytest.mark.parametrize(
    ("forge", "condition"),
    [
        (lambda bundle, _: bundle["certificates"][1].update(layers=2), "digest"),
        (lambda bundle, _: bundle.update(version=1), "form"),
        (lambda bundle, pairs: bundle["certificates"].append(pairs["certificates"][0]), "form"),
    ],
)
def test_a_false_bundle_of_joint_claims_is_rejected(forge, condition):
    write_files()
    run("export", *FILES, "--layer", "all", "-o", "p")
    for scheme in ("joint", "ovo"):
        certify_layers(X, Y, NETWORK, scheme).save(scheme)
    bundle, pairs = (json.loads(Path(name).read_text()) for name in ("joint", "ovo"))
    forge(bundle, pairs)
    Path("forged").write_text(json.dumps(bundle))
    for checked in (run("check", "forged", *FILES), run_copied_checker("forged", "p")):
        assert checked.out.startswith(f"Rejected. {condition}")
    with pytest.raises(certsep.InvalidCertificateError, match=condition):
        certsep.Certificate.load("forged", X=X, y=Y, network=NETWORK)
