"""Checks each preset's forward pass against PyTorch's with the same weights.

scripts/peers/run agreement.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

import harness
import model_file
import torch_models

TOLERANCE = 1e-4
PAIRS = """\
Ja.\tYes.
Der kleine Hund sieht heute die alte Katze hinter dem Haus und ruft den Mann.\tThe dog sees the cat.
Eine Frau malt.\tToday a young woman wants to paint the white horse next to the old bridge.
"""


def largest_difference(binary: Path, preset: str, run: Path) -> tuple[int, float]:
    """The parameters as PyTorch counts them, and the difference relative to the largest logit."""

    def bleuprint(*arguments: str | Path) -> str:
        command = [binary, *arguments]
        return subprocess.run(
            command, input=PAIRS, capture_output=True, text=True, check=True
        ).stdout

    # A few large steps move every bias and gain from its start, where a mistake could hide.
    pairs = run.with_suffix(".tsv")
    pairs.write_text(PAIRS)
    flags = ["--preset", preset, "--steps", "3", "--lr", "0.003", "--device", "cpu"]
    bleuprint("train", *flags, "--train", pairs, "--valid", pairs, "--out", run)
    card = json.loads(bleuprint("inspect", run, "--json"))
    probed = json.loads(bleuprint("probe", "logits", "--model", run))

    sizes = [card["vocabulary"]["source"], card["vocabulary"]["target"]]
    model = torch_models.build(card["architecture"], sizes, dropout=0.0)
    model.load(model_file.read(run / "model.safetensors")[1])
    count = sum(parameter.numel() for parameter in model.layers.parameters())
    if count != card["parameters"]:
        sys.exit(f"error: {preset} has {card['parameters']} parameters, and {count} in PyTorch")
    expected = model.logits(torch_models.Batch.of(probed["pairs"]), 1.0).detach().flatten()
    difference = (torch.tensor(probed["logits"]) - expected).abs().max() / expected.abs().max()
    return count, float(difference)


def main() -> None:
    binary = harness.binary()
    with tempfile.TemporaryDirectory() as folder:
        presets = ("tiny", "base", "gru", "seq2seq")
        results = {name: largest_difference(binary, name, Path(folder, name)) for name in presets}
    rows = [[name, f"{count:,}", f"{gap:.1e}"] for name, (count, gap) in results.items()]
    harness.print_table(["Preset", "Parameters", "Largest difference"], rows)
    if not all(gap <= TOLERANCE for _, gap in results.values()):
        sys.exit(f"error: a difference is above {TOLERANCE}")


if __name__ == "__main__":
    main()
