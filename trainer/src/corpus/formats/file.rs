//! A file of a corpus, which is read more than once.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::text_file::{Encoding, TextFile, extension, open_bytes};

/// The largest file of a format that is parsed whole, in bytes of UTF-8.
pub const MAX_WHOLE_BYTES: usize = 256 << 20;
/// A format is recognised from this many bytes at the start.
const START_BYTES: u64 = 8 << 10;

#[derive(Clone)]
pub struct CorpusFile {
    pub path: PathBuf,
    encoding: Encoding,
}

impl CorpusFile {
    pub fn new(path: &Path, encoding: Encoding) -> Result<Self> {
        let name = path.display();
        let metadata = (path.metadata()).with_context(|| format!("cannot open {name}"))?;
        ensure!(
            metadata.is_file(),
            "{name} is a folder or a pipe, where a corpus must be a file"
        );
        Ok(Self {
            path: path.to_owned(),
            encoding,
        })
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// What follows the last dot of its name, in lower case and without `.gz`.
    pub fn extension(&self) -> String {
        extension(&self.path)
    }

    pub fn open(&self) -> Result<TextFile> {
        Ok(TextFile::open(&self.path, self.encoding)?.refuse_misread_text())
    }

    /// The file's first bytes, decompressed but not decoded.
    pub fn first_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let outcome = open_bytes(&self.path)?
            .take(START_BYTES)
            .read_to_end(&mut bytes);
        outcome.with_context(|| format!("cannot read {}", self.name()))?;
        Ok(bytes)
    }

    /// The start of its text, from the first character that is not white space.
    pub fn start(&self) -> Result<String> {
        let mut bytes = Vec::new();
        Read::take(self.open()?, START_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).trim_start().to_owned())
    }

    /// All of its text.
    pub fn whole(&self) -> Result<String> {
        let mut bytes = Vec::new();
        let limit = MAX_WHOLE_BYTES as u64;
        Read::take(self.open()?, limit + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() <= MAX_WHOLE_BYTES,
            "{} is past the limit of {} MiB for a format that is read whole: split it, or convert it to TSV or JSON Lines",
            self.name(),
            MAX_WHOLE_BYTES >> 20
        );
        Ok(String::from_utf8(bytes)?)
    }
}
