//! The `bleuprint` command. It is a library so that the Python module can hold it, and has no stable API.

#[cfg(feature = "models")]
mod commands;
#[cfg(feature = "models")]
mod corpus;
#[cfg(feature = "models")]
mod device;
mod files;
mod memory;
#[cfg(feature = "models")]
mod models;
#[cfg(feature = "models")]
mod net;
#[cfg(feature = "models")]
mod recipe;
#[cfg(feature = "models")]
mod run;
mod score;
#[cfg(feature = "models")]
mod server;
mod signals;
mod terminal;
mod text_file;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, Parser, Subcommand};

pub use crate::memory::WatchedAllocator;
#[cfg(feature = "models")]
pub use crate::models::open_translator;
use crate::terminal::say;

/// Train, run and score translation models
#[derive(Parser)]
#[command(name = "bleuprint", version, args_conflicts_with_subcommands = true)]
#[cfg_attr(not(feature = "models"), command(arg_required_else_help = true))]
#[command(after_help = "Each command's --help ends with examples.")]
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
    Models(Box<commands::ModelCommand>),
    /// Score translations with BLEU, chrF and TER, as sacreBLEU does
    Score(Box<score::Args>),
    /// Print a script that makes a shell complete commands and flags
    #[command(after_help = "Examples:
  source <(bleuprint completions bash)
  bleuprint completions fish > ~/.config/fish/completions/bleuprint.fish")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the command, and ends the process. The first of `arguments` is the program's name.
pub fn main(arguments: Vec<OsString>) -> ! {
    // Without a desktop, Mesa's layer for choosing a GPU prints errors about Wayland, and wgpu
    // chooses for itself anyway.
    #[cfg(all(feature = "gpu", target_os = "linux"))]
    #[expect(unsafe_code, reason = "the layer can be turned off in no other way")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    let status = match run(parse(&arguments)) {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            say!("error: {error:#}");
            score::exit_code(&error)
        }
    };
    let _ = io::stdout().flush();
    signals::exit(status)
}

fn parse(arguments: &[OsString]) -> Cli {
    #[cfg(feature = "models")]
    if let Some(message) = arguments
        .get(1)
        .and_then(|it| mistyped_command(it.to_str()?))
    {
        say!("error: {message}");
        std::process::exit(2);
    }
    Cli::try_parse_from(score::rewrite_arguments(arguments.iter().cloned())).unwrap_or_else(
        |error| {
            // clap would repeat a bad argument as it is.
            let needs_escaping = |text: &str| terminal::escape(text) != text;
            let mut arguments = arguments.iter();
            if error.use_stderr() && arguments.any(|it| needs_escaping(&it.to_string_lossy())) {
                say!("{}", error.to_string().trim_end());
                std::process::exit(error.exit_code());
            }
            error.exit()
        },
    )
}

/// What to say of a first argument that is no command, nor the flag or recipe that starts training.
#[cfg(feature = "models")]
fn mistyped_command(word: &str) -> Option<String> {
    /// The Jaro similarity from which clap, too, suggests a name.
    const SIMILAR: f64 = 0.7;
    let cli = Cli::command();
    let is_file = word.contains(['.', '/', '\\']) || std::path::Path::new(word).is_file();
    if word.starts_with('-') || is_file || word == "help" || cli.find_subcommand(word).is_some() {
        return None;
    }
    let commands = cli.get_subcommands().filter(|it| !it.is_hide_set());
    let names = commands.map(|it| it.get_name()).chain(["--version"]);
    let similarity = |name: &str| strsim::jaro_winkler(word, name.trim_start_matches('-'));
    let nearest = names.max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    let advice = match nearest.filter(|name| similarity(name) > SIMILAR) {
        Some(name) => format!("Did you mean {name}?"),
        None => "bleuprint --help lists them.".to_owned(),
    };
    Some(format!("there is no command {word:?}. {advice}"))
}

fn run(cli: Cli) -> anyhow::Result<()> {
    signals::install()?;
    match cli.command {
        Some(Command::Score(args)) => score::run(&args),
        Some(Command::Completions { shell }) => {
            // The library would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bleuprint", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        #[cfg(feature = "models")]
        Some(Command::Models(command)) => command.run(),
        #[cfg(feature = "models")]
        None => commands::train::run(&cli.train),
        #[cfg(not(feature = "models"))]
        None => anyhow::bail!("this build has only the command `score`"),
    }
}

/// Whether the reader of our output has gone, as `head` does once it has enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref());
    causes.any(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe)
}
