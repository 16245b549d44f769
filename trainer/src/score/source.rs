//! One input as a stream of lines, each holding one text or several.

use std::collections::VecDeque;
use std::fmt;

use anyhow::{Context, Result};
use shared::metrics::is_space;

use super::corpus::Batch;
use crate::sgml::{self, Key};
use crate::text_file::TextFile;

/// How a line holds its texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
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

pub struct Source {
    pub name: String,
    /// How many texts each line holds.
    pub width: usize,
    /// How many lines have been handed out.
    pub lines: usize,
    /// How many of those were blank.
    pub blank_lines: usize,
    /// Whether one held a carriage return, which an editor shows as a line's end.
    pub has_lone_returns: bool,
    layout: Layout,
    /// Lines that come before the rest of `file`.
    queued: VecDeque<String>,
    file: Option<TextFile>,
}

impl Source {
    /// One source, or one for each translation in an SGML file. The first SGML file opened sets
    /// `order`, which later ones are arranged in.
    pub fn open(mut file: TextFile, layout: Layout, order: &mut Vec<Key>) -> Result<Vec<Self>> {
        let name = file.name().to_owned();
        let Some(first) = file.next().transpose()? else {
            // sacreBLEU takes empty standard input for one empty line.
            let queued = (layout == Layout::Systems).then(String::new);
            return Ok(vec![Self::new(name, layout, queued, None)]);
        };
        if sgml::is_sgml(&name, &first) {
            let lines = std::iter::once(Ok(first)).chain(file);
            let text = lines.collect::<Result<Vec<_>>>()?.join("\n");
            return Self::from_sgml(&name, &text, order);
        }
        if layout != Layout::Systems {
            return Ok(vec![Self::new(name, layout, [first], Some(file))]);
        }
        let mut source = Self::new(
            name,
            layout,
            first.split('\r').map(String::from),
            Some(file),
        );
        source.width = source.queued[0]
            .trim_end_matches(is_space)
            .split('\t')
            .count();
        Ok(vec![source])
    }

    fn new(
        name: String,
        layout: Layout,
        queued: impl IntoIterator<Item = String>,
        file: Option<TextFile>,
    ) -> Self {
        let width = if let Layout::References(count) = layout {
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

    fn from_sgml(name: &str, text: &str, order: &mut Vec<Key>) -> Result<Vec<Self>> {
        let translations =
            sgml::parse(text).with_context(|| format!("cannot read {name} as SGML"))?;
        if order.is_empty() {
            order.extend(translations[0].segments.iter().map(|(key, _)| key.clone()));
        }
        let is_alone = translations.len() == 1;
        let sources = translations.into_iter().map(|translation| {
            let name = match is_alone {
                true => name.to_owned(),
                false => format!("{name} ({})", translation.system),
            };
            let texts = translation.arrange(order);
            let texts =
                texts.with_context(|| format!("{name} does not match the first SGML text"))?;
            Ok(Self::new(name, Layout::Verbatim, texts, None))
        });
        sources.collect()
    }

    /// How many lines the input really had, once all have been handed out.
    pub fn length(&self) -> usize {
        let is_empty_stdin = self.layout == Layout::Systems && self.file.is_none();
        if is_empty_stdin { 0 } else { self.lines }
    }

    /// Appends the next line's texts to `batch`, or returns `false` at the end.
    pub fn read_into(&mut self, batch: &mut Batch) -> Result<bool> {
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
        if self.layout == Layout::Systems
            && let Some((first, others)) = line.split_once('\r')
        {
            self.queued.extend(others.split('\r').map(String::from));
            line = first;
        }

        let trimmed = line.trim_end_matches(is_space);
        self.blank_lines += usize::from(trimmed.is_empty());
        self.has_lone_returns |= trimmed.contains('\r');
        let before = batch.texts();
        match self.layout {
            Layout::Verbatim => batch.push(line),
            Layout::Trimmed => batch.push(trimmed),
            Layout::References(count) => trimmed
                .splitn(count, '\t')
                .for_each(|text| batch.push(text)),
            Layout::Systems => {
                trimmed
                    .split('\t')
                    .for_each(|text| batch.push(text.trim_end_matches(is_space)));
            }
        }
        let found = batch.texts() - before;
        if found != self.width {
            let reason = match self.layout {
                Layout::Systems => {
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
