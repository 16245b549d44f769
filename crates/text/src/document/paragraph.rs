//! A unit of translation, and how its translation goes back into the file.

use super::Error;
use super::edits::{Edits, Span};
use super::wrap::{self, Wrap};
use crate::inline::{Inline, push_text};

/// A stretch of running text in a file.
pub struct Paragraph {
    /// What a translation replaces.
    pub span: Span,
    /// The text and its markup. The numbers are indices of `marks`, and rise in the order of the
    /// source.
    pub inlines: Vec<Inline>,
    pub marks: Vec<SourceMarkup>,
    /// The line breaks, which the translator reads as spaces.
    pub wraps: Vec<Wrap>,
    /// The character style of the text that is in no [`MarkupKind::Style`].
    pub style: usize,
}

/// The markup that an [`Inline`] stands for.
pub struct SourceMarkup {
    pub kind: MarkupKind,
    /// The opening markup of a pair, and all of any other mark.
    pub open: Span,
    /// The closing markup of a pair.
    pub close: Span,
    /// The innermost link or container around it in the source.
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkupKind {
    /// Markup that may stand in any other.
    Plain,
    /// A link, which may not stand in another. Links with no words between them are a menu.
    Link,
    /// Other markup that may not stand in a link or a container, such as a tracked insertion.
    Container,
    /// A change to the character style of this number, which has no markup of its own.
    Style(usize),
    /// A line break, put into a translation as an `Anchor`.
    Wrap,
}

impl MarkupKind {
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Link | Self::Container)
    }
}

/// A paragraph's translation, ready to write. `None` leaves the source's bytes as they are.
pub type WrittenParagraph = Option<Vec<Inline>>;

impl Paragraph {
    /// Checks a translation, repairs what a format may forbid, and puts the line breaks back.
    pub fn arrange(&self, translation: &[Inline]) -> Result<WrittenParagraph, Error> {
        self.check(translation)?;
        let has_text = |inline: &Inline| match inline {
            Inline::Text(text) => !text.chars().all(|c| c.is_whitespace() || c.is_control()),
            _ => false,
        };
        // Without text, a cue or a list item would be another kind of thing.
        if translation == self.inlines || !translation.iter().any(has_text) {
            return Ok(None);
        }
        let mut inlines = translation.to_vec();
        sort_anchors(&mut inlines);
        Ok(Some(wrap::insert(self.unnest(inlines), &self.wraps)))
    }

    fn check(&self, translation: &[Inline]) -> Result<(), Error> {
        let mut open = Vec::new();
        let is_nested = translation.iter().all(|inline| match *inline {
            Inline::Open(mark) => {
                open.push(mark);
                true
            }
            Inline::Close(mark) => open.pop() == Some(mark),
            _ => true,
        });
        if is_nested && sorted_marks(translation) == sorted_marks(&self.inlines) {
            Ok(())
        } else {
            Err(Error::LostMarkup)
        }
    }

    /// Ends a link early where another has moved into it, and makes each text one line.
    fn unnest(&self, inlines: Vec<Inline>) -> Vec<Inline> {
        let mut result = Vec::with_capacity(inlines.len());
        let mut open = Vec::new();
        let mut open_exclusive = Vec::new();
        for inline in inlines {
            if let Inline::Open(mark) | Inline::Atom(mark) | Inline::Anchor(mark) = inline
                && self.marks[mark].kind.is_exclusive()
            {
                let parent = self.marks[mark].parent;
                while let Some(outer) = open_exclusive.pop_if(|outer| Some(*outer) != parent) {
                    while let Some(inner) = open.pop() {
                        result.push(Inline::Close(inner));
                        if inner == outer {
                            break;
                        }
                    }
                }
            }
            match inline {
                Inline::Text(text) => {
                    let is_break = |c: char| c.is_control() && c != '\t';
                    push_text(&mut result, &text.replace(is_break, " "));
                }
                Inline::Open(mark) => {
                    open.push(mark);
                    open_exclusive.extend(self.marks[mark].kind.is_exclusive().then_some(mark));
                    result.push(inline);
                }
                Inline::Close(mark) => {
                    open_exclusive.pop_if(|top| *top == mark);
                    result.extend(open.pop_if(|top| *top == mark).map(Inline::Close));
                }
                Inline::Atom(_) | Inline::Anchor(_) => result.push(inline),
            }
        }
        result
    }

    /// The markup of a mark. Text has none.
    pub fn markup(&self, inline: &Inline) -> Span {
        match *inline {
            Inline::Text(_) => 0..0,
            Inline::Close(mark) => self.marks[mark].close.clone(),
            Inline::Open(mark) | Inline::Atom(mark) | Inline::Anchor(mark) => {
                self.marks[mark].open.clone()
            }
        }
    }

    /// A translation in the file's syntax: its text through `escape`, and its marks copied.
    pub fn render(
        &self,
        inlines: &[Inline],
        edits: &Edits,
        escape: impl Fn(&str) -> String,
    ) -> String {
        let render = |inline: &Inline| match inline {
            Inline::Text(text) => escape(text),
            mark => edits.copy(&self.markup(mark)),
        };
        inlines.iter().map(render).collect()
    }
}

/// The paragraphs that have changed, with their translations. The last comes first, so that a
/// paragraph in another's markup is written before that markup is copied.
pub fn changed<'a>(
    paragraphs: &'a [Paragraph],
    translations: &'a [WrittenParagraph],
) -> impl Iterator<Item = (&'a Paragraph, &'a [Inline])> {
    let pairs = paragraphs.iter().zip(translations).rev();
    pairs.filter_map(|(paragraph, inlines)| Some((paragraph, inlines.as_deref()?)))
}

/// Puts the anchors into the source's order, since they can depend on each other as the two ends of
/// a bookmark do.
fn sort_anchors(inlines: &mut [Inline]) {
    let places = Vec::from_iter(inlines.iter_mut().filter_map(|inline| match inline {
        Inline::Anchor(mark) => Some(mark),
        _ => None,
    }));
    let mut marks = Vec::from_iter(places.iter().map(|mark| **mark));
    marks.sort_unstable();
    for (place, mark) in places.into_iter().zip(marks) {
        *place = mark;
    }
}

fn sorted_marks(inlines: &[Inline]) -> Vec<(usize, &'static str)> {
    let mut marks = Vec::from_iter(inlines.iter().filter_map(|inline| match *inline {
        Inline::Text(_) => None,
        Inline::Open(mark) => Some((mark, "open")),
        Inline::Close(mark) => Some((mark, "close")),
        Inline::Atom(mark) => Some((mark, "atom")),
        Inline::Anchor(mark) => Some((mark, "anchor")),
    }));
    marks.sort_unstable();
    marks
}
