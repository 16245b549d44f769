//! Where one system's BLEU comes from: its costliest n-grams, its worst segments, and what other
//! conventions would say.

mod conventions;
mod ngrams;

pub use conventions::{Convention, ConventionScore};
pub use ngrams::{ClippedNgram, CostlyNgram};

use super::{Bleu, BleuCounts, BleuScore, Breakdown, Metric, Segment, parallel};
use conventions::Conventions;
use ngrams::NgramTotals;

const WORST_SEGMENTS: usize = 5;
/// The longest n-grams that are listed.
const LISTED_ORDERS: usize = 4;
/// How much text is broken down at once. A breakdown is hundreds of times the size of its text.
const CHUNK_BYTES: usize = 32 << 10;

/// Everything that explains one score.
pub struct Explanation {
    pub segments: usize,
    /// One sentence on what decides the score.
    pub summary: String,
    pub counts: BleuCounts,
    pub score: BleuScore,
    /// The clipping table: of one segment every n-gram, and of a corpus those clipped most.
    pub clipping: Vec<ClippedNgram>,
    /// Whether one segment's clipping table was too long to give whole.
    pub is_clipping_cut: bool,
    /// For each order, the n-grams that the references have and the translation lacks most often.
    pub missed: Vec<Vec<CostlyNgram>>,
    /// For each order, the translation's n-grams that fail to match most often.
    pub wrong: Vec<Vec<CostlyNgram>>,
    /// Whether rare n-grams were forgotten to save memory, so that those counts may be low.
    pub has_forgotten: bool,
    /// The segments with the lowest sentence BLEU, worst first.
    pub worst: Vec<WorstSegment>,
    pub conventions: Vec<ConventionScore>,
}

#[derive(Clone)]
pub struct WorstSegment {
    /// Counting from 1.
    pub line: usize,
    pub score: f64,
    pub hypothesis: String,
    pub references: Vec<String>,
    /// The tokens of the longer side. Of two equally bad segments, the longer costs more.
    length: u64,
}

/// Gathers an [`Explanation`] of the first system of a corpus that arrives in pieces.
pub struct Explainer {
    bleu: Bleu,
    /// Scores single segments, which need smoothing whatever `bleu` has.
    sentence_bleu: Bleu,
    /// Tokenises as `bleu` does, with no more than the listed orders.
    listing_bleu: Bleu,
    counts: BleuCounts,
    segments: usize,
    ngrams: NgramTotals,
    conventions: Conventions,
    worst: Vec<WorstSegment>,
}

/// What one segment adds to an explanation.
struct Examined {
    counts: BleuCounts,
    sentence_counts: BleuCounts,
    breakdown: Breakdown,
}

impl Explainer {
    pub fn new(bleu: Bleu) -> Self {
        let mut options = bleu.options();
        options.smoothing = Default::default();
        options.effective_order = true;
        let sentence_bleu = Bleu::new(options).expect("the order was checked for `bleu`");
        let listing_bleu = if options.max_order > LISTED_ORDERS {
            options.max_order = LISTED_ORDERS;
            Bleu::new(options).expect("that order is valid")
        } else {
            bleu.clone()
        };
        Self {
            sentence_bleu,
            listing_bleu,
            bleu,
            counts: BleuCounts::default(),
            segments: 0,
            ngrams: NgramTotals::default(),
            conventions: Conventions::new(),
            worst: Vec::new(),
        }
    }

    pub fn add(&mut self, segments: &[Segment]) {
        self.conventions.add(segments);
        let mut bytes = 0;
        let has_room = |one: &Segment, _: &Segment| {
            let texts = one.systems.iter().chain(one.references);
            bytes += texts.map(|text| text.len()).sum::<usize>();
            bytes = if bytes < CHUNK_BYTES { bytes + 1 } else { 0 };
            bytes > 0
        };
        for segments in segments.chunk_by(has_room) {
            let examined = parallel::map(segments, |one| Examined {
                counts: self.bleu.count(one.systems[0], one.references),
                sentence_counts: self.sentence_bleu.count(one.systems[0], one.references),
                breakdown: self.listing_bleu.breakdown(one.systems[0], one.references),
            });
            for (segment, examined) in segments.iter().zip(examined) {
                self.segments += 1;
                self.counts += &examined.counts;
                self.ngrams.add(examined.breakdown);
                self.keep_if_among_worst(segment, &examined.sentence_counts);
            }
        }
    }

    fn keep_if_among_worst(&mut self, segment: &Segment, counts: &BleuCounts) {
        let score = self.sentence_bleu.value(counts);
        let length = counts.hypothesis_length().max(counts.reference_length());
        let is_worse = |other: &WorstSegment| {
            other.score < score || (other.score == score && other.length >= length)
        };
        let place = self.worst.partition_point(is_worse);
        if place < WORST_SEGMENTS && length > 0 {
            let worst = WorstSegment {
                line: self.segments,
                score,
                hypothesis: segment.systems[0].to_owned(),
                references: segment.references.iter().map(|&it| it.into()).collect(),
                length,
            };
            self.worst.insert(place, worst);
            self.worst.truncate(WORST_SEGMENTS);
        }
    }

    pub fn explanation(&self) -> Explanation {
        let is_one_segment = self.segments == 1;
        let clipping = match is_one_segment {
            true => self.ngrams.clipping_table(),
            false => self.ngrams.clipped_most(),
        };
        Explanation {
            segments: self.segments,
            summary: self.bleu.summary(&self.counts),
            counts: self.counts.clone(),
            score: self.bleu.score(&self.counts),
            is_clipping_cut: clipping.len() == ngrams::SEGMENT_ROWS,
            clipping,
            missed: self.ngrams.most_missed(),
            wrong: self.ngrams.most_wrong(),
            has_forgotten: self.ngrams.has_forgotten,
            worst: self.worst.clone(),
            conventions: self.conventions.scores(),
        }
    }
}
