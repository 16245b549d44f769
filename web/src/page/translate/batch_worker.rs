//! A CPU worker of its own for one long piece of work: importing a model, or translating a file.

use js_sys::Uint8Array;

use super::engine::EngineKind;
use crate::page::worker::WorkerCall;
use crate::protocol::{
    Bytes, Description, FileJob, FileProgress, ModelBlob, Reply, Request, TranslatedFile,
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

    pub async fn translate(
        mut self,
        job: FileJob,
        report: impl Fn(FileProgress),
    ) -> Result<TranslatedFile, String> {
        let mut reply = self.0.ask(&Request::TranslateFile(job)).await?;
        loop {
            match reply {
                Reply::Progress(progress) => report(progress),
                Reply::TranslatedFile(file) => return Ok(file),
                Reply::Failed(reason) => return Err(reason),
                _ => unreachable!("each request has its own reply"),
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
