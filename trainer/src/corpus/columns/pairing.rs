//! Which two columns translate each other, judged from what they hold.

use super::profile::{ColumnKind, FEW_ROWS, Profile};
use crate::corpus::language::{Identified, LanguageTag, identify};

/// Among more columns of text than this, a pair is not looked for.
const MAX_CANDIDATES: usize = 32;
/// The mean length of a side is at most this many times that of its translation.
const MAX_RATIO: f32 = 3.0;

/// Whether two columns hold the same kind of text, at about the same length.
pub fn may_translate(a: &Profile, b: &Profile) -> bool {
    let (weaker, stronger) = if a.content <= b.content {
        (a, b)
    } else {
        (b, a)
    };
    let is_small = a.cells.len().max(b.cells.len()) <= FEW_ROWS;
    let is_same_kind = match weaker.content {
        content if content < ColumnKind::Identifiers => false,
        content if content == stronger.content => true,
        ColumnKind::Identifiers => is_small && stronger.content != ColumnKind::Sentences,
        // A side of a corpus may repeat its sentences, but is not one label.
        ColumnKind::Labels => weaker.has_phrases && weaker.distinct > 1,
        _ => true,
    };
    let ratio = a.mean_width.max(b.mean_width) / a.mean_width.min(b.mean_width);
    is_same_kind && (is_small || ratio <= MAX_RATIO)
}

/// The pairs of columns that may be the corpus, each with one column from each of `candidates`.
/// More than one pair is left if the table is ambiguous.
pub fn likeliest(
    [sources, targets]: [&[usize]; 2],
    columns: &[Profile],
    wanted: &[Option<LanguageTag>; 2],
) -> Vec<[usize; 2]> {
    if sources.len().max(targets.len()) > MAX_CANDIDATES {
        return Vec::new();
    }
    let mut pairs = Vec::new();
    for &source in sources {
        for &target in targets {
            let is_new = source != target && !pairs.contains(&[target, source]);
            if is_new && may_translate(&columns[source], &columns[target]) {
                pairs.push([source, target]);
            }
        }
    }
    let rows = columns.iter().map(|it| it.cells.len()).max().unwrap_or(0);
    let is_text =
        |&at: &usize| columns[at].content.is_varied_text() && 2 * columns[at].cells.len() > rows;
    let pairs = best(pairs, |pair| Some(pair.into_iter().filter(is_text).count()));
    if pairs.len() < 2 {
        return pairs;
    }
    let languages = Vec::from_iter((0..columns.len()).map(|at| {
        let is_used = pairs.as_flattened().contains(&at);
        identify(columns[at].cells.iter().copied().filter(|_| is_used))
    }));
    best(pairs, |pair| {
        let [a, b] = pair.map(|at| &languages[at]);
        let are_likely = Identified::are([a, b], wanted) || Identified::are([b, a], wanted);
        let certain = wanted.iter().flatten().filter(|tag| a.is(tag) || b.is(tag));
        Some((are_likely, certain.count()))
    })
}

/// The items with the highest merit, of those that have one.
pub fn best<T: Copy, M: Ord>(
    items: impl IntoIterator<Item = T>,
    merit: impl Fn(T) -> Option<M>,
) -> Vec<T> {
    let merits = Vec::from_iter(items.into_iter().filter_map(|it| Some((it, merit(it)?))));
    let highest = merits.iter().map(|(_, merit)| merit).max();
    let tied = merits.iter().filter(|(_, merit)| Some(merit) == highest);
    tied.map(|(item, _)| *item).collect()
}
