"""The default model beside CTranslate2: the same weights in int8, sentences, beam and cores.

For a file, Bleuprint's time is its whole process, from start-up to raw text out. CTranslate2's is
always its own calls alone, on tokenised text, with the batch size or the threads that suit it best.
`$BLEUPRINT_MODEL` names another Transformer, whose first direction must be German to English.
"""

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

import ctranslate2
import sacrebleu

import ctranslate2_model
import harness
import model_file
from harness import Command

MODEL = Path(os.environ.get("BLEUPRINT_MODEL", harness.ROOT / "trainer/models/general.safetensors"))
CORES = os.cpu_count() or 1
LINES = 1000
SINGLES = 100
ROUNDS = 3
STARTS = 3
# Prints the seconds that CTranslate2 takes to load a model and translate, once it is imported.
START = """
import sys, time, ctranslate2
folder, threads, beam, *source = sys.argv[1:]
start = time.perf_counter()
translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=int(threads))
translator.translate_batch([source], beam_size=int(beam))
print(time.perf_counter() - start)
"""


def news(code: str) -> list[str]:
    return harness.data(f"wmt/newstest2017.{code}").read_text().splitlines()[:LINES]


def probe(name: str, lines: list[str]) -> Any:
    command = [str(harness.binary()), "probe", name, f"--model={MODEL}", "--from=de"]
    return json.loads(subprocess.check_output(command, input="\n".join(lines).encode()))


def one_by_one(lines: list[str]) -> float:
    """The median seconds that a warm translator takes over a line alone."""
    return float(statistics.median(probe("latency", lines)["seconds"]))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Peer:
    def __init__(self, folder: Path) -> None:
        ctranslate2_model.convert(MODEL, folder)
        self.folder = folder
        self.open = partial(ctranslate2.Translator, str(folder), compute_type="int8")
        self.beam = model_file.read(MODEL)[0].get("decoding", {}).get("beam", 5)
        self.results: list[Any] = []

    def file(self, sources: list[list[str]], batch: int) -> float:
        translator = self.open(inter_threads=CORES, intra_threads=1)
        start = time.perf_counter()
        self.results = translator.translate_batch(
            sources, beam_size=self.beam, max_batch_size=batch
        )
        return time.perf_counter() - start

    def sentence(self, sources: list[list[str]], threads: int) -> float:
        translate = partial(self.open(intra_threads=threads).translate_batch, beam_size=self.beam)
        return statistics.median(seconds(partial(translate, [source])) for source in sources)

    def start(self, source: list[str], threads: int) -> float:
        """In a new process, as ours is, since memory costs more the first time that it is used."""
        settings = [str(self.folder), str(threads), str(self.beam)]
        return float(subprocess.check_output([sys.executable, "-c", START, *settings, *source]))

    def translations(self) -> list[str]:
        spelling = ctranslate2_model.speller(MODEL)
        spelt = (b"".join(spelling[int(id)] for id in it.hypotheses[0]) for it in self.results)
        return [text.decode(errors="replace") for text in spelt]


def run() -> None:
    lines = news("de")
    sources = [list(map(str, ids)) for ids in probe("ids", lines)]
    translate = [str(harness.binary()), "translate", f"--model={MODEL}", "--from=de"]
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        peer = Peer(Path(folder))
        text = Path(folder, "news.txt")
        text.write_text("\n".join(lines), encoding="utf-8")
        for _ in range(ROUNDS):
            file = harness.measure(Command([*translate, "-i", text]))
            their_file = min(peer.file(sources, batch) for batch in (32, 128))
            sentence = one_by_one(lines[:SINGLES])
            their_sentence = min(peer.sentence(sources[:SINGLES], it) for it in {1, CORES})
            # Memory that a process has just freed comes cheaper to the next, so they take turns.
            starts, their_starts = [], []
            for threads in (1, CORES) * STARTS:
                starts.append(harness.measure(Command([*translate, lines[0]])))
                their_starts.append(peer.start(sources[0], threads))
            start = sorted(starts, key=lambda it: it.seconds)[STARTS]
            their_start = min(statistics.median(their_starts[first::2]) for first in (0, 1))
            rounds.append(
                [file.seconds, their_file, sentence, their_sentence, start.seconds, their_start]
            )

    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    tasks = [f"A file of {LINES:,} lines", "One line, warm", "From start to the first line"]
    rows = [
        [task, f"{1e3 * ours:,.0f} ms", f"{1e3 * theirs:,.0f} ms", f"{theirs / ours:.2f}×"]
        for task, ours, theirs in zip(tasks, medians[::2], medians[1::2], strict=True)
    ]
    harness.print_table([f"Beam {peer.beam}", "Bleuprint", "CTranslate2", "Ratio"], rows)
    ours, theirs = (
        sacrebleu.corpus_bleu(it, [news("en")]).score
        for it in (file.output.splitlines(), peer.translations())
    )
    print(f"BLEU {ours:.2f}, and CTranslate2's {theirs:.2f}")
    print(f"Peak {start.peak_megabytes:.0f} MB for a line, {file.peak_megabytes:.0f} for the file")
