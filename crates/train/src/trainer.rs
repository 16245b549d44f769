//! The trainer: one update, what is due after it, and its checkpoint.

use std::sync::Arc;
use std::time::Duration;

use burn::tensor::{Device, Tensor};

use super::batches::{Batch, epoch_batches};
use super::config::{RandomStream, TrainingConfig};
use super::dataset::{Dataset, Example};
use super::early_stopping::EarlyStopping;
use super::ema::Ema;
use super::executor::{Executor, Objective};
use super::optimizer::{Optimizer, Update};
use super::state::{Progress, TrainState};
use super::validation::{Quality, Trigger, Validation, Validator};
use super::{Error, TextPair, fingerprint, read, require, schedule};
use shared::model::{ForwardOptions, Parameters};
use shared::model_file::{Compute, Header, ModelFile};

/// A model in training. It starts on the CPU. A clone shares the dataset and no state.
#[derive(Clone)]
pub struct Trainer {
    config: TrainingConfig,
    header: Header,
    dataset: Arc<Dataset>,
    /// The present epoch's. `state.batches` is always the index of one of them.
    batches: Vec<Batch>,
    /// The parameters, sorted by name so that a resumed run sums in the same order.
    parameters: Parameters,
    optimizer: Optimizer,
    ema: Ema,
    /// See [`Trainer::reserve_time_for`].
    reserved_tokens: f64,
    pub state: TrainState,
}

/// What one update did.
pub struct UpdateResult {
    pub loss: LossSum,
    pub learning_rate: f64,
}

/// What the caller should do after an update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Due {
    /// Go on.
    Step,
    /// Validate, and go on unless [`Trainer::should_stop_early`].
    Validation,
    /// Validate for the last time: a limit has been reached.
    End,
}

impl Trainer {
    /// Makes one update from the next batch. Nothing is read back from the device.
    pub fn step(&mut self, executor: &impl Executor) -> UpdateResult {
        self.step_at(self.share_done(), executor)
    }

    /// Makes an update at this share of the schedule, for a process that follows another's clock.
    pub fn step_at(&mut self, share_done: f64, executor: &impl Executor) -> UpdateResult {
        let examples = self.next_batch();
        let batch = Vec::from_iter(examples.iter().map(Example::as_pair));
        let number = self.state.updates + 1 - self.state.schedule_start.updates;
        let update = Update {
            number,
            learning_rate: schedule::learning_rate(&self.config, number, share_done),
            target_tokens: batch.iter().map(|pair| pair.target.len()).sum(),
        };

        let gradients = executor.gradients(&self.objective(share_done), &batch);
        let loss = LossSum {
            nll: gradients.nll.clone(),
            target_tokens: update.target_tokens,
        };
        let parameters = &mut self.parameters;
        executor.install(|| {
            self.optimizer
                .step(&self.config, parameters, gradients, &update);
            self.ema.update(parameters, number, self.config.ema_updates);
        });

        self.state.updates += 1;
        self.state.batches += 1;
        self.state.target_tokens += update.target_tokens as u64;
        self.begin_epoch_if_due();
        UpdateResult {
            loss,
            learning_rate: update.learning_rate,
        }
    }

    pub(super) fn next_batch(&self) -> Vec<Example> {
        self.dataset.select(&self.batches[self.state.batches])
    }

