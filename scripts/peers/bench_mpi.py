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
# The target tokens in a batch of `tiny` and of `base`, and the updates that are timed.
BATCHES = {1536: 24, 4096: 9}


def speed(command: list[str]) -> float:
    """The target tokens a second of a run."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        data = [*harness.multi30k_flags(Path(folder)), "--set=data.hold_out=0"]
        subprocess.run([*command, *data, f"--out={out}"], capture_output=True, check=True)
        return float(json.loads((out / "metrics.jsonl").read_text())["tokens_per_second"])


def run() -> None:
    train = [str(harness.binary("--features=mpi")), "train", "--device=cpu"]
    rows = []
    for tokens, steps in BATCHES.items():
        flags = [f"--set=training.batch_tokens={tokens}", f"--steps={steps}"]
        speeds: dict[str, list[float]] = {name: [] for name in CASES}
        for name, (launcher, threads) in [*CASES.items()] * ROUNDS:
            speeds[name].append(speed([*launcher, *train, *flags, f"--threads={threads}"]))
        alone, *others = (statistics.median(found) for found in speeds.values())
        shared = [f"{it:,.0f} ({it / alone:.2f}×)" for it in others]
        rows.append([f"{tokens:,}", f"{alone:,.0f}", *shared])
    harness.print_table(["Batch", *CASES], rows)
