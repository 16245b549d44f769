//! A float weight on the CPU that meets many small inputs, as a recurrent layer's does.
//!
//! It is packed once. And since a weight's gradient is as large as the weight however few rows
//! caused it, each use only notes its share, and one product at the end sums them all.

use std::sync::{Arc, Mutex, OnceLock};

use burn::tensor::Tensor;

use super::cpu::gemm::{Packed, View};
use super::cpu::{Matrix, fused};
use super::rows::{gather, scatter_add};

pub struct Reused {
    pub original: Tensor<2>,
    /// A `[1, 1]` child of `original` and parent of every use. Its value means nothing: it makes
    /// burn run the summing after the last use's backward pass.
    link: Tensor<2>,
    shared: Arc<Shared>,
}

struct Shared {
    values: Matrix,
    for_outputs: OnceLock<Packed>,
    for_gradients: OnceLock<Packed>,
    uses: Mutex<Uses>,
}

#[derive(Default)]
struct Uses {
    /// The rows of every projection's input, and of its output's gradient.
    inputs: Vec<f32>,
    gradients: Vec<f32>,
    lookups: Vec<(Vec<u32>, Matrix)>,
}

impl Reused {
    pub fn new(original: Tensor<2>) -> Self {
        let shared = Arc::new(Shared {
            values: original.clone().into(),
            for_outputs: OnceLock::new(),
            for_gradients: OnceLock::new(),
            uses: Mutex::default(),
        });
        let noted = Arc::clone(&shared);
        let link = fused([original.clone()], |_| {
            (no_value(), move |_| [noted.gradient()])
        });
        Self {
            original,
            link,
            shared,
        }
    }

    pub fn project(&self, input: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
        let shared = Arc::clone(&self.shared);
        fused([input, bias, self.link.clone()], |[input, bias, _]| {
            let packed = shared
                .for_outputs
                .get_or_init(|| Packed::new(shared.values.view().t()));
            let mut output = bias.repeat(input.rows);
            output.view_mut().add_packed_product(input.view(), packed);
            (output, move |gradient: Matrix| {
                let packed = shared
                    .for_gradients
                    .get_or_init(|| Packed::new(shared.values.view()));
                let mut d_input = Matrix::zeros(input.dims());
                d_input
                    .view_mut()
                    .add_packed_product(gradient.view(), packed);
                let mut uses = shared.uses.lock().expect("never poisoned");
                uses.inputs.extend_from_slice(input.values());
                uses.gradients.extend_from_slice(gradient.values());
                [d_input, gradient.sum_rows(), no_value()]
            })
        })
    }

    pub fn embed(&self, ids: Vec<u32>) -> Tensor<2> {
        let shared = Arc::clone(&self.shared);
        fused([self.link.clone()], |_| {
            (gather(&shared.values, &ids), move |gradient| {
                shared
                    .uses
                    .lock()
                    .expect("never poisoned")
                    .lookups
                    .push((ids, gradient));
                [no_value()]
            })
        })
    }
}

impl Shared {
    fn gradient(&self) -> Matrix {
        let uses = std::mem::take(&mut *self.uses.lock().expect("never poisoned"));
        let [outputs, inputs] = self.values.dims();
        let rows = uses.inputs.len() / inputs;
        let mut total = Matrix::zeros([outputs, inputs]);
        total.view_mut().add_product(
            View::new(&uses.gradients, [rows, outputs]).t(),
            View::new(&uses.inputs, [rows, inputs]),
        );
        for (ids, gradient) in &uses.lookups {
            scatter_add(&mut total, ids, gradient);
        }
        total
    }
}

fn no_value() -> Matrix {
    Matrix::zeros([1, 1])
}
