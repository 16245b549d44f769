"""Whether the page's confidence in a sentence tells its quality: chrF on FLORES, by sacreBLEU.

The bounds were chosen on flores-dev. Name that set as the argument to see it, in place of devtest.
"""

import json
import math
import statistics
import subprocess
import sys

import sacrebleu

import harness
from quality import general

# As `MEDIUM_CONFIDENCE` in web/src/translation/sentence.rs has them.
LEVELS = {"Low": (0.0, 0.68), "Medium": (0.68, 0.8), "High": (0.8, math.inf)}


def confidence(translation: dict[str, list[dict[str, list[dict[str, float]]]]]) -> float:
    """The geometric mean of the tokens' probabilities, in the line's weakest sentence."""
    return min(
        statistics.geometric_mean(max(token["probability"], 1e-6) for token in sentence["target"])
        for sentence in translation["sentences"]
    )


def ranks(values: list[float]) -> list[int]:
    order = sorted(range(len(values)), key=values.__getitem__)
    return sorted(range(len(values)), key=order.__getitem__)


def main() -> None:
    corpus = general(sys.argv[1] if sys.argv[1:] else "flores-devtest")
    model = harness.ROOT / "trainer/models/general.safetensors"
    command = [str(harness.binary()), "translate", f"--model={model}", "--json"]
    chrf = sacrebleu.CHRF()
    rows = []
    for source, target in [("de", "en"), ("en", "de")]:
        text = "\n".join(corpus[source]).encode()
        printed = subprocess.check_output([*command, f"--from={source}"], input=text)
        translations = [json.loads(line) for line in printed.splitlines()]
        confidences = [confidence(translation) for translation in translations]
        scores = [
            chrf.sentence_score(translation["translation"], [reference]).score
            for translation, reference in zip(translations, corpus[target], strict=True)
        ]
        spearman = statistics.correlation(ranks(confidences), ranks(scores))
        row = [f"{source}→{target}", f"{spearman:.2f}"]
        for low, high in LEVELS.values():
            pairs = zip(confidences, scores, strict=True)
            level = [score for value, score in pairs if low <= value < high]
            row.append(f"{statistics.mean(level):.1f} ({len(level) / len(scores):.0%})")
        rows.append(row)
    harness.print_table(["Direction", "Spearman's correlation", *LEVELS], rows)


if __name__ == "__main__":
    main()
