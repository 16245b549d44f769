//! The scores of an input that keeps changing.

use std::sync::Arc;

use leptos::prelude::*;

use crate::page::{draft::EditedInput, task::Task, worker::WorkerCall};
use crate::scoring::{
    ParallelText, Results, ScoreInput, Scored, ScoringReply, ScoringRequest, Stage, score,
};

/// The most bytes in a single segment that is scored within the keystroke, without a worker.
const AT_ONCE: usize = 1_500;

/// The state that the parts of the Score view share.
#[derive(Clone, Copy)]
pub struct Scoring {
    pub draft: EditedInput<ScoreInput>,
    /// The input with any test sets read, once a worker has done that.
    pub read: RwSignal<Arc<ScoreInput>>,
    /// While a worker is at work, this may be of an earlier input.
    pub scored: RwSignal<Option<Scored>>,
    /// Counts the changes to `scored` other than the arrival of another metric.
    reports: RwSignal<usize>,
    pub is_busy: RwSignal<bool>,
    /// Why there is no score, as a sentence.
    pub problem: RwSignal<Option<String>>,
}

impl Scoring {
    pub fn follow(draft: EditedInput<ScoreInput>) -> Self {
        let scoring = Self {
            draft,
            read: RwSignal::default(),
            scored: RwSignal::default(),
            reports: RwSignal::default(),
            is_busy: RwSignal::default(),
            problem: RwSignal::default(),
        };
        let task = Task::default();
        Effect::new(move || {
            let input = Arc::new(draft.present.get());
            scoring.read.set(Arc::clone(&input));
            task.cancel();
            scoring.problem.set(None);
            let is_corpus = || ParallelText::of(&input).is_ok_and(|text| text.segments() > 1);
            if !input.is_complete() {
                scoring.finish(Err(None));
            } else if input.bytes() <= AT_ONCE && !is_corpus() && !input.may_have_test_set() {
                scoring.finish(score(&input, |stage| scoring.take(&input, stage)).map_err(Some));
            } else {
                scoring.is_busy.set(true);
                task.start(async move {
                    let failed = |why| Err(format!("The text could not be scored: {why}."));
                    let outcome = scoring.score_in_worker(input).await.unwrap_or_else(failed);
                    scoring.finish(outcome.map_err(Some));
                });
            }
        });
        scoring
    }

    /// `show` of the scores, again whenever they change.
    pub fn with<T>(self, show: impl FnOnce(&Scored) -> T) -> Option<T> {
        self.scored.read().as_ref().map(show)
    }

    /// Shows a part of the results that depends on BLEU alone.
    pub fn with_bleu<T>(self, show: impl FnOnce(&Scored) -> T) -> Option<T> {
        self.reports.track();
        self.scored.read_untracked().as_ref().map(show)
    }

    /// Scores in a new worker. A worker cannot be interrupted, so a newer input ends it.
    async fn score_in_worker(
        self,
        mut input: Arc<ScoreInput>,
    ) -> Result<Result<(), String>, String> {
        let mut worker = WorkerCall::start("./scorer_loader.js").await?;
        let mut reply = worker
            .ask(&ScoringRequest::Boxes(Arc::clone(&input)))
            .await?;
        loop {
            match reply {
                ScoringReply::Started | ScoringReply::Scored(_) => {}
                ScoringReply::Failed(reason) => return Err(reason),
                ScoringReply::Read(read) => {
                    input = Arc::new(read);
                    self.read.set(Arc::clone(&input));
                }
                ScoringReply::Stage(stage) => self.take(&input, stage),
                ScoringReply::Finished(outcome) => return Ok(outcome),
            }
            reply = worker.reply().await?;
        }
    }

    fn take(self, input: &Arc<ScoreInput>, stage: Stage) {
        match stage {
            Stage::Bleu(results) => {
                let input = Arc::clone(input);
                self.replace(Some(Scored { input, results }));
            }
            Stage::Another(metric) => self.amend(|results| results.report.metrics.push(metric)),
            Stage::Differences(found) => self.amend(|results| results.differences = Some(found)),
        }
    }

    fn amend(self, change: impl FnOnce(&mut Results)) {
        if let Some(scored) = &mut *self.scored.write() {
            change(&mut scored.results);
        }
    }

    fn finish(self, outcome: Result<(), Option<String>>) {
        self.is_busy.set(false);
        if let Err(problem) = outcome {
            self.replace(None);
            self.problem.set(problem);
        }
    }

    fn replace(self, scored: Option<Scored>) {
        self.scored.set(scored);
        *self.reports.write() += 1;
    }
}
