//! The source pane: the text, and a light on the words that the pointed word attended to.

use std::ops::Range;

use leptos::{html, prelude::*};

use super::document::Document;
use super::languages::{Hint, Language, Pane, Swap};
use super::state::TranslateState;
use crate::page::files::OpenButton;
use crate::page::format;
use crate::page::text_box::{LIMIT, TextBox};

/// A source word with a smaller share of the attention is not lit.
const FAINTEST: f32 = 0.08;
/// In bytes: how far past the last word the next is looked for.
const LOOK_AHEAD: usize = 40;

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
                <OpenButton open=move |file| document.open(file)>"Translate a text file"</OpenButton>
                <span class="counter" class:over=move || { length.get() > LIMIT }>
                    {move || format::count(length.get())} " / " {format::count(LIMIT)}
                </span>
            </div>
        </div>
    }
}

/// A text area cannot mark words, so an invisible copy of its text lies behind it.
#[component]
fn Highlights(state: TranslateState) -> impl IntoView {
    let lights = move || {
        let (place, output) = (state.pointed.get()?, state.output.read());
        let attention = &output.sentence(place)?.words.get(place.word)?.attention;
        let (source, line) = (state.source.read(), &output.lines[place.line]);
        let start: usize = source
            .split_inclusive('\n')
            .take(place.line)
            .map(str::len)
            .sum();
        let typed = source[start..].lines().next()?;
        if typed != line.job.as_ref()?.line {
            return None;
        }
        let mut sources = line.sentences.iter().map(|(_, sentence)| &sentence.source);
        let earlier: usize = sources.clone().take(place.sentence).map(Vec::len).sum();
        let spans = locate(typed, sources.by_ref().flatten());

        let (mut parts, mut done) = (Vec::new(), 0);
        for (span, &share) in spans[earlier..].iter().zip(attention) {
            if let Some(span) = span.as_ref().filter(|_| share >= FAINTEST) {
                let before = source[done..start + span.start].to_owned();
                let (word, style) = (
                    typed[span.clone()].to_owned(),
                    format!("--share: {share:.2}"),
                );
                parts.push(view! { {before} <mark style=style>{word}</mark> });
                done = start + span.end;
            }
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
    view! { <div class="lights" dir="auto" aria-hidden="true" node_ref=copy>{lights}</div> }
}

/// Where each of the model's `words` stands in `typed`. The model read them with their case and
/// quotation marks tidied, so some may not be found.
fn locate<'a>(typed: &str, words: impl Iterator<Item = &'a String>) -> Vec<Option<Range<usize>>> {
    let length_at = |start: usize, word: &str| {
        let mut rest = typed[start..].chars();
        let is_same = |wanted: char| {
            rest.next()
                .is_some_and(|found| found.to_lowercase().eq(wanted.to_lowercase()))
        };
        word.chars()
            .all(is_same)
            .then(|| typed.len() - start - rest.as_str().len())
    };
    let mut done = 0;
    let find = |word: &String| {
        let starts = typed[done..]
            .char_indices()
            .take_while(|(at, _)| *at <= LOOK_AHEAD);
        let mut starts = starts.map(|(at, _)| done + at);
        // A mark that is not there must not be found in place of a later one.
        let tries = if word.contains(char::is_alphanumeric) {
            usize::MAX
        } else {
            2
        };
        let span = starts
            .by_ref()
            .take(tries)
            .find_map(|at| Some(at..at + length_at(at, word)?))?;
        done = span.end;
        Some(span)
    };
    words.map(find).collect()
}
