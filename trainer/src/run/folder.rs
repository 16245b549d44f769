//! A run's folder. `docs/runs.md` lists what it holds.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use shared::model_file::ModelFile;
use train::ValidationResult;

use crate::files::{UNFINISHED, replace_with, write_atomically};
use crate::models::{RUN_MODEL, read_model};
use crate::recipe::Recipe;

pub const RECIPE: &str = "recipe.toml";
pub const REPORT: &str = "report.html";
pub const DROPPED: &str = "dropped.jsonl";
const METRICS: &str = "metrics.jsonl";
const CHECKPOINT: &str = "checkpoint.safetensors";
/// Written when a run is over.
const RESULT: &str = "result.json";
/// An empty file that is locked while a run lasts. On Windows nothing else can read a locked file.
const LOCK: &str = ".lock";
/// The best model of the regular validations, while one from an interruption stands in its place.
const SET_ASIDE: &str = "model-before-stop.safetensors";

/// A line of `metrics.jsonl`: one validation in one direction.
#[derive(Serialize, Deserialize)]
pub struct ValidationRecord {
    pub update: u64,
    pub epoch: f64,
    pub seconds: f64,
    pub target_tokens: u64,
    pub tokens_per_second: f64,
    pub learning_rate: f64,
    pub train_loss: f64,
    pub validation: ValidationResult,
    /// The BLEU on the second validation set. Only the record before the first update has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub general_bleu: Option<f64>,
    pub best: bool,
    pub warnings: Vec<String>,
}

pub struct RunFolder {
    pub path: PathBuf,
    metrics: File,
    _lock: File,
}

impl RunFolder {
    /// Whether a run has begun in `path`. Its recipe is the first thing that it keeps.
    pub fn has_run(path: &Path) -> bool {
        path.join(RECIPE).exists()
    }

