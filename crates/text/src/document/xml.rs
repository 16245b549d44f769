//! XML as a tree that knows where each of its parts lies in the text.

use quick_xml::Reader;
use quick_xml::escape::{escape, partial_escape, unescape};
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};

use super::edits::{Edits, Span, span_of};
use super::{Error, MAX_ELEMENTS};

/// The deepest nesting that is read, so that walking the tree cannot exhaust the stack.
const MAX_DEPTH: usize = 256;
/// What XML cannot hold, besides control characters.
const NONCHARACTERS: [char; 2] = ['\u{fffe}', '\u{ffff}'];

pub struct Element<'a> {
    /// The element's name, with its prefix.
    pub name: &'a str,
    /// The start tag without its brackets: the name, then the attributes.
    tag: &'a str,
    pub span: Span,
    /// What lies between the tags. That of `<a/>` is empty, at the element's end.
    pub content: Span,
    pub children: Vec<Node<'a>>,
}

pub enum Node<'a> {
    Element(Element<'a>),
    /// Characters and references, not yet decoded.
    Text(Span),
    /// A CDATA section, with its brackets.
    Data(Span),
    /// A comment or a processing instruction.
    Other(Span),
}

/// The root element of a well-formed text.
pub fn parse(text: &str) -> Result<Element<'_>, Error> {
    let body = text.trim_start_matches('\u{feff}');
    let offset = text.len() - body.len();
    let mut reader = Reader::from_str(body);
    // The first stands for the document.
    let mut open = vec![Element::new("", "", 0..0)];
    let mut elements = 0;
    loop {
        let start = offset + reader.buffer_position() as usize;
        let fault = |reason: String| Error::at(text, start, reason);
        let ill_formed = |error: quick_xml::Error| fault(error.to_string());
        let event = reader.read_event().map_err(ill_formed)?;
        let span = start..offset + reader.buffer_position() as usize;
        elements += usize::from(!matches!(
            event,
            Event::End(_) | Event::Text(_) | Event::GeneralRef(_)
        ));
        let node = match event {
            _ if elements > MAX_ELEMENTS => {
                return Err(Error::TooMany {
                    what: "elements",
                    limit: MAX_ELEMENTS,
                });
            }
            Event::Start(_) if open.len() > MAX_DEPTH => {
                let reason = format!("elements are nested more than {MAX_DEPTH} deep");
                return Err(fault(reason));
            }
            Event::Start(tag) => {
                open.push(Element::start(text, &tag, span).map_err(ill_formed)?);
                continue;
            }
            Event::Empty(tag) => {
                Node::Element(Element::start(text, &tag, span).map_err(ill_formed)?)
            }
            Event::End(_) => {
                let mut element = open.pop().expect("the reader matches end tags");
                element.content.end = span.start;
                element.span.end = span.end;
                element.children.shrink_to_fit();
                Node::Element(element)
            }
            Event::Text(_) => Node::Text(span),
            Event::GeneralRef(_) => {
                unescape(&text[span.clone()]).map_err(|_| {
                    let name = String::from_iter(text[span.clone()].chars().take(20));
                    fault(format!("{name:?} is not an entity of XML"))
                })?;
                Node::Text(span)
            }
            Event::CData(_) => Node::Data(span),
            Event::Eof => return root(text, open),
            _ => Node::Other(span),
        };
        let siblings = &mut open.last_mut().expect("the document stays open").children;
        match (siblings.last_mut(), node) {
            (Some(Node::Text(last)), Node::Text(span)) => last.end = span.end,
            (_, node) => siblings.push(node),
        }
    }
}

fn root<'a>(text: &str, mut open: Vec<Element<'a>>) -> Result<Element<'a>, Error> {
    let innermost = open.pop().expect("the document stays open");
    if !open.is_empty() {
        let reason = "the file ends before its closing tags, so it may have been cut short";
        return Err(Error::at(text, text.len(), reason));
    }
    let mut root = None;
    for node in innermost.children {
        match node {
            Node::Element(element) if root.is_none() => root = Some(element),
            Node::Other(_) => {}
            Node::Text(span) if text[span.clone()].trim().is_empty() => {}
            Node::Element(Element { span, .. }) | Node::Text(span) | Node::Data(span) => {
                let reason = "there is something outside the root element of the XML";
                return Err(Error::at(text, span.start, reason));
            }
        }
    }
    root.ok_or_else(|| Error::at(text, 0, "there is no XML element"))
}

