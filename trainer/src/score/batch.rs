//! Consecutive segments of every input, in one allocation.

const MAX_TEXTS: usize = 4096;
const MAX_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct SegmentBatch {
    text: String,
    /// Where each text ends: for each segment, every system's and then every reference's.
    ends: Vec<usize>,
}

impl SegmentBatch {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    /// How many texts it holds.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MAX_TEXTS || self.text.len() >= MAX_BYTES
    }

    /// Keeps the first `texts` texts.
    pub fn truncate(&mut self, texts: usize) {
        self.ends.truncate(texts);
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
    }

    pub fn texts(&self) -> Vec<&str> {
        let mut start = 0;
        let text = |&end| &self.text[std::mem::replace(&mut start, end)..end];
        self.ends.iter().map(text).collect()
    }
}
