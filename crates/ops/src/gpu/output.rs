//! The loss and the likeliest tokens, with a cube for each row of logits.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{LOWEST, UNITS, launch, team_max, team_sum};
use super::linear::Projection;
use super::matrix::{ALIGNMENT, buffer_values};
use super::rows::{add_to, copy_into, sum_rows, upload_row_numbers};
use super::tensor_cores::TOKEN_MULTIPLE;
use super::{Matrix, Operand, any_tracked, fused};
use crate::operands::{Loss, ProductPrecision};
use crate::reference;

/// Tests have few logits, and want several tiles too.
const TILE_VALUES_IN_TESTS: usize = 1 << 14;

/// A tile of rows at a time goes through the projection and the loss, gradients included.
pub fn cross_entropy(
    features: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    targets: &[u32],
    smoothing: f32,
    precision: ProductPrecision,
) -> Loss {
    let inputs = [features, weight, bias];
    let needs_gradients = any_tracked(&inputs);
    let mut nll = None;
    let smoothed = fused(inputs, |[features, weight, bias]| {
        let [vocabulary, width] = weight.dims();
        let tile_values = match cfg!(test) {
            true => TILE_VALUES_IN_TESTS,
            false => buffer_values(&weight.tensor.client),
        };
        let tile_rows = match tile_values / vocabulary {
            fitting @ TOKEN_MULTIPLE.. => fitting / TOKEN_MULTIPLE * TOKEN_MULTIPLE,
            fitting => (fitting / ALIGNMENT).max(1) * ALIGNMENT,
        };
        let [smoothed, plain] = [(); 2].map(|()| features.empty([targets.len(), 1]));
        let d_features = features.empty_like();
        let mut d_parameters: Option<[Matrix; 2]> = None;
        for (first, targets) in (0..).step_by(tile_rows).zip(targets.chunks(tile_rows)) {
            let tile = features.part(first * width, [targets.len(), width]);
            let projection = Projection::new(tile.clone(), weight.clone(), precision);
            let logits = projection.forward(&bias);
            let targets = upload_row_numbers(&tile, targets, vocabulary);
            launch!(
                token_losses,
                tile,
                tile.rows * UNITS,
                [
                    logits.arg(),
                    targets.arg(),
                    smoothed.arg(),
                    plain.arg(),
                    first,
                    vocabulary,
                    smoothing
                ]
            );
            if needs_gradients {
                let (d_tile, terms) = projection.backward(&logits, false);
                copy_into(&d_features, first, &d_tile);
                let terms = terms.expect("the weight is not frozen");
                match &d_parameters {
                    Some(sums) => sums
                        .iter()
                        .zip(&terms)
                        .for_each(|(sum, term)| add_to(sum, term)),
                    None => d_parameters = Some(terms),
                }
            }
        }
        nll = Some(sum_rows(plain).into());
        (sum_rows(smoothed), move |upstream: Matrix| {
            let [d_weight, d_bias] = d_parameters.expect("an input is tracked");
            [d_features, d_weight, d_bias].map(|gradient| {
                launch!(
                    scale,
                    gradient,
                    gradient.len(),
                    [gradient.arg(), upstream.arg()]
                );
                gradient
            })
        })
    });
    let nll = nll.expect("the forward pass has run");
    Loss { smoothed, nll }
}

#[cube(launch_unchecked)]
fn scale(values: &mut [f32], factor: &[f32]) {
    if ABSOLUTE_POS < values.len() {
        values[ABSOLUTE_POS] *= factor[0];
    }
}

/// The log-sum-exp of the logits from `start` to `end`. Every unit of the cube must call it.
#[cube]
fn log_sum_exp(logits: &[f32], start: usize, end: usize) -> f32 {
    let first = start + UNIT_POS as usize;
    let mut highest = f32::new(LOWEST);
    for at in range_stepped(first, end, UNITS) {
        highest = max(highest, logits[at]);
    }
    highest = team_max(highest, UNITS);
    let mut sum = 0.0f32;
    for at in range_stepped(first, end, UNITS) {
        sum += (logits[at] - highest).exp();
    }
    highest + team_sum(sum, UNITS).ln()
}

/// Writes each token's losses, and overwrites its logits with the smoothed loss's gradient.
#[cube(launch_unchecked)]
fn token_losses(
    logits: &mut [f32],
    targets: &[u32],
    smoothed: &mut [f32],
    nll: &mut [f32],
    first_row: usize,
    vocabulary: usize,
    smoothing: f32,
) {
    if CUBE_POS >= targets.len() {
        terminate!();
    }
    let start = CUBE_POS * vocabulary;
    let target = start + targets[CUBE_POS] as usize;
    let log_sum = log_sum_exp(&*logits, start, start + vocabulary);
    let uniform = smoothing / vocabulary as f32;
    let mut own_nll = 0.0f32;
    let mut own_loss = 0.0f32;
    for at in range_stepped(start + UNIT_POS as usize, start + vocabulary, UNITS) {
        let surprise = log_sum - logits[at];
        let wanted = select(at == target, 1.0 - smoothing + uniform, uniform);
        own_nll += select(at == target, surprise, 0.0);
        own_loss += wanted * surprise;
        logits[at] = (-surprise).exp() - wanted;
    }
    let token_nll = team_sum(own_nll, UNITS);
    let token_loss = team_sum(own_loss, UNITS);
    if UNIT_POS == 0 {
        nll[first_row + CUBE_POS] = token_nll;
        smoothed[first_row + CUBE_POS] = token_loss;
    }
}

pub fn top_k(logits: Tensor<2>, k: usize) -> Tensor<2> {
    if any_tracked([&logits]) {
        return reference::top_k(logits, k);
    }
    let logits = Matrix::constant(logits);
    let [rows, vocabulary] = logits.dims();
    let output = logits.empty([rows, 2 * k]);
    launch!(
        find_best,
        logits,
        rows * UNITS,
        [logits.arg(), output.arg(), rows, vocabulary, k]
    );
    output.into()
}

/// Each round finds the best of what ranks below the last round's. Of equal logits the first wins.
#[cube(launch_unchecked)]
fn find_best(logits: &[f32], output: &mut [f32], rows: usize, vocabulary: usize, k: usize) {
    if CUBE_POS >= rows {
        terminate!();
    }
    let start = CUBE_POS * vocabulary;
    let log_sum = log_sum_exp(logits, start, start + vocabulary);
    let mut last = f32::new(-LOWEST);
    let mut last_id = 0.0f32;
    for rank in 0..k {
        let mut best = f32::new(LOWEST);
        let mut best_id = 0.0f32;
        for id in range_stepped(UNIT_POS as usize, vocabulary, UNITS) {
            let logit = logits[start + id];
            if logit > best && (logit < last || (logit == last && id as f32 > last_id)) {
                best = logit;
                best_id = id as f32;
            }
        }
        last = team_max(best, UNITS);
        last_id = -team_max(select(best == last, -best_id, LOWEST), UNITS);
        if UNIT_POS == 0 {
            output[2 * k * CUBE_POS + rank] = last - log_sum;
            output[2 * k * CUBE_POS + k + rank] = last_id;
        }
    }
}
