//! From a sample of a corpus to the header of a new model: its directions, lexicons and vocabulary.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::dataset::MAX_VOCABULARY;
use super::{Error, TextPair, require};
use shared::model::Architecture;
use shared::model_file::{Direction, Header};
use text::{Lexicon, LexiconIndex, Lexicons, SPECIALS, START, Vocabulary, is_unspaced, truecased};

/// The fewest subwords: the bytes and the special tokens, with some room for merges.
const MIN_SUBWORDS: usize = 300;

/// How the vocabulary is learnt: a recipe's `[vocabulary]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum VocabularyConfig {
    Subwords {
        size: usize,
        /// Learn from the text as it is, with no truecasing, placeholders or augmentation.
        #[serde(default, rename = "plain")]
        plain_text: bool,
    },
    Words {
        source_min_count: u64,
        target_words: usize,
    },
}

/// The languages that a run trains.
#[derive(Clone, Copy)]
pub struct TrainedLanguages<'a> {
    pub from: &'a str,
    pub to: &'a str,
    /// Whether the reverse direction is trained too.
    pub both_ways: bool,
}

impl<'a> TrainedLanguages<'a> {
    /// The source and target language of each direction.
    pub(super) fn language_pairs(self) -> impl Iterator<Item = [&'a str; 2]> {
        let reverse = self.both_ways.then_some([self.to, self.from]);
        [[self.from, self.to]].into_iter().chain(reverse)
    }

    /// The directions of a model that this task trains: its own, and then perhaps the reverse.
    pub fn directions_in(self, header: &Header) -> Result<Vec<Direction>, Error> {
        let offered = &header.directions;
        let find = |[from, to]: [&str; 2]| {
            let found = Direction::find(offered, Some(from), Some(to));
            found.cloned().ok_or_else(|| {
                Error::Invalid(format!(
                    "the model translates {}, so it cannot be trained on {from}→{to}",
                    Direction::list(offered)
                ))
            })
        };
        self.language_pairs().map(find).collect()
    }
}

/// Learns the lexicons and the vocabulary from `sample`.
pub fn new_header(
    architecture: Architecture,
    vocabulary: &VocabularyConfig,
    task: TrainedLanguages,
    sample: &[TextPair],
) -> Result<Header, Error> {
    // With two directions, each starts the decoder with a special token of its own.
    let first_start = if task.both_ways {
        SPECIALS.into()
    } else {
        START
    };
    let reserved = SPECIALS + if task.both_ways { 2 } else { 0 };
    let directions = task
        .language_pairs()
        .zip(first_start..)
        .map(|([from, to], start)| Direction::new(from, to, start))
        .collect();

    let lexicons = match vocabulary {
        VocabularyConfig::Subwords {
            plain_text: true, ..
        } => Lexicons::default(),
        _ => learn_lexicons(task, sample),
    };
    let vocabulary = match *vocabulary {
        VocabularyConfig::Subwords { size, .. } => {
            require!(
                (MIN_SUBWORDS..=MAX_VOCABULARY).contains(&size),
                "the vocabulary's size is {size}, and must be from {MIN_SUBWORDS} to {MAX_VOCABULARY}"
            );
            let languages =
                [task.from, task.to].map(|code| lexicons.get(code).map(LexiconIndex::new));
            let texts = sample.iter().flat_map(|pair| pair.iter().zip(&languages));
            let texts = texts.map(|(text, language)| match language {
                Some(language) => truecased(text, language),
                None => text.clone(),
            });
            Vocabulary::learn_subwords(texts, size..=MAX_VOCABULARY, reserved)
        }
        VocabularyConfig::Words {
            source_min_count,
            target_words,
        } => {
            let has_unspaced = |pair: &&TextPair| pair.iter().any(|it| it.contains(is_unspaced));
            require!(
                2 * sample.iter().filter(has_unspaced).count() <= sample.len(),
                "a vocabulary of words needs spaces between them, which this script lacks: use the preset gru, or subwords"
            );
            // With two directions, each language is both a source and a target.
            let [sources, targets] = [0, 1].map(|side| {
                let sides = if task.both_ways { 0..2 } else { side..side + 1 };
                let texts = sample.iter().flat_map(move |pair| &pair[sides.clone()]);
                texts.map(String::as_str)
            });
            Vocabulary::learn_words(sources, targets, source_min_count, target_words, reserved)
        }
    };
    Ok(Header::new(architecture, vocabulary, lexicons, directions))
}

fn learn_lexicons(task: TrainedLanguages, sample: &[TextPair]) -> Lexicons {
    let learn = |(side, code): (usize, &str)| {
        let texts = sample.iter().map(|pair| pair[side].as_str());
        (code.to_owned(), Lexicon::learn(texts))
    };
    let languages = [task.from, task.to].into_par_iter().enumerate();
    languages.map(learn).collect()
}
