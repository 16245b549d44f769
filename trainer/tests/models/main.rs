//! The commands that work with models, from a corpus to a translation.

#![cfg(feature = "models")]

mod behaviour;
mod compare;
mod corpus;
mod distill;
mod documents;
mod faithful;
mod fine_tune;
mod firefox;
mod first_contact;
mod hub;
mod import;
mod layouts;
#[cfg(unix)]
mod output;
mod preprocessing;
mod project;
mod quality;
mod released;
mod resume;
#[path = "../scratch/mod.rs"]
mod scratch;
mod serve;
#[path = "../scratch/server.rs"]
mod server;
mod site;
mod structure;
mod train;
mod translate;
mod warnings;

use std::path::PathBuf;

use scratch::Scratch;
use serde_json::Value;

const GERMAN: &str = "Der Hund sieht die Katze.\nHeute ruft ein Kind den alten Mann.\nDie Frau will das Pferd malen.\n";
const ENGLISH: &str = "The dog sees the cat.\nToday a child calls the old man.\nThe woman wants to paint the horse.\n";

/// A file or folder among these tests.
fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(name)
}

impl Scratch {
    /// With a copy of the files of the folder `from` in the folder `name`.
    fn with_copy(from: &std::path::Path, name: &str) -> Self {
        let scratch = Self::with_recipes();
        std::fs::create_dir_all(scratch.path(name)).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(entry.path(), scratch.path(name).join(entry.file_name())).unwrap();
        }
        scratch
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.succeeds(line).stdout.parse().unwrap()
    }
}

/// The standard error of `command`, which must fail cleanly once a shell has run `limit`.
#[cfg(unix)]
fn fails_within(limit: &str, command: &std::process::Command) -> String {
    let output = std::process::Command::new("sh")
        .args(["-c", &format!("{limit}; exec \"$0\" \"$@\"")])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap())
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    stderr
}
