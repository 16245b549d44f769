//! The Score view.

mod clipping;
mod comparison;
mod export;
mod form;
pub mod link;
mod live;
mod segments;
mod settings;
mod summary;
mod warnings;
mod working;

use leptos::{ev, prelude::*};

use self::comparison::Comparison;
use self::export::Export;
use self::form::Form;
use self::live::Scoring;
use self::segments::Segments;
use self::summary::{Signature, Summary};
use self::warnings::Warnings;
use self::working::Working;

#[component]
pub fn Score() -> impl IntoView {
    let input = RwSignal::new(link::current().unwrap_or_default());
    window_event_listener(ev::hashchange, move |_| {
        if let Some(linked) = link::current() {
            input.set(linked);
        }
    });
    let scoring = Scoring::follow(input);
    // The segment whose working is shown, counting from 0.
    let segment = RwSignal::new(0);

    view! {
        <h1>"Score"</h1>
        <p class="lead">"BLEU as sacreBLEU computes it, with the working shown."</p>
        <div class="sheet">
            <div class="panes">
                <Form input />
                <div class="target summary">
                    <Summary scoring />
                    <Warnings scoring segment />
                </div>
            </div>
            <Signature scoring />
        </div>
        <Comparison scoring />
        <Segments scoring segment />
        <Working scoring segment />
        <Export scoring />
    }
}
