//! The Score view.

mod clipping;
mod comparison;
mod differences;
mod export;
mod form;
pub mod link;
mod live;
mod pointer;
mod segments;
mod settings;
mod summary;
mod warnings;
mod working;

use leptos::prelude::*;

use self::comparison::Comparison;
use self::differences::WhereTheyDiffer;
use self::export::Export;
use self::form::Form;
use self::live::Scoring;
use self::segments::Segments;
use self::settings::SettingsForm;
use self::summary::{Explanation, Figures, Signature};
use self::warnings::Warnings;
use self::working::Working;
use super::draft::{EditedInput, ViewInput};
use crate::scoring::ScoreInput;

impl ViewInput for ScoreInput {
    const VIEW: &str = "score";

    fn size(&self) -> usize {
        self.bytes()
    }
}

#[component]
pub fn Score() -> impl IntoView {
    let draft = EditedInput::restore();
    link::follow(draft);
    let scoring = Scoring::follow(draft);
    // The segment whose working is shown, counting from 0.
    let segment = RwSignal::new(0);

    view! {
        <h1>"Score"</h1>
        <div class="sheet scorer">
            <Form draft />
            <div class="summary">
                <Figures scoring />
                <Warnings scoring segment />
                <Explanation scoring />
            </div>
            <SettingsForm draft />
            <Signature scoring />
        </div>
        <Comparison scoring />
        <WhereTheyDiffer scoring />
        <Segments scoring segment />
        <Working scoring segment />
        <Export scoring />
    }
}
