//! The stages that training and translation share, in their order.

use std::collections::HashMap;

use super::UNKNOWN;
use super::direction::Direction;
use super::layout::{best_cut, body};
use super::lexicon::{Language, Lexicons};
use super::normalize::normalize;
use super::placeholders::{assign, find_copies, mask};
use super::pretokenize::{Kind, Piece, initials, pretokenize};
use super::punctuation::{CLAUSE_MARKS, CLOSERS, STOPS, narrowed, plain_quote};
use super::segment::{Placeholder, Segment};
use super::sentences::split_sentences;
use super::settings::{PlaceholderMode, Preprocessing, Version};
use super::tokenizer::Tokenizer;
use super::truecase::{is_all_caps, recase, truecase, truecase_first};
use super::vocabulary::{Side, Vocabulary};
use crate::error::Error;

/// A sentence of more tokens is translated in parts, since attention's cost is quadratic.
const MAX_SOURCE_TOKENS: usize = 200;
/// In characters. However short the training sentences were, one of this length is not cut.
const NEVER_CUT: usize = 100;
/// What a placeholder adds to a sentence's length, in characters.
const PLACEHOLDER_LENGTH: usize = 6;
/// A training pair of more pieces is too long to be used, and is not searched for copies.
const MAX_PAIR_PIECES: usize = 4_096;

/// Turns text into the ids that one model reads.
pub struct Preprocessor {
    settings: Preprocessing,
    tokenizer: Tokenizer,
    languages: HashMap<String, Language>,
}

/// The ids of a training pair. Each side finishes with the end token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodedPair {
    pub source: Vec<u32>,
    pub target: Vec<u32>,
}

impl Preprocessor {
    pub fn with_settings(
        vocabulary: &Vocabulary,
        lexicons: &Lexicons,
        settings: Preprocessing,
    ) -> Result<Self, Error> {
        let languages = lexicons
            .iter()
            .map(|(code, lexicon)| (code.clone(), Language::new(lexicon)));
        Ok(Self {
            settings,
            tokenizer: Tokenizer::new(vocabulary)?,
            languages: languages.collect(),
        })
    }

    // TRANSITIONAL: use Header::preprocessor
    pub fn new(vocabulary: &Vocabulary, lexicons: &Lexicons) -> Result<Self, Error> {
        let settings = Preprocessing::new(Version::V1, vocabulary, lexicons);
        Self::with_settings(vocabulary, lexicons, settings)
    }

    // TRANSITIONAL
    pub fn copies(&self) -> bool {
        self.has_placeholders()
    }

    // TRANSITIONAL
    pub fn pair(&self, [source, target]: [&str; 2], direction: &Direction) -> [Vec<u32>; 2] {
        let pair = self.encode_pair(source, target, direction);
        [pair.source, pair.target]
    }

    // TRANSITIONAL: use Sentence::source_ids
    pub fn passages(&self, line: &str, direction: &Direction) -> Vec<Segment> {
        self.segments(line, direction)
    }

