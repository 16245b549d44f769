//! From HTML's tokens to pieces. Markdown feeds its own HTML through the same reader.

use std::borrow::Cow;
use std::collections::HashMap;

use html5gum::{DefaultEmitter, StartTag, State, Token, Tokenizer, naive_next_state};

use super::Attributes;
use crate::document::edits::{Span, span_of};
use crate::document::paragraph::{MarkupKind, Paragraph};
use crate::document::pieces::{PieceRole, Pieces};
use crate::document::{Error, MAX_DEPTH, MAX_ELEMENTS, Section};
use crate::language::is_same_language;
use crate::markup::code::TemplateTag;
use crate::markup::decode_entities;
use crate::markup::elements::{
    implies_end, is_block, is_icon, is_inline, is_text_attribute, is_verbatim, is_void,
};

/// The most languages of a page that are noted.
const MAX_LANGUAGES: usize = 256;

#[derive(Default)]
pub struct HtmlReader<'s> {
    /// The text that is translated. `None` is that in the language of `<html>`.
    section: Option<&'s Section<'s>>,
    /// How many elements have started.
    elements: usize,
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

struct OpenElement {
    name: String,
    /// Whether the element's content stays untranslated.
    is_kept: bool,
    /// Whether the element stays only for its language, so that a child may be translated again.
    is_foreign: bool,
    /// For an `<option>` without a value: where its name ends, and where its content starts.
    option: Option<[usize; 2]>,
    /// Where its start tag starts, and how many pieces came before it.
    start: usize,
    pieces_before: usize,
}

/// A start tag, with the text that it lies in and that text's offset in the file.
struct PlacedTag<'a> {
    token: StartTag<usize>,
    text: &'a str,
    offset: usize,
}

impl<'s> HtmlReader<'s> {
    pub fn new(section: Option<&'s Section<'s>>) -> Self {
        Self {
            section,
            ..Self::default()
        }
    }

