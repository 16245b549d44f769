//! The Translate view.

mod adapter;
mod alternatives;
mod desk;
mod document;
mod engine;
mod engines;
mod heat_map;
mod judge;
mod languages;
mod live;
mod models;
mod side_by_side;
mod source;
mod status;
mod target;

use leptos::{ev, prelude::*};

use self::desk::Desk;
use self::document::{Document, DocumentNotice};
use self::heat_map::Attention;
use self::judge::Judge;
use self::models::{About, Adding, AddingNotice, ModelPicker};
use self::side_by_side::SideBySide;
use self::source::SourcePane;
use self::status::{EngineNote, EnginePicker, Timing};
use self::target::TargetPane;
use super::{Route, files::dropped_files};

#[component]
pub fn Translate() -> impl IntoView {
    let desk = Desk::new();
    let (catalog, engines) = (desk.catalog, desk.engines);
    let (document, adding) = (Document::new(desk), Adding::new(catalog));
    window_event_listener(ev::drop, move |event| {
        let first = dropped_files(&event).into_iter().next();
        match first.filter(|_| Route::current() == Route::Translate) {
            Some(file) if file.name().ends_with(".safetensors") => adding.open_file(file),
            Some(file) => document.open(file),
            None => {}
        }
    });
    let is_blank = Memo::new(move |_| desk.output.read().places().next().is_none());

    view! {
        <h1>"Translate"</h1>
        <p class="lead">"A neural translator, small enough to run in this tab."</p>
        <div class="sheet desk">
            <div class="panes">
                <SourcePane desk document />
                <TargetPane desk document />
            </div>
            <div class="title-block">
                <ModelPicker catalog adding />
                <EnginePicker choice=engines.choice />
                <Timing desk />
            </div>
        </div>
        <EngineNote engines />
        <AddingNotice adding />
        <DocumentNotice document />
        <div class="columns">
            <Examples desk />
            <About catalog adding direction=desk.direction />
        </div>
        <div class="columns inside" hidden=is_blank>
            <Attention desk />
            <Judge desk />
        </div>
        <SideBySide desk />
    }
}

#[component]
fn Examples(desk: Desk) -> impl IntoView {
    let example = move |text: String| {
        let label = text.clone();
        view! { <li><button on:click=move |_| desk.source.set(text.clone())>{label}</button></li> }
    };
    move || {
        let (model, from) = (desk.catalog.chosen.get()?, desk.direction.get()?.from);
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
