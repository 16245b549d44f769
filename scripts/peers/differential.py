"""Compares the scorer with the real sacreBLEU and NLTK on seeded random input.

The Rust library and the Python module get the cases in the form of their test fixtures, and their
own tests judge them. The command gets random files and flags, and must print what `sacrebleu` does.
"""

import argparse
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from nltk.translate import bleu_score
from sacrebleu.metrics import BLEU, CHRF, TER

import harness
from random_text import versions

Json = dict[str, Any]

TOKENIZERS = ["13a", "13a", "intl", "zh", "char", "none"]
SWITCH = [False, True]
OPTIONS: dict[str, dict[str, list[Any]]] = {
    "bleu": {
        "tokenize": TOKENIZERS,
        "lowercase": SWITCH,
        "smooth_method": ["exp", "none", "floor", "add-k"],
        "smooth_value": [None, None, 0.0, 0.125, 0.5, 3.0],
        "max_ngram_order": [1, 2, 4, 4, 4, 7],
        "effective_order": SWITCH,
    },
    "chrf": {
        "char_order": [1, 3, 6, 6, 6, 9],
        "word_order": [0, 0, 1, 2],
        "beta": [0, 1, 2, 2, 3],
        **dict.fromkeys(["lowercase", "whitespace", "eps_smoothing"], SWITCH),
    },
    "ter": dict.fromkeys(["normalized", "no_punct", "asian_support", "case_sensitive"], SWITCH),
    "nltk": {
        "weights": [(0.25,) * 4, (0.25,) * 4, (0.5, 0.25, 0.125), (0.125,) * 6],
        "smoothing_function": [f"method{number}" for number in range(8)],
        "epsilon": [0.1, 0.5],
        "alpha": [5, 2],
        "k": [5, 3],
        "auto_reweigh": SWITCH,
    },
}
FLAGS = [
    *(["-tok", name] for name in TOKENIZERS),
    *(["-s", name] for name in ("none", "floor", "add-k")),
    *(["-w", digits] for digits in "02469"),
    *(["-f", name] for name in ("text", "text", "latex")),
    *(
        flags.split()
        for flags in (
            *("-lc", "-b", "-sh", "-q", "-nc", "--force", "-l en-zh", "-sv 0.3", "--tok=intl"),
            *("-cw 2", "-cc 4", "--chrf-beta 1", "--chrf-whitespace", "--chrf-lowercase"),
            *("--chrf-eps-smoothing", "--ter-case-sensitive", "--ter-normalized"),
            *("--ter-no-punct", "--ter-asian-support"),
        )
    ),
]


def draw_case(random: Random, kind: str) -> Json:
    """Texts and options. A few are long enough to leave TER's beam and the bit masks."""
    longest = random.choice([3, 8, 8, 20])
    if random.random() < 0.01:
        longest = 90 if kind == "ter" else 700
    count = random.choice([1, 1, 2, 3])
    lines = 1 if longest > 20 else random.choice([1, 1, 2, 4])
    rows = [versions(random, 1 + count, longest, line_breaks=True) for _ in range(lines)]
    if longest > 20 and random.random() < 0.3:
        side = random.randrange(2)
        rows[0][side] = rows[0][side][: random.randint(1, 30)]
    hypotheses, first, *others = map(list, zip(*rows, strict=True))
    others_with_gaps = [[None if random.random() < 0.1 else t for t in ts] for ts in others]
    return {
        "peer": "nltk" if kind == "nltk" else "sacrebleu",
        "metric": "bleu" if kind == "nltk" else kind,
        "options": {name: random.choice(values) for name, values in OPTIONS[kind].items()},
        "hyps": hypotheses,
        "refs": [first, *others_with_gaps],
    }


def ask_sacrebleu(case: Json) -> Json:
    metric = {"bleu": BLEU, "chrf": CHRF, "ter": TER}[case["metric"]](**case["options"])
    score = metric.corpus_score(case["hyps"], case["refs"])
    names = ("score", "counts", "totals", "precisions", "bp", "sys_len", "ref_len", "num_edits")
    expected = {name: getattr(score, name) for name in names if hasattr(score, name)}
    expected |= {"signature": str(metric.get_signature()), "formatted": score.format()}
    # From 3.12 on, Python's `sum` compensates for rounding, which can move BLEU's last bit.
    if sys.version_info < (3, 12):
        expected["exact"] = repr(score.score)
    return expected


def ask_nltk(case: Json) -> Json:
    options = case["options"]
    methods = bleu_score.SmoothingFunction(options["epsilon"], options["alpha"], options["k"])
    references = zip(*case["refs"], strict=True)
    try:
        score = bleu_score.corpus_bleu(
            [[text.split() for text in texts if text is not None] for texts in references],
            [text.split() for text in case["hyps"]],
            options["weights"],
            getattr(methods, options["smoothing_function"]),
            options["auto_reweigh"],
        )
    except AssertionError:
        return {"error": "AssertionError"}
    return {"score": score}


