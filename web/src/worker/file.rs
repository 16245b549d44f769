//! Translates a whole file: a document as the same kind of file, and anything else line for line.

use shared::translator::{Options, Translator};
use text::document::{Document, Format, Languages, Selection};
use text::file_kind::FileKind;
use text::{Inline, MarkedText};

use super::{Result, options};
use crate::post::send;
use crate::protocol::{Bytes, FileJob, FileProgress, Reply, TranslatedFile};
use crate::translation::{Warnings, batches, lines_of};

/// Tells the page how far it has come after each batch.
pub async fn translate(translator: &Translator, job: &FileJob) -> Result<TranslatedFile> {
    let (stem, extension) = job.name.rsplit_once('.').unwrap_or((&job.name, ""));
    let format = Format::of_extension(extension);
    let bytes = job.content.0.to_vec();
    if let (None, Some(kind)) = (format, FileKind::of(&extension.to_lowercase(), &bytes)) {
        return Err(format!("it is {}", kind.refusal()).into());
    }
    let mut run = Run {
        translator,
        options: options(translator, &job.direction, &job.terms),
        progress: FileProgress {
            done: 0,
            total: 0,
            is_document: format.is_some(),
        },
        language_warning: None,
        warnings: Warnings::default(),
    };
    let to = &job.direction.to;
    let content = match format {
        Some(format) => run.document(&bytes, format).await?,
        None => run.lines(&lines_of(&bytes)?).await?,
    };
    let warnings = run.warnings.clauses(run.progress.unit());
    Ok(TranslatedFile {
        name: format!("{stem}.{to}.{}", format.map_or("txt", |_| extension)),
        content: Bytes(content[..].into()),
        warnings: run.language_warning.into_iter().chain(warnings).collect(),
    })
}

/// One file on its way through the translator.
struct Run<'a> {
    translator: &'a Translator,
    options: Options,
    progress: FileProgress,
    language_warning: Option<String>,
    warnings: Warnings,
}

impl Run<'_> {
    async fn lines(&mut self, lines: &[&str]) -> Result<Vec<u8>> {
        self.start(lines.len(), &lines.join("\n"))?;
        let mut text = String::new();
        for batch in batches(lines, |line| line.len()) {
            for translation in self.translator.translate(batch, &self.options).await? {
                self.progress.done += 1;
                self.warnings.add(self.progress.done, &translation.warnings);
                text.extend([&translation.text, "\n"]);
            }
            send(&Reply::Progress(self.progress));
        }
        Ok(text.into_bytes())
    }

    async fn document(&mut self, bytes: &[u8], format: Format) -> Result<Vec<u8>> {
        let direction = self.translator.check(&self.options)?;
        let to = &direction.to;
        // The visitor's choice overrides a page's language, but not what a catalogue is meant for.
        let declared = Document::read(bytes, format)?.languages();
        let wanted = match declared.has_target() {
            true => Languages::default(),
            false => Languages {
                source: Some(direction.from.clone()),
                target: Some(to.clone()),
            },
        };
        let sections = declared.choose(std::slice::from_ref(direction), &wanted)?;
        let selection = Selection {
            section: sections.first(),
            memory: None,
        };
        let document = Document::read_selected(bytes, format, selection)?;
        document.check_target(to)?;
        let paragraphs = document.paragraphs();
        let text = |paragraph: &&[Inline]| MarkedText::from_inlines(paragraph).text;
        let texts = Vec::from_iter(paragraphs.iter().map(text));
        self.start(paragraphs.len(), &texts.join("\n"))?;
        let mut translations = Vec::new();
        for batch in batches(&paragraphs, |paragraph| text(paragraph).len()) {
            let translated = self.translator.translate_paragraphs(batch, &self.options);
            for paragraph in translated.await? {
                self.progress.done += 1;
                self.warnings.add(self.progress.done, &paragraph.warnings);
                translations.push(paragraph.inlines);
            }
            send(&Reply::Progress(self.progress));
        }
        Ok(document.write(&translations, to)?)
    }

    /// Checks the language of `text`, which has `total` lines or paragraphs.
    fn start(&mut self, total: usize, text: &str) -> Result<()> {
        let warning = self.translator.language_warning(text, &self.options)?;
        self.language_warning = warning.map(|warning| warning.to_string());
        self.progress.total = total;
        send(&Reply::Progress(self.progress));
        Ok(())
    }
}
