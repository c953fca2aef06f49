"""`record_activations` keeps just what each submodule computes, in any batches."""

import pickle

import numpy as np
import pytest

import certsep
from certsep import InputError, record_activations

pytestmark = pytest.mark.torch

MASK = np.array([[1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 0], [1, 1, 1, 1], [1, 0, 0, 1]])


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


def chain(torch, *modules):
    return torch.nn.Sequential(*modules).eval()


@pytest.mark.parametrize("batch_size", [1, 3, 64])
def test_outputs_are_kept_before_a_later_module_overwrites_them(torch, batch_size):
    nn, inputs = torch.nn, np.arange(-14.0, 14).reshape(7, 2, 2)
    model = chain(torch, nn.Identity(), nn.ReLU(inplace=True))
    found = record_activations(model, inputs, batch_size=batch_size)
    assert found["0"].tolist() == np.arange(-14, 14).reshape(7, 4).tolist()
    assert found["1"].tolist() == np.maximum(found["0"], 0).tolist()
    assert inputs.min() == -14
    assert not any(each._forward_hooks for each in model.modules())
    assert isinstance(found["0"].sum(), np.floating)
    again = pickle.loads(pickle.dumps(found))["0"][:2] / 2
    assert "stored floats" in str(certsep.certify(again, [0, 1]))


@pytest.mark.parametrize(
    ("pool", "positions"),
    [("mean", [0.5, 2, 2, 1.5, 1.5]), ("first", [0, 1, 2, 0, 0]), ("last", [1, 3, 2, 3, 3])],
)
def test_pooling_leaves_out_what_the_mask_does(torch, pool, positions):
    tokens = np.where(MASK, np.arange(4), np.nan)[:, :, None] + [0, 10, 20]
    expected = np.add.outer(positions, [0, 10, 20]).tolist()
    model, channels = chain(torch, torch.nn.Identity()), tokens.swapaxes(1, 2)
    for inputs, how in [
        (tokens, {"mask": MASK}),
        (channels, {"mask": MASK, "feature_axis": 1}),
        (channels.reshape(5, 3, 2, 2), {"mask": MASK.reshape(5, 2, 2)}),
    ]:
        assert record_activations(model, inputs, "0", pool, **how)["0"].tolist() == expected


def test_a_transformer_is_recorded_by_block_and_its_padding_is_ignored(torch, caplog):
    nn = torch.nn

    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoder = nn.TransformerEncoder(
                nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 2
            )
            self.words, self.unused = nn.Embedding(9, 4), nn.Linear(1, 1)

        def forward(self, input_ids, attention_mask):
            return self.encoder(self.words(input_ids), src_key_padding_mask=attention_mask == 0)

    model, ids = Encoder().eval(), torch.randint(9, (6, 5))
    mask = torch.arange(5) < torch.tensor([1, 2, 3, 4, 2, 3])[:, None]
    found = record_activations(model, {"attention_mask": mask, "input_ids": ids}, pool="mean")
    assert list(found) == ["words", "encoder.layers.0", "encoder.layers.1"]
    assert "'unused' runs 0 times" in caplog.text
    alone = model(ids[2:3, :3], mask[2:3, :3]).mean(1)[0].detach().numpy()
    np.testing.assert_allclose(found["encoder.layers.1"][2], alone, atol=1e-5)
    in_order = record_activations(model, (ids, mask), "words", "mean", mask=mask)
    assert in_order["words"].tolist() == found["words"].tolist()
    assert torch.backends.mha.get_fastpath_enabled()


def test_short_floats_are_widened_exactly(torch):
    model = torch.nn.Linear(1, 1, bias=False).bfloat16().eval()
    [found] = record_activations(model, [[1.0], [2.0]]).values()
    assert found.tolist() == [[model.weight.item()], [2 * model.weight.item()]]


def test_an_axis_of_tokens_does_not_pass_for_that_of_the_inputs(torch):
    class TokensFirst(torch.nn.Module):
        def forward(self, x):
            return x.transpose(0, 1)

    for size in (2, 4, 8):
        with pytest.raises(InputError, match="not one row an input"):
            record_activations(chain(torch, TokensFirst()), torch.ones(size, size, 3), "0")


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"layers": ["9"]}, "no submodule named '9'; there are '0', '1', '2'"),
        ({"layers": ["2"]}, "runs 2 times"),
        ({"layers": []}, "layers is empty"),
        ({"pool": "max"}, "pool must be one of"),
        ({"mask": MASK}, "give pool too"),
        ({"pool": "mean", "mask": MASK[:4]}, "there are 5 inputs"),
        ({"pool": "mean", "mask": MASK[:, :3]}, r"positions \(4,\), but the mask has \(3,\)"),
        ({"pool": "mean", "mask": MASK * [1, 1, 0, 1]}, "row 2: no position"),
        ({"pool": "mean", "mask": MASK - 1}, "only 1"),
        ({"pool": "mean", "feature_axis": 0}, "no feature_axis 0"),
        ({"pool": "mean", "feature_axis": -3}, "no feature_axis -3"),
        ({"batch_size": 0}, "at least 1"),
        ({"inputs": (np.ones(5), np.ones(4))}, r"lengths are \[5, 4\]"),
        ({"inputs": ["a sentence"]}, "inputs cannot be read as a tensor"),
        ({"module": len}, "expected a torch.nn.Module"),
    ],
)
def test_bad_input_is_refused(torch, how, message):
    model = chain(torch, torch.nn.Identity(), twice := torch.nn.ReLU(), twice)
    with pytest.raises(InputError, match=message):
        record_activations(**{"module": model, "inputs": torch.ones(5, 4, 3), **how})
    with pytest.raises(InputError, match="training mode"):
        record_activations(model.train(), torch.ones(5, 4, 3))


def test_the_true_features_and_the_recorded_ones_agree_across_a_skip_connection(torch):
    nn = torch.nn

    class Residual(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = nn.Sequential(
                nn.Linear(6, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Linear(6, 6)
            )

        def forward(self, x):
            return x + self.inner(x)

    model, y = chain(torch, nn.Linear(3, 6), Residual()), np.arange(30) % 3
    points = torch.randn(30, 3) + 9 * torch.eye(3)[y]
    network = certsep.Network.from_torch(model, points)
    true = certsep.certify_layers(points, y, network, margin="bounds")
    stored = certsep.certify_layers(record_activations(model, points), y)
    for task, certificate in stored["1"].items():
        assert float(true["1"][task].margin) == pytest.approx(float(certificate.margin), rel=1e-4)
        certsep.check(true["1"][task], points, y, network)
