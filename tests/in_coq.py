"""Running Coq, and putting certificates to its proved tests."""

import atexit
import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from forging import network_of, outcome_of, sealed, write
from helpers import Result, scratch_file

import certsep
from certsep.claims.envelope import proof_of
from certsep.claims.joint.rows import Sample
from certsep.claims.regression.inputs import design_for
from certsep.coq.cost import Cost
from certsep.coq.export import require_covered, state
from certsep.coq.proved import SOURCES, source
from certsep.coq.theorems import Theorem
from certsep.problem import Problem

NEEDS_COQ = [pytest.mark.coq, pytest.mark.skipif(not shutil.which("coqc"), reason="needs coqc")]
# Those on which Coq's standard library builds the reals, and proves its facts about exp and ln.
AXIOMS_OF_THE_REALS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}
PRELUDE = f"""
From Coq Require Import List QArith Qreals Reals Lra.
From Certsep Require Import {" ".join(SOURCES)}.
Import ListNotations.
Open Scope R_scope.
"""


def coqc(path, *flags):
    path = Path(path).absolute()
    command = ["coqc", *flags, path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, encoding="utf-8")
    return Result(done.returncode, done.stdout, done.stderr)


def _compile(folder, name, text):
    (path := Path(folder) / f"{name}.v").write_text(text, "utf-8")
    result = coqc(path, "-Q", ".", "Certsep")
    assert (result.code, result.err) == (0, ""), result.err
    return result.out


@functools.cache
def _compiled_sources():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    for name in SOURCES:
        _compile(folder, name, source(name))
    return folder


def printed_by(script):
    """What a script prints, which may use all of the package's proofs and must not fail."""
    return _compile(_compiled_sources(), "Script", PRELUDE + script)


def axioms_in(printed):
    heading, *names = re.findall(r"(?m)^\S+", printed)
    assert heading == "Axioms:"
    return set(names)


def with_digest(document, problem):
    """The certificate, with the digest of this problem."""
    if "rivals" not in document["witness"]:
        return sealed(document, problem)
    sample = Sample.of(Problem.of(problem.points, problem.labels), document["claim"]["classes"])
    network = network_of(problem.layers) or certsep.Network(())
    return document | {"problem_sha256": sample.digest(network)}


def theorem_of(document, problem, suffix=""):
    """The theorem that the export would write for a certificate, be it true or false."""
    with scratch_file() as path:
        write(path, document)
        result = certsep.Certificate.load(path)
    require_covered(result)
    if isinstance(result, certsep.Separation):
        y, weights = outcome_of(document["claim"], problem)
        data = design_for(proof_of(result).claim, problem.points, y, sample_weight=weights)
    else:
        data = Problem.of(problem.points, problem.labels)
    theorem = Theorem(Cost(), suffix)
    state(theorem, result, data, network_of(problem.layers) or certsep.Network(()))
    return theorem


def accepted_by_coq(theorems):
    """Run each theorem's test, all in one process."""
    script = [
        f"{each.data}{''.join(each.witness.values())}"
        f"Eval vm_compute in {each.test}_test {' '.join([*each.given, *each.witness])}.\n"
        for each in theorems
    ]
    answers = re.findall(r"= (true|false)\s+: bool", printed_by("".join(script)))
    return [answer == "true" for answer in answers]
