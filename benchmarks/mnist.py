"""Settle MNIST: python benchmarks/mnist.py IDX_FOLDER [CERTIFICATE_FOLDER].

The folder holds the four original idx files, with or without gzip. This prints the tables of
docs/mnist.md, and saves each certificate and the arrays that `certsep check` confirms them on.
"""

import gzip
import multiprocessing
import os
import struct
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import certsep

DIGITS = range(10)


def read_idx(folder: Path, prefix: str, content: str) -> NDArray[np.uint8]:
    """Read one file, named as in train-images-idx3-ubyte.gz."""
    paths = sorted(folder.glob(f"{prefix}-{content}?idx?-ubyte*"))
    if not paths:
        raise SystemExit(f"{folder} has no idx file of {prefix} {content}")
    data = paths[0].read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    if data[:3] != b"\0\0\x08":
        raise SystemExit(f"{paths[0]} is not an idx file of bytes")
    shape = struct.unpack_from(f">{data[3]}I", data, 4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * len(shape)).reshape(shape[0], -1)


def table(certificates: dict[Any, certsep.Certificate]) -> str:
    """Write the pairs as a triangle, and each digit against the rest as a last column."""

    def cell(key: Any) -> str:
        if key not in certificates:
            return ""
        margin = certificates[key].margin
        return "no" if margin is None else f"{margin:.7g}"

    rows = [["", *map(str, DIGITS[:-1]), "rest"], ["---"] * 11]
    rows += [[f"**{b}**", *(cell((a, b)) for a in DIGITS[:-1]), cell(b)] for b in DIGITS]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(folder: Path, saved: Path | None = None) -> None:
    """Answer the 55 questions on each of the three sets, and then the joint one."""
    start = time.perf_counter()
    train, test = (
        [read_idx(folder, p, c) for c in ("images", "labels")] for p in ("train", "t10k")
    )
    sets = {
        "test": test,
        "train": train,
        "both": list(map(np.vstack, zip(train, test, strict=True))),
    }
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the workers, of which each core has one
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for name, (X, y) in sets.items():
            found = {}
            for scheme in ("ovo", "ovr"):
                found |= certsep.certify_multiclass(X, y, scheme, margin="exact", executor=pool)
            print(f"## {name}\n\n{table(found)}\n", flush=True)
            if saved is not None:
                saved.mkdir(parents=True, exist_ok=True)
                np.savez(saved / f"{name}.npz", X=X, y=y)
                for each in found.values():
                    negative, positive = each.classes
                    each.save(
                        saved / f"{name}-{positive}-{'rest' if negative is None else negative}.json"
                    )
    print(f"{time.perf_counter() - start:.0f} s")
    for name, (X, y) in sets.items():
        print(f"\n## {name}, jointly\n\n{(joint := certsep.certify_joint(X, y, margin='exact'))}")
        if saved is not None:
            joint.save(saved / f"{name}-joint.json")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    main(*map(Path, sys.argv[1:]))
