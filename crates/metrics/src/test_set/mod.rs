//! Test sets with markup: WMT's XML, NIST's mteval XML (also IWSLT's) and WMT's older SGML.
//!
//! One file may hold a source, several references and several systems, and files need not list
//! their documents in the same order. [`TestSet::texts`] turns them into parallel lines.

mod order;
mod sgml;
mod xml;

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Tokenizer;
pub use order::Order;
use order::SegmentKey;

/// How much of a file's start [`Format::detect`] wants to see.
pub const START_BYTES: usize = 4096;
/// The longest file, which is held in memory whole. A year of WMT's submissions is far smaller.
pub const MAX_BYTES: usize = 128 << 20;
/// The longest segment, the same as the longest line of plain text.
const MAX_SEGMENT_BYTES: usize = 1 << 20;
/// The longest name of a document or a system. Every segment is looked up by both.
const MAX_NAME_BYTES: usize = 1024;
/// The most sources, references and systems in one file.
const MAX_TEXTS: usize = 1000;
/// The attributes of a document that are kept.
const DOCUMENT_FACTS: [&str; 5] = ["id", "docid", "genre", "origlang", "domain"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// WMT until 2020: `<srcset>`, `<refset>` or `<tstset>`, with `&` and `<` unescaped.
    Sgml,
    /// NIST and IWSLT: the same sets as XML, inside `<mteval>`.
    Mteval,
    /// WMT since 2021: a `<dataset>` whose documents each hold `<src>`, `<ref>` and `<hyp>`.
    Wmt,
}

impl Format {
    /// The format of a file with this name and start, or `None` if it is not a test set.
    pub fn detect(name: &str, start: &str) -> Option<Self> {
        let name = name.strip_suffix(".gz").unwrap_or(name);
        let start = start.trim_start_matches('\u{feff}').trim_start();
        let root = xml::root_name(start).unwrap_or_default().to_lowercase();
        let is_set = TextRole::of_set(&root).is_some();
        if root == "dataset" {
            Some(Self::Wmt)
        } else if name.ends_with(".sgm") || name.ends_with(".sgml") {
            Some(Self::Sgml)
        } else if root == "mteval" || (is_set && start.starts_with("<?xml")) {
            Some(Self::Mteval)
        } else {
            is_set.then_some(Self::Sgml)
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Sgml => "SGML",
            Self::Mteval => "mteval XML",
            Self::Wmt => "WMT XML",
        })
    }
}

/// What a text is to the test set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextRole {
    Source,
    Reference,
    System,
}

impl TextRole {
    /// The role of the texts inside an SGML or mteval element with this name.
    fn of_set(element: &str) -> Option<Self> {
        [
            ("srcset", Self::Source),
            ("refset", Self::Reference),
            ("tstset", Self::System),
        ]
        .into_iter()
        .find_map(|(name, role)| element.eq_ignore_ascii_case(name).then_some(role))
    }
}

impl fmt::Display for TextRole {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Source => "source",
            Self::Reference => "reference",
            Self::System => "system output",
        })
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TestSetError {
    #[error("it is longer than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLong,
    #[error("a <seg> of {0:?} is longer than the limit of {mib} MiB", mib = MAX_SEGMENT_BYTES >> 20)]
    SegmentTooLong(String),
    #[error("a document or a system has a name longer than the limit of {MAX_NAME_BYTES} bytes")]
    NameTooLong,
    #[error("it has more than the limit of {MAX_TEXTS} references and systems")]
    TooManyTexts,
    #[error("the <seg> on line {0} is not closed")]
    UnclosedSegment(usize),
    #[error("line {line}: {reason}")]
    Malformed { line: usize, reason: String },
    #[error("it has no <seg>")]
    NoSegments,
    #[error("it holds no {0}")]
    NoText(TextRole),
    #[error("it holds a {0} in {1:?} and one in {2:?}: keep one language")]
    SeveralLanguages(TextRole, String, String),
    #[error("{text} lacks segment {id:?} of {document:?}")]
    MissingSegment {
        text: String,
        document: String,
        id: String,
    },
    #[error("{text} has {found} segments, not {expected}")]
    SegmentCount {
        text: String,
        found: usize,
        expected: usize,
    },
}

/// A source, a reference or a system's output, as a line for each segment.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// The translator or the system; empty if the file names none.
    pub name: String,
    /// The language as the file writes it: `de` in WMT's, `german` in IWSLT's.
    pub language: Option<String>,
    pub lines: Vec<String>,
}

/// What tells one text of a file from another.
#[derive(Clone, Debug, PartialEq)]
struct Label {
    role: TextRole,
    name: String,
    language: Option<String>,
}

impl Label {
    /// The label of segments that stand in no set.
    fn unnamed() -> Self {
        Self {
            role: TextRole::System,
            name: String::new(),
            language: None,
        }
    }
}

#[derive(Debug)]
struct SegmentEntry {
    key: SegmentKey,
    /// How many segments of any text come before it in the file.
    position: usize,
    text: String,
}

/// The segments of one text, in the order of the file.
#[derive(Debug)]
struct Stream {
    label: Label,
    segments: Vec<SegmentEntry>,
}

/// A parsed file.
#[derive(Debug)]
pub struct TestSet {
    format: Format,
    streams: Vec<Stream>,
    segments: usize,
    /// Each document's value for each of [`DOCUMENT_FACTS`].
    documents: FxHashMap<Arc<str>, [String; DOCUMENT_FACTS.len()]>,
}