    /// The loss of the next update.
    pub(super) fn objective(&self, share_done: f64) -> Objective<'_> {
        let config = &self.config;
        let key = config.key(RandomStream::Forward);
        Objective {
            architecture: &self.header.architecture,
            vocabulary: self.header.vocabulary.sizes(),
            parameters: &self.parameters,
            forward: ForwardOptions {
                dropout: config.dropout as f32,
                teacher_forcing: schedule::teacher_forcing(config, share_done) as f32,
                key: key.child(self.state.updates + 1),
            },
            label_smoothing: config.label_smoothing as f32,
            sampled_softmax: config.sampled_softmax,
            precision: config.precision,
            accumulate: config.accumulate,
        }
    }

    fn begin_epoch_if_due(&mut self) {
        if self.state.batches >= self.batches.len() {
            self.state.epochs += 1;
            self.state.batches = 0;
            self.batches = epoch_batches(&self.dataset, &self.config, self.state.epochs);
        }
    }

    /// Tells the trainer the time since the run began, and how long the last update took. A run
    /// with a time limit follows this clock.
    pub fn record_time(&mut self, elapsed: Duration, last_update: Duration) {
        self.state.seconds = elapsed.as_secs_f64();
        self.state.busy_seconds += last_update.as_secs_f64();
    }

    /// Ends a timed run early enough to decode this many sentences greedily and with a beam.
    pub fn reserve_time_for(&mut self, greedy: usize, with_beam: usize) {
        // Training on a token costs three forward passes. Decoding it and taking its loss cost
        // about four, and with a beam about nine.
        let sentences = (4 * greedy + 9 * with_beam) as f64 / 3.0;
        let tokens = self.dataset.target_tokens() as f64;
        self.reserved_tokens = sentences * tokens / self.dataset.example_count() as f64;
    }

    /// The share of the schedule that is over, from 0 to 1.
    pub fn share_done(&self) -> f64 {
        self.state
            .share_done(&self.config, self.batches.len(), self.reserved_tokens)
    }

    pub fn progress(&self) -> Progress {
        self.state.progress(self.batches.len())
    }

    pub fn due(&self) -> Due {
        let has_ended_epoch = self.state.batches == 0;
        if self.share_done() >= 1.0 {
            Due::End
        } else if has_ended_epoch || self.state.updates % self.config.validate_every == 0 {
            Due::Validation
        } else {
            Due::Step
        }
    }

    /// Measures the model, and notes the result for early stopping and for the warnings.
    pub fn validate(
        &mut self,
        validator: &Validator,
        trigger: Trigger,
    ) -> Result<Validation, Error> {
        let updates = self.state.updates;
        let mut header = self.header.clone();
        header.card.compute = Compute {
            device: validator.device_name.into(),
            updates,
            target_tokens: self.state.target_tokens,
        };
        let mut model = finite_file(header, self.weights())?;
        let results = validator.validate(&mut model, &self.config)?;

        let early_stopping = &mut self.state.early_stopping;
        let is_best = early_stopping.record(Quality::mean(&results), updates, &self.config);
        let warnings = results
            .iter()
            .map(|result| early_stopping.new_warnings(result, updates, trigger));
        Ok(Validation {
            warnings: warnings.collect(),
            model,
            results,
            is_best,
        })
    }

    pub fn should_stop_early(&self) -> bool {
        self.state
            .early_stopping
            .is_out_of_patience(self.state.updates, &self.config)
    }

    /// The weights to validate and to keep.
    pub fn weights(&self) -> &Parameters {
        self.ema.parameters().unwrap_or(&self.parameters)
    }

    pub fn config(&self) -> &TrainingConfig {
        &self.config
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    pub fn move_to(&mut self, device: &Device) {
        self.parameters = self.parameters.to_device(device);
        self.optimizer.move_to(device);
        self.ema.move_to(device);
    }
}

/// Starting, resuming and saving.
impl Trainer {
    /// Starts from random weights.
    pub fn from_scratch(
        config: &TrainingConfig,
        header: Header,
        dataset: Dataset,
    ) -> Result<Self, Error> {
        let key = config.key(RandomStream::Parameters);
        let sizes = header.vocabulary.sizes();
        let parameters = header
            .architecture
            .initialise(sizes, key, &Device::flex())?;
        Self::new(config, header, parameters, dataset)
    }

    /// Starts from a model's weights, with its header.
    pub fn from_model(
        config: &TrainingConfig,
        model: &ModelFile,
        dataset: Dataset,
    ) -> Result<Self, Error> {
        let parameters = model.trainable_parameters(&Device::flex())?;
        Self::new(config, model.header.clone(), parameters, dataset)
    }

