//! Measuring a model on held-out pairs, in each direction that is trained.

use serde::{Deserialize, Serialize};

use super::config::{Criterion, TrainingConfig};
use super::evaluation::{Evaluation, Evaluator};
use super::warnings::SameOutput;
use super::{Error, MAX_TOKENS, Replicas, TextPair};
use shared::model::ForwardOptions;
use shared::model_file::{CardScore, Direction, ModelFile};
use shared::translator::{self, Options, Sentence, Translation, Translator, Word};

/// The translations that a result keeps, to show.
const SAMPLES: usize = 4;
/// The most words on each side of an attention map.
const MAX_MAPPED_WORDS: usize = 40;
/// The most training pairs that a validation translates, to detect overfitting.
const TRAINING_PAIRS: usize = 200;
/// Below this, BLEU is mostly chance and cannot tell which of two models is better.
const MIN_MEANINGFUL_BLEU: f64 = 5.0;

/// Why a validation is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// Fine-tuning is about to begin, and this is the model to beat.
    Start,
    /// The end of an epoch, or `validate_every` updates.
    Regular,
    /// The run has reached its limit.
    Last,
    /// The run is being stopped. When resumed, it goes on as if this one had not been made.
    Interruption,
}

/// The two figures that models are compared by.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Quality {
    pub bleu: f64,
    pub loss: f64,
}

impl Quality {
    /// The means over the directions.
    pub fn mean<'a>(results: impl IntoIterator<Item = &'a ValidationResult>) -> Self {
        let all = Vec::from_iter(results.into_iter().map(|it| it.evaluation.quality()));
        let count = all.len() as f64;
        Self {
            bleu: all.iter().map(|quality| quality.bleu).sum::<f64>() / count,
            loss: all.iter().map(|quality| quality.loss).sum::<f64>() / count,
        }
    }

    pub(super) fn beats(self, other: Self, criterion: Criterion) -> bool {
        match criterion {
            Criterion::Bleu if self.bleu.max(other.bleu) >= MIN_MEANINGFUL_BLEU => {
                (self.bleu, -self.loss) > (other.bleu, -other.loss)
            }
            _ => self.loss < other.loss,
        }
    }
}

impl Evaluation {
    pub(super) fn quality(&self) -> Quality {
        Quality {
            bleu: self.bleu,
            loss: self.loss,
        }
    }
}

/// What [`Trainer::validate`](super::Trainer::validate) found.
pub struct Validation {
    /// The model that was measured, with its scores on its card.
    pub model: ModelFile,
    /// The result in each direction.
    pub results: Vec<ValidationResult>,
    /// For each result, the warnings that it is the first to call for.
    pub warnings: Vec<Vec<String>>,
    pub is_best: bool,
}

/// A model's figures on one set in one direction.
#[derive(Clone, Serialize, Deserialize)]
pub struct ValidationResult {
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// The loss when the model is fed its own tokens. Only for a model that is trained that way too.
    pub free_running_loss: Option<f64>,
    /// The BLEU and the loss on some training pairs.
    pub on_training: Option<Quality>,
    pub samples: Vec<SampleTranslation>,
    #[serde(skip)]
    pub(super) same_output: Option<SameOutput>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SampleTranslation {
    pub source: String,
    pub reference: String,
    pub translation: String,
    /// The attention of the translation's first sentence, unless that is too long to draw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attention: Option<AttentionMap>,
}

/// Which words of a source the model looked at as it wrote each word.
#[derive(Clone, Serialize, Deserialize)]
pub struct AttentionMap {
    pub source: Vec<String>,
    /// Each word of the translation, with the per cent of its attention that each source word got.
    pub target: Vec<(String, Vec<u8>)>,
}

impl AttentionMap {
    fn of(source: &str, translation: &Translation) -> Option<Self> {
        let Sentence { text, words, .. } = translation.sentences.first()?;
        let row = |word: &Word| {
            let shares = word
                .attention
                .iter()
                .map(|share| (100.0 * share).round() as u8);
            (text[word.range.clone()].to_owned(), shares.collect())
        };
        (1..=MAX_MAPPED_WORDS)
            .contains(&words.source.len())
            .then(|| Self {
                source: words
                    .source
                    .iter()
                    .map(|it| source[it.clone()].into())
                    .collect(),
                // An untrained model may write on and on.
                target: words
                    .target
                    .iter()
                    .take(MAX_MAPPED_WORDS)
                    .map(row)
                    .collect(),
            })
    }
}

/// What stays the same at each measurement of a run.
pub struct Validator<'a> {
    /// The first reads a pair from left to right, and a second from right to left.
    pub directions: &'a [Direction],
    pub replicas: &'a Replicas,
    /// What a model's card says that it was trained on, such as "CPU, 2 threads".
    pub device_name: &'a str,
    /// The validation set's name, for the card.
    pub name: &'a str,
    pub pairs: &'a [TextPair],
    /// Training pairs from all over the corpus.
    pub training_sample: &'a [TextPair],
}

