//! `bleuprint report`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::files::write_atomically;
use crate::run::RunComparison;

#[derive(clap::Args)]
pub struct Args {
    /// The folders of runs, which may still be training
    #[arg(value_name = "RUN", required = true, num_args = 1..=RunComparison::MAX_RUNS)]
    runs: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    // This also keeps it from replacing a run's model or its records.
    ensure!(
        args.out.extension().is_some_and(|it| it == "html"),
        "the report is a web page, so give --out a name that ends in .html"
    );
    let comparison = RunComparison::read(&args.runs)?;
    write_atomically(&args.out, comparison.to_html().as_bytes())?;
    for (key, values) in &comparison.settings {
        crate::say!("The runs differ in {key}: {}", values.join(", "));
    }
    crate::say!("Wrote {}", args.out.display());
    Ok(())
}
