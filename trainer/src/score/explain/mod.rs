//! `--explain`: where one system's BLEU comes from.

mod conventions;
mod ngrams;

use rayon::prelude::*;
use shared::metrics::{Bleu, BleuCounts, Metric};

use super::corpus::Segment;
use super::table::{Table, printable};
use conventions::Conventions;
use ngrams::NgramTotals;

const WORST_SEGMENTS: usize = 5;
/// The longest n-grams that are listed.
const LISTED_ORDERS: usize = 4;
/// How much text is broken down at once. A breakdown is hundreds of times the size of its text.
const CHUNK_BYTES: usize = 32 << 10;

pub struct Explainer {
    bleu: Bleu,
    /// Scores single segments, which need smoothing whatever `bleu` has.
    sentence_bleu: Bleu,
    /// Cuts text as `bleu` does, with no more than the listed orders.
    lister: Bleu,
    counts: BleuCounts,
    lines: usize,
    ngrams: NgramTotals,
    conventions: Conventions,
    /// The lowest scoring segments so far, worst first.
    worst: Vec<Example>,
}

struct Example {
    /// The score, then minus the length: of two equally bad segments the longer costs more.
    rank: (f64, i64),
    line: usize,
    hypothesis: String,
    references: Vec<String>,
}

impl Explainer {
    pub fn new(bleu: Bleu) -> Self {
        let mut options = bleu.options();
        options.smoothing = Default::default();
        options.effective_order = true;
        let sentence_bleu = Bleu::new(options).expect("the order was checked for `bleu`");
        let lister = if options.max_order > LISTED_ORDERS {
            options.max_order = LISTED_ORDERS;
            Bleu::new(options).expect("that order is valid")
        } else {
            bleu.clone()
        };
        Self {
            sentence_bleu,
            lister,
            bleu,
            counts: BleuCounts::default(),
            lines: 0,
            ngrams: NgramTotals::default(),
            conventions: Conventions::new(),
            worst: Vec::new(),
        }
    }

    pub fn add(&mut self, segments: &[Segment]) {
        self.conventions.add(segments);
        let mut bytes = 0;
        let has_room = |one: &Segment, _: &Segment| {
            bytes += one
                .systems
                .iter()
                .chain(one.references)
                .map(|text| text.len())
                .sum::<usize>();
            bytes = if bytes < CHUNK_BYTES { bytes + 1 } else { 0 };
            bytes > 0
        };
        for segments in segments.chunk_by(has_room) {
            let examine = |one: &Segment| {
                let counts = self.sentence_bleu.count(one.systems[0], one.references);
                let length = counts.hypothesis_length().max(counts.reference_length());
                let rank = (self.sentence_bleu.value(&counts), -(length as i64));
                let breakdown = self.lister.breakdown(one.systems[0], one.references);
                (
                    self.bleu.count(one.systems[0], one.references),
                    breakdown,
                    rank,
                )
            };
            let examined: Vec<_> = segments.par_iter().map(examine).collect();
            for (segment, (counts, breakdown, rank)) in segments.iter().zip(examined) {
                self.lines += 1;
                self.counts += &counts;
                self.ngrams.add(breakdown);
                self.remember_if_bad(segment, rank);
            }
        }
    }

    fn remember_if_bad(&mut self, segment: &Segment, rank: (f64, i64)) {
        let place = self.worst.partition_point(|worse| worse.rank <= rank);
        let is_blank = rank.1 == 0;
        if place < WORST_SEGMENTS && !is_blank {
            let example = Example {
                rank,
                line: self.lines,
                hypothesis: excerpt(segment.systems[0]),
                references: segment
                    .references
                    .iter()
                    .map(|text| excerpt(text))
                    .collect(),
            };
            self.worst.insert(place, example);
            self.worst.truncate(WORST_SEGMENTS);
        }
    }

    pub fn report(&self, decimals: usize) -> String {
        let mut sections = vec![
            format!("{}\n", self.bleu.summary(&self.counts)),
            self.formula(),
        ];
        sections.extend(self.ngrams.sections(self.lines));
        if self.lines > 1 && !self.worst.is_empty() {
            sections.push(self.worst_segments());
        }
        sections.push(self.conventions.section(decimals));
        format!("\n{}", sections.join("\n"))
    }

    fn formula(&self) -> String {
        let bleu = self.bleu.score(&self.counts);
        let mut rows = vec![
            ["n", "matches", "n-grams", "precision", ""]
                .map(String::from)
                .to_vec(),
        ];
        let mut factors = String::new();
        let terms = bleu.precisions.iter().zip(&bleu.weights);
        for ((n, order), (&precision, &weight)) in (1..).zip(self.counts.orders()).zip(terms) {
            let plain = 100.0 * order.matches as f64 / order.total.max(1) as f64;
            let note = match weight {
                0.0 => "left out",
                _ if (precision - plain).abs() > 1e-9 => "smoothed",
                _ => "",
            };
            let counts = [n, order.matches, order.total].map(|count| count.to_string());
            rows.push([&counts[..], &[format!("{precision:.2}%"), note.to_owned()]].concat());
            if weight > 0.0 {
                factors += &format!(" × {}^{}", short(precision / 100.0), short(weight));
            }
        }
        let (given, wanted) = (bleu.hypothesis_length, bleu.reference_length);
        let penalty = short(bleu.brevity_penalty);
        let reason = match given {
            0 => format!("{penalty}, for a translation of no tokens"),
            _ if given < wanted => format!("exp(1 - {wanted}/{given}) = {penalty}"),
            _ => "1, as the translation is not the shorter".to_owned(),
        };
        format!(
            "The formula\n{}\n  Tokens: {given} in the translation, {wanted} in the references \
             closest to it in length\n  Brevity penalty = {reason}\n  BLEU = 100 × brevity \
             penalty × the weighted geometric mean of the precisions\n       = 100 × \
             {penalty}{factors}\n       = {:.2}\n",
            Table(rows).plain(),
            bleu.score,
        )
    }

    fn worst_segments(&self) -> String {
        let mut text = "The worst segments, by sentence BLEU\n".to_owned();
        for Example {
            rank,
            line,
            hypothesis,
            references,
        } in &self.worst
        {
            text += &format!(
                "  line {line}: {:.1}\n    translation  {hypothesis}\n",
                rank.0
            );
            text.extend(
                references
                    .iter()
                    .map(|text| format!("    reference    {text}\n")),
            );
        }
        text
    }
}

/// Up to four decimals, or an exponent where those would show nothing.
fn short(number: f64) -> String {
    if number > 0.0 && number < 1e-3 {
        return format!("{number:.2e}");
    }
    format!("{number:.4}")
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

/// The start of a text, safe to print.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
