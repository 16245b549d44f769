//! Which format a file is in, from its first bytes and its name. A format that is known and not read
//! is refused by its name, so that it is never taken for plain text.

use std::fmt;

use anyhow::{Result, bail};
use quick_xml::events::Event;
use shared::metrics::test_set;
use text::file_kind::{Family, FileKind};

use super::CorpusFile;

#[derive(Clone, Copy, PartialEq)]
pub enum CorpusFormat {
    /// Plain lines, or a table of them.
    Text,
    Json,
    Workbook,
    Tmx,
    Xliff,
    Po,
    TestSet(test_set::Format),
}

const EXPORT: &str = "export its pairs as TSV, CSV or JSON Lines";
const SUBTITLES: &str = "the cues of two languages seldom match, so align their sentences first";

/// Refuses the file called `name` if it is of a kind that no corpus is read from.
fn ensure_readable(name: &str, kind: Option<&FileKind>) -> Result<()> {
    let Some(kind) = kind else { return Ok(()) };
    let remedy = match kind.family {
        Family::Corpus => return Ok(()),
        Family::Wrapper(advice) => advice,
        Family::Prose => {
            "a corpus needs its sentences paired, so align it with its translation, or copy its table into a spreadsheet"
        }
        Family::Subtitles => SUBTITLES,
        Family::Strings => "export its pairs as TMX, XLIFF or CSV with the tool that wrote it",
        Family::Data => EXPORT,
        Family::Other => "a corpus is sentences and their translations",
    };
    bail!("{name} is {}: {remedy}", kind.name)
}

impl CorpusFormat {
    pub fn of(file: &CorpusFile) -> Result<Self> {
        let name = file.name();
        let extension = file.extension();
        let is_called = |extensions: &str| is_among(&extension, extensions);
        let bytes = file.first_bytes()?;
        // Some programs export HTML or plain text under a workbook's name.
        let is_container =
            bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0");
        if is_container && is_called("xlsx xlsm xlsb xls ods") {
            return Ok(Self::Workbook);
        }
        ensure_readable(&name, FileKind::of(&extension, &bytes))?;

        let start = file.start()?;
        if has_cues(&start) {
            bail!("{name} is a subtitle file (SRT or WebVTT): {SUBTITLES}");
        }
        let root = xml_root(&start).unwrap_or_default().to_lowercase();
        let is_declared = start.starts_with("<?xml") || start.starts_with("<!DOCTYPE");
        ensure_readable(
            &name,
            FileKind::of_root(&root).filter(|_| is_declared || root.len() > 2),
        )?;
        Ok(match test_set::Format::detect(&name, &start) {
            Some(format) => Self::TestSet(format),
            None if root == "xliff" => Self::Xliff,
            None if root == "tmx" || is_called("tmx") => Self::Tmx,
            None if is_declared || (is_called("xml") && !root.is_empty()) => bail!(
                "{name} is XML with the root <{root}>, which is not TMX, XLIFF or a test set of WMT or IWSLT: {EXPORT}"
            ),
            None if is_called("po pot") || is_po(&start) => Self::Po,
            None if is_called("json jsonl ndjson") || is_json(&start) => Self::Json,
            None => Self::Text,
        })
    }
}

impl fmt::Display for CorpusFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "a table",
            Self::Json => "JSON",
            Self::Workbook => "a workbook",
            Self::Tmx => "TMX",
            Self::Xliff => "XLIFF",
            Self::Po => "PO",
            Self::TestSet(format) => return format.fmt(f),
        })
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// The name of the first element, if nothing but a prologue precedes it.
fn xml_root(start: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(start);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                return Some(tag.local_name().into_inner().into());
            }
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof | Event::End(_) => return None,
            _ => {}
        }
    }
}

/// Whether the text starts with WebVTT's signature, or has a cue's times among its first lines.
fn has_cues(start: &str) -> bool {
    let is_time = |text: &str| {
        text.contains(':')
            && text
                .trim()
                .chars()
                .all(|it| it.is_ascii_digit() || ":,.".contains(it))
    };
    let is_cue = |line: &str| {
        (line.split_once(" --> "))
            .is_some_and(|(from, rest)| is_time(from) && !rest.contains(['\t', ';', '"']))
    };
    start.starts_with("WEBVTT") || start.lines().take(3).any(is_cue)
}

fn is_po(start: &str) -> bool {
    let mut lines = start
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    lines
        .next()
        .is_some_and(|line| line.starts_with("msgid \"") || line.starts_with("msgctxt \""))
}

/// Whether the text opens an object with a key, or an array of objects, arrays or several strings.
fn is_json(start: &str) -> bool {
    let opening = String::from_iter(start.chars().filter(|it| !it.is_whitespace()).take(3));
    let first_line = start.lines().next().unwrap_or_default();
    ["{\"", "[{\"", "[[\""]
        .iter()
        .any(|it| opening.starts_with(it))
        || serde_json::from_str::<Vec<String>>(first_line).is_ok_and(|row| row.len() > 1)
}
