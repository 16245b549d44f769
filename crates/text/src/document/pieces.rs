//! From what a format's parser finds to paragraphs.
//!
//! Whatever can stay in its place in the file does: white space and anchors at a paragraph's ends,
//! a pair of marks around all of it, and a mark whose partner is in another paragraph.

use std::collections::BTreeMap;

use super::edits::{Span, span_of};
use super::paragraph::{MarkupKind, Paragraph, SourceMarkup};
use super::wrap::{Pause, Wrap};
use crate::Inline;
use crate::inline::push_text;

/// A span of a file, and what it is to the translator.
pub struct DocumentPiece {
    pub span: Span,
    pub role: PieceRole,
}

pub enum PieceRole {
    /// Decoded text. Only docx has a character style other than 0.
    Text {
        text: String,
        style: usize,
    },
    /// A line break within running text: see [`Wrap`].
    Wrap {
        is_firm: bool,
    },
    /// The start of a pair, which the next `Close` of this name ends.
    Open {
        name: String,
        kind: MarkupKind,
    },
    Close {
        name: String,
    },
    /// See [`Inline::Atom`].
    Atom(MarkupKind),
    /// See [`Inline::Anchor`].
    Anchor(MarkupKind),
    /// The end of a paragraph.
    Break,
}

impl PieceRole {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text {
            text: text.into(),
            style: 0,
        }
    }

    pub fn open(name: impl Into<String>, kind: MarkupKind) -> Self {
        Self::Open {
            name: name.into(),
            kind,
        }
    }

    pub fn close(name: impl Into<String>) -> Self {
        Self::Close { name: name.into() }
    }

    fn has_word(&self) -> bool {
        matches!(self, Self::Text { text, .. } if text.contains(char::is_alphanumeric))
    }

    fn is_blank(&self) -> bool {
        match self {
            Self::Text { text, .. } => text.trim().is_empty(),
            Self::Wrap { .. } => true,
            _ => false,
        }
    }
}

/// The pieces of a text, in order.
#[derive(Default)]
pub struct Pieces(pub Vec<DocumentPiece>);

impl Pieces {
    pub fn push(&mut self, span: Span, role: PieceRole) {
        self.0.push(DocumentPiece { span, role });
    }

    pub fn end_paragraph(&mut self) {
        self.push(0..0, PieceRole::Break);
    }

    /// Adds `raw`, which starts at `offset` in the file and in which a line break is a space.
    /// `decode` resolves its escapes, none of which may hold white space.
    pub fn push_lines(&mut self, raw: &str, offset: usize, decode: impl Fn(&str) -> String) {
        let push_space = |pieces: &mut Self, space: Span| {
            let role = match &raw[space.clone()] {
                "" => return,
                space if space.contains(['\n', '\r']) => PieceRole::Wrap { is_firm: false },
                space => PieceRole::text(decode(space)),
            };
            pieces.push(offset + space.start..offset + space.end, role);
        };
        let mut end = 0;
        for line in raw.split(['\n', '\r']).map(str::trim_ascii) {
            if !line.is_empty() {
                let span = span_of(raw, line);
                push_space(self, end..span.start);
                end = span.end;
                self.push(
                    offset + span.start..offset + end,
                    PieceRole::text(decode(line)),
                );
            }
        }
        push_space(self, end..raw.len());
    }

    /// The paragraphs that have a letter or a digit.
    pub fn into_paragraphs(self) -> Vec<Paragraph> {
        let mut pieces = merge_empty_pairs(break_at_strays(self.0));
        pieces.split_mut(is_break).for_each(split_menu);
        // Marks around a menu have just lost their partners.
        let mut pieces = break_at_strays(pieces);
        let stretches = pieces.split_mut(is_break);
        stretches.filter_map(|all| build(trim(all))).collect()
    }
}

fn is_break(piece: &DocumentPiece) -> bool {
    matches!(piece.role, PieceRole::Break)
}

/// For each `Open` and `Close` that is properly nested within a paragraph, its partner's index.
pub fn partners(pieces: &[DocumentPiece]) -> Vec<Option<usize>> {
    let mut partners = vec![None; pieces.len()];
    let mut open = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        match &piece.role {
            PieceRole::Open { name, .. } => open.push((index, name)),
            PieceRole::Close { name } => match open.pop() {
                Some((start, opened)) if opened == name => {
                    partners[start] = Some(index);
                    partners[index] = Some(start);
                }
                _ => open.clear(),
            },
            PieceRole::Break => open.clear(),
            _ => {}
        }
    }
    partners
}

