//! Translating whole files, any number of them with one model.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};
use shared::translator::{self, Direction, Options, TranslatedParagraph, Translator};
use text::document::{
    DeclaredLanguages, Document, DocumentFormat, Error, MAX_FILE_BYTES, Section, Selection, Tally,
};
use text::{Inline, MarkedText};

use super::{Args, Reporter, WINDOW, language_of_text};
use crate::device::Hardware;
use crate::models::RUN_MODEL;
use crate::say;
use crate::text_file::open_bytes;

/// A file to translate.
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// The file's bytes, in UTF-8 unless it is a docx.
    pub bytes: Vec<u8>,
    /// `None` for plain text.
    pub format: Option<DocumentFormat>,
}

impl SourceFile {
    /// Reads a file, or else standard input.
    pub fn read(args: &Args, path: Option<&Path>, format: Option<DocumentFormat>) -> Result<Self> {
        let name = path.map_or("standard input".into(), |it| it.display().to_string());
        let mut bytes = read_bytes(path).with_context(|| format!("cannot read {name}"))?;
        if format != Some(DocumentFormat::Docx) {
            bytes = (args.encoding.to_utf8(&bytes).context(name.clone())?).into_owned();
        }
        Ok(Self {
            name,
            bytes,
            format,
        })
    }

    /// The start of its running text, which shows its language.
    pub fn sample(&self) -> Result<String, Error> {
        let Some(format) = self.format else {
            return Ok(Vec::from_iter(self.lines().take(WINDOW)).join("\n"));
        };
        Ok(Document::read(&self.bytes, format)?.sample())
    }

    fn lines(&self) -> std::str::Lines<'_> {
        let text = str::from_utf8(&self.bytes).expect("it was decoded as it was read");
        text.trim_start_matches('\u{feff}').lines()
    }
}

/// Translations of a file's paragraphs, each under a hash of its source and its direction.
#[derive(Default)]
pub struct Paragraphs {
    /// The paragraphs' translations from the last run.
    pub earlier: BTreeMap<String, Vec<Inline>>,
    /// The paragraphs' translations from this run.
    pub current: BTreeMap<String, Vec<Inline>>,
}

impl Paragraphs {
    fn key(paragraph: &[Inline], options: &Options) -> String {
        let json = serde_json::json!([options.from, options.to, paragraph]);
        hash(json.to_string().as_bytes())
    }
}

/// Enough of a SHA-256 to tell a project's texts apart.
pub fn hash(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))[..24].to_owned()
}

/// The models and the user's terms, which all the files of one command share.
pub struct Session<'a> {
    pub args: &'a Args,
    pub translator: Translator,
    hardware: Hardware,
    pub options: Options,
    /// The source language of the files that declare none, if it is not left to each file's text.
    pub assumed_source: Option<String>,
    /// A hash of what a translation depends on beside its source.
    pub settings: String,
    /// The options of each direction that has been used, with its glossary and memory.
    directed: Vec<(Direction, Options)>,
}

impl<'a> Session<'a> {
    pub fn open(args: &'a Args) -> Result<Self> {
        let (translator, hardware, options) = args.open_models()?;
        // A model that has a name stays the same for this, so that an upgrade redoes nothing.
        let models = args.model.model.iter().chain(&args.then);
        let files = models.map(|it| {
            if it.is_dir() {
                it.join(RUN_MODEL)
            } else {
                it.clone()
            }
        });
        let files = files
            .chain(args.terms.files().map(Path::to_owned))
            .map(|path| {
                let content = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
                content.map_or_else(|| path.display().to_string(), |bytes| hash(&bytes))
            });
        let Options {
            from,
            to,
            beam,
            length_penalty,
            ..
        } = &options;
        let settings = serde_json::json!([Vec::from_iter(files), from, to, beam, length_penalty]);
        Ok(Self {
            settings: hash(settings.to_string().as_bytes()),
            args,
            translator,
            hardware,
            options,
            assumed_source: None,
            directed: Vec::new(),
        })
    }

    /// The translated file. The paragraphs that are `known` are not translated again.
    pub fn translate(&mut self, source: &SourceFile, known: &mut Paragraphs) -> Result<Vec<u8>> {
        let name = &source.name;
        let mut tally = Tally::default();
        let translation = match source.format {
            Some(format) => self.translate_document(source, format, known, &mut tally),
            None => self.translate_lines(source, known, &mut tally),
        };
        let translation = translation.context(name.clone())?;
        if tally == Tally::default() {
            say!("warning: {name} has no text to translate");
        }
        if tally.undecided > 0 {
            say!(
                "warning: {} fuzzy entries of {name} are left, as they may be a person's drafts. msgmerge --previous marks those that are stale",
                tally.undecided
            );
        }
        say!("Paragraphs of {name}: {tally}.");
        Ok(translation)
    }

