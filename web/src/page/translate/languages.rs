//! The names of the two languages, and the ways to change them.

use leptos::prelude::*;

use super::models::Adding;
use super::state::TranslateState;
use crate::as_sentence;
use crate::page::{ListOption, choices, format, once};
use crate::translation::{LanguagePair, LanguageWarning};

#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    Source,
    Target,
}

impl Pane {
    fn code(self, direction: &LanguagePair) -> &str {
        match self {
            Self::Source => &direction.from,
            Self::Target => &direction.to,
        }
    }

    /// For each language that this pane can have, the direction that choosing it leads to. A new
    /// source keeps the target if it can, and else takes the old source for it.
    fn options(self, mut all: Vec<LanguagePair>, now: &LanguagePair) -> Vec<LanguagePair> {
        all.retain(|it| self == Self::Source || it.from == now.from);
        all.sort_by_cached_key(|it| {
            let code = self.code(it).to_owned();
            (
                format::language(&code),
                code,
                it.to != now.to,
                it.to != now.from,
            )
        });
        all.dedup_by(|a, b| self.code(a) == self.code(b));
        all
    }
}

/// Translates in `direction`, once the user has agreed to any published model that it takes.
pub fn choose(state: TranslateState, adding: Adding, direction: LanguagePair) {
    match untrack(|| state.download_for(&direction)) {
        Some(published) => adding.offer(published, Some(direction)),
        None => state.set_direction(Some(direction)),
    }
}

/// The pane's language: a heading, or a choice if the models on offer have several.
#[component]
pub fn Language(state: TranslateState, adding: Adding, pane: Pane) -> impl IntoView {
    let options = Memo::new(move |_| {
        let Some(now) = state.direction.get() else {
            return Vec::new();
        };
        let mut all = state.catalog.reach();
        all.extend(state.engines.cpu.directions.get());
        all.push(now.clone());
        pane.options(all, &now)
    });
    let now = move || Some(pane.code(state.direction.read().as_ref()?).to_owned());
    let option = move |direction: LanguagePair| {
        let code = pane.code(&direction).to_owned();
        let mut name = format::language(&code);
        if let Some(published) = state.download_for(&direction) {
            name += &format!(" · {} download", format::bytes(published.bytes));
        }
        ListOption {
            is_chosen: Some(&code) == now().as_ref(),
            value: code,
            label: name,
        }
    };
    let change = move |event| {
        let select: web_sys::HtmlSelectElement = event_target(&event);
        let chosen = options
            .get()
            .into_iter()
            .nth(select.selected_index() as usize);
        // It shows the language that is in use, which changes only if no download is needed.
        select.set_value(&now().unwrap_or_default());
        if let Some(direction) = chosen {
            choose(state, adding, direction);
        }
    };
    let label = match pane {
        Pane::Source => "Source language",
        Pane::Target => "Target language",
    };
    // The select is kept while its options change, and so keeps the keyboard.
    let has_choice = Memo::new(move |_| options.read().len() > 1);
    move || match has_choice.get() {
        true => view! {
            <select aria-label=label on:change=change>
                {choices(move || options.get().into_iter().map(option).collect())}
            </select>
        }
        .into_any(),
        false => now()
            .map(|code| view! { <h2>{format::language(&code)}</h2> })
            .into_any(),
    }
}

#[component]
pub fn Swap(state: TranslateState) -> impl IntoView {
    let is_one_way = move || state.reverse().is_none();
    view! {
        <button
            class="swap"
            aria-label="Swap the languages"
            title=move || if is_one_way() { "No model translates the other way" } else { "Swap the languages" }
            disabled=is_one_way
            on:click=once(move || state.swap())
        >
            <svg viewBox="0 0 20 20" aria-hidden="true"><path d="M3 7h13l-3.500-3.500M17 13H4l3.500 3.500" /></svg>
        </button>
    }
}

/// Says so if the text seems not to be in the source language, or has turned the direction round.
#[component]
pub fn Hint(state: TranslateState) -> impl IntoView {
    let hint = move || {
        if state.has_turned() {
            let language = format::language(&state.direction.get()?.from);
            return Some(
                format!("This is {language}, so the languages have changed places.").into_any(),
            );
        }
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
            None => "No model here translates from it.".into_any(),
        };
        Some(view! { {format!("This looks like {language}. ")} {advice} }.into_any())
    };
    view! { <p id="hint" class="note" class:quiet=move || state.has_turned() aria-live="polite">{hint}</p> }
}
