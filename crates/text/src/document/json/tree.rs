//! A JSON text as a tree that knows where each value lies.

use serde_json::Value;

use crate::document::Error;
use crate::document::edits::Span;

pub struct JsonNode {
    pub span: Span,
    pub content: JsonContent,
}

pub enum JsonContent {
    String(String),
    Object(Vec<JsonMember>),
    /// The keys of its members are their indices.
    Array(Vec<JsonMember>),
    /// A number, a truth value or null.
    Other,
}

pub struct JsonMember {
    pub key: String,
    /// The offset at which the member's key starts.
    pub start: usize,
    pub value: JsonNode,
}

impl JsonNode {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let body = text.trim_start_matches('\u{feff}');
        // This also bounds the depth, so the cursor can take the syntax for granted.
        serde_json::from_str::<Value>(body).map_err(|error| Error::Malformed {
            line: error.line(),
            reason: format!("this is not JSON: {error}"),
        })?;
        let at = text.len() - body.len();
        Ok(JsonCursor { text, at }.value())
    }

    pub fn members(&self) -> &[JsonMember] {
        match &self.content {
            JsonContent::Object(members) | JsonContent::Array(members) => members,
            _ => &[],
        }
    }
}

/// A place in a valid JSON text.
struct JsonCursor<'a> {
    text: &'a str,
    at: usize,
}

impl JsonCursor<'_> {
    /// Moves to the next value, key or closing bracket, and gives its first byte.
    fn skip_separators(&mut self) -> u8 {
        let rest = self.text[self.at..].trim_start_matches([' ', '\t', '\n', '\r', ',', ':']);
        self.at = self.text.len() - rest.len();
        rest.as_bytes()[0]
    }

    fn value(&mut self) -> JsonNode {
        let first = self.skip_separators();
        let start = self.at;
        let content = match first {
            b'{' => {
                JsonContent::Object(self.members(|cursor, _| cursor.scalar().unwrap_or_default()))
            }
            b'[' => JsonContent::Array(self.members(|_, index| index.to_string())),
            _ => self
                .scalar()
                .map_or(JsonContent::Other, JsonContent::String),
        };
        JsonNode {
            span: start..self.at,
            content,
        }
    }

    fn members(&mut self, key: impl Fn(&mut Self, usize) -> String) -> Vec<JsonMember> {
        self.at += 1;
        let mut members = Vec::new();
        while !matches!(self.skip_separators(), b'}' | b']') {
            members.push(JsonMember {
                start: self.at,
                key: key(self, members.len()),
                value: self.value(),
            });
        }
        self.at += 1;
        members
    }

    /// Reads a value without members, and gives its text if it is a string.
    fn scalar(&mut self) -> Option<String> {
        let mut values = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let value = values.next();
        self.at += values.byte_offset();
        match value {
            Some(Ok(Value::String(text))) => Some(text),
            _ => None,
        }
    }
}
