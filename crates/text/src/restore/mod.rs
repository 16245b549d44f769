//! From what a model wrote to a segment's translation, with all that was taken from its source:
//! protected text, terms, asides, capitals, the writer's own ending, and the marks.

mod alignment;
mod draft;
mod marks;
mod matching;
mod quotes;
mod words;

use std::cell::LazyCell;
use std::ops::Range;

use super::marked::{MarkedText, OBJECT};
use super::placeholders::UNKNOWN_MARK;
use super::plan::{ExpectedOutput, Fallback, PlannedSegment, Slot, SlotContent};
use super::pretokenize::PieceKind;
use super::truecase::capitalised;
use super::vocabulary::Vocabulary;
use super::warning::Warning;
use alignment::Alignment;
pub use draft::Draft;
use matching::Matches;

/// What a model wrote for a segment.
pub struct ModelOutput<'a> {
    pub ids: Vec<u32>,
    /// For each of `ids`, its attention on the source's tokens. The rows may be empty unless
    /// [`PlannedSegment::needs_detail`].
    pub attention: Vec<&'a [f32]>,
}

impl PlannedSegment {
    /// How many things that it must hold once are missing from what the model wrote, or doubled.
    pub fn faults(&self, written: &ModelOutput, vocabulary: &Vocabulary) -> usize {
        let draft = Draft::decode(self, &written.ids, vocabulary);
        let matches = Matches::find(self, &draft.marked.text);
        let is_fault = |slot: &&Slot| !matches!(slot.expected, ExpectedOutput::Absent);
        matches.missing(self).filter(is_fault).count() + matches.extra.len()
    }

    /// A safer way to give the model each piece that it lost, or lost a clause at.
    pub fn fallbacks(&self, written: &ModelOutput, vocabulary: &Vocabulary) -> Vec<Fallback> {
        let mut draft = Draft::decode(self, &written.ids, vocabulary);
        let mut matches = Matches::find(self, &draft.marked.text);
        matches.follow_attention(self, &draft, &written.attention);
        matches.claim_altered_numbers(self);
        let lost = matches.missing(self).filter(|slot| slot.is_as_written);
        let start = |piece: usize| self.pieces[piece].range.start;
        let mut fallbacks = Vec::from_iter(lost.map(|slot| match slot.expected {
            ExpectedOutput::Term(_) => Fallback::ForceTerm(start(slot.piece)),
            _ => Fallback::Hide(start(slot.piece)),
        }));
        if self.pieces.iter().any(|piece| piece.is_boundary) {
            draft.placed = matches.placed(self);
            let cut = Alignment::new(self, &draft, &written.attention).lost_clause(self);
            fallbacks.extend(cut.map(start).map(Fallback::Cut));
        }
        fallbacks
    }

    /// The translation, cut into the model's tokens. `asides` has the translation of each of
    /// [`PlannedSegment::asides`].
    pub fn restore(
        &self,
        written: &ModelOutput,
        asides: &[MarkedText],
        vocabulary: &Vocabulary,
    ) -> Draft {
        let mut draft = Draft::decode(self, &written.ids, vocabulary);
        let mut asides = asides.iter();
        let contents = Vec::from_iter(self.slots.iter().map(|slot| match &slot.content {
            SlotContent::Aside(_) => asides.next().expect("each aside has a translation").clone(),
            SlotContent::Text(word) if self.casing.is_all_caps && self.is_word(slot) => {
                MarkedText::plain(word.text.to_uppercase())
            }
            SlotContent::Text(text) => text.clone(),
        }));

        let missing = self.fill_slots(&mut draft, &contents, &written.attention);
        if !missing.is_empty() {
            self.insert(&missing, &contents, &mut draft, &written.attention);
        }
        show_unknown_tokens(&mut draft, vocabulary);
        draft.trim();
        self.close_up_brackets(&mut draft);
        if let Some(quotes) = self.quotes {
            quotes::localize(&mut draft, quotes);
        }
        if self.casing.is_capitalised {
            self.capitalise(&mut draft);
        }
        self.place_marks(&mut draft, &written.attention);
        draft
    }

    /// The memory's translation, as one token.
    pub fn restore_approved(&self) -> Option<Draft> {
        let mut draft = Draft::whole(self.approved.clone()?);
        self.place_marks(&mut draft, &[]);
        Some(draft)
    }

    fn is_word(&self, slot: &Slot) -> bool {
        let kind = self.pieces[slot.piece].kind;
        kind.is_language() || kind == PieceKind::Punctuation
    }

