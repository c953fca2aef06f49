"""An answer or a file that cannot be written is bad input, and never "false" or a fault."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import run

pytestmark = [
    pytest.mark.usefixtures("workspace"),
    pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full and limits on files"),
]


def command(*arguments, **how):
    how = {"stderr": subprocess.PIPE, "text": True} | how
    return subprocess.run([sys.executable, "-m", "certsep", *arguments], check=False, **how)


def test_a_pipe_that_nobody_reads():
    run("certify", "data/corner.csv", "-o", "good.json")
    reader, writer = os.pipe()
    os.close(reader)
    result = command("check", "good.json", "data/corner.csv", stdout=writer)
    os.close(writer)
    assert result.returncode == 2
    assert result.stderr.endswith("error: cannot write the answer: Broken pipe\n")


def test_a_full_or_closed_standard_output():
    with Path("/dev/full").open("w") as full:
        result = command("certify", "data/corner.csv", stdout=full)
        assert (result.returncode, "No space left" in result.stderr) == (2, True)
        assert command("certify", "data/corner.csv", stdout=full, stderr=full).returncode == 2
    result = command("certify", "data/corner.csv", preexec_fn=lambda: os.close(1))
    assert (result.returncode, "standard output is closed" in result.stderr) == (2, True)


def test_a_sweep_that_fills_its_disk_can_be_resumed():
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    sweep = ["sweep", "data/rings.csv", "--widths", "3", "--trials", "40"]
    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = command(*sweep, "-o", "trials.csv", preexec_fn=limit_files, env=quiet)
    assert result.returncode == 2
    assert result.stderr.endswith("error: cannot write trials.csv: File too large\n")
    assert run(*sweep, "-o", "trials.csv").out == run(*sweep).out
