//! The target pane: the translation, as words that can be pointed at and chosen anew.

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::KeyboardEvent;

use super::alternatives::Alternatives;
use super::document::Document;
use super::languages::{Language, Pane};
use super::live::{Line, WordPosition};
use super::state::TranslateState;
use crate::page::{files::CopyButton, focus, text_box::LIMIT};
use crate::protocol::Word;

/// A word that the model gives a lower probability is marked.
const UNSURE: f32 = 0.3;

impl WordPosition {
    /// The id of the word's element.
    pub fn id(self) -> String {
        format!("word-{}-{}-{}", self.line, self.sentence, self.word)
    }
}

#[component]
pub fn TargetPane(state: TranslateState, document: Document) -> impl IntoView {
    let output = state.output;
    let opened = RwSignal::new(None);
    // The words are one stop for the Tab key, and the arrows move between them.
    let visited = RwSignal::new(WordPosition::default());
    let stop = Memo::new(move |_| {
        let output = output.read();
        let visited = visited.get();
        output
            .places()
            .find(|place| *place == visited)
            .or_else(|| output.places().next())
    });
    let words = Words {
        state,
        opened,
        visited,
        stop,
    };
    let line = move |index: usize| {
        let line = Memo::new(move |_| output.read().lines.get(index).cloned().unwrap_or_default());
        view! { {(index > 0).then_some("\n")} {move || words.line(index, &line.get())} }
    };
    let is_empty = move || stop.get().is_none();
    view! {
        <div class="pane target">
            <div class="pane-head"><Language state pane=Pane::Target /></div>
            <output
                for="source"
                dir="auto"
                aria-label="Translation"
                aria-busy=move || (output.read().is_pending && state.failure.read().is_none()).to_string()
                lang=move || state.direction.get().map(|direction| direction.to)
            >
                <For each=move || 0..output.read().lines.len() key=|index| *index children=line />
            </output>
            <Alternatives state opened />
            <Problem state document />
            <div class="pane-foot" class:idle=is_empty>
                <p class="note">"Choose a word for others. " <span class="unsure">"Dotted"</span> " ones are unsure."</p>
                <button class="link" hidden=move || !has_choices(state) on:click=move |_| state.choices.write().clear()>
                    "Undo my choices"
                </button>
                <CopyButton label="Copy" text=move || output.read_untracked().text() />
            </div>
        </div>
    }
}

fn has_choices(state: TranslateState) -> bool {
    let output = state.output.read();
    let is_shown = |job| {
        output
            .lines
            .iter()
            .any(|line| line.job.as_ref() == Some(job))
    };
    state.choices.read().keys().any(|(job, _)| is_shown(job))
}

#[derive(Clone, Copy)]
struct Words {
    state: TranslateState,
    /// The word whose alternatives are shown.
    opened: RwSignal<Option<WordPosition>>,
    visited: RwSignal<WordPosition>,
    stop: Memo<Option<WordPosition>>,
}

impl Words {
    fn line(self, line: usize, text: &Arc<Line>) -> impl IntoView + use<> {
        let mut views = Vec::new();
        for (sentence, (gap, text)) in text.sentences.iter().enumerate() {
            for (word, text) in text.words.iter().enumerate() {
                let gap = if word == 0 { gap } else { "" };
                views.push(self.word(
                    WordPosition {
                        line,
                        sentence,
                        word,
                    },
                    gap,
                    text,
                ));
            }
        }
        views
    }

    fn word(self, place: WordPosition, gap: &str, word: &Word) -> impl IntoView + use<> {
        let pointed = self.state.pointed;
        let text = word.text.trim_start();
        let space = format!("{gap}{}", &word.text[..word.text.len() - text.len()]);
        let is_unsure = word.probability < UNSURE;
        let click = move |_| {
            // The end of selecting text is a click too.
            let selection = window().get_selection().ok().flatten();
            if selection.is_none_or(|selection| selection.is_collapsed()) {
                self.opened.set(Some(place));
            }
        };
        view! {
            // An empty text would be given a space.
            {(!space.is_empty()).then_some(space)}
            <span
                id=place.id()
                role="button"
                class="word"
                class:unsure=is_unsure
                class:pointed=move || pointed.get() == Some(place)
                title=format!("{:.0}% sure", 100.0 * word.probability)
                tabindex=move || if self.stop.get() == Some(place) { 0 } else { -1 }
                aria-expanded=move || (self.opened.get() == Some(place)).to_string()
                on:pointerenter=move |_| pointed.set(Some(place))
                on:pointerleave=move |_| pointed.set(self.opened.get())
                on:focus=move |_| {
                    self.visited.set(place);
                    pointed.set(Some(place));
                }
                on:blur=move |_| pointed.set(self.opened.get())
                on:click=click
                on:keydown=move |event| self.press(place, &event)
            >
                {text.to_owned()}
            </span>
        }
    }

    fn press(self, place: WordPosition, event: &KeyboardEvent) {
        let places = Vec::from_iter(self.state.output.read().places());
        let at = places.iter().position(|it| *it == place).unwrap_or(0);
        let next = match &*event.key() {
            "ArrowRight" | "ArrowDown" => places.get(at + 1),
            "ArrowLeft" | "ArrowUp" => places.get(at.wrapping_sub(1)),
            "Home" => places.first(),
            "End" => places.last(),
            "Enter" | " " => {
                self.opened.set(Some(place));
                None
            }
            _ => return,
        };
        event.prevent_default();
        next.inspect(|next| focus(next.id()));
    }
}

#[component]
fn Problem(state: TranslateState, document: Document) -> impl IntoView {
    let problem = Memo::new(move |_| {
        state
            .failure
            .get()
            .or_else(|| state.output.read().problem.clone())
    });
    move || {
        let problem = problem.get()?;
        let is_broken = state.failure.read().is_some();
        let is_long = state.source.read_untracked().chars().nth(LIMIT).is_some();
        let mend = move |_| match is_broken {
            true => state.catalog.reload(),
            false => document.translate("text.txt", state.source.get()),
        };
        let label = if is_broken {
            "Try again"
        } else {
            "Translate it as a file"
        };
        let button = (is_broken || is_long)
            .then(|| view! { <button class="link" on:click=mend>{label}</button> });
        Some(view! { <p class="problem" role="alert">{problem} " " {button}</p> })
    }
}
