//! What the same text scores under the other conventions that get quoted as "BLEU".

use crate::{Bleu, BleuCounts, BleuOptions, Metric, NltkOptions, Segment, Tokenizer, parallel};

/// The corpus's score under one convention.
pub struct ConventionScore {
    /// The flags of `bleuprint score` that give it.
    pub flags: &'static str,
    pub meaning: &'static str,
    pub score: f64,
}

struct Convention {
    flags: &'static str,
    meaning: &'static str,
    bleu: Bleu,
    counts: BleuCounts,
}

pub(super) struct Conventions {
    corpus_level: Vec<Convention>,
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
        let with = |tokenizer| sacrebleu(|options| options.tokenizer = tokenizer);
        let nltk = Bleu::nltk(NltkOptions::default()).expect("the defaults are valid");
        let corpus_level = [
            (
                "(no flags)",
                "sacreBLEU's default, as WMT reports it",
                Bleu::default(),
            ),
            (
                "-lc",
                "ignoring case",
                sacrebleu(|options| options.lowercase = true),
            ),
            (
                "-tok intl",
                "splitting off all Unicode punctuation",
                with(Tokenizer::International),
            ),
            (
                "-tok zh",
                "splitting Chinese into characters",
                with(Tokenizer::Chinese),
            ),
            ("-tok char", "on characters", with(Tokenizer::Character)),
            (
                "-tok none",
                "splitting at spaces only",
                with(Tokenizer::None),
            ),
            (
                "--like multi-bleu",
                "Moses's script, on the text as it is",
                Bleu::multi_bleu(false),
            ),
            (
                "--like multi-bleu -lc",
                "the same, ignoring ASCII case",
                Bleu::multi_bleu(true),
            ),
            ("--like nltk", "NLTK's corpus_bleu on text.split()", nltk),
        ];
        let corpus_level = corpus_level.map(|(flags, meaning, bleu)| Convention {
            flags,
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
        for Convention { bleu, counts, .. } in &mut self.corpus_level {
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
        let corpus_level = self.corpus_level.iter().map(|convention| ConventionScore {
            flags: convention.flags,
            meaning: convention.meaning,
            score: convention.bleu.value(&convention.counts),
        });
        let averaged = ConventionScore {
            flags: "-sl, averaged",
            meaning: "the mean of the sentence scores",
            score: self.sum_of_sentences / self.lines as f64,
        };
        corpus_level.chain([averaged]).collect()
    }
}
