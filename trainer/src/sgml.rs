//! WMT's SGML test sets. They are not XML: `&` and `<` stand unescaped in the text.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use shared::metrics::Tokenizer;

use crate::text_file::MAX_LINE_BYTES;

/// A segment's `docid` and `id`.
pub type Key = (String, String);

/// One translation of a test set: the documents that share a `sysid`.
pub struct Translation {
    pub system: String,
    pub segments: Vec<(Key, String)>,
}

/// Whether a text with this name and first line is SGML.
pub fn is_sgml(name: &str, first_line: &str) -> bool {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let opens = |set| is_tag(first_line.trim_start().strip_prefix('<').unwrap_or(""), set);
    name.ends_with(".sgm")
        || name.ends_with(".sgml")
        || ["refset", "tstset", "srcset"].into_iter().any(opens)
}

/// Each translation in `text`. As in sacreBLEU, entities are left for the tokeniser, and runs of
/// white space become one space.
pub fn parse(text: &str) -> Result<Vec<Translation>> {
    let mut translations: Vec<Translation> = Vec::new();
    let mut indices = HashMap::new();
    let (mut system, mut document) = ("", "");
    let mut rest = text;
    while let Some((tag, after)) = rest
        .split_once('<')
        .and_then(|(_, tag)| tag.split_once('>'))
    {
        rest = after;
        if is_tag(tag, "doc") {
            (system, document) = (attribute(tag, "sysid"), attribute(tag, "docid"));
        } else if is_tag(tag, "seg") {
            let mut content = "";
            if !tag.ends_with('/') {
                (content, rest) = up_to_closing_tag(after).with_context(|| {
                    let line = text[..text.len() - after.len()].matches('\n').count() + 1;
                    format!("the <seg> on line {line} is not closed")
                })?;
            }
            ensure!(
                content.len() <= MAX_LINE_BYTES,
                "a <seg> of {document:?} is longer than the limit of {} MiB",
                MAX_LINE_BYTES >> 20
            );
            let index = *indices.entry(system).or_insert_with(|| {
                translations.push(Translation {
                    system: system.to_owned(),
                    segments: Vec::new(),
                });
                translations.len() - 1
            });
            let key = (document.to_owned(), attribute(tag, "id").to_owned());
            let content = Tokenizer::None.tokenize(content).join(" ");
            translations[index].segments.push((key, content));
        }
    }
    ensure!(!translations.is_empty(), "it has no <seg>");
    Ok(translations)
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

impl Translation {
    /// The texts in the order of `keys`, since a system may list the documents in any order.
    pub fn arrange(self, keys: &[Key]) -> Result<Vec<String>> {
        if self.segments.iter().map(|(key, _)| key).eq(keys) {
            return Ok(self.segments.into_iter().map(|(_, text)| text).collect());
        }
        let (found, expected) = (self.segments.len(), keys.len());
        let mut texts: HashMap<Key, String> = self.segments.into_iter().collect();
        let take = |key: &Key| {
            let (document, id) = key;
            texts
                .remove(key)
                .with_context(|| format!("it lacks segment {id:?} of {document:?}"))
        };
        let texts = keys.iter().map(take).collect::<Result<_>>()?;
        ensure!(found == expected, "it has {found} segments, not {expected}");
        Ok(texts)
    }
}
