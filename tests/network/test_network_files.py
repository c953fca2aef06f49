"""Networks from safetensors and scikit-learn, and files that are not networks."""

import gzip
import json
import pickle
import struct
import zipfile
import zlib
from fractions import Fraction

import numpy as np
import pytest
from graphs import op, saved, weights
from safetensors.numpy import save_file
from skl2onnx import to_onnx
from sklearn import preprocessing as scaling
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

import certsep
from certsep import InputError, Network

PAIRS = [(weights(4, 2), weights(4)), (weights(4, 4), weights(4)), (weights(3, 4), weights(3))]


def stored(folder, names, pairs=PAIRS, **others):
    for name, (W, b) in zip(names, pairs, strict=True):
        others |= {f"{name}.weight": W, f"{name}.bias": b}
    save_file(others, path := folder / "model.safetensors")
    return path


@pytest.mark.parametrize(
    "names", [("2", "10", "11"), ("fc1", "fc2", "fc3"), ("net.0", "net.2", "head"), "zya"]
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_safetensors_are_ordered_and_the_guess_is_announced(names, dtype, tmp_path, caplog):
    pairs = [(W.astype(dtype), b.astype(dtype)) for W, b in PAIRS]
    network = Network.load(stored(tmp_path, names, pairs))
    assert network == Network.dense(pairs, ["relu", "relu", "linear"])
    assert f"in the order {', '.join(names)}" in caplog.text
    assert "guessed to be relu, relu, linear" in caplog.text


def test_the_user_settles_the_activations(tmp_path, caplog):
    path, names = stored(tmp_path, "012"), ["tanh", "leaky_relu", "sigmoid"]
    assert Network.load(path, activation="tanh") == Network.dense(PAIRS, ["tanh", "tanh", "linear"])
    assert Network.load(path, activation=names) == Network.dense(PAIRS, names)
    assert "guessed" not in caplog.text
    with pytest.raises(InputError, match="3 layers but 2 activations"):
        Network.load(path, activation=names[:2])
    with pytest.raises(InputError, match="has its own activations"):
        Network.load(saved(tmp_path, ["N", 2], op("Relu")), activation="tanh")


def test_bfloat16_without_a_bias(tmp_path):
    header = json.dumps({"weight": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}})
    path = tmp_path / "a.safetensors"
    path.write_bytes(struct.pack("<Q", len(header)) + header.encode() + b"\x81\x3f\x40\xc0")
    assert Network.load(path) == Network.dense([([[Fraction(129, 128), -3]], [0])], "linear")


@pytest.mark.parametrize("other", [{"5.weight": weights(3)}, {"5.weight": weights(3, 3, 1, 1)}])
def test_linear_layers_before_another_module_are_usable(other, tmp_path):
    path = stored(tmp_path, "024", **other)
    with pytest.raises(InputError, match=r"module '5' .* not a linear layer.* up to layer 3"):
        Network.load(path)
    assert Network.load(path, layers=2) == Network.dense(PAIRS[:2])


@pytest.mark.parametrize(
    ("names", "pairs", "message"),
    [
        ("ab", [PAIRS[1]] * 2, "neither names nor shapes settle the order"),
        ("01", PAIRS[:2][::-1], "layer 2 takes 2 inputs but layer 1 gives 4"),
        ("0", [(np.ones((1, 1), np.int8), weights(1))], "the type I8"),
        ("0", [(np.float32([[np.nan]]), weights(1))], "weight, row 0, column 0: NaN"),
        ("0", [(weights(0, 2), weights(1))], r"the shape \[0, 2\]"),
        ("", [], "no tensors"),
    ],
)
def test_bad_safetensors(names, pairs, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Network.load(stored(tmp_path, names, pairs))


def test_truncated_files(tmp_path):
    Network.dense(PAIRS).save(tmp_path / "a.npz")
    for path in (stored(tmp_path, "012"), tmp_path / "a.npz"):
        data = path.read_bytes()
        for size in range(0, len(data), 23):
            path.write_bytes(data[:size])
            with pytest.raises(InputError, match=path.name):
                Network.load(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.npz", r"named \.npz but its content looks like \.onnx"), ("a.safetensors", "rename")],
)
def test_a_name_must_not_contradict_the_content(name, message, tmp_path):
    path = saved(tmp_path, ["N", 2], op("Relu")).rename(tmp_path / "plain")
    assert len(Network.load(path)) == 1
    with pytest.raises(InputError, match=message):
        Network.load(path.rename(tmp_path / name))


@pytest.mark.parametrize("data", [b"x,y\n1,2\n", bytes(100), bytes(range(255, 0, -1))])
def test_other_content(data, tmp_path):
    (tmp_path / "a.onnx").write_bytes(data)
    with pytest.raises(InputError, match=r"cannot be read as an \.npz, ONNX or safetensors"):
        Network.load(tmp_path / "a.onnx")


class Noisy:
    def __reduce__(self):
        return print, ("unpickled",)


@pytest.mark.parametrize("name", ["a.pt", "a.pth", "a.pkl", "a.joblib", "a.onnx", "a.npz", "a"])
def test_pickles_are_refused_unread(name, tmp_path, capsys):
    path, data = tmp_path / name, pickle.dumps(Noisy())
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", data)
    older = [pickle.dumps(Noisy(), protocol) for protocol in (0, 2)]
    for content in (path.read_bytes(), data, *older, zlib.compress(data), gzip.compress(data)):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"pickled model.*torch\.onnx\.export\("):
            Network.load(path)
    assert not capsys.readouterr().out


