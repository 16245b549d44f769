//! Attention: over whole sentences, at one decoding step, and in the additive form.

use burn::tensor::Tensor;

use super::{
    Attended, AttentionMask, Heads, KeyRows, Linear, PositionBias, cpu, dispatch, is_cpu, reference,
};
use crate::kernel::any_tracked;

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

/// The keys and values that `projection` has made, in the form to keep for [`step_attention`].
///
/// A step waits for them to come from memory. So where the CPU rounds activations anyway, as for an
/// int8 weight, it keeps them in about half as many columns.
pub fn keys_values_for_steps(projection: &Linear, keys_values: Tensor<2>) -> Tensor<2> {
    let is_wide = keys_values.dims()[1] >= 2 * cpu::paired::MIN_WIDTH;
    match is_wide && projection.weight.rounds_inputs() && is_cpu(&keys_values.device()) {
        true => cpu::paired::pair_keys_with_values(keys_values),
        false => keys_values,
    }
}

/// Multi-head attention at one decoding step, where each query has its own list of keys.
///
/// `queries` is `[queries, width]`; `keys_values` is `[any, 2 · width]`, keys first, or comes from
/// [`keys_values_for_steps`]. With a `bias`, all queries have equally many keys, and stand at the
/// last of them.
pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    // Neither the CPU's kernel nor the GPU's has a backward pass.
    let table = bias.map(|bias| &bias.table);
    if any_tracked([&queries, &keys_values].into_iter().chain(table)) {
        return reference::step_attention(queries, keys_values, heads, key_rows, bias);
    }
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
