//! The translation of a text that keeps changing.
//!
//! Lines are translated one at a time, so a long text appears as it is done, and an edit costs only
//! the line that it touches.

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;

use super::engine::{Engine, EngineKind};
use crate::page::text_box;
use crate::protocol::{Direction, Job, Sentence};

/// Where a word stands in an [`Output`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct WordPosition {
    pub line: usize,
    pub sentence: usize,
    pub word: usize,
}

/// The user's choices among alternatives, by the line and the number of the sentence.
pub type Choices = HashMap<(Job, usize), Sentence>;

#[derive(Default, PartialEq)]
pub struct Line {
    /// None for a blank line.
    pub job: Option<Job>,
    /// Each with what parts it from the one before.
    pub sentences: Vec<(String, Sentence)>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Output {
    /// One for each line of the source. A line that is not done yet keeps what stood in its place.
    pub lines: Vec<Arc<Line>>,
    pub is_pending: bool,
    /// The engine of the last whole translation, and its milliseconds for all the lines.
    pub timing: Option<(EngineKind, f64)>,
    /// Whether the source has far more words of the target language than of its own.
    pub seems_reversed: bool,
    /// Why the text has no translation.
    pub problem: Option<String>,
}

impl Output {
    pub fn text(&self) -> String {
        let line = |line: &Arc<Line>| {
            let sentences = line.sentences.iter();
            String::from_iter(sentences.map(|(gap, sentence)| gap.clone() + &sentence.text()))
        };
        Vec::from_iter(self.lines.iter().map(line)).join("\n")
    }

    pub fn sentence(&self, place: WordPosition) -> Option<&Sentence> {
        Some(&self.lines.get(place.line)?.sentences.get(place.sentence)?.1)
    }

    /// Of every word, in order.
    pub fn places(&self) -> impl Iterator<Item = WordPosition> {
        self.lines.iter().enumerate().flat_map(|(line, text)| {
            let sentences = text.sentences.iter().enumerate();
            sentences.flat_map(move |(sentence, (_, text))| {
                (0..text.words.len()).map(move |word| WordPosition {
                    line,
                    sentence,
                    word,
                })
            })
        })
    }
}

/// A job for each line that is not blank, or why there are none.
type Jobs = Result<Vec<Option<Job>>, String>;

/// Keeps the `active` engine working on `source`, and gives what it has so far.
pub fn follow(
    source: Signal<String>,
    direction: Memo<Option<Direction>>,
    active: impl Fn() -> Option<Engine> + Copy + Send + Sync + 'static,
    choices: RwSignal<Choices>,
) -> Memo<Output> {
    let jobs = Memo::new(move |_| jobs(&source.read(), direction.read().as_ref()));
    Effect::new(move || {
        if let (Some(engine), Ok(jobs)) = (active(), &*jobs.read()) {
            engine.work_on(jobs.iter().flatten());
        }
    });
    Memo::new(move |before| {
        let output = match &*jobs.read() {
            Ok(jobs) => collect(
                jobs,
                active(),
                &choices.read(),
                before.unwrap_or(&Output::default()),
            ),
            Err(problem) => Err(problem.clone()),
        };
        output.unwrap_or_else(|problem| Output {
            problem: Some(problem),
            ..Output::default()
        })
    })
}

fn jobs(source: &str, direction: Option<&Direction>) -> Jobs {
    let length = source.chars().count();
    if length > text_box::LIMIT {
        return Err(format!(
            "This text has {} characters, and the page translates up to {} as you type.",
            crate::page::format::count(length),
            crate::page::format::count(text_box::LIMIT)
        ));
    }
    let job = |line: &str| Some(direction?.job(line)).filter(|_| !line.trim().is_empty());
    Ok(source.lines().map(job).collect())
}

fn collect(
    jobs: &[Option<Job>],
    engine: Option<Engine>,
    choices: &Choices,
    before: &Output,
) -> Result<Output, String> {
    if jobs.iter().all(Option::is_none) {
        return Ok(Output::default());
    }
    let Some(engine) = engine else {
        return Ok(Output {
            is_pending: true,
            ..Output::default()
        });
    };

    let results = engine.results.read();
    let mut output = Output::default();
    let (mut milliseconds, mut known) = (0.0, [0, 0]);
    for (index, job) in jobs.iter().enumerate() {
        let line = match job.as_ref().map(|job| (job, results.get(job))) {
            None => Arc::default(),
            Some((_, None)) => {
                output.is_pending = true;
                before.lines.get(index).cloned().unwrap_or_default()
            }
            Some((job, Some(Ok(translated)))) => {
                milliseconds += translated.milliseconds;
                known = [0, 1].map(|side| known[side] + translated.known[side]);
                let mut sentences = translated.sentences.clone();
                for ((_, at), chosen) in choices.iter().filter(|((of, _), _)| of == job) {
                    sentences
                        .iter_mut()
                        .skip(*at)
                        .take(1)
                        .for_each(|it| it.1 = chosen.clone());
                }
                let job = Some(job.clone());
                Arc::new(Line { job, sentences })
            }
            Some((_, Some(Err(reason)))) => {
                let number = index + 1;
                return Err(format!("Line {number} could not be translated: {reason}."));
            }
        };
        output.lines.push(line);
    }
    (output.timing, output.seems_reversed) = match output.is_pending {
        true => (before.timing, before.seems_reversed),
        false => (
            Some((engine.kind, milliseconds)),
            known[1] >= 2 && known[1] > 2 * known[0],
        ),
    };
    Ok(output)
}
