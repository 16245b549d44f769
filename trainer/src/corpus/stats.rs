//! One pass over the training pairs, which finds what is wrong with each. It keeps a few numbers
//! for every pair, and the text of only a sample.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use anyhow::{Result, anyhow};

use super::filter::{DropReason, Filter};
use super::formats::{CorpusFiles, NotParallel, RawPair};
use super::lengths::quantile;
use super::{CorpusEntry, TextPair, drift};

/// A side of more bytes than this is a paragraph or a page.
const MAX_BYTES: usize = 4_000;
/// One side may be this many times as long as the other, each measured against its language's median.
const MAX_RATIO: f32 = 3.0;
/// Added to a relative length, since short sentences vary most.
const SLACK: f32 = 0.15;

/// What is kept of every pair. The arrays are the source's and the target's.
pub struct PairStats {
    pub line: u32,
    pub characters: [u32; 2],
    normalized_hashes: [u64; 2],
}

/// What is kept of every input.
pub struct InputStats {
    /// The indices of its pairs.
    pub range: Range<usize>,
    /// About how it was read.
    pub warnings: Vec<String>,
    /// Whether a machine wrote one side.
    is_synthetic: bool,
}

/// The place from which the two sides of an input are out of step.
#[derive(Clone, Copy)]
pub struct Misalignment {
    pub line: u32,
    /// The number of lines by which the targets are late there. It is negative if they are early.
    pub offset: isize,
}

/// Pairs at even steps through the corpus, within a limit on memory. An input whose weight is below 1
/// gives that share of those.
#[derive(Default)]
pub struct Sample {
    /// Each with its index.
    pub pairs: Vec<(usize, TextPair)>,
    bytes: usize,
    max_bytes: usize,
    /// The step is two to this power.
    halvings: u32,
}

impl Sample {
    fn offer(&mut self, index: usize, sides: [&str; 2], weight: f64) {
        // The multiples of an irrational number spread evenly, whatever the step.
        let place = (index as f64 * std::f64::consts::SQRT_2).fract();
        if index.trailing_zeros() < self.halvings || place >= weight {
            return;
        }
        let bytes = |pair: &TextPair| 80 + pair[0].len() + pair[1].len();
        let pair = sides.map(str::to_owned);
        self.bytes += bytes(&pair);
        self.pairs.push((index, pair));
        if self.bytes > self.max_bytes {
            self.halvings += 1;
            self.pairs
                .retain(|(index, _)| index.trailing_zeros() >= self.halvings);
            self.bytes = self.pairs.iter().map(|(_, pair)| bytes(pair)).sum();
        }
    }

    /// The pairs whose indices are in `range`.
    pub fn within(&self, range: &Range<usize>) -> Vec<&TextPair> {
        let within = self.pairs.iter().filter(|(index, _)| range.contains(index));
        within.map(|(_, pair)| pair).collect()
    }
}

#[derive(Default)]
pub struct CorpusStats {
    pub pairs: Vec<PairStats>,
    pub inputs: Vec<InputStats>,
    pub filter: Filter,
    pub sample: Sample,
}

impl CorpusStats {
    /// `entries` has the corpus of each input.
    pub fn of(
        inputs: &[CorpusFiles],
        entries: &[&CorpusEntry],
        sample_bytes: usize,
    ) -> Result<Self> {
        let mut stats = Self::default();
        stats.sample.max_bytes = sample_bytes;
        let mut seen = HashSet::new();
        for (input, entry) in inputs.iter().zip(entries) {
            let start = stats.pairs.len();
            let outcome = input.for_each(|row| {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(row.sides);
                let [weight, reverse_weight] = entry.weights();
                stats.add(row, weight.max(reverse_weight), !seen.insert(hash));
                Ok(())
            });
            let range = start..stats.pairs.len();
            let warnings = outcome.map_err(|error| {
                match error
                    .is::<NotParallel>()
                    .then(|| stats.misalignment(&range))
                    .flatten()
                {
                    Some(Misalignment { line, .. }) => {
                        anyhow!("{error}. They drift apart at about line {line}")
                    }
                    None => error,
                }
            })?;
            for (index, [source, target]) in range.clone().zip(stats.log_lengths(&range)) {
                if (source - target).abs() > MAX_RATIO.ln()
                    && !stats.pairs[index].characters.contains(&0)
                {
                    stats.filter.mark(index, DropReason::Unequal);
                }
            }
            stats.inputs.push(InputStats {
                range,
                warnings,
                is_synthetic: entry.synthetic.is_some(),
            });
        }
        Ok(stats)
    }

