"""Graphs: their layers and names, their files of version 2, and the command."""

import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import X, by_runtime, model, op, saved
from graphs import weights as W
from helpers import FROZEN, as_document, exported, failed_condition, run, run_copied_checker
from random_graphs import ints

import certsep
from certsep import InputError, Network, checker
from certsep.claims.digest import network_digest
from certsep.claims.problem_file import rules_needed
from certsep.trusted.amalgamation import PARTS

RELU, Y = op("Relu"), [0, 1, 0, 1]
CONV = op("Conv", W(2, 2, 2), W(2), pads=[1, 0])
NORM = op("BatchNormalization", *W(3, 2), W(2) ** 2)
RESIDUAL = CONV, RELU, CONV, RELU, CONV, op("Add", X, "t2"), RELU, op("GlobalAveragePool")


def test_layers_before_a_skip_keep_their_numbers_and_digests(tmp_path):
    chain = Network.load(saved(tmp_path, ["N", 2, 3], *RESIDUAL[:5]))
    network = Network.load(saved(tmp_path, ["N", 2, 3], *RESIDUAL))
    assert network_digest(network[:3], 6) == network_digest(chain, 6)
    assert network.names == ("t2", "t4", "t5", "t7", "t8")
    assert repr(network.layers[3]) == "<graph 6 -> 6, Add Relu>"
    assert pickle.loads(pickle.dumps(network)) == network
    with pytest.raises(InputError, match="from before that slice"):
        network[3:]
    with pytest.raises(InputError, match="no single matrix"):
        _ = network.layers[3].weight


def test_every_tensor_can_be_a_cut(tmp_path):
    steps = (
        op("Sub", W(3)),
        CONV,
        op("Transpose", perm=[0, 2, 1]),
        RELU,
        op("Div", W(2)),
        op("Flatten"),
    )
    network = Network.load(saved(tmp_path, ["N", 2, 3], *steps, op("Gemm", W(6, 2)), NORM, RELU))
    network.save(tmp_path / "copy.npz", version=2)
    assert len(network.until("t0")) == 0
    for k in range(1, 7):
        expected = by_runtime(saved(tmp_path, ["N", 2, 3], *steps[:k]), W(3, 6))
        np.testing.assert_allclose(network.until(f"t{k}")(W(3, 6)), expected, atol=1e-5)
        assert Network.load(tmp_path / "copy.npz", until=f"t{k}") == network.until(f"t{k}")
    with pytest.raises(InputError, match="no module or tensor named 'x'; its layers end at"):
        network.until("x")
    with pytest.raises(InputError, match="must be text"):
        network.until(2)
    with pytest.raises(InputError, match="not both"):
        Network.load(tmp_path / "copy.npz", layers=1, until="t1")


def test_modules_are_named_by_the_paths_of_nodes(tmp_path):
    built = model(["N", 2, 3], CONV, RELU, CONV, op("Elu"))
    paths = "/a/a.0/conv/Conv", "/a/a.0/Relu", "/a/a.1/conv/Conv", "/a/a.1/Elu"
    for node, path in zip(built.graph.node, paths, strict=True):
        node.name = path
    onnx.save(built, path := tmp_path / "a.onnx")
    assert Network.load(path, layers=2).names == ("a.0", "t2", "a.1.conv", "t3")
    with pytest.raises(InputError, match=r"Elu .* nothing before it is named 'a\.1'"):
        Network.load(path, until="a.1")


def test_a_layer_never_ends_in_half_an_activation(tmp_path):
    start = op("Gemm", np.ones((1, 1), np.float32)), op("Mul", np.float32(1.702)), op("Sigmoid")
    network = Network.load(saved(tmp_path, ["N", 1], *start, op("Mul", X, "t1")), layers=1)
    assert certsep.certify([[-4], [-0.75], [1]], [1, 0, 1], network=network).separable
    with pytest.raises(InputError, match=r"Elu \(node 4\) is not supported$"):
        Network.load(saved(tmp_path, ["N", 1], *start, op("Elu"), op("Mul", X, "t1")), layers=1)


def test_a_tensor_that_two_layers_need_ends_a_layer(tmp_path):
    steps = [op("Div", W(3))]
    for _ in range(3):  # as in a residual network that normalises first
        steps += [NORM, RELU, CONV, op("Add", X, f"t{len(steps)}")]
    network = Network.load(path := saved(tmp_path, ["N", 2, 3], *steps))
    assert "".join(layer.activation for layer in network.layers).count("Conv") == 3
    np.testing.assert_allclose(network(W(2, 6)), by_runtime(path, W(2, 6)), rtol=1e-4)


