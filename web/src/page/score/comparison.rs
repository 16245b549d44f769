//! Two candidates' scores, and whether their difference could be chance.

use leptos::prelude::*;
use shared::metrics::MetricReport;

use super::live::Scoring;

const COLUMNS: [&str; 5] = [
    "Candidate",
    "Candidate 2",
    "Difference",
    "95% interval",
    "p",
];

#[component]
pub fn Comparison(scoring: Scoring) -> impl IntoView {
    move || {
        scoring.with(|scored| {
            let rows = scored.results.report.metrics.iter().filter_map(row).collect_view();
            let caveat = scored.caveat().map(|text| view! { <p id="caveat" class="remark">{text}</p> });
            Some(view! {
                <section class="part">
                    <h2>"Which is better?"</h2>
                    <p id="verdict">{scored.verdict()?}</p>
                    <div class="sheet data comparison" role="group" aria-label="Table of both candidates' scores" tabindex="0">
                        <table>
                            <caption class="unseen">"Comparison"</caption>
                            <thead>
                                <tr>
                                    <th scope="col">"Metric"</th>
                                    {COLUMNS.map(|name| view! { <th scope="col">{name}</th> })}
                                </tr>
                            </thead>
                            <tbody>{rows}</tbody>
                        </table>
                    </div>
                    {caveat}
                    <p class="note">"p estimates how often two equally good systems would be this far apart by chance."</p>
                </section>
            })
        })
    }
}

/// A difference with its sign, where minus is U+2212.
pub fn signed(value: f64) -> String {
    format!("{value:+.2}").replace('-', "−")
}

fn row(metric: &MetricReport) -> Option<impl IntoView + use<>> {
    let [first, second] = &metric.systems[..] else {
        return None;
    };
    let interval = second.paired.and_then(|test| test.interval).map(|it| {
        let low = signed(it.mean - it.half_width);
        format!("{low} to {}", signed(it.mean + it.half_width))
    });
    let p_value = second.paired.map(|test| format!("{:.4}", test.p_value));
    let cells = [
        format!("{:.2}", first.score),
        format!("{:.2}", second.score),
        signed(second.score - first.score),
        interval.unwrap_or("–".into()),
        p_value.unwrap_or("–".into()),
    ];
    let note = (metric.lower_is_better).then(|| view! { <small>" lower is better"</small> });
    // On a narrow screen each cell shows its own heading.
    let cell = |(cell, column)| view! { <td data-column=column>{cell}</td> };
    let cells = cells.into_iter().zip(COLUMNS).map(cell).collect_view();
    Some(view! { <tr><th scope="row">{metric.name.clone()} {note}</th> {cells}</tr> })
}
