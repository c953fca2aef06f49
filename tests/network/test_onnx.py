"""Reading ONNX files, held to onnxruntime, and writing them."""

import json
import math
import sys
from fractions import Fraction

import numpy as np
import onnx
import pytest
from graphs import X, by_runtime, model, op, saved, weights
from helpers import features, run
from onnx import numpy_helper

import certsep
from certsep import InputError, Network
from certsep.network.formats.registry import read_network

W, RELU, IMAGE = weights, op("Relu"), ["N", 4, 6, 7]
GEMM = op("Gemm", W(3, 4), W(4))


def conv(*shape, **attributes):
    return op("Conv", W(*shape), W(shape[0]), **attributes)


def pool(*kernel, **attributes):
    return op("MaxPool", kernel_shape=kernel, **attributes)


def constant(**value):
    return op("Constant", **value)


# The input's shape, the kinds of layer that a user should see, and the nodes.
GRAPHS = {
    "gemm": (["N", 3], "dense", op("Gemm", W(4, 3), W(4), transB=1, alpha=0.3, beta=-1.7)),
    "gemm without bias": (["N", 3], "dense", op("Gemm", X, W(3, 4), "")),
    "gemm with one bias": (["N", 3], "dense", op("Gemm", W(3, 4), W(1))),
    "gemm of a column": ([3, 1], "dense", op("Gemm", W(3, 4), W(1, 4), transA=1)),
    "gemm from the left": ([1, 3], "dense", op("Gemm", W(3, 4), X, W(4, 1), transA=1, transB=1)),
    "matmul": (["N", 3], "dense", op("MatMul", W(3, 4)), op("Add", W(4), X), op("Tanh")),
    "matmul of a vector": ([3], "dense", op("MatMul", W(3, 4)), op("Add", W(4))),
    "matmul by a vector": (["N", 2, 3], "sparse", op("MatMul", W(3)), op("Add", W(2))),
    "matmul by rows": (["N", 2, 3], "sparse", op("MatMul", W(1, 3, 4)), op("Add", W(2, 1))),
    "matmul from the left": ([3, 1], "dense", op("MatMul", W(4, 3), X), op("Add", W(4, 1))),
    "matmul by columns": (["N", 3, 2], "sparse", op("MatMul", W(4, 3), X), op("Sigmoid")),
    "matrix by vector": ([3], "dense", op("MatMul", W(4, 3), X), op("Mul", W(4))),
    "two products": (["N", 3], "dense dense", GEMM, op("MatMul", W(4, 2))),
    "normalised": (["N", 3], "dense", op("Sub", W(3)), op("Mul", W(1, 3)), GEMM, RELU),
    "taken from a constant": (["N", 3], "dense", op("Sub", W(3), X), GEMM, op("Sub", W(4), X)),
    "scaled at the end": (["N", 3], "dense sparse", GEMM, RELU, op("Mul", W()), op("Add", W(4))),
    "activations alone": (["N", 3], "sparse sparse", op("Tanh"), op("Identity"), RELU),
    "leaky": (["N", 3], "dense", GEMM, op("LeakyRelu")),
    "steep leaky": (["N", 3], "dense", GEMM, op("LeakyRelu", alpha=2.5)),
    "flat leaky": (["N", 3], "dense", GEMM, op("LeakyRelu", alpha=0.0)),
    "moved": (IMAGE, "sparse", op("Transpose", perm=[0, 2, 3, 1])),
    "reversed": (IMAGE, "dense", op("Transpose"), op("Flatten", axis=0), op("MatMul", W(168, 2))),
    "flattened late": (IMAGE, "sparse", op("Flatten", axis=-1), op("MatMul", W(7, 2))),
    "reshaped": (IMAGE, "sparse", op("Reshape", np.array([0, -1, 3])), op("MatMul", W(3, 2))),
    "fixed batch": ([2, 1, 3], "dense", op("Reshape", np.array([2, 3])), GEMM, RELU),
    "constant nodes": (
        ["N", 3],
        "dense",
        constant(value=numpy_helper.from_array(W(2, 3))),
        op("Transpose"),
        constant(value_float=0.1),
        op("Mul", "t2", X),
        constant(value_floats=[0.5, 0.3]),
        op("Sub", "t4", X),
        constant(value_ints=[-1, 3]),
        op("Reshape", "t0", X),
        op("MatMul", X, "t6"),
    ),
    "conv": (IMAGE, "conv", conv(3, 4, 2, 3), RELU),
    "conv without bias": (IMAGE, "conv", op("Conv", W(3, 4, 1, 1), kernel_shape=[1, 1])),
    "strides and pads": (IMAGE, "conv", conv(2, 4, 3, 2, strides=[2, 3], pads=[1, 0, 2, 3])),
    "dilations": (IMAGE, "conv", conv(2, 4, 2, 3, dilations=[3, 2], auto_pad="VALID")),
    "groups": (IMAGE, "conv", conv(6, 2, 2, 2, group=2)),
    "depthwise": (IMAGE, "conv", conv(4, 1, 3, 3, group=4, pads=[1, 1, 1, 1])),
    "same upper": (IMAGE, "conv", conv(2, 4, 2, 4, auto_pad="SAME_UPPER", strides=[1, 2])),
    "same lower": (IMAGE, "conv", conv(2, 4, 2, 4, auto_pad="SAME_LOWER", strides=[1, 2])),
    "conv 1d": (["N", 2, 9], "conv maxpool", conv(3, 2, 3, strides=[2]), pool(2)),
    "conv 3d": (["N", 1, 3, 4, 3], "conv maxpool", conv(2, 1, 2, 2, 1), pool(1, 2, 2)),
    "normalised before padding": (
        IMAGE,
        "conv",
        op("Sub", W(4, 1, 1)),
        op("Mul", W(6, 7)),
        conv(2, 4, 3, 3, pads=[1, 1, 1, 1]),
        op("Mul", W(2, 1, 7)),
    ),
    "channels last": (
        ["N", 5, 4, 2],
        "conv maxpool",
        op("Transpose", perm=[0, 3, 1, 2]),
        conv(3, 2, 2, 2),
        pool(2, 2),
        op("LeakyRelu", alpha=0.2),
        op("Transpose", perm=[0, 2, 3, 1]),
    ),
    "pool": (IMAGE, "maxpool", pool(2, 3, strides=[2, 2], storage_order=1)),
    "padded pool": (IMAGE, "maxpool", pool(3, 3, pads=[1, 2, 0, 1], dilations=[1, 2])),
    "pool rounding up": (IMAGE, "maxpool", pool(3, 2, strides=[2, 2], ceil_mode=1)),
    "pool ending in padding": (
        IMAGE,
        "maxpool",
        pool(2, 2, strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1),
    ),
    "same pool": (IMAGE, "maxpool", pool(3, 2, strides=[2, 2], auto_pad="SAME_LOWER")),
    "scaled around a pool": (
        IMAGE,
        "sparse maxpool sparse",
        op("Mul", W(4, 1, 1)),
        pool(2, 2),
        op("Mul", W(4, 1, 1)),
        RELU,
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_the_forward_pass_is_onnxruntimes(name, tmp_path):
    shape, kinds, *steps = GRAPHS[name]
    network = Network.load(path := saved(tmp_path, shape, *steps))
    assert [layer.kind for layer in network.layers] == kinds.split()
    points = W(4, network.layers[0].n_inputs)
    np.testing.assert_allclose(network(points), by_runtime(path, points), rtol=1e-5, atol=2e-5)
    network.save(tmp_path / "copy.npz")
    assert Network.load(tmp_path / "copy.npz") == network
    network.save(tmp_path / "copy.onnx")
    copy = Network.load(tmp_path / "copy.onnx")
    assert copy == network if "maxpool" not in kinds else (copy(points) == network(points)).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_constants_are_folded_without_rounding(dtype, tmp_path):
    a, b, c, d, w = np.array([0.1, 6e-7, 0.7, 3001.3, 0.3], dtype)[:, None]
    steps = op("Sub", a), op("Mul", c), op("MatMul", w[None]), op("Add", b), op("Mul", d)
    kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    network = Network.load(saved(tmp_path, ["N", 1], *steps, op("Add", d), dtype=kind))
    a, b, c, d, w = (Fraction(float(each[0])) for each in (a, b, c, d, w))
    assert features(network, [5]) == [((5 - a) * c * w + b) * d + d]


def test_bfloat16(tmp_path):
    built = model(["N", 1], op("MatMul", W(1, 2)), dtype=onnx.TensorProto.BFLOAT16)
    tensor = built.graph.initializer[0]
    tensor.data_type, tensor.raw_data = onnx.TensorProto.BFLOAT16, b"\x81\x3f\x40\xc0"
    onnx.save(built, tmp_path / "a.onnx")
    assert Network.load(tmp_path / "a.onnx").layers[0].weight == ((Fraction(129, 128),), (-3,))


@pytest.mark.parametrize("name", ["Softmax", "LogSoftmax"])
def test_a_final_softmax_is_left_off_with_a_notice(name, tmp_path, caplog):
    network = Network.load(saved(tmp_path, ["N", 3], GEMM, op(name), op("Identity")))
    assert f"the final {name} is left off" in caplog.text
    assert network == Network.dense([(W(3, 4).T, W(4))], "linear")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([op("Elu")], r"Elu \(node 3\) is not supported; up to layer 1"),
        ([op("Relu", domain="custom")], "custom.Relu"),
        ([op("LogSoftmax"), RELU], "LogSoftmax .* only at the end"),
        ([op("Sigmoid"), op("Elu"), op("Mul", X, "t2")], "Elu .* up to layer 1"),
        ([op("Div", np.float32([1, 0, 1, 1]))], "divides by zero"),
        ([op("Div", W(4), X)], "Div .* evidently positive"),
        ([op("Sqrt")], "Sqrt .* evidently positive"),
        ([op("Pow", np.float32(0.5))], "exponent of 1, 2, 3 or 4"),
        ([op("Cast", to=onnx.TensorProto.FLOAT16)], "Cast .* would round"),
        ([op("Dropout", X, "", np.array(True))], "Dropout .* training mode"),
        ([op("BatchNormalization", *[W(4)] * 4)], "variance plus epsilon that is not positive"),
        ([op("BatchNormalization", *[W(4) ** 2] * 4, training_mode=1)], "training mode"),
        ([op("ReduceMean", np.array([2]))], r"has the axes \[2\]"),
        ([op("Slice", np.array([1]), np.array([1]), np.array([1])), RELU], "empty tensor"),
        ([op("LeakyRelu", alpha=math.inf)], "attribute alpha"),
        ([op("Add", W(4), axis=1)], "attribute axis"),
        ([op("Add", W(3))], r"shapes \(1, 4\) and \(3,\)"),
        ([op("Add", np.ones(4, bool))], "type is not supported"),
        ([op("Add", X, "absent")], "no earlier node gives"),
        ([op("Gemm", W(4, 2), W(3, 2))], "Gemm .* constant of shape"),
        ([op("Gemm", W(1, 2), W(2, 4), X)], "needs a constant as its input 3"),
        ([op("MatMul", W(5, 2))], "weights for 5 inputs but is given 4"),
        ([op("MatMul", W(4, 0))], "empty constant"),
        ([op("Reshape", np.array([3, -1]))], "Reshape .* does not fit"),
        ([constant(value_float=1.0), op("Exp"), op("Add", "t2", X)], "depends on Exp"),
        ([op("Add", "absent", "absent"), op("Add", "t2", X)], "depends on Add"),
        ([conv(1, 4, 1)], "Conv .* does not fit"),
    ],
)
def test_the_layers_before_a_refusal_are_usable(steps, message, tmp_path):
    path = saved(tmp_path, ["N", 3], GEMM, RELU, *steps)
    for layers in (None, 2):
        with pytest.raises(InputError, match=message):
            Network.load(path, layers=layers)
    expected = Network.dense([(W(3, 4).T, W(4))])
    assert Network.load(path, layers=1) == Network(read_network(path).layers) == expected


