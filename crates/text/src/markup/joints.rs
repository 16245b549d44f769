//! Marks inside a word or a number, as in 10⁶, CO₂, a footnote's number or a struck price.
//!
//! Marks go back around whole words, so one that stands inside a number would spread over it and
//! change its value. What is not language is therefore fused, with its marks, into one atom that
//! the model never reads, and words are parted from what they touch.

use std::ops::Range;

use super::offsets::OffsetMap;
use crate::inline::Inline;
use crate::marked::{Mark, MarkKind, MarkedText, OBJECT, Unpaired};
use crate::normalize::is_unspaced;
use crate::pretokenize::is_unit_sign;

/// The fewest letters of a word beside a number or an atom. A shorter run is a symbol or an ending.
const SHORTEST_WORD: usize = 3;

/// Stands between two marked words that touch, such as a struck one and its replacement. After a
/// space alone, a model would take them for a compound.
const SLASH: &str = " /";

/// A paragraph in which no mark stands inside a number or a formula.
pub struct FusedParagraph {
    pub paragraph: MarkedText,
    /// What each new mark stands for. They are numbered from `first_number`.
    pub parts: Vec<MarkedText>,
    first_number: usize,
    /// Whether any words were parted by a slash, which the translation must lose again.
    has_slashes: bool,
    pub(super) offsets: OffsetMap,
}

/// What is done to a stretch of the paragraph.
enum JointEdit {
    /// The range becomes one mark of this kind.
    Fuse(Range<usize>, MarkKind),
    /// A space is put at this offset.
    Part(usize),
}

impl FusedParagraph {
    /// For a paragraph whose translation goes to [`Self::expand`].
    pub fn new(source: &MarkedText) -> Self {
        Self::with(source, !source.text.contains('/'))
    }

    pub(super) fn with(source: &MarkedText, may_add_slashes: bool) -> Self {
        let numbers = source.marks.iter().map(|mark| mark.number + 1);
        let mut fused = Self {
            paragraph: MarkedText::default(),
            parts: Vec::new(),
            first_number: numbers.max().unwrap_or(0),
            has_slashes: false,
            offsets: OffsetMap::default(),
        };
        let mut copied = (0, 0);
        let runs = (!source.marks.is_empty()).then(|| runs(&source.text));
        for change in runs
            .into_iter()
            .flatten()
            .flat_map(|it| changes(source, it))
        {
            let (range, marks) = match &change {
                JointEdit::Fuse(range, _) => (range.clone(), marks_of(source, range)),
                JointEdit::Part(at) => {
                    let is_before =
                        |it: &Mark| (it.offset, it.kind != MarkKind::Close) < (*at, true);
                    let later = source.marks[copied.1..]
                        .iter()
                        .take_while(|it| is_before(it));
                    let index = copied.1 + later.count();
                    (*at..*at, index..index)
                }
            };
            let before = source.slice(copied.0..range.start, copied.1..marks.start);
            fused.paragraph.append(&before);
            copied = (range.end, marks.end);
            let start = fused.paragraph.text.len();
            match change {
                JointEdit::Fuse(_, kind) => {
                    let number = fused.first_number + fused.parts.len();
                    fused.paragraph.push_mark(kind, number);
                    fused.parts.push(source.slice(range.clone(), marks));
                }
                JointEdit::Part(at) => {
                    let (before, after) = source.text.split_at(at);
                    if may_add_slashes
                        && before.ends_with(char::is_alphabetic)
                        && after.starts_with(char::is_alphabetic)
                    {
                        fused.has_slashes = true;
                        fused.paragraph.text += SLASH;
                    }
                    fused.paragraph.text.push(' ');
                }
            }
            fused.offsets.push(range, start..fused.paragraph.text.len());
        }
        let rest = source.slice(copied.0..source.text.len(), copied.1..source.marks.len());
        fused.paragraph.append(&rest);
        fused
    }

