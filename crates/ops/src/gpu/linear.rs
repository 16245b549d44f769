//! A projection by a float weight.

use burn::tensor::Tensor;

use super::product::Product;
use super::rows::sum_rows;
use super::{Matrix, any_tracked, fused};
use crate::operands::ProductPrecision;

pub fn linear(
    input: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    _: ProductPrecision,
) -> Tensor<2> {
    let is_frozen = !any_tracked([&weight]);
    fused([input, weight, bias], |[input, weight, bias]| {
        let output = affine(&input, &weight, &bias);
        let backward = move |gradient: Matrix| {
            let d_input = Product::new(gradient.view(), weight.view()).compute();
            if is_frozen {
                return [d_input, weight, sum_rows(gradient)];
            }
            let [d_weight, d_bias] =
                Product::new(gradient.view().t(), input.view()).compute_with_row_sums();
            [d_input, d_weight, d_bias]
        };
        (output, backward)
    })
}

/// `input · weightᵀ + bias`
pub(super) fn affine(input: &Matrix, weight: &Matrix, bias: &Matrix) -> Matrix {
    let product = Product::new(input.view(), weight.view().t());
    product.plus(1.0, bias.repeated()).compute()
}
