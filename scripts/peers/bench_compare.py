"""`score --explain` for two WMT17 systems beside compare-mt: the same figures, and the time."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare_mt import bucketers, ngram_utils, scorers, stat_utils
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

import harness

Text = list[list[str]]
# What is compared, our figure, and compare-mt's.
Check = tuple[str, float, float]


def tokenised(path: Path) -> Text:
    """compare-mt splits only at spaces, so it gets the tokens that BLEU counts."""
    tokenise = Tokenizer13a()
    return [tokenise(line).split() for line in path.read_text().removesuffix("\n").split("\n")]


def check_ranges(ours: dict[str, Any], reference: Text, systems: list[Text]) -> Iterator[Check]:
    bleu = scorers.BleuScorer()
    words = bucketers.FreqWordBucketer(freq_data=reference).calc_statistics(reference, systems)[0]
    for index, system in enumerate(systems):
        yield "BLEU", ours["bleu"][index], bleu.score_corpus(reference, system)[0]
        in_reference = [bucket for bucket in words[index] if bucket[1] > 0]
        for range_, bucket in zip(ours["by_frequency"], in_reference, strict=True):
            yield "F-measure", range_["f_measure"][index], 100 * bucket[5]
        buckets = bucketers.LengthSentenceBucketer().create_bucketed_corpus(system, reference)
        filled = [bucket for bucket in buckets if bucket[0]]
        for range_, (output, due, _) in zip(ours["by_length"], filled, strict=True):
            yield "BLEU by length", range_["bleu"][index], bleu.score_corpus(due, output)[0]


def check_ngrams(ours: dict[str, Any], reference: Text, systems: list[Text]) -> Iterator[Check]:
    """Each listed n-gram has compare-mt's counts, and the score that it has at that rank."""
    for name, kind, orders in [
        ("right_words", 1, (1, 1)),
        ("right_ngrams", 1, (2, 4)),
        ("surplus", 2, (1, 4)),
    ]:
        counts = [
            ngram_utils.compare_ngrams(reference, it, None, None, *orders)[kind] for it in systems
        ]
        for index, listed in enumerate(ours[name]):
            scores = stat_utils.extract_salient_features(counts[index], counts[1 - index])
            for item, due in zip(listed, sorted(scores.values(), reverse=True), strict=False):
                ngram = tuple(item["text"].split())
                yield f"{name}, the rank", scores[ngram], due
                for found, theirs in zip(item["counts"], counts, strict=True):
                    yield f"{name}, a count", found, theirs[ngram]


def agrees(name: str, ours: float, theirs: float) -> bool:
    """compare-mt's BLEU counts an n-gram in a line too short for any, and sacreBLEU's does not."""
    return abs(ours - theirs) < (0.1 if name.startswith("BLEU") else 1e-9)


def run() -> None:
    binary = harness.binary()
    files = [harness.data("wmt/newstest2017.de"), *sorted(harness.data("wmt/systems").iterdir())]
    reference, *systems = map(tokenised, files)
    explain: list[str | Path] = [binary, "score", files[0], "--explain", "-i"]
    printed = subprocess.check_output([*map(str, explain), *map(str, files[1:]), "-f", "json"])
    checks: list[Check] = []
    for ours, other in zip(json.loads(printed)["differences"], systems[1:], strict=True):
        checks += check_ranges(ours, reference, [systems[0], other])
        checks += check_ngrams(ours, reference, [systems[0], other])
    wrong = [check for check in checks if not agrees(*check)]
    if wrong:
        raise SystemExit(f"error: {len(wrong)} figures differ, such as {wrong[:5]}")
    print(f"All {len(checks):,} figures agree, for {len(systems) - 1} pairs of systems.\n")

    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, name) for name in ("reference", "first", "second")]
        for copy, text in zip(copies, [reference, *systems], strict=False):
            copy.write_text("".join(" ".join(line) + "\n" for line in text))
        commands: list[list[str | Path]] = [
            [*explain, *files[1:3]],
            [harness.peer("compare-mt"), *copies],
        ]
        timings = harness.interleave([harness.Command(it) for it in commands])
    harness.print_table(
        ["", "Seconds", "Memory", "Ratio"],
        [
            [
                name,
                f"{timing.seconds:.2f}",
                f"{timing.peak_megabytes:.0f} MB",
                f"{timing.seconds / timings[0].seconds:.0f}×",
            ]
            for name, timing in zip(("Bleuprint", "compare-mt"), timings, strict=True)
        ],
    )
