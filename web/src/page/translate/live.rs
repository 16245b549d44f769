//! The translation of a text that keeps changing.
//!
//! Lines are translated one at a time, so a long text appears as it is done, and an edit costs only
//! the line that it touches.

use leptos::prelude::*;

use super::engine::Engine;
use crate::page::{format, text_box};
use crate::translation::{
    Choices, LanguagePair, LineJob, ParsedGlossary, TranslatedText, unwrapped_lines,
};

/// A job for each line that is not empty, or why there are none.
type Jobs = Result<Vec<Option<LineJob>>, String>;

/// Keeps the `active` engine working on `source`, and gives what it has so far. `first` may give
/// an engine something to do before that.
pub fn follow(
    source: Memo<String>,
    direction: Memo<Option<LanguagePair>>,
    glossary: Memo<ParsedGlossary>,
    active: impl Fn() -> Option<Engine> + Copy + Send + Sync + 'static,
    first: impl Fn() + 'static,
    choices: Signal<Choices>,
) -> Memo<TranslatedText> {
    let jobs =
        Memo::new(move |_| jobs(&source.read(), direction.read().as_ref(), &glossary.read()));
    Effect::new(move || {
        first();
        if let (Some(engine), Ok(jobs)) = (active(), &*jobs.read()) {
            engine.work_on(jobs.iter().flatten());
        }
    });
    Memo::new(
        move |before: Option<&TranslatedText>| match (&*jobs.read(), active()) {
            (Err(problem), _) => TranslatedText::failed(problem.clone()),
            (Ok(jobs), _) if jobs.is_empty() => TranslatedText::default(),
            (Ok(_), None) => TranslatedText {
                is_pending: true,
                ..TranslatedText::default()
            },
            (Ok(jobs), Some(engine)) => before.unwrap_or(&TranslatedText::default()).updated(
                jobs,
                engine.kind.name(),
                &engine.results.read(),
                &choices.read(),
            ),
        },
    )
}

fn jobs(source: &str, direction: Option<&LanguagePair>, glossary: &ParsedGlossary) -> Jobs {
    let length = source.chars().count();
    if length > text_box::LIMIT {
        return Err(format!(
            "This text has {} characters, and the page translates up to {} as you type.",
            format::count(length),
            format::count(text_box::LIMIT)
        ));
    }
    let Some(direction) = direction.filter(|_| !source.trim().is_empty()) else {
        return Ok(Vec::new());
    };
    let job = |line: &String| {
        (!line.is_empty()).then(|| LineJob {
            terms: glossary.terms_for(line),
            ..direction.job(line)
        })
    };
    Ok(unwrapped_lines(source).iter().map(job).collect())
}
