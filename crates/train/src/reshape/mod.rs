//! Making a trained model ready to learn from a new corpus, perhaps in a new shape.
//!
//! [`tokens`] settles the new vocabulary and directions, and [`layers`] which layers stay. Every
//! parameter of the new model then starts from the old one's. A token starts as the mean of the old
//! tokens that spell it. New layers and feed-forward units start by adding nothing to the residual,
//! so a model that only grows computes what it did before (Chen et al. 2016, "Net2Net").

mod layers;
#[cfg(test)]
mod tests;
mod tokens;

use burn::tensor::{Device, Tensor, TensorData};

use super::config::{RandomStream, TrainingConfig};
use super::setup::VocabularyConfig;
use super::{Error, TextPair, TrainedLanguages, read, require};
pub use layers::DroppedLayer;
use ops::random::Key;
use shared::model::{Architecture, Normalisation, Parameter, ParameterRole, Parameters};
use shared::model_file::{Header, ModelFile};
use text::{PairSide, START, Vocabulary};

/// The name of the only vector that has a value for each token.
const OUTPUT_BIAS: &str = "output.bias";
/// The embeddings whose rows are the source's tokens. All others have the target's.
const SOURCE_EMBEDDINGS: [&str; 2] = ["source_embedding.weight", "encoder.embedding.weight"];
/// The ends of the names of the matrices whose products are added to the residual.
const RESIDUAL_WRITERS: [&str; 2] = [".output.weight", ".contract.weight"];

/// The shape that a trained model is to be given.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub architecture: &'a Architecture,
    pub vocabulary: VocabularyChange<'a>,
}

#[derive(Clone, Copy)]
pub enum VocabularyChange<'a> {
    /// The model's own vocabulary stays. An imported one gains the characters that it lacks and
    /// `add_tokens` more tokens, and then loses all but the `keep_tokens` commonest.
    Adapt {
        add_tokens: usize,
        keep_tokens: Option<usize>,
    },
    /// A new vocabulary and new lexicons are learnt from the corpus.
    Relearn(&'a VocabularyConfig),
}

impl Shape<'_> {
    /// Checks that the model `old` can be given this shape.
    pub fn check(&self, old: &Header) -> Result<(), Error> {
        match self.vocabulary {
            VocabularyChange::Relearn(config) => require!(
                matches!(old.vocabulary, Vocabulary::Subwords { .. })
                    && matches!(config, VocabularyConfig::Subwords { .. }),
                "grow learns a new vocabulary of subwords, for a model of subwords that was trained by Bleuprint. For an imported model, use [reshape]"
            ),
            VocabularyChange::Adapt {
                add_tokens,
                keep_tokens,
            } => require!(
                matches!(old.vocabulary, Vocabulary::Unigram { .. })
                    || (add_tokens == 0 && keep_tokens.is_none()),
                "add_tokens and keep_tokens are for an imported model. One that was trained by Bleuprint gets a new vocabulary with grow"
            ),
        }
        if *self.architecture == old.architecture {
            return Ok(());
        }
        let (Architecture::Transformer(before), Architecture::Transformer(after)) =
            (&old.architecture, self.architecture)
        else {
            return Err(Error::Invalid(
                "only a Transformer's layers can be reshaped".into(),
            ));
        };
        after.check()?;
        require!(
            (after.width, after.heads, after.variant)
                == (before.width, before.heads, before.variant)
                && after.feed_forward >= before.feed_forward,
            "a model can gain or lose layers and gain feed-forward units, and keeps its width and heads. It has: {}. The recipe has: {}",
            old.architecture,
            self.architecture
        );
        require!(
            before.variant.norm != Normalisation::After
                || (after.encoder_layers <= before.encoder_layers
                    && after.decoder_layers <= before.decoder_layers),
            "a post-norm model cannot gain layers, as a new one would change what it computes"
        );
        Ok(())
    }
}

/// Where a run that has a trained model starts from.
pub struct StartingPoint {
    /// The directions that are trained come first in it.
    pub header: Header,
    pub parameters: Parameters,
    pub dropped_layers: Vec<DroppedLayer>,
}

