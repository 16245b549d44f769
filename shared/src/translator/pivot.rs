//! Translating through a third language, with a model for each half of the way.

use std::sync::Arc;

use super::translation::distinct;
use super::{
    Direction, Error, Options, Rewording, Sentence, TranslatedParagraph, Translation, Translator,
};
use text::Inline;
use text::language::is_same_language;

/// The second half of the way.
pub(super) struct Pivot {
    second: Translator,
    /// The directions from the first model's sources to the second's targets.
    pub directions: Vec<Direction>,
    /// For each of `directions`, the first model's and the second's.
    legs: Vec<[Direction; 2]>,
}

impl Translator {
    /// The translator that has `second` translate this one's translations.
    ///
    /// # Errors
    /// If `second` reads no language that this one writes, or leads only back to where it began.
    #[doc(hidden)]
    pub fn then(mut self, second: Self) -> Result<Self, Error> {
        let mut legs = Vec::new();
        for first in &self.header.directions {
            let leads_on = |next: &&Direction| {
                is_same_language(&first.to, &next.from) && next.to != first.from
            };
            let onward = second.header.directions.iter().filter(leads_on);
            legs.extend(onward.map(|next| [first.clone(), next.clone()]));
        }
        if legs.is_empty() {
            return Err(Error::InvalidOptions(format!(
                "a model for {} does not lead on from one for {}",
                Direction::list(&second.header.directions),
                Direction::list(&self.header.directions)
            )));
        }
        let whole =
            |[first, second]: &[Direction; 2]| Direction::new(&first.from, &second.to, first.start);
        let directions = legs.iter().map(whole).collect();
        self.pivot = Some(Arc::new(Pivot {
            second,
            directions,
            legs,
        }));
        Ok(self)
    }
}

impl Pivot {
    /// The options of each model. The first puts in the glossary's terms and the memory's
    /// translations, which are in the last language, and the second is to leave them as they are.
    pub fn options(&self, options: &Options) -> Result<[Options; 2], Error> {
        let whole = options.check(&self.directions)?;
        let index = self.directions.iter().position(|it| it == whole);
        let legs = &self.legs[index.expect("it was chosen from these")];
        let [mut first, mut second] = legs.each_ref().map(|leg| options.in_direction(leg));
        first.n_best = 1;
        second.glossary = second.glossary.map(|it| Arc::new(it.keeping_targets()));
        second.memory = second.memory.map(|it| Arc::new(it.keeping_targets()));
        Ok([first, second])
    }

    pub async fn translate(
        &self,
        first: &Translator,
        lines: &[&str],
        options: &Options,
    ) -> Result<Vec<Translation>, Error> {
        let [before, after] = self.options(options)?;
        let halfway = first.translate_directly(lines, &before).await?;
        let lines = Vec::from_iter(halfway.iter().map(|it| it.text.as_str()));
        let mut translations = self.second.translate_directly(&lines, &after).await?;
        for (translation, halfway) in translations.iter_mut().zip(halfway) {
            translation.warnings = distinct(halfway.warnings.iter().chain(&translation.warnings));
            for sentence in &mut translation.sentences {
                sentence.words.trace_through(words_of(&halfway));
            }
            translation.pivot = Some(Box::new(halfway));
        }
        Ok(translations)
    }

    pub async fn translate_paragraphs(
        &self,
        first: &Translator,
        paragraphs: &[&[Inline]],
        options: &Options,
    ) -> Result<Vec<TranslatedParagraph>, Error> {
        let [before, after] = self.options(options)?;
        let halfway = first
            .translate_paragraphs_directly(paragraphs, &before)
            .await?;
        let paragraphs = Vec::from_iter(halfway.iter().map(|it| &it.inlines[..]));
        let mut translations = self
            .second
            .translate_paragraphs_directly(&paragraphs, &after)
            .await?;
        for (translation, halfway) in translations.iter_mut().zip(&halfway) {
            translation.is_approved &= halfway.is_approved;
            translation.warnings = distinct(halfway.warnings.iter().chain(&translation.warnings));
        }
        Ok(translations)
    }

    pub async fn rewordings(
        &self,
        first: &Translator,
        rewording: Rewording<'_>,
        options: &Options,
    ) -> Result<Vec<Sentence>, Error> {
        let [before, after] = self.options(options)?;
        let halfway = first.translate_directly(&[rewording.line], &before).await?;
        let line = &halfway[0].text;
        let rewording = Rewording { line, ..rewording };
        let mut sentences = self.second.direct_rewordings(rewording, &after).await?;
        for sentence in &mut sentences {
            sentence.words.trace_through(words_of(&halfway[0]));
        }
        Ok(sentences)
    }
}

/// The length and the words of each sentence of a translation.
fn words_of(translation: &Translation) -> impl Iterator<Item = (usize, &super::WordAlignment)> {
    let sentences = translation.sentences.iter();
    sentences.map(|sentence| (sentence.text.len(), &sentence.words))
}
