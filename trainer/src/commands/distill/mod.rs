//! `bleuprint distill`

mod journal;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use shared::replicas::Replicas;
use shared::translator::{Direction, Options, Translator, Warning};
use text::document::Markup;
use train::distill::{Fault, FeatureDecay, Speller, is_invented, review};

use super::terms::read_entries;
use super::translate::Reporter;
use super::{DecodingArgs, ModelArgs};
use crate::corpus::TextPair;
use crate::device::DeviceChoice;
use crate::files::{OutputFile, ensure_distinct, ensure_writable};
use crate::say;
use crate::terminal::grouped;
use crate::text_file::{Encoding, TextFile};
use journal::Journal;

/// The sentences that are translated together, and that a stopped command may lose.
const WINDOW: usize = 1_024;

#[derive(clap::Args)]
pub struct Args {
    /// The model that translates: a model file, a run's folder or a name
    #[arg(long, value_name = "MODEL")]
    teacher: PathBuf,
    /// The language of the text [default: the teacher's first]
    #[arg(long, value_name = "CODE")]
    from: Option<String>,
    /// The language to translate it into
    #[arg(long, value_name = "CODE")]
    to: Option<String>,
    /// Plain text, with a sentence on each line
    #[arg(short, long, value_name = "TEXT", num_args = 1.., required = true)]
    input: Vec<PathBuf>,
    /// Where to write the pairs, as TSV. After a stop, the same command goes on where it was
    #[arg(short, long, value_name = "PAIRS")]
    output: PathBuf,
    /// Translate only this many sentences: those that teach the most words
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<usize>>,
    /// Pairs that the student learns from anyway. Their sentences are skipped, and their words count for less
    #[arg(long, value_name = "PAIRS", num_args = 1..)]
    known: Vec<PathBuf>,
    /// Real text in the target language, from which the teacher's spelling is mended
    #[arg(long, value_name = "TEXT", num_args = 1..)]
    spelling: Vec<PathBuf>,
    /// Pairs that this teacher has made before. They are mended and checked, and not translated again
    #[arg(long, value_name = "PAIRS", num_args = 1..)]
    reuse: Vec<PathBuf>,
    /// The encoding of the texts, such as gb18030 or cp1252. The pairs are UTF-8
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: Encoding,
    /// How many hypotheses to keep; 1 is greedy
    #[arg(long, value_name = "N", default_value_t = 1)]
    beam: usize,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// Where the teacher runs: cpu, gpu, gpu:N or auto
    #[arg(long, default_value = "cpu")]
    device: DeviceChoice,
}

pub fn run(args: &Args) -> Result<()> {
    let model = args.teacher();
    model.ensure_distinct_from(&args.output)?;
    let read = [&args.input, &args.known, &args.spelling, &args.reuse];
    for path in read.into_iter().flatten() {
        ensure_distinct(Some(path), &args.output)?;
    }
    ensure_writable(&args.output)?;

    let file = model.read()?;
    let (translator, hardware, options) = model.decoding.open(file.clone(), None)?;
    let direction = translator.check(&options)?;

    let sentences = choose_sentences(args, direction)?;
    let real_text = args.spelling.iter().map(|path| args.read_lines(path));
    let real_text = real_text.collect::<Result<Vec<_>>>()?;
    let speller = Speller::new(
        real_text.into_iter().flatten(),
        translator.parts().0.tokenizer(),
    );

    let hash = Sha256::digest(file.to_bytes()?);
    let teacher = format!("teacher {hash:x}, {direction}, beam {}", args.beam);
    let reused = read_all_pairs(&args.reuse, direction)?;
    let mut journal = Journal::open(&args.output, &teacher)?;
    journal.translations.extend(
        reused
            .into_iter()
            .map(|[source, target]| (source, Some(target))),
    );
    translate(
        &sentences,
        &translator,
        &hardware.replicas,
        &options,
        &mut journal,
    )?;

    let taught = sentences.iter().filter_map(|source| {
        let translation = journal.translations[source].as_ref()?;
        Some((source.as_str(), speller.mend(source, translation)))
    });
    let taught = Vec::from_iter(taught);
    let pairs = Vec::from_iter(taught.iter().map(|(source, target)| [*source, target]));
    let is_mended =
        |[source, target]: [&str; 2]| journal.translations[source].as_deref() != Some(target);
    let invented = sentences.len() - pairs.len();
    write_pairs(args, direction, &pairs, invented, is_mended)?;
    journal.remove()
}

impl Args {
    fn teacher(&self) -> ModelArgs {
        ModelArgs {
            model: Some(self.teacher.clone()),
            decoding: DecodingArgs {
                from: self.from.clone(),
                to: self.to.clone(),
                beam: Some(self.beam),
                length_penalty: Options::default().length_penalty,
                threads: self.threads,
                device: self.device,
            },
        }
    }

