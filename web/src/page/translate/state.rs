//! The state that the parts of the Translate view share.

use std::sync::Arc;

use leptos::prelude::*;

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
            let first = Direction::of(catalog.chosen.read().as_ref()?);
            let offered = engines.cpu.directions.read();
            // Until a model has loaded, it is taken to go both ways.
            let is_offered = |it: &Direction| match offered.is_empty() {
                true => *it == first.reversed(),
                false => offered.contains(it),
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
        Self {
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

    pub fn set_direction(self, direction: Option<Direction>) {
        self.draft.edit(|input| input.direction = direction);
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
                self.draft.act("the swap", |input| {
                    input.source = output.text();
                    input.direction = Some(reverse);
                });
            } else {
                self.set_direction(Some(reverse));
            }
        });
    }
}
