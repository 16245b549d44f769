//! `bleuprint import`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use pytorch_reader::PytorchReader;
use shared::import::{Floats, Importer, Languages, SafetensorsWeights, Weights};
use shared::translator::Error;

use super::export::{Dtype, write_model};
use crate::files::{ensure_distinct, ensure_writable};
use crate::published::Published;
use crate::published::firefox::{self, ModelName};

#[derive(clap::Args)]
pub struct Args {
    /// One of Firefox's models, as firefox:de-en; a repository on the Hugging Face Hub; or a folder
    /// with the files of either
    #[arg(value_name = "NAME_OR_DIR")]
    origin: String,
    /// The model file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The type of the weights
    #[arg(long, value_enum, default_value = "int8")]
    dtype: Dtype,
    /// The source language of a Marian or Firefox model [default: the one that its files name]
    #[arg(long, value_name = "CODE")]
    from: Option<String>,
    /// The target language of a Marian or Firefox model [default: the one that its files name]
    #[arg(long, value_name = "CODE")]
    to: Option<String>,
    /// Keep a Firefox model's shortlist of likely words, so that it is faster and can write no others
    #[arg(long, overrides_with = "no_shortlist")]
    shortlist: bool,
    /// Leave the shortlist out, as Firefox does [default]
    #[arg(long)]
    no_shortlist: bool,
}

impl Args {
    fn languages(&self) -> Languages {
        Languages {
            from: self.from.clone(),
            to: self.to.clone(),
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    ensure_writable(&args.out)?;
    import(args).with_context(|| format!("cannot import {}", args.origin))
}

fn import(args: &Args) -> Result<()> {
    if let Some(selection) = args.origin.strip_prefix(firefox::PREFIX) {
        return import_firefox(args, &args.origin, &ModelName::parse(selection)?.folder()?);
    }
    let published = Published::open(&args.origin)?;
    match &published {
        Published::Folder(folder) if firefox::is_in(folder) => {
            import_firefox(args, &published.name(), folder)
        }
        _ => import_transformers(args, &published),
    }
}

fn import_firefox(args: &Args, name: &str, folder: &Path) -> Result<()> {
    for path in firefox::paths_in(folder)? {
        ensure_distinct(Some(&path), &args.out)?;
    }
    let files = firefox::read_folder(folder, args.shortlist)?;
    let model = files.import(name, args.languages(), args.dtype.into())?;
    write_model(&model, &args.out)
}

fn import_transformers(args: &Args, published: &Published) -> Result<()> {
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
    let files = |name: &str| read(name).map_err(failure);
    let importer = Importer::with_languages(&published.name(), &files, args.languages())?;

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
