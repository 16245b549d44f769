//! The metrics, through their public interface.

mod cases;
mod corpora;
mod properties;
mod significance;
mod warnings;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

/// The lines of a file in the folder of public data, or `None` after saying that it is skipped.
fn data(name: &str) -> Option<Vec<String>> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let path = env::var_os("BLEUPRINT_DATA")
        .map_or_else(beside, PathBuf::from)
        .join(name);
    if !path.exists() {
        // The test harness would hide an `eprintln!`.
        let test = thread::current().name().unwrap_or("a test").to_owned();
        let _ = writeln!(io::stderr(), "skipped {test}: BLEUPRINT_DATA has no {name}");
        return None;
    }
    Some(
        fs::read_to_string(path)
            .unwrap()
            .lines()
            .map(String::from)
            .collect(),
    )
}

/// Up to `longest` words from a vocabulary of `words`. A small one makes many repeats.
fn sentence(random: &mut fastrand::Rng, longest: usize, words: usize) -> String {
    let words = (0..random.usize(..=longest)).map(|_| format!("w{}", random.usize(..words)));
    words.collect::<Vec<_>>().join(" ")
}
