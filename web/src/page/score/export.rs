//! The scores to take away: as CSV, JSON, a link or a command.

use js_sys::JSON;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use super::link;
use super::live::Scoring;
use crate::page::files::{CopyButton, save};
use crate::page::{Fold, format};
use crate::scoring::{SavedFile, Scored};

/// The most bytes of text in a link. Much of the software that a link passes through cuts longer ones.
const LONGEST_LINKED: usize = 20_000;

#[component]
pub fn Export(scoring: Scoring) -> impl IntoView {
    let download = move |label: &'static str, name, media_type, write: fn(&Scored) -> String| {
        let click =
            move |_| _ = scoring.with(|scored| save(name, media_type, &write(scored).into()));
        view! { <button class="button" disabled=scoring.is_busy on:click=click>{label}</button> }
    };
    let fits = move || scoring.draft.present.read().bytes() <= LONGEST_LINKED;
    let link = move || {
        let address = location().href().unwrap_or_default();
        let page = address.split('#').next().unwrap_or_default();
        let fragment = link::fragment(&scoring.draft.present.read_untracked());
        Some(format!("{page}{fragment}"))
    };
    let too_long = format!(
        "A link holds up to {} of text.",
        format::bytes(LONGEST_LINKED as f64)
    );
    let command = move || scoring.with_bleu(Scored::command).unwrap_or_default();
    let words = move || {
        let word = |(at, word): (usize, &str)| {
            view! { {(at > 0).then_some(" ")} <span>{word.to_owned()}</span> }
        };
        command().split(' ').enumerate().map(word).collect_view()
    };
    let file = |SavedFile { name, content }| {
        let label = format!("Save {name}");
        let click = move |_| save(&name, "text/plain", &content.as_str().into());
        view! { <button class="link" on:click=click>{label}</button> }
    };
    let files =
        move || {
            let files = scoring.with_bleu(Scored::files_to_save)?;
            (!files.is_empty()).then(|| view! {
            <p id="command-files" class="row note">
                "The command needs these files:" {files.into_iter().map(file).collect_view()}
            </p>
        })
        };
    view! {
        <div hidden=move || scoring.with_bleu(|_| ()).is_none()><Fold title="Take it with you">
            <div class="row">
                {download("Download CSV", "scores.csv", "text/csv", Scored::to_csv)}
                {download("Download JSON", "scores.json", "application/json", json)}
                <span hidden=move || !fits()><CopyButton label="Copy a link to this input" text=link /></span>
                <span class="note" hidden=fits>{too_long}</span>
            </div>
            <div class="sheet command">
                <code id="command">{words}</code>
                <CopyButton label="Copy the command" text=move || (!scoring.is_busy.get()).then(command) />
            </div>
            {files}
        </Fold></div>
    }
}

fn json(scored: &Scored) -> String {
    let value = serde_wasm_bindgen::to_value(&scored.to_json()).expect("it is plain data");
    let text = JSON::stringify_with_replacer_and_space(&value, &JsValue::NULL, &2.into());
    text.expect("it has no cycle").into()
}
