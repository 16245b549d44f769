//! Projections, and the one weight type behind all of them.

use std::sync::Arc;

use burn::tensor::{Int, Tensor, activation};

use super::cpu::gemm::View;
use super::cpu::int8::Int8Weight;
use super::cpu::{Matrix, fused, is_tuned, share, vector, vectorised};
use super::reused::Reused;
use super::rows::{gather_rows, read_indices};

/// A matrix `[outputs, inputs]`: a projection, an embedding table, or both.
#[derive(Clone)]
pub struct Weight(Storage);

#[derive(Clone)]
#[allow(
    clippy::large_enum_variant,
    reason = "training, which clones most, has only the large one"
)]
enum Storage {
    Float(Tensor<2>),
    Reused(Arc<Reused>),
    Int8(Arc<Int8Weight>),
}

impl Weight {
    pub fn float(matrix: Tensor<2>) -> Self {
        Self(Storage::Float(matrix))
    }

    /// A weight for inference on the CPU. `values` is row-major, with one of `scales` for each row.
    pub fn int8(values: &[i8], scales: &[f32]) -> Self {
        Self(Storage::Int8(Arc::new(Int8Weight::new(values, scales))))
    }

    /// The same weight, prepared for many small products, such as one at each time step.
    pub fn reused(&self) -> Self {
        match &self.0 {
            Storage::Float(matrix) if is_tuned(&matrix.device()) => {
                Self(Storage::Reused(Arc::new(Reused::new(matrix.clone()))))
            }
            _ => self.clone(),
        }
    }

    pub(super) fn to_float(&self) -> Tensor<2> {
        match &self.0 {
            Storage::Float(matrix) => matrix.clone(),
            Storage::Reused(reused) => reused.original.clone(),
            Storage::Int8(weight) => weight
                .rows(&Vec::from_iter(0..weight.outputs as u32))
                .into(),
        }
    }

    /// The rows numbered `ids`.
    pub fn embed(&self, ids: Tensor<1, Int>) -> Tensor<2> {
        match &self.0 {
            Storage::Float(matrix) => gather_rows(matrix.clone(), ids),
            Storage::Reused(reused) => reused.embed(read_indices(ids)),
            Storage::Int8(weight) => weight.rows(&read_indices(ids)).into(),
        }
    }
}

/// `input · weightᵀ + bias`
#[derive(Clone)]
pub struct Linear {
    pub weight: Weight,
    /// `[1, outputs]`
    pub bias: Tensor<2>,
}

impl Linear {
    /// See [`Weight::reused`].
    pub fn reused(&self) -> Self {
        Self {
            weight: self.weight.reused(),
            bias: self.bias.clone(),
        }
    }

    /// A copy for many small products, through which no gradient flows to the parameters.
    pub fn frozen(&self) -> Self {
        let weight = match &self.weight.0 {
            Storage::Float(matrix) => Weight::float(matrix.clone().without_autodiff()).reused(),
            _ => self.weight.clone(),
        };
        Self {
            weight,
            bias: self.bias.clone().without_autodiff(),
        }
    }

    /// `[rows, inputs]` to `[rows, outputs]`
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let bias = self.bias.clone();
        match &self.weight.0 {
            Storage::Float(weight) if is_tuned(&input.device()) => {
                project(input, weight.clone(), bias)
            }
            Storage::Float(weight) => input.matmul(weight.clone().transpose()) + bias,
            Storage::Reused(reused) => reused.project(input, bias),
            Storage::Int8(weight) => weight
                .project(&input.into(), Matrix::from(bias).values())
                .into(),
        }
    }
}

fn project(input: Tensor<2>, weight: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
    fused([input, weight, bias], |[input, weight, bias]| {
        let mut output = bias.repeat(input.rows);
        output
            .view_mut()
            .add_product(input.view(), weight.view().t());
        (output, move |gradient: Matrix| {
            let product = |left: View, right: &Matrix, dims| {
                let mut product = Matrix::zeros(dims);
                product.view_mut().add_product(left, right.view());
                product
            };
            let (d_input, (d_weight, d_bias)) = share(
                || product(gradient.view(), &weight, input.dims()),
                || {
                    (
                        product(gradient.view().t(), &input, weight.dims()),
                        gradient.sum_rows(),
                    )
                },
            );
            [d_input, d_weight, d_bias]
        })
    })
}

pub fn relu(input: Tensor<2>) -> Tensor<2> {
    if !is_tuned(&input.device()) {
        return activation::relu(input);
    }
    fused([input], |[mut output]| {
        vectorised!(|_| {
            for value in output.values_mut() {
                *value = if *value < 0.0 { 0.0 } else { *value };
            }
        });
        (output.clone(), move |mut gradient: Matrix| {
            vectorised!(|_| {
                for (gradient, &output) in gradient.values_mut().iter_mut().zip(output.values()) {
                    *gradient = if output > 0.0 { *gradient } else { 0.0 };
                }
            });
            [gradient]
        })
    })
}

/// `x · sigmoid(x)`. Inference only.
pub fn swish(input: Tensor<2>) -> Tensor<2> {
    if !is_tuned(&input.device()) {
        return activation::silu(input);
    }
    let input = Matrix::from(input);
    let mut output = input.clone();
    vectorised!(|simd| {
        vector::sigmoid(simd, output.values_mut());
        for (output, input) in output.values_mut().iter_mut().zip(input.values()) {
            *output *= input;
        }
    });
    output.into()
}
