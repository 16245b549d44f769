//! Whether a device trains a model correctly. A shader that a driver rejects gives wrong numbers
//! and no error (<https://github.com/tracel-ai/cubecl/issues/1641>), so it has to be tried.

use std::num::NonZero;

use burn::tensor::Device;

use super::dataset::Example;
use super::executor::{Executor, Gradients, Serial};
use super::{Error, Trainer, read, require};
use ops::ProductPrecision;

/// The pairs that are compared. A few use every operation.
const PAIRS: usize = 8;
/// The relative error that is allowed. Rounding gives far less, even with a GPU's 10-bit products,
/// and a broken shader far more.
const TOLERANCE: f64 = 0.02;
/// A tensor's error is measured against at least this share of the global norm, as some gradients
/// are zero but for rounding.
const NEGLIGIBLE: f64 = 1e-3;

impl Trainer {
    /// Compares the loss and every gradient on some pairs of the next batch with the CPU's.
    /// `executor` must have one replica, since dropout is drawn for each replica's shard.
    pub fn check_against_cpu(&self, executor: &impl Executor) -> Result<(), Error> {
        let examples = self.next_batch();
        let spread = examples.iter().step_by(examples.len().div_ceil(PAIRS));
        let pairs = Vec::from_iter(spread.map(Example::as_pair));
        let mut objective = self.objective(self.share_done());
        objective.accumulate = NonZero::<usize>::MIN;
        objective.precision = ProductPrecision::F32;
        objective.sampled_softmax = None;
        // The model's own guesses could differ by a near tie, and change all that follows.
        objective.forward.teacher_forcing = 1.0;

        let expected = Serial(Device::flex()).gradients(&objective, &pairs);
        let found = executor.gradients(&objective, &pairs);
        let trainable = objective.parameters.0.iter().filter(|it| it.trainable);
        let names = trainable.map(|parameter| parameter.name.as_str());
        compare(expected, found, names)
    }
}

fn compare<'a>(
    expected: Gradients,
    found: Gradients,
    names: impl Iterator<Item = &'a str>,
) -> Result<(), Error> {
    let expected_loss = read(expected.nll)?;
    let found_loss = read(found.nll)?;
    require!(
        is_close(&expected_loss, &found_loss, 0.0),
        "its loss is {} where the CPU's is {}",
        found_loss[0],
        expected_loss[0]
    );
    let floor = NEGLIGIBLE * f64::from(read(expected.norm)?[0]);
    let gradients = expected.tensors.into_iter().zip(found.tensors);
    for (name, (expected, found)) in names.zip(gradients) {
        require!(
            is_close(&read(expected)?, &read(found)?, floor),
            "its gradient of {name} differs from the CPU's"
        );
    }
    Ok(())
}

/// False if anything is not a number.
fn is_close(expected: &[f32], found: &[f32], floor: f64) -> bool {
    let square = |value: f32| f64::from(value).powi(2);
    let size: f64 = expected.iter().copied().map(square).sum();
    let error: f64 = expected.iter().zip(found).map(|(a, b)| square(a - b)).sum();
    error.sqrt() <= TOLERANCE * size.sqrt().max(floor)
}