/// Makes a break of each `Open` and `Close` that has no partner, since it must not move.
fn break_at_strays(mut pieces: Vec<DocumentPiece>) -> Vec<DocumentPiece> {
    let partners = partners(&pieces);
    for (piece, partner) in pieces.iter_mut().zip(partners) {
        if partner.is_none()
            && matches!(piece.role, PieceRole::Open { .. } | PieceRole::Close { .. })
        {
            piece.role = PieceRole::Break;
        }
    }
    pieces
}

/// Makes one mark of each pair that encloses no text, such as a link around an image.
fn merge_empty_pairs(pieces: Vec<DocumentPiece>) -> Vec<DocumentPiece> {
    let mut merged = Vec::<DocumentPiece>::with_capacity(pieces.len());
    let mut open = Vec::new();
    // The length of `merged` after the last piece that no mark may swallow.
    let mut text_end = 0;
    for piece in pieces {
        match piece.role {
            PieceRole::Open { .. } => open.push(merged.len()),
            PieceRole::Close { .. } => {
                if let Some(start) = open.pop().filter(|&start| start >= text_end) {
                    let span = merged[start].span.start..piece.span.end;
                    let role = merged_role(&merged.split_off(start));
                    merged.push(DocumentPiece { span, role });
                    continue;
                }
            }
            PieceRole::Wrap { is_firm: true } => text_end = merged.len() + 1,
            PieceRole::Text { .. } if !piece.role.is_blank() => text_end = merged.len() + 1,
            _ => {}
        }
        merged.push(piece);
    }
    merged
}

fn merged_role(pieces: &[DocumentPiece]) -> PieceRole {
    let kinds = pieces.iter().filter_map(|piece| match piece.role {
        PieceRole::Open { kind, .. } | PieceRole::Atom(kind) | PieceRole::Anchor(kind) => {
            Some(kind)
        }
        _ => None,
    });
    let kind = { kinds }.find(|kind| kind.is_exclusive());
    let kind = kind.unwrap_or(MarkupKind::Plain);
    if pieces
        .iter()
        .any(|it| matches!(it.role, PieceRole::Atom(_)))
    {
        PieceRole::Atom(kind)
    } else {
        PieceRole::Anchor(kind)
    }
}

/// Makes a paragraph of each link, if there are no words outside links.
fn split_menu(pieces: &mut [DocumentPiece]) {
    let partners = partners(pieces);
    let mut link_ends = Vec::new();
    let mut index = 0;
    while let Some(piece) = pieces.get(index) {
        if let PieceRole::Open { kind, .. } = piece.role
            && kind == MarkupKind::Link
            && let Some(close) = partners[index]
        {
            link_ends.extend([index, close]);
            index = close;
        } else if piece.role.has_word() {
            return;
        }
        index += 1;
    }
    for index in link_ends {
        pieces[index].role = PieceRole::Break;
    }
}

/// Leaves out what can stay in the file at both ends of a paragraph.
fn trim(pieces: &[DocumentPiece]) -> &[DocumentPiece] {
    let partners = partners(pieces);
    let stays =
        |piece: &DocumentPiece| piece.role.is_blank() || matches!(piece.role, PieceRole::Anchor(_));
    let mut start = 0;
    let mut end = pieces.len();
    while start < end {
        if stays(&pieces[start]) {
            start += 1;
        } else if stays(&pieces[end - 1]) {
            end -= 1;
        } else if partners[start] == Some(end - 1) {
            start += 1;
            end -= 1;
        } else {
            break;
        }
    }
    &pieces[start..end]
}

fn build(pieces: &[DocumentPiece]) -> Option<Paragraph> {
    if !pieces.iter().any(|piece| piece.role.has_word()) {
        return None;
    }
    let mut builder = Builder {
        paragraph: Paragraph {
            span: pieces.first()?.span.start..pieces.last()?.span.end,
            inlines: Vec::new(),
            marks: Vec::new(),
            wraps: Vec::new(),
            style: commonest_style(pieces),
        },
        open: Vec::new(),
        styled: None,
        line: String::new(),
    };
    for (index, piece) in pieces.iter().enumerate() {
        builder.add(piece, pieces.get(index + 1));
    }
    builder.end_style();
    builder.end_line();
    Some(builder.paragraph)
}

