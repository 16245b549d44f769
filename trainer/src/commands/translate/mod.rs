//! `bleuprint translate`

mod document;
mod folder;
mod lines;
mod record;
mod reporter;
mod session;

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use shared::translator::{Direction, Options, Translator};
use text::document::DocumentFormat;
use text::file_kind::FileKind;

use super::terms::TermArgs;
use super::{ModelArgs, ensure_model_is_kept};
use crate::device::Hardware;
use crate::files::{OutputFile, ensure_distinct, ensure_not_stdout};
use crate::say;
use crate::text_file::{Encoding, extension, identity, open_bytes};
pub(super) use reporter::Reporter;

/// The most lines or paragraphs that are translated together.
const WINDOW: usize = 2_048;
/// A format is recognised from this many bytes at the start.
const START_BYTES: u64 = 512;

#[derive(clap::Args)]
pub struct Args {
    /// The text to translate, in place of --input
    #[arg(conflicts_with_all = ["input", "format"])]
    text: Vec<String>,
    #[command(flatten)]
    model: ModelArgs,
    /// A second model, which translates what the first writes
    #[arg(long, value_name = "MODEL")]
    then: Option<PathBuf>,
    /// A text file, a document or a folder [default: standard input]
    #[arg(short, long, value_name = "PATH")]
    input: Option<PathBuf>,
    /// Where to write the translation. For PO and XLIFF it may be the input [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The kind of file. Text gives one line for each line read [default: by the name of --input]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    #[command(flatten)]
    terms: TermArgs,
    /// The input's encoding, such as gb18030 or cp1252. The translation is UTF-8
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: Encoding,
    /// Give up to this many translations of a line, best first, with tabs between them
    #[arg(long, value_name = "N", default_value_t = 1)]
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
    Json,
    Docx,
}

pub fn run(args: &Args) -> Result<()> {
    if let [word] = &args.text[..] {
        let is_path = word.contains(['.', '/']) && Path::new(word).exists();
        ensure!(
            !is_path,
            "{word} is a file or a folder: to translate it, give -i {word}"
        );
    }
    if let Some(input) = args.input.as_deref().filter(|input| input.is_dir()) {
        return folder::translate(args, input);
    }
    let format = args.document_format()?;
    args.ensure_nothing_is_overwritten(format)?;
    match format {
        Some(format) => document::translate(args, format),
        None => lines::translate(args),
    }
}

impl Args {
    /// `None` for plain text.
    fn document_format(&self) -> Result<Option<DocumentFormat>> {
        let is_by_line = self.json || self.n_best != 1;
        let format = match self.format {
            None if is_by_line => return Ok(None),
            None => return self.format_by_name(),
            Some(FormatName::Text) => return Ok(None),
            Some(FormatName::Srt) => DocumentFormat::Srt,
            Some(FormatName::Vtt) => DocumentFormat::Vtt,
            Some(FormatName::Markdown) => DocumentFormat::Markdown,
            Some(FormatName::Html) => DocumentFormat::Html,
            Some(FormatName::Po) => DocumentFormat::Po,
            Some(FormatName::Xliff) => DocumentFormat::Xliff,
            Some(FormatName::Json) => DocumentFormat::Json,
            Some(FormatName::Docx) => DocumentFormat::Docx,
        };
        ensure!(
            !is_by_line,
            "--json and --n-best are for --format text only"
        );
        Ok(Some(format))
    }

    /// The format that the input's name shows. One that is known and not translated is refused.
    fn format_by_name(&self) -> Result<Option<DocumentFormat>> {
        let Some(input) = &self.input else {
            return Ok(None);
        };
        let format = DocumentFormat::of_extension(&extension(input));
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
            let promised = DocumentFormat::of_extension(&extension(output));
            ensure!(
                promised.is_none() || promised == format,
                "{} is named as another format than {}, and a translation keeps the format of its source. To keep these names, give --format",
                output.display(),
                input.display()
            );
        }
        Ok(format)
    }

    /// Whether the output is the input file.
    fn is_in_place(&self) -> bool {
        let [input, output] = [&self.input, &self.output].map(|it| identity(it.as_deref()?));
        input.is_some() && input == output
    }

    fn ensure_nothing_is_overwritten(&self, format: Option<DocumentFormat>) -> Result<()> {
        let Some(output) = &self.output else {
            return ensure_not_stdout(self.input.as_deref());
        };
        if !(self.is_in_place() && can_be_updated(output, format)) {
            ensure_distinct(self.input.as_deref(), output)?;
        }
        self.model.ensure_distinct_from(output)?;
        if let Some(second) = &self.then {
            ensure_model_is_kept(second, output)?;
        }
        // An update loses nothing, so a catalogue may be its own memory.
        let mut files = self.terms.files().filter(|_| !self.is_in_place());
        files.try_for_each(|file| ensure_distinct(Some(file), output))
    }

    fn open_models(&self) -> Result<(Translator, Hardware, Options)> {
        let opened = (self.model.decoding).open(self.model.read()?, self.then.as_deref())?;
        // The process ends with the command, and freeing a vocabulary takes as long as a sentence.
        std::mem::forget(opened.0.clone());
        Ok(opened)
    }

    /// `options` for one direction, with its glossary and memory.
    fn options_for(&self, direction: &Direction, options: &Options) -> Result<Options> {
        (self.terms).options_for(direction, options, |_, error| Err(error))
    }

    fn open_output(&self) -> Result<Destination> {
        Ok(match &self.output {
            Some(path) => Destination::File(OutputFile::create(path)?),
            None => Destination::Stdout(BufWriter::new(io::stdout().lock())),
        })
    }
}

/// Whether translations may be added to this file where it is. A template is to stay empty.
fn can_be_updated(file: &Path, format: Option<DocumentFormat>) -> bool {
    let is_barred = file.extension().is_some_and(|it| it == "pot" || it == "gz");
    format.is_some_and(DocumentFormat::is_bilingual) && !is_barred
}

/// If `options` leave the direction open and `text` is plainly in another of the model's languages
/// than `assumed`, says so and gives that language.
fn language_of_text(
    text: &str,
    assumed: &Direction,
    translator: &Translator,
    options: &Options,
) -> Option<String> {
    let is_open = options.from.is_none() && options.to.is_none();
    let found = translator.other_source(text, assumed).filter(|_| is_open)?;
    let direction = Direction::find(translator.directions(), Some(&found), None)?;
    say!("Translating {direction}, as the text is in {found}.");
    Some(found)
}

enum Destination {
    Stdout(BufWriter<io::StdoutLock<'static>>),
    File(OutputFile),
}

impl Destination {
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
