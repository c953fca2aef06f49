"""Random networks, their rates and their sweep files."""

import concurrent.futures as futures
import csv
import gc
import json
import math
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import time
import tracemalloc
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, as_document, failed_condition, run
from scipy import stats

import certsep
from certsep import InputError, experiments
from certsep.experiments import random_network, separation_probability, sweep
from certsep.experiments.experiment import Experiment, Trial
from certsep.runtime import workers

pytestmark = pytest.mark.usefixtures("workspace")
X, Y = experiments.rings(n_each=12)
SMALL = {"widths": [6, 14], "depths": [1, 2], "trials": 12}
COMMAND = ["sweep", "data/rings.csv", "--widths", "5", "--json"]


def as_floats(layer):
    return np.array(layer.weight, dtype=float), np.array(layer.bias, dtype=float)


def recorded(path):
    return sorted(Path(path).read_text().splitlines()[2:])


@pytest.mark.parametrize(("biases", "start"), [("symmetric", -5), ("positive", 0)])
def test_a_layer_follows_its_law(biases, start):
    (layer,) = random_network(3, width=2000, max_bias=5, biases=biases).layers
    weight, bias = (each / math.sqrt(2 / 2000) for each in as_floats(layer))
    assert stats.kstest(weight.ravel(), "norm").pvalue > 0.01
    assert stats.kstest(bias, "uniform", (start, 10)).pvalue > 0.01


def test_rows_on_the_sphere():
    weight, _ = as_floats(random_network(3, width=200, max_bias=1, weights="sphere").layers[0])
    assert np.linalg.norm(weight, axis=1) == pytest.approx(0.1, rel=1e-6)
    assert stats.kstest(weight[:, 0], "uniform", (-0.1, 0.2)).pvalue > 0.01  # Archimedes


@pytest.mark.parametrize(
    ("second", "reaches"),
    [("paper", [3, 2, math.sqrt(4 + 4 / 3)]), ("same", [3] * 3), (7, [3, 7, 7])],
)
def test_the_biases_of_later_layers(second, reaches):
    network = random_network(2, width=200, max_bias=3, depth=3, second_bias=second, radius=1)
    found = [np.abs(as_floats(layer)[1]).max() / 0.1 for layer in network.layers]
    assert found == pytest.approx(reaches, rel=0.04)


def test_the_shells():
    points, y = experiments.spheres(n_each=50)
    radii = np.linalg.norm(points, axis=1).reshape(3, 50)
    assert (points.shape, y.tolist()) == ((150, 100), [1] * 50 + [-1] * 50 + [1] * 50)
    assert (radii.min(axis=1) > [99.9, 199.9, 299.9]).all()
    assert (radii.max(axis=1) < [120.1, 240.1, 360.1]).all()


@pytest.mark.parametrize("depth", [1, 2])
def test_each_trial_replays_to_a_certificate_that_both_verifiers_accept(depth):
    rate = pickle.loads(
        pickle.dumps(separation_probability(X, Y, width=12, depth=depth, trials=12))
    )
    replays = [rate.replay(number) for number in range(12)]
    assert 0 < sum(cert.separable for _, cert in replays) == rate.separable < 12
    for network, cert in replays:
        assert failed_condition(as_document(cert), X, Y, network) is None
    with pytest.raises(InputError, match="from 0 to 11"):
        rate.replay(12)


def test_the_interval_is_clopper_and_pearsons():
    rate = separation_probability(X, Y, width=12, trials=30, confidence=0.9)
    expected = stats.binomtest(rate.separable, 30).proportion_ci(0.9, "exact")
    assert rate.interval == pytest.approx(tuple(expected))


def test_an_undecided_trial_is_no_failure():
    rate = separation_probability(X, Y, width=12, trials=5, time_limit=0)
    assert (rate.separable, rate.inseparable, rate.undecided, rate.interval) == (0, 0, 5, (0, 1))
    result = run(*COMMAND, "--trials", 3, "--time-limit", 0)
    assert (result.code, json.loads(result.out)["rates"][0]["rate"]) == (3, None)


