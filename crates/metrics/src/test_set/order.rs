//! Matches the segments of several texts by their documents and ids.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Format, SegmentEntry, Stream, TestSetError, Text, TextRole};

/// What identifies a segment across files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SegmentKey {
    pub document: Arc<str>,
    pub id: String,
}

/// The segments that are wanted, in order. The first texts read set it, and later ones follow.
#[derive(Debug, Default)]
pub struct Order(pub(super) Vec<SegmentKey>);

impl Order {
    /// The lines of each stream. All have one role, and there is at least one.
    pub(super) fn arrange(
        &mut self,
        streams: &[&Stream],
        format: Format,
    ) -> Result<Vec<Text>, TestSetError> {
        // In WMT's XML, a second translator may have done only some of the documents.
        let allows_gaps = self.0.is_empty()
            && format == Format::Wmt
            && streams[0].label.role == TextRole::Reference;
        if allows_gaps {
            self.0 = translated_keys(streams);
        } else if self.0.is_empty() {
            self.0 = keys(streams[0]).cloned().collect();
        }
        let text = |stream: &&Stream| {
            Ok(Text {
                name: stream.label.name.clone(),
                language: stream.label.language.clone(),
                lines: self.lines(stream, format, allows_gaps)?,
            })
        };
        streams.iter().map(text).collect()
    }

    pub(super) fn lines(
        &self,
        stream: &Stream,
        format: Format,
        allows_gaps: bool,
    ) -> Result<Vec<String>, TestSetError> {
        let segments = &stream.segments;
        let in_file_order = || segments.iter().map(|seg| seg.text.clone()).collect();
        if keys(stream).eq(&self.0) {
            return Ok(in_file_order());
        }
        let mut by_key: FxHashMap<&SegmentKey, &str> = (segments.iter())
            .map(|segment| (&segment.key, segment.text.as_str()))
            .collect();
        // A file that names its documents in its own way can only be matched as plain lines are.
        if segments.len() == self.0.len() && !self.0.iter().any(|key| by_key.contains_key(key)) {
            return Ok(in_file_order());
        }

        let name = || match stream.label.name.as_str() {
            "" => "it".to_owned(),
            name => format!("{name:?}"),
        };
        let has_repeats = by_key.len() < segments.len();
        let line = |key: &SegmentKey| match by_key.remove(key) {
            Some(text) => Ok(text.to_owned()),
            None if allows_gaps => Ok(String::new()),
            None => Err(TestSetError::MissingSegment {
                text: name(),
                document: key.document.to_string(),
                id: key.id.clone(),
            }),
        };
        let lines = self.0.iter().map(line).collect::<Result<_, _>>()?;
        // WMT's XML also holds the segments that have no reference.
        if has_repeats || (format != Format::Wmt && !by_key.is_empty()) {
            return Err(TestSetError::SegmentCount {
                text: name(),
                found: segments.len(),
                expected: self.0.len(),
            });
        }
        Ok(lines)
    }
}

fn keys(stream: &Stream) -> impl Iterator<Item = &SegmentKey> {
    stream.segments.iter().map(|segment| &segment.key)
}

/// The segments that some reference translates, in the order of the file.
fn translated_keys(references: &[&Stream]) -> Vec<SegmentKey> {
    let mut segments: Vec<&SegmentEntry> =
        references.iter().flat_map(|text| &text.segments).collect();
    let mut unlisted: FxHashSet<&SegmentKey> = (segments.iter())
        .filter(|segment| !segment.text.is_empty())
        .map(|segment| &segment.key)
        .collect();
    segments.sort_unstable_by_key(|segment| segment.position);
    (segments.iter())
        .filter(|segment| unlisted.remove(&segment.key))
        .map(|segment| segment.key.clone())
        .collect()
}
