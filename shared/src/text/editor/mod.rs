//! From text as people write it to sentences like those that a model was trained on.

mod casing;
mod markers;
mod parts;
mod passage;
#[cfg(all(test, feature = "train"))]
mod tests;

use std::collections::HashMap;

use crate::error::Error;
use crate::model_file::Direction;
use crate::text::lexicon::{Language, Lexicons};
use crate::text::pieces::{Kind, Piece, initials, narrowed, pieces, plain_quote};
use crate::text::sentences::{CLAUSE_MARKS, CLOSERS, STOPS, split_sentences};
use crate::text::words::tidy;
use crate::text::{Side, Tokenizer, UNKNOWN, Vocabulary};
pub use casing::{capitalised, truecased};
use casing::{is_shouted, recase, truecase, truecase_first};
use markers::{assign, find_copies, render};
use parts::{best_cut, body};
use passage::Carried;
pub use passage::Passage;

/// A sentence of more tokens is translated in parts, since attention's cost is quadratic.
const MAX_SOURCE_TOKENS: usize = 200;
/// In characters. However short the training sentences were, one of this length is not cut.
const NEVER_CUT: usize = 100;
/// What a marker adds to a sentence's length, in characters.
const MARKER_LENGTH: usize = 6;
/// A training pair of more pieces is too long to be used, and is not searched for copies.
const MAX_PAIR_PIECES: usize = 4_096;

/// How a model takes what must come through unchanged.
#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    /// It was trained to copy markers.
    Markers,
    /// It reads and writes one token for whatever it lacks.
    Unknown,
    /// It was trained on plain text. What it would garble is taken out, and added at the end.
    None,
}

pub struct Editor {
    tokenizer: Tokenizer,
    languages: HashMap<String, Language>,
    carrier: Carrier,
}