def score_cases(random: Random, count: int) -> Iterator[Json]:
    """`count` cases for sacreBLEU, and a tenth as many for NLTK."""
    for kind in random.choices(["bleu", "chrf", "ter"], [2, 1, 1], k=count):
        case = draw_case(random, kind)
        yield case | {"expected": ask_sacrebleu(case)}
    for _ in range(count // 10):
        case = draw_case(random, "nltk")
        yield case | {"expected": ask_nltk(case)}


def tokenizer_cases() -> Iterator[Json]:
    """Every code point, where its class decides the tokens."""
    characters = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    for name, pattern in (("intl", "a{0}1{0}.{0} "), ("zh", "a{0}")):
        tokenizer = BLEU(tokenize=name).tokenizer
        for start in range(0, len(characters), 256):
            text = "".join(map(pattern.format, characters[start : start + 256]))
            yield {"tokenizer": name, "input": text, "expected": tokenizer(text)}


def write_cases(path: Path, cases: Iterator[Json]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(case) + "\n" for case in cases)


def check_library(random: Random, count: int, folder: Path) -> bool:
    write_cases(folder / "score.jsonl", score_cases(random, count))
    write_cases(folder / "tokenize.jsonl", tokenizer_cases())
    test = "cargo test -q -p metrics --test metrics -- --nocapture --exact"
    names = ["cases::scores_are_the_peers", "cases::tokens_are_the_peers"]
    environment = os.environ | {"BLEUPRINT_CASES": str(folder)}
    tests = subprocess.run(
        [*test.split(), *names], cwd=harness.ROOT, env=environment, stdout=subprocess.PIPE
    )
    print(tests.stdout.decode().strip())
    return tests.returncode == 0 and b"2 passed" in tests.stdout


def check_module(random: Random, count: int, folder: Path) -> bool:
    harness.install_module()
    write_cases(folder / "score.jsonl", score_cases(random, count))
    test = "test_metrics.Scores.test_cases_are_those_of_sacrebleu"
    environment = os.environ | {"BLEUPRINT_CASES": str(folder)}
    command = [sys.executable, "-B", "-m", "unittest", test]
    return (
        subprocess.run(command, cwd=harness.ROOT / "python/tests", env=environment).returncode == 0
    )


def draw_command(random: Random, folder: Path) -> tuple[list[str], bytes]:
    """Writes random files, and returns arguments and standard input that score them."""
    mode = random.choice(["", "", "-sl", "-ci -cin 200", "-pbs -pbsn 300", "-par -parn 500"])
    systems = random.choice([2, 3] if "-p" in mode else [1] if mode else [1, 1, 2])
    references = random.choice([1, 2, 4] if "-par" in mode else [1, 2, 3])
    lines = random.randint(1, 70)
    rows = [versions(random, systems + references, 10, line_breaks=False) for _ in range(lines)]
    # A byte-order mark is the one thing read differently on purpose.
    rows[0] = [text.lstrip("\ufeff") for text in rows[0]]
    ending = random.choice(["\n", "\r\n"])
    names = ["a_1&ü.txt", "b", "系统"][:systems] + [f"ref{n}" for n in range(references)]
    for name, texts in zip(names, zip(*rows, strict=True), strict=True):
        (folder / name).write_bytes("".join(text + ending for text in texts).encode())

    metrics = random.sample(list(OPTIONS)[:3], 1 if mode == "-sl" else random.randint(1, 3))
    arguments = [*names[systems:], "-m", *metrics, *mode.split()]
    arguments += [word for flags in random.sample(FLAGS, random.randint(0, 6)) for word in flags]
    if "-pbs" in mode and metrics != ["bleu"]:
        arguments += ["-f", "text"]  # sacreBLEU cannot write these as JSON.
    if random.random() < 0.7:
        return [*arguments, "-i", *names[:systems]], b""
    if random.random() < 0.8:
        rows = [[text.replace("\t", " ") + "." for text in row] for row in rows]
    return arguments, "".join("\t".join(row[:systems]) + ending for row in rows).encode()


def comparable(output: bytes) -> str:
    """The output without the version, and without the legend that each words in its own way."""
    text = re.sub(r"bleuprint-[\d.]+", "2.6.0", output.decode())
    return re.sub(r"(?s)(trials\n-+\n).*?(-+\nMetric signatures)", r"\1\2", text)


def check_command(random: Random, count: int, folder: Path) -> bool:
    programs: list[list[str | Path]] = [
        [harness.peer("sacrebleu")],
        [harness.binary("--no-default-features"), "score"],
    ]
    differences = crashes = 0
    for _ in range(count):
        arguments, stdin = draw_command(random, folder)
        environment = os.environ | {"SACREBLEU_SEED": str(random.randrange(1, 1 << 40))}
        peer, own = (
            subprocess.run(
                [*program, *arguments],
                input=stdin,
                cwd=folder,
                env=environment,
                capture_output=True,
            )
            for program in programs
        )
        if b"Traceback" in peer.stderr and own.returncode == 0:
            crashes += 1
            print(f"sacrebleu crashed on {arguments}: {peer.stderr.decode().splitlines()[-1]}")
        elif (peer.returncode, comparable(peer.stdout)) != (own.returncode, comparable(own.stdout)):
            differences += 1
            print(f"difference on {arguments}:")
            for process in (peer, own):
                print(process.returncode, process.stdout.decode(), process.stderr.decode())
    print(f"{count} command lines: {differences} differ, and sacrebleu crashed on {crashes}")
    return differences == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000, help="for the library")
    parser.add_argument("--python", type=int, default=20_000, help="for the Python module")
    parser.add_argument("--commands", type=int, default=300, help="for the command")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    checks = (
        (check_library, arguments.cases),
        (check_module, arguments.python),
        (check_command, arguments.commands),
    )
    with tempfile.TemporaryDirectory() as folder:
        passed = [check(Random(arguments.seed), n, Path(folder)) for check, n in checks if n > 0]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
