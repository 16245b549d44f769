//! The menu of other ways to go on from a word. Each is a whole sentence, so choosing is instant.

use leptos::{ev, html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::state::TranslateState;
use crate::page::focus;
use crate::translation::{Rewording, Sentence, Word, WordPosition};

/// How many words of each alternative are shown.
const PREVIEW: usize = 6;

#[component]
pub fn Alternatives(
    state: TranslateState,
    opened: RwSignal<Option<WordPosition>>,
) -> impl IntoView {
    let asked = Memo::new(move |_| {
        let position = opened.get()?;
        let output = state.output.read();
        let sentence = output.sentence(position)?;
        Some(Rewording {
            job: output.lines[position.line].job.clone()?,
            sentence: position.sentence,
            tokens: sentence.tokens.clone(),
            at: sentence.words.get(position.word)?.token,
        })
    });
    Effect::new(move || {
        if let (Some(engine), Some(asked)) = (state.engines.active(), asked.get()) {
            engine.reword(asked);
        }
    });
    let found = Memo::new(move |_| state.engines.active()?.rewordings(asked.read().as_ref()?));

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
        let choice = move |(at, other): (usize, Sentence)| {
            let changed = asked.read().as_ref()?.at;
            let rest = &other.words[other.words.partition_point(|word| word.token < changed)..];
            let (first, after) = rest[..rest.len().min(PREVIEW)].split_first()?;
            let with_gap = |word: &Word| word.before.clone() + &word.text;
            let mut after = String::from_iter(after.iter().map(with_gap));
            after += if rest.len() > PREVIEW { " …" } else { "" };
            let percent = match 100.0 * first.probability {
                ..1.0 => "<1%".to_owned(),
                percent => format!("{percent:.0}%"),
            };
            let first = first.text.clone();
            let choose = move |_| {
                let output = state.output.get_untracked();
                let line = output.lines.get(position.line);
                if let Some(key) = line.and_then(|line| line.keys.get(position.sentence)) {
                    let draft = state.draft;
                    draft.edit(|input| input.choices.choose(key, other.clone(), output.keys()));
                }
                leave();
            };
            Some(view! {
                <button id=format!("alternative-{at}") on:click=choose>
                    <span><b>{first}</b>{after}</span> <small>{percent}</small>
                </button>
            })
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