@pytest.mark.parametrize("name", ["Elu", "Softplus"])
def test_a_layer_that_lacks_its_activation_is_announced(name, tmp_path, caplog):
    Network.load(saved(tmp_path, ["N", 3], GEMM, op(name)), layers=1)
    assert f"layer 1 ends before {name}, with no activation" in caplog.text


@pytest.mark.parametrize("layers", [-1, 2, 1.0, True, "all"])
def test_a_bad_number_of_layers(layers, tmp_path):
    with pytest.raises(InputError, match="layers must be"):
        Network.load(saved(tmp_path, ["N", 3], GEMM), layers=layers)


@pytest.mark.parametrize(
    ("shape", "step", "message"),
    [
        (["N", "width"], RELU, "needs a fixed shape"),
        (["N", 10**6, 10**6], RELU, "the input makes 1,000,000,000,000 numbers"),
        (IMAGE, conv(1, 4, 1, 1, pads=[10**6] * 4), "Conv .* the limit is"),
        (["N", 1, 1000, 1000], pool(500, 500), "MaxPool .* connections"),
        (IMAGE, conv(1, 4, 1, 1, strides=[0, 1]), "not valid"),
        (IMAGE, conv(2, 4, 1, 1, group=2), "does not fit 4 channels"),
        (IMAGE, pool(7, 7), "larger than its tensor"),
        (IMAGE, pool(1, 1, pads=[1] * 4), "only padding"),
        (IMAGE, pool(2, 2, strides=[2, 2], auto_pad="VALID", ceil_mode=1), "runtimes differ"),
        (IMAGE, pool(2, 2, dilations=[2, 2], auto_pad="SAME_UPPER"), "runtimes differ"),
        (IMAGE, conv(1, 4, 1, 1, strides=[1, 4], auto_pad="SAME_UPPER"), "runtimes differ"),
        (
            IMAGE,
            op(
                "AveragePool", kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1, count_include_pad=1
            ),
            "runtimes differ",
        ),
        (["N", 1], op("Mul", np.float32([np.nan])), "NaN"),
    ],
)
def test_bad_graphs(shape, step, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Network.load(saved(tmp_path, shape, step))


@pytest.mark.parametrize(("dims", "message"), [([10**6] * 2, "limit"), ([3, 10**8], "cut short")])
def test_a_tensor_that_claims_more_than_it_holds(dims, message, tmp_path):
    built = model(["N", 3], GEMM)
    built.graph.initializer[0].dims[:] = dims
    onnx.save(built, tmp_path / "a.onnx")
    with pytest.raises(InputError, match=message):
        Network.load(tmp_path / "a.onnx")


def test_constants_cannot_grow_without_bound(tmp_path):
    squares = [constant(value_float=1.1), *[op("Mul", X, X)] * 60]
    column = constant(value=numpy_helper.from_array(W(5000, 1)))
    for steps, message in ((squares, "bits"), ([column, op("Mul", W(5000))], "25,000,000 numbers")):
        with pytest.raises(InputError, match=message):
            Network.load(saved(tmp_path, ["N", 1], *steps, op("Add", "t0", X)))


def test_every_truncation_is_refused_and_no_damage_crashes(tmp_path):
    steps = conv(1, 1, 2, pads=[1, 0]), op("LeakyRelu", alpha=0.5), pool(2), op("Flatten"), GEMM
    data, path = model(["N", 1, 4], *steps).SerializeToString(), tmp_path / "a.onnx"
    for at in range(len(data)):
        path.write_bytes(data[:at])
        with pytest.raises(InputError):
            Network.load(path)
    outcomes, random = set(), np.random.default_rng(0)
    for at in range(len(data)):
        path.write_bytes(data[:at] + random.bytes(1) + data[at + 1 :])
        try:
            outcomes.add(type(Network.load(path)))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {Network, InputError}


def test_external_data_must_be_whole_and_in_the_models_folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    how = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    onnx.save(model(["N", 3], GEMM), path := folder / "a.onnx", **how)
    assert Network.load(path) == Network.dense([(W(3, 4).T, W(4))], "linear")
    data = (folder / "w.bin").read_bytes()
    (tmp_path / "w.bin").write_bytes(data)
    (folder / "w.bin").write_bytes(data[:10])
    (folder / "link").symlink_to(tmp_path / "w.bin")
    outside = dict.fromkeys(["../w.bin", str(tmp_path / "w.bin"), "link"], "outside the model's")
    for location, message in (outside | {"w.bin": "cut short", "absent": "missing"}).items():
        built = onnx.load(path, load_external_data=False)
        built.graph.initializer[0].external_data[0].value = location
        path.write_bytes(built.SerializeToString())
        with pytest.raises(InputError, match=message):
            Network.load(path)


def test_the_extra_is_named(tmp_path, monkeypatch):
    path = saved(tmp_path, ["N", 3], GEMM)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match=r"certsep\[onnx\]"):
        Network.load(path)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_exported_without_loss(dtype, tmp_path):
    names = ["relu", "leaky_relu(0.25)", "tanh", "sigmoid", "linear"]
    network = Network.dense([(W(3, 3, seed=k) / dtype(3), W(3)) for k in range(5)], names)
    network.save(path := tmp_path / "a.onnx")
    assert Network.load(path) == network
    assert numpy_helper.to_array(onnx.load(path).graph.initializer[0]).dtype == dtype
    np.testing.assert_allclose(network(W(5, 3)), by_runtime(path, W(5, 3)), atol=1e-5)


