//! The flags: sacreBLEU's, and a few more.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, ValueEnum, value_parser};
use shared::metrics::{ChrfOptions, Resampling, Tokenizer};

use crate::text_file::Encoding;

/// sacreBLEU's flags of one dash and several letters, which clap would read as clusters.
const SINGLE_DASH: &[(&str, &str)] = &[
    ("-cc", "--chrf-char-order"),
    ("-ci", "--confidence"),
    ("-cin", "--confidence-n"),
    ("-cw", "--chrf-word-order"),
    ("-lc", "--lowercase"),
    ("-nc", "--no-color"),
    ("-nr", "--num-refs"),
    ("-ol", "--origlang"),
    ("-par", "--paired-ar"),
    ("-parn", "--paired-ar-n"),
    ("-pbs", "--paired-bs"),
    ("-pbsn", "--paired-bs-n"),
    ("-sh", "--short"),
    ("-sl", "--sentence-level"),
    ("-sv", "--smooth-value"),
    ("-tok", "--tokenize"),
];

/// Spells out sacreBLEU's single-dash flags, if the program's arguments are for `score`.
pub fn rewrite_arguments(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    if let [_, command, flags @ ..] = &mut arguments[..]
        && command == "score"
    {
        for argument in flags.iter_mut().take_while(|argument| *argument != "--") {
            let Some(text) = argument.to_str() else {
                continue;
            };
            let (flag, value) = text.split_at(text.find('=').unwrap_or(text.len()));
            if let Some((_, long)) = SINGLE_DASH.iter().find(|(short, _)| *short == flag) {
                *argument = format!("{long}{value}").into();
            }
        }
    }
    arguments
}

const EXAMPLES: &str = "\
Examples:
  bleuprint score ref.txt -i out.txt -m bleu chrf ter -f text
  bleuprint score -t wmt17 -l en-de -i out.txt
  bleuprint score ref.txt -i out.txt --explain
  bleuprint score ref.txt -i baseline.txt new.txt --paired-bs -f text
  bleuprint score ref.txt -i baseline.txt new.txt --explain
  bleuprint score ref.txt -i a.txt b.txt --given-scores COMET a.comet b.comet -f paper -o table.tex
  bleuprint score --like multi-bleu -lc ref.tok < out.tok";

#[derive(clap::Args)]
#[command(version, infer_long_args = true, args_override_self = true, after_help = EXAMPLES)]
#[command(override_usage = "bleuprint score <REF>... [-i <HYP>...] [OPTIONS]")]
pub struct Args {
    /// Reference files, or a folder of them. Give them before -i and -m
    #[arg(value_name = "REF")]
    pub references: Vec<PathBuf>,
    /// The translations, a file for each system [default: standard input]
    #[arg(short, long, value_name = "HYP", num_args = 1.., action = ArgAction::Set)]
    pub input: Vec<PathBuf>,
    /// [-nr] How many tab-separated references the one reference file holds
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub num_refs: u16,
    /// The encoding of files that have no byte-order mark
    #[arg(short, long, value_name = "NAME", default_value = "utf-8")]
    pub encoding: Encoding,
    /// Such as en-zh. Chinese as the target chooses the zh tokeniser
    #[arg(short, long, value_name = "PAIR")]
    pub language_pair: Option<String>,
    /// What to compute
    #[arg(short, long, value_name = "METRIC", default_value = "bleu")]
    #[arg(num_args = 1.., action = ArgAction::Set)]
    pub metrics: Vec<MetricName>,
    /// [-sl] Score each line by itself
    #[arg(long)]
    pub sentence_level: bool,
    /// Show how one system's BLEU comes about, or where the others differ from the first
    #[arg(long)]
    pub explain: bool,
    /// Add a metric from elsewhere: its name, and for each system a file with a score on each line. NAME:lower counts errors
    #[arg(long, value_names = ["NAME", "FILE"], num_args = 2..)]
    pub given_scores: Vec<OsString>,
    /// Do not check the text for likely mistakes
    #[arg(long)]
    pub force: bool,

