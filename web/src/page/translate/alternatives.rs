//! The menu of other ways to go on from a word. Each is a whole sentence, so choosing is instant.

use leptos::{ev, html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::state::TranslateState;
use crate::page::focus;
use crate::translation::{Rewording, Sentence, Word, WordPosition};

/// How many words of each alternative are shown.
const PREVIEW: usize = 6;

/// The first of `words`, and the few that follow it.
fn preview(words: &[Word]) -> [String; 2] {
    let after = words
        .iter()
        .take(PREVIEW)
        .skip(1)
        .map(|word| word.before.clone() + &word.text);
    let more = if words.len() > PREVIEW { " …" } else { "" };
    let first = words.first().map(|word| word.text.clone());
    [first.unwrap_or_default(), String::from_iter(after) + more]
}

#[component]
pub fn Alternatives(
    state: TranslateState,
    opened: RwSignal<Option<WordPosition>>,
) -> impl IntoView {
    let asked = Memo::new(move |_| {
        let position = opened.get()?;
        let output = state.output.read();
        let sentence = output.sentence(position)?;
        let word = sentence.words.get(position.word)?;
        Some(Rewording {
            job: output.lines[position.line].job.clone()?,
            sentence: position.sentence,
            segment: word.segment,
            tokens: sentence.tokens_around(word)?.clone(),
            at: word.token,
        })
    });
    Effect::new(move || {
        if let (Some(engine), Some(asked)) = (state.engines.active(), asked.get()) {
            engine.reword(asked);
        }
    });
    let found = Memo::new(move |_| {
        let others = state.engines.active()?.rewordings(asked.read().as_ref()?)?;
        let now = state.output.read().sentence(opened.get()?)?.clone();
        let mut previews = vec![preview(
            &now.words[opened.get()?.word.min(now.words.len())..],
        )];
        let shown = others
            .into_iter()
            .filter(|other| other.text().trim() != now.text().trim())
            .filter_map(|other| {
                let preview = preview(other.words_unlike(&now));
                let is_new = !previews.contains(&preview);
                previews.push(preview.clone());
                is_new.then_some((preview, other))
            });
        Some(Vec::from_iter(shown))
    });

    let close = move || {
        opened.set(None);
        state.pointed.set(None);
    };
    Effect::new(move || {
        state.source.track();
        state.direction.track();
        state.catalog.chosen.track();
        close();
    });
    window_event_listener(ev::pointerdown, move |event| {
        let menu = event_target::<Element>(&event).closest(".alternatives");
        if opened.get_untracked().is_some() && !matches!(menu, Ok(Some(_))) {
            close();
        }
    });

    move || {
        let position = opened.get()?;
        let word: HtmlElement = document()
            .get_element_by_id(&position.id())?
            .unchecked_into();
        let left = word.offset_left();
        let top = word.offset_top() + word.offset_height();
        let leave = move || {
            close();
            focus(position.id());
        };
        let choice = move |(at, ([first, after], other)): (usize, ([String; 2], Sentence))| {
            let choose = move |_| {
                let output = state.output.get_untracked();
                let line = output.lines.get(position.line);
                if let Some(key) = line.and_then(|line| line.keys.get(position.sentence)) {
                    let draft = state.draft;
                    draft.edit(|input| input.choices.choose(key, other.clone(), output.keys()));
                }
                leave();
            };
            view! { <button id=format!("alternative-{at}") on:click=choose><b>{first}</b>{after}</button> }
        };
        let choices = move || match found.get() {
            None => view! { <p class="note">"Looking for other words…"</p> }.into_any(),
            Some(others) if others.is_empty() => {
                view! { <p class="note">"The model sees no other way here."</p> }.into_any()
            }
            Some(others) => {
                focus("alternative-0".into());
                others
                    .into_iter()
                    .enumerate()
                    .map(choice)
                    .collect_view()
                    .into_any()
            }
        };
        let press = move |event: KeyboardEvent| {
            let here: Element = event_target(&event);
            let next = match &*event.key() {
                "ArrowDown" => here.next_element_sibling(),
                "ArrowUp" => here.previous_element_sibling(),
                "Escape" | "Tab" => {
                    leave();
                    None
                }
                _ => return,
            };
            event.prevent_default();
            next.filter(|next| next.tag_name() == "BUTTON")
                .inspect(|next| focus(next.id()));
        };
        let menu = NodeRef::<html::Div>::new();
        menu.on_load(|menu| _ = menu.focus());
        Some(view! {
            <div
                class="alternatives"
                role="group"
                aria-label="Alternatives"
                tabindex="-1"
                style=format!("--left: {left}px; top: {top}px")
                node_ref=menu
                on:keydown=press
            >
                {choices}
            </div>
        })
    }
}
