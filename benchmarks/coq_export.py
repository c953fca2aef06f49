"""Measure how long Coq takes to check an exported theorem: python benchmarks/coq_export.py."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def _seconds(folder: str, *command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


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
            data = [table, "--network", "net.npz"] if has_layer else [table]
            if has_layer:
                compact = ["--method", "compact", "-o", "net.npz"]
                _seconds(folder, *certsep, "construct", "relu", table, *compact)
            _seconds(folder, *certsep, "certify", *data, "-o", "cert.json")
            _seconds(folder, *certsep, "export", *data, "-o", "problem.json")
            theorem = ["--certificate", "cert.json", "--coq", "claim.v"]
            export = _seconds(folder, *certsep, "export", *data, *theorem)
            check = _seconds(folder, "coqc", "claim.v")
            peer = _seconds(folder, *checker, "cert.json", "problem.json")
            size = Path(folder, "claim.v").stat().st_size // 1000
        times = f"export {export:.1f} s, coqc {check:.1f} s (target {target} s)"
        print(f"{name}: {size} kB, {times}, checker.py {peer:.2f} s", flush=True)


if __name__ == "__main__":
    coq(*sys.argv[1:])
