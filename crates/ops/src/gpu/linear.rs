//! A projection by a float weight.

use burn::tensor::Tensor;

use super::product::Product;
use super::rows::sum_rows;
use super::tensor_cores::{MIN_WORK, Rounded, TOKEN_MULTIPLE, factor_type};
use super::tiling::TILE;
use super::{Matrix, any_tracked, fused};
use crate::operands::ProductPrecision;

/// A sum over more outputs than this, as over a vocabulary, is cut into slices.
const MAX_UNSLICED_OUTPUTS: usize = 4096;

pub fn linear(
    input: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    precision: ProductPrecision,
) -> Tensor<2> {
    let is_frozen = !any_tracked([&weight]);
    fused([input, weight, bias], |[input, weight, bias]| {
        let projection = Projection::new(input, weight.clone(), precision);
        (projection.forward(&bias), move |gradient| {
            let (d_input, d_parameters) = projection.backward(&gradient, is_frozen);
            let [d_weight, d_bias] = d_parameters.unwrap_or_else(|| [weight, sum_rows(gradient)]);
            [d_input, d_weight, d_bias]
        })
    })
}

/// An input and a weight, in the form that their products take.
pub(super) enum Projection {
    Exact { input: Matrix, weight: Matrix },
    Rounded { input: Rounded, weight: Rounded },
}

impl Projection {
    pub fn new(input: Matrix, weight: Matrix, precision: ProductPrecision) -> Self {
        let is_large = input.rows * weight.len() >= MIN_WORK;
        let may_round = is_large && precision != ProductPrecision::F32;
        match may_round
            .then(|| factor_type(&input.tensor.client))
            .flatten()
        {
            Some(dtype) => Self::Rounded {
                input: Rounded::new(&input, dtype, TOKEN_MULTIPLE),
                weight: Rounded::new(&weight, dtype, TILE),
            },
            None => Self::Exact { input, weight },
        }
    }

    /// `input · weightᵀ + bias`
    pub fn forward(&self, bias: &Matrix) -> Matrix {
        match self {
            Self::Exact { input, weight } => {
                let product = Product::new(input.view(), weight.view().t());
                product.plus(1.0, bias.repeated()).compute()
            }
            Self::Rounded { input, weight } => input.affine(&weight.t(), bias),
        }
    }

    /// The input's gradient and, unless the weight is frozen, those of the weight and the bias.
    pub fn backward(&self, gradient: &Matrix, is_frozen: bool) -> (Matrix, Option<[Matrix; 2]>) {
        let is_sliced = gradient.columns > MAX_UNSLICED_OUTPUTS;
        match self {
            Self::Exact { input, weight } => {
                let product = Product::new(gradient.view(), weight.view());
                let d_input = match is_sliced {
                    true => product.compute_sliced(),
                    false => product.compute(),
                };
                let d_parameters =
                    || Product::new(gradient.view().t(), input.view()).compute_with_row_sums();
                (d_input, (!is_frozen).then(d_parameters))
            }
            Self::Rounded { input, weight } => {
                let rounded = Rounded::new(gradient, input.dtype, TOKEN_MULTIPLE);
                let d_input = match is_sliced {
                    true => rounded.times_sliced(weight),
                    false => rounded.times(weight),
                };
                let d_parameters = || [rounded.t().times_sliced(input), sum_rows(gradient.clone())];
                (d_input, (!is_frozen).then(d_parameters))
            }
        }
    }
}
