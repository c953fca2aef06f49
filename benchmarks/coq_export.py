"""Measure how long Coq takes to check an exported theorem: python benchmarks/coq_export.py."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import command_seconds
from workloads import ROOT

sys.path.insert(0, str(ROOT / "tests"))
from helpers import PUBLIC_DATA

# Each table, whether it follows its compact layer, and the target in seconds.
CASES = {
    "breast cancer": (ROOT / "data/breast_cancer.csv", False, 20),
    "sonar": (PUBLIC_DATA / "tables/sonar.csv", False, 20),
    "banknote": (PUBLIC_DATA / "tables/banknote_authentication.csv", False, 20),
    "rings": (ROOT / "data/three_rings.csv", True, 60),
}


def coq(*names: str) -> None:
    """Time the export, coqc and, beside them, the standalone checker."""
    certsep = [sys.executable, "-m", "certsep"]
    checker = [sys.executable, "-I", "-S", ROOT / "certsep/checker.py"]
    for name in names or CASES:
        table, has_layer, target = CASES[name]
        if not table.exists() or not shutil.which("coqc"):
            print(f"{name}: skipped, since it needs coqc and {table}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            run = partial(command_seconds, folder=folder)
            data = [table, "--network", "net.npz"] if has_layer else [table]
            if has_layer:
                compact = ["--method", "compact", "-o", "net.npz"]
                run(*certsep, "construct", "relu", table, *compact)
            run(*certsep, "certify", *data, "-o", "cert.json")
            run(*certsep, "export", *data, "-o", "problem.json")
            theorem = ["--certificate", "cert.json", "--coq", "claim.v"]
            export = run(*certsep, "export", *data, *theorem)
            check = run("coqc", "claim.v")
            peer = run(*checker, "cert.json", "problem.json")
            size = Path(folder, "claim.v").stat().st_size // 1000
        times = f"export {export:.1f} s, coqc {check:.1f} s (target {target} s)"
        print(f"{name}: {size} kB, {times}, checker.py {peer:.2f} s", flush=True)


if __name__ == "__main__":
    coq(*sys.argv[1:])
