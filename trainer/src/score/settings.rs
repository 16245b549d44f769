//! From flags and the environment to metrics and tests.

use std::env;
use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, bail, ensure};
use shared::metrics::{
    Bleu, BleuOptions, Chrf, ChrfOptions, NltkOptions, NltkSmoothing, Resampling, Signature,
    Smoothing, Ter, TerOptions, Tokenizer,
};

use super::args::{Args, Like, MetricName, NltkArgs, SmoothMethod};

/// Refuses flags that cannot go together, before any file is opened.
pub fn check(args: &Args) -> Result<()> {
    if let Some(flag) = args.test_sets.given() {
        bail!(
            "{flag} is not supported: Bleuprint scores local files and does not download test \
             sets. Give the reference as a file: bleuprint score REF -i HYP"
        );
    }
    ensure!(
        !args.references.is_empty(),
        "no reference was given. References come before -i and -m: bleuprint score REF -i HYP"
    );
    if let Some(pair) = &args.language_pair {
        ensure!(
            pair.contains('-'),
            "-l takes a pair such as en-de, not {pair}"
        );
    }
    let tests = &args.significance;
    let resamples = tests.confidence || tests.paired_bs || tests.paired_ar;
    if args.sentence_level {
        ensure!(args.metrics.len() == 1, "-sl takes one metric");
        ensure!(!resamples, "-sl cannot go with a significance test");
        ensure!(!args.explain, "-sl cannot go with --explain");
    }
    ensure!(
        !args.explain || args.metrics.contains(&MetricName::Bleu),
        "--explain explains BLEU: add bleu to -m"
    );

    let bleu = &args.bleu;
    ensure!(
        bleu.like == Like::Nltk || args.nltk == NltkArgs::default(),
        "the --nltk flags need --like nltk"
    );
    if bleu.like != Like::Sacrebleu {
        ensure!(
            args.metrics == [MetricName::Bleu],
            "--like multi-bleu and --like nltk compute BLEU alone; score other metrics separately"
        );
        ensure!(
            bleu.smooth_method.is_none()
                && bleu.smooth_value.is_none()
                && bleu.bleu_max_order.is_none()
                && !bleu.bleu_effective_order,
            "-s, -sv and the --bleu flags set sacreBLEU's BLEU. multi-bleu has no such settings, \
             and NLTK's are --nltk-method and --nltk-weights"
        );
    }
    ensure!(
        bleu.like != Like::MultiBleu || matches!(bleu.tokenize, None | Some(Tokenizer::None)),
        "multi-bleu does not tokenise; drop either -tok or --like multi-bleu"
    );
    Ok(())
}

/// Refuses flags that do not suit the number of systems.
pub fn check_systems(args: &Args, systems: usize) -> Result<()> {
    let tests = &args.significance;
    if systems == 1 {
        ensure!(
            !tests.paired_bs && !tests.paired_ar,
            "a paired test needs several systems: -i BASELINE SYSTEM..."
        );
    } else {
        ensure!(!args.sentence_level, "-sl takes one system, not {systems}");
        ensure!(!args.explain, "--explain takes one system, not {systems}");
        ensure!(
            !tests.confidence,
            "-ci takes one system, not {systems}; use --paired-bs"
        );
    }
    Ok(())
}

pub fn bleu(args: &Args) -> Result<Bleu> {
    let flags = &args.bleu;
    let bleu = match flags.like {
        Like::MultiBleu => Bleu::multi_bleu(flags.lowercase),
        Like::Nltk => {
            let (nltk, mut options) = (&args.nltk, NltkOptions::default());
            options.tokenizer = flags.tokenize.unwrap_or(options.tokenizer);
            options.lowercase = flags.lowercase;
            options.weights = nltk.nltk_weights.clone().unwrap_or(options.weights);
            options.smoothing = NltkSmoothing::ALL[usize::from(nltk.nltk_method.unwrap_or(0))];
            options.epsilon = nltk.nltk_epsilon.unwrap_or(options.epsilon);
            options.alpha = nltk.nltk_alpha.unwrap_or(options.alpha);
            options.k = nltk.nltk_k.unwrap_or(options.k);
            options.auto_reweigh = nltk.nltk_auto_reweigh;
            Bleu::nltk(options)?
        }
        Like::Sacrebleu => {
            let mut options = BleuOptions::default();
            options.tokenizer = tokenizer(args)?;
            options.lowercase = flags.lowercase;
            options.max_order = flags.bleu_max_order.unwrap_or(options.max_order);
            options.effective_order = flags.bleu_effective_order || args.sentence_level;
            options.smoothing = match flags.smooth_method {
                None | Some(SmoothMethod::Exp) => Smoothing::Exponential,
                Some(SmoothMethod::None) => Smoothing::None,
                Some(SmoothMethod::Floor) => Smoothing::Floor(flags.smooth_value.unwrap_or(0.1)),
                Some(SmoothMethod::AddK) => Smoothing::AddK(flags.smooth_value.unwrap_or(1.0)),
            };
            Bleu::new(options)?
        }
    };
    Ok(bleu)
}

