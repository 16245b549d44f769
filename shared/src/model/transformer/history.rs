//! The first block of each decoder layer, through which a token sees those before it.

use burn::tensor::Tensor;

use super::blocks::{Attention, Ssru};
use super::config::{HistoryKind, TransformerConfig};
use crate::error::Error;
use crate::model::WeightLoader;
use crate::model::packed_sequence::{PackedSequence, ReadingOrder, select_rows};
use ops::{AttentionMask, Dropout, KeyRows, KvCache, PositionBias, Ragged};

/// One block for each layer.
pub enum SelfAttentionOrSsru {
    Attention(Vec<Attention>),
    Ssru(Vec<Ssru>),
}

/// Runs the block of the layer with this index on whole sentences.
type WholePass<'a> = Box<dyn Fn(usize, Tensor<2>, &mut Dropout) -> Tensor<2> + 'a>;

impl SelfAttentionOrSsru {
    pub fn empty(kind: HistoryKind) -> Self {
        match kind {
            HistoryKind::Attention => Self::Attention(Vec::new()),
            HistoryKind::Ssru => Self::Ssru(Vec::new()),
        }
    }

    pub fn add_layer(
        &mut self,
        layer: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<(), Error> {
        match self {
            Self::Attention(blocks) => {
                blocks.push(Attention::new(
                    &format!("{layer}.attention"),
                    false,
                    config,
                    loader,
                )?);
            }
            Self::Ssru(blocks) => blocks.push(Ssru::new(&format!("{layer}.ssru"), config, loader)?),
        }
        Ok(())
    }

    pub fn whole_pass(&self, targets: &Ragged, bias: Option<&PositionBias>) -> WholePass<'_> {
        match self {
            Self::Attention(blocks) => {
                let mask = AttentionMask::causal(targets).with_bias(bias);
                Box::new(move |layer, x, dropout| blocks[layer].forward(x, &mask, dropout))
            }
            Self::Ssru(blocks) => {
                let sequence = PackedSequence::new(targets, ReadingOrder::Forward);
                Box::new(move |layer, x, dropout| blocks[layer].forward(x, &sequence, dropout))
            }
        }
    }

    /// The past of the translations of `sources`, which have not begun.
    pub fn start<'a>(
        &'a self,
        sources: &Ragged,
        bias: Option<&'a PositionBias>,
    ) -> DecoderCache<'a> {
        let rows = sources.sentences();
        // A translation is about as long as its source, and its hypotheses share most of their past.
        let new_cache = |_| KvCache::new(sources.rows());
        match self {
            Self::Attention(blocks) => DecoderCache::Attention {
                blocks,
                bias,
                caches: blocks.iter().map(new_cache).collect(),
                new_rows: Vec::new(),
                target_rows: KeyRows::new((0..rows).map(|_| [])),
            },
            Self::Ssru(blocks) => DecoderCache::Ssru {
                blocks,
                cells: blocks.iter().map(|block| block.first_cell(rows)).collect(),
            },
        }
    }
}

/// What the blocks remember of the tokens so far, for each row of a decoding.
pub enum DecoderCache<'a> {
    Attention {
        blocks: &'a [Attention],
        bias: Option<&'a PositionBias>,
        /// The keys and values of each layer.
        caches: Vec<KvCache>,
        /// Where in `caches` this step's tokens go.
        new_rows: Vec<u32>,
        /// Each row's own past in `caches`.
        target_rows: KeyRows,
    },
    Ssru {
        blocks: &'a [Ssru],
        /// For each layer, `[rows, width]`.
        cells: Vec<Tensor<2>>,
    },
}

impl DecoderCache<'_> {
    /// Finds a place for each row's next token, where a hypothesis that is gone may have had one.
    /// Comes before the layers' [`DecoderCache::step`].
    pub fn advance(&mut self) {
        if let Self::Attention {
            new_rows,
            target_rows,
            ..
        } = self
        {
            *new_rows = target_rows.unused(target_rows.iter().len());
            let pasts = target_rows.iter().zip(new_rows.iter().copied());
            *target_rows = KeyRows::new(pasts.map(|(past, new)| past.iter().copied().chain([new])));
        }
    }

    pub fn step(&mut self, layer: usize, x: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Attention {
                blocks,
                bias,
                caches,
                new_rows,
                target_rows,
            } => blocks[layer].step(x, &mut caches[layer], new_rows, target_rows, *bias),
            Self::Ssru { blocks, cells } => blocks[layer].step(x, &mut cells[layer]),
        }
    }

    pub fn reorder(&mut self, parents: &[usize]) {
        match self {
            Self::Attention { target_rows, .. } => *target_rows = target_rows.select(parents),
            Self::Ssru { cells, .. } => {
                for cell in cells {
                    cell.inplace(|cell| select_rows(cell, parents));
                }
            }
        }
    }
}
