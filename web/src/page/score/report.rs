//! A segment's score with its working, and what needs saying about it.

use shared::metrics::{Bleu, BleuScore, Breakdown, Metric};

use super::input::Input;
use crate::page::text_box::check_length;

#[derive(PartialEq)]
pub struct Report {
    pub score: BleuScore,
    pub breakdown: Breakdown,
    pub signature: String,
    /// The number on the box of each reference that was counted. Blank boxes are not.
    pub reference_numbers: Vec<usize>,
    has_line_breaks: bool,
}

impl Report {
    /// `None` while there is no candidate or no reference.
    pub fn of(input: &Input) -> Result<Option<Self>, String> {
        check_length("The candidate", &input.candidate, "score")?;
        let (mut reference_numbers, mut references) = (Vec::new(), Vec::new());
        for (number, reference) in (1..).zip(&input.references) {
            check_length(&format!("Reference {number}"), reference, "score")?;
            if !reference.trim().is_empty() {
                reference_numbers.push(number);
                references.push(reference);
            }
        }
        if input.candidate.trim().is_empty() || references.is_empty() {
            return Ok(None);
        }

        let bleu = Bleu::new(input.options).map_err(|error| error.to_string())?;
        let breakdown = bleu.breakdown(&input.candidate, &references);
        let mut texts = references.into_iter().chain([&input.candidate]);
        Ok(Some(Self {
            score: bleu.score(&breakdown.counts),
            signature: bleu.signature(&breakdown.counts).to_string(),
            breakdown,
            reference_numbers,
            has_line_breaks: texts.any(|text| text.trim().contains('\n')),
        }))
    }

    /// What the numbers alone would leave a reader puzzled about.
    pub fn remarks(&self) -> Vec<String> {
        let orders = self.breakdown.counts.orders();
        let counted = || {
            (1..)
                .zip(orders)
                .zip(&self.score.weights)
                .filter(|(_, w)| **w > 0.0)
        };
        let mut remarks = Vec::new();
        if orders[0].matches == 0 {
            remarks.push("No token of the candidate is in a reference, so the score is 0.".into());
        } else if let Some(((n, _), _)) = counted().find(|((_, order), _)| order.total == 0) {
            remarks.push(format!(
                "The candidate is too short to have a {n}-gram, so the score is 0. \
                 “Effective order” leaves such orders out."
            ));
        } else if let Some(((n, _), _)) = counted().find(|((_, order), _)| order.matches == 0) {
            remarks.push(format!(
                "No {n}-gram matches, which would make the score 0. Smoothing counts half a match \
                 for the first such order, a quarter for the next, and so on."
            ));
        }
        if self.has_line_breaks {
            remarks.push(
                "All the lines of a box are scored as one segment. For a corpus with a segment on \
                 each line there is the command “bleuprint score”."
                    .into(),
            );
        }
        remarks
    }
}