    fn add(&mut self, row: RawPair, weight: f64, is_duplicate: bool) {
        let sides = row.sides;
        let hashes = sides.map(normalized_hash);
        let is_too_long = sides.iter().any(|side| side.len() > MAX_BYTES);
        let checks = [
            (DropReason::ExtraCells, row.has_extra_cells),
            (DropReason::Empty, sides.contains(&"")),
            (DropReason::TooLong, is_too_long),
            // A name or a number may well be its own translation.
            (
                DropReason::Untranslated,
                hashes[0] == hashes[1] && is_phrase(sides[0]),
            ),
            (DropReason::Duplicate, is_duplicate),
        ];
        self.filter.push(
            checks
                .into_iter()
                .filter_map(|(reason, applies)| applies.then_some(reason)),
        );
        if !is_too_long {
            self.sample.offer(self.pairs.len(), sides, weight);
        }
        self.pairs.push(PairStats {
            line: row.line as u32,
            characters: sides.map(|side| side.chars().count() as u32),
            normalized_hashes: hashes,
        });
    }

    /// The logarithms of the lengths of some pairs, relative to each side's median so that the
    /// script does not matter.
    pub fn log_lengths(&self, range: &Range<usize>) -> Vec<[f32; 2]> {
        let pairs = &self.pairs[range.clone()];
        let median = |side: usize| quantile(pairs.iter().map(|pair| pair.characters[side]), 0.5);
        let medians = [0, 1].map(|side| median(side).max(1) as f32);
        let log_length = |pair: &PairStats, side: usize| {
            (pair.characters[side] as f32 / medians[side] + SLACK).ln()
        };
        pairs
            .iter()
            .map(|pair| [0, 1].map(|side| log_length(pair, side)))
            .collect()
    }

    /// Where the pairs in `range` get out of step, if they do.
    pub fn misalignment(&self, range: &Range<usize>) -> Option<Misalignment> {
        let drift = drift::find(&self.log_lengths(range))?;
        Some(Misalignment {
            line: self.pairs[range.start + drift.index].line,
            offset: drift.offset,
        })
    }

    fn is_synthetic(&self, index: usize) -> bool {
        let mut synthetic = self.inputs.iter().filter(|input| input.is_synthetic);
        synthetic.any(|input| input.range.contains(&index))
    }

    /// Takes up to `count` pairs that would have been kept and are not synthetic, from all over the corpus.
    pub fn hold_out(&mut self, count: usize) -> Vec<TextPair> {
        let sample = self.sample.pairs.iter();
        let kept = Vec::from_iter(sample.filter(|&&(index, _)| {
            self.filter.reason(index).is_none() && !self.is_synthetic(index)
        }));
        let count = count.min(kept.len());
        let take = |number: usize| {
            let (index, pair) = kept[(2 * number + 1) * kept.len() / (2 * count)];
            self.filter.mark(*index, DropReason::HeldOut);
            pair.clone()
        };
        (0..count).map(take).collect()
    }

    /// Marks the pairs that share the text of `side` with `scored`, a validation or test set, whose
    /// score would otherwise reward memory.
    pub fn mark_overlap(&mut self, scored: &[TextPair], side: usize) {
        let hashes =
            HashSet::<u64>::from_iter(scored.iter().map(|pair| normalized_hash(&pair[side])));
        for (index, pair) in self.pairs.iter().enumerate() {
            let is_gone = [DropReason::HeldOut, DropReason::Empty]
                .iter()
                .any(|reason| self.filter.is_marked(index, *reason));
            if !is_gone && hashes.contains(&pair.normalized_hashes[side]) {
                self.filter.mark(index, DropReason::Overlap);
            }
        }
    }
}

/// Whether a text has several words, or several characters of a script that may lack spaces.
fn is_phrase(text: &str) -> bool {
    let mut words = text
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphabetic));
    words.nth(1).is_some()
        || text
            .chars()
            .filter(|character| character.len_utf8() > 2)
            .count()
            > 5
}

/// A hash (FNV-1a) of a text's letters and digits, whatever its case, spacing and punctuation.
pub fn normalized_hash(text: &str) -> u64 {
    let add =
        |hash: u64, character: char| (hash ^ u64::from(character)).wrapping_mul(0x100_0000_01b3);
    text.chars()
        .fold(0xcbf2_9ce4_8422_2325, |hash, character| match character {
            _ if character.is_ascii_alphanumeric() => add(hash, character.to_ascii_lowercase()),
            _ if character.is_ascii() || !character.is_alphanumeric() => hash,
            _ => character.to_lowercase().fold(hash, add),
        })
}
