//! Whether a device trains a model correctly. A shader that a driver rejects gives wrong numbers
//! and no error (<https://github.com/tracel-ai/cubecl/issues/1641>), so it has to be tried.

use std::num::NonZero;

use burn::tensor::Device;
use shared::model::{Pair, Parameters};

use super::dataset::Example;
use super::executor::{Executor, Gradients, Objective, Serial};
use super::optimizer::{Optimizer, Update};
use super::{Error, Trainer, TrainingConfig, read, require};
use ops::ProductPrecision;

/// The pairs that are compared. A few use every operation.
const PAIRS: usize = 8;
/// The relative error that is allowed. Rounding gives far less, even with a GPU's 10-bit products,
/// and a broken shader far more.
const TOLERANCE: f64 = 0.02;
/// The error that a ReLU can cause in a gradient. Where its input is zero but for rounding, one
/// device passes a token's gradient and the other does not.
const RELU_TOLERANCE: f64 = 0.2;
/// How often the pairs are tried, each time with other dropout. A fault recurs, and such a tie does not.
const DRAWS: u64 = 3;
/// The least dropout in the further draws.
const DROPOUT: f32 = 0.1;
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
        let mut precisions = vec![ProductPrecision::F32, self.config().precision];
        precisions.dedup();
        for precision in precisions {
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

        let expected = agreed_gradients(objective, &pairs, executor)?;

        // Both step from the same gradients, as Adam would make much of a zero's rounding.
        let due = self.weight_changes(&expected, &Device::flex())?;
        let made = executor.install(|| self.weight_changes(&expected, device))?;
        for (name, (due, made)) in trainable_names(self.weights()).zip(due.iter().zip(&made)) {
            require!(
                relative_error(due, made, 0.0) <= TOLERANCE,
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

/// The CPU's gradients, once `executor` has given the same.
fn agreed_gradients(
    mut objective: Objective,
    pairs: &[Pair],
    executor: &impl Executor,
) -> Result<Gradients, Error> {
    let mut draw = 1;
    loop {
        let expected = Serial(Device::flex()).gradients(&objective, pairs);
        let found = executor.gradients(&objective, pairs);
        compare_losses(&expected, &found)?;
        let errors = gradient_errors(&expected, found)?;
        if errors.iter().all(|&error| error <= TOLERANCE) {
            return Ok(expected);
        }
        let allowed = if draw < DRAWS {
            RELU_TOLERANCE
        } else {
            TOLERANCE
        };
        for (name, error) in trainable_names(objective.parameters).zip(errors) {
            require!(
                error <= allowed,
                "its gradient of {name} differs from the CPU's"
            );
        }
        objective.forward.key = objective.forward.key.child(draw);
        objective.forward.dropout = objective.forward.dropout.max(DROPOUT);
        draw += 1;
    }
}

fn trainable_names(parameters: &Parameters) -> impl Iterator<Item = &str> {
    let trainable = parameters.0.iter().filter(|parameter| parameter.trainable);
    trainable.map(|parameter| parameter.name.as_str())
}

fn compare_losses(expected: &Gradients, found: &Gradients) -> Result<(), Error> {
    let [expected, found] = [read(expected.nll.clone())?, read(found.nll.clone())?];
    require!(
        relative_error(&expected, &found, 0.0) <= TOLERANCE,
        "its loss is {} where the CPU's is {}",
        found[0],
        expected[0]
    );
    Ok(())
}

/// The relative error of each trainable parameter's gradient.
fn gradient_errors(expected: &Gradients, found: Gradients) -> Result<Vec<f64>, Error> {
    let floor = NEGLIGIBLE * f64::from(read(expected.norm.clone())?[0]);
    let both = expected.tensors.iter().cloned().zip(found.tensors);
    both.map(|(expected, found)| Ok(relative_error(&read(expected)?, &read(found)?, floor)))
        .collect()
}

/// The norm of the error over that of `expected`, or over `floor` if that is more. It is not a
/// number if any value is not.
fn relative_error(expected: &[f32], found: &[f32], floor: f64) -> f64 {
    let square = |value: f32| f64::from(value).powi(2);
    let size: f64 = expected.iter().copied().map(square).sum();
    let error: f64 = expected.iter().zip(found).map(|(a, b)| square(a - b)).sum();
    error.sqrt() / size.sqrt().max(floor).max(f64::MIN_POSITIVE)
}
