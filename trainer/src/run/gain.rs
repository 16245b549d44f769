//! What fine-tuning has changed: BLEU before the first update, and of the model that is kept.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use train::Evaluation;

use super::folder::ValidationRecord;

/// General text counts as forgotten once BLEU on it has fallen by both of these.
const FORGOTTEN_POINTS: f64 = 2.0;
const FORGOTTEN_SHARE: f64 = 0.1;
/// BLEU on fewer pairs moves by several points from chance alone.
const MIN_PAIRS: usize = 50;

#[derive(Clone, Serialize)]
pub struct Gain {
    set: String,
    from: String,
    to: String,
    bleu_before: f64,
    bleu_after: f64,
}

impl Gain {
    fn new(set: &str, bleu_before: f64, after: &Evaluation) -> Option<Self> {
        (after.pairs >= MIN_PAIRS).then(|| Self {
            set: set.into(),
            from: after.from.clone(),
            to: after.to.clone(),
            bleu_before,
            bleu_after: after.bleu,
        })
    }

    /// The gain in each direction, or none if the run did not validate before its first update.
    pub fn on_validation(set: &str, records: &[ValidationRecord]) -> Vec<Self> {
        let best = records.iter().rfind(|it| it.best).map(|it| it.update);
        let kept = records.iter().filter(|it| Some(it.update) == best);
        let gain = |(before, after): (&ValidationRecord, &ValidationRecord)| {
            let before = before.validation.evaluation.bleu;
            Self::new(set, before, &after.validation.evaluation)
        };
        at_start(records).zip(kept).filter_map(gain).collect()
    }

    /// `after` are the kept model's figures in each direction.
    pub fn on_general<'a>(
        set: &str,
        records: &[ValidationRecord],
        after: impl Iterator<Item = &'a Evaluation>,
    ) -> Vec<Self> {
        let before = at_start(records).filter_map(|record| record.general_bleu);
        let gain = |(before, after)| Self::new(set, before, after);
        before.zip(after).filter_map(gain).collect()
    }

    /// A warning, if this is a large loss on general text.
    pub fn forgetting(&self) -> Option<String> {
        let loss = self.bleu_before - self.bleu_after;
        (loss > FORGOTTEN_POINTS.max(FORGOTTEN_SHARE * self.bleu_before)).then(|| format!(
            "the model has forgotten general text: its BLEU there fell from {:.1} to {:.1} ({}→{}). If it must still translate such text, add general pairs with a second --train, or lower --lr.",
            self.bleu_before, self.bleu_after, self.from, self.to
        ))
    }
}

fn at_start(records: &[ValidationRecord]) -> impl Iterator<Item = &ValidationRecord> {
    records.iter().take_while(|record| record.update == 0)
}

/// A warning, if the model that is kept is the one that the run started from.
pub fn none_gained(records: &[ValidationRecord]) -> Option<String> {
    let best = records.iter().rfind(|record| record.best)?;
    (best.update == 0).then(|| {
        "no update beat the model that the run started from, so that one is kept. Add data, train for longer, or try a lower --lr.".into()
    })
}

/// A warning, if the run has validated before its first update on too few pairs to show a gain.
pub fn unmeasured(records: &[ValidationRecord]) -> Option<String> {
    let pairs = at_start(records).next()?.validation.evaluation.pairs;
    (pairs < MIN_PAIRS).then(|| format!(
        "no gain is reported, as that takes {MIN_PAIRS} validation pairs and there are {pairs}. Give some with --valid."
    ))
}

impl Display for Gain {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self {
            set,
            from,
            to,
            bleu_before,
            bleu_after,
        } = self;
        let gain = bleu_after - bleu_before;
        write!(
            f,
            "{set}  {from}→{to}  BLEU {bleu_before:.2} at the start, {bleu_after:.2} now ({gain:+.2})"
        )
    }
}

#[test]
fn only_a_large_loss_is_forgetting() {
    let is_forgotten = |[bleu_before, bleu_after]: [f64; 2]| {
        let gain = Gain {
            set: String::new(),
            from: "en".into(),
            to: "de".into(),
            bleu_before,
            bleu_after,
        };
        gain.forgetting().is_some()
    };
    let changes = [[30.0, 26.0], [30.0, 27.5], [8.0, 6.5], [20.0, 31.0]];
    assert_eq!(changes.map(is_forgotten), [true, false, false, false]);
}
