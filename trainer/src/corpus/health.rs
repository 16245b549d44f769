//! One pass over the training pairs, which finds what is wrong with each. It keeps a few numbers
//! for every pair, and the text of only a sample.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::formats::aligned::NotParallel;
use super::{Input, Row, TextPair, drift};

/// A side of more bytes than this is a paragraph or a page.
const MAX_BYTES: usize = 4_000;
/// One side may be this many times as long as the other, each measured against its language's median.
const MAX_RATIO: f32 = 3.0;
/// Added to a relative length, since short sentences vary most.
const SLACK: f32 = 0.15;
/// The most memory that the sample takes.
const SAMPLE_BYTES: usize = 48 << 20;

/// Why a pair is not trained on. Of several, the first is the one that is reported.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    #[value(skip)]
    HeldOut,
    #[value(skip)]
    ExtraCells,
    #[value(skip)]
    Empty,
    #[value(skip)]
    TooLong,
    Untranslated,
    Unequal,
    Overlap,
    Duplicate,
}

impl Fault {
    pub const ALL: [Self; 8] = [
        Self::HeldOut,
        Self::ExtraCells,
        Self::Empty,
        Self::TooLong,
        Self::Untranslated,
        Self::Unequal,
        Self::Overlap,
        Self::Duplicate,
    ];

    /// Whether a model could learn from such a pair all the same.
    pub fn can_be_kept(self) -> bool {
        self >= Self::Untranslated
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// The faults of every pair, and which of them cost a pair its place.
#[derive(Default)]
pub struct Verdicts {
    faults: Vec<u8>,
    dropping: u8,
}

impl Verdicts {
    pub fn len(&self) -> usize {
        self.faults.len()
    }

    /// Why the pair at `index` is dropped, if it is.
    pub fn reason(&self, index: usize) -> Option<Fault> {
        Fault::ALL
            .get((self.faults[index] & self.dropping).trailing_zeros() as usize)
            .copied()
    }

    pub fn kept(&self) -> usize {
        (0..self.len())
            .filter(|&index| self.reason(index).is_none())
            .count()
    }

    /// The pairs that have `fault`, whatever else they have.
    pub fn having(&self, fault: Fault) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&index| self.faults[index] & fault.bit() != 0)
    }

    pub fn drops(&self, fault: Fault) -> bool {
        self.dropping & fault.bit() != 0
    }

    /// Drops every fault but those in `keep`. One that most pairs have is taken to be meant.
    pub fn decide(&mut self, keep: &[Fault]) {
        let is_kept = |fault: &Fault| {
            fault.can_be_kept()
                && (keep.contains(fault) || 2 * self.having(*fault).count() > self.len())
        };
        self.dropping = Fault::ALL
            .into_iter()
            .filter(|fault| !is_kept(fault))
            .map(Fault::bit)
            .sum();
    }
}

pub struct Entry {
    pub line: u32,
    pub characters: [u32; 2],
    wordings: [u64; 2],
}

#[derive(Default)]
pub struct Survey {
    pub entries: Vec<Entry>,
    /// For each input, where its entries end.
    pub ends: Vec<usize>,
    pub verdicts: Verdicts,
    /// Pairs at even steps through the corpus, with their indices.
    pub sample: Vec<(usize, TextPair)>,
    sample_bytes: usize,
    /// The step is two to this power.
    thinnings: u32,
}

