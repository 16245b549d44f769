//! The systems and the references, read side by side in batches of bounded size.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use shared::metrics::test_set::{Order, TextRole};

use super::args::{Args, Like};
use super::batch::SegmentBatch;
use super::files::InputFiles;
use super::source::{LineLayout, TextSource};
use crate::terminal::say;
use crate::text_file::TextFile;

/// What the inputs are called.
pub struct Names {
    pub systems: Vec<String>,
    pub references: Vec<String>,
}

/// The references of `-t`, if there are any.
#[derive(Default)]
pub struct NamedReferences {
    pub name: String,
    pub texts: Vec<Vec<String>>,
    /// For each line, whether it is scored.
    pub kept: Vec<bool>,
}

pub struct Inputs {
    /// The systems, then the references.
    sources: Vec<TextSource>,
    /// Whether each of the next lines is scored. Past its end, all are.
    kept: std::vec::IntoIter<bool>,
}

impl Inputs {
    pub fn open(args: &Args, files: &InputFiles, named: NamedReferences) -> Result<(Self, Names)> {
        let one_text = match args.bleu.like {
            Like::MultiBleu => LineLayout::Verbatim,
            Like::Sacrebleu | Like::Nltk => LineLayout::Trimmed,
        };
        let mut order = Order::default();
        let mut open_all = |paths: &[_], layout, role| -> Result<Vec<TextSource>> {
            let open = |path: &PathBuf| {
                TextSource::open(
                    TextFile::open(path, args.encoding)?,
                    layout,
                    role,
                    &mut order,
                )
            };
            let sources = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
            Ok(sources.into_iter().flatten().collect())
        };
        let layout = match args.num_refs {
            1 => one_text,
            count => LineLayout::References(count.into()),
        };
        let mut references = open_all(&files.references, layout, TextRole::Reference)?;
        let texts = named.texts.into_iter();
        references.extend(texts.map(|lines| TextSource::of_lines(named.name.clone(), lines)));
        let mut systems = open_all(&files.systems, one_text, TextRole::System)?;
        if systems.is_empty() {
            if io::stdin().is_terminal() {
                say!("warning: reading the translations from the keyboard; -i FILE reads a file");
            }
            let is_sacrebleu = args.bleu.like == Like::Sacrebleu;
            let layout = if is_sacrebleu {
                LineLayout::Systems
            } else {
                one_text
            };
            systems = TextSource::open(
                TextFile::stdin(args.encoding),
                layout,
                TextRole::System,
                &mut order,
            )?;
        }
        let names = Names {
            systems: names(&systems),
            references: names(&references),
        };
        systems.extend(references);
        let inputs = Self {
            sources: systems,
            kept: named.kept.into_iter(),
        };
        Ok((inputs, names))
    }

    /// Refills `batch`, and returns whether more may follow. After an error, `batch` holds the
    /// segments before it.
    pub fn read(&mut self, batch: &mut SegmentBatch) -> Result<bool> {
        batch.truncate(0);
        while !batch.is_full() {
            let complete = batch.len();
            let outcome = self.read_segment(batch);
            if !matches!(outcome, Ok(true)) {
                batch.truncate(complete);
                return outcome;
            }
            if self.kept.next() == Some(false) {
                batch.truncate(complete);
            }
        }
        Ok(true)
    }

    fn read_segment(&mut self, batch: &mut SegmentBatch) -> Result<bool> {
        let mut ended = 0;
        for source in &mut self.sources {
            ended += usize::from(!source.read_into(batch)?);
        }
        if ended == 0 {
            return Ok(true);
        }
        if ended == self.sources.len() {
            let first = &self.sources[0];
            ensure!(
                first.lines > 0,
                "{} is empty: there is nothing to score",
                first.name
            );
            return Ok(false);
        }
        let mut counts = Vec::new();
        for source in &mut self.sources {
            while source.read_into(&mut SegmentBatch::default())? {}
            let name = &source.name;
            let lines = source.length();
            counts.push(match source.blank_lines.min(lines) {
                _ if source.has_lone_returns => format!(
                    "{name} has {lines} (a carriage return alone ends no line: save it with LF or CRLF)"
                ),
                0 => format!("{name} has {lines}"),
                blank => format!("{name} has {lines} ({blank} blank)"),
            });
        }
        bail!(
            "the inputs have different numbers of lines: {}",
            counts.join(", ")
        );
    }
}

fn names(sources: &[TextSource]) -> Vec<String> {
    let columns = sources.iter().flat_map(|source| {
        (1..=source.width).map(|column| match source.width {
            1 => source.name.clone(),
            _ => format!("{}, column {column}", source.name),
        })
    });
    columns.collect()
}
