//! `bleuprint score`: sacreBLEU's command line, over [`shared::metrics`].

mod args;
mod checks;
mod corpus;
mod explain;
mod files;
mod json;
mod report;
mod settings;
mod source;
mod table;
mod tally;

use std::io::{self, Seek, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use rayon::prelude::*;
use shared::metrics::Bleu;

pub use args::{Args, rewrite_arguments};

use args::MetricName;
use checks::Checks;
use corpus::{Batch, Corpus, Names, Segment};
use explain::Explainer;
use files::Files;
use report::Style;
use settings::Test;
use tally::{Outcome, Tally};

/// A report longer than this waits in a temporary file.
const REPORT_MEMORY: usize = 4 << 20;
/// What `multi-bleu.perl` prints before it fails on empty references.
const EMPTY_MULTI_BLEU: &str = "BLEU = 0, 0/0/0/0 (BP=0, ratio=0, hyp_len=0, ref_len=0)";

/// The exit code for an error of any command.
pub fn exit_code(error: &anyhow::Error) -> ExitCode {
    if error.is::<source::WrongFieldCount>() {
        ExitCode::from(17)
    } else {
        ExitCode::FAILURE
    }
}

pub fn run(args: &Args) -> Result<()> {
    settings::check(args)?;
    let test = Test::from_args(args)?;
    let has_bleu = args.metrics.contains(&MetricName::Bleu);
    let bleu = has_bleu.then(|| settings::bleu(args)).transpose()?;
    let (mut corpus, names) = Corpus::open(args, &Files::find(args)?)?;
    let systems = names.systems.len();
    if let Err(refusal) = settings::check_systems(args, systems) {
        // On standard input, a stray or missing tab in line 1 may be the real cause.
        while args.input.is_empty() && corpus.read(&mut Batch::default())? {}
        return Err(refusal);
    }

    let style = Style::new(args);
    let mut tallies = tallies(args, bleu.as_ref(), systems, test)?;
    let mut explainer = bleu.clone().filter(|_| args.explain).map(Explainer::new);
    let mut checks = Checks::new(if args.force { 0 } else { systems });
    // Nothing is printed until all has been read, so an error never follows half a report.
    let mut report = tempfile::spooled_tempfile(REPORT_MEMORY);
    let mut write = |text: String| {
        report
            .write_all(text.as_bytes())
            .context("cannot store the report")
    };

    let read = for_each_batch(corpus, &names, &mut checks, |segments| {
        if args.sentence_level {
            let line = |&segment| style.line(&tallies[0].sentence(segment)) + "\n";
            return write(segments.par_iter().map(line).collect());
        }
        tallies.iter_mut().for_each(|tally| tally.add(segments));
        explainer
            .iter_mut()
            .for_each(|explainer| explainer.add(segments));
        Ok(())
    });
    // A slip or a wrong encoding is often the cause of an error, so warnings come even then.
    checks
        .messages(&names, bleu.as_ref())
        .iter()
        .for_each(|message| warn(message));
    read?;

    if !args.sentence_level {
        let outcomes = tallies.par_iter().map(|tally| tally.finish());
        let outcomes: Vec<_> = outcomes.collect::<Result<_>>()?;
        check_defined(&outcomes, &style)?;
        write(match systems {
            1 => style.one_system(&outcomes.iter().flatten().collect::<Vec<_>>()),
            _ => style.systems(&labels(args, names, test), &outcomes, test),
        })?;
    }
    if let Some(explainer) = explainer {
        write(explainer.report(args.report.width.into()))?;
    }
    report.rewind()?;
    files::deliver(report, args.report.output.as_deref())
}

/// A tally for each metric, in the order of the report.
fn tallies(
    args: &Args,
    bleu: Option<&Bleu>,
    systems: usize,
    test: Option<Test>,
) -> Result<Vec<Box<dyn Tally>>> {
    let mut names = Vec::new();
    for name in &args.metrics {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if !test.is_some_and(Test::is_paired) {
        names.sort();
    }
    let tally = |name: &MetricName| {
        Ok(match name {
            MetricName::Bleu => tally::new(bleu.cloned().unwrap_or_default(), systems, test),
            MetricName::Chrf => tally::new(settings::chrf(args)?, systems, test),
            MetricName::Ter => tally::new(settings::ter(args), systems, test),
        })
    };
    names.into_iter().map(tally).collect()
}

/// Checks and scores each batch while the next is being read.
fn for_each_batch(
    mut corpus: Corpus,
    names: &Names,
    checks: &mut Checks,
    mut score: impl FnMut(&[Segment]) -> Result<()> + Send,
) -> Result<()> {
    let (mut batch, mut next) = (Batch::default(), Batch::default());
    // The whole loop runs in the pool, so that no thread sleeps between batches.
    rayon::scope(|_| {
        let mut more = corpus.read(&mut batch);
        loop {
            let texts = batch.split();
            let segments = names.segments(&texts);
            let check_and_read = || {
                checks.add(&segments);
                matches!(more, Ok(true)).then(|| corpus.read(&mut next))
            };
            let (read, scored) = rayon::join(check_and_read, || score(&segments));
            scored?;
            match read {
                Some(read) => more = read,
                None => return more.map(drop),
            }
            std::mem::swap(&mut batch, &mut next);
        }
    })
}

/// Fails where the tool imitated does.
fn check_defined(outcomes: &[Vec<Outcome>], style: &Style) -> Result<()> {
    for outcome in outcomes.iter().flatten() {
        if let Some(failure) = outcome.failure.clone() {
            if style.is_multi_bleu && outcome.bleu.iter().any(|bleu| bleu.reference_length == 0) {
                writeln!(io::stdout(), "{EMPTY_MULTI_BLEU}")?;
            }
            return Err(failure.into());
        }
    }
    Ok(())
}

/// What a table calls each system.
fn labels(args: &Args, names: Names, test: Option<Test>) -> Vec<String> {
    let is_paired = test.is_some_and(Test::is_paired);
    let label = |(index, name)| match (args.input.is_empty(), is_paired, index) {
        (true, true, 0) => "Baseline".to_owned(),
        (true, true, _) => format!("System {index}"),
        (true, false, _) => format!("System {}", index + 1),
        (false, true, 0) => format!("Baseline: {name}"),
        (false, ..) => name,
    };
    names.systems.into_iter().enumerate().map(label).collect()
}

fn warn(message: &str) {
    // A closed standard error must not cost the user the score.
    let _ = writeln!(io::stderr(), "warning: {message}");
}
