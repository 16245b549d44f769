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

/// Sixty lines, of which the second system has more right.
fn two_systems() -> Scratch {
    let scratch = Scratch::new();
    let text = |word: &dyn Fn(usize) -> &'static str| {
        String::from_iter((0..60).map(|line| format!("we saw the {} dog at {line}.\n", word(line))))
    };
    scratch
        .write("ref", text(&|_| "big"))
        .write("runs/sys.old_1.en", text(&|_| "large"))
        .write(
            "runs/sys.=new.en",
            text(&|line| if line < 40 { "big" } else { "huge" }),
        );
    scratch
}
const BOTH: &str = "ref -i runs/sys.old_1.en runs/sys.=new.en";

#[test]
fn two_systems_get_their_differences_as_text_or_whole_as_json() {
    let scratch = two_systems();
    assert_has(
        &scratch.score(&format!("{BOTH} --explain")),
        &[
            "100.00 100.00 +0.00 brevity penalty",
            "A: none B: big (0:40)",
            "Of the 40 lines that B wins",
            "line 1: we saw the big dog at 0. A 50.0 we saw the [large] dog at 0.",
        ],
    );
    let json: serde_json::Value = scratch
        .score(&format!("{BOTH} --explain -f json"))
        .parse()
        .unwrap();
    assert_eq!(json["scores"][0]["BLEU"], "50.0");
    assert_eq!(
        json["differences"][0]["segments_won"],
        serde_json::json!([0, 40])
    );
}

#[test]
fn scores_from_elsewhere_join_a_table_for_a_paper() {
    let scratch = two_systems();
    let comet = |line| format!("new\tSegment {line}\tscore: 0.{}\n", 80 + line % 3);
    scratch
        .write(
            "a",
            format!("\u{feff}COMET\r\n{}\r\n", "0.7\r\n".repeat(60)),
        )
        .write(
            "b",
            String::from_iter((0..60).map(comet)) + "new\tscore: 0.81\n",
        );
    let flags = format!("{BOTH} -m bleu ter --given-scores COMET a b");
    assert_has(
        &scratch.score(&format!("{flags} -f paper")),
        &[
            r"System & BLEU & TER $\downarrow$ & COMET \\",
            r"{old\_1} & 50.0 & 14.3 & 0.700 \\",
            r"\textbf{4.8}\makebox[0pt][l]{$^{*}$} & \textbf{0.810}\makebox",
        ],
    );
    let csv = scratch.score(&format!("{flags} -f csv"));
    assert_has(
        &csv,
        &[
            "System,BLEU,BLEU p,BLEU significant,BLEU best,",
            "'=new,",
            ",0.810,0.0010,yes,yes",
        ],
    );

    scratch
        .write("b", "0.5\n0,5\n")
        .refuses(&flags, 1, "b, line 2: one number is due");
    scratch
        .write("b", "0.5\n")
        .refuses(&flags, 1, "b has 1 scores, for 60 segments");
    scratch.refuses(
        &format!("{BOTH} --given-scores a b"),
        1,
        "takes a name and then",
    );
}