    /// Starts from these parameters, which are on the CPU. Those that are not trainable stay as they are.
    pub fn new(
        config: &TrainingConfig,
        mut header: Header,
        mut parameters: Parameters,
        dataset: Dataset,
    ) -> Result<Self, Error> {
        config.check(&header.architecture)?;
        let sizes = header.vocabulary.sizes();
        header
            .architecture
            .build(sizes, &parameters, config.precision)?;
        freeze(&mut parameters, &config.freeze)?;
        require!(
            parameters.0.iter().any(|parameter| parameter.trainable),
            "every parameter is frozen"
        );
        header.checkpoint = None;
        if let Some(shortlist) = &mut header.shortlist {
            *shortlist = Arc::new(shortlist.allowing(dataset.all_ids()));
        }
        parameters.0.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            config: config.clone(),
            header,
            batches: epoch_batches(&dataset, config, 0),
            dataset: Arc::new(dataset),
            optimizer: Optimizer::new(config, &parameters)?,
            parameters,
            ema: Ema::default(),
            reserved_tokens: 0.0,
            state: TrainState::default(),
        })
    }

    /// Goes on exactly where [`Trainer::checkpoint`] was called.
    pub fn resume(
        config: &TrainingConfig,
        checkpoint: &ModelFile,
        dataset: Dataset,
    ) -> Result<Self, Error> {
        let saved = checkpoint.header.checkpoint.clone().unwrap_or_default();
        let state = serde_json::from_value(saved).map_err(|_| {
            Error::Invalid("the checkpoint does not say how far the run had come".into())
        })?;
        let mut trainer = Self::from_model(config, checkpoint, dataset)?;
        trainer.load_history(checkpoint)?;
        trainer.state = state;
        trainer.batches = epoch_batches(&trainer.dataset, config, trainer.state.epochs);
        trainer.begin_epoch_if_due();
        Ok(trainer)
    }

    /// Takes the weights of another process that has made the same updates, and comes back to the
    /// CPU. Processors round differently, so the two would otherwise drift apart.
    pub fn align_with(&mut self, checkpoint: &ModelFile) -> Result<(), Error> {
        let mut parameters = checkpoint.trainable_parameters(&Device::flex())?;
        freeze(&mut parameters, &self.config.freeze)?;
        parameters.0.sort_by(|a, b| a.name.cmp(&b.name));
        self.parameters = parameters;
        self.load_history(checkpoint)
    }

    /// Loads what the optimiser and the average remember.
    fn load_history(&mut self, checkpoint: &ModelFile) -> Result<(), Error> {
        self.optimizer = Optimizer::load(&self.config, &self.parameters, checkpoint)?;
        self.ema = Ema::load(&self.parameters, checkpoint)?;
        Ok(())
    }

    /// Makes a trainer from a finished run's best model count on from that run's `end`. Its
    /// schedule warms up and decays again over what the limits leave, and only a model that beats
    /// `best` counts as the best.
    pub fn extend_from(&mut self, end: Progress, best: Quality) {
        let epochs = end.epochs as u64;
        self.batches = epoch_batches(&self.dataset, &self.config, epochs);
        self.state = TrainState {
            epochs,
            batches: (end.epochs.fract() * self.batches.len() as f64).round() as usize,
            updates: end.updates,
            target_tokens: end.target_tokens,
            seconds: end.seconds,
            schedule_start: end,
            ..TrainState::default()
        };
        self.state.early_stopping = EarlyStopping::after(best, end.updates);
        self.begin_epoch_if_due();
    }

    /// Notes the [`Fingerprint`](super::Fingerprint) of the data, which must be the one that the
    /// run began with.
    pub fn check_data(&mut self, found: String, validation: &[TextPair]) -> Result<(), Error> {
        let state = &mut self.state;
        let is_unchanged = match state.token_fingerprint.take() {
            Some(saved) => saved == fingerprint::of_token_ids(&self.dataset, validation),
            None => state.data_fingerprint.iter().all(|saved| *saved == found),
        };
        require!(
            is_unchanged,
            "the training or validation data has changed since the run began, so it cannot be resumed: restore it, or start a new run from its model"
        );
        state.data_fingerprint = Some(found);
        Ok(())
    }

    /// The parameters, the optimiser's state, the EMA and the [`TrainState`], as one model file.
    pub fn checkpoint(&self) -> Result<ModelFile, Error> {
        let mut header = self.header.clone();
        header.checkpoint = Some(serde_json::to_value(&self.state).expect("the state serialises"));
        let mut tensors = self.parameters.clone();
        tensors.0.extend(self.optimizer.save(&self.parameters));
        tensors.0.extend(self.ema.save());
        finite_file(header, &tensors)
    }
}

/// Freezes the parameters whose names hold one of `parts`.
fn freeze(parameters: &mut Parameters, parts: &[String]) -> Result<(), Error> {
    for part in parts {
        let named = parameters.0.iter_mut().filter(|it| it.name.contains(part));
        let count = named.map(|parameter| parameter.trainable = false).count();
        require!(
            count > 0,
            "freeze has {part:?}, which is in no parameter's name. Names start with embedding, encoder.0, decoder.0 and so on"
        );
    }
    // T5's has a value for each distance here, where it was trained with one for a range of them.
    for parameter in &mut parameters.0 {
        parameter.trainable &= !parameter.name.ends_with(".position_bias");
    }
    Ok(())
}

/// Nothing that is not finite may replace a good model or checkpoint.
fn finite_file(header: Header, tensors: &Parameters) -> Result<ModelFile, Error> {
    let file = pollster::block_on(ModelFile::new(header, &tensors.to_device(&Device::flex())))?;
    file.is_finite().then_some(file).ok_or(Error::Diverged)
}

/// The training loss of one update or several. It stays on the device until it is wanted.
#[derive(Clone)]
pub struct LossSum {
    /// `[1, 1]`: the negative log-likelihood.
    nll: Tensor<2>,
    pub target_tokens: usize,
}

impl LossSum {
    /// The loss of a target token, in nats.
    pub fn mean(self) -> Result<f64, Error> {
        let mean = f64::from(read(self.nll)?[0]) / self.target_tokens as f64;
        mean.is_finite().then_some(mean).ok_or(Error::Diverged)
    }
}

impl std::ops::Add for LossSum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            nll: self.nll + other.nll,
            target_tokens: self.target_tokens + other.target_tokens,
        }
    }
}
