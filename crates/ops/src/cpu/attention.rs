//! Multi-head attention over whole sentences, one head of one sentence at a time.

use std::ops::Range;

use burn::tensor::Tensor;

use super::position_bias::ConstantBias;
use super::simd::gemm::{Kernel, View, ViewMut};
use super::simd::vector::{self, MAX_LANES};
use super::simd::vectorised;
use super::{Matrix, any_tracked, fused};
use crate::operands::AttentionMask;
use crate::reference::{self, score_scale};

pub fn attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    mask: &AttentionMask,
) -> Tensor<2> {
    if any_tracked(mask.bias.iter().map(|bias| &bias.table)) {
        return reference::attention(queries, keys_values, heads, mask);
    }
    fused([queries, keys_values], |[queries, keys_values]| {
        let (context, saved) = forward(&queries, &keys_values, heads, mask);
        (context, move |gradient| {
            backward(&queries, &keys_values, &saved, &gradient)
        })
    })
}

/// Where one head of one sentence lies in the operands.
struct Head {
    query_rows: Range<usize>,
    key_rows: Range<usize>,
    /// The columns of its queries, keys and context.
    columns: Range<usize>,
    value_columns: Range<usize>,
}

impl Head {
    /// The length of a row of scores, which is padded to whole vectors.
    fn stride(&self) -> usize {
        self.key_rows.len().next_multiple_of(MAX_LANES)
    }

    /// The head's part of the queries, or of a matrix shaped like them.
    fn queries<'a>(&self, matrix: View<'a>) -> View<'a> {
        matrix.block(self.query_rows.clone(), self.columns.clone())
    }

    fn keys<'a>(&self, keys_values: View<'a>) -> View<'a> {
        keys_values.block(self.key_rows.clone(), self.columns.clone())
    }

    fn values<'a>(&self, keys_values: View<'a>) -> View<'a> {
        keys_values.block(self.key_rows.clone(), self.value_columns.clone())
    }

    /// `[queries, stride]` scores without their padding.
    fn unpadded<'a>(&self, scores: &'a [f32]) -> View<'a> {
        View::new(scores, [self.query_rows.len(), self.stride()])
            .block(0..self.query_rows.len(), 0..self.key_rows.len())
    }

    /// `scores += left · rightᵀ`, for `[queries, stride]` scores.
    fn add_scores(&self, kernel: Kernel, scores: &mut [f32], left: View, right: View) {
        ViewMut::new(scores, [self.query_rows.len(), self.stride()])
            .block(0..self.query_rows.len(), 0..self.key_rows.len())
            .add_product(kernel, left, right.t());
    }
}

/// What the backward pass needs of one head.
struct SavedHead {
    head: Head,
    /// `[queries, stride]`, with zeros as padding.
    weights: Vec<f32>,
}

fn forward(
    queries: &Matrix,
    keys_values: &Matrix,
    heads: usize,
    mask: &AttentionMask,
) -> (Matrix, Vec<SavedHead>) {
    let kernel = Kernel::f32();
    let width = queries.columns;
    let head_width = width / heads;
    let scale = score_scale(head_width);
    let bias = mask
        .bias
        .as_ref()
        .map(|bias| ConstantBias::new(bias, scale));
    let mut context = Matrix::zeros(queries.dims());
    let mut output = context.view_mut();
    let queries = queries.view();
    let keys_values = keys_values.view();
    let mut saved = Vec::with_capacity(mask.queries.sentences() * heads);

    for (query_rows, key_rows) in mask.queries.spans().zip(mask.keys.spans()) {
        let stride = key_rows.len().next_multiple_of(MAX_LANES);
        let additive_mask = mask.additive(key_rows.len(), [query_rows.len(), stride]);
        for index in 0..heads {
            let columns = index * head_width..(index + 1) * head_width;
            let head = Head {
                query_rows: query_rows.clone(),
                key_rows: key_rows.clone(),
                value_columns: width + columns.start..width + columns.end,
                columns,
            };
            let mut weights = additive_mask.clone();
            if let Some(bias) = &bias {
                for (position, row) in weights.chunks_exact_mut(stride).enumerate() {
                    bias.add(index, position, &mut row[..key_rows.len()]);
                }
            }
            head.add_scores(
                kernel,
                &mut weights,
                head.queries(queries),
                head.keys(keys_values),
            );
            vectorised!(|simd| {
                for row in weights.chunks_exact_mut(stride) {
                    vector::softmax(simd, row, scale);
                }
            });
            output
                .block(head.query_rows.clone(), head.columns.clone())
                .add_product(kernel, head.unpadded(&weights), head.values(keys_values));
            saved.push(SavedHead { head, weights });
        }
    }
    (context, saved)
}

fn backward(
    queries: &Matrix,
    keys_values: &Matrix,
    saved: &[SavedHead],
    gradient: &Matrix,
) -> [Matrix; 2] {
    let kernel = Kernel::f32();
    let mut gradients = [queries, keys_values].map(|input| Matrix::zeros(input.dims()));
    let [mut d_queries, mut d_keys_values] = gradients.each_mut().map(Matrix::view_mut);
    let queries = queries.view();
    let keys_values = keys_values.view();
    let gradient = gradient.view();

    for SavedHead { head, weights } in saved {
        let d_context = head.queries(gradient);
        let scale = score_scale(head.columns.len());
        let mut d_scores = vec![0.0; weights.len()];
        head.add_scores(kernel, &mut d_scores, d_context, head.values(keys_values));
        vectorised!(|simd| {
            let rows = d_scores.chunks_exact_mut(head.stride());
            for (row, weights) in rows.zip(weights.chunks_exact(head.stride())) {
                vector::softmax_backward(simd, row, weights, scale);
            }
        });
        let d_scores = head.unpadded(&d_scores);
        d_queries
            .block(head.query_rows.clone(), head.columns.clone())
            .add_product(kernel, d_scores, head.keys(keys_values));
        d_keys_values
            .block(head.key_rows.clone(), head.columns.clone())
            .add_product(kernel, d_scores.t(), head.queries(queries));
        d_keys_values
            .block(head.key_rows.clone(), head.value_columns.clone())
            .add_product(kernel, head.unpadded(weights).t(), d_context);
    }
    gradients
}
