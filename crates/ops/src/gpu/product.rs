//! Matrix products. A cube computes a square tile of the result from strips of both factors in
//! shared memory, and each unit keeps a part of the tile in its registers.

use cubecl::prelude::*;

use super::Matrix;
use super::launch::{UNITS, launch};
use super::matrix::ALIGNMENT;
use super::rows::sum_rows;

type Four = Vector<f32, Const<4>>;
type FourWords = Vector<u32, Const<4>>;

/// The units along each side of a cube.
const SIDE: usize = 16;
/// The side of a small tile, in which a unit has a block of 4 × 4. In a large one it has four.
const TILE: usize = 4 * SIDE;
/// About as many cubes as keep a large GPU busy.
pub const ENOUGH_CUBES: usize = 256;
/// A gradient's sum is split into at most this many slices, of at least this depth.
const MAX_SLICES: usize = 64;
const MIN_SLICE_DEPTH: usize = 128;

/// A matrix within a buffer, or a stack of them.
#[derive(Clone, Copy)]
pub struct View<'a> {
    buffer: &'a Matrix,
    dims: [usize; 2],
    /// The values from one row to the next, and from one column to the next.
    strides: [usize; 2],
    /// The distance from one matrix of a stack to the next.
    stack_stride: usize,
}

impl Matrix {
    pub fn view(&self) -> View<'_> {
        self.view_as(self.dims())
    }

    /// A view with these sizes, which for int8 values are not the buffer's.
    pub fn view_as(&self, dims: [usize; 2]) -> View<'_> {
        View {
            buffer: self,
            dims,
            strides: [dims[1], 1],
            stack_stride: 0,
        }
    }

    /// A stack that has a matrix of `dims` at the start of each row.
    #[cfg(feature = "train")]
    pub fn stack(&self, dims: [usize; 2]) -> View<'_> {
        View {
            stack_stride: self.columns,
            ..self.view_as(dims)
        }
    }

    /// A view that repeats this single row as often as is needed.
    pub fn repeated(&self) -> View<'_> {
        View {
            strides: [0, 1],
            ..self.view()
        }
    }
}

impl View<'_> {
    /// The transpose.
    pub fn t(mut self) -> Self {
        self.dims.reverse();
        self.strides.reverse();
        self
    }

    fn layout(self) -> StridesLaunch {
        let [rows, columns] = self.strides;
        StridesLaunch::new(self.dims[0], rows, columns, self.stack_stride)
    }
}

/// `factor · left · right + weight · addend`
pub struct Product<'a> {
    left: View<'a>,
    right: View<'a>,
    factor: f32,
    addend: Option<(f32, View<'a>)>,
    /// The scale of each column of `right`, if that is int8.
    scales: Option<&'a Matrix>,
}

impl<'a> Product<'a> {
    pub fn new(left: View<'a>, right: View<'a>) -> Self {
        assert_eq!(left.dims[1], right.dims[0]);
        Self {
            left,
            right,
            factor: 1.0,
            addend: None,
            scales: None,
        }
    }

    #[cfg(feature = "train")]
    pub fn times(self, factor: f32) -> Self {
        Self { factor, ..self }
    }

    pub fn plus(self, weight: f32, addend: View<'a>) -> Self {
        let addend = Some((weight, addend));
        Self { addend, ..self }
    }

    pub fn int8(self, scales: &'a Matrix) -> Self {
        let scales = Some(scales);
        Self { scales, ..self }
    }

    fn dims(&self) -> [usize; 2] {
        [self.left.dims[0], self.right.dims[1]]
    }

    /// The values of the result, up to where another may start.
    fn aligned_len(&self) -> usize {
        let [rows, columns] = self.dims();
        (rows * columns).next_multiple_of(ALIGNMENT)
    }

    fn tiles(&self, side: usize) -> usize {
        self.dims()
            .map(|length| length.div_ceil(side))
            .iter()
            .product()
    }

