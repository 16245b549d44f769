//! Dropping the layers that a Transformer can best do without.
//!
//! One layer goes at a time: the one without which the loss on a few training pairs is lowest.

use rayon::prelude::*;

use crate::dataset::Example;
use crate::{Error, TextPair, TrainedLanguages, read};
use ops::ProductPrecision;
use shared::model::{Architecture, ForwardOptions, Parameters, TransformerConfig};
use shared::model_file::Header;

/// How many pairs the layers are judged on.
const PAIRS: usize = 48;
/// How the names of the two stacks' parameters start.
const STACKS: [&str; 2] = ["encoder", "decoder"];

#[derive(Debug, PartialEq)]
pub struct DroppedLayer {
    /// `encoder` or `decoder`.
    pub stack: &'static str,
    /// The layer's index in the model that the run starts from.
    pub index: usize,
}

/// Drops layers until neither stack has more than it has in `wanted`.
pub(super) fn drop_layers(
    header: &mut Header,
    parameters: &mut Parameters,
    wanted: &Architecture,
    task: TrainedLanguages,
    sample: &[TextPair],
) -> Result<Vec<DroppedLayer>, Error> {
    let (Architecture::Transformer(mut config), Architecture::Transformer(mut wanted)) =
        (header.architecture.clone(), wanted.clone())
    else {
        return Ok(Vec::new());
    };
    let mut dropped = Vec::new();
    for stack in STACKS {
        let mut left = Vec::from_iter(0..*layer_count(&mut config, stack));
        while left.len() > *layer_count(&mut wanted, stack) {
            *layer_count(&mut config, stack) -= 1;
            header.architecture = Architecture::Transformer(config.clone());
            let examples = examples(header, task, sample)?;
            let losses = (0..left.len()).into_par_iter().map(|layer| {
                let candidate = without_layer(parameters, stack, layer);
                Ok((loss(header, &candidate, &examples)?, layer))
            });
            let losses: Vec<_> = losses.collect::<Result<_, Error>>()?;
            let lowest = losses.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
            let (_, layer) = lowest.expect("a stack has a layer");
            *parameters = without_layer(parameters, stack, layer);
            let index = left.remove(layer);
            dropped.push(DroppedLayer { stack, index });
        }
    }
    Ok(dropped)
}

fn layer_count<'a>(config: &'a mut TransformerConfig, stack: &str) -> &'a mut usize {
    match stack {
        "encoder" => &mut config.encoder_layers,
        _ => &mut config.decoder_layers,
    }
}

/// Pairs from all over the sample, in each direction of the task.
fn examples(
    header: &Header,
    task: TrainedLanguages,
    sample: &[TextPair],
) -> Result<Vec<Example>, Error> {
    let preprocessor = header.preprocessor()?;
    let directions = task.directions_in(header)?;
    let mut examples = Vec::new();
    for [left, right] in sample.iter().step_by(sample.len().div_ceil(PAIRS).max(1)) {
        let ways = [[left.as_str(), right], [right, left]].into_iter();
        let encode = |(texts, direction)| Example::new(&preprocessor, texts, direction);
        examples.extend(ways.zip(&directions).filter_map(encode));
    }
    match examples.is_empty() {
        true => Err(crate::dataset::all_too_long()),
        false => Ok(examples),
    }
}

fn loss(header: &Header, parameters: &Parameters, examples: &[Example]) -> Result<f32, Error> {
    let sizes = header.vocabulary.sizes();
    let model = (header.architecture).build(sizes, parameters, ProductPrecision::F32)?;
    let pairs = Vec::from_iter(examples.iter().map(Example::as_pair));
    Ok(read(model.loss(&pairs, ForwardOptions::inference(), 0.0).nll)?[0])
}

/// The parameters without those of one layer. The layers after it move down.
fn without_layer(parameters: &Parameters, stack: &str, layer: usize) -> Parameters {
    let mut kept = parameters.clone();
    kept.0.retain_mut(|parameter| {
        let [own_stack, index, rest] = Vec::from_iter(parameter.name.splitn(3, '.'))[..] else {
            return true;
        };
        let Some(index) = index.parse::<usize>().ok().filter(|_| own_stack == stack) else {
            return true;
        };
        if index > layer {
            parameter.name = format!("{stack}.{}.{rest}", index - 1);
        }
        index != layer
    });
    kept
}
