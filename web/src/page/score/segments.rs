//! The table of a corpus's segments, each with its own BLEU.

use leptos::prelude::*;

use super::comparison::signed;
use super::live::Scoring;
use crate::page::{Fold, focus, format};
use crate::scoring::Scored;

/// How many segments the table shows at a time.
const PAGE: usize = 10;
/// How many characters of a text the table shows. The working below it has a segment whole.
const EXCERPT: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Line,
    Score(usize),
    Difference,
}

impl Column {
    /// What one segment is sorted by in this column.
    fn value(self, scored: &Scored, segment: usize) -> f64 {
        let score = |candidate| {
            scored
                .sentence_scores(segment)
                .nth(candidate)
                .unwrap_or(0.0)
        };
        match self {
            Self::Line => segment as f64,
            Self::Score(candidate) => score(candidate),
            Self::Difference => score(1) - score(0),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Sort {
    column: Column,
    ascends: bool,
}

impl Sort {
    fn ascending(column: Column) -> Self {
        Self {
            column,
            ascends: true,
        }
    }
}

#[component]
pub fn Segments(scoring: Scoring, segment: RwSignal<usize>) -> impl IntoView {
    let order = RwSignal::new(Sort::ascending(Column::Line));
    let page = RwSignal::new(0);
    let count = Memo::new(move |_| scoring.with_bleu(Scored::segments).unwrap_or(0));
    let is_pair = Memo::new(move |_| scoring.with_bleu(Scored::candidates) == Some(2));
    let last_page = move || count.get().saturating_sub(1) / PAGE;
    let first = move || page.get().min(last_page()) * PAGE;

    let heading = move |column: Column, name: &'static str| {
        let state = move || match order.get() {
            sort if sort.column != column => None,
            sort => Some(if sort.ascends {
                "ascending"
            } else {
                "descending"
            }),
        };
        let sort = move |_| {
            let ascends = order.get() != Sort::ascending(column);
            order.set(Sort { column, ascends });
            page.set(0);
        };
        view! { <th scope="col" aria-sort=state><button on:click=sort>{name}</button></th> }
    };
    let scores = move || match is_pair.get() {
        true => vec![
            heading(Column::Score(0), "Candidate"),
            heading(Column::Score(1), "Candidate 2"),
            heading(Column::Difference, "Difference"),
        ],
        false => vec![heading(Column::Score(0), "BLEU")],
    };
    let rows = move || {
        let Sort { column, ascends } = order.get();
        let first = first();
        scoring.with_bleu(|scored| {
            let sign = if ascends { 1.0 } else { -1.0 };
            let key = |&at: &usize| sign * column.value(scored, at);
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
        let from = format::count(first() + 1);
        let to = format::count((first() + PAGE).min(count.get()));
        let all = format::count(count.get());
        format!("{from} to {to} of {all}")
    };
    view! {
        <Show when=move || { count.get() > 1 }>
            <Fold title="Segment by segment">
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
            </Fold>
        </Show>
    }
}

fn wins(scored: &Scored) -> String {
    let advice = "Sort by a column, or choose a line to see its working.";
    let [first, second] = &scored.bleu().systems[..] else {
        return format!(
            "The corpus's score comes from the summed counts, and is not the mean of these. {advice}"
        );
    };
    let count = |is: fn(&f64, &f64) -> bool| {
        let pairs = first.sentences.iter().zip(&second.sentences);
        format::count(pairs.filter(|(a, b)| is(a, b)).count())
    };
    format!(
        "Candidate wins {}, Candidate 2 wins {}, and {} are level. {advice}",
        count(f64::gt),
        count(f64::lt),
        count(f64::eq)
    )
}

fn rows(scored: &Scored, lines: impl Iterator<Item = usize>, segment: RwSignal<usize>) -> AnyView {
    let text = scored.text();
    let is_pair = scored.candidates() == 2;
    let names = ["Reference", "Candidate", "Candidate 2"];
    let row = |at: usize| {
        let texts = text.references[..1].iter().chain(&text.candidates);
        let texts = names.iter().zip(texts).map(|(&name, lines)| {
            view! { <p><span class="label">{name}</span> <bdi>{excerpt(lines[at])}</bdi></p> }
        });
        let scores = scored.sentence_scores(at);
        let is_win = |score: f64| scores.clone().any(|other| other < score);
        let cells = (scores.clone()).map(|score| (format!("{score:.2}"), is_win(score)));
        let gain = is_pair.then(|| (signed(Column::Difference.value(scored, at)), false));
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

fn excerpt(line: &str) -> String {
    match line.char_indices().nth(EXCERPT) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
