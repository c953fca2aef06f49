"""Separability by depth: MNIST through an MLP, and sentences through a pretrained transformer."""

import itertools
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.svm import SVC
from timing import command_seconds, timed
from workloads import MissingDataError, public

import certsep

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ROLES = [
    "doctor",
    "teacher",
    "pilot",
    "farmer",
    "lawyer",
    "singer",
    "driver",
    "baker",
    "judge",
    "nurse",
    "sailor",
    "painter",
]
VERBS = ["called", "followed", "thanked", "ignored", "visited", "warned"]


def depth(scheme: Any = "ovo") -> None:
    """Time ten digits at 4 depths in Python and, for the 45 pairs, by the command and by libsvm."""
    try:
        path = public("networks/mnist-net_256x2.onnx")
    except MissingDataError as error:
        print(f"skipped, since {error}")
        return
    with np.load(public("mnist.npz")) as arrays:
        pixels, y = arrays["X_train"][:3000].reshape(-1, 784), arrays["y_train"][:3000]
    X, network = pixels / np.float32(255), certsep.Network.load(path)
    result, seconds = timed(certsep.certify_layers, X, y, network, scheme)
    print(f"{scheme}: {result!r}, {seconds:.1f} s", flush=True)
    if scheme != "ovo":
        return
    with tempfile.TemporaryDirectory() as folder:
        np.savez(data := Path(folder, "digits.npz"), X=X, y=y)
        command = ["-m", "certsep", "certify", data, "--network", path, "--layer", "all"]
        seconds = command_seconds(sys.executable, *command)
        print(f"ovo by the command, with its cautions: {seconds:.1f} s")
    # The last layer is left out, since libsvm takes most of a minute on its three overlaps.
    weights = [(np.array(x.weight, float), np.array(x.bias, float)) for x in network.layers[:-1]]
    start, tables = time.perf_counter(), [X]
    for weight, bias in weights:
        tables.append(np.maximum(tables[-1] @ weight.T + bias, 0))
    for table in tables:
        SVC(kernel="linear", C=1e9).fit(table, y)  # which fits every pair
    print(f"the first 135 by libsvm, unproved: {time.perf_counter() - start:.1f} s")


def sentences() -> None:
    """Ask at which layer of an encoder word order, and not just the words, becomes linear.

    Each sentence has a twin with its two people swapped. Its class is whether its subject comes
    before its object in ROLES, so the labels follow from a rule and the words alone cannot tell.
    """
    try:
        from transformers import AutoModel, AutoTokenizer
    except ImportError:
        print("skipped, since it needs torch and transformers")
        return
    cases = list(itertools.product(itertools.permutations(ROLES, 2), VERBS))
    texts = [f"The {a} {verb} the {b}." for (a, b), verb in cases]
    y = [ROLES.index(a) < ROLES.index(b) for (a, b), _ in cases]
    tokens = AutoTokenizer.from_pretrained(ENCODER)(texts, padding=True, return_tensors="pt")
    model = AutoModel.from_pretrained(ENCODER)
    for pool in ("mean", "first"):
        activations, recording = timed(certsep.record_activations, model, tokens, pool=pool)
        result, proving = timed(certsep.certify_layers, activations, y, margin="bounds")
        times = f"recorded in {recording:.1f} s, proved in {proving:.1f} s"
        print(f"{len(texts)} sentences, pool={pool}: {times}\n{result}", flush=True)
