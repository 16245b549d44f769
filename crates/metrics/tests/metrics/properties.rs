//! What holds for any input.

use fastrand::Rng;
use metrics::*;

use crate::sentence;

#[test]
fn the_textbook_clipping_table_comes_out() {
    let mut options = BleuOptions::default();
    options.lowercase = true;
    let references = ["The cat is on the mat", "There is a cat on the mat"];
    let breakdown = Bleu::new(options)
        .unwrap()
        .breakdown("the cat the cat on the mat", &references);
    let bigrams = breakdown.ngrams.iter().filter(|row| row.order == 2);
    let bigrams: Vec<_> = bigrams
        .map(|row| {
            (
                &*row.text,
                row.count,
                &*row.reference_counts,
                row.max_reference_count,
                row.clipped_count,
            )
        })
        .collect();
    let expected: [(_, _, &[usize], _, _); 5] = [
        ("the cat", 2, &[1, 0], 1, 1),
        ("cat the", 1, &[0, 0], 0, 0),
        ("cat on", 1, &[0, 1], 1, 1),
        ("on the", 1, &[1, 1], 1, 1),
        ("the mat", 1, &[1, 1], 1, 1),
    ];
    assert_eq!(bigrams, expected);
    assert_eq!(breakdown.ngrams[0].positions, [0, 2, 5]);
    assert_eq!(
        breakdown.ngrams[0].reference_positions,
        [vec![0, 4], vec![5]]
    );
    assert_eq!(breakdown.missing[0].text, "is");
}

/// The lengths cover every width of bit mask, and the tables that take over from them.
#[test]
fn counts_agree_with_the_breakdown_at_any_length() {
    let mut random = Rng::with_seed(1);
    let bleu = Bleu::default();
    for _ in 0..300 {
        let longest = random.usize(1..700);
        let words = random.usize(1..12);
        let hypothesis = sentence(&mut random, longest, words);
        let references = (0..random.usize(1..4)).map(|_| sentence(&mut random, longest, words));
        let breakdown = bleu.breakdown(&hypothesis, &references.collect::<Vec<_>>());
        for (order, counts) in (1..).zip(breakdown.counts.orders()) {
            let rows = || breakdown.ngrams.iter().filter(|row| row.order == order);
            assert_eq!(
                rows().map(|row| row.clipped_count as u64).sum::<u64>(),
                counts.matches
            );
            assert_eq!(
                rows().map(|row| row.count as u64).sum::<u64>(),
                counts.total
            );
        }
    }
}

#[test]
fn a_corpus_may_be_counted_in_parts() {
    fn check(metric: impl Metric) {
        let mut random = Rng::with_seed(2);
        let mut text = || {
            (0..40)
                .map(|_| sentence(&mut random, 15, 3))
                .collect::<Vec<_>>()
        };
        let output = text();
        let reference = text();
        let count = |from, to| {
            metric
                .count_corpus(&output[from..to], &[&reference[from..to]])
                .unwrap()
        };
        let parts = [count(0, 0), count(0, 13), count(13, 40)].into_iter().sum();
        assert!(metric.value(&parts) > 0.0);
        assert_eq!(metric.value(&parts), metric.value(&count(0, 40)));
        assert_eq!(metric.signature(&parts), metric.signature(&count(0, 40)));
        assert_eq!(metric.value(&count(0, 0)), 0.0);
    }
    check(Bleu::default());
    check(Bleu::multi_bleu(false));
    check(Bleu::nltk(NltkOptions::default()).unwrap());
    check(Chrf::default());
    check(Ter::default());
}

#[test]
fn a_segment_without_references_matches_nothing() {
    let none: &[&str] = &[];
    assert_eq!(
        Bleu::default().value(&Bleu::default().count("a b", none)),
        0.0
    );
    assert_eq!(
        Chrf::default().value(&Chrf::default().count("a b", none)),
        0.0
    );
    assert_eq!(
        Ter::default().value(&Ter::default().count("a b", none)),
        100.0
    );
}

#[test]
fn ter_finds_one_shift_in_a_very_long_line() {
    let mut words: Vec<_> = (0..20_000).map(|word| format!("w{word}")).collect();
    let reference = words.join(" ");
    words[15_000..15_020].rotate_left(5);
    let ter = Ter::default();
    assert_eq!(
        ter.score(&ter.count(&words.join(" "), &[reference])).edits,
        1
    );
}

#[test]
fn a_short_reference_is_an_error_that_gives_both_lengths() {
    let error = Bleu::default()
        .count_corpus(&["a", "b"], &[vec!["a", "b"], vec!["a"]])
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the number of segments in reference 2 is 1, not 2"
    );
}

#[test]
fn settings_out_of_range_are_refused() {
    let bleu = |json| Bleu::new(serde_json::from_str(json).unwrap()).err();
    let nltk = |json| Bleu::nltk(serde_json::from_str(json).unwrap()).err();
    let chrf = |json| Chrf::new(serde_json::from_str(json).unwrap()).err();
    let mut not_a_number = BleuOptions::default();
    not_a_number.smoothing = Smoothing::AddK(f64::NAN);
    for (index, error) in [
        bleu(r#"{"max_order": 0}"#),
        bleu(r#"{"max_order": 101}"#),
        bleu(r#"{"smoothing": {"floor": -1}}"#),
        Bleu::new(not_a_number).err(),
        nltk(r#"{"weights": []}"#),
        nltk(r#"{"weights": [1, -1]}"#),
        nltk(r#"{"weights": [1], "smoothing": "method6"}"#),
        nltk(r#"{"k": 0}"#),
        chrf(r#"{"char_order": 0}"#),
        chrf(r#"{"word_order": 101}"#),
    ]
    .into_iter()
    .enumerate()
    {
        assert!(
            matches!(error, Some(MetricError::InvalidOption { .. })),
            "setting {index}"
        );
    }
}

#[test]
fn the_summary_names_what_decides_the_score() {
    let smoothed = Bleu::default();
    let plain = Bleu::multi_bleu(false);
    let nltk = Bleu::nltk(NltkOptions::default()).unwrap();
    for (bleu, hypothesis, expected) in [
        (&smoothed, "", "0 because the translation is empty"),
        (&smoothed, "x y", "0 because no token"),
        (
            &smoothed,
            "a b",
            "0 because the translation is too short to have a 3-gram",
        ),
        (&plain, "a b x d e", "0 because no 3-gram"),
        (&nltk, "a b x d e", "0 because no 3-gram"),
        (
            &smoothed,
            "a b x d e",
            "rests on smoothing, because no 3-gram",
        ),
        (&smoothed, "a b c d", "being 20.0% too short costs 22.1%"),
        (
            &smoothed,
            "a b c d x",
            "80.0% of the translation's tokens and 50.0% of its 4-grams",
        ),
        (&smoothed, "a b c d e", "Every n-gram"),
    ] {
        let summary = bleu.summary(&bleu.count(hypothesis, &["a b c d e"]));
        assert!(summary.contains(expected), "{summary}");
    }
}
