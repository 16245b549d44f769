//! A model's parameters, as a flat list of named tensors.

use burn::tensor::Tensor;

/// What a parameter is for, which decides how it is optimised and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterRole {
    /// A matrix with a row for each token: an embedding table, an output layer, or both.
    Embedding,
    /// Any other matrix. It maps activations to activations.
    Hidden,
    /// A bias or a gain, `[1, length]`. It is neither decayed nor quantised.
    Vector,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub role: ParameterRole,
    /// False for a frozen parameter, which gets no gradient.
    pub trainable: bool,
    pub values: Tensor<2>,
}

impl Parameter {
    /// A trainable parameter.
    pub fn new(name: impl Into<String>, role: ParameterRole, values: Tensor<2>) -> Self {
        Self {
            name: name.into(),
            role,
            trainable: true,
            values,
        }
    }
}

#[derive(Clone)]
pub struct Parameters(pub Vec<Parameter>);

impl Parameters {
    /// The number of values in all the parameters.
    pub fn count(&self) -> usize {
        self.0
            .iter()
            .map(|parameter| parameter.values.shape().num_elements())
            .sum()
    }

    /// The parameters on `device`. If they are there already, no values are copied.
    #[cfg(any(test, feature = "train"))]
    pub fn to_device(&self, device: &burn::tensor::Device) -> Self {
        let tensors = self.0.iter().map(|parameter| parameter.values.clone());
        self.with_values(ops::copy_to_device(tensors.collect(), device))
    }

    /// A replica whose trainable parameters collect gradients. It has a graph of its own, so that
    /// replicas share no lock.
    #[cfg(any(test, feature = "train"))]
    pub fn fork(&self) -> Self {
        let tracked = |it: &Parameter| it.values.clone().autodiff().set_require_grad(it.trainable);
        self.with_values(self.0.iter().map(tracked))
    }

    #[cfg(any(test, feature = "train"))]
    fn with_values(&self, values: impl IntoIterator<Item = Tensor<2>>) -> Self {
        let replace = |(parameter, values): (&Parameter, _)| Parameter {
            values,
            ..parameter.clone()
        };
        Self(self.0.iter().zip(values).map(replace).collect())
    }
}
