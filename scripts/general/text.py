"""Reading and writing pairs, and the tidying that all of them get."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

Pair = tuple[str, str]
"""English, then German."""

DOUBLE_QUOTES = re.compile('["„“”«»]')


def read_lines(path: Path) -> list[str]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line for line in data.decode().split("\n") if line]


def read_rows(path: Path) -> list[list[str]]:
    """The cells of a TSV file. One that is not gzipped has a heading, which is left out."""
    return [line.split("\t") for line in read_lines(path)[path.suffix != ".gz" :]]


def read_pairs(path: Path) -> list[Pair]:
    return [(row[0], row[1]) for row in read_rows(path)]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    lines = ["en\tde", *(f"{english}\t{german}" for english, german in pairs)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def words(text: str) -> list[str]:
    """The runs of letters and digits, in lower case."""
    return re.findall(r"\w+", text.lower())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_quotes(text: str, opening: str, closing: str) -> str:
    def mark(match: re.Match[str]) -> str:
        before = text[: match.start()]
        return opening if not before or before[-1] in " ([" else closing

    return DOUBLE_QUOTES.sub(mark, text)


def with_matching_quotes(pair: Pair, is_typographic: bool) -> Pair:
    """Both sides with a typewriter's marks, or each with its language's own.

    The model then writes the kind of mark that it reads.
    """
    english, german = pair
    if is_typographic and DOUBLE_QUOTES.search(english):
        return with_quotes(english, "“", "”"), with_quotes(german, "„", "“")
    return with_quotes(english, '"', '"').replace("’", "'"), with_quotes(german, '"', '"')
