//! What is wrong with the input, each with a click that mends it.

use js_sys::JsString;
use leptos::prelude::*;
use shared::metrics::Problem;

use super::live::Scoring;
use crate::page::{focus, text_box::LIMIT};
use crate::scoring::{Corpus, Input, Slot, Text};

#[derive(Clone, Copy)]
enum Fix {
    Set(&'static str, &'static str),
    Rewrite(Slot, fn(&str) -> String),
    JoinLines,
    /// Only the user can tell which line is missing, so this shows the place.
    Show(usize),
}

fn fix(problem: Problem, slot: Slot, line: usize) -> (String, Fix) {
    let rewrite = |label: &str, rewrite| (label.to_owned(), Fix::Rewrite(slot, rewrite));
    match problem {
        Problem::Unspaced(tokenizer) => (
            format!("Use the {tokenizer} tokeniser"),
            Fix::Set("tokenize", tokenizer.name()),
        ),
        Problem::Tokenized | Problem::TokenizedAlone => rewrite("Rejoin its punctuation", rejoined),
        Problem::SubwordMarks => rewrite("Join the subwords", |text| by_line(text, without_marks)),
        Problem::Decomposed => rewrite("Compose the accents", |text| {
            JsString::from(text).normalize("NFC").into()
        }),
        Problem::NulCharacters => rewrite("Remove them", |text| text.replace('\0', "")),
        Problem::CarriageReturns => rewrite("Make them line breaks", with_line_feeds),
        _ => (format!("Show line {line}"), Fix::Show(line - 1)),
    }
}

fn by_line(text: &str, rewrite: fn(&str) -> String) -> String {
    text.lines().map(|line| rewrite(line) + "\n").collect()
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn without_marks(line: &str) -> String {
    match line.contains('▁') {
        true => line.replace(' ', "").replace('▁', " ").trim().into(),
        false => line.replace("@@ ", "").trim_end_matches("@@").into(),
    }
}

fn rejoined(text: &str) -> String {
    by_line(text, |line| {
        let mut joined = String::new();
        for token in line.split_whitespace() {
            let closes = token.chars().all(|mark| ".,;:!?%)]".contains(mark));
            if !(joined.is_empty() || closes || joined.ends_with(['(', '['])) {
                joined.push(' ');
            }
            joined.push_str(token);
        }
        joined
    })
}

#[component]
pub fn Warnings(scoring: Scoring, segment: RwSignal<usize>) -> impl IntoView {
    let input = scoring.input;
    // The input before the last fix, and after it.
    let undo = RwSignal::new(None::<(Input, Input)>);
    let apply = move |fix| {
        let (before, mut after) = (input.get(), input.get());
        match fix {
            Fix::Show(line) => {
                segment.set(line);
                return focus("working".into());
            }
            Fix::Set(flag, value) => after.settings.set(flag, value),
            Fix::Rewrite(slot, rewrite) => {
                let Text { text, name } = before.get(slot).cloned().unwrap_or_default();
                let mut rewritten = rewrite(&text);
                rewritten.truncate(
                    rewritten.len()
                        - usize::from(rewritten.ends_with('\n') && !text.ends_with(['\n', '\r'])),
                );
                let text = rewritten.into();
                after.set(slot, Text { text, name });
            }
            Fix::JoinLines => before
                .filled()
                .for_each(|(slot, it)| after.set(slot, Text::joined(&it.text))),
        }
        input.set(after.clone());
        undo.set(Some((before, after)));
        focus("undo".into());
    };
    let button = move |(label, fix): (String, Fix)| {
        view! { <button class="link" on:click=move |_| apply(fix)>{label}</button> }
    };

    let problem = move || {
        let (text, input) = (scoring.problem.get()?, input.read_untracked());
        let is_uneven = input.is_complete() && Corpus::of(&input).is_err();
        let with_returns = input
            .filled()
            .find(|(_, it)| it.text.contains('\r') && !it.text.contains('\n'));
        let fix = match with_returns {
            _ if !is_uneven => None,
            Some((slot, _)) => {
                let label = format!(
                    "Take the carriage returns in {} for line breaks",
                    slot.label()
                );
                Some((label, Fix::Rewrite(slot, with_line_feeds)))
            }
            None if input.filled().any(|(_, it)| it.text.len() > LIMIT) => None,
            None => Some(("Score each box as one segment".to_owned(), Fix::JoinLines)),
        };
        Some(view! { <p class="problem" role="alert">{text} " " {fix.map(button)}</p> })
    };
    let warnings = move || {
        scoring.with_bleu(|scored| {
            let settings = &scored.input.settings;
            let warning = |&(problem, slot, line): &(Problem, Slot, usize)| {
                // multi-bleu has no tokeniser to choose.
                let can_fix = !matches!(problem, Problem::Unspaced(_)) || !settings.get("tokenize").is_empty();
                let text = format!("{}, line {line}: {problem}.", slot.label());
                (text, can_fix.then(|| fix(problem, slot, line)))
            };
            let mut warnings = Vec::from_iter(scored.report.warnings.iter().map(warning));
            let is_short = scored.report.counts.orders().iter().any(|order| order.total == 0);
            if is_short && settings.is_sacrebleu() && settings.get("bleu-effective-order").is_empty() {
                let text = "For single sentences, sacreBLEU leaves out the orders that they are too short for.";
                let fix = ("Use the effective order".to_owned(), Fix::Set("bleu-effective-order", "1"));
                warnings.push((text.into(), Some(fix)));
            }
            let shown = |(text, fix): (String, Option<_>)| view! { <p class="remark">{text} " " {fix.map(button)}</p> };
            warnings.into_iter().map(shown).collect_view()
        })
    };
    let cannot_undo = move || {
        undo.read()
            .as_ref()
            .is_none_or(|(_, after)| *after != *input.read())
    };
    view! {
        {problem}
        {warnings}
        <button id="undo" class="link" hidden=cannot_undo on:click=move |_| undo.get().into_iter().for_each(|it| input.set(it.0))>
            "Undo the fix"
        </button>
    }
}
