//! The checks of the input.

use metrics::Side::{Hypothesis, Reference};
use metrics::Tokenizer::{Character, Chinese, V13a};
use metrics::*;

pub fn check(
    hypotheses: &[impl AsRef<str>],
    references: &[impl AsRef<str>],
    tokenizer: Tokenizer,
) -> Vec<(Problem, Side, usize)> {
    let mut checker = Checker::default();
    for (hypothesis, reference) in hypotheses.iter().zip(references) {
        checker.add(hypothesis.as_ref(), &[reference]);
    }
    let mut options = BleuOptions::default();
    options.tokenizer = tokenizer;
    let warnings = checker.warnings(Some(&Bleu::new(options).unwrap()));
    warnings
        .iter()
        .map(|warning| (warning.problem, warning.side, warning.line))
        .collect()
}

#[test]
fn each_problem_is_found_on_its_side() {
    let chinese = "猫正坐在垫子上。";
    let japanese = "猫がマットの上に座っている。";
    for (hypothesis, reference, tokenizer, problem, side) in [
        (
            "It rains .",
            "It rains.",
            V13a,
            Problem::Tokenized,
            Hypothesis,
        ),
        (
            "It rains.",
            "It rains .",
            Tokenizer::None,
            Problem::TokenizedAlone,
            Reference(0),
        ),
        (
            "It ra@@ ins",
            "It rains",
            V13a,
            Problem::SubwordMarks,
            Hypothesis,
        ),
        (
            "▁It ▁ra ins",
            "It rains",
            V13a,
            Problem::SubwordMarks,
            Hypothesis,
        ),
        (
            chinese,
            chinese,
            V13a,
            Problem::Unspaced(Chinese),
            Reference(0),
        ),
        (
            japanese,
            japanese,
            V13a,
            Problem::Unspaced(Character),
            Reference(0),
        ),
        (
            japanese,
            japanese,
            Chinese,
            Problem::Unspaced(Character),
            Reference(0),
        ),
        (
            "我喜欢猫",
            "我喜欢狗",
            V13a,
            Problem::Unspaced(Chinese),
            Reference(0),
        ),
        (
            chinese,
            "2023 年，该公司在 12 个国家有 300 名员工。",
            V13a,
            Problem::Unspaced(Chinese),
            Reference(0),
        ),
        (
            chinese,
            "猫 正 坐在 垫子 上 。",
            V13a,
            Problem::Unspaced(Chinese),
            Hypothesis,
        ),
        ("cafe\u{301}", "café", V13a, Problem::Decomposed, Hypothesis),
        (
            "한",
            "\u{1112}\u{1161}\u{11ab}",
            V13a,
            Problem::Decomposed,
            Reference(0),
        ),
        ("a\0 \0b\0", "a b", V13a, Problem::NulCharacters, Hypothesis),
        (
            "one\rtwo",
            "one",
            V13a,
            Problem::CarriageReturns,
            Hypothesis,
        ),
    ] {
        assert_eq!(
            check(&[hypothesis], &[reference], tokenizer),
            [(problem, side, 1)]
        );
    }
}

#[test]
fn text_that_is_prepared_on_purpose_raises_nothing() {
    for (text, tokenizer) in [
        ("It rains .", Tokenizer::None),
        ("▁It ▁ra ins", Tokenizer::None),
        ("猫正坐在垫子上。", Chinese),
        ("猫正坐在垫子上。", Character),
        ("猫 正 坐在 垫子 上 。", V13a),
        ("Write to me@example.org about 北京.", V13a),
        ("Ọ\u{300}rọ\u{300} náà dára", V13a),
    ] {
        assert_eq!(check(&[text], &[text], tokenizer), [], "{text}");
    }
    assert_eq!(Checker::default().warnings(None), []);
}

#[test]
fn a_slip_is_found_in_either_direction() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut line = || (0..70).map(|_| random.lowercase()).collect::<String>();
    let references: Vec<_> = (0..60).map(|_| line()).collect();
    assert_eq!(check(&references, &references, V13a), []);
    for lines in 1..=7 {
        let mut early = references.clone();
        early.drain(19..19 + lines);
        let found = check(&early, &references, V13a);
        assert_eq!(
            found,
            [(Problem::OutOfStep(-(lines as isize)), Hypothesis, 20)]
        );

        let mut late = references.clone();
        late.splice(19..19, (0..lines).map(|_| line()));
        let found = check(&late, &references, V13a);
        assert_eq!(
            found,
            [(Problem::OutOfStep(lines as isize), Hypothesis, 20)]
        );
    }
    let unrelated: Vec<_> = (0..5000).map(|_| line()).collect();
    assert_eq!(check(&unrelated[..2500], &unrelated[2500..], V13a), []);
}
