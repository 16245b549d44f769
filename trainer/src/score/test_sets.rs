//! `-t` and the other flags for named test sets.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::args::Args;
use super::inputs::NamedReferences;
use crate::corpus::test_sets::{DocumentFilter, Listing, NamedSet, TestSetCache};
use crate::terminal::{print, write_line};

/// Carries out `--download`, `--list` or `--echo`, and tells whether one was given.
pub fn run_instead_of_scoring(args: &Args) -> Result<bool> {
    let flags = &args.test_sets;
    if let Some(name) = &flags.download {
        for pair in pairs(args, name)? {
            NamedSet::open(name, pair, &TestSetCache::from_environment())?;
        }
    } else if flags.list {
        list(args)?;
    } else if !flags.echo.is_empty() {
        echo(args)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// The pair of `-l`, or else all that the set has.
fn pairs<'a>(args: &'a Args, name: &str) -> Result<Vec<&'a str>> {
    Ok(match &args.language_pair {
        Some(pair) => vec![pair],
        None => Listing::find(name)?.pairs.into_keys().collect(),
    })
}

fn list(args: &Args) -> Result<()> {
    if let Some(name) = &args.test_sets.test_set {
        for pair in pairs(args, name)? {
            let set = NamedSet::open(name, pair, &TestSetCache::from_environment())?;
            print(format!("{pair}: {}", set.field_names().join(", ")))?;
        }
        return Ok(());
    }
    for set in Listing::all() {
        let wanted = args.language_pair.as_deref();
        if wanted.is_none_or(|pair| set.pairs.contains_key(pair)) {
            print(format!("{:<30}: {}", set.name, set.pair_names()))?;
        }
    }
    Ok(())
}

fn echo(args: &Args) -> Result<()> {
    let asked = &args.test_sets.echo;
    let mut out = BufWriter::new(io::stdout().lock());
    for (set, kept) in open(args)? {
        let names = match asked == &["all"] {
            true => set.field_names(),
            false => asked.iter().map(String::as_str).collect(),
        };
        let fields = names
            .iter()
            .map(|name| set.field(name))
            .collect::<Result<Vec<_>>>()?;
        for index in (0..kept.len()).filter(|&index| kept[index]) {
            write_line(
                &mut out,
                Vec::from_iter(fields.iter().map(|it| &*it[index])).join("\t"),
            )?;
        }
    }
    Ok(out.flush()?)
}

/// Each set of `-t`, with the segments that are selected.
fn open(args: &Args) -> Result<Vec<(NamedSet, Vec<bool>)>> {
    let flags = &args.test_sets;
    let names = flags.test_set.as_ref().context("name a test set with -t")?;
    let Some(pair) = &args.language_pair else {
        let first = Listing::find(names.split(',').next().unwrap_or_default())?;
        anyhow::bail!(
            "-t needs a pair with -l. {} has: {}",
            first.name,
            first.pair_names()
        );
    };
    let subset = flags
        .subset
        .as_deref()
        .map(|it| Regex::new(it.trim_start_matches("country:")));
    let selection = DocumentFilter {
        origlang: flags.origlang.clone(),
        subset: subset
            .transpose()
            .context("--subset is not a regular expression")?,
    };
    let open = |name| {
        let set = NamedSet::open(name, pair, &TestSetCache::from_environment())?;
        let kept = set.select(&selection)?;
        Ok((set, kept))
    };
    names.split(',').map(open).collect()
}

/// The references of the sets of `-t`, one after another.
pub fn references(args: &Args) -> Result<NamedReferences> {
    if let Some(output) = &args.report.output {
        ensure!(
            !TestSetCache::from_environment().holds(output),
            "-o would overwrite {}, which is among the test sets",
            output.display()
        );
    }
    let mut joined = NamedReferences {
        name: args.test_sets.test_set.clone().unwrap_or_default(),
        texts: Vec::new(),
        kept: Vec::new(),
    };
    for (index, (set, kept)) in open(args)?.into_iter().enumerate() {
        let references = set.references()?;
        if index == 0 {
            joined.texts.resize(references.len(), Vec::new());
        }
        ensure!(
            references.len() == joined.texts.len(),
            "the sets of -t differ in their number of references"
        );
        for (text, lines) in joined.texts.iter_mut().zip(references) {
            text.extend_from_slice(lines);
        }
        joined.kept.extend(kept);
    }
    ensure!(
        joined.kept.contains(&true),
        "no segment of {} has that --origlang and --subset",
        joined.name
    );
    Ok(joined)
}
