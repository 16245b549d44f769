//! The names of the two languages, and the ways to change them.

use leptos::prelude::*;

use super::state::TranslateState;
use crate::as_sentence;
use crate::page::{format, once};
use crate::translation::{Direction, LanguageWarning};

#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    Source,
    Target,
}

impl Pane {
    /// The code of this pane's language, and of the other's.
    fn codes(self, direction: &Direction) -> (&str, &str) {
        match self {
            Self::Source => (&direction.from, &direction.to),
            Self::Target => (&direction.to, &direction.from),
        }
    }
}

/// The pane's language: a heading, or a choice if the model has several.
#[component]
pub fn Language(state: TranslateState, pane: Pane) -> impl IntoView {
    move || {
        let now = state.direction.get()?;
        let mut options = state.engines.cpu.directions.get();
        options.retain(|option| pane.codes(option).1 == pane.codes(&now).1);
        let name = |direction: &Direction| format::language(pane.codes(direction).0);
        if options.len() < 2 {
            return Some(view! { <h2>{name(&now)}</h2> }.into_any());
        }
        let option = |it: &Direction| view! { <option selected=*it == now>{name(it)}</option> };
        let shown = options.iter().map(option).collect_view();
        let label = if pane == Pane::Source {
            "Source language"
        } else {
            "Target language"
        };
        let choose = move |event| {
            let at = event_target::<web_sys::HtmlSelectElement>(&event).selected_index();
            state.set_direction(options.get(at as usize).cloned());
        };
        Some(view! { <select aria-label=label on:change=choose>{shown}</select> }.into_any())
    }
}

#[component]
pub fn Swap(state: TranslateState) -> impl IntoView {
    let is_one_way = move || state.reverse().is_none();
    view! {
        <button
            class="swap"
            aria-label="Swap the languages"
            title=move || if is_one_way() { "This model translates one way" } else { "Swap the languages" }
            disabled=is_one_way
            on:click=once(move || state.swap())
        >
            <svg viewBox="0 0 20 20" aria-hidden="true"><path d="M3 7h13l-3.500-3.500M17 13H4l3.500 3.500" /></svg>
        </button>
    }
}

/// Says so if the text seems not to be in the source language.
#[component]
pub fn Hint(state: TranslateState) -> impl IntoView {
    let hint = move || {
        if let LanguageWarning::Other(clause) = state.language_warning.get()? {
            return Some(as_sentence(clause).into_any());
        }
        let language = format::language(&state.direction.get()?.to);
        let advice = match state.reverse() {
            Some(_) => view! {
                <button class="link" on:click=move |_| state.set_direction(state.reverse())>
                    {format!("Translate from {language}")}
                </button>
            }
            .into_any(),
            None => "This model does not translate from it.".into_any(),
        };
        Some(view! { {format!("This looks like {language}. ")} {advice} }.into_any())
    };
    view! { <p id="hint" class="note" aria-live="polite">{hint}</p> }
}
