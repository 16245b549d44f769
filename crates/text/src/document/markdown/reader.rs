//! From Markdown's events to pieces.

use std::collections::{HashMap, HashSet};

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use super::{Emphasis, InlineBlock, Markdown, Shortcut, parse};
use crate::document::edits::Span;
use crate::document::paragraph::MarkupKind;
use crate::document::pieces::{PieceRole, Pieces};
use crate::document::{Error, MAX_DEPTH, Section, html};
use crate::markup::code::TemplateTag;

/// What a line of prose may start with, apart from letters, digits and CommonMark's own markup. A line
/// that starts with two other marks, such as `:::`, `!!!` or `===`, is some dialect's directive.
const PROSE_STARTS: &str = "\"'(.*_`~[<&\\$#@/-+";
/// Mathematics as LaTeX delimits it, which CommonMark would read as escaped brackets.
const FORMULAS: [[&str; 2]; 2] = [["\\(", "\\)"], ["\\[", "\\]"]];

/// The longest formula or tag within a line, in bytes. A longer one is taken for text.
const LONGEST_CODE: usize = 512;

fn is_directive(line: &str) -> bool {
    let mut marks = line.bytes().take(2).filter(u8::is_ascii_punctuation);
    let is_statement = TemplateTag::at_start(line).is_some_and(|tag| !tag.is_value);
    let is_callout = line.starts_with("[!") && !line.starts_with("[![");
    let is_foreign = |first: u8| !PROSE_STARTS.contains(char::from(first)) && first != b'{';
    let starts_twice =
        marks.clone().count() == 2 && !line.starts_with("![") && !line.starts_with('%');
    is_statement || is_callout || (starts_twice && marks.next().is_some_and(is_foreign))
}

/// The name that GitHub and most site generators give a heading with this text.
fn heading_name(text: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    String::from_iter(text.trim().to_lowercase().chars().filter(is_kept)).replace(' ', "-")
}

/// The headings that a link within the file leads to: where each one's text starts, and its name.
fn linked_headings(text: &str) -> Vec<(usize, String)> {
    let (mut events, offset) = parse(text);
    let mut headings = Vec::new();
    let mut counts = HashMap::<String, usize>::new();
    let mut links = HashSet::new();
    while let Some((event, _)) = events.next() {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                links.extend(dest_url.strip_prefix('#').map(str::to_owned))
            }
            Event::Start(Tag::Heading { id: None, .. }) => {
                let content = Vec::from_iter(content(&mut events));
                let words = content.iter().filter_map(|(event, _)| match event {
                    Event::Text(text) | Event::Code(text) => Some(&**text),
                    _ => None,
                });
                let name = heading_name(&String::from_iter(words));
                let count = counts.entry(name.clone()).or_default();
                let name = if *count > 0 {
                    format!("{name}-{count}")
                } else {
                    name
                };
                *count += 1;
                headings.extend(content.first().map(|(_, span)| (offset + span.start, name)));
            }
            _ => {}
        }
    }
    headings.retain(|(_, name)| links.contains(name));
    headings
}

