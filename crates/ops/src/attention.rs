//! Attention: over whole sentences, at one decoding step, and in the additive form.

use burn::tensor::Tensor;

use super::{Attended, AttentionMask, Heads, KeyRows, PositionBias, dispatch};

/// Multi-head scaled dot-product attention over whole sentences. `queries` is
/// `[query rows, width]`; `keys_values` is `[key rows, 2 · width]`, keys first.
pub fn attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    mask: &AttentionMask,
) -> Tensor<2> {
    dispatch!(queries, attention(queries, keys_values, heads, mask))
}

/// Multi-head attention at one decoding step, where each query has its own list of keys.
///
/// `queries` is `[queries, width]`; `keys_values` is `[any, 2 · width]`, keys first. With a `bias`,
/// all queries have equally many keys, and stand at the last of them.
pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    dispatch!(
        queries,
        step_attention(queries, keys_values, heads, key_rows, bias)
    )
}

/// Additive attention (Bahdanau et al. 2015), with a ReLU where the paper has tanh: the weights are
/// the softmax over `t` of `v · relu(query + key_t)`.
///
/// `queries` is `[queries, width]`, `keys` and `values` are `[source rows, width]`, and `v` is
/// `[1, width]`.
pub fn additive_attention(
    queries: Tensor<2>,
    keys: Tensor<2>,
    values: Tensor<2>,
    v: Tensor<2>,
    key_rows: &KeyRows,
) -> Attended {
    dispatch!(
        queries,
        additive_attention(queries, keys, values, v, key_rows)
    )
}
