//! The clipping tables: how each n-gram of the candidate was counted.

use leptos::prelude::*;
use shared::metrics::NgramCounts;
use web_sys::KeyboardEvent;

use super::pointer::{Pointer, SegmentBreakdown};
use crate::page::format;

/// More rows than this are drawn only on request, so that typing stays quick in a long segment.
const ROWS: usize = 50;

pub fn tables(segment: &SegmentBreakdown, show_all: RwSignal<bool>) -> impl IntoView + use<> {
    let orders = 1..=segment.breakdown.counts.orders().len();
    let tables = orders.map(|order| table(segment, order, show_all));
    view! {
        <p class="prose">
            "An n-gram earns credit only as often as it occurs in any one reference: its count is \
             clipped to the maximum over the references. The precision is the sum of the clipped \
             counts over the sum of the counts."
        </p>
        <div class="tables">{tables.collect_view()}</div>
    }
}

fn table(
    segment: &SegmentBreakdown,
    order: usize,
    show_all: RwSignal<bool>,
) -> Option<impl IntoView + use<>> {
    let totals = segment.breakdown.counts.orders()[order - 1];
    let all = &segment.breakdown.ngrams;
    let first = all.partition_point(|ngram| ngram.order < order);
    let distinct = all[first..].partition_point(|ngram| ngram.order == order);
    let shown = if show_all.get() {
        distinct
    } else {
        distinct.min(ROWS)
    };
    let last = first + shown.checked_sub(1)?;

    let pointer = segment.pointer;
    let press = move |event: KeyboardEvent| {
        let next = match (&*event.key(), pointer.get()) {
            ("ArrowDown", Pointer::Ngram(at)) if (first..=last).contains(&at) => at + 1,
            ("ArrowUp", Pointer::Ngram(at)) if (first..=last).contains(&at) => at.saturating_sub(1),
            ("ArrowDown" | "ArrowUp", _) => first,
            _ => return,
        };
        event.prevent_default();
        pointer.set(Pointer::Ngram(next.clamp(first, last)));
    };
    let rows = (first..=last).map(|at| row(segment, at, &all[at]));

    let name = format!("{order}-grams");
    let references = segment.reference_numbers.iter();
    let headings = references.map(|number| view! { <th scope="col">"Ref " {*number}</th> });
    let toggle = (distinct > ROWS).then(|| {
        let label = match shown < distinct {
            true => format!("Show all {} rows", format::count(distinct)),
            false => "Show fewer rows".to_owned(),
        };
        view! { <button class="link" on:click=move |_| show_all.update(|all| *all = !*all)>{label}</button> }
    });
    Some(view! {
        // Focusable, so that the keyboard can point at its rows, and scroll it if it is wide.
        <div class="sheet" role="group" aria-label=format!("Table of {name}") tabindex="0" on:keydown=press on:blur=move |_| pointer.set(Pointer::Nothing)>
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
                <tbody>{rows.collect_view()}</tbody>
                <tfoot>
                    <tr>
                        <th scope="row">"Sum"</th>
                        <td>{totals.total}</td>
                        <td colspan=segment.reference_numbers.len() + 1></td>
                        <td>{totals.matches}</td>
                    </tr>
                </tfoot>
            </table>
            {toggle}
        </div>
    })
}

fn row(segment: &SegmentBreakdown, at: usize, ngram: &NgramCounts) -> impl IntoView + use<> {
    let pointer = segment.pointer;
    let breakdown = segment.breakdown.clone();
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
        <tr
            class=credit
            class:pointed=move || pointer.get().is_on_ngram(&breakdown, at)
            on:pointerenter=move |_| pointer.set(Pointer::Ngram(at))
            on:pointerleave=move |_| pointer.set(Pointer::Nothing)
        >
            <th scope="row"><bdi>{ngram.text.clone()}</bdi></th>
            <td>{ngram.count}</td>
            {in_references.collect_view()}
            <td>{ngram.max_reference_count}</td>
            <td>{ngram.clipped_count}</td>
        </tr>
    }
}
