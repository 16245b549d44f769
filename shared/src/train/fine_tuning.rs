//! Making a trained model ready to learn from a new corpus.

use std::collections::BTreeMap;

use burn::tensor::{Device, Tensor, TensorData};
use unicode_normalization::UnicodeNormalization;

use super::dataset::MAX_VOCABULARY;
use super::{Error, Task, TextPair, read};
use crate::model::{Parameters, Role};
use crate::model_file::{Header, ModelFile};
use crate::text::{Side, Tokenizer, UNKNOWN, Vocabulary};

/// A character that is rarer than this could not be learnt.
const MIN_OCCURRENCES: usize = 3;
/// How far a new token starts from the unknown one, towards the letter that it resembles.
const RESEMBLANCE: f32 = 0.25;

/// Where a fine-tuning run starts from.
pub struct StartingPoint {
    /// The directions that are trained come first in it.
    pub header: Header,
    pub parameters: Parameters,
    /// The characters that have been given a token.
    pub new_characters: Vec<char>,
}

impl StartingPoint {
    /// `sample` is of the corpus that `task` trains on.
    pub fn new(model: &ModelFile, task: Task, sample: &[TextPair]) -> Result<Self, Error> {
        let mut header = model.header.clone();
        let trained = task.directions_in(&header)?;
        header.directions.retain(|it| !trained.contains(it));
        header.directions.splice(0..0, trained);

        let tokenizer = Tokenizer::new(&header.vocabulary)?;
        let mut start = Self {
            header,
            parameters: model.trainable_parameters(&Device::flex())?,
            new_characters: Vec::new(),
        };
        if matches!(model.header.vocabulary, Vocabulary::Unigram { .. }) {
            let sizes = model.header.vocabulary.sizes();
            // A shortlist's ids end one short of a dataset's.
            let room = (MAX_VOCABULARY - 1).saturating_sub(sizes.source.max(sizes.target));
            start.new_characters = lacking_characters(&tokenizer, sample);
            start.new_characters.truncate(room);
            start.add_tokens(&tokenizer)?;
        }
        Ok(start)
    }

    /// `old` is of the vocabulary without them.
    fn add_tokens(&mut self, old: &Tokenizer) -> Result<(), Error> {
        let added = self.header.vocabulary.add_characters(&self.new_characters);
        for parameter in &mut self.parameters.0 {
            let side = match parameter.name.starts_with("source_embedding.") {
                true => Side::Source,
                false => Side::Target,
            };
            let characters = added[side as usize].iter();
            let similar = Vec::from_iter(characters.map(|&it| similar_token(old, it, side)));
            let values = parameter.values.clone();
            if parameter.role == Role::Embedding {
                parameter.values = with_new_rows(values, &similar)?;
            } else if parameter.name == "output.bias" {
                let column = with_new_rows(values.reshape([-1, 1]), &similar)?;
                parameter.values = column.reshape([1, -1]);
            }
        }
        Ok(())
    }
}

/// The characters that the corpus needs and the vocabulary cannot spell, commonest first. Symbols
/// that a translation only copies are left out, as they are carried over without a token.
fn lacking_characters(tokenizer: &Tokenizer, sample: &[TextPair]) -> Vec<char> {
    let mut counts = [BTreeMap::<char, usize>::new(), BTreeMap::new()];
    for pair in sample {
        let [source, target] = pair.each_ref().map(|text| String::from_iter(text.nfkc()));
        let is_written = |&it: &char| it.is_alphabetic() || !source.contains(it);
        for letter in source.chars().filter(|it| it.is_alphabetic()) {
            *counts[0].entry(letter).or_default() += 1;
        }
        for character in target.chars().filter(is_written) {
            *counts[1].entry(character).or_default() += 1;
        }
    }
    let mut lacking = BTreeMap::<char, usize>::new();
    for (side, counts) in [Side::Source, Side::Target].into_iter().zip(counts) {
        for (character, count) in counts {
            if !character.is_control() && !tokenizer.has_tokens_for(&character.to_string(), side) {
                *lacking.entry(character).or_default() += count;
            }
        }
    }
    let mut characters = Vec::from_iter(lacking.keys().copied());
    characters.retain(|character| lacking[character] >= MIN_OCCURRENCES);
    characters.sort_by_key(|character| std::cmp::Reverse(lacking[character]));
    characters
}

/// The token of a character's lower case, or else of its base letter.
fn similar_token(tokenizer: &Tokenizer, character: char, side: Side) -> Option<u32> {
    let mut similar = character.to_lowercase().chain(character.nfd().take(1));
    similar.find_map(|similar| {
        // The last token is the end of the sentence.
        let ids = tokenizer.encode(&similar.to_string(), side);
        ids.into_iter().nth_back(1).filter(|&id| id != UNKNOWN)
    })
}

/// `table` with a row for each new token. The model has so far read and written the unknown token in
/// its place. A row between that and a `similar` one cannot outscore both, so it spoils nothing.
fn with_new_rows(table: Tensor<2>, similar: &[Option<u32>]) -> Result<Tensor<2>, Error> {
    let [rows, width] = table.dims();
    let mut values = read(table)?;
    for similar in similar {
        for column in 0..width {
            let at = |id: u32| values[id as usize * width + column];
            let [unknown, similar] = [UNKNOWN, similar.unwrap_or(UNKNOWN)].map(at);
            values.push(unknown + RESEMBLANCE * (similar - unknown));
        }
    }
    let data = TensorData::new(values, [rows + similar.len(), width]);
    Ok(Tensor::from_data(data, &Device::flex()))
}
