//! The translation of a text that keeps changing.
//!
//! Lines are translated one at a time, so a long text appears as it is done, and an edit costs only
//! the line that it touches.

use leptos::prelude::*;

use super::{catalog::Model, engine::Kind, engines::Engines};
use crate::{page::text_box, protocol::Job};

#[derive(Clone, Default, PartialEq)]
pub struct Output {
    /// One for each line of the source. A line that is not done yet keeps what stood in its place.
    pub lines: Vec<String>,
    pub is_pending: bool,
    /// The engine of the last whole translation, and its milliseconds for all the lines.
    pub timing: Option<(Kind, f64)>,
    /// Why the text has no translation.
    pub problem: Option<String>,
}

/// A job for each line that is not blank, or why there are none.
type Jobs = Result<Vec<Option<Job>>, String>;

/// Keeps the active engine working on `source`, and gives what it has so far.
pub fn follow(
    source: RwSignal<String>,
    model: RwSignal<Option<Model>>,
    engines: Engines,
) -> Memo<Output> {
    let jobs = Memo::new(move |_| jobs(&source.read(), model.read().as_ref()));
    Effect::new(move || {
        if let (Some(engine), Ok(jobs)) = (engines.active(), &*jobs.read()) {
            engine.work_on(jobs.iter().flatten());
        }
    });
    Memo::new(move |before| {
        let output = match &*jobs.read() {
            Ok(jobs) => collect(jobs, engines, before.unwrap_or(&Output::default())),
            Err(problem) => Err(problem.clone()),
        };
        output.unwrap_or_else(|problem| Output {
            problem: Some(problem),
            ..Output::default()
        })
    })
}

fn jobs(source: &str, model: Option<&Model>) -> Jobs {
    text_box::check_length("This text", source, "translate")?;
    let job = |line: &str| Some(model?.job(line)).filter(|_| !line.trim().is_empty());
    Ok(source.lines().map(job).collect())
}

fn collect(jobs: &[Option<Job>], engines: Engines, before: &Output) -> Result<Output, String> {
    if jobs.iter().all(Option::is_none) {
        return Ok(Output::default());
    }
    let Some(engine) = engines.active() else {
        return Ok(Output {
            is_pending: true,
            ..Output::default()
        });
    };

    let results = engine.results.read();
    let mut output = Output::default();
    let mut milliseconds = 0.0;
    for (index, job) in jobs.iter().enumerate() {
        output
            .lines
            .push(match job.as_ref().map(|job| results.get(job)) {
                None => String::new(),
                Some(None) => {
                    output.is_pending = true;
                    before.lines.get(index).cloned().unwrap_or_default()
                }
                Some(Some(Ok(translated))) => {
                    milliseconds += translated.milliseconds;
                    translated.text.clone()
                }
                Some(Some(Err(reason))) => {
                    return Err(format!(
                        "Line {} could not be translated: {reason}.",
                        index + 1
                    ));
                }
            });
    }
    output.timing = match output.is_pending {
        true => before.timing,
        false => Some((engine.kind, milliseconds)),
    };
    Ok(output)
}
