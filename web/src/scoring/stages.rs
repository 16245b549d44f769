//! Scores an input one metric at a time, so that BLEU shows while TER is still at work.

use serde::{Deserialize, Serialize};
use shared::metrics::differences::Differences;
use shared::metrics::{MetricKind, MetricReport, ScoreConfig, ScoreReport};

use super::{ParallelText, ScoreInput};
use crate::as_sentence;

/// The longest line that gets TER, in bytes. Its time grows faster than the length.
const LONGEST_FOR_TER: usize = 10_000;

/// The report so far, and why any part of it is missing.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// BLEU is its first metric, and has sentence scores.
    pub report: ScoreReport,
    /// Why several segments have no interval and no significance test, as a sentence.
    pub not_resampled: Option<String>,
    /// Whether a line is too long for TER.
    pub lacks_ter: bool,
    /// Where two candidates differ, if there are two and several segments.
    pub differences: Option<Box<Differences>>,
}

impl Results {
    /// What is missing and why, as sentences.
    pub fn notes(&self) -> impl Iterator<Item = String> + use<> {
        let ter = "TER is left out, because a line is longer than 10 kB.";
        let ter = self.lacks_ter.then(|| ter.to_owned());
        self.not_resampled.clone().into_iter().chain(ter)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Stage {
    Bleu(Results),
    /// The next of the report's metrics.
    Another(MetricReport),
    Differences(Box<Differences>),
}

/// Where two candidates differ, if there are two and they have several segments.
pub fn differences(input: &ScoreInput) -> Option<Stage> {
    let ScoringWork { text, config, .. } = ScoringWork::of(input).ok()?;
    let [first, second] = &text.candidates[..] else {
        return None;
    };
    let found = Differences::between(config.bleu.build().ok()?, [first, second], &text.references);
    (text.segments() > 1).then(|| Stage::Differences(found.into()))
}

/// Hands each metric to `deliver` as soon as it is known. An error is a sentence.
pub fn score(input: &ScoreInput, mut deliver: impl FnMut(Stage)) -> Result<(), String> {
    let plan = ScoringWork::of(input)?;
    deliver(Stage::Bleu(plan.bleu()?));
    for &metric in &plan.config.metrics[1..] {
        deliver(Stage::Another(plan.report(metric)?.metrics.remove(0)));
    }
    Ok(())
}

/// The first stage of [`score`] alone.
pub fn score_bleu(input: &ScoreInput) -> Result<Results, String> {
    ScoringWork::of(input)?.bleu()
}

/// An input's text, and as much of its configuration as can be carried out.
struct ScoringWork<'a> {
    text: ParallelText<'a>,
    config: ScoreConfig,
    not_resampled: Option<String>,
    lacks_ter: bool,
}

impl<'a> ScoringWork<'a> {
    fn of(input: &'a ScoreInput) -> Result<Self, String> {
        let text = ParallelText::of(input)?;
        let mut config = input.settings.config(text.candidates.len())?;
        let is_corpus = text.segments() > 1;
        let not_resampled = config.check_resampling().err().filter(|_| is_corpus);
        if !is_corpus || not_resampled.is_some() {
            config.bootstrap = None;
            config.randomization = None;
        }
        let mut lines = text.candidates.iter().chain(&text.references).flatten();
        let is_too_long = lines.any(|line| line.len() > LONGEST_FOR_TER);
        let is_left_out = |metric: &mut MetricKind| is_too_long && *metric == MetricKind::Ter;
        Ok(Self {
            lacks_ter: config.metrics.pop_if(is_left_out).is_some(),
            not_resampled: not_resampled.map(as_sentence),
            text,
            config,
        })
    }

    fn bleu(&self) -> Result<Results, String> {
        Ok(Results {
            report: self.report(MetricKind::Bleu)?,
            not_resampled: self.not_resampled.clone(),
            lacks_ter: self.lacks_ter,
            differences: None,
        })
    }

    fn report(&self, metric: MetricKind) -> Result<ScoreReport, String> {
        let mut config = self.config.clone();
        config.metrics = vec![metric];
        config.sentence_scores = metric == MetricKind::Bleu;
        config.warnings = metric == MetricKind::Bleu;
        let report = config.score(&self.text.candidates, &self.text.references);
        report.map_err(as_sentence)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scoring::{Scored, Setting};

    fn names(scored: &Scored) -> Vec<&str> {
        let metrics = scored.results.report.metrics.iter();
        metrics.map(|metric| &*metric.name).collect()
    }

    #[test]
    fn the_stages_add_up_to_the_report_of_the_whole_configuration() {
        let [first, second, reference] = ["a b c d\ne f", "a b x d\ne f g", "a b c d\ne f g"];
        let input = ScoreInput::of(&[first, second], &[reference]).with(Setting::Samples, "20");
        let lines = |text: &'static str| Vec::from_iter(text.lines());
        let config = input.settings.config(2).unwrap();
        let whole = config.score(&[first, second].map(lines), &[lines(reference)]);

        let mut staged = Scored::of(input).results.report;
        for system in &mut staged.metrics[0].systems {
            assert_eq!(std::mem::take(&mut system.sentences).len(), 2);
        }
        assert_eq!(staged, whole.unwrap());
    }

    #[test]
    fn one_sentence_has_no_interval_though_blank_lines_follow_it() {
        let scored = Scored::of(ScoreInput::of(
            &["The cat is on\n\n"],
            &["The cat is on the mat\n\n"],
        ));
        assert_eq!(format!("{:.2}", scored.bleu().systems[0].score), "60.65");
        assert_eq!(scored.bleu().systems[0].interval, None);
        assert_eq!(scored.results.notes().count(), 0);
    }

    #[test]
    fn what_cannot_be_computed_is_left_out_with_a_note() {
        let long = Scored::of(ScoreInput::of(&["a"], &[&"word ".repeat(2001)]));
        assert_eq!(names(&long), ["BLEU", "chrF2"]);
        assert!(long.results.notes().any(|it| it.starts_with("TER is left")));

        let input = ScoreInput::of(&["a b\nc d"], &["a b\nc e"]).with(Setting::Convention, "nltk");
        let unordered = Scored::of(input.with(Setting::NltkMethod, "5"));
        assert_eq!(names(&unordered), ["BLEU"]);
        assert_eq!(unordered.bleu().systems[0].interval, None);
        assert!(unordered.results.notes().any(|it| it.contains("resampled")));
    }

    #[test]
    fn a_setting_out_of_range_is_an_error() {
        let input = ScoreInput::of(&["a\nb"], &["a\nb"]).with(Setting::MaxOrder, "0");
        let error = score(&input, |_| panic!("there is no score")).unwrap_err();
        assert_eq!(error, "The maximum order must be from 1 to 100, not 0.");
    }
}
