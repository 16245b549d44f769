import json
import logging
import math
import multiprocessing
import os
import pickle
import unittest
from pathlib import Path

import bleuprint
from bleuprint.metrics import BLEU, CHRF, METRICS, TER

ROOT = Path(__file__).parents[2]
# The cases that the Rust library is tested on, or those that the differential script has drawn.
CASES = Path(os.environ.get("BLEUPRINT_CASES", ROOT / "crates/metrics/tests/metrics/fixtures"))
HYPOTHESES = ["The dog bit the man.", "It wasn't surprising.", "The man had just bitten him."]
REFERENCES = [
    ["The dog bit the man.", "It was not unexpected.", "The man bit him first."],
    ["The dog had bit the man.", "No one was surprised.", "The man had bitten the dog."],
]


def is_close(ours, theirs):
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_close, ours, theirs))
    return ours == theirs or (isinstance(theirs, float) and math.isclose(ours, theirs))


def score_in_child(bleu):
    return bleu.corpus_score(HYPOTHESES * 100, [it * 100 for it in REFERENCES], 10).score


class Scores(unittest.TestCase):
    def test_cases_are_those_of_sacrebleu(self):
        cases = map(json.loads, (CASES / "score.jsonl").read_text().splitlines())
        cases = [case for case in cases if case["peer"] == "sacrebleu"]
        self.assertGreater(len(cases), 100)
        logging.disable()
        self.addCleanup(logging.disable, logging.NOTSET)
        for case in cases:
            metric = METRICS[case["metric"].upper()](**case["options"])
            if case.get("level") == "sentence":
                score = metric.sentence_score(case["hyps"][0], [it[0] for it in case["refs"]])
            else:
                score = metric.corpus_score(case["hyps"], case["refs"])
            version = f"bleuprint-{bleuprint.__version__}"
            signature = str(metric.get_signature()).replace(version, "2.6.0")
            found = {"signature": signature, "formatted": str(score), "exact": repr(score.score)}
            for name, due in case["expected"].items():
                ours = found[name] if name in found else getattr(score, name)
                self.assertTrue(is_close(ours, due), f"{name} is {ours} in {case}")

    def test_functions_print_what_sacrebleu_prints(self):
        corpus = HYPOTHESES, REFERENCES
        sentence = HYPOTHESES[2], [it[2] for it in REFERENCES]
        scores = [
            bleuprint.corpus_bleu(*corpus),
            bleuprint.corpus_bleu(*corpus, "add-k", 2, lowercase=True, tokenize="char"),
            bleuprint.raw_corpus_bleu(*corpus),
            bleuprint.sentence_bleu("The man", sentence[1]),
            bleuprint.corpus_chrf(*corpus, word_order=2),
            bleuprint.sentence_chrf(*sentence, remove_whitespace=False),
            bleuprint.corpus_ter(*corpus),
            bleuprint.sentence_ter(*sentence, normalized=True),
            BLEU.compute_bleu([9, 5, 2, 0], [10, 9, 8, 7], 10, 12, "exp"),
        ]
        self.assertEqual(list(map(str, scores)), PRINTED)

    def test_kept_references_an_interval_and_json(self):
        chrf = CHRF(references=[[None, *REFERENCES[0][1:]], REFERENCES[1]])
        self.assertEqual(chrf.get_signature().format(short=True)[:22], "#:var|c:mixed|e:yes|nc")
        score = chrf.corpus_score(HYPOTHESES, None, n_bootstrap=100)
        signature = chrf.get_signature()
        signature.update("version", "2.6.0")
        self.assertEqual(json.loads(score.format(1, False, str(signature), True)), AS_JSON)

    def test_mistakes_raise_what_sacrebleu_raises(self):
        for error, call in [
            (TypeError, lambda: BLEU().corpus_score(iter(HYPOTHESES), REFERENCES)),
            (TypeError, lambda: BLEU().corpus_score(["a", None], [["a", "b"]])),
            (TypeError, lambda: BLEU().corpus_score(["a"], [[1]])),
            (TypeError, lambda: BLEU().corpus_score(["a"], [[None]])),
            (TypeError, lambda: TER().sentence_score(["a"], ["a"])),
            (TypeError, lambda: TER().sentence_score("a", "a")),
            (TypeError, lambda: bleuprint.corpus_bleu(HYPOTHESES, REFERENCES[0])),
            (IndexError, lambda: CHRF().corpus_score([], REFERENCES)),
            (RuntimeError, lambda: CHRF().corpus_score(HYPOTHESES, None)),
            (ValueError, lambda: TER().get_signature()),
            (ValueError, lambda: BLEU(max_ngram_order=0).corpus_score(HYPOTHESES, REFERENCES)),
            (KeyError, lambda: BLEU(trg_lang="ja")),
            (AssertionError, lambda: BLEU(smooth_method="best")),
        ]:
            with self.subTest(line=call.__code__.co_firstlineno):
                self.assertRaises(error, call)

    def test_doubtful_input_is_scored_with_a_warning(self):
        with self.assertWarnsRegex(UserWarning, "only the first 1 segments"):
            self.assertEqual(bleuprint.corpus_ter(HYPOTHESES, [REFERENCES[0][:1]]).score, 0)
        with self.assertLogs("sacrebleu") as logs:
            for force in (False, True):
                bleuprint.corpus_bleu(["a ."] * 100, [["a."] * 100], force=force)
        self.assertEqual(len(logs.output), 1)

    @unittest.skipUnless(hasattr(os, "fork"), "only a fork loses threads")
    def test_a_metric_is_pickled_and_works_after_a_fork(self):
        bleu = pickle.loads(pickle.dumps(BLEU(lowercase=True)))
        due = score_in_child(bleu)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(score_in_child, [bleu]).get(timeout=120), due)


# As sacreBLEU 2.6.0 gives them.
PRINTED = [
    "BLEU = 48.53 82.4/50.0/45.5/37.5 (BP = 0.943 ratio = 0.944 hyp_len = 17 ref_len = 18)",
    "BLEU = 73.27 89.7/77.2/68.5/60.8 (BP = 1.000 ratio = 1.018 hyp_len = 58 ref_len = 57)",
    "BLEU = 49.19 71.4/54.5/50.0/40.0 (BP = 0.931 ratio = 0.933 hyp_len = 14 ref_len = 15)",
    "BLEU = 13.53 100.0/100.0/0.0/0.0 (BP = 0.135 ratio = 0.333 hyp_len = 2 ref_len = 6)",
    "chrF2++ = 59.15",
    "chrF2 = 61.90",
    "TER = 40.00",
    "TER = 46.15",
    "BLEU = 25.17 90.0/55.6/25.0/7.1 (BP = 0.819 ratio = 0.833 hyp_len = 10 ref_len = 12)",
]
AS_JSON = {
    "name": "chrF2",
    "score": 51.7,
    "signature": "nrefs:var|bs:100|seed:12345|case:mixed|eff:yes|nc:6|nw:0|space:no|version:2.6.0",
    "confidence_mean": 52.2,
    "confidence_var": 16.2,
    "confidence": "μ = 52.2 ± 16.2",
    "nrefs": "var",
    "bs": "100",
    "seed": "12345",
    "case": "mixed",
    "eff": "yes",
    "nc": "6",
    "nw": "0",
    "space": "no",
    "version": "2.6.0",
}
