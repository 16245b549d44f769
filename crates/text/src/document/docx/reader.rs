//! From WordprocessingML's paragraphs, runs and fields to pieces.

use std::collections::HashMap;

use super::direction::{LanguageMark, Switch};
use super::part::DocxPart;
use crate::document::Error;
use crate::document::edits::Span;
use crate::document::paragraph::{MarkupKind, Paragraph};
use crate::document::pieces::{PieceRole, Pieces};
use crate::document::xml::{self, Element};

/// A style whose id holds one of these is for code, as pandoc's and Word's own are.
const CODE_STYLES: [&str; 3] = ["Code", "Verbatim", "Preformatted"];
/// The fonts in which a letter is a sign: `m` in Symbol is µ.
const SYMBOL_FONTS: [&str; 6] = [
    "Symbol",
    "Wingdings",
    "Webdings",
    "Zapf",
    "Marlett",
    "MT Extra",
];
/// A reader does not take text with one of these properties for part of its sentence.
const HIDING: [&str; 3] = ["vanish", "strike", "dstrike"];

/// Parses a part, and adds its paragraphs to `paragraphs`.
pub fn read(text: &str, paragraphs: &mut Vec<Paragraph>) -> Result<DocxPart, Error> {
    let root = xml::parse(text)?;
    let mut reader = DocxReader {
        text,
        prefix: root.prefix(),
        part: DocxPart::default(),
        style_numbers: HashMap::new(),
        paragraphs: Vec::new(),
        is_all_hidden: false,
    };
    reader.find_paragraphs(&root);
    reader.paragraphs.sort_by_key(|it| it.span.start);
    paragraphs.append(&mut reader.paragraphs);
    Ok(DocxPart {
        text: text.to_owned(),
        prefix: root.prefix().to_owned(),
        ..reader.part
    })
}

struct DocxReader<'a> {
    text: &'a str,
    prefix: &'a str,
    part: DocxPart,
    /// The index in [`DocxPart::styles`] of each set of run properties.
    style_numbers: HashMap<String, usize>,
    paragraphs: Vec<Paragraph>,
    /// Whether all the text of the paragraph at hand is hidden or struck. It is then translated.
    is_all_hidden: bool,
}

/// A field that has begun and not ended. Its instruction comes first, then what Word last showed.
struct OpenField {
    start: usize,
    /// How many pieces came before it.
    pieces_before: usize,
    instruction: String,
    is_link: bool,
}

