//! Multi-head scaled dot-product attention over whole sentences.

use std::ops::Range;
use std::sync::OnceLock;

use burn::tensor::{Device, Int, Tensor, TensorData, activation};

use super::cpu::gemm::{View, ViewMut};
use super::cpu::vector::{self, MAX_LANES};
use super::cpu::{Matrix, fused, is_tuned, vectorised};
use super::ragged::SHAPE_STEP;
use super::{MASKED, PositionBias, Ragged, indices};

/// Which queries see which keys: those of the same sentence and, if causal, not later ones.
pub struct Pairing {
    queries: Ragged,
    keys: Ragged,
    is_causal: bool,
    bias: Option<PositionBias>,
    padding: OnceLock<Padding>,
}

impl Pairing {
    pub fn full(queries: &Ragged, keys: &Ragged) -> Self {
        assert_eq!(queries.sentences(), keys.sentences());
        Self {
            queries: queries.clone(),
            keys: keys.clone(),
            is_causal: false,
            bias: None,
            padding: OnceLock::new(),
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

    /// How many of a sentence's `keys` the query at `position` sees.
    fn visible(&self, position: usize, keys: usize) -> usize {
        if self.is_causal {
            keys.min(position + 1)
        } else {
            keys
        }
    }
}

/// `queries` is `[query rows, width]`; `keys_values` is `[key rows, 2 · width]`, keys first.
pub fn attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    pairing: &Pairing,
) -> Tensor<2> {
    let device = queries.device();
    if is_tuned(&device) {
        return tuned(queries, keys_values, heads, pairing);
    }
    let padding = pairing
        .padding
        .get_or_init(|| Padding::new(pairing, &device));
    let [sentences, _, query_len, key_len] = padding.mask.dims();
    let [_, width] = queries.dims();
    let queries = queries
        .select(0, padding.queries.clone())
        .reshape([sentences, query_len, width]);
    let keys_values =
        keys_values
            .select(0, padding.keys.clone())
            .reshape([sentences, key_len, 2 * width]);
    let (context, _) = padded_attention(queries, keys_values, heads, padding.mask.clone());
    context
        .reshape([sentences * query_len, width])
        .select(0, padding.back.clone())
}

/// The definition. `queries` is `[batch, query_len, width]`, `keys_values` is
/// `[batch, key_len, 2 · width]`, and `mask` is added to the scores. Returns the context, shaped as
/// the queries, and the weights, `[batch, heads, query_len, key_len]`.
pub(super) fn padded_attention(
    queries: Tensor<3>,
    keys_values: Tensor<3>,
    heads: usize,
    mask: Tensor<4>,
) -> (Tensor<3>, Tensor<4>) {
    let [batch, query_len, width] = queries.dims();
    let by_head = |rows: Tensor<3>| {
        let [_, length, _] = rows.dims();
        rows.reshape([batch, length, heads, width / heads])
            .swap_dims(1, 2)
    };
    let keys = by_head(keys_values.clone().narrow(2, 0, width));
    let values = by_head(keys_values.narrow(2, width, width));
    let scores = by_head(queries).matmul(keys.swap_dims(2, 3)) * score_factor(width / heads);
    let weights = activation::softmax(scores + mask, 3);
    let context = weights.clone().matmul(values).swap_dims(1, 2);
    (context.reshape([batch, query_len, width]), weights)
}

pub(super) fn score_factor(head_width: usize) -> f32 {
    (head_width as f32).sqrt().recip()
}

/// The way from rows to a padded batch and back.
struct Padding {
    /// The row for each `[sentence, position]`.
    queries: Tensor<1, Int>,
    keys: Tensor<1, Int>,
    /// The `[sentence, position]` for each query row.
    back: Tensor<1, Int>,
    /// `[sentences, 1 or heads, query_len, key_len]`, with any bias in it.
    mask: Tensor<4>,
}

impl Padding {
    fn new(pairing: &Pairing, device: &Device) -> Self {
        let sentences = pairing.queries.sentences().next_multiple_of(SHAPE_STEP);
        let [query_len, key_len] = [&pairing.queries, &pairing.keys]
            .map(|side| side.longest().next_multiple_of(SHAPE_STEP));
        let spans = |side: &Ragged| {
            Vec::from_iter(side.spans().chain(std::iter::repeat(0..1)).take(sentences))
        };
        let pad = |side, length| {
            let rows = |span: Range<usize>| span.chain(std::iter::repeat(0)).take(length);
            indices(
                spans(side).into_iter().flat_map(rows).map(|row| row as u32),
                device,
            )
        };
        let slots = pairing.queries.spans().enumerate();
        let slots = slots.flat_map(|(sentence, span)| {
            (0..span.len()).map(move |at| (sentence * query_len + at) as u32)
        });

        let mut mask = vec![MASKED; sentences * query_len * key_len];
        for (sentence, keys) in mask
            .chunks_exact_mut(query_len * key_len)
            .zip(spans(&pairing.keys))
        {
            for (position, row) in sentence.chunks_exact_mut(key_len).enumerate() {
                row[..pairing.visible(position, keys.len())].fill(0.0);
            }
        }
        let mask = TensorData::new(mask, [sentences, 1, query_len, key_len]);
        let mask = Tensor::from_data(mask, device);
        Self {
            queries: pad(&pairing.queries, query_len),
            keys: pad(&pairing.keys, key_len),
            back: pairing.queries.per_row(slots, device),
            mask: match &pairing.bias {
                Some(bias) => mask + bias.padded(0..query_len, key_len),
                None => mask,
            },
        }
    }
}

/// One head of one sentence.
struct Head {
    queries: Range<usize>,
    keys: Range<usize>,
    /// The columns of its queries, keys and context.
    columns: Range<usize>,
    value_columns: Range<usize>,
    /// `[queries, stride]`, each row padded with zeros to whole vectors.
    weights: Vec<f32>,
    stride: usize,
}

impl Head {
    /// `scores`, laid out as the weights are, without the padding.
    fn unpadded<'a>(&self, scores: &'a [f32]) -> View<'a> {
        View::new(scores, [self.queries.len(), self.stride])
            .block(0..self.queries.len(), 0..self.keys.len())
    }

    /// `scores += queries · keysᵀ`, for `scores` laid out as the weights are.
    fn add_scores(&self, scores: &mut [f32], queries: View, keys: View) {
        ViewMut::new(scores, [self.queries.len(), self.stride])
            .block(0..self.queries.len(), 0..self.keys.len())
            .add_product(
                queries.block(self.queries.clone(), self.columns.clone()),
                keys.t(),
            );
    }
}

