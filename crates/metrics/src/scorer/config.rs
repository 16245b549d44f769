//! What to compute: the one set of settings behind the command, the page and evaluation.

use serde::{Deserialize, Serialize};

use crate::metric::Resample;
use crate::{
    Bleu, BleuOptions, ChrfOptions, MetricError, NltkOptions, Resampling, Signature, TerOptions,
    Tokenizer,
};

/// A metric that a [`Scorer`](super::Scorer) can compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MetricKind {
    /// [`Bleu`].
    Bleu,
    /// [`Chrf`](crate::Chrf).
    Chrf,
    /// [`Ter`](crate::Ter).
    Ter,
}

/// Whose BLEU to compute, with the settings that that tool has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BleuConfig {
    /// sacreBLEU's BLEU. See [`Bleu::new`].
    SacreBleu(BleuOptions),
    /// The BLEU of Moses's script. See [`Bleu::multi_bleu`].
    #[serde(rename = "multi-bleu")]
    MultiBleu {
        /// Whether ASCII case is ignored.
        lowercase: bool,
    },
    /// NLTK's BLEU. See [`Bleu::nltk`].
    Nltk(NltkOptions),
}

impl Default for BleuConfig {
    fn default() -> Self {
        Self::SacreBleu(BleuOptions::default())
    }
}

impl BleuConfig {
    /// The metric with these settings.
    ///
    /// # Errors
    ///
    /// If a setting is out of range.
    pub fn build(&self) -> Result<Bleu, MetricError> {
        match self {
            Self::SacreBleu(options) => Bleu::new(*options),
            Self::MultiBleu { lowercase } => Ok(Bleu::multi_bleu(*lowercase)),
            Self::Nltk(options) => Bleu::nltk(options.clone()),
        }
    }
}

/// Everything that decides a [`ScoreReport`](super::ScoreReport). The default is sacreBLEU's: BLEU
/// alone, without a significance test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ScoreConfig {
    /// The metrics, in the order of the report.
    pub metrics: Vec<MetricKind>,
    /// BLEU's settings.
    pub bleu: BleuConfig,
    /// chrF's settings.
    pub chrf: ChrfOptions,
    /// TER's settings.
    pub ter: TerOptions,
    /// Gives each system a confidence interval, and tests each against the first.
    pub bootstrap: Option<Resampling>,
    /// Tests each system against the first by approximate randomisation, whose p-value then
    /// replaces the bootstrap's.
    pub randomization: Option<Resampling>,
    /// Whether the report also has each segment's own score.
    pub sentence_scores: bool,
    /// Whether the text is checked for mistakes that spoil a score.
    pub warnings: bool,
}

impl Default for ScoreConfig {
    fn default() -> Self {
        Self {
            metrics: vec![MetricKind::Bleu],
            bleu: BleuConfig::default(),
            chrf: ChrfOptions::default(),
            ter: TerOptions::default(),
            bootstrap: None,
            randomization: None,
            sentence_scores: false,
            warnings: true,
        }
    }
}

impl ScoreConfig {
    /// How Bleuprint measures its own models: BLEU and chrF with confidence intervals, no
    /// warnings, and the tokeniser of [`Tokenizer::for_references`].
    #[doc(hidden)]
    pub fn for_evaluation(language: &str, references: &[impl AsRef<str>]) -> Self {
        let options = BleuOptions {
            tokenizer: Tokenizer::for_references(language, references),
            ..BleuOptions::default()
        };
        Self {
            metrics: vec![MetricKind::Bleu, MetricKind::Chrf],
            bleu: BleuConfig::SacreBleu(options),
            bootstrap: Some(Resampling::BOOTSTRAP),
            warnings: false,
            ..Self::default()
        }
    }

    /// Whether a significance test or a confidence interval is asked for.
    pub fn resamples(&self) -> bool {
        self.bootstrap.is_some() || self.randomization.is_some()
    }

    /// Checks that the resampling that is asked for can be done.
    #[doc(hidden)]
    pub fn check_resampling(&self) -> Result<(), MetricError> {
        for resampling in [self.bootstrap, self.randomization].into_iter().flatten() {
            resampling.check_samples()?;
            if self.metrics.contains(&MetricKind::Bleu) {
                self.bleu.build()?.check_additive()?;
            }
        }
        Ok(())
    }

    /// A metric's signature with the resampling added, as sacreBLEU publishes it beside a p-value
    /// or an interval.
    pub fn with_resampling(&self, signature: Signature) -> Signature {
        match (self.randomization, self.bootstrap) {
            (Some(resampling), _) => signature.with_randomization(resampling),
            (None, Some(resampling)) => signature.with_bootstrap(resampling),
            (None, None) => signature,
        }
    }
}
