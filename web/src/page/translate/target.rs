//! The target pane: the translation, as words that can be pointed at and chosen anew.

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::KeyboardEvent;

use super::alternatives::Alternatives;
use super::confidence::ConfidenceNote;
use super::document::Documents;
use super::languages::{Language, Pane};
use super::models::Adding;
use super::state::TranslateState;
use super::status::Download;
use crate::as_sentence;
use crate::page::{files::CopyButton, focus, text_box::LIMIT};
use crate::translation::{Choices, Confidence, OutputLine, Word, WordPosition};

/// The probability below which a word is marked as unsure.
const UNSURE: f32 = 0.3;

impl WordPosition {
    /// The id of the word's element.
    pub fn id(self) -> String {
        format!("word-{}-{}-{}", self.line, self.sentence, self.word)
    }
}

#[component]
pub fn TargetPane(state: TranslateState, documents: Documents, adding: Adding) -> impl IntoView {
    let output = state.output;
    let opened = RwSignal::new(None);
    // The words are one stop for the Tab key, and the arrows move between them.
    let visited = RwSignal::new(WordPosition::default());
    let stop = Memo::new(move |_| {
        let output = output.read();
        let visited = visited.get();
        output
            .positions()
            .find(|position| *position == visited)
            .or_else(|| output.positions().next())
    });
    let words = WordsView {
        state,
        opened,
        visited,
        stop,
    };
    let line = move |index: usize| {
        let line = Memo::new(move |_| output.read().lines.get(index).cloned().unwrap_or_default());
        view! { {(index > 0).then_some("\n")} {move || words.line(index, &line.get())} }
    };
    let clauses = Memo::new(move |_| output.read().warnings.clauses("line"));
    let warning = |clause| view! { <p class="remark">{as_sentence(clause)}</p> };
    let warnings = move || clauses.get().into_iter().map(warning).collect_view();
    let drop_choices = move |_| {
        state
            .draft
            .act("the reset", |input| input.choices = Choices::default())
    };
    let whole_text = move || Some(state.settled_output()?.text());
    let has_unsure = move || {
        let output = output.read();
        let sentences = output.lines.iter().flat_map(|line| &line.sentences);
        sentences
            .flat_map(|it| &it.words)
            .any(|word| word.probability < UNSURE)
    };
    let is_empty = move || stop.get().is_none();
    view! {
        <div class="pane target">
            <div class="pane-head"><Language state adding pane=Pane::Target /><ConfidenceNote state /></div>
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
            <Problem state documents />
            <Download state />
            <div id="warnings" aria-live="polite">{warnings}</div>
            <div class="pane-foot" class:idle=is_empty>
                <p class="note">
                    "Click a word to reword it."
                    <span hidden=move || !has_unsure()>" " <span class="unsure">"Dotted"</span> " words may be wrong."</span>
                </p>
                <button class="link" hidden=move || !has_choices(state) on:click=drop_choices>
                    "Undo my choices"
                </button>
                <CopyButton label="Copy" text=whole_text />
            </div>
        </div>
    }
}

/// Nothing for an empty text, which Leptos would render as a space.
fn text_node(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn has_choices(state: TranslateState) -> bool {
    let choices = state.choices.read();
    state.output.read().keys().any(|key| choices.has(key))
}

#[derive(Clone, Copy)]
struct WordsView {
    state: TranslateState,
    /// The word whose alternatives are shown.
    opened: RwSignal<Option<WordPosition>>,
    visited: RwSignal<WordPosition>,
    stop: Memo<Option<WordPosition>>,
}

impl WordsView {
    fn line(self, line: usize, text: &Arc<OutputLine>) -> impl IntoView + use<> {
        let mut views = Vec::new();
        for (sentence, text) in text.sentences.iter().enumerate() {
            let word = |(word, text)| {
                let position = WordPosition {
                    line,
                    sentence,
                    word,
                };
                self.word(position, text)
            };
            let words = text.words.iter().enumerate().map(word).collect_view();
            let is_doubtful = text.confidence() == Some(Confidence::Low);
            views.push(
                view! { <span class:doubtful=is_doubtful>{words}</span> {text_node(&text.after)} },
            );
        }
        views
    }

    fn word(self, position: WordPosition, word: &Word) -> impl IntoView + use<> {
        let pointed = self.state.pointed;
        let is_unsure = word.probability < UNSURE;
        let click = move |_| {
            // The end of selecting text is a click too.
            let selection = window().get_selection().ok().flatten();
            if selection.is_none_or(|selection| selection.is_collapsed()) {
                self.opened.set(Some(position));
            }
        };
        view! {
            {text_node(&word.before)}
            <span
                id=position.id()
                role="button"
                class="word"
                class:unsure=is_unsure
                class:pointed=move || pointed.get() == Some(position)
                title=format!("{:.0}% sure", 100.0 * word.probability)
                tabindex=move || if self.stop.get() == Some(position) { 0 } else { -1 }
                aria-expanded=move || (self.opened.get() == Some(position)).to_string()
                on:pointerenter=move |_| pointed.set(Some(position))
                on:pointerleave=move |_| pointed.set(self.opened.get())
                on:focus=move |_| {
                    self.visited.set(position);
                    pointed.set(Some(position));
                }
                on:blur=move |_| pointed.set(self.opened.get())
                on:click=click
                on:keydown=move |event| self.press(position, &event)
            >
                {word.text.clone()}
            </span>
        }
    }

    fn press(self, position: WordPosition, event: &KeyboardEvent) {
        let positions = Vec::from_iter(self.state.output.read().positions());
        let at = positions.iter().position(|it| *it == position).unwrap_or(0);
        let next = match &*event.key() {
            "ArrowRight" | "ArrowDown" => positions.get(at + 1),
            "ArrowLeft" | "ArrowUp" => positions.get(at.wrapping_sub(1)),
            "Home" => positions.first(),
            "End" => positions.last(),
            "Enter" | " " => {
                self.opened.set(Some(position));
                None
            }
            _ => return,
        };
        event.prevent_default();
        next.inspect(|next| focus(next.id()));
    }
}

#[component]
fn Problem(state: TranslateState, documents: Documents) -> impl IntoView {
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
            false => documents.translate(
                "text.txt".into(),
                std::future::ready(Ok(state.source.read().as_bytes().into())),
            ),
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
