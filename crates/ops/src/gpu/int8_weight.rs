//! A quantised weight, which stays int8 on the device. Its products round no activation.

use burn::tensor::{Device, Tensor, TensorData};
use cubecl::prelude::*;

use super::launch::launch;
use super::product::{Product, signed_byte};
use super::rows::upload_row_numbers;
use super::{Matrix, Operand};

pub struct Int8Weight {
    /// Four to a word, row after row.
    words: Matrix,
    scales: Matrix,
    dims: [usize; 2],
}

impl Int8Weight {
    pub fn new(values: &[i8], scales: &[f32], device: &Device) -> Self {
        let dims = [scales.len(), values.len() / scales.len()];
        let scales = TensorData::new(scales.to_vec(), [1, dims[0]]);
        let scales = Matrix::constant(Tensor::from_data(scales, device));
        let mut bytes = values.to_vec();
        bytes.resize(values.len().next_multiple_of(4), 0);
        Self {
            words: scales.upload(&bytes),
            scales,
            dims,
        }
    }

    pub fn linear(&self, input: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
        let [input, bias] = [input, bias].map(Matrix::constant);
        let product = Product::new(input.view(), self.words.view_as(self.dims).t());
        let product = product.int8(&self.scales).plus(1.0, bias.repeated());
        product.compute().into()
    }

    /// The rows numbered `ids`, as floats.
    pub fn embed(&self, ids: &[u32]) -> Tensor<2> {
        let [rows, width] = self.dims;
        let output = self.words.empty([ids.len(), width]);
        let ids = upload_row_numbers(&output, ids, rows);
        launch!(
            embed,
            output,
            output.len(),
            [
                self.words.arg(),
                self.scales.arg(),
                ids.arg(),
                output.arg(),
                width
            ]
        );
        output.into()
    }

    pub fn dequantise(&self) -> Tensor<2> {
        self.embed(&Vec::from_iter(0..self.dims[0] as u32))
    }
}

#[cube(launch_unchecked)]
fn embed(words: &[u32], scales: &[f32], ids: &[u32], output: &mut [f32], width: usize) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        let row = ids[at / width] as usize;
        let index = row * width + at % width;
        output[at] = signed_byte(words[index / 4], index) * scales[row];
    }
}
