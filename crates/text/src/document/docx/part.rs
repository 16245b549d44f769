//! Writing translations into one part of a docx.
//!
//! Text and marks lie in runs, which carry the character formatting. A translation is written as
//! whole runs, so a run that a paragraph or a mark starts or ends within is cut in two there.

use std::collections::HashMap;

use super::direction::{LanguageMark, Switch};
use crate::Inline;
use crate::document::edits::{Edits, Span};
use crate::document::paragraph::{MarkupKind, Paragraph, WrittenParagraph, changed};
use crate::document::{Error, MAX_FILE_BYTES, xml};
use crate::language::LanguageTag;

#[derive(Default)]
pub struct DocxPart {
    pub text: String,
    /// The prefix of WordprocessingML's names, which is nearly always `w:`.
    pub prefix: String,
    /// For each character style, the head of a run that has it: its start tag and its properties.
    pub styles: Vec<Span>,
    /// The head of the run around each offset that lies between two children of a run.
    pub cuts: HashMap<usize, Span>,
    pub language_marks: Vec<LanguageMark>,
    /// The direction switches of the paragraphs and the runs that have text.
    pub switches: Vec<Switch>,
}

impl DocxPart {
    /// `room` is how many more bytes may be written. Every run repeats its properties, so a small
    /// part could otherwise grow without bound.
    pub fn write(
        &self,
        paragraphs: &[Paragraph],
        translations: &[WrittenParagraph],
        language: &str,
        room: &mut usize,
    ) -> Result<Vec<u8>, Error> {
        let mut edits = Edits::new(&self.text);
        for mark in &self.language_marks {
            mark.set(&mut edits, &self.prefix, language);
        }
        let is_right_to_left = LanguageTag::new(language).is_right_to_left();
        for switch in &self.switches {
            switch.set(&mut edits, is_right_to_left);
        }
        for (paragraph, inlines) in changed(paragraphs, translations) {
            let rendered = self.render(paragraph, inlines, &edits, *room)?;
            *room = room.saturating_sub(rendered.len());
            edits.replace(&paragraph.span, rendered);
        }
        Ok(edits.finish())
    }

    fn render(
        &self,
        paragraph: &Paragraph,
        inlines: &[Inline],
        edits: &Edits,
        room: usize,
    ) -> Result<String, Error> {
        let prefix = &self.prefix;
        let run_end = format!("</{prefix}r>");
        let end_at = |offset| self.cuts.get(&offset).map_or("", |_| &run_end);
        let start_at = |offset| self.cuts.get(&offset).map(|head| edits.copy(head));
        let style_of = |mark: usize| match paragraph.marks[mark].kind {
            MarkupKind::Style(style) => Some(style),
            _ => None,
        };

        let mut written = end_at(paragraph.span.start).to_owned();
        let mut styles = Vec::new();
        for inline in inlines {
            if written.len() > room {
                return Err(Error::TooLarge {
                    what: "the translation",
                    limit: MAX_FILE_BYTES,
                });
            }
            match *inline {
                Inline::Text(ref text) => {
                    let style = styles.last().unwrap_or(&paragraph.style);
                    written += &edits.copy(&self.styles[*style]);
                    let text = xml::encode(text);
                    written += &format!("<{prefix}t xml:space=\"preserve\">{text}</{prefix}t>");
                    written += &run_end;
                }
                Inline::Open(mark) if style_of(mark).is_some() => styles.extend(style_of(mark)),
                Inline::Close(mark) if style_of(mark).is_some() => _ = styles.pop(),
                _ => {
                    let span = paragraph.markup(inline);
                    written.extend(start_at(span.start));
                    written += &edits.copy(&span);
                    written += end_at(span.end);
                }
            }
        }
        written.extend(start_at(paragraph.span.end));
        Ok(written)
    }
}