    /// Each value is summed in the same order, whatever the other rows are.
    pub fn compute(self) -> Matrix {
        let output = self.left.buffer.empty(self.dims());
        self.launch(&output, 1, 0, false);
        output
    }

    /// The product of each of `count` matrices of the stacks, as a stack.
    #[cfg(feature = "train")]
    pub fn compute_stack(self, count: usize) -> Matrix {
        let output = self.left.buffer.empty([count, self.aligned_len()]);
        self.launch(&output, count, 0, false);
        output
    }

    /// For a gradient, which may be a small matrix of long sums. Those are then cut into slices, so
    /// that there are cubes enough. It has no addend.
    pub fn compute_sliced(self) -> Matrix {
        self.sliced(false).part(0, self.dims())
    }

    /// The product, and the sum of each row of `left`, which is a bias's gradient.
    pub fn compute_with_row_sums(self) -> [Matrix; 2] {
        let both = self.sliced(true);
        let sums = both.part(self.aligned_len(), [1, self.dims()[0]]);
        [both.part(0, self.dims()), sums]
    }

    fn sliced(&self, sums_rows: bool) -> Matrix {
        let [rows, depth] = self.left.dims;
        let wanted = (ENOUGH_CUBES / self.tiles(2 * TILE)).min(depth / MIN_SLICE_DEPTH);
        let slice_depth = depth
            .div_ceil(wanted.clamp(1, MAX_SLICES))
            .next_multiple_of(SIDE);
        let slices = depth.div_ceil(slice_depth);
        let length = self.aligned_len() + if sums_rows { rows } else { 0 };
        let partial = self.left.buffer.empty([slices, length]);
        self.launch(&partial, slices, slice_depth, sums_rows);
        sum_rows(partial)
    }

    /// Writes `count` results: one for each matrix of a stack or, given their depth, for each slice.
    fn launch(&self, output: &Matrix, count: usize, slice_depth: usize, sums_rows: bool) {
        let blocks = if has_large_tiles(self.dims(), count) {
            2
        } else {
            1
        };
        let depth = self.left.dims[1];
        let (weight, addend) = self.addend.unwrap_or((0.0, self.left));
        let sizes = SizesLaunch::new(
            count,
            output.len() / count,
            self.aligned_len(),
            depth,
            slice_depth,
        );
        launch!(
            product,
            output,
            count * self.tiles(blocks * TILE) * UNITS,
            [
                self.left.buffer.arg(),
                self.right.buffer.arg(),
                addend.buffer.arg(),
                self.scales.unwrap_or(self.left.buffer).arg(),
                output.arg(),
                self.left.layout(),
                self.right.t().layout(),
                addend.layout(),
                sizes,
                self.factor,
                weight,
                blocks,
                self.scales.is_some(),
                sums_rows,
            ]
        );
    }
}

/// Whether `count` results of this size keep a GPU busy even in large tiles.
fn has_large_tiles(dims: [usize; 2], count: usize) -> bool {
    let [down, across] = dims.map(|length| length.div_ceil(2 * TILE));
    dims.iter().all(|&length| length > TILE) && 2 * count * down * across >= ENOUGH_CUBES
}

/// A [`View`] as the kernel has it. The right factor is transposed, so both have the depth as columns.
#[derive(CubeLaunch, CubeType)]
struct Strides {
    rows: usize,
    row_stride: usize,
    column_stride: usize,
    stack_stride: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Sizes {
    results: usize,
    result_stride: usize,
    /// Where the sums of rows start within a result.
    sums_start: usize,
    depth: usize,
    /// 0 if the sum is not sliced.
    slice_depth: usize,
}

/// A unit's share in bringing one factor's strips to shared memory: four rows at one depth.
#[derive(CubeType)]
struct Fetcher {
    /// The operand's offset in the buffer, at the depth 0.
    start: usize,
    /// The first of the four.
    row: usize,
    depth_in_strip: usize,
    place_in_strip: usize,
}

#[cube]
impl Fetcher {
    /// Neighbouring units read neighbouring values, whichever way the factor lies.
    fn new(
        layout: &Strides,
        result: usize,
        first_row: usize,
        #[comptime] blocks: usize,
    ) -> Fetcher {
        let unit = UNIT_POS as usize;
        let fours = comptime![SIDE * blocks];
        let strip_depth = comptime![SIDE / blocks];
        let is_row_major = layout.column_stride == 1;
        let four = select(is_row_major, unit / strip_depth, unit % fours);
        let depth_in_strip = select(is_row_major, unit % strip_depth, unit / fours);
        let row = first_row + 4 * four;
        Fetcher {
            start: result * layout.stack_stride + row * layout.row_stride,
            row,
            depth_in_strip,
            place_in_strip: depth_in_strip * (fours + 1) + four,
        }
    }

