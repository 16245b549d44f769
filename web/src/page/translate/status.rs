//! The choice of engine, and what the page says of it.

use leptos::prelude::*;

use super::engines::{EngineChoice, Engines};
use super::models::Catalog;
use super::state::TranslateState;
use crate::page::format;

#[component]
pub fn EnginePicker(choice: RwSignal<EngineChoice>) -> impl IntoView {
    const OPTIONS: [(EngineChoice, &str, &str); 3] = [
        (EngineChoice::Auto, "auto", "Auto"),
        (EngineChoice::Cpu, "cpu", "CPU"),
        (EngineChoice::WebGpu, "webgpu", "WebGPU"),
    ];
    let choose = move |event| {
        let picked = event_target_value(&event);
        if let Some((picked, ..)) = OPTIONS.into_iter().find(|(_, value, _)| *value == picked) {
            choice.set(picked);
        }
    };
    view! {
        <div class="cell narrow">
            <label for="engine">"Engine"</label>
            <select id="engine" on:change=choose>
                {OPTIONS.map(|(_, value, name)| view! { <option value=value>{name}</option> })}
            </select>
        </div>
    }
}

/// Which engine ran and for how long, or else what is being waited for.
#[component]
pub fn Timing(state: TranslateState) -> impl IntoView {
    let TranslateState {
        catalog,
        engines,
        failure,
        output,
        ..
    } = state;
    let is_downloading = move || catalog.files.read().is_none() && failure.read().is_none();
    let share = move || catalog.progress.get().share();
    let status = move || match (output.read().timing, engines.active()) {
        _ if failure.read().is_some() => "Stopped".to_owned(),
        (Some(timing), _) => format!(
            "{} on {}",
            format::duration(timing.milliseconds),
            timing.engine
        ),
        (None, Some(engine)) if output.read().is_pending => {
            format!("Working on {}…", engine.kind.name())
        }
        (None, Some(engine)) => format!("Ready on {}", engine.kind.name()),
        (None, None) if is_downloading() => {
            format!("Downloading the model… {}", format::percent(share()))
        }
        (None, None) => "Starting…".to_owned(),
    };
    view! {
        <div class="cell">
            <span class="label">"Status"</span>
            <p id="status">{status}</p>
            <progress aria-label="Download" hidden=move || !is_downloading() value=share></progress>
        </div>
    }
}

#[component]
pub fn EngineNote(engines: Engines, catalog: Catalog) -> impl IntoView {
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
