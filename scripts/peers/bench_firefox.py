"""A full-size Firefox model in Bleuprint and in Bergamot, natively and in Chromium.

Both translate FLORES greedily in int8 with the shortlist, and Bergamot has its fastest setting.
Neither's time includes loading the model: on a file, Bleuprint's is its whole process less that of
a process with no line to translate.
"""

import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import harness
from firefox_models import Model, bleuprint, full_size

WASM_ENGINE = "@browsermt/bergamot-translator@0.4.9"
FASTEST = "int8shiftAlphaAll"
SINGLES = 100
ROUNDS = 3


def natively(model: Model, file: Path, source: Path) -> dict[str, list[float]]:
    """For each task, Bleuprint's and Bergamot's milliseconds for a line."""
    lines = source.read_text().splitlines()
    seconds = {}
    for threads in sorted({1, os.cpu_count() or 1}):
        arguments = ["translate", f"--model={file}", f"--threads={threads}"]
        loading = harness.measure(harness.Command([harness.binary(), *arguments]))
        ours = harness.measure(harness.Command([harness.binary(), *arguments, f"-i{source}"]))
        theirs = model.in_bergamot(lines, FASTEST, shortlist=True, threads=threads)
        texts = (ours.output, "".join(theirs["translations"]))
        letters = [len("".join(text.split())) for text in texts]
        assert abs(letters[0] / letters[1] - 1) < 0.03, f"the engines write {letters} letters"
        seconds[f"A file, {threads} thread{'s' * (threads > 1)}"] = [
            (ours.seconds - loading.seconds) / len(lines),
            theirs["seconds"] / len(lines),
        ]
    singles = lines[:SINGLES]
    probed = json.loads(bleuprint("probe", "latency", "--model", file, text="\n".join(singles)))
    alone = model.in_bergamot(singles, FASTEST, shortlist=True)["seconds"]
    seconds["Line by line"] = [sum(probed["seconds"]) / SINGLES, alone / SINGLES]
    return {task: [1e3 * it for it in pair] for task, pair in seconds.items()}


def in_chromium(model: Model, file: Path, source: Path, engine: Path) -> dict[str, list[float]]:
    files = [file, *(model.path(kind) for kind in ("model", "shortlist", "source")), engine]
    command = ["node", "web/bench/bergamot.js", "--site", *map(str, [harness.site(), *files])]
    text = "\n".join(source.read_text().splitlines()[:SINGLES])
    found = json.loads(subprocess.check_output(command, input=text, text=True, cwd=harness.ROOT))
    return {"Chromium, a file": found["file_ms"], "Chromium, line by line": found["line_ms"]}


def run() -> None:
    names = ("dev", "devtest")
    text = "".join(harness.data(f"general/eval/flores-{it}.en").read_text() for it in names)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = folder / "source.txt"
        # Only lines that both engines take whole, and that the fixed length of the output suits.
        source.write_text("".join(re.findall(r"(?m)^[A-Za-z][A-Za-z ,'-]{60,160}\.\n", text)))
        model = full_size(folder)
        file = model.imported(folder / "tiny.safetensors", "--shortlist")
        engine = harness.unpack_npm(WASM_ENGINE, folder) / "worker"
        rounds = [
            natively(model, file, source) | in_chromium(model, file, source, engine)
            for _ in range(ROUNDS)
        ]
    rows = []
    for task in rounds[0]:
        ours, theirs = map(statistics.median, zip(*(it[task] for it in rounds), strict=True))
        rows.append([task, f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{theirs / ours:.2f}×"])
    harness.print_table(["For each line", "Bleuprint", "Bergamot", "Speed-up"], rows)
