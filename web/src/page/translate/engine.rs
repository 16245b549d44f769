//! The page's end of one translation worker.

use std::collections::HashSet;

use leptos::prelude::*;

use crate::page::offline;
use crate::page::worker::Connection;
use crate::protocol::{ModelBlob, Reply, Request};
use crate::translation::{JobResults, LanguagePair, LanguageWarning, LineJob, Rewording, Sentence};

#[derive(Clone, Copy, PartialEq)]
pub enum EngineKind {
    Cpu,
    WebGpu,
}

impl EngineKind {
    /// The engine's name in a sentence such as "12 ms on the CPU".
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "the CPU",
            Self::WebGpu => "WebGPU",
        }
    }

    /// The engine's script and the files that it loads, as trunk names them after the binary.
    pub fn files(self) -> [String; 3] {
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
pub enum EngineState {
    Off,
    Starting,
    AwaitingModel,
    LoadingModel,
    Idle,
    Busy,
    /// The engine has stopped, for the reason in this clause.
    Failed(String),
}

/// A worker, and what it has answered since it was started.
#[derive(Clone, Copy)]
pub struct Engine {
    pub kind: EngineKind,
    pub state: RwSignal<EngineState>,
    /// The directions of its model, once that is loaded.
    pub directions: RwSignal<Vec<LanguagePair>>,
    pub results: RwSignal<JobResults>,
    /// What [`Self::time`] measured, in milliseconds.
    pub latency: RwSignal<Option<f64>>,
    reworded: RwSignal<Option<(Rewording, Vec<Sentence>)>>,
    /// The last text whose language was checked, and what was found.
    pub checked: RwSignal<Option<(LineJob, Option<LanguageWarning>)>>,
    connection: StoredValue<Option<Connection>, LocalStorage>,
}

impl Engine {
    /// An engine that is off. Once started, it loads `files` as soon as there are any.
    pub fn new(kind: EngineKind, files: RwSignal<Option<Vec<ModelBlob>>, LocalStorage>) -> Self {
        let engine = Self {
            kind,
            state: RwSignal::new(EngineState::Off),
            results: RwSignal::default(),
            latency: RwSignal::default(),
            directions: RwSignal::default(),
            reworded: RwSignal::default(),
            checked: RwSignal::default(),
            connection: StoredValue::new_local(None),
        };
        Effect::new(move || {
            if engine.state.get() == EngineState::AwaitingModel
                && let Some(files) = files.get()
            {
                engine.send(&Request::Load(files), EngineState::LoadingModel);
            }
        });
        engine
    }

    /// Starts a new worker, in place of any earlier one.
    pub fn start(self) {
        self.reset(EngineState::Starting);
        match Connection::open(&self.kind.files()[0], move |reply| self.receive(reply)) {
            Ok(connection) => self.connection.set_value(Some(connection)),
            Err(reason) => self.fail(&reason),
        }
    }

    pub fn stop(self) {
        self.reset(EngineState::Off);
    }

    pub fn is_ready(self) -> bool {
        matches!(*self.state.read(), EngineState::Idle | EngineState::Busy)
    }

    pub fn failure(self) -> Option<String> {
        match self.state.get() {
            EngineState::Failed(reason) => Some(reason),
            _ => None,
        }
    }

    /// If the worker is idle, sends it the first of `jobs` that has no result, and forgets the
    /// results of all other jobs. Nothing is ever queued, so text that was typed over while the
    /// worker was busy is never translated.
    pub fn work_on<'a>(self, mut jobs: impl Iterator<Item = &'a LineJob> + Clone) {
        if self.state.get() != EngineState::Idle {
            return;
        }
        let wanted: HashSet<&LineJob> = jobs.clone().collect();
        let mut results = self.results.write_untracked();
        results.retain(|job, _| wanted.contains(job));
        if let Some(job) = jobs.find(|job| !results.contains_key(job)) {
            self.send(&Request::Translate(job.clone()), EngineState::Busy);
        }
    }

    /// If the worker is idle and has not been timed, times it on `job`.
    pub fn time(self, job: LineJob) {
        if self.state.get() == EngineState::Idle && self.latency.get().is_none() {
            self.send(&Request::Time(job), EngineState::Busy);
        }
    }

    /// If the worker is idle, asks it for what [`Self::rewordings`] does not have yet.
    pub fn reword(self, asked: Rewording) {
        if self.state.get() == EngineState::Idle && self.rewordings(&asked).is_none() {
            self.send(&Request::Reword(asked), EngineState::Busy);
        }
    }

    pub fn rewordings(self, asked: &Rewording) -> Option<Vec<Sentence>> {
        let (answered, others) = self.reworded.get()?;
        (answered == *asked).then_some(others)
    }

    /// If the worker is idle, has it check the language of a text that it has not checked last.
    pub fn check_language(self, text: LineJob) {
        let is_checked = (self.checked.read().as_ref()).is_some_and(|(last, _)| *last == text);
        if self.state.get() == EngineState::Idle && !is_checked {
            self.send(&Request::CheckLanguage(text), EngineState::Busy);
        }
    }

    fn send(self, request: &Request, next: EngineState) {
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
            EngineState::Starting => Reply::Failed(self.kind.not_downloaded().into()),
            _ => Reply::Failed(reason),
        });
        match reply {
            Reply::Started => return self.state.set(EngineState::AwaitingModel),
            Reply::Failed(reason) => return self.fail(&reason),
            // The CPU may well manage what the GPU could not.
            Reply::Translated(_, Err(reason)) if self.kind == EngineKind::WebGpu => {
                return self.fail(&reason);
            }
            Reply::Translated(job, result) => drop(self.results.write().insert(job, result)),
            Reply::Timed { milliseconds } => self.latency.set(Some(milliseconds)),
            Reply::Reworded(asked, others) => self.reworded.set(Some((asked, others))),
            Reply::LanguageChecked(text, warning) => self.checked.set(Some((text, warning))),
            Reply::Loaded(description) => {
                self.directions.set(description.directions);
                offline::keep(self.kind.files().into());
            }
            Reply::Imported(_)
            | Reply::Progress(_)
            | Reply::Workers(_)
            | Reply::TranslatedShare(_)
            | Reply::TranslatedFile(_) => {
                unreachable!("only a batch worker asks for these")
            }
        }
        self.state.set(EngineState::Idle);
    }

    fn fail(self, reason: &str) {
        self.reset(EngineState::Failed(reason.trim_end_matches('.').to_owned()));
    }

    fn reset(self, state: EngineState) {
        self.connection.set_value(None);
        self.results.write().clear();
        self.latency.set(None);
        self.directions.write().clear();
        self.reworded.set(None);
        self.checked.set(None);
        self.state.set(state);
    }
}
