//! Many tensors end to end in one buffer, so that one launch or one copy serves them all.
//!
//! The optimiser hands back parts of such buffers. It finds them joined at the next update, so
//! only the gradients are ever gathered.

use burn::tensor::{Device, Tensor};
use cubecl::prelude::*;

use super::launch::launch;
use super::matrix::ALIGNMENT;
use super::{Matrix, Operand};
use crate::tier::PROMISED_BUFFER_VALUES;
use crate::{cpu, is_cpu};

/// The tensors that one launch gathers. WebGPU promises eight buffers, with the output and the sizes.
const GATHERED: usize = 6;

/// The values that a tensor takes up. What follows its own means nothing.
pub(super) fn aligned_len([rows, columns]: [usize; 2]) -> usize {
    (rows * columns).next_multiple_of(ALIGNMENT)
}

/// Cuts `items` into groups that each fit a buffer, and in which all neighbours `belong` together.
/// They come in order of shape, so that one group is mostly a run within any coarser one.
pub(super) fn groups<T>(
    mut items: Vec<T>,
    dims: impl Fn(&T) -> [usize; 2],
    belong: impl Fn(&T, &T) -> bool,
) -> Vec<Vec<T>> {
    items.sort_by_key(&dims);
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut length = 0;
    for item in items {
        let own = aligned_len(dims(&item));
        length += own;
        match groups.last_mut() {
            Some(group) if length <= PROMISED_BUFFER_VALUES && belong(&group[0], &item) => {
                group.push(item)
            }
            _ => {
                groups.push(vec![item]);
                length = own;
            }
        }
    }
    groups
}

/// One row that holds all of `tensors`. It may share their values.
pub(super) fn join<'a>(tensors: impl IntoIterator<Item = &'a Tensor<2>>) -> Matrix {
    let parts = Vec::from_iter(tensors.into_iter().cloned().map(Matrix::constant));
    already_joined(&parts).unwrap_or_else(|| gather(&parts))
}

fn already_joined(parts: &[Matrix]) -> Option<Matrix> {
    let first = &parts[0].tensor.handle;
    let start = first.offset_start.unwrap_or(0);
    let mut end = start;
    for part in parts {
        let handle = &part.tensor.handle;
        if handle.memory.descriptor() != first.memory.descriptor()
            || handle.offset_start.unwrap_or(0) != end
        {
            return None;
        }
        end += 4 * aligned_len(part.dims()) as u64;
    }
    let mut handle = first.clone();
    handle.offset_end = Some(first.size().checked_sub(end)?);
    Some(parts[0].beside(handle, [1, (end - start) as usize / 4]))
}

/// Copies the parts into one buffer, with zeros between them. [`join`] avoids the copy if it can.
pub(super) fn gather(parts: &[Matrix]) -> Matrix {
    let length = |parts: &[Matrix]| parts.iter().map(|it| aligned_len(it.dims())).sum::<usize>();
    let joined = parts[0].empty([1, length(parts)]);
    let mut start = 0;
    for some in parts.chunks(GATHERED) {
        let output = joined.part(start, [1, length(some)]);
        // The last stands in for any that are lacking, and lands beyond the output.
        let [a, b, c, d, e, f] =
            std::array::from_fn::<_, GATHERED, _>(|at| some[at.min(some.len() - 1)].arg());
        launch!(
            gather_six,
            output,
            output.len(),
            [a, b, c, d, e, f, output.arg()]
        );
        start += output.len();
    }
    joined
}

/// Puts each part of `joined` in place of the tensor that it stands for.
pub(super) fn split<'a>(joined: &Matrix, tensors: impl IntoIterator<Item = &'a mut Tensor<2>>) {
    let mut start = 0;
    for tensor in tensors {
        *tensor = joined.part(start, tensor.dims()).into();
        start += aligned_len(tensor.dims());
    }
}

/// `tensors` are all on one device. Either side may be the CPU.
pub fn move_to_device(tensors: &mut [Tensor<2>], device: &Device) {
    for group in groups(Vec::from_iter(tensors), |it| it.dims(), |_, _| true) {
        let joined = match is_cpu(&group[0].device()) {
            true => join_on_cpu(group.iter().map(|it| &**it)),
            false => join(group.iter().map(|it| &**it)).into(),
        };
        let joined = joined.to_device(device);
        match is_cpu(device) {
            true => split_on_cpu(&joined, group),
            false => split(&Matrix::constant(joined), group),
        }
    }
}

fn join_on_cpu<'a>(tensors: impl Iterator<Item = &'a Tensor<2>>) -> Tensor<2> {
    let mut values = Vec::new();
    for tensor in tensors {
        values.extend_from_slice(cpu::Matrix::constant(tensor.clone()).values());
        values.resize(values.len().next_multiple_of(ALIGNMENT), 0.0);
    }
    let length = values.len();
    cpu::Matrix::new(values, [1, length]).into()
}

fn split_on_cpu(joined: &Tensor<2>, tensors: Vec<&mut Tensor<2>>) {
    let joined = cpu::Matrix::constant(joined.clone());
    let mut start = 0;
    for tensor in tensors {
        let dims @ [rows, columns] = tensor.dims();
        *tensor =
            cpu::Matrix::new(joined.values()[start..][..rows * columns].to_vec(), dims).into();
        start += aligned_len(dims);
    }
}

/// Writes this unit's value if it lies in `part`, which goes at `start`. Returns where the next does.
#[cube]
fn place(part: &[f32], output: &mut [f32], start: usize) -> usize {
    let end = start + part.len().div_ceil(ALIGNMENT) * ALIGNMENT;
    if ABSOLUTE_POS >= start && ABSOLUTE_POS < end {
        let mut value = 0.0f32;
        if ABSOLUTE_POS - start < part.len() {
            value = part[ABSOLUTE_POS - start];
        }
        output[ABSOLUTE_POS] = value;
    }
    end
}

#[cube(launch_unchecked)]
fn gather_six(
    a: &[f32],
    b: &[f32],
    c: &[f32],
    d: &[f32],
    e: &[f32],
    f: &[f32],
    output: &mut [f32],
) {
    if ABSOLUTE_POS < output.len() {
        let mut start = place(a, output, 0);
        start = place(b, output, start);
        start = place(c, output, start);
        start = place(d, output, start);
        start = place(e, output, start);
        place(f, output, start);
    }
}
