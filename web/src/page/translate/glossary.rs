//! The box in which a glossary is typed or dropped.

use leptos::{prelude::*, task::spawn_local};
use web_sys::{DragEvent, File};

use super::state::TranslateState;
use crate::page::files::{OpenButton, dropped_files, read_text};
use crate::page::{format, text_box::TextBox};
use crate::translation::MAX_GLOSSARY_BYTES;

fn too_large(what: &str) -> String {
    format!(
        "{what} is not used, as the page takes a glossary of up to {}. The command “bleuprint translate” takes larger ones.",
        format::bytes(MAX_GLOSSARY_BYTES as f64)
    )
}

#[component]
pub fn GlossaryBox(state: TranslateState) -> impl IntoView {
    let TranslateState {
        draft,
        direction,
        glossary,
        glossary_text,
        ..
    } = state;
    let unopened = RwSignal::new(None);
    let edit = move |text: String| {
        unopened.set(None);
        if let Some(direction) = direction.get_untracked() {
            draft.edit(|input| input.set_glossary(direction, &text));
        }
    };
    let open = move |file: File| {
        spawn_local(async move {
            let text = match file.size() <= MAX_GLOSSARY_BYTES as f64 {
                true => read_text(&file).await,
                false => Err(too_large(&file.name())),
            };
            unopened.set(text.clone().err());
            if let (Ok(text), Some(direction)) = (text, direction.get_untracked()) {
                draft.act("the glossary", |input| input.set_glossary(direction, &text));
            }
        });
    };
    let take_drop = move |event: DragEvent| {
        // Anywhere else a file is one to translate.
        event.stop_propagation();
        dropped_files(&event).into_iter().take(1).for_each(open);
    };
    let problem = move || {
        let is_too_large = glossary_text.read().len() > MAX_GLOSSARY_BYTES;
        let problem = (unopened.get())
            .or_else(|| is_too_large.then(|| too_large("This")))
            .or_else(|| glossary.read().problem.clone())?;
        Some(view! { <p class="remark">{problem}</p> })
    };
    let count = move || match glossary.read().terms.len() {
        0 => String::new(),
        1 => " (1 term)".to_owned(),
        count => format!(" ({} terms)", format::count(count)),
    };
    let explanation = move || {
        let direction = direction.get()?;
        let [from, to] = [&direction.from, &direction.to].map(|code| format::language(code));
        Some(format!(
            "On each line a term in {from}, and what it must be in {to}. "
        ))
    };
    view! {
        <details id="terms" hidden=move || direction.read().is_none() on:drop=take_drop>
            <summary>"Use terms of your own" {count}</summary>
            <div class="field">
                <p class="note">
                    {explanation} "Type them, drop a CSV or TSV file here, or "
                    <OpenButton open>"choose a glossary file"</OpenButton> "."
                </p>
                <TextBox
                    text=Signal::derive(move || glossary_text.read().to_string())
                    edit
                    attr:aria-label="Glossary"
                    attr:placeholder="term = translation"
                />
                <div aria-live="polite">{problem}</div>
            </div>
        </details>
    }
}