def test_of_several_outputs_the_deepest_is_announced(tmp_path, caplog):
    built = model(["N", 3], op("Gemm", W(3, 2)), RELU, op("Gemm", W(2, 3)))
    built.graph.output.append(onnx.helper.make_tensor_value_info("t2", 1, None))
    onnx.save(built, path := tmp_path / "a.onnx")
    assert len(Network.load(path, until="t2")) == 1
    assert not caplog.text
    assert len(Network.load(path)) == 2
    assert "'t3' is taken; choose 't2' with until=..." in caplog.text


def test_shapes_are_worked_out_as_exporters_write_them(tmp_path):
    minus = op("ConstantOfShape", "t1", value=onnx.numpy_helper.from_array(ints(-1)))
    steps = op("Constant", value_ints=[2]), minus, op("Constant", value_ints=[-1, 3])
    steps += op("Equal", X, "t2"), op("Shape", "t0"), op("Where", "t4", X, "t3")
    steps += op("Div", X, ints(1, 2)), op("Mul", X, ints(1, 3)), op("Expand", "t0", X), op("Neg")
    path = saved(tmp_path, ["N", 1], *steps)
    assert Network.load(path)([[2]]).tolist() == by_runtime(path, [[2]]).tolist() == [[-2] * 3]


@pytest.mark.parametrize(("axis", "width"), [(1, 3), (0, 6)])
def test_a_fixed_batch_is_one_example_only_if_the_graph_works_across_it(axis, width, tmp_path):
    steps = op("ReduceMean", ints(axis)), op("Sub", "t0", X)
    network = Network.load(path := saved(tmp_path, [2, 3], *steps))
    found = network(W(2, 3).reshape(-1, width)).reshape(2, 3)
    np.testing.assert_allclose(found, by_runtime(path, W(2, 3)), atol=1e-6)


@pytest.mark.parametrize("margin", ["auto", "bounds"])
def test_a_deep_rational_network_is_enclosed_where_bounds_suffice(margin, tmp_path):
    network = Network.load(saved(tmp_path, ["N", 2, 3], *[op("Div", W(3)), CONV] * 9))
    for rows, kind in ((W(4, 6), "enclosure"), (W(4, 6)[[0, 1, 2, 0]], "exact")):
        document = as_document(certsep.certify(rows, Y, network=network, margin=margin))
        assert document["witness"]["kind"] == (kind if margin == "bounds" else "exact")
        assert failed_condition(document, rows, Y, network) is None
    assert rules_needed(network).issuperset(PARTS["smooth"][:1])


def test_the_precision_starts_above_what_the_layers_lose(tmp_path):
    steps = [NORM, op("Gemm", np.float32([[2**10 + 1, -(2**10)], [2**10, 1 - 2**10]]))] * 12
    network = Network.load(saved(tmp_path, ["N", 2], *steps))
    document = as_document(certsep.certify(W(2, 2), [0, 1], network=network))
    assert document["witness"]["precision"] > 128
    assert document["witness"]["precision"].bit_count() > 1  # so it did not get there by doubling


@pytest.mark.parametrize("name", ["gelu", "gelu_tanh", "silu", "softplus"])
def test_composed_activations_have_names(name, tmp_path):
    steps = {"gelu": [op("Gelu")], "gelu_tanh": [op("Gelu", approximate="tanh")]}
    steps |= {"silu": [op("Sigmoid"), op("Mul", X, "t1")], "softplus": [op("Softplus")]}
    path = saved(tmp_path, ["N", 3], op("Gemm", W(3, 2), W(2)), *steps[name], opset=20)
    network = Network.dense([(W(3, 2).T, W(2))], name)
    np.testing.assert_allclose(network(W(4, 3)), by_runtime(path, W(4, 3)), atol=1e-5)


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(("name", "versions"), [("t4", (1, 2)), ("t8", (2, 2)), ("t9", (2, 2))])
def test_the_command_cuts_by_name_and_exports_either_version(name, versions):
    np.savetxt("a.csv", np.c_[W(4, 6), Y], "%g", ",")
    network = "a.csv", "--network", saved(Path(), ["N", 2, 3], *RESIDUAL, NORM)
    assert run("certify", *network, "--until", name, "-o", "c").code == 0
    assert f"--until {name}" in run("check", "c", *network).out
    for asked, written in enumerate(versions, start=1):
        how = "--until", name, "--format-version", asked
        run("export", *network, *how, "-o", "p", "--checker", "k.py")
        text, script = Path("p").read_text(), Path("k.py").read_text()
        assert (json.loads(text)["version"], '"conv"' in text) == (written, written == 2)
        assert ("def erf_floor" in script) == (name == "t9")
        exec(script, names := {"__name__": "reduced"})
        assert names["main"](["c", "p"]) == 0
    assert "--until needs --network" in run("certify", "a.csv", "--until", name).err


