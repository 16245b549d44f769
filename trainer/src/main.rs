//! The `bleuprint` command.

mod score;
mod text_file;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Train, run and score translation models
#[derive(Parser)]
#[command(name = "bleuprint", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Score translations with BLEU, chrF and TER, as sacreBLEU does
    Score(Box<score::Args>),
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(score::rewrite_arguments(std::env::args_os()));
    let outcome = match cli.command {
        Command::Score(args) => score::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            // If standard error is closed too, the exit code is all that can be said.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            score::exit_code(&error)
        }
    }
}

/// Whether the reader of our output has gone, as `head` does once it has enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref());
    causes.any(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe)
}
