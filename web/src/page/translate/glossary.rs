//! The box in which a glossary is typed or dropped.

use leptos::{prelude::*, task::spawn_local};
use web_sys::{DragEvent, File};

use super::state::TranslateState;
use crate::page::files::{OpenButton, dropped_files, read_text};
use crate::page::{focus, format, task::until, text_box::TextBox};
use crate::translation::{MAX_GLOSSARY_BYTES, ParsedGlossary};

fn too_large(what: &str) -> String {
    format!(
        "{what} is not used, as the page takes a glossary of up to {}. The command “bleuprint translate” takes larger ones.",
        format::bytes(MAX_GLOSSARY_BYTES as f64)
    )
}

#[component]
pub fn GlossaryBox(state: TranslateState) -> impl IntoView {
    let TranslateState {
        direction,
        glossaries,
        glossary,
        ..
    } = state;
    let text = Memo::new(move |_| {
        direction
            .get()
            .map(|it| glossaries.text(&it))
            .unwrap_or_default()
    });
    let unopened = RwSignal::new(Vec::new());
    let edit = move |text: String| {
        unopened.write().clear();
        if let Some(direction) = direction.get_untracked() {
            glossaries.set(direction, text);
        }
    };
    let add = async move |file: File| {
        if file.size() > 2.0 * MAX_GLOSSARY_BYTES as f64 {
            return Err(too_large(&file.name()));
        }
        let new = read_text(&file).await?;
        let direction = until(move || direction.get()).await;
        let old = untrack(|| glossaries.text(&direction));
        let joined = ParsedGlossary::joined(&old, &new, &direction);
        if joined.len() > MAX_GLOSSARY_BYTES {
            return Err(too_large(&file.name()));
        }
        // Into an empty box a file goes as it is, and shows its own faults there.
        let problem = ParsedGlossary::read(&new, &direction)
            .problem
            .filter(|_| joined != new);
        glossaries.set(direction, joined);
        problem.map_or(Ok(()), |problem| Err(format!("{}: {problem}", file.name())))
    };
    let open = move |files: Vec<File>| {
        unopened.write().clear();
        spawn_local(async move {
            for file in files {
                let problem = add(file).await.err();
                unopened.write().extend(problem);
            }
        });
    };
    let take_drop = move |event: DragEvent| {
        // Anywhere else a file is one to translate.
        event.stop_propagation();
        focus("glossary".into());
        open(dropped_files(&event));
    };
    let problems = move || {
        let mut problems = unopened.get();
        problems.extend((text.read().len() > MAX_GLOSSARY_BYTES).then(|| too_large("This")));
        problems.extend(glossary.read().problem.clone());
        let unsaved = "The browser will not keep this glossary over a reload.";
        problems.extend((!glossaries.is_saved()).then(|| unsaved.into()));
        problems
            .into_iter()
            .map(|text| view! { <p class="remark">{text}</p> })
            .collect_view()
    };
    let count = move || match glossary.read().terms.len() {
        0 => String::new(),
        1 => " (1 term in use)".to_owned(),
        count => format!(" ({} terms in use)", format::count(count)),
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
                    {explanation} "Type them, drop a CSV, TSV or TBX file here, or "
                    <OpenButton open>"choose a glossary file"</OpenButton> "."
                </p>
                <TextBox
                    text
                    attr:id="glossary"
                    edit
                    attr:aria-label="Glossary"
                    attr:placeholder="term = translation"
                />
                <div aria-live="polite">{problems}</div>
            </div>
        </details>
    }
}
