//! Raw text in, raw text out: the one path of the page, the command line and evaluation.
//!
//! ```
//! use shared::translator::{Error, Options, Translator};
//!
//! async fn to_english(model_file: &[u8], german: &str) -> Result<String, Error> {
//!     let translator = Translator::load(model_file)?;
//!     let mut options = Options::default();
//!     options.to = Some("en".into());
//!     Ok(translator.translate(&[german], &options).await?.remove(0).text)
//! }
//! ```

use burn::tensor::Device;

pub use crate::error::Error;
use crate::model::Model;
pub use crate::model_file::Direction;
use crate::model_file::{Header, ModelFile};
use crate::ops;
use crate::search::{Hypothesis, Search};
use crate::text::{Editor, Passage, Side, UNKNOWN, join_sentences};

const MAX_BEAM: usize = 64;
const MAX_REWORDINGS: usize = 6;
/// What the probability of a rewording's first token must be, for each that is offered before it.
const REWORDING_STEP: f32 = 5e-4;
/// Source tokens times the beam in one batch: on the CPU few enough to stay in the cache.
const CPU_BATCH_TOKENS: usize = 1_024;
const GPU_BATCH_TOKENS: usize = 16_384;

/// How to translate. Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The source language. The model's first direction that fits `from` and `to` is used.
    pub from: Option<String>,
    /// The target language.
    pub to: Option<String>,
    /// How many hypotheses the search keeps, from 1 (greedy) to 64. The default is 5.
    pub beam: usize,
    /// Hypotheses are ranked by log-probability over length to this power, from 0 to 4. The
    /// default is 1; a higher one favours longer translations.
    pub length_penalty: f32,
    /// Whether to fill [`Token::attention`]. Off by default.
    pub attention: bool,
    /// The most translations of a line, from 1 (the default) to the beam. Those after the first
    /// are [`Translation::alternatives`].
    pub n_best: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            from: None,
            to: None,
            beam: 5,
            length_penalty: 1.0,
            attention: false,
            n_best: 1,
        }
    }
}

/// The translation of one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// It holds no line break, and is empty if the line was blank.
    pub text: String,
    /// The parts that were translated one by one.
    pub sentences: Vec<Sentence>,
    /// The sum of the sentences' scores.
    pub score: f32,
    /// The next best, in order. Each has another text, and differs in one sentence. They have no
    /// alternatives themselves.
    pub alternatives: Vec<Translation>,
}

/// One sentence as the model saw and wrote it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sentence {
    /// The text of each source token, with its case and quotation marks tidied. One that starts a
    /// word starts with a space. Some are empty, as the last, the end token, always is.
    pub source: Vec<String>,
    /// The tokens written.
    pub target: Vec<Token>,
    /// What the search ranked it by: see [`Options::length_penalty`].
    pub score: f32,
}

/// One token of a translation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Token {
    /// Starts with a space if the token starts a word.
    pub text: String,
    /// Given the source and the tokens before it.
    pub probability: f32,
    /// A weight for each of [`Sentence::source`], summing to 1. Empty unless asked for.
    pub attention: Vec<f32>,
    #[doc(hidden)]
    pub id: u32,
}

/// A model with its vocabulary. Threads may share it; each call runs on the calling thread.
pub struct Translator {
    header: Header,
    editor: Editor,
    model: Box<dyn Model>,
    batch_tokens: usize,
}

