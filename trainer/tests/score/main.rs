//! `bleuprint score`, run as a process in a scratch folder.

mod explain;
mod input;
mod output;
mod refusals;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const REFERENCE: &str = "\
The old man sold his red boat.
It rained in Köln all day, so we stayed in.
Nobody knew the answer.
";
const OUTPUT: &str = "\
The old man has sold his boat.
It rained all day in Köln, so we stayed in.
No one knew the answer.
";
const OTHER: &str = "\
The old man sold his red ship.
It was raining in Köln and we stayed at home.
Nobody knew an answer.
";

/// A folder that starts with the files `ref`, `out` and `other`.
struct Scratch(TempDir);

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Scratch {
    fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch
            .write("ref", REFERENCE)
            .write("out", OUTPUT)
            .write("other", OTHER);
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// Takes a line as a shell would: `[NAME=VALUE] ARGUMENTS [< FILE]`.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bleuprint"));
        command.arg("score").current_dir(self.0.path());
        command
            .env_remove("SACREBLEU_FORMAT")
            .env_remove("SACREBLEU_SEED");
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                Some((name, value)) if name.starts_with("SACREBLEU") => command.env(name, value),
                _ if word == "<" => {
                    command.stdin(File::open(self.path(words.next().unwrap())).unwrap())
                }
                _ => command.arg(word),
            };
        }
        command
    }

    fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The output of a run that must succeed without a warning.
    fn score(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!((run.code, &*run.stderr), (Some(0), ""), "{line}");
        run.stdout
    }

    /// Checks that a run fails with this code and message, and prints no result.
    fn refuses(&self, line: &str, code: i32, message: &str) {
        let run = self.run(line);
        assert_eq!(
            (run.code, &*run.stdout),
            (Some(code), ""),
            "{line}: {}",
            run.stderr
        );
        assert!(run.stderr.contains(message), "{line}: {}", run.stderr);
    }
}
