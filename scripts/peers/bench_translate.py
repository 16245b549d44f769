"""Translation beside CTranslate2: the same int8 weights, sentences, beam and threads.

Bleuprint's time for a file is its whole process, from start-up to raw text out. CTranslate2's is
the call alone, with the model loaded and the text tokenised, at its better batch size.
"""

import gzip
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import ctranslate2
import sacrebleu

import ctranslate2_model
import harness
from harness import Command

MODEL = Path(
    os.environ.get(
        "BLEUPRINT_MODEL", harness.ROOT / "trainer/models/multi30k-transformer.safetensors"
    )
)
SETS = ("val", "test_2016_flickr", "test_2017_flickr")
SINGLES = 200
ROUNDS = 3


def captions(code: str) -> list[str]:
    files = (harness.data(f"multi30k/raw/{name}.{code}.gz") for name in SETS)
    return [
        line for file in files for line in gzip.decompress(file.read_bytes()).decode().splitlines()
    ]


def one_by_one(binary: Path, lines: list[str], beam: int, model: Path = MODEL) -> Any:
    """Each line's `ids`, and the `seconds` that one warm thread takes over it alone."""
    probe = [str(binary), "probe", "latency", f"--model={model}", f"--beam={beam}"]
    return json.loads(subprocess.check_output(probe, input="\n".join(lines).encode()))


def timed(translator: Any, sources: list[list[str]], beam: int, batch: int) -> tuple[float, Any]:
    start = time.perf_counter()
    results = translator.translate_batch(sources, beam_size=beam, max_batch_size=batch)
    return time.perf_counter() - start, results


def run() -> None:
    binary = harness.binary()
    lines = captions("de")
    references = captions("en")
    sources = [list(map(str, ids)) for ids in one_by_one(binary, lines, 1)["ids"]]
    spelling = ctranslate2_model.speller(MODEL)

    def bleu(translations: list[str]) -> str:
        return f"{sacrebleu.corpus_bleu(translations, [references]).score:.1f}"

    def spell(result: Any) -> str:
        return b"".join(spelling[int(token)] for token in result.hypotheses[0]).decode(
            errors="replace"
        )

    with tempfile.TemporaryDirectory() as folder:
        ctranslate2_model.convert(MODEL, Path(folder))
        text = Path(folder, "text")
        text.write_text("\n".join(lines), encoding="utf-8")
        files = []
        singles = []
        for threads in sorted({1, os.cpu_count() or 1}):
            peer = ctranslate2.Translator(
                folder, compute_type="int8", inter_threads=threads, intra_threads=1
            )
            for beam in (1, 5):
                command = Command(
                    [
                        binary,
                        "translate",
                        f"--model={MODEL}",
                        f"--beam={beam}",
                        f"--threads={threads}",
                        "-i",
                        text,
                    ]
                )
                rounds = [
                    (
                        harness.measure(command),
                        timed(peer, sources, beam, 32),
                        timed(peer, sources, beam, 128),
                    )
                    for _ in range(ROUNDS)
                ]
                we = len(lines) / statistics.median(timing.seconds for timing, _, _ in rounds)
                they = len(lines) / statistics.median(
                    min(small[0], large[0]) for _, small, large in rounds
                )
                timing, (_, results), _ = rounds[0]
                scores = [bleu(timing.output.splitlines()), bleu(list(map(spell, results)))]
                files.append(
                    [
                        str(beam),
                        str(threads),
                        f"{we:,.0f}",
                        f"{they:,.0f}",
                        f"{we / they:.2f}×",
                        *scores,
                        f"{timing.peak_megabytes:.0f}",
                    ]
                )
                if threads == 1:
                    ours = []
                    theirs = []
                    for _ in range(ROUNDS):
                        ours += one_by_one(binary, lines[:SINGLES], beam)["seconds"]
                        theirs += [
                            timed(peer, [source], beam, 1)[0] for source in sources[:SINGLES]
                        ]
                    we = 1e3 * statistics.median(ours)
                    they = 1e3 * statistics.median(theirs)
                    singles.append([str(beam), f"{we:.2f}", f"{they:.2f}", f"{they / we:.2f}×"])

    print(f"A file of {len(lines):,} captions:\n")
    headings = [
        "Beam",
        "Threads",
        "Sentences/s",
        "CTranslate2",
        "Ratio",
        "BLEU",
        "Its BLEU",
        "Peak MB",
    ]
    harness.print_table(headings, files)
    print("One sentence on one thread:\n")
    harness.print_table(["Beam", "Milliseconds", "CTranslate2", "Ratio"], singles)
