//! The state that the parts of the Translate view share.

use leptos::prelude::*;
use shared::model_index::Published;

use super::engines::Engines;
use super::glossaries::Glossaries;
use super::live;
use super::models::OfferedModels;
use crate::page::draft::{EditedInput, ViewInput};
use crate::page::task::{Task, until};
use crate::page::text_box::LIMIT;
use crate::translation::{
    Choices, LanguagePair, LanguageWarning, LineJob, ParsedGlossary, TranslateInput,
    TranslatedText, WordPosition,
};

impl ViewInput for TranslateInput {
    const VIEW: &str = "translate";

    fn size(&self) -> usize {
        self.bytes()
    }
}

#[derive(Clone, Copy)]
pub struct TranslateState {
    pub draft: EditedInput<TranslateInput>,
    pub source: Memo<String>,
    pub choices: Memo<Choices>,
    pub catalog: OfferedModels,
    pub engines: Engines,
    pub direction: Memo<Option<LanguagePair>>,
    pub glossaries: Glossaries,
    /// This direction's glossary.
    pub glossary: Memo<ParsedGlossary>,
    pub output: Memo<TranslatedText>,
    /// The doubt, if any, that the source is in its language.
    pub language_warning: Memo<Option<LanguageWarning>>,
    /// The word under the pointer or the keyboard.
    pub pointed: RwSignal<Option<WordPosition>>,
    /// Why no text can be translated: the model did not arrive, or the CPU engine stopped.
    pub failure: Memo<Option<String>>,
    swapping: Task,
    /// The source when the user last chose the languages. While it only grows, they stay.
    settled_source: StoredValue<String>,
    /// The source that last turned the direction round, and the direction that it led to.
    turned: RwSignal<Option<(String, LanguagePair)>>,
}

impl TranslateState {
    pub fn new() -> Self {
        let draft = EditedInput::<TranslateInput>::restore();
        let input = draft.present;
        let source = Memo::new(move |_| input.read().source.clone());
        let choices = Memo::new(move |_| input.read().choices.clone());
        let wanted = Memo::new(move |_| input.read().direction.clone());
        let catalog = OfferedModels::open(wanted.into());
        let engines = Engines::new(catalog);
        let direction = Memo::new(move |_| {
            let listed = catalog.chosen.read().as_ref()?.directions();
            let first = listed.first()?.clone();
            let loaded = engines.cpu.directions.read();
            // An older entry names one direction. Until it has loaded, it is taken to go both ways.
            let is_offered = |it: &LanguagePair| match loaded.is_empty() {
                true => listed.contains(it) || *it == first.reversed(),
                false => loaded.contains(it),
            };
            Some(wanted.get().filter(is_offered).unwrap_or(first))
        });
        let glossaries = Glossaries::new();
        let glossary = Memo::new(move |_| {
            direction
                .get()
                .map(|it| glossaries.read(&it))
                .unwrap_or_default()
        });
        // The language is checked before the lines are translated, as it may change their direction.
        let active = move || engines.active();
        let check_language = move || {
            let source = source.read();
            if let Some(direction) = direction
                .get()
                .filter(|_| !source.is_empty() && source.len() <= 4 * LIMIT)
            {
                engines.cpu.check_language(direction.job(&source));
            }
        };
        let output = live::follow(
            source,
            direction,
            glossary,
            active,
            check_language,
            choices.into(),
        );
        let language_warning = Memo::new(move |_| {
            let direction = direction
                .get()
                .filter(|_| !output.read().lines.is_empty())?;
            let (text, warning) = engines.cpu.checked.get()?;
            warning.filter(|_| text.direction == direction)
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
            glossaries,
            settled_source: StoredValue::default(),
            turned: RwSignal::default(),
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
        Effect::watch(
            move || wanted.get(),
            move |_, _, _: Option<()>| state.find_models(),
            false,
        );
        Effect::watch(
            move || engines.cpu.checked.get(),
            move |checked, _, _: Option<()>| {
                if let Some((text, Some(LanguageWarning::Reversed))) = checked {
                    untrack(|| state.turn_round(text));
                }
            },
            false,
        );
        state
    }

    /// Takes the other direction for a text that is in the target language.
    fn turn_round(self, text: &LineJob) {
        let settled = self.settled_source.get_value();
        let is_settled = !settled.is_empty() && text.line.starts_with(&settled);
        let is_current = self
            .direction
            .get()
            .is_some_and(|it| *text == it.job(&self.source.read()));
        let reverse = text.direction.reversed();
        if is_current && !is_settled && self.has(&reverse) {
            self.set_direction(Some(reverse.clone()));
            self.settled_source.set_value(String::new());
            self.turned.set(Some((text.line.clone(), reverse)));
        }
    }

    /// Whether the direction is one that the text has turned to.
    pub fn has_turned(self) -> bool {
        self.turned
            .read()
            .as_ref()
            .is_some_and(|(text, direction)| {
                self.source.read().starts_with(text)
                    && self.direction.read().as_ref() == Some(direction)
            })
    }

    /// Whether the models in use translate in `direction`.
    fn has(self, direction: &LanguagePair) -> bool {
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
    pub fn download_for(self, direction: &LanguagePair) -> Option<Published> {
        self.catalog
            .download_for(direction)
            .filter(|_| !self.has(direction))
    }

    /// The other direction, if the listed models have it.
    pub fn reverse(self) -> Option<LanguagePair> {
        let reverse = self.direction.read().as_ref()?.reversed();
        (self.has(&reverse) || self.catalog.chain_for(&reverse).is_some()).then_some(reverse)
    }

    pub fn set_direction(self, direction: Option<LanguagePair>) {
        self.settled_source.set_value(self.source.get_untracked());
        let target = |direction: Option<LanguagePair>| Some(direction?.to);
        let has_reference = !self.draft.present.read_untracked().reference.is_empty();
        // The user's own translation is in the old target language, and Undo brings it back.
        if has_reference && target(direction.clone()) != target(self.direction.get_untracked()) {
            let now = self.direction.get_untracked();
            self.draft.edit(|input| input.direction = now);
            self.draft.act("the change of language", |input| {
                input.reference.clear();
                input.direction = direction;
            });
        } else {
            self.draft.edit(|input| input.direction = direction);
        }
        // It may have been asked for before, and a model without it been picked since.
        self.find_models();
    }

    /// Puts an example in place of the source.
    pub fn show_example(self, text: &str, direction: LanguagePair) {
        let change = |input: &mut TranslateInput| {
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
    pub fn settled_output(self) -> Option<TranslatedText> {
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
                    input.reference.clear();
                    input.direction = Some(reverse);
                });
                self.settled_source.set_value(output.text());
                self.find_models();
            } else {
                self.set_direction(Some(reverse));
            }
        });
    }
}
