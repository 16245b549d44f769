"""What the metrics return, with sacreBLEU's fields and in its notation."""

import json
from collections.abc import Iterable
from typing import Any


class Score:
    """`score` is on the scale of 0 to 100."""

    # The confidence interval. sacreBLEU has it only under these private names.
    _mean = -1.0
    _ci = -1.0

    def __init__(self, name: str, score: float) -> None:
        self.name = name
        self.score = score

    @property
    def _verbose(self) -> str:
        return ""

    def format(
        self, width: int = 2, score_only: bool = False, signature: str = "", is_json: bool = False
    ) -> str:
        number, mean, spread = (f"{it:.{width}f}" for it in (self.score, self._mean, self._ci))
        interval = f"μ = {mean} ± {spread}" if self._mean > 0 else ""
        shown = f"{number} ({interval})" if interval else number
        if score_only:
            return shown
        if not is_json:
            label = "|".join(filter(None, [self.name, str(signature)]))
            return f"{label} = {shown} {self._verbose}".rstrip()

        fields: dict[str, Any] = {"name": self.name, "score": float(number), "signature": signature}
        if interval:
            fields.update(confidence_mean=float(mean), confidence_var=float(spread))
            fields["confidence"] = interval
        if self._verbose:
            fields["verbose_score"] = self._verbose
        fields.update(field.partition(":")[::2] for field in signature.split("|") if field)
        return json.dumps(fields, indent=1, ensure_ascii=False)

    def __repr__(self) -> str:
        return self.format()


class BLEUScore(Score):
    """`counts` are each order's matches, and `bp` is the brevity penalty."""

    def __init__(
        self,
        score: float,
        counts: list[Any],
        totals: list[Any],
        precisions: list[float],
        bp: float,
        sys_len: int,
        ref_len: int,
    ) -> None:
        super().__init__("BLEU", score)
        self.counts = counts
        self.totals = totals
        self.precisions = precisions
        self.bp = bp
        self.sys_len = sys_len
        self.ref_len = ref_len

    @property
    def ratio(self) -> float:
        return self.ref_len and self.sys_len / self.ref_len

    @property
    def prec_str(self) -> str:
        return "/".join(format(precision, ".1f") for precision in self.precisions)

    @property
    def _verbose(self) -> str:
        lengths = f"ratio = {self.ratio:.3f} hyp_len = {self.sys_len} ref_len = {self.ref_len}"
        return f"{self.prec_str} (BP = {self.bp:.3f} {lengths})"


class CHRFScore(Score):
    def __init__(self, score: float, char_order: int, word_order: int, beta: int) -> None:
        super().__init__(f"chrF{beta}{'+' * word_order}", score)
        self.char_order = char_order
        self.word_order = word_order
        self.beta = beta


class TERScore(Score):
    def __init__(self, score: float, num_edits: int, ref_length: float) -> None:
        super().__init__("TER", score)
        self.num_edits = num_edits
        self.ref_length = ref_length


class Signature:
    """The settings to publish beside a score. In `info`, one that is unset is `None`."""

    def __init__(self, fields: Iterable[tuple[str, str, Any]]) -> None:
        self.info: dict[str, Any] = {}
        self._short_keys = {"test": "t", "lang": "l", "subset": "S", "origlang": "o"}
        for key, short_key, value in fields:
            self.info[key] = value
            self._short_keys[key] = short_key

    def update(self, key: str, value: Any) -> None:
        self.info[key] = value

    def format(self, short: bool = False) -> str:
        def field(key: str) -> str:
            value = self.info[key]
            text = ("no", "yes")[value] if isinstance(value, bool) else value
            return f"{self._short_keys.get(key, key) if short else key}:{text}"

        keys = sorted(self.info, key=lambda key: key == "version")
        return "|".join(field(key) for key in keys if self.info[key] is not None)

    def __repr__(self) -> str:
        return self.format()
