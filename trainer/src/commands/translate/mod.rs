//! `bleuprint translate`

mod document;
mod lines;

use std::collections::HashSet;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use shared::translator::{Direction, Glossary, Memory, Options, Translator, Warning};
use text::document::{Format, Markup};
use text::file_kind::FileKind;

use super::{ModelArgs, ensure_model_is_kept};
use crate::corpus::{Pairs, ReadOptions, TextPair, read_glossary, read_pairs};
use crate::device::Hardware;
use crate::files::{OutputFile, ensure_distinct, ensure_not_stdout};
use crate::say;
use crate::terminal::{ProgressBar, grouped, rounded};
use crate::text_file::{Encoding, extension, open_bytes};

/// The most lines or paragraphs that are translated together.
const WINDOW: usize = 2_048;
/// A format is recognised from this many bytes at the start.
const START_BYTES: u64 = 512;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// A second model, which translates what the first writes
    #[arg(long, value_name = "MODEL")]
    then: Option<PathBuf>,
    /// The text or document [default: standard input]
    #[arg(short, long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Where to write the translation, whole or not at all [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The kind of file. Text gives one line for each line read [default: by the name of --input]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// Terms and their translations, in TBX or any corpus format. The translation uses them
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// Approved translations of whole segments, in any corpus format. Of several, the last counts most
    #[arg(long, value_name = "FILE")]
    memory: Vec<PathBuf>,
    /// Of the input, such as gb18030 or cp1252. The translation is UTF-8
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: Encoding,
    /// Give up to this many translations of a line, best first, with tabs between them
    #[arg(long, alias = "nbest", value_name = "N", default_value_t = 1)]
    n_best: usize,
    /// Give a JSON object for each line, with scores, probabilities and alignments
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatName {
    Text,
    Srt,
    Vtt,
    Markdown,
    Html,
    Po,
    Xliff,
    Docx,
}

pub fn run(args: &Args) -> Result<()> {
    args.ensure_nothing_is_overwritten()?;
    match args.document_format()? {
        Some(format) => document::translate(args, format),
        None => lines::translate(args),
    }
}

impl Args {
    /// `None` for plain text.
    fn document_format(&self) -> Result<Option<Format>> {
        let is_by_line = self.json || self.n_best != 1;
        let format = match self.format {
            None if is_by_line => return Ok(None),
            None => return self.format_by_name(),
            Some(FormatName::Text) => return Ok(None),
            Some(FormatName::Srt) => Format::Srt,
            Some(FormatName::Vtt) => Format::Vtt,
            Some(FormatName::Markdown) => Format::Markdown,
            Some(FormatName::Html) => Format::Html,
            Some(FormatName::Po) => Format::Po,
            Some(FormatName::Xliff) => Format::Xliff,
            Some(FormatName::Docx) => Format::Docx,
        };
        ensure!(
            !is_by_line,
            "--json and --n-best are for --format text only"
        );
        Ok(Some(format))
    }

    /// The format that the input's name shows. One that is known and not translated is refused.
    fn format_by_name(&self) -> Result<Option<Format>> {
        let Some(input) = &self.input else {
            return Ok(None);
        };
        let format = Format::of_extension(&extension(input));
        let mut start = Vec::new();
        // A pipe can be read only once.
        if input.is_file() {
            let read = open_bytes(input)?.take(START_BYTES).read_to_end(&mut start);
            read.with_context(|| format!("cannot read {}", input.display()))?;
        }
        if let (None, Some(kind)) = (format, FileKind::of(&extension(input), &start)) {
            let way_out = if kind.is_binary {
                ""
            } else {
                ". To translate each line as it stands, give --format text"
            };
            bail!("{} is {}{way_out}", input.display(), kind.refusal());
        }
        if let Some(output) = &self.output {
            let promised = Format::of_extension(&extension(output));
            ensure!(
                promised.is_none() || promised == format,
                "{} is named as another format than {}, and a translation keeps the format of its source. To keep these names, give --format",
                output.display(),
                input.display()
            );
        }
        Ok(format)
    }

    fn ensure_nothing_is_overwritten(&self) -> Result<()> {
        let Some(output) = &self.output else {
            return ensure_not_stdout(self.input.as_deref());
        };
        ensure_distinct(self.input.as_deref(), output)?;
        self.model.ensure_distinct_from(output)?;
        if let Some(second) = &self.then {
            ensure_model_is_kept(second, output)?;
        }
        (self.glossary.iter().chain(&self.memory))
            .try_for_each(|file| ensure_distinct(Some(file), output))
    }

    fn open_models(&self) -> Result<(Translator, Hardware, Options)> {
        self.model
            .decoding
            .open(&self.model.read()?, self.then.as_deref())
    }

    /// Gives `options` the glossary and the memory for their direction.
    fn add_terms(&self, translator: &Translator, options: &mut Options) -> Result<()> {
        let direction = translator.check(options)?;
        if let Some(path) = &self.glossary {
            let terms = read_glossary(path, direction).and_then(|read| announce(path, read));
            let terms = terms.context("cannot read the glossary")?;
            let glossary = Glossary::new(terms.iter().map(|[source, target]| (source, target)));
            options.glossary = Some(Arc::new(glossary));
        }
        let mut pairs = Vec::new();
        for path in &self.memory {
            pairs.extend(
                read_entries(path, direction, Markup::Kept).context("cannot read the memory")?,
            );
        }
        let memory = Memory::new(pairs.iter().map(|[source, target]| (source, target)));
        options.memory = (!memory.is_empty()).then(|| memory.into());
        Ok(())
    }

