//! The systems and the references, read side by side in batches of bounded size.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};

use super::args::{Args, Like};
use super::files::Files;
use super::source::{Layout, Source};
use crate::text_file::TextFile;

const BATCH_TEXTS: usize = 4096;
const BATCH_BYTES: usize = 1 << 20;

/// Consecutive segments, in one allocation.
#[derive(Default)]
pub struct Batch {
    text: String,
    /// Where each text ends: for each segment, every system's and then every reference.
    ends: Vec<usize>,
}

impl Batch {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    /// How many texts it holds.
    pub fn texts(&self) -> usize {
        self.ends.len()
    }

    /// The texts, which [`Names::segments`] groups.
    pub fn split(&self) -> Vec<&str> {
        let mut start = 0;
        let text = |&end| &self.text[std::mem::replace(&mut start, end)..end];
        self.ends.iter().map(text).collect()
    }
}

/// One line of every input.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub systems: &'a [&'a str],
    pub references: &'a [&'a str],
}

/// What the inputs are called.
#[derive(Clone)]
pub struct Names {
    pub systems: Vec<String>,
    pub references: Vec<String>,
}

impl Names {
    /// Groups the texts of a batch.
    pub fn segments<'a>(&self, texts: &'a [&'a str]) -> Vec<Segment<'a>> {
        let rows = texts.chunks_exact(self.systems.len() + self.references.len());
        let rows = rows.map(|row| row.split_at(self.systems.len()));
        rows.map(|(systems, references)| Segment {
            systems,
            references,
        })
        .collect()
    }
}

pub struct Corpus {
    /// The systems, then the references.
    sources: Vec<Source>,
}

impl Corpus {
    pub fn open(args: &Args, files: &Files) -> Result<(Self, Names)> {
        let one_text = match args.bleu.like {
            Like::MultiBleu => Layout::Verbatim,
            Like::Sacrebleu | Like::Nltk => Layout::Trimmed,
        };
        let mut order = Vec::new();
        let mut open_all = |paths: &[_], layout| -> Result<Vec<Source>> {
            let open = |path: &std::path::PathBuf| {
                Source::open(TextFile::open(path, args.encoding)?, layout, &mut order)
            };
            let sources = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
            Ok(sources.into_iter().flatten().collect())
        };
        let references = match args.num_refs {
            1 => open_all(&files.references, one_text)?,
            count => open_all(&files.references, Layout::References(count.into()))?,
        };
        let mut systems = open_all(&files.systems, one_text)?;
        if systems.is_empty() {
            if io::stdin().is_terminal() {
                super::warn("reading the translations from the keyboard; -i FILE reads a file");
            }
            let is_sacrebleu = args.bleu.like == Like::Sacrebleu;
            let layout = if is_sacrebleu {
                Layout::Systems
            } else {
                one_text
            };
            systems = Source::open(TextFile::stdin(args.encoding), layout, &mut order)?;
        }
        let names = Names {
            systems: names(&systems),
            references: names(&references),
        };
        systems.extend(references);
        Ok((Self { sources: systems }, names))
    }

    /// Refills `batch`, and returns whether more may follow. After an error, `batch` holds the
    /// segments before it.
    pub fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.text.clear();
        batch.ends.clear();
        while batch.texts() < BATCH_TEXTS && batch.text.len() < BATCH_BYTES {
            let complete = batch.texts();
            let outcome = self.read_segment(batch);
            if !matches!(outcome, Ok(true)) {
                batch.ends.truncate(complete);
                return outcome;
            }
        }
        Ok(true)
    }

    fn read_segment(&mut self, batch: &mut Batch) -> Result<bool> {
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
            while source.read_into(&mut Batch::default())? {}
            let (name, lines) = (&source.name, source.length());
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

fn names(sources: &[Source]) -> Vec<String> {
    let columns = sources.iter().flat_map(|source| {
        (1..=source.width).map(|column| match source.width {
            1 => source.name.clone(),
            _ => format!("{}, column {column}", source.name),
        })
    });
    columns.collect()
}
