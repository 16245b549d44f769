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

mod options;
mod translation;

use burn::tensor::Device;

pub use crate::error::Error;
use crate::model::Model;
use crate::model_file::{Header, ModelFile};
use crate::ops;
use crate::search::{Hypothesis, Search};
pub use crate::text::{Direction, Glossary, Memory, Warning};
use crate::text::{Inline, Preprocessor, Segment, Side, UNKNOWN};
pub use options::Options;
pub use translation::{Sentence, Token, TranslatedParagraph, Translation};

const MAX_REWORDINGS: usize = 6;
/// What the probability of a rewording's first token must be, for each that is offered before it.
const REWORDING_STEP: f32 = 5e-4;
/// Source tokens times the beam in one batch: on the CPU few enough to stay in the cache.
const CPU_BATCH_TOKENS: usize = 1_024;
const GPU_BATCH_TOKENS: usize = 16_384;

/// A request for translations that keep the tokens `written[..at]`, and go on with another than
/// `written[at]`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Rewording<'a> {
    pub line: &'a str,
    /// An index into the [`Translation::sentences`] of `line`.
    pub sentence: usize,
    /// The ids of that sentence's tokens.
    pub written: &'a [u32],
    pub at: usize,
}

/// A model with its vocabulary. Threads may share it; each call runs on the calling thread.
pub struct Translator {
    header: Header,
    preprocessor: Preprocessor,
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
            preprocessor: file.header.preprocessor()?,
            header: file.header.clone(),
            batch_tokens: if ops::is_cpu(device) {
                CPU_BATCH_TOKENS
            } else {
                GPU_BATCH_TOKENS
            },
        })
    }

    #[doc(hidden)]
    pub fn parts(&self) -> (&Preprocessor, &dyn Model) {
        (&self.preprocessor, self.model.as_ref())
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
        options.check(self.directions())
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

        let mut segments = Vec::new();
        let mut counts = Vec::with_capacity(lines.len());
        for line in lines {
            let before = segments.len();
            segments.extend(self.preprocessor.segments(line, direction));
            counts.push(segments.len() - before);
        }
        let verbatim = |segment: &Segment| {
            Vec::from_iter(
                segment
                    .untranslated()
                    .map(|text| Sentence::verbatim(text, options)),
            )
        };
        let mut sentences = Vec::from_iter(segments.iter().map(verbatim));

        // Sentences of a length finish together.
        let mut order =
            Vec::from_iter((0..segments.len()).filter(|&index| sentences[index].is_empty()));
        order.sort_by_key(|&index| segments[index].ids.len());
        let mut waiting = order.as_slice();
        while !waiting.is_empty() {
            let fits = |&(count, &index): &(usize, &usize)| {
                count * segments[index].ids.len() * search.beam <= self.batch_tokens
            };
            let batch;
            (batch, waiting) = waiting.split_at((1..).zip(waiting).take_while(fits).count().max(1));
            let sources = Vec::from_iter(batch.iter().map(|&index| &segments[index].ids[..]));
            let hypotheses = search
                .run(
                    self.model.encode(&sources).as_mut(),
                    &sources,
                    direction.start,
                )
                .await?;
            for (&index, ranked) in batch.iter().zip(hypotheses) {
                let decode = |hypothesis| self.decode(&segments[index], hypothesis);
                sentences[index].extend(ranked.into_iter().map(decode));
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

    /// One translation for each paragraph of a document. See [`Inline`] for what it keeps.
    #[doc(hidden)]
    pub async fn translate_paragraphs(
        &self,
        paragraphs: &[&[Inline]],
        options: &Options,
    ) -> Result<Vec<TranslatedParagraph>, Error> {
        let runs = paragraphs
            .iter()
            .copied()
            .flatten()
            .filter_map(|inline| match inline {
                Inline::Text(text) => Some(text.split_inclusive(['\t', '\n'])),
                _ => None,
            });
        let runs = Vec::from_iter(runs.flatten());
        let mut translations = self.translate(&runs, options).await?.into_iter();
        let mut translate = |inline: &Inline| match inline {
            Inline::Text(text) => {
                let runs = text.split_inclusive(['\t', '\n']).zip(&mut translations);
                Inline::Text(
                    runs.map(|(run, it)| run.replacen(run.trim(), &it.text, 1))
                        .collect(),
                )
            }
            mark => mark.clone(),
        };
        let paragraph = |inlines: &&[Inline]| TranslatedParagraph {
            inlines: inlines.iter().map(&mut translate).collect(),
            warnings: Vec::new(),
        };
        Ok(paragraphs.iter().map(paragraph).collect())
    }

    /// A warning if `text` seems to be in another language than `options` translate from, or in a
    /// script that the model does not know. It runs no model, and reads only the first 64 kB.
    ///
    /// # Errors
    /// If the options do not suit the model.
    pub fn language_warning(
        &self,
        text: &str,
        options: &Options,
    ) -> Result<Option<Warning>, Error> {
        Ok(self
            .preprocessor
            .language_warning(text, self.check(options)?))
    }

    // TRANSITIONAL
    #[doc(hidden)]
    pub async fn reword(
        &self,
        (line, sentence): (&str, usize),
        (written, at): (&[u32], usize),
        options: &Options,
    ) -> Result<Vec<Sentence>, Error> {
        self.rewordings(
            Rewording {
                line,
                sentence,
                written,
                at,
            },
            options,
        )
        .await
    }

    /// Other translations of a sentence, which start as `rewording` asks.
    #[doc(hidden)]
    pub async fn rewordings(
        &self,
        rewording: Rewording<'_>,
        options: &Options,
    ) -> Result<Vec<Sentence>, Error> {
        let Rewording {
            line,
            sentence,
            written,
            at,
        } = rewording;
        let (direction, vocabulary) = (self.check(options)?, &self.header.vocabulary);
        let segments = self.preprocessor.segments(line, direction);
        let is_token = |&id: &u32| (id as usize) < vocabulary.sizes().target;
        let (Some(segment), true) = (
            segments.get(sentence),
            at < written.len() && written.iter().all(is_token),
        ) else {
            return Err(Error::InvalidOptions(
                "the translation has no such word".into(),
            ));
        };
        if segment.ids.is_empty() {
            return Ok(Vec::new());
        }
        // A word is replaced by a word, and not by the rest of the one before it.
        let is_suffix =
            |id| vocabulary.decode(&[id], Side::Target)[0].starts_with(char::is_alphanumeric);
        let mut found = 0;
        let is_wanted = |id, probability| {
            let fits = id != written[at] && (is_suffix(written[at]) || !is_suffix(id));
            found += usize::from(fits);
            fits && found <= MAX_REWORDINGS && probability >= REWORDING_STEP * (found - 1) as f32
        };
        let mut decoder = self.model.encode(&[&segment.ids]);
        let kept = (direction.start, &written[..at]);
        let hypotheses = self
            .search(options)
            .branch(decoder.as_mut(), &segment.ids, kept, is_wanted)
            .await?;
        Ok(hypotheses
            .into_iter()
            .map(|it| self.decode(segment, it))
            .collect())
    }

    fn search(&self, options: &Options) -> Search {
        Search {
            beam: options.beam,
            length_penalty: options.length_penalty,
            keep_attention: options.attention,
            avoid_loops: self.header.decoding.avoid_loops,
            // Some may spell the same text.
            n_best: if options.n_best > 1 { usize::MAX } else { 1 },
        }
    }

    fn decode(&self, segment: &Segment, hypothesis: Hypothesis) -> Sentence {
        let ids = Vec::from_iter(hypothesis.choices.iter().map(|choice| choice.token));
        let texts = segment.decode_target(&ids, &self.header.vocabulary);
        let text = texts.concat();
        let target = hypothesis
            .choices
            .into_iter()
            .zip(texts)
            .map(|(choice, text)| {
                Token::new(
                    choice.token,
                    text,
                    choice.log_probability.exp(),
                    choice.attention,
                )
            });
        Sentence {
            source: segment.decode_source(&self.header.vocabulary),
            target: target.collect(),
            score: hypothesis.score,
            source_ids: segment.ids.clone(),
            text,
            warnings: Vec::new(),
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
            target: vec![Token::new(UNKNOWN, text.clone(), 1.0, attention)],
            text,
            warnings: Vec::new(),
            score: 0.0,
            source_ids: Vec::new(),
        }
    }
}
