//! The training pairs as token ids.

use std::ops::Range;

use rayon::prelude::*;

use super::augmentation::Augmenter;
use super::{Error, TextPair, require};
use shared::model::Pair;
use shared::model_file::{Direction, Header};
use text::{Lexicon, LexiconIndex, Preprocessor};

/// A pair with a longer side is not trained on.
pub const MAX_TOKENS: usize = 256;
/// Ids are held in 16 bits, which halves the memory of a large corpus.
pub(super) const MAX_VOCABULARY: usize = 1 << 16;

/// Where an example lies in a dataset. Its ids are the source's and then the target's.
struct ExamplePlace {
    block: u32,
    /// Where its ids start in the block.
    offset: u32,
    source_len: u16,
    target_len: u16,
    /// The decoder's first input.
    start: u32,
}

/// Examples in a row that have the same weight.
pub(super) struct WeightedRange {
    pub indices: Range<u32>,
    /// How many times an epoch holds each of them.
    pub weight: f64,
}

#[derive(Default)]
pub struct Dataset {
    /// The ids of many examples end to end. Blocks, unlike one list, are never copied to grow.
    blocks: Vec<Box<[u16]>>,
    /// The corpus's own examples, and then the augmented ones.
    examples: Vec<ExamplePlace>,
    parts: Vec<WeightedRange>,
    augmented: usize,
}

/// One pair in one direction, as the ids that a model takes.
#[derive(Debug, PartialEq)]
pub struct Example {
    pub source: Vec<u32>,
    pub target: Vec<u32>,
    pub start: u32,
}

impl Example {
    /// Nothing if a side has more than [`MAX_TOKENS`].
    pub(super) fn new(
        preprocessor: &Preprocessor,
        [source, target]: [&str; 2],
        direction: &Direction,
    ) -> Option<Self> {
        let ids = preprocessor.encode_pair(source, target, direction);
        (ids.source.len().max(ids.target.len()) <= MAX_TOKENS).then_some(Self {
            source: ids.source,
            target: ids.target,
            start: direction.start,
        })
    }

    pub fn as_pair(&self) -> Pair<'_> {
        Pair {
            source: &self.source,
            target: &self.target,
            start: self.start,
        }
    }
}

/// The error for a set in which [`Example::new`] takes no pair.
pub(super) fn all_too_long() -> Error {
    Error::Invalid(format!(
        "every pair has a side of more than {MAX_TOKENS} tokens: put one sentence on each line"
    ))
}

impl Dataset {
    /// Adds examples, each with its weight, as one block.
    pub(super) fn extend<'a>(&mut self, pairs: impl Iterator<Item = (&'a Example, f64)>) {
        let mut block = Vec::new();
        for (pair, weight) in pairs {
            let index = self.examples.len() as u32;
            match self.parts.last_mut().filter(|part| part.weight == weight) {
                Some(part) => part.indices.end += 1,
                None => self.parts.push(WeightedRange {
                    indices: index..index + 1,
                    weight,
                }),
            }
            self.examples.push(ExamplePlace {
                block: self.blocks.len() as u32,
                offset: block.len() as u32,
                source_len: pair.source.len() as u16,
                target_len: pair.target.len() as u16,
                start: pair.start,
            });
            block.extend(pair.source.iter().chain(&pair.target).map(|&id| id as u16));
        }
        self.blocks.push(block.into());
    }

    /// The number of examples: each pair in each direction, augmented ones included.
    pub fn example_count(&self) -> usize {
        self.examples.len()
    }

    /// How many of the examples augmentation made. They come last.
    pub fn augmented_count(&self) -> usize {
        self.augmented
    }

    pub(super) fn parts(&self) -> &[WeightedRange] {
        &self.parts
    }

    /// How many times an epoch holds each example.
    pub fn weights(&self) -> impl Iterator<Item = f64> {
        let parts = self.parts.iter();
        parts.flat_map(|part| part.indices.clone().map(|_| part.weight))
    }

    pub fn target_tokens(&self) -> usize {
        let lengths = self.examples.iter().map(|example| example.target_len);
        lengths.map(usize::from).sum()
    }

    pub(super) fn source_len(&self, index: u32) -> usize {
        self.examples[index as usize].source_len.into()
    }

    pub(super) fn target_len(&self, index: u32) -> usize {
        self.examples[index as usize].target_len.into()
    }

    /// An example's source and target.
    pub(super) fn ids(&self, index: u32) -> [&[u16]; 2] {
        let example = &self.examples[index as usize];
        let ids = &self.blocks[example.block as usize][example.offset as usize..];
        let (source, rest) = ids.split_at(example.source_len.into());
        [source, &rest[..example.target_len.into()]]
    }

    /// Every example's source and target.
    pub(super) fn all_ids(&self) -> impl Iterator<Item = [&[u16]; 2]> {
        (0..self.examples.len() as u32).map(|index| self.ids(index))
    }

    /// The examples with these indices.
    pub fn select(&self, indices: &[u32]) -> Vec<Example> {
        let widen = |ids: &[u16]| ids.iter().copied().map(u32::from).collect();
        let example = |&index: &u32| {
            let [source, target] = self.ids(index).map(widen);
            Example {
                source,
                target,
                start: self.examples[index as usize].start,
            }
        };
        indices.iter().map(example).collect()
    }
}

