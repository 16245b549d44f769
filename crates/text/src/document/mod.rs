//! A file format to paragraphs of running text, and back.
//!
//! A parser reports where the text and the markup lie (`pieces`), and these become paragraphs. A
//! translation replaces its paragraph's bytes (`edits`): its text is escaped, and its marks are
//! copied from the source. Nothing else in the file is written anew.

mod bilingual;
mod docx;
mod edits;
mod error;
mod html;
mod icu;
mod json;
mod languages;
mod markdown;
mod merge;
mod message;
mod paragraph;
mod pieces;
mod po;
mod printf;
mod subtitles;
mod tags;
pub(crate) mod tbx;
#[cfg(test)]
mod tests;
mod wrap;
mod xliff;
mod xml;

pub use bilingual::{Bilingual, BilingualText, Markup};
pub use error::Error;
pub use languages::{Declared, DeclaredLanguages, Section};
pub use merge::{Merged, merge_edits};
use paragraph::{Paragraph, WrittenParagraph};
pub use po::po_pairs;
pub use xliff::xliff_pairs;

use crate::language::is_same_language;
use crate::{Inline, MarkedText, Memory};

/// The largest file in bytes, and the most that an archive may unpack to.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The most that is parsed: all of a text format, or the XML of a docx that holds its text.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// The deepest that elements or blocks may be nested, and the most of them in a file. A small file
/// could otherwise take gigabytes.
const MAX_DEPTH: usize = 10_000;
const MAX_ELEMENTS: usize = 2_000_000;
const SAMPLE_PARAGRAPHS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DocumentFormat {
    Srt,
    Vtt,
    Markdown,
    Html,
    Po,
    Xliff,
    Json,
    Docx,
}

impl DocumentFormat {
    /// The format of the files with this extension.
    pub fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension.to_ascii_lowercase().as_str() {
            "srt" => Self::Srt,
            "vtt" => Self::Vtt,
            "md" | "markdown" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "docx" | "docm" | "dotx" => Self::Docx,
            "po" | "pot" => Self::Po,
            "xlf" | "xliff" | "sdlxliff" | "mqxliff" => Self::Xliff,
            "json" => Self::Json,
            _ => return None,
        })
    }

    /// Whether a file holds its translations beside their sources, and so can be updated in place.
    pub fn is_bilingual(self) -> bool {
        matches!(self, Self::Po | Self::Xliff)
    }
}

/// A parsed file, which gives out its paragraphs and takes their translations back.
pub struct Document<'a>(Box<dyn ParsedFile + 'a>);

/// How many of a document's messages, segments or blocks are not among its paragraphs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Untouched {
    /// The passages that got the memory's translation as the file was read.
    pub approved: usize,
    /// The passages that stay as they are: what is translated already, marked as not to be
    /// translated, or not understood.
    pub left: usize,
    /// The fuzzy PO entries among `left` that do not show whether they are stale.
    pub undecided: usize,
}

/// What has become of a document's text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub translated: usize,
    pub approved: usize,
    pub left: usize,
    /// See [`Untouched::undecided`].
    pub undecided: usize,
}

impl Tally {
    /// Counts what is not among the paragraphs of `document`.
    pub fn add_untouched(&mut self, document: &Document) {
        let untouched = document.untouched();
        self.approved += untouched.approved;
        self.left += untouched.left;
        self.undecided += untouched.undecided;
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            translated,
            approved,
            left,
            ..
        } = self;
        write!(
            f,
            "{translated} translated, {approved} taken from the memory, {left} left as they were"
        )
    }
}

/// What is to be translated of a file. The default is the text in its main language.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub section: Option<&'a Section<'a>>,
    /// Translations of whole messages, which a PO file takes as they are.
    pub memory: Option<&'a Memory>,
}

/// What each format knows of a parsed file.
trait ParsedFile {
    /// The file's paragraphs, in the order in which they start.
    fn paragraphs(&self) -> &[Paragraph];

