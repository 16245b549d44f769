"""Checks the import of Firefox's models against Bergamot, the engine that they are made for.

With --fixtures it writes the tests' micro models instead, with that engine's translations.
"""

import argparse
import gzip
import hashlib
import itertools
import json
import re
import sys
import tempfile
from pathlib import Path

import harness
import marian_binary
from firefox_models import Model, Pair, bleuprint, full_size, micro, tiny_metadata, trained_weights

FIXTURES = harness.ROOT / "trainer/tests/published"
SENTENCES = 200
LEAST_AGREEMENT = 0.98
# The engine's name for int8 with each activation's scale found as it comes.
INT8 = "int8shiftAll"


def captions(name: str) -> list[Pair]:
    files = (harness.data(f"multi30k/raw/{name}.{code}.gz") for code in ("de", "en"))
    german, english = (gzip.decompress(file.read_bytes()).decode().splitlines() for file in files)
    return list(zip(german, english, strict=True))


def plain_sources(pairs: list[Pair]) -> list[str]:
    """Sentences that Bleuprint hands to the model whole, with no clause, number or quotation."""
    return [source for source, _ in pairs if re.fullmatch(r"[^\W\d]+( [^\W\d]+)*\.", source)][
        :SENTENCES
    ]


def translations(model: Model, lines: list[str], scratch: Path, *flags: str) -> list[str]:
    file = model.imported(scratch / "model.safetensors", *flags)
    return bleuprint("translate", "--model", file, text="\n".join(lines)).splitlines()


def agreement(ours: list[str], theirs: list[str]) -> float:
    return sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(ours)


def check_micro_models(scratch: Path) -> bool:
    """Rounding to int8 differs between engines, and decides between words that a model finds about
    as likely. So int8 is held to the bar on sentences that the model knows, and f32 on new ones."""
    pairs = captions("train")[:2000]
    known, new = plain_sources(pairs), plain_sources(captions("val"))
    rows = []
    is_sound = True
    for sizes in ([1200], [1000, 904]):
        model = micro(scratch / f"micro-{len(sizes)}", "deen", pairs, sizes, layers=2)
        weights = trained_weights(model, pairs, 1800, scratch)
        for shortlist in (True, False):
            flags = ["--shortlist"] if shortlist else []
            model.write(weights, quantised=False)
            exact = model.in_bergamot(new, "float32", shortlist)["translations"]
            shares = [agreement(translations(model, new, scratch, "--dtype=f32", *flags), exact)]
            model.write(weights)
            for lines in (known, new):
                theirs = model.in_bergamot(lines, INT8, shortlist)["translations"]
                ours = translations(model, lines, scratch, *flags)
                shares.append(agreement(ours, theirs))
            is_sound &= min(shares[:2]) >= LEAST_AGREEMENT
            shares += [agreement(ours, exact), agreement(theirs, exact)]
            name = f"{len(sizes)}, {'with' if shortlist else 'without'}"
            rows.append([name, *(f"{share:.1%}" for share in shares)])
    headings = ["f32, new", "int8, known", "int8, new", "Our int8 and f32", "Its int8 and f32"]
    harness.print_table(["Vocabularies, shortlist", *headings], rows)
    return is_sound


def check_full_size(scratch: Path) -> bool:
    (scratch / "tiny").mkdir()
    model = full_size(scratch / "tiny")
    metadata = tiny_metadata()
    shapes = marian_binary.shapes(model.config).values()
    # Each matrix has a scale for its activations, and the output layer has one more.
    count = sum(rows * columns + (rows > 1) for rows, columns in shapes) + 1
    file = model.imported(scratch / "tiny.safetensors", "--shortlist")
    lines = [
        line
        for name in ("dev.de", "dev.en", "devtest.de", "devtest.en")
        for line in harness.data(f"general/eval/flores-{name}").read_text().splitlines()
    ]
    ours = json.loads(bleuprint("probe", "ids", "--model", file, text="\n".join(lines)))
    # Our ids have two more special tokens in front, and end with the end token.
    theirs = [
        [it + 2 if it > 1 else it for it in ids] + [3]
        for ids in model.pieces("source").encode(lines)
    ]
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    written = model.in_bergamot(lines[:1], "int8shiftAlphaAll", shortlist=True)["translations"]
    figures = {
        "Parameters": (count, metadata["modelStatistics"]["parameters"]),
        "Bytes": (model.path("model").stat().st_size, metadata["byteSize"]),
        "Lines of FLORES cut as SentencePiece cuts them": (same, len(lines)),
        "Lines that Bergamot translates": (sum(map(bool, written)), 1),
    }
    rows = [[name, f"{found:,}", f"{due:,}"] for name, (found, due) in figures.items()]
    harness.print_table(["The full-size tiny", "Found", "Due"], rows)
    return all(found == due for found, due in figures.values())


def lessons() -> list[Pair]:
    """German and English."""
    subjects = [("Der Hund", "The dog"), ("Die Katze", "The cat"), ("Das Kind", "The child")]
    objects = [("den Hund", "the dog"), ("die Katze", "the cat"), ("das Kind", "the child")]
    verbs = [("sieht", "sees"), ("hört", "hears"), ("sucht", "seeks")]
    sentences = [*itertools.product(subjects, verbs, objects)]
    pairs = [
        tuple(" ".join(words) + "." for words in zip(*parts, strict=True)) for parts in sentences
    ]
    return [(de, en) for de, en in pairs] + [
        (f"{de} schläft.", f"{en} sleeps.") for de, en in subjects
    ]


def write_fixtures(scratch: Path) -> None:
    forward = lessons()
    backward = [(english, german) for german, english in forward]
    for languages, pairs, sizes in (("deen", forward, [296]), ("ende", backward, [280, 280])):
        model = micro(scratch / languages, languages, pairs, sizes, layers=1)
        model.write(trained_weights(model, pairs, 300, scratch))
        sources = [source for source, _ in pairs[::4]]
        theirs = model.in_bergamot(sources, INT8, shortlist=True)["translations"]
        folder = FIXTURES / f"firefox-{languages}"
        folder.mkdir(exist_ok=True)
        for file in model.folder.iterdir():
            (folder / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        digest = hashlib.sha256(model.path("model").read_bytes()).hexdigest()
        expected = {"hash": digest, "translations": dict(zip(sources, theirs, strict=True))}
        (folder / "expected.json").write_text(
            json.dumps(expected, indent=2, ensure_ascii=False) + "\n"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixtures", action="store_true")
    fixtures = parser.parse_args().fixtures
    with tempfile.TemporaryDirectory() as folder:
        if fixtures:
            write_fixtures(Path(folder))
        elif not all([check_full_size(Path(folder)), check_micro_models(Path(folder))]):
            sys.exit("error: Bleuprint and Bergamot disagree")


if __name__ == "__main__":
    main()