def test_a_network_is_not_saved_under_a_misleading_name(tmp_path):
    with pytest.raises(InputError, match=r"saved as \.npz or \.onnx"):
        Network.dense(PAIRS).save(tmp_path / "a.pt")


@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
def test_scikit_learn(activation, caplog):
    X, y = weights(12, 2).astype(float), np.arange(12) % 3
    regressor = MLPRegressor(
        hidden_layer_sizes=(4, 3), activation=activation, random_state=0
    ).partial_fit(X, y)
    np.testing.assert_allclose(Network.from_sklearn(regressor)(X)[:, 0], regressor.predict(X))
    binary, many = (MLPClassifier((4,), activation=activation, random_state=0) for _ in range(2))
    binary.partial_fit(X, y > 0, classes=[False, True])
    np.testing.assert_allclose(Network.from_sklearn(binary)(X), binary.predict_proba(X)[:, 1:])
    assert not caplog.text
    powers = np.exp(Network.from_sklearn(many.partial_fit(X, y, classes=[0, 1, 2]))(X))
    np.testing.assert_allclose(powers / powers.sum(axis=1)[:, None], many.predict_proba(X))
    assert "final softmax of the MLPClassifier is left off" in caplog.text
    cert = certsep.certify(X, y > 0, network=many)
    assert certsep.check(cert, X, y > 0, Network.from_sklearn(many)).separable is cert.separable


@pytest.mark.parametrize(
    ("model", "message"),
    [(MLPClassifier(), "not fitted"), (make_pipeline(MLPRegressor()), "not fitted"), (3, "int")],
)
def test_other_models(model, message):
    with pytest.raises(InputError, match=message):
        Network.from_sklearn(model)


def test_a_tied_layer_is_kept(tmp_path):
    tensors = {"0.weight": weights(2, 2), "0.bias": weights(2), "2.weight": weights(1, 2)}
    tied = {"1.weight": "0.weight", "1.bias": "0.bias", "format": "pt"}
    save_file(tensors, path := tmp_path / "a.safetensors", tied)
    network = Network.load(path)
    assert network.names == ("0", "1", "2")
    assert network.layers[0] == network.layers[1]


def test_blocks_are_ordered_by_number(tmp_path):
    names = "blocks.0.a", "blocks.0.b", "blocks.1.a", "blocks.1.b"
    assert Network.load(stored(tmp_path, names, [PAIRS[1]] * 4)).names == names


def fitted(*scalers, n_classes):
    X, y = 3 * weights(30, 3).astype(float) + 1, np.arange(30) % n_classes
    model = make_pipeline(*scalers, MLPClassifier((4,), random_state=0, tol=1, n_iter_no_change=1))
    return model.fit(X[:20], y[:20]), X


def probabilities(outputs):
    if outputs.shape[1] == 1:
        return np.c_[1 - outputs, outputs]
    return np.exp(outputs) / np.exp(outputs).sum(axis=1, keepdims=True)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "scalers",
    [
        (),
        (scaling.StandardScaler(),),
        (scaling.StandardScaler(with_mean=False), scaling.MinMaxScaler((-1, 2))),
        (scaling.RobustScaler(), scaling.MaxAbsScaler()),
        (scaling.MinMaxScaler(clip=True),),
    ],
)
def test_pipelines_and_their_exports(scalers, n_classes, tmp_path):
    model, X = fitted(*scalers, n_classes=n_classes)
    network, expected = Network.from_sklearn(model), model.predict_proba(X)
    assert len(network) == 2
    np.testing.assert_allclose(probabilities(network(X)), expected)
    assert network.predict(X).tolist() == model.predict(X).tolist()
    path = tmp_path / "a.onnx"
    path.write_bytes(to_onnx(model, X[:1].astype(np.float32)).SerializeToString())
    outputs = Network.load(path)(X)
    np.testing.assert_allclose(
        outputs if n_classes == 2 else probabilities(outputs), expected, atol=1e-5
    )


def test_another_step_of_a_pipeline_is_refused_by_name():
    with pytest.raises(InputError, match=r"'normalizer' of the pipeline .*model\[-1\]"):
        Network.from_sklearn(fitted("passthrough", scaling.Normalizer(), n_classes=2)[0])
