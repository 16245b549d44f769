"""Training `tiny` on all cores against one. Each round times the same updates on both.

As a control, each core then runs a one-thread training of its own, which shares nothing.
"""

import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from bench_train import CORES, ours

ROUNDS = 7
UPDATES = 50


def run() -> None:
    binary = harness.binary()
    with tempfile.TemporaryDirectory() as folder:
        recipe = Path(folder, "recipe.toml")
        recipe.write_text("data.hold_out = 0")
        data = harness.multi30k_flags(Path(folder))
        flags = [str(recipe), *data, "--device=cpu", f"--steps={UPDATES}"]

        def speed(threads: int) -> float:
            return ours(binary, [*flags, f"--threads={threads}"])[0]

        with ThreadPoolExecutor(CORES) as pool:
            rounds = [
                (speed(1), speed(CORES), sum(pool.map(speed, [1] * CORES))) for _ in range(ROUNDS)
            ]

    rows = []
    for index, name in enumerate(["One thread", f"{CORES} threads", f"{CORES} separate runs"]):
        median = statistics.median(speeds[index] for speeds in rounds)
        ratios = sorted(speeds[index] / speeds[0] for speeds in rounds)
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        rows.append([name, f"{median:,.0f}", f"{statistics.median(ratios):.2f}×", spread])
    harness.print_table(["`tiny`", "Tokens/s", "Median ratio", "Range"], rows)
