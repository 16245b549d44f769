//! What the same text scores under the other conventions that get quoted as "BLEU".

use crate::{Bleu, BleuCounts, BleuOptions, Metric, NltkOptions, Segment, Tokenizer, parallel};

/// A way of computing BLEU that papers and tools use.
#[derive(Clone, Copy, Debug)]
pub enum Convention {
    /// sacreBLEU with this tokeniser.
    Tokenized(Tokenizer),
    /// sacreBLEU's default, ignoring case.
    Lowercased,
    /// Moses's `multi-bleu.perl`.
    MultiBleu { lowercase: bool },
    /// NLTK's `corpus_bleu`.
    Nltk,
    /// The mean of sacreBLEU's sentence scores.
    MeanOfSentences,
}

/// The corpus's score under one convention.
pub struct ConventionScore {
    pub convention: Convention,
    pub meaning: &'static str,
    pub score: f64,
}

/// The corpus's counts so far under one convention.
struct ConventionCounts {
    convention: Convention,
    meaning: &'static str,
    bleu: Bleu,
    counts: BleuCounts,
}

pub(super) struct Conventions {
    corpus_level: Vec<ConventionCounts>,
    sentence_bleu: Bleu,
    sum_of_sentences: f64,
    lines: usize,
}

fn sacrebleu(change: impl FnOnce(&mut BleuOptions)) -> Bleu {
    let mut options = BleuOptions::default();
    change(&mut options);
    Bleu::new(options).expect("the default order and smoothing are valid")
}

impl Conventions {
    pub fn new() -> Self {
        let with = |tokenizer, meaning| {
            let bleu = sacrebleu(|options| options.tokenizer = tokenizer);
            (Convention::Tokenized(tokenizer), meaning, bleu)
        };
        let moses = |lowercase, meaning| {
            (
                Convention::MultiBleu { lowercase },
                meaning,
                Bleu::multi_bleu(lowercase),
            )
        };
        let nltk = Bleu::nltk(NltkOptions::default()).expect("the defaults are valid");
        let corpus_level = [
            with(Tokenizer::V13a, "sacreBLEU's default, as WMT reports it"),
            (
                Convention::Lowercased,
                "ignoring case",
                sacrebleu(|options| options.lowercase = true),
            ),
            with(
                Tokenizer::International,
                "splitting off all Unicode punctuation",
            ),
            with(Tokenizer::Chinese, "splitting Chinese into characters"),
            with(Tokenizer::Character, "on characters"),
            with(Tokenizer::None, "splitting at spaces only"),
            moses(false, "Moses's script, on the text as it is"),
            moses(true, "the same, ignoring ASCII case"),
            (Convention::Nltk, "NLTK's corpus_bleu on text.split()", nltk),
        ];
        let corpus_level = corpus_level.map(|(convention, meaning, bleu)| ConventionCounts {
            convention,
            meaning,
            bleu,
            counts: BleuCounts::default(),
        });
        Self {
            corpus_level: corpus_level.into(),
            sentence_bleu: Bleu::default().for_sentences(),
            sum_of_sentences: 0.0,
            lines: 0,
        }
    }

    pub fn add(&mut self, segments: &[Segment]) {
        let count = |bleu: &Bleu, one: &Segment| bleu.count(one.systems[0], one.references);
        for ConventionCounts { bleu, counts, .. } in &mut self.corpus_level {
            *counts += parallel::map(segments, |one| count(bleu, one))
                .iter()
                .sum::<BleuCounts>();
        }
        let bleu = &self.sentence_bleu;
        let scores = parallel::map(segments, |one| bleu.value(&count(bleu, one)));
        self.sum_of_sentences += scores.iter().sum::<f64>();
        self.lines += segments.len();
    }

    pub fn scores(&self) -> Vec<ConventionScore> {
        let corpus_level = self.corpus_level.iter().map(|tally| ConventionScore {
            convention: tally.convention,
            meaning: tally.meaning,
            score: tally.bleu.value(&tally.counts),
        });
        let averaged = ConventionScore {
            convention: Convention::MeanOfSentences,
            meaning: "the mean of the sentence scores",
            score: self.sum_of_sentences / self.lines as f64,
        };
        corpus_level.chain([averaged]).collect()
    }
}
