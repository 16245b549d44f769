"""Pairs from dictionaries: each word with its likeliest translation, alone and in a phrase.

A dictionary lists a word's senses in no useful order. So a translation is preferred if the real
pairs bear it out, if several dictionaries agree on it, and if it is a common word itself.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from quantities import table
from text import Pair, capitalised, read_rows, words

# A word that the real pairs have this often needs no phrase of ours.
WELL_KNOWN = 12
# A German word of a higher frequency rank is too rare to be worth the training.
HIGHEST_RANK = 150_000

ARTICLES = {
    "m": {"der": "der", "den": "den", "dem": "dem", "mein": "mein", "diesen": "diesen"},
    "f": {"der": "die", "den": "die", "dem": "der", "mein": "meine", "diesen": "diese"},
    "n": {"der": "das", "den": "das", "dem": "dem", "mein": "mein", "diesen": "dieses"},
}
NOMINATIVE = table("""the {word}/{der} {word}, my {word}/{mein} {word},
    Where is the {word}?/Wo ist {der} {word}?, The {word} is new./{der} {word} ist neu.,
    That is my {word}./Das ist {mein} {word}., The {word} is missing./{der} {word} fehlt.,
    The {word} is important./{der} {word} ist wichtig.,
    How was the {word}?/Wie war {der} {word}?""")
OTHER_CASES = table("""with the {word}/mit {dem} {word}, for the {word}/für {den} {word},
    without this {word}/ohne {diesen} {word}, We need the {word}./Wir brauchen {den} {word}.,
    I know this {word}./Ich kenne {diesen} {word}., It's about the {word}./Es geht um {den} {word}.,
    She asked about the {word}./Sie fragte nach {dem} {word}.,
    He forgot the {word}./Er hat {den} {word} vergessen.""")
PLURALS = table("""the {word}/die {word}, many {word}/viele {word}, two {word}/zwei {word},
    There are no {word}./Es gibt keine {word}., These {word} are new./Diese {word} sind neu.""")
FRAMES = {
    "adj": table("""It is {word}./Es ist {word}., That was not {word}./Das war nicht {word}.,
        very {word}/sehr {word}, Is that {word}?/Ist das {word}?"""),
    "verb": table("""We have to {word}./Wir müssen {word}., I can't {word}./Ich kann nicht {word}.,
        He wanted to {word}./Er wollte {word}., They will {word}./Sie werden {word}."""),
}


@dataclass
class Entry:
    part_of_speech: str = ""
    gender: str = ""
    plural: str = ""
    votes: float = 0
    """How many dictionaries have it. A later sense counts for less."""
    is_ranked: bool = False
    """Whether a frequency list has the German word."""


def read_entries(folder: Path) -> dict[Pair, Entry]:
    entries = defaultdict[Pair, Entry](Entry)
    for path in sorted(folder.glob("*.tsv.gz")):
        for row in read_rows(path):
            english, german, part, gender, plural, sense, rank = (row + [""] * 5)[:7]
            is_rare_title = part == "title" and int(plural) < 8
            if is_rare_title or not re.fullmatch(
                r"[^\W\d]+([ '-][^\W\d]+)*", f"{english} {german}"
            ):
                continue
            entry = entries[english, german]
            entry.votes += 1 / int(sense or 1)
            entry.is_ranked |= bool(rank) and int(rank) <= HIGHEST_RANK
            entry.part_of_speech = entry.part_of_speech or part.replace("title", "")
            entry.gender = entry.gender or gender
            entry.plural = entry.plural or (plural if part == "noun" else "")
    return entries


def english_plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def in_phrase(
    pair: Pair, entry: Entry, english_counts: Counter[str], random: Random
) -> Pair | None:
    frames = FRAMES.get(entry.part_of_speech, [])
    articles = ARTICLES.get(entry.gender, {})
    if " " in pair[1] and entry.part_of_speech != "adj":
        return None
    if entry.part_of_speech == "noun" and articles and pair[0].islower():
        plural = english_plural(pair[0])
        has_plural = entry.plural.isalpha() and english_counts[words(plural)[-1]] > 2
        # A masculine noun whose plural ends in -n may take that ending in the singular too.
        is_weak = entry.gender == "m" and not entry.plural.endswith(("e", "r", "l", "s"))
        frames = NOMINATIVE + ([] if is_weak else OTHER_CASES)
        if has_plural and random.random() < 0.3:
            pair, frames = (plural, entry.plural), PLURALS
    if not frames:
        return None
    frame = random.choice(frames)
    english, german = (
        it.format(word=word, **articles) for it, word in zip(frame, pair, strict=True)
    )
    return english, capitalised(german) if english[0].isupper() else german


class Dictionary:
    def __init__(self, folder: Path, real: list[Pair], counts: list[Counter[str]]) -> None:
        """`counts` says how often each word occurs in plain English text, and in German."""
        self.entries = read_entries(folder)
        self.counts = counts
        self.places = [defaultdict[str, set[int]](set) for _ in range(2)]
        for number, pair in enumerate(real):
            for places, text in zip(self.places, pair, strict=True):
                for word in words(text):
                    places[word].add(number)

    def pairs_with(self, text: str, side: int) -> set[int]:
        """The numbers of the real pairs that have all the words of `text` on this side."""
        first, *others = sorted((self.places[side][word] for word in words(text)), key=len)
        return first.intersection(*others) if others else first

    def frequency(self, text: str, side: int) -> float:
        found = words(text)
        return min(self.counts[side][word] for word in found) / 20.0 ** (len(found) - 1)

    def merit(self, pair: Pair, target: int) -> float:
        english, german = (self.pairs_with(pair[side], side) for side in range(2))
        dice = 2 * len(english & german) / (len(english) + len(german) + 4)
        commonness = 0.25 * math.log1p(self.frequency(pair[target], target))
        return 8 * math.sqrt(dice) + self.entries[pair].votes + commonness

    def pairs(self, source: int, random: Random) -> Iterator[Pair]:
        """The pairs for translating from this side: 0 is English, and 1 German."""
        candidates = defaultdict[str, list[Pair]](list)
        for pair, entry in self.entries.items():
            if self.frequency(pair[source], source) >= 2 or (entry.is_ranked and source == 1):
                candidates[pair[source]].append(pair)
        for word, found in candidates.items():
            best = max(found, key=lambda pair: self.merit(pair, 1 - source))
            uses = self.pairs_with(word, source)
            is_known = len(uses) >= WELL_KNOWN
            if (
                is_known
                and len(uses & self.pairs_with(best[1 - source], 1 - source)) < len(uses) / 10
            ):
                continue
            yield (capitalised(best[0]), capitalised(best[1])) if random.random() < 0.3 else best
            phrase = (
                None if is_known else in_phrase(best, self.entries[best], self.counts[0], random)
            )
            if phrase:
                yield phrase
