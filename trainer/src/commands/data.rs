//! The flags that say which text to read, for `train` and `inspect`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, value_parser};
use serde::Serialize;

use crate::corpus::{Columns, DropReason};
use crate::text_file::Encoding;

/// Serialised as a recipe's `[data]`.
#[derive(clap::Args, Serialize)]
pub struct DataFlags {
    /// multi30k, tatoeba, toy-ende or wmt14, downloaded once; or demo. Repeat it for several
    #[arg(long, value_name = "NAME")]
    pub corpus: Option<Vec<String>>,
    #[command(flatten)]
    pub train: Corpora,
    /// Validation pairs [default: the first named corpus's, or some held out]
    #[arg(long, value_name = "FILE", num_args = 1..=2, action = ArgAction::Set)]
    valid: Option<Vec<PathBuf>>,
    /// Pairs of general text, to check that fine-tuning has not made the model forget it
    #[arg(long, value_name = "FILE", num_args = 1..=2, action = ArgAction::Set)]
    valid_general: Option<Vec<PathBuf>>,
    /// Test pairs [default: the first named corpus's]
    #[arg(long, value_name = "FILE", num_args = 1..=2, action = ArgAction::Set)]
    test: Option<Vec<PathBuf>>,
    /// The source language [default: de; with --init, the corpus's or the model's]
    #[arg(long, value_name = "CODE")]
    pub from: Option<String>,
    /// The target language [default: en; with --init, the corpus's or the model's]
    #[arg(long, value_name = "CODE")]
    pub to: Option<String>,
    /// Both directions, in one model
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    both_ways: bool,
    /// The encoding of your files, such as gb18030 or cp1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The source's and the target's column in your tables and JSON files: headings, keys, or
    /// numbers from 1 [default: chosen by their headings and what they hold]
    #[arg(long, value_name = "A,B")]
    columns: Option<Columns>,
    /// Do not drop pairs for these reasons
    #[arg(long, value_name = "REASON", value_delimiter = ',')]
    keep: Option<Vec<DropReason>>,
}

/// The files after each `--train`, which clap's derive would run together.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Corpora(pub Option<Vec<Vec<PathBuf>>>);

impl FromArgMatches for Corpora {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.get_occurrences("train").map(|corpora| {
            corpora.map(|paths| paths.cloned().collect()).collect()
        })))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl clap::Args for Corpora {
    fn augment_args(command: Command) -> Command {
        let train = Arg::new("train")
            .long("train")
            .value_name("FILE")
            .num_args(1..=2);
        let help = "Your own pairs: source and target files, or one file with both (CSV, TSV, xlsx, JSON, TMX, XLIFF, PO). Repeat it for several corpora";
        command.arg(
            train
                .action(ArgAction::Append)
                .value_parser(value_parser!(PathBuf))
                .help(help),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
