//! The source pane: the text, with highlights on the words that the pointed word attended to.

use leptos::prelude::*;

use super::document::Documents;
use super::languages::{Hint, Language, Pane, Swap};
use super::models::Adding;
use super::state::TranslateState;
use crate::page::files::OpenButton;
use crate::page::format;
use crate::page::text_box::{LIMIT, TextBox};
use crate::translation::Highlight;

/// The smallest share of the attention that is highlighted.
const FAINTEST: f32 = 0.08;

#[component]
pub fn SourcePane(state: TranslateState, documents: Documents, adding: Adding) -> impl IntoView {
    let source = state.source;
    let length = Memo::new(move |_| source.read().chars().count());
    let is_long = move || length.get() > LIMIT;
    view! {
        <div class="pane">
            <div class="pane-head"><Language state adding pane=Pane::Source /><Swap state /></div>
            <div class="lit" class:long=is_long>
                <Show when=move || !is_long()><Highlights state /></Show>
                <TextBox
                    text=source
                    edit=move |text| state.draft.edit(|input| input.source = text)
                    attr:id="source"
                    attr:aria-label="Source text"
                    attr:placeholder="Type or paste text, or drop a file"
                    attr:lang=move || state.direction.get().map(|direction| direction.from)
                />
            </div>
            <Hint state />
            <div class="pane-foot">
                <OpenButton open=move |files| documents.open(adding.open_files(files))>"Translate a file"</OpenButton>
                {state.draft.buttons()}
                <span class="counter" class:over=is_long hidden=move || { 2 * length.get() < LIMIT }>
                    {move || format::count(length.get())} " / " {format::count(LIMIT)}
                </span>
            </div>
        </div>
    }
}

/// The highlights, on an invisible copy of the text behind the text area, which cannot mark words.
/// The copy also gives the text area its height, so that the two never scroll apart.
#[component]
fn Highlights(state: TranslateState) -> impl IntoView {
    let marked = move || {
        let position = state.pointed.get()?;
        let source = state.source.read();
        let highlights = state.output.read().highlights(&source, position)?;
        let mut parts = Vec::new();
        let mut done = 0;
        for Highlight { bytes, share } in highlights.into_iter().filter(|it| it.share >= FAINTEST) {
            let before = source[done..bytes.start].to_owned();
            let word = source[bytes.clone()].to_owned();
            parts.push(view! { {before} <mark style=format!("--share: {share:.2}")>{word}</mark> });
            done = bytes.end;
        }
        Some(view! { {parts} {source[done..].to_owned()} })
    };
    let copy = move || marked().map_or_else(|| state.source.get().into_any(), IntoAny::into_any);
    view! { <div class="highlights" dir="auto" aria-hidden="true">{copy}</div> }
}
