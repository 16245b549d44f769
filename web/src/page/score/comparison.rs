//! Two candidates' scores, and whether their difference could be chance.

use leptos::prelude::*;

use super::live::{Scored, Scoring};
use crate::scoring::{Difference, Measure};

const SIGNIFICANT: f64 = 0.05;

#[component]
pub fn Comparison(scoring: Scoring) -> impl IntoView {
    move || {
        scoring.with(|scored| {
            let rows = scored.report.measures.iter().filter_map(row).collect_view();
            Some(view! {
                <section class="part">
                    <h2>"Which is better?"</h2>
                    <p id="verdict">{verdict(scored)?}</p>
                    <div class="sheet data" role="group" aria-label="Table of both candidates' scores" tabindex="0">
                        <table>
                            <caption class="unseen">"Comparison"</caption>
                            <thead>
                                <tr>
                                    {["Metric", "Candidate", "Candidate 2", "Difference", "95% interval", "p"]
                                        .map(|name| view! { <th scope="col">{name}</th> })}
                                </tr>
                            </thead>
                            <tbody>{rows}</tbody>
                        </table>
                    </div>
                </section>
            })
        })
    }
}

/// With a true minus sign.
pub fn signed(value: f64) -> String {
    format!("{value:+.2}").replace('-', "−")
}

fn row(measure: &Measure) -> Option<impl IntoView + use<>> {
    let &[first, second] = &measure.scores[..] else {
        return None;
    };
    let test = measure
        .difference
        .as_ref()
        .map(|Difference { interval, p_value }| {
            let ends = [-1.0, 1.0].map(|side| signed(interval.mean + side * interval.half_width));
            [ends.join(" to "), format!("{p_value:.4}")]
        });
    let scores = [
        format!("{first:.2}"),
        format!("{second:.2}"),
        signed(second - first),
    ];
    let cells = scores
        .into_iter()
        .chain(test.unwrap_or(["–".into(), "–".into()]));
    let note = measure
        .lower_is_better
        .then(|| view! { <small>" lower is better"</small> });
    Some(view! {
        <tr><th scope="row">{measure.name.clone()} {note}</th> {cells.map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr>
    })
}

fn verdict(scored: &Scored) -> Option<String> {
    let bleu = &scored.report.measures[0];
    let gain = bleu.scores.get(1)? - bleu.scores[0];
    if gain == 0.0 {
        return Some("Both candidates have the same BLEU.".into());
    }
    let leader = if gain > 0.0 {
        "The second"
    } else {
        "The first"
    };
    let lead = format!("{leader} candidate is {:.2} BLEU ahead", gain.abs());
    Some(match &bleu.difference {
        None if scored.segments() == 1 => {
            format!("{lead}. One segment is too little to tell that from chance.")
        }
        None => format!("{lead}."),
        Some(it) if it.p_value < SIGNIFICANT => format!(
            "{lead}, which is unlikely to be chance (p = {:.4}).",
            it.p_value
        ),
        Some(it) => format!("{lead}, which could be chance (p = {:.4}).", it.p_value),
    })
}
