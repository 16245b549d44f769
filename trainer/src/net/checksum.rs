//! The checksum that a file's publisher gives.

use std::fs::File;
use std::io::{self, Seek};

use sha2::Digest;

/// A hash in lower-case hexadecimal. Its length tells the function: MD5, SHA-1 or SHA-256.
#[derive(Clone)]
pub struct Checksum(String);

const MD5_DIGITS: usize = 32;
const SHA1_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

impl Checksum {
    pub fn parse(text: &str) -> Option<Self> {
        let is_hash = [MD5_DIGITS, SHA1_DIGITS, SHA256_DIGITS].contains(&text.len())
            && text.chars().all(|digit| digit.is_ascii_hexdigit());
        is_hash.then(|| Self(text.to_lowercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_md5(&self) -> bool {
        self.0.len() == MD5_DIGITS
    }

    pub fn is_sha256(&self) -> bool {
        self.0.len() == SHA256_DIGITS
    }

    pub fn matches(&self, file: &mut File) -> io::Result<bool> {
        Ok(match self.0.len() {
            MD5_DIGITS => digest::<md5::Md5>("", file)? == self.0,
            // The Hugging Face Hub gives Git's name for the file, which is a hash of its size too.
            SHA1_DIGITS => {
                let git_prefix = format!("blob {}\0", file.metadata()?.len());
                digest::<sha1::Sha1>(&git_prefix, file)? == self.0
                    || digest::<sha1::Sha1>("", file)? == self.0
            }
            _ => digest::<sha2::Sha256>("", file)? == self.0,
        })
    }
}

/// The hash of `prefix` followed by the whole file, in hexadecimal.
fn digest<Hash: Digest + io::Write>(prefix: &str, file: &mut File) -> io::Result<String> {
    let mut hash = Hash::new_with_prefix(prefix);
    file.rewind()?;
    io::copy(file, &mut hash)?;
    let bytes = hash.finalize();
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
