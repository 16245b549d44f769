//! Carrying a person's edits over into a new translation of the same file.
//!
//! It is a three-way merge: of the machine's last translation, that file as a person has edited it,
//! and the machine's new translation. Where both have changed the same thing, the person's stays.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::json::merge_messages;
use super::{Document, DocumentFormat, Error, as_text};

/// The most pairs of chunks that are compared to see which became which.
const MAX_COMPARISONS: usize = 10_000;

pub struct Merged {
    pub text: String,
    /// The places where an edit was kept though the translation has changed, as in "line 4".
    pub conflicts: Vec<String>,
}

/// The translation `new` with the edits that made `edited` of `old`. A `format` of `None` is plain
/// text. Gives `None` if they cannot be merged: for want of `old`, or in this format.
pub fn merge_edits(
    format: Option<DocumentFormat>,
    old: Option<&[u8]>,
    edited: &[u8],
    new: &[u8],
) -> Result<Option<Merged>, Error> {
    if matches!(
        format,
        Some(DocumentFormat::Docx | DocumentFormat::Po | DocumentFormat::Xliff)
    ) {
        return Ok(None);
    }
    let (old, edited, new) = (
        old.map(as_text).transpose()?,
        as_text(edited)?,
        as_text(new)?,
    );
    if format == Some(DocumentFormat::Json) {
        return merge_messages(old, edited, new).map(Some);
    }
    let Some(old) = old else { return Ok(None) };
    let old = chunks(old, format)?;
    let by_person = Changes::between(&old, &chunks(edited, format)?);
    let by_machine = Changes::between(&old, &chunks(new, format)?);
    Ok(Some(merge(&old, &by_person, &by_machine)))
}

/// A text cut into its paragraphs, and the lines of what lies between them.
fn chunks(text: &str, format: Option<DocumentFormat>) -> Result<Vec<&str>, Error> {
    let mut chunks = Vec::new();
    let mut end = 0;
    if let Some(format) = format {
        for paragraph in Document::read(text.as_bytes(), format)?.0.paragraphs() {
            if paragraph.span.start >= end {
                chunks.extend(text[end..paragraph.span.start].split_inclusive('\n'));
                chunks.push(&text[paragraph.span.clone()]);
                end = paragraph.span.end;
            }
        }
    }
    for line in text[end..].split_inclusive('\n') {
        let (content, ending) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
        chunks.extend([content, ending].into_iter().filter(|it| !it.is_empty()));
    }
    Ok(chunks)
}

/// What one side has done to the old chunks.
struct Changes<'a> {
    /// What each has become, or `None` if it is gone.
    fates: Vec<Option<&'a str>>,
    /// What was put in before each, and after the last.
    inserted: Vec<String>,
}

impl<'a> Changes<'a> {
    fn between(old: &[&'a str], new: &[&'a str]) -> Self {
        let mut changes = Self {
            fates: vec![None; old.len()],
            inserted: vec![String::new(); old.len() + 1],
        };
        // An operation's range on the side that it leaves alone may have any place, so count them.
        let (mut start, mut unread) = (0, new);
        for operation in capture_diff_slices(Algorithm::Patience, old, new) {
            let (tag, old_range, new_range) = operation.as_tag_tuple();
            let places = start..start + old_range.len();
            let mut rest;
            (rest, unread) = unread.split_at(new_range.len());
            start = places.end;
            let is_small = places.len() * rest.len() <= MAX_COMPARISONS;
            for place in places.clone() {
                let spare = rest.len().saturating_sub(places.end - place);
                let candidates = match tag == DiffTag::Replace && is_small {
                    true => &rest[..rest.len().min(spare + 1)],
                    false => &rest[..rest.len().min(1)],
                };
                let Some(heir) = most_similar(old[place], candidates) else {
                    break;
                };
                changes.inserted[place] += &rest[..heir].concat();
                changes.fates[place] = Some(rest[heir]);
                rest = &rest[heir + 1..];
            }
            changes.inserted[places.end] += &rest.concat();
        }
        changes
    }
}

/// The index of the first of the candidates that have most words of `chunk`.
fn most_similar(chunk: &str, candidates: &[&str]) -> Option<usize> {
    let shared = |&index: &usize| {
        let words = candidates[index].split_whitespace();
        words
            .filter(|word| chunk.contains(word))
            .map(str::len)
            .sum::<usize>()
    };
    match candidates.len() {
        1 => Some(0),
        count => (0..count).rev().max_by_key(shared),
    }
}

fn merge(old: &[&str], by_person: &Changes, by_machine: &Changes) -> Merged {
    let mut merged = Merged {
        text: String::new(),
        conflicts: Vec::new(),
    };
    let is_edited = |place: usize| by_person.fates[place] != Some(old[place]);
    let is_conflict = |place: usize| {
        let fate = by_machine.fates[place];
        is_edited(place) && fate != Some(old[place]) && fate != by_person.fates[place]
    };
    let insert = |place: usize, text: &mut String| {
        *text += &by_person.inserted[place];
        if by_machine.inserted[place] != by_person.inserted[place] {
            *text += &by_machine.inserted[place];
        }
    };
    // What has left the source together, such as a paragraph and its markup, stays or goes together.
    let places = Vec::from_iter(0..old.len());
    for run in places.chunk_by(|&a, &b| by_machine.fates[a].or(by_machine.fates[b]).is_none()) {
        let has_conflict = run.iter().any(|&place| is_conflict(place));
        for &place in run {
            insert(place, &mut merged.text);
            if is_conflict(place) {
                let line = 1 + merged.text.matches('\n').count();
                merged.conflicts.push(format!("line {line}"));
            }
            let side = if has_conflict || is_edited(place) {
                by_person
            } else {
                by_machine
            };
            merged.text += side.fates[place].unwrap_or_default();
        }
    }
    insert(old.len(), &mut merged.text);
    merged.conflicts.dedup();
    merged
}
