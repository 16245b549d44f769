"""Writes the default model's corpora, but for the teacher's: prepare.py DATA FOLDER

DATA is the folder of public data. The pairs go into FOLDER/pairs, and the validation set into
FOLDER/valid.tsv. The same data always gives the same files.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import names
import quantities
from dictionary import Dictionary
from text import Pair, read_lines, read_pairs, read_rows, with_matching_quotes, words, write_pairs

TRAINER = Path(__file__).parents[2] / "trainer"
RECIPES = TRAINER / "recipes/general"

# Europarl has the spelling of before 1996, in which ß also follows a short vowel.
OLD_SHARP_S = re.compile(
    r"(\b(?:[Dd]a|[Mm]u|lä|pa|bi|wu|wü|[Mm]i|gewi|Genu)|mü(?=ßt)|Ru(?=ßl)"
    r"|chlu|chu|flu|roze|ongre|ewu|romi|[Aa]nla|Erla|erlä|ulä|fa|epa)ß"
)


def evaluation_set(data: Path, name: str) -> list[Pair]:
    sides = (read_lines(data / f"general/eval/{name}.{code}") for code in ["en", "de"])
    return list(zip(*sides, strict=True))


def validation_set(data: Path) -> list[Pair]:
    """Everyday messages, Wikipedia-like text, news and Tatoeba's sentences."""
    return [
        *read_pairs(RECIPES / "validation.tsv"),
        *evaluation_set(data, "flores-dev")[::5],
        *evaluation_set(data, "newstest2019-deen")[::20],
        *evaluation_set(data, "newstest2019-ende")[::20],
        *read_pairs(data / "tatoeba/val.en-de.tsv.gz")[::8],
    ]


def held_out_texts(data: Path) -> set[tuple[str, ...]]:
    """The words of each sentence that the model is judged on."""
    rows = [
        *validation_set(data),
        *read_pairs(data / "tatoeba/val.en-de.tsv.gz"),
        *read_pairs(data / "tatoeba/test.en-de.tsv.gz"),
        *read_rows(TRAINER / "tests/models/everyday.tsv"),
        *read_rows(TRAINER / "tests/models/details.tsv"),
    ]
    # A single word is no sentence to be kept out, and the dictionary needs it.
    return {tuple(found) for row in rows for cell in row if len(found := words(cell)) > 1}


def real_corpora(data: Path, random: Random) -> dict[str, list[Pair]]:
    paths = sorted((data / "general/parallel").glob("*.tsv.gz"))
    corpora = {path.name.split(".")[0]: read_pairs(path) for path in paths}
    corpora["europarl-20k"] = [
        (english, OLD_SHARP_S.sub(r"\1ss", german)) for english, german in corpora["europarl-20k"]
    ]
    tatoeba = read_pairs(data / "tatoeba/train.en-de.tsv.gz") + corpora.pop("tatoeba-extra")
    corpora["tatoeba"] = [names.with_other_names(pair, random) for pair in tatoeba]
    return {name: [it for it in pairs if it[0] != it[1]] for name, pairs in corpora.items()}


def phrase_book(folder: str) -> list[Pair]:
    return [pair for path in sorted((RECIPES / folder).glob("*.tsv")) for pair in read_pairs(path)]


def as_typed(pairs: list[Pair], random: Random) -> Iterator[Pair]:
    """Some of the pairs without their full stops, in capitals, or with curly apostrophes."""
    for english, german in pairs:
        draw = random.random()
        if draw < 0.04 and english.endswith(".") and german.endswith("."):
            yield english[:-1], german[:-1]
        elif draw < 0.06 and len(english) < 25:
            yield english.upper(), german.upper()
        elif draw < 0.1 and "'" in english:
            yield english.replace("'", "’"), german


def word_counts(data: Path, code: str) -> Counter[str]:
    counts = Counter[str]()
    for path in (data / "general/mono").glob(f"*.{code}.gz"):
        counts.update(words(" ".join(read_lines(path)[:250_000])))
    return counts


def main(data: Path, folder: Path) -> None:
    random = Random(1)
    held_out = held_out_texts(data)

    def write(name: str, pairs: Iterable[Pair]) -> None:
        kept = [it for it in pairs if not any(tuple(words(side)) in held_out for side in it)]
        write_pairs(folder / f"pairs/{name}.tsv", kept)
        print(f"{len(kept):>9,} {name}")

    corpora = real_corpora(data, random)
    corpora["phrases-1"] = phrase_book("phrases-1")
    for name, pairs in corpora.items():
        write(name, (with_matching_quotes(pair, random.random() < 0.4) for pair in pairs))
    write_pairs(folder / "valid.tsv", validation_set(data))

    everyday = corpora["tatoeba"] + corpora["phrases-1"]
    write("typed", as_typed(everyday, random))
    frames = read_pairs(RECIPES / "frames.tsv")
    generated = [
        *names.salutations(2_500, random),
        *quantities.from_frames(frames, 12_000, random),
        *quantities.with_other_number_words(everyday * 3, random),
    ]
    write("generated", generated)

    real = [pair for name, pairs in corpora.items() if name != "mdn-mt" for pair in pairs]
    counts = [word_counts(data, code) for code in ["en", "de"]]
    dictionary = Dictionary(data / "general/dictionary", real, counts)
    write("english-words", dictionary.pairs(0, random))
    write("german-words", dictionary.pairs(1, random))
    write("times", quantities.spoken_times(frames, 4_000, Random(2)))
    random = Random(3)
    for name in ["phrases-2", "phrases-3"]:
        write(name, (with_matching_quotes(it, random.random() < 0.4) for it in phrase_book(name)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
