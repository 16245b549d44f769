//! A training run around [`train`]: its folder, its clock, its signals and what it prints.

mod cluster;
mod folder;
mod gain;
mod main_loop;
mod prepare;
mod progress;
mod report;
mod saved;

use std::io::{BufWriter, Seek};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;
use shared::model_file::ModelFile;
use train::{TooLarge, Trainer, ValidationResult, Validator};

use crate::corpus::Corpus;
use crate::device::{self, DeviceChoice, Hardware};
use crate::recipe::Recipe;
use crate::terminal::grouped;
pub use cluster::MpiJob;
pub use folder::{REPORT, RunFolder};
use gain::Gain;
use main_loop::Run;
use prepare::Prepared;
pub use prepare::prepare;
pub use progress::figures;
use report::Report;
pub use report::RunComparison;
use saved::Finished;
pub use saved::SavedRun;

/// The list of dropped pairs waits in memory up to this size, until the run has a folder.
const SPOOL_BYTES: usize = 16 << 20;
const STOPPING: &str =
    "\nSaving a checkpoint, and stopping after one more validation. Ctrl-C again stops at once.";

pub enum RunStart {
    /// A new run in this folder, or in a new one in `runs/`.
    New(Option<PathBuf>),
    /// The run starts over, as it ended before it had saved anything but its recipe.
    Again(RunFolder),
    /// The run goes on from the folder's checkpoint.
    Resume(RunFolder, Box<ModelFile>),
    /// The run is over, and is extended from its best model.
    Extend(RunFolder, Box<Finished>),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Limit,
    StoppedEarly,
    Interrupted,
}

/// Saved as `result.json`.
#[derive(Serialize)]
pub struct RunResult {
    #[serde(skip)]
    pub folder: PathBuf,
    pub ending: Ending,
    /// What a fine-tuning run has gained.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gains: Vec<Gain>,
    pub test: Option<TestResult>,
    pub warnings: Vec<String>,
    /// So that an extension can refuse changed data.
    pub data_fingerprint: Option<String>,
}

/// The best model's figures in each direction.
#[derive(Clone, Serialize)]
pub struct TestResult {
    pub set: String,
    pub directions: Vec<ValidationResult>,
}

/// Trains until the recipe's limit, until nothing is gained, or until a signal asks it to stop.
/// `init` is the model that the recipe starts from, if it is open already.
pub fn train(
    recipe: &Recipe,
    corpus: &Corpus,
    start: RunStart,
    init: Option<ModelFile>,
    job: Option<MpiJob>,
) -> Result<RunResult> {
    let began = Instant::now();
    job.map(|job| job.announce(recipe)).transpose()?;
    let mut warnings = corpus.summary.warnings.clone();
    crate::say!("{}", corpus.summary);
    for warning in &warnings {
        crate::say!("warning: {warning}");
    }
    ensure!(!corpus.sample.is_empty(), "no pairs are left to train on");
    ensure!(
        !corpus.valid.pairs.is_empty(),
        "there are no pairs to validate on, and synthetic ones are never held out: give --valid"
    );

    // A missing GPU is reported before the corpus is tokenised, which the CPU does in any case.
    let choice = recipe.training.device;
    let gpu = matches!(choice, DeviceChoice::Gpu(_))
        .then(|| Hardware::gpu(choice))
        .transpose()?;
    let cpu = Hardware::cpu(recipe.training.threads)?;
    let mut dropped = BufWriter::new(tempfile::spooled_tempfile(SPOOL_BYTES));
    let Prepared {
        mut trainer,
        directions,
        too_long,
        notes,
    } = cpu
        .replicas
        .install(|| prepare(recipe, corpus, &start, init, &mut dropped))?;
    if too_long > 0 {
        let limit = train::MAX_TOKENS;
        crate::say!("        {too_long} more dropped for a side of over {limit} tokens");
    }
    let is_resumed = matches!(start, RunStart::Resume(..));
    if !is_resumed {
        trainer.state.seconds += began.elapsed().as_secs_f64();
        trainer.state.setup_seconds = trainer.state.seconds;
    }

    // The run's clock stands still from here until its first update.
    crate::memory::keep_freed();
    let mut hardware = match gpu {
        Some(gpu) => gpu.check_training(&trainer).map(|()| gpu)?,
        None if choice == DeviceChoice::Auto => device::faster_for_training(cpu, &trainer)?,
        None => cpu,
    };
    hardware.note_precision(recipe.training.config.precision);

    let stop = crate::signals::defer_stop(Some(STOPPING));
    let mut folder = open_folder(start, recipe, &mut trainer)?;
    let records = folder.rewind(trainer.state.metrics_bytes)?;
    if corpus.summary.pairs > corpus.summary.kept - too_long {
        dropped.rewind()?;
        folder.save_dropped(dropped.get_mut())?;
        let list = folder.path.join(folder::DROPPED);
        crate::say!("        {} lists what was dropped", list.display());
    }
    drop(dropped);

    let cluster = job.map(|job| job.begin(&trainer, &hardware)).transpose()?;
    if let Some(cluster) = &cluster {
        hardware.description += &format!("; {cluster}");
    }
    let facts = facts(corpus, &trainer, &hardware);
    for (label, text) in &facts {
        crate::say!("{label:<8}{text}");
        for note in notes.iter().filter(|_| *label == "Model") {
            crate::say!("        {note}");
        }
    }
    // A model that starts out trained needs far less data.
    if let Some(warning) = recipe.init.is_none().then(|| too_large(&trainer)).flatten() {
        crate::say!("warning: {warning}");
        warnings.push(warning);
    }
    crate::say!("Folder  {}\n", folder.path.display());
    if trainer.state.updates > 0 {
        let verb = if is_resumed {
            "Resuming"
        } else {
            "Extending the run"
        };
        crate::say!("{verb} after update {}.", trainer.state.updates);
    }

    let validator = Validator {
        directions: &directions,
        replicas: &hardware.replicas,
        device_name: &hardware.description,
        name: &corpus.valid.name,
        pairs: &corpus.valid.pairs,
        training_sample: &corpus.sample,
    };
    let report = Report {
        facts,
        corpus: corpus.summary.to_string(),
        opening_warnings: warnings,
        records,
        gains: Vec::new(),
        closing_warnings: Vec::new(),
        test: None,
        status: String::new(),
    };
    trainer.move_to(hardware.replicas.device());
    let mut run = Run::new(trainer, validator, corpus, folder, report, cluster);
    if recipe.is_fine_tuning() {
        run.validate_start()?;
    }
    run.complete(stop)
}

