//! `bleuprint models`

use std::path::Path;

use anyhow::Result;
use shared::translator::Direction;
use text::language::LanguageTag;

use crate::models::{self, firefox, hub};
use crate::terminal::print;

/// The published T5 models that translate, and what they translate into from English.
const T5_MODELS: [&str; 2] = ["google-t5/t5-small", "google-t5/t5-base"];
const T5_TARGETS: [&str; 3] = ["de", "fr", "ro"];

#[derive(clap::Args)]
pub struct Args {
    /// Also list what can be downloaded to translate from this language
    #[arg(long, value_name = "CODE")]
    from: Option<String>,
    /// Also list what can be downloaded to translate into this language
    #[arg(long, value_name = "CODE")]
    to: Option<String>,
}

/// The flags that name a model, and what it translates.
type ModelLine = [String; 2];

pub fn run(args: &Args) -> Result<()> {
    let beside = models::BESIDE.into_iter();
    let shipped = [models::DEFAULT]
        .into_iter()
        .chain(beside.filter(|name| models::find_shipped(name).is_ok()));
    let describe = |name: &str| {
        let directions = models::open(Path::new(name))?.header.directions;
        Ok([name.to_owned(), Direction::list(&directions)])
    };
    print_list(
        "Built in",
        &shipped.map(describe).collect::<Result<Vec<_>>>()?,
    )?;

    let downloaded = firefox::downloaded().into_iter().chain(hub::downloaded());
    print_list(
        "Downloaded",
        &Vec::from_iter(downloaded.map(|name| [name, String::new()])),
    )?;

    if args.from.is_none() && args.to.is_none() {
        print("To see what can be downloaded for a language, give --from or --to.")?;
    } else {
        print_list("To download", &args.published())?;
    }
    Ok(print(
        "Give a name to --model. A published model is downloaded when it is first used.",
    )?)
}

impl Args {
    fn published(&self) -> Vec<ModelLine> {
        let [from, to] = [self.from.as_deref(), self.to.as_deref()];
        let mut offered = firefox::offered().unwrap_or_else(|error| {
            crate::say!("warning: Firefox's models are not listed: {error:#}");
            Vec::new()
        });
        for name in T5_MODELS {
            offered.extend(T5_TARGETS.map(|to| (name.to_owned(), Direction::new("en", to, 0))));
        }
        let between = |from, to| {
            offered.iter().filter(move |(_, direction)| {
                Direction::find(std::slice::from_ref(direction), from, to).is_some()
            })
        };
        let mut rows =
            Vec::from_iter(between(from, to).map(|(name, it)| [name.clone(), it.to_string()]));
        if let (true, Some(source), Some(target)) = (rows.is_empty(), from, to)
            && let Some(((first, _), (second, _))) = between(from, Some("en"))
                .zip(between(Some("en"), to))
                .next()
        {
            rows.push([
                format!("{first} --then {second}"),
                format!("{source}→en→{target}"),
            ]);
        }
        // The Hub has no list of OPUS-MT's pairs short of a search, but their names follow a pattern.
        let [source, target] =
            [from, to].map(|it| LanguageTag::new(it.unwrap_or("en")).code().to_owned());
        if source != target {
            rows.push([
                format!("Helsinki-NLP/opus-mt-{source}-{target}"),
                format!("{source}→{target}, if OPUS-MT has that pair"),
            ]);
        }
        rows
    }
}

fn print_list(title: &str, rows: &[ModelLine]) -> Result<()> {
    print(format_args!(
        "{title}:{}",
        if rows.is_empty() { " none" } else { "" }
    ))?;
    let width = rows.iter().map(|[name, _]| name.len()).max().unwrap_or(0);
    for [name, directions] in rows {
        print(format!("  {name:width$}  {directions}").trim_end())?;
    }
    Ok(print("")?)
}
