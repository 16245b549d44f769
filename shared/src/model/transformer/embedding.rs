//! From token ids to the first layer's input.

use std::ops::Range;

use burn::tensor::{Device, Tensor, TensorData};

use super::config::{Positions, TransformerConfig};
use ops::{Ragged, Weight};

/// The token embeddings, scaled by `√width`, plus the sinusoids of a model that has them.
pub struct Embedding {
    weight: Weight,
    width: usize,
    /// The frequency of each sine, in radians for each position. `None` with relative positions.
    frequencies: Option<Vec<f32>>,
    device: Device,
}

impl Embedding {
    pub fn new(weight: Weight, config: &TransformerConfig, device: &Device) -> Self {
        let width = config.width;
        // The frequency would be 1/10,000 at the index `steps`.
        let frequencies = |steps: usize| {
            let frequency = |index| 10_000f32.powf(-(index as f32) / steps.max(1) as f32);
            Some((0..width / 2).map(frequency).collect())
        };
        Self {
            weight,
            width,
            frequencies: match config.variant.positions {
                Positions::Sinusoidal => frequencies(width / 2),
                Positions::Marian => frequencies(width / 2 - 1),
                Positions::Relative { .. } => None,
            },
            device: device.clone(),
        }
    }

    /// Embeds the `tokens` of whole `sentences`.
    pub fn forward(&self, tokens: &[u32], sentences: &Ragged) -> Tensor<2> {
        let embedded = self.scaled(tokens);
        let Some(sinusoids) = self.sinusoids(0..sentences.longest()) else {
            return embedded;
        };
        let positions = sentences.spans().flat_map(|span| 0..span.len() as u32);
        embedded + ops::gather_rows(sinusoids, &Vec::from_iter(positions))
    }

    /// Embeds one token for each row of a decoding step, all at the same `position`.
    pub fn step(&self, tokens: &[u32], position: usize) -> Tensor<2> {
        let embedded = self.scaled(tokens);
        match self.sinusoids(position..position + 1) {
            Some(sinusoids) => embedded + sinusoids,
            None => embedded,
        }
    }

    fn scaled(&self, tokens: &[u32]) -> Tensor<2> {
        self.weight.embed(tokens) * (self.width as f32).sqrt()
    }

    /// `[positions, width]`
    fn sinusoids(&self, positions: Range<usize>) -> Option<Tensor<2>> {
        let frequencies = self.frequencies.as_ref()?;
        let dims = [positions.len(), self.width];
        let mut values = Vec::with_capacity(positions.len() * self.width);
        for position in positions {
            let angles = frequencies
                .iter()
                .map(|frequency| frequency * position as f32);
            values.extend(angles.clone().map(f32::sin).chain(angles.map(f32::cos)));
        }
        Some(Tensor::from_data(
            TensorData::new(values, dims),
            &self.device,
        ))
    }
}
