"""The metrics as classes. They check their arguments and hold their settings, and Rust counts."""

import logging
import os
import secrets
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

from . import _native
from .scores import BLEUScore, CHRFScore, Score, Signature, TERScore

__all__ = ["BLEU", "CHRF", "METRICS", "TER", "BLEUScore", "CHRFScore", "Signature", "TERScore"]

# A stream for each reference, with `None` where a segment lacks that one.
References = Sequence[Sequence[str | None]]
# The hypotheses, the references, and perhaps a bootstrap's number of samples and seed.
_Corpus = tuple[Sequence[str], References, tuple[int, int] | None]
_Interval = tuple[float, float] | None
_S = TypeVar("_S", bound=Score, covariant=True)

# Programs that were written for sacreBLEU silence or collect its advice under this name.
_LOG = logging.getLogger("sacrebleu")
_DEFAULT_SEED = "12345"
# So many lines that end in a separate full stop are taken for tokenised text.
_TOKENIZED_LINES = 100


class Metric(ABC, Generic[_S]):
    """With `references`, it keeps them for any call of `corpus_score` that gives none."""

    def __init__(self, references: References | None) -> None:
        self.num_refs: int | None = None
        self.n_bootstrap: int | None = None
        self.seed: str | None = None
        self._references = None
        if references is not None:
            self._note(references)
            self._references = [list(stream) for stream in references]

    def corpus_score(
        self, hypotheses: Sequence[str], references: References | None, n_bootstrap: int = 1
    ) -> _S:
        """With more than one `n_bootstrap`, the score has a 95% confidence interval."""
        self._require_list(hypotheses, "the hypotheses")
        if len(hypotheses) == 0:
            raise IndexError("there are no hypotheses")
        references = self._references if references is None else references
        if references is None:
            raise RuntimeError("there are no references: give them here, or to the constructor")
        self._note(references)
        lengths = [len(hypotheses), *map(len, references)]
        if min(lengths) < max(lengths):
            warnings.warn(
                f"only the first {min(lengths)} segments are scored: there are {lengths[0]} "
                f"hypotheses, and the lists of references have {_few(lengths[1:])}. "
                "Each of those lists should have one reference for every hypothesis",
                stacklevel=2,
            )
            hypotheses = hypotheses[: min(lengths)]

        bootstrap = None
        if n_bootstrap > 1:
            self.n_bootstrap = n_bootstrap
            self.seed = os.environ.get("SACREBLEU_SEED", _DEFAULT_SEED).lower()
            bootstrap = n_bootstrap, secrets.randbits(64) if self.seed == "none" else int(self.seed)
        score, interval = self._score((hypotheses, references, bootstrap))
        if interval:
            score._mean, score._ci = interval
        return score

    def sentence_score(self, hypothesis: str, references: Sequence[str | None]) -> _S:
        if not isinstance(hypothesis, str):
            raise TypeError(f"{type(self).__name__}: the hypothesis must be a string")
        self._require_list(references, "the references")
        streams = [[reference] for reference in references if reference is not None]
        if not streams:
            raise IndexError("there are no references")
        self.num_refs = len(streams)
        return self._score(([hypothesis], streams, None))[0]

    def get_signature(self) -> Signature:
        if self.num_refs is None:
            raise ValueError(
                "a signature states the number of references, so score something first"
            )
        signature = Signature(_native.signature(self))
        signature.update("nrefs", "var" if self.num_refs < 0 else self.num_refs)
        signature.update("bs", self.n_bootstrap)
        signature.update("seed", self.seed)
        return signature

    @abstractmethod
    def _score(self, corpus: _Corpus) -> tuple[_S, _Interval]: ...

    def _require_list(self, given: Any, name: str) -> None:
        if isinstance(given, str) or not isinstance(given, Sequence):
            kind = type(given).__name__
            raise TypeError(f"{type(self).__name__}: {name} must be a list, and not a {kind}")

    def _note(self, references: References) -> None:
        """Checks the references, and notes how many a segment has: -1 if that varies."""
        self._require_list(references, "the references")
        for stream in references:
            self._require_list(stream, "each item of the references")
        if not references or not all(references):
            raise IndexError("there are no references")
        counts = {len(references)}
        if any(None in stream for stream in references):
            counts = {len(row) - row.count(None) for row in zip(*references, strict=False)}
        if 0 in counts:
            raise TypeError(f"{type(self).__name__}: all references of a segment are None")
        self.num_refs = counts.pop() if len(counts) == 1 else -1


def _few(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers[:3])) + (", …" if len(numbers) > 3 else "")


