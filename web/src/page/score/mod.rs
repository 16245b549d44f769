//! The Score view.

mod clipping;
mod input;
mod report;
mod summary;

use leptos::prelude::*;

use self::{
    input::{Form, Input},
    report::Report,
};

#[component]
pub fn Score() -> impl IntoView {
    let input = RwSignal::new(Input::default());
    let outcome = Memo::new(move |_| Report::of(&input.read()));
    let show_all_rows = RwSignal::new(false);

    let figure = move || with_report(outcome, |report| format!("{:.2}", report.score.score));
    let signature = move || with_report(outcome, summary::signature);
    let problem = Memo::new(move |_| outcome.read().as_ref().err().cloned());

    view! {
        <h1>"Score"</h1>
        <p class="lead">"BLEU as sacreBLEU computes it, with the working shown."</p>
        <div class="sheet">
            <div class="panes">
                <Form input />
                <div class="target summary">
                    <label for="bleu">"BLEU score"</label>
                    <output id="bleu">{move || figure().unwrap_or_else(|| "–".to_owned())}</output>
                    {move || with_report(outcome, summary::terms)}
                    {move || problem.get().map(|text| view! { <p class="problem" role="alert">{text}</p> })}
                    <p class="prose" hidden=move || *outcome.read() != Ok(None)>
                        "Type a candidate and at least one reference, or pick an example."
                    </p>
                </div>
            </div>
            <div class="title-block" hidden=move || figure().is_none()>
                <div class="cell">
                    <span class="label">"Signature"</span>
                    <code id="signature">{signature}</code>
                </div>
            </div>
        </div>
        {move || with_report(outcome, |report| clipping::tables(report, show_all_rows))}
    }
}

fn with_report<T>(
    outcome: Memo<Result<Option<Report>, String>>,
    show: impl FnOnce(&Report) -> T,
) -> Option<T> {
    outcome.read().as_ref().ok()?.as_ref().map(show)
}
