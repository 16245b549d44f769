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
mod memory;
#[cfg(feature = "models")]
mod recipe;
mod score;
mod sgml;
#[cfg(feature = "models")]
mod terminal;
mod text_file;
#[cfg(feature = "models")]
mod train;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    // Without a desktop, Mesa's layer for choosing a GPU prints errors about Wayland, and wgpu
    // chooses for itself anyway.
    #[cfg(all(feature = "gpu", target_os = "linux"))]
    #[expect(unsafe_code, reason = "the layer can be turned off in no other way")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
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
