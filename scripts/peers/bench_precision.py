"""Training in bf16 and int8 beside f32, on one thread: target tokens for each processor second.

A run of one update is timed too and taken off, which leaves the updates alone.
"""

import json
import statistics
import tempfile
from pathlib import Path

import harness
from harness import Command

ROUNDS = 3
PRECISIONS = ["f32", "bf16", "int8"]
COMMON = "data.hold_out = 0\nvocabulary.plain = true\n"
MEDIUM = """
vocabulary.size = 8000
model = { encoder_layers = 4, decoder_layers = 2, width = 256, feed_forward = 1024 }
training.batch_tokens = 4096
"""
# A name, its recipe, and how many updates are timed.
CASES = [("`tiny`", "", 30), ("7.4 million parameters", MEDIUM, 4)]


def train(binary: Path, flags: list[str], steps: int) -> tuple[int, float]:
    """The target tokens and the processor seconds of a whole run."""
    with tempfile.TemporaryDirectory() as out:
        command = Command([binary, "train", *flags, f"--steps={steps}", "--out", out])
        timing = harness.measure(command)
        metrics = json.loads(Path(out, "metrics.jsonl").read_text())
    return metrics["target_tokens"], timing.processor_seconds


def speed(binary: Path, flags: list[str], updates: int) -> float:
    first_tokens, first_seconds = train(binary, flags, 1)
    tokens, seconds = train(binary, flags, 1 + updates)
    return (tokens - first_tokens) / (seconds - first_seconds)


def run() -> None:
    binary = harness.binary()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        recipe = Path(folder, "recipe.toml")
        flags = [str(recipe), *harness.multi30k_flags(Path(folder)), "--device=cpu", "--threads=1"]
        for name, settings, updates in CASES:
            recipe.write_text(COMMON + settings)
            rounds = [
                [speed(binary, [*flags, f"--precision={it}"], updates) for it in PRECISIONS]
                for _ in range(ROUNDS)
            ]
            for index, precision in enumerate(PRECISIONS):
                median = statistics.median(speeds[index] for speeds in rounds)
                ratios = sorted(speeds[index] / speeds[0] for speeds in rounds)
                ratio = f"{statistics.median(ratios):.2f}×"
                spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
                rows.append([f"{name}, {precision}", f"{median:,.0f}", ratio, spread])
    harness.print_table(["Model", "Tokens/s", "Median ratio", "Range"], rows)
