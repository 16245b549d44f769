//! A run that several processes share, under `mpirun` or `srun`.
//!
//! The first rank leads: it alone has the run's folder, its clock and its output. The others follow
//! its orders. Every rank reads the corpus, takes its shards of each batch, and makes the same
//! update from the sum of the gradients.

#[cfg_attr(not(feature = "mpi"), path = "absent.rs")]
mod job;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use shared::model_file::ModelFile;
use shared::replicas::Replicas;
use train::{Executor, Rank, Trainer, UpdateResult};

use super::prepare;
use crate::device::Hardware;
use crate::recipe::Recipe;
pub use job::MpiJob;

#[derive(Serialize, Deserialize)]
enum RankCommand {
    /// Read the corpus of this recipe, which is in TOML.
    Prepare(String),
    /// Take up the checkpoint that is sent next, and then count the replicas.
    Begin {
        on_gpu: bool,
    },
    /// Make an update at this share of the schedule. It is sent as bits, so that all agree on it.
    Step(u64),
    /// Take the weights of the checkpoint that is sent next.
    Align,
    End,
}

impl MpiJob {
    fn give(self, order: &RankCommand) -> Result<()> {
        self.broadcast(serde_json::to_vec(order)?);
        Ok(())
    }

    fn next_order(self) -> Result<RankCommand> {
        Ok(serde_json::from_slice(&self.broadcast(Vec::new()))?)
    }

    fn next_checkpoint(self) -> Result<ModelFile> {
        Ok(ModelFile::from_bytes(&self.broadcast(Vec::new()))?)
    }

    /// Has the other ranks read the corpus while this one prepares the model.
    pub fn announce(self, recipe: &Recipe) -> Result<()> {
        self.give(&RankCommand::Prepare(toml::to_string(
            &recipe.with_absolute_paths()?,
        )?))
    }

    /// Has the other ranks take up `trainer`, on the same kind of hardware. It returns once they
    /// are ready, since the schedule of a timed run would take the wait for a slow update.
    pub fn begin(self, trainer: &Trainer, hardware: &Hardware) -> Result<Cluster> {
        let on_gpu = !ops::is_cpu(hardware.replicas.device());
        self.give(&RankCommand::Begin { on_gpu })?;
        self.broadcast(trainer.checkpoint()?.to_bytes()?);
        Ok(Cluster::new(self, &hardware.replicas))
    }

    /// Ends the other ranks, once the first has nothing more for them.
    pub fn dismiss(self) -> Result<()> {
        self.give(&RankCommand::End)
    }

    /// All that a rank other than the first does.
    pub fn follow(self) -> Result<()> {
        const OUT_OF_TURN: &str = "the ranks are not of one release of bleuprint";
        // The first rank needs this one until it has saved its checkpoint.
        crate::signals::defer_stop(None);
        let recipe: Recipe = match self.next_order()? {
            RankCommand::Prepare(recipe) => toml::from_str(&recipe)?,
            RankCommand::End => return Ok(()),
            _ => bail!(OUT_OF_TURN),
        };
        let corpus = recipe.load_corpus()?;
        let hardware = match self.next_order()? {
            RankCommand::Begin { on_gpu: true } => Hardware::gpu(recipe.training.device)?,
            RankCommand::Begin { on_gpu: false } => Hardware::cpu(recipe.training.threads)?,
            _ => bail!(OUT_OF_TURN),
        };
        let replicas = &hardware.replicas;
        let checkpoint = self.next_checkpoint()?;
        let mut trainer = replicas.install(|| prepare::follower(&recipe, &corpus, &checkpoint))?;
        drop((corpus, checkpoint));
        crate::memory::keep_freed();
        hardware.check_training(&trainer)?;
        trainer.move_to(replicas.device());
        let cluster = Cluster::new(self, replicas);
        loop {
            match self.next_order()? {
                RankCommand::Step(done) => {
                    trainer.step_at(f64::from_bits(done), &cluster.executor(replicas));
                }
                RankCommand::Align => {
                    trainer.align_with(&self.next_checkpoint()?)?;
                    trainer.move_to(replicas.device());
                }
                RankCommand::End => return Ok(()),
                _ => bail!(OUT_OF_TURN),
            }
        }
    }
}

/// The ranks of a run that has begun.
pub struct Cluster {
    job: MpiJob,
    /// How many replicas each has.
    replicas: Vec<usize>,
}

impl Cluster {
    fn new(job: MpiJob, own: &Replicas) -> Self {
        let replicas = job.all_gather(own.count());
        Self { job, replicas }
    }

    fn executor<'a>(&self, replicas: &'a Replicas) -> impl Executor + 'a {
        let job = self.job;
        Rank {
            replicas,
            replicas_before: self.replicas[..job.rank()].iter().sum(),
            replicas_in_all: self.replicas.iter().sum(),
            all_reduce: move |values: &mut [f32]| job.all_reduce(values),
        }
    }

    /// Makes an update on every rank.
    pub fn step(&self, trainer: &mut Trainer, replicas: &Replicas) -> Result<UpdateResult> {
        let done = trainer.share_done();
        self.job.give(&RankCommand::Step(done.to_bits()))?;
        Ok(trainer.step_at(done, &self.executor(replicas)))
    }

    /// Gives every rank the first one's weights.
    pub fn align(&self, checkpoint: &ModelFile) -> Result<()> {
        self.job.give(&RankCommand::Align)?;
        self.job.broadcast(checkpoint.to_bytes()?);
        Ok(())
    }
}

impl std::fmt::Display for Cluster {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let in_all: usize = self.replicas.iter().sum();
        write!(
            f,
            "{} MPI ranks with {in_all} replicas in all",
            self.replicas.len()
        )
    }
}
