//! Gradient clipping, and AdamW or Muon for each parameter by its role. The arithmetic is in `ops`.

use burn::tensor::{Device, Tensor, TensorData};

use super::config::{OptimizerKind, TrainingConfig};
use super::executor::Gradients;
use super::{Error, read};
use ops::{Adam, Moments, Muon};
use shared::model::{Parameter, ParameterRole, Parameters};
use shared::model_file::ModelFile;

/// A checkpoint holds a parameter's state under its name with these added. Muon's momentum is a
/// first moment too.
const FIRST_MOMENT: &str = ".adam_first";
const SECOND_MOMENT: &str = ".adam_second";
/// The name of [`Optimizer::step_scales`] in a checkpoint.
const STEP_SCALES: &str = "step_scales";
/// With relative steps, the size that a vector counts as, since a bias may start at zero. It is
/// also the least that a matrix counts as.
const VECTOR_SCALE: f32 = 0.05;

#[derive(Clone)]
enum ParameterState {
    AdamW(Box<Moments>),
    Muon { momentum: Box<Tensor<2>> },
}

#[derive(Clone)]
pub struct Optimizer {
    /// The state of each trainable parameter, in order.
    states: Vec<ParameterState>,
    /// What the learning rate is multiplied by for each of them. `None` unless steps are relative.
    step_scales: Option<Vec<f32>>,
}

/// What the schedule and the batch decide for one update.
pub struct Update {
    /// The updates that this optimiser has made, with this one.
    pub number: u64,
    pub learning_rate: f64,
    pub target_tokens: usize,
}

impl Optimizer {
    pub fn new(config: &TrainingConfig, parameters: &Parameters) -> Result<Self, Error> {
        let zeros = |parameter: &Parameter, _: &str| Ok(parameter.values.zeros_like());
        let mut optimizer = Self::with_tensors(config, parameters, zeros)?;
        if config.relative_steps {
            let trainable = parameters.0.iter().filter(|parameter| parameter.trainable);
            optimizer.step_scales = Some(trainable.map(step_scale).collect::<Result<_, _>>()?);
        }
        Ok(optimizer)
    }

    pub fn load(
        config: &TrainingConfig,
        parameters: &Parameters,
        checkpoint: &ModelFile,
    ) -> Result<Self, Error> {
        let mut optimizer = Self::with_tensors(config, parameters, |parameter, suffix| {
            saved_tensor(checkpoint, parameter, suffix)
        })?;
        if config.relative_steps {
            let scales = checkpoint
                .optimizer_state(STEP_SCALES, &Device::flex())
                .filter(|saved| saved.dims() == [1, optimizer.states.len()])
                .ok_or_else(|| Error::Invalid(format!("the checkpoint lacks {STEP_SCALES}")))?;
            optimizer.step_scales = Some(read(scales)?);
        }
        Ok(optimizer)
    }

    fn with_tensors(
        config: &TrainingConfig,
        parameters: &Parameters,
        tensor: impl Fn(&Parameter, &str) -> Result<Tensor<2>, Error>,
    ) -> Result<Self, Error> {
        let state = |parameter: &Parameter| {
            let first = tensor(parameter, FIRST_MOMENT)?;
            Ok(match (config.optimizer, parameter.role) {
                (OptimizerKind::Muon, ParameterRole::Hidden) => ParameterState::Muon {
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
            step_scales: None,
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
        if let Some(scales) = &self.step_scales {
            let scales = TensorData::new(scales.clone(), [1, scales.len()]);
            let scales = Tensor::from_data(scales, &Device::flex());
            saved.push(Parameter::new(STEP_SCALES, ParameterRole::Vector, scales));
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

        let all = parameters.0.iter_mut();
        let trainable = all.filter(|parameter| parameter.trainable);
        let work = trainable.zip(&mut self.states).zip(gradients.tensors);
        let (mut adam_steps, mut muon_steps) = (Vec::new(), Vec::new());
        for (index, ((parameter, state), gradient)) in work.enumerate() {
            let step_scale = self.step_scales.as_ref().map_or(1.0, |all| all[index]);
            let learning_rate = update.learning_rate as f32 * step_scale;
            let weight_decay = match parameter.role {
                ParameterRole::Vector => 0.0,
                ParameterRole::Embedding | ParameterRole::Hidden => config.weight_decay as f32,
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
                    adam_steps.push(adam.plan(weight, moments, gradient));
                }
                ParameterState::Muon { momentum } => {
                    let muon = Muon {
                        learning_rate,
                        weight_decay,
                        precision: config.precision,
                    };
                    muon_steps.push(muon.plan(weight, momentum, gradient));
                }
            }
        }
        ops::muon(muon_steps, &scale);
        ops::adam(adam_steps, &scale);
    }
}

/// The root mean square of a matrix's weights.
fn step_scale(parameter: &Parameter) -> Result<f32, Error> {
    if parameter.role == ParameterRole::Vector {
        return Ok(VECTOR_SCALE);
    }
    let values = read(parameter.values.clone())?;
    let squares: f64 = values.iter().map(|&value| f64::from(value).powi(2)).sum();
    Ok(((squares / values.len() as f64).sqrt() as f32).max(VECTOR_SCALE))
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
