//! `bleuprint import`

use std::path::PathBuf;

use anyhow::Result;
use shared::import::GivenLanguages;

use super::export::{Dtype, write_model};
use crate::files::ensure_writable;
use crate::models::Import;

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

pub fn run(args: &Args) -> Result<()> {
    ensure_writable(&args.out)?;
    let import = Import {
        languages: GivenLanguages {
            from: args.from.clone(),
            to: args.to.clone(),
        },
        precision: args.dtype.into(),
        with_shortlist: args.shortlist,
        out: Some(&args.out),
    };
    write_model(&import.run(&args.origin)?, &args.out)
}