fn tuned(queries: Tensor<2>, keys_values: Tensor<2>, heads: usize, pairing: &Pairing) -> Tensor<2> {
    fused([queries, keys_values], |[queries, keys_values]| {
        let width = queries.columns;
        let (head_width, factor) = (width / heads, score_factor(width / heads));
        let mut context = Matrix::zeros(queries.dims());
        let (q, kv, mut output) = (queries.view(), keys_values.view(), context.view_mut());
        let mut done = Vec::with_capacity(pairing.queries.sentences() * heads);
        let add_bias = pairing.bias.as_ref().map(|bias| bias.adder(factor));

        for (queries, keys) in pairing.queries.spans().zip(pairing.keys.spans()) {
            let stride = keys.len().next_multiple_of(MAX_LANES);
            let mut mask = vec![MASKED; queries.len() * stride];
            for (position, row) in mask.chunks_exact_mut(stride).enumerate() {
                row[..pairing.visible(position, keys.len())].fill(0.0);
            }
            for first in (0..width).step_by(head_width) {
                let mut head = Head {
                    queries: queries.clone(),
                    keys: keys.clone(),
                    columns: first..first + head_width,
                    value_columns: width + first..width + first + head_width,
                    weights: Vec::new(),
                    stride,
                };
                let mut weights = mask.clone();
                if let Some(add_bias) = &add_bias {
                    for (position, row) in weights.chunks_exact_mut(stride).enumerate() {
                        add_bias(first / head_width, position, &mut row[..keys.len()]);
                    }
                }
                head.add_scores(
                    &mut weights,
                    q,
                    kv.block(keys.clone(), head.columns.clone()),
                );
                vectorised!(|simd| {
                    for row in weights.chunks_exact_mut(stride) {
                        vector::softmax(simd, row, factor);
                    }
                });
                let values = kv.block(keys.clone(), head.value_columns.clone());
                output
                    .block(queries.clone(), head.columns.clone())
                    .add_product(head.unpadded(&weights), values);
                head.weights = weights;
                done.push(head);
            }
        }
        (context, move |gradient| {
            backward(&queries, &keys_values, &done, &gradient)
        })
    })
}

fn backward(
    queries: &Matrix,
    keys_values: &Matrix,
    heads: &[Head],
    gradient: &Matrix,
) -> [Matrix; 2] {
    let (mut d_queries, mut d_keys_values) = (
        Matrix::zeros(queries.dims()),
        Matrix::zeros(keys_values.dims()),
    );
    let (q, kv, gradient) = (queries.view(), keys_values.view(), gradient.view());
    let (mut d_q, mut d_kv) = (d_queries.view_mut(), d_keys_values.view_mut());
    for head in heads {
        let Head {
            queries,
            keys,
            columns,
            value_columns,
            weights,
            stride,
        } = head;
        let mut d_scores = vec![0.0; weights.len()];
        head.add_scores(
            &mut d_scores,
            gradient,
            kv.block(keys.clone(), value_columns.clone()),
        );
        let factor = score_factor(columns.len());
        vectorised!(|simd| {
            for (row, weights) in d_scores
                .chunks_exact_mut(*stride)
                .zip(weights.chunks_exact(*stride))
            {
                vector::softmax_backward(simd, row, weights, factor);
            }
        });
        let d_scores = head.unpadded(&d_scores);
        d_q.block(queries.clone(), columns.clone())
            .add_product(d_scores, kv.block(keys.clone(), columns.clone()));
        d_kv.block(keys.clone(), columns.clone())
            .add_product(d_scores.t(), q.block(queries.clone(), columns.clone()));
        d_kv.block(keys.clone(), value_columns.clone()).add_product(
            head.unpadded(weights).t(),
            gradient.block(queries.clone(), columns.clone()),
        );
    }
    [d_queries, d_keys_values]
}