class BLEU(Metric[BLEUScore]):
    """BLEU (Papineni et al. 2002). `force` silences the advice about tokenised text, and
    `trg_lang="zh"` chooses the tokeniser for Chinese."""

    SMOOTH_DEFAULTS: ClassVar[dict[str, float | None]] = {
        "none": None,
        "floor": 0.1,
        "add-k": 1,
        "exp": None,
    }
    TOKENIZERS = ("none", "zh", "13a", "intl", "char")
    TOKENIZER_DEFAULT = "13a"

    def __init__(
        self,
        lowercase: bool = False,
        force: bool = False,
        tokenize: str | None = None,
        smooth_method: str = "exp",
        smooth_value: float | None = None,
        max_ngram_order: int = 4,
        effective_order: bool = False,
        trg_lang: str = "",
        references: References | None = None,
    ) -> None:
        if smooth_method not in self.SMOOTH_DEFAULTS:
            raise AssertionError(f"there is no smoothing method {smooth_method!r}")
        if tokenize is None:
            tokenize = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}.get(trg_lang, "13a")
        if tokenize not in self.TOKENIZERS:
            raise KeyError(f"Bleuprint has no tokeniser {tokenize!r}, only {self.TOKENIZERS}")
        self.lowercase = bool(lowercase)
        self._force = force
        self.tokenizer_signature = tokenize
        self.smooth_method = smooth_method
        self.smooth_value = smooth_value
        self.max_ngram_order = max_ngram_order
        self.effective_order = bool(effective_order)
        self.trg_lang = trg_lang
        super().__init__(references)

    def tokenizer(self, line: str) -> str:
        """The tokens, with a space between each two."""
        return " ".join(_native.tokenize(self.tokenizer_signature, line))

    def sentence_score(self, hypothesis: str, references: Sequence[str | None]) -> BLEUScore:
        if not self.effective_order:
            _LOG.warning("Without effective_order=True, a short sentence has a BLEU of 0.")
        return super().sentence_score(hypothesis, references)

    @staticmethod
    def compute_bleu(
        correct: Sequence[float],
        total: Sequence[float],
        sys_len: int,
        ref_len: int,
        smooth_method: str = "none",
        smooth_value: float | None = None,
        effective_order: bool = False,
        max_ngram_order: int = 4,
    ) -> BLEUScore:
        """BLEU from each order's matches and totals, as a training loop adds them up."""
        bleu = BLEU(
            False, True, None, smooth_method, smooth_value, max_ngram_order, effective_order
        )
        return bleu._score_counts(list(correct), list(total), int(sys_len), int(ref_len))

    def _score(self, corpus: _Corpus) -> tuple[BLEUScore, _Interval]:
        counts, interval = _native.bleu(self, corpus)
        hypotheses = corpus[0]
        if not self._force and len(hypotheses) >= _TOKENIZED_LINES:
            found = sum(line.endswith(" .") for line in hypotheses)
            if found >= _TOKENIZED_LINES:
                advice = "Detokenise them for a comparable score, or pass force=True."
                _LOG.warning("%d hypotheses end in a separate full stop. %s", found, advice)
        return self._score_counts(*counts), interval

    def _score_counts(
        self, matches: list[Any], totals: list[Any], sys_len: int, ref_len: int
    ) -> BLEUScore:
        score, precisions, bp = _native.bleu_of_counts(self, matches, totals, (sys_len, ref_len))
        # sacreBLEU reports the counts with k added.
        if self.smooth_method == "add-k" and any(matches):
            k = self.SMOOTH_DEFAULTS["add-k"] if self.smooth_value is None else self.smooth_value
            for counts in (matches, totals):
                counts[1:] = [count + k for count in counts[1:]]
        return BLEUScore(score, matches, totals, precisions, bp, sys_len, ref_len)


class CHRF(Metric[CHRFScore]):
    """chrF (Popović 2015), or with `word_order=2` chrF++."""

    CHAR_ORDER = 6
    WORD_ORDER = 0
    BETA = 2

    def __init__(
        self,
        char_order: int = CHAR_ORDER,
        word_order: int = WORD_ORDER,
        beta: int = BETA,
        lowercase: bool = False,
        whitespace: bool = False,
        eps_smoothing: bool = False,
        references: References | None = None,
    ) -> None:
        self.char_order = char_order
        self.word_order = word_order
        self.beta = beta
        self.lowercase = bool(lowercase)
        self.whitespace = bool(whitespace)
        self.eps_smoothing = bool(eps_smoothing)
        super().__init__(references)

    def _score(self, corpus: _Corpus) -> tuple[CHRFScore, _Interval]:
        score, interval = _native.chrf(self, corpus)
        return CHRFScore(score, self.char_order, self.word_order, self.beta), interval


class TER(Metric[TERScore]):
    """TER (Snover et al. 2006). Lower is better."""

    def __init__(
        self,
        normalized: bool = False,
        no_punct: bool = False,
        asian_support: bool = False,
        case_sensitive: bool = False,
        references: References | None = None,
    ) -> None:
        self.normalized = bool(normalized)
        self.no_punct = bool(no_punct)
        self.asian_support = bool(asian_support)
        self.case_sensitive = bool(case_sensitive)
        super().__init__(references)

    def _score(self, corpus: _Corpus) -> tuple[TERScore, _Interval]:
        terms, interval = _native.ter(self, corpus)
        return TERScore(*terms), interval


METRICS = {"BLEU": BLEU, "CHRF": CHRF, "TER": TER}
