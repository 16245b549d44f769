"""How soon `train` starts on a corpus of WMT's size, and in how much memory.

Each synthetic pair joins the halves of two news pairs around a made-up word, which gives real
lengths, next to no duplicates and a long tail of rare words.
"""

import random
import tempfile
from pathlib import Path

import harness
from harness import Command

SIZES = (450_000, 4_500_000)
UPDATES = 50
LETTERS = str.maketrans("0123456789", "aeioulmnst")


def halves(code: str) -> list[tuple[str, str]]:
    files = (harness.data(f"wmt/newstest{year}.{code}") for year in (2014, 2017))
    lines = (line.split() for file in files for line in file.read_bytes().decode().split("\n")[:-1])
    return [
        (" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 3 :])) for words in lines
    ]


def write(path: Path, pairs: int) -> None:
    parts = halves(path.name)
    rng = random.Random(1)
    with path.open("w", encoding="utf-8") as file:
        for _ in range(pairs):
            word = str(int(1e7 ** rng.random())).translate(LETTERS)
            file.write(f"{rng.choice(parts)[0]} {word} {rng.choice(parts)[1]}\n")


def run() -> None:
    binary = harness.binary()
    rows = []
    for pairs in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, code) for code in ("de", "en")]
            for file in files:
                write(file, pairs)
            flags = ["--device=cpu", f"--steps={UPDATES}", f"--out={folder}/run"]
            timing = harness.measure(Command([binary, "train", "--train", *files, *flags]))
            megabytes = sum(file.stat().st_size for file in files) / 1e6
        figures = (pairs, megabytes, timing.seconds, timing.peak_megabytes)
        rows.append([f"{figure:,.0f}" for figure in figures])
    harness.print_table(["Pairs", "Text MB", f"Seconds, with {UPDATES} updates", "Peak MB"], rows)
