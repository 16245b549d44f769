//! WMT's SGML. An XML parser cannot read it: `&` and `<` stand unescaped in the text.

use std::sync::Arc;

use super::{Label, TestSet, TestSetError, TextRole, line_at};

/// Adds every `<seg>` of `text` to `set`. The documents that share a `sysid` make one text.
pub(super) fn read(text: &str, set: &mut TestSet) -> Result<(), TestSetError> {
    let mut label = Label::unnamed();
    // The name for documents that have no `sysid` of their own.
    let mut set_name = "";
    let mut document: Arc<str> = "".into();
    let mut rest = text;
    while let Some((tag, after)) = rest
        .split_once('<')
        .and_then(|(_, tag)| tag.split_once('>'))
    {
        rest = after;
        let given = |name| Some(attribute(tag, name)).filter(|value| !value.is_empty());
        if let Some(role) = tag.split_whitespace().next().and_then(TextRole::of_set) {
            let language = match role {
                TextRole::Source => given("srclang"),
                TextRole::Reference | TextRole::System => given("trglang"),
            };
            label.role = role;
            label.language = language.map(str::to_owned);
            set_name = given("sysid").or(given("refid")).unwrap_or_default();
        } else if is_tag(tag, "doc") {
            label.name = given("sysid").unwrap_or(set_name).to_owned();
            document = attribute(tag, "docid").into();
            set.describe(&document, |name| attribute(tag, name).into());
        } else if is_tag(tag, "seg") {
            let mut content = "";
            if !tag.ends_with('/') {
                let unclosed =
                    || TestSetError::UnclosedSegment(line_at(text, text.len() - after.len()));
                (content, rest) = up_to_closing_tag(after).ok_or_else(unclosed)?;
            }
            set.push(&label, &document, attribute(tag, "id"), content)?;
        }
    }
    Ok(())
}

/// Decodes XML's predefined entities. A bare `&` is usual in these files, and stays.
pub(super) fn decode_entities(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&apos;", "'")
        .replace("&amp;", "&")
}

/// Whether `tag`, which is what follows a `<`, has this name.
fn is_tag(tag: &str, name: &str) -> bool {
    let Some((start, rest)) = tag.split_at_checked(name.len()) else {
        return false;
    };
    start.eq_ignore_ascii_case(name)
        && rest
            .chars()
            .next()
            .is_none_or(|c| c.is_whitespace() || c == '>' || c == '/')
}

fn up_to_closing_tag(text: &str) -> Option<(&str, &str)> {
    let mut tags = text.match_indices('<').map(|(at, _)| (at, &text[at + 1..]));
    let (at, tag) = tags.find(|(_, tag)| is_tag(tag, "/seg") || is_tag(tag, "seg"))?;
    tag.starts_with('/').then(|| (&text[..at], &text[at..]))
}

/// The value of an attribute, quoted or not; empty if it is absent.
fn attribute<'a>(mut tag: &'a str, name: &str) -> &'a str {
    while let Some((before, after)) = tag.split_once('=') {
        let after = after.trim_start();
        let (value, rest) = match after.chars().next() {
            Some(quote @ ('"' | '\'')) => after[1..].split_once(quote),
            _ => after.split_once(char::is_whitespace),
        }
        .unwrap_or((after, ""));
        if before
            .split_whitespace()
            .last()
            .is_some_and(|key| key.eq_ignore_ascii_case(name))
        {
            return value;
        }
        tag = rest;
    }
    ""
}
