//! WMT's XML and mteval's, which differ in where they say whose text a `<seg>` is.

use std::fmt::Display;
use std::sync::Arc;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Format, Label, TestSet, TestSetError, TextRole, line_at};

/// The name of the element that `start` opens with, past any declaration, DOCTYPE and comment.
pub(super) fn root_name(start: &str) -> Option<String> {
    let mut reader = Reader::from_str(start);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => return Some(tag.local_name().into_inner().to_owned()),
            Event::Decl(_) | Event::DocType(_) | Event::Comment(_) | Event::PI(_) => {}
            Event::Text(text) if text.trim().is_empty() => {}
            _ => return None,
        }
    }
}

/// What the enclosing elements say of a `<seg>`.
struct Context {
    /// `None` outside any source, reference or system.
    label: Option<Label>,
    /// The system's name for mteval documents that have no `sysid` of their own.
    set_name: String,
    document: Arc<str>,
    is_test_suite: bool,
}

/// Adds every `<seg>` of `text` to `set`.
pub(super) fn read(text: &str, set: &mut TestSet) -> Result<(), TestSetError> {
    let mut reader = Reader::from_str(text);
    // IWSLT's files have bare ampersands in their talks' descriptions, and in some segments.
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let malformed = |offset: u64, reason: &dyn Display| TestSetError::Malformed {
        line: line_at(text, offset as usize),
        reason: reason.to_string(),
    };
    let mut context = Context {
        label: None,
        set_name: String::new(),
        document: "".into(),
        is_test_suite: false,
    };
    let mut depth = 0_usize;
    // The id of the open `<seg>`, and its text so far.
    let mut id = None;
    let mut content = String::new();
    loop {
        let event = reader.read_event();
        match event.map_err(|error| malformed(reader.error_position(), &error))? {
            Event::Start(tag) => {
                depth += 1;
                if id.is_some() {
                    continue;
                }
                match tag.local_name().into_inner() {
                    "seg" => id = Some(attribute(&tag, "id").unwrap_or_default()),
                    _ if set.format == Format::Wmt => context.open_wmt(&tag),
                    _ => context.open_mteval(&tag),
                }
                if tag.local_name().into_inner() == "doc" {
                    set.describe(&context.document, |name| {
                        attribute(&tag, name).unwrap_or_default()
                    });
                }
            }
            Event::End(tag) => {
                depth -= 1;
                match tag.local_name().into_inner() {
                    "seg" => {
                        if let (Some(id), Some(label)) = (id.take(), &context.label) {
                            set.push(label, &context.document, &id, &content)?;
                        }
                        content.clear();
                    }
                    "src" | "ref" | "hyp" if id.is_none() && set.format == Format::Wmt => {
                        context.label = None;
                    }
                    _ => {}
                }
            }
            Event::Text(text) if id.is_some() => content.push_str(&text),
            Event::CData(text) if id.is_some() => content.push_str(&text),
            Event::GeneralRef(entity) if id.is_some() => push_entity(&mut content, &entity),
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => {
                let end = text.trim_end().len() as u64;
                return Err(malformed(end, &"the file is cut short"));
            }
            _ => {}
        }
    }
}

impl Context {
    fn open_wmt(&mut self, tag: &BytesStart) {
        let (role, name) = match tag.local_name().into_inner() {
            "doc" => {
                self.document = attribute(tag, "id").unwrap_or_default().into();
                self.is_test_suite = attribute(tag, "testsuite").is_some();
                return;
            }
            "src" => (TextRole::Source, None),
            "ref" => (TextRole::Reference, attribute(tag, "translator")),
            "hyp" => (TextRole::System, attribute(tag, "system")),
            _ => return,
        };
        self.label = (!self.is_test_suite).then(|| Label {
            role,
            name: name.unwrap_or_default(),
            language: attribute(tag, "lang"),
        });
    }

    fn open_mteval(&mut self, tag: &BytesStart) {
        let element = tag.local_name().into_inner();
        if let Some(role) = TextRole::of_set(element) {
            let language = match role {
                TextRole::Source => attribute(tag, "srclang"),
                TextRole::Reference | TextRole::System => attribute(tag, "trglang"),
            };
            let name = attribute(tag, "sysid").or_else(|| attribute(tag, "refid"));
            self.set_name = name.unwrap_or_default();
            self.label = Some(Label {
                role,
                name: self.set_name.clone(),
                language,
            });
        } else if element.eq_ignore_ascii_case("doc") {
            let label = self.label.get_or_insert_with(Label::unnamed);
            label.name = attribute(tag, "sysid").unwrap_or_else(|| self.set_name.clone());
            self.document = attribute(tag, "docid").unwrap_or_default().into();
        }
    }
}

/// The value of an attribute, left as it is written if its entities are not XML's.
fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.html_attributes();
    let attribute = (attributes.with_checks(false).map_while(Result::ok))
        .find(|attribute| attribute.key.into_inner() == name)?;
    let decoded = attribute.normalized_value(XmlVersion::Implicit1_0);
    Some(decoded.unwrap_or(attribute.value).into_owned())
}

/// Appends what a reference stands for. One that XML does not define is text, as in `R&D;`.
fn push_entity(content: &mut String, entity: &BytesRef) {
    if let Ok(Some(character)) = entity.resolve_char_ref() {
        content.push(character);
    } else if let Some(text) = resolve_xml_entity(entity) {
        content.push_str(text);
    } else {
        content.extend(["&", entity, ";"]);
    }
}
