//! An exponential moving average (EMA) of the weights, which translates better than the last ones.

use burn::tensor::Device;
use rayon::prelude::*;

use super::Error;
use super::optimizer::{saved_tensor, tensor_to_save};
use shared::model::{Parameter, Parameters};
use shared::model_file::ModelFile;

/// A checkpoint holds a parameter's average under its name with this added.
const SUFFIX: &str = ".mean";
/// How many updates of the span are averaged. Ten are as good as all, and spare most of the work.
const SAMPLES_PER_SPAN: u64 = 10;
/// The span is at most this fraction of the updates so far, as early weights are far from later ones.
const MAX_SHARE_OF_RUN: u64 = 5;

/// Holds nothing before the first update, or in a run that keeps no average.
#[derive(Clone, Default)]
pub struct Ema(Option<Parameters>);

impl Ema {
    pub fn load(parameters: &Parameters, checkpoint: &ModelFile) -> Result<Self, Error> {
        let saved = |parameter: &Parameter| {
            Ok(Parameter {
                values: saved_tensor(checkpoint, parameter, SUFFIX)?,
                ..parameter.clone()
            })
        };
        if saved(&parameters.0[0]).is_err() {
            return Ok(Self(None));
        }
        let averages = parameters.0.iter().map(saved);
        Ok(Self(Some(Parameters(
            averages.collect::<Result<_, Error>>()?,
        ))))
    }

    /// The averages, named for a checkpoint.
    pub fn save(&self) -> impl Iterator<Item = Parameter> {
        let averages = self.0.iter().flat_map(|averages| &averages.0);
        averages.map(|average| tensor_to_save(average, SUFFIX, &average.values))
    }

    pub fn move_to(&mut self, device: &Device) {
        self.0 = self.0.as_ref().map(|averages| averages.to_device(device));
    }

    pub fn parameters(&self) -> Option<&Parameters> {
        self.0.as_ref()
    }

    /// Moves the average towards `parameters`, so that it looks back over about `span` updates.
    pub fn update(&mut self, parameters: &Parameters, update: u64, span: u64) {
        let span = span.min(1 + update / MAX_SHARE_OF_RUN);
        let interval = (span / SAMPLES_PER_SPAN).max(1);
        if span == 0 || !update.is_multiple_of(interval) {
            return;
        }
        let weight = interval as f32 / span as f32;
        let averages = self.0.get_or_insert_with(|| parameters.clone());
        let pairs = (&mut averages.0, &parameters.0).into_par_iter();
        pairs
            .filter(|(_, parameter)| parameter.trainable)
            .for_each(|(average, parameter)| {
                let newest = parameter.values.clone() * weight;
                average.values.inplace(|old| old * (1.0 - weight) + newest);
            });
    }
}
