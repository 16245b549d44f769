//! CommonMark, with GitHub's extensions, front matter and mathematics.
//!
//! Whether a character is markup depends on its neighbours, which a translation changes. So the
//! result is parsed again, and a block whose markup has changed is written in a stricter way.

mod escape;
mod reader;

use escape::{Characters, Escaper, Strictness};
use pulldown_cmark::{Event, OffsetIter, Options, Parser, Tag};

use super::edits::{Edits, Span, span_at};
use super::paragraph::{Paragraph, WrittenParagraph, changed};
use super::{Error, ParsedFile, Section, Untouched, html};

pub struct Markdown<'a> {
    text: &'a str,
    paragraphs: Vec<Paragraph>,
    blocks: Vec<InlineBlock>,
    attributes: html::Attributes,
    /// The headings that a link leads to: where the text of each starts, and its name in the link.
    linked_headings: Vec<(usize, String)>,
}

/// The inline content of a paragraph, a heading, a list item or a table cell.
#[derive(Default)]
struct InlineBlock {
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

/// What the parser finds in a block.
#[derive(Clone, Default, PartialEq)]
struct Inventory {
    /// The kind and the first byte of each piece of markup, sorted.
    markup: Vec<(&'static str, u8)>,
    has_text: bool,
}

impl<'a> Markdown<'a> {
    /// Any text is Markdown.
    pub fn read(text: &'a str, section: Option<&Section>) -> Result<Self, Error> {
        reader::read(text, section)
    }

    fn block_spans(&self) -> Vec<Span> {
        self.blocks.iter().map(|block| block.span.clone()).collect()
    }

    /// The file with each block written as strictly as asked, and where the blocks lie in it.
    fn render(
        &self,
        translations: &[WrittenParagraph],
        language: &str,
        strictness: &[Strictness],
    ) -> (String, Vec<Span>) {
        let mut edits = Edits::new(self.text);
        self.attributes.declare(&mut edits, language);
        let mut is_changed = vec![false; self.text.len()];
        for (paragraph, _) in changed(&self.paragraphs, translations) {
            is_changed[paragraph.span.clone()].fill(true);
        }
        let has_changed = |link: &&Shortcut| is_changed[link.text.clone()].contains(&true);
        for (block, &strictness) in self.blocks.iter().zip(strictness) {
            for link in block.shortcuts.iter().filter(has_changed) {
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
            let translated = edits.copy(&block.span);
            // A heading's name follows from its text, so a translated one is given its old name too.
            let heading = self
                .linked_headings
                .binary_search_by_key(&block.span.start, |it| it.0);
            if let Ok(index) = heading
                && translated != self.text[block.span.clone()]
            {
                text += &format!("<a id=\"{}\"></a>", self.linked_headings[index].1);
            }
            let start = text.len();
            text += &translated;
            spans.push(start..text.len());
            end = block.span.end;
        }
        text += &edits.copy(&(end..self.text.len()));
        (text, spans)
    }
}

impl ParsedFile for Markdown<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn untouched(&self) -> Untouched {
        self.attributes.untouched
    }

    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error> {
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
        | Options::ENABLE_DEFINITION_LIST
        | Options::ENABLE_WIKILINKS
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

fn inventories(text: &str, blocks: &[Span]) -> Vec<Inventory> {
    let mut inventories = vec![Inventory::default(); blocks.len()];
    let (events, offset) = parse(text);
    for (event, span) in events {
        let start = offset + span.start;
        let Some(inventory) = span_at(blocks, start).map(|index| &mut inventories[index]) else {
            continue;
        };
        let name = match event {
            Event::Text(_) => {
                inventory.has_text = true;
                continue;
            }
            Event::End(_) | Event::SoftBreak => continue,
            Event::Start(Tag::Emphasis) => "emphasis",
            Event::Start(Tag::Strong) => "strong",
            Event::Start(Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. }) => "span",
            Event::Code(_) | Event::InlineMath(_) | Event::FootnoteReference(_) => "atom",
            Event::InlineHtml(_) => "tag",
            _ => {
                inventory.markup.push(("block", 0));
                continue;
            }
        };
        inventory.markup.push((name, text.as_bytes()[start]));
    }
    for inventory in &mut inventories {
        inventory.markup.sort_unstable();
    }
    inventories
}
