//! Which two columns translate each other, judged from what they hold.

use super::Record;
use super::profile::{Content, FEW_ROWS, Profile, width};
use crate::corpus::language::{Identified, Tag, identify};
use crate::corpus::lengths::correlation;

/// Among more columns of text than this, a pair is not looked for.
const MAX_CANDIDATES: usize = 32;
/// The mean length of a side is at most this many times that of its translation.
const MAX_RATIO: f32 = 3.0;
/// The lengths of translations correlate at least so well, and by this much better than others'.
const MIN_CORRELATION: f32 = 0.6;
const CORRELATION_MARGIN: f32 = 0.35;

/// How likely two columns are to translate each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plausibility {
    Unfit,
    Doubtful,
    Plausible,
}

fn length_ratio(a: &Profile, b: &Profile) -> f32 {
    a.mean_width.max(b.mean_width) / a.mean_width.min(b.mean_width)
}

pub fn plausibility(a: &Profile, b: &Profile) -> Plausibility {
    use Content::{Identifiers, Labels, Sentences, Terms};
    use Plausibility::{Doubtful, Plausible, Unfit};
    let [weaker, stronger] = if a.content <= b.content {
        [a, b]
    } else {
        [b, a]
    };
    let is_small = a.cells.len().max(b.cells.len()) <= FEW_ROWS;
    let is_lopsided = length_ratio(a, b) > MAX_RATIO;
    match [weaker.content, stronger.content] {
        [weaker, _] if weaker < Identifiers => Unfit,
        [Identifiers, Sentences] => Unfit,
        [Labels, Sentences] if is_lopsided => Unfit,
        _ if is_small => Plausible,
        [Identifiers, Identifiers] => Doubtful,
        [Identifiers, _] => Unfit,
        [Terms, Sentences] | [Sentences, Sentences] if is_lopsided && !weaker.has_phrases => Unfit,
        [Sentences, Sentences] if is_lopsided => Doubtful,
        [weaker, stronger] if weaker == stronger || weaker == Terms => Plausible,
        [Labels, _] if !weaker.has_phrases || weaker.distinct == 1 => Unfit,
        _ if is_lopsided => Unfit,
        _ => Doubtful,
    }
}

/// The pairs of columns that the evidence leaves, each with one column from each of `candidates`.
/// More than one pair is left if the table is ambiguous.
pub fn likeliest(
    candidates: [&[usize]; 2],
    columns: &[Profile],
    rows: &[&Record],
    wanted: &[Option<Tag>; 2],
) -> Vec<[usize; 2]> {
    let [sources, targets] = candidates;
    if sources.len().max(targets.len()) > MAX_CANDIDATES {
        return Vec::new();
    }
    let mut pairs = Vec::new();
    for &source in sources {
        for &target in targets {
            let is_new = source != target && !pairs.contains(&[target, source]);
            if is_new && plausibility(&columns[source], &columns[target]) > Plausibility::Unfit {
                pairs.push([source, target]);
            }
        }
    }
    let both = |pair: [usize; 2], test: &dyn Fn(&Profile) -> bool| {
        pair.iter().all(|&at| test(&columns[at]))
    };
    let weaker = |pair: [usize; 2]| columns[pair[0]].content.min(columns[pair[1]].content);
    let stronger = |pair: [usize; 2]| columns[pair[0]].content.max(columns[pair[1]].content);
    keep_best(&mut pairs, |pair| stronger(pair).min(Content::Terms));
    keep_best(&mut pairs, |pair| both(pair, &|column| !column.is_sparse));
    keep_best(&mut pairs, |pair| weaker(pair).min(Content::Terms));
    keep_best(&mut pairs, |[a, b]| {
        length_ratio(&columns[a], &columns[b]) <= MAX_RATIO
    });
    keep_best(&mut pairs, |[a, b]| columns[a].cells != columns[b].cells);
    if pairs.len() > 1 {
        let identified = Vec::from_iter((0..columns.len()).map(|at| {
            let is_used = pairs.iter().flatten().any(|&used| used == at);
            identify(columns[at].cells.iter().copied().filter(|_| is_used))
        }));
        let texts = |pair: [usize; 2]| pair.map(|at| &identified[at]);
        let in_either_order = |[a, b]: [usize; 2], test: &dyn Fn([&Identified; 2]) -> bool| {
            test(texts([a, b])) || test(texts([b, a]))
        };
        let count_wanted = |pair| {
            let is_there = |tag: &&Tag| texts(pair).iter().any(|text| text.is(tag));
            wanted.iter().flatten().filter(is_there).count()
        };
        keep_best(&mut pairs, |pair| {
            in_either_order(pair, &|texts| Identified::are(texts, wanted))
        });
        keep_best(&mut pairs, count_wanted);
        keep_best(&mut pairs, |pair| {
            let [a, b] = texts(pair).map(Identified::name);
            a.is_none() || a != b
        });
    }
    keep_best(&mut pairs, weaker);
    if rows.len() <= FEW_ROWS {
        keep_best(&mut pairs, |pair| {
            both(pair, &|column| column.cells.len() == rows.len())
        });
    }
    // A column that is a copy of another offers no second choice.
    pairs.dedup_by(|a, b| (0..2).all(|side| columns[a[side]].cells == columns[b[side]].cells));
    keep_best_correlated(&mut pairs, rows);
    pairs
}

/// Keeps the pairs with the highest `merit`.
fn keep_best<T: Ord>(pairs: &mut Vec<[usize; 2]>, merit: impl Fn([usize; 2]) -> T) {
    if pairs.len() > 1 {
        let merits = Vec::from_iter(pairs.iter().map(|pair| merit(*pair)));
        let best = merits.iter().max();
        let mut merits = merits.iter();
        pairs.retain(|_| merits.next() == best);
    }
}

/// Keeps only the pair whose lengths rise and fall together, if one does so far more than the rest.
fn keep_best_correlated(pairs: &mut Vec<[usize; 2]>, rows: &[&Record]) {
    let mut ranked = Vec::from_iter(
        pairs
            .iter()
            .map(|&pair| (length_correlation(pair, rows), pair)),
    );
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    if let [(_, best), (_, second), ..] = ranked[..]
        && outranks(best, second, rows)
    {
        *pairs = vec![best];
    }
}

/// Whether the lengths of `pair` rise and fall together as translations' do, and far more than
/// those of `other`.
pub fn outranks(pair: [usize; 2], other: [usize; 2], rows: &[&Record]) -> bool {
    let correlation = length_correlation(pair, rows);
    rows.len() > FEW_ROWS
        && correlation >= MIN_CORRELATION
        && correlation - length_correlation(other, rows) >= CORRELATION_MARGIN
}

fn length_correlation(pair: [usize; 2], rows: &[&Record]) -> f32 {
    let lengths = rows.iter().map(|row| pair.map(|at| width(row.cell(at))));
    let filled = lengths.filter(|lengths| !lengths.contains(&0.0));
    correlation(&Vec::from_iter(
        filled.map(|lengths| lengths.map(f32::ln_1p)),
    ))
    .unwrap_or(0.0)
}
