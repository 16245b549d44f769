//! What is wrong with the input, each with a click that mends it.

use js_sys::JsString;
use leptos::prelude::*;

use super::live::Scoring;
use crate::page::{focus, once};
use crate::scoring::{BoxId, Fix, Remark};

#[component]
pub fn Warnings(scoring: Scoring, segment: RwSignal<usize>) -> impl IntoView {
    let apply = move |fix| {
        if let Fix::Show(line) = fix {
            segment.set(line);
            return focus("working".into());
        }
        let read = scoring.read.get_untracked();
        let nfc = |text: &str| JsString::from(text).normalize("NFC").into();
        scoring
            .draft
            .act("the fix", |input| fix.apply(input, &read, nfc));
        scoring.draft.focus_undo();
    };
    let button = move |(label, fix): (String, Fix)| {
        view! { <button class="link" on:click=once(move || apply(fix))>{label}</button> }
    };

    let problem = move || {
        let text = scoring.problem.get()?;
        let fix = scoring.read.read_untracked().fix_for_line_counts();
        Some(view! { <p class="problem" role="alert">{text} " " {fix.map(button)}</p> })
    };
    let remark =
        move |Remark { text, fix }| view! { <p class="remark">{text} " " {fix.map(button)}</p> };
    let remarks = move || {
        scoring.with_bleu(|scored| {
            let oddities = (0..scored.candidates()).filter_map(|index| {
                let text = format!(
                    "{}: {}",
                    BoxId::Candidate(index).label(),
                    scored.oddity(index)?
                );
                Some(Remark { text, fix: None })
            });
            // Advice on short text would only hide what a warning is about.
            let advice = scored
                .effective_order_advice()
                .filter(|_| scored.warnings().next().is_none());
            let remarks = oddities.chain(scored.warnings()).chain(advice);
            remarks.map(remark).collect_view()
        })
    };
    view! { <div class="warnings">{problem} {remarks}</div> }
}