fn commonest_style(pieces: &[DocumentPiece]) -> usize {
    let mut lengths = BTreeMap::<usize, usize>::new();
    for piece in pieces {
        if let PieceRole::Text { text, style } = &piece.role {
            *lengths.entry(*style).or_default() += text.len();
        }
    }
    let commonest = lengths.into_iter().max_by_key(|&(_, length)| length);
    commonest.map_or(0, |(style, _)| style)
}

struct Builder {
    paragraph: Paragraph,
    /// The marks of the pairs that are open.
    open: Vec<usize>,
    /// The mark of the [`MarkupKind::Style`] that is open, inside all other pairs.
    styled: Option<usize>,
    /// The text since the last wrap.
    line: String,
}

impl Builder {
    fn add(&mut self, piece: &DocumentPiece, next: Option<&DocumentPiece>) {
        let span = piece.span.clone();
        let inline = match piece.role {
            PieceRole::Text { ref text, style } => return self.add_text(text, style),
            PieceRole::Wrap { is_firm } => return self.add_wrap(span, is_firm),
            PieceRole::Open { kind, .. } => {
                self.end_style();
                let mark = self.new_mark(kind, span);
                self.open.push(mark);
                Inline::Open(mark)
            }
            PieceRole::Close { .. } => {
                self.end_style();
                let mark = self.open.pop().expect("strays have become breaks");
                self.paragraph.marks[mark].close = span;
                Inline::Close(mark)
            }
            PieceRole::Atom(kind) if !self.is_note(next) => Inline::Atom(self.new_mark(kind, span)),
            PieceRole::Atom(kind) | PieceRole::Anchor(kind) => {
                Inline::Anchor(self.new_mark(kind, span))
            }
            PieceRole::Break => unreachable!("paragraphs are split at breaks"),
        };
        self.paragraph.inlines.push(inline);
    }

    /// Whether an atom before `next` hangs on a word's punctuation, as a footnote's number does.
    /// Read as a word, it would hide the end of a sentence.
    fn is_note(&self, next: Option<&DocumentPiece>) -> bool {
        let ends_word = next.is_none_or(|next| match &next.role {
            PieceRole::Text { text, .. } => text.starts_with(' '),
            role => role.is_blank(),
        });
        let is_stopped = |text: &str| {
            let word = text.strip_suffix(['.', ',', ';', '!', '?']);
            word.is_some_and(|word| !word.ends_with(char::is_whitespace))
        };
        let last = self.paragraph.inlines.last();
        ends_word && matches!(last, Some(Inline::Text(text)) if is_stopped(text))
    }

    fn add_text(&mut self, text: &str, style: usize) {
        let kind = MarkupKind::Style(style);
        let is_open = |mark: usize| self.paragraph.marks[mark].kind == kind;
        if !self.styled.is_some_and(is_open) {
            self.end_style();
            if style != self.paragraph.style && !text.trim().is_empty() {
                let mark = self.new_mark(kind, 0..0);
                self.paragraph.inlines.push(Inline::Open(mark));
                self.styled = Some(mark);
            }
        }
        self.line += text;
        push_text(&mut self.paragraph.inlines, text);
    }

    fn end_style(&mut self) {
        let close = self.styled.take().map(Inline::Close);
        self.paragraph.inlines.extend(close);
    }

    fn add_wrap(&mut self, span: Span, is_firm: bool) {
        self.add_text(" ", self.paragraph.style);
        let wrap = Wrap {
            mark: self.new_mark(MarkupKind::Wrap, span),
            pause: Pause::after(&self.line),
            length_before: self.end_line(),
            length_after: 0,
            is_firm,
        };
        self.paragraph.wraps.push(wrap);
    }

    /// Returns the line's length in characters.
    fn end_line(&mut self) -> usize {
        let length = std::mem::take(&mut self.line).chars().count();
        if let Some(wrap) = self.paragraph.wraps.last_mut() {
            wrap.length_after = length;
        }
        length
    }

    fn new_mark(&mut self, kind: MarkupKind, open: Span) -> usize {
        let marks = &mut self.paragraph.marks;
        let parent = self.open.last().and_then(|&outer| {
            let is_exclusive = marks[outer].kind.is_exclusive();
            is_exclusive.then_some(outer).or(marks[outer].parent)
        });
        marks.push(SourceMarkup {
            kind,
            open,
            close: 0..0,
            parent,
        });
        marks.len() - 1
    }
}
