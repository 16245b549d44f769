//! Message files in JSON, flat or nested: each string is translated, and each key stays.

mod merge;
mod tree;

pub use merge::merge_messages;
use tree::{JsonContent, JsonMember, JsonNode};

use super::edits::{Edits, Span};
use super::message::{Syntax, read_message};
use super::paragraph::{Paragraph, WrittenParagraph, changed};
use super::{Error, ParsedFile, Untouched};

/// Where browser extensions and FormatJS put a message, beside notes for its translator.
const MESSAGE_KEYS: [&str; 2] = ["message", "defaultMessage"];
const NOTE_KEYS: [&str; 3] = ["description", "placeholders", "id"];

#[derive(Default)]
pub struct JsonMessages<'a> {
    text: &'a str,
    /// The decoded messages, end to end. The paragraphs lie in this text.
    sources: String,
    /// Where each message lies in `text`, and in `sources`.
    messages: Vec<[Span; 2]>,
    paragraphs: Vec<Paragraph>,
    untouched: Untouched,
}

impl<'a> JsonMessages<'a> {
    pub fn read(text: &'a str) -> Result<Self, Error> {
        let root = JsonNode::parse(text)?;
        let JsonContent::Object(members) = &root.content else {
            let reason = "a file of messages is a JSON object, and this is another kind of value";
            return Err(Error::at(text, root.span.start, reason));
        };
        let mut json = Self {
            text,
            ..Self::default()
        };
        let has_notes = members.iter().all(is_message_with_notes);
        json.read_members(&root, if has_notes { &NOTE_KEYS } else { &[] }, 0);
        Ok(json)
    }

    /// `notes` are the keys that hold no message in the objects just below the root.
    fn read_members(&mut self, parent: &JsonNode, notes: &[&str], depth: usize) {
        for JsonMember { key, value, .. } in parent.members() {
            let is_note = depth == 1 && notes.contains(&key.as_str());
            match &value.content {
                _ if is_note || key.starts_with('@') || key == "$schema" => {
                    self.untouched.left += 1;
                }
                JsonContent::String(message) => {
                    let start = self.sources.len();
                    self.sources += message;
                    let pieces = read_message(&self.sources, start, Syntax::Web);
                    self.paragraphs.extend(pieces.into_paragraphs());
                    (self.messages).push([value.span.clone(), start..self.sources.len()]);
                }
                _ => self.read_members(value, notes, depth + 1),
            }
        }
    }
}

fn is_message_with_notes(member: &JsonMember) -> bool {
    let keys = member.value.members().iter().map(|it| it.key.as_str());
    let others = Vec::from_iter(keys.filter(|key| !NOTE_KEYS.contains(key)));
    matches!(others[..], [key] if MESSAGE_KEYS.contains(&key))
}

impl ParsedFile for JsonMessages<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn untouched(&self) -> Untouched {
        self.untouched
    }

    fn write(&self, translations: &[WrittenParagraph], _: &str) -> Result<Vec<u8>, Error> {
        let mut translated = Edits::new(&self.sources);
        for (paragraph, inlines) in changed(&self.paragraphs, translations) {
            let rendered = paragraph.render(inlines, &translated, str::to_owned);
            translated.replace(&paragraph.span, rendered);
        }
        let mut edits = Edits::new(self.text);
        for [literal, source] in &self.messages {
            let message = translated.copy(source);
            if message != self.sources[source.clone()] {
                edits.replace(literal, serde_json::Value::from(message).to_string());
            }
        }
        Ok(edits.finish())
    }
}
