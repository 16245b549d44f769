//! A float weight that meets many small inputs, as a recurrent layer's or a decoder's does.
//!
//! It is packed once for all its products. A weight's gradient is as large as the weight however
//! few rows caused it, so each use only records its rows, and one product at the end sums them all.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use burn::tensor::Tensor;

use super::rows::{gather, scatter_add};
use super::simd::gemm::{Kernel, Packed, View};
use super::{Matrix, Operand, fused, kernel_for};
use crate::operands::ProductPrecision;

pub struct PackedWeight {
    pub original: Tensor<2>,
    pub precision: ProductPrecision,
    /// A child of `original` and a parent of every use, whose value means nothing. It makes burn
    /// ask for the weight's gradient after the last use's backward pass.
    link: Tensor<2>,
    shared: Arc<Shared>,
}

/// What the weight shares with the backward passes of its uses.
struct Shared {
    values: Matrix,
    kernel: Kernel,
    for_forward: OnceLock<Packed>,
    for_backward: OnceLock<Packed>,
    uses: Mutex<Uses>,
}

/// What the backward passes so far have recorded.
#[derive(Default)]
struct Uses {
    /// The rows of every projection's input.
    inputs: Vec<f32>,
    /// The rows of the gradient of every projection's output.
    gradients: Vec<f32>,
    lookups: Vec<EmbeddingUse>,
}

/// One use as an embedding table.
struct EmbeddingUse {
    ids: Vec<u32>,
    gradient: Matrix,
}

impl PackedWeight {
    pub fn new(original: Tensor<2>, precision: ProductPrecision) -> Self {
        let shared = Arc::new(Shared {
            // The gradient reaches `original` through `link`.
            values: Matrix::constant(original.clone().without_autodiff()),
            kernel: kernel_for(precision),
            for_forward: OnceLock::new(),
            for_backward: OnceLock::new(),
            uses: Mutex::default(),
        });
        let link = fused([original.clone()], |_| {
            let shared = Arc::clone(&shared);
            (Matrix::unused(), move |_| [shared.take_gradient()])
        });
        Self {
            original,
            precision,
            link,
            shared,
        }
    }

    /// `input · selfᵀ + bias`
    pub fn linear(&self, input: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
        let shared = Arc::clone(&self.shared);
        fused([input, bias, self.link.clone()], |[input, bias, _]| {
            let packed = shared
                .for_forward
                .get_or_init(|| Packed::new(shared.kernel, shared.values.view().t()));
            let mut output = bias.repeat(input.rows);
            output.view_mut().add_packed_product(input.view(), packed);
            (output, move |gradient: Matrix| {
                let packed = shared
                    .for_backward
                    .get_or_init(|| Packed::new(shared.kernel, shared.values.view()));
                let mut d_input = Matrix::zeros(input.dims());
                d_input
                    .view_mut()
                    .add_packed_product(gradient.view(), packed);
                let mut uses = shared.uses();
                uses.inputs.extend_from_slice(input.values());
                uses.gradients.extend_from_slice(gradient.values());
                [d_input, gradient.sum_rows(), Matrix::unused()]
            })
        })
    }

    /// The rows numbered `ids`.
    pub fn embed(&self, ids: Vec<u32>) -> Tensor<2> {
        let shared = Arc::clone(&self.shared);
        fused([self.link.clone()], |_| {
            (gather(&shared.values, &ids), move |gradient| {
                shared.uses().lookups.push(EmbeddingUse { ids, gradient });
                [Matrix::unused()]
            })
        })
    }
}

impl Shared {
    fn uses(&self) -> MutexGuard<'_, Uses> {
        self.uses.lock().expect("never poisoned")
    }

    /// The weight's gradient from all the recorded uses, which it clears.
    fn take_gradient(&self) -> Matrix {
        let uses = std::mem::take(&mut *self.uses());
        let [outputs, inputs] = self.values.dims();
        let rows = uses.inputs.len() / inputs;
        let mut total = Matrix::product(
            self.kernel,
            View::new(&uses.gradients, [rows, outputs]).t(),
            View::new(&uses.inputs, [rows, inputs]),
        );
        for EmbeddingUse { ids, gradient } in &uses.lookups {
            scatter_add(&mut total, ids, gradient);
        }
        total
    }
}
