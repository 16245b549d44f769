//! The page's end of one translation worker.

use std::collections::{HashMap, HashSet};

use js_sys::Uint8Array;
use leptos::prelude::*;

use crate::page::offline;
use crate::page::worker::{Connection, Errand};
use crate::protocol::{
    Bytes, Description, Direction, Job, Reply, Request, Rewording, Sentence, Translated,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cpu,
    WebGpu,
}

impl Kind {
    /// As it follows "on".
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "the CPU",
            Self::WebGpu => "WebGPU",
        }
    }

    /// Its script and then what that loads, as trunk names them after the binary.
    fn files(self) -> [String; 3] {
        let binary = match self {
            Self::Cpu => "engine-cpu",
            Self::WebGpu => "engine-webgpu",
        };
        ["_loader.js", ".js", "_bg.wasm"].map(|end| format!("./{binary}{end}"))
    }

    fn not_downloaded(self) -> &'static str {
        match self {
            Self::Cpu => "the CPU engine could not be downloaded",
            Self::WebGpu => "its engine is not on the server yet, or could not be downloaded",
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum State {
    Off,
    Starting,
    AwaitingModel,
    LoadingModel,
    Idle,
    Busy,
    /// With the reason, as a clause.
    Failed(String),
}

/// A worker, and what it has answered since it was started.
#[derive(Clone, Copy)]
pub struct Engine {
    pub kind: Kind,
    pub state: RwSignal<State>,
    /// Of its model, once that is loaded.
    pub directions: RwSignal<Vec<Direction>>,
    pub results: RwSignal<HashMap<Job, Result<Translated, String>>>,
    /// What [`Self::time`] measured, in milliseconds.
    pub pace: RwSignal<Option<f64>>,
    reworded: RwSignal<Option<(Rewording, Vec<Sentence>)>>,
    connection: StoredValue<Option<Connection>, LocalStorage>,
}

impl Engine {
    /// An engine that is off. Once started, it loads `model` as soon as there is one.
    pub fn new(kind: Kind, model: RwSignal<Option<Uint8Array>, LocalStorage>) -> Self {
        let engine = Self {
            kind,
            state: RwSignal::new(State::Off),
            results: RwSignal::default(),
            pace: RwSignal::default(),
            directions: RwSignal::default(),
            reworded: RwSignal::default(),
            connection: StoredValue::new_local(None),
        };
        Effect::new(move || {
            if engine.state.get() == State::AwaitingModel
                && let Some(model) = model.get()
            {
                engine.send(&Request::Load(Bytes(model)), State::LoadingModel);
            }
        });
        engine
    }

    /// Starts a new worker, in place of any earlier one.
    pub fn start(self) {
        self.reset(State::Starting);
        match Connection::open(&self.kind.files()[0], move |reply| self.receive(reply)) {
            Ok(connection) => self.connection.set_value(Some(connection)),
            Err(reason) => self.fail(&reason),
        }
    }

    pub fn stop(self) {
        self.reset(State::Off);
    }

    pub fn is_ready(self) -> bool {
        matches!(*self.state.read(), State::Idle | State::Busy)
    }

    pub fn failure(self) -> Option<String> {
        match self.state.get() {
            State::Failed(reason) => Some(reason),
            _ => None,
        }
    }

    /// If the worker is idle, sends it the first of `jobs` that has no result, and forgets the
    /// results of all other jobs. Nothing is ever queued, so text that was typed over while the
    /// worker was busy is never translated.
    pub fn work_on<'a>(self, mut jobs: impl Iterator<Item = &'a Job> + Clone) {
        if self.state.get() != State::Idle {
            return;
        }
        let wanted: HashSet<&Job> = jobs.clone().collect();
        let mut results = self.results.write_untracked();
        results.retain(|job, _| wanted.contains(job));
        if let Some(job) = jobs.find(|job| !results.contains_key(job)) {
            self.send(&Request::Translate(job.clone()), State::Busy);
        }
    }

    /// If the worker is idle and has not been timed, times it on `job`.
    pub fn time(self, job: Job) {
        if self.state.get() == State::Idle && self.pace.get().is_none() {
            self.send(&Request::Time(job), State::Busy);
        }
    }

    /// If the worker is idle, asks it for what [`Self::rewordings`] does not have yet.
    pub fn reword(self, asked: Rewording) {
        if self.state.get() == State::Idle && self.rewordings(&asked).is_none() {
            self.send(&Request::Reword(asked), State::Busy);
        }
    }

    pub fn rewordings(self, asked: &Rewording) -> Option<Vec<Sentence>> {
        let (answered, others) = self.reworded.get()?;
        (answered == *asked).then_some(others)
    }

    fn send(self, request: &Request, next: State) {
        let sent = self.connection.with_value(|connection| {
            let connection = connection.as_ref().expect("a started engine has a worker");
            connection.send(request)
        });
        match sent {
            Ok(()) => self.state.set(next),
            Err(reason) => self.fail(&reason),
        }
    }

    fn receive(self, reply: Result<Reply, String>) {
        let reply = reply.unwrap_or_else(|reason| match self.state.get_untracked() {
            State::Starting => Reply::Failed(self.kind.not_downloaded().into()),
            _ => Reply::Failed(reason),
        });
        match reply {
            Reply::Started => return self.state.set(State::AwaitingModel),
            Reply::Failed(reason) => return self.fail(&reason),
            // The CPU may well manage what the GPU could not.
            Reply::Translated(_, Err(reason)) if self.kind == Kind::WebGpu => {
                return self.fail(&reason);
            }
            Reply::Translated(job, result) => drop(self.results.write().insert(job, result)),
            Reply::Timed { milliseconds } => self.pace.set(Some(milliseconds)),
            Reply::Reworded(asked, others) => self.reworded.set(Some((asked, others))),
            Reply::Loaded(description) => {
                self.directions.set(description.directions);
                offline::keep(self.kind.files().into());
            }
            Reply::Imported(_) | Reply::TranslatedAll(_) => {
                unreachable!("only a helper asks for these")
            }
        }
        self.state.set(State::Idle);
    }

    fn fail(self, reason: &str) {
        self.reset(State::Failed(reason.trim_end_matches('.').to_owned()));
    }

    fn reset(self, state: State) {
        self.connection.set_value(None);
        self.results.write().clear();
        self.pace.set(None);
        self.directions.write().clear();
        self.reworded.set(None);
        self.state.set(state);
    }
}

