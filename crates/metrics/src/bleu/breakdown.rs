//! One segment's BLEU counts, n-gram by n-gram.

use serde::{Deserialize, Serialize};

use super::{Bleu, BleuCounts};
use crate::ngrams::Ngrams;

/// A row of the clipping table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NgramCounts {
    /// The tokens, joined by spaces.
    pub text: String,
    /// How many tokens it has.
    pub order: usize,
    /// How often the hypothesis has it.
    pub count: usize,
    /// How often each reference has it.
    pub reference_counts: Vec<usize>,
    /// The largest of `reference_counts`.
    pub max_reference_count: usize,
    /// How often it matches: the smaller of `count` and `max_reference_count`.
    pub clipped_count: usize,
    /// The index of its first token at each place in the hypothesis, ascending.
    pub positions: Vec<usize>,
    /// The n-gram's positions in each reference.
    pub reference_positions: Vec<Vec<usize>>,
}

/// Where one segment's [`BleuCounts`] come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The hypothesis's tokens, as they were compared.
    pub hypothesis: Vec<String>,
    /// Each reference's tokens.
    pub references: Vec<Vec<String>>,
    /// The hypothesis's distinct n-grams, by order and then by first appearance.
    pub ngrams: Vec<NgramCounts>,
    /// The n-grams that only references have, in the same order.
    pub missing: Vec<NgramCounts>,
    /// What [`Metric::count`](crate::Metric::count) gives for the segment.
    pub counts: BleuCounts,
}

impl Bleu {
    /// Counts one segment and shows the working.
    pub fn breakdown(&self, hypothesis: &str, references: &[impl AsRef<str>]) -> Breakdown {
        let texts = self.prepare(hypothesis, references);
        let segment = self.number(&texts);
        let mut tokens: Vec<Vec<String>> = Vec::new();
        for text in &texts {
            let mut words = Vec::new();
            self.split(text, &mut words);
            tokens.push(words.into_iter().map(str::to_owned).collect());
        }

        let symbols = std::iter::once(segment.hypothesis()).chain(segment.references());
        let mut ngrams = Ngrams::new(symbols.collect(), segment.alphabet);
        let mut rows = Vec::new();
        for order in 1..=self.options.max_order {
            // `[n-gram, text, occurrence]`. N-grams are numbered as they first appear.
            let mut places = vec![vec![Vec::new(); texts.len()]; ngrams.distinct];
            for (text, numbers) in ngrams.numbers.iter().enumerate() {
                for (start, &ngram) in numbers.iter().enumerate() {
                    places[ngram as usize][text].push(start);
                }
            }
            rows.extend(places.into_iter().filter_map(|at| row(&tokens, order, at)));
            ngrams.lengthen();
        }
        let (ngrams, missing) = rows.into_iter().partition(|row| row.count > 0);
        Breakdown {
            hypothesis: tokens.remove(0),
            references: tokens,
            ngrams,
            missing,
            counts: self.count_segment(&segment),
        }
    }
}

/// The row of the n-gram that starts at `places` in each of the texts, the hypothesis first.
fn row(texts: &[Vec<String>], order: usize, mut places: Vec<Vec<usize>>) -> Option<NgramCounts> {
    let mut occurrences = texts.iter().zip(&places);
    let text = occurrences.find_map(|(text, at)| Some(text[*at.first()?..][..order].join(" ")))?;
    let positions = places.remove(0);
    let reference_counts: Vec<usize> = places.iter().map(Vec::len).collect();
    let max_reference_count = reference_counts.iter().copied().max().unwrap_or(0);
    Some(NgramCounts {
        text,
        order,
        count: positions.len(),
        reference_counts,
        max_reference_count,
        clipped_count: positions.len().min(max_reference_count),
        positions,
        reference_positions: places,
    })
}
