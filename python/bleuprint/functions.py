"""Scoring in one call. `references[k][i]` is reference `k` of `hypotheses[i]`, and a single
hypothesis has a flat list. The names, order and defaults of the arguments are sacreBLEU's."""

from collections.abc import Sequence

from .metrics import BLEU, CHRF, TER, References
from .scores import BLEUScore, CHRFScore, TERScore


def corpus_bleu(
    hypotheses: Sequence[str],
    references: References,
    smooth_method: str = "exp",
    smooth_value: float | None = None,
    force: bool = False,
    lowercase: bool = False,
    tokenize: str | None = "13a",
    use_effective_order: bool = False,
) -> BLEUScore:
    bleu = BLEU(lowercase, force, tokenize, smooth_method, smooth_value, 4, use_effective_order)
    return bleu.corpus_score(hypotheses, references)


def raw_corpus_bleu(
    hypotheses: Sequence[str], references: References, smooth_value: float | None = 0.1
) -> BLEUScore:
    """For text that is tokenised already, with `floor` smoothing and the effective order."""
    return corpus_bleu(hypotheses, references, "floor", smooth_value, True, False, "none", True)


def sentence_bleu(
    hypothesis: str,
    references: Sequence[str | None],
    smooth_method: str = "exp",
    smooth_value: float | None = None,
    lowercase: bool = False,
    tokenize: str | None = "13a",
    use_effective_order: bool = True,
) -> BLEUScore:
    bleu = BLEU(lowercase, False, tokenize, smooth_method, smooth_value, 4, use_effective_order)
    return bleu.sentence_score(hypothesis, references)


def corpus_chrf(
    hypotheses: Sequence[str],
    references: References,
    char_order: int = 6,
    word_order: int = 0,
    beta: int = 2,
    remove_whitespace: bool = True,
    eps_smoothing: bool = False,
) -> CHRFScore:
    chrf = CHRF(char_order, word_order, beta, False, not remove_whitespace, eps_smoothing)
    return chrf.corpus_score(hypotheses, references)


def sentence_chrf(
    hypothesis: str,
    references: Sequence[str | None],
    char_order: int = 6,
    word_order: int = 0,
    beta: int = 2,
    remove_whitespace: bool = True,
    eps_smoothing: bool = False,
) -> CHRFScore:
    chrf = CHRF(char_order, word_order, beta, False, not remove_whitespace, eps_smoothing)
    return chrf.sentence_score(hypothesis, references)


def corpus_ter(
    hypotheses: Sequence[str],
    references: References,
    normalized: bool = False,
    no_punct: bool = False,
    asian_support: bool = False,
    case_sensitive: bool = False,
) -> TERScore:
    ter = TER(normalized, no_punct, asian_support, case_sensitive)
    return ter.corpus_score(hypotheses, references)


def sentence_ter(
    hypothesis: str,
    references: Sequence[str | None],
    normalized: bool = False,
    no_punct: bool = False,
    asian_support: bool = False,
    case_sensitive: bool = False,
) -> TERScore:
    ter = TER(normalized, no_punct, asian_support, case_sensitive)
    return ter.sentence_score(hypothesis, references)
