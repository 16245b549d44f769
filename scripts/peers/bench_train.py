"""Training on Multi30k beside PyTorch: the same model, batches and threads, in f32."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import harness
from harness import Command

CORES = os.cpu_count() or 1
ROUNDS = 3
# A preset, and how many updates are timed. PyTorch always has AdamW, which costs less than the
# Muon of `tiny`.
CASES = [("tiny", 50), ("seq2seq", 10), ("base", 1)]
# Sorting by length over many batches leaves PyTorch next to no padding to pay for.
RECIPE = 'data.hold_out = 0\ntraining.bucket = 100\ntraining.precision = "f32"\n'

# Tokens a second and peak megabytes.
Sample = tuple[float, float]


def product_rates(binary: Path) -> dict[str, float]:
    """The best GFLOP/s on all cores that each library reaches on a large f32 product."""

    def best(product: Callable[[], object]) -> float:
        def seconds() -> float:
            start = time.perf_counter()
            product()
            return time.perf_counter() - start

        return 2e-9 * 2048**3 / min(seconds() for _ in range(8))

    probes = [
        subprocess.Popen([binary, "probe", "product"], stdout=subprocess.PIPE) for _ in range(CORES)
    ]
    ours = sum(float(probe.communicate()[0]) for probe in probes)
    array = np.ones((2048, 2048), np.float32)
    tensor = torch.ones(2048, 2048)
    return {
        "Bleuprint": ours,
        "PyTorch": best(lambda: tensor @ tensor),
        "NumPy": best(lambda: array @ array),
    }


def flops_per_token(plan: dict[str, Any]) -> float:
    """The arithmetic of the weight products, forward and backward, for each target token."""
    model = plan["recipe"]["model"]
    vocabulary = plan["vocabulary"][1]
    if model["kind"] == "transformer":
        square = model["width"] ** 2
        feed_forward = 2 * model["width"] * model["feed_forward"]
        source = (
            model["encoder_layers"] * (4 * square + feed_forward)
            + model["decoder_layers"] * 2 * square
        )
        target = model["decoder_layers"] * (6 * square + feed_forward) + model["width"] * vocabulary
    else:
        embedding = model["embedding"]
        hidden = model["hidden"]
        inputs = embedding + hidden + (model["encoder_layers"] - 1) * 3 * hidden
        source = 6 * hidden * inputs + hidden**2
        target = 3 * hidden * (embedding + 2 * hidden) + hidden**2 + 2 * hidden * vocabulary
    pairs = [pair for batch in plan["batches"] for pair in batch]
    sources, targets = (sum(len(pair[side]) for pair in pairs) for side in ("source", "target"))
    return float(6 * (source * sources / targets + target))


def ours(binary: Path, flags: list[str]) -> Sample:
    with tempfile.TemporaryDirectory() as out:
        timing = harness.measure(Command([binary, "train", *flags, "--out", out]))
        metrics = json.loads(Path(out, "metrics.jsonl").read_text().splitlines()[-1])
    return metrics["tokens_per_second"], timing.peak_megabytes


def pytorch(plan: Path) -> Sample:
    script = Path(__file__).with_name("torch_train.py")
    timing = harness.measure(Command([sys.executable, script], stdin=plan))
    return float(timing.output), timing.peak_megabytes


def run() -> None:
    binary = harness.binary()
    rates = product_rates(binary)
    harness.print_table(
        [f"f32 product, {CORES} threads", "GFLOP/s"],
        [[name, f"{rate:.0f}"] for name, rate in rates.items()],
    )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = harness.multi30k_flags(folder)
        contestants: list[Callable[[], Sample]] = []
        flops = []
        recipe = folder / "recipe.toml"
        recipe.write_text(RECIPE)
        for preset, steps in CASES:
            flags = [
                str(recipe),
                *data,
                "--preset",
                preset,
                "--device=cpu",
                f"--threads={CORES}",
                f"--steps={steps}",
            ]
            plan = folder / f"{preset}.json"
            plan.write_bytes(subprocess.check_output([binary, "probe", "batches", *flags]))
            flops.append(flops_per_token(json.loads(plan.read_text())))
            contestants += [partial(ours, binary, flags), partial(pytorch, plan)]
        rounds = [[contestant() for contestant in contestants] for _ in range(ROUNDS)]

    speeds = [
        statistics.median(speed for speed, _ in samples) for samples in zip(*rounds, strict=True)
    ]
    peaks = [max(peak for _, peak in samples) for samples in zip(*rounds, strict=True)]
    rows = []
    for index, (preset, _) in enumerate(CASES):
        (we, they), (our_peak, their_peak) = speeds[2 * index :][:2], peaks[2 * index :][:2]
        share = we * flops[index] / (1e9 * max(rates.values()))
        figures = [
            f"{we:,.0f}",
            f"{they:,.0f}",
            f"{we / they:.2f}×",
            f"{share:.0%}",
            f"{our_peak:,.0f}",
            f"{their_peak:,.0f}",
        ]
        rows.append([f"`{preset}`", *figures])
    headings = [
        "Preset",
        "Tokens/s",
        "PyTorch",
        "Ratio",
        "Of the limit",
        "Peak MB",
        "PyTorch MB",
    ]
    harness.print_table(headings, rows)
