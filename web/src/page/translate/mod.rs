//! The Translate view.

mod adapter;
mod alternatives;
mod batch_worker;
mod confidence;
mod document;
mod engine;
mod engines;
mod glossaries;
mod glossary;
mod heat_map;
mod languages;
mod live;
mod models;
mod reference_score;
mod side_by_side;
mod source;
mod state;
mod status;
mod target;

use leptos::{ev, prelude::*};

use self::document::{DocumentNotices, Documents};
pub use self::glossaries::Glossaries;
use self::glossary::GlossaryBox;
use self::heat_map::Attention;
use self::models::{About, Adding, AddingNotice, ModelPicker};
use self::reference_score::ReferenceScore;
use self::side_by_side::SideBySide;
use self::source::SourcePane;
use self::state::TranslateState;
use self::status::{EngineNote, EnginePicker, Timing};
use self::target::TargetPane;
use super::{PageView, files::dropped_files};

#[component]
pub fn Translate() -> impl IntoView {
    let state = TranslateState::new();
    let catalog = state.catalog;
    let engines = state.engines;
    let documents = Documents::new(state);
    let adding = Adding::new(catalog);
    window_event_listener(ev::drop, move |event| {
        if PageView::current() == PageView::Translate {
            documents.open(adding.open_files(dropped_files(&event)));
        }
    });
    Effect::new(move || {
        if let Some(direction) = adding.added_for.get() {
            languages::choose(state, adding, direction);
        }
    });
    let is_blank = Memo::new(move |_| state.output.read().positions().next().is_none());

    view! {
        <h1>"Translate"</h1>
        <div class="sheet translator">
            <div class="panes">
                <SourcePane state documents adding />
                <TargetPane state documents adding />
            </div>
        </div>
        <AddingNotice adding />
        <DocumentNotices documents />
        <div class="columns options">
            <div><GlossaryBox state /><Examples state /></div>
            <div>
                <div class="pickers"><ModelPicker catalog adding /><EnginePicker choice=engines.choice /></div>
                <Timing state />
                <EngineNote engines catalog />
                <About catalog adding direction=state.direction />
            </div>
        </div>
        <div class="columns inside" hidden=is_blank>
            <Attention state />
            <ReferenceScore state />
        </div>
        <SideBySide state />
    }
}

#[component]
fn Examples(state: TranslateState) -> impl IntoView {
    move || {
        let model = state.catalog.chosen.get()?.first;
        let direction = state.direction.get()?;
        let from = direction.from.clone();
        let example = move |text: String| {
            let (label, direction) = (text.clone(), direction.clone());
            view! { <li><button on:click=move |_| state.show_example(&text, direction.clone())>{label}</button></li> }
        };
        let examples = match from {
            _ if from == model.from => model.examples,
            _ if from == model.to => model.reverse_examples,
            _ => Vec::new(),
        };
        (!examples.is_empty()).then(|| view! {
            <section>
                <h2 class="label">"Examples"</h2>
                <ul class="examples" lang=from>{examples.into_iter().map(example).collect_view()}</ul>
            </section>
        })
    }
}
