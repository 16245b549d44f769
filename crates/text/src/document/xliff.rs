//! XLIFF 1.2 and 2: each segment without a translation gets a `<target>`.

use super::bilingual::{Bilingual, Pair};
use super::edits::{Edits, Span, span_at, span_of};
use super::languages::is_same_language;
use super::paragraph::{Kind, Paragraph, Translated, changed};
use super::pieces::{Pieces, Role};
use super::xml::{self, Element, Node};
use super::{Error, Languages, Layout, tags};
use crate::is_unspaced;

/// The attributes that declare the languages: of a `<file>` in 1.2, and of the root in 2.
const SOURCE_LANGUAGE: [&str; 2] = ["source-language", "srcLang"];
const TARGET_LANGUAGE: [&str; 2] = ["target-language", "trgLang"];
/// The states of a target that is not yet a translation.
const UNTRANSLATED: [&str; 3] = ["new", "needs-translation", "initial"];

pub struct Xliff<'a> {
    text: &'a str,
    root: Element<'a>,
    paragraphs: Vec<Paragraph>,
    /// The content of the sources' CDATA sections.
    sections: Vec<Span>,
}

/// A `<trans-unit>` of 1.2, or a `<segment>` of 2.
struct Segment<'t, 'a> {
    element: &'t Element<'a>,
    /// The element that declares its languages.
    scope: &'t Element<'a>,
    source: &'t Element<'a>,
    target: Option<&'t Element<'a>>,
    is_translatable: bool,
}

/// The approved translations of an XLIFF file.
pub fn xliff_pairs(text: &str) -> Result<Bilingual, Error> {
    let root = parse(text)?;
    let mut found = Bilingual::default();
    let mut line = 1;
    let mut counted = 0;
    for segment in segments(text, &root)? {
        let start = segment.element.span.start;
        line += text[counted..start].matches('\n').count();
        counted = start;
        let is_draft = segment
            .state()
            .is_some_and(|state| UNTRANSLATED.contains(&state) || state.starts_with("needs-"));
        match segment.translation(text) {
            Some(target) if segment.is_translatable && !is_draft => {
                let source = plain_text(text, segment.source);
                let declared = languages(segment.scope);
                found.pairs.push(Pair::new(line, source, target, &declared));
            }
            _ => found.skipped += 1,
        }
    }
    Ok(found)
}

fn parse(text: &str) -> Result<Element<'_>, Error> {
    let root = xml::parse(text)?;
    if root.local_name() != "xliff" {
        let reason = "the root element is not <xliff>";
        return Err(Error::at(text, root.span.start, reason));
    }
    Ok(root)
}

fn segments<'t, 'a>(text: &str, root: &'t Element<'a>) -> Result<Vec<Segment<'t, 'a>>, Error> {
    let is_version_2 = root.attribute("version").is_some_and(|it| it >= "2");
    let mut found = Vec::new();
    for file in root.elements().filter(|it| it.local_name() == "file") {
        let scope = if is_version_2 { root } else { file };
        let mut waiting = vec![(file, true)];
        while let Some((element, inherited)) = waiting.pop() {
            let is_translatable = element
                .attribute("translate")
                .map_or(inherited, |it| it != "no");
            match element.local_name() {
                "file" | "body" | "group" | "unit" => {
                    let children = Vec::from_iter(element.elements()).into_iter().rev();
                    waiting.extend(children.map(|child| (child, is_translatable)));
                }
                "trans-unit" | "segment" => found.push(Segment {
                    element,
                    scope,
                    // A target is divided as the segmented source is.
                    source: (element.child("seg-source").or(element.child("source"))).ok_or_else(
                        || Error::at(text, element.span.start, "this unit has no <source>"),
                    )?,
                    target: element.child("target"),
                    is_translatable,
                }),
                _ => {}
            }
        }
    }
    Ok(found)
}

