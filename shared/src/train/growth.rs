//! Starting a larger Transformer, or one with a new vocabulary, from a trained one.
//!
//! New layers and new feed-forward units start by adding nothing to the residual, so the grown
//! model computes what the old one did (Chen et al. 2016, "Net2Net"). A new token starts as the mean
//! of the old tokens that spell it.

use burn::tensor::{Device, Tensor, TensorData};

use super::{Error, read, require};
use crate::model::{Architecture, Parameter, Parameters, Role, Variant};
use crate::model_file::{Header, ModelFile};
use crate::random::Key;
use crate::text::Vocabulary;

/// The one vector that has a value for each token.
const OUTPUT_BIAS: &str = "output.bias";
/// The ends of the names of the matrices whose products are added to the residual.
const RESIDUAL_WRITERS: [&str; 2] = [".output.weight", ".contract.weight"];

/// Checks that a model of the architecture `new` can grow from `old`.
pub fn check_growth(old: &Header, new: &Architecture) -> Result<(), Error> {
    let (Architecture::Transformer(before), Architecture::Transformer(after)) =
        (&old.architecture, new)
    else {
        return Err(Error::Invalid("only a Transformer can grow".into()));
    };
    require!(
        [before, after].map(|config| config.variant) == [Variant::default(); 2]
            && matches!(old.vocabulary, Vocabulary::Subwords { .. }),
        "only a model of subwords that was trained by Bleuprint can grow"
    );
    require!(
        (after.width, after.heads) == (before.width, before.heads)
            && after.encoder_layers >= before.encoder_layers
            && after.decoder_layers >= before.decoder_layers
            && after.feed_forward >= before.feed_forward,
        "a model can gain layers and feed-forward units, and keeps its width and heads. It has: {}. The recipe has: {new}",
        old.architecture
    );
    Ok(())
}

/// The first parameters of the model that `new` describes. `key` draws those that `old` lacks.
pub(super) fn grow(old: &ModelFile, new: &Header, key: Key) -> Result<Parameters, Error> {
    check_growth(&old.header, &new.architecture)?;
    require!(
        old.header.directions == new.directions,
        "a model that grows keeps its directions: give the same from, to and both_ways as it had"
    );
    let spellings = new.vocabulary.spelt_in(&old.header.vocabulary)?;
    let spellings = spellings.ok_or_else(|| {
        Error::Invalid("a model that grows needs a vocabulary of subwords".into())
    })?;

    let device = Device::flex();
    let trained = old.trainable_parameters(&device)?;
    let sizes = new.vocabulary.sizes();
    let mut parameters = new.architecture.initialise(sizes, key, &device)?;
    for parameter in &mut parameters.0 {
        let dims = parameter.values.dims();
        let mut values = read(parameter.values.clone())?;
        let is_writer = |end: &&str| parameter.name.ends_with(end);
        if RESIDUAL_WRITERS.iter().any(is_writer) {
            values.fill(0.0);
        }
        match trained.0.iter().find(|it| it.name == parameter.name) {
            Some(old) if old.role == Role::Embedding || old.name == OUTPUT_BIAS => {
                fill_with_means(&mut values, old, &spellings)?
            }
            Some(old) => fill_corner(&mut values, dims[1], old)?,
            None => {}
        }
        parameter.values = Tensor::from_data(TensorData::new(values, dims), &device);
    }
    Ok(parameters)
}

/// Gives each token the mean of the values that `old` has for the tokens of its spelling.
fn fill_with_means(
    values: &mut [f32],
    old: &Parameter,
    spellings: &[Vec<u32>],
) -> Result<(), Error> {
    let old = read(old.values.clone())?;
    let width = values.len() / spellings.len();
    for (row, spelling) in values.chunks_mut(width).zip(spellings) {
        for (column, value) in row.iter_mut().enumerate() {
            let parts = spelling.iter().map(|&id| old[id as usize * width + column]);
            *value = parts.sum::<f32>() / spelling.len().max(1) as f32;
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ForwardOptions, Pair, TransformerConfig};
    use crate::ops::ProductPrecision;
    use crate::text::{Direction, SPECIALS, START, Side, Tokenizer};

    fn header(text: &str, layers: usize, feed_forward: usize) -> Header {
        let architecture = Architecture::Transformer(TransformerConfig {
            encoder_layers: layers,
            decoder_layers: layers,
            width: 8,
            feed_forward,
            heads: 2,
            variant: Variant::default(),
        });
        let vocabulary = Vocabulary::learn_subwords([text; 2].iter(), 400..=400, SPECIALS);
        let directions = vec![Direction::new("de", "en", START)];
        Header::new(architecture, vocabulary, Default::default(), directions)
    }

    fn random_model(header: Header) -> (ModelFile, Parameters) {
        let sizes = header.vocabulary.sizes();
        let architecture = &header.architecture;
        let parameters = architecture.initialise(sizes, Key::new(1), &Device::flex());
        let parameters = parameters.unwrap();
        let file = pollster::block_on(ModelFile::new(header, &parameters));
        (file.unwrap(), parameters)
    }

    fn ids(header: &Header, text: &str) -> Vec<u32> {
        let tokenizer = Tokenizer::new(&header.vocabulary).unwrap();
        tokenizer.encode(text, Side::Source)
    }

    #[test]
    fn a_deeper_and_wider_model_starts_with_the_same_loss() {
        let (old, trained) = random_model(header("Haus Tür", 1, 8));
        let new = header("Haus Tür", 3, 20);
        let grown = grow(&old, &new, Key::new(2)).unwrap();
        assert!(grown.count() > trained.count() + 1000);

        let loss = |header: &Header, parameters: &Parameters| {
            let sizes = header.vocabulary.sizes();
            let architecture = &header.architecture;
            let model = architecture.build(sizes, parameters, ProductPrecision::F32);
            let pair = Pair {
                source: &ids(header, "Haus Tür"),
                target: &ids(header, "Tür aus"),
                start: START,
            };
            let options = ForwardOptions::inference();
            read(model.unwrap().loss(&[pair], options, 0.0).nll).unwrap()[0]
        };
        let [before, after] = [loss(&old.header, &trained), loss(&new, &grown)];
        assert!((before - after).abs() < 1e-3, "{before} and {after}");
    }

    #[test]
    fn a_token_keeps_its_embedding_or_gets_the_mean_of_its_parts() {
        let (old, trained) = random_model(header("Haus Tür", 1, 8));
        let new = header("Abend Tür HausTür", 1, 8);
        let grown = grow(&old, &new, Key::new(2)).unwrap();
        let mean_embedding = |parameters: &Parameters, header: &Header, word: &str| {
            let table = read(parameters.0[0].values.clone()).unwrap();
            let mut ids = ids(header, word);
            ids.pop();
            let sum: f32 = ids.iter().map(|&id| table[8 * id as usize + 3]).sum();
            (sum / ids.len() as f32, ids.len())
        };
        for (word, is_new) in [("Tür", false), ("HausTür", true), ("Abend", true)] {
            let (before, parts) = mean_embedding(&trained, &old.header, word);
            assert_eq!(mean_embedding(&grown, &new, word), (before, 1));
            assert_eq!(parts > 1, is_new);
        }
    }

    #[test]
    fn a_model_cannot_shrink() {
        let error = check_growth(&header("a", 2, 8), &header("a", 1, 8).architecture);
        assert!(error.unwrap_err().to_string().contains("2+2 layers"));
    }
}
