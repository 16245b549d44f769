//! How often each of two systems gets each word and n-gram right, and writes it in vain.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{range_name, range_of};

const MAX_ORDER: usize = 4;
/// How many n-grams each ranking has.
const LISTED: usize = 50;
/// When this many n-grams of several tokens are held, the rarest are forgotten.
const CAPACITY: usize = 3_000_000;
/// The least frequency in the first reference of each range of words.
const FREQUENCIES: [usize; 8] = [1, 2, 3, 4, 5, 10, 100, 1000];

/// The numbers of an n-gram's words, from 1, and then zeros.
type Ngram = [u32; MAX_ORDER];

/// An n-gram that one system has more of than the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NgramDifference {
    pub text: String,
    pub counts: [u32; 2],
}

/// The words that the first reference has a certain number of times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrequencyRange {
    /// The range of counts, as in "5–9".
    pub frequencies: String,
    /// How often the reference has those words in all.
    pub words: u64,
    /// The harmonic mean of the precision and the recall of those words, in per cent.
    pub f_measure: [f64; 2],
}

#[derive(Clone, Copy, Default)]
struct NgramOutcomes {
    right: [u32; 2],
    surplus: [u32; 2],
}

#[derive(Clone, Copy, Default)]
struct WordMatches {
    in_reference: u64,
    written: [u64; 2],
    /// Each system's matches with the first reference alone, so that the recall is at most 1.
    matched: [u64; 2],
}

#[derive(Default)]
pub(super) struct NgramTable {
    numbers: FxHashMap<Box<str>, u32>,
    /// The words and their counts. Word number `n` is at index `n - 1`.
    words: Vec<(Box<str>, WordMatches)>,
    ngrams: FxHashMap<Ngram, NgramOutcomes>,
    /// An n-gram of several tokens that was seen no more often than this may have been forgotten.
    forgotten_up_to: u32,
}

impl NgramTable {
    /// Adds one segment: the tokens of both systems, and then of each reference.
    pub fn add(&mut self, texts: &[Vec<&str>]) {
        // Each n-gram with the index of a text, once for each time that the text has it.
        let mut found = Vec::<(Ngram, usize)>::new();
        for (index, tokens) in texts.iter().enumerate() {
            let numbers = Vec::from_iter(tokens.iter().map(|token| self.number(token)));
            for start in 0..numbers.len() {
                let mut ngram = Ngram::default();
                for (place, &number) in numbers[start..].iter().take(MAX_ORDER).enumerate() {
                    ngram[place] = number;
                    found.push((ngram, index));
                }
            }
        }
        found.sort_unstable();
        let mut counts = vec![0; texts.len()];
        for same in found.chunk_by(|a, b| a.0 == b.0) {
            counts.fill(0);
            same.iter().for_each(|&(_, text)| counts[text] += 1);
            self.count(same[0].0, [counts[0], counts[1]], &counts[2..]);
        }
        while self.ngrams.len() >= CAPACITY + self.words.len() {
            self.forgotten_up_to += 1;
            let seen = |it: &NgramOutcomes| it.right.iter().chain(&it.surplus).sum::<u32>();
            (self.ngrams).retain(|ngram, it| ngram[1] == 0 || seen(it) > self.forgotten_up_to);
        }
    }

    fn number(&mut self, word: &str) -> u32 {
        self.numbers.get(word).copied().unwrap_or_else(|| {
            self.words.push((word.into(), WordMatches::default()));
            self.numbers.insert(word.into(), self.words.len() as u32);
            self.words.len() as u32
        })
    }

    fn count(&mut self, ngram: Ngram, written: [u32; 2], in_references: &[u32]) {
        if ngram[1] == 0 {
            let word = &mut self.words[ngram[0] as usize - 1].1;
            word.in_reference += u64::from(in_references[0]);
            for (system, written) in written.into_iter().enumerate() {
                word.written[system] += u64::from(written);
                word.matched[system] += u64::from(written.min(in_references[0]));
            }
        }
        if written != [0, 0] {
            let allowed = in_references.iter().copied().max().unwrap_or(0);
            let counts = self.ngrams.entry(ngram).or_default();
            for (system, written) in written.into_iter().enumerate() {
                counts.right[system] += written.min(allowed);
                counts.surplus[system] += written.saturating_sub(allowed);
            }
        }
    }

    pub fn has_forgotten(&self) -> bool {
        self.forgotten_up_to > 0
    }

    pub fn right_words(&self) -> [Vec<NgramDifference>; 2] {
        self.rank(|ngram, counts| (ngram[1] == 0).then_some(counts.right))
    }

    pub fn right_ngrams(&self) -> [Vec<NgramDifference>; 2] {
        self.rank(|ngram, counts| (ngram[1] != 0).then_some(counts.right))
    }

    pub fn surplus(&self) -> [Vec<NgramDifference>; 2] {
        self.rank(|_, counts| Some(counts.surplus))
    }

    /// For each system, the n-grams of which it has the largest share, once both counts are raised
    /// by one. Without that, all that one system alone has would tie.
    fn rank(
        &self,
        counted: fn(&Ngram, &NgramOutcomes) -> Option<[u32; 2]>,
    ) -> [Vec<NgramDifference>; 2] {
        [0, 1].map(|system| {
            let all = self.ngrams.iter();
            let all = all.filter_map(|(ngram, counts)| Some((*ngram, counted(ngram, counts)?)));
            let mut ahead = Vec::from_iter(all.filter(|(_, it)| it[system] > it[1 - system]));
            let ratio = |it: &[u32; 2]| f64::from(it[system] + 1) / f64::from(it[1 - system] + 1);
            let order = |a: &(Ngram, [u32; 2]), b: &(Ngram, [u32; 2])| {
                let by_ratio = ratio(&b.1).total_cmp(&ratio(&a.1));
                by_ratio.then_with(|| (b.1[system], a.0).cmp(&(a.1[system], b.0)))
            };
            if ahead.len() > LISTED {
                ahead.select_nth_unstable_by(LISTED, order);
                ahead.truncate(LISTED);
            }
            ahead.sort_unstable_by(order);
            Vec::from_iter(ahead.into_iter().map(|(ngram, counts)| {
                let numbers = ngram.iter().take_while(|&&number| number != 0);
                let words = numbers.map(|&number| &*self.words[number as usize - 1].0);
                let text = Vec::from_iter(words).join(" ");
                NgramDifference { text, counts }
            }))
        })
    }

    /// The words that the reference lacks have no range, as none of them can be right.
    pub fn by_frequency(&self) -> Vec<FrequencyRange> {
        let mut ranges = [WordMatches::default(); FREQUENCIES.len()];
        for (_, word) in self.words.iter().filter(|(_, word)| word.in_reference > 0) {
            let sum = &mut ranges[range_of(&FREQUENCIES, word.in_reference as usize)];
            sum.in_reference += word.in_reference;
            for system in 0..2 {
                sum.written[system] += word.written[system];
                sum.matched[system] += word.matched[system];
            }
        }
        let ranges = ranges
            .iter()
            .enumerate()
            .map(|(index, sum)| FrequencyRange {
                frequencies: range_name(&FREQUENCIES, index),
                words: sum.in_reference,
                f_measure: [0, 1].map(|system| {
                    200.0 * sum.matched[system] as f64
                        / (sum.in_reference + sum.written[system]) as f64
                }),
            });
        ranges.filter(|range| range.words > 0).collect()
    }
}