impl StartingPoint {
    /// `sample` holds pairs of the corpus that `task` trains on.
    pub fn new(
        model: &ModelFile,
        shape: Shape,
        task: TrainedLanguages,
        sample: &[TextPair],
        config: &TrainingConfig,
    ) -> Result<Self, Error> {
        let old = &model.header;
        shape.check(old)?;
        let mut header = tokens::new_header(old, shape.vocabulary, task, sample)?;
        let mut parameters = model.trainable_parameters(&Device::flex())?;
        for parameter in &mut parameters.0 {
            if parameter.role == ParameterRole::Embedding || parameter.name == OUTPUT_BIAS {
                respell(parameter, old, &header)?;
            }
        }
        let mut start = Self {
            dropped_layers: layers::drop_layers(
                &mut header,
                &mut parameters,
                shape.architecture,
                task,
                sample,
            )?,
            header,
            parameters,
        };
        if start.header.architecture != *shape.architecture {
            start.grow(shape.architecture, config.key(RandomStream::Parameters))?;
        }
        Ok(start)
    }

    /// Adds the layers and units that `architecture` has more of. `key` draws their weights.
    fn grow(&mut self, architecture: &Architecture, key: Key) -> Result<(), Error> {
        let sizes = self.header.vocabulary.sizes();
        let mut grown = architecture.initialise(sizes, key, &Device::flex())?;
        for parameter in &mut grown.0 {
            let dims = parameter.values.dims();
            let mut values = read(parameter.values.clone())?;
            let is_writer = |end: &&str| parameter.name.ends_with(end);
            if RESIDUAL_WRITERS.iter().any(is_writer) {
                values.fill(0.0);
            }
            if let Some(old) = self
                .parameters
                .0
                .iter()
                .find(|it| it.name == parameter.name)
            {
                fill_corner(&mut values, dims[1], old)?;
            }
            parameter.values = tensor(values, dims);
        }
        self.header.architecture = architecture.clone();
        self.parameters = grown;
        Ok(())
    }
}

fn tensor(values: Vec<f32>, dims: [usize; 2]) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values, dims), &Device::flex())
}

/// Turns a parameter with values for each of `old`'s tokens into one for each of `new`'s.
fn respell(parameter: &mut Parameter, old: &Header, new: &Header) -> Result<(), Error> {
    let side = match SOURCE_EMBEDDINGS.contains(&parameter.name.as_str()) {
        true => PairSide::Source,
        false => PairSide::Target,
    };
    let is_bias = parameter.name == OUTPUT_BIAS;
    let width = if is_bias {
        1
    } else {
        parameter.values.dims()[1]
    };
    let table = read(parameter.values.clone())?;
    // A prefix has the source's ids, which a table for the target alone may lack.
    let is_in_table = |id: &u32| (*id as usize) < table.len() / width;
    let special = |id| match tokens::direction_token_in(old, new, id) {
        Some(spelling) if !is_bias && spelling.iter().all(is_in_table) => spelling,
        _ if id < old.vocabulary.reserved() => vec![id],
        // A new special token is as unlikely to be written as the start token is.
        _ => vec![START],
    };
    let mut spellings = Vec::from_iter((0..new.vocabulary.reserved()).map(special));
    spellings.extend(new.vocabulary.spelt_in(&old.vocabulary, side)?);

    let mut values = Vec::with_capacity(spellings.len() * width);
    for spelling in &spellings {
        values.extend((0..width).map(|column| {
            let parts = spelling
                .iter()
                .map(|&id| table[id as usize * width + column]);
            parts.sum::<f32>() / spelling.len().max(1) as f32
        }));
    }
    let count = spellings.len();
    parameter.values = tensor(values, if is_bias { [1, count] } else { [count, width] });
    Ok(())
}

/// Copies `old` into the first rows and columns of a matrix that has this many `columns`.
fn fill_corner(values: &mut [f32], columns: usize, old: &Parameter) -> Result<(), Error> {
    let [_, old_columns] = old.values.dims();
    let old = read(old.values.clone())?;
    for (row, old_row) in values.chunks_mut(columns).zip(old.chunks(old_columns)) {
        row[..old_columns].copy_from_slice(old_row);
    }
    Ok(())
}
