from collections.abc import Sequence
from os import PathLike
from typing import NoReturn, final

from .metrics import BLEU, CHRF, TER, Metric
from .scores import Score

VERSION: str

_Corpus = tuple[Sequence[str], Sequence[Sequence[str | None]], tuple[int, int] | None]
_Interval = tuple[float, float] | None

def main(arguments: Sequence[str]) -> NoReturn: ...
def bleu(
    settings: BLEU, corpus: _Corpus
) -> tuple[tuple[list[int], list[int], int, int], _Interval]: ...
def bleu_of_counts(
    settings: BLEU, matches: Sequence[float], totals: Sequence[float], lengths: Sequence[float]
) -> tuple[float, list[float], float]: ...
def chrf(settings: CHRF, corpus: _Corpus) -> tuple[float, _Interval]: ...
def ter(settings: TER, corpus: _Corpus) -> tuple[tuple[float, int, float], _Interval]: ...
def signature(settings: Metric[Score]) -> list[tuple[str, str, str]]: ...
def tokenize(tokenizer: str, text: str) -> list[str]: ...

@final
class Translation:
    @property
    def text(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def alternatives(self) -> list[Translation]: ...
    @property
    def warnings(self) -> list[str]: ...

@final
class Translator:
    def __new__(cls, path: str | PathLike[str] | None = None) -> Translator: ...
    @property
    def directions(self) -> list[tuple[str, str]]: ...
    def translate(
        self,
        lines: Sequence[str],
        source: str | None = None,
        target: str | None = None,
        *,
        beam: int | None = None,
        n_best: int = 1,
        glossary: dict[str, str] | None = None,
        threads: int | None = None,
    ) -> list[Translation]: ...
