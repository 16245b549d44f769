//! From HTML's tokens to pieces. Markdown feeds its own HTML through the same reader.

use std::collections::{HashMap, HashSet};

use html5gum::{DefaultEmitter, StartTag, State, Token, Tokenizer, naive_next_state};

use super::escape;
use crate::Inline;
use crate::document::edits::{Edits, Span, span_of};
use crate::document::languages::is_same_language;
use crate::document::paragraph::{Kind, Paragraph};
use crate::document::pieces::{Pieces, Role};
use crate::markup::decode_entities;
use crate::markup::elements::{
    implies_end, is_block, is_inline, is_text_attribute, is_verbatim, is_void,
};

#[derive(Default)]
pub struct Reader {
    pub pieces: Pieces,
    /// The values of the attributes that are text, each a paragraph within its tag.
    attribute_pieces: Pieces,
    attributes: Attributes,
    open: Vec<OpenElement>,
    /// How many of `open` have each name, so that a stray end tag costs no search.
    open_counts: HashMap<String, usize>,
    /// Whether the tags stand in a Markdown paragraph, where `<T>` is more likely a word than a block.
    pub is_in_prose: bool,
}

/// The attributes that a translation changes.
#[derive(Default)]
pub struct Attributes {
    /// The `lang` of `<html>`.
    pub language: Option<String>,
    /// The values of `lang` where the text is translated.
    language_values: Vec<Span>,
    /// The names of an encoding other than UTF-8.
    charsets: Vec<Span>,
    /// Where the values of text start that have no quotation marks.
    unquoted: HashSet<usize>,
    /// Where the paragraphs start that are values.
    paragraph_starts: HashSet<usize>,
}

struct OpenElement {
    name: String,
    /// Whether its content stays as it is.
    is_kept: bool,
    /// Where its start tag starts, and how many pieces came before it.
    start: usize,
    pieces_before: usize,
}

/// A start tag, with the text that it lies in and that text's offset in the file.
struct Tag<'a> {
    token: StartTag<usize>,
    text: &'a str,
    offset: usize,
}

impl Reader {
    /// Reads `text`, which starts at `offset` in the file. The error is the offset in the file of
    /// a tag or a comment that is still open at the end of `text`.
    pub fn feed(&mut self, text: &str, offset: usize) -> Result<(), usize> {
        let emitter = DefaultEmitter::<usize>::new_with_span();
        let mut tokenizer = Tokenizer::new_with_emitter(text, emitter);
        // Text is taken from between the other tokens, so that its spans are exact.
        let mut end = 0;
        let mut has_text = false;
        while let Some(Ok(token)) = tokenizer.next() {
            let span = match &token {
                Token::StartTag(tag) => tag.span,
                Token::EndTag(tag) => tag.span,
                Token::Comment(comment) => comment.span,
                Token::Doctype(doctype) => doctype.span,
                Token::ProcessingInstruction(instruction) => instruction.span,
                Token::String(_) => {
                    has_text = true;
                    continue;
                }
                Token::Error(error) => match error.value {
                    html5gum::Error::EofInTag | html5gum::Error::EofInComment => {
                        return Err(offset + end + text[end..].find('<').unwrap_or(0));
                    }
                    _ => continue,
                },
            };
            let start = text.floor_char_boundary(span.start).max(end);
            if std::mem::take(&mut has_text) {
                self.push_text(&text[end..start], offset + end);
            }
            end = text.ceil_char_boundary(span.end).max(start);
            let span = offset + start..offset + end;
            match token {
                Token::StartTag(token) => {
                    if let Some(state) = content_state(&token) {
                        tokenizer.set_state(state);
                    }
                    self.start(
                        &Tag {
                            token,
                            text,
                            offset,
                        },
                        span,
                    );
                }
                Token::EndTag(tag) => self.end(&String::from_utf8_lossy(&tag.name), span),
                Token::Comment(_) => self.push(span, Role::Anchor(Kind::Plain)),
                // Code for a server, which may write or leave out what follows it.
                _ => self.push(span, Role::Break),
            }
        }
        self.push_text(&text[end..], offset + end);
        Ok(())
    }

    /// Whether what is read now stays as it is.
    pub fn is_kept(&self) -> bool {
        self.open.last().is_some_and(|element| element.is_kept)
    }

    /// Adds a piece, unless it is within an element that stays as it is.
    pub fn push(&mut self, span: Span, role: Role) {
        if !self.is_kept() {
            self.pieces.push(span, role);
        }
    }

