//! A file of a named corpus, where its publisher keeps it.

use std::path::Path;

use anyhow::Result;

use crate::net::{Checksum, Client, Expected, READ_TIMEOUT};

#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// The file's SHA-256 in hexadecimal, or its MD5 where only that is published.
    pub checksum: Option<&'static str>,
}

impl Remote {
    /// Saves the file as `path`, only if it arrives whole.
    pub fn download(&self, path: &Path) -> Result<()> {
        let parse = |text| Checksum::parse(text).expect("a corpus's checksum is well formed");
        let expected = Expected {
            size: None,
            checksum: self.checksum.map(parse),
        };
        Client::new(READ_TIMEOUT, None).download(&self.url, &expected, path)
    }
}
