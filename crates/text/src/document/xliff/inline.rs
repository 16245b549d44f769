//! The text of an XLIFF segment, and the inline codes that stand for its document's markup.

use crate::document::bilingual::Markup;
use crate::document::edits::{Span, span_of};
use crate::document::paragraph::{MarkupKind, Paragraph};
use crate::document::pieces::{PieceRole, Pieces};
use crate::document::xml::{self, Element, Node};
use crate::document::{icu, tags};
use crate::is_unspaced;

/// Whether an inline element holds text, and not the markup of the original document.
fn holds_text(element: &Element) -> bool {
    matches!(element.local_name(), "g" | "pc" | "mrk")
}

pub fn text_of(text: &str, element: &Element, markup: Markup) -> String {
    if markup == Markup::Dropped {
        return plain_text(text, element);
    }
    let spell = |node: &Node| {
        let Node::Element(code) = node else {
            return node.text(text);
        };
        let id = code_id(code).replace(['"', '<', '>'], "");
        match (code.local_name(), pairing(code)) {
            ("mrk", _) if code.attribute("mtype") == Some("seg") => text_of(text, code, markup),
            _ if holds_text(code) => format!("<g id=\"{id}\">{}</g>", text_of(text, code, markup)),
            (_, Some(PieceRole::Open { .. })) => format!("<g id=\"{id}\">"),
            (_, Some(_)) => "</g>".into(),
            (_, None) => format!("<x id=\"{id}\"/>"),
        }
    };
    element.children.iter().map(spell).collect()
}

/// What names an inline code, and so its partner.
fn code_id<'a>(code: &Element<'a>) -> &'a str {
    let mut ids = ["startRef", "rid", "id"].into_iter();
    ids.find_map(|name| code.attribute(name))
        .unwrap_or_default()
}

/// The role of an empty code that opens or closes a pair.
fn pairing(code: &Element) -> Option<PieceRole> {
    let id = code_id(code);
    // Angular writes a pair as two placeholders, and numbers only the first of a kind anew.
    let unnumbered = |name: &str| {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
            .to_owned()
    };
    match code.local_name() {
        "bx" | "bpt" | "sc" | "sm" => Some(PieceRole::open(id, MarkupKind::Plain)),
        "ex" | "ept" | "ec" | "em" => Some(PieceRole::close(id)),
        "x" if let Some(name) = id.strip_prefix("START_") => {
            Some(PieceRole::open(unnumbered(name), MarkupKind::Plain))
        }
        "x" => id
            .strip_prefix("CLOSE_")
            .map(|name| PieceRole::close(unnumbered(name))),
        _ => None,
    }
}

/// A placeholder that stood between two words, such as a line break, leaves a space.
pub fn plain_text(text: &str, element: &Element) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let mut plain = String::new();
    let mut follows_placeholder = false;
    for node in &element.children {
        let part = match node {
            Node::Element(child) if holds_text(child) => plain_text(text, child),
            Node::Element(child) => {
                follows_placeholder |= matches!(child.local_name(), "x" | "ph");
                continue;
            }
            other => other.text(text),
        };
        let ends_word = plain.ends_with(|c| is_in_word(c) || ".,;:!?".contains(c));
        if std::mem::take(&mut follows_placeholder) && ends_word && part.starts_with(is_in_word) {
            plain.push(' ');
        }
        plain += &part;
    }
    plain
}

/// The paragraphs of a source, and the content of each of its CDATA sections.
pub fn read_source<'a>(text: &'a str, source: &Element<'a>) -> (Vec<Paragraph>, Vec<Span>) {
    let mut reader = InlineReader {
        text,
        pieces: Pieces::default(),
        icu: icu::IcuReader::default(),
        sections: Vec::new(),
        protected_until: None,
    };
    reader.read(source);
    tags::settle(&mut reader.pieces);
    (reader.pieces.into_paragraphs(), reader.sections)
}

struct InlineReader<'a> {
    text: &'a str,
    pieces: Pieces,
    icu: icu::IcuReader,
    sections: Vec<Span>,
    /// The id of an `<sm translate="no">` whose `<em>` is still to come.
    protected_until: Option<&'a str>,
}

impl<'a> InlineReader<'a> {
    fn read(&mut self, element: &Element<'a>) {
        for node in &element.children {
            match node {
                Node::Element(child) => self.read_code(child),
                Node::Other(span) => self
                    .pieces
                    .push(span.clone(), PieceRole::Anchor(MarkupKind::Plain)),
                Node::Text(span) | Node::Data(span) if self.protected_until.is_some() => {
                    self.pieces
                        .push(span.clone(), PieceRole::Atom(MarkupKind::Plain));
                }
                Node::Text(span) => self.read_text(span),
                Node::Data(span) => self.read_section(span),
            }
        }
    }

    fn read_text(&mut self, span: &Span) {
        let text = self.text;
        let push_text = |pieces: &mut Pieces, span: Span| {
            // A line break that is written as a reference is meant.
            let breaks = ["&#10;", "&#13;", "&#xA;", "&#xa;", "&#xD;", "&#xd;"];
            let mut start = span.start;
            for (at, _) in text[span.clone()].match_indices("&#") {
                let at = span.start + at;
                if let Some(reference) = breaks.iter().find(|it| text[at..].starts_with(**it)) {
                    pieces.push_lines(&text[start..at], start, xml::decode);
                    pieces.end_paragraph();
                    start = at + reference.len();
                }
            }
            pieces.push_lines(&text[start..span.end], start, xml::decode);
        };
        self.icu.push(&mut self.pieces, text, span, |pieces, span| {
            tags::push_html(pieces, text, &span, tags::IN_XML, push_text)
        });
    }

    /// Reads a CDATA section, whose paragraphs stay within it.
    fn read_section(&mut self, span: &Span) {
        let text = self.text;
        let content = span_of(text, xml::section_text(&text[span.clone()]));
        self.pieces.end_paragraph();
        tags::push_html(
            &mut self.pieces,
            text,
            &content,
            tags::PLAIN,
            |pieces, span| {
                pieces.push_lines(&text[span.clone()], span.start, str::to_owned);
            },
        );
        self.pieces.end_paragraph();
        self.sections.push(content);
    }

    fn read_code(&mut self, code: &Element<'a>) {
        let has = |name, value| code.attribute(name) == Some(value);
        let id = code_id(code);
        let is_protected = has("translate", "no") || has("mtype", "protected");
        let role = match code.local_name() {
            "mrk" if has("mtype", "seg") => {
                self.pieces.end_paragraph();
                self.read(code);
                PieceRole::Break
            }
            _ if holds_text(code) && !is_protected && !code.content.is_empty() => {
                let start_tag = code.span.start..code.content.start;
                self.pieces
                    .push(start_tag, PieceRole::open(code.name, MarkupKind::Plain));
                self.read(code);
                let end_tag = code.content.end..code.span.end;
                return self.pieces.push(end_tag, PieceRole::close(code.name));
            }
            name if let Some(role) = pairing(code) => {
                if name == "sm" && is_protected {
                    self.protected_until.get_or_insert(id);
                } else if name == "em" {
                    self.protected_until.take_if(|start| *start == id);
                }
                role
            }
            "it" => PieceRole::Break,
            _ if has("ctype", "lb") || has("subType", "xlf:lb") => PieceRole::Break,
            _ => PieceRole::Atom(MarkupKind::Plain),
        };
        self.pieces.push(code.span.clone(), role);
    }
}
