//! A document: the same kind of file out, with only its text changed.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Result, ensure};
use text::document::{DocumentFormat, Markup, po_pairs, xliff_pairs};

use super::session::{Paragraphs, Session, SourceFile};
use super::{Args, record};
use crate::files::ensure_writable;

pub fn translate(args: &Args, format: DocumentFormat) -> Result<()> {
    ensure!(
        format != DocumentFormat::Docx || args.output.is_some() || !io::stdout().is_terminal(),
        "a docx file cannot be shown in a terminal: name a file for it with -o"
    );
    let source = SourceFile::read(args, args.input.as_deref(), Some(format))?;
    let mut session = Session::open(args)?;
    let output = args.output.as_deref();
    output.map(ensure_writable).transpose()?;
    match output.filter(|path| path.is_file() || !path.exists()) {
        Some(path) if args.is_in_place() => {
            return record::update_in_place(&mut session, &source, path).map(drop);
        }
        // A project's message files lie side by side, and so are not translated as a folder.
        Some(path) if format == DocumentFormat::Json => {
            let folder = path.parent().unwrap_or(Path::new(""));
            let name = Path::new(path.file_name().unwrap_or_default());
            return record::update(&mut session, &source, folder, name).map(drop);
        }
        _ => {}
    }
    let translation = session.translate(&source, &mut Paragraphs::default())?;
    if let Some(path) = output.filter(|path| format.is_bilingual() && path.is_file()) {
        ensure_approved_are_kept(path, &translation, format)?;
    }
    let mut output = args.open_output()?;
    output.write(&translation)?;
    output.finish()
}

/// Refuses to replace a catalogue with one that lacks a translation which a person has approved.
fn ensure_approved_are_kept(path: &Path, new: &[u8], format: DocumentFormat) -> Result<()> {
    let read = if format == DocumentFormat::Po {
        po_pairs
    } else {
        xliff_pairs
    };
    let approved = |bytes: &[u8]| {
        let found = read(&String::from_utf8_lossy(bytes), Markup::Dropped).unwrap_or_default();
        HashSet::<_>::from_iter(found.pairs.into_iter().map(|it| (it.source, it.target)))
    };
    let lost = approved(&std::fs::read(path)?)
        .difference(&approved(new))
        .count();
    ensure!(
        lost == 0,
        "{0} has {lost} approved translations that the new file lacks. Merge the new sources into it, as msgmerge does, and update it with -i {0} -o {0}. Or remove it first",
        path.display()
    );
    Ok(())
}