impl Translator {
    /// Opens a model file for the CPU.
    ///
    /// # Errors
    /// If the file is cut short, altered, inconsistent or from a newer release.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        Self::load_on(bytes, &Device::flex())
    }

    #[doc(hidden)]
    pub fn load_on(bytes: &[u8], device: &Device) -> Result<Self, Error> {
        Self::new(&ModelFile::from_bytes(bytes)?, device)
    }

    #[doc(hidden)]
    pub fn new(file: &ModelFile, device: &Device) -> Result<Self, Error> {
        Ok(Self {
            model: file.model(device)?,
            editor: Editor::new(&file.header.vocabulary, &file.header.lexicons)?,
            header: file.header.clone(),
            batch_tokens: if ops::is_tuned(device) {
                CPU_BATCH_TOKENS
            } else {
                GPU_BATCH_TOKENS
            },
        })
    }

    #[doc(hidden)]
    pub fn parts(&self) -> (&Editor, &dyn Model) {
        (&self.editor, self.model.as_ref())
    }

    #[doc(hidden)]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The directions that the model translates in. There is at least one.
    pub fn directions(&self) -> &[Direction] {
        &self.header.directions
    }

    /// Checks `options`, and returns the direction that they choose.
    #[doc(hidden)]
    pub fn check(&self, options: &Options) -> Result<&Direction, Error> {
        let invalid = |message| Err(Error::InvalidOptions(message));
        if !(1..=MAX_BEAM).contains(&options.beam) {
            return invalid(format!(
                "the beam is {}, and must be from 1 to {MAX_BEAM}",
                options.beam
            ));
        }
        if !(1..=options.beam).contains(&options.n_best) {
            return invalid(format!(
                "{} translations were asked for, where a beam of {} finds from 1 to as many",
                options.n_best, options.beam
            ));
        }
        if !(0.0..=4.0).contains(&options.length_penalty) {
            return invalid(format!(
                "the length penalty is {}, and must be from 0 to 4",
                options.length_penalty
            ));
        }
        let fits = |wanted: &Option<String>, code: &str| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(code))
        };
        let chosen = self.directions().iter().find(|direction| {
            fits(&options.from, &direction.from) && fits(&options.to, &direction.to)
        });
        chosen.ok_or_else(|| {
            let offered =
                Vec::from_iter(self.directions().iter().map(Direction::to_string)).join(" and ");
            let named = [("from", &options.from), ("to", &options.to)];
            let wanted = Vec::from_iter(
                named
                    .iter()
                    .filter_map(|(role, code)| Some(format!("{role} {}", code.as_ref()?))),
            );
            Error::InvalidOptions(format!(
                "this model translates {offered}, not {}",
                wanted.join(" ")
            ))
        })
    }

    /// One translation for each line. A line's translation does not depend on the other lines.
    ///
    /// On the CPU the future never waits, so any executor will do.
    ///
    /// # Errors
    /// If the options do not suit the model, or the computation fails.
    pub async fn translate(
        &self,
        lines: &[&str],
        options: &Options,
    ) -> Result<Vec<Translation>, Error> {
        let direction = self.check(options)?;
        let search = self.search(options);

        let mut passages = Vec::new();
        let mut counts = Vec::with_capacity(lines.len());
        for line in lines {
            let before = passages.len();
            passages.extend(self.editor.passages(line, direction));
            counts.push(passages.len() - before);
        }
        let verbatim = |passage: &Passage| {
            Vec::from_iter(
                passage
                    .untranslated()
                    .map(|text| Sentence::verbatim(text, options)),
            )
        };
        let mut sentences = Vec::from_iter(passages.iter().map(verbatim));

        // Sentences of a length finish together.
        let mut order =
            Vec::from_iter((0..passages.len()).filter(|&index| sentences[index].is_empty()));
        order.sort_by_key(|&index| passages[index].ids.len());
        let mut waiting = order.as_slice();
        while !waiting.is_empty() {
            let fits = |&(count, &index): &(usize, &usize)| {
                count * passages[index].ids.len() * search.beam <= self.batch_tokens
            };
            let batch;
            (batch, waiting) = waiting.split_at((1..).zip(waiting).take_while(fits).count().max(1));
            let sources = Vec::from_iter(batch.iter().map(|&index| &passages[index].ids[..]));
            let hypotheses = search
                .run(
                    self.model.encode(&sources).as_mut(),
                    &sources,
                    direction.start,
                )
                .await?;
            for (&index, ranked) in batch.iter().zip(hypotheses) {
                let spell = |hypothesis| self.spell(&passages[index], hypothesis);
                sentences[index].extend(ranked.into_iter().map(spell));
            }
        }

        let mut sentences = sentences.into_iter();
        Ok(counts
            .into_iter()
            .map(|count| {
                Translation::ranked(sentences.by_ref().take(count).collect(), options.n_best)
            })
            .collect())
    }

    /// Other translations of one `sentence` of `line` that keep the tokens `written[..at]`, and go
    /// on with another than `written[at]`.
    #[doc(hidden)]
    pub async fn reword(
        &self,
        (line, sentence): (&str, usize),
        (written, at): (&[u32], usize),
        options: &Options,
    ) -> Result<Vec<Sentence>, Error> {
        let (direction, vocabulary) = (self.check(options)?, &self.header.vocabulary);
        let passages = self.editor.passages(line, direction);
        let is_token = |&id: &u32| (id as usize) < vocabulary.sizes().target;
        let (Some(passage), true) = (
            passages.get(sentence),
            at < written.len() && written.iter().all(is_token),
        ) else {
            return Err(Error::InvalidOptions(
                "the translation has no such word".into(),
            ));
        };
        if passage.ids.is_empty() {
            return Ok(Vec::new());
        }
        // A word is replaced by a word, and not by the rest of the one before it.
        let is_suffix =
            |id| vocabulary.spell(&[id], Side::Target)[0].starts_with(char::is_alphanumeric);
        let mut found = 0;
        let is_wanted = |id, probability| {
            let fits = id != written[at] && (is_suffix(written[at]) || !is_suffix(id));
            found += usize::from(fits);
            fits && found <= MAX_REWORDINGS && probability >= REWORDING_STEP * (found - 1) as f32
        };
        let mut decoder = self.model.encode(&[&passage.ids]);
        let kept = (direction.start, &written[..at]);
        let hypotheses = self
            .search(options)
            .branch(decoder.as_mut(), &passage.ids, kept, is_wanted)
            .await?;
        Ok(hypotheses
            .into_iter()
            .map(|it| self.spell(passage, it))
            .collect())
    }

    fn search(&self, options: &Options) -> Search {
        Search {
            beam: options.beam,
            length_penalty: options.length_penalty,
            keep_attention: options.attention,
            // An imported model is to write what it writes elsewhere.
            avoid_loops: !self.header.architecture.is_imported(),
            // Some may spell the same text.
            n_best: if options.n_best > 1 { usize::MAX } else { 1 },
        }
    }

    fn spell(&self, passage: &Passage, hypothesis: Hypothesis) -> Sentence {
        let ids = Vec::from_iter(hypothesis.choices.iter().map(|choice| choice.token));
        let texts = passage.spell_target(&ids, &self.header.vocabulary);
        let target = hypothesis
            .choices
            .into_iter()
            .zip(texts)
            .map(|(choice, text)| Token {
                text,
                probability: choice.log_probability.exp(),
                attention: choice.attention,
                id: choice.token,
            });
        Sentence {
            source: passage.spell_source(&self.header.vocabulary),
            target: target.collect(),
            score: hypothesis.score,
        }
    }
}