    /// Checks that a new run may use `out`. What a run left that failed before it had written its
    /// recipe is of no worth, and does not count.
    pub fn ensure_free(out: &Path) -> Result<()> {
        ensure!(
            !out.is_file(),
            "{} is a file, where --out is a folder",
            out.display()
        );
        let is_leftover = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let is_empty = entry.metadata().is_ok_and(|file| file.len() == 0);
            (is_empty && (name == LOCK || name == METRICS))
                || name.to_string_lossy().starts_with(UNFINISHED)
        };
        let mut entries = out.read_dir().into_iter().flatten();
        let remedy = match Self::has_run(out) {
            true => "choose another --out, or continue its run with --resume",
            false => "choose another --out",
        };
        ensure!(
            entries.all(|entry| entry.is_ok_and(is_leftover)),
            "{} is not empty: {remedy}",
            out.display()
        );
        Ok(())
    }

    /// Begins a run in `out`, or else in a new folder in `runs/`.
    pub fn create(out: Option<&Path>, recipe: &Recipe) -> Result<Self> {
        let parent = out.unwrap_or(Path::new("runs"));
        let made = fs::create_dir_all(parent).and_then(|()| match out {
            Some(out) => Ok(out.to_owned()),
            None => create_numbered(parent, recipe),
        });
        let path = made.with_context(|| format!("cannot create {}", parent.display()))?;
        let folder = Self::open(&path)?;
        // Another run may have come and gone while this one read its corpus.
        Self::ensure_free(&path)?;
        folder.save_recipe(recipe)?;
        Ok(folder)
    }

    /// Locks the folder.
    pub fn open(path: &Path) -> Result<Self> {
        let open = |name: &str| {
            let path = path.join(name);
            let mut options = File::options();
            options.read(true).write(true).create(true).truncate(false);
            options
                .open(&path)
                .with_context(|| format!("cannot open {}", path.display()))
        };
        let lock = open(LOCK)?;
        // Any other failure means a file system without locks, where training should still work.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is using {}", path.display());
        }
        Ok(Self {
            path: path.to_owned(),
            metrics: open(METRICS)?,
            _lock: lock,
        })
    }

    pub fn save_recipe(&self, recipe: &Recipe) -> Result<()> {
        let text = toml::to_string(&recipe.with_absolute_paths()?)?;
        self.write(RECIPE, text.as_bytes())
    }

    /// Undoes what happened after the checkpoint, which is about to happen again. Returns the
    /// records that remain.
    pub fn rewind(&mut self, metrics_bytes: u64) -> Result<Vec<ValidationRecord>> {
        let mut rewind = || -> Result<_> {
            for entry in self.path.read_dir()? {
                let entry = entry?;
                if entry.file_name() == SET_ASIDE {
                    fs::rename(entry.path(), self.path.join(RUN_MODEL))?;
                } else if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
                    fs::remove_file(entry.path())?;
                }
            }
            self.metrics
                .set_len(metrics_bytes.min(self.metrics_bytes()?))?;
            self.metrics.seek(SeekFrom::End(0))?;
            self.records()
        };
        rewind().with_context(|| {
            format!(
                "cannot go back to the checkpoint in {}",
                self.path.display()
            )
        })
    }

    pub fn records(&self) -> Result<Vec<ValidationRecord>> {
        read_records(&self.path)
    }

    pub fn metrics_bytes(&self) -> Result<u64> {
        Ok(self.metrics.metadata()?.len())
    }

    pub fn log(&mut self, record: &ValidationRecord) -> Result<()> {
        let line = serde_json::to_string(record)? + "\n";
        let written = self
            .metrics
            .write_all(line.as_bytes())
            .and_then(|()| self.metrics.sync_data());
        written.with_context(|| format!("cannot write {}", self.path.join(METRICS).display()))
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_atomically(&self.path.join(name), bytes)
    }

    pub fn save_dropped(&self, mut list: impl Read) -> Result<()> {
        replace_with(&self.path.join(DROPPED), |file| {
            io::copy(&mut list, file).map(drop)
        })
    }

    pub fn save_model(&self, model: &ModelFile) -> Result<()> {
        self.write(RUN_MODEL, &model.to_bytes()?)
    }

    /// Keeps a copy of the best model for [`Self::rewind`] to put back.
    pub fn set_model_aside(&self) -> Result<()> {
        match fs::read(self.path.join(RUN_MODEL)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            bytes => self.write(SET_ASIDE, &bytes?),
        }
    }

    pub fn save_checkpoint(&self, checkpoint: ModelFile) -> Result<()> {
        self.write(CHECKPOINT, &checkpoint.to_bytes()?)
    }

    pub fn has_model(&self) -> bool {
        self.path.join(RUN_MODEL).exists()
    }

    pub fn checkpoint(&self) -> Result<Option<ModelFile>> {
        let path = self.path.join(CHECKPOINT);
        path.exists().then(|| read_model(&path)).transpose()
    }

    /// What [`Self::close`] wrote, if the run is over.
    pub fn result(&self) -> Result<Option<serde_json::Value>> {
        let path = self.path.join(RESULT);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        let result = path.exists().then(read).transpose();
        result.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Marks the run as over. It then needs no checkpoint, which is several times the size of its model.
    pub fn close(&self, result: &impl Serialize) -> Result<()> {
        self.write(RESULT, &serde_json::to_vec_pretty(result)?)?;
        self.remove(CHECKPOINT)
    }

    /// Marks the run as going on.
    pub fn reopen(&self) -> Result<()> {
        self.remove(RESULT)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if path.exists() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }
}

/// The validations of the run in `folder`, which need not be locked.
pub fn read_records(folder: &Path) -> Result<Vec<ValidationRecord>> {
    let path = folder.join(METRICS);
    let read = || -> Result<_> {
        let text = fs::read_to_string(&path)?;
        let records = text.lines().map(serde_json::from_str);
        Ok(records.collect::<Result<_, _>>()?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Creates the first of `NAME`, `NAME-2`, `NAME-3`... in `parent` that does not exist.
fn create_numbered(parent: &Path, recipe: &Recipe) -> io::Result<PathBuf> {
    let languages = format!("{}-{}", recipe.data.from, recipe.data.to);
    let mut names = recipe.data.corpus.iter().flat_map(|entry| &entry.name);
    let corpus = names.next().unwrap_or(&languages);
    let name = format!("{corpus}-{}", recipe.preset);
    let mut path = parent.join(&name);
    for number in 2.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = parent.join(format!("{name}-{number}"));
            }
            Err(error) => return Err(error),
            Ok(()) => break,
        }
    }
    Ok(path)
}
