"""The additions that docs/architecture.md shows work as it says."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import toy_claim
from helpers import ROOT, exported, gaussian, python

import certsep
from certsep import checker
from certsep.exact.intervals import Intervals
from certsep.exact.system import Plane
from certsep.network.ops import registry as operators
from certsep.network.ops.operator import Activation
from certsep.problem import Problem
from certsep.runtime.files import import_extra
from certsep.search import plan, support
from certsep.search.engines import registry as engines
from certsep.search.float_system import Proposal
from certsep.tables.formats import registry as formats
from certsep.tables.formats.frame import read_frame

pytestmark = pytest.mark.usefixtures("workspace")
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
CLAIM_PART, OPERATOR, OPERATOR_PART, ENGINE, FORMAT = re.findall(r"```python\n(.*?)```", PAGE, re.S)


def defined(code, *imports):
    names = {"np": np} | {each.__name__: each for each in imports}
    exec(code, names)
    return SimpleNamespace(**names)


def with_part(part, X, y, network=None):
    """Run a checker that has one more part, on the certificate `c`."""
    source, guard = Path(checker.__file__).read_text("utf-8"), 'if __name__ == "__main__":'
    Path("k.py").write_text(source.replace(guard, f"{part}\n{guard}"), "utf-8")
    Path("p").write_bytes(exported(X, y, network))
    return python("-I", "-S", "k.py", "c", "p")


@pytest.mark.parametrize(("intercept", "code"), [(2, 0), (1, 1)])
def test_a_claim(intercept, code):
    X, y = [[-1], [3]], ["a", "b"]
    toy_claim.state(Plane((1,), intercept), Problem.of(X, y), certsep.Network(())).save("c")
    result = with_part(CLAIM_PART, X, y)
    assert result.code == code
    assert result.out.startswith(("Confirmed: the plane is positive", "Rejected. side")[code])


@pytest.mark.parametrize("n", [3, 20_000])
def test_an_operator(n, monkeypatch):
    added = defined(OPERATOR, Activation, Intervals).Magnitude
    monkeypatch.setattr(operators, "ACTIVATIONS", [*operators.ACTIVATIONS, added])
    certsep.Network.dense([([[1]], [0])], "abs").save("net.npz")
    network = certsep.Network.load("net.npz")
    X, y = np.resize([-3, 1, 5], (n, 1)), np.resize([1, 0, 1], n)
    certsep.certify(X, y, network=network).save("c")
    assert "is 1 (exact)" in with_part(OPERATOR_PART, X, y, network).out
    assert with_part("", X, y, network).code == 2


def test_an_engine(monkeypatch):
    def step(run):
        if run.propose("means", 2, verdict_only=True):
            yield support.rounded(run.system, run.proposal)

    monkeypatch.setitem(sys.modules, "certsep.search.engines.means", defined(ENGINE, Proposal))
    monkeypatch.setitem(engines.ENGINES, "means", engines.Engine("means", sees_all_rows=True))
    monkeypatch.setattr(plan, "PLAN", [plan.Step(lambda _: True, step), *plan.PLAN])
    cert = certsep.certify(*gaussian(50, 3, gap=3), margin="skip")
    assert cert.separable
    assert {step.split()[0] for step in cert.notes["rungs"]} == {"means"}  # nothing else ran


def test_a_format(monkeypatch):
    read_orc = defined(FORMAT, read_frame, import_extra).read_orc
    monkeypatch.setitem(formats._FORMATS, "orc", formats.Format(read_orc, (".orc",), start=rb"ORC"))
    pd.DataFrame({"x": [1, 4], "y": ["a", "b"]}).to_orc("a.orc")
    data = certsep.load_data("a.orc")
    assert (data.X.tolist(), data.y.tolist()) == ([[1], [4]], ["a", "b"])
