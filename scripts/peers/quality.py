"""The shipped models' BLEU, from `bleuprint translate`'s raw output and the real sacreBLEU.

Models may be named, as in `quality.py general`, to score only those.
"""

import gzip
import subprocess
import sys
from pathlib import Path

import sacrebleu
from sacremoses import MosesPunctNormalizer, MosesTokenizer

import harness

MULTI30K_SETS = ("val", "test_2016_flickr", "test_2017_flickr", "test_2017_mscoco")
Corpus = dict[str, list[str]]


def lines(name: str) -> list[str]:
    return gzip.decompress(harness.data(name).read_bytes()).decode().removesuffix("\n").split("\n")


def multi30k(name: str) -> Corpus:
    return {code: lines(f"multi30k/raw/{name}.{code}.gz") for code in ("de", "en")}


def tatoeba(name: str) -> Corpus:
    rows = [line.split("\t") for line in lines(f"tatoeba/{name}.en-de.tsv.gz")]
    return {"en": [row[0] for row in rows], "de": [row[1] for row in rows]}


def general(name: str) -> Corpus:
    files = {code: harness.data(f"general/eval/{name}.{code}") for code in ("de", "en")}
    return {code: file.read_text().removesuffix("\n").split("\n") for code, file in files.items()}


def translate(binary: Path, model: str, source: str, text: list[str]) -> list[str]:
    file = harness.ROOT / f"trainer/models/{model}.safetensors"
    command = [str(binary), "translate", f"--model={file}", f"--from={source}"]
    return subprocess.check_output(command, input="\n".join(text).encode()).decode().splitlines()


def as_papers_do(german: list[str], name: str) -> str:
    """Lower-cased, normalised and tokenised as Multi30k's own tokenised references are."""
    normaliser = MosesPunctNormalizer("de")
    tokeniser = MosesTokenizer("de")
    tokens = [tokeniser.tokenize(normaliser.normalize(line.lower())) for line in german]
    references = lines(f"multi30k/tok/{name}.lc.norm.tok.de.gz")
    bleu = sacrebleu.BLEU(tokenize="none", force=True)
    score = bleu.corpus_score([" ".join(line) for line in tokens], [references])
    return f"{score.score:.2f} (reference length {score.ref_len:,})"


def main() -> None:
    binary = harness.binary()
    bleu = sacrebleu.BLEU()
    rows = []
    captions = {name: multi30k(name) for name in MULTI30K_SETS}
    everyday = {f"Tatoeba {name}": tatoeba(name) for name in ("val", "test")}
    varied = {
        name: general(name)
        for name in ("flores-dev", "flores-devtest", "newstest2019-deen", "newstest2019-ende")
    }
    both_ways = [("de", "en"), ("en", "de")]
    for model, directions, sets in [
        ("general", both_ways, varied | everyday),
        ("multi30k-transformer", both_ways, captions),
        ("multi30k-gru", both_ways[:1], captions),
    ]:
        if sys.argv[1:] and model not in sys.argv[1:]:
            continue
        for name, corpus in sets.items():
            row = [model, name, "", "", ""]
            for column, (source, target) in enumerate(directions, start=2):
                # A news set is translated only from the language that it was written in.
                if name.endswith(f"-{target}{source}"):
                    continue
                output = translate(binary, model, source, corpus[source])
                row[column] = f"{bleu.corpus_score(output, [corpus[target]]).score:.2f}"
                if target == "de" and model.startswith("multi30k"):
                    row[4] = as_papers_do(output, name)
            rows.append(row)
    harness.print_table(["Model", "Set", "de→en", "en→de", "en→de as papers do"], rows)
    print(bleu.get_signature())


if __name__ == "__main__":
    main()
