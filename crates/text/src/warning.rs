//! What a reader of a translation should be told.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::direction::Direction;
use super::lexicon::LexiconIndex;
use super::locale::{LOCALES, Locale};
use super::preprocessor::Preprocessor;
use super::vocabulary::script;

/// The bytes at the start of a text that its language is judged by.
const SAMPLE: usize = 16 << 10;
/// A large corpus quotes other languages, so its German has "the". A word that both lexicons have
/// belongs to the one where its rank is this many times as good.
const RANK_FACTOR: usize = 10;
/// The rank that a word is taken to have in a lexicon that lacks it.
const UNKNOWN_RANK: usize = 1_000_000;

/// A reason to distrust a translation. Its `Display` is fit to show to a user.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// The text does not seem to be in the source language.
    WrongLanguage {
        /// The source language's code.
        expected: String,
        /// The code of the language that it seems to be in.
        found: String,
    },
    /// Most of the text is in a script that the model never saw, and is left as it is.
    UnknownScript {
        /// Unicode's name for it, such as `Cyrillic`.
        script: String,
    },
    /// The model wrote its unknown token, which the translation shows.
    UnknownToken,
    /// The model had not finished a sentence when it reached the length limit.
    Truncated,
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::WrongLanguage { expected, found } => write!(
                f,
                "the text looks like {found}, and is being translated from {expected}"
            ),
            Self::UnknownScript { script } => write!(
                f,
                "the text is mostly in the {script} script, which this model does not know, so it stays as it is"
            ),
            Self::UnknownToken => f.write_str(
                "the model lacks a letter or a word that it needed, and \u{fffd} or <unk> stands in its place",
            ),
            Self::Truncated => {
                f.write_str("the model did not finish a sentence, so its translation was cut short")
            }
        }
    }
}

impl Preprocessor {
    /// A warning if `text` seems not to be in the direction's source language.
    pub fn language_warning(&self, text: &str, direction: &Direction) -> Option<Warning> {
        let sample = &text[..text.floor_char_boundary(SAMPLE)];
        self.unknown_script(sample)
            .or_else(|| self.wrong_language(sample, direction))
    }

    /// The log-probability of the words of `text` in a language, by Zipf's law on their ranks.
    /// `None` if the model has no lexicon of it.
    pub fn log_likelihood(&self, text: &str, code: &str) -> Option<f32> {
        let language = self.language(code)?;
        let words = text[..text.floor_char_boundary(SAMPLE)].split(|c: char| !c.is_alphabetic());
        let rank = |word| language.rank(word).unwrap_or(UNKNOWN_RANK);
        let ranks = words.filter(|word| !word.is_empty()).map(rank);
        Some(ranks.map(|rank| -(rank as f32).ln()).sum())
    }

    fn unknown_script(&self, text: &str) -> Option<Warning> {
        let mut letters = 0;
        let mut unknown = HashMap::<&str, usize>::new();
        for letter in text.chars().filter(|c| c.is_alphabetic()) {
            letters += 1;
            if !self.tokenizer().knows_script(letter) {
                *unknown.entry(script(letter).full_name()).or_default() += 1;
            }
        }
        let is_mostly_unknown = 2 * unknown.values().sum::<usize>() > letters;
        let (script, _) = unknown
            .into_iter()
            .max_by_key(|&(name, count)| (count, name))?;
        is_mostly_unknown.then(|| Warning::UnknownScript {
            script: script.into(),
        })
    }

    /// Compares the source language with each other that can be recognised: the target by the
    /// lexicons, and the listed ones by their function words.
    fn wrong_language(&self, text: &str, direction: &Direction) -> Option<Warning> {
        let words = text.split(|c: char| !c.is_alphabetic());
        let words = Vec::from_iter(words.filter(|word| word.len() > 1));
        let locale = Locale::of(&direction.from);
        let source = self.language(&direction.from);
        let target = self.language(&direction.to);
        let knows = |language: &LexiconIndex, word: &str| language.usual(word).is_some();
        let belongs = |own: &LexiconIndex, other: &LexiconIndex, word: &str| {
            let is_rarer = |rank| other.rank(word).is_none_or(|it| it >= RANK_FACTOR * rank);
            own.rank(word).is_some_and(is_rarer)
        };

        let by_lexicon = source.zip(target).and_then(|(source, target)| {
            let lead = lead(
                &words,
                |it| belongs(target, source, it),
                |it| belongs(source, target, it),
            )?;
            Some((lead, &*direction.to))
        });
        let is_familiar = |word: &&&str| source.is_some_and(|it| knows(it, word));
        let is_mostly_familiar = 3 * words.iter().filter(is_familiar).count() > 2 * words.len();
        let is_in_doubt = locale.has_function_words() && !is_mostly_familiar;
        let others = LOCALES.iter().filter(|_| is_in_doubt);
        let by_function_words = others.filter_map(|other| {
            let is_own = |word: &str| locale.is_function_word(word);
            let is_foreign =
                |word: &str| other.is_function_word(word) && word.starts_with(char::is_lowercase);
            Some((lead(&words, is_foreign, is_own)?, other.code))
        });
        let (_, found) = by_function_words.max().or(by_lexicon)?;
        Some(Warning::WrongLanguage {
            expected: direction.from.clone(),
            found: found.to_owned(),
        })
    }
}

/// How many words only the other language has, if that is clearly more than only the own has.
fn lead(
    words: &[&str],
    is_other: impl Fn(&str) -> bool,
    is_own: impl Fn(&str) -> bool,
) -> Option<usize> {
    let other = words
        .iter()
        .filter(|it| is_other(it) && !is_own(it))
        .count();
    let own = words
        .iter()
        .filter(|it| is_own(it) && !is_other(it))
        .count();
    (other >= 2 && other > 2 * own).then_some(other)
}