impl TestSet {
    /// Reads a whole file. As in sacreBLEU, runs of white space become one space, SGML's entities
    /// are left for the tokeniser, and the test suites in WMT's XML are left out.
    pub fn parse(text: &str, format: Format) -> Result<Self, TestSetError> {
        if text.len() > MAX_BYTES {
            return Err(TestSetError::TooLong);
        }
        let mut set = Self {
            format,
            streams: Vec::new(),
            segments: 0,
            documents: FxHashMap::default(),
        };
        match format {
            Format::Sgml => sgml::read(text, &mut set)?,
            Format::Mteval | Format::Wmt => xml::read(text, &mut set)?,
        }
        match set.segments {
            0 => Err(TestSetError::NoSegments),
            _ => Ok(set),
        }
    }

    /// Decodes the five predefined entities in SGML. XML's were decoded as it was parsed.
    pub fn decode_entities(&mut self) {
        if self.format == Format::Sgml {
            for segment in self.streams.iter_mut().flat_map(|text| &mut text.segments) {
                segment.text = sgml::decode_entities(&segment.text);
            }
        }
    }

    /// Whether the file itself gives some text this role.
    pub fn has(&self, role: TextRole) -> bool {
        self.streams.iter().any(|stream| stream.label.role == role)
    }

    /// The texts with this role, at least one, in `order`. The first call sets `order`.
    ///
    /// An SGML or mteval file with one kind of set serves for any role, since the source of one
    /// direction is commonly the reference of the other.
    pub fn texts(&self, role: TextRole, order: &mut Order) -> Result<Vec<Text>, TestSetError> {
        let first_role = self.streams[0].label.role;
        let serves_any_role = self.format != Format::Wmt
            && (self.streams.iter()).all(|stream| stream.label.role == first_role);
        let has_role = |stream: &&Stream| serves_any_role || stream.label.role == role;
        let streams: Vec<&Stream> = self.streams.iter().filter(has_role).collect();
        if streams.is_empty() {
            return Err(TestSetError::NoText(role));
        }
        let mut languages = streams
            .iter()
            .filter_map(|text| text.label.language.as_ref());
        if self.format == Format::Wmt
            && let Some(first) = languages.next()
            && let Some(other) = languages.find(|&language| language != first)
        {
            return Err(TestSetError::SeveralLanguages(
                role,
                first.clone(),
                other.clone(),
            ));
        }
        order.arrange(&streams, self.format)
    }

    /// Every segment, whichever text it is of, as they stand in the file.
    pub fn in_file_order(&self) -> (Order, Vec<String>) {
        let mut segments = Vec::from_iter(self.streams.iter().flat_map(|it| &it.segments));
        segments.sort_unstable_by_key(|segment| segment.position);
        let (keys, lines) = segments
            .iter()
            .map(|it| (it.key.clone(), it.text.clone()))
            .unzip();
        (Order(keys), lines)
    }

    /// Each system's name, with its lines if it has all of `order`.
    pub fn systems(
        &self,
        order: &Order,
    ) -> impl Iterator<Item = (&str, Result<Vec<String>, TestSetError>)> {
        let systems = self
            .streams
            .iter()
            .filter(|it| it.label.role == TextRole::System);
        systems.map(|it| (&*it.label.name, order.lines(it, self.format, false)))
    }

    /// For each segment of `order`, an attribute of its document such as `origlang`, or nothing.
    pub fn facts(&self, attribute: &str, order: &Order) -> Vec<String> {
        let index = DOCUMENT_FACTS.iter().position(|&it| it == attribute);
        let fact = |key: &SegmentKey| Some(self.documents.get(&key.document)?[index?].clone());
        order
            .0
            .iter()
            .map(|key| fact(key).unwrap_or_default())
            .collect()
    }

    /// Notes what a document's tag says. `attribute` gives its value for a name.
    fn describe(&mut self, document: &Arc<str>, attribute: impl Fn(&str) -> String) {
        // Each segment may get a copy.
        let fact = |name| Some(attribute(name)).filter(|it| it.len() <= MAX_NAME_BYTES);
        let facts = DOCUMENT_FACTS.map(|name| fact(name).unwrap_or_default());
        self.documents.insert(document.clone(), facts);
    }

    /// Adds a segment to the text with this label.
    fn push(
        &mut self,
        label: &Label,
        document: &Arc<str>,
        id: &str,
        text: &str,
    ) -> Result<(), TestSetError> {
        let language = label.language.as_deref().unwrap_or_default();
        if document.len().max(label.name.len()).max(language.len()) > MAX_NAME_BYTES {
            return Err(TestSetError::NameTooLong);
        }
        if text.len() > MAX_SEGMENT_BYTES {
            return Err(TestSetError::SegmentTooLong(document.to_string()));
        }
        let known = (self.streams.iter()).rposition(|stream| stream.label == *label);
        let index = known.unwrap_or(self.streams.len());
        if index == MAX_TEXTS {
            return Err(TestSetError::TooManyTexts);
        }
        if known.is_none() {
            self.streams.push(Stream {
                label: label.clone(),
                segments: Vec::new(),
            });
        }
        self.streams[index].segments.push(SegmentEntry {
            key: SegmentKey {
                document: document.clone(),
                id: id.to_owned(),
            },
            position: self.segments,
            text: Tokenizer::None.tokenize(text).join(" "),
        });
        self.segments += 1;
        Ok(())
    }
}

/// The line of `text`, counting from 1, that holds the byte at `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    1 + (text.bytes().take(offset))
        .filter(|&byte| byte == b'\n')
        .count()
}
