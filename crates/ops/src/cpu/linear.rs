//! A projection by a float weight.

use burn::tensor::Tensor;

use super::{Matrix, any_tracked, fused, kernel_for};
use crate::operands::ProductPrecision;
use crate::pool;

pub fn linear(
    input: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    precision: ProductPrecision,
) -> Tensor<2> {
    let kernel = kernel_for(precision);
    let is_frozen = !any_tracked([&weight]);
    fused([input, weight, bias], |[input, weight, bias]| {
        let output = Matrix::affine(kernel, input.view(), weight.view().t(), bias.values());
        let backward = move |gradient: Matrix| {
            let input_gradient = || Matrix::product(kernel, gradient.view(), weight.view());
            let parameter_gradients = || {
                let d_weight = if is_frozen {
                    Matrix::unused()
                } else {
                    Matrix::product(kernel, gradient.view().t(), input.view())
                };
                [d_weight, gradient.sum_rows()]
            };
            let (d_input, [d_weight, d_bias]) = pool::join(input_gradient, parameter_gradients);
            [d_input, d_weight, d_bias]
        };
        (output, backward)
    })
}
