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
    warm, first = page["warm_median_ms"], page["first_translation_ms"]
    harness.print_table(
        ["Keystroke to translation", "Native", "Ratio", "First translation"],
        [[f"{warm:.1f} ms", f"{native:.1f} ms", f"{warm / native:.1f}×", f"{first:,.0f} ms"]],
    )
