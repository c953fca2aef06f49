"""Proofs after real networks: python benchmarks/run.py networks[:PART,...]."""

import collections
import itertools
import logging
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from isolation import Task, measure
from workloads import ROOT

import certsep
from certsep import Network, checker

sys.path.insert(0, str(ROOT / "tests"))
from graphs import by_runtime, op, saved
from helpers import PUBLIC_DATA, exported

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def photographs(count: int, side: int) -> tuple[Any, Any]:
    """Cut normalised squares from scikit-learn's two photographs, which are the two classes."""
    from sklearn.datasets import load_sample_images

    images, y = load_sample_images().images, np.arange(count) % 2
    corners = np.random.default_rng(0).integers(0, 427 - side, (count, 2))
    squares = [images[k][i : i + side, j : j + side] for k, (i, j) in zip(y, corners, strict=True)]
    return ((np.float32(squares) / 255 - MEAN) / DEVIATION).transpose(0, 3, 1, 2).copy(), y


def inputs_for(width: int, count: int) -> tuple[Any, Any]:
    """Return MNIST's fours and nines, photographs or Gaussian points, whichever have this width."""
    if width == 3 * 32 * 32:
        X, y = photographs(count, 32)
        return X.reshape(count, -1), y
    if width != 784:
        X = np.random.default_rng(0).normal(size=(count, width)).astype(np.float32)
        return X, np.arange(count) % 2
    with np.load(PUBLIC_DATA / "mnist.npz") as mnist:
        rows = np.flatnonzero(np.isin(y := mnist["y_test"], (4, 9)))[:count]
        return mnist["X_test"][rows].reshape(count, -1) / np.float32(255), y[rows]


def _prepare_file(path: Path) -> Task:
    logging.disable()
    X, y = inputs_for((whole := Network.load(path)).layers[0].n_inputs, 200)
    ours, theirs = whole(X[:4]), by_runtime(path, X[:4])
    if path.stem == "gemm":  # its LogSoftmax is left off
        ours -= np.logaddexp.reduce(ours, axis=1, keepdims=True)
    gap = np.abs(ours - theirs).max() / np.abs(theirs).max()

    def task() -> Any:
        cert = certsep.certify(X, y, network=Network.load(path)[:-1])
        return lambda: f"{cert.margin or 'inseparable'}; within {gap:.0e} of onnxruntime"

    return task


def files() -> None:
    """Load each public network, and certify 200 inputs at its penultimate layer."""
    for path in sorted(PUBLIC_DATA.glob("networks/*.onnx")):
        found = measure(partial(_prepare_file, path), 120)
        print(path.stem, found.failure or f"{found.seconds:.2f} s, {found.answer}", flush=True)


def standalone() -> None:
    """Confirm 20 inputs through resnet_2b by the standalone checker."""
    network, (X, y) = Network.load(PUBLIC_DATA / "networks/resnet_2b.onnx"), inputs_for(3072, 20)
    with tempfile.TemporaryDirectory() as folder:
        certsep.certify(X, y, network=network[:-1]).save(cert := Path(folder, "cert.json"))
        (problem := Path(folder, "problem.json")).write_bytes(exported(X, y, network[:-1]))
        start = time.perf_counter()
        subprocess.run([sys.executable, "-I", "-S", checker.__file__, cert, problem], check=True)
        print(f"{time.perf_counter() - start:.1f} s, for {problem.stat().st_size / 1e6:.1f} MB")


def pretrained_resnet18() -> Any:
    """Build ResNet-18 under timm's names, with the weights of resnet18.a1_in1k."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from torch import nn

    def conv(n_in: int, n_out: int, size: int, stride: int = 1) -> list[Any]:
        return [nn.Conv2d(n_in, n_out, size, stride, size // 2, bias=False), nn.BatchNorm2d(n_out)]

    class Block(nn.Module):
        def __init__(self, n_in: int, n_out: int) -> None:
            super().__init__()
            self.conv1, self.bn1 = conv(n_in, n_out, 3, n_out // n_in)
            self.conv2, self.bn2 = conv(n_out, n_out, 3)
            self.downsample = nn.Sequential(*(conv(n_in, n_out, 1, 2) if n_in < n_out else []))

        def forward(self, x: Any) -> Any:
            return (
                self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)
            ).relu()

    parts = dict(zip(("conv1", "bn1"), conv(3, 64, 7, 2), strict=True))
    parts |= {"act1": nn.ReLU(), "maxpool": nn.MaxPool2d(3, 2, 1)}
    for k, (n_in, n_out) in enumerate(itertools.pairwise([64, 64, 128, 256, 512]), start=1):
        parts[f"layer{k}"] = nn.Sequential(Block(n_in, n_out), Block(n_out, n_out))
    parts["global_pool"] = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    module = nn.Sequential(collections.OrderedDict(parts, fc=nn.Linear(512, 1000)))
    module.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return module.eval()


def _prepare_resnet18() -> Task:
    module, (X, y) = pretrained_resnet18(), photographs(100, 64)

    def task() -> Any:
        network = Network.from_torch(module, X).until("global_pool")
        cert = certsep.certify(X.reshape(len(X), -1), y, network=network, margin="bounds")
        return lambda: cert.margin

    return task


def resnet18() -> None:
    """Prove margin bounds on the pooled features of 100 images of 64 x 64, export included."""
    found = measure(_prepare_resnet18, 900)
    print(found.failure or f"{found.seconds:.0f} s, {found.megabytes} MB, margin {found.answer}")


def _after_tanh(widths: tuple[int, ...], random: Any) -> Network:
    shapes = itertools.pairwise((2, *widths))
    pairs = [(random.normal(size=(m, n)), random.normal(size=m)) for n, m in shapes]
    return Network.dense(pairs, ["tanh"] + ["relu"] * len(widths[1:]))


def _normalised(widths: tuple[int, ...], random: Any) -> Network:
    steps = []
    for n, m in itertools.pairwise((2, *widths)):
        weight, numbers = (np.float32(random.normal(size=(k, m))) for k in (n, 4))
        norm = op("BatchNormalization", *numbers[:3], 1 + numbers[3] ** 2)
        steps += [op("Gemm", weight), norm, op("Relu")]
    with tempfile.TemporaryDirectory() as folder:
        return Network.load(saved(Path(folder), ["N", 2], *steps))


def overlaps() -> None:
    """Count the answers for 200 noisy planar points, after enclosures and then ReLUs."""
    cases = [(_after_tanh, widths) for widths in ((4, 8), (4, 16), (8, 8), (8, 16), (8, 16, 16))]
    for make, widths in [*cases, (_normalised, (16,)), (_normalised, (16, 16))]:
        answers, start = collections.Counter[str](), time.perf_counter()
        for random in map(np.random.default_rng, range(8)):
            X = random.normal(size=(200, 2))
            y, network = X[:, 0] + random.normal(size=200) > 0, make(widths, random)
            try:
                is_separable = certsep.certify(X, y, network=network, margin="skip").separable
                answers["separable" if is_separable else "inseparable"] += 1
            except certsep.UndecidedError:
                answers["undecided"] += 1
        seconds = time.perf_counter() - start
        print(f"{make.__name__[1:]} {widths}: {dict(answers)} in {seconds:.1f} s", flush=True)


def networks(*names: str) -> None:
    """Measure these parts, or all."""
    for part in (files, standalone, resnet18, overlaps):
        if part.__name__ in names or not names:
            part()
