//! Word alignment: where each word of a sentence and of its translation stands, and which words of
//! the source the model looked at as it wrote each.

use std::ops::Range;

use super::assembly::Part;
use super::job::Job;
use super::translation::Translation;
use crate::search::Hypothesis;
use text::markup::Line;
use text::{Draft, MarkedText, Plan, Segment};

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

/// A segment and then, depth first, the segments of its asides.
pub(super) fn with_asides(segment: &Segment) -> Vec<&Segment> {
    let asides = segment.asides().flat_map(|plan| plan.segments());
    [segment].into_iter().chain(asides).collect()
}

/// Collects the words of one sentence. Its ranges are in the paragraph and the draft, with no markup.
struct Collector<'a> {
    job: &'a Job<'a>,
    paragraph: &'a MarkedText,
    segments: Vec<&'a Segment>,
    words: WordAlignment,
}

impl Job<'_> {
    /// The words of a part whose translation is `draft`, which restores `hypothesis`.
    pub fn words(
        &self,
        line: &Line,
        part: &Part,
        hypothesis: &Hypothesis,
        draft: &Draft,
    ) -> WordAlignment {
        let segments = with_asides(part.segment);
        let source = segments.iter().flat_map(|it| it.source_words());
        let mut source = Vec::from_iter(source.map(|word| word.range));
        source.sort_by_key(|range| range.start);
        let choices = &hypothesis.choices;
        let log_probability: f32 = choices.iter().map(|it| it.log_probability).sum();
        let mut collector = Collector {
            job: self,
            paragraph: &line.paragraph,
            words: WordAlignment {
                source,
                target: Vec::new(),
                segments: vec![Vec::new(); segments.len()],
                probability: (log_probability / choices.len().max(1) as f32).exp(),
            },
            segments,
        };
        collector.add(part.segment, hypothesis, draft, 0);

        let mut words = collector.words;
        for range in &mut words.source {
            *range = line.source_range(range.clone());
        }
        let head = line.render(&part.head).len();
        for word in &mut words.target {
            let Range { start, end } = line.rendered_range(&draft.marked, word.range.clone());
            word.range = head + start..head + end;
        }
        words
    }
}

impl Collector<'_> {
    /// Adds the words of a segment whose translation starts at `offset` in the sentence's.
    fn add(&mut self, segment: &Segment, hypothesis: &Hypothesis, draft: &Draft, offset: usize) {
        let index = self
            .segments
            .iter()
            .position(|it| it.range == segment.range);
        let index = index.expect("it is the sentence's segment or an aside's");
        let choices = &hypothesis.choices;
        self.words.segments[index] = choices.iter().map(|it| it.token).collect();
        let source = segment.source_words();
        for word in segment.target_words(draft) {
            let range = offset + word.range.start..offset + word.range.end;
            if let Some(plan) = word.aside.and_then(|aside| segment.asides().nth(aside)) {
                let translation = self.job.assemble(self.paragraph, plan, &mut Vec::new());
                // A capital that the sentence gave it may have another length.
                if translation.text.len() == range.len() {
                    self.add_aside(plan, range.start);
                }
                continue;
            }
            let choices = &choices[word.tokens.clone()];
            // What falls on the end token, or on a task's prefix, is about no word.
            let mut attention = vec![0.0; self.words.source.len()];
            for looked_at in &source {
                let rows = choices.iter();
                let weights = rows.filter_map(|it| it.attention.get(looked_at.tokens.clone()));
                let all = &self.words.source;
                let at = all.partition_point(|it| it.start < looked_at.range.start);
                attention[at] += weights.flatten().sum::<f32>();
            }
            let total = attention.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            let log_probability: f32 = choices.iter().map(|it| it.log_probability).sum();
            self.words.target.push(Word {
                range,
                segment: index,
                token: word.tokens.start,
                probability: log_probability.exp(),
                attention: attention.iter().map(|it| it / total).collect(),
            });
        }
    }

    fn add_aside(&mut self, plan: &Plan, mut offset: usize) {
        for part in self.job.parts(self.paragraph, plan) {
            offset += part.head.text.len();
            if part.segment.approved.is_none() {
                let best = self.job.ranked(part.segment)[0];
                self.add(part.segment, best, &part.best, offset);
            }
            offset += part.best.marked.text.len() + part.tail.text.len();
        }
    }
}

impl WordAlignment {
    /// Turns the words of a sentence that translates a part of `halfway` into words that point at
    /// the source of `halfway`. The probability is the lower of the two models'.
    pub(super) fn trace_through(&mut self, halfway: &Translation) {
        let mut source = Vec::new();
        // For each word that the second model read, the attention of the word that it starts in,
        // with the index in `source` of that attention's first share.
        let mut written = vec![None; self.source.len()];
        let mut offset = 0;
        for sentence in &halfway.sentences {
            let first = source.len();
            for (read, written) in self.source.iter().zip(&mut written) {
                let at = read.start.wrapping_sub(offset);
                let word = sentence
                    .words
                    .target
                    .iter()
                    .find(|it| it.range.contains(&at));
                if let Some(word) = word {
                    *written = Some((first, &word.attention));
                    source.truncate(first);
                    source.extend_from_slice(&sentence.words.source);
                    self.probability = self.probability.min(sentence.words.probability);
                }
            }
            offset += sentence.text.len();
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
