//! Where two systems differ: in the terms of BLEU, in words and n-grams, by sentence length, and
//! segment by segment. The ranking of n-grams and the ranges are those of compare-mt (Neubig et
//! al. 2019).

mod ngrams;
mod parts;
mod wins;

use serde::{Deserialize, Serialize};

pub use ngrams::{FrequencyRange, NgramDifference};
pub use parts::Part;
pub use wins::{MarkedWord, Win};

use crate::{Bleu, BleuCounts, Metric, Segment};
use ngrams::NgramTable;
use wins::Wins;

/// The shortest reference of each range of lengths, in tokens.
const LENGTHS: [usize; 7] = [0, 10, 20, 30, 40, 50, 60];

/// How two systems differ. Each pair of values is the first system's and then the second's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Differences {
    pub bleu: [f64; 2],
    /// What each order's precision and the brevity penalty add to the second BLEU less the first.
    pub parts: Vec<Part>,
    /// The words that each system gets right more often than the other, the clearest first.
    pub right_words: [Vec<NgramDifference>; 2],
    /// The n-grams of two to four tokens that each system gets right more often.
    pub right_ngrams: [Vec<NgramDifference>; 2],
    /// The words and n-grams that each writes without a match more often than the other.
    pub surplus: [Vec<NgramDifference>; 2],
    /// Whether rare n-grams were forgotten to save memory, so that their counts may be low.
    pub has_forgotten: bool,
    pub by_frequency: Vec<FrequencyRange>,
    pub by_length: Vec<LengthRange>,
    /// The number of segments in which each system has the higher sentence BLEU.
    pub segments_won: [usize; 2],
    /// The segments that each wins by most.
    pub wins: [Vec<Win>; 2],
}

/// The segments whose first reference has a length within some range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LengthRange {
    /// The lengths in tokens, as in "10–19".
    pub lengths: String,
    pub segments: usize,
    pub bleu: [f64; 2],
}

/// Gathers the [`Differences`] between two systems of a corpus that arrives in pieces.
pub struct DifferenceFinder {
    bleu: Bleu,
    /// The index of the system that is compared with the first.
    second: usize,
    segments: usize,
    totals: [BleuCounts; 2],
    /// For each of [`LENGTHS`], its number of segments and their counts.
    by_length: [(usize, [BleuCounts; 2]); LENGTHS.len()],
    ngrams: NgramTable,
    wins: Wins,
}

impl DifferenceFinder {
    /// Compares the first system with the one that has the index `second`.
    pub fn new(bleu: Bleu, second: usize) -> Self {
        Self {
            bleu,
            second,
            segments: 0,
            totals: Default::default(),
            by_length: Default::default(),
            ngrams: NgramTable::default(),
            wins: Wins::default(),
        }
    }

    /// # Panics
    ///
    /// If a segment lacks the second system, or has no reference.
    pub fn add(&mut self, segments: &[Segment]) {
        let sentence_bleu = self.bleu.for_sentences();
        for segment in segments {
            self.segments += 1;
            let outputs = [segment.systems[0], segment.systems[self.second]];
            let texts = outputs.iter().chain(segment.references);
            let texts = Vec::from_iter(texts.map(|text| self.bleu.normalize(text)));
            let tokens = Vec::from_iter(texts.iter().map(|text| {
                let mut tokens = Vec::new();
                self.bleu.split(text, &mut tokens);
                tokens
            }));
            self.ngrams.add(&tokens);

            let counts = outputs.map(|output| self.bleu.count(output, segment.references));
            let (number, of_length) = &mut self.by_length[range_of(&LENGTHS, tokens[2].len())];
            *number += 1;
            for system in 0..2 {
                of_length[system] += &counts[system];
                self.totals[system] += &counts[system];
            }
            let scores = counts.each_ref().map(|counts| sentence_bleu.value(counts));
            (self.wins).add(self.segments, scores, outputs, segment.references[0]);
        }
    }

    /// The differences in all that has been added.
    pub fn differences(&self) -> Differences {
        let scores = self.totals.each_ref().map(|counts| self.bleu.score(counts));
        let ranges = self.by_length.iter().enumerate();
        let by_length = ranges.map(|(index, (segments, counts))| LengthRange {
            lengths: range_name(&LENGTHS, index),
            segments: *segments,
            bleu: counts.each_ref().map(|counts| self.bleu.value(counts)),
        });
        Differences {
            bleu: scores.each_ref().map(|it| it.score),
            parts: parts::of(&scores),
            right_words: self.ngrams.right_words(),
            right_ngrams: self.ngrams.right_ngrams(),
            surplus: self.ngrams.surplus(),
            has_forgotten: self.ngrams.has_forgotten(),
            by_frequency: self.ngrams.by_frequency(),
            by_length: by_length.filter(|it| it.segments > 0).collect(),
            segments_won: self.wins.counts,
            wins: self.wins.largest(),
        }
    }
}

impl Differences {
    /// Compares two whole systems, where `references[k][i]` is reference `k` of segment `i`.
    ///
    /// # Panics
    ///
    /// If there is no reference, or a text is shorter than the first system.
    pub fn between(bleu: Bleu, systems: [&[&str]; 2], references: &[Vec<&str>]) -> Self {
        let texts = systems
            .into_iter()
            .chain(references.iter().map(Vec::as_slice));
        let rows = (0..systems[0].len()).flat_map(|line| texts.clone().map(move |text| text[line]));
        let mut finder = DifferenceFinder::new(bleu, 1);
        finder.add(&Segment::from_rows(
            &Vec::from_iter(rows),
            2,
            references.len(),
        ));
        finder.differences()
    }
}

/// The index of the range that `value` is in, where `starts` has the least value of each.
fn range_of(starts: &[usize], value: usize) -> usize {
    starts.partition_point(|&start| start <= value) - 1
}

fn range_name(starts: &[usize], index: usize) -> String {
    let start = starts[index];
    match starts.get(index + 1) {
        None => format!("{start}+"),
        Some(&next) if next == start + 1 => start.to_string(),
        Some(next) => format!("{start}–{}", next - 1),
    }
}