/// Tokenises a corpus chunk by chunk, on the current rayon pool, so that it is never all held as text.
pub struct DatasetBuilder<'a> {
    preprocessor: Preprocessor,
    /// The first reads a pair from left to right, and a second from right to left.
    directions: &'a [Direction],
    dataset: Dataset,
}

impl<'a> DatasetBuilder<'a> {
    pub fn new(header: &Header, directions: &'a [Direction]) -> Result<Self, Error> {
        let sizes = header.vocabulary.sizes();
        require!(
            sizes.source.max(sizes.target) <= MAX_VOCABULARY,
            "a vocabulary of {} is past the limit of {MAX_VOCABULARY} for training",
            header.vocabulary
        );
        Ok(Self {
            preprocessor: header.preprocessor()?,
            directions,
            dataset: Dataset::default(),
        })
    }

    /// A pair's example in each direction, unless one of them is too long.
    fn encode(&self, [left, right]: &TextPair) -> Option<Vec<Example>> {
        let ways = [[left.as_str(), right], [right, left]];
        let examples = ways.into_iter().zip(self.directions);
        examples
            .map(|(texts, direction)| Example::new(&self.preprocessor, texts, direction))
            .collect()
    }

    /// Adds the pairs that are short enough, and returns for each whether it was. Each comes with
    /// its weight in each direction.
    pub fn add(&mut self, pairs: &[(&TextPair, [f64; 2])]) -> Vec<bool> {
        let encoded = pairs.par_iter().map(|(pair, _)| self.encode(pair));
        let encoded: Vec<_> = encoded.collect();
        let mut weighted = Vec::new();
        for (examples, &(_, weights)) in encoded.iter().zip(pairs) {
            for (side, example) in examples.iter().flatten().enumerate() {
                // Examples of one weight must be neighbours to take turns in the epochs.
                let group = if weights[0] == weights[1] { 0 } else { side };
                weighted.push((group, example, weights[side]));
            }
        }
        weighted.retain(|&(_, _, weight)| weight > 0.0);
        weighted.sort_by_key(|&(group, ..)| group);
        let weighted = weighted.into_iter();
        (self.dataset).extend(weighted.map(|(_, example, weight)| (example, weight)));
        encoded.iter().map(Option::is_some).collect()
    }

    /// Checks that a validation or test set has a pair that a loss can be measured on.
    pub fn check_held_out(&self, pairs: &[TextPair]) -> Result<(), Error> {
        let usable = pairs.iter().find(|pair| self.encode(pair).is_some());
        usable.map(drop).ok_or_else(all_too_long)
    }

    /// Ends the corpus's own pairs. A model that copies placeholders also gets augmented pairs,
    /// made from `sample`. With `noise` above 0 any model gets those, and that many examples with
    /// noise for each of its own.
    pub fn finish(mut self, sample: &[TextPair], noise: f64) -> Result<Dataset, Error> {
        let own = self.dataset.example_count();
        if own == 0 {
            return Err(all_too_long());
        }
        let has_placeholders = self.preprocessor.has_placeholders();
        if has_placeholders || noise > 0.0 {
            let codes = [&self.directions[0].from, &self.directions[0].to];
            let languages = [0, 1].map(|side| match self.preprocessor.language(codes[side]) {
                Some(language) => language.clone(),
                None => LexiconIndex::new(&Lexicon::learn(sample.iter().map(|it| &*it[side]))),
            });
            let augmenter = Augmenter::new(sample, languages.each_ref(), has_placeholders);
            let extra = augmenter.extra_pairs();
            let count = (noise * (own / self.directions.len()) as f64) as usize;
            let mut noisy = Vec::new();
            for (side, direction) in self.directions.iter().enumerate() {
                let pairs = augmenter.noisy_pairs(count, side, direction);
                noisy.par_extend(pairs.par_iter().filter_map(|[source, target]| {
                    Example::new(&self.preprocessor, [source, target], direction)
                }));
            }
            self.add(&Vec::from_iter(extra.iter().map(|pair| (pair, [1.0; 2]))));
            self.dataset.extend(noisy.iter().map(|it| (it, 1.0)));
        }
        self.dataset.augmented = self.dataset.example_count() - own;
        Ok(self.dataset)
    }
}

/// The trainer's watch on memory sees only large allocations, so an example must not have its own.
#[test]
fn examples_share_a_block_and_come_back_whole() {
    let pairs = Vec::from_iter((1..100).map(|length| Example {
        source: (0..length).collect(),
        target: (length..100).map(|id| id * 600).collect(),
        start: length,
    }));
    let mut dataset = Dataset::default();
    dataset.extend(pairs[..60].iter().map(|pair| (pair, 1.0)));
    dataset.extend(pairs[60..].iter().map(|pair| (pair, 1.0)));
    assert_eq!(dataset.blocks.len(), 2);
    assert_eq!(dataset.select(&Vec::from_iter(0..99)), pairs);
}