    /// A translation of the paragraph, with what was fused as it was in the source.
    pub fn expand(&self, translation: &MarkedText) -> MarkedText {
        let mut inlines = translation.to_inlines();
        for inline in inlines.iter_mut().filter(|_| self.has_slashes) {
            if let Inline::Text(text) = inline {
                *text = text.replace(SLASH, "");
                if text == "/" {
                    *text = " ".into();
                }
            }
        }
        let translation = &MarkedText::from_inlines(&inlines);
        let mut expanded = MarkedText::default();
        let mut copied = (0, 0);
        for (index, mark) in translation.marks.iter().enumerate() {
            if let Some(part) = mark.number.checked_sub(self.first_number) {
                expanded.append(&translation.slice(copied.0..mark.offset, copied.1..index));
                expanded.append(&self.parts[part]);
                let object = usize::from(mark.kind == MarkKind::Atom) * OBJECT.len_utf8();
                copied = (mark.offset + object, index + 1);
            }
        }
        let marks = copied.1..translation.marks.len();
        expanded.append(&translation.slice(copied.0..translation.text.len(), marks));
        expanded
    }
}

/// The marks that are tied to `range`, and the pairs that lie exactly around it.
fn marks_of(source: &MarkedText, range: &Range<usize>) -> Range<usize> {
    let mut marks = source.marks_tied_to(range);
    while let Some(open) = source.marks[..marks.start].last()
        && let Some(close) = source.marks.get(marks.end)
        && open.number == close.number
        && (open.offset..close.offset) == *range
    {
        marks = marks.start - 1..marks.end + 1;
    }
    marks
}

/// The stretches of letters, atoms and numbers that nothing else interrupts.
fn runs(text: &str) -> Vec<Range<usize>> {
    let mut runs = Vec::<Range<usize>>::new();
    for (at, character) in text.char_indices() {
        let end = at + character.len_utf8();
        let is_in_number = ".,:".contains(character)
            && text[..at].ends_with(char::is_numeric)
            && text[end..].starts_with(char::is_numeric);
        let is_letter = character.is_alphanumeric() && !is_unspaced(character);
        if is_letter || is_in_number || character == OBJECT || is_unit_sign(character) {
            match runs.last_mut().filter(|last| last.end == at) {
                Some(last) => last.end = end,
                None => runs.push(at..end),
            }
        }
    }
    runs
}

fn changes(source: &MarkedText, run: Range<usize>) -> Vec<JointEdit> {
    let marks = &source.marks[source.marks_within(&run)];
    let mut cuts = vec![run.start];
    for mark in marks.iter().filter(|mark| mark.kind != MarkKind::Anchor) {
        cuts.push(mark.offset);
        cuts.extend((mark.kind == MarkKind::Atom).then_some(mark.offset + OBJECT.len_utf8()));
    }
    cuts.push(run.end);
    cuts.dedup();
    let joints = &cuts[1..cuts.len() - 1];
    if joints.is_empty() {
        return Vec::new();
    }

    let parts = Vec::from_iter(cuts.windows(2).map(|it| &source.text[it[0]..it[1]]));
    let is_word = |part: &&str| {
        part.chars().all(char::is_alphabetic)
            && part.chars().count() >= SHORTEST_WORD
            && part.contains(char::is_lowercase)
    };
    let is_balanced = |range: &Range<usize>| {
        Unpaired::among(&source.marks[source.marks_tied_to(range)]) == Unpaired::default()
    };
    let has = |at: usize, kind| {
        let from_here = marks[marks.partition_point(|it| it.offset < at)..].iter();
        from_here
            .take_while(|it| it.offset == at)
            .any(|it| it.kind == kind)
    };
    let is_letters = source.text[run.clone()].chars().all(char::is_alphabetic);
    let note = joints[0]..run.end;
    if !is_letters && !parts.iter().any(is_word) && is_balanced(&run) {
        return vec![JointEdit::Fuse(run, MarkKind::Atom)];
    }
    if !is_letters && is_word(&parts[0]) && !parts[1..].iter().any(is_word) && is_balanced(&note) {
        return vec![JointEdit::Fuse(note, MarkKind::Anchor)];
    }
    // A mark within letters is mostly a bold initial. Two marked words side by side are two words.
    let must_part = |&(&at, sides): &(&usize, &[&str])| match is_letters {
        true => sides.iter().all(is_word) && has(at, MarkKind::Close) && has(at, MarkKind::Open),
        false => sides.iter().any(is_word) || sides.iter().all(|it| it.contains(char::is_numeric)),
    };
    let joints = joints.iter().zip(parts.windows(2)).filter(must_part);
    joints.map(|(&at, _)| JointEdit::Part(at)).collect()
}
