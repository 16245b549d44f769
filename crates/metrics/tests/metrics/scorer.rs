//! From a configuration to a report.

use metrics::*;

use crate::sentence;

fn corpus(seed: u64, lines: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..lines)
        .map(|_| "a b ".to_owned() + &sentence(&mut random, 20, 5))
        .collect()
}

fn score(config: &ScoreConfig, systems: &[&[String]], reference: &[String]) -> ScoreReport {
    let systems: Vec<Vec<&str>> = (systems.iter())
        .map(|lines| lines.iter().map(String::as_str).collect())
        .collect();
    let reference: Vec<&str> = reference.iter().map(String::as_str).collect();
    config.score(&systems, &[reference]).unwrap()
}

#[test]
fn a_corpus_in_pieces_gets_the_report_of_the_whole() {
    let texts = [1, 2, 3].map(|seed| corpus(seed, 60));
    let mut config = ScoreConfig::default();
    config.metrics = vec![MetricKind::Ter, MetricKind::Bleu, MetricKind::Chrf];
    config.bootstrap = Some(Resampling::new(50, 1));
    config.sentence_scores = true;
    let whole = score(&config, &[&texts[0], &texts[1]], &texts[2]);

    let mut scorer = Scorer::new(&config, 2).unwrap();
    for line in 0..60 {
        let row = texts.each_ref().map(|text| text[line].as_str());
        scorer.add(&Segment::from_rows(&row, 2, 1));
    }
    assert_eq!(scorer.report().unwrap(), whole);

    let chrf = Chrf::default();
    let counts = chrf.count_corpus(&texts[1], &[&texts[2]]).unwrap();
    assert_eq!(whole.metrics[2].systems[1].score, chrf.value(&counts));
    let alone = chrf.value(&chrf.count(&texts[1][7], &[&texts[2][7]]));
    assert_eq!(whole.metrics[2].systems[1].sentences[7], alone);
    let json = serde_json::to_string(&whole).unwrap();
    let read: ScoreReport = serde_json::from_str(&json).unwrap();
    assert_eq!(read.metrics[1].signature, whole.metrics[1].signature);
}

#[test]
fn no_difference_is_not_called_significant() {
    let reference = corpus(1, 200);
    let baseline = corpus(2, 200);
    let mut one_changed = baseline.clone();
    one_changed[0] = reference[0].clone();
    for is_randomized in [false, true] {
        let mut config = ScoreConfig::default();
        match is_randomized {
            true => config.randomization = Some(Resampling::new(199, 1)),
            false => config.bootstrap = Some(Resampling::new(199, 1)),
        }
        let test = |system: &[String]| {
            let lines = system.len();
            let report = score(&config, &[&baseline[..lines], system], &reference[..lines]);
            report.metrics[0].systems[1].paired.unwrap()
        };
        // The p-value stays sacreBLEU's.
        let identical = test(&baseline);
        assert_eq!(identical.p_value, 1.0 / 200.0);
        assert_eq!(identical.caveat, Some(Caveat::HardlyDiffer(0)));
        assert!(identical.is_starred() && !identical.is_significant());
        assert_eq!(test(&one_changed).caveat, Some(Caveat::HardlyDiffer(1)));
        assert_eq!(
            test(&reference[..6]).caveat,
            Some(Caveat::TooFewSegments(6))
        );
        assert!(test(&reference).is_significant());
    }
}

#[test]
fn equal_scores_from_different_segments_are_a_tie() {
    let reference = vec!["a b c d e".to_owned(); 60];
    let baseline: Vec<_> = (0..60)
        .map(|at| ["a b c d e", "a b c d x"][at % 2].to_owned())
        .collect();
    let mut system = baseline.clone();
    system.rotate_left(1);
    let mut config = ScoreConfig::default();
    config.randomization = Some(Resampling::new(199, 1));
    let report = score(&config, &[&baseline, &system], &reference);
    assert!(
        !report.metrics[0].systems[1]
            .paired
            .unwrap()
            .is_significant()
    );
}

#[test]
fn a_fault_in_a_reference_is_given_once_and_one_in_a_system_names_it() {
    let systems = [["It rains."], ["It ra@@ ins."]];
    let report = ScoreConfig::default()
        .score(&systems, &[["It rains ."]])
        .unwrap();
    let found = report
        .warnings
        .iter()
        .map(|it| (it.problem, it.side, it.system));
    assert!(found.eq([
        (Problem::Tokenized, Side::Reference(0), 0),
        (Problem::SubwordMarks, Side::Hypothesis, 1),
    ]));
}

#[test]
fn a_tokeniser_is_chosen_by_the_script_and_then_by_the_language() {
    for (language, reference, tokenizer) in [
        ("de", "Es regnet.", Tokenizer::V13a),
        ("zh-Hant", "OK", Tokenizer::Chinese),
        ("jpn_Jpan", "OK", Tokenizer::Character),
        ("target", "猫正坐在垫子上。", Tokenizer::Chinese),
        ("zh", "猫がマットの上に座っている。", Tokenizer::Character),
    ] {
        let config = ScoreConfig::for_evaluation(language, &[reference]);
        assert_eq!(config.bleu.build().unwrap().options().tokenizer, tokenizer);
    }
}

#[test]
fn texts_of_unequal_length_are_refused() {
    let error = ScoreConfig::default()
        .score(&[["a", "b"]], &[["a"]])
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the number of segments in reference 1 is 1, not 2"
    );
}
