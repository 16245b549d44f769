//! Reading and writing whole files.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use shared::model_file::ModelFile;

use crate::text_file::identity;

/// The name of a run's best model in its folder.
pub const RUN_MODEL: &str = "model.safetensors";
const SHIPPED_MODEL: &[u8] = include_bytes!("../models/everyday.safetensors");
/// What the name of a file starts with until it has been written whole.
pub const UNFINISHED: &str = ".unfinished-";

/// Opens a model file, or the best model of a run's folder.
pub fn read_model(path: &Path) -> Result<ModelFile> {
    let path = if path.is_dir() {
        path.join(RUN_MODEL)
    } else {
        path.to_owned()
    };
    let bytes = std::fs::read(&path).with_context(|| format!("cannot open {}", path.display()))?;
    ModelFile::from_bytes(&bytes).with_context(|| path.display().to_string())
}

pub fn shipped_model() -> Result<ModelFile> {
    Ok(ModelFile::from_bytes(SHIPPED_MODEL)?)
}

/// Replaces `path` in one step, so that a crash or a full disk leaves the old file whole.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let write = || -> io::Result<()> {
        // Made by `File`, it gets the usual permissions and not a temporary file's private ones.
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder_of(path), |path| File::create_new(path))?;
        fill(file.as_file_mut())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// Finds out before long work that its result could not be saved.
pub fn ensure_writable(path: &Path) -> Result<()> {
    ensure!(
        !path.is_dir(),
        "cannot write {}: it is a folder",
        path.display()
    );
    let probe = tempfile::tempfile_in(folder_of(path));
    probe
        .map(drop)
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |file| file.write_all(bytes))
}

/// With no `input`, standard input is the one to protect.
pub fn ensure_distinct(input: Option<&Path>, output: &Path) -> Result<()> {
    let input = input.map_or_else(|| Handle::stdin().ok(), identity);
    ensure!(
        input.is_none() || input != identity(output),
        "writing {} would overwrite the input: choose another name",
        output.display()
    );
    Ok(())
}
