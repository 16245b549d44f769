//! A model's parameters as a flat list of named tensors, and where a model gets them from.

use burn::tensor::{Device, Tensor, TensorData};

use crate::error::Error;
use crate::ops::{LayerNorm, Linear, Weight};
use crate::random::Key;

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// Biases and gains are `[1, length]`. They are neither decayed nor quantised.
    pub is_vector: bool,
    pub values: Tensor<2>,
}

impl Parameter {
    /// Whether it maps activations to activations, and has no row for each token.
    pub fn is_hidden_matrix(&self) -> bool {
        !self.is_vector && !self.name.ends_with("embedding.weight") && self.name != "output.weight"
    }
}

/// In the order in which the model asks for them.
#[derive(Clone)]
pub struct Parameters(pub Vec<Parameter>);

impl Parameters {
    pub fn count(&self) -> usize {
        self.0
            .iter()
            .map(|parameter| parameter.values.shape().num_elements())
            .sum()
    }

    /// A copy on `device` that collects gradients in a graph of its own, so that replicas share no
    /// lock. On the same device no values are copied.
    #[cfg(feature = "train")]
    pub fn fork(&self, device: &Device) -> Self {
        let fork = |parameter: &Parameter| Parameter {
            values: parameter
                .values
                .clone()
                .to_device(device)
                .autodiff()
                .require_grad(),
            ..parameter.clone()
        };
        Self(self.0.iter().map(fork).collect())
    }
}

/// How a parameter starts.
#[derive(Clone, Copy)]
pub enum Init {
    Constant(f32),
    /// Uniform within `±1/√n`, as PyTorch starts a layer of `n` inputs.
    FanIn(usize),
    /// Normal, with this standard deviation.
    Normal(f32),
}

pub trait Source {
    fn matrix(&mut self, name: &str, dims: [usize; 2], init: Init) -> Result<Weight, Error>;

    fn vector(&mut self, name: &str, length: usize, init: Init) -> Result<Tensor<2>, Error>;

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear, Error> {
        Ok(Linear {
            weight: self.matrix(
                &format!("{name}.weight"),
                [outputs, inputs],
                Init::FanIn(inputs),
            )?,
            bias: self.vector(&format!("{name}.bias"), outputs, Init::Constant(0.0))?,
        })
    }

    fn layer_norm(&mut self, name: &str, width: usize) -> Result<LayerNorm, Error> {
        Ok(LayerNorm {
            gain: self.vector(&format!("{name}.weight"), width, Init::Constant(1.0))?,
            bias: self.vector(&format!("{name}.bias"), width, Init::Constant(0.0))?,
        })
    }
}

impl Source for &Parameters {
    fn matrix(&mut self, name: &str, dims: [usize; 2], _: Init) -> Result<Weight, Error> {
        find(self, name, dims).map(Weight::float)
    }

    fn vector(&mut self, name: &str, length: usize, _: Init) -> Result<Tensor<2>, Error> {
        find(self, name, [1, length])
    }
}

fn find(parameters: &Parameters, name: &str, dims: [usize; 2]) -> Result<Tensor<2>, Error> {
    let found = parameters
        .0
        .iter()
        .find(|parameter| parameter.name == name && parameter.values.dims() == dims);
    let missing = || Error::InvalidModel(format!("there is no parameter {name} of shape {dims:?}"));
    found
        .map(|parameter| parameter.values.clone())
        .ok_or_else(missing)
}

/// Draws each parameter as it is asked for, on the host, so that every device starts alike.
pub(super) struct Initialiser {
    key: Key,
    device: Device,
    drawn: Vec<Parameter>,
}

impl Initialiser {
    pub fn new(key: Key, device: &Device) -> Self {
        Self {
            key,
            device: device.clone(),
            drawn: Vec::new(),
        }
    }

    pub fn finish(self) -> Parameters {
        Parameters(self.drawn)
    }

    fn draw(&mut self, name: &str, dims: [usize; 2], init: Init, is_vector: bool) -> Tensor<2> {
        let key = self.key.child(self.drawn.len() as u64);
        let keys = (0..dims[0] * dims[1]).map(|index| key.child(index as u64));
        let values: Vec<f32> = match init {
            Init::Constant(value) => keys.map(|_| value).collect(),
            Init::FanIn(inputs) => keys
                .map(|key| (2.0 * key.uniform() - 1.0) / (inputs as f32).sqrt())
                .collect(),
            Init::Normal(deviation) => keys.map(|key| key.normal() * deviation).collect(),
        };
        let values = Tensor::from_data(TensorData::new(values, dims), &self.device);
        self.drawn.push(Parameter {
            name: name.into(),
            is_vector,
            values: values.clone(),
        });
        values
    }
}

impl Source for Initialiser {
    fn matrix(&mut self, name: &str, dims: [usize; 2], init: Init) -> Result<Weight, Error> {
        Ok(Weight::float(self.draw(name, dims, init, false)))
    }

    fn vector(&mut self, name: &str, length: usize, init: Init) -> Result<Tensor<2>, Error> {
        Ok(self.draw(name, [1, length], init, true))
    }
}