impl Survey {
    pub fn of(inputs: &[Input]) -> Result<Self> {
        let (mut survey, mut seen) = (Self::default(), HashSet::new());
        for (index, input) in inputs.iter().enumerate() {
            let outcome = input.for_each(|row| {
                let is_new =
                    seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(row.sides));
                survey.add(row, is_new);
                Ok(())
            });
            survey.ends.push(survey.entries.len());
            if let Err(error) = outcome {
                return Err(
                    match error
                        .is::<NotParallel>()
                        .then(|| survey.drift(index))
                        .flatten()
                    {
                        Some((line, _)) => {
                            anyhow::anyhow!("{error}. They drift apart at about line {line}")
                        }
                        None => error,
                    },
                );
            }
            let range = survey.range(index);
            for (at, [source, target]) in range.zip(survey.log_lengths(index)) {
                if (source - target).abs() > MAX_RATIO.ln()
                    && !survey.entries[at].characters.contains(&0)
                {
                    survey.verdicts.faults[at] |= Fault::Unequal.bit();
                }
            }
        }
        Ok(survey)
    }

    fn add(&mut self, row: Row, is_new: bool) {
        let (sides, wordings) = (row.sides, row.sides.map(wording));
        // A name or a number may well be its own translation.
        let is_phrase = || {
            sides[0]
                .split_whitespace()
                .filter(|word| word.contains(char::is_alphabetic))
                .nth(1)
                .is_some()
        };
        let is_too_long = sides.iter().any(|side| side.len() > MAX_BYTES);
        let faults = [
            (Fault::ExtraCells, row.has_extra_cells),
            (Fault::Empty, sides.contains(&"")),
            (Fault::TooLong, is_too_long),
            (
                Fault::Untranslated,
                wordings[0] == wordings[1]
                    && (is_phrase()
                        || sides[0]
                            .chars()
                            .filter(|character| character.len_utf8() > 2)
                            .count()
                            > 5),
            ),
            (Fault::Duplicate, !is_new),
        ];
        let index = self.entries.len();
        self.verdicts.faults.push(
            faults
                .iter()
                .filter(|(_, has)| *has)
                .map(|(fault, _)| fault.bit())
                .sum(),
        );
        self.entries.push(Entry {
            line: row.line as u32,
            characters: sides.map(|side| side.chars().count() as u32),
            wordings,
        });

        if index.trailing_zeros() >= self.thinnings && !is_too_long {
            let bytes = |pair: &TextPair| 80 + pair[0].len() + pair[1].len();
            let pair = sides.map(str::to_owned);
            self.sample_bytes += bytes(&pair);
            self.sample.push((index, pair));
            if self.sample_bytes > SAMPLE_BYTES {
                self.thinnings += 1;
                self.sample
                    .retain(|(index, _)| index.trailing_zeros() >= self.thinnings);
                self.sample_bytes = self.sample.iter().map(|(_, pair)| bytes(pair)).sum();
            }
        }
    }

    /// The indices of an input's pairs.
    pub fn range(&self, input: usize) -> std::ops::Range<usize> {
        input.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[input]
    }

    /// Relative to each side's median, so that the script does not matter.
    fn log_lengths(&self, input: usize) -> Vec<[f32; 2]> {
        let entries = &self.entries[self.range(input)];
        let medians = [0, 1].map(|side| quantile(entries, side, 0.5).max(1) as f32);
        let log_length = |entry: &Entry, side: usize| {
            (entry.characters[side] as f32 / medians[side] + SLACK).ln()
        };
        entries
            .iter()
            .map(|entry| [0, 1].map(|side| log_length(entry, side)))
            .collect()
    }

    /// The line from which an input is out of step, and by how many its targets are late there.
    pub fn drift(&self, input: usize) -> Option<(u32, isize)> {
        let drift = drift::find(&self.log_lengths(input))?;
        Some((
            self.entries[self.range(input)][drift.index].line,
            drift.offset,
        ))
    }

    /// Takes up to `count` sound pairs from all over the corpus.
    pub fn hold_out(&mut self, count: usize) -> Vec<TextPair> {
        let sound = Vec::from_iter(
            self.sample
                .iter()
                .filter(|(index, _)| self.verdicts.reason(*index).is_none()),
        );
        let count = count.min(sound.len());
        let taken = (0..count).map(|number| sound[(2 * number + 1) * sound.len() / (2 * count)]);
        taken
            .map(|(index, pair)| {
                self.verdicts.faults[*index] |= Fault::HeldOut.bit();
                pair.clone()
            })
            .collect()
    }

    /// Marks the pairs that share one of their first `sides` with `unseen`, pairs that are scored
    /// and would otherwise reward memory.
    pub fn mark_overlap(&mut self, unseen: &[TextPair], sides: usize) {
        for side in 0..sides {
            let wordings =
                HashSet::<u64>::from_iter(unseen.iter().map(|pair| wording(&pair[side])));
            for (entry, faults) in self.entries.iter().zip(&mut self.verdicts.faults) {
                if *faults & (Fault::HeldOut.bit() | Fault::Empty.bit()) == 0
                    && wordings.contains(&entry.wordings[side])
                {
                    *faults |= Fault::Overlap.bit();
                }
            }
        }
    }
}

/// The length in characters that this share of a side's sentences do not pass, empty ones aside.
pub fn quantile(entries: &[Entry], side: usize, share: f64) -> u32 {
    let mut lengths = Vec::from_iter(
        entries
            .iter()
            .map(|entry| entry.characters[side])
            .filter(|&length| length > 0),
    );
    match lengths.len() {
        0 => 0,
        count => {
            *lengths
                .select_nth_unstable(((count - 1) as f64 * share) as usize)
                .1
        }
    }
}

/// A hash (FNV-1a) of a text's letters and digits, whatever its case, spacing and punctuation.
pub fn wording(text: &str) -> u64 {
    let add =
        |hash: u64, character: char| (hash ^ u64::from(character)).wrapping_mul(0x100_0000_01b3);
    text.chars()
        .fold(0xcbf2_9ce4_8422_2325, |hash, character| match character {
            _ if character.is_ascii_alphanumeric() => add(hash, character.to_ascii_lowercase()),
            _ if character.is_ascii() || !character.is_alphanumeric() => hash,
            _ => character.to_lowercase().fold(hash, add),
        })
}
