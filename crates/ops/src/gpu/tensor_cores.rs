//! Large products in bf16, which burn's matrix product computes on the tensor cores.
//!
//! The factors are rounded and padded with zeros first. Every tile is then whole, so one shader
//! serves all sizes, and reads at the widest.

use burn::backend::cubecl::dtype_to_storage_type;
use burn::tensor::DType;
use burn_cubecl::tensor::CubeTensor;
use cubecl::client::Client;
use cubecl::ir::ElemType;
use cubecl::prelude::*;
use cubecl::zspace::metadata::Metadata;

use super::Matrix;
use super::launch::launch;
use super::matrix::vector_size;
use super::product::ENOUGH_CUBES;
use super::tiling::{STAGE_DEPTH, TILE, multiply_stacks};

/// Widths are padded to whole tiles, and tokens further, so that a sum over them can be cut into eight slices.
pub const TOKEN_MULTIPLE: usize = 8 * STAGE_DEPTH;
/// A slice of a sum has at least this many stages.
const MIN_SLICE_STAGES: usize = 8;
/// The multiplications in a product that repays the launches of rounding its factors.
pub const MIN_WORK: usize = 1 << 27;

/// The type that the device's tensor cores take their factors in, if it has them for bf16. Tests
/// take this path on any device, in `f32` if need be.
pub fn factor_type(client: &Client) -> Option<DType> {
    let types = [DType::BF16, DType::BF16, DType::F32].map(dtype_to_storage_type);
    let mut instructions = client.properties().features.matmul.cmma.iter();
    match instructions.any(|it| [it.a_type, it.b_type, it.cd_type] == types) {
        true => Some(DType::BF16),
        false => cfg!(test).then_some(DType::F32),
    }
}

/// A matrix in bf16, or the transpose of one.
#[derive(Clone)]
pub struct Rounded {
    buffer: Matrix,
    pub dtype: DType,
    dims: [usize; 2],
    padded: [usize; 2],
    /// The values from one row to the next, and from one column to the next.
    strides: [usize; 2],
}

impl Rounded {
    /// The rows are padded to a multiple of `row_multiple`.
    pub fn new(matrix: &Matrix, dtype: DType, row_multiple: usize) -> Self {
        let padded @ [rows, columns] = [
            matrix.rows.next_multiple_of(row_multiple),
            matrix.columns.next_multiple_of(TILE),
        ];
        let buffer = matrix.empty([rows, columns * dtype.size() / 4]);
        let together = vector_size(matrix.columns);
        launch!(
            round_and_pad,
            matrix,
            rows * columns / together,
            [
                together,
                matrix.arg(),
                buffer.arg(),
                matrix.columns / together,
                rows,
                columns / together,
                dtype_to_storage_type(dtype)
            ]
        );
        Self {
            buffer,
            dtype,
            dims: matrix.dims(),
            padded,
            strides: [columns, 1],
        }
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        let mut transpose = self.clone();
        transpose.dims.reverse();
        transpose.padded.reverse();
        transpose.strides.reverse();
        transpose
    }

    /// `self · right + bias`
    pub fn affine(&self, right: &Self, bias: &Matrix) -> Matrix {
        self.multiply(right, 1, Some(bias))
    }

    /// `self · right`
    pub fn times(&self, right: &Self) -> Matrix {
        self.multiply(right, 1, None)
    }

    /// The same for a small matrix of long sums, which are cut into slices so that there are cubes
    /// enough.
    pub fn times_sliced(&self, right: &Self) -> Matrix {
        let tiles = self.padded[0] * right.padded[1] / TILE.pow(2);
        let stages = self.padded[1] / STAGE_DEPTH;
        let most = (ENOUGH_CUBES / tiles).min(stages / MIN_SLICE_STAGES);
        let slices = (2..=most).rfind(|&slices| stages.is_multiple_of(slices));
        self.multiply(right, slices.unwrap_or(1), None)
    }

    /// This matrix as a stack of `slices`, cut along the `axis` that a product sums over.
    fn stack(&self, axis: usize, slices: usize) -> CubeTensor {
        let mut dims = self.padded;
        dims[axis] /= slices;
        // burn copies a stack whose stride is less than that of its rows, even a stack of one.
        let stride = match slices {
            1 => dims[0] * dims[1],
            _ => dims[axis] * self.strides[axis],
        };
        let strides = [stride, self.strides[0], self.strides[1]];
        CubeTensor {
            meta: Box::new(Metadata::new([slices, dims[0], dims[1]], strides)),
            dtype: self.dtype,
            ..self.buffer.tensor.clone()
        }
    }

    fn multiply(&self, right: &Self, slices: usize, bias: Option<&Matrix>) -> Matrix {
        assert_eq!(self.padded[1], right.padded[0]);
        let [rows, columns] = [self.padded[0], right.padded[1]];
        let partial = self.buffer.empty([slices * rows, columns]);
        let results = CubeTensor {
            meta: Box::new(Metadata::new(
                [slices, rows, columns],
                [rows * columns, columns, 1],
            )),
            ..partial.tensor.clone()
        };
        multiply_stacks(self.stack(1, slices), right.stack(0, slices), results);

        let dims = [self.dims[0], right.dims[1]];
        if slices == 1 && bias.is_none() && dims[1] == columns {
            return partial.part(0, dims);
        }
        let output = partial.empty(dims);
        let together = vector_size(output.columns);
        launch!(
            sum_and_crop,
            output,
            output.len() / together,
            [
                together,
                partial.arg(),
                bias.unwrap_or(&partial).arg(),
                output.arg(),
                slices,
                output.columns / together,
                columns / together,
                bias.is_some()
            ]
        );
        output
    }
}

/// The widths count vectors.
#[cube(launch_unchecked)]
fn round_and_pad<E: Numeric, N: Size>(
    matrix: &[Vector<f32, N>],
    rounded: &mut [Vector<E, N>],
    width: usize,
    padded_rows: usize,
    padded_width: usize,
    #[define(E)] _rounded_type: ElemType,
) {
    if ABSOLUTE_POS < padded_rows * padded_width {
        let column = ABSOLUTE_POS % padded_width;
        let at = ABSOLUTE_POS / padded_width * width + column;
        let mut values = Vector::<f32, N>::new(0.0f32);
        if column < width && at < matrix.len() {
            values = matrix[at];
        }
        rounded[ABSOLUTE_POS] = Vector::cast_from(values);
    }
}

/// Adds the slices' results and any bias, and leaves the padding out. The widths count vectors.
#[cube(launch_unchecked)]
fn sum_and_crop<N: Size>(
    partial: &[Vector<f32, N>],
    bias: &[Vector<f32, N>],
    output: &mut [Vector<f32, N>],
    slices: usize,
    width: usize,
    padded_width: usize,
    #[comptime] has_bias: bool,
) {
    if ABSOLUTE_POS < output.len() {
        let column = ABSOLUTE_POS % width;
        let at = ABSOLUTE_POS / width * padded_width + column;
        let mut sum = partial[at];
        for slice in 1..slices {
            sum += partial[at + slice * (partial.len() / slices)];
        }
        if has_bias {
            sum += bias[column];
        }
        output[ABSOLUTE_POS] = sum;
    }
}
