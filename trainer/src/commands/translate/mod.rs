//! `bleuprint translate`

mod document;
mod lines;

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use shared::translator::{Direction, Glossary, Memory, Options, Translator, Warning};
use text::document::Format;

use super::{ModelArgs, ensure_model_is_kept};
use crate::corpus::{ReadOptions, TextPair, read_pairs};
use crate::device::Hardware;
use crate::files::{OutputFile, ensure_distinct, ensure_not_stdout};
use crate::say;
use crate::terminal::{ProgressBar, grouped, rounded};
use crate::text_file::Encoding;

/// The most lines or paragraphs that are translated together.
const WINDOW: usize = 2_048;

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
    /// Terms and their translations, in any corpus format. The translation uses them
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// Approved translations of whole segments, in any corpus format
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,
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
            None => {
                let extension = self.input.as_deref().and_then(Path::extension);
                let format = extension.and_then(|it| Format::of_extension(it.to_str()?));
                return Ok(format.filter(|_| !is_by_line));
            }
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

    fn ensure_nothing_is_overwritten(&self) -> Result<()> {
        let Some(output) = &self.output else {
            return ensure_not_stdout(self.input.as_deref());
        };
        ensure_distinct(self.input.as_deref(), output)?;
        self.model.ensure_distinct_from(output)?;
        if let Some(second) = &self.then {
            ensure_model_is_kept(second, output)?;
        }
        [&self.glossary, &self.memory]
            .into_iter()
            .flatten()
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
            let pairs = read_entries(path, direction).context("cannot read the glossary")?;
            let glossary = Glossary::new(pairs.iter().map(|[source, target]| (source, target)));
            options.glossary = Some(Arc::new(glossary));
        }
        if let Some(path) = &self.memory {
            let pairs = read_entries(path, direction).context("cannot read the memory")?;
            let memory = Memory::new(pairs.iter().map(|[source, target]| (source, target)));
            options.memory = Some(Arc::new(memory));
        }
        Ok(())
    }

    fn open_output(&self) -> Result<Output> {
        Ok(match &self.output {
            Some(path) => Output::File(OutputFile::create(path)?),
            None => Output::Stdout(BufWriter::new(io::stdout().lock())),
        })
    }
}

pub(super) fn read_entries(path: &Path, direction: &Direction) -> Result<Vec<TextPair>> {
    let options = ReadOptions {
        encoding: Encoding::default(),
        languages: [&*direction.from, &*direction.to].into(),
        columns: None,
    };
    let read = read_pairs(&[path.to_owned()], &options)?;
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