    #[command(flatten, next_help_heading = "BLEU")]
    pub bleu: BleuArgs,
    #[command(flatten, next_help_heading = "BLEU --like nltk")]
    pub nltk: NltkArgs,
    #[command(flatten, next_help_heading = "chrF")]
    pub chrf: ChrfArgs,
    #[command(flatten, next_help_heading = "TER")]
    pub ter: TerArgs,
    #[command(flatten, next_help_heading = "Significance")]
    pub significance: SignificanceArgs,
    #[command(flatten, next_help_heading = "Output")]
    pub report: ReportArgs,
    #[command(flatten, next_help_heading = "Test sets")]
    pub test_sets: TestSetArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MetricName {
    Bleu,
    Chrf,
    Ter,
}

#[derive(clap::Args)]
pub struct BleuArgs {
    /// Whose BLEU to compute
    #[arg(long, value_name = "TOOL", default_value = "sacrebleu")]
    pub like: Like,
    /// [-tok] 13a, intl, zh, char or none [default: 13a]
    #[arg(long, value_name = "NAME", value_parser = parse_tokenizer)]
    pub tokenize: Option<Tokenizer>,
    /// [-lc] Ignore case in BLEU
    #[arg(long)]
    pub lowercase: bool,
    /// What an order without a match is worth [default: exp]
    #[arg(short, long, value_name = "METHOD")]
    pub smooth_method: Option<SmoothMethod>,
    /// [-sv] The constant of floor [default: 0.1] or add-k [default: 1]
    #[arg(long, value_name = "X")]
    pub smooth_value: Option<f64>,
    /// The longest n-gram [default: 4]
    #[arg(long, value_name = "N")]
    pub bleu_max_order: Option<usize>,
    /// Leave out orders that the text is too short for, as -sl does
    #[arg(long)]
    pub bleu_effective_order: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Like {
    Sacrebleu,
    MultiBleu,
    Nltk,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SmoothMethod {
    None,
    Floor,
    AddK,
    Exp,
}

fn parse_tokenizer(name: &str) -> Result<Tokenizer, String> {
    let missing = match name {
        "ja-mecab" | "ko-mecab" => "MeCab",
        "spm" | "flores101" | "flores200" | "spBLEU-1K" => "SentencePiece",
        _ => return name.parse().map_err(|error| format!("{error}")),
    };
    Err(format!(
        "Bleuprint has no {missing} tokeniser; tokenise both sides with {missing} and pass \
         -tok none, or use -tok char"
    ))
}

#[derive(clap::Args, Default, PartialEq)]
pub struct NltkArgs {
    /// A weight for each order, such as 0.5,0.5 [default: four of 0.25]
    #[arg(long, value_name = "LIST", value_delimiter = ',', action = ArgAction::Set)]
    pub nltk_weights: Option<Vec<f64>>,
    /// The number of the smoothing method, 0 to 7 [default: 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=7))]
    pub nltk_method: Option<u8>,
    /// The constant of method 1 [default: 0.1]
    #[arg(long, value_name = "X")]
    pub nltk_epsilon: Option<f64>,
    /// The constant of method 6 [default: 5]
    #[arg(long, value_name = "X")]
    pub nltk_alpha: Option<f64>,
    /// The constant of methods 4 and 7 [default: 5]
    #[arg(long, value_name = "X")]
    pub nltk_k: Option<f64>,
    /// Spread the default weights over fewer orders for fewer than four words
    #[arg(long)]
    pub nltk_auto_reweigh: bool,
}

#[derive(clap::Args)]
pub struct ChrfArgs {
    /// [-cc] The longest character n-gram
    #[arg(long, value_name = "N", default_value_t = ChrfOptions::default().char_order)]
    pub chrf_char_order: usize,
    /// [-cw] The longest word n-gram: 2 gives chrF++
    #[arg(long, value_name = "N", default_value_t = ChrfOptions::default().word_order)]
    pub chrf_word_order: usize,
    /// How many times as much recall matters as precision
    #[arg(long, value_name = "N", default_value_t = ChrfOptions::default().beta)]
    pub chrf_beta: u16,
    /// Count white space as characters
    #[arg(long)]
    pub chrf_whitespace: bool,
    /// Ignore case in chrF
    #[arg(long)]
    pub chrf_lowercase: bool,
    /// Average the F-scores of all orders, as NLTK and the original script do
    #[arg(long)]
    pub chrf_eps_smoothing: bool,
}

#[derive(clap::Args)]
pub struct TerArgs {
    /// Do not ignore case in TER
    #[arg(long)]
    pub ter_case_sensitive: bool,
    /// Split punctuation from words
    #[arg(long)]
    pub ter_normalized: bool,
    /// Remove punctuation
    #[arg(long)]
    pub ter_no_punct: bool,
    /// Extend the previous two to Chinese characters and Asian punctuation
    #[arg(long)]
    pub ter_asian_support: bool,
}

#[derive(clap::Args)]
pub struct SignificanceArgs {
    /// [-ci] Give one system's 95% confidence interval
    #[arg(long)]
    pub confidence: bool,
    /// [-cin] Its number of samples
    #[arg(long, value_name = "N", default_value_t = Resampling::BOOTSTRAP.samples)]
    pub confidence_n: usize,
    /// [-pbs] Test each system against the first, by the paired bootstrap
    #[arg(long)]
    pub paired_bs: bool,
    /// [-pbsn] Its number of samples
    #[arg(long, value_name = "N", default_value_t = Resampling::BOOTSTRAP.samples)]
    pub paired_bs_n: usize,
    /// [-par] Test each system against the first, by approximate randomisation
    #[arg(long, conflicts_with = "paired_bs")]
    pub paired_ar: bool,
    /// [-parn] Its number of trials
    #[arg(long, value_name = "N", default_value_t = Resampling::RANDOMIZATION.samples)]
    pub paired_ar_n: usize,
    /// Has no effect, since every core is used anyway
    #[arg(short = 'j', long, hide = true)]
    paired_jobs: Option<usize>,
}

impl SignificanceArgs {
    /// Whether the systems are tested against the first.
    pub fn is_paired(&self) -> bool {
        self.paired_bs || self.paired_ar
    }
}

#[derive(clap::Args)]
pub struct ReportArgs {
    /// The form of the report [default: json]
    #[arg(short, long)]
    pub format: Option<ReportFormat>,
    /// Print the number alone
    #[arg(short = 'b', long)]
    pub score_only: bool,
    /// How many decimals to print
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    pub width: u8,
    /// [-sh] Abbreviate the signature
    #[arg(long)]
    pub short: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// For local files, this only turns JSON into text
    #[arg(short, long, hide = true)]
    pub detail: bool,
    /// Has no effect, since no progress is reported
    #[arg(short, long, hide = true)]
    quiet: bool,
    /// Has no effect, since there is no colour
    #[arg(long, hide = true)]
    no_color: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReportFormat {
    Json,
    Text,
    /// sacreBLEU's LaTeX, with a legend in plain text
    Latex,
    /// LaTeX for \input: short names, the best in bold, and significance marked
    Paper,
    /// The table for a paper, as CSV
    Csv,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct TestSetArgs {
    /// Take the references from a named set such as wmt17, with -l. Commas join several
    #[arg(short, long, value_name = "NAME")]
    pub test_set: Option<String>,
    /// Name the test sets, those of a pair with -l, or the fields of one with -t
    #[arg(long)]
    pub list: bool,
    /// Print fields of the test set, such as src, ref, docid or all, with tabs between them
    #[arg(long, value_name = "FIELD", num_args = 1.., action = ArgAction::Set)]
    pub echo: Vec<String>,
    /// [-ol] Only the documents that were written in this language, or with non-CODE all others
    #[arg(long, value_name = "CODE")]
    pub origlang: Option<String>,
    /// Only the documents whose domain or tag has a match of this regular expression
    #[arg(long, value_name = "REGEX")]
    pub subset: Option<String>,
    /// Fetch a test set, and score nothing
    #[arg(long, value_name = "NAME")]
    pub download: Option<String>,
    /// Parsed only to be refused by name
    #[arg(long, hide = true, alias = "cite")]
    pub citation: bool,
}