    /// Replaces the expected outputs that the model wrote, and returns the indices of the missing slots.
    fn fill_slots(
        &self,
        draft: &mut Draft,
        contents: &[MarkedText],
        attention: &[&[f32]],
    ) -> Vec<usize> {
        let mut matches = Matches::find(self, &draft.marked.text);
        matches.follow_attention(self, draft, attention);
        matches.claim_altered_numbers(self);
        matches.drop_unit_names(self, &draft.marked.text);
        let is_filled = |&index: &usize| !matches.is_kept[index];
        let found = (0..self.slots.len()).filter(is_filled);
        let found = found.filter_map(|index| Some((matches.found[index].clone()?, Some(index))));
        let extra = matches.extra.iter().map(|range| (range.clone(), None));
        let mut edits: Vec<(Range<usize>, Option<usize>)> = found.chain(extra).collect();
        // From the right, so that the other ranges stay true.
        edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        for (range, slot) in edits {
            match slot {
                Some(slot) => {
                    let piece = self.slots[slot].piece;
                    let written = MarkedText::plain(&draft.marked.text[range.clone()]);
                    let is_decimal = self.is_decimal(piece, &contents[slot].text, &written.text);
                    draft.place(
                        range,
                        if is_decimal {
                            &written
                        } else {
                            &contents[slot]
                        },
                        piece,
                    );
                }
                None => draft.remove(range),
            }
        }
        draft.separate_placed(self);
        for ((slot, content), found) in self.slots.iter().zip(contents).zip(&matches.found) {
            let piece = &self.pieces[slot.piece];
            if piece.kind == PieceKind::Term && piece.is_spaced && found.is_some() {
                draft.separate_term(&content.text);
            }
        }
        let is_missing = |&at: &usize| self.slots[at].is_required && matches.found[at].is_none();
        (0..self.slots.len()).filter(is_missing).collect()
    }

    /// Whether the model took a number that could be read two ways, such as 7.5, for a decimal and
    /// gave it the target's comma. After a name it is a version all the same.
    fn is_decimal(&self, piece: usize, content: &str, written: &str) -> bool {
        let is_version = piece.checked_sub(1).is_some_and(|previous| {
            let word = &self.pieces[previous].text;
            word.contains(char::is_uppercase) || word == "version"
        });
        let has_comma = self
            .target_locale
            .separators
            .is_some_and(|it| it.decimal == ',');
        has_comma
            && !is_version
            && content == self.pieces[piece].text
            && content.matches(['.', ',']).eq(["."])
            && written == content.replace('.', ",")
    }

    /// Puts each missing slot beside the translation of its neighbour.
    fn insert(
        &self,
        missing: &[usize],
        contents: &[MarkedText],
        draft: &mut Draft,
        attention: &[&[f32]],
    ) {
        let alignment = Alignment::new(self, draft, attention);
        let pieces = Vec::from_iter(missing.iter().map(|&slot| self.slots[slot].piece));
        let offset = |piece: usize| alignment.place_for(self, piece, &pieces);
        let mut places = Vec::from_iter(missing.iter().map(|&slot| {
            let piece = self.slots[slot].piece;
            (offset(piece), piece, slot)
        }));
        places.sort_unstable();
        for (offset, piece, slot) in places.into_iter().rev() {
            draft.insert(offset, &contents[slot], piece, self.pieces[piece].is_spaced);
        }
        draft.separate_placed(self);
    }

    /// Removes each space that the model put just inside a bracket, unless the source has one there.
    fn close_up_brackets(&self, draft: &mut Draft) {
        let source = LazyCell::new(|| {
            String::from_iter(self.pieces.iter().flat_map(|piece| {
                let space = if piece.is_spaced { " " } else { "" };
                [space, &piece.text]
            }))
        });
        for spaced in ["( ", "[ ", "{ ", " )", " ]", " }"] {
            if !draft.marked.text.contains(spaced) || source.contains(spaced) {
                continue;
            }
            let found = draft.marked.text.rmatch_indices(spaced);
            let spaces = found.map(|(at, _)| at + usize::from(spaced.ends_with(' ')));
            for at in Vec::from_iter(spaces) {
                if !draft.placed.iter().any(|placed| placed.range.contains(&at)) {
                    draft.splice(at..at + 1, &MarkedText::default());
                }
            }
        }
    }

    fn capitalise(&self, draft: &mut Draft) {
        let text = &draft.marked.text;
        let Some((at, first)) = text
            .match_indices(|c: char| c.is_alphanumeric() || c == OBJECT)
            .next()
        else {
            return;
        };
        // An address or a code keeps its case.
        let is_fixed = draft.placed.iter().any(|placed| {
            placed.range.contains(&at) && !self.pieces[placed.piece].kind.is_language()
        });
        let capital = capitalised(first);
        if !is_fixed && capital != first {
            draft.splice(at..at + first.len(), &MarkedText::plain(capital));
        }
    }

    fn place_marks(&self, draft: &mut Draft, attention: &[&[f32]]) {
        if self.floating_marks.is_empty() {
            return;
        }
        let alignment = Alignment::new(self, draft, attention);
        let mut marks = marks::project(self, &alignment);
        // The sort is stable, and an atom must be the last mark at its offset.
        marks.append(&mut draft.marked.marks);
        marks.sort_by_key(|mark| mark.offset);
        draft.marked.marks = marks;
    }
}

/// Shows where the model lacked a word or a letter, and warns of it.
fn show_unknown_tokens(draft: &mut Draft, vocabulary: &Vocabulary) {
    let shown = if vocabulary.unknown_is_a_word() {
        "<unk>"
    } else {
        "\u{fffd}"
    };
    let found = Vec::from_iter(
        draft
            .marked
            .text
            .rmatch_indices(UNKNOWN_MARK)
            .map(|(at, _)| at),
    );
    for at in found {
        if !draft.placed.iter().any(|placed| placed.range.contains(&at)) {
            draft.splice(at..at + UNKNOWN_MARK.len_utf8(), &MarkedText::plain(shown));
            draft.warnings.push(Warning::UnknownToken);
        }
    }
}
