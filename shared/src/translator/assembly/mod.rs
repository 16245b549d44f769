//! Putting a paragraph together again from its layout and its segments' translations.

mod words;

use super::job::Job;
use super::translation::{Sentence, Token, Translation, as_first_token};
use super::word_alignment::WordAlignment;
use crate::search::{Hypothesis, max_length};
use text::markup::MarkedLine;
use text::{
    Block, CLOSERS, Draft, FULL_WIDTH_STOPS, MarkedText, Plan, PlannedSegment, Warning, is_unspaced,
};
pub(super) use words::with_asides;

/// A segment with its share of the layout.
pub(super) struct PlacedSegment<'a> {
    pub segment: &'a PlannedSegment,
    /// The layout before it, and after it.
    pub head: MarkedText,
    pub tail: MarkedText,
    /// The translations of its asides, and what they warn of.
    asides: Vec<MarkedText>,
    aside_warnings: Vec<Warning>,
    /// The segment's best translation.
    pub best: Draft,
}

impl Job<'_> {
    /// The best translation of a plan's stretch of the paragraph.
    pub fn assemble(
        &self,
        paragraph: &MarkedText,
        plan: &Plan,
        warnings: &mut Vec<Warning>,
    ) -> MarkedText {
        let parts = self.parts(paragraph, plan);
        if parts.is_empty() {
            return gaps(paragraph, plan).remove(0);
        }
        let mut translation = MarkedText::default();
        for part in parts {
            for marked in [&part.head, &part.best.marked, &part.tail] {
                translation.append(marked);
            }
            warnings.extend(part.best.warnings.into_iter().chain(part.aside_warnings));
        }
        translation
    }

    pub fn assemble_line(&self, line: &MarkedLine, plan: &Plan) -> Translation {
        let has_attention = self.options.attention;
        let candidates = |part: &PlacedSegment| {
            if part.segment.approved.is_some() {
                let source = line.render(&part.segment.source_tokens[0]);
                let text = [&part.head, &part.best.marked, &part.tail].map(|it| line.render(it));
                return vec![Sentence::certain(&source, text.concat(), has_attention)];
            }
            let mut ranked = self.ranked(part.segment);
            // Some may spell the same text, so a list takes all.
            ranked.truncate(if self.options.n_best > 1 {
                usize::MAX
            } else {
                1
            });
            Vec::from_iter(ranked.into_iter().map(|it| self.sentence(line, part, it)))
        };
        let parts = self.parts(&line.paragraph, plan);
        let mut sentences = Vec::from_iter(parts.iter().map(candidates));
        if parts.is_empty() && !(plan.range.is_empty() && plan.marks.is_empty()) {
            let text = line.render(&gaps(&line.paragraph, plan)[0]);
            sentences.push(vec![Sentence::certain(&text.clone(), text, has_attention)]);
        }
        Translation::ranked(sentences, self.options.n_best)
    }

    /// The plan's own segments, between which all its layout is shared.
    pub fn parts<'p>(&self, paragraph: &MarkedText, plan: &'p Plan) -> Vec<PlacedSegment<'p>> {
        let segments = plan.blocks.iter().filter_map(|block| match block {
            Block::Segment(segment) => Some(&**segment),
            Block::Localized { .. } => None,
        });
        let mut gaps = gaps(paragraph, plan).into_iter();
        let mut parts = Vec::<PlacedSegment>::new();
        for (segment, mut head) in segments.zip(&mut gaps) {
            let mut aside_warnings = Vec::new();
            let assemble = |aside| self.assemble(paragraph, aside, &mut aside_warnings);
            let asides = Vec::from_iter(segment.asides().map(assemble));
            let best = segment.restore_approved();
            let best =
                best.unwrap_or_else(|| self.restore(segment, &asides, self.ranked(segment)[0]));
            if let Some(previous) = parts.last_mut() {
                // What clings to a sentence, as a closing quotation mark does, is its tail.
                let end = head
                    .text
                    .find(char::is_whitespace)
                    .unwrap_or(head.text.len());
                let mut halves = head.split(&[end, head.text.len()]);
                head = halves.remove(1);
                previous.tail = halves.remove(0);
                space_sentences(previous, &mut head, &best.marked.text);
            }
            parts.push(PlacedSegment {
                segment,
                head,
                tail: MarkedText::default(),
                asides,
                aside_warnings,
                best,
            });
        }
        if let Some((last, tail)) = parts.last_mut().zip(gaps.next()) {
            last.tail = tail;
        }
        parts
    }

    fn restore(
        &self,
        segment: &PlannedSegment,
        asides: &[MarkedText],
        hypothesis: &Hypothesis,
    ) -> Draft {
        let mut draft = segment.restore(&hypothesis.into(), asides, self.vocabulary());
        if hypothesis.choices.len() >= max_length(segment.ids.len()) {
            draft.warnings.push(Warning::Truncated);
        }
        draft
    }

    /// A part as data, with this hypothesis for its translation.
    fn sentence(
        &self,
        line: &MarkedLine,
        part: &PlacedSegment,
        hypothesis: &Hypothesis,
    ) -> Sentence {
        let draft = self.restore(part.segment, &part.asides, hypothesis);
        let tokens = draft.marked.split(&draft.token_ends);
        let mut texts = Vec::from_iter(tokens.iter().map(|token| line.render(token)));
        texts[0].insert_str(0, &line.render(&part.head));
        *texts.last_mut().expect("there is a token") += &line.render(&part.tail);
        let text = texts.concat();
        texts[0] = match text.starts_with(char::is_whitespace) {
            true => std::mem::take(&mut texts[0]),
            false => as_first_token(&texts[0]),
        };

        let target = hypothesis.choices.iter().zip(texts).map(|(choice, text)| {
            let attention = self.options.attention.then(|| choice.attention.clone());
            let probability = choice.log_probability.exp();
            Token::new(
                choice.token,
                text,
                probability,
                attention.unwrap_or_default(),
            )
        });
        let source = part.segment.source_tokens.iter();
        Sentence {
            text,
            source: source.map(|token| line.render(token)).collect(),
            target: target.collect(),
            score: hypothesis.score,
            source_ids: part.segment.ids.clone(),
            words: match self.options.attention {
                true => self.words(line, part, hypothesis, &draft),
                false => WordAlignment::default(),
            },
            warnings: [&draft.warnings[..], &part.aside_warnings].concat(),
        }
    }
}

