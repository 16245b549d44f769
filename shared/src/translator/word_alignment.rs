//! Word alignment: where each word of a sentence and of its translation stands, and which words of
//! the source the model looked at as it wrote each.

use std::ops::Range;

/// The words of one [`Sentence`](super::Sentence). Text from a memory has none.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WordAlignment {
    /// The bytes of each word of the source, in its line.
    pub source: Vec<Range<usize>>,
    /// The words of the translation, in order.
    pub target: Vec<Word>,
    /// The ids that the model wrote for the sentence, and then for each text in brackets that it
    /// was given by itself.
    pub segments: Vec<Vec<u32>>,
    /// The geometric mean of the probabilities of the sentence's tokens.
    pub probability: f32,
}

/// A word or a punctuation mark of a translation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Word {
    /// The word's bytes in the sentence's text.
    pub range: Range<usize>,
    /// An index of [`WordAlignment::segments`].
    pub segment: usize,
    /// The index of its first token in that segment.
    pub token: usize,
    /// The product of its tokens' probabilities.
    pub probability: f32,
    /// A share of its attention for each of [`WordAlignment::source`].
    pub attention: Vec<f32>,
}

impl WordAlignment {
    /// Turns the words of a sentence that translates a part of `halfway` into words that point at
    /// the source of `halfway`. The probability is the lower of the two models'. `halfway` has the
    /// length and the words of each sentence that the first model wrote.
    pub(super) fn trace_through<'a>(&mut self, halfway: impl Iterator<Item = (usize, &'a Self)>) {
        let mut source = Vec::new();
        // For each word that the second model read, the attention of the word that it starts in,
        // with the index in `source` of that attention's first share.
        let mut written = vec![None; self.source.len()];
        let mut offset = 0;
        for (length, words) in halfway {
            let first = source.len();
            for (read, written) in self.source.iter().zip(&mut written) {
                let at = read.start.wrapping_sub(offset);
                let word = words.target.iter().find(|it| it.range.contains(&at));
                if let Some(word) = word {
                    *written = Some((first, &word.attention));
                    source.truncate(first);
                    source.extend_from_slice(&words.source);
                    self.probability = self.probability.min(words.probability);
                }
            }
            offset += length;
        }
        for word in &mut self.target {
            let mut attention = vec![0.0; source.len()];
            for (share, written) in word.attention.iter().zip(&written) {
                let Some((first, earlier)) = written else {
                    continue;
                };
                for (sum, earlier) in attention[*first..].iter_mut().zip(*earlier) {
                    *sum += share * earlier;
                }
            }
            word.attention = attention;
        }
        self.source = source;
    }
}