pub fn read<'a>(text: &'a str, section: Option<&Section>) -> Result<Markdown<'a>, Error> {
    // The parser holds every open block, and a line opens one with each marker.
    let is_marker = |c: char| " \t>-+*".contains(c);
    let markers = |line: &str| line.len() - line.trim_start_matches(is_marker).len();
    if text.lines().any(|line| markers(line) > 2 * MAX_DEPTH) {
        return Err(Error::TooMany {
            what: "blocks inside each other",
            limit: MAX_DEPTH,
        });
    }
    let (events, offset) = parse(text);
    let mut events = events.map(|(event, span)| (event, offset + span.start..offset + span.end));
    let mut reader = MarkdownReader {
        text,
        html: html::HtmlReader::new(section),
        descriptions: Pieces::default(),
        blocks: Vec::new(),
        block: None,
        open: Vec::new(),
        end: 0,
        wrap_start: None,
        is_directive: false,
        code_end: 0,
    };
    while let Some((event, span)) = events.next() {
        match event {
            _ if reader.skips(&event, &span) => {}
            Event::Start(Tag::HtmlBlock) => {
                reader.end_block();
                let lines = content(&mut events).map(|(_, line)| line);
                reader.read_html_block(span, lines);
            }
            Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => {
                reader.end_block();
                content(&mut events).for_each(drop);
            }
            Event::Start(Tag::Image { link_type, .. }) => {
                reader.read_image(span, link_type, content(&mut events));
            }
            Event::Start(Tag::Link {
                link_type: LinkType::Autolink | LinkType::Email | LinkType::WikiLink { .. },
                ..
            }) => {
                content(&mut events).for_each(drop);
                reader.push(span, PieceRole::Atom(MarkupKind::Link));
            }
            event => reader.read(event, span),
        }
    }
    reader.end_block();
    let (mut paragraphs, attributes) = reader.html.finish()?;
    paragraphs.extend(reader.descriptions.into_paragraphs());
    paragraphs.sort_by_key(|paragraph| paragraph.span.start);
    Ok(Markdown {
        text,
        paragraphs,
        blocks: reader.blocks,
        attributes,
        linked_headings: if text.contains('#') {
            linked_headings(text)
        } else {
            Vec::new()
        },
    })
}

/// The events up to the end of the element that has just started, which is used up too.
fn content<'a>(
    events: &mut impl Iterator<Item = (Event<'a>, Span)>,
) -> impl Iterator<Item = (Event<'a>, Span)> {
    let mut depth = 1;
    events.take_while(move |(event, _)| {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        depth > 0
    })
}

struct MarkdownReader<'a, 's> {
    text: &'a str,
    /// The reader that holds the pieces, and knows which lie in an element that stays untranslated.
    html: html::HtmlReader<'s>,
    /// The descriptions of images, each a paragraph within an atom.
    descriptions: Pieces,
    blocks: Vec<InlineBlock>,
    /// The block being read.
    block: Option<InlineBlock>,
    /// The opening markup of the emphases and links being read, and the label of each shortcut.
    open: Vec<(Span, Option<String>)>,
    /// Where the last inline thing ended.
    end: usize,
    /// Where a line break started, which runs on to the next inline thing.
    wrap_start: Option<usize>,
    /// Whether the line being read is a directive, which stays as it is.
    is_directive: bool,
    /// Where the last formula or template's tag ends. What the parser finds in it is no Markdown.
    code_end: usize,
}

impl MarkdownReader<'_, '_> {
    /// Whether an event lies wholly in a formula or in a template's tag.
    fn skips(&self, event: &Event, span: &Span) -> bool {
        span.end <= self.code_end
            && !matches!(
                event,
                Event::End(
                    TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell | TagEnd::Heading(_)
                )
            )
    }

    /// The first formula or template's tag that starts in `span` and ends on its line.
    fn find_code(&self, span: &Span) -> Option<(Span, PieceRole)> {
        let starts = self.text[span.clone()].match_indices(['\\', '{', '<']);
        starts.map(|(at, _)| span.start + at).find_map(|at| {
            let near = &self.text[at..self.text.floor_char_boundary(at + LONGEST_CODE)];
            let line = near.lines().next()?;
            let formula = FORMULAS.iter().find_map(|[open, close]| {
                let (inside, _) = line.strip_prefix(open)?.split_once(close)?;
                // Escaped brackets around words are only brackets.
                let is_formula = *open == FORMULAS[0][0] || inside.contains(['\\', '=', '^', '+']);
                is_formula.then_some((open.len() + inside.len() + close.len(), true))
            });
            let (length, is_value) = formula
                .or_else(|| TemplateTag::at_start(line).map(|it| (it.range.end, it.is_value)))?;
            Some((
                at..at + length,
                if is_value {
                    PieceRole::Atom(MarkupKind::Plain)
                } else {
                    PieceRole::Break
                },
            ))
        })
    }

