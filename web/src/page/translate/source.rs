//! The source pane: the text, with highlights on the words that the pointed word attended to.

use leptos::{html, prelude::*};

use super::document::Document;
use super::languages::{Hint, Language, Pane, Swap};
use super::state::TranslateState;
use crate::page::files::OpenButton;
use crate::page::format;
use crate::page::text_box::{LIMIT, TextBox};
use crate::translation::Highlight;

/// The smallest share of the attention that is highlighted.
const FAINTEST: f32 = 0.08;

#[component]
pub fn SourcePane(state: TranslateState, document: Document) -> impl IntoView {
    let source = state.source;
    let length = Memo::new(move |_| source.read().chars().count());
    view! {
        <div class="pane">
            <div class="pane-head"><Language state pane=Pane::Source /><Swap state /></div>
            <div class="lit">
                <Highlights state />
                <TextBox
                    text=source
                    edit=move |text| source.set(text)
                    attr:id="source"
                    attr:aria-label="Source text"
                    attr:placeholder="Type or paste text, or drop a file"
                    attr:lang=move || state.direction.get().map(|direction| direction.from)
                />
            </div>
            <Hint state />
            <div class="pane-foot">
                <OpenButton open=move |file| document.open(file)>"Translate a file"</OpenButton>
                <span class="counter" class:over=move || { length.get() > LIMIT }>
                    {move || format::count(length.get())} " / " {format::count(LIMIT)}
                </span>
            </div>
        </div>
    }
}

/// The highlights, on an invisible copy of the text behind the text area, which cannot mark words.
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
    let copy = NodeRef::<html::Div>::new();
    Effect::new(move || {
        state.pointed.track();
        let (Some(copy), Some(area)) = (copy.get(), document().get_element_by_id("source")) else {
            return;
        };
        // The text area may have a scroll bar, and be scrolled.
        let style = format!(
            "width: {}px; top: -{}px",
            area.client_width(),
            area.scroll_top()
        );
        _ = copy.set_attribute("style", &style);
    });
    view! { <div class="highlights" dir="auto" aria-hidden="true" node_ref=copy>{marked}</div> }
}
