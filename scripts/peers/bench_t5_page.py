"""t5-small in Chromium beside ONNX Runtime Web: wasm on one thread, int8, greedy, line by line.

Bleuprint's time is from raw text to raw text. ONNX Runtime is given the tokens.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import sacrebleu
import transformers

import harness
import model_file
import t5_onnx
from imported import T5

RUNTIME = "onnxruntime-web@1.30.0"
LINES = 40


def import_greedy(model: Path) -> None:
    """Writes t5-small in int8 with a default beam of 1, since the page uses a model's own beam."""
    with tempfile.TemporaryDirectory() as folder:
        floats = Path(folder, "floats")
        subprocess.run([harness.binary(), "import", T5, "--out", floats, "--dtype=f32"], check=True)
        description, weights = model_file.read(floats)
        description["decoding"]["beam"] = 1
        model_file.write(floats, description, weights)
        subprocess.run([harness.binary(), "export", floats, "--out", model], check=True)


def run() -> None:
    lines, references = (
        harness.data(f"wmt/newstest2014.{code}").read_text().splitlines()[:LINES]
        for code in ("en", "de")
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    sources = [tokenizer.encode(f"translate English to German: {line}") for line in lines]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        import_greedy(folder / "ours")
        t5_onnx.export(folder)
        runtime = harness.unpack_npm(RUNTIME, folder) / "dist"
        script = harness.ROOT / "scripts/bench-page"
        command = list(map(str, [script, "onnx", "--site", harness.site(), folder, runtime]))
        request = json.dumps({"lines": lines, "sources": sources})
        found = json.loads(subprocess.check_output(command, input=request, text=True))
    ours, theirs = found["ours"], found["theirs"]
    theirs["outputs"] = [tokenizer.decode(it, skip_special_tokens=True) for it in theirs["outputs"]]
    rows = []
    for name, it in [("Bleuprint", ours), ("ONNX Runtime Web", theirs)]:
        bleu = sacrebleu.corpus_bleu(it["outputs"], [references]).score
        rows.append([name, f"{it['ms']:.0f} ms", f"{bleu:.1f}"])
    harness.print_table(["", "A line", "BLEU"], rows)
    print(f"Ratio {theirs['ms'] / ours['ms']:.2f}×")
