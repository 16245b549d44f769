//! From a paragraph to the segments that a model reads. Everything between them is layout, which
//! the model never sees.

mod clock;
mod fallback;
mod grouping;
mod layout;
mod model_input;
mod protect;
mod quantity;
mod segment;
mod sentences;

use std::collections::HashSet;
use std::ops::Range;

use super::direction::Direction;
use super::glossary::{Glossary, InflectedTerm};
use super::lexicon::LexiconIndex;
use super::locale::Locale;
use super::marked::MarkedText;
use super::memory::Memory;
use super::preprocessor::Preprocessor;
use super::pretokenize::{Piece, PieceKind};
use super::settings::Version;
use super::truecase::{is_all_caps, mend_words};
pub use clock::Time;
pub use fallback::Fallback;
use layout::{Enclosure, body_end, cells, columns, is_double_quote, marker_length, open_quotation};
pub use model_input::FIRST_STAND_IN;
use protect::Scanner;
pub use quantity::Quantity;
use quantity::{Usage, localize};
pub use segment::{ExpectedOutput, PlannedSegment, Slot, SlotContent, SourcePiece};
use sentences::{Splitter, best_cut, closing_brackets, is_boundary, is_stop};

/// A sentence of more tokens is translated in parts, since attention's cost is quadratic.
const MAX_SOURCE_TOKENS: usize = 200;
/// A sentence of up to this many characters is never cut, however short the training sentences
/// were.
const NEVER_CUT: usize = 100;
/// What a placeholder adds to a sentence's length, in characters.
const PLACEHOLDER_LENGTH: usize = 6;
/// Brackets and quotations that are nested deeper stay in their sentence.
const MAX_DEPTH: usize = 4;

/// How a stretch of a paragraph is to be translated. What is in no block is kept as it is.
#[derive(Debug)]
pub struct Plan {
    pub range: Range<usize>,
    /// The indices of the paragraph's marks in it.
    pub marks: Range<usize>,
    /// The blocks, in the order of the text.
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub enum Block {
    Segment(Box<PlannedSegment>),
    /// A number or a quotation mark outside any segment, as the target language writes it.
    Localized {
        range: Range<usize>,
        text: String,
    },
}

impl Plan {
    /// All its segments, those of asides too.
    pub fn segments(&self) -> Vec<&PlannedSegment> {
        let mut segments = Vec::new();
        for block in &self.blocks {
            if let Block::Segment(segment) = block {
                segments.push(&**segment);
                segments.extend(segment.asides().flat_map(Self::segments));
            }
        }
        segments
    }
}

/// What is asked of a translation.
#[derive(Clone, Copy)]
pub struct PlanOptions<'a> {
    pub direction: &'a Direction,
    pub glossary: Option<&'a Glossary>,
    /// The words that only look like a glossary's term with an ending.
    pub other_words: &'a HashSet<InflectedTerm>,
    pub memory: Option<&'a Memory>,
}

impl Preprocessor {
    /// Plans a paragraph's translation. A model first gets as much as it can be expected to
    /// handle. The `fallbacks` are for the pieces that its earlier attempts lost.
    pub fn plan(
        &self,
        paragraph: &MarkedText,
        request: PlanOptions,
        fallbacks: &HashSet<Fallback>,
    ) -> Plan {
        let locale = Locale::of(&request.direction.from);
        let language = self.language(&request.direction.from);
        let scanner = Scanner {
            locale: &locale,
            language,
            is_known: &|letter| self.tokenizer().knows_any_script_of(letter),
        };
        let text = &paragraph.text;
        let columns = columns(text).into_iter();
        let columns = Vec::from_iter(columns.map(|column| scanner.pieces(text, column)));
        let mut blocks = Vec::new();
        if columns.iter().flatten().any(|it| it.kind.is_language()) {
            for pieces in &columns {
                let planner = Planner {
                    preprocessor: self,
                    paragraph,
                    request,
                    fallbacks,
                    locale: &locale,
                    target_locale: &Locale::of(&request.direction.to),
                    language,
                    column: pieces,
                    depth: 0,
                    is_fragment: false,
                };
                planner.add_text(pieces, &mut blocks);
            }
        }
        Plan {
            range: 0..text.len(),
            marks: 0..paragraph.marks.len(),
            blocks,
        }
    }
}

#[derive(Clone, Copy)]
struct Planner<'a> {
    preprocessor: &'a Preprocessor,
    paragraph: &'a MarkedText,
    request: PlanOptions<'a>,
    fallbacks: &'a HashSet<Fallback>,
    locale: &'a Locale,
    target_locale: &'a Locale,
    language: Option<&'a LexiconIndex>,
    /// All the pieces between two tabs, as they were scanned.
    column: &'a [Piece<'a>],
    /// The number of brackets and quotations around the text at hand.
    depth: usize,
    /// Whether the text at hand continues other text, and so gets a capital only if it has one.
    is_fragment: bool,
}

