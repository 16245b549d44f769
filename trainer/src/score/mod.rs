//! `bleuprint score`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use shared::metrics::{Bleu, Metric};

use crate::text_file::{Encoding, TextFile};

#[derive(clap::Args)]
pub struct Args {
    /// Reference files
    #[arg(required = true)]
    references: Vec<PathBuf>,
    /// The translations [default: standard input]
    #[arg(short, long)]
    input: Option<PathBuf>,
}

/// Turns the program's arguments into ones that clap can parse.
pub fn rewrite_arguments(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    arguments.collect()
}

/// The exit code for an error of any command.
pub fn exit_code(_: &anyhow::Error) -> ExitCode {
    ExitCode::FAILURE
}

pub fn run(args: &Args) -> Result<()> {
    let open = |path: &PathBuf| TextFile::open(path, Encoding::default());
    let stdin = || Ok(TextFile::stdin(Encoding::default()));
    let mut input = args.input.as_ref().map_or_else(stdin, open)?;
    let hypotheses: Vec<String> = input.by_ref().collect::<Result<_>>()?;
    ensure!(input.line_number() > 0, "{} is empty", input.name());
    let references = args.references.iter().map(|path| open(path)?.collect());
    let references: Vec<Vec<String>> = references.collect::<Result<_>>()?;
    let bleu = Bleu::default();
    let counts = bleu.count_corpus(&hypotheses, &references)?;
    let (score, signature) = (bleu.score(&counts), bleu.signature(&counts));
    Ok(writeln!(io::stdout(), "{score} {signature}")?)
}
