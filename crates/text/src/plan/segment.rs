//! A segment: the ids that a model reads of one sentence, and what its translation must hold.

use std::collections::BTreeMap;
use std::ops::Range;

use super::clock::Time;
use super::quantity::Value;
use super::sentences::{is_boundary, is_ellipsis, is_stop};
use super::{Casing, Plan, Planner, range_of};
use crate::locale::Locale;
use crate::marked::{Mark, MarkKind, MarkedText};
use crate::memory::Recalled;
use crate::normalize::clean;
use crate::pretokenize::{Piece, PieceKind};
use crate::punctuation::{CLAUSE_MARKS, CLOSERS};
use crate::vocabulary::PairSide;
use crate::{END, InflectedTerm, Version};

#[derive(Debug)]
pub struct PlannedSegment {
    /// The segment's bytes in the paragraph.
    pub range: Range<usize>,
    /// The indices of the paragraph's marks that go with it.
    pub marks: Range<usize>,
    /// What the model reads. Empty if the translation is `approved`.
    pub ids: Vec<u32>,
    /// The memory's translation.
    pub approved: Option<MarkedText>,
    /// The uses of terms with an ending, which are yet to be told from other words.
    pub inflected_terms: Vec<InflectedTerm>,
    /// The text of each of `ids`, or of each piece if there are none. The last is empty.
    pub source_tokens: Vec<MarkedText>,
    /// For each of `source_tokens`, its index in `pieces`.
    pub(crate) token_pieces: Vec<Option<usize>>,
    pub(crate) pieces: Vec<SourcePiece>,
    pub(crate) slots: Vec<Slot>,
    /// The marks to place by alignment: not atoms, nor those within asides.
    pub(crate) floating_marks: Vec<Mark>,
    /// The source's own ending, which takes the place of the full stop that the model was given.
    pub(crate) ending: Option<String>,
    pub(crate) casing: Casing,
    pub(crate) target_locale: Locale,
    /// What the model's `"` becomes, opening and closing. `None` leaves it as it is.
    pub(crate) quotes: Option<[&'static str; 2]>,
}

#[derive(Debug)]
pub struct SourcePiece {
    pub range: Range<usize>,
    pub text: String,
    pub kind: PieceKind,
    pub is_spaced: bool,
    /// Whether a model might take it for the end of the sentence, which it is not.
    pub is_boundary: bool,
}

/// Something of the source that is to be found in the translation.
#[derive(Debug)]
pub struct Slot {
    /// An index of the segment's pieces.
    pub piece: usize,
    pub expected: ExpectedOutput,
    /// The text that takes the place of the expected output.
    pub content: SlotContent,
    /// A name may be translated instead.
    pub is_required: bool,
    /// Whether the model read it as it was written, so that there is a safer way to try.
    pub is_as_written: bool,
}

/// What the model writes for a slot.
#[derive(Debug)]
pub enum ExpectedOutput {
    Text(String),
    /// A quantity, in any spelling.
    Quantity(Value),
    /// The times of day of a quantity. They stay as the model wrote them, by either clock.
    Times(Vec<Time>),
    /// A term in small letters. It stays as the model wrote it, with any ending.
    Term(String),
    /// The model does not see the slot, which is placed by its neighbours.
    Absent,
}

#[derive(Debug)]
pub enum SlotContent {
    Text(MarkedText),
    Aside(Plan),
}

impl PlannedSegment {
    /// Whether restoring its translation needs the attention and more hypotheses than the best.
    pub fn needs_detail(&self) -> bool {
        !self.floating_marks.is_empty()
            || self.slots.iter().any(|slot| slot.is_required)
            || self.pieces.iter().any(|piece| piece.is_boundary)
            || !self.slots_sharing_stand_ins().is_empty()
    }

    /// The indices of the slots that the model reads as the same placeholder or unknown word, in
    /// groups of two or more.
    pub(crate) fn slots_sharing_stand_ins(&self) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<&str, Vec<usize>>::new();
        for (index, slot) in self.slots.iter().enumerate() {
            if let (ExpectedOutput::Text(stand_in), false) = (&slot.expected, slot.is_as_written) {
                groups.entry(stand_in).or_default().push(index);
            }
        }
        Vec::from_iter(groups.into_values().filter(|group| group.len() > 1))
    }

    /// The plans of its asides, in order.
    pub fn asides(&self) -> impl Iterator<Item = &Plan> {
        self.slots.iter().filter_map(|slot| match &slot.content {
            SlotContent::Aside(plan) => Some(plan),
            SlotContent::Text(_) => None,
        })
    }
}

