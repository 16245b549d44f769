//! A JSON text as a tree that knows where each value lies.

use serde_json::Value;

use crate::document::Error;
use crate::document::edits::Span;

pub struct Node {
    pub span: Span,
    pub content: Content,
}

pub enum Content {
    String(String),
    Object(Vec<Member>),
    /// The keys of its members are their indices.
    Array(Vec<Member>),
    /// A number, a truth value or null.
    Other,
}

pub struct Member {
    pub key: String,
    /// The offset at which the member's key starts.
    pub start: usize,
    pub value: Node,
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let body = text.trim_start_matches('\u{feff}');
        // This also bounds the depth, so the cursor can take the syntax for granted.
        serde_json::from_str::<Value>(body).map_err(|error| Error::Malformed {
            line: error.line(),
            reason: format!("this is not JSON: {error}"),
        })?;
        let at = text.len() - body.len();
        Ok(Cursor { text, at }.value())
    }

    pub fn members(&self) -> &[Member] {
        match &self.content {
            Content::Object(members) | Content::Array(members) => members,
            _ => &[],
        }
    }
}

/// A place in a valid JSON text.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl Cursor<'_> {
    /// Moves to the next value, key or closing bracket, and gives its first byte.
    fn skip_separators(&mut self) -> u8 {
        let rest = self.text[self.at..].trim_start_matches([' ', '\t', '\n', '\r', ',', ':']);
        self.at = self.text.len() - rest.len();
        rest.as_bytes()[0]
    }

    fn value(&mut self) -> Node {
        let first = self.skip_separators();
        let start = self.at;
        let content = match first {
            b'{' => Content::Object(self.members(|cursor, _| cursor.scalar().unwrap_or_default())),
            b'[' => Content::Array(self.members(|_, index| index.to_string())),
            _ => self.scalar().map_or(Content::Other, Content::String),
        };
        Node {
            span: start..self.at,
            content,
        }
    }

    fn members(&mut self, key: impl Fn(&mut Self, usize) -> String) -> Vec<Member> {
        self.at += 1;
        let mut members = Vec::new();
        while !matches!(self.skip_separators(), b'}' | b']') {
            members.push(Member {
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
