"""Measure the figures in docs/performance.md: python benchmarks/run.py [SECTION[:NAME,...] ...]."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from cliffs import CLIFFS
from isolation import Answer, Task, measure
from peers import compare
from timing import peak_megabytes, seconds, timed
from workloads import ROOT, WORKLOADS, MissingDataError, gaussian, text_like

import certsep
from certsep import checker
from certsep.claims.digest import matrix_digest
from certsep.exact.matrix import Matrix
from certsep.search.options import SOLVERS

sys.path.insert(0, str(ROOT / "tests"))
from hard_cases import cases

PUBLIC = [
    "tables/sonar.csv",
    "tables/wdbc.data --label 1 --drop 0",
    "tables/banknote_authentication.csv",
    "mnist.npz --label y_train --classes 2 7",
    "mnist.npz --label y_train --classes 3 8",
]


def peers(*names: str) -> None:
    """Time certsep beside float solvers."""
    for name in names or WORKLOADS:
        compare(name)


def cliffs(*names: str) -> None:
    """Time each of the inputs that are hard for floats or for exact arithmetic."""
    for name in names or CLIFFS:
        try:
            labels = list(CLIFFS[name]())
        except MissingDataError as error:
            print(f"{name}: skipped, since {error}")
            continue
        for label in labels:
            result = measure(partial(_prepare_cliff, name, label), limit=40)
            print(f"{name}, {label}: {result}", flush=True)


def _prepare_cliff(name: str, label: str) -> Task:
    job = CLIFFS[name]()[label]
    certsep.certify(*gaussian(200, 80, 1))

    def task() -> Answer:
        found = job()
        return lambda: f"{len(found):,} certificates" if isinstance(found, dict) else repr(found)

    return task


def files() -> None:
    """Weigh a wide certificate in each version, and time the command on a wide LIBSVM file."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "certificate.json")
        certificate = certsep.certify(*gaussian(100, 20_000, 0, flipped=0.5))
        for version in (1, 2):
            certificate.save(path, version=version)
            print(f"100 x 20,000, version {version}: {path.stat().st_size / 1e6:.2f} MB")
        path = Path(scratch, "hashed.svm")
        with path.open("w") as file:
            for line in range(10):
                columns = np.sort(random.choice(10**6, 20, replace=False)) + 1
                print(line % 2, *(f"{j}:{random.random():.4f}" for j in columns), file=file)
        command = partial(peak_megabytes, "-m", "certsep", "certify", str(path))
        print(f"10 lines of LIBSVM, a million columns: {seconds(command):.2f} s, {command()} MB")


def hard() -> None:
    """Time every hard case once, on seeds 0 to 19, and count the right answers."""
    for solver in SOLVERS:
        times, right = [], 0
        for case in (case for seed in range(20) for case in cases(seed)):
            found, taken = timed(certsep.certify, case.X, case.y, solver=solver)
            margin = found.margin
            times.append(taken)
            exact = (
                margin and margin.is_exact and case.margin_squared in (None, margin.lower_squared)
            )
            right += bool(exact) if case.separable else margin is None
        spread = f"median {np.median(times):.3f} s, most {max(times):.2f} s"
        print(f"{solver}: {right} of {len(times)}, {spread}")


def public() -> None:
    """Time whole commands on the files in the folder CERTSEP_PUBLIC_DATA."""
    if "CERTSEP_PUBLIC_DATA" not in os.environ:
        print("skipped: CERTSEP_PUBLIC_DATA is not set")
        return
    peaks: list[int] = []

    def run(*arguments: str) -> None:
        peaks.append(peak_megabytes(*arguments, folder=os.environ["CERTSEP_PUBLIC_DATA"]))

    with tempfile.TemporaryDirectory() as scratch:
        cert, problem = f"{scratch}/cert", f"{scratch}/problem"
        for command in PUBLIC:
            proving = seconds(
                partial(run, "-m", "certsep", "certify", *command.split(), "-o", cert)
            )
            peak = peaks[-1]
            run("-m", "certsep", "export", *command.split(), "-o", problem)
            checking = seconds(partial(run, "-I", "-S", checker.__file__, cert, problem))
            print(f"{command}: certify {proving:.2f} s, {peak} MB; checker {checking:.2f} s")


