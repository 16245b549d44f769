//! One input as a stream of lines, each holding one text or several.

use std::collections::VecDeque;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result};
use shared::metrics::is_space;
use shared::metrics::test_set::{self, Format, Order, TestSet, TextRole};

use super::batch::SegmentBatch;
use crate::text_file::TextFile;

/// How a line holds its texts.
#[derive(Clone, Copy, PartialEq)]
pub enum LineLayout {
    /// One text, without the white space at its end.
    Trimmed,
    /// One text, as it is.
    Verbatim,
    /// This many references. Tabs past the last separator belong to the last of them.
    References(usize),
    /// sacreBLEU's standard input: as many tab-separated systems as the first line has, and a
    /// lone carriage return ends a line too.
    Systems,
}

/// A line with the wrong number of tabs, for which sacreBLEU has an exit code of its own.
#[derive(Debug)]
pub struct WrongFieldCount(String);

impl fmt::Display for WrongFieldCount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongFieldCount {}

pub struct TextSource {
    pub name: String,
    /// How many texts each line holds.
    pub width: usize,
    /// How many lines have been handed out.
    pub lines: usize,
    /// How many of those were blank.
    pub blank_lines: usize,
    /// Whether one held a carriage return, which an editor shows as a line's end.
    pub has_lone_returns: bool,
    layout: LineLayout,
    /// Lines that come before the rest of `file`.
    queued: VecDeque<String>,
    file: Option<TextFile>,
}

impl TextSource {
    /// One source, or one for each text of this role in a test set of SGML or XML. The first test
    /// set opened sets `order`, which later ones are arranged in.
    pub fn open(
        mut file: TextFile,
        layout: LineLayout,
        role: TextRole,
        order: &mut Order,
    ) -> Result<Vec<Self>> {
        let name = file.name().to_owned();
        let start = read_start(&mut file)?;
        if start.is_empty() {
            // sacreBLEU takes empty standard input for one empty line.
            let queued = (layout == LineLayout::Systems).then(String::new);
            return Ok(vec![Self::new(name, layout, queued, None)]);
        }
        let mut text = start.join("\n") + "\n";
        if let Some(format) = Format::detect(&name, &text) {
            // The limit may fall inside a character, and the parser refuses what is past it.
            let mut rest = Vec::new();
            Read::take(file, test_set::MAX_BYTES as u64).read_to_end(&mut rest)?;
            text += &String::from_utf8_lossy(&rest);
            return Self::from_test_set(&name, &text, format, role, order)
                .with_context(|| format!("cannot read {name} as {format}"));
        }
        if layout != LineLayout::Systems {
            return Ok(vec![Self::new(name, layout, start, Some(file))]);
        }
        let lines = start.iter().flat_map(|line| line.split('\r'));
        let mut source = Self::new(name, layout, lines.map(String::from), Some(file));
        let first = source.queued[0].trim_end_matches(is_space);
        source.width = first.split('\t').count();
        Ok(vec![source])
    }

    fn new(
        name: String,
        layout: LineLayout,
        queued: impl IntoIterator<Item = String>,
        file: Option<TextFile>,
    ) -> Self {
        let width = if let LineLayout::References(count) = layout {
            count
        } else {
            1
        };
        Self {
            name,
            width,
            lines: 0,
            blank_lines: 0,
            has_lone_returns: false,
            layout,
            queued: queued.into_iter().collect(),
            file,
        }
    }

    pub fn of_lines(name: String, lines: Vec<String>) -> Self {
        Self::new(name, LineLayout::Verbatim, lines, None)
    }

    fn from_test_set(
        name: &str,
        text: &str,
        format: Format,
        role: TextRole,
        order: &mut Order,
    ) -> Result<Vec<Self>> {
        let texts = TestSet::parse(text, format)?.texts(role, order)?;
        let is_alone = texts.len() == 1;
        let sources = texts.into_iter().map(|text| {
            let name = match is_alone {
                true => name.to_owned(),
                false => format!("{name} ({})", text.name),
            };
            Self::of_lines(name, text.lines)
        });
        Ok(sources.collect())
    }

    /// How many lines the input really had, once all have been handed out.
    pub fn length(&self) -> usize {
        let is_empty_stdin = self.layout == LineLayout::Systems && self.file.is_none();
        if is_empty_stdin { 0 } else { self.lines }
    }

    /// Appends the next line's texts to `batch`, or returns `false` at the end.
    pub fn read_into(&mut self, batch: &mut SegmentBatch) -> Result<bool> {
        let queued = self.queued.pop_front();
        let line = match (&queued, &mut self.file) {
            (Some(line), _) => Some(line.as_str()),
            (None, Some(file)) => file.next_line()?,
            (None, None) => None,
        };
        let Some(mut line) = line else {
            return Ok(false);
        };
        self.lines += 1;
        if self.layout == LineLayout::Systems
            && let Some((first, others)) = line.split_once('\r')
        {
            self.queued.extend(others.split('\r').map(String::from));
            line = first;
        }

        let trimmed = line.trim_end_matches(is_space);
        self.blank_lines += usize::from(trimmed.is_empty());
        self.has_lone_returns |= trimmed.contains('\r');
        let before = batch.len();
        match self.layout {
            LineLayout::Verbatim => batch.push(line),
            LineLayout::Trimmed => batch.push(trimmed),
            LineLayout::References(count) => trimmed
                .splitn(count, '\t')
                .for_each(|text| batch.push(text)),
            LineLayout::Systems => {
                trimmed
                    .split('\t')
                    .for_each(|text| batch.push(text.trim_end_matches(is_space)));
            }
        }
        let found = batch.len() - before;
        if found != self.width {
            let reason = match self.layout {
                LineLayout::Systems => {
                    "as on line 1. Tabs on standard input separate systems; if this is one \
                     system, give its file with -i"
                }
                _ => "as -nr says",
            };
            let Self {
                name, lines, width, ..
            } = self;
            let message = format!(
                "{name}, line {lines}: the number of tab-separated fields is {found}, not {width} \
                 {reason}"
            );
            return Err(WrongFieldCount(message).into());
        }
        Ok(true)
    }
}

/// The first line, and if that may open a test set, enough more lines to tell.
fn read_start(file: &mut TextFile) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let mut bytes = 0;
    let mut is_markup = false;
    while bytes < test_set::START_BYTES
        && let Some(line) = file.next_line()?
    {
        lines.push(line.to_owned());
        bytes += line.len() + 1;
        is_markup |= line.trim_start().starts_with('<');
        if !is_markup && !line.trim().is_empty() {
            break;
        }
    }
    Ok(lines)
}
