//! The score, why it is what it is, and its terms.

use leptos::prelude::*;
use shared::metrics::{BleuScore, BleuTerms, MetricReport};

use super::live::Scoring;
use crate::scoring::Scored;

/// Each candidate's scores, under its name.
#[component]
pub fn Figures(scoring: Scoring) -> impl IntoView {
    let count = Memo::new(move |_| scoring.with_bleu(Scored::candidates).unwrap_or(1));
    let figures = move |index: usize| {
        let id = if index == 0 { "bleu" } else { "bleu-2" };
        let with = move |show: fn(&Scored, usize) -> Option<String>| {
            scoring.with(|it| (index < it.candidates()).then(|| show(it, index)))??
        };
        let figure = move || {
            with(|scored, index| {
                let system = &scored.bleu().systems[index];
                let is_defined = system.bleu.as_ref()?.undefined.is_none();
                is_defined.then(|| format!("{:.2}", system.score))
            })
        };
        let interval = move || {
            with(|scored, index| {
                let half_width = scored.bleu().systems[index].interval?.half_width;
                Some(format!("± {half_width:.2} (95% interval)"))
            })
        };
        let other = move |metric: &MetricReport| {
            let score = format!("{:.2}", metric.systems.get(index)?.score);
            Some(view! { <div><dt>{metric.name.clone()}</dt><dd>{score}</dd></div> })
        };
        let others = move || {
            scoring.with(|it| {
                it.results.report.metrics[1..]
                    .iter()
                    .map(other)
                    .collect_view()
            })
        };
        view! {
            <div>
                <label for=id>"BLEU score" {(index > 0).then(|| view! { <span class="unseen">" of Candidate 2"</span> })}</label>
                <p class="owner">{move || with(|scored, index| Some(scored.name_of(index)))}</p>
                <output id=id>{move || figure().unwrap_or_else(|| "–".to_owned())}</output>
                <p id=(index == 0).then_some("interval") class="note">{interval}</p>
                <dl>{others}</dl>
            </div>
        }
    };
    view! {
        <div class="figures" aria-busy=move || scoring.is_busy.get().to_string()>
            <For each=move || 0..count.get() key=|index| *index children=figures />
        </div>
    }
}

/// What the scores mean, and how the first candidate's BLEU comes about.
#[component]
pub fn Explanation(scoring: Scoring) -> impl IntoView {
    let notes = move || {
        let note = |text| view! { <p class="note">{text}</p> };
        scoring.with_bleu(|it| it.results.notes().map(note).collect_view())
    };
    let has_others = move || scoring.with(|it| it.results.report.metrics.len() > 1) == Some(true);
    let is_blank = move || scoring.with_bleu(|_| ()).is_none() && scoring.problem.read().is_none();
    view! {
        <div class="explanation">
            <p class="note">
                "BLEU counts the runs of words (n-grams) that a translation shares with its references, from 0 to 100."
                <span hidden=move || !has_others()>
                    " chrF counts runs of characters. TER counts the edits that 100 words need, so lower is better."
                </span>
            </p>
            {move || scoring.with_bleu(terms)}
            {notes}
            <p class="prose" hidden=move || !is_blank()>
                {move || match scoring.is_busy.get() {
                    true => "Scoring…",
                    false => "Type or drop a candidate and at least one reference, or pick an example.",
                }}
            </p>
        </div>
    }
}

