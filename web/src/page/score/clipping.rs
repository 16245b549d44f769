//! The clipping tables: how each n-gram of the candidate was counted.

use leptos::prelude::*;
use shared::metrics::NgramCounts;

use super::report::Report;
use crate::page::format;

/// More rows than this are drawn only on request, so that typing stays quick in a long segment.
const ROWS: usize = 50;

pub fn tables(report: &Report, show_all: RwSignal<bool>) -> impl IntoView + use<> {
    let orders = 1..=report.breakdown.counts.orders().len();
    let tables = orders.map(|order| table(report, order, show_all));
    view! {
        <section class="clipping">
            <h2>"How the n-grams were counted"</h2>
            <p class="prose">
                "An n-gram earns credit only as often as it occurs in any one reference: its count is \
                 clipped to the maximum over the references. The precision is the sum of the clipped \
                 counts over the sum of the counts."
            </p>
            <div class="tables">{tables.collect_view()}</div>
        </section>
    }
}

fn table(report: &Report, order: usize, show_all: RwSignal<bool>) -> Option<impl IntoView + use<>> {
    let totals = report.breakdown.counts.orders()[order - 1];
    let ngrams = report
        .breakdown
        .ngrams
        .iter()
        .filter(|ngram| ngram.order == order);
    let distinct = Some(ngrams.clone().count()).filter(|count| *count > 0)?;
    let shown = if show_all.get() {
        distinct
    } else {
        distinct.min(ROWS)
    };

    let name = format!("{order}-grams");
    let references = report.reference_numbers.iter();
    let headings = references.map(|number| view! { <th scope="col">"Ref " {*number}</th> });
    let toggle = (distinct > ROWS).then(|| {
        let label = match shown < distinct {
            true => format!("Show all {} rows", format::count(distinct)),
            false => "Show fewer rows".to_owned(),
        };
        view! { <button class="link" on:click=move |_| show_all.update(|all| *all = !*all)>{label}</button> }
    });
    Some(view! {
        // Focusable, so that the keyboard can scroll a table that is wider than the screen.
        <div class="sheet" role="group" aria-label=format!("Table of {name}") tabindex="0">
            <table>
                <caption class="unseen">{name.clone()}</caption>
                <thead>
                    <tr>
                        <th scope="col">{format!("{order}-gram")}</th>
                        <th scope="col">"Count"</th>
                        {headings.collect_view()}
                        <th scope="col">"Max"</th>
                        <th scope="col">"Clipped"</th>
                    </tr>
                </thead>
                <tbody>{ngrams.take(shown).map(row).collect_view()}</tbody>
                <tfoot>
                    <tr>
                        <th scope="row">"Sum"</th>
                        <td>{totals.total}</td>
                        <td colspan=report.reference_numbers.len() + 1></td>
                        <td>{totals.matches}</td>
                    </tr>
                </tfoot>
            </table>
            {toggle}
        </div>
    })
}

fn row(ngram: &NgramCounts) -> impl IntoView + use<> {
    let credit = match ngram.clipped_count {
        0 => "no-credit",
        clipped if clipped < ngram.count => "part-credit",
        _ => "full-credit",
    };
    let in_references = ngram
        .reference_counts
        .iter()
        .map(|&count| view! { <td>{count}</td> });
    view! {
        <tr class=credit>
            <th scope="row"><bdi>{ngram.text.clone()}</bdi></th>
            <td>{ngram.count}</td>
            {in_references.collect_view()}
            <td>{ngram.max_reference_count}</td>
            <td>{ngram.clipped_count}</td>
        </tr>
    }
}
