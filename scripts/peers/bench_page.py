"""One sentence in Chromium on the CPU engine, beside one native thread. Both use a beam of 5."""

import json
import statistics
import subprocess

import harness
from bench_translate import captions, one_by_one

SENTENCES = 30


def run() -> None:
    scripts, lines = harness.ROOT / "scripts", captions("de")[:SENTENCES]
    subprocess.run([scripts / "build-site"], check=True, capture_output=True)
    text = "\n".join(lines).encode()
    page = json.loads(subprocess.check_output([scripts / "bench-page"], input=text))
    native = 1e3 * statistics.median(one_by_one(harness.binary(), lines * 5, 5)["seconds"])
    times = {
        "One native thread": native,
        "The engine, in its worker": page["engine_median_ms"],
        "From keystroke to translation": page["warm_median_ms"],
    }
    harness.print_table(
        ["One sentence, warm", "Time", "Over native"],
        [[name, f"{time:.1f} ms", f"{time / native:.1f}×"] for name, time in times.items()],
    )
    print(f"The first translation: {page['first_translation_ms']:,.0f} ms from opening the page.")
