"""One sentence in Chromium on the CPU engine, beside one native thread. Both use a beam of 3."""

import json
import statistics
import subprocess

import harness
from bench_translate import captions, one_by_one

# The one that the page opens on.
MODEL = harness.ROOT / "trainer/models/general.safetensors"
SENTENCES = 30
ROUNDS = 5


def run() -> None:
    scripts = harness.ROOT / "scripts"
    lines = captions("de")[:SENTENCES]
    subprocess.run([scripts / "build-site"], check=True, capture_output=True)
    text = "\n".join(lines).encode()
    native = []
    pages = []
    for _ in range(ROUNDS):
        pages.append(json.loads(subprocess.check_output([scripts / "bench-page"], input=text)))
        seconds = one_by_one(harness.binary(), lines * 10, 3, MODEL)["seconds"]
        native.append(1e3 * statistics.median(seconds))

    def median(key: str) -> float:
        return statistics.median(float(page[key]) for page in pages)

    thread = statistics.median(native)
    times = {
        "One native thread": thread,
        "The engine, in its worker": median("engine_median_ms"),
        "From keystroke to translation": median("warm_median_ms"),
    }
    harness.print_table(
        ["One sentence, warm", "Time", "Over native"],
        [[name, f"{time:.1f} ms", f"{time / thread:.1f}×"] for name, time in times.items()],
    )
    print(f"The first translation: {median('first_translation_ms'):,.0f} ms from opening the page.")
