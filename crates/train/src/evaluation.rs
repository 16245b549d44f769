//! Running a model over many sentences, and measuring it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::dataset::{Example, MAX_TOKENS, all_too_long};
use super::executor::tokens_in_a_pass;
use super::{Error, Replicas, TextPair, read};
use metrics::{Interval, MetricReport, ScoreConfig};
use ops::cross_entropy;
use shared::model::ForwardOptions;
use shared::translator::{Direction, Options, Translator};

/// The most pairs in one teacher-forced pass.
const LOSS_BATCH: usize = 64;

/// A translator and the threads that run it.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub translator: &'a Translator,
    pub replicas: &'a Replicas,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    pub from: String,
    pub to: String,
    pub pairs: usize,
    pub beam: usize,
    pub bleu: f64,
    /// The 95% confidence interval, as `sacrebleu --confidence` gives it.
    pub bleu_interval: Interval,
    pub signature: String,
    pub chrf: f64,
    pub chrf_signature: String,
    /// The negative log-likelihood of a target token given the true ones before it, in nats.
    pub loss: f64,
    pub perplexity: f64,
}

/// A model's translations of a set, and its loss there.
pub struct Attempt {
    direction: Direction,
    beam: usize,
    loss: f64,
    pub translations: Vec<String>,
}

impl Attempt {
    /// `metrics` are those of [`ScoreConfig::for_evaluation`], among whose systems this is `system`.
    pub fn evaluation(&self, metrics: &[MetricReport], system: usize) -> Evaluation {
        let [bleu, chrf] = metrics else {
            unreachable!("an evaluation's metrics are BLEU and chrF");
        };
        Evaluation {
            from: self.direction.from.clone(),
            to: self.direction.to.clone(),
            pairs: self.translations.len(),
            beam: self.beam,
            bleu: bleu.systems[system].score,
            bleu_interval: bleu.systems[system].interval.expect("a bootstrap is drawn"),
            signature: bleu.signature.to_string(),
            chrf: chrf.systems[system].score,
            chrf_signature: chrf.signature.to_string(),
            loss: self.loss,
            // JSON has no infinity.
            perplexity: self.loss.exp().min(f64::MAX),
        }
    }
}

impl Evaluator<'_> {
    /// The figures and the translations. `pairs` are source then target, in the direction that
    /// `options` choose.
    pub fn evaluate(
        self,
        pairs: &[TextPair],
        options: &Options,
    ) -> Result<(Evaluation, Vec<String>), Error> {
        let attempt = self.attempt(pairs, options)?;
        let hypotheses = Vec::from_iter(attempt.translations.iter().map(String::as_str));
        let references = Vec::from_iter(pairs.iter().map(|[_, target]| target.as_str()));
        let report = ScoreConfig::for_evaluation(&attempt.direction.to, &references)
            .score(&[hypotheses], &[references])
            .map_err(|error| Error::Invalid(error.to_string()))?;
        Ok((attempt.evaluation(&report.metrics, 0), attempt.translations))
    }

    /// Translates `pairs` and takes their loss, so that several models can then be scored together.
    pub fn attempt(self, pairs: &[TextPair], options: &Options) -> Result<Attempt, Error> {
        let direction = self.translator.check(options)?.clone();
        // The loss comes first, as it is quick and refuses a set that is unusable.
        let loss = self.loss(pairs, options, ForwardOptions::inference())?;
        let sources = Vec::from_iter(pairs.iter().map(|[source, _]| source.as_str()));
        let translations = self
            .replicas
            .translate(self.translator, &sources, options)?;
        Ok(Attempt {
            direction,
            beam: options.beam,
            loss,
            translations: translations.into_iter().map(|it| it.text).collect(),
        })
    }

    /// For each pair that is short enough to train on, the natural logarithm of its target's
    /// probability, and its target's tokens with the end.
    pub fn log_probabilities(
        self,
        pairs: &[TextPair],
        options: &Options,
    ) -> Result<Vec<Option<(f32, usize)>>, Error> {
        let direction = self.translator.check(options)?;
        let (preprocessor, model) = self.translator.parts();
        let of_batch = |texts: &[TextPair]| {
            let encode = |[source, target]: &TextPair| {
                Example::new(preprocessor, [source, target], direction)
            };
            let examples = Vec::from_iter(texts.iter().map(encode));
            let pairs = Vec::from_iter(examples.iter().flatten().map(Example::as_pair));
            if pairs.is_empty() {
                return Ok(vec![None; texts.len()]);
            }
            let features = model.teacher_forced(&pairs, ForwardOptions::inference());
            let mut start = 0;
            let mut score = |Example { target, .. }: &Example| {
                let own = features.clone().narrow(0, start, target.len());
                start += target.len();
                let nll = read(cross_entropy(own, model.output(), target, 0.0).nll)?[0];
                Ok((-nll, target.len()))
            };
            examples
                .iter()
                .map(|it| it.as_ref().map(&mut score).transpose())
                .collect()
        };
        let batches = pairs.par_chunks(self.loss_batch()).map(of_batch);
        let scores: Vec<Vec<_>> = self
            .replicas
            .install(|| batches.collect::<Result<_, Error>>())?;
        Ok(scores.concat())
    }

    /// The mean loss over the target tokens of the pairs that are short enough to train on.
    pub(super) fn loss(
        self,
        pairs: &[TextPair],
        options: &Options,
        forward: ForwardOptions,
    ) -> Result<f64, Error> {
        let direction = self.translator.check(options)?;
        let (preprocessor, model) = self.translator.parts();
        let encode =
            |[source, target]: &TextPair| Example::new(preprocessor, [source, target], direction);
        let nll_and_tokens = |texts: &[TextPair]| {
            let examples = Vec::from_iter(texts.iter().filter_map(encode));
            let pairs = Vec::from_iter(examples.iter().map(Example::as_pair));
            if pairs.is_empty() {
                return Ok((0.0, 0));
            }
            let nll = read(model.loss(&pairs, forward, 0.0).nll)?[0];
            let tokens: usize = pairs.iter().map(|pair| pair.target.len()).sum();
            Ok((f64::from(nll), tokens))
        };
        let batches = pairs.par_chunks(self.loss_batch()).map(nll_and_tokens);
        let sums: Vec<_> = self
            .replicas
            .install(|| batches.collect::<Result<_, Error>>())?;
        let tokens: usize = sums.iter().map(|(_, tokens)| tokens).sum();
        if tokens == 0 {
            return Err(all_too_long());
        }
        Ok(sums.iter().map(|(nll, _)| nll).sum::<f64>() / tokens as f64)
    }

    fn loss_batch(self) -> usize {
        let architecture = &self.translator.header().architecture;
        (tokens_in_a_pass(architecture, self.replicas.device()) / MAX_TOKENS).clamp(1, LOSS_BATCH)
    }
}

impl std::fmt::Display for Evaluation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Interval {
            mean, half_width, ..
        } = self.bleu_interval;
        writeln!(
            f,
            "{}→{}, {} pairs, beam {}",
            self.from, self.to, self.pairs, self.beam
        )?;
        writeln!(
            f,
            "  BLEU        {:.2} (95% interval {mean:.2} ± {half_width:.2})  {}",
            self.bleu, self.signature
        )?;
        writeln!(f, "  chrF        {:.2}  {}", self.chrf, self.chrf_signature)?;
        write!(
            f,
            "  Perplexity  {:.2} (loss {:.3})",
            self.perplexity, self.loss
        )
    }
}