/// One measurement to make.
struct Measurement<'a> {
    name: &'a str,
    pairs: &'a [TextPair],
    /// Pairs that the model has trained on, to compare with. There may be none.
    training_pairs: &'a [TextPair],
    beam: usize,
}

impl Validator<'_> {
    /// How many sentences a validation translates in each direction.
    pub fn sentence_count(&self) -> usize {
        self.pairs.len() + self.training_pairs().len()
    }

    /// An even selection of the training sample, no larger than the validation set.
    fn training_pairs(&self) -> Vec<TextPair> {
        let count = self.pairs.len().min(TRAINING_PAIRS);
        // A token is at least a byte, and two more may be added.
        let surely_fits = |pair: &&TextPair| pair.iter().all(|side| side.len() < MAX_TOKENS - 1);
        let step = self.training_sample.len().div_ceil(count);
        let spread = self.training_sample.iter().step_by(step);
        spread.filter(surely_fits).cloned().collect()
    }

    /// Measures `model` greedily on the validation set, and notes the scores on its card.
    pub(super) fn validate(
        &self,
        model: &mut ModelFile,
        config: &TrainingConfig,
    ) -> Result<Vec<ValidationResult>, Error> {
        let request = Measurement {
            name: self.name,
            pairs: self.pairs,
            training_pairs: &self.training_pairs(),
            beam: 1,
        };
        match self.measure(model, config, &request) {
            Ok(results) if !Quality::mean(&results).loss.is_finite() => Err(Error::Diverged),
            Err(Error::Model(error @ translator::Error::Computation(_))) => {
                Err(Error::Invalid(format!("{}: {error}", Error::Diverged)))
            }
            other => other,
        }
    }

    /// Measures `model` on another set, and notes the scores on its card.
    pub fn test(
        &self,
        model: &mut ModelFile,
        config: &TrainingConfig,
        name: &str,
        pairs: &[TextPair],
        beam: usize,
    ) -> Result<Vec<ValidationResult>, Error> {
        let request = Measurement {
            name,
            pairs,
            training_pairs: &[],
            beam,
        };
        // A run that is resumed or extended may test the same model again.
        let scores = &mut model.header.card.scores;
        scores.retain(|score| score.set != name || score.beam != request.beam);
        self.measure(model, config, &request)
    }

    fn measure(
        &self,
        model: &mut ModelFile,
        config: &TrainingConfig,
        request: &Measurement,
    ) -> Result<Vec<ValidationResult>, Error> {
        let translator = Translator::new(model.clone(), self.replicas.device())?;
        let evaluator = Evaluator {
            translator: &translator,
            replicas: self.replicas,
        };
        let mut pairs = request.pairs.to_vec();
        let mut training_pairs = request.training_pairs.to_vec();
        let mut results = Vec::new();
        for Direction { from, to, .. } in self.directions {
            let mut options = Options::default();
            options.from = Some(from.clone());
            options.to = Some(to.clone());
            options.beam = request.beam;
            let mut result = ValidationResult::new(evaluator, &pairs, &options)?;
            if config.feeds_own_tokens() {
                let free_running = ForwardOptions {
                    teacher_forcing: 0.0,
                    ..ForwardOptions::inference()
                };
                result.free_running_loss = Some(evaluator.loss(&pairs, &options, free_running)?);
            }
            if !training_pairs.is_empty() {
                let (evaluation, _) = evaluator.evaluate(&training_pairs, &options)?;
                result.on_training = Some(evaluation.quality());
            }
            let score = CardScore {
                set: request.name.into(),
                from: from.clone(),
                to: to.clone(),
                bleu: result.evaluation.bleu,
                signature: result.evaluation.signature.clone(),
                beam: request.beam,
                weights: model.precision().to_string(),
            };
            model.header.card.scores.push(score);
            results.push(result);

            for pair in pairs.iter_mut().chain(&mut training_pairs) {
                pair.reverse();
            }
        }
        Ok(results)
    }
}

impl ValidationResult {
    fn new(evaluator: Evaluator, pairs: &[TextPair], options: &Options) -> Result<Self, Error> {
        let (evaluation, translations) = evaluator.evaluate(pairs, options)?;
        let sample = |([source, reference], translation): (&TextPair, &String)| SampleTranslation {
            source: source.clone(),
            reference: reference.clone(),
            translation: translation.clone(),
            attention: None,
        };
        let all = pairs.iter().zip(&translations);
        let mut samples = Vec::from_iter(all.step_by(pairs.len().div_ceil(SAMPLES)).map(sample));
        let mut options = options.clone();
        options.attention = true;
        let sources = Vec::from_iter(samples.iter().map(|it| it.source.as_str()));
        let attended = evaluator
            .replicas
            .translate(evaluator.translator, &sources, &options)?;
        for (sample, translation) in samples.iter_mut().zip(&attended) {
            sample.attention = AttentionMap::of(&sample.source, translation);
        }
        Ok(Self {
            evaluation,
            free_running_loss: None,
            on_training: None,
            samples,
            same_output: SameOutput::detect(pairs, &translations),
        })
    }
}
