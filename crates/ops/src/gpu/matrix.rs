//! A burn GPU tensor seen as a buffer of rows, and lists of row numbers beside it.

use std::ops::Range;

use burn::backend::{Cube, TensorMetadata};
use burn::tensor::{DType, Tensor};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::client::Client;
use cubecl::prelude::BufferArg;
use cubecl::server::Handle;

use super::Operand;
use crate::tier::PROMISED_BUFFER_VALUES;

/// The alignment of a part of a buffer, in values. A buffer is bound at a multiple of 256 bytes.
pub const ALIGNMENT: usize = 64;
/// A search holds about two of the largest buffers for each layer, and must leave memory to spare.
const BUFFERS_IN_MEMORY: u64 = 64;
const MAX_BUFFER_BYTES: u64 = 1 << 30;

/// The most values that a buffer should hold. A card with much memory has room for more than is
/// promised, and needs more to be kept busy.
pub fn buffer_values(client: &Client) -> usize {
    let memory = &client.properties().memory;
    let share = memory.max_memory().unwrap_or(0) / BUFFERS_IN_MEMORY;
    let bytes = share.min(memory.max_page_size).min(MAX_BUFFER_BYTES);
    (bytes as usize / 4).max(PROMISED_BUFFER_VALUES)
}

/// How many values a unit can read together from rows of this width.
pub fn vector_size(width: usize) -> usize {
    if width.is_multiple_of(4) { 4 } else { 1 }
}

/// Row-major values of four bytes each, shared with the tensor they came from.
#[derive(Clone)]
pub struct Matrix {
    pub tensor: CubeTensor,
    pub rows: usize,
    pub columns: usize,
}

impl Matrix {
    /// A matrix in `handle`, on the same device as this one.
    pub fn beside(&self, handle: Handle, dims @ [rows, columns]: [usize; 2]) -> Self {
        let CubeTensor { client, device, .. } = self.tensor.clone();
        Self {
            tensor: CubeTensor::new_contiguous(client, device, dims.into(), handle, DType::F32),
            rows,
            columns,
        }
    }

    /// A matrix on the same device, for a kernel to fill.
    pub fn empty(&self, dims: [usize; 2]) -> Self {
        self.beside(self.tensor.client.empty(4 * dims[0] * dims[1]), dims)
    }

    pub fn empty_like(&self) -> Self {
        self.empty(self.dims())
    }

    /// One row on the same device. Only a kernel's signature says what type its values have.
    pub fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Self {
        let bytes = bytemuck::cast_slice(values);
        self.beside(
            self.tensor.client.create_from_slice(bytes),
            [1, bytes.len() / 4],
        )
    }

    /// The values from `start` on, without a copy.
    pub fn part(&self, start: usize, dims: [usize; 2]) -> Self {
        assert!(start.is_multiple_of(ALIGNMENT) && start + dims[0] * dims[1] <= self.len());
        let handle = self.tensor.handle.clone().offset_start(4 * start as u64);
        let spare = handle.size_in_used() - 4 * (dims[0] * dims[1]) as u64;
        self.beside(handle.offset_end(spare), dims)
    }

    pub fn dims(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub fn len(&self) -> usize {
        self.rows * self.columns
    }

    pub fn arg(&self) -> BufferArg {
        #[cfg(debug_assertions)]
        super::launch::BUFFERS.set(super::launch::BUFFERS.get() + 1);
        self.tensor.clone().into_buffer_arg()
    }
}

impl Operand for Matrix {
    fn from_tensor(tensor: Tensor<2>) -> Self {
        #[cfg(any(test, feature = "testing"))]
        let tensor = under_test::to_gpu(tensor);
        let primitive = tensor.try_into_primitive::<Cube>();
        let tensor = into_contiguous(primitive.expect("all operands are on the GPU"));
        let [rows, columns] = tensor.shape().dims();
        Self {
            tensor,
            rows,
            columns,
        }
    }
}

impl From<Matrix> for Tensor<2> {
    fn from(matrix: Matrix) -> Self {
        let tensor = Tensor::from_primitive::<Cube>(matrix.tensor);
        #[cfg(any(test, feature = "testing"))]
        let tensor = under_test::from_gpu(tensor);
        tensor
    }
}

/// Lists of row numbers in one buffer. List `i` has the places from `buffer[2i]` to `buffer[2i + 1]`.
#[derive(Clone)]
pub struct Lists(pub Matrix);

impl Lists {
    /// The places are those of the buffer where the rows' numbers stand.
    pub fn of_rows<'a>(beside: &Matrix, lists: impl Iterator<Item = &'a [u32]>) -> Self {
        let lists = Vec::from_iter(lists);
        let mut buffer = vec![0; 2 * lists.len()];
        for (index, list) in lists.into_iter().enumerate() {
            buffer[2 * index] = buffer.len() as u32;
            buffer.extend(list);
            buffer[2 * index + 1] = buffer.len() as u32;
        }
        Self(beside.upload(&buffer))
    }

    /// The places are the rows' numbers themselves.
    pub fn of_spans(beside: &Matrix, spans: impl Iterator<Item = Range<usize>>) -> Self {
        let ends = spans.flat_map(|span| [span.start as u32, span.end as u32]);
        Self(beside.upload(&Vec::from_iter(ends)))
    }

    pub fn arg(&self) -> BufferArg {
        self.0.arg()
    }
}

/// Tests keep their tensors on the CPU, and each kernel's operands go to the GPU and back.
#[cfg(any(test, feature = "testing"))]
mod under_test {
    use burn::tensor::{Device, Tensor};

    use crate::testing::{GPU, block_on};
    use crate::tier::TIER_UNDER_TEST;

    pub fn to_gpu(tensor: Tensor<2>) -> Tensor<2> {
        match TIER_UNDER_TEST.get() {
            Some(_) => tensor.to_device(&GPU),
            None => tensor,
        }
    }

    pub fn from_gpu(tensor: Tensor<2>) -> Tensor<2> {
        match TIER_UNDER_TEST.get() {
            Some(_) => {
                let data = block_on(tensor.into_data_async()).expect("the GPU can be read");
                Tensor::from_data(data, &Device::flex())
            }
            None => tensor,
        }
    }
}
