//! The choice of engine, and what the page says of it and of the model's download.

use leptos::prelude::*;

use super::engines::{EngineChoice, Engines};
use super::models::OfferedModels;
use super::state::TranslateState;
use crate::page::format;

#[component]
pub fn EnginePicker(choice: RwSignal<EngineChoice>) -> impl IntoView {
    const OPTIONS: [(EngineChoice, &str, &str); 3] = [
        (EngineChoice::Auto, "Auto", "Automatic"),
        (EngineChoice::Cpu, "CPU", "Processor (CPU)"),
        (EngineChoice::WebGpu, "WebGPU", "Graphics card (WebGPU)"),
    ];
    let choose = move |event| {
        let picked = event_target_value(&event);
        if let Some((picked, ..)) = OPTIONS.into_iter().find(|(_, value, _)| *value == picked) {
            choice.set(picked);
        }
    };
    view! {
        <label for="engine">"Engine"</label>
        <select id="engine" on:change=choose>
            {OPTIONS.map(|(_, value, name)| view! { <option value=value>{name}</option> })}
        </select>
    }
}

/// Which engine ran and for how long, or else what is being waited for.
#[component]
pub fn Timing(state: TranslateState) -> impl IntoView {
    let output = state.output;
    let status = move || match (output.read().timing, state.engines.active()) {
        _ if state.failure.read().is_some() => "Stopped".to_owned(),
        (Some(timing), _) => format!(
            "Translated in {} on {}",
            format::duration(timing.milliseconds),
            timing.engine
        ),
        (None, Some(_)) if output.read().is_pending => "Translating…".to_owned(),
        (None, Some(engine)) => format!("Ready on {}", engine.kind.name()),
        (None, None) if state.catalog.files.read().is_none() => "Waiting for the model".to_owned(),
        (None, None) => "Starting…".to_owned(),
    };
    view! { <p id="status" class="note">{status}</p> }
}

/// How much of the model is still to come, or the question whether it may be downloaded.
#[component]
pub fn Download(state: TranslateState) -> impl IntoView {
    let catalog = state.catalog;
    let size = Memo::new(move |_| {
        let is_due = catalog.files.read().is_none() && state.failure.read().is_none();
        let chosen = catalog.chosen.get().filter(|_| is_due)?;
        let size = chosen
            .models()
            .map(|model| model.bytes)
            .sum::<Option<u64>>();
        Some(size.map_or_else(String::new, |size| {
            format!(" of {}", format::bytes(size as f64))
        }))
    });
    let done = move || format::bytes(catalog.progress.get().done);
    move || {
        let size = size.get()?;
        Some(match catalog.unagreed.get() {
            Some(bytes) => view! {
                <div id="download">
                    <p class="note">"Your browser is set to save data. The model is downloaded once, and then kept."</p>
                    <button class="button" on:click=move |_| catalog.unagreed.set(None)>
                        "Download the model" {(bytes > 0).then(|| format!(" ({})", format::bytes(bytes as f64)))}
                    </button>
                </div>
            }
            .into_any(),
            None => view! {
                <div id="download">
                    <progress aria-label="Download" value=move || catalog.progress.get().share()></progress>
                    <p class="note">"Fetching the model: " {done} {size} ". You can type meanwhile."</p>
                </div>
            }
            .into_any(),
        })
    }
}

#[component]
pub fn EngineNote(engines: Engines, catalog: OfferedModels) -> impl IntoView {
    let explanation = Memo::new(move |_| engines.explanation());
    view! {
        <div id="model-note" aria-live="polite">
            {move || catalog.remark.get().map(|text| view! { <p class="remark">{text}</p> })}
        </div>
        <p id="engine-note" class="note" aria-live="polite">
            {explanation} " "
            <Show when=move || engines.fell_back()>
                // An engine that is off and wanted is started.
                <button class="link" on:click=move |_| engines.webgpu.stop()>"Try again"</button>
            </Show>
        </p>
    }
}
