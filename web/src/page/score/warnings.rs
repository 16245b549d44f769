//! What is wrong with the input, each with a click that mends it.

use js_sys::JsString;
use leptos::prelude::*;

use super::live::Scoring;
use crate::page::focus;
use crate::scoring::{Fix, Input, Remark};

/// The last fix, which can be undone until the input changes again.
#[derive(Clone)]
struct Applied {
    before: Input,
    after: Input,
}

#[component]
pub fn Warnings(scoring: Scoring, segment: RwSignal<usize>) -> impl IntoView {
    let input = scoring.input;
    let applied = RwSignal::new(None::<Applied>);
    let apply = move |fix| {
        if let Fix::Show(line) = fix {
            segment.set(line);
            return focus("working".into());
        }
        let before = input.get();
        let after = fix.apply(&before, |text| JsString::from(text).normalize("NFC").into());
        input.set(after.clone());
        applied.set(Some(Applied { before, after }));
        focus("undo".into());
    };
    let button = move |(label, fix): (String, Fix)| {
        view! { <button class="link" on:click=move |_| apply(fix)>{label}</button> }
    };

    let problem = move || {
        let text = scoring.problem.get()?;
        let fix = input.read_untracked().fix_for_line_counts();
        Some(view! { <p class="problem" role="alert">{text} " " {fix.map(button)}</p> })
    };
    let remark =
        move |Remark { text, fix }| view! { <p class="remark">{text} " " {fix.map(button)}</p> };
    let remarks = move || {
        scoring.with_bleu(|scored| {
            let remarks = scored.warnings().chain(scored.effective_order_advice());
            remarks.map(remark).collect_view()
        })
    };
    let can_undo = move || (applied.read().as_ref()).is_some_and(|it| it.after == *input.read());
    let undo = move |_| {
        if let Some(applied) = applied.get() {
            input.set(applied.before);
        }
    };
    view! {
        {problem}
        {remarks}
        <button id="undo" class="link" hidden=move || !can_undo() on:click=undo>"Undo the fix"</button>
    }
}
