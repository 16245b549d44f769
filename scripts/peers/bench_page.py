"""The default model in Chromium, on the CPU engine, beside the native program."""

import json
import statistics
import subprocess

import harness
from bench_translate import news, one_by_one

SENTENCES = 16
ROUNDS = 3


def run() -> None:
    scripts = harness.ROOT / "scripts"
    lines = news("de")[:SENTENCES]
    command = [str(scripts / "bench-page"), "--site", str(harness.site())]
    text = "\n".join(lines).encode()
    native = []
    pages = []
    for _ in range(ROUNDS):
        pages.append(json.loads(subprocess.check_output(command, input=text)))
        native.append(1e3 * one_by_one(lines))

    def median(key: str) -> float:
        return statistics.median(float(page[key]) for page in pages)

    thread = statistics.median(native)
    times = {
        "The native program": thread,
        "The engine, in its worker": median("engine_median_ms"),
        "From keystroke to translation": median("warm_median_ms"),
    }
    harness.print_table(
        ["One sentence, warm", "Time", "Over native"],
        [[name, f"{time:.1f} ms", f"{time / thread:.1f}×"] for name, time in times.items()],
    )
    print(f"The first translation: {median('first_translation_ms'):,.0f} ms from opening the page.")
    peak, blank = median("peak_mb"), median("blank_tab_mb")
    print(f"The tab's process peaks at {peak:,.0f} MB, and a blank tab's at {blank:,.0f} MB.")
