//! The `bleuprint` command.

#[cfg(feature = "models")]
mod commands;
#[cfg(feature = "models")]
mod corpus;
#[cfg(feature = "models")]
mod device;
#[cfg(feature = "models")]
mod evaluation;
#[cfg(feature = "models")]
mod files;
#[cfg(feature = "models")]
mod recipe;
mod score;
mod text_file;
#[cfg(feature = "models")]
mod train;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `eprintln!` that does not panic when standard error is closed.
macro_rules! say {
    ($($format:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($format)*);
    }};
}
#[cfg(feature = "models")]
use say;

/// Train, run and score translation models
#[derive(Parser)]
#[command(name = "bleuprint", version, args_conflicts_with_subcommands = true)]
#[cfg_attr(not(feature = "models"), command(arg_required_else_help = true))]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[cfg(feature = "models")]
    #[command(flatten)]
    train: commands::train::Args,
}

#[derive(Subcommand)]
enum Command {
    #[cfg(feature = "models")]
    #[command(flatten)]
    Models(commands::Command),
    /// Score translations with BLEU, chrF and TER, as sacreBLEU does
    Score(Box<score::Args>),
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(score::rewrite_arguments(std::env::args_os()));
    let outcome = match cli.command {
        Some(Command::Score(args)) => score::run(&args),
        #[cfg(feature = "models")]
        Some(Command::Models(command)) => command.run(),
        #[cfg(feature = "models")]
        None => commands::train::run(&cli.train),
        #[cfg(not(feature = "models"))]
        None => Err(anyhow::anyhow!("this build has only the command `score`")),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say!("error: {error:#}");
            score::exit_code(&error)
        }
    }
}

/// Whether the reader of our output has gone, as `head` does once it has enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref());
    causes.any(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe)
}
