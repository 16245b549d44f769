//! The user's glossaries, one for each direction. They are data and not input: Undo and "Clear"
//! leave them alone, and all tabs share them.

use std::collections::HashMap;

use leptos::{ev, prelude::*};
use serde::Deserialize;

use crate::page::storage;
use crate::translation::{LanguagePair, MAX_GLOSSARY_BYTES, ParsedGlossary};

#[derive(Clone, Copy)]
pub struct Glossaries {
    /// The texts that the browser would not store. It is notified of every change.
    unsaved: RwSignal<HashMap<LanguagePair, String>>,
}

fn name(direction: &LanguagePair) -> String {
    format!("{}{} {}", storage::GLOSSARY, direction.from, direction.to)
}

impl Glossaries {
    pub fn new() -> Self {
        let unsaved = RwSignal::default();
        window_event_listener(ev::storage, move |_| unsaved.notify());
        Self { unsaved }
    }

    /// Stores by themselves the glossaries of page input 1, which had them inside it.
    pub fn take_over_from_input() {
        #[derive(Deserialize)]
        struct History {
            present: Input,
        }
        #[derive(Deserialize)]
        struct Input {
            glossaries: Vec<(LanguagePair, String)>,
        }
        let stored = storage::load::<History>("translate");
        for (direction, text) in stored.into_iter().flat_map(|it| it.present.glossaries) {
            if storage::load::<String>(&name(&direction)).is_none() {
                storage::save(&name(&direction), &text);
            }
        }
    }

    pub fn text(self, direction: &LanguagePair) -> String {
        let unsaved = self.unsaved.read().get(direction).cloned();
        unsaved
            .or_else(|| storage::load(&name(direction)))
            .unwrap_or_default()
    }

    pub fn read(self, direction: &LanguagePair) -> ParsedGlossary {
        match self.text(direction) {
            text if text.len() <= MAX_GLOSSARY_BYTES => ParsedGlossary::read(&text, direction),
            _ => ParsedGlossary::default(),
        }
    }

    pub fn set(self, direction: LanguagePair, text: String) {
        match storage::save(&name(&direction), &text) {
            true => self.unsaved.write().remove(&direction),
            false => self.unsaved.write().insert(direction, text),
        };
    }

    pub fn is_saved(self) -> bool {
        self.unsaved.read().is_empty()
    }
}
