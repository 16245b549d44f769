//! Several models on the same text, each in a worker of its own.

use leptos::prelude::*;
use shared::model_index::ListedModel;

use super::engine::{Engine, EngineKind};
use super::heat_map::heat_map;
use super::live;
use super::models::{DownloadProgress, fetch};
use super::state::TranslateState;
use crate::page::{Fold, format, task::Task};
use crate::translation::LanguagePair;

#[component]
pub fn SideBySide(state: TranslateState) -> impl IntoView {
    let models = Memo::new(move |_| {
        Vec::from_iter(
            state
                .catalog
                .models
                .get()
                .into_iter()
                .filter(|model| model.side_by_side),
        )
    });
    let is_open = RwSignal::new(false);
    let label = move || {
        let models = models.read();
        let names = Vec::from_iter(models.iter().map(|model| &*model.name)).join(" and ");
        let size = models.iter().map(|model| model.bytes).sum::<Option<u64>>();
        let size = size.map(|size| format!(" ({})", format::bytes(size as f64)));
        format!("Compare {names}{}", size.unwrap_or_default())
    };
    let columns = move || {
        let column = move |model| view! { <Column state model /> };
        let columns = || models.get().into_iter().map(column).collect_view();
        is_open
            .get()
            .then(|| view! { <div class="sheet"><div class="panes">{columns()}</div></div> })
    };
    // They may know another kind of text than the model that is chosen.
    let advice = move || {
        let model = models.get().into_iter().next().filter(|_| is_open.get())?;
        let example = model.examples.first()?.clone();
        let direction = LanguagePair::of(&model);
        let offer = move |_| state.show_example(&example, direction.clone());
        let domain = (!model.domain.is_empty()).then(|| format!("They know {}. ", model.domain));
        Some(
            view! { <p class="note">{domain} <button class="link" on:click=offer>"Try an example"</button></p> },
        )
    };
    view! {
        <section class="side-by-side" hidden=move || models.read().len() < 2><Fold title="Two models side by side">
            <label class="switch">
                <input type="checkbox" on:change=move |event| is_open.set(event_target_checked(&event)) />
                {label}
            </label>
            {advice}
            {columns}
        </Fold></section>
    }
}

#[component]
fn Column(state: TranslateState, model: ListedModel) -> impl IntoView {
    let file = RwSignal::new_local(None);
    let problem = RwSignal::new(None);
    let progress = RwSignal::new(DownloadProgress::default());
    let engine = Engine::new(EngineKind::Cpu, file);
    let name = model.name.clone();
    let fetching = Task::default();
    engine.start();
    fetching.start(async move {
        match fetch(&model, async {}, |now| progress.set(now)).await {
            Ok(bytes) => file.set(Some(vec![bytes])),
            Err(why) => problem.set(Some(why)),
        }
    });
    on_cleanup(move || fetching.cancel());

    let direction = Memo::new(move |_| {
        state
            .direction
            .get()
            .filter(|it| engine.directions.read().contains(it))
    });
    let active = move || engine.is_ready().then_some(engine);
    let output = live::follow(
        state.source,
        direction,
        state.glossary,
        active,
        || (),
        Signal::default(),
    );
    let note = move || {
        let output = output.read();
        Some(
            match (problem.get().or_else(|| engine.failure()), output.timing) {
                (Some(why), _) => format!("It could not be loaded: {why}."),
                _ if !engine.is_ready() => {
                    format!("Loading… {}", format::percent(progress.get().share()))
                }
                _ if direction.read().is_none() => {
                    "It does not translate in this direction.".into()
                }
                (_, Some(timing)) => format::duration(timing.milliseconds),
                _ => output.problem.clone()?,
            },
        )
    };
    let map_name = format!("Attention of {name}");
    let first = Memo::new(move |_| output.with(|it| it.sentence(it.positions().next()?).cloned()));
    view! {
        <div>
            <div class="pane-head"><h3>{name.clone()}</h3><span class="note">{note}</span></div>
            <p class="rendering" dir="auto" role="status" aria-label=name aria-busy=move || output.read().is_pending.to_string()>
                {move || output.read().text()}
            </p>
            {move || first.get().map(|sentence| heat_map(&map_name, &sentence, Signal::stored(None)))}
        </div>
    }
}
