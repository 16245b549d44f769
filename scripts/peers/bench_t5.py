"""t5-small beside CTranslate2: int8, greedy, English to German on newstest2014, on all cores.

Bleuprint's time is its whole process. CTranslate2's is the call alone, with the model loaded and
the text tokenised, at its better batch size.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import ctranslate2
import sacrebleu
import transformers

import harness
from imported import T5


def run() -> None:
    binary = harness.binary()
    text = harness.data("wmt/newstest2014.en")
    lines = text.read_text().splitlines()
    references = harness.data("wmt/newstest2014.de").read_text().splitlines()
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    sources = [
        [*tokenizer.tokenize(f"translate English to German: {line}"), "</s>"] for line in lines
    ]

    def row(name: str, seconds: float, translations: list[str]) -> list[str]:
        bleu = sacrebleu.corpus_bleu(translations, [references]).score
        return [name, f"{seconds:.1f}", f"{len(lines) / seconds:.1f}", f"{bleu:.2f}"]

    with tempfile.TemporaryDirectory() as folder:
        ours = Path(folder, "t5.safetensors")
        theirs = str(Path(folder, "ctranslate2"))
        subprocess.run([binary, "import", T5, "--out", ours], check=True)
        ctranslate2.converters.TransformersConverter(T5).convert(theirs, quantization="int8")
        command = harness.Command([binary, "translate", "--model", ours, "--beam=1", "-i", text])
        timing = harness.measure(command)
        rows = [row("Bleuprint", timing.seconds, timing.output.splitlines())]

        threads = os.cpu_count() or 1
        peer = ctranslate2.Translator(
            theirs, compute_type="int8", inter_threads=threads, intra_threads=1
        )
        best = float("inf")
        for batch in (32, 128):
            start = time.perf_counter()
            results = peer.translate_batch(sources, beam_size=1, max_batch_size=batch)
            seconds = time.perf_counter() - start
            ids = (tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results)
            translations = [tokenizer.decode(each, skip_special_tokens=True) for each in ids]
            rows.append(row(f"CTranslate2, batches of {batch}", seconds, translations))
            best = min(best, seconds)
    harness.print_table(["", "Seconds", "Sentences/s", "BLEU"], rows)
    print(f"Ratio {best / timing.seconds:.2f}×, peak {timing.peak_megabytes:.0f} MB")
