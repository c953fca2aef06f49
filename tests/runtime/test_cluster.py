"""Sweeps on a real Dask cluster, on the loopback interface."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import run

pytestmark = pytest.mark.usefixtures("workspace")
COMMAND = ["sweep", "data/rings.csv", "--widths", "5", "--trials", "400", "--json"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def started(*arguments, stderr=subprocess.DEVNULL):
    pipes = {"stdout": subprocess.PIPE, "stderr": stderr, "text": True}
    with subprocess.Popen([sys.executable, "-m", *arguments], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(path, holds, process):
    while not (Path(path).exists() and holds(text := Path(path).read_text())):
        assert process.poll() is None
        time.sleep(0.01)
    return text


@pytest.mark.slow
@pytest.mark.parametrize("n_workers", [2, 1])
def test_a_sweep_outlives_a_worker_and_says_if_that_was_the_last(n_workers):
    from distributed import Client

    with contextlib.ExitStack() as stack:
        where = ["--port", "0", "--scheduler-file", "where.json"]
        scheduler = stack.enter_context(started("dask", "scheduler", *LOCAL, *where))
        address = json.loads(wait_for("where.json", lambda t: t.endswith("}"), scheduler))[
            "address"
        ]
        worker = ["dask", "worker", address, *LOCAL, "--no-nanny", "--nthreads", "1"]
        victim, *_ = (stack.enter_context(started(*worker)) for _ in range(n_workers))
        with Client(address) as client:
            client.wait_for_workers(n_workers, timeout=120)
        remote = [*COMMAND, "--scheduler", address, "-o", "trials.csv"]
        errors = stack.enter_context(Path("errors.txt").open("w"))
        sweep = stack.enter_context(started("certsep", *remote, stderr=errors))
        done = wait_for("trials.csv", lambda text: text.count("\n") > 40, sweep).count("\n")
        victim.kill()
        assert done < 400
        if n_workers == 1:
            wait_for("errors.txt", lambda text: "no workers left" in text, sweep)
            stack.enter_context(started(*worker))
        assert sweep.communicate(timeout=240)[0] == run(*COMMAND).out
    assert Path("trials.csv").read_text().count("\n") == 402


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr("certsep.runtime.cluster._PATIENCE", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run(*COMMAND, "--scheduler", address, "-o", "trials.csv")
    assert (result.code, Path("trials.csv").exists()) == (2, False)
    assert f"cannot reach a Dask scheduler at {address}" in result.err
