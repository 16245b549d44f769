//! The model that a command names: a file, a run's folder, a shipped model or a published one.

mod cache;
pub mod firefox;
pub mod hub;
mod published;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burn::tensor::Device;
use shared::model_file::ModelFile;
use shared::translator::Translator;

use crate::device::Hardware;
pub use published::Import;

pub const DEFAULT: &str = "general";
/// The name of a run's best model in its folder.
pub const RUN_MODEL: &str = "model.safetensors";
const EMBEDDED: &[u8] = include_bytes!("../../models/general.safetensors");
/// The shipped models that are not in the program, but in a release archive and in the checkout.
pub const BESIDE: [&str; 2] = ["multi30k-gru", "multi30k-transformer"];

/// The name that `model` is, unless it is a path. A file that has such a name comes first.
pub fn as_name(model: &Path) -> Option<&str> {
    let name = model.to_str().filter(|_| !model.exists())?;
    let is_shipped = name == DEFAULT || BESIDE.contains(&name);
    (is_shipped || name.starts_with(firefox::PREFIX) || is_on_hub(name)).then_some(name)
}

/// Whether a name that is no file is a repository's, and not a mistyped path.
fn is_on_hub(name: &str) -> bool {
    let is_of_hub = match name.split_once('/') {
        Some((owner, _)) => owner != "runs" && !Path::new(owner).exists(),
        // The only models of ours that the Hub has without an owner.
        None => name.starts_with("t5-"),
    };
    is_of_hub && hub::is_name(name) && !name.ends_with(".safetensors")
}

pub fn open(model: &Path) -> Result<ModelFile> {
    match as_name(model) {
        None => read_model(model),
        Some(DEFAULT) => embedded(),
        Some(name) if BESIDE.contains(&name) => read_model(&find_shipped(name)?),
        Some(name) => Import::default().run(name),
    }
}

/// Opens a model file, or the best model of a run's folder.
pub fn read_model(path: &Path) -> Result<ModelFile> {
    let path = if path.is_dir() {
        path.join(RUN_MODEL)
    } else {
        path.to_owned()
    };
    let bytes = std::fs::read(&path).with_context(|| format!("cannot open {}", path.display()))?;
    decode(&bytes).with_context(|| path.display().to_string())
}

/// The model that is named, or else the default, on the CPU.
pub fn open_translator(model: Option<&Path>) -> Result<Translator> {
    Ok(Translator::new(
        model.map_or_else(embedded, open)?,
        &Device::flex(),
    )?)
}

pub fn embedded() -> Result<ModelFile> {
    decode(EMBEDDED)
}

/// Reads a model file's bytes on all the cores.
fn decode(bytes: &[u8]) -> Result<ModelFile> {
    let cores = Hardware::cpu(None)?.replicas;
    Ok(cores.install(|| ModelFile::from_bytes(bytes))?)
}

pub fn find_shipped(name: &str) -> Result<PathBuf> {
    let program = std::env::current_exe()?.canonicalize()?;
    let folders = [
        program.with_file_name("site"),
        PathBuf::from(env!("CARGO_MANIFEST_DIR")),
    ];
    let files = folders.map(|folder| folder.join(format!("models/{name}.safetensors")));
    files.into_iter().find(|file| file.is_file()).with_context(|| {
        format!("only {DEFAULT} is built into this program. Give the path of {name}.safetensors, which is in a release archive's site/models")
    })
}