    pub fn settings(&self) -> Preprocessing {
        self.settings
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    pub fn language(&self, code: &str) -> Option<&Language> {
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
        let source = self.tokenizer.encode_normalized(&source, Side::Source);
        EncodedPair {
            source: [&direction.prefix[..], &source].concat(),
            target: self.tokenizer.encode_normalized(&target, Side::Target),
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
            |at: usize, piece: &Piece| piece.kind == Kind::Unfamiliar || copies[at].is_some();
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

    pub(super) fn pretokenize<'a>(&self, text: &'a str) -> Vec<Piece<'a>> {
        pretokenize(text, |letter| self.tokenizer.knows_script(letter))
    }

    /// Gives a source's words the case, and its punctuation the form, that the model knows best.
    /// Words that may be names become [`Kind::Unfamiliar`].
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
                piece.is_spaced |= is_after_opener && piece.kind == Kind::Word;
            }
            match piece.kind {
                Kind::Punctuation if let Some(mark) = plain_quote(&piece.text) => {
                    piece.text = mark.into()
                }
                Kind::Punctuation if is_narrow && !piece.text.is_ascii() => {
                    piece.text = narrowed(&piece.text).into()
                }
                Kind::Word if is_rare_name(&piece.text) => piece.kind = Kind::Unfamiliar,
                _ => {}
            }
            is_after_opener = piece.is_spaced && matches!(&*piece.text, "\"" | "'" | "(");
        }
    }

    /// The parts of a line that are translated one by one. Together they hold all of it.
    pub fn segments(&self, line: &str, direction: &Direction) -> Vec<Segment> {
        let line = normalize(line, Version::NEWEST);
        let mut segments = Vec::new();
        for sentence in split_sentences(&line, self.language(&direction.from)) {
            let sentence = format!(" {sentence}");
            let mut pieces = self.pretokenize(&sentence);
            // An imported model has seen text of every kind, and reads it as it stands.
            if !self.settings.truecase && !pieces.is_empty() {
                self.cut(&pieces, direction, &mut segments);
                continue;
            }
            let Some(body) = body(&pieces) else {
                segments.push(Segment::verbatim(sentence));
                continue;
            };
            let spell = |pieces: &[Piece]| String::from_iter(pieces.iter().map(Piece::to_string));
            let (head, tail) = (spell(&pieces[..body.start]), spell(&pieces[body.end..]));
            let (body, first) = (&mut pieces[body], segments.len());
            let is_all_caps = is_all_caps(body);
            self.truecase(body, direction, Version::NEWEST);
            self.cut(body, direction, &mut segments);
            segments[first..]
                .iter_mut()
                .for_each(|segment| segment.is_all_caps = is_all_caps);
            let target = self.language(&direction.to);
            segments[first].is_capitalised =
                self.has_placeholders() && target.is_some_and(|target| target.capitalises);
            segments[first].head.insert_str(0, &head);
            segments.last_mut().expect("a body is never empty").tail = tail;
        }
        segments
    }

    /// Adds the pieces as one segment or, if they are longer than the model can follow, as several.
    fn cut(&self, pieces: &[Piece], direction: &Direction, segments: &mut Vec<Segment>) {
        let language = self.language(&direction.from);
        let longest = language.map_or(usize::MAX, |language| language.longest.max(NEVER_CUT));
        let length = |piece: &Piece| match piece.kind {
            Kind::Number | Kind::Symbol | Kind::Opaque => PLACEHOLDER_LENGTH,
            _ => piece.space().len() + piece.text.chars().count(),
        };
        let may_fit = pieces.len() <= MAX_SOURCE_TOKENS
            && pieces.iter().map(length).sum::<usize>() <= longest;
        if may_fit || pieces.len() == 1 {
            let segment = self.segment(pieces, direction);
            if segment.ids.len() <= MAX_SOURCE_TOKENS || pieces.len() == 1 {
                return segments.push(segment);
            }
        }
        let (first, second) = pieces.split_at(best_cut(pieces));
        self.cut(first, direction, segments);
        self.cut(second, direction, segments);
    }

    fn segment(&self, pieces: &[Piece], direction: &Direction) -> Segment {
        let mut pieces = pieces.to_vec();
        pieces[0].is_spaced = true;
        let Some(first_word) = pieces.iter().find(|piece| piece.kind.is_language()) else {
            return Segment::verbatim(pieces.iter().map(Piece::to_string).collect());
        };
        if let Some(segmenter) = self.tokenizer.segmenter() {
            let text = String::from_iter(pieces.iter().map(Piece::to_string));
            return Segment::imported(&direction.prefix, &segmenter.segment(&text));
        }
        let stop = self
            .language(&direction.from)
            .map(|language| language.stop_after(&first_word.text))
            .unwrap_or_default();
        let mut ending = None;
        if !stop.is_empty() {
            let clause_mark = pieces.pop_if(|last| {
                last.kind == Kind::Punctuation && last.text.starts_with(CLAUSE_MARKS)
            });
            let last_mark = pieces
                .iter()
                .rfind(|piece| !piece.text.starts_with(CLOSERS));
            if clause_mark.is_some() || !last_mark.is_some_and(|mark| mark.text.ends_with(STOPS)) {
                ending = Some(
                    clause_mark
                        .as_ref()
                        .map(Piece::to_string)
                        .unwrap_or_default(),
                );
            }
        }

        let placeholders = assign(&pieces, 0, |_, piece| self.carries(piece));
        let mut text = mask(&pieces, &placeholders, self.has_placeholders());
        if self.settings.placeholders == PlaceholderMode::None {
            text = normalize(&text, Version::NEWEST);
        }
        text += ending.as_ref().map_or("", |_| &stop);
        let carried = pieces
            .into_iter()
            .zip(placeholders)
            .filter_map(|(piece, placeholder)| {
                Some(Placeholder {
                    id: self.tokenizer.placeholder_id(placeholder?),
                    is_word: piece.kind.is_language() || piece.kind == Kind::Punctuation,
                    text: piece.text.into_owned(),
                })
            });
        let ids = self.tokenizer.encode_normalized(&text, Side::Source);
        Segment::new(ids, carried.collect(), ending)
    }

    fn carries(&self, piece: &Piece) -> bool {
        match (self.settings.placeholders, piece.kind) {
            (PlaceholderMode::Unknown, _) => self
                .tokenizer
                .encode_normalized(&piece.to_string(), Side::Source)
                .contains(&UNKNOWN),
            (_, Kind::Word | Kind::Letter | Kind::Punctuation) => false,
            (PlaceholderMode::Trained, _) => true,
            // It is better at "&" or "MP3" in their place than at nothing there.
            (PlaceholderMode::None, Kind::Opaque) => {
                !piece.text.is_ascii() || piece.text.len() > PLACEHOLDER_LENGTH
            }
            (PlaceholderMode::None, kind) => kind == Kind::Symbol,
        }
    }
}
