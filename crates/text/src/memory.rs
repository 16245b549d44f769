//! A translation memory: the user's approved translations of whole segments.
//!
//! A segment is looked up by its skeleton, which is its text without markup and with one character
//! for each placeholder. The approved translation then gets the segment's own markup and
//! placeholders, in the places where it has the entry's.

use std::collections::HashMap;
use std::ops::Range;

use crate::glossary::key;
use crate::marked::{Mark, MarkKind, MarkedText, OBJECT, Unpaired};
use crate::markup::code::{after_code_span, after_directive};
use crate::markup::{MarkedLine, on_one_line};

/// Stands between a context and its source, as in gettext's catalogues.
pub const CONTEXT_END: char = '\u{4}';

/// A translation memory: approved translations of whole lines, cells or sentences.
///
/// A segment must be the same but for its white space, markup and placeholders. Of two entries for
/// one the last counts.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The entries by the skeleton of their source, in the order that they were given.
    entries: HashMap<String, Vec<MemoryEntry>>,
}

#[derive(Clone, Debug)]
struct MemoryEntry {
    /// A PO message's `msgctxt`.
    context: Option<String>,
    source: String,
    target: String,
}

/// An approved translation of a segment.
pub struct Recalled {
    /// The approved translation, with the segment's atoms.
    pub translation: MarkedText,
    /// Whether the translation has the segment's pairs of marks too. Otherwise they are yet to be
    /// placed.
    pub has_pairs: bool,
}

impl Memory {
    /// Makes a memory from pairs of a segment and its approved translation.
    pub fn new(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut memory = Self::default();
        for (source, target) in pairs {
            let (context, source) = match source.as_ref().split_once(CONTEXT_END) {
                Some((context, source)) => (Some(context.to_owned()), source),
                None => (None, source.as_ref()),
            };
            let skeleton = skeleton(&MarkedLine::lift(source).paragraph.text);
            if !skeleton.is_empty() && !on_one_line(target.as_ref()).trim().is_empty() {
                let entries = memory.entries.entry(skeleton).or_default();
                entries.retain(|it| it.context != context || key(&it.source) != key(source));
                entries.push(MemoryEntry {
                    context,
                    source: source.to_owned(),
                    target: target.as_ref().to_owned(),
                });
            }
        }
        memory
    }

    /// The number of segments.
    pub fn len(&self) -> usize {
        self.entries.values().map(Vec::len).sum()
    }

    /// Whether the memory has no segment.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The memory that leaves this one's translations as they are.
    #[doc(hidden)]
    pub fn keeping_targets(&self) -> Self {
        let entries = self.entries.values().flatten();
        Self::new(entries.map(|entry| (&entry.target, &entry.target)))
    }

    /// The memory without the entries that hold only in a context.
    #[doc(hidden)]
    pub fn without_contexts(&self) -> Self {
        let entries = self.entries.values().flatten();
        let entries = entries.filter(|entry| entry.context.is_none());
        Self::new(entries.map(|entry| (&entry.source, &entry.target)))
    }

    /// The entries with this skeleton, from the one that counts most. One without a context holds
    /// anywhere, so it comes before those with one.
    fn candidates(&self, text: &str) -> impl Iterator<Item = &MemoryEntry> {
        let entries = self
            .entries
            .get(&skeleton(text))
            .into_iter()
            .flatten()
            .rev();
        let general = entries.clone().filter(|it| it.context.is_none());
        general.chain(entries.filter(|it| it.context.is_some()))
    }

    /// The translation of exactly this message in this context, with its own line breaks.
    #[cfg(feature = "documents")]
    pub(crate) fn find_message(&self, context: Option<&str>, source: &str) -> Option<String> {
        let text = MarkedLine::lift(source).paragraph.text;
        let find = |context: Option<&str>| {
            let mut entries = self.candidates(&text);
            entries.find(|it| it.context.as_deref() == context && it.source.trim() == source.trim())
        };
        let target = find(context).or_else(|| find(None))?.target.trim();
        // A corpus loses the white space at an entry's ends, which gettext needs on both sides.
        let before = &source[..source.len() - source.trim_start().len()];
        Some([before, target, &source[source.trim_end().len()..]].concat())
    }

    /// The translation of a line that is an entry's source, markup and all.
    #[doc(hidden)]
    pub fn find_line(&self, line: &str) -> Option<String> {
        let text = MarkedLine::lift(line).paragraph.text;
        let found = self
            .candidates(&text)
            .find(|it| key(&it.source) == key(line));
        found.map(|entry| entry.target_on_one_line())
    }

    pub(crate) fn recall(&self, segment: &MarkedText) -> Option<Recalled> {
        let mut found = self
            .candidates(&segment.text)
            .filter_map(|it| it.fill(segment));
        let first = found.next()?;
        match first.has_pairs {
            true => Some(first),
            false => found.find(|it| it.has_pairs).or(Some(first)),
        }
    }
}

