//! A document: the same kind of file out, with only its text changed.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use shared::translator::{Options, Translator};
use text::document::{Document, Format, MAX_FILE_BYTES};
use text::{Inline, MarkedText};

use super::{Args, Reporter, WINDOW};
use crate::text_file::open_bytes;

pub fn translate(args: &Args, format: Format) -> Result<()> {
    ensure!(
        format != Format::Docx || args.output.is_some() || !io::stdout().is_terminal(),
        "a docx file cannot be shown in a terminal: name a file for it with -o"
    );
    let name = match &args.input {
        Some(path) => path.display().to_string(),
        None => "standard input".to_owned(),
    };
    let bytes = read_bytes(args).with_context(|| format!("cannot read {name}"))?;
    let bytes = match format {
        Format::Docx => Cow::Borrowed(&bytes[..]),
        _ => args.encoding.to_utf8(&bytes).context(name.clone())?,
    };
    let document = Document::read(&bytes, format).context(name.clone())?;

    let (translator, hardware, mut options) = args.open_models()?;
    follow_declared_languages(&document, &translator, &mut options);
    let target = &translator.check(&options)?.to;
    document.check_target(target).context(name.clone())?;
    args.add_terms(&translator, &mut options)?;
    let mut output = args.open_output()?;

    let paragraphs = document.paragraphs();
    if paragraphs.is_empty() {
        crate::say!("warning: {name} has no text to translate");
    }
    let mut reporter = Reporter::new("paragraph", Some(paragraphs.len()));
    let mut translations = Vec::with_capacity(paragraphs.len());
    let translate = |paragraphs: &[&[Inline]]| {
        pollster::block_on(translator.translate_paragraphs(paragraphs, &options))
    };
    let length = |paragraph: &[Inline]| MarkedText::from_inlines(paragraph).text.len();
    for window in paragraphs.chunks(WINDOW) {
        let texts = Vec::from_iter(window.iter().map(|it| MarkedText::from_inlines(it).text));
        reporter.check_language(&texts.join("\n"), &translator, &options)?;
        for translation in hardware.replicas.map_chunks(window, length, translate)? {
            reporter.count(&translation.warnings);
            translations.push(translation.inlines);
        }
        reporter.show_progress();
    }
    drop(reporter);
    output.write(&document.write(&translations, target).context(name)?)?;
    output.finish()
}

fn read_bytes(args: &Args) -> Result<Vec<u8>> {
    let input = match &args.input {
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

/// Chooses the direction by the file's own languages, if no flag has and the model has it.
fn follow_declared_languages(document: &Document, translator: &Translator, options: &mut Options) {
    let languages = document.languages();
    let mut declared = options.clone();
    declared.from = languages.source;
    declared.to = languages.target;
    if options.from.is_none() && options.to.is_none() && translator.check(&declared).is_ok() {
        *options = declared;
    }
}
