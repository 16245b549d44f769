//! Which fuzzy entries are stale, and the comments that mark a machine's draft.
//!
//! `fuzzy` has three meanings: our draft, a person's unfinished work, and a translation that
//! `msgmerge` took from a similar source. Only the last is translated again. So each draft gets a
//! translator's comment with checksums of its source and of its text, which `msgmerge` carries
//! along with the translation.

use std::collections::HashMap;

use super::catalog::{Catalog, PoEntry, Quoted};
use crate::document::edits::{Edits, line_ending};

const STAMP: &str = "# Bleuprint draft ";
/// Starts the comment that keeps a person's translation of an earlier source.
const EARLIER: &str = "# Earlier translation: ";

#[derive(Clone, Copy)]
pub struct Stamp {
    source: u32,
    draft: u32,
}

impl Stamp {
    pub fn new<'t>(entry: &PoEntry, draft: impl IntoIterator<Item = &'t str>) -> Self {
        Self {
            source: checksum(texts(&entry.sources)),
            draft: checksum(draft),
        }
    }

    fn of(entry: &PoEntry) -> Option<Self> {
        let stamp = entry
            .comments
            .iter()
            .find_map(|it| it.strip_prefix(STAMP))?;
        let (source, draft) = stamp.split_once('-')?;
        Some(Self {
            source: u32::from_str_radix(source, 16).ok()?,
            draft: u32::from_str_radix(draft, 16).ok()?,
        })
    }
}

fn texts(strings: &[Quoted]) -> impl Iterator<Item = &str> {
    strings.iter().map(|it| it.text.as_str())
}

fn checksum<'t>(texts: impl IntoIterator<Item = &'t str>) -> u32 {
    crc32fast::hash(Vec::from_iter(texts).join("\0").as_bytes())
}

/// Empties the translations that were made for another source. Returns the number of fuzzy entries
/// that show neither that nor the opposite, and so are left.
pub fn clear_stale(catalog: &mut Catalog) -> usize {
    let approved = catalog.entries.iter().filter(|entry| !entry.is_fuzzy());
    let source_by_target = HashMap::<_, _>::from_iter(
        approved.map(|entry| (entry.targets[0].text.clone(), entry.sources[0].text.clone())),
    );
    let mut undecided = 0;
    for entry in &mut catalog.entries {
        if !entry.is_fuzzy() || texts(&entry.targets).all(str::is_empty) {
            continue;
        }
        let now = Stamp::new(entry, texts(&entry.targets));
        let stamp = Stamp::of(entry);
        let is_stale = stamp.map(|it| it.source != now.source).unwrap_or_else(|| {
            let has_previous_source = entry.comments.iter().any(|it| it.starts_with("#|"));
            let lender = source_by_target.get(&entry.targets[0].text);
            has_previous_source || lender.is_some_and(|it| *it != entry.sources[0].text)
        });
        undecided += usize::from(!is_stale && stamp.is_none());
        if is_stale {
            let old = entry
                .targets
                .iter_mut()
                .map(|it| std::mem::take(&mut it.text));
            entry.replaced = old.collect();
            if stamp.is_some_and(|it| it.draft == now.draft) {
                entry.replaced.clear();
            }
        }
    }
    undecided
}

/// Writes the comments of an entry that has been filled: with a draft, which is fuzzy and has a
/// `stamp`, or with an approved translation.
pub fn mark(entry: &PoEntry, stamp: Option<Stamp>, edits: &mut Edits) {
    if stamp.is_none() && !entry.is_fuzzy() {
        return;
    }
    let is_outdated = |line: &&str| [STAMP, "#,", "#|"].iter().any(|it| line.starts_with(it));
    let kept = entry.comments.iter().copied().filter(|it| !is_outdated(it));
    // gettext puts translators' comments first, then those of the program, and then the flags.
    let (of_program, mut lines): (Vec<_>, Vec<_>) =
        (kept.map(str::to_owned)).partition(|it| it.starts_with("#.") || it.starts_with("#:"));
    let earlier = entry.replaced.iter().flat_map(|it| it.split(['\n', '\r']));
    lines.extend(
        earlier
            .filter(|it| !it.is_empty())
            .map(|it| format!("{EARLIER}{it}")),
    );
    lines.extend(stamp.map(|it| format!("{STAMP}{:08x}-{:08x}", it.source, it.draft)));
    lines.extend(of_program);

    let others = entry.flags.iter().copied().filter(|flag| *flag != "fuzzy");
    let flags = Vec::from_iter(stamp.map(|_| "fuzzy").into_iter().chain(others));
    if !flags.is_empty() {
        lines.push(format!("#, {}", flags.join(", ")));
    }
    let ending = line_ending(edits.source);
    let block = String::from_iter(lines.into_iter().map(|line| line + ending));
    edits.replace(&entry.comment_span, block);
}
