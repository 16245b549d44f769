//! A folder: each document in it, to the same place in another folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use shared::translator::Direction;
use text::document::{Document, DocumentFormat};
use walkdir::{DirEntry, WalkDir};

use super::record::{self, FileOutcome};
use super::session::{Session, SourceFile};
use super::{Args, can_be_updated, language_of_text};
use crate::say;
use crate::text_file::extension;

/// The bytes of text that show a folder's language.
const SAMPLE_BYTES: usize = 16 << 10;

/// A file to translate.
struct File {
    /// Relative to the folder.
    name: PathBuf,
    /// `None` for plain text.
    format: Option<DocumentFormat>,
}

pub fn translate(args: &Args, input: &Path) -> Result<()> {
    let output = args.output.as_deref();
    let output = output.context("the input is a folder: name one for its translation with -o")?;
    ensure!(
        args.format.is_none() && !args.json && args.n_best == 1,
        "--format, --json and --n-best are for one file, and the input is a folder"
    );
    ensure!(
        output.is_dir() || !output.exists(),
        "the input is a folder, and {} is not",
        output.display()
    );
    let is_in_place = is_same(input, output);
    let (files, mut skipped) = find_files(input, output, is_in_place)?;
    ensure!(
        !files.is_empty(),
        "{} has no file that can be translated{}",
        input.display(),
        if is_in_place { " in place" } else { "" }
    );

    let mut session = Session::open(args)?;
    let read = |file: &File| SourceFile::read(args, Some(&input.join(&file.name)), file.format);
    if !is_in_place {
        assume_language(&mut session, files.iter().filter_map(|it| read(it).ok()))?;
    }
    let (mut outcomes, mut failed) = (Vec::new(), 0);
    for file in &files {
        let outcome = read(file).and_then(|source| {
            if let Some(language) = other_target(&session, &source) {
                say!(
                    "Skipped {}, which is to be translated into {language}.",
                    source.name
                );
                skipped += 1;
                return Ok(None);
            }
            match is_in_place {
                true => record::update_in_place(&mut session, &source, &input.join(&file.name)),
                false => record::update(&mut session, &source, output, &output_name(&file.name)),
            }
            .map(Some)
        });
        match outcome {
            Ok(outcome) => outcomes.extend(outcome),
            Err(error) => {
                say!("error: {error:#}");
                failed += 1;
            }
        }
    }
    let [written, up_to_date, kept] = [
        FileOutcome::Written,
        FileOutcome::UpToDate,
        FileOutcome::Kept,
    ]
    .map(|outcome| outcomes.iter().filter(|it| **it == outcome).count());
    say!("Files: {written} written, {up_to_date} up to date, {kept} kept, {skipped} skipped.");
    ensure!(
        failed == 0,
        "{failed} of {} files could not be translated",
        files.len()
    );
    Ok(())
}

fn is_same(one: &Path, other: &Path) -> bool {
    same_file::is_same_file(one, other).unwrap_or(false)
}

/// The files to translate, and the number of others, each of which it names.
fn find_files(input: &Path, output: &Path, is_in_place: bool) -> Result<(Vec<File>, usize)> {
    let (mut files, mut skipped) = (Vec::new(), 0);
    let mut entries = WalkDir::new(input)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = entries.next().transpose()? {
        let format = DocumentFormat::of_extension(&extension(entry.path()));
        let is_folder = entry.file_type().is_dir();
        if is_folder && is_same(entry.path(), output) {
            entries.skip_current_dir();
        } else if let Some(reason) = reason_to_skip(&entry, format, is_in_place) {
            say!("Skipped {}, which {reason}.", entry.path().display());
            skipped += 1;
            if is_folder {
                entries.skip_current_dir();
            }
        } else if !is_folder {
            let name = entry.path().strip_prefix(input)?.to_owned();
            files.push(File { name, format });
        }
    }
    Ok((files, skipped))
}

fn reason_to_skip(
    entry: &DirEntry,
    format: Option<DocumentFormat>,
    is_in_place: bool,
) -> Option<&str> {
    let path = entry.path();
    let name = entry.file_name().to_string_lossy();
    Some(match format {
        _ if name.starts_with('.') => "is hidden",
        _ if entry.file_type().is_dir() => return None,
        _ if !entry.file_type().is_file() => "is a link or a special file",
        _ if name.ends_with(".gz") => "is compressed",
        None if extension(path) != "txt" => "is in no format that is translated",
        _ if is_in_place && !can_be_updated(path, format) => "cannot be updated in place",
        _ if output_name(path) != path && output_name(path).exists() => "has a PO file beside it",
        _ => return None,
    })
}

/// A file keeps its name, but that a template becomes a catalogue.
fn output_name(name: &Path) -> PathBuf {
    match extension(name).as_str() {
        "pot" => name.with_extension("po"),
        _ => name.to_owned(),
    }
}

/// Chooses one source language for all the files that declare none, as a short file shows little.
fn assume_language(session: &mut Session, sources: impl Iterator<Item = SourceFile>) -> Result<()> {
    let mut text = String::new();
    for sample in sources.filter_map(|source| source.sample().ok()) {
        text.extend([
            &sample[..sample.floor_char_boundary(SAMPLE_BYTES / 4)],
            "\n",
        ]);
        if text.len() >= SAMPLE_BYTES {
            break;
        }
    }
    let Session {
        translator,
        options,
        ..
    } = &*session;
    let usual = translator.check(options)?;
    let found = language_of_text(&text, usual, translator, options);
    session.assumed_source = Some(found.unwrap_or_else(|| usual.from.clone()));
    Ok(())
}

/// The target language that a catalogue declares, if this command does not translate into it. A
/// project's folder has a catalogue for each language, and the flags do not relabel the others.
fn other_target(session: &Session, source: &SourceFile) -> Option<String> {
    let format = source.format.filter(|format| format.is_bilingual())?;
    let declared = Document::read(&source.bytes, format).ok()?.languages();
    let mut wanted = session.translator.directions().to_vec();
    let [from, to] = [&session.options.from, &session.options.to].map(Option::as_deref);
    wanted.retain(|it| Direction::find(std::slice::from_ref(it), from, to).is_some());
    let targets = declared.sections.into_iter().map(|it| it.target);
    let targets = targets.collect::<Option<Vec<_>>>()?;
    let is_wanted = |target: &String| Direction::find(&wanted, None, Some(target)).is_some();
    (!targets.iter().any(is_wanted)).then(|| targets.join(" and "))
}