    fn read_text(&mut self, text: &str, span: Span) {
        let mut span = with_escape(self.text, span, self.end);
        let is_as_written = |span: &Span| self.text[span.clone()].trim_start_matches('\\') == text;
        if !is_as_written(&span) {
            return self.push_words(span, text);
        }
        let mut text = Some(text).filter(|_| span.start >= self.code_end);
        span.start = span.start.max(self.code_end);
        while let Some((code, role)) = self.find_code(&span) {
            let before = span.start..code.start;
            self.push_words(before.clone(), self.text[before].trim_start_matches('\\'));
            self.push(code.clone(), role);
            self.code_end = code.end;
            span.start = code.end.min(span.end);
            text = None;
        }
        self.push_words(span.clone(), text.unwrap_or(&self.text[span]));
    }

    fn push_words(&mut self, span: Span, text: &str) {
        if !span.is_empty() {
            self.note_unescaped(&span, text);
            self.push(span, PieceRole::text(text.replace(['\n', '\r', '\t'], " ")));
        }
    }

    fn read(&mut self, event: Event, span: Span) {
        match event {
            Event::Text(text) => self.read_text(&text, span),
            // Emphasis or a link that starts or ends in a formula stays where it is.
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. })
            | Event::End(
                TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link,
            ) if self
                .open
                .last()
                .is_none_or(|(open, _)| open.start != span.start)
                && (span.start < self.code_end || matches!(event, Event::End(_))) =>
            {
                self.html.pieces.end_paragraph()
            }
            Event::Code(_) | Event::InlineMath(_) => {
                self.push(span, PieceRole::Atom(MarkupKind::Plain))
            }
            Event::FootnoteReference(_) => self.push(span, PieceRole::Anchor(MarkupKind::Link)),
            Event::DisplayMath(_) | Event::HardBreak => self.push(span, PieceRole::Break),
            Event::SoftBreak => self.wrap_start = Some(self.end),
            Event::InlineHtml(_) => {
                self.advance(&span);
                self.html.is_in_prose = true;
                if self
                    .html
                    .feed(&self.text[span.clone()], span.start)
                    .is_err()
                    || self.is_directive
                {
                    self.html.pieces.end_paragraph();
                }
            }
            Event::Start(Tag::Link { link_type, id, .. }) => {
                let is_shortcut = matches!(link_type, LinkType::Shortcut | LinkType::Collapsed);
                let open = span.start..span.start + 1;
                self.open
                    .push((open.clone(), is_shortcut.then(|| id.into_string())));
                self.push(open, PieceRole::open("[", MarkupKind::Link));
            }
            Event::End(TagEnd::Link) => {
                let (open, label) = self.open.pop().expect("events are balanced");
                let bracket = self.text[self.end..span.end].find(']');
                let close = bracket.map_or(span.end - 1, |at| self.end + at);
                let close = close..end_of_link(self.text, span.end, label.is_some());
                self.push(close.clone(), PieceRole::close("["));
                let text = open.end..close.start;
                let shortcut = label.map(|label| Shortcut { text, close, label });
                self.block
                    .get_or_insert_default()
                    .shortcuts
                    .extend(shortcut);
            }
            Event::Start(tag @ (Tag::Emphasis | Tag::Strong | Tag::Strikethrough)) => {
                let length = match tag {
                    Tag::Emphasis => 1,
                    Tag::Strikethrough if !self.text[span.clone()].starts_with("~~") => 1,
                    _ => 2,
                };
                let open = span.start..span.start + length;
                self.open.push((open.clone(), None));
                self.push(open, PieceRole::open("*", MarkupKind::Plain));
            }
            Event::End(TagEnd::Emphasis) => self.end_emphasis(span, "em"),
            Event::End(TagEnd::Strong) => self.end_emphasis(span, "strong"),
            Event::End(TagEnd::Strikethrough) => self.end_emphasis(span, "del"),
            _ => self.end_block(),
        }
    }

    fn end_emphasis(&mut self, span: Span, element: &'static str) {
        let (open, _) = self.open.pop().expect("events are balanced");
        let close = span.end - open.len()..span.end;
        self.push(close.clone(), PieceRole::close("*"));
        let emphasis = Emphasis {
            open,
            close,
            element,
        };
        self.block.get_or_insert_default().emphases.push(emphasis);
    }

    fn push(&mut self, span: Span, role: PieceRole) {
        self.advance(&span);
        let role = if self.is_directive {
            PieceRole::Break
        } else {
            role
        };
        self.html.push(span, role);
    }

    /// Takes `span` into the block, after any line break that comes before it.
    fn advance(&mut self, span: &Span) {
        if self.block.is_none() || self.wrap_start.is_some() {
            let line = &self.text[span.start..];
            self.is_directive = is_directive(line);
            self.html.leave(self.is_directive);
        }
        if let Some(start) = self.wrap_start.take() {
            self.html
                .push(start..span.start, PieceRole::Wrap { is_firm: false });
        }
        let block = self.block.get_or_insert_with(|| InlineBlock {
            span: span.clone(),
            ..InlineBlock::default()
        });
        block.span.end = span.end;
        self.end = span.end;
    }

    fn note_unescaped(&mut self, span: &Span, text: &str) {
        self.advance(span);
        if let Some(block) = &mut self.block
            && self.text[span.clone()] == *text
        {
            block.unescaped.extend(text);
        }
    }

    fn end_block(&mut self) {
        self.wrap_start = None;
        if let Some(block) = self.block.take() {
            self.html.end_since(block.span.start);
            self.blocks.push(block);
        }
        self.html.pieces.end_paragraph();
    }

    fn read_image<'e>(
        &mut self,
        mut span: Span,
        link_type: LinkType,
        content: impl Iterator<Item = (Event<'e>, Span)>,
    ) {
        let is_shortcut = matches!(link_type, LinkType::Shortcut | LinkType::Collapsed);
        span.end = end_of_link(self.text, span.end, is_shortcut);
        self.push(span.clone(), PieceRole::Atom(MarkupKind::Plain));
        // The description of a shortcut is also the name of its definition.
        let is_kept = is_shortcut || self.html.is_kept() || self.is_directive;
        let mut end = span.start;
        let mut depth = 0;
        for (event, part) in content {
            match event {
                Event::Text(text) if depth == 0 && !is_kept => {
                    let part = with_escape(self.text, part, end);
                    end = part.end;
                    self.descriptions
                        .push(part, PieceRole::text(text.replace(['\n', '\r'], " ")));
                    continue;
                }
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            self.descriptions.end_paragraph();
        }
        self.descriptions.end_paragraph();
    }

    fn read_html_block(&mut self, span: Span, lines: impl Iterator<Item = Span>) {
        // What stands before each line, such as the `>` of a quotation, is read as spaces.
        let mut html = String::new();
        for line in lines {
            let Some(gap) = line.start.checked_sub(span.start + html.len()) else {
                continue;
            };
            html += &" ".repeat(gap);
            html += &self.text[line];
        }
        self.html.is_in_prose = false;
        // A tag that a blank line cuts short stays as it is, with all that follows it in the block.
        _ = self.html.feed(&html, span.start);
        self.html.pieces.end_paragraph();
    }
}

/// The span of a text with the backslash that escapes its start, which the parser leaves out.
fn with_escape(text: &str, span: Span, previous_end: usize) -> Span {
    let is_escaped = span.start > previous_end && text[..span.start].ends_with('\\');
    span.start - usize::from(is_escaped)..span.end
}

/// The end of a link or an image, with the `[]` that the parser leaves out of its span.
fn end_of_link(text: &str, end: usize, is_shortcut: bool) -> usize {
    let is_cut = is_shortcut && !text[..end].ends_with("[]") && text[end..].starts_with("[]");
    if is_cut { end + 2 } else { end }
}
