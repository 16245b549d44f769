//! The model that a command names: a file, a run's folder, a shipped model or one of Firefox's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burn::tensor::Device;
use shared::import::Languages;
use shared::model_file::{ModelFile, Precision};
use shared::translator::Translator;

use crate::files::read_model;
use crate::published::firefox::{self, ModelName};

pub const DEFAULT: &str = "general";
const EMBEDDED: &[u8] = include_bytes!("../models/general.safetensors");
/// The shipped models that are not in the program, but in a release archive and in the checkout.
const BESIDE: [&str; 2] = ["multi30k-gru", "multi30k-transformer"];

/// The name that `model` is, unless it is a path. A file that has such a name comes first.
pub fn as_name(model: &Path) -> Option<&str> {
    let name = model.to_str().filter(|_| !model.exists())?;
    (name == DEFAULT || BESIDE.contains(&name) || name.starts_with(firefox::PREFIX)).then_some(name)
}

pub fn open(model: &Path) -> Result<ModelFile> {
    let Some(name) = as_name(model) else {
        return read_model(model);
    };
    if name == DEFAULT {
        return embedded();
    }
    let Some(selection) = name.strip_prefix(firefox::PREFIX) else {
        return read_model(&find_shipped(name)?);
    };
    let import = || {
        let files = firefox::read_folder(&ModelName::parse(selection)?.folder()?, false)?;
        anyhow::Ok(files.import(name, Languages::default(), Precision::Int8)?)
    };
    import().with_context(|| format!("cannot import {name}"))
}

/// The model that is named, or else the default, on the CPU.
pub fn open_translator(model: Option<&Path>) -> Result<Translator> {
    Ok(Translator::new(
        &model.map_or_else(embedded, open)?,
        &Device::flex(),
    )?)
}

pub fn embedded() -> Result<ModelFile> {
    Ok(ModelFile::from_bytes(EMBEDDED)?)
}

fn find_shipped(name: &str) -> Result<PathBuf> {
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