fn tokenizer(args: &Args) -> Result<Tokenizer> {
    let pair = args.language_pair.as_deref().unwrap_or("");
    let target = pair.split('-').nth(1).unwrap_or("");
    Ok(match (args.bleu.tokenize, target) {
        (Some(chosen), _) => chosen,
        (None, "zh") => Tokenizer::Chinese,
        (None, "ja" | "ko") => bail!(
            "for -l {pair} sacreBLEU uses the {target}-mecab tokeniser, which Bleuprint does not \
             have. Choose another, such as -tok char, or use -m chrf"
        ),
        (None, _) => Tokenizer::default(),
    })
}

pub fn chrf(args: &Args) -> Result<Chrf> {
    let (flags, mut options) = (&args.chrf, ChrfOptions::default());
    options.char_order = flags.chrf_char_order;
    options.word_order = flags.chrf_word_order;
    options.beta = flags.chrf_beta;
    options.lowercase = flags.chrf_lowercase;
    options.whitespace = flags.chrf_whitespace;
    options.eps_smoothing = flags.chrf_eps_smoothing;
    Ok(Chrf::new(options)?)
}

pub fn ter(args: &Args) -> Ter {
    let (flags, mut options) = (&args.ter, TerOptions::default());
    options.case_sensitive = flags.ter_case_sensitive;
    options.normalized = flags.ter_normalized;
    options.no_punct = flags.ter_no_punct;
    options.asian_support = flags.ter_asian_support;
    Ter::new(options)
}

/// The resampling that was asked for.
#[derive(Clone, Copy)]
pub struct Test {
    pub kind: TestKind,
    pub resampling: Resampling,
    has_random_seed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TestKind {
    Confidence,
    PairedBootstrap,
    PairedRandomization,
}

impl Test {
    pub fn from_args(args: &Args) -> Result<Option<Self>> {
        let flags = &args.significance;
        let (kind, mut resampling, samples) = if flags.paired_bs {
            (
                TestKind::PairedBootstrap,
                Resampling::BOOTSTRAP,
                flags.paired_bs_n,
            )
        } else if flags.paired_ar {
            (
                TestKind::PairedRandomization,
                Resampling::RANDOMIZATION,
                flags.paired_ar_n,
            )
        } else if flags.confidence && flags.confidence_n > 1 {
            (
                TestKind::Confidence,
                Resampling::BOOTSTRAP,
                flags.confidence_n,
            )
        } else {
            return Ok(None);
        };
        // To sacreBLEU, 0 asks for the default.
        if samples > 0 {
            resampling.samples = samples;
        }
        let seed = env::var("SACREBLEU_SEED").ok();
        let has_random_seed = seed
            .as_ref()
            .is_some_and(|seed| seed.eq_ignore_ascii_case("none"));
        if has_random_seed {
            resampling.seed = RandomState::new().hash_one(());
        } else if let Some(seed) = seed {
            resampling.seed = seed.trim().parse().with_context(|| {
                format!("SACREBLEU_SEED must be a whole number or none, not {seed:?}")
            })?;
        }
        Ok(Some(Self {
            kind,
            resampling,
            has_random_seed,
        }))
    }

    pub fn is_paired(self) -> bool {
        self.kind != TestKind::Confidence
    }

    /// Adds the test to a metric's signature.
    pub fn sign(self, signature: Signature) -> Signature {
        let signature = match self.kind {
            TestKind::PairedRandomization => signature.with_randomization(self.resampling),
            _ => signature.with_bootstrap(self.resampling),
        };
        if self.has_random_seed {
            signature.with_random_seed()
        } else {
            signature
        }
    }
}
