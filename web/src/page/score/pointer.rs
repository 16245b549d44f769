//! What is pointed at in a segment's working, so that its tokens and its tables mark each other.

use std::sync::Arc;

use leptos::prelude::*;
use shared::metrics::{Breakdown, NgramCounts};

/// What the mouse or the keyboard is on. Text 0 is the candidate, and the references follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Pointer {
    Nothing,
    /// One of [`Breakdown::ngrams`].
    Ngram(usize),
    Token {
        text: usize,
        at: usize,
    },
}

pub fn starts(ngram: &NgramCounts, text: usize) -> &[usize] {
    match text.checked_sub(1) {
        None => &ngram.positions,
        Some(reference) => &ngram.reference_positions[reference],
    }
}

fn covers(ngram: &NgramCounts, text: usize, at: usize) -> bool {
    starts(ngram, text)
        .iter()
        .any(|&start| (start..start + ngram.order).contains(&at))
}

impl Pointer {
    pub fn is_on_ngram(self, breakdown: &Breakdown, ngram: usize) -> bool {
        match self {
            Self::Token { text, at } => covers(&breakdown.ngrams[ngram], text, at),
            _ => self == Self::Ngram(ngram),
        }
    }

    pub fn is_on_token(self, breakdown: &Breakdown, text: usize, at: usize) -> bool {
        match self {
            Self::Ngram(ngram) => covers(&breakdown.ngrams[ngram], text, at),
            _ => self == Self::Token { text, at },
        }
    }
}

/// The segment whose working is shown.
pub struct SegmentBreakdown {
    pub breakdown: Arc<Breakdown>,
    /// The number on the box of each reference that was counted.
    pub reference_numbers: Vec<usize>,
    pub pointer: RwSignal<Pointer>,
}
