"""Training `tiny` on Multi30k with two MPI ranks of one thread, beside one thread and two."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import harness

ROUNDS = 3
MPIRUN = ["mpirun", "-n", "2", *(["--allow-run-as-root"] if os.getuid() == 0 else [])]
# The launcher, and each process's threads.
CASES = {"One thread": ([], 1), "Two threads": ([], 2), "Two ranks": (MPIRUN, 1)}


def run() -> None:
    binary = harness.binary("--features=mpi")
    speeds: dict[str, list[float]] = {name: [] for name in CASES}
    for name, (launcher, threads) in [*CASES.items()] * ROUNDS:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "run")
            flags = ["--set=data.hold_out=0", "--steps=50", "--device=cpu", f"--threads={threads}"]
            train = [
                str(binary),
                "train",
                *harness.multi30k_flags(Path(folder)),
                *flags,
                f"--out={out}",
            ]
            subprocess.run([*launcher, *train], capture_output=True, check=True)
            speeds[name].append(
                json.loads((out / "metrics.jsonl").read_text())["tokens_per_second"]
            )
    medians = {name: statistics.median(found) for name, found in speeds.items()}
    rows = [
        [name, f"{it:,.0f}", f"{it / medians['One thread']:.2f}×"] for name, it in medians.items()
    ]
    harness.print_table(["Processes", "Tokens/s", "Of one thread"], rows)
