"""Random segments, made of what tokenisers and metrics tend to get wrong."""

import string
import unicodedata
from random import Random

WORDS = (
    "the The THE cat mat on a is of sat dog it's Tom's 's co-op 1999 3.14 1,000 5-6 e.g. U.S. "
    "Straße İstanbul ΟΔΟΣ Σ ǅ ſ K café cafe\u0301 кошка 猫 垫子 ねこ ネコ 고양이 ٣٫٥ ½ ² 👍🏽"
)
MARKUP = ["&quot;", "&amp;", "&lt;", "&gt;", "&amp;lt;", "&amp;quot;", "<skipped>", "<skip", "ped>"]
MARKS = [*string.punctuation, *"....,,,--'0123456789", *"„“”’…—€¿«»、。，！（）・｡〜·™"]
SPACES = [*" \t\v\f\x1c\x1f\x85\xa0\u1680\u2003\u2028\u202f\u3000", "  "]
LINE_BREAKS = ["\n", "-\n", "\n-", "\r", "\r\n"]
INVISIBLE = [*"\x00\x7f\xad\u180e\u200b\u200d\u2060\ufeff\ufffd"]
# The first and last characters of the ranges that the tokenisers name. Neighbours are drawn too.
EDGES = (
    "\u2001\u2a6d\u2e80\u2eff\u2fdf\u2ff0\u3002\u3008\u3011\u3014\u301f\u303f\u30fb\u3100\u312f"
    "\u31a0\u31c0\u31ef\u3200\u3f22\u4db5\u4dbf\u4e00\u9fbb\u9fff\uf900\ufa2d\ufa30\ufa6a\ufa70"
    "\ufad9\ufaff\ufe10\ufe1f\ufe30\ufe4f\uff00\uff61\uff65\uffef\U00020000\U0002f800"
)


def any_character(random: Random) -> str:
    """One that this Python knows, since it cannot lower-case letters newer than itself."""
    while True:
        character = chr(random.randrange(0x80, random.choice([0x600, 0x3400, 0x20000])))
        if unicodedata.category(character) not in ("Cn", "Cs"):
            return character


def piece(random: Random, awkwardness: float, line_breaks: bool) -> str:
    if random.random() >= awkwardness:
        return random.choice(WORDS.split()) + " "
    kind = random.random()
    if kind < 0.1:
        return any_character(random)
    if kind < 0.2:
        return chr(ord(random.choice(EDGES)) + random.randint(-1, 1))
    breaks = LINE_BREAKS if line_breaks else SPACES
    pools = [MARKS, MARKS, MARKS, WORDS.split(), WORDS.split(), MARKUP, SPACES, INVISIBLE, breaks]
    return random.choice(random.choice(pools))


def versions(random: Random, count: int, longest: int, line_breaks: bool) -> list[str]:
    """That many variations on one text, as translations of one source are."""
    awkwardness = random.choice([0.0, 0.1, 0.5, 0.95])
    original = [piece(random, awkwardness, line_breaks) for _ in range(random.randint(0, longest))]
    texts = []
    for _ in range(count):
        pieces = original.copy()
        for _ in range(random.randint(0, 2 + len(pieces) // 4)):
            start = random.randint(0, len(pieces))
            end = start + random.choice([1, 1, 1, 2, 3, 12, 1 + longest // 2])
            phrase, pieces[start:end] = pieces[start:end], []
            replacement = [piece(random, awkwardness, line_breaks)]
            place = random.choice([start, random.randint(0, len(pieces))])
            pieces[place:place] = random.choice([[], phrase, phrase, phrase * 2, replacement])
        texts.append("".join(pieces[: 2 * longest]))
    return texts
