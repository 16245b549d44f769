//! Adding relative positions to attention scores.

use super::{Matrix, Operand};
use crate::operands::PositionBias;

/// A position bias that is owed no gradient.
pub struct ConstantBias<'a> {
    bias: &'a PositionBias,
    table: Matrix,
    /// What the scores are still to be multiplied by.
    score_scale: f32,
}

impl<'a> ConstantBias<'a> {
    pub fn new(bias: &'a PositionBias, score_scale: f32) -> Self {
        Self {
            bias,
            table: Matrix::constant(bias.table.clone()),
            score_scale,
        }
    }

    /// Adds the bias to one head's unscaled `scores` for the query at `position`.
    pub fn add(&self, head: usize, position: usize, scores: &mut [f32]) {
        let biases = &self.table.values()[head * self.bias.buckets()..];
        let factor = self.score_scale.recip();
        for (key, score) in scores.iter_mut().enumerate() {
            *score += biases[self.bias.bucket(position, key)] * factor;
        }
    }
}