impl<'a> Planner<'a> {
    /// A segment with nothing for the model to read yet.
    fn unread(self, pieces: &[Piece], casing: Casing) -> PlannedSegment {
        let range = range_of(pieces);
        let marks = self.paragraph.marks_tied_to(&range);
        let is_in_aside = |mark: &Mark| {
            let piece = pieces.get(pieces.partition_point(|it| it.range.end <= mark.offset));
            piece.is_some_and(|it| it.kind == PieceKind::Aside && it.range.start < mark.offset)
        };
        let floating = self.paragraph.marks[marks.clone()].iter().copied();
        let floating = floating.filter(|it| it.kind != MarkKind::Atom && !is_in_aside(it));
        let is_word = |piece: &Piece| piece.kind.is_language();
        let last_word = pieces.iter().rposition(is_word).unwrap_or(0);
        let may_end_at = |at: usize| is_boundary(&pieces[at]) && !is_stop(&pieces[at + 1]);
        let describe = |(at, piece): (usize, &Piece)| SourcePiece {
            range: piece.range.clone(),
            text: piece.text.to_string(),
            kind: piece.kind,
            is_spaced: piece.is_spaced,
            is_boundary: 0 < at && at < last_word && may_end_at(at),
        };
        PlannedSegment {
            range,
            marks,
            ids: Vec::new(),
            approved: None,
            inflected_terms: Vec::new(),
            source_tokens: Vec::new(),
            token_pieces: Vec::new(),
            pieces: pieces.iter().enumerate().map(describe).collect(),
            slots: Vec::new(),
            floating_marks: floating.collect(),
            ending: None,
            casing,
            target_locale: *self.target_locale,
            quotes: (self.target_locale.quotes).filter(|_| self.localizes_quotes()),
        }
    }

    /// The segment of all the pieces, if the memory has their translation.
    pub(super) fn approved(self, pieces: &[Piece]) -> Option<PlannedSegment> {
        let memory = self.request.memory.filter(|_| !pieces.is_empty())?;
        let range = range_of(pieces);
        let source = self
            .paragraph
            .slice(range.clone(), self.paragraph.marks_tied_to(&range));
        let Recalled {
            translation,
            has_pairs,
        } = memory.recall(&source)?;
        let mut segment = self.unread(pieces, Casing::default());
        (segment.floating_marks).retain(|mark| !has_pairs || mark.kind == MarkKind::Anchor);
        segment.approved = Some(translation);
        segment.source_tokens = vec![
            self.paragraph.slice_with_atoms(range),
            MarkedText::default(),
        ];
        Some(segment)
    }

