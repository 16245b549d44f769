//! Refuses flags that cannot go together.

use anyhow::{Result, ensure};
use shared::metrics::Tokenizer;

use super::args::{Args, Like, MetricName, NltkArgs, ReportFormat};

/// Refuses flags that cannot go together, before any file is opened.
pub fn check(args: &Args) -> Result<()> {
    let sets = &args.test_sets;
    if sets.test_set.is_some() {
        ensure!(
            args.references.is_empty() && args.num_refs == 1,
            "-t brings its own references, so give no others and no -nr"
        );
        ensure!(
            !args.report.detail,
            "--detail is not supported: score each part with --origlang or --subset"
        );
    } else {
        ensure!(
            sets.origlang.is_none() && sets.subset.is_none(),
            "--origlang and --subset need a test set: name one with -t"
        );
        ensure!(
            !args.references.is_empty(),
            "no reference was given. References come before -i and -m: bleuprint score REF -i HYP"
        );
    }
    if let Some(pair) = &args.language_pair {
        ensure!(
            pair.contains('-'),
            "-l takes a pair such as en-de, not {pair}"
        );
    }
    let tests = &args.significance;
    let resamples = tests.confidence || tests.is_paired();
    if args.sentence_level {
        ensure!(args.metrics.len() == 1, "-sl takes one metric");
        ensure!(!resamples, "-sl cannot go with a significance test");
        ensure!(!args.explain, "-sl cannot go with --explain");
    }
    let is_table = matches!(
        args.report.format,
        Some(ReportFormat::Paper | ReportFormat::Csv)
    );
    ensure!(
        !args.sentence_level || !is_table && args.given_scores.is_empty(),
        "-sl cannot go with --given-scores, -f paper or -f csv"
    );
    ensure!(
        !(args.explain && is_table),
        "--explain cannot go with -f paper or -f csv"
    );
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
            !tests.is_paired(),
            "a paired test needs several systems: -i BASELINE SYSTEM..."
        );
    } else {
        ensure!(!args.sentence_level, "-sl takes one system, not {systems}");
        ensure!(
            !tests.confidence,
            "-ci takes one system, not {systems}; use --paired-bs"
        );
    }
    Ok(())
}
