//! Whether a device trains a model correctly. A shader that a driver rejects gives wrong numbers
//! and no error (<https://github.com/tracel-ai/cubecl/issues/1641>), so it has to be tried.

use std::num::NonZero;

use burn::tensor::Device;

use super::dataset::Example;
use super::executor::{Executor, Gradients, Serial};
use super::optimizer::{Optimizer, Update};
use super::{Error, Trainer, TrainingConfig, read, require};
use ops::ProductPrecision;

/// The pairs that are compared. A few use every operation.
const PAIRS: usize = 8;
/// The relative error that is allowed. Rounding gives far less, even with a GPU's 10-bit products,
/// and a broken shader far more.
const TOLERANCE: f64 = 0.02;
/// A tensor's error is measured against at least this share of the global norm, as some gradients
/// are zero but for rounding.
const NEGLIGIBLE: f64 = 1e-3;
/// A run's first rates move a weight by little more than its rounding.
const LEARNING_RATE: f64 = 0.1;

impl Trainer {
    /// Compares a whole update on `device` with the CPU's: the loss and every gradient on some pairs
    /// of the next batch, the optimiser's step, and the large products of a full batch. `executor`
    /// must have one replica, since dropout is drawn for each replica's shard.
    pub fn check_against_cpu(
        &self,
        executor: &impl Executor,
        device: &Device,
    ) -> Result<(), Error> {
        for precision in [ProductPrecision::F32, self.config().precision] {
            let agrees = pollster::block_on(ops::large_gradients_agree(device, precision));
            require!(
                agrees.map_err(shared::translator::Error::from)?,
                "it gets a large product in {precision} wrong"
            );
        }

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
        let trainable = || objective.parameters.0.iter().filter(|it| it.trainable);
        let names = || trainable().map(|parameter| parameter.name.as_str());
        compare(&expected, found, names())?;

        // Both step from the same gradients, as Adam would make much of a zero's rounding.
        let due = self.weight_changes(&expected, &Device::flex())?;
        let made = executor.install(|| self.weight_changes(&expected, device))?;
        for (name, (due, made)) in names().zip(due.iter().zip(&made)) {
            require!(
                is_close(due, made, 0.0),
                "its update of {name} differs from the CPU's"
            );
        }
        Ok(())
    }

    /// How the first step of a new optimiser on `device` moves each trainable parameter.
    pub(super) fn weight_changes(
        &self,
        gradients: &Gradients,
        device: &Device,
    ) -> Result<Vec<Vec<f32>>, Error> {
        let config = TrainingConfig {
            precision: ProductPrecision::F32,
            relative_steps: false,
            ..self.config().clone()
        };
        let gradients = Gradients {
            nll: gradients.nll.clone(),
            tensors: ops::copy_to_device(gradients.tensors.clone(), device),
            norm: gradients.norm.clone().to_device(device),
        };
        let update = Update {
            number: 1,
            learning_rate: LEARNING_RATE,
            target_tokens: PAIRS,
        };
        let before = self.weights().to_device(&Device::flex());
        let mut after = before.to_device(device);
        Optimizer::new(&config, &after)?.step(&config, &mut after, gradients, &update);
        let both = before.0.into_iter().zip(after.to_device(&Device::flex()).0);
        both.filter(|(before, _)| before.trainable)
            .map(|(before, after)| read(after.values - before.values))
            .collect()
    }
}

fn compare<'a>(
    expected: &Gradients,
    found: Gradients,
    names: impl Iterator<Item = &'a str>,
) -> Result<(), Error> {
    let expected_loss = read(expected.nll.clone())?;
    let found_loss = read(found.nll)?;
    require!(
        is_close(&expected_loss, &found_loss, 0.0),
        "its loss is {} where the CPU's is {}",
        found_loss[0],
        expected_loss[0]
    );
    let floor = NEGLIGIBLE * f64::from(read(expected.norm.clone())?[0]);
    let gradients = expected.tensors.iter().cloned().zip(found.tensors);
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
