//! The terms of the score: a precision for each order, and the brevity penalty.

use leptos::prelude::*;

use super::report::Report;

pub fn terms(report: &Report) -> impl IntoView + use<> {
    let score = &report.score;
    let orders = report.breakdown.counts.orders().iter();
    let precisions = orders.zip(&score.precisions).zip(&score.weights).zip(1..);
    let precisions = precisions.map(|(((counts, &percent), &weight), order): (_, usize)| {
        let value = match weight > 0.0 {
            true => format!("{percent:.1}%"),
            false => "left out".to_owned(),
        };
        let working = format!("{}/{}", counts.matches, counts.total);
        let is_smoothed = counts.matches == 0 && percent > 0.0;
        term(
            format!("{order}-gram precision"),
            working,
            percent,
            value,
            is_smoothed,
        )
    });
    let penalty = term(
        "Brevity penalty".to_owned(),
        format!("{} vs {}", score.hypothesis_length, score.reference_length),
        100.0 * score.brevity_penalty,
        format!("{:.3}", score.brevity_penalty),
        false,
    );
    let remarks = report.remarks().into_iter();

    view! {
        <p class="formula">{formula(report)}</p>
        <table class="terms">
            <caption class="unseen">"Terms of the score"</caption>
            <tbody>{precisions.collect_view()} {penalty}</tbody>
        </table>
        <p class="note">{lengths(report)}</p>
        {remarks.map(|remark| view! { <p class="remark">{remark}</p> }).collect_view()}
    }
}

fn term(
    name: String,
    working: String,
    percent: f64,
    value: String,
    is_smoothed: bool,
) -> impl IntoView {
    view! {
        <tr>
            <th scope="row">{name}</th>
            <td class="working">{working}</td>
            <td class="bar" aria-hidden="true">
                <div><div class:smoothed=is_smoothed style:width=format!("{percent}%")></div></div>
            </td>
            <td class="value">{value} {is_smoothed.then(|| view! { <small>" smoothed"</small> })}</td>
        </tr>
    }
}

/// The penalty times the geometric mean of the precisions.
fn formula(report: &Report) -> impl IntoView + use<> {
    let score = &report.score;
    let counted = score
        .precisions
        .iter()
        .zip(&score.weights)
        .filter(|(_, weight)| **weight > 0.0);
    let factors: Vec<_> = counted
        .map(|(percent, _)| format!("{percent:.1}"))
        .collect();
    view! {
        {format!("= {:.3} × ({})", score.brevity_penalty, factors.join(" × "))}
        <sup><span class="unseen">" to the power "</span> {format!("1/{}", factors.len())}</sup>
    }
}

fn lengths(report: &Report) -> String {
    let (candidate, reference) = (
        report.score.hypothesis_length,
        report.score.reference_length,
    );
    let tokens = if candidate == 1 { "token" } else { "tokens" };
    let closest = if report.reference_numbers.len() > 1 {
        "closest "
    } else {
        ""
    };
    let verdict = match candidate < reference {
        true => format!("the penalty is exp(1 − {reference}/{candidate})"),
        false => "there is no penalty".to_owned(),
    };
    format!(
        "The candidate has {candidate} {tokens} and the {closest}reference {reference}, so {verdict}."
    )
}

/// The signature, free to break after each of its fields.
pub fn signature(report: &Report) -> impl IntoView + use<> {
    let fields = report.signature.split_inclusive('|');
    fields
        .map(|field| view! { {field.to_owned()} <wbr /> })
        .collect_view()
}