fn terms(scored: &Scored) -> impl IntoView + use<> {
    let BleuTerms { counts, score, .. } = scored.terms();
    let orders = counts.orders().iter();
    let precisions = orders.zip(&score.precisions).zip(&score.weights).zip(1..);
    let precisions = precisions.map(|(((counts, &percent), &weight), order): (_, usize)| {
        let value = match weight > 0.0 {
            true => format!("{percent:.1}%"),
            false => "left out".to_owned(),
        };
        let working = format!("{}/{}", counts.matches, counts.total);
        let unsmoothed = 100.0 * counts.matches as f64 / counts.total.max(1) as f64;
        let is_smoothed = weight > 0.0 && (percent - unsmoothed).abs() > 1e-9;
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

    let summary = scored.bleu_metric().summary(counts);
    view! {
        <p class="formula">{format!("BLEU of {} ", scored.name_of(0))} {formula(score)}</p>
        <p id="why">{summary}</p>
        <table class="terms">
            <caption class="unseen">"Terms of the score"</caption>
            <tbody>{precisions.collect_view()} {penalty}</tbody>
        </table>
        <div class="brevity">{curve(score)}<p class="note">{lengths(score)}</p></div>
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
                <div><div class:smoothed=is_smoothed style:width=format!("{:.1}%", percent.min(100.0))></div></div>
            </td>
            <td class="value">{value} {is_smoothed.then(|| view! { <small>" smoothed"</small> })}</td>
        </tr>
    }
}

/// The penalty times the weighted geometric mean of the precisions.
fn formula(score: &BleuScore) -> impl IntoView + use<> {
    let terms = score.precisions.iter().zip(&score.weights);
    let terms = Vec::from_iter(terms.filter(|(_, weight)| **weight > 0.0));
    let power = |base: String, exponent: String| {
        view! { {base} <sup><span class="unseen">" to the power "</span> {exponent}</sup> }
    };
    let is_even = terms
        .iter()
        .all(|(_, weight)| (**weight * terms.len() as f64 - 1.0).abs() < 1e-9);
    let factors = if is_even && !terms.is_empty() {
        let factors = Vec::from_iter(terms.iter().map(|(percent, _)| format!("{percent:.1}")));
        vec![power(
            format!(" × ({})", factors.join(" × ")),
            format!("1/{}", terms.len()),
        )]
    } else {
        let factor = |(percent, weight): &(&f64, &f64)| {
            power(
                format!(" × {:.3}", *percent / 100.0),
                format!("{weight:.2}"),
            )
        };
        terms.iter().map(factor).collect()
    };
    let scale = if is_even && !terms.is_empty() {
        ""
    } else {
        "100 × "
    };
    view! { {format!("= {scale}{:.3}", score.brevity_penalty)} {factors} }
}

/// The brevity penalty against the ratio of the lengths, with a dot for this score.
fn curve(score: &BleuScore) -> impl IntoView + use<> {
    const LONGEST: f64 = 1.5;
    let point = |ratio: f64| {
        let penalty = (1.0 - 1.0 / ratio).exp().min(1.0);
        (14.0 + 100.0 * ratio.min(LONGEST), 58.0 - 50.0 * penalty)
    };
    let step = |step: u8| {
        let (x, y) = point(f64::from(step) / 20.0);
        format!("{x:.1},{y:.1} ")
    };
    let (x, y) = point(score.length_ratio());
    let label = format!(
        "The penalty rises to 1 as the length ratio does. Here the ratio is {:.2} and the penalty {:.3}.",
        score.length_ratio(),
        score.brevity_penalty
    );
    view! {
        <svg viewBox="0 0 170 72" role="img" aria-label=label>
            <path class="axes" d="M14 4V58H166M114 58V61" />
            <text x="2" y="11">"1"</text>
            <text x="2" y="60">"0"</text>
            <text x="14" y="70">"length ratio"</text>
            <text x="111" y="70">"1"</text>
            <polyline points=String::from_iter((0..=30).map(step)) />
            <circle cx=format!("{x:.1}") cy=format!("{y:.1}") r="3.500" />
        </svg>
    }
}

fn lengths(score: &BleuScore) -> String {
    let candidate = score.hypothesis_length;
    let reference = score.reference_length;
    let tokens = if candidate == 1 { "token" } else { "tokens" };
    let verdict = match candidate < reference {
        true => format!("the penalty is exp(1 − {reference}/{candidate})"),
        false => "there is no penalty".to_owned(),
    };
    format!(
        "The candidate has {candidate} {tokens} and the closest reference {reference}, so {verdict}."
    )
}

/// BLEU's signature, free to break after each of its fields.
#[component]
pub fn Signature(scoring: Scoring) -> impl IntoView {
    move || {
        let signature = scoring.with_bleu(|it| it.bleu().signature.to_string())?;
        let fields = signature
            .split_inclusive('|')
            .map(|field| view! { {field.to_owned()} <wbr /> });
        Some(view! {
            <div class="signature">
                    <span class="note">"Signature: the settings to publish beside the score"</span>
                    <code id="signature">{fields.collect_view()}</code>
            </div>
        })
    }
}