impl<'a> DocxReader<'a> {
    /// The name of a WordprocessingML element without its prefix, and nothing for any other.
    fn name(&self, element: &Element<'a>) -> &'a str {
        let is_ours = element.prefix() == self.prefix;
        if is_ours { element.local_name() } else { "" }
    }

    fn attribute(&self, element: &Element<'a>, name: &str) -> Option<&'a str> {
        element.attribute(&format!("{}{name}", self.prefix))
    }

    /// Reads the paragraphs at any depth: in tables, and in text boxes within other paragraphs.
    fn find_paragraphs(&mut self, element: &Element<'a>) {
        match self.name(element) {
            "p" if !self.has_code_style(element.child("pPr"), "pStyle") => {
                let mut pieces = Pieces::default();
                self.is_all_hidden = !self.has_shown_text(element);
                self.read_content(element, &mut pieces);
                let paragraphs = pieces.into_paragraphs();
                let switch = (!paragraphs.is_empty()).then(|| Switch::of(element, self.text));
                self.part.switches.extend(switch);
                self.paragraphs.extend(paragraphs);
            }
            "lang" => self
                .part
                .language_marks
                .push(LanguageMark::of(element, self.text)),
            _ => {}
        }
        for child in element.elements() {
            self.find_paragraphs(child);
        }
    }

    fn has_code_style(&self, properties: Option<&Element<'a>>, name: &str) -> bool {
        let style = properties.and_then(|properties| properties.child(name));
        let id = style.and_then(|style| self.attribute(style, "val"));
        id.is_some_and(|id| CODE_STYLES.iter().any(|word| id.contains(word)))
    }

    fn is_on(&self, properties: Option<&Element<'a>>, name: &str) -> bool {
        let switch = properties.and_then(|properties| properties.child(name));
        switch.is_some_and(|it| !matches!(self.attribute(it, "val"), Some("0" | "false" | "off")))
    }

    /// Whether a run is no language: it is in a font of symbols, or is one raised or lowered word.
    fn is_sign(&self, run: &Element<'a>, properties: Option<&Element<'a>>) -> bool {
        let value = |property, name| self.attribute(properties?.child(property)?, name);
        let is_symbols = |font: &str| SYMBOL_FONTS.iter().any(|it| font.starts_with(it));
        let is_one_word = run
            .child("t")
            .is_some_and(|it| it.text(self.text).split_whitespace().count() == 1);
        value("rFonts", "ascii").is_some_and(is_symbols)
            || (is_one_word && value("vertAlign", "val").is_some_and(|it| it != "baseline"))
    }

    /// Whether an element has text that a reader takes for part of its sentence.
    fn has_shown_text(&self, element: &Element<'a>) -> bool {
        let is_hidden = HIDING
            .iter()
            .any(|name| self.is_on(element.child("rPr"), name));
        match self.name(element) {
            "t" => !element.text(self.text).trim().is_empty(),
            _ => !is_hidden && element.elements().any(|it| self.has_shown_text(it)),
        }
    }

    /// Reads the runs of a paragraph or of a container in one.
    fn read_content(&mut self, parent: &Element<'a>, pieces: &mut Pieces) {
        let mut fields = Vec::new();
        for child in parent.elements() {
            let span = child.span.clone();
            match self.name(child) {
                "r" => self.read_run(child, pieces, &mut fields),
                // The spelling checker's marks, which Word makes anew.
                "proofErr" => {}
                name if name.ends_with("Pr") => {}
                "hyperlink" => self.read_container(child, child, MarkupKind::Link, pieces),
                "ins" | "moveTo" | "smartTag" | "customXml" | "dir" | "bdo" => {
                    self.read_container(child, child, MarkupKind::Container, pieces);
                }
                "sdt" if let Some(content) = child.child("sdtContent") => {
                    self.read_container(child, content, MarkupKind::Container, pieces);
                }
                "del" | "moveFrom" => pieces.push(span, PieceRole::Anchor(MarkupKind::Container)),
                name if name.ends_with("Start") || name.ends_with("End") => {
                    pieces.push(span, PieceRole::Anchor(MarkupKind::Plain));
                }
                _ => pieces.push(span, PieceRole::Atom(MarkupKind::Container)),
            }
        }
    }

    /// Reads `container`, whose runs are the children of `inner`.
    fn read_container(
        &mut self,
        container: &Element<'a>,
        inner: &Element<'a>,
        kind: MarkupKind,
        pieces: &mut Pieces,
    ) {
        let span = &container.span;
        let Some(first) = inner.elements().find(|it| !it.name.ends_with("Pr")) else {
            return pieces.push(span.clone(), PieceRole::Anchor(kind));
        };
        pieces.push(
            span.start..first.span.start,
            PieceRole::open(container.name, kind),
        );
        self.read_content(inner, pieces);
        pieces.push(
            inner.content.end..span.end,
            PieceRole::close(container.name),
        );
    }

    fn read_run(&mut self, run: &Element<'a>, pieces: &mut Pieces, fields: &mut Vec<OpenField>) {
        let properties = run.child("rPr");
        let head = run.span.start..properties.map_or(run.content.start, |it| it.span.end);
        let is_code = self.has_code_style(properties, "rStyle") || self.is_sign(run, properties);
        let is_hidden = HIDING.iter().any(|name| self.is_on(properties, name));
        if !is_code && run.child("t").is_some() {
            self.part.switches.push(Switch::of(run, self.text));
        }
        let style = self.style(properties, &head);
        let is_content =
            |it: &&Element| !matches!(it.local_name(), "rPr" | "lastRenderedPageBreak");
        let mut children = run.elements().filter(is_content).peekable();
        let mut start = run.span.start;
        while let Some(child) = children.next() {
            let mut span = start..run.span.end;
            if children.peek().is_some() {
                span.end = child.span.end;
                self.part.cuts.insert(span.end, head.clone());
            }
            start = span.end;
            let text = |text: &str| PieceRole::Text {
                text: text.replace(['\n', '\r'], " "),
                style,
            };
            let role = match self.name(child) {
                "t" if is_code => PieceRole::Atom(MarkupKind::Plain),
                "t" if is_hidden && !self.is_all_hidden => PieceRole::Anchor(MarkupKind::Plain),
                "t" => match child.text(self.text) {
                    // Spaces that are layout, or underlined for a reader to write on.
                    blank if blank.len() > 2 && blank.trim().is_empty() => PieceRole::Break,
                    words => text(&words),
                },
                "noBreakHyphen" => text("\u{2011}"),
                "softHyphen" => text(""),
                "tab" | "ptab" | "br" | "cr" => PieceRole::Break,
                "fldChar" => {
                    self.read_field_character(child, span, pieces, fields);
                    continue;
                }
                "instrText" => {
                    if let Some(field) = fields.last_mut() {
                        field.instruction += &child.text(self.text);
                    }
                    PieceRole::Break
                }
                name if name.ends_with("Reference") || name.ends_with("Ref") => {
                    PieceRole::Anchor(MarkupKind::Plain)
                }
                _ if is_floating(child) => PieceRole::Anchor(MarkupKind::Plain),
                _ => PieceRole::Atom(MarkupKind::Plain),
            };
            pieces.push(span, role);
        }
    }

    /// A hyperlink's field becomes a pair around its text, and any other field one atom. One that
    /// goes on in other paragraphs, such as a table of contents, is left as breaks, which never move.
    fn read_field_character(
        &self,
        character: &Element<'a>,
        span: Span,
        pieces: &mut Pieces,
        fields: &mut Vec<OpenField>,
    ) {
        match (self.attribute(character, "fldCharType"), fields.last_mut()) {
            (Some("begin"), _) => {
                fields.push(OpenField {
                    start: span.start,
                    pieces_before: pieces.0.len(),
                    instruction: String::new(),
                    is_link: false,
                });
                pieces.end_paragraph();
            }
            (Some("separate"), Some(field))
                if field.instruction.trim_start().starts_with("HYPERLINK") =>
            {
                field.is_link = true;
                pieces.0.truncate(field.pieces_before);
                pieces.push(
                    field.start..span.end,
                    PieceRole::open("field", MarkupKind::Link),
                );
            }
            (Some("end"), Some(field)) => {
                if field.is_link {
                    pieces.push(span, PieceRole::close("field"));
                } else {
                    // An index entry, or another field that shows nothing, is no word.
                    let is_shown = pieces
                        .0
                        .drain(field.pieces_before..)
                        .any(|it| !matches!(it.role, PieceRole::Break));
                    let role = if is_shown {
                        PieceRole::Atom
                    } else {
                        PieceRole::Anchor
                    };
                    pieces.push(field.start..span.end, role(MarkupKind::Plain));
                }
                fields.pop();
            }
            _ => pieces.end_paragraph(),
        }
    }

    /// The number of a run's formatting. Word splits runs wherever the proofing differs, which is
    /// no difference to a reader.
    fn style(&mut self, properties: Option<&Element<'a>>, head: &Span) -> usize {
        let visible = properties.into_iter().flat_map(Element::elements);
        let visible = visible.filter(|it| !matches!(it.local_name(), "lang" | "noProof"));
        let key = String::from_iter(visible.map(|it| &self.text[it.span.clone()]));
        *self.style_numbers.entry(key).or_insert_with(|| {
            self.part.styles.push(head.clone());
            self.part.styles.len() - 1
        })
    }
}

/// Whether a drawing is placed on the page, and not in the line like a word.
fn is_floating(element: &Element) -> bool {
    match element.local_name() {
        "AlternateContent" | "Choice" | "drawing" => element.elements().any(is_floating),
        name => name == "anchor",
    }
}
