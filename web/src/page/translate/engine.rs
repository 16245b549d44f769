//! The page's end of one translation worker.

use std::collections::{HashMap, HashSet};

use js_sys::Uint8Array;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, Event, MessageEvent, Worker, WorkerOptions, WorkerType};

use crate::protocol::{Job, Reply, Request, Translated};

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

    /// Trunk names these after the binaries.
    fn script(self) -> &'static str {
        match self {
            Self::Cpu => "./engine-cpu_loader.js",
            Self::WebGpu => "./engine-webgpu_loader.js",
        }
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
    pub results: RwSignal<HashMap<Job, Result<Translated, String>>>,
    /// What [`Self::time`] measured, in milliseconds.
    pub pace: RwSignal<Option<f64>>,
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
            connection: StoredValue::new_local(None),
        };
        Effect::new(move || {
            if engine.state.get() == State::AwaitingModel
                && let Some(model) = model.get()
            {
                engine.send(&Request::Load(model), State::LoadingModel);
            }
        });
        engine
    }

    /// Starts a new worker, in place of any earlier one.
    pub fn start(self) {
        self.reset(State::Starting);
        match Connection::open(self) {
            Ok(connection) => self.connection.set_value(Some(connection)),
            Err(_) => self.fail("the browser would not start a worker"),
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

    fn send(self, request: &Request, next: State) {
        let message = serde_wasm_bindgen::to_value(request).expect("requests are plain data");
        let sent = self.connection.with_value(|connection| {
            let connection = connection.as_ref().expect("a started engine has a worker");
            connection.worker.post_message(&message)
        });
        match sent {
            Ok(()) => self.state.set(next),
            Err(_) => self.fail("there is not enough memory"),
        }
    }

    fn receive(self, reply: Reply) {
        match reply {
            Reply::Started => return self.state.set(State::AwaitingModel),
            Reply::Failed(reason) => return self.fail(&reason),
            // The CPU may well manage what the GPU could not.
            Reply::Translated(_, Err(reason)) if self.kind == Kind::WebGpu => {
                return self.fail(&reason);
            }
            Reply::Translated(job, result) => drop(self.results.write().insert(job, result)),
            Reply::Timed { milliseconds } => self.pace.set(Some(milliseconds)),
            Reply::Loaded => {}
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
        self.state.set(state);
    }
}

/// A live worker. Dropping it ends the worker, and frees its memory.
struct Connection {
    worker: Worker,
    _listener: Closure<dyn Fn(Event)>,
}

impl Connection {
    fn open(engine: Engine) -> Result<Self, JsValue> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(engine.kind.script(), &options)?;

        let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            if let Some(message) = event.dyn_ref::<MessageEvent>() {
                match serde_wasm_bindgen::from_value(message.data()) {
                    Ok(reply) => engine.receive(reply),
                    Err(_) => engine.fail("the engine is of another version, so reload the page"),
                }
            } else if engine.state.get_untracked() == State::Starting {
                engine.fail(engine.kind.not_downloaded());
            } else {
                let error = event.dyn_ref().map(ErrorEvent::message);
                engine.fail(error.as_deref().unwrap_or("the engine crashed"));
            }
        });
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Ok(Self {
            worker,
            _listener: listener,
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}