    /// Reads `text`, which starts at `offset` in the file. The error is the offset in the file of
    /// a tag or a comment that is still open at the end of `text`.
    pub fn feed(&mut self, text: &str, offset: usize) -> Result<(), usize> {
        let emitter = DefaultEmitter::<usize>::new_with_span();
        let masked = without_templates(text);
        let mut tokenizer = Tokenizer::new_with_emitter(&*masked, emitter);
        // Text is taken from between the other tokens, so that its spans are exact.
        let mut end = 0;
        let mut has_text = false;
        while let Some(Ok(token)) = tokenizer.next().filter(|_| self.check_limits().is_ok()) {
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
            self.note_option(offset + start);
            end = text.ceil_char_boundary(span.end).max(start);
            let span = offset + start..offset + end;
            match token {
                Token::StartTag(token) => {
                    if let Some(state) = content_state(&token) {
                        tokenizer.set_state(state);
                    }
                    self.start(
                        &PlacedTag {
                            token,
                            text,
                            offset,
                        },
                        span,
                    );
                }
                Token::EndTag(tag) => self.end(&String::from_utf8_lossy(&tag.name), span),
                Token::Comment(_) => self.push(span, PieceRole::Anchor(MarkupKind::Plain)),
                _ => self.push(span, PieceRole::Break),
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
    pub fn push(&mut self, span: Span, role: PieceRole) {
        if !self.is_kept() {
            self.pieces.push(span, role);
        }
    }

    /// Counts a block that stays as it is, if this one does.
    pub fn leave(&mut self, is_left: bool) {
        self.attributes.untouched.left += usize::from(is_left);
    }

    /// Ends the open elements that started at `offset` or later.
    pub fn end_since(&mut self, offset: usize) {
        while self.open.last().is_some_and(|it| it.start >= offset) {
            self.pop();
        }
        self.pieces.end_paragraph();
    }

    fn check_limits(&self) -> Result<(), Error> {
        let (what, limit) = match () {
            _ if self.open.len() > MAX_DEPTH => ("elements inside each other", MAX_DEPTH),
            _ if self.elements > MAX_ELEMENTS => ("elements", MAX_ELEMENTS),
            _ => return Ok(()),
        };
        Err(Error::TooMany { what, limit })
    }

    /// The paragraphs, in no order.
    pub fn finish(mut self) -> Result<(Vec<Paragraph>, Attributes), Error> {
        self.check_limits()?;
        let mut paragraphs = self.attribute_pieces.into_paragraphs();
        let starts = paragraphs.iter().map(|paragraph| paragraph.span.start);
        self.attributes.paragraph_starts.extend(starts);
        paragraphs.extend(self.pieces.into_paragraphs());
        Ok((paragraphs, self.attributes))
    }

    fn push_text(&mut self, raw: &str, offset: usize) {
        if !self.is_kept() {
            push_template(&mut self.pieces, raw, offset, decode_collapsed);
        } else if self.open.last().is_some_and(|it| !is_verbatim(&it.name)) {
            self.attributes.untouched.left += usize::from(raw.contains(char::is_alphabetic));
        }
    }

    /// Notes the text of an option that has no value, which ends at `end`.
    fn note_option(&mut self, end: usize) {
        if let Some([name_end, start]) = self.open.last_mut().and_then(|it| it.option.take()) {
            self.attributes.option_values.push((name_end, start..end));
        }
    }

    /// Whether text that is declared to be in the language `tag` is not to be translated.
    fn is_foreign(&self, tag: &str) -> bool {
        match (self.section, &self.attributes.language) {
            (Some(section), _) => !section.has_language(tag),
            (None, main) => main
                .as_ref()
                .is_some_and(|main| !is_same_language(main, tag)),
        }
    }

    fn start(&mut self, tag: &PlacedTag, span: Span) {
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
        self.elements += 1;
        let quoted = &mut self.attributes.quoted_languages;
        if name == "html" && !language.is_empty() {
            self.attributes.language = Some(language.to_owned());
        } else if !language.is_empty()
            && quoted.len() < MAX_LANGUAGES
            && !quoted.iter().any(|it| it == language)
        {
            quoted.push(language.to_owned());
        }
        let was_kept = self.is_kept();
        let was_foreign = self.open.last().is_some_and(|it| it.is_foreign);
        let mut classes = tag.value("class").split_ascii_whitespace();
        let is_marked = match tag.value("translate").to_ascii_lowercase().as_str() {
            "no" => true,
            "yes" => false,
            _ => (was_kept && !was_foreign) || classes.any(|it| it == "notranslate" || is_icon(it)),
        };
        let is_foreign = match language {
            "" => was_foreign,
            language => self.is_foreign(language),
        };
        let is_excluded = is_marked || is_foreign;
        self.note_charset(tag, &name);
        if !is_excluded {
            self.read_attributes(tag, &name, span.start);
        }

        let is_kept = is_excluded || is_verbatim(&name);
        let is_empty = is_void(&name) || tag.token.self_closing;
        let is_word = self.is_in_prose && !is_inline(&name) && !is_block(&name);
        let role = match name.as_str() {
            _ if was_kept && !is_kept && !is_empty => Some(PieceRole::Break),
            _ if was_kept || is_kept && !is_empty => None,
            _ if is_word => Some(PieceRole::Atom(MarkupKind::Plain)),
            _ if !is_inline(&name) => Some(PieceRole::Break),
            "wbr" | "source" => Some(PieceRole::Anchor(MarkupKind::Plain)),
            _ if is_empty => Some(PieceRole::Atom(MarkupKind::Plain)),
            "a" => Some(PieceRole::open(&name, MarkupKind::Link)),
            _ => Some(PieceRole::open(&name, MarkupKind::Plain)),
        };
        if !is_empty {
            *self.open_counts.entry(name.clone()).or_default() += 1;
            let sends_text =
                name == "option" && !is_kept && !tag.token.attributes.contains_key(&b"value"[..]);
            self.open.push(OpenElement {
                is_foreign: is_foreign && !is_marked && !is_verbatim(&name),
                option: sends_text.then_some([span.start + "<option".len(), span.end]),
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
            return self.push(span, PieceRole::Break);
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
                let kind = if name == "a" {
                    MarkupKind::Link
                } else {
                    MarkupKind::Plain
                };
                self.pieces
                    .push(element.start..span.end, PieceRole::Atom(kind));
            }
            (false, false) if is_inline => self.pieces.push(span, PieceRole::close(name)),
            _ => self.pieces.end_paragraph(),
        }
    }

    fn pop(&mut self) -> OpenElement {
        let element = self.open.pop().expect("an element is open");
        *self.open_counts.entry(element.name.clone()).or_default() -= 1;
        element
    }

    /// `start` is where the tag starts.
    fn read_attributes(&mut self, tag: &PlacedTag, element: &str, start: usize) {
        match tag.raw_value("dir") {
            Some(value)
                if ["ltr", "rtl"]
                    .iter()
                    .any(|it| value.eq_ignore_ascii_case(it)) =>
            {
                // Another direction within the page is that of a quotation, or of code.
                let is_main = matches!(element, "html" | "body") || !tag.value("lang").is_empty();
                (self.attributes.direction_values).extend(is_main.then(|| tag.span_of(value)));
            }
            None if element == "html" || !tag.value("lang").is_empty() => {
                self.attributes
                    .direction_places
                    .push(start + 1 + element.len());
            }
            _ => {}
        }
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
                push_template(
                    &mut self.attribute_pieces,
                    value,
                    span.start,
                    decode_entities,
                );
                self.attribute_pieces.end_paragraph();
            }
        }
    }

    fn note_charset(&mut self, tag: &PlacedTag, element: &str) {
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

impl<'a> PlacedTag<'a> {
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

/// The text with filler in place of a template's tags, whose `<` and quotation marks are not HTML's.
fn without_templates(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for TemplateTag { range, .. } in TemplateTag::all_in(text) {
        masked
            .to_mut()
            .replace_range(range.clone(), &"_".repeat(range.len()));
    }
    masked
}

/// Adds text as [`Pieces::push_lines`] does, but keeps a template's tags as they are. So too the
/// reference for a brace, which keeps the text around it from being read as such a tag.
fn push_template(pieces: &mut Pieces, raw: &str, offset: usize, decode: fn(&str) -> String) {
    let push_text = |pieces: &mut Pieces, range: Span| {
        let mut end = range.start;
        for (at, _) in raw[range.clone()].match_indices('&') {
            let at = range.start + at;
            let rest =
                raw[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
            let reference_end = (raw.len() - rest.len() + 1).min(range.end);
            if rest.starts_with(';')
                && matches!(&*decode(&raw[at..reference_end]), "{" | "}" | "%" | "$")
            {
                pieces.push_lines(&raw[end..at], offset + end, decode);
                end = reference_end;
                pieces.push(
                    offset + at..offset + end,
                    PieceRole::Atom(MarkupKind::Plain),
                );
            }
        }
        pieces.push_lines(&raw[end..range.end], offset + end, decode);
    };
    let mut end = 0;
    for TemplateTag { range, is_value } in TemplateTag::all_in(raw) {
        push_text(pieces, end..range.start);
        let role = if is_value {
            PieceRole::Atom(MarkupKind::Plain)
        } else {
            PieceRole::Break
        };
        pieces.push(offset + range.start..offset + range.end, role);
        end = range.end;
    }
    push_text(pieces, end..raw.len());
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
