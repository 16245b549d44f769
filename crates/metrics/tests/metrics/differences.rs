//! Where two systems differ, and scores that come from elsewhere.

use metrics::differences::{Differences, NgramDifference};
use metrics::{Bleu, Resampling, ScoreConfig};

#[test]
fn the_parts_add_up_to_the_difference_whatever_the_text() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut text =
            || String::from_iter((0..rng.usize(..9)).map(|_| ["a ", "b ", "c "][rng.usize(..3)]));
        let [first, second, reference] = [text(), text(), text()];
        for bleu in [
            Bleu::default(),
            Bleu::default().for_sentences(),
            Bleu::multi_bleu(false),
        ] {
            let found = Differences::between(bleu, [&[&first], &[&second]], &[vec![&reference]]);
            let sum: f64 = found.parts.iter().map(|part| part.difference).sum();
            let difference = found.bleu[1] - found.bleu[0];
            assert!(
                (sum - difference).abs() < 1e-9,
                "{first}| {second}| {reference}"
            );
        }
    }
}

#[test]
fn a_system_that_is_only_shorter_loses_by_the_brevity_penalty_alone() {
    let whole = "a b c d e f g h";
    let found = Differences::between(Bleu::default(), [&[whole], &["a b c d"]], &[vec![whole]]);
    let parts = Vec::from_iter(found.parts.iter().map(|it| it.difference.round()));
    // exp(1 - 8/4) is 0.37.
    assert_eq!(parts, [0.0, 0.0, 0.0, 0.0, -63.0]);
}

#[test]
fn words_ranges_and_segments_are_counted_as_by_hand() {
    let references = [vec!["the dog barks", "the dog sleeps"]];
    let first = ["the hound barks", "the hound sleeps"];
    let second = ["the dog barks", "a dog dog sleeps"];
    let found = Differences::between(Bleu::default(), [&first, &second], &references);
    let listed = |list: &[NgramDifference]| (list[0].text.clone(), list[0].counts);
    assert_eq!(listed(&found.right_words[0]), ("the".into(), [2, 1]));
    assert_eq!(listed(&found.right_words[1]), ("dog".into(), [0, 2]));
    assert_eq!(listed(&found.surplus[0]), ("the hound".into(), [2, 0]));

    // Of the four "the" and "dog", the first has 2 of 2 right, and the second 3 of 4.
    let twice = &found.by_frequency[1];
    assert_eq!((&*twice.frequencies, twice.words), ("2", 4));
    assert_eq!(twice.f_measure, [200.0 * 2.0 / 6.0, 75.0]);
    assert_eq!(
        (&*found.by_length[0].lengths, found.by_length[0].segments),
        ("0–9", 2)
    );

    let win = &found.wins[1][0];
    let marked = win.outputs.iter().flatten().filter(|word| word.differs);
    assert_eq!(
        Vec::from_iter(marked.map(|it| &*it.text)),
        ["hound ", "dog "]
    );
    assert_eq!(win.line, 1);
}

#[test]
fn given_scores_get_their_mean_and_a_paired_test() {
    let mut rng = fastrand::Rng::with_seed(2);
    let first = Vec::from_iter((0..200).map(|_| rng.f64()));
    let mut other =
        |shift: f64| Vec::from_iter(first.iter().map(|it| it + shift + 0.1 * (rng.f64() - 0.5)));
    let scores = [first.clone(), other(0.0), other(0.02)];
    let mut config = ScoreConfig::default();
    config.bootstrap = Some(Resampling::BOOTSTRAP);
    let systems = config.report_given("COMET", &scores).unwrap().systems;
    assert_eq!(systems[0].score, first.iter().sum::<f64>() / 200.0);
    assert!(!systems[1].paired.unwrap().is_significant());
    assert!(systems[2].paired.unwrap().is_significant());
    assert!(config.report_given("COMET", &[first, vec![1.0]]).is_err());
}
