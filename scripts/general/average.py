"""Averages the weights of two model files: average.py EARLIER LATER SHARE OUTPUT [SCORE...]

LATER was fine-tuned from EARLIER, and SHARE is its weight, from 0 to 1. The result is in f32, and
has LATER's description. Its card's scores are those in the SCORE files, which `evaluate --json` has
written for the validation set.
"""

import json
import sys
from pathlib import Path
from typing import Any

import model_file


def card_score(path: str) -> dict[str, Any]:
    evaluation = json.loads(Path(path).read_text())
    fields = {key: evaluation[key] for key in ["from", "to", "bleu", "signature", "beam"]}
    return {"set": "validation", "weights": "f32", **fields}


def main(earlier: Path, later: Path, share: float, output: Path, scores: list[str]) -> None:
    first_description, first = model_file.read(earlier)
    description, weights = model_file.read(later)
    tokens = first_description["vocabulary"]["tokens"]
    if description["vocabulary"]["tokens"][: len(tokens)] != tokens:
        sys.exit("the later model does not have the earlier one's tokens")
    description["card"]["scores"] = [card_score(path) for path in scores]
    for name, values in first.items():
        # The rows of tokens that the later model has gained come last, and stay as they are.
        common = weights[name][: len(values)]
        common[:] = values + share * (common - values)
    model_file.write(output, description, weights)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]), Path(sys.argv[4]), sys.argv[5:])
