//! What `--resume` finds in a run's folder, and how the run may go on.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use shared::model_file::ModelFile;
use train::{Progress, Quality};

use super::RunStart;
use super::folder::{RECIPE, RunFolder};
use crate::models::read_model;
use crate::recipe::{self, ChangedSetting, Recipe};

pub struct SavedRun {
    folder: RunFolder,
    /// The folder's `recipe.toml`.
    pub recipe: Recipe,
}

/// What an extension takes over from a run that is over.
pub struct Finished {
    /// The run's best model.
    pub model: ModelFile,
    pub best: Quality,
    pub end: Progress,
    /// Version 1 of the folder has none.
    pub data_fingerprint: Option<String>,
}

impl SavedRun {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = RunFolder::open(path)?;
        let file = path.join(RECIPE);
        let recipe = Recipe::resolve(&[recipe::read_layer(&file)?])
            .with_context(|| format!("{} is not valid", file.display()))?;
        Ok(Self { folder, recipe })
    }

    /// How the run goes on with the settings in `asked`. Nothing if it is over, and they are the same.
    pub fn continue_as(self, asked: &Recipe) -> Result<Option<RunStart>> {
        let changes = asked.changes_since(&self.recipe)?;
        let result = self.folder.result()?;
        let checkpoint = match self.folder.checkpoint()? {
            // An extension was cut off before it had saved its recipe, so it has not begun.
            Some(checkpoint) if result.is_some() && !self.edits(&checkpoint)?.is_empty() => None,
            checkpoint => checkpoint,
        };
        let is_over = result.is_some() && checkpoint.is_none();

        let is_refused = |change: &&ChangedSetting| !(is_over && change.is_of_ending());
        let refused = ChangedSetting::list(changes.iter().filter(is_refused));
        ensure!(
            refused.is_empty(),
            "a resumed run keeps its settings and its files, but {refused}. Its limits can be raised once it is over. To train on with other settings, start a new run with --init"
        );

        match (checkpoint, result) {
            (Some(checkpoint), _) => {
                self.refuse_edits(self.edits(&checkpoint)?)?;
                Ok(Some(RunStart::Resume(self.folder, checkpoint.into())))
            }
            (None, Some(_)) if changes.is_empty() => Ok(None),
            (None, Some(result)) => {
                let finished = self.finished(&result)?;
                let Progress {
                    updates,
                    epochs,
                    seconds,
                    ..
                } = finished.end;
                ensure!(
                    !finished.end.is_past(&asked.training.config),
                    "the run in {} is over, after {updates} updates, {epochs:.1} epochs and {seconds:.0} seconds. A limit counts from its start, so give a higher one to extend it",
                    self.folder.path.display()
                );
                Ok(Some(RunStart::Extend(self.folder, finished.into())))
            }
            (None, None) if self.folder.has_model() => bail!(
                "the run in {0} has no checkpoint, and starting it again would overwrite its model. To train that model further, start a new run with --init {0}",
                self.folder.path.display()
            ),
            (None, None) => Ok(Some(RunStart::Again(self.folder))),
        }
    }

    /// How `recipe.toml` differs from the settings that `file` was trained with.
    fn edits(&self, file: &ModelFile) -> Result<Vec<ChangedSetting>> {
        let edits = self.recipe.changes_since_card(&file.header.card.recipe);
        edits.context("the run's model does not state the settings that it was trained with")
    }

    fn refuse_edits(&self, edits: Vec<ChangedSetting>) -> Result<()> {
        ensure!(
            edits.is_empty(),
            "{} has been changed since the run began: {}. Restore it, or start a new run from its model with --init",
            self.folder.path.join(RECIPE).display(),
            ChangedSetting::list(&edits)
        );
        Ok(())
    }

    fn finished(&self, result: &serde_json::Value) -> Result<Finished> {
        let model = read_model(&self.folder.path)?;
        // The best model may be from before an earlier extension, with the limits of that time.
        let mut edits = self.edits(&model)?;
        edits.retain(|edit| !edit.is_of_ending());
        self.refuse_edits(edits)?;

        let records = self.folder.records()?;
        let best = records.iter().rfind(|record| record.best);
        let (best, last) = best
            .zip(records.last())
            .context("the run's metrics.jsonl does not say how far it came: use --init")?;
        let directions = records.iter().filter(|record| record.update == best.update);
        Ok(Finished {
            model,
            best: Quality::mean(directions.map(|record| &record.validation)),
            end: Progress {
                updates: last.update,
                epochs: last.epoch,
                seconds: last.seconds,
                target_tokens: last.target_tokens,
            },
            data_fingerprint: result["data_fingerprint"].as_str().map(str::to_owned),
        })
    }
}