fn languages(scope: &Element) -> Languages {
    let declared = |names: [&str; 2]| {
        let tag = names.iter().find_map(|name| scope.attribute(name));
        tag.filter(|tag| !tag.is_empty()).map(str::to_owned)
    };
    Languages {
        source: declared(SOURCE_LANGUAGE),
        target: declared(TARGET_LANGUAGE),
    }
}

/// Whether an inline element holds text, and not the markup of the original document.
fn holds_text(element: &Element) -> bool {
    matches!(element.local_name(), "g" | "pc" | "mrk")
}

/// A placeholder that stood between two words, such as a line break, leaves a space.
fn plain_text(text: &str, element: &Element) -> String {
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

impl Segment<'_, '_> {
    fn is_version_2(&self) -> bool {
        self.element.local_name() == "segment"
    }

    fn state(&self) -> Option<&str> {
        if self.is_version_2() {
            self.element.attribute("state")
        } else {
            self.target?.attribute("state")
        }
    }

    /// The target's text, unless it is blank or a copy of the source that awaits translation.
    fn translation(&self, text: &str) -> Option<String> {
        let target = plain_text(text, self.target?);
        let is_copy = self.state().is_some_and(|it| UNTRANSLATED.contains(&it))
            && target == plain_text(text, self.source);
        (!is_copy && !target.trim().is_empty()).then_some(target)
    }

    fn needs_translation(&self, text: &str) -> bool {
        self.is_translatable && self.translation(text).is_none() && !self.source.content.is_empty()
    }

    fn write_target(&self, edits: &mut Edits, content: &str, language: &str) {
        let name = format!("{}target", self.source.prefix());
        let is_version_2 = self.is_version_2();
        if is_version_2 && self.state().is_some() {
            self.element.set_attribute(edits, "state", "translated");
        }
        let review = "needs-review-translation";
        if let Some(target) = self.target {
            if target
                .attribute("xml:lang")
                .is_some_and(|old| !is_same_language(old, language))
            {
                target.set_attribute(edits, "xml:lang", language);
            }
            let mut start_tag = target.start_tag(edits);
            if !is_version_2 && target.attribute("state").is_some() {
                target.set_attribute(edits, "state", review);
                start_tag = target.start_tag(edits);
            } else if !is_version_2 {
                start_tag.insert_str(start_tag.len() - 1, &format!(" state=\"{review}\""));
            }
            edits.replace(
                &target.span,
                format!("{start_tag}{content}</{}>", target.name),
            );
            return;
        }
        let before = &edits.source[..self.source.span.start];
        let indent = &before[before.trim_ascii_end().len()..];
        let mut attributes = String::new();
        if let Some(space) = self.source.attribute("xml:space") {
            attributes += &format!(" xml:space=\"{}\"", space.replace('"', "&quot;"));
        }
        if !is_version_2 {
            attributes += &format!(" state=\"{review}\"");
        }
        let end = self.source.span.end;
        let target = format!("{indent}<{name}{attributes}>{content}</{name}>");
        edits.replace(&(end..end), target);
    }
}

impl<'a> Xliff<'a> {
    pub fn read(text: &'a str) -> Result<Self, Error> {
        let root = parse(text)?;
        let mut paragraphs = Vec::new();
        let mut sections = Vec::new();
        for segment in segments(text, &root)? {
            if segment.needs_translation(text) {
                let mut reader = InlineReader {
                    text,
                    pieces: Pieces::default(),
                    sections: Vec::new(),
                    protected_until: None,
                };
                reader.read(segment.source);
                tags::settle(&mut reader.pieces);
                sections.extend(reader.sections);
                paragraphs.extend(reader.pieces.into_paragraphs());
            }
        }
        Ok(Self {
            text,
            root,
            paragraphs,
            sections,
        })
    }
}

impl Layout for Xliff<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn languages(&self) -> Languages {
        let segments = segments(self.text, &self.root).unwrap_or_default();
        let first = segments.first().map(|segment| languages(segment.scope));
        first.unwrap_or_default()
    }

    fn translated_into(&self) -> Vec<String> {
        let mut segments = segments(self.text, &self.root).unwrap_or_default();
        segments.retain(|it| it.is_translatable && it.translation(self.text).is_some());
        segments.dedup_by(|a, b| std::ptr::eq(a.scope, b.scope));
        segments
            .iter()
            .filter_map(|it| languages(it.scope).target)
            .collect()
    }

    fn write(&self, translations: &[Translated], language: &str) -> Result<Vec<u8>, Error> {
        // The sources stay, so their translations are kept apart from the file's edits.
        let mut targets = Edits::new(self.text);
        for (paragraph, inlines) in changed(&self.paragraphs, translations) {
            let rendered = match span_at(&self.sections, paragraph.span.start) {
                Some(_) => paragraph.render(inlines, &targets, xml::encode_in_section),
                None => paragraph.render(inlines, &targets, xml::encode),
            };
            targets.replace(&paragraph.span, rendered);
        }
        let mut edits = Edits::new(self.text);
        xml::declare_utf8(&mut edits);
        let segments = segments(self.text, &self.root)?;
        for of_scope in segments.chunk_by(|a, b| std::ptr::eq(a.scope, b.scope)) {
            let first = &of_scope[0];
            let declared = languages(first.scope).target;
            if declared.is_none_or(|old| !is_same_language(&old, language)) {
                let name = TARGET_LANGUAGE[usize::from(first.is_version_2())];
                first.scope.set_attribute(&mut edits, name, language);
            }
            for segment in of_scope.iter().filter(|it| it.needs_translation(self.text)) {
                let content = targets.copy(&segment.source.content);
                segment.write_target(&mut edits, &content, language);
            }
        }
        Ok(edits.finish())
    }
}

