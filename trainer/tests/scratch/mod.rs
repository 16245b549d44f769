//! The real binary, run in a scratch folder with no network and no corpus.

#![allow(dead_code, reason = "each test binary uses its own share of these")]

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// A file or folder of the public data, for a test that is marked `#[ignore = "needs public data"]`.
/// `scripts/test` runs those when it has the data.
#[track_caller]
pub fn public_data(name: &str) -> PathBuf {
    let folder = std::env::var_os("BLEUPRINT_DATA").expect("BLEUPRINT_DATA names the public data");
    let path = PathBuf::from(folder).join(name);
    path.canonicalize()
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub struct Scratch {
    folder: TempDir,
    /// What every command line starts with.
    prefix: &'static [&'static str],
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn with_prefix(prefix: &'static [&'static str]) -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            prefix,
        }
    }

    /// A folder with the recipes `transformer.toml` and `gru.toml`, which learn in seconds.
    pub fn with_recipes() -> Self {
        let scratch = Self::with_prefix(&[]);
        scratch
            .write(
                "transformer.toml",
                include_str!("../recipes/micro-transformer.toml"),
            )
            .write("gru.toml", include_str!("../recipes/micro-gru.toml"));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.read(name)).into_owned()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names = Vec::from_iter(names);
        names.sort();
        names
    }

    /// The lines of a run's `metrics.jsonl`.
    pub fn metrics(&self, run: &str) -> Vec<serde_json::Value> {
        let text = self.text(&format!("{run}/metrics.jsonl"));
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// Every parameter of a run's best model, end to end.
    #[cfg(feature = "models")]
    pub fn weights(&self, run: &str) -> Vec<f32> {
        let bytes = self.read(&format!("{run}/model.safetensors"));
        let file = shared::model_file::ModelFile::from_bytes(&bytes).unwrap();
        let parameters = file.trainable_parameters(&burn::tensor::Device::flex());
        let parameters = parameters.unwrap().0.into_iter();
        parameters
            .flat_map(|parameter| parameter.values.try_into_vec_as::<f32>().unwrap())
            .collect()
    }

    /// Takes a line as a shell would: `[NAME=VALUE] ARGUMENTS [< FILE]`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bleuprint"));
        command.args(self.prefix).current_dir(self.folder.path());
        for name in [
            "SACREBLEU",
            "SACREBLEU_FORMAT",
            "SACREBLEU_SEED",
            "BLEUPRINT_DATA",
            "BLEUPRINT_FIREFOX_REGISTRY",
            "CARGO",
            "HF_ENDPOINT",
            "HF_HOME",
            "HF_HUB_CACHE",
            "HF_HUB_OFFLINE",
            "HF_TOKEN",
            "HF_TOKEN_PATH",
            "HUGGINGFACE_HUB_CACHE",
        ] {
            command.env_remove(name);
        }
        command
            .env("BLEUPRINT_OFFLINE", "1")
            .env("HOME", self.folder.path())
            .env_remove("XDG_CACHE_HOME");
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                Some((name, value)) if name.starts_with(char::is_uppercase) => {
                    command.env(name, value)
                }
                _ if word == "<" => {
                    command.stdin(File::open(self.path(words.next().unwrap())).unwrap())
                }
                _ => command.arg(word),
            };
        }
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// A shell that runs `script` in the environment of [`command`](Self::command), with the
    /// binary as `$BLEUPRINT`.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Command {
        let binary = self.command("");
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(self.folder.path());
        for (name, value) in binary.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell.env("BLEUPRINT", binary.get_program());
        shell
    }

    /// A run that must succeed.
    #[track_caller]
    pub fn succeeds(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, Some(0), "{line}: {}", run.stderr);
        run
    }

    /// Checks that a run fails with this code and message, and prints no result.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, message: &str) {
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