    fn index(&self, layout: &Strides, strip_start: usize, #[comptime] offset: usize) -> usize {
        let depth = strip_start + self.depth_in_strip;
        self.start + offset * layout.row_stride + depth * layout.column_stride
    }

    /// The words that hold the values: zeros outside the factor, and from the depth `end` on.
    fn fetch(
        &self,
        buffer: &[u32],
        layout: &Strides,
        strip_start: usize,
        end: usize,
        #[comptime] is_int8: bool,
    ) -> FourWords {
        let rows = select(strip_start + self.depth_in_strip < end, layout.rows, 0);
        let mut words = FourWords::new(0u32);
        #[unroll]
        for offset in 0..4usize {
            let mut word = 0u32;
            if self.row + offset < rows {
                let index = self.index(layout, strip_start, offset);
                word = buffer[index / comptime![if is_int8 { 4usize } else { 1 }]];
            }
            words.insert(offset, word);
        }
        words
    }

    /// The values in fetched words. This is a step of its own, as it must wait for them to arrive.
    fn unpack(
        &self,
        words: FourWords,
        layout: &Strides,
        strip_start: usize,
        #[comptime] is_int8: bool,
    ) -> Four {
        let mut values = Four::new(0.0f32);
        #[unroll]
        for offset in 0..4usize {
            let word = words.extract(offset);
            if is_int8 {
                values.insert(
                    offset,
                    signed_byte(word, self.index(layout, strip_start, offset)),
                );
            } else {
                values.insert(offset, f32::reinterpret(word));
            }
        }
        values
    }
}

/// A unit has `blocks` × `blocks` blocks of 4 × 4, which lie [`TILE`] apart.
#[cube(launch_unchecked)]
fn product(
    left: &[u32],
    right: &[u32],
    addend: &[f32],
    scales: &[f32],
    output: &mut [f32],
    left_layout: &Strides,
    right_layout: &Strides,
    addend_layout: &Strides,
    sizes: &Sizes,
    factor: f32,
    addend_weight: f32,
    #[comptime] blocks: usize,
    #[comptime] is_int8: bool,
    #[comptime] sums_rows: bool,
) {
    let tile = comptime![TILE * blocks];
    let strip_depth = comptime![SIDE / blocks];
    // One more than is used, so that the units of a column write to different banks.
    let pitch = comptime![SIDE * blocks + 1];
    let rows = left_layout.rows;
    let columns = right_layout.rows;
    let across = columns.div_ceil(tile);
    let down = rows.div_ceil(tile);
    let result = CUBE_POS / (across * down);
    if result >= sizes.results {
        terminate!();
    }
    let first_row = CUBE_POS / across % down * tile;
    let first_column = CUBE_POS % across * tile;
    let x = UNIT_POS as usize % SIDE;
    let y = UNIT_POS as usize / SIDE;

    let mut sums = Array::<Four>::new(comptime![4 * blocks * blocks]);
    let mut row_sums = Array::<Four>::new(blocks);
    #[unroll]
    for index in 0..comptime![4 * blocks * blocks] {
        sums[index] = Four::new(0.0f32);
    }
    #[unroll]
    for block in 0..blocks {
        row_sums[block] = Four::new(0.0f32);
    }

    let mut left_strip = Shared::<[Four]>::new_slice(comptime![strip_depth * pitch]);
    let mut right_strip = Shared::<[Four]>::new_slice(comptime![strip_depth * pitch]);
    let from_left = Fetcher::new(left_layout, result, first_row, blocks);
    let from_right = Fetcher::new(right_layout, result, first_column, blocks);
    let start = result * sizes.slice_depth;
    let end = select(
        sizes.slice_depth == 0,
        sizes.depth,
        min(sizes.depth, start + sizes.slice_depth),
    );
    let mut next_left = from_left.fetch(left, left_layout, start, end, false);
    let mut next_right = from_right.fetch(right, right_layout, start, end, is_int8);
    for strip in 0..(end - start).div_ceil(strip_depth) {
        let strip_start = start + strip * strip_depth;
        left_strip[from_left.place_in_strip] =
            from_left.unpack(next_left, left_layout, strip_start, false);
        right_strip[from_right.place_in_strip] =
            from_right.unpack(next_right, right_layout, strip_start, is_int8);
        sync_cube();
        // The next strip is on its way while this one is multiplied.
        let next_start = strip_start + strip_depth;
        next_left = from_left.fetch(left, left_layout, next_start, end, false);
        next_right = from_right.fetch(right, right_layout, next_start, end, is_int8);
        for depth in 0..strip_depth {
            let mut rights = Array::<Four>::new(blocks);
            #[unroll]
            for block in 0..blocks {
                rights[block] = right_strip[depth * pitch + x + SIDE * block];
            }
            #[unroll]
            for block in 0..blocks {
                let lefts = left_strip[depth * pitch + y + SIDE * block];
                if sums_rows {
                    row_sums[block] += lefts;
                }
                #[unroll]
                for index in 0..comptime![4 * blocks] {
                    let at = comptime![4 * blocks * block + index];
                    let value = Four::new(lefts.extract(comptime![index / blocks]));
                    sums[at] = fma(value, rights[comptime![index % blocks]], sums[at]);
                }
            }
        }
        sync_cube();
    }

    let output_start = result * sizes.result_stride;
    #[unroll]
    for own_row in 0..comptime![4 * blocks] {
        let row = first_row + 4 * y + comptime![own_row / 4 * TILE + own_row % 4];
        if row < rows {
            let addend_start = result * addend_layout.stack_stride + row * addend_layout.row_stride;
            #[unroll]
            for block in 0..blocks {
                let four = sums[comptime![own_row * blocks + block]];
                let first = first_column + 4 * x + TILE * block;
                for column in first..min(first + 4, columns) {
                    let mut value = four.extract_dynamic(column - first) * factor;
                    if is_int8 {
                        value *= scales[column];
                    }
                    if addend_weight != 0.0 {
                        value += addend_weight * addend[addend_start + column];
                    }
                    output[output_start + row * columns + column] = value;
                }
            }
            if sums_rows && first_column + x == 0 {
                let sum = row_sums[comptime![own_row / 4]].extract(comptime![own_row % 4]);
                output[output_start + sizes.sums_start + row] = sum;
            }
        }
    }
}

/// The int8 value with this index, from the word that holds it. WGSL has no type of one byte.
#[cube]
pub(super) fn signed_byte(word: u32, index: usize) -> f32 {
    let byte = (word >> (8 * (index % 4) as u32)) & 255;
    f32::cast_from(byte ^ 128) - 128.0
}

#[test]
fn the_check_of_a_device_reaches_the_large_tiles_and_the_tensor_cores() {
    use crate::large_product::{INPUTS, OUTPUTS, TOKENS};
    const { assert!(TOKENS * INPUTS * OUTPUTS >= super::tensor_cores::MIN_WORK) };
    assert!(has_large_tiles([TOKENS, OUTPUTS], 1));
    assert!(has_large_tiles([OUTPUTS, INPUTS], TOKENS / MIN_SLICE_DEPTH));
}
