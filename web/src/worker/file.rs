//! Translates a whole file: a document as the same kind of file, and anything else line for line.

use shared::translator::{Direction, Options, Translator};
use text::document::{
    self, Declared, DeclaredLanguages, Document, DocumentFormat, Section, Selection, Tally,
};
use text::file_kind::FileKind;
use text::{Inline, MarkedText};

use super::share::{Batches, TranslatedBatch};
use super::{Result, in_words, with_terms};
use crate::language_names::language;
use crate::post::send;
use crate::protocol::{
    Bytes, FileJob, FileProgress, Reply, Share, TranslatedFile, TranslatedShare,
};
use crate::translation::{Warnings, batches, lines_of};

pub async fn translate(
    translator: &Translator,
    job: &FileJob,
    shares: Vec<TranslatedShare>,
) -> Result<TranslatedFile> {
    go_through(translator, job, &mut Batches::given(shares)?).await
}

pub async fn translate_share(
    translator: &Translator,
    job: &FileJob,
    share: Share,
) -> Result<TranslatedShare> {
    let mut batches = Batches::of_share(share);
    go_through(translator, job, &mut batches).await?;
    batches.into_share()
}

/// Tells the page how far it has come after each batch. Unless all `batches` are wanted, the file
/// comes back as it is.
async fn go_through(
    translator: &Translator,
    job: &FileJob,
    batches: &mut Batches,
) -> Result<TranslatedFile> {
    let (stem, extension) = job.name.rsplit_once('.').unwrap_or((&job.name, ""));
    let format = DocumentFormat::of_extension(extension);
    let mut bytes = job.content.0.to_vec();
    if let (None, Some(kind)) = (format, FileKind::of(&extension.to_lowercase(), &bytes)) {
        return Err(format!("it is {}", kind.refusal()).into());
    }
    let (declared, sample) = match format {
        Some(format) => Document::read(&bytes, format).map(|it| (it.languages(), it.sample()))?,
        None => (Declared::of(None), lines_of(&bytes)?.join("\n")),
    };
    let mut options = translator.default_options();
    (options.from, options.to) = (job.from.clone(), job.to.clone());
    let asked = translator.check(&options)?;
    // A file that leaves its direction open gets the first that fits.
    let mut offered = translator.directions().to_vec();
    offered.sort_by_key(|direction| direction != asked);
    let wanted = match job.may_follow_file {
        true => DeclaredLanguages::default(),
        false => DeclaredLanguages {
            source: Some(asked.from.clone()),
            target: Some(asked.to.clone()),
        },
    };
    let other_language = |assumed: &Direction| translator.other_source(&sample, assumed);
    let sections = declared.choose_by_text(&offered, &wanted, other_language);
    let sections = sections.map_err(|_| lacking(&declared))?;

    let mut run = FileInProgress {
        translator,
        batches,
        progress: FileProgress {
            is_document: format.is_some(),
            ..FileProgress::default()
        },
        tally: Tally::default(),
        warnings: Warnings::default(),
    };
    for section in &sections {
        let terms = match section.direction {
            it if it == asked => &job.terms[..],
            it if it.from == asked.to && it.to == asked.from => &job.reverse_terms,
            _ => &[],
        };
        let options = with_terms(options.in_direction(section.direction), terms);
        let written = match format {
            Some(format) => run.document(&bytes, format, section, &options).await?,
            None => run.lines(&lines_of(&bytes)?, &options).await?,
        };
        bytes = written.unwrap_or(bytes);
    }

    let direction = sections[0].direction;
    let doubt = translator.language_warning(&sample, &options.in_direction(direction))?;
    let warnings = run.warnings.clauses(run.progress.unit());
    Ok(TranslatedFile {
        name: format!(
            "{stem}.{}.{}",
            direction.to,
            format.map_or("txt", |_| extension)
        ),
        content: Bytes(bytes[..].into()),
        summary: run.summary(direction),
        warnings: doubt.iter().map(in_words).chain(warnings).collect(),
    })
}

