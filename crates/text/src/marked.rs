//! Text with its markup beside it: the form in which the stages work on a paragraph.

use std::ops::Range;

use super::inline::Inline;

/// Stands in the text where an [`Inline::Atom`] does.
pub const OBJECT: char = '\u{fffc}';

/// See the variants of [`Inline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    Open,
    Close,
    Atom,
    Anchor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The mark's offset in bytes. An atom's is that of its [`OBJECT`], so it is the last mark at
    /// that offset.
    pub offset: usize,
    pub kind: MarkKind,
    pub number: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MarkedText {
    pub text: String,
    /// The marks, in order.
    pub marks: Vec<Mark>,
}

impl MarkedText {
    pub fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            marks: Vec::new(),
        }
    }

    pub fn from_inlines(inlines: &[Inline]) -> Self {
        let mut marked = Self::default();
        for inline in inlines {
            match *inline {
                Inline::Text(ref text) => marked.text += text,
                Inline::Open(number) => marked.push_mark(MarkKind::Open, number),
                Inline::Close(number) => marked.push_mark(MarkKind::Close, number),
                Inline::Atom(number) => marked.push_mark(MarkKind::Atom, number),
                Inline::Anchor(number) => marked.push_mark(MarkKind::Anchor, number),
            }
        }
        marked
    }

    pub fn to_inlines(&self) -> Vec<Inline> {
        let text = |range: Range<usize>| {
            (!range.is_empty()).then(|| Inline::Text(self.text[range].to_owned()))
        };
        let mut inlines = Vec::new();
        let mut copied = 0;
        for mark in &self.marks {
            inlines.extend(text(copied..mark.offset));
            copied = mark.offset;
            inlines.push(match mark.kind {
                MarkKind::Open => Inline::Open(mark.number),
                MarkKind::Close => Inline::Close(mark.number),
                MarkKind::Anchor => Inline::Anchor(mark.number),
                MarkKind::Atom => {
                    copied += OBJECT.len_utf8();
                    Inline::Atom(mark.number)
                }
            });
        }
        inlines.extend(text(copied..self.text.len()));
        inlines
    }

    pub fn push_mark(&mut self, kind: MarkKind, number: usize) {
        self.marks.push(Mark {
            offset: self.text.len(),
            kind,
            number,
        });
        if kind == MarkKind::Atom {
            self.text.push(OBJECT);
        }
    }

    pub fn append(&mut self, other: &Self) {
        let start = self.text.len();
        let moved = other.marks.iter().map(|mark| Mark {
            offset: start + mark.offset,
            ..*mark
        });
        self.marks.extend(moved);
        self.text += &other.text;
    }

    /// A range of the text, with the marks of these indices. One outside it moves to its edge.
    pub fn slice(&self, range: Range<usize>, marks: Range<usize>) -> Self {
        let moved = self.marks[marks].iter().map(|mark| Mark {
            offset: mark.offset.clamp(range.start, range.end) - range.start,
            ..*mark
        });
        Self {
            marks: moved.collect(),
            text: self.text[range].to_owned(),
        }
    }

    /// A range of the text with its atoms, and no other marks.
    pub fn slice_with_atoms(&self, range: Range<usize>) -> Self {
        let mut slice = self.slice(range.clone(), self.marks_within(&range));
        slice.marks.retain(|mark| mark.kind == MarkKind::Atom);
        slice
    }

    /// The indices of the atoms in `range`, and of the other marks that are not at its edges.
    pub fn marks_within(&self, range: &Range<usize>) -> Range<usize> {
        let start = self.marks.partition_point(|mark| {
            mark.offset < range.start || (mark.offset == range.start && mark.kind != MarkKind::Atom)
        });
        let end = self.marks.partition_point(|mark| mark.offset < range.end);
        start..end.max(start)
    }

    /// The indices of the marks within `range`, and of those at its edges whose partners are
    /// within.
    pub fn marks_tied_to(&self, range: &Range<usize>) -> Range<usize> {
        let mut tied = self.marks_within(range);
        let mut unpaired = Unpaired::among(&self.marks[tied.clone()]);
        for (index, mark) in self.marks[..tied.start].iter().enumerate().rev() {
            if unpaired.closes == 0 || mark.offset < range.start || mark.kind == MarkKind::Close {
                break;
            }
            if mark.kind == MarkKind::Open {
                unpaired.closes -= 1;
                tied.start = index;
            }
        }
        for (index, mark) in (tied.end..).zip(&self.marks[tied.end..]) {
            if unpaired.opens == 0 || mark.offset > range.end || mark.kind == MarkKind::Open {
                break;
            }
            if mark.kind == MarkKind::Close {
                unpaired.opens -= 1;
                tied.end = index + 1;
            }
        }
        tied
    }

    /// Cuts it at each of `ends`, the last of which is its length. A mark at a cut goes with the
    /// text that it clings to: an opening one with what follows.
    pub fn split(&self, ends: &[usize]) -> Vec<Self> {
        let mut parts = Vec::with_capacity(ends.len());
        let mut start = 0;
        let mut first_mark = 0;
        for (index, &end) in ends.iter().enumerate() {
            let belongs = |mark: &&Mark| {
                let is_closing = matches!(mark.kind, MarkKind::Close | MarkKind::Anchor);
                index + 1 == ends.len() || mark.offset < end || (mark.offset == end && is_closing)
            };
            let count = self.marks[first_mark..].iter().take_while(belongs).count();
            parts.push(self.slice(start..end, first_mark..first_mark + count));
            start = end;
            first_mark += count;
        }
        parts
    }
}

/// How many marks of a stretch have their partners outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unpaired {
    pub closes: usize,
    pub opens: usize,
}

impl Unpaired {
    pub fn among(marks: &[Mark]) -> Self {
        let mut unpaired = Self::default();
        for mark in marks {
            match mark.kind {
                MarkKind::Open => unpaired.opens += 1,
                MarkKind::Close if unpaired.opens > 0 => unpaired.opens -= 1,
                MarkKind::Close => unpaired.closes += 1,
                MarkKind::Atom | MarkKind::Anchor => {}
            }
        }
        unpaired
    }
}
