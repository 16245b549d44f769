"""`bleuprint score` against `sacrebleu`, as whole processes, on WMT17 English-German news."""

import itertools
import sys
import tempfile
from pathlib import Path

import harness
from harness import Command

# What is computed, on how many lines and systems, with which flags, in how many rounds.
JOBS = [
    ("BLEU", 30_000, 1, [], 3),
    ("chrF", 30_000, 1, ["-m", "chrf"], 2),
    ("TER", 3_000, 1, ["-m", "ter"], 2),
    ("BLEU", 3_000, 1, [], 3),
    ("BLEU, confidence interval", 30_000, 1, ["--confidence"], 2),
    ("BLEU, paired bootstrap", 3_000, 2, ["--paired-bs"], 3),
    ("BLEU, approximate randomisation", 3_000, 2, ["--paired-ar"], 2),
]


def write_corpus(folder: Path, lines: int, systems: int) -> list[str | Path]:
    """Writes that many lines, and returns the arguments that score them.

    The test set has 3,004 lines, so it is repeated, each time with another of the six systems.
    Each repeat adds a word of its own to both sides: sacreBLEU caches the lines it has tokenised,
    and real corpora do not repeat themselves.
    """

    def read(path: Path) -> list[str]:
        return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")

    def write(name: str, texts: list[list[str]]) -> Path:
        repeats = enumerate(itertools.cycle(texts))
        marked = (f"{line} r{n}\n" if n else f"{line}\n" for n, text in repeats for line in text)
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(itertools.islice(marked, lines))
        return folder / name

    outputs = [read(path) for path in sorted(harness.data("wmt/systems").iterdir())]
    reference = write("reference", [read(harness.data("wmt/newstest2017.de"))])
    inputs = [write(f"system{n}", outputs[n:] + outputs[:n]) for n in range(systems)]
    return [reference, "-i", *inputs]


def compare(folder: Path, ours: list[str | Path]) -> None:
    rows = []
    for name, lines, systems, flags, rounds in JOBS:
        arguments = [*write_corpus(folder, lines, systems), *flags, "-b", "-w", "4"]
        commands = [
            Command([harness.peer("sacrebleu"), *arguments]),
            Command([*ours, *arguments], runs_per_round=5),
        ]
        peer, own = harness.interleave(commands, rounds)
        if own.output != peer.output:
            sys.exit(f"error: {name} differs:\n{peer.output}\n{own.output}")
        rows.append(
            [
                name,
                f"{systems} × {lines:,}" if systems > 1 else f"{lines:,}",
                f"{peer.seconds:.2f} s",
                f"{own.seconds * 1000:.0f} ms",
                f"{peer.seconds / own.seconds:.0f}×",
                f"{peer.peak_megabytes:,.0f} MB",
                f"{own.peak_megabytes:.0f} MB",
            ]
        )
    headings = ["", "Lines", "sacreBLEU", "Bleuprint", "Speed-up", "Its memory", "Our memory"]
    harness.print_table(headings, rows)


def scale(folder: Path, ours: list[str | Path]) -> None:
    rows = []
    for lines in (10_000, 100_000, 1_000_000):
        arguments = [*write_corpus(folder, lines, 1), "-m", "bleu", "chrf", "ter"]
        timing = harness.measure(Command([*ours, *arguments]))
        rows.append([f"{lines:,}", f"{timing.seconds:.2f} s", f"{timing.peak_megabytes:.0f} MB"])
    harness.print_table(["Lines, with all three metrics", "Time", "Memory"], rows)


def run() -> None:
    ours: list[str | Path] = [harness.binary("--no-default-features"), "score"]
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), ours)
        scale(Path(folder), ours)