/// Why a file that declares these languages is not translated, as a clause.
fn lacking(declared: &Declared) -> String {
    let describe = |DeclaredLanguages { source, target }: &DeclaredLanguages| {
        let named = [("from", source), ("into", target)].into_iter();
        let named =
            named.filter_map(|(role, code)| Some(format!("{role} {}", language(code.as_ref()?))));
        Vec::from_iter(named).join(" ")
    };
    let pairs = Vec::from_iter(declared.sections.iter().map(describe)).join(", and ");
    format!(
        "it says that it is to be translated {pairs}. Choose those languages above, and try again"
    )
}

/// One file on its way through the translator.
struct FileInProgress<'a> {
    translator: &'a Translator,
    batches: &'a mut Batches,
    progress: FileProgress,
    tally: Tally,
    warnings: Warnings,
}

impl FileInProgress<'_> {
    async fn lines(&mut self, lines: &[&str], options: &Options) -> Result<Option<Vec<u8>>> {
        self.expect(lines.len());
        let translator = self.translator;
        let as_paragraph = |line: &str| vec![Inline::Text(line.to_owned())];
        let mut text = String::new();
        for batch in batches(lines, |line| line.len()) {
            let translate = async || {
                let lines = translator.translate(batch, options).await?.into_iter();
                Ok(lines
                    .map(|it| (as_paragraph(&it.text), it.warnings))
                    .collect())
            };
            let sources = batch.iter().copied().map(as_paragraph).collect();
            for inlines in self.batch(sources, translate).await? {
                if let [Inline::Text(line)] = &inlines[..] {
                    text.extend([line, "\n"]);
                }
            }
        }
        Ok(self.batches.are_all_wanted().then(|| text.into_bytes()))
    }

    async fn document(
        &mut self,
        bytes: &[u8],
        format: DocumentFormat,
        section: &Section<'_>,
        options: &Options,
    ) -> Result<Option<Vec<u8>>> {
        let selection = Selection {
            section: Some(section),
            memory: None,
        };
        let document = Document::read_selected(bytes, format, selection)?;
        let to = &section.direction.to;
        if let Err(document::Error::OtherLanguage { found, .. }) = document.check_target(to) {
            return Err(format!("it holds translations into {} already", language(&found)).into());
        }
        self.tally.add_untouched(&document);
        let paragraphs = document.paragraphs();
        self.expect(paragraphs.len());
        let length = |paragraph: &&[Inline]| MarkedText::from_inlines(paragraph).text.len();
        let translator = self.translator;
        let mut translations = Vec::new();
        for batch in batches(&paragraphs, length) {
            let translate = async || {
                let paragraphs = translator.translate_paragraphs(batch, options).await?;
                Ok(paragraphs
                    .into_iter()
                    .map(|it| (it.inlines, it.warnings))
                    .collect())
            };
            let sources = batch.iter().map(|paragraph| paragraph.to_vec()).collect();
            translations.extend(self.batch(sources, translate).await?);
        }
        let write = || document.write(&translations, to);
        Ok(self.batches.are_all_wanted().then(write).transpose()?)
    }

    /// The translations of the next batch, which count as done.
    async fn batch(
        &mut self,
        sources: Vec<Vec<Inline>>,
        translate: impl AsyncFnOnce() -> Result<TranslatedBatch>,
    ) -> Result<Vec<Vec<Inline>>> {
        let mut translations = Vec::new();
        for (inlines, warnings) in self.batches.next(sources, translate).await? {
            self.progress.done += 1;
            self.warnings.add(self.progress.done, &warnings);
            translations.push(inlines);
        }
        send(&Reply::Progress(self.progress));
        Ok(translations)
    }

    /// Counts this many more lines or paragraphs as due.
    fn expect(&mut self, count: usize) {
        self.progress.total += count;
        send(&Reply::Progress(self.progress));
    }

    fn summary(&self, direction: &Direction) -> String {
        let [from, to] = [&direction.from, &direction.to].map(|code| language(code));
        let (count, unit) = (self.progress.total, self.progress.unit());
        let plural = if count == 1 { "" } else { "s" };
        match (count, self.tally.left) {
            (0, 0) => "The file has no text to translate.".into(),
            (_, 0) => format!("Translated {count} {unit}{plural} from {from} to {to}."),
            (_, left) => format!(
                "Translated {count} {unit}{plural} from {from} to {to}, and left {left} as they were."
            ),
        }
    }
}