def test_margins_stand_beside_the_bound():
    rate = separation_probability(X, Y, width=20, trials=6, margins=True)
    networks = [rate.replay(number)[0] for number in range(6)]
    margins = [float(m) for n in networks if (m := certsep.certify(X, Y, network=n).margin)]
    assert float(rate.margins.least) == pytest.approx(min(margins), rel=1e-5)
    assert rate.margins.mean_log10 == pytest.approx(np.log10(margins).mean(), abs=1e-4)
    assert (rate.margins.bound.log10 < -50, rate.margins.below_bound) == (True, 0)


@pytest.mark.parametrize(
    ("biases", "depth", "reference"),
    [("symmetric", 1, 0.74), ("positive", 1, 0.19), ("positive", 2, 0.81)],
)
def test_rates_agree_with_an_independent_linear_programme(biases, depth, reference):
    data = certsep.load_data("data/three_rings.csv")
    rate = separation_probability(data.X, data.y, width=30, depth=depth, biases=biases, trials=100)
    assert rate.interval[0] < reference < rate.interval[1]


@pytest.mark.slow
def test_the_stored_rates_are_those_of_todays_draws():
    with open("data/rates_by_width.csv") as file:
        stored = next(csv.DictReader(file))
    result = run("sweep", "data/three_rings.csv", "--widths", stored["width"], "--csv")
    assert next(csv.DictReader(result.out.splitlines())) == stored


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_any_executor_gives_the_same_trials(kind):
    alone = sweep(X, Y, **SMALL, output="alone.csv")
    spawn = multiprocessing.get_context("spawn")
    pool = (
        futures.ThreadPoolExecutor(3)
        if kind == "threads"
        else futures.ProcessPoolExecutor(2, spawn)
    )
    with pool:
        assert sweep(X, Y, **SMALL, executor=pool, output="pool.csv") == alone
    assert recorded("pool.csv") == recorded("alone.csv")


def test_the_data_is_not_sent_with_the_trials():
    sent = []

    class Counting(futures.ThreadPoolExecutor):
        def submit(self, function, *arguments):
            sent.append(len(pickle.dumps(arguments)))
            return super().submit(function, *arguments)

    with Counting(2) as pool:
        separation_probability(*experiments.rings(), width=3, trials=40, executor=pool)
    assert max(sent) < 1000 < len(pickle.dumps(experiments.rings()))
    assert not workers._jobs


@pytest.mark.slow
def test_a_killed_sweep_resumes_to_the_same_totals():
    command, path = [*COMMAND, "--trials", "300"], Path("trials.csv")
    program = [sys.executable, "-m", "certsep", *command, "--jobs", "2", "-o", path]
    with subprocess.Popen(program, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (path.exists() and len(recorded(path)) > 9):
            time.sleep(0.005)
        process.kill()
    assert 9 < len(recorded(path)) < 300
    with path.open("a") as file:
        file.write("5,")
    assert run(*command, "-o", path).out == run(*command, "-o", "whole.csv").out
    assert recorded(path) == recorded("whole.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed 0, not 1"),
        ({"trials": 13}, "trials 12, not 13"),
        ({"widths": [6]}, "widths"),
        ({"biases": "positive"}, "biases"),
        ({"max_biases": [3]}, "max_biases"),
        ({"X": X[::-1]}, "other data"),
    ],
)
def test_a_resume_of_something_else_is_refused(change, message):
    given = {"X": X, "y": Y, **SMALL, "output": "trials.csv"}
    sweep(**given)
    before = Path("trials.csv").read_bytes()
    with pytest.raises(InputError, match=message):
        sweep(**given | change)
    assert Path("trials.csv").read_bytes() == before


