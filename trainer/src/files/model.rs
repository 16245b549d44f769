//! Opening a model file.

use std::path::Path;

use anyhow::{Context, Result};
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
