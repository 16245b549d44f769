"""Training `tiny` on Multi30k in f32, bf16 and int8: the speed, and the BLEU after equal updates.

Each precision is run with two seeds, whose difference shows the noise.
"""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import harness
from harness import Command

PRECISIONS = ["f32", "bf16", "int8"]
SEEDS = [1, 2]
UPDATES = 600


def train(precision: str, seed: int) -> list[Any]:
    """The records of a run's validations."""
    corpus = harness.data("multi30k/raw")
    flags = ["--device=cpu", f"--steps={UPDATES}", f"--precision={precision}", f"--seed={seed}"]
    for flag, name in [("--train", "train"), ("--valid", "val")]:
        flags += [flag, *(str(corpus / f"{name}.{code}.gz") for code in ("de", "en"))]
    with tempfile.TemporaryDirectory() as out:
        harness.measure(Command([harness.binary(), "train", *flags, "--out", out]))
        return list(map(json.loads, Path(out, "metrics.jsonl").read_text().splitlines()))


def run() -> None:
    rounds = [[train(precision, seed) for precision in PRECISIONS] for seed in SEEDS]
    rows = []
    for precision, runs in zip(PRECISIONS, zip(*rounds, strict=True), strict=True):
        speed = statistics.median(it["tokens_per_second"] for run in runs for it in run)
        last = [run[-1]["validation"] for run in runs]
        bleu, loss = (", ".join(f"{it[key]:.2f}" for it in last) for key in ("bleu", "loss"))
        rows.append([precision, f"{speed:,.0f}", bleu, loss])
    harness.print_table(["Precision", "Tokens/s", "Validation BLEU by seed", "Loss by seed"], rows)