    /// The lines that are not blank.
    fn read_lines(&self, path: &Path) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for line in TextFile::open(path, self.encoding)?.refuse_misread_text() {
            lines.extend(Some(single_spaced(&line?)).filter(|line| !line.is_empty()));
        }
        Ok(lines)
    }
}

/// A side of a pair has no tab, and two that differ only in their spacing are one.
fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn read_all_pairs(paths: &[PathBuf], direction: &Direction) -> Result<Vec<TextPair>> {
    let mut pairs = Vec::new();
    for path in paths {
        let read = read_entries(path, direction, Markup::Dropped)?.into_iter();
        pairs.extend(read.map(|pair| pair.map(|side| single_spaced(&side))));
    }
    Ok(pairs)
}

/// The sentences that are not known, each once: all in their order, or the most useful first.
fn choose_sentences(args: &Args, direction: &Direction) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for path in &args.input {
        texts.push(args.read_lines(path)?);
    }
    let known = read_all_pairs(&args.known, direction)?;
    let mut seen = HashSet::<&str>::from_iter(known.iter().map(|[source, _]| source.as_str()));
    let texts = Vec::from_iter(texts.iter().map(|lines| {
        Vec::from_iter(
            lines
                .iter()
                .map(String::as_str)
                .filter(|line| seen.insert(*line)),
        )
    }));
    let all = texts.concat();
    ensure!(!all.is_empty(), "the text has no sentence that is new");

    let Some(limit) = args.limit else {
        return Ok(all.into_iter().map(str::to_owned).collect());
    };
    let mut selection = FeatureDecay::default();
    texts.into_iter().for_each(|text| selection.add_text(text));
    known
        .iter()
        .for_each(|[source, _]| selection.add_known(source));
    let best = selection.best_first().take(limit.get());
    Ok(best.map(|index| all[index].to_owned()).collect())
}

/// Translates the sentences that the journal lacks. One that the teacher does not finish gets an
/// empty translation.
fn translate(
    sentences: &[String],
    translator: &Translator,
    replicas: &Replicas,
    options: &Options,
    journal: &mut Journal,
) -> Result<()> {
    let left = sentences
        .iter()
        .filter(|it| !journal.translations.contains_key(*it));
    let left = Vec::from_iter(left.map(String::as_str));
    say!(
        "{} sentences, of which {} are left to translate.",
        grouped(sentences.len()),
        grouped(left.len())
    );
    let mut reporter = Reporter::new("sentence", Some(left.len()));
    for window in left.chunks(WINDOW) {
        reporter.check_language(&window.join("\n"), translator, options)?;
        let translations = replicas.translate(translator, window, options)?;
        journal.add(
            window
                .iter()
                .zip(translations)
                .map(|(&source, translation)| {
                    reporter.count(&[]);
                    let is_finished = !translation.warnings.contains(&Warning::Truncated);
                    let text = is_finished.then(|| single_spaced(&translation.text));
                    let is_invented = translation.sentences.iter().any(|it| is_invented(it.score));
                    (
                        source.to_owned(),
                        (!is_invented).then(|| text.unwrap_or_default()),
                    )
                }),
        )?;
        reporter.show_progress();
    }
    Ok(())
}

/// Writes the sound pairs under a heading of their languages, and says what became of the rest.
/// `invented` counts the translations that have been left out of `pairs` already.
fn write_pairs(
    args: &Args,
    direction: &Direction,
    pairs: &[[&str; 2]],
    invented: usize,
    is_mended: impl Fn([&str; 2]) -> bool,
) -> Result<()> {
    let mut output = OutputFile::create(&args.output)?;
    writeln!(output, "{}\t{}", direction.from, direction.to)?;
    let mut faults = BTreeMap::<Fault, usize>::new();
    let mut mended = 0;
    for (&[source, target], fault) in pairs.iter().zip(review(pairs)) {
        if let Some(fault) = fault {
            *faults.entry(fault).or_default() += 1;
        } else {
            writeln!(output, "{source}\t{target}")?;
            mended += usize::from(is_mended([source, target]));
        }
    }
    output.finish()?;

    say!(
        "Wrote {} pairs to {}, {} of them mended.",
        grouped(pairs.len() - faults.values().sum::<usize>()),
        args.output.display(),
        grouped(mended)
    );
    faults.extend((invented > 0).then_some((Fault::Invented, invented)));
    for (fault, count) in faults {
        say!("  dropped {} {fault}", grouped(count));
    }
    Ok(())
}
