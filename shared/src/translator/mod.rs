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

mod assembly;
mod job;
mod options;
mod pivot;
mod rewording;
mod translation;
mod word_alignment;

use std::sync::Arc;

use burn::tensor::Device;

pub use crate::error::Error;
use crate::model::Model;
use crate::model_file::{Header, ModelFile};
use job::Job;
pub use options::Options;
use pivot::Pivot;
pub use rewording::Rewording;
use text::markup::{FusedParagraph, MarkedLine, on_one_line};
pub use text::{Direction, Glossary, Memory, Warning};
use text::{Inline, MarkedText, Plan, Preprocessor};
use translation::distinct;
pub use translation::{Sentence, Token, TranslatedParagraph, Translation};
pub use word_alignment::{Word, WordAlignment};

/// A model with its vocabulary. Threads may share it; each translation runs on the calling thread.
/// A clone shares the weights.
#[derive(Clone)]
pub struct Translator {
    header: Arc<Header>,
    preprocessor: Arc<Preprocessor>,
    model: Arc<dyn Model>,
    limits: ops::BatchLimits,
    /// The model that translates this one's translations, if there is one.
    pivot: Option<Arc<Pivot>>,
}

impl Translator {
    /// Opens a model file for the CPU.
    ///
    /// # Errors
    /// If the file is cut short, altered, inconsistent or from a newer release.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        Self::new(ModelFile::from_bytes(bytes)?, &Device::flex())
    }

    #[doc(hidden)]
    pub fn new(file: ModelFile, device: &Device) -> Result<Self, Error> {
        let parameters = file.parameter_count();
        let (header, loader) = file.split(device);
        let (model, preprocessor) =
            ops::pool::join(|| loader.into_model(&header), || header.preprocessor());
        Ok(Self {
            model: model?.into(),
            preprocessor: preprocessor?.into(),
            limits: ops::BatchLimits::new(device, parameters, header.architecture.cache_width()),
            header: header.into(),
            pivot: None,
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
        match &self.pivot {
            Some(pivot) => &pivot.directions,
            None => &self.header.directions,
        }
    }

    /// The default options, with the beam that the model was made for if its file states one.
    pub fn default_options(&self) -> Options {
        Options::for_model(&self.header)
    }

    /// Checks `options`, and returns the direction that they choose.
    #[doc(hidden)]
    pub fn check(&self, options: &Options) -> Result<&Direction, Error> {
        options.check(self.directions())
    }

    /// One translation for each line. A line's translation does not depend on the other lines.
    /// Its layout, its inline markup and what is not language come through unchanged.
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
        match &self.pivot {
            Some(pivot) => pivot.translate(self, lines, options).await,
            None => self.translate_directly(lines, options).await,
        }
    }

    async fn translate_directly(
        &self,
        texts: &[&str],
        options: &Options,
    ) -> Result<Vec<Translation>, Error> {
        let lines = Vec::from_iter(texts.iter().map(|text| MarkedLine::lift(text)));
        let mut job = Job::new(self, options)?;
        let plans = job
            .run(&Vec::from_iter(lines.iter().map(|it| &it.paragraph)))
            .await?;
        let translate = |((text, line), plan): ((&&str, _), _)| {
            approved_line(text, options).unwrap_or_else(|| job.assemble_line(line, plan))
        };
        Ok(texts
            .iter()
            .zip(&lines)
            .zip(&plans)
            .map(translate)
            .collect())
    }

    /// One translation for each paragraph of a document. See [`Inline`] for what it keeps.
    #[doc(hidden)]
    pub async fn translate_paragraphs(
        &self,
        paragraphs: &[&[Inline]],
        options: &Options,
    ) -> Result<Vec<TranslatedParagraph>, Error> {
        match &self.pivot {
            Some(pivot) => pivot.translate_paragraphs(self, paragraphs, options).await,
            None => {
                self.translate_paragraphs_directly(paragraphs, options)
                    .await
            }
        }
    }

    async fn translate_paragraphs_directly(
        &self,
        paragraphs: &[&[Inline]],
        options: &Options,
    ) -> Result<Vec<TranslatedParagraph>, Error> {
        let fuse = |inlines: &&[Inline]| FusedParagraph::new(&MarkedText::from_inlines(inlines));
        let paragraphs = Vec::from_iter(paragraphs.iter().map(fuse));
        let mut job = Job::new(self, options)?;
        let plans = job
            .run(&Vec::from_iter(paragraphs.iter().map(|it| &it.paragraph)))
            .await?;
        let translate = |(fused, plan): (&FusedParagraph, &Plan)| {
            let mut warnings = Vec::new();
            let translation = job.assemble(&fused.paragraph, plan, &mut warnings);
            let segments = plan.segments();
            TranslatedParagraph {
                inlines: fused.expand(&translation).to_inlines(),
                warnings: distinct(warnings.iter()),
                is_approved: !segments.is_empty()
                    && segments.iter().all(|it| it.approved.is_some()),
            }
        };
        Ok(paragraphs.iter().zip(&plans).map(translate).collect())
    }

    /// A warning if `text` seems to be in another language than `options` translate from, or in a
    /// script that the model does not know. It runs no model, and reads only the first 16 kB.
    ///
    /// # Errors
    /// If the options do not suit the model.
    pub fn language_warning(
        &self,
        text: &str,
        options: &Options,
    ) -> Result<Option<Warning>, Error> {
        let direction = match &self.pivot {
            Some(pivot) => pivot.options(options)?[0].check(&self.header.directions)?,
            None => self.check(options)?,
        };
        Ok(self.preprocessor.language_warning(text, direction))
    }

    /// Another of the model's source languages than that of `assumed`, if `text` is plainly in it.
    #[doc(hidden)]
    pub fn other_source(&self, text: &str, assumed: &Direction) -> Option<String> {
        let options = Options::default().in_direction(assumed);
        let Warning::WrongLanguage { found, .. } = self.language_warning(text, &options).ok()??
        else {
            return None;
        };
        Direction::find(self.directions(), Some(&found), None).map(|_| found)
    }
}

/// The memory's translation of a whole line, which may hold the line's markup too.
fn approved_line(line: &str, options: &Options) -> Option<Translation> {
    let line = options.memory.as_ref().map(|_| on_one_line(line))?;
    let segment = line.trim();
    let approved = options
        .memory
        .as_ref()?
        .find_line(segment)
        .filter(|_| !segment.contains('\t'))?;
    let text = line.replacen(segment, &approved, 1);
    let sentence = Sentence::certain(segment, text, options.attention);
    Some(Translation::ranked(vec![vec![sentence]], 1))
}