@pytest.mark.parametrize(
    "row", ["5,1,1,0,separable,", "nonsense", "{},99,separable,", "{},0,maybe,", "{},0,separable,1"]
)
def test_a_damaged_row_is_named(row):
    run(*COMMAND, "--trials", 2, "-o", "trials.csv")
    with open("trials.csv", "a") as file:
        print(row.format(recorded("trials.csv")[0].rsplit(",", 3)[0]), file=file)
    assert "line 5: this is not a trial" in run(*COMMAND, "--trials", 2, "-o", "trials.csv").err


def test_the_frozen_sweep_file_resumes():
    shutil.copy(ROOT / "tests/frozen/1/sweep.csv", "frozen.csv")
    command = ["sweep", "data/cross.csv", "--widths", "3,6", "--trials", 5, "--margins", "--json"]
    assert len(before := recorded("frozen.csv")) == 7
    assert run(*command, "-o", "frozen.csv").out == run(*command).out
    assert set(before) < set(recorded("frozen.csv"))


def test_other_draws_open_a_finished_sweep_but_do_not_extend_one():
    command, path = [*COMMAND, "--trials", 3, "-o", "trials.csv"], Path("trials.csv")
    whole = run(*command).out
    lines = path.read_text().replace('"draws_sha256": "', '"draws_sha256": "0').splitlines(True)
    path.write_text("".join(lines))
    assert run(*command).out == whole
    path.write_text("".join(lines[:-1]))
    assert "draws other random networks" in run(*command).err


@pytest.mark.slow
def test_memory_does_not_grow_with_the_trials(monkeypatch):
    monkeypatch.setattr(Experiment, "run", lambda _, law, number: Trial(number, "separable"))

    def peak(count):
        gc.collect()
        tracemalloc.start()
        with futures.ThreadPoolExecutor(1) as pool:
            sweep(X, Y, widths=[3], trials=count, executor=pool, output=f"{count}.csv")
        sweep(X, Y, widths=[3], trials=count, output=f"{count}.csv")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(500) + 50_000 > peak(15_000)


def test_the_command_replays_and_plots():
    saving = ["--save-network", "net.npz", "--certificate", "cert.json"]
    assert run(*COMMAND, "--replay", 3, *saving).code == 0
    assert run("check", "cert.json", "data/rings.csv", "--network", "net.npz").code == 0
    assert run(*COMMAND, "--trials", 3, "--max-biases", "1,2", "--plot", "rates.svg").code == 0
    assert "share of trials proved separable" in Path("rates.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give --widths"),
        ("--widths 0", "--widths must be"),
        ("--widths 3,x", "integers with commas"),
        ("--widths 3 --max-biases -1", "--max-biases must be"),
        ("--widths 3 --max-biases 1e300", "from 1e-200"),
        ("--widths 3 --trials 0", "trials must be"),
        ("--widths 3 --depths 0", "--depths must be"),
        ("--widths 3 --jobs 0", "jobs must be"),
        ("--widths 3 --second-bias other", "--second-bias"),
        ("--widths 9999999", "the limit is 100,000,000"),
        ("--widths 3 --plot rates.txt", "must end in"),
        ("--widths 3 -o data/iris.csv", "is not a sweep file"),
        ("--widths 3 -o data/rings.csv", "one of the inputs"),
        ("--widths 3,4 --replay 0", "one width"),
        ("--widths 3 --eta 0.5", "needs --how-wide"),
        ("--widths 3 --how-wide", "does not go with"),
        ("--how-wide --eta 1", "below 1"),
    ],
)
def test_bad_input(flags, message):
    result = run("sweep", "data/rings.csv", *flags.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]


def test_bad_arguments():
    with pytest.raises(InputError, match="executor must be"):
        separation_probability(X, Y, width=3, executor=2)
    with pytest.raises(InputError, match="needs the data's radius"):
        random_network(2, width=3, max_bias=F(1, 2), depth=2)
