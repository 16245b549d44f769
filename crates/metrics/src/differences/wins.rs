//! The segments in which one system is furthest ahead of the other.

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// How many segments are kept for each system.
const KEPT: usize = 10;
/// The most words of a text that are kept. Comparing two texts takes the square of their length.
const MAX_WORDS: usize = 300;

/// A segment that one system wins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Win {
    /// Counting from 1.
    pub line: usize,
    /// The sentence BLEU of each system.
    pub bleu: [f64; 2],
    /// The first reference.
    pub reference: String,
    /// The words of each system.
    pub outputs: [Vec<MarkedWord>; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MarkedWord {
    /// The word, with the space after it.
    pub text: String,
    /// Whether the other system has no such word in this place.
    pub differs: bool,
}

#[derive(Default)]
pub(super) struct Wins {
    pub counts: [usize; 2],
    /// For each system, the largest first. Their words are not marked yet.
    largest: [Vec<Win>; 2],
}

impl Wins {
    pub fn add(&mut self, line: usize, bleu: [f64; 2], outputs: [&str; 2], reference: &str) {
        if bleu[0] == bleu[1] {
            return;
        }
        let winner = usize::from(bleu[1] > bleu[0]);
        self.counts[winner] += 1;
        let margin = |[first, second]: [f64; 2]| (first - second).abs();
        let largest = &mut self.largest[winner];
        let place = largest.partition_point(|it| margin(it.bleu) >= margin(bleu));
        if place < KEPT {
            let win = Win {
                line,
                bleu,
                reference: words(reference).into_iter().map(|it| it.text).collect(),
                outputs: outputs.map(words),
            };
            largest.insert(place, win);
            largest.truncate(KEPT);
        }
    }

    pub fn largest(&self) -> [Vec<Win>; 2] {
        let mut largest = self.largest.clone();
        for Win { outputs, .. } in largest.iter_mut().flatten() {
            let [first, second] = (outputs.each_ref())
                .map(|words| Vec::from_iter(words.iter().map(|it| it.text.trim_end())));
            for operation in capture_diff_slices(Algorithm::Myers, &first, &second) {
                let (tag, in_first, in_second) = operation.as_tag_tuple();
                for (words, range) in outputs.iter_mut().zip([in_first, in_second]) {
                    words[range]
                        .iter_mut()
                        .for_each(|it| it.differs = tag != DiffTag::Equal);
                }
            }
        }
        largest
    }
}

/// The words and punctuation marks of a text. A script without spaces has a word for each character.
fn words(text: &str) -> Vec<MarkedWord> {
    let is_in_word = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    let mut words = Vec::<MarkedWord>::new();
    for character in text.trim().chars() {
        let continues = |word: &&mut MarkedWord| {
            character.is_whitespace() || is_in_word(character) && word.text.ends_with(is_in_word)
        };
        let is_full = words.len() == MAX_WORDS;
        match words.last_mut().filter(continues) {
            Some(word) => word.text.push(character),
            None => words.push(MarkedWord {
                text: if is_full { '…' } else { character }.into(),
                differs: false,
            }),
        }
        if words.len() > MAX_WORDS {
            break;
        }
    }
    words
}
