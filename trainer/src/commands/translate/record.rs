//! Bringing a translated file up to date, with a person's edits kept.
//!
//! The output folder has a hidden folder, with two files for each translation. One has the same
//! name, and is the machine's last translation as it was before anyone edited it. The other adds
//! `.record`, and says what that was made from.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use text::Inline;
use text::document::{DocumentFormat, merge_edits};

use super::session::{Paragraphs, Session, SourceFile, hash};
use crate::files::write_atomically;
use crate::say;
use crate::text_file::Encoding;

const FOLDER: &str = ".bleuprint";

#[derive(Default, Serialize, Deserialize)]
struct WrittenFile {
    /// A hash of the source file.
    source: String,
    /// A hash of the flags, models and terms that the translation depends on.
    settings: String,
    paragraphs: BTreeMap<String, Vec<Inline>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FileOutcome {
    Written,
    UpToDate,
    /// A person's file stands in the way.
    Kept,
}

/// Adds translations to the catalogue at `path`, which `source` was read from.
pub fn update_in_place(
    session: &mut Session,
    source: &SourceFile,
    path: &Path,
) -> Result<FileOutcome> {
    let translation = session.translate(source, &mut Paragraphs::default())?;
    let now = SourceFile::read(session.args, Some(path), source.format)?;
    replace(path, Some(&source.bytes), Some(&now.bytes), &translation)
}

/// Brings `folder/name` up to date with `source`.
pub fn update(
    session: &mut Session,
    source: &SourceFile,
    folder: &Path,
    name: &Path,
) -> Result<FileOutcome> {
    let path = folder.join(name);
    let draft_path = folder.join(FOLDER).join(name);
    let record_path = draft_path.with_added_extension("record");
    let (existing, draft) = (read(&path)?, read(&draft_path)?);
    // A record that cannot be read costs only the time to translate again.
    let record = read(&record_path)?.and_then(|it| serde_json::from_slice::<WrittenFile>(&it).ok());
    let record = record.filter(|it| existing.is_some() && it.settings == session.settings);
    let record = record.unwrap_or_default();
    if record.source == hash(&source.bytes) {
        return Ok(FileOutcome::UpToDate);
    }
    if existing.is_some() && draft.is_none() && source.format != Some(DocumentFormat::Json) {
        say!("Kept {}, which this command did not write.", path.display());
        return Ok(FileOutcome::Kept);
    }

    let mut paragraphs = Paragraphs {
        earlier: record.paragraphs,
        ..Paragraphs::default()
    };
    let translation = session.translate(source, &mut paragraphs)?;
    let mut result = translation.clone();
    if let Some(edited) = existing.as_deref().filter(|_| existing != draft) {
        let merge = || {
            let edited = match source.format {
                Some(DocumentFormat::Docx) => edited.into(),
                _ => Encoding::default().to_utf8(edited)?,
            };
            anyhow::Ok(merge_edits(
                source.format,
                draft.as_deref(),
                &edited,
                &translation,
            )?)
        };
        let Some(merged) = merge().with_context(|| path.display().to_string())? else {
            say!(
                "Kept {}, which has been edited, though its translation would change. To have it written again, remove it.",
                path.display()
            );
            return Ok(FileOutcome::Kept);
        };
        if !merged.conflicts.is_empty() {
            say!(
                "warning: {} keeps your edits at {}, where the translation has changed. The new one is in {}",
                path.display(),
                merged.conflicts.join(", "),
                draft_path.display()
            );
        }
        result = merged.text.into_bytes();
    }

    let record = WrittenFile {
        source: hash(&source.bytes),
        settings: session.settings.clone(),
        paragraphs: paragraphs.current,
    };
    for file in [&path, &draft_path] {
        let parent = file.parent().expect("it is in the folder");
        fs::create_dir_all(parent)
            .with_context(|| format!("cannot create {}", parent.display()))?;
    }
    // After a stop between these, the next run merges again and comes to the same file.
    let outcome = replace(&path, existing.as_deref(), read(&path)?.as_deref(), &result)?;
    write_atomically(&draft_path, &translation)?;
    write_atomically(&record_path, &serde_json::to_vec(&record)?)?;
    Ok(outcome)
}

/// Writes `new` to a file that held `before` when the translating began, and holds `now`.
fn replace(
    path: &Path,
    before: Option<&[u8]>,
    now: Option<&[u8]>,
    new: &[u8],
) -> Result<FileOutcome> {
    ensure!(
        before == now,
        "{} has changed while it was being translated, and is left as it is: run the command again",
        path.display()
    );
    if now == Some(new) {
        return Ok(FileOutcome::UpToDate);
    }
    write_atomically(path, new).map(|()| FileOutcome::Written)
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => (read.map(Some)).with_context(|| format!("cannot read {}", path.display())),
    }
}
