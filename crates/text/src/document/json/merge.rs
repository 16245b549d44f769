//! Carrying a person's messages over into a new translation of a JSON file, key by key.

use std::collections::HashMap;

use super::tree::{JsonContent, JsonNode};
use crate::document::edits::Edits;
use crate::document::{Error, Merged};

/// The translation `new`, with each message of `edited` that is not as in `old`, the machine's
/// last translation. Without that, every message of `edited` is a person's.
pub fn merge_messages(old: Option<&str>, edited: &str, new: &str) -> Result<Merged, Error> {
    let old = old.map(JsonNode::parse).transpose()?;
    let mut merger = Merger {
        edited,
        edits: Edits::new(new),
        conflicts: Vec::new(),
    };
    merger.merge(
        old.as_ref(),
        &JsonNode::parse(edited)?,
        &JsonNode::parse(new)?,
        "",
    );
    Ok(Merged {
        text: merger.edits.copy(&(0..new.len())),
        conflicts: merger.conflicts,
    })
}

struct Merger<'a> {
    edited: &'a str,
    /// The edits to make to the new translation.
    edits: Edits<'a>,
    conflicts: Vec<String>,
}

impl Merger<'_> {
    fn merge(&mut self, old: Option<&JsonNode>, edited: &JsonNode, new: &JsonNode, path: &str) {
        let is_as_old = |node: &JsonNode| old.is_some_and(|old| is_same(old, node));
        let is_blank = matches!(&edited.content, JsonContent::String(text) if text.is_empty());
        match (&edited.content, &new.content) {
            _ if is_blank || is_as_old(edited) => {}
            (JsonContent::Object(_), JsonContent::Object(members)) if !members.is_empty() => {
                self.merge_objects(old, edited, new, path);
            }
            _ => {
                if old.is_some() && !is_as_old(new) && !is_same(edited, new) {
                    self.conflicts.push(format!("the key {path:?}"));
                }
                (self.edits).replace(&new.span, &self.edited[edited.span.clone()]);
            }
        }
    }

    fn merge_objects(
        &mut self,
        old: Option<&JsonNode>,
        edited: &JsonNode,
        new: &JsonNode,
        path: &str,
    ) {
        let in_old = old.map(by_key).unwrap_or_default();
        let in_new = by_key(new);
        let last = new.members().last().expect("the new object has members");
        let before = &self.edits.source[..last.start];
        let indent = &before[before.trim_ascii_end().len()..];
        // A key that only the person has, such as a plural form that the source's language lacks.
        let mut added = String::new();
        for member in edited.members() {
            let old = in_old.get(&*member.key).copied();
            if let Some(new) = in_new.get(&*member.key) {
                let dot = if path.is_empty() { "" } else { "." };
                self.merge(
                    old,
                    &member.value,
                    new,
                    &format!("{path}{dot}{}", member.key),
                );
            } else if !old.is_some_and(|old| is_same(old, &member.value)) {
                added.extend([
                    ",",
                    indent,
                    &self.edited[member.start..member.value.span.end],
                ]);
            }
        }
        let end = last.value.span.end;
        self.edits.replace(&(end..end), added);
    }
}

fn by_key(node: &JsonNode) -> HashMap<&str, &JsonNode> {
    let members = node.members().iter();
    members.map(|it| (it.key.as_str(), &it.value)).collect()
}

/// Whether two values have the same messages, however they are laid out.
fn is_same(one: &JsonNode, other: &JsonNode) -> bool {
    match (&one.content, &other.content) {
        (JsonContent::String(one), JsonContent::String(other)) => one == other,
        (JsonContent::Other, JsonContent::Other) => true,
        (JsonContent::Object(members), JsonContent::Object(_))
        | (JsonContent::Array(members), JsonContent::Array(_)) => {
            let others = by_key(other);
            let has_same = |key: &str, value| others.get(key).is_some_and(|it| is_same(value, it));
            members.len() == others.len() && members.iter().all(|it| has_same(&it.key, &it.value))
        }
        _ => false,
    }
}