    fn languages(&self) -> Declared {
        Declared::of(None)
    }

    fn untouched(&self) -> Untouched {
        Untouched::default()
    }

    /// The languages of the translations that it holds already.
    fn translated_into(&self) -> Vec<String> {
        Vec::new()
    }

    /// The file with a translation for each paragraph, into `language`.
    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error>;
}

impl<'a> Document<'a> {
    /// Parses a file. Every format but docx must be in UTF-8, whatever it declares.
    pub fn read(bytes: &'a [u8], format: DocumentFormat) -> Result<Self, Error> {
        Self::read_selected(bytes, format, Selection::default())
    }

    pub fn read_selected(
        bytes: &'a [u8],
        format: DocumentFormat,
        selection: Selection,
    ) -> Result<Self, Error> {
        let Selection { section, memory } = selection;
        Ok(Self(match format {
            DocumentFormat::Srt | DocumentFormat::Vtt => {
                Box::new(subtitles::Subtitles::read(as_text(bytes)?, format)?)
            }
            DocumentFormat::Markdown => {
                Box::new(markdown::Markdown::read(as_text(bytes)?, section)?)
            }
            DocumentFormat::Html => Box::new(html::Html::read(as_text(bytes)?, section)?),
            DocumentFormat::Docx => Box::new(docx::Docx::read(bytes)?),
            DocumentFormat::Po => Box::new(po::Po::read(as_text(bytes)?, memory)?),
            DocumentFormat::Json => Box::new(json::JsonMessages::read(as_text(bytes)?)?),
            DocumentFormat::Xliff => Box::new(xliff::Xliff::read(as_text(bytes)?, section)?),
        }))
    }

    /// The text to translate. Its marks are properly nested, and it holds no line break.
    pub fn paragraphs(&self) -> Vec<&[Inline]> {
        let paragraphs = self.0.paragraphs().iter();
        paragraphs.map(|it| it.inlines.as_slice()).collect()
    }

    /// The start of its running text, which shows its language.
    pub fn sample(&self) -> String {
        let texts = self.0.paragraphs().iter().take(SAMPLE_PARAGRAPHS);
        texts
            .map(|it| MarkedText::from_inlines(&it.inlines).text + "\n")
            .collect()
    }

    /// The languages that the file declares.
    pub fn languages(&self) -> Declared {
        self.0.languages()
    }

    pub fn untouched(&self) -> Untouched {
        self.0.untouched()
    }

    /// Refuses to add translations into `language` to a file that holds some into another.
    pub fn check_target(&self, language: &str) -> Result<(), Error> {
        let mut held = self.0.translated_into().into_iter();
        match held.find(|held| !is_same_language(held, language)) {
            Some(found) => Err(Error::OtherLanguage {
                found,
                wanted: language.to_owned(),
            }),
            None => Ok(()),
        }
    }

    /// The file with a translation into `language` in the place of each paragraph.
    pub fn write(&self, translations: &[Vec<Inline>], language: &str) -> Result<Vec<u8>, Error> {
        self.check_target(language)?;
        let paragraphs = self.0.paragraphs();
        if translations.len() != paragraphs.len() {
            return Err(Error::LostMarkup);
        }
        let arranged = (paragraphs.iter().zip(translations))
            .map(|(paragraph, translation)| paragraph.arrange(translation))
            .collect::<Result<Vec<_>, _>>()?;
        // The tag comes from a model file, and goes into markup.
        let language = language.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.0.write(&arranged, &language)
    }
}

fn as_text(bytes: &[u8]) -> Result<&str, Error> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(Error::TooLarge {
            what: "the text",
            limit: MAX_TEXT_BYTES,
        });
    }
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if let Some(at) = text.find('\0') {
        let reason =
            "there is a zero byte, so this is not text, or it is UTF-16 without a byte-order mark";
        return Err(Error::at(text, at, reason));
    }
    if text.len() < bytes.len() {
        return Err(Error::at(text, text.len(), "the text is not valid UTF-8"));
    }
    Ok(text)
}