impl MemoryEntry {
    fn target_on_one_line(&self) -> String {
        on_one_line(&self.target).replace('\t', " ").trim().into()
    }

    /// The target with the placeholders and pairs of `segment`, whose skeleton is the source's.
    /// `None` if the target has other placeholders than the source.
    fn fill(&self, segment: &MarkedText) -> Option<Recalled> {
        let [source, target] =
            [self.source.trim(), &self.target_on_one_line()].map(MarkedLine::lift);
        let spellings = |line: &MarkedLine| {
            let paragraph = &line.paragraph;
            let spell = |it| unnumbered(&line.render(&paragraph.slice_with_atoms(it)));
            let pairs = inner_pairs(paragraph).into_iter();
            [
                Vec::from_iter(placeholders(&paragraph.text).into_iter().map(spell)),
                Vec::from_iter(pairs.map(|number| line.start_of(number).to_owned())),
            ]
        };
        let [in_source, in_target] = [&source, &target].map(spellings);
        let placeholder_order = order(&in_source[0], &in_target[0])?;
        let own_pairs = inner_pairs(segment);
        let pair_order = order(&in_source[1], &in_target[1]).filter(|order| {
            order.len() == own_pairs.len() && Unpaired::among(&segment.marks) == Unpaired::default()
        });

        let target_pairs = inner_pairs(&target.paragraph);
        let own_number = |mark: &Mark| {
            let place = target_pairs.iter().position(|&it| it == mark.number)?;
            Some(own_pairs[pair_order.as_ref()?[place]])
        };
        let mut target = target.paragraph;
        target
            .marks
            .retain_mut(|mark| own_number(mark).map(|it| mark.number = it).is_some());

        // A directive is copied as the target has it, since it may have been numbered there.
        let own_placeholders = placeholders(&segment.text);
        let is_as_entry = own_placeholders.iter().map(|it| &segment.text[it.clone()]);
        let is_as_entry = is_as_entry.eq(in_source[0].iter().map(String::as_str));
        let mut translation = MarkedText::default();
        let mut copied = (0, 0);
        for (range, index) in placeholders(&target.text)
            .into_iter()
            .zip(placeholder_order)
        {
            let before = target.marks.partition_point(|it| it.offset <= range.start);
            translation.append(&target.slice(copied.0..range.start, copied.1..before));
            translation.append(&match is_as_entry {
                true => MarkedText::plain(&target.text[range.clone()]),
                false => segment.slice_with_atoms(own_placeholders.get(index)?.clone()),
            });
            copied = (range.end, before);
        }
        translation
            .append(&target.slice(copied.0..target.text.len(), copied.1..target.marks.len()));
        Some(Recalled {
            translation,
            has_pairs: pair_order.is_some(),
        })
    }
}

/// For each of the target's spellings, the index of the source's that it is. `None` unless both
/// have the same ones.
fn order(source: &[String], target: &[String]) -> Option<Vec<usize>> {
    let mut left = Vec::from_iter(0..source.len());
    let mut take = |spelling: &String| {
        let place = left.iter().position(|&at| source[at] == *spelling)?;
        Some(left.remove(place))
    };
    let order = target.iter().map(&mut take).collect::<Option<_>>()?;
    left.is_empty().then_some(order)
}

/// A directive without the number of its argument: `%s` for `%2$s`.
fn unnumbered(placeholder: &str) -> String {
    match placeholder
        .strip_prefix('%')
        .and_then(|it| it.split_once('$'))
    {
        Some((_, rest)) => format!("%{rest}"),
        None => placeholder.into(),
    }
}

/// The numbers of the pairs, in the order that they open, but for those around the whole text.
fn inner_pairs(marked: &MarkedText) -> Vec<usize> {
    let marks = &marked.marks[marked.marks_tied_to(&(0..marked.text.len()))];
    let opens = marks.iter().filter(|mark| mark.kind == MarkKind::Open);
    opens.map(|mark| mark.number).collect()
}

/// Where a text has atoms, code spans and printf's directives. A format may give the last two as atoms.
fn placeholders(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    for (at, first) in text.match_indices([OBJECT, '`', '%']) {
        let rest = match first {
            _ if found.last().is_some_and(|last| at < last.end) => None,
            "`" => after_code_span(&text[at..]),
            "%" if text[..at].ends_with(|c: char| c == '%' || c.is_ascii_digit()) => None,
            "%" => after_directive(&text[at + 1..], false),
            _ => Some(&text[at + first.len()..]),
        };
        found.extend(rest.map(|rest| at..text.len() - rest.len()));
    }
    found
}

fn skeleton(text: &str) -> String {
    let mut skeleton = text.to_owned();
    for range in placeholders(text).into_iter().rev() {
        skeleton.replace_range(range, OBJECT.encode_utf8(&mut [0; 4]));
    }
    key(&skeleton)
}
