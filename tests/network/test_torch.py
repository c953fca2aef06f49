"""PyTorch modules and tensors."""

import copy

import numpy as np
import pytest
from helpers import as_document, failed_condition

import certsep
from certsep import InputError, Network

torch = pytest.importorskip("torch")
nn, pytestmark = torch.nn, pytest.mark.torch


class Block(nn.Module):
    def __init__(self, n_in, n_out):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(n_in, n_out, 3, 2, 1, bias=False), nn.BatchNorm2d(n_out)
        self.conv2, self.bn2 = nn.Conv2d(n_out, n_out, 3, 1, 1, bias=False), nn.BatchNorm2d(n_out)
        self.skip, self.relu = nn.Conv2d(n_in, n_out, 1, 2), nn.ReLU(inplace=True)

    def forward(self, x):
        return self.relu(self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x))))) + self.skip(x))


class Everything(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            *(
                nn.Conv2d(1, 2, 3),
                nn.GroupNorm(1, 2),
                nn.ReLU6(),
                nn.AvgPool2d(3, 2, ceil_mode=True),
                nn.PReLU(2),
            ),
            *(nn.ZeroPad2d(1), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)),
        )
        self.head = nn.Sequential(
            *(nn.Linear(2, 4), nn.LayerNorm(4), nn.GELU(), nn.GELU("tanh"), nn.SiLU()),
            *(nn.Softplus(2), nn.Dropout(), nn.Softmax(1), nn.BatchNorm1d(4), nn.LeakyReLU()),
        )

    def forward(self, x):
        x = self.features((x - 0.5) / 0.25)
        a, b = self.head(x.view(x.size(0), -1)).chunk(2, 1)
        return torch.cat([a * b, b[:, :1].clamp(min=0) ** 2], 1).unsqueeze(1).sum(1).squeeze(-1)


def trained(make, *shape):
    """A module in eval mode whose BatchNorms have seen a batch, and that batch."""
    torch.manual_seed(0)
    module, X = make(), torch.randn(6, *shape)
    module(X)
    return module.eval(), X


def assert_alike(network, module, X):
    expected = copy.deepcopy(module).double()(X.double()).detach().flatten(1)
    np.testing.assert_allclose(network(X.flatten(1)), expected, rtol=1e-7, atol=1e-9)


def test_a_residual_network_is_cut_by_its_modules():
    layers = lambda: (Block(1, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 2))  # noqa: E731
    module, X = trained(lambda: nn.Sequential(*layers()), 1, 6, 6)
    network, block = Network.from_torch(module, X), module[0]
    assert [layer.names[0] for layer in network.layers] == ["0.relu", "0.bn2", "0", "1", "3"]
    assert_alike(network, module, X)
    assert_alike(network.until("0"), block, X)
    assert_alike(network.until("0.conv1"), block.conv1, X)
    assert_alike(network.until("0.skip"), block.skip, X)
    assert network.until("0.relu@1") == network[:3]
    assert network.until("2") == network[:4]
    rows, y = X.flatten(1), [0, 1] * 3
    cert = certsep.certify(rows, y, network=network[:3])
    assert cert.separable
    assert failed_condition(as_document(cert), rows, y, network[:3]) is None


def test_every_kind_of_module():
    module, X = trained(Everything, 1, 8, 8)
    assert_alike(Network.from_torch(module, X.numpy()), module, X)


def test_a_plain_module_is_a_plain_network_up_to_a_refusal():
    parts = nn.Linear(2, 3), nn.ReLU(), nn.Dropout(), nn.Linear(3, 2), nn.ELU()
    module, X = trained(lambda: nn.Sequential(*parts), 2)
    pairs = [(each.weight, each.bias) for each in module[::3]]
    assert Network.from_torch(module, X, until="3") == Network.dense(pairs, ["relu", "linear"])
    with pytest.raises(InputError, match=r"Elu .* is not supported"):
        Network.from_torch(module, X)


class Branching(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x


@pytest.mark.parametrize(
    ("module", "message"),
    [(nn.Linear(2, 2), "training mode"), (3, "not int"), (Branching().eval(), "torch can export")],
)
def test_what_is_refused(module, message):
    with pytest.raises(InputError, match=message):
        Network.from_torch(module, torch.ones(1, 2))
    with pytest.raises(InputError, match="from_torch"):
        certsep.certify([[0, 0], [1, 1]], [0, 1], network=nn.Linear(2, 2))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_tensors_are_taken_at_their_stored_values(dtype):
    X = torch.tensor([[0.1], [0.7]], dtype=dtype, requires_grad=True)
    network = Network.dense([(X[:1], X[1])], "linear")
    assert network.layers[0].bias == (X[1].item(),)
    assert float(certsep.certify(X, torch.tensor([0, 1])).margin) == (X[1].item() - X[0].item()) / 2
