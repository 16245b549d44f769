//! The scores to take away: as CSV, JSON, a link or a command.

use js_sys::JSON;
use leptos::prelude::*;
use serde::Serialize;
use wasm_bindgen::JsValue;

use super::live::{Scored, Scoring};
use crate::page::files::{CopyButton, save};
use crate::page::format;
use crate::scoring::{Group, Kind, Slot};

/// In bytes of text. Longer links are cut by much of the software that they would pass through.
const LONGEST_LINKED: usize = 20_000;

#[component]
pub fn TakeAway(scoring: Scoring) -> impl IntoView {
    let download = move |label: &'static str, name, media_type, write: fn(&Scored) -> String| {
        let click = move |_| _ = scoring.with(|scored| save(name, media_type, &write(scored)));
        view! { <button class="button" disabled=scoring.is_busy on:click=click>{label}</button> }
    };
    let fits = move || {
        scoring
            .input
            .read()
            .filled()
            .map(|(_, it)| it.text.len())
            .sum::<usize>()
            <= LONGEST_LINKED
    };
    let link = move || {
        let address = location().href().unwrap_or_default();
        let page = address.split('#').next().unwrap_or_default();
        format!("{page}{}", scoring.input.read_untracked().fragment())
    };
    let too_long = format!(
        "A link holds up to {} of text.",
        format::bytes(LONGEST_LINKED as f64)
    );
    let command = move || scoring.with_bleu(command).unwrap_or_default();
    let words = move || {
        let word = |(at, word): (usize, &str)| {
            view! { {(at > 0).then_some(" ")} <span>{word.to_owned()}</span> }
        };
        command().split(' ').enumerate().map(word).collect_view()
    };
    view! {
        <section class="part" hidden=move || scoring.with_bleu(|_| ()).is_none()>
            <h2>"Take it with you"</h2>
            <div class="row">
                {download("Download CSV", "scores.csv", "text/csv", csv)}
                {download("Download JSON", "scores.json", "application/json", json)}
                <span hidden=move || !fits()><CopyButton label="Copy a link to this input" text=link /></span>
                <span class="note" hidden=fits>{too_long}</span>
            </div>
            <div class="sheet command">
                <code id="command">{words}</code>
                <CopyButton label="Copy the command" text=command />
            </div>
        </section>
    }
}

/// The `bleuprint score` that gives the same numbers, for a POSIX shell.
fn command(scored: &Scored) -> String {
    let settings = &scored.input.settings;
    let files = |of_candidates: bool| {
        let texts = scored
            .input
            .filled()
            .filter(move |(slot, _)| matches!(slot, Slot::Candidate(_)) == of_candidates);
        texts.map(|(slot, text)| match &text.name {
            Some(name) if name.starts_with('-') => format!("./{name}"),
            Some(name) => name.clone(),
            None => slot.label().to_lowercase().replace(' ', "-") + ".txt",
        })
    };
    let mut words = Vec::from_iter(files(false).chain(["-i".into()]).chain(files(true)));
    let mut add = |more: &[&str]| words.extend(more.iter().map(|word| word.to_string()));
    if settings.is_sacrebleu() {
        add(&["-m", "bleu", "chrf", "ter"]);
    }
    for (field, value) in settings
        .changed()
        .filter(|(field, _)| field.group != Group::Significance)
    {
        add(&[&format!("--{}", field.flag)]);
        if !matches!(field.kind, Kind::Switch) {
            add(&[&value.replace(' ', "")]);
        }
    }

    let bleu = &scored.report.measures[0];
    let test = match (&bleu.interval, &bleu.difference) {
        (_, Some(_)) if settings.randomises() => Some("--paired-ar"),
        (_, Some(_)) => Some("--paired-bs"),
        (Some(_), _) => Some("--confidence"),
        _ => None,
    };
    let changed = |flag| {
        settings
            .changed()
            .find(|(field, _)| field.flag == flag)
            .map(|it| it.1.trim())
    };
    if let Some(test) = test {
        add(&[test]);
        if let Some(samples) =
            changed("samples").filter(|_| bleu.difference.is_some() || !settings.randomises())
        {
            add(&[&format!("{test}-n"), samples]);
        }
    }
    add(&["-w", "2", "-f", "text"]);
    let seed = test
        .and(changed("seed"))
        .map(|seed| format!("SACREBLEU_SEED={} ", quoted(seed)));
    let words = Vec::from_iter(words.iter().map(|word| quoted(word)));
    format!(
        "{}bleuprint score {}",
        seed.unwrap_or_default(),
        words.join(" ")
    )
}

fn quoted(word: &str) -> String {
    match word
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || "-_.,/".contains(it))
    {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// A row for each segment. The byte-order mark tells Excel that it is UTF-8.
fn csv(scored: &Scored) -> String {
    let (corpus, scores) = (scored.corpus(), &scored.report.segments);
    let candidates = Vec::from_iter((0..scores.len()).map(Slot::Candidate));
    let mut headings = vec!["Line".to_owned()];
    headings.extend(
        candidates
            .iter()
            .map(|slot| format!("BLEU of {}", slot.label())),
    );
    headings.extend(
        candidates
            .iter()
            .chain(&corpus.reference_slots)
            .map(|slot| slot.label()),
    );
    let mut csv = format!("\u{feff}{}\r\n", headings.join(","));
    for at in 0..corpus.segments() {
        let mut cells = vec![(at + 1).to_string()];
        cells.extend(scores.iter().map(|scores| format!("{:.2}", scores[at])));
        cells.extend(
            corpus
                .candidates
                .iter()
                .chain(&corpus.references)
                .map(|lines| cell(lines[at])),
        );
        csv += &(cells.join(",") + "\r\n");
    }
    csv
}

/// An apostrophe goes before what a spreadsheet would take for a formula, a number or a date.
fn cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_number = text.contains(char::is_numeric) && !text.contains(char::is_alphabetic);
    let guard = if is_formula || is_number { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

fn json(scored: &Scored) -> String {
    #[derive(Serialize)]
    struct Export<'a> {
        metrics: &'a [crate::scoring::Measure],
        segments: Vec<Segment<'a>>,
    }

    #[derive(Serialize)]
    struct Segment<'a> {
        line: usize,
        bleu: Vec<f64>,
        candidates: Vec<&'a str>,
        references: Vec<&'a str>,
    }

    let corpus = scored.corpus();
    let segment = |at: usize| Segment {
        line: at + 1,
        bleu: scored
            .report
            .segments
            .iter()
            .map(|scores| scores[at])
            .collect(),
        candidates: corpus.candidates.iter().map(|lines| lines[at]).collect(),
        references: corpus.references_of(at),
    };
    let export = Export {
        metrics: &scored.report.measures,
        segments: (0..corpus.segments()).map(segment).collect(),
    };
    let value = serde_wasm_bindgen::to_value(&export).expect("it is plain data");
    let text = JSON::stringify_with_replacer_and_space(&value, &JsValue::NULL, &2.into());
    text.expect("it has no cycle").into()
}
