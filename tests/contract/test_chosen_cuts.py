"""A certificate's notes may stop the network inside a layer, which is then not counted whole."""

import json
from pathlib import Path

import numpy as np
import pytest
from graphs import op, saved
from helpers import run

pytestmark = pytest.mark.usefixtures("workspace")
FOLD = op("MatMul", np.array([[1, -1]], np.float32)), op("Relu")
AGAIN = op("MatMul", np.eye(2, dtype=np.float32)), op("Relu")


def inputs(*steps):
    Path("d.csv").write_text("x,y\n-1,far\n0,near\n2,far\n")
    return "d.csv", "--network", saved(Path(), ["N", 1], *steps)


@pytest.mark.parametrize("flags", [(), ("--scheme", "joint"), ("--layer", "all")])
def test_an_overlap_before_the_relu_is_not_one_after_the_whole_network(flags):
    given = inputs(*FOLD)
    assert run("certify", *given).out.startswith("Separable")
    run("certify", *given, "--until", "t1", *flags, "-o", "c")
    said = run("check", "c", *given).out
    assert "the only layer" not in said
    assert "after only a part of layer 1 of the network" in said.splitlines()[-1]
    scope = json.loads(run("check", "c", *given, "--json").out)["results"][-1]["scope"]
    assert (scope["layers"], scope["partial_layer"]) == (1, 1)


def test_the_layers_before_it_are_whole_and_so_is_a_cut_between_two():
    given = inputs(*FOLD, *AGAIN)
    run("certify", *given, "--until", "t3", "--layer", "all", "-o", "c")
    depths = [line.partition(", after ")[2] for line in run("check", "c", *given).out.splitlines()]
    assert depths[-2:] == [
        "1 of the 2 layers of the network.",
        "only a part of layer 2 of the network.",
    ]
    run("certify", *given, "--until", "t2", "-o", "c")
    assert "after 1 of the 2 layers of the network" in run("check", "c", *given).out


def test_the_theorem_for_coq_is_described_likewise():
    given = inputs(*FOLD)
    run("certify", *given, "--until", "t1", "-o", "c")
    said = run("export", *given, "--coq", "T.v", "--certificate", "c").out
    for text in (said, Path("T.v").read_text("utf-8")):
        assert "after only a part of layer 1 of the network" in " ".join(text.split())