@pytest.mark.parametrize("name", ["separable", "piecewise"])
def test_the_frozen_files_of_version_2(name):
    folder = FROZEN / "2/graph" / name
    assert run_copied_checker(folder / "cert.json", folder / "problem.json").code == 0
    inputs = folder / "points.csv", "--network", folder / "network.npz"
    assert run("check", folder / "cert.json", *inputs).code == 0


def nodes_named(layers, name):
    return [node for layer in layers for node in layer.get("nodes", []) if node["operator"] == name]


DAMAGE = [
    ("add", {"inputs": [0, 99]}),
    ("add", {"inputs": [-9, 0]}),
    ("add", {"inputs": [0]}),
    ("add", {"operator": "erf"}),
    ("add", {"operator": "mish"}),
    ("product", {"inputs": []}),
    ("conv", {"indices": []}),
    ("conv", {"operator": "dense"}),
    ("select", {"operator": "scale"}),
    ("erf", {"operator": "rsqrt 0"}),
    ("erf", {"operator": "rsqrt 2/4"}),
    ("erf", {"operator": "leaky -1"}),
]


@pytest.mark.parametrize(("name", "change"), DAMAGE)
def test_a_malformed_node_is_refused_in_both_files(name, change, tmp_path):
    problem = json.loads((FROZEN / "2/graph/separable/problem.json").read_text())
    nodes_named(problem["layers"], name)[0].update(change)
    with pytest.raises(ValueError, match="expected"):
        checker.read_problem(json.dumps(problem).encode())
    with np.load(FROZEN / "2/graph/separable/network.npz") as stored:
        arrays = dict(stored)
    nodes_named(layers := json.loads(arrays["layers"].tobytes()), name)[0].update(change)
    arrays["layers"] = np.frombuffer(json.dumps(layers).encode(), np.uint8)
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=r"a\.npz"):
        Network.load(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("erf", {"operator": "softplus"}),
        ("add", {"inputs": [0, 0]}),
        ("conv", {"indices": [[1, 1], [3, 2, 1, 1, 0, 1]]}),
    ],
)
def test_the_digest_holds_every_part_of_a_node(name, change):
    folder = FROZEN / "2/graph/separable"
    problem = json.loads((folder / "problem.json").read_text())
    nodes_named(problem["layers"], name)[0].update(change)
    cert = checker.check_form((folder / "cert.json").read_bytes())
    with pytest.raises(checker.RejectedError, match="digest"):
        checker.check(cert, checker.read_problem(json.dumps(problem).encode()))


@pytest.mark.parametrize(("name", "message"), [("product", "bits"), ("join", "narrower inputs")])
def test_doubling_at_every_node_meets_a_limit(name, message, tmp_path, monkeypatch):
    monkeypatch.setattr(checker, "MOST_WIDTH", 2**8)
    step = op("Mul", X, X) if name == "product" else op("Concat", X, X, axis=1)
    with pytest.raises(InputError, match="the limit"):
        Network.load(saved(tmp_path, ["N", 1], *[step] * 60))([[3]])
    node = {"operator": name, "indices": [], "matrices": []}
    layer = {"kind": "graph", "nodes": [node | {"inputs": [k, k]} for k in range(60)]}
    problem = json.loads(exported([[3], [5]], [0, 1])) | {"version": 2, "layers": [layer]}
    with pytest.raises(ValueError, match=message):
        checker.signed_row(checker.read_problem(json.dumps(problem).encode()), 0, 1, True, 8)


def test_a_tensor_that_gives_only_its_shape_is_not_the_output(tmp_path):
    steps = op("Gemm", W(3, 4)), op("Gemm", W(4, 4)), op("Shape"), op("Reshape", "t1", X)
    path = saved(tmp_path, ["N", 3], *steps)
    np.testing.assert_allclose(Network.load(path)(W(2, 3)), by_runtime(path, W(2, 3)), atol=1e-6)


def test_an_infinity_is_no_bound_and_otherwise_stops_only_what_needs_it(tmp_path):
    clip = op("Clip", np.float32(-np.inf), np.float32(2))
    path = saved(tmp_path, ["N", 1], clip, op("Gemm", np.float32([[np.inf]])))
    assert Network.load(path, layers=1)([[-9], [3]]).tolist() == [[-9], [2]]
    with pytest.raises(InputError, match=r"Gemm .* an infinity in its input 2"):
        Network.load(path)
    with pytest.raises(InputError, match="has the min nan"):
        Network.load(saved(tmp_path, ["N", 1], op("Clip", np.float32(np.nan))))
