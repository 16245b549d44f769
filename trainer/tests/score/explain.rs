//! `--explain`.

use crate::Scratch;

fn assert_has(report: &str, parts: &[&str]) {
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(report.contains(part), "{part:?} is not in {report}");
    }
}

#[test]
fn a_sentence_gets_its_formula_and_whole_clipping_table() {
    let scratch = Scratch::new();
    scratch
        .write("a", "The cat is on the mat\n")
        .write("b", "There is a cat on the mat\n");
    let report = scratch
        .write("cat", "the cat the cat on the mat\n")
        .score("a b -i cat -lc --explain");
    assert_has(
        &report,
        &[
            "2 4 6 66.67%",
            "= 100 × 1 × 0.7143^0.25 × 0.6667^0.25 × 0.4^0.25 × 0.25^0.25 = 46.71",
            "count ref 1 ref 2 max clipped n-gram 3 2 1 2 2 the 2 1 1 1 1 cat",
            "2 1 0 1 1 the cat 1 0 0 0 0 cat the",
            "not in the translation 1-grams: is (1)",
        ],
    );
}

#[test]
fn a_corpus_gets_its_costliest_ngrams_and_segments() {
    let scratch = Scratch::new();
    scratch.write(
        "a",
        "we saw the big dog\nthe big cat sat down\nall is well\n",
    );
    scratch.write(
        "b",
        "we saw the the large dog\nthe large \x1b[2J\nall is well\n",
    );
    let report = scratch.score("a -i b --explain -tok none");
    assert_has(
        &report,
        &[
            "exp(1 - 13/12) = 0.92",
            "clipped n-gram 3 2 2 2 the Most",
            "not in the translation 1-grams: big (2)",
            "not in a reference 1-grams: large (2)",
            "by sentence BLEU line 2:",
        ],
    );
    assert!(!report.contains('\x1b'));
}

#[test]
fn each_conventions_flags_give_the_score_beside_them() {
    let scratch = Scratch::new();
    let report = scratch.score("ref -i out --explain -w 4");
    let (_, table) = report.split_once("under other conventions\n").unwrap();
    assert_eq!(table.lines().count(), 10);
    for row in table.lines() {
        let (score, rest) = row.trim().split_once("  ").unwrap();
        let flags = rest[..22]
            .replace("(no flags)", "")
            .replace(", averaged", "");
        let printed = scratch.score(&format!("ref -i out -b -w 8 {flags}"));
        let scores: Vec<f64> = printed.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(
            format!("{:.4}", scores.iter().sum::<f64>() / scores.len() as f64),
            score
        );
    }
}
