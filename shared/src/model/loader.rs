//! Where a model gets its weights from: random draws, a list of parameters, or a file.

use burn::tensor::{Device, Tensor, TensorData};

use super::{Parameter, ParameterRole, Parameters};
use crate::error::Error;
use ops::random::Key;
use ops::{LayerNorm, Linear, ProductPrecision, Weight};

/// How a parameter is initialised.
#[derive(Clone, Copy)]
pub enum Init {
    Constant(f32),
    /// Uniform within `±1/√n`, as PyTorch starts a layer of `n` inputs.
    FanIn(usize),
    /// Normal, with this standard deviation.
    Normal(f32),
}

/// A model's description of one of its parameters.
#[derive(Clone, Copy)]
pub struct ParameterSpec<'a> {
    pub name: &'a str,
    pub role: ParameterRole,
    /// `[outputs, inputs]`, or `[1, length]` for a vector.
    pub dims: [usize; 2],
    pub init: Init,
}

/// Hands a model each weight that it asks for, as candle's `VarBuilder` does.
pub trait WeightLoader {
    fn tensor(&mut self, spec: ParameterSpec) -> Result<Tensor<2>, Error>;

    /// A matrix in the form that its products take, which a loader may pack or leave quantised.
    fn weight(&mut self, spec: ParameterSpec) -> Result<Weight, Error> {
        self.tensor(spec).map(Weight::float)
    }

    /// A matrix with a row for each token.
    fn embedding(&mut self, name: &str, dims: [usize; 2], init: Init) -> Result<Weight, Error> {
        self.weight(ParameterSpec {
            name,
            role: ParameterRole::Embedding,
            dims,
            init,
        })
    }

    /// A matrix from `inputs` activations to `outputs`.
    fn hidden(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Weight, Error> {
        self.weight(ParameterSpec {
            name,
            role: ParameterRole::Hidden,
            dims: [outputs, inputs],
            init: Init::FanIn(inputs),
        })
    }

    fn vector(&mut self, name: &str, length: usize, init: Init) -> Result<Tensor<2>, Error> {
        self.tensor(ParameterSpec {
            name,
            role: ParameterRole::Vector,
            dims: [1, length],
            init,
        })
    }

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear, Error> {
        Ok(Linear {
            weight: self.hidden(&format!("{name}.weight"), inputs, outputs)?,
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

/// Hands out the tensors of a list of parameters.
pub(super) struct ParameterLoader<'a> {
    pub parameters: &'a Parameters,
    pub precision: ProductPrecision,
}

impl WeightLoader for ParameterLoader<'_> {
    fn tensor(&mut self, spec: ParameterSpec) -> Result<Tensor<2>, Error> {
        let ParameterSpec { name, dims, .. } = spec;
        let fits = |it: &&Parameter| it.name == name && it.values.dims() == dims;
        match self.parameters.0.iter().find(fits) {
            Some(parameter) => Ok(parameter.values.clone()),
            None => Err(Error::InvalidModel(format!(
                "there is no parameter {name} of shape {dims:?}"
            ))),
        }
    }

    fn weight(&mut self, spec: ParameterSpec) -> Result<Weight, Error> {
        Ok(Weight::with_precision(self.tensor(spec)?, self.precision))
    }
}

/// Lists the parameters that a model asks of another loader.
pub(super) struct Recorder<'a> {
    pub loader: &'a mut dyn WeightLoader,
    pub parameters: Vec<Parameter>,
}

impl WeightLoader for Recorder<'_> {
    fn tensor(&mut self, spec: ParameterSpec) -> Result<Tensor<2>, Error> {
        let values = self.loader.tensor(spec)?;
        let parameter = Parameter::new(spec.name, spec.role, values.clone());
        self.parameters.push(parameter);
        Ok(values)
    }
}

/// Draws random parameters. It does so on the host, so that every device starts alike.
pub(super) struct Initialiser<'a> {
    pub key: Key,
    pub device: &'a Device,
    /// How many parameters have been drawn.
    pub drawn: u64,
}

impl WeightLoader for Initialiser<'_> {
    fn tensor(&mut self, spec: ParameterSpec) -> Result<Tensor<2>, Error> {
        let key = self.key.child(self.drawn);
        self.drawn += 1;
        let [rows, columns] = spec.dims;
        let keys = (0..rows * columns).map(|index| key.child(index as u64));
        let values: Vec<f32> = match spec.init {
            Init::Constant(value) => vec![value; rows * columns],
            Init::FanIn(inputs) => keys
                .map(|key| (2.0 * key.uniform() - 1.0) / (inputs as f32).sqrt())
                .collect(),
            Init::Normal(deviation) => keys.map(|key| key.normal() * deviation).collect(),
        };
        let data = TensorData::new(values, spec.dims);
        Ok(Tensor::from_data(data, self.device))
    }
}