impl Sentence {
    /// Text with nothing in it to translate, as one token that is certain.
    fn verbatim(text: String, options: &Options) -> Self {
        let attention = if options.attention {
            vec![1.0, 0.0]
        } else {
            Vec::new()
        };
        Self {
            source: vec![text.clone(), String::new()],
            target: vec![Token {
                text,
                probability: 1.0,
                attention,
                id: UNKNOWN,
            }],
            score: 0.0,
        }
    }
}

impl Translation {
    /// `candidates` has each sentence's translations, best first.
    fn ranked(mut candidates: Vec<Vec<Sentence>>, n_best: usize) -> Self {
        let mut best = Self::of(
            candidates
                .iter_mut()
                .map(|ranked| ranked.remove(0))
                .collect(),
        );
        let mut swaps = Vec::from_iter(
            candidates
                .into_iter()
                .enumerate()
                .flat_map(|(at, others)| others.into_iter().map(move |other| (at, other))),
        );
        let cost = |(at, other): &(usize, Sentence)| best.sentences[*at].score - other.score;
        swaps.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        for (at, other) in swaps {
            if best.alternatives.len() + 1 >= n_best {
                break;
            }
            let mut sentences = best.sentences.clone();
            sentences[at] = other;
            let alternative = Self::of(sentences);
            if best
                .alternatives
                .iter()
                .chain([&best])
                .all(|known| known.text != alternative.text)
            {
                best.alternatives.push(alternative);
            }
        }
        best
    }

    fn of(sentences: Vec<Sentence>) -> Self {
        let text = |sentence: &Sentence| {
            String::from_iter(sentence.target.iter().map(|token| token.text.as_str()))
        };
        let texts = Vec::from_iter(sentences.iter().map(text));
        Self {
            text: join_sentences(texts.iter().map(String::as_str)),
            score: sentences
                .iter()
                .fold(0.0, |sum, sentence| sum + sentence.score),
            sentences,
            alternatives: Vec::new(),
        }
    }
}