    /// Ends the open elements that started at `offset` or later.
    pub fn end_since(&mut self, offset: usize) {
        while self.open.last().is_some_and(|it| it.start >= offset) {
            self.pop();
        }
        self.pieces.end_paragraph();
    }

    /// The paragraphs, in no order.
    pub fn finish(mut self) -> (Vec<Paragraph>, Attributes) {
        let mut paragraphs = self.attribute_pieces.into_paragraphs();
        let starts = paragraphs.iter().map(|paragraph| paragraph.span.start);
        self.attributes.paragraph_starts.extend(starts);
        paragraphs.extend(self.pieces.into_paragraphs());
        (paragraphs, self.attributes)
    }

    fn push_text(&mut self, raw: &str, offset: usize) {
        if !self.is_kept() {
            self.pieces.push_lines(raw, offset, decode_collapsed);
        }
    }

    fn start(&mut self, tag: &Tag, span: Span) {
        let name = String::from_utf8_lossy(&tag.token.name).into_owned();
        while self
            .open
            .last()
            .is_some_and(|it| implies_end(&name, &it.name))
        {
            self.pop();
            self.pieces.end_paragraph();
        }
        let language = tag.value("lang");
        if name == "html" && !language.is_empty() {
            self.attributes.language = Some(language.to_owned());
        }
        let is_foreign = (self.attributes.language.as_deref())
            .is_some_and(|main| !language.is_empty() && !is_same_language(main, language));
        let was_kept = self.is_kept();
        let is_excluded = match tag.value("translate").to_ascii_lowercase().as_str() {
            "no" => true,
            "yes" => false,
            _ => {
                let mut classes = tag.value("class").split_ascii_whitespace();
                was_kept || is_foreign || classes.any(|class| class == "notranslate")
            }
        };
        self.note_charset(tag, &name);
        if !is_excluded {
            self.read_attributes(tag, &name);
        }

        let is_kept = is_excluded || is_verbatim(&name);
        let is_empty = is_void(&name) || tag.token.self_closing;
        let is_word = self.is_in_prose && !is_inline(&name) && !is_block(&name);
        let role = match name.as_str() {
            _ if was_kept && !is_kept && !is_empty => Some(Role::Break),
            _ if was_kept || is_kept && !is_empty => None,
            _ if is_word => Some(Role::Atom(Kind::Plain)),
            _ if !is_inline(&name) => Some(Role::Break),
            "wbr" | "source" => Some(Role::Anchor(Kind::Plain)),
            _ if is_empty => Some(Role::Atom(Kind::Plain)),
            "a" => Some(Role::open(&name, Kind::Link)),
            _ => Some(Role::open(&name, Kind::Plain)),
        };
        if !is_empty {
            *self.open_counts.entry(name.clone()).or_default() += 1;
            self.open.push(OpenElement {
                name,
                is_kept,
                start: span.start,
                pieces_before: self.pieces.0.len(),
            });
        }
        if let Some(role) = role {
            self.pieces.push(span, role);
        }
    }

    fn end(&mut self, name: &str, span: Span) {
        if self.open_counts.get(name).is_none_or(|&count| count == 0) {
            return self.push(span, Role::Break);
        }
        let mut element = self.pop();
        while element.name != name {
            if !self.is_kept() || !element.is_kept {
                self.pieces.end_paragraph();
            }
            element = self.pop();
        }
        let is_whole = self.pieces.0.len() == element.pieces_before;
        let is_inline = is_inline(name) || self.is_in_prose && !is_block(name);
        match (element.is_kept, self.is_kept()) {
            (true, true) => {}
            (true, false) if is_whole && is_inline => {
                let kind = if name == "a" { Kind::Link } else { Kind::Plain };
                self.pieces.push(element.start..span.end, Role::Atom(kind));
            }
            (false, false) if is_inline => self.pieces.push(span, Role::close(name)),
            _ => self.pieces.end_paragraph(),
        }
    }

    fn pop(&mut self) -> OpenElement {
        let element = self.open.pop().expect("an element is open");
        *self.open_counts.entry(element.name.clone()).or_default() -= 1;
        element
    }

