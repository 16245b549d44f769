//! CommonMark, with GitHub's extensions, front matter and mathematics.
//!
//! Whether a character is markup depends on its neighbours, which a translation changes. So the
//! result is parsed again, and a block whose markup has changed is written in a stricter way.

mod escape;
mod reader;

use escape::{Characters, Escaper, Strictness};
use pulldown_cmark::{Event, OffsetIter, Options, Parser, Tag};

use super::edits::{Edits, Span, span_at};
use super::paragraph::{Paragraph, Translated, changed};
use super::{Error, Layout, html};

pub struct Markdown<'a> {
    text: &'a str,
    paragraphs: Vec<Paragraph>,
    blocks: Vec<Block>,
    attributes: html::Attributes,
}

/// The inline content of a paragraph, a heading, a list item or a table cell.
#[derive(Default)]
struct Block {
    span: Span,
    /// The punctuation that it has as text without an escape.
    unescaped: Characters,
    emphases: Vec<Emphasis>,
    shortcuts: Vec<Shortcut>,
}

/// A pair of delimiters such as `**`, and the HTML element that means the same.
struct Emphasis {
    open: Span,
    close: Span,
    element: &'static str,
}

/// A link such as `[text]` or `[text][]`, which must name its definition once its text changes.
struct Shortcut {
    text: Span,
    close: Span,
    label: String,
}

impl<'a> Markdown<'a> {
    /// Any text is Markdown.
    pub fn read(text: &'a str) -> Self {
        reader::read(text)
    }

    fn block_spans(&self) -> Vec<Span> {
        self.blocks.iter().map(|block| block.span.clone()).collect()
    }

    /// The file with each block written as strictly as asked, and where the blocks lie in it.
    fn render(
        &self,
        translations: &[Translated],
        language: &str,
        strictness: &[Strictness],
    ) -> (String, Vec<Span>) {
        let mut edits = Edits::new(self.text);
        self.attributes.declare(&mut edits, language);
        let mut starts =
            Vec::from_iter(changed(&self.paragraphs, translations).map(|it| it.0.span.start));
        starts.reverse();
        let mut ends =
            Vec::from_iter(changed(&self.paragraphs, translations).map(|it| it.0.span.end));
        ends.sort_unstable();
        let is_changed = |span: &Span| {
            starts.partition_point(|&start| start < span.end)
                > ends.partition_point(|&end| end <= span.start)
        };
        for (block, &strictness) in self.blocks.iter().zip(strictness) {
            for link in block.shortcuts.iter().filter(|link| is_changed(&link.text)) {
                edits.replace(&link.close, format!("][{}]", link.label));
            }
            if strictness == Strictness::Html {
                for emphasis in &block.emphases {
                    edits.replace(&emphasis.open, format!("<{}>", emphasis.element));
                    edits.replace(&emphasis.close, format!("</{}>", emphasis.element));
                }
            }
        }
        let source_spans = self.block_spans();
        for (paragraph, inlines) in changed(&self.paragraphs, translations) {
            let rendered = match span_at(&source_spans, paragraph.span.start) {
                Some(index) if !self.attributes.has_value(paragraph) => Escaper {
                    unescaped: self.blocks[index].unescaped,
                    strictness: strictness[index],
                }
                .render(paragraph, inlines, &edits),
                _ => self.attributes.render(paragraph, inlines, &edits),
            };
            edits.replace(&paragraph.span, rendered);
        }

        let mut text = String::new();
        let mut spans = Vec::new();
        let mut end = 0;
        for block in &self.blocks {
            text += &edits.copy(&(end..block.span.start));
            let start = text.len();
            text += &edits.copy(&block.span);
            spans.push(start..text.len());
            end = block.span.end;
        }
        text += &edits.copy(&(end..self.text.len()));
        (text, spans)
    }
}

impl Layout for Markdown<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn write(&self, translations: &[Translated], language: &str) -> Result<Vec<u8>, Error> {
        let expected = inventories(self.text, &self.block_spans());
        let mut strictness = vec![Strictness::AsSource; self.blocks.len()];
        for stricter in [Strictness::Escaped, Strictness::Html] {
            let (text, spans) = self.render(translations, language, &strictness);
            let found = inventories(&text, &spans);
            if found == expected {
                return Ok(text.into_bytes());
            }
            for index in (0..found.len()).filter(|&index| found[index] != expected[index]) {
                strictness[index] = stricter;
            }
        }
        Ok(self
            .render(translations, language, &strictness)
            .0
            .into_bytes())
    }
}

/// The events of a text, with offsets that count from after its byte-order mark.
fn parse(text: &str) -> (OffsetIter<'_>, usize) {
    let body = text.trim_start_matches('\u{feff}');
    let mut options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_HEADING_ATTRIBUTES
        | Options::ENABLE_MATH
        | Options::ENABLE_GFM;
    // The parser would also take text between two rules further down for front matter.
    options.set(
        Options::ENABLE_YAML_STYLE_METADATA_BLOCKS,
        body.trim_start().starts_with("---"),
    );
    options.set(
        Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS,
        body.trim_start().starts_with("+++"),
    );
    (
        Parser::new_ext(body, options).into_offset_iter(),
        text.len() - body.len(),
    )
}

/// How many of each kind of markup the parser finds in each block, and whether it finds text.
fn inventories(text: &str, blocks: &[Span]) -> Vec<[u32; 10]> {
    let mut inventories = vec![[0; 10]; blocks.len()];
    let (events, offset) = parse(text);
    for (event, span) in events {
        let Some(index) = span_at(blocks, offset + span.start) else {
            continue;
        };
        let kind = match event {
            Event::Text(_) => {
                inventories[index][0] = 1;
                continue;
            }
            Event::End(_) | Event::SoftBreak => continue,
            Event::Start(Tag::Emphasis) => 1,
            Event::Start(Tag::Strong) => 2,
            Event::Start(Tag::Strikethrough) => 3,
            Event::Start(Tag::Link { .. }) => 4,
            Event::Start(Tag::Image { .. }) => 5,
            Event::Code(_) => 6,
            Event::InlineHtml(_) => 7,
            Event::FootnoteReference(_) => 8,
            _ => 9,
        };
        inventories[index][kind] += 1;
    }
    inventories
}
