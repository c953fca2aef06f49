"""Write the generated and the copied examples: python data/make.py (needs scikit-learn)."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.utils import Bunch

from certsep.experiments import spheres

HERE = Path(__file__).parent


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write one CSV file."""
    with (HERE / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_bundled(name: str, bunch: Bunch, label: str) -> None:
    """Write one of scikit-learn's tables. The shortest text of each float is the original text."""
    titles = [title.removesuffix(" (cm)").replace(" ", "_") for title in bunch.feature_names]
    rows = (
        [
            *(np.format_float_positional(value, trim="-") for value in point),
            bunch.target_names[code],
        ]
        for point, code in zip(bunch.data, bunch.target, strict=True)
    )
    write(name, [*titles, label], rows)


def write_rings() -> None:
    """Write a disc inside a ring, and a random ReLU layer that separates them."""
    rng = np.random.default_rng(0)
    rows = []
    for label, least, most in (("inner", 0.0, 1.0), ("outer", 2.0, 3.0)):
        rows += _ring(rng, least, most, 60, label)
    write("rings.csv", ["u", "v", "ring"], rows)
    weight, bias = rng.normal(size=(12, 2)), rng.uniform(-1, 1, 12)
    np.savez(HERE / "rings_network.npz", W0=np.float32(weight), b0=np.float32(bias))


def write_three_rings() -> None:
    """Write the first paper's planar data: a ring between two rings of the other class."""
    rng = np.random.default_rng(0)
    rows = []
    for label, least, most in ((1, 100, 120), (-1, 200, 240), (1, 300, 360)):
        rows += _ring(rng, least, most, 100, label)
    write("three_rings.csv", ["u", "v", "label"], rows)


def _ring(
    rng: np.random.Generator, least: float, most: float, count: int, label: object
) -> list[list[object]]:
    radii, angles = rng.uniform(least, most, count), rng.uniform(0, 2 * np.pi, count)
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    return [[f"{u:.3f}", f"{v:.3f}", label] for u, v in points]


if __name__ == "__main__":
    write_bundled("iris.csv", load_iris(), "species")
    write_bundled("breast_cancer.csv", load_breast_cancer(), "diagnosis")
    write_rings()
    write_three_rings()
    points, labels = spheres()
    np.savez_compressed(HERE / "spheres.npz", X=np.float32(points), y=labels)