/// A CPU worker for one long piece of work. Errors are clauses.
pub struct Helper(Errand<Reply>);

impl Helper {
    /// Makes a model file of a published model's files.
    pub async fn import(
        origin: String,
        files: Vec<(String, Uint8Array)>,
    ) -> Result<Uint8Array, String> {
        let buffers = files.iter().map(|(_, file)| file.buffer()).collect();
        let files = files.into_iter().map(|(name, file)| (name, Bytes(file)));
        let request = Request::Import(origin, files.collect());
        let Self(mut errand) = Self::start().await?;
        match errand.ask_handing_over(&request, &buffers).await? {
            Reply::Imported(Bytes(file)) => Ok(file),
            Reply::Failed(reason) => Err(reason),
            _ => unreachable!("each request has its own reply"),
        }
    }

    pub async fn load(file: Uint8Array) -> Result<(Self, Description), String> {
        let mut helper = Self::start().await?;
        match helper.ask(Request::Load(Bytes(file))).await? {
            Reply::Loaded(description) => Ok((helper, description)),
            _ => unreachable!("each request has its own reply"),
        }
    }

    pub async fn translate(
        &mut self,
        lines: Vec<String>,
        direction: Direction,
    ) -> Result<Vec<String>, String> {
        match self.ask(Request::TranslateAll(lines, direction)).await? {
            Reply::TranslatedAll(lines) => Ok(lines),
            _ => unreachable!("each request has its own reply"),
        }
    }

    async fn start() -> Result<Self, String> {
        Errand::start(&Kind::Cpu.files()[0]).await.map(Self)
    }

    async fn ask(&mut self, request: Request) -> Result<Reply, String> {
        match self.0.ask(&request).await? {
            Reply::Failed(reason) => Err(reason),
            reply => Ok(reply),
        }
    }
}
