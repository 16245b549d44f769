//! Fills the scorer's configuration from the flags and the environment.

use std::env;
use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, anyhow};
use shared::metrics::{
    BleuConfig, BleuOptions, MetricKind, NltkOptions, NltkSmoothing, Resampling, ScoreConfig,
    Smoothing, Tokenizer,
};

use super::args::{Args, Like, MetricName, SmoothMethod};

const SEED_VARIABLE: &str = "SACREBLEU_SEED";

pub fn from_args(args: &Args) -> Result<ScoreConfig> {
    let mut config = ScoreConfig::default();
    config.metrics = metrics(args);
    config.warnings = !args.force;
    if config.metrics.contains(&MetricKind::Bleu) {
        config.bleu = bleu(args)?;
    }

    config.chrf.char_order = args.chrf.chrf_char_order;
    config.chrf.word_order = args.chrf.chrf_word_order;
    config.chrf.beta = args.chrf.chrf_beta;
    config.chrf.lowercase = args.chrf.chrf_lowercase;
    config.chrf.whitespace = args.chrf.chrf_whitespace;
    config.chrf.eps_smoothing = args.chrf.chrf_eps_smoothing;

    config.ter.case_sensitive = args.ter.ter_case_sensitive;
    config.ter.normalized = args.ter.ter_normalized;
    config.ter.no_punct = args.ter.ter_no_punct;
    config.ter.asian_support = args.ter.ter_asian_support;

    let tests = &args.significance;
    if tests.paired_bs {
        config.bootstrap = Some(resampling(Resampling::BOOTSTRAP, tests.paired_bs_n)?);
    } else if tests.paired_ar {
        config.randomization = Some(resampling(Resampling::RANDOMIZATION, tests.paired_ar_n)?);
    } else if tests.confidence && tests.confidence_n > 1 {
        config.bootstrap = Some(resampling(Resampling::BOOTSTRAP, tests.confidence_n)?);
    }
    Ok(config)
}

/// Adds the paired bootstrap, unless there is a test already or BLEU's settings allow none.
pub fn add_paired_test(args: &Args, config: &mut ScoreConfig) -> Result<()> {
    if !config.resamples() {
        let samples = args.significance.paired_bs_n;
        config.bootstrap = Some(resampling(Resampling::BOOTSTRAP, samples)?);
        config.bootstrap = config
            .bootstrap
            .filter(|_| config.check_resampling().is_ok());
    }
    Ok(())
}

/// Each metric once. sacreBLEU keeps the order of `-m` only in a paired test.
fn metrics(args: &Args) -> Vec<MetricKind> {
    let mut metrics = Vec::new();
    for name in &args.metrics {
        let metric = match name {
            MetricName::Bleu => MetricKind::Bleu,
            MetricName::Chrf => MetricKind::Chrf,
            MetricName::Ter => MetricKind::Ter,
        };
        if !metrics.contains(&metric) {
            metrics.push(metric);
        }
    }
    if !args.significance.is_paired() {
        metrics.sort();
    }
    metrics
}

fn bleu(args: &Args) -> Result<BleuConfig> {
    let flags = &args.bleu;
    Ok(match flags.like {
        Like::MultiBleu => BleuConfig::MultiBleu {
            lowercase: flags.lowercase,
        },
        Like::Nltk => {
            let nltk = &args.nltk;
            let mut options = NltkOptions::default();
            options.tokenizer = flags.tokenize.unwrap_or(options.tokenizer);
            options.lowercase = flags.lowercase;
            options.weights = nltk.nltk_weights.clone().unwrap_or(options.weights);
            options.smoothing = NltkSmoothing::ALL[usize::from(nltk.nltk_method.unwrap_or(0))];
            options.epsilon = nltk.nltk_epsilon.unwrap_or(options.epsilon);
            options.alpha = nltk.nltk_alpha.unwrap_or(options.alpha);
            options.k = nltk.nltk_k.unwrap_or(options.k);
            options.auto_reweigh = nltk.nltk_auto_reweigh;
            BleuConfig::Nltk(options)
        }
        Like::Sacrebleu => {
            let mut options = BleuOptions::default();
            options.tokenizer = tokenizer(args)?;
            options.lowercase = flags.lowercase;
            options.max_order = flags.bleu_max_order.unwrap_or(options.max_order);
            options.effective_order = flags.bleu_effective_order;
            options.smoothing = match flags.smooth_method {
                None | Some(SmoothMethod::Exp) => Smoothing::Exponential,
                Some(SmoothMethod::None) => Smoothing::None,
                Some(SmoothMethod::Floor) => Smoothing::FLOOR,
                Some(SmoothMethod::AddK) => Smoothing::ADD_K,
            };
            if let Some(value) = options.smoothing.value_mut() {
                *value = flags.smooth_value.unwrap_or(*value);
            }
            BleuConfig::SacreBleu(options)
        }
    })
}

fn tokenizer(args: &Args) -> Result<Tokenizer> {
    if let Some(chosen) = args.bleu.tokenize {
        return Ok(chosen);
    }
    let pair = args.language_pair.as_deref().unwrap_or("");
    Tokenizer::for_sacrebleu_target(pair.split('-').nth(1).unwrap_or(""))
        .map_err(|why| anyhow!("{why}. Choose another, such as -tok char, or use -m chrf"))
}

/// `default` with this many samples, and the environment's seed.
fn resampling(default: Resampling, samples: usize) -> Result<Resampling> {
    let mut resampling = default;
    // To sacreBLEU, 0 asks for the default.
    if samples > 0 {
        resampling.samples = samples;
    }
    if has_random_seed() {
        resampling.seed = RandomState::new().hash_one(());
    } else if let Ok(seed) = env::var(SEED_VARIABLE) {
        resampling.seed = seed.trim().parse().with_context(|| {
            format!("{SEED_VARIABLE} must be a whole number or none, not {seed:?}")
        })?;
    }
    Ok(resampling)
}

/// Whether the environment asks for a seed drawn at random.
pub fn has_random_seed() -> bool {
    env::var(SEED_VARIABLE).is_ok_and(|seed| seed.eq_ignore_ascii_case("none"))
}
