//! `bleuprint score`: sacreBLEU's command line, over [`shared::metrics`].

mod args;
mod batch;
mod config;
mod conflicts;
mod differences;
mod explain;
mod files;
mod given;
mod inputs;
mod json;
mod paper;
mod report;
mod source;
mod table;
#[cfg(feature = "models")]
mod test_sets;
mod warnings;

use std::io::{self, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use shared::metrics::differences::DifferenceFinder;
use shared::metrics::explain::Explainer;
use shared::metrics::{ScoreReport, Scorer, Segment};

pub use args::{Args, rewrite_arguments};
#[cfg(feature = "models")]
pub use differences::render as render_differences;

use args::ReportFormat;
use batch::SegmentBatch;
use files::InputFiles;
use given::Given;
use inputs::{Inputs, NamedReferences, Names};
use report::Style;

/// A report longer than this waits in a temporary file.
const REPORT_MEMORY: usize = 4 << 20;
/// What `multi-bleu.perl` prints before it fails on empty references.
const EMPTY_MULTI_BLEU: &str = "BLEU = 0, 0/0/0/0 (BP=0, ratio=0, hyp_len=0, ref_len=0)";

/// The exit code for an error of any command.
pub fn exit_code(error: &anyhow::Error) -> i32 {
    if error.is::<source::WrongFieldCount>() {
        17
    } else {
        1
    }
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(!args.test_sets.citation, "--citation is not supported");
    #[cfg(not(feature = "models"))]
    ensure!(
        args.test_sets == Default::default(),
        "this build cannot download, and so has no test sets. Give the reference as a file: bleuprint score REF -i HYP"
    );
    #[cfg(feature = "models")]
    if test_sets::run_instead_of_scoring(args)? {
        return Ok(());
    }
    conflicts::check(args)?;
    let mut config = config::from_args(args)?;
    let named = match args.test_sets.test_set {
        #[cfg(feature = "models")]
        Some(_) => test_sets::references(args)?,
        _ => NamedReferences::default(),
    };
    let (mut inputs, names) = Inputs::open(args, &InputFiles::find(args)?, named)?;
    let systems = names.systems.len();
    if let Err(refusal) = conflicts::check_systems(args, systems) {
        // On standard input, a stray or missing tab in line 1 may be the real cause.
        while args.input.is_empty() && inputs.read(&mut SegmentBatch::default())? {}
        return Err(refusal);
    }

    let given = Given::read_all(&args.given_scores, systems, args.encoding)?;
    if systems > 1
        && matches!(
            args.report.format,
            Some(ReportFormat::Paper | ReportFormat::Csv)
        )
    {
        config::add_paired_test(args, &mut config)?;
    }

    let style = Style::new(args, &config, systems);
    let mut scorer = Scorer::new(&config, systems)?;
    let bleu = args.explain.then(|| config.bleu.build()).transpose()?;
    let mut explainer = bleu.clone().filter(|_| systems == 1).map(Explainer::new);
    let finder = |second| Some(DifferenceFinder::new(bleu.clone()?, second));
    let mut finders = Vec::from_iter((1..systems).filter_map(finder));
    // Nothing is printed until all has been read, so an error never follows half a report.
    let mut output = tempfile::spooled_tempfile(REPORT_MEMORY);
    let mut write = |text: String| {
        output
            .write_all(text.as_bytes())
            .context("cannot store the report")
    };

    let read = for_each_batch(inputs, &names, |segments| {
        if args.sentence_level {
            let lines = scorer.sentences(segments, |metrics| style.line(&metrics[0]) + "\n");
            return write(lines.concat());
        }
        let explain = || {
            explainer.iter_mut().for_each(|it| it.add(segments));
            finders.iter_mut().for_each(|it| it.add(segments));
        };
        rayon::join(explain, || scorer.add(segments));
        Ok(())
    });
    if read.is_err() || args.sentence_level {
        // A slip or a wrong encoding is often the cause of an error, so warnings come even then.
        warnings::about_text(&scorer.warnings(), &names);
        read?;
    } else {
        let mut report = scorer.report()?;
        for given in given {
            report.metrics.push(given.report(&config, report.segments)?);
        }
        warnings::about_text(&report.warnings, &names);
        warnings::about_p_values(&report, &names);
        check_defined(&report, &style)?;
        let table = match style.format {
            ReportFormat::Paper => paper::latex(&style, &names.systems, &report.metrics),
            ReportFormat::Csv => paper::csv(&style, &names.systems, &report.metrics),
            _ if systems == 1 => style.one_system(&report.metrics),
            _ => style.systems(&labels(args, &names), &report.metrics),
        };
        write(with_differences(
            table,
            &finders,
            &names.systems,
            style.format,
        )?)?;
    }
    if let Some(explainer) = explainer {
        let decimals = args.report.width.into();
        write(explain::render(&explainer.explanation(), decimals))?;
    }
    output.rewind()?;
    files::deliver(output, args.report.output.as_deref())
}

/// The table of scores, and then where each system differs from the first.
fn with_differences(
    mut table: String,
    finders: &[DifferenceFinder],
    names: &[String],
    format: ReportFormat,
) -> Result<String> {
    let found = finders
        .iter()
        .map(DifferenceFinder::differences)
        .zip(&names[1..]);
    if format == ReportFormat::Json && !finders.is_empty() {
        let mut differences = Vec::new();
        for (found, name) in found {
            let mut object = serde_json::to_value(found)?;
            object["systems"] = serde_json::json!([names[0], name]);
            differences.push(object);
        }
        let scores: serde_json::Value = table.parse()?;
        return Ok(format!(
            "{:#}\n",
            serde_json::json!({ "scores": scores, "differences": differences })
        ));
    }
    table.extend(found.map(|(found, name)| differences::render(&found, [&names[0], name])));
    Ok(table)
}

/// Scores each batch while the next is being read.
fn for_each_batch(
    mut inputs: Inputs,
    names: &Names,
    mut score: impl FnMut(&[Segment]) -> Result<()> + Send,
) -> Result<()> {
    let mut batch = SegmentBatch::default();
    let mut next = SegmentBatch::default();
    // The whole loop runs in the pool, so that no thread sleeps between batches.
    rayon::scope(|_| {
        let mut more = inputs.read(&mut batch);
        loop {
            let texts = batch.texts();
            let segments = Segment::from_rows(&texts, names.systems.len(), names.references.len());
            let read_next = || matches!(more, Ok(true)).then(|| inputs.read(&mut next));
            let (read, scored) = rayon::join(read_next, || score(&segments));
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
fn check_defined(report: &ScoreReport, style: &Style) -> Result<()> {
    let systems = report.metrics.iter().flat_map(|metric| &metric.systems);
    for bleu in systems.filter_map(|system| system.bleu.as_ref()) {
        if let Some(reason) = &bleu.undefined {
            if style.is_multi_bleu && bleu.score.reference_length == 0 {
                writeln!(io::stdout(), "{EMPTY_MULTI_BLEU}")?;
            }
            bail!("{reason}");
        }
    }
    Ok(())
}

/// What a table calls each system.
fn labels(args: &Args, names: &Names) -> Vec<String> {
    let is_paired = args.significance.is_paired();
    let label = |(index, name)| match (args.input.is_empty(), is_paired, index) {
        (true, true, 0) => "Baseline".to_owned(),
        (true, true, _) => format!("System {index}"),
        (true, false, _) => format!("System {}", index + 1),
        (false, true, 0) => format!("Baseline: {name}"),
        (false, ..) => name,
    };
    names
        .systems
        .iter()
        .cloned()
        .enumerate()
        .map(label)
        .collect()
}
