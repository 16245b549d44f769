//! Reading and writing whole files.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use shared::model_file::ModelFile;

/// The name of a run's best model in its folder.
pub const RUN_MODEL: &str = "model.safetensors";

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

/// Replaces `path` in one step, so that a crash or a full disk leaves the old file whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        // Made by `File`, it gets the usual permissions and not a temporary file's private ones.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn ensure_distinct(input: &Path, output: &Path) -> Result<()> {
    let is_same = output.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
    ensure!(
        !is_same,
        "writing {} would overwrite the input: choose another name",
        output.display()
    );
    Ok(())
}