/// Reads the text and the inline codes of a source.
struct InlineReader<'a> {
    text: &'a str,
    pieces: Pieces,
    sections: Vec<Span>,
    /// The id of an `<sm translate="no">` whose `<em>` is still to come.
    protected_until: Option<&'a str>,
}

impl<'a> InlineReader<'a> {
    fn read(&mut self, element: &Element<'a>) {
        for node in &element.children {
            match node {
                Node::Element(child) => self.read_code(child),
                Node::Other(span) => self.pieces.push(span.clone(), Role::Anchor(Kind::Plain)),
                Node::Text(span) | Node::Data(span) if self.protected_until.is_some() => {
                    self.pieces.push(span.clone(), Role::Atom(Kind::Plain));
                }
                Node::Text(span) => self.read_text(span),
                Node::Data(span) => self.read_section(span),
            }
        }
    }

    fn read_text(&mut self, span: &Span) {
        let text = self.text;
        tags::push_html(
            &mut self.pieces,
            text,
            span,
            tags::IN_XML,
            |pieces, span| {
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
            },
        );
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
        let id = ["startRef", "rid", "id"]
            .iter()
            .find_map(|name| code.attribute(name));
        let id = id.unwrap_or_default();
        let is_protected = has("translate", "no") || has("mtype", "protected");
        let role = match code.local_name() {
            "mrk" if has("mtype", "seg") => {
                self.pieces.end_paragraph();
                self.read(code);
                Role::Break
            }
            _ if holds_text(code) && !is_protected && !code.content.is_empty() => {
                let start_tag = code.span.start..code.content.start;
                self.pieces
                    .push(start_tag, Role::open(code.name, Kind::Plain));
                self.read(code);
                let end_tag = code.content.end..code.span.end;
                return self.pieces.push(end_tag, Role::close(code.name));
            }
            "bx" | "bpt" | "sc" => Role::open(id, Kind::Plain),
            "ex" | "ept" | "ec" => Role::close(id),
            "sm" => {
                self.protected_until = self.protected_until.or(is_protected.then_some(id));
                Role::open(id, Kind::Plain)
            }
            "em" => {
                self.protected_until.take_if(|start| *start == id);
                Role::close(id)
            }
            "it" => Role::Break,
            _ if has("ctype", "lb") || has("subType", "xlf:lb") => Role::Break,
            _ => Role::Atom(Kind::Plain),
        };
        self.pieces.push(code.span.clone(), role);
    }
}