    fn open_output(&self) -> Result<Output> {
        Ok(match &self.output {
            Some(path) => Output::File(OutputFile::create(path)?),
            None => Output::Stdout(BufWriter::new(io::stdout().lock())),
        })
    }
}

/// If `options` leave the direction open and `text` is plainly in another of the model's languages
/// than `assumed`, says so and gives that language.
fn language_of_text(
    text: &str,
    assumed: &Direction,
    translator: &Translator,
    options: &Options,
) -> Result<Option<String>> {
    if options.from.is_some() || options.to.is_some() {
        return Ok(None);
    }
    let warning = translator.language_warning(text, &in_direction(options, assumed))?;
    let Some(Warning::WrongLanguage { found, .. }) = warning else {
        return Ok(None);
    };
    let Some(direction) = Direction::find(translator.directions(), Some(&found), None) else {
        return Ok(None);
    };
    say!("Translating {direction}, as the text is in {found}.");
    Ok(Some(found))
}

fn in_direction(options: &Options, direction: &Direction) -> Options {
    let mut options = options.clone();
    options.from = Some(direction.from.clone());
    options.to = Some(direction.to.clone());
    options
}

pub(super) fn read_entries(
    path: &Path,
    direction: &Direction,
    markup: Markup,
) -> Result<Vec<TextPair>> {
    let options = ReadOptions {
        languages: [&*direction.from, &*direction.to].into(),
        markup,
        ..ReadOptions::default()
    };
    announce(path, read_pairs(&[path.to_owned()], &options)?)
}

/// Shows how a file was read, so that a wrong guess can be seen.
fn announce(path: &Path, read: Pairs) -> Result<Vec<TextPair>> {
    read.warnings.iter().for_each(|it| say!("warning: {it}"));
    let [source, target] = read
        .pairs
        .first()
        .with_context(|| format!("{} has no pair", path.display()))?;
    say!(
        "Read {} entries from {}, such as {:?} → {:?}.",
        grouped(read.pairs.len()),
        path.display(),
        crate::terminal::excerpt(source),
        crate::terminal::excerpt(target),
    );
    Ok(read.pairs)
}

enum Output {
    Stdout(BufWriter<io::StdoutLock<'static>>),
    File(OutputFile),
}

impl Output {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let stream: &mut dyn Write = match self {
            Self::Stdout(stdout) => stdout,
            Self::File(file) => file,
        };
        let written = stream.write_all(bytes).and_then(|()| stream.flush());
        written.context("cannot write the translation")
    }

    /// Until this, an old file is still in place.
    fn finish(self) -> Result<()> {
        match self {
            Self::Stdout(_) => Ok(()),
            Self::File(file) => file.finish(),
        }
    }
}

/// What goes to standard error: progress, and each kind of warning once.
pub(super) struct Reporter {
    /// What is counted: "line", "sentence" or "paragraph".
    unit: &'static str,
    total: Option<usize>,
    done: usize,
    began: Instant,
    bar: ProgressBar,
    said: HashSet<std::mem::Discriminant<Warning>>,
}

impl Reporter {
    pub fn new(unit: &'static str, total: Option<usize>) -> Self {
        Self {
            unit,
            total,
            done: 0,
            began: Instant::now(),
            bar: ProgressBar::default(),
            said: HashSet::new(),
        }
    }

    pub fn check_language(
        &mut self,
        text: &str,
        translator: &Translator,
        options: &Options,
    ) -> Result<()> {
        let Some(warning) = translator.language_warning(text, options)? else {
            return Ok(());
        };
        let remedy = match &warning {
            Warning::WrongLanguage { found, .. } => {
                let mut other = Options::default();
                other.from = Some(found.clone());
                translator
                    .check(&other)
                    .ok()
                    .map(|_| format!(": try --from {found}"))
            }
            _ => None,
        };
        self.warn_once(&warning, format!("{warning}{}", remedy.unwrap_or_default()));
        Ok(())
    }

    /// Counts one more line or paragraph, whose translation has these warnings.
    pub fn count(&mut self, warnings: &[Warning]) {
        self.done += 1;
        for warning in warnings {
            let message = format!("{warning} (first in {} {})", self.unit, self.done);
            self.warn_once(warning, message);
        }
    }

    fn warn_once(&mut self, warning: &Warning, message: String) {
        if self.said.insert(std::mem::discriminant(warning)) {
            self.bar.above(|| say!("warning: {message}"));
        }
    }

    pub fn show_progress(&mut self) {
        let done = self.done;
        let Some(total) = self
            .total
            .filter(|&total| self.bar.is_due() && done < total)
        else {
            return;
        };
        let left = self
            .began
            .elapsed()
            .mul_f64((total - done) as f64 / done as f64);
        let figures = format!(
            "{} of {} {}s  {} left",
            grouped(done),
            grouped(total),
            self.unit,
            rounded(left)
        );
        self.bar.show(done as f64 / total as f64, &figures);
    }
}
