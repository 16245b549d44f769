//! The n-grams that cost a corpus the most.

use std::cmp::Reverse;
use std::collections::HashMap;

use shared::metrics::Breakdown;

use super::{LISTED_ORDERS, excerpt};
use crate::score::table::Table;

/// When this many distinct n-grams are held, the less costly half is forgotten.
const CAPACITY: usize = 400_000;
const ROWS: usize = 10;
/// A single segment's clipping table is printed whole, up to this length.
const SEGMENT_ROWS: usize = 200;

/// An n-gram's counts, added up over the segments.
#[derive(Default)]
struct Totals {
    order: usize,
    /// How many distinct n-grams came before it.
    arrival: usize,
    /// Its counts in the segments where both sides have it.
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
pub struct NgramTotals {
    totals: HashMap<String, Totals>,
    arrivals: usize,
    references: usize,
    has_forgotten: bool,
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

    pub fn sections(&self, lines: usize) -> Vec<String> {
        let missed = self.ranking(
            "Most often missed: in the references, not in the translation",
            |n| n.missed,
        );
        let wrong = self.ranking(
            "Most often wrong: in the translation, not in a reference",
            |n| n.wrong,
        );
        let mut sections = vec![self.clipping(lines), missed, wrong];
        if self.has_forgotten {
            sections.push("Rare n-grams were forgotten to save memory, so those counts may be a little low.\n".to_owned());
        }
        sections
    }

    fn clipping(&self, lines: usize) -> String {
        let rule = "an n-gram matches at most as often as one reference has it";
        let (scope, ngrams) = if lines == 1 {
            let given = self.top(SEGMENT_ROWS, |n| usize::from(n.clipped_count + n.wrong > 0));
            let is_cut = given.len() == SEGMENT_ROWS;
            (
                is_cut.then(|| format!("  The first {SEGMENT_ROWS} n-grams:\n")),
                given,
            )
        } else {
            let scope =
                "  The n-grams clipped most, summed over the lines where both sides have them:\n";
            (
                Some(scope.to_owned()),
                self.top(ROWS, |n| n.count - n.clipped_count),
            )
        };
        if ngrams.is_empty() {
            return format!("Clipping: {rule}\n  Nothing was clipped.\n");
        }
        let mut headings = vec!["count".to_owned()];
        headings.extend((1..=self.references).map(|number| format!("ref {number}")));
        headings.extend(["max", "clipped", "n-gram"].map(String::from));
        let mut rows = vec![headings];
        for (text, n) in ngrams {
            let count = if lines == 1 {
                n.clipped_count + n.wrong
            } else {
                n.count
            };
            let references = (0..self.references).map(|k| *n.reference_counts.get(k).unwrap_or(&0));
            let figures = [count]
                .into_iter()
                .chain(references)
                .chain([n.max_reference_count, n.clipped_count]);
            rows.push(
                figures
                    .map(|n| n.to_string())
                    .chain([excerpt(text)])
                    .collect(),
            );
        }
        format!(
            "Clipping: {rule}\n{}{}",
            scope.unwrap_or_default(),
            Table(rows).plain()
        )
    }

    /// One line for each order.
    fn ranking(&self, title: &str, cost: fn(&Totals) -> usize) -> String {
        let mut lines = String::new();
        for order in 1..=LISTED_ORDERS {
            let top = self.top(ROWS - 2 * (order - 1), |n| {
                if n.order == order { cost(n) } else { 0 }
            });
            let top: Vec<_> = top
                .iter()
                .map(|(text, n)| format!("{} ({})", excerpt(text), cost(n)))
                .collect();
            if !top.is_empty() {
                lines += &format!("  {order}-grams:  {}\n", top.join("  "));
            }
        }
        format!(
            "{title}\n{}",
            if lines.is_empty() {
                "  Nothing.\n"
            } else {
                &lines
            }
        )
    }
}

#[cfg(test)]
mod tests {
    use shared::metrics::Bleu;

    use super::*;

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