fn range_of(pieces: &[Piece]) -> Range<usize> {
    pieces[0].range.start..pieces[pieces.len() - 1].range.end
}

impl<'a> Planner<'a> {
    fn nested(self) -> Self {
        Self {
            depth: self.depth + 1,
            is_fragment: true,
            ..self
        }
    }

    /// Whether an earlier attempt lost a piece that the model read as it was written.
    fn is_hidden(self, piece: &Piece) -> bool {
        self.fallbacks.contains(&Fallback::Hide(piece.range.start))
    }

    fn add_text(self, pieces: &[Piece<'a>], blocks: &mut Vec<Block>) {
        let splitter = Splitter {
            locale: self.locale,
            language: self.language,
        };
        for cell in cells(pieces) {
            let cell = &pieces[cell];
            let marker = marker_length(cell);
            if self.add_approved(cell, blocks) || self.add_approved(&cell[marker..], blocks) {
                continue;
            }
            // The dot of "a." would end a sentence.
            let cell = &cell[marker..];
            for sentence in splitter.split(cell) {
                self.add_sentence(&cell[sentence], blocks);
            }
        }
    }

    /// Adds the memory's translation of all the pieces, if it has one.
    fn add_approved(self, pieces: &[Piece], blocks: &mut Vec<Block>) -> bool {
        let count = blocks.len();
        blocks.extend(self.approved(pieces).map(|it| Block::Segment(it.into())));
        blocks.len() > count
    }

    /// Takes the layout off a sentence, from the outside in.
    fn add_sentence(self, pieces: &[Piece<'a>], blocks: &mut Vec<Block>) {
        if self.add_approved(pieces, blocks) {
            return;
        }
        let pieces = &pieces[marker_length(pieces)..];
        if !pieces.iter().any(|piece| piece.kind.is_language()) {
            return self.keep(pieces, blocks);
        }
        if self.depth >= MAX_DEPTH {
            return self.add_body(pieces, blocks);
        }
        let inner = Self {
            depth: self.depth + 1,
            ..self
        };

        if let Some(close) = closing_brackets(pieces)[0] {
            let starting_at = |at: usize| Self {
                is_fragment: pieces
                    .get(at)
                    .is_some_and(|it| it.text.starts_with(char::is_lowercase)),
                ..inner
            };
            if self.is_translatable(&pieces[..=close]) {
                starting_at(1).add_text(&pieces[1..close], blocks);
            }
            return starting_at(close + 1).add_sentence(&pieces[close + 1..], blocks);
        }
        let Enclosure { has_opener, closer } = Enclosure::of(pieces);
        if has_opener || closer.is_some() {
            if has_opener {
                self.add_quote(&pieces[0], 0, blocks);
            }
            let body = usize::from(has_opener)..closer.unwrap_or(pieces.len());
            inner.add_sentence(&pieces[body], blocks);
            return closer
                .into_iter()
                .for_each(|at| self.add_quote(&pieces[at], 1, blocks));
        }
        if let Some(at) = open_quotation(pieces) {
            inner.add_sentence(&pieces[..at], blocks);
            return inner.add_sentence(&pieces[at..], blocks);
        }
        self.add_body(pieces, blocks);
    }

    /// Whether a typewriter's quotation marks become the target's. A published model that has not
    /// been trained here chooses for itself.
    fn localizes_quotes(self) -> bool {
        !self.preprocessor.is_pretrained() || self.language.is_some()
    }

    /// Adds the target's opening (0) or closing (1) quotation mark for a double one.
    fn add_quote(self, quote: &Piece, side: usize, blocks: &mut Vec<Block>) {
        // A published model copies a typewriter's marks within sentences, and these should match.
        let is_copied = quote.text == "\"" && !self.localizes_quotes();
        let quotes = self
            .target_locale
            .quotes
            .filter(|_| is_double_quote(quote) && !is_copied);
        blocks.extend(quotes.map(|quotes| Block::Localized {
            range: quote.range.clone(),
            text: quotes[side].into(),
        }));
    }

    /// A number as the target language writes it.
    fn localized(self, number: &Piece) -> String {
        let at = (self.column).partition_point(|it| it.range.start < number.range.start);
        let usage = Usage::of(self.column, at, self.locale);
        localize(&number.text, usage, self.locale, self.target_locale)
    }

    /// Adds pieces that no model needs to see.
    fn keep(self, pieces: &[Piece], blocks: &mut Vec<Block>) {
        for piece in pieces {
            match piece.kind {
                PieceKind::Number => blocks.push(Block::Localized {
                    range: piece.range.clone(),
                    text: self.localized(piece),
                }),
                PieceKind::Aside => blocks.extend(self.aside(piece).blocks),
                _ => {}
            }
        }
    }

    /// Adds a sentence without layout. It is cut where the model lost a clause.
    fn add_body(self, pieces: &[Piece<'a>], blocks: &mut Vec<Block>) {
        let mut pieces = self.grouped(pieces);
        let is_lost_at = |piece: &Piece| {
            is_boundary(piece) && self.fallbacks.contains(&Fallback::Cut(piece.range.start))
        };
        let mut planner = self;
        for clause in pieces.split_inclusive_mut(is_lost_at) {
            // A dash is kept as it stands.
            let last = clause.last().filter(|it| is_lost_at(it));
            let is_dash = last.is_some_and(|it| !is_stop(it));
            let length = clause.len() - usize::from(is_dash);
            planner.add_clause(&mut clause[..length], blocks);
            planner.is_fragment = true;
        }
    }

    fn add_clause(self, pieces: &mut [Piece<'a>], blocks: &mut Vec<Block>) {
        let Some(last_word) = pieces.iter().rposition(|it| it.kind.is_language()) else {
            return self.keep(pieces, blocks);
        };
        let (body, tail) = pieces.split_at_mut(body_end(pieces, last_word));
        let mut casing = Casing {
            is_all_caps: is_all_caps(body),
            is_capitalised: false,
        };
        let first = body.iter().position(|it| it.kind != PieceKind::Punctuation);
        let target = self.preprocessor.language(&self.request.direction.to);
        let may_capitalise = target.is_some_and(|target| target.capitalises);
        if self.preprocessor.settings().truecase {
            let has_capital = |body: &[Piece]| {
                first.is_some_and(|at| body[at].text.starts_with(char::is_uppercase))
            };
            let had_capital = has_capital(body);
            self.preprocessor
                .truecase(body, self.request.direction, Version::NEWEST);
            casing.is_capitalised = self.preprocessor.has_placeholders()
                && may_capitalise
                && (!self.is_fragment || (had_capital && !has_capital(body)));
        } else {
            // A model that reads capitals may still drop one, as when it takes "Nein" for an entry
            // of a dictionary.
            let source = self.preprocessor.language(&self.request.direction.from);
            let has_added_capital = |word: &str| {
                let usual = source.and_then(|source| source.usual(word));
                word.starts_with(char::is_uppercase)
                    && usual.is_some_and(|usual| usual.starts_with(char::is_lowercase))
            };
            casing.is_capitalised =
                may_capitalise && first.is_some_and(|at| has_added_capital(&body[at].text));
            mend_words(body, self.language, self.preprocessor.tokenizer());
        }
        self.add_parts(body, casing, blocks);
        self.keep(tail, blocks);
    }

    /// The source language as the model has seen it, if that is all that the model has seen. A
    /// pretrained model has seen more than its lexicon tells of.
    fn habits(self) -> Option<&'a LexiconIndex> {
        self.language.filter(|_| !self.preprocessor.is_pretrained())
    }

    /// Adds the pieces as one segment or, if they are longer than the model can follow, as several.
    fn add_parts(self, pieces: &[Piece<'a>], casing: Casing, blocks: &mut Vec<Block>) {
        if !pieces.iter().any(|piece| piece.kind.is_language()) {
            return self.keep(pieces, blocks);
        }
        let longest = self
            .habits()
            .map_or(usize::MAX, |it| it.longest.max(NEVER_CUT));
        let length = |piece: &Piece| match piece.kind {
            PieceKind::Aside => 0,
            kind if kind.is_protected() => PLACEHOLDER_LENGTH,
            _ => piece.space().len() + piece.text.chars().count(),
        };
        let may_fit = pieces.len() <= MAX_SOURCE_TOKENS
            && pieces.iter().map(length).sum::<usize>() <= longest;
        if may_fit || pieces.len() == 1 {
            let segment = self.segment(pieces, casing);
            if segment.ids.len() <= MAX_SOURCE_TOKENS || pieces.len() == 1 {
                return blocks.push(Block::Segment(segment.into()));
            }
        }
        let (first, second) = pieces.split_at(best_cut(pieces));
        self.add_parts(first, casing, blocks);
        let rest = Casing {
            is_capitalised: false,
            ..casing
        };
        self.add_parts(second, rest, blocks);
    }
}

/// The case that a segment's translation is given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Casing {
    pub is_all_caps: bool,
    /// Whether the translation's first word gets a capital.
    pub is_capitalised: bool,
}
