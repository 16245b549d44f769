//! The whole numbers that BLEU is a function of.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::metric::additive;
use crate::ngrams::{TokenIds, total};
use crate::signature::ReferenceCount;

/// The two sides of one order's precision, before any smoothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OrderCounts {
    /// The hypothesis's n-grams that a reference has, each clipped to its count there.
    pub matches: u64,
    /// All the hypothesis's n-grams. NLTK counts at least one for each segment.
    pub total: u64,
}

/// What [`Bleu`](super::Bleu) has counted in one segment or, added up, in many.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BleuCounts {
    hypothesis_length: u64,
    reference_length: u64,
    orders: Vec<OrderCounts>,
    pub(super) references: ReferenceCount,
    /// The length and the matching 5-grams of the last segment, for NLTK's methods 5 to 7.
    last: Option<[u64; 2]>,
}

impl BleuCounts {
    pub(super) fn of(segment: &TokenIds, max_order: usize) -> Self {
        let length = segment.hypothesis().len();
        let lengths = segment.references().map(<[u32]>::len);
        let closest = lengths.min_by_key(|&other| (other.abs_diff(length), other));
        let matches = segment.matches(segment.references(), max_order);
        let orders = matches.into_iter().zip(1..).map(|(matches, order)| {
            let total = total(length, order);
            OrderCounts { matches, total }
        });
        Self {
            hypothesis_length: length as u64,
            reference_length: closest.unwrap_or(0) as u64,
            orders: orders.collect(),
            references: ReferenceCount::Each(segment.references().count()),
            last: None,
        }
    }

    pub(super) fn count_like_nltk(&mut self, segment: &TokenIds) {
        for order in &mut self.orders {
            order.total = order.total.max(1);
        }
        let five_grams = segment.matches(segment.references(), 5)[4];
        self.last = Some([self.hypothesis_length, five_grams]);
    }

    /// The tokens in the hypotheses.
    pub fn hypothesis_length(&self) -> u64 {
        self.hypothesis_length
    }

    /// The tokens in each segment's reference that is closest in length, the shorter on a tie.
    pub fn reference_length(&self) -> u64 {
        self.reference_length
    }

    /// The counts of each order, unigrams first. Empty until a segment has been counted.
    pub fn orders(&self) -> &[OrderCounts] {
        &self.orders
    }

    /// The two lengths, then the matches and the total of each order.
    pub(super) fn row(&self, max_order: usize) -> Vec<f64> {
        let mut row = vec![self.hypothesis_length as f64, self.reference_length as f64];
        for order in 0..max_order {
            let counts = self.orders.get(order).copied().unwrap_or_default();
            row.extend([counts.matches as f64, counts.total as f64]);
        }
        row
    }

    pub(super) fn last_segment(&self) -> [f64; 2] {
        self.last.unwrap_or_default().map(|count| count as f64)
    }
}

impl AddAssign<&Self> for BleuCounts {
    fn add_assign(&mut self, other: &Self) {
        self.hypothesis_length += other.hypothesis_length;
        self.reference_length += other.reference_length;
        if self.orders.len() < other.orders.len() {
            self.orders.resize(other.orders.len(), Default::default());
        }
        for (sum, counts) in self.orders.iter_mut().zip(&other.orders) {
            sum.matches += counts.matches;
            sum.total += counts.total;
        }
        self.references.merge(other.references);
        self.last = other.last.or(self.last);
    }
}

additive!(BleuCounts);
