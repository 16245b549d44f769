//! A CPU worker of its own for one long piece of work: importing a model, or translating a file.

use std::cell::Cell;

use futures::future::{join, join_all};
use js_sys::Uint8Array;

use super::engine::EngineKind;
use crate::page::worker::WorkerCall;
use crate::protocol::{
    Bytes, Description, FileJob, FileProgress, ModelBlob, Reply, Request, Share, TranslatedFile,
    Workload,
};

/// A worker that translates files. Its errors are clauses, to be put into a sentence.
pub struct BatchWorker(WorkerCall<Reply>);

impl BatchWorker {
    /// Makes a model file of a published model's files.
    pub async fn import(
        origin: String,
        files: Vec<(String, Uint8Array)>,
    ) -> Result<Uint8Array, String> {
        let buffers = files.iter().map(|(_, file)| file.buffer()).collect();
        let files = files.into_iter().map(|(name, file)| (name, Bytes(file)));
        let request = Request::Import(origin, files.collect());
        let Self(mut call) = Self::start().await?;
        match call.ask_handing_over(&request, &buffers).await? {
            Reply::Imported(Bytes(file)) => Ok(file),
            Reply::Failed(reason) => Err(reason),
            _ => unreachable!("each request has its own reply"),
        }
    }

    pub async fn load(files: Vec<ModelBlob>) -> Result<(Self, Description), String> {
        let mut worker = Self::start().await?;
        match worker.0.ask(&Request::Load(files)).await? {
            Reply::Loaded(description) => Ok((worker, description)),
            Reply::Failed(reason) => Err(reason),
            _ => unreachable!("each request has its own reply"),
        }
    }

    /// A long file is shared among several workers. If one of the others fails, as for want of
    /// memory, the first does its share too.
    pub async fn translate(
        models: Vec<ModelBlob>,
        job: FileJob,
        report: impl Fn(FileProgress),
    ) -> Result<TranslatedFile, String> {
        let (mut first, _) = Self::load(models.clone()).await?;
        let work = Workload {
            file_bytes: job.content.0.length() as usize,
            model_bytes: models.iter().map(|model| model.0.size() as usize).sum(),
            cores: leptos::prelude::window().navigator().hardware_concurrency() as usize,
        };
        let Reply::Workers(count) = first.0.ask(&Request::CountWorkers(work)).await? else {
            unreachable!("each request has its own reply")
        };

        let done = vec![Cell::new(0); count];
        let done_by_all = || done.iter().map(Cell::get).sum::<usize>();
        let share_of = async |worker: &mut Self, number: usize| {
            let request = Request::TranslateShare(job.clone(), Share { number, of: count });
            let report = |own: FileProgress| {
                done[number].set(own.done);
                report(FileProgress {
                    done: done_by_all(),
                    ..own
                });
            };
            match worker.work(&request, report).await? {
                Reply::TranslatedShare(share) => Ok::<_, String>(share),
                _ => unreachable!("each request has its own reply"),
            }
        };
        let help = async |number| share_of(&mut Self::load(models.clone()).await?.0, number).await;
        let mut shares = Vec::new();
        if count > 1 {
            let (own, others) = join(share_of(&mut first, 0), join_all((1..count).map(help))).await;
            shares.push(own?);
            shares.extend(others.into_iter().flatten());
        }

        let report = |last: FileProgress| {
            let done = last.done.max(done_by_all()).min(last.total);
            report(FileProgress { done, ..last });
        };
        match first
            .work(&Request::TranslateFile(job.clone(), shares), report)
            .await?
        {
            Reply::TranslatedFile(file) => Ok(file),
            _ => unreachable!("each request has its own reply"),
        }
    }

    /// The reply that comes after the reports of progress.
    async fn work(
        &mut self,
        request: &Request,
        report: impl Fn(FileProgress),
    ) -> Result<Reply, String> {
        let mut reply = self.0.ask(request).await?;
        loop {
            match reply {
                Reply::Progress(progress) => report(progress),
                Reply::Failed(reason) => return Err(reason),
                last => return Ok(last),
            }
            reply = self.0.reply().await?;
        }
    }

    async fn start() -> Result<Self, String> {
        WorkerCall::start(&EngineKind::Cpu.files()[0])
            .await
            .map(Self)
    }
}
