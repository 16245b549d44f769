//! The table of a corpus's segments, each with its own BLEU.

use leptos::prelude::*;

use super::comparison::signed;
use super::live::{Scored, Scoring};
use crate::page::{focus, format};

const PAGE: usize = 10;
/// In characters. The working below the table has a segment whole.
const EXCERPT: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Line,
    Score(usize),
    Difference,
}

impl Column {
    /// Of one segment, among each candidate's `scores`.
    fn value(self, scores: &[Vec<f64>], segment: usize) -> f64 {
        let score = |candidate: usize| scores.get(candidate).map_or(0.0, |it| it[segment]);
        match self {
            Self::Line => segment as f64,
            Self::Score(candidate) => score(candidate),
            Self::Difference => score(1) - score(0),
        }
    }
}

#[component]
pub fn Segments(scoring: Scoring, segment: RwSignal<usize>) -> impl IntoView {
    let (order, page) = (RwSignal::new((Column::Line, true)), RwSignal::new(0));
    let count = Memo::new(move |_| scoring.with_bleu(Scored::segments).unwrap_or(0));
    let is_pair = Memo::new(move |_| scoring.with_bleu(|it| it.report.segments.len()) == Some(2));
    let last_page = move || count.get().saturating_sub(1) / PAGE;
    let first = move || page.get().min(last_page()) * PAGE;

    let heading = move |column: Column, name: &'static str| {
        let state = move || match order.get() {
            (sorted, _) if sorted != column => None,
            (_, ascends) => Some(if ascends { "ascending" } else { "descending" }),
        };
        let sort = move |_| {
            order.update(|order| *order = (column, *order != (column, true)));
            page.set(0);
        };
        view! { <th scope="col" aria-sort=state><button on:click=sort>{name}</button></th> }
    };
    let scores = move || match is_pair.get() {
        true => vec![
            heading(Column::Score(0), "First"),
            heading(Column::Score(1), "Second"),
            heading(Column::Difference, "Gain"),
        ],
        false => vec![heading(Column::Score(0), "BLEU")],
    };
    let rows = move || {
        let ((column, ascends), first) = (order.get(), first());
        scoring.with_bleu(|scored| {
            let sign = if ascends { 1.0 } else { -1.0 };
            let key = |&at: &usize| sign * column.value(&scored.report.segments, at);
            let mut sorted = Vec::from_iter(0..scored.segments());
            sorted.sort_by(|a, b| key(a).total_cmp(&key(b)));
            rows(scored, sorted.into_iter().skip(first).take(PAGE), segment)
        })
    };
    let turn = move |label: &'static str, step: isize| {
        let next = move || {
            (first() / PAGE)
                .checked_add_signed(step)
                .filter(|it| *it <= last_page())
        };
        // A disabled button would drop the keyboard's place.
        view! {
            <button class="link" aria-disabled=move || next().is_none().to_string() on:click=move |_| next().into_iter().for_each(|it| page.set(it))>
                {label}
            </button>
        }
    };
    let shown = move || {
        let [from, to, all] =
            [first() + 1, (first() + PAGE).min(count.get()), count.get()].map(format::count);
        format!("{from} to {to} of {all}")
    };
    view! {
        <Show when=move || { count.get() > 1 }>
            <section class="part">
                <h2>"Segment by segment"</h2>
                <p id="wins" class="prose">{move || scoring.with_bleu(wins)}</p>
                <div class="sheet data segments">
                    <table>
                        <caption class="unseen">"Segments"</caption>
                        <thead>
                            <tr>{heading(Column::Line, "Line")} <th scope="col">"Text"</th> {scores}</tr>
                        </thead>
                        <tbody>{rows}</tbody>
                    </table>
                    <div class="row pages">{turn("Previous", -1)} <span class="note">{shown}</span> {turn("Next", 1)}</div>
                </div>
            </section>
        </Show>
    }
}

fn wins(scored: &Scored) -> String {
    let advice = "Sort by a column, or choose a line to see its working.";
    let [first, second] = &scored.report.segments[..] else {
        return format!(
            "The corpus's score comes from the summed counts, and is not the mean of these. {advice}"
        );
    };
    let count = |is: fn(&f64, &f64) -> bool| {
        format::count(first.iter().zip(second).filter(|(a, b)| is(a, b)).count())
    };
    format!(
        "The first candidate wins {}, the second wins {}, and {} are level. {advice}",
        count(f64::gt),
        count(f64::lt),
        count(f64::eq)
    )
}

fn rows(scored: &Scored, lines: impl Iterator<Item = usize>, segment: RwSignal<usize>) -> AnyView {
    let (corpus, scores) = (scored.corpus(), &scored.report.segments);
    let row = |at: usize| {
        let candidates = ["1st", "2nd"].into_iter().zip(&corpus.candidates);
        let texts = [("Ref", &corpus.references[0])]
            .into_iter()
            .chain(candidates)
            .map(|(name, lines)| {
                let mut excerpt = String::from_iter(lines[at].chars().take(EXCERPT));
                excerpt += if excerpt.len() < lines[at].len() {
                    "…"
                } else {
                    ""
                };
                let name = if name == "1st" && scores.len() == 1 {
                    "Out"
                } else {
                    name
                };
                view! { <p><span class="label">{name}</span> <bdi>{excerpt}</bdi></p> }
            });
        let best = scores.iter().map(|it| it[at]).fold(0.0, f64::max);
        let is_win = |score: f64| score == best && scores.iter().any(|it| it[at] < best);
        let cells = scores
            .iter()
            .map(|it| (format!("{:.2}", it[at]), is_win(it[at])));
        let gain =
            (scores.len() == 2).then(|| (signed(Column::Difference.value(scores, at)), false));
        let cells = cells
            .chain(gain)
            .map(|(text, wins)| view! { <td class:wins=wins>{text}</td> });
        let show = move |_| {
            segment.set(at);
            focus("working".into());
        };
        view! {
            <tr class:pointed=move || segment.get() == at>
                <th scope="row">
                    <button class="link" aria-label=format!("Working of line {}", at + 1) on:click=show>{at + 1}</button>
                </th>
                <td class="texts">{texts.collect_view()}</td>
                {cells.collect_view()}
            </tr>
        }
    };
    lines.map(row).collect_view().into_any()
}
