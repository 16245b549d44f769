//! Which of the two engines translates, and why.
//!
//! The CPU engine always runs: it is the smaller download, and what WebGPU falls back to.

use leptos::{prelude::*, task::spawn_local};

use super::{
    adapter::Adapter,
    engine::{Engine, EngineKind, EngineState},
    models::OfferedModels,
};
use crate::page::format;

/// Both engines are timed on this. Any model can take it, whatever its languages.
const TEST_SENTENCE: &str = "Ein Mann liest im Park eine Zeitung.";

#[derive(Clone, Copy, PartialEq)]
pub enum EngineChoice {
    Auto,
    Cpu,
    WebGpu,
}

#[derive(Clone, Copy)]
pub struct Engines {
    pub choice: RwSignal<EngineChoice>,
    pub cpu: Engine,
    pub webgpu: Engine,
    /// `None` until the browser has answered.
    adapter: RwSignal<Option<Adapter>>,
}

impl Engines {
    /// Engines for whichever model is chosen in `catalog`.
    pub fn new(catalog: OfferedModels) -> Self {
        let engines = Self {
            choice: RwSignal::new(EngineChoice::Auto),
            cpu: Engine::new(EngineKind::Cpu, catalog.files),
            webgpu: Engine::new(EngineKind::WebGpu, catalog.files),
            adapter: RwSignal::new(None),
        };
        let Self {
            cpu,
            webgpu,
            adapter,
            ..
        } = engines;

        // A worker loads only once, so every choice starts afresh.
        Effect::new(move || {
            if catalog.chosen.read().is_some() {
                cpu.start();
                webgpu.stop();
            }
        });
        // WebGPU waits for the CPU engine, so as not to hold up the first translation.
        let cpu_is_ready = Memo::new(move |_| cpu.is_ready());
        Effect::new(move || {
            if cpu_is_ready.get() {
                spawn_local(async move { adapter.set(Some(Adapter::find().await)) });
            }
        });
        Effect::new(move || {
            if cpu_is_ready.get()
                && engines.wants_webgpu()
                && webgpu.state.get() == EngineState::Off
            {
                webgpu.start();
            }
        });
        Effect::new(move || {
            if engines.choice.get() == EngineChoice::Auto
                && engines.wants_webgpu()
                && webgpu.is_ready()
                && let Some(direction) = cpu.directions.read().first()
            {
                // One after the other, so that they do not compete for the processor.
                let next = if cpu.latency.get().is_none() {
                    cpu
                } else {
                    webgpu
                };
                next.time(direction.job(TEST_SENTENCE));
            }
        });
        engines
    }

    /// The engine that is to translate now, if one is ready.
    pub fn active(self) -> Option<Engine> {
        let is_faster = |(cpu, webgpu): (f64, f64)| webgpu < cpu;
        let on_webgpu = self.wants_webgpu()
            && self.webgpu.is_ready()
            && (self.choice.get() == EngineChoice::WebGpu
                || self.latencies().is_some_and(is_faster));
        let engine = if on_webgpu { self.webgpu } else { self.cpu };
        engine.is_ready().then_some(engine)
    }

    /// Whether WebGPU was wanted and has failed.
    pub fn fell_back(self) -> bool {
        self.wants_webgpu() && self.webgpu.failure().is_some()
    }

    /// What the user should know about WebGPU. Without a GPU, that is nothing unless they chose it.
    pub fn explanation(self) -> Option<String> {
        let instead =
            |reason: &str| format!("WebGPU is not in use: {reason}. The CPU translates instead.");
        Some(match (self.choice.get(), self.adapter.get()?) {
            (EngineChoice::Auto, _) if let Some((cpu, webgpu)) = self.latencies() => format!(
                "A test sentence took {} on the CPU and {} on WebGPU.",
                format::duration(cpu),
                format::duration(webgpu)
            ),
            _ if let Some(reason) = self.webgpu.failure().filter(|_| self.wants_webgpu()) => {
                instead(&reason)
            }
            (EngineChoice::Auto | EngineChoice::Cpu, _) => return None,
            (_, Adapter::Missing) if !window().is_secure_context() => {
                instead("browsers offer it only over HTTPS")
            }
            (_, Adapter::Missing) => instead("this browser offers no adapter for it"),
            _ if !self.webgpu.is_ready() => {
                "Loading and checking WebGPU. The CPU translates meanwhile.".to_owned()
            }
            (_, Adapter::Software) => {
                "WebGPU runs on a software adapter in this browser, so it is slow.".to_owned()
            }
            (_, Adapter::Hardware) => return None,
        })
    }

    fn wants_webgpu(self) -> bool {
        matches!(
            (self.choice.get(), self.adapter.get()),
            (
                EngineChoice::WebGpu,
                Some(Adapter::Software | Adapter::Hardware)
            ) | (EngineChoice::Auto, Some(Adapter::Hardware))
        )
    }

    fn latencies(self) -> Option<(f64, f64)> {
        self.cpu.latency.get().zip(self.webgpu.latency.get())
    }
}