impl<'a> Element<'a> {
    fn new(name: &'a str, tag: &'a str, span: Span) -> Self {
        Self {
            name,
            tag,
            content: span.end..span.end,
            span,
            children: Vec::new(),
        }
    }

    fn start(text: &'a str, event: &BytesStart, span: Span) -> quick_xml::Result<Self> {
        for attribute in event.attributes() {
            unescape(&attribute?.value)?;
        }
        let tag = &text[span.start + 1..][..event.len()];
        let name = &tag[..event.name().into_inner().len()];
        Ok(Self::new(name, tag, span))
    }

    pub fn local_name(&self) -> &'a str {
        self.name.rsplit(':').next().unwrap_or(self.name)
    }

    /// The prefix of its name with the colon, or nothing.
    pub fn prefix(&self) -> &'a str {
        &self.name[..self.name.len() - self.local_name().len()]
    }

    /// The name and the undecoded value of each attribute, both slices of the text.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let tag = self.tag;
        let attributes = Attributes::new(tag, self.name.len()).flatten();
        attributes.map(move |it| (it.key.into_inner(), &tag[span_of(tag, &it.value)]))
    }

    /// The undecoded value of an attribute, as a slice of the text.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let found = self.attributes().find(|&(key, _)| key == name);
        found.map(|(_, value)| value)
    }

    pub fn set_attributes(&self, edits: &mut Edits, attributes: &[(&str, &str)]) {
        let mut added = String::new();
        for (name, value) in attributes {
            match self.attribute(name) {
                Some(old) => edits.replace(&span_of(edits.source, old), escape(*value)),
                None => added += &format!(" {name}=\"{}\"", escape(*value)),
            }
        }
        if added.is_empty() {
            return;
        }
        // Replacing the last byte, and not adding after it, keeps the edit within the tag.
        let tag = self.tag.trim_end();
        let last = &tag[tag.floor_char_boundary(tag.len() - 1)..];
        edits.replace(&span_of(edits.source, last), format!("{last}{added}"));
    }

    /// The start tag, as one that an end tag follows.
    pub fn start_tag(&self, edits: &Edits) -> String {
        format!("<{}>", edits.copy(&span_of(edits.source, self.tag)))
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            _ => None,
        })
    }

    /// The first child with this local name.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.elements().find(|child| child.local_name() == name)
    }

    /// The decoded text in it, but not that in its elements.
    pub fn text(&self, source: &str) -> String {
        self.children.iter().map(|node| node.text(source)).collect()
    }
}

impl Node<'_> {
    /// The node's text, if it is text or a CDATA section.
    pub fn text(&self, source: &str) -> String {
        match self {
            Self::Text(span) => decode(&source[span.clone()]),
            Self::Data(span) => section_text(&source[span.clone()]).replace("\r\n", "\n"),
            _ => String::new(),
        }
    }
}

/// What a [`Node::Text`] says.
pub fn decode(raw: &str) -> String {
    let raw = raw.replace("\r\n", "\n");
    let text = unescape(&raw).expect("references were checked in parsing");
    text.into_owned()
}

/// What a [`Node::Data`] says.
pub fn section_text(section: &str) -> &str {
    &section["<![CDATA[".len()..section.len() - "]]>".len()]
}

/// Text as XML.
pub fn encode(text: &str) -> String {
    partial_escape(text).replace(NONCHARACTERS, "")
}

/// Text for a CDATA section, which is ended and started again around what would end it.
pub fn encode_in_section(text: &str) -> String {
    text.replace(NONCHARACTERS, "")
        .replace("]]>", "]]]]><![CDATA[>")
}

/// Makes the XML declaration, if the text has one, name the encoding that is written.
pub fn declare_utf8(edits: &mut Edits) {
    let text = edits.source;
    let rest = text.trim_start_matches('\u{feff}').strip_prefix("<?");
    if let Some((tag, _)) = rest.and_then(|rest| rest.split_once("?>"))
        && tag.starts_with("xml ")
        && let Some(old) = Element::new("xml", tag, 0..0).attribute("encoding")
        && !old.eq_ignore_ascii_case("utf-8")
    {
        edits.replace(&span_of(text, old), "UTF-8");
    }
}
