"""Checks imported models in f32 against `transformers`: the same tokens in, and greedily out."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers

import harness
import marian
import model_file

SENTENCES = 200
BATCH = 20
T5 = "google-t5/t5-small"
PLAIN = re.compile(r"[A-Za-z]+(?:(?:[,;:]? |['-])[A-Za-z]+)*[.?!]?")


def import_f32(binary: Path, origin: str, out: Path) -> None:
    subprocess.run([binary, "import", origin, "--out", out, "--dtype=f32"], check=True)


def generate(origin: str, prefix: str, lines: list[str]) -> list[list[list[str]]]:
    """For each line, the pieces that `transformers` reads and those that it writes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(origin)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(origin).eval()
    done = {}
    by_length = sorted(lines, key=len)
    for first in range(0, len(lines), BATCH):
        batch = by_length[first : first + BATCH]
        inputs = tokenizer([prefix + line for line in batch], padding=True, return_tensors="pt")
        limit = 2 * inputs["input_ids"].shape[1] + 12
        outputs = model.generate(**inputs, num_beams=1, do_sample=False, max_new_tokens=limit)
        for line, *sides in zip(batch, inputs["input_ids"], outputs, strict=True):
            source, target = (
                [piece for piece in tokenizer.convert_ids_to_tokens(ids) if piece != "<pad>"]
                for ids in sides
            )
            # Bleuprint's limit depends on the sentence, and not on its batch.
            written = [piece for piece in target if piece != "</s>"]
            done[line] = [source, written[: 2 * len(source) + 12]]
    return [done[line] for line in lines]


def compare(binary: Path, origin: str, prefix: str, file: Path) -> bool:
    tokens = model_file.read(file)[0]["vocabulary"]["tokens"]
    pieces = ["", "<unk>", "<pad>", "</s>", *(token.replace(" ", "▁") for token in tokens)]
    news = harness.data("wmt/newstest2014.en").read_text().splitlines()[: SENTENCES + 20]
    probe = [str(binary), "probe", "tokens", f"--model={file}", "--beam=1"]
    answers = json.loads(subprocess.check_output(probe, input="\n".join(news).encode()))
    # A line of two sentences is translated as two, which `transformers` would not do.
    whole: list[tuple[str, Any]] = [
        (line, parts[0]) for line, parts in zip(news, answers, strict=True) if len(parts) == 1
    ][:SENTENCES]
    # Nor would it lift out quotation marks and brackets, or try again for a number or a clause.
    whole = [(line, ids) for line, ids in whole if PLAIN.fullmatch(line)]
    expected = generate(origin, prefix, [line for line, _ in whole])
    equal = 0
    for (line, ids), theirs in zip(whole, expected, strict=True):
        ours = [[pieces[token] for token in ids[side]] for side in ("source", "target")]
        equal += ours == theirs
        if ours != theirs:
            print(f"{line}\n  Bleuprint    {ours}\n  transformers {theirs}")
    distinct = len({tuple(target) for _, target in expected})
    print(f"{file.stem}: {equal} of {len(whole)} equal, with {distinct} distinct translations")
    return equal == len(whole) > SENTENCES // 2


def main() -> None:
    binary = harness.binary()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "marian")
        pickled = Path(name, "pickled.safetensors")
        t5 = Path(name, "t5-small.safetensors")
        small = Path(name, "marian.safetensors")
        folder.mkdir()
        marian.create(folder)
        import_f32(binary, str(folder), small)
        results = [compare(binary, str(folder), "", small)]

        # Most published models have their weights only in PyTorch's format of before 1.6.
        weights = transformers.MarianMTModel.from_pretrained(folder).state_dict()
        torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
        (folder / "model.safetensors").unlink()
        import_f32(binary, str(folder), pickled)
        results.append(pickled.read_bytes() == small.read_bytes())
        print(f"pytorch_model.bin gives the same file: {results[-1]}")

        import_f32(binary, T5, t5)
        results.append(compare(binary, T5, "translate English to German: ", t5))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
