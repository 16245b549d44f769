//! The Translate view.

mod adapter;
mod catalog;
mod engine;
mod engines;
mod live;

use leptos::prelude::*;

use self::{
    catalog::{Catalog, Model},
    engines::{Choice, Engines},
    live::Output,
};
use super::{
    format,
    text_box::{LIMIT, TextBox},
};

#[component]
pub fn Translate() -> impl IntoView {
    let source = RwSignal::new(String::new());
    let catalog = Catalog::open();
    let engines = Engines::new(catalog);
    let output = live::follow(source, catalog.chosen, engines);

    // Until this is mended, no text can be translated.
    let breakdown = Memo::new(move |_| {
        let crash = || {
            Some(format!(
                "The model could not be run: {}.",
                engines.cpu.failure()?
            ))
        };
        catalog.problem.get().or_else(crash)
    });
    let of_model = move |field: fn(Model) -> String| move || catalog.chosen.get().map(field);
    let length = Memo::new(move |_| source.read().chars().count());

    view! {
        <h1>"Translate"</h1>
        <p class="lead">"A neural translator, small enough to run in this tab."</p>
        <div class="sheet">
            <div class="panes">
                <div class="pane">
                    <div class="pane-head">
                        <h2>{of_model(|model| format::language(&model.from))}</h2>
                        <span class="counter" class:over=move || { length.get() > LIMIT }>
                            {move || format::count(length.get())} " / " {format::count(LIMIT)}
                        </span>
                    </div>
                    <TextBox
                        text=source
                        edit=move |text| source.set(text)
                        attr:id="source"
                        attr:aria-label="Source text"
                        attr:placeholder="Type or paste text"
                        attr:lang=of_model(|model| model.from)
                    />
                </div>
                <div class="pane target">
                    <div class="pane-head">
                        <h2>{of_model(|model| format::language(&model.to))}</h2>
                    </div>
                    <output
                        for="source"
                        dir="auto"
                        aria-label="Translation"
                        aria-busy=move || {
                            (output.read().is_pending && breakdown.read().is_none()).to_string()
                        }
                        lang=of_model(|model| model.to)
                    >
                        {move || output.read().lines.join("\n")}
                    </output>
                    <Problem catalog breakdown output />
                </div>
            </div>
            <div class="title-block">
                <ModelPicker catalog />
                <EnginePicker choice=engines.choice />
                <Timing catalog engines breakdown output />
            </div>
        </div>
        <EngineNote engines />
        {move || catalog.chosen.get().map(|model| view! { <About model source /> })}
    }
}

#[component]
fn Problem(
    catalog: Catalog,
    breakdown: Memo<Option<String>>,
    output: Memo<Output>,
) -> impl IntoView {
    let problem = Memo::new(move |_| breakdown.get().or_else(|| output.read().problem.clone()));
    move || {
        let problem = problem.get()?;
        let retry = breakdown.read().is_some().then(|| {
            view! { <button class="link" on:click=move |_| catalog.reload()>"Try again"</button> }
        });
        Some(view! { <p class="problem" role="alert">{problem} " " {retry}</p> })
    }
}

#[component]
fn ModelPicker(catalog: Catalog) -> impl IntoView {
    let choose = move |event| {
        let file = event_target_value(&event);
        let models = catalog.models.get_untracked();
        if let Some(model) = models.into_iter().find(|model| model.file == file) {
            catalog.choose(model);
        }
    };
    let option = |model: Model| view! { <option value=model.file>{model.name}</option> };
    view! {
        <div class="cell wide">
            <label for="model">"Model"</label>
            <select id="model" on:change=choose>
                {move || catalog.models.get().into_iter().map(option).collect_view()}
            </select>
        </div>
    }
}

#[component]
fn EnginePicker(choice: RwSignal<Choice>) -> impl IntoView {
    const OPTIONS: [(Choice, &str, &str); 3] = [
        (Choice::Auto, "auto", "Auto"),
        (Choice::Cpu, "cpu", "CPU"),
        (Choice::WebGpu, "webgpu", "WebGPU"),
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
fn Timing(
    catalog: Catalog,
    engines: Engines,
    breakdown: Memo<Option<String>>,
    output: Memo<Output>,
) -> impl IntoView {
    let status = move || match (output.read().timing, engines.active()) {
        _ if breakdown.read().is_some() => "Stopped".to_owned(),
        (Some((kind, milliseconds)), _) => {
            format!("{} on {}", format::duration(milliseconds), kind.name())
        }
        (None, Some(engine)) if output.read().is_pending => {
            format!("Working on {}…", engine.kind.name())
        }
        (None, Some(engine)) => format!("Ready on {}", engine.kind.name()),
        (None, None) if catalog.file.read().is_none() => "Downloading the model…".to_owned(),
        (None, None) => "Starting…".to_owned(),
    };
    view! {
        <div class="cell">
            <span class="label">"Status"</span>
            <p id="status">{status}</p>
        </div>
    }
}

#[component]
fn EngineNote(engines: Engines) -> impl IntoView {
    let explanation = Memo::new(move |_| engines.explanation());
    view! {
        <p id="engine-note" class="note" aria-live="polite">
            {explanation} " "
            <Show when=move || engines.fell_back()>
                // An engine that is off and wanted is started.
                <button class="link" on:click=move |_| engines.webgpu.stop()>"Try again"</button>
            </Show>
        </p>
    }
}

#[component]
fn About(model: Model, source: RwSignal<String>) -> impl IntoView {
    let has_examples = !model.examples.is_empty();
    let example = |text: String| {
        let label = text.clone();
        view! { <li><button on:click=move |_| source.set(text.clone())>{label}</button></li> }
    };
    view! {
        <div class="columns">
            <section hidden=!has_examples>
                <h2 class="label">"Examples"</h2>
                <ul class="examples" lang=model.from>
                    {model.examples.into_iter().map(example).collect_view()}
                </ul>
            </section>
            <section hidden=model.about.is_empty()>
                <h2 class="label">"What this model knows"</h2>
                <p class="prose">{model.about.clone()}</p>
            </section>
        </div>
    }
}
