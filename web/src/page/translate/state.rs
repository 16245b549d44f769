//! The state that the parts of the Translate view share.

use leptos::prelude::*;

use super::engines::Engines;
use super::live;
use super::models::Catalog;
use crate::translation::{Choices, Direction, LanguageWarning, Output, WordPosition};

#[derive(Clone, Copy)]
pub struct TranslateState {
    pub source: RwSignal<String>,
    pub catalog: Catalog,
    pub engines: Engines,
    /// The direction that the user last asked for, which holds in any model that has it.
    pub wanted: RwSignal<Option<Direction>>,
    pub direction: Memo<Option<Direction>>,
    pub choices: RwSignal<Choices>,
    pub output: Memo<Output>,
    /// The doubt, if any, that the source is in its language.
    pub language_warning: Memo<Option<LanguageWarning>>,
    /// The word under the pointer or the keyboard.
    pub pointed: RwSignal<Option<WordPosition>>,
    /// Why no text can be translated: the model did not arrive, or the CPU engine stopped.
    pub failure: Memo<Option<String>>,
}

impl TranslateState {
    pub fn new() -> Self {
        let source = RwSignal::<String>::default();
        let catalog = Catalog::open();
        let engines = Engines::new(catalog);
        let wanted = RwSignal::<Option<Direction>>::default();
        let direction = Memo::new(move |_| {
            let offered = wanted
                .get()
                .filter(|it| engines.cpu.directions.read().contains(it));
            offered.or_else(|| catalog.chosen.read().as_ref().map(Direction::of))
        });
        let choices = RwSignal::<Choices>::default();
        // The chosen alternatives are in one model's token ids, so another model drops them.
        Effect::new(move || {
            catalog.chosen.track();
            choices.write().clear();
        });
        let output = live::follow(source.into(), direction, move || engines.active(), choices);
        // The language is checked once the lines are done, so as not to hold them up.
        Effect::new(move || {
            let output = output.read();
            if let Some(direction) = direction.get().filter(|_| output.is_whole()) {
                engines.cpu.check_language(direction.job(&source.read()));
            }
        });
        let language_warning = Memo::new(move |_| {
            let direction = direction
                .get()
                .filter(|_| !output.read().lines.is_empty())?;
            engines.cpu.language_warning(&direction)
        });
        let crash = move || {
            Some(format!(
                "The model could not be run: {}.",
                engines.cpu.failure()?
            ))
        };
        Self {
            source,
            catalog,
            engines,
            wanted,
            direction,
            choices,
            output,
            language_warning,
            pointed: RwSignal::default(),
            failure: Memo::new(move |_| catalog.problem.get().or_else(crash)),
        }
    }

    /// The other direction, if the model has it.
    pub fn reverse(self) -> Option<Direction> {
        let reverse = self.direction.read().as_ref()?.reversed();
        self.engines
            .cpu
            .directions
            .read()
            .contains(&reverse)
            .then_some(reverse)
    }

    /// Turns the direction round, and translates the translation back if it is whole.
    pub fn swap(self) {
        let Some(reverse) = self.reverse() else {
            return;
        };
        let output = self.output.get();
        if output.is_whole() && self.language_warning.get() != Some(LanguageWarning::Reversed) {
            self.source.set(output.text());
        }
        self.wanted.set(Some(reverse));
    }
}
