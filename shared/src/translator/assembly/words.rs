//! Collecting a sentence's word alignment from the attention of its tokens.

use std::ops::Range;

use super::PlacedSegment;
use crate::search::Hypothesis;
use crate::translator::job::Job;
use crate::translator::{Word, WordAlignment};
use text::markup::MarkedLine;
use text::{Draft, MarkedText, Plan, PlannedSegment};

/// A segment and then, depth first, the segments of its asides.
pub fn with_asides(segment: &PlannedSegment) -> Vec<&PlannedSegment> {
    let asides = segment.asides().flat_map(|plan| plan.segments());
    [segment].into_iter().chain(asides).collect()
}

/// Collects the words of one sentence. Its ranges are in the paragraph and the draft, with no markup.
struct Collector<'a> {
    job: &'a Job<'a>,
    paragraph: &'a MarkedText,
    segments: Vec<&'a PlannedSegment>,
    words: WordAlignment,
}

impl Job<'_> {
    /// The words of a part whose translation is `draft`, which restores `hypothesis`.
    pub fn words(
        &self,
        line: &MarkedLine,
        part: &PlacedSegment,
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
    fn add(
        &mut self,
        segment: &PlannedSegment,
        hypothesis: &Hypothesis,
        draft: &Draft,
        offset: usize,
    ) {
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