def targets() -> None:
    """Time the largest tables, and the answers of `detect`, `load_data` and a small command."""
    for n in (100_000, 1_000_000):
        X, y = gaussian(n, 100, 0.02, "f4")
        print(f"{n:,} x 100 float32: {seconds(partial(certsep.certify, X, y)):.2f} s")
    del X
    for workload, size in (("gaussian(10**6, 100, 0.02, 'f4')", "400"), ("text_like()", "8,000")):
        code = f"import certsep; from workloads import *; certsep.certify(*{workload})"
        peak = peak_megabytes("-c", code, folder=str(ROOT / "benchmarks"))
        print(f"{workload}: peak {peak} MB, where a dense array has {size} MB")
    print(f"sparse 20,000 x 50,000: {seconds(partial(certsep.certify, *text_like())):.1f} s")
    iris = partial(peak_megabytes, "-m", "certsep", "certify", f"{ROOT}/data/iris.csv")
    print(f"certsep certify data/iris.csv: {seconds(iris, 7):.2f} s")
    X, y = gaussian(100_000, 50, 0, flipped=0.2)
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, np.c_[X, y], "%.6f", ",")
        code = f"import certsep; certsep.load_data({file.name!r})"
        reading = seconds(partial(certsep.load_data, file.name))
        print(f"reading 100,000 x 50 decimals: {reading:.1f} s, {peak_megabytes('-c', code)} MB")
    X[:, -1], y[:6] = np.arange(len(X)) < 6, True
    job = partial(certsep.detect_separation, X, y)
    print(f"detect, 100,000 x 50 with a rare level: {job()!r}, {seconds(job):.2f} s")


def digest() -> None:
    """Time the digest alone."""
    rng = np.random.default_rng(0)
    floats = Matrix(rng.random((1_000_000, 100), dtype=np.float32))
    decimals = Matrix(rng.integers(-(10**7), 10**7, (100_000, 50)), 10**6)
    print(f"1,000,000 x 100 float32: {seconds(partial(matrix_digest, floats)):.2f} s")
    print(f"100,000 x 50 decimals: {seconds(partial(matrix_digest, decimals)):.2f} s")


def sweeps() -> None:
    """Time proved trials beside linprog, two workers beside one, and weigh a long sweep."""
    from scipy.optimize import linprog

    rings = certsep.load_data(ROOT / "data/three_rings.csv")
    job = partial(certsep.experiments.separation_probability, rings.X, rings.y, width=30)
    rate, signs = job(trials=300), np.where(rings.y > 0, 1.0, -1.0)[:, None]
    tables = [-signs * np.c_[rate.replay(k)[0](rings.X), np.ones(300)] for k in range(300)]

    def unproved() -> None:
        for table in tables:
            linprog(np.zeros(31), table, -np.ones(300), bounds=(None, None))

    proved, peer = (seconds(each, 5) / 0.3 for each in (partial(job, trials=300), unproved))
    print(f"width 30: a proved trial {proved:.1f} ms, linprog {peer:.1f} ms")
    command = ["-m", "certsep", "sweep", f"{ROOT}/data/three_rings.csv", "--widths", "30"]
    one, two = (
        seconds(partial(peak_megabytes, *command, "--trials", "5000", "--jobs", jobs), 1)
        for jobs in "12"
    )
    print(f"5,000 trials: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f} times")
    for trials in (5000, 20_000):
        print(f"{trials:,} trials: {peak_megabytes(*command, '--trials', str(trials))} MB")


def main() -> None:
    """Run the sections. Their imports are here, or they would count in each timed process."""
    from audits import audits
    from coq_export import coq
    from depth import depth, sentences
    from fewest_errors import errors, errors_peer
    from joint import joint
    from layers import layers, projections
    from networks import networks
    from regression import regression
    from solvers import solvers

    every: list[Callable[..., None]] = [
        peers,
        cliffs,
        files,
        public,
        hard,
        targets,
        digest,
        layers,
        projections,
        sweeps,
        joint,
        errors,
        errors_peer,
        networks,
        coq,
        regression,
        depth,
        sentences,
        audits,
        solvers,
    ]
    sections = {section.__name__: section for section in every}
    for argument in sys.argv[1:] or sections:
        name, _, chosen = argument.partition(":")
        print(f"# {name}", flush=True)
        sections[name](*filter(None, chosen.split(",")))


if __name__ == "__main__":
    main()