/// Opens the run's folder with a checkpoint of `trainer` in it. A folder so has one before it has
/// a model, and a model without one is never trained over.
fn open_folder(start: RunStart, recipe: &Recipe, trainer: &mut Trainer) -> Result<RunFolder> {
    let folder = match start {
        RunStart::New(out) => {
            let folder = RunFolder::create(out.as_deref(), recipe)?;
            folder.save_checkpoint(trainer.checkpoint()?)?;
            return Ok(folder);
        }
        RunStart::Again(folder) => {
            folder.save_checkpoint(trainer.checkpoint()?)?;
            folder
        }
        RunStart::Resume(folder, _) => folder,
        RunStart::Extend(folder, _) => {
            trainer.state.metrics_bytes = folder.metrics_bytes()?;
            folder.save_checkpoint(trainer.checkpoint()?)?;
            // `SavedRun` takes the checkpoint up only once the recipe agrees with it.
            folder.save_recipe(recipe)?;
            folder
        }
    };
    folder.reopen()?;
    Ok(folder)
}

/// What the terminal and the report say of a run before its first update.
fn facts(corpus: &Corpus, trainer: &Trainer, hardware: &Hardware) -> Vec<(&'static str, String)> {
    let dataset = trainer.dataset();
    let data = format!(
        "{}: {} examples and {} augmented ones, {} target tokens",
        corpus.credit,
        grouped(dataset.example_count() - dataset.augmented_count()),
        grouped(dataset.augmented_count()),
        grouped(dataset.target_tokens())
    );
    let header = trainer.header();
    let model = format!(
        "{}; {}; {} parameters",
        header.architecture,
        header.vocabulary,
        grouped(trainer.weights().count())
    );
    let device = hardware.description.clone();
    vec![("Data", data), ("Model", model), ("Device", device)]
}

fn too_large(trainer: &Trainer) -> Option<String> {
    let found = TooLarge::detect(trainer.weights().count(), trainer.dataset())?;
    Some(format!(
        "the model is too large for this corpus: {} parameters for {} target tokens. It will fit these sentences and translate new ones badly. Add data, fine-tune a trained model with --init, or choose a smaller model and more dropout.",
        grouped(found.parameters),
        grouped(found.target_tokens)
    ))
}
