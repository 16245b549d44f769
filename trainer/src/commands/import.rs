//! `bleuprint import`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use pytorch_reader::PytorchReader;
use shared::import::{Floats, Importer, Languages, SafetensorsWeights, Weights};
use shared::translator::Error;

use super::export::{Dtype, write_model};
use crate::files::{ensure_distinct, ensure_writable};
use crate::published::Published;

#[derive(clap::Args)]
pub struct Args {
    /// A repository on the Hugging Face Hub, or a folder with its files
    #[arg(value_name = "REPO_OR_DIR")]
    origin: String,
    /// The model file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The type of the weights
    #[arg(long, value_enum, default_value = "int8")]
    dtype: Dtype,
    /// The source language of a Marian model [default: the one that its files name]
    #[arg(long, value_name = "CODE")]
    from: Option<String>,
    /// The target language of a Marian model [default: the one that its files name]
    #[arg(long, value_name = "CODE")]
    to: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    ensure_writable(&args.out)?;
    import(args).with_context(|| format!("cannot import {}", args.origin))
}

fn import(args: &Args) -> Result<()> {
    let published = Published::open(&args.origin)?;
    let find = |name: &str| -> Result<Option<PathBuf>> {
        let path = published.file(name)?;
        if let Some(path) = &path {
            ensure_distinct(Some(path), &args.out)?;
        }
        Ok(path)
    };
    let read = |name: &str| -> Result<Option<Vec<u8>>> {
        let bytes = find(name)?.map(std::fs::read).transpose();
        bytes.with_context(|| format!("cannot open {name}"))
    };
    let languages = Languages {
        from: args.from.clone(),
        to: args.to.clone(),
    };
    let files = |name: &str| read(name).map_err(failure);
    let importer = Importer::with_languages(&published.name(), &files, languages)?;

    let model = if let Some(bytes) = read("model.safetensors")? {
        importer.import(&SafetensorsWeights::new(&bytes)?, args.dtype.into())?
    } else if let Some(path) = find("pytorch_model.bin")? {
        let reader = PytorchReader::new(path).context("pytorch_model.bin")?;
        importer.import(&PytorchWeights(reader), args.dtype.into())?
    } else {
        bail!(
            "there is neither model.safetensors nor pytorch_model.bin. Weights in several files cannot be read"
        );
    };
    write_model(&model, &args.out)
}

/// A checkpoint in PyTorch's pickle format, the only one that most OPUS-MT models are published in.
/// The reader runs no code from it.
struct PytorchWeights(PytorchReader);

impl Weights for PytorchWeights {
    fn names(&self) -> Vec<String> {
        self.0.keys()
    }

    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error> {
        let Some(tensor) = self.0.get(name) else {
            return Ok(None);
        };
        let bytes = tensor
            .read()
            .context("pytorch_model.bin")
            .map_err(failure)?;
        // The reader's types have safetensors' names.
        Floats::decode(&format!("{:?}", tensor.dtype()), tensor.shape(), &bytes).map(Some)
    }
}

fn failure(error: anyhow::Error) -> Error {
    Error::Import(format!("{error:#}"))
}