@pytest.mark.parametrize(("w", "name"), [(Fraction(1, 3), "relu"), (1, "leaky_relu(0.1)")])
def test_rounding_draws_a_warning(w, name, tmp_path):
    network = Network.dense([([[w]], [0])], name)
    with pytest.warns(UserWarning, match="rounded to floats"):
        network.save(tmp_path / "a.onnx")
    stored = Network.load(tmp_path / "a.onnx")
    assert stored != network
    np.testing.assert_allclose(stored([[-1], [1]]), network([[-1], [1]]), rtol=1e-7)


def test_what_cannot_be_exported_leaves_no_file(tmp_path):
    pooled = Network.load(saved(tmp_path, IMAGE, pool(2, 2)))
    huge = Network.dense([([[10**400]], [0])])
    steep = Network.dense([([[1]], [0])], "leaky_relu(1e100)")
    cases = (huge, "too large"), (steep, "too large"), (pooled[:0], "no width")
    for network, message in cases:
        with pytest.raises(InputError, match=message):
            network.save(tmp_path / "out.onnx")
    assert [each.name for each in tmp_path.iterdir()] == ["model.onnx"]


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    "command", ["relu --method closed-form", "relu --with-readout", "relu --cover", "sigmoid"]
)
@pytest.mark.parametrize("is_lost", [False, True])
def test_construct_says_what_rounding_leaves_proved(command, is_lost):
    start = Fraction(10**30 * is_lost)  # so far out, a float cannot place a bias between the rows
    with open("a.csv", "w") as file:
        file.writelines(f"{start + k}.1,{label}\n" for k, label in enumerate("abcabc"))
    verb, *flags = command.split()
    result = run("construct", verb, "a.csv", *flags, "-o", "net.onnx", "--json")
    record = json.loads(result.out)
    assert (record["rounded"], record["rows_proved"]) == (True, not is_lost)
    assert "rounding loses the proof" in result.err
    assert ("still proved" in result.err) is not is_lost
    if not is_lost:
        data, network = certsep.load_data("a.csv"), Network.load("net.onnx")
        assert certsep.certify(data.X, np.array(data.y) == "b", network=network).separable
