//! The n-grams that cost a corpus the most.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::LISTED_ORDERS;
use crate::Breakdown;

/// When this many distinct n-grams are held, the less costly half is forgotten.
const CAPACITY: usize = 400_000;
const ROWS: usize = 10;
/// A single segment's clipping table is given whole, up to this length.
pub(super) const SEGMENT_ROWS: usize = 200;

/// A row of a clipping table.
pub struct ClippedNgram {
    pub text: String,
    /// How often the translation has it.
    pub count: usize,
    /// How often each reference has it.
    pub reference_counts: Vec<usize>,
    pub max_reference_count: usize,
    /// How often it matches.
    pub clipped_count: usize,
}

/// An n-gram, and how often it was missed or wrong.
pub struct CostlyNgram {
    pub text: String,
    pub count: usize,
}

/// An n-gram's counts, added up over the segments.
#[derive(Default)]
struct Totals {
    order: usize,
    /// How many distinct n-grams came before it.
    arrival: usize,
    /// The n-gram's counts in the segments where both sides have it.
    count: usize,
    reference_counts: Vec<usize>,
    max_reference_count: usize,
    clipped_count: usize,
    /// Occurrences in the translation that did not match.
    wrong: usize,
    /// Occurrences in every reference that the translation lacked.
    missed: usize,
}

#[derive(Default)]
pub(super) struct NgramTotals {
    totals: HashMap<String, Totals>,
    arrivals: usize,
    references: usize,
    pub has_forgotten: bool,
}

impl NgramTotals {
    pub fn add(&mut self, breakdown: Breakdown) {
        self.references = breakdown.references.len();
        for row in breakdown.ngrams.into_iter().chain(breakdown.missing) {
            let totals = self.totals.entry(row.text).or_insert_with(|| {
                self.arrivals += 1;
                Totals {
                    order: row.order,
                    arrival: self.arrivals,
                    ..Totals::default()
                }
            });
            let in_all = row.reference_counts.iter().copied().min().unwrap_or(0);
            totals.missed += in_all.saturating_sub(row.count);
            totals.wrong += row.count - row.clipped_count;
            if row.clipped_count > 0 {
                totals.count += row.count;
                totals.max_reference_count += row.max_reference_count;
                totals.clipped_count += row.clipped_count;
                totals.reference_counts.resize(self.references, 0);
                for (total, count) in totals.reference_counts.iter_mut().zip(row.reference_counts) {
                    *total += count;
                }
            }
            if self.totals.len() >= CAPACITY {
                self.forget();
            }
        }
    }

    fn forget(&mut self) {
        let worth = |totals: &Totals| (totals.wrong + totals.missed, totals.arrival);
        let mut worths: Vec<_> = self.totals.values().map(worth).collect();
        let median = *worths.select_nth_unstable(CAPACITY / 2).1;
        // Emptied and refilled, because a map thinned in place keeps tombstones and grows.
        let kept = self
            .totals
            .drain()
            .filter(|(_, totals)| worth(totals) >= median);
        let kept: Vec<_> = kept.collect();
        self.totals.extend(kept);
        self.has_forgotten = true;
    }

    /// The `rows` n-grams with the highest `cost` above 0, the earliest first on a tie.
    fn top(&self, rows: usize, cost: impl Fn(&Totals) -> usize) -> Vec<(&String, &Totals)> {
        let mut top: Vec<_> = self
            .totals
            .iter()
            .filter(|(_, totals)| cost(totals) > 0)
            .collect();
        top.sort_unstable_by_key(|(_, totals)| (Reverse(cost(totals)), totals.arrival));
        top.truncate(rows);
        top
    }

    /// The clipping table of a single segment, in the order of the translation.
    pub fn clipping_table(&self) -> Vec<ClippedNgram> {
        let count = |totals: &Totals| totals.clipped_count + totals.wrong;
        let ngrams = self.top(SEGMENT_ROWS, |totals| usize::from(count(totals) > 0));
        (ngrams.into_iter())
            .map(|(text, totals)| self.clipping_row(text, count(totals), totals))
            .collect()
    }

    /// The n-grams clipped most, summed over the segments where both sides have them.
    pub fn clipped_most(&self) -> Vec<ClippedNgram> {
        let ngrams = self.top(ROWS, |totals| totals.count - totals.clipped_count);
        (ngrams.into_iter())
            .map(|(text, totals)| self.clipping_row(text, totals.count, totals))
            .collect()
    }

    fn clipping_row(&self, text: &str, count: usize, totals: &Totals) -> ClippedNgram {
        let mut reference_counts = totals.reference_counts.clone();
        reference_counts.resize(self.references, 0);
        ClippedNgram {
            text: text.to_owned(),
            count,
            reference_counts,
            max_reference_count: totals.max_reference_count,
            clipped_count: totals.clipped_count,
        }
    }

    pub fn most_missed(&self) -> Vec<Vec<CostlyNgram>> {
        self.ranking(|totals| totals.missed)
    }

    pub fn most_wrong(&self) -> Vec<Vec<CostlyNgram>> {
        self.ranking(|totals| totals.wrong)
    }

    /// The costliest n-grams of each order, and fewer of the longer ones.
    fn ranking(&self, cost: fn(&Totals) -> usize) -> Vec<Vec<CostlyNgram>> {
        let of_order = |order: usize| {
            let cost = |totals: &Totals| {
                if totals.order == order {
                    cost(totals)
                } else {
                    0
                }
            };
            let top = self.top(ROWS - 2 * (order - 1), cost).into_iter();
            top.map(|(text, totals)| CostlyNgram {
                text: text.clone(),
                count: cost(totals),
            })
            .collect()
        };
        (1..=LISTED_ORDERS).map(of_order).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Bleu;

    #[test]
    fn forgetting_bounds_the_table_and_keeps_the_frequent() {
        let mut totals = NgramTotals::default();
        let lines = CAPACITY / 300;
        for line in 0..lines {
            let unique: String = (0..100).map(|word| format!(" w{line}x{word}")).collect();
            totals.add(Bleu::default().breakdown(&format!("often{unique}"), &["other"]));
        }
        assert!(totals.has_forgotten && totals.totals.len() < CAPACITY);
        let top = totals.top(1, |n| n.wrong);
        assert_eq!((top[0].0.as_str(), top[0].1.wrong), ("often", lines));
    }
}