    pub(super) fn segment(self, pieces: &[Piece<'a>], casing: Casing) -> PlannedSegment {
        let mut segment = self.unread(pieces, casing);
        let (stop, ending) = self.ending(pieces);
        let is_replaced = ending.as_ref().is_some_and(|it| !it.is_empty());
        let pieces = &pieces[..pieces.len() - usize::from(is_replaced)];
        segment.ending = ending;

        // The text that the model reads, and where each piece ends in it.
        let mut text = String::new();
        let mut ends = Vec::with_capacity(pieces.len());
        let mut shown = Vec::with_capacity(pieces.len());
        for (at, (piece, input)) in pieces.iter().zip(self.model_inputs(pieces)).enumerate() {
            let follows_comma =
                at > 0 && pieces[at - 1].text == "," && piece.kind == PieceKind::Word;
            if !input.text.is_empty() && (piece.is_spaced || text.is_empty() || follows_comma) {
                text.push(' ');
            }
            text += &input.text;
            ends.push(text.len());
            let is_read =
                piece.kind == PieceKind::Unfamiliar && input.text.starts_with(&*piece.text);
            let is_hidden = (!input.is_as_written || piece.text == "&") && !is_read;
            shown.push(is_hidden.then(|| self.paragraph.slice_with_atoms(piece.range.clone())));
            let is_required = piece.kind.is_protected()
                || matches!(piece.kind, PieceKind::Term | PieceKind::Aside);
            segment.slots.extend(input.expected.map(|expected| Slot {
                piece: at,
                expected,
                content: self.content(piece),
                is_required,
                is_as_written: input.is_as_written,
            }));
        }
        self.add_term_slots(pieces, &mut segment);
        text += &stop;
        self.encode(&text, &ends, &shown, &mut segment);
        segment
    }

    /// The stop that the model is given for a sentence that has none, and what then is to end the
    /// translation: the writer's comma or ellipsis, or nothing.
    fn ending(self, pieces: &[Piece]) -> (String, Option<String>) {
        let first_word = pieces.iter().find(|piece| piece.kind.is_language());
        let stop = self.habits().zip(first_word);
        let stop = stop.map_or(String::new(), |(it, word)| it.stop_after(&word.text));
        // Models write an ellipsis with any number of dots, so the writer's is put back.
        if let Some(ellipsis) = pieces.last().filter(|it| is_ellipsis(it)) {
            let written = &self.paragraph.text[ellipsis.range.clone()];
            return (stop, Some(format!("{}{written}", ellipsis.space())));
        }
        let clause_mark = pieces
            .last()
            .filter(|it| it.kind == PieceKind::Punctuation && it.text.starts_with(CLAUSE_MARKS));
        let is_passed = |it: &&Piece| it.kind == PieceKind::Aside || it.text.starts_with(CLOSERS);
        let has_stop = pieces
            .iter()
            .rfind(|it| !is_passed(it))
            .is_some_and(is_stop);
        if stop.is_empty() || (has_stop && clause_mark.is_none()) {
            return (String::new(), None);
        }
        let ending = clause_mark.map(Piece::to_string).unwrap_or_default();
        (stop, Some(ending))
    }

    fn content(self, piece: &Piece) -> SlotContent {
        SlotContent::Text(match piece.kind {
            PieceKind::Aside => return SlotContent::Aside(self.aside(piece)),
            PieceKind::Number => MarkedText::plain(self.localized(piece)),
            kind if kind.is_protected() => self.paragraph.slice_with_atoms(piece.range.clone()),
            _ => MarkedText::plain(&*piece.text),
        })
    }

    /// Adds a slot for each term that the model reads as it was written.
    fn add_term_slots(self, pieces: &[Piece], segment: &mut PlannedSegment) {
        let Some(glossary) = self.request.glossary else {
            return;
        };
        // Terms are looked up as the writer spelt them.
        let as_written = |piece: &Piece<'_>| match piece.kind {
            PieceKind::Term => Piece {
                kind: PieceKind::Aside,
                text: "".into(),
                range: piece.range.clone(),
                is_spaced: true,
            },
            kind => Piece {
                text: clean(&self.paragraph.text[piece.range.clone()], Version::NEWEST),
                range: piece.range.clone(),
                is_spaced: self.paragraph.text[..piece.range.start].ends_with(char::is_whitespace),
                kind,
            },
        };
        let pieces = Vec::from_iter(pieces.iter().map(as_written));
        let mut at = 0;
        while at < pieces.len() {
            let term = glossary.find(&pieces[at..], self.locale, self.request.other_words);
            segment
                .inflected_terms
                .extend(term.as_ref().and_then(|it| it.inflected.clone()));
            segment.slots.extend(term.as_ref().map(|term| Slot {
                piece: at,
                expected: ExpectedOutput::Term(term.target.to_lowercase()),
                content: SlotContent::Text(MarkedText::plain(term.target)),
                is_required: true,
                is_as_written: true,
            }));
            at += term.map_or(1, |term| term.length);
        }
    }

    /// Gives a segment its tokens. `ends` says where each piece ends in `text`, and `shown` has
    /// the writer's text for each piece that the model reads something else for.
    fn encode(
        self,
        text: &str,
        ends: &[usize],
        shown: &[Option<MarkedText>],
        segment: &mut PlannedSegment,
    ) {
        let prefix = &self.request.direction.prefix;
        segment.ids = prefix.clone();
        segment.source_tokens = vec![MarkedText::default(); prefix.len()];
        segment.token_pieces = vec![None; prefix.len()];
        let mut start = 0;
        // The writer's text for the hidden pieces before `end` that have not been shown yet.
        let mut next_piece = 0;
        let mut show_until = |end: usize| {
            let mut source = MarkedText::default();
            for (hidden, piece) in shown.iter().zip(&segment.pieces).take(end).skip(next_piece) {
                if let Some(hidden) = hidden {
                    source.text += if piece.is_spaced { " " } else { "" };
                    source.append(hidden);
                }
            }
            next_piece = end;
            source
        };
        for token in self
            .preprocessor
            .tokenizer()
            .tokenize(text, PairSide::Source)
        {
            let end = text.floor_char_boundary(token.end).max(start);
            let own = &text[start..end];
            let piece = ends.partition_point(|&it| it < token.end.max(start + 1));
            // A piece that the model does not read is shown with the token after it.
            let mut source = show_until(piece + 1);
            if piece >= ends.len() {
                source.text += segment.ending.as_deref().unwrap_or_default();
            } else if shown[piece].is_none() {
                source.text.extend(own.chars().filter(|c| !c.is_control()));
            }
            segment.ids.push(token.id);
            segment.source_tokens.push(source);
            segment
                .token_pieces
                .push((piece < ends.len()).then_some(piece));
            start = end;
        }
        if let Some(last) = segment.source_tokens.last_mut() {
            last.append(&show_until(ends.len()));
        }
        segment.ids.push(END);
        segment.source_tokens.push(MarkedText::default());
        segment.token_pieces.push(None);
    }
}
