//! The stages that training and translation share, in their order.

use std::collections::HashMap;

use super::direction::Direction;
use super::lexicon::LexiconIndex;
use super::normalize::normalize;
use super::placeholders::{assign, find_copies, mask};
use super::pretokenize::{Piece, PieceKind, initials, pretokenize};
use super::punctuation::{narrowed, plain_quote};
use super::settings::{PlaceholderMode, Preprocessing, Version};
use super::tokenizer::Tokenizer;
use super::truecase::{is_all_caps, recase, truecase, truecase_first};
use super::vocabulary::{PairSide, Vocabulary};

/// A training pair of more pieces is too long to be used, and is not searched for copies.
const MAX_PAIR_PIECES: usize = 4_096;

/// Turns text into the ids that one model reads.
pub struct Preprocessor {
    settings: Preprocessing,
    tokenizer: Tokenizer,
    languages: HashMap<String, LexiconIndex>,
    is_pretrained: bool,
}

/// The ids of a training pair. Each side finishes with the end token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodedPair {
    pub source: Vec<u32>,
    pub target: Vec<u32>,
}

impl Preprocessor {
    /// `tokenizer` is that of `vocabulary`. It and the `languages` take long to build, so a caller
    /// may build them side by side.
    pub fn new(
        vocabulary: &Vocabulary,
        tokenizer: Tokenizer,
        languages: HashMap<String, LexiconIndex>,
        settings: Preprocessing,
    ) -> Self {
        Self {
            settings,
            tokenizer,
            languages,
            is_pretrained: vocabulary.is_imported(),
        }
    }

    pub fn settings(&self) -> Preprocessing {
        self.settings
    }

    /// Whether the model descends from a published one, which has seen text of every kind.
    pub fn is_pretrained(&self) -> bool {
        self.is_pretrained
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    pub fn language(&self, code: &str) -> Option<&LexiconIndex> {
        self.languages.get(code)
    }

    /// Whether the model is trained to copy placeholders.
    pub fn has_placeholders(&self) -> bool {
        self.settings.placeholders == PlaceholderMode::Trained
    }

    /// The ids of a pair to train on or to measure the loss of, by the rules of the model's version.
    pub fn encode_pair(&self, source: &str, target: &str, direction: &Direction) -> EncodedPair {
        let version = self.settings.version;
        let texts = [source, target].map(|text| normalize(text, version));
        let masked = self.mask_pair(&texts[0], &texts[1], direction);
        let [source, target] = masked.unwrap_or(texts);
        let source = self.tokenizer.encode_normalized(&source, PairSide::Source);
        EncodedPair {
            source: [&direction.prefix[..], &source].concat(),
            target: self.tokenizer.encode_normalized(&target, PairSide::Target),
        }
    }

    /// A normalized pair, truecased and with a placeholder for what the target copies. `None` if
    /// the pair is to be read as it stands.
    fn mask_pair(&self, source: &str, target: &str, direction: &Direction) -> Option<[String; 2]> {
        if !self.has_placeholders() {
            return None;
        }
        let version = self.settings.version;
        // Starting anywhere in a family trains all its placeholders alike.
        let first_placeholder = source.len();
        let mut source = self.pretokenize(source);
        let mut target = self.pretokenize(target);
        if source.len() + target.len() > MAX_PAIR_PIECES {
            return None;
        }

        let target_language = self.language(&direction.to);
        if is_all_caps(&source) && is_all_caps(&target) {
            recase(&mut target, target_language, &self.tokenizer, version);
        }
        self.truecase(&mut source, direction, version);
        if let Some(language) = target_language {
            truecase_first(&mut target, language);
        }

        // A number that the translator spelt out is not masked, so a placeholder is always copied.
        let copies = find_copies(&source, &mut target);
        let is_masked =
            |at: usize, piece: &Piece| piece.kind == PieceKind::Unfamiliar || copies[at].is_some();
        let in_source = assign(&source, first_placeholder, is_masked);
        let mut in_target = vec![None; target.len()];
        for (copy, placeholder) in copies.iter().zip(&in_source) {
            copy.inspect(|&at| in_target[at] = *placeholder);
        }
        Some([
            mask(&source, &in_source, true),
            mask(&target, &in_target, false),
        ])
    }

    fn pretokenize<'a>(&self, text: &'a str) -> Vec<Piece<'a>> {
        pretokenize(text, |letter| self.tokenizer.knows_script(letter))
    }

    /// Gives a source's words the case, and its punctuation the form, that the model knows best.
    /// Words that may be names become [`PieceKind::Unfamiliar`].
    pub(super) fn truecase(&self, pieces: &mut [Piece], direction: &Direction, version: Version) {
        let source = self.language(&direction.from);
        let target = self.language(&direction.to);
        recase(pieces, source, &self.tokenizer, version);
        // Spelling a name token by token goes wrong even where the model has seen it a few times.
        let is_rare_name = |word: &str| {
            word.starts_with(char::is_uppercase)
                && target.is_some_and(|target| target.has(word))
                && self.tokenizer.token_count(word) > 1
        };
        let is_narrow = source.is_some_and(|source| source.stop.ends_with('.'));
        let initials = initials(pieces);
        let mut is_after_opener = false;
        for (piece, is_initial) in pieces.iter_mut().zip(initials) {
            if let Some(source) = source.filter(|_| self.has_placeholders()) {
                if is_initial {
                    truecase(piece, source);
                }
                // A word has other, rarer tokens without a space before it.
                piece.is_spaced |= is_after_opener && piece.kind == PieceKind::Word;
            }
            match piece.kind {
                PieceKind::Punctuation if let Some(mark) = plain_quote(&piece.text) => {
                    piece.text = mark.into()
                }
                PieceKind::Punctuation if is_narrow && !piece.text.is_ascii() => {
                    piece.text = narrowed(&piece.text).into()
                }
                PieceKind::Word if is_rare_name(&piece.text) => piece.kind = PieceKind::Unfamiliar,
                _ => {}
            }
            is_after_opener = piece.is_spaced && matches!(&*piece.text, "\"" | "'" | "(");
        }
    }
}
