//! An input with its report, and what the page says of the two.

use std::sync::Arc;

use shared::metrics::{Bleu, BleuTerms, MetricReport, ScoreConfig};

use super::{BoxId, ParallelText, Results, ScoreInput};
use crate::as_sentence;

/// A report, and the input that it is of.
#[derive(Clone)]
pub struct Scored {
    pub input: Arc<ScoreInput>,
    pub results: Results,
}

impl Scored {
    pub fn text(&self) -> ParallelText<'_> {
        ParallelText::of(&self.input).expect("it was scored")
    }

    pub fn config(&self) -> ScoreConfig {
        let config = self.input.settings.config(self.candidates());
        config.expect("it was scored")
    }

    /// The BLEU that gave the scores, to explain them with.
    pub fn bleu_metric(&self) -> Bleu {
        self.config().bleu.build().expect("it was scored")
    }

    pub fn bleu(&self) -> &MetricReport {
        &self.results.report.metrics[0]
    }

    /// The terms of the first candidate's BLEU.
    pub fn terms(&self) -> &BleuTerms {
        let terms = self.bleu().systems[0].bleu.as_ref();
        terms.expect("the first metric is BLEU")
    }

    pub fn candidates(&self) -> usize {
        self.bleu().systems.len()
    }

    pub fn segments(&self) -> usize {
        self.results.report.segments
    }

    /// A candidate's label, with the name of its file if it has one.
    pub fn name_of(&self, candidate: usize) -> String {
        let label = BoxId::Candidate(candidate).label();
        match &self.input.candidates[candidate].name {
            Some(name) => format!("{label} ({name})"),
            None => label,
        }
    }

    /// Why a candidate's figure is no BLEU or is missing, as a sentence.
    pub fn oddity(&self, candidate: usize) -> Option<String> {
        let system = &self.bleu().systems[candidate];
        let is_beyond = system.score > 100.0 + 1e-6;
        let beyond = "this smoothing has raised a precision above 100%, so the number is no BLEU";
        let undefined = system.bleu.as_ref()?.undefined.as_deref();
        undefined.or(is_beyond.then_some(beyond)).map(as_sentence)
    }

    /// Each candidate's BLEU on one segment.
    pub fn sentence_scores(&self, segment: usize) -> impl Iterator<Item = f64> + Clone {
        (self.bleu().systems.iter()).map(move |system| system.sentences[segment])
    }

    /// Which of two candidates has the higher BLEU, and whether that could be chance.
    pub fn verdict(&self) -> Option<String> {
        let [first, second] = &self.bleu().systems[..] else {
            return None;
        };
        let gain = second.score - first.score;
        if gain == 0.0 {
            return Some("Both candidates have the same BLEU.".into());
        }
        let leader = BoxId::Candidate(usize::from(gain > 0.0)).label();
        let lead = format!("{leader} is {:.2} BLEU ahead", gain.abs());
        let Some(test) = second.paired else {
            return Some(match self.segments() {
                1 => format!("{lead}. One segment is too little to tell that from chance."),
                _ => format!("{lead}."),
            });
        };
        let meaning = match (test.is_significant(), test.is_starred()) {
            (true, _) => "is unlikely to be chance",
            (false, true) => "could be chance in spite of its p-value",
            (false, false) => "could be chance",
        };
        Some(format!(
            "{lead}, which {meaning} (p = {:.4}).",
            test.p_value
        ))
    }

    /// Why the comparison's p-values are no evidence, as a sentence.
    pub fn caveat(&self) -> Option<String> {
        let (metric, caveat) = self.results.report.caveat(1)?;
        Some(as_sentence(format!("by {}, {caveat}", metric.name)))
    }

    /// `input` with every stage of its report.
    #[cfg(test)]
    pub(super) fn of(input: ScoreInput) -> Self {
        let mut results: Option<Results> = None;
        let scored = super::score(&input, |stage| match stage {
            super::Stage::Bleu(first) => results = Some(first),
            super::Stage::Differences(_) => unreachable!("only the worker looks for them"),
            super::Stage::Another(next) => results.as_mut().unwrap().report.metrics.push(next),
        });
        scored.unwrap();
        Self {
            input: input.into(),
            results: results.unwrap(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scoring::Setting;

    /// This many lines, of which the first `right` are the reference's.
    fn text(lines: usize, right: usize) -> String {
        let word = |line| if line < right { "mat" } else { "dog" };
        let line = |line| format!("The cat sat on the {} at {line}.\n", word(line));
        (0..lines).map(line).collect()
    }

    fn compare(lines: usize, right: usize, test: &str) -> Scored {
        let input = ScoreInput::of(
            &[&text(lines, 0), &text(lines, right)],
            &[&text(lines, lines)],
        );
        Scored::of(
            input
                .with(Setting::PairedTest, test)
                .with(Setting::Samples, "199"),
        )
    }

    #[test]
    fn only_a_real_difference_is_called_unlikely_to_be_chance() {
        for test in ["bootstrap", "randomisation"] {
            let clear = compare(60, 50, test);
            assert!(clear.verdict().unwrap().contains("unlikely to be chance"));
            assert_eq!(clear.caveat(), None);

            let one_line = compare(60, 1, test);
            assert!(one_line.verdict().unwrap().contains("could be chance"));
            assert!(one_line.caveat().unwrap().contains("hardly differ"));

            let identical = compare(60, 0, test);
            assert!(identical.verdict().unwrap().contains("the same BLEU"));
            assert!(identical.caveat().unwrap().contains("do not differ at all"));

            let small = compare(10, 10, test);
            assert!(small.verdict().unwrap().contains("in spite of its p-value"));
            assert!(small.caveat().unwrap().contains("too small"));
        }
    }
}