    fn read_attributes(&mut self, tag: &Tag, element: &str) {
        for name in tag.token.attributes.keys() {
            let name = String::from_utf8_lossy(name);
            let Some(value) = tag.raw_value(&name) else {
                continue;
            };
            let span = tag.span_of(value);
            if name == "lang" || name == "xml:lang" {
                self.attributes.language_values.push(span);
            } else if is_text_attribute(element, &name, |other| tag.value(other)) {
                if !tag.text[..span.start - tag.offset].ends_with(['"', '\'']) {
                    self.attributes.unquoted.insert(span.start);
                }
                self.attribute_pieces
                    .push_lines(value, span.start, decode_entities);
                self.attribute_pieces.end_paragraph();
            }
        }
    }

    fn note_charset(&mut self, tag: &Tag, element: &str) {
        let in_content_type = || {
            let content = tag.raw_value("content")?;
            let is_type = tag.value("http-equiv").eq_ignore_ascii_case("content-type");
            let start = content.to_ascii_lowercase().find("charset=")? + "charset=".len();
            is_type.then(|| &content[start..])
        };
        if element == "meta"
            && let Some(name) = tag.raw_value("charset").or_else(in_content_type)
            && !name.eq_ignore_ascii_case("utf-8")
        {
            self.attributes.charsets.push(tag.span_of(name));
        }
    }
}

impl<'a> Tag<'a> {
    /// The decoded value of an attribute, which is empty if it is missing.
    fn value(&self, name: &str) -> &str {
        let attribute = self.token.attributes.get(name.as_bytes());
        attribute.map_or("", |it| str::from_utf8(&it.value).unwrap_or_default())
    }

    /// An attribute's value as it is written, without quotation marks.
    fn raw_value(&self, name: &str) -> Option<&'a str> {
        let start = self.token.attributes.get(name.as_bytes())?.span.start;
        let after_name = self.text.get(start + name.len()..)?.trim_ascii_start();
        let value = after_name.strip_prefix('=')?.trim_ascii_start();
        let value = match value.strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split(&value[..1]).next(),
            None => value
                .split(|c: char| c.is_ascii_whitespace() || c == '>')
                .next(),
        };
        value.filter(|value| !value.is_empty())
    }

    fn span_of(&self, value: &str) -> Span {
        let span = span_of(self.text, value);
        self.offset + span.start..self.offset + span.end
    }
}

impl Attributes {
    /// Declares the target language and the encoding that is written.
    pub fn declare(&self, edits: &mut Edits, language: &str) {
        for span in &self.language_values {
            if !is_same_language(&edits.source[span.clone()], language) {
                edits.replace(span, language);
            }
        }
        for span in &self.charsets {
            edits.replace(span, "utf-8");
        }
    }

    /// Whether a paragraph is the value of an attribute.
    pub fn has_value(&self, paragraph: &Paragraph) -> bool {
        self.paragraph_starts.contains(&paragraph.span.start)
    }

    /// A translation as HTML, whether its paragraph is content or an attribute's value.
    pub fn render(&self, paragraph: &Paragraph, inlines: &[Inline], edits: &Edits) -> String {
        let source = &edits.source[paragraph.span.clone()];
        let start = paragraph.span.start;
        if !self.has_value(paragraph) {
            // The `>` of a template's `{% if a > b %}` must stay as it is.
            let keeps_greater_than = source.contains(" > ") && !source.contains("&gt;");
            return paragraph.render(inlines, edits, |text| match escape(text) {
                text if keeps_greater_than => text.replace("&gt;", ">"),
                text => text,
            });
        }
        let is_double_quoted = edits.source[..start].trim_ascii_end().ends_with('"');
        let value = paragraph.render(inlines, edits, |text| match escape(text) {
            text if is_double_quoted => text.replace('"', "&quot;"),
            text => text.replace('"', "&quot;").replace('\'', "&#39;"),
        });
        if self.unquoted.contains(&start) {
            format!("\"{value}\"")
        } else {
            value
        }
    }
}

/// How the tokenizer must read an element's content, if not as HTML.
fn content_state(tag: &StartTag<usize>) -> Option<State> {
    // A browser without scripts, which is the one that shows `<noscript>`, reads HTML in it.
    let is_html = tag.self_closing || tag.name.as_slice() == b"noscript";
    naive_next_state(&tag.name).filter(|_| !is_html)
}

/// Text as a browser shows it: decoded, and with one space for several.
fn decode_collapsed(raw: &str) -> String {
    match Vec::from_iter(raw.split_ascii_whitespace()).join(" ") {
        words if words.is_empty() => " ".to_owned(),
        words => decode_entities(&words),
    }
}