impl Editor {
    pub fn new(vocabulary: &Vocabulary, lexicons: &Lexicons) -> Result<Self, Error> {
        let languages = lexicons
            .iter()
            .map(|(code, lexicon)| (code.clone(), Language::new(lexicon)));
        Ok(Self {
            tokenizer: Tokenizer::new(vocabulary)?,
            languages: languages.collect(),
            carrier: match vocabulary {
                Vocabulary::Words { .. } | Vocabulary::Unigram { .. } => Carrier::Unknown,
                Vocabulary::Subwords { .. } if lexicons.is_empty() => Carrier::None,
                Vocabulary::Subwords { .. } => Carrier::Markers,
            },
        })
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    pub fn language(&self, code: &str) -> Option<&Language> {
        self.languages.get(code)
    }

    /// Whether the model is trained to copy markers.
    pub fn copies(&self) -> bool {
        self.carrier == Carrier::Markers
    }

    /// The parts of a line that are translated one by one. Together they hold all of it.
    pub fn passages(&self, line: &str, direction: &Direction) -> Vec<Passage> {
        // A soft hyphen or a space of no width would hide a word.
        let line = tidy(&line.replace(['\u{ad}', '\u{200b}'], ""));
        let mut passages = Vec::new();
        for sentence in split_sentences(&line, self.language(&direction.from)) {
            let sentence = format!(" {sentence}");
            let mut pieces = self.pieces(&sentence);
            // An imported model has seen text of every kind, and reads it as it stands.
            if self.tokenizer.segmenter().is_some() && !pieces.is_empty() {
                self.cut(&pieces, direction, &mut passages);
                continue;
            }
            let Some(body) = body(&pieces) else {
                passages.push(Passage::verbatim(sentence));
                continue;
            };
            let spell = |pieces: &[Piece]| String::from_iter(pieces.iter().map(Piece::to_string));
            let (head, tail) = (spell(&pieces[..body.start]), spell(&pieces[body.end..]));
            let (body, first) = (&mut pieces[body], passages.len());
            let is_shouted = is_shouted(body);
            self.read(body, direction);
            self.cut(body, direction, &mut passages);
            passages[first..]
                .iter_mut()
                .for_each(|passage| passage.is_shouted = is_shouted);
            let target = self.language(&direction.to);
            passages[first].is_capitalised =
                self.copies() && target.is_some_and(|target| target.capitalises);
            passages[first].head.insert_str(0, &head);
            passages.last_mut().expect("a body is never empty").tail = tail;
        }
        passages
    }

    /// The ids of a pair to train on or to measure the loss of.
    pub fn pair(&self, [source, target]: [&str; 2], direction: &Direction) -> [Vec<u32>; 2] {
        let plain = || {
            [
                [
                    &direction.prefix[..],
                    &self.tokenizer.encode(source, Side::Source),
                ]
                .concat(),
                self.tokenizer.encode(target, Side::Target),
            ]
        };
        if !self.copies() {
            return plain();
        }
        let texts = [source, target].map(tidy);
        let [mut source, mut target] = texts.each_ref().map(|text| self.pieces(text));
        if source.len() + target.len() > MAX_PAIR_PIECES {
            return plain();
        }
        if is_shouted(&source) && is_shouted(&target) {
            recase(&mut target, self.language(&direction.to), &self.tokenizer);
        }
        self.read(&mut source, direction);
        if let Some(language) = self.language(&direction.to) {
            truecase_first(&mut target, language);
        }

        // A number that the translator spelt out stays a number, so that a marker is always copied.
        let copies = find_copies(&source, &mut target);
        let wants =
            |at: usize, piece: &Piece| piece.kind == Kind::Unfamiliar || copies[at].is_some();
        // Starting anywhere trains all of a family's markers alike.
        let markers = assign(&source, texts[0].len(), wants);
        let mut written = vec![None; target.len()];
        for (copy, marker) in copies.iter().zip(&markers) {
            copy.inspect(|&at| written[at] = *marker);
        }
        [
            self.tokenizer
                .encode_tidy(&render(&source, &markers, true), Side::Source),
            self.tokenizer
                .encode_tidy(&render(&target, &written, false), Side::Target),
        ]
    }

    fn pieces<'a>(&self, tidy: &'a str) -> Vec<Piece<'a>> {
        pieces(tidy, |letter| self.tokenizer.knows_script(letter))
    }

    /// Gives the pieces the form that the model knows best, and finds the possible names.
    fn read(&self, pieces: &mut [Piece], direction: &Direction) {
        let [source, target] = [&direction.from, &direction.to].map(|code| self.language(code));
        recase(pieces, source, &self.tokenizer);
        // Spelling a name token by token goes wrong even where the model has seen it a few times.
        let is_rare_name = |word: &str| {
            word.starts_with(char::is_uppercase)
                && target.is_some_and(|target| target.has(word))
                && self.tokenizer.token_count(word) > 1
        };
        let is_narrow = source.is_some_and(|source| source.stop.ends_with('.'));
        let (initials, mut is_after_opener) = (initials(pieces), false);
        for (piece, is_initial) in pieces.iter_mut().zip(initials) {
            if let Some(source) = source.filter(|_| self.copies()) {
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

    /// Adds the pieces as one passage or, if they are longer than the model can follow, as several.
    fn cut(&self, pieces: &[Piece], direction: &Direction, passages: &mut Vec<Passage>) {
        let language = self.language(&direction.from);
        let longest = language.map_or(usize::MAX, |language| language.longest.max(NEVER_CUT));
        let length = |piece: &Piece| match piece.kind {
            Kind::Number | Kind::Symbol | Kind::Opaque => MARKER_LENGTH,
            _ => piece.space().len() + piece.text.chars().count(),
        };
        let may_fit = pieces.len() <= MAX_SOURCE_TOKENS
            && pieces.iter().map(length).sum::<usize>() <= longest;
        if may_fit || pieces.len() == 1 {
            let passage = self.passage(pieces, direction);
            if passage.ids.len() <= MAX_SOURCE_TOKENS || pieces.len() == 1 {
                return passages.push(passage);
            }
        }
        let (first, second) = pieces.split_at(best_cut(pieces));
        self.cut(first, direction, passages);
        self.cut(second, direction, passages);
    }

    fn passage(&self, pieces: &[Piece], direction: &Direction) -> Passage {
        let mut pieces = pieces.to_vec();
        pieces[0].is_spaced = true;
        let Some(first_word) = pieces.iter().find(|piece| piece.kind.is_language()) else {
            return Passage::verbatim(pieces.iter().map(Piece::to_string).collect());
        };
        if let Some(segmenter) = self.tokenizer.segmenter() {
            let text = String::from_iter(pieces.iter().map(Piece::to_string));
            return Passage::imported(&direction.prefix, &segmenter.cut(&text));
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

        let markers = assign(&pieces, 0, |_, piece| self.carries(piece));
        let mut text = render(&pieces, &markers, self.copies());
        if self.carrier == Carrier::None {
            text = tidy(&text);
        }
        text += ending.as_ref().map_or("", |_| &stop);
        let carried = pieces
            .into_iter()
            .zip(markers)
            .filter_map(|(piece, marker)| {
                Some(Carried {
                    id: self.tokenizer.marker_id(marker?),
                    is_word: piece.kind.is_language() || piece.kind == Kind::Punctuation,
                    text: piece.text.into_owned(),
                })
            });
        let ids = self.tokenizer.encode_tidy(&text, Side::Source);
        Passage::new(ids, carried.collect(), ending)
    }

    fn carries(&self, piece: &Piece) -> bool {
        match (self.carrier, piece.kind) {
            (Carrier::Unknown, _) => self
                .tokenizer
                .encode_tidy(&piece.to_string(), Side::Source)
                .contains(&UNKNOWN),
            (_, Kind::Word | Kind::Letter | Kind::Punctuation) => false,
            (Carrier::Markers, _) => true,
            // It is better at "&" or "MP3" in their place than at nothing there.
            (Carrier::None, Kind::Opaque) => {
                !piece.text.is_ascii() || piece.text.len() > MARKER_LENGTH
            }
            (Carrier::None, kind) => kind == Kind::Symbol,
        }
    }
}
