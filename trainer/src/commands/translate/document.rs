//! A document: the same kind of file out, with only its text changed.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, anyhow, ensure};
use shared::translator::{Options, Translator};
use text::document::{Document, Format, Languages, MAX_FILE_BYTES, Section, Selection, Tally};
use text::{Inline, MarkedText};

use super::{Args, Reporter, WINDOW, in_direction, language_of_text};
use crate::device::Hardware;
use crate::say;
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
    let mut bytes = match format {
        Format::Docx => Cow::Borrowed(&bytes[..]),
        _ => args.encoding.to_utf8(&bytes).context(name.clone())?,
    };
    let document = Document::read(&bytes, format).context(name.clone())?;
    let (translator, hardware, options) = args.open_models()?;
    let sections = choose_sections(&document, &translator, &options).context(name.clone())?;
    drop(document);

    let mut output = args.open_output()?;
    let mut tally = Tally::default();
    for section in &sections {
        let mut options = in_direction(&options, section.direction);
        args.add_terms(&translator, &mut options)?;
        let selection = Selection {
            section: Some(section),
            memory: options.memory.as_deref(),
        };
        let document = Document::read_selected(&bytes, format, selection).context(name.clone())?;
        let target = &section.direction.to;
        document.check_target(target).context(name.clone())?;
        tally.add_untouched(&document);
        // A catalogue has taken the entries whose context fits as it was read.
        if format == Format::Po {
            options.memory = options.memory.map(|it| it.without_contexts().into());
        }
        let translations =
            translate_paragraphs(&document, &translator, &hardware, &options, &mut tally)?;
        let translated = document
            .write(&translations, target)
            .context(name.clone())?;
        drop(document);
        bytes = translated.into();
    }
    output.write(&bytes)?;
    output.finish()?;
    if tally.translated + tally.approved == 0 {
        say!("warning: {name} has no text to translate");
    }
    say!("Paragraphs of {name}: {tally}.");
    Ok(())
}

/// The flags come first, then a target that the file declares, then the language that its text is
/// plainly in, and then the source that it declares.
fn choose_sections<'a>(
    document: &Document,
    translator: &'a Translator,
    options: &Options,
) -> Result<Vec<Section<'a>>> {
    let declared = document.languages();
    let choose = |source: Option<String>| {
        let target = options.to.clone();
        let chosen = declared.choose(translator.directions(), &Languages { source, target });
        chosen.map_err(|error| anyhow!("{error}. Name another model with --model or, if the file is wrong, its languages with --from and --to"))
    };
    let sections = choose(options.from.clone())?;
    if declared.has_target() {
        return Ok(sections);
    }
    let paragraphs = document.paragraphs();
    let text = text_of(&paragraphs[..paragraphs.len().min(WINDOW)]);
    match language_of_text(&text, sections[0].direction, translator, options)? {
        None => Ok(sections),
        found => choose(found),
    }
}

fn text_of(paragraphs: &[&[Inline]]) -> String {
    Vec::from_iter(
        paragraphs
            .iter()
            .map(|it| MarkedText::from_inlines(it).text),
    )
    .join("\n")
}

fn translate_paragraphs(
    document: &Document,
    translator: &Translator,
    hardware: &Hardware,
    options: &Options,
    tally: &mut Tally,
) -> Result<Vec<Vec<Inline>>> {
    let paragraphs = document.paragraphs();
    let mut reporter = Reporter::new("paragraph", Some(paragraphs.len()));
    let mut translations = Vec::with_capacity(paragraphs.len());
    let translate = |paragraphs: &[&[Inline]]| {
        pollster::block_on(translator.translate_paragraphs(paragraphs, options))
    };
    let length = |paragraph: &[Inline]| MarkedText::from_inlines(paragraph).text.len();
    for window in paragraphs.chunks(WINDOW) {
        reporter.check_language(&text_of(window), translator, options)?;
        for translation in hardware.replicas.map_chunks(window, length, translate)? {
            reporter.count(&translation.warnings);
            match translation.is_approved {
                true => tally.approved += 1,
                false => tally.translated += 1,
            }
            translations.push(translation.inlines);
        }
        reporter.show_progress();
    }
    Ok(translations)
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
