//! The arithmetic of the optimisers, on [flat buffers](super::flat). Muon takes all the matrices
//! of one shape together. Results go to new buffers, as a checkpoint or an average may share the old.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::flat::{aligned_len, gather, groups, join, split};
use super::launch::{UNITS, launch, team_sum};
use super::product::Product;
use super::rows::{MAX_TERMS, add_to, sum_rows};
use super::{Matrix, Operand};
use crate::reference::{AdamStep, MuonStep, MuonUpdate};

/// The values whose squares one cube sums.
const SQUARED_TOGETHER: usize = UNITS * MAX_TERMS;

pub fn sum_gradients(mut replicas: Vec<Vec<Tensor<2>>>) -> (Vec<Tensor<2>>, Tensor<2>) {
    let mut sums = replicas.remove(0);
    let device = sums[0].device();
    let mut squares = Vec::new();
    for group in groups(
        Vec::from_iter(sums.iter_mut().enumerate()),
        |it| it.1.dims(),
        |_, _| true,
    ) {
        let own = group.iter().map(|it| Matrix::constant(it.1.clone()));
        let sum = gather(&Vec::from_iter(own));
        for replica in &replicas {
            let theirs = group
                .iter()
                .map(|it| Matrix::constant(replica[it.0].clone()));
            let theirs = Tensor::from(gather(&Vec::from_iter(theirs)));
            add_to(&sum, &Matrix::constant(theirs.to_device(&device)));
        }
        squares.push(Tensor::from(sum_squares(&sum, sum.len())));
        split(&sum, group.into_iter().map(|it| it.1));
    }
    let squared_norm = squares.into_iter().reduce(Tensor::add);
    (sums, squared_norm.expect("there is a parameter"))
}

/// `[1, rows]`: the sum of the squares of each row's first `length` values.
fn sum_squares(matrix: &Matrix, length: usize) -> Matrix {
    let partial = matrix.empty([length.div_ceil(SQUARED_TOGETHER), matrix.rows]);
    launch!(
        partial_squares,
        matrix,
        partial.len() * UNITS,
        [
            matrix.arg(),
            partial.arg(),
            matrix.rows,
            matrix.columns,
            length
        ]
    );
    sum_rows(partial)
}

#[cube(launch_unchecked)]
fn partial_squares(
    matrix: &[f32],
    partial: &mut [f32],
    rows: usize,
    columns: usize,
    length: usize,
) {
    if CUBE_POS >= partial.len() {
        terminate!();
    }
    let first = CUBE_POS / rows * SQUARED_TOGETHER;
    let mut sum = 0.0f32;
    for column in range_stepped(
        first + UNIT_POS as usize,
        min(first + SQUARED_TOGETHER, length),
        UNITS,
    ) {
        let value = matrix[CUBE_POS % rows * columns + column];
        sum += value * value;
    }
    sum = team_sum(sum, UNITS);
    if UNIT_POS == 0 {
        partial[CUBE_POS] = sum;
    }
}

pub fn adam(steps: Vec<AdamStep>, factor: &Tensor<2>) {
    let factor = Matrix::constant(factor.clone());
    for mut group in groups(steps, |it| it.weight.dims(), |a, b| a.update == b.update) {
        let update = group[0].update;
        let [beta1, beta2] = update.betas;
        let gradients = join(group.iter().map(|it| &it.gradient));
        let average = |moments: Matrix, beta: f32, squares: bool| {
            let next = moments.empty_like();
            launch!(
                next_moments,
                next,
                next.len(),
                [
                    moments.arg(),
                    gradients.arg(),
                    factor.arg(),
                    next.arg(),
                    beta,
                    1.0 - beta,
                    squares
                ]
            );
            next
        };
        let firsts = average(join(group.iter().map(|it| &it.moments.first)), beta1, false);
        let seconds = average(join(group.iter().map(|it| &it.moments.second)), beta2, true);
        let weights = join(group.iter().map(|it| &*it.weight));
        let moved = weights.empty_like();
        launch!(
            adam_move,
            moved,
            moved.len(),
            [
                weights.arg(),
                firsts.arg(),
                seconds.arg(),
                moved.arg(),
                update.decay,
                update.step_size,
                update.bias_correction,
                update.epsilon
            ]
        );
        split(&moved, group.iter_mut().map(|it| &mut *it.weight));
        split(&firsts, group.iter_mut().map(|it| &mut it.moments.first));
        split(&seconds, group.iter_mut().map(|it| &mut it.moments.second));
    }
}

