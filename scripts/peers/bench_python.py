"""Calling the Python module beside calling sacreBLEU, on WMT17's news.

sacreBLEU remembers the tokens of lines that it has seen, so each call gets text that is new to it.
"""

import statistics
import time
from typing import Any

import sacrebleu

import harness

SINGLES = 300


def seconds(module: Any, function: str, calls: list[tuple[Any, Any]]) -> tuple[float, list[float]]:
    """The mean time of a call, and the scores."""
    start = time.perf_counter()
    scores = [getattr(module, function)(*call).score for call in calls]
    return (time.perf_counter() - start) / len(calls), scores


def run() -> None:
    harness.install_module()
    import bleuprint

    systems = [it.read_text().splitlines() for it in sorted(harness.data("wmt/systems").iterdir())]
    reference = harness.data("wmt/newstest2017.de").read_text().splitlines()
    rows = []
    for metric in ("bleu", "chrf", "ter"):
        for level in ("corpus", "sentence"):
            rounds = []
            for number, system in enumerate(systems[:3]):
                pairs = [[f"{line} {level}{number}" for line in it] for it in (system, reference)]
                calls: list[tuple[Any, Any]] = [(pairs[0], pairs[1:])]
                if level == "sentence":
                    calls = [(line, [due]) for line, due in zip(*pairs, strict=True)][:SINGLES]
                ours, theirs = (
                    seconds(it, f"{level}_{metric}", calls) for it in (bleuprint, sacrebleu)
                )
                assert all(abs(a - b) < 1e-9 for a, b in zip(ours[1], theirs[1], strict=True))
                rounds.append((ours[0], theirs[0]))
            own, peer = map(statistics.median, zip(*rounds, strict=True))
            times = [f"{1e3 * it:,.{3 if it < 1e-3 else 1}f} ms" for it in (own, peer)]
            rows.append([f"`{level}_{metric}`", *times, f"{peer / own:.0f}×"])
    harness.print_table(["Call", "Bleuprint", "sacreBLEU", "Ratio"], rows)