    fn translate_document(
        &mut self,
        source: &SourceFile,
        format: DocumentFormat,
        known: &mut Paragraphs,
        tally: &mut Tally,
    ) -> Result<Vec<u8>> {
        let translator = self.translator.clone();
        let mut bytes = source.bytes.clone();
        for section in &self.choose_sections(source, format, &translator)? {
            let mut options = self.options_for(section.direction)?;
            let selection = Selection {
                section: Some(section),
                memory: options.memory.as_deref(),
            };
            let document = Document::read_selected(&bytes, format, selection)?;
            let target = &section.direction.to;
            document.check_target(target)?;
            tally.add_untouched(&document);
            // A catalogue has taken the entries whose context fits as it was read.
            if format == DocumentFormat::Po {
                options.memory = options.memory.map(|it| it.without_contexts().into());
            }
            let translate = |paragraphs: &[&[Inline]]| {
                let translate = |chunk: &[&[Inline]]| {
                    pollster::block_on(translator.translate_paragraphs(chunk, &options))
                };
                let length = |it: &[Inline]| MarkedText::from_inlines(it).text.len();
                self.hardware
                    .replicas
                    .map_chunks(paragraphs, length, translate)
            };
            let paragraphs = document.paragraphs();
            let translations = self.in_windows(&paragraphs, &options, known, tally, translate)?;
            let translated = document.write(&translations, target)?;
            drop(document);
            bytes = translated;
        }
        Ok(bytes)
    }

    /// Plain text in a folder, where each line is a paragraph that holds its own markup.
    fn translate_lines(
        &mut self,
        source: &SourceFile,
        known: &mut Paragraphs,
        tally: &mut Tally,
    ) -> Result<Vec<u8>> {
        let mut options = self.options.clone();
        options.from = options.from.or(self.assumed_source.clone());
        let options = self.options_for(&self.translator.check(&options)?.clone())?;
        let lines = Vec::from_iter(source.lines().map(|line| [Inline::Text(line.into())]));
        let translate = |lines: &[&[Inline]]| {
            let lines = Vec::from_iter(lines.iter().map(|it| MarkedText::from_inlines(it).text));
            let lines = Vec::from_iter(lines.iter().map(String::as_str));
            let translations =
                (self.hardware.replicas).translate(&self.translator, &lines, &options)?;
            Ok(translations.into_iter().map(Into::into).collect())
        };
        let lines = Vec::from_iter(lines.iter().map(|line| &line[..]));
        let translations = self.in_windows(&lines, &options, known, tally, translate)?;
        let texts = translations
            .iter()
            .map(|it| MarkedText::from_inlines(it).text + "\n");
        Ok(String::from_iter(texts).into_bytes())
    }

    /// A translation for each paragraph, through `translate` unless it is `known`.
    fn in_windows(
        &self,
        paragraphs: &[&[Inline]],
        options: &Options,
        known: &mut Paragraphs,
        tally: &mut Tally,
        translate: impl Fn(&[&[Inline]]) -> Result<Vec<TranslatedParagraph>, translator::Error>,
    ) -> Result<Vec<Vec<Inline>>> {
        let mut reporter = Reporter::new("paragraph", Some(paragraphs.len()));
        let mut translations = Vec::with_capacity(paragraphs.len());
        for window in paragraphs.chunks(WINDOW) {
            reporter.check_language(&text_of(window), &self.translator, options)?;
            let keys = Vec::from_iter(window.iter().map(|it| Paragraphs::key(it, options)));
            let new =
                (window.iter().zip(&keys)).filter(|(_, key)| !known.earlier.contains_key(*key));
            let mut new = translate(&Vec::from_iter(new.map(|(it, _)| *it)))?.into_iter();
            for key in keys {
                let inlines = if let Some(earlier) = known.earlier.get(&key) {
                    reporter.count(&[]);
                    tally.left += 1;
                    earlier.to_vec()
                } else {
                    let translation = new.next().expect("each new paragraph has one");
                    reporter.count(&translation.warnings);
                    tally.approved += usize::from(translation.is_approved);
                    tally.translated += usize::from(!translation.is_approved);
                    translation.inlines
                };
                known.current.insert(key, inlines.clone());
                translations.push(inlines);
            }
            reporter.show_progress();
        }
        Ok(translations)
    }

    fn options_for(&mut self, direction: &Direction) -> Result<Options> {
        if let Some((_, options)) = self.directed.iter().find(|it| it.0 == *direction) {
            return Ok(options.clone());
        }
        let options = self.args.options_for(direction, &self.options)?;
        self.directed.push((direction.clone(), options.clone()));
        Ok(options)
    }

    /// The flags come first, then a target that the file declares, then the language that its text
    /// is plainly in, and then the source that it declares.
    fn choose_sections<'t>(
        &self,
        source: &SourceFile,
        format: DocumentFormat,
        translator: &'t Translator,
    ) -> Result<Vec<Section<'t>>> {
        let document = Document::read(&source.bytes, format)?;
        let declared = document.languages();
        let wanted = DeclaredLanguages {
            source: self.options.from.clone(),
            target: self.options.to.clone(),
        };
        let other_language = |direction: &Direction| match &self.assumed_source {
            Some(assumed) if declared.sections[0].source.is_none() => Some(assumed.clone()),
            _ => language_of_text(&document.sample(), direction, translator, &self.options),
        };
        let chosen = declared.choose_by_text(translator.directions(), &wanted, other_language);
        chosen.map_err(|error| anyhow!("{error}. Name another model with --model (bleuprint models lists them) or, if the file is wrong, its languages with --from and --to"))
    }
}

fn text_of(paragraphs: &[&[Inline]]) -> String {
    let texts = paragraphs
        .iter()
        .map(|it| MarkedText::from_inlines(it).text);
    Vec::from_iter(texts).join("\n")
}

fn read_bytes(path: Option<&Path>) -> Result<Vec<u8>> {
    let input = match path {
        Some(path) => open_bytes(path)?,
        None => Box::new(io::stdin()),
    };
    let mut bytes = Vec::new();
    input
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_FILE_BYTES,
        "it is larger than the limit of {} MiB",
        MAX_FILE_BYTES >> 20
    );
    Ok(bytes)
}