/// `kept · moments + added · g`, where `g` is `gradients · factor` or its square.
#[cube(launch_unchecked)]
fn next_moments(
    moments: &[f32],
    gradients: &[f32],
    factor: &[f32],
    next: &mut [f32],
    kept: f32,
    added: f32,
    #[comptime] squares: bool,
) {
    let at = ABSOLUTE_POS;
    if at < next.len() {
        let mut gradient = gradients[at] * factor[0];
        if squares {
            gradient *= gradient;
        }
        next[at] = kept * moments[at] + added * gradient;
    }
}

#[cube(launch_unchecked)]
fn adam_move(
    weights: &[f32],
    firsts: &[f32],
    seconds: &[f32],
    moved: &mut [f32],
    decay: f32,
    step_size: f32,
    bias_correction: f32,
    epsilon: f32,
) {
    let at = ABSOLUTE_POS;
    if at < moved.len() {
        let direction = firsts[at] / (seconds[at].sqrt() * bias_correction + epsilon);
        moved[at] = weights[at] * decay - direction * step_size;
    }
}

pub fn muon(steps: Vec<MuonStep>, factor: &Tensor<2>) {
    let factor = Matrix::constant(factor.clone());
    let dims = |step: &MuonStep| step.weight.dims();
    for mut group in groups(steps, dims, |a, b| dims(a) == dims(b)) {
        let dims = dims(&group[0]);
        let gradients = join(group.iter().map(|it| &it.gradient));
        let accelerate = |momenta: &Matrix| {
            let next = momenta.empty([group.len(), aligned_len(dims)]);
            launch!(
                next_moments,
                next,
                next.len(),
                [
                    momenta.arg(),
                    gradients.arg(),
                    factor.arg(),
                    next.arg(),
                    MuonUpdate::MOMENTUM,
                    1.0,
                    false
                ]
            );
            next
        };
        let momenta = accelerate(&join(group.iter().map(|it| &*it.momentum)));
        let directions = orthogonalise(accelerate(&momenta), dims);

        let rates = group
            .iter()
            .map(|it| [it.update.decay, it.update.step_size]);
        let rates = factor.upload(&Vec::from_iter(rates));
        let weights = join(group.iter().map(|it| &*it.weight));
        launch!(
            muon_move,
            weights,
            weights.len(),
            [
                weights.arg(),
                directions.arg(),
                rates.arg(),
                directions.columns
            ]
        );
        split(&directions, group.iter_mut().map(|it| &mut *it.weight));
        split(&momenta, group.iter_mut().map(|it| &mut *it.momentum));
    }
}

/// The Newton–Schulz iteration on a `stack` of matrices, with the Gram matrix taken on their short side.
fn orthogonalise(mut stack: Matrix, dims @ [rows, columns]: [usize; 2]) -> Matrix {
    let count = stack.rows;
    let squares = sum_squares(&stack, rows * columns);
    launch!(
        divide_by_norm,
        stack,
        stack.len(),
        [stack.arg(), squares.arg(), stack.columns]
    );
    let is_wide = rows <= columns;
    let square = [rows.min(columns); 2];
    for [a, b, c] in MuonUpdate::ROUNDS {
        let x = stack.stack(dims);
        let wide = if is_wide { x } else { x.t() };
        let grams = Product::new(wide, wide.t()).compute_stack(count);
        let gram = grams.stack(square);
        let polynomials = Product::new(gram, gram)
            .times(c)
            .plus(b, gram)
            .compute_stack(count);
        let polynomial = polynomials.stack(square);
        let [left, right] = if is_wide {
            [polynomial, x]
        } else {
            [x, polynomial]
        };
        stack = Product::new(left, right).plus(a, x).compute_stack(count);
    }
    stack
}

#[cube(launch_unchecked)]
fn divide_by_norm(stack: &mut [f32], squares: &[f32], stride: usize) {
    if ABSOLUTE_POS < stack.len() {
        let norm = squares[ABSOLUTE_POS / stride].sqrt();
        stack[ABSOLUTE_POS] /=
            norm * comptime![MuonUpdate::HEADROOM] + comptime![MuonUpdate::EPSILON];
    }
}

/// Overwrites each direction with its moved weight. `rates` has each matrix's decay and step size.
#[cube(launch_unchecked)]
fn muon_move(weights: &[f32], directions: &mut [f32], rates: &[f32], stride: usize) {
    let at = ABSOLUTE_POS;
    if at < weights.len() {
        let matrix = at / stride;
        directions[at] = weights[at] * rates[2 * matrix] - directions[at] * rates[2 * matrix + 1];
    }
}
