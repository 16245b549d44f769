//! Gradient clipping, and AdamW or Muon for each parameter by its role. The arithmetic is in `ops`.

use burn::tensor::{Device, Tensor};
use rayon::prelude::*;

use super::Error;
use super::config::{OptimizerKind, TrainingConfig};
use super::executor::Gradients;
use crate::model::{Parameter, Parameters, Role};
use crate::model_file::ModelFile;
use crate::ops::{Adam, Moments, Muon};

/// A checkpoint holds a parameter's state under its name with these added. Muon's momentum is a
/// first moment too.
const FIRST_MOMENT: &str = ".adam_first";
const SECOND_MOMENT: &str = ".adam_second";

#[derive(Clone)]
enum ParameterState {
    AdamW(Box<Moments>),
    Muon { momentum: Box<Tensor<2>> },
}

#[derive(Clone)]
pub struct Optimizer {
    /// One for each trainable parameter, in order.
    states: Vec<ParameterState>,
}

/// What the schedule and the batch decide for one update.
pub struct Update {
    /// The updates that this optimiser has made, with this one.
    pub number: u64,
    pub learning_rate: f64,
    pub target_tokens: usize,
}

impl Optimizer {
    pub fn new(config: &TrainingConfig, parameters: &Parameters) -> Self {
        let zeros = |parameter: &Parameter, _: &str| Ok(parameter.values.zeros_like());
        Self::with_tensors(config, parameters, zeros).expect("zeros are always there")
    }

    pub fn load(
        config: &TrainingConfig,
        parameters: &Parameters,
        checkpoint: &ModelFile,
    ) -> Result<Self, Error> {
        Self::with_tensors(config, parameters, |parameter, suffix| {
            saved_tensor(checkpoint, parameter, suffix)
        })
    }

    fn with_tensors(
        config: &TrainingConfig,
        parameters: &Parameters,
        tensor: impl Fn(&Parameter, &str) -> Result<Tensor<2>, Error>,
    ) -> Result<Self, Error> {
        let state = |parameter: &Parameter| {
            let first = tensor(parameter, FIRST_MOMENT)?;
            Ok(match (config.optimizer, parameter.role) {
                (OptimizerKind::Muon, Role::Hidden) => ParameterState::Muon {
                    momentum: Box::new(first),
                },
                _ => {
                    let second = tensor(parameter, SECOND_MOMENT)?;
                    ParameterState::AdamW(Box::new(Moments { first, second }))
                }
            })
        };
        let trainable = parameters.0.iter().filter(|parameter| parameter.trainable);
        Ok(Self {
            states: trainable.map(state).collect::<Result<_, Error>>()?,
        })
    }

    /// The state, named for a checkpoint.
    pub fn save(&self, parameters: &Parameters) -> Vec<Parameter> {
        let mut saved = Vec::new();
        let trainable = parameters.0.iter().filter(|parameter| parameter.trainable);
        for (parameter, state) in trainable.zip(&self.states) {
            let mut add = |suffix, values| saved.push(tensor_to_save(parameter, suffix, values));
            match state {
                ParameterState::AdamW(moments) => {
                    add(FIRST_MOMENT, &moments.first);
                    add(SECOND_MOMENT, &moments.second);
                }
                ParameterState::Muon { momentum } => add(FIRST_MOMENT, momentum),
            }
        }
        saved
    }

    pub fn move_to(&mut self, device: &Device) {
        let move_tensor = |tensor: &mut Tensor<2>| tensor.inplace(|it| it.to_device(device));
        for state in &mut self.states {
            match state {
                ParameterState::AdamW(moments) => {
                    move_tensor(&mut moments.first);
                    move_tensor(&mut moments.second);
                }
                ParameterState::Muon { momentum } => move_tensor(momentum),
            }
        }
    }

    /// Moves the trainable parameters along the clipped gradient of the mean loss.
    pub fn step(
        &mut self,
        config: &TrainingConfig,
        parameters: &mut Parameters,
        gradients: Gradients,
        update: &Update,
    ) {
        // The mean's gradient is g / tokens, and clipping multiplies it by min(1, clip / its norm).
        // Together that is g / max(tokens, ‖g‖ / clip), which needs no read from the device.
        let scale = (gradients.norm / config.grad_clip)
            .clamp_min(update.target_tokens as f32)
            .recip();
        let learning_rate = update.learning_rate as f32;

        let all = parameters.0.iter_mut();
        let trainable = Vec::from_iter(all.filter(|parameter| parameter.trainable));
        let work = (trainable, &mut self.states, gradients.tensors).into_par_iter();
        work.for_each(|(parameter, state, gradient)| {
            let weight_decay = match parameter.role {
                Role::Vector => 0.0,
                Role::Embedding | Role::Hidden => config.weight_decay as f32,
            };
            let weight = &mut parameter.values;
            match state {
                ParameterState::AdamW(moments) => {
                    let adam = Adam {
                        learning_rate,
                        betas: config.betas.map(|beta| beta as f32),
                        epsilon: config.epsilon as f32,
                        weight_decay,
                        update: update.number,
                    };
                    adam.step(weight, moments, gradient, scale.clone());
                }
                ParameterState::Muon { momentum } => {
                    let muon = Muon {
                        learning_rate,
                        weight_decay,
                        precision: config.precision,
                    };
                    muon.step(weight, momentum, gradient, scale.clone());
                }
            }
        });
    }
}

/// A tensor that belongs to `parameter`, as a checkpoint stores it.
pub(super) fn tensor_to_save(parameter: &Parameter, suffix: &str, values: &Tensor<2>) -> Parameter {
    Parameter {
        name: format!("{}{suffix}", parameter.name),
        values: values.clone(),
        ..parameter.clone()
    }
}

/// What [`tensor_to_save`] stored, on the parameter's device.
pub(super) fn saved_tensor(
    checkpoint: &ModelFile,
    parameter: &Parameter,
    suffix: &str,
) -> Result<Tensor<2>, Error> {
    let name = format!("{}{suffix}", parameter.name);
    checkpoint
        .optimizer_state(&name, &parameter.values.device())
        .filter(|saved| saved.dims() == parameter.values.dims())
        .ok_or_else(|| Error::Invalid(format!("the checkpoint lacks {name}")))
}
