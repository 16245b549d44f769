//! HTML, read as tokens so that every tag stays as it was written.

mod attributes;
mod reader;

pub use attributes::Attributes;
pub use reader::HtmlReader;

use super::edits::Edits;
use super::paragraph::{Paragraph, WrittenParagraph, changed};
use super::{Declared, Error, ParsedFile, Section, Untouched, xml};

pub struct Html<'a> {
    text: &'a str,
    paragraphs: Vec<Paragraph>,
    attributes: Attributes,
}

impl<'a> Html<'a> {
    /// Browsers read any text as HTML, so only a file that ends in a tag or a comment is refused.
    pub fn read(text: &'a str, section: Option<&Section>) -> Result<Self, Error> {
        let body = text.trim_start_matches('\u{feff}');
        let mut reader = HtmlReader::new(section);
        reader
            .feed(body, text.len() - body.len())
            .map_err(|offset| {
                let reason =
                    "a tag or a comment is never closed, so the file may have been cut short";
                Error::at(text, offset, reason)
            })?;
        let (mut paragraphs, attributes) = reader.finish()?;
        paragraphs.sort_by_key(|paragraph| paragraph.span.start);
        Ok(Self {
            text,
            paragraphs,
            attributes,
        })
    }
}

impl ParsedFile for Html<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn languages(&self) -> Declared {
        self.attributes.languages()
    }

    fn untouched(&self) -> Untouched {
        self.attributes.untouched
    }

    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error> {
        let mut edits = Edits::new(self.text);
        xml::declare_utf8(&mut edits);
        self.attributes.declare(&mut edits, language);
        for (paragraph, inlines) in changed(&self.paragraphs, translations) {
            let rendered = self.attributes.render(paragraph, inlines, &edits);
            edits.replace(&paragraph.span, rendered);
        }
        Ok(edits.finish())
    }
}

/// Text as HTML. A no-break space is written by number, which XHTML also knows.
fn escape(text: &str) -> String {
    xml::encode(text).replace('\u{a0}', "&#160;")
}
