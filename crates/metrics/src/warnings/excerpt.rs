//! A few characters of the input, for a warning to quote.

use std::fmt;

use serde::{Deserialize, Serialize};

const CAPACITY: usize = 30;

/// The start of a piece of the input, of up to 30 bytes. It displays as that text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Excerpt {
    /// UTF-8, up to `length`. Held in place so that a [`Problem`](super::Problem) can be copied.
    bytes: [u8; CAPACITY],
    length: u8,
}

impl Excerpt {
    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length.into()]).expect("it was cut between characters")
    }
}

impl From<&str> for Excerpt {
    fn from(text: &str) -> Self {
        let length = text.floor_char_boundary(CAPACITY);
        let mut bytes = [0; CAPACITY];
        bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
        Self {
            bytes,
            length: length as u8,
        }
    }
}

impl From<String> for Excerpt {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Excerpt> for String {
    fn from(excerpt: Excerpt) -> Self {
        excerpt.as_str().to_owned()
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
