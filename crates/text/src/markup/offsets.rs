//! Where a stretch of an edited text stood before the edits.

use std::ops::Range;

/// The replacements that made one text of another, in order.
#[derive(Default)]
pub struct OffsetMap(Vec<ReplacedRange>);

struct ReplacedRange {
    old: Range<usize>,
    new: Range<usize>,
}

impl OffsetMap {
    /// Records that the bytes `old` became the bytes `new`, after every earlier replacement.
    pub fn push(&mut self, old: Range<usize>, new: Range<usize>) {
        self.0.push(ReplacedRange { old, new });
    }

    /// The old bytes of a range of the new text, without what was removed at its two ends.
    pub fn old_range(&self, range: Range<usize>) -> Range<usize> {
        let last_before =
            |offset| self.0[..self.0.partition_point(|it| it.new.start < offset)].last();
        let start = match last_before(range.start + 1) {
            None => range.start,
            Some(it) if range.start < it.new.end => it.old.start,
            Some(it) => it.old.end + range.start - it.new.end,
        };
        let end = match last_before(range.end) {
            None => range.end,
            Some(it) => it.old.end + range.end.saturating_sub(it.new.end),
        };
        start..end.max(start)
    }
}