/// The layout before each of the plan's own segments, and after the last.
fn gaps(paragraph: &MarkedText, plan: &Plan) -> Vec<MarkedText> {
    let mut gaps = Vec::new();
    let mut gap = MarkedText::default();
    let mut offset = plan.range.start;
    let mut mark = plan.marks.start;
    for block in &plan.blocks {
        match block {
            Block::Segment(segment) => {
                gap.append(
                    &paragraph.slice(offset..segment.range.start, mark..segment.marks.start),
                );
                gaps.push(std::mem::take(&mut gap));
                offset = segment.range.end;
                mark = segment.marks.end;
            }
            Block::Localized { range, text } => {
                let end = paragraph.marks_within(range).start;
                gap.append(&paragraph.slice(offset..range.start, mark..end));
                gap.text += text;
                offset = range.end;
                mark = end;
            }
        }
    }
    gap.append(&paragraph.slice(offset..plan.range.end, mark..plan.marks.end));
    gaps.push(gap);
    gaps
}

/// Gives two sentences a space between them if the source had none, or takes it away, as the
/// target's script asks.
fn space_sentences(previous: &PlacedSegment, head: &mut MarkedText, next: &str) {
    let ending = previous.best.marked.text.trim_end_matches(CLOSERS);
    let is_unspaced = (ending.ends_with(FULL_WIDTH_STOPS) || ending.ends_with(is_unspaced))
        && !next.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_joined = head.text.is_empty() && previous.tail.text.trim_matches(CLOSERS).is_empty();
    if is_joined && !is_unspaced {
        let mut spaced = MarkedText::plain(" ");
        spaced.append(head);
        *head = spaced;
    } else if head.text == " " && is_unspaced {
        *head = head.slice(0..0, 0..head.marks.len());
    }
}
