//! The state that the parts of the Translate view share.

use std::sync::Arc;

use leptos::prelude::*;
use shared::model_index::Published;

use super::engines::Engines;
use super::live;
use super::models::Catalog;
use crate::page::draft::{Content, Draft};
use crate::page::task::{Task, until};
use crate::translation::{
    Choices, Direction, Glossary, Input, LanguageWarning, MAX_GLOSSARY_BYTES, Output, WordPosition,
};

impl Content for Input {
    const VIEW: &str = "translate";

    fn size(&self) -> usize {
        self.bytes()
    }
}

#[derive(Clone, Copy)]
pub struct TranslateState {
    pub draft: Draft<Input>,
    pub source: Memo<String>,
    pub choices: Memo<Choices>,
    pub catalog: Catalog,
    pub engines: Engines,
    pub direction: Memo<Option<Direction>>,
    /// This direction's glossary as it was typed, and as it is read.
    pub glossary_text: Memo<Arc<str>>,
    pub glossary: Memo<Glossary>,
    pub output: Memo<Output>,
    /// The doubt, if any, that the source is in its language.
    pub language_warning: Memo<Option<LanguageWarning>>,
    /// The word under the pointer or the keyboard.
    pub pointed: RwSignal<Option<WordPosition>>,
    /// Why no text can be translated: the model did not arrive, or the CPU engine stopped.
    pub failure: Memo<Option<String>>,
    swapping: Task,
}

impl TranslateState {
    pub fn new() -> Self {
        let draft = Draft::<Input>::restore();
        let input = draft.present;
        let source = Memo::new(move |_| input.read().source.clone());
        let choices = Memo::new(move |_| input.read().choices.clone());
        let catalog = Catalog::open();
        let engines = Engines::new(catalog);
        let direction = Memo::new(move |_| {
            let listed = catalog.chosen.read().as_ref()?.directions();
            let first = listed.first()?.clone();
            let loaded = engines.cpu.directions.read();
            // An older entry names one direction. Until it has loaded, it is taken to go both ways.
            let is_offered = |it: &Direction| match loaded.is_empty() {
                true => listed.contains(it) || *it == first.reversed(),
                false => loaded.contains(it),
            };
            let wanted = input.read().direction.clone();
            Some(wanted.filter(is_offered).unwrap_or(first))
        });
        let glossary_text = Memo::new(move |_| match direction.get() {
            Some(direction) => input.read().glossary(&direction),
            None => Arc::default(),
        });
        let glossary = Memo::new(move |_| match (glossary_text.get(), direction.get()) {
            (text, Some(direction)) if text.len() <= MAX_GLOSSARY_BYTES => {
                Glossary::read(&text, &direction)
            }
            _ => Glossary::default(),
        });
        let active = move || engines.active();
        let output = live::follow(source, direction, glossary, active, choices.into());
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
        let state = Self {
            draft,
            source,
            glossary_text,
            glossary,
            swapping: Task::default(),
            catalog,
            engines,
            direction,
            choices,
            output,
            language_warning,
            pointed: RwSignal::default(),
            failure: Memo::new(move |_| catalog.problem.get().or_else(crash)),
        };
        // The models follow the languages however these change, through Undo too.
        let wanted = Memo::new(move |_| input.read().direction.clone());
        Effect::watch(
            move || wanted.get(),
            move |_, _, _: Option<()>| state.find_models(),
            false,
        );
        state
    }

    /// Whether the models in use translate in `direction`.
    fn has(self, direction: &Direction) -> bool {
        let chosen = self.catalog.chosen.read();
        self.engines.cpu.directions.read().contains(direction)
            || chosen.iter().any(|it| it.directions().contains(direction))
    }

    /// Changes to other models, if the direction that the user asks for needs them.
    fn find_models(self) {
        let chain = untrack(|| {
            let wanted = self.draft.present.read().direction.clone();
            self.catalog.chain_for(&wanted.filter(|it| !self.has(it))?)
        });
        if let Some(chain) = chain {
            self.catalog.pick(chain);
        }
    }

    /// The published model that would have to be imported for `direction`.
    pub fn download_for(self, direction: &Direction) -> Option<Published> {
        self.catalog
            .download_for(direction)
            .filter(|_| !self.has(direction))
    }

    /// The other direction, if the listed models have it.
    pub fn reverse(self) -> Option<Direction> {
        let reverse = self.direction.read().as_ref()?.reversed();
        (self.has(&reverse) || self.catalog.chain_for(&reverse).is_some()).then_some(reverse)
    }

    pub fn set_direction(self, direction: Option<Direction>) {
        self.draft.edit(|input| input.direction = direction);
        // It may have been asked for before, and a model without it been picked since.
        self.find_models();
    }

    /// Puts an example in place of the source.
    pub fn show_example(self, text: &str, direction: Direction) {
        let change = |input: &mut Input| {
            input.source = text.into();
            input.direction = Some(direction);
        };
        let replaces_nothing = self.source.read_untracked().is_empty();
        match replaces_nothing {
            true => self.draft.edit(change),
            false => self.draft.act("the example", change),
        }
    }

    /// The output, unless some of its lines are still to come.
    pub fn settled_output(self) -> Option<Output> {
        let output = self.output.get();
        (!output.is_pending || self.failure.read().is_some()).then_some(output)
    }

    /// Turns the direction round and translates the translation back, once that is whole.
    pub fn swap(self) {
        self.swapping.start(async move {
            let output = until(move || self.settled_output()).await;
            let Some(reverse) = untrack(|| self.reverse()) else {
                return;
            };
            let is_reversed =
                self.language_warning.get_untracked() == Some(LanguageWarning::Reversed);
            if output.is_whole() && !is_reversed {
                // Undo can go back to these models only if their direction is on record.
                self.set_direction(Some(reverse.reversed()));
                self.draft.act("the swap", |input| {
                    input.source = output.text();
                    input.direction = Some(reverse);
                });
                self.find_models();
            } else {
                self.set_direction(Some(reverse));
            }
        });
    }
}
