//! The keys that each query sees in attention over whole sentences.

use super::{MASKED, Memo, PositionBias, Ragged};

/// Which queries see which keys: those of the same sentence and, if causal, not later ones.
pub struct AttentionMask {
    pub(crate) queries: Ragged,
    pub(crate) keys: Ragged,
    pub(crate) is_causal: bool,
    /// Added to the scores of the keys that are seen.
    pub(crate) bias: Option<PositionBias>,
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub(crate) memo: Memo,
}

impl AttentionMask {
    pub fn full(queries: &Ragged, keys: &Ragged) -> Self {
        assert_eq!(queries.sentences(), keys.sentences());
        Self {
            queries: queries.clone(),
            keys: keys.clone(),
            is_causal: false,
            bias: None,
            memo: Memo::default(),
        }
    }

    pub fn causal(tokens: &Ragged) -> Self {
        Self {
            is_causal: true,
            ..Self::full(tokens, tokens)
        }
    }

    pub fn with_bias(self, bias: Option<&PositionBias>) -> Self {
        Self {
            bias: bias.cloned(),
            ..self
        }
    }

    /// What to add to the scores of one sentence that has `keys` keys, `[rows, columns]`, row by
    /// row: 0 for a key that the query sees, and [`MASKED`] for any other column.
    pub(crate) fn additive(&self, keys: usize, [rows, columns]: [usize; 2]) -> Vec<f32> {
        let mut mask = vec![MASKED; rows * columns];
        for (position, row) in mask.chunks_exact_mut(columns).enumerate() {
            let visible = if self.is_causal {
                keys.min(position + 1)
            } else {
                keys
            };
            row[..visible].fill(0.0);
        }
        mask
    }
}
