//! Where two candidates differ: in BLEU's terms, in words, by length, and in single segments.

use leptos::prelude::*;
use shared::metrics::differences::{Differences, MarkedWord, NgramDifference, Win};

use super::comparison::signed;
use super::live::Scoring;
use crate::page::Fold;
use crate::scoring::BoxId;

/// How many n-grams of each ranking are shown, and how many of the segments that each wins.
const NGRAMS: usize = 8;
const WINS: usize = 3;

#[component]
pub fn WhereTheyDiffer(scoring: Scoring) -> impl IntoView {
    let found = Memo::new(move |_| scoring.with(|it| it.results.differences.clone())?);
    view! {
        <div id="differences" hidden=move || found.read().is_none()>
            <Fold title="Where do they differ?">{move || found.get().map(|it| differences(&it))}</Fold>
        </div>
    }
}

fn differences(found: &Differences) -> AnyView {
    let part = |name: &str, values: [f64; 2], difference: f64| {
        let cells = values.map(|value| view! { <td>{format!("{value:.2}")}</td> });
        view! { <tr><th scope="row">{name.to_owned()}</th> {cells} <td>{signed(difference)}</td></tr> }
    };
    let parts = found
        .parts
        .iter()
        .map(|it| part(&it.name, it.values, it.difference))
        .collect_view();
    let by_frequency = found
        .by_frequency
        .iter()
        .map(|it| (it.frequencies.clone(), it.f_measure));
    let by_length = found
        .by_length
        .iter()
        .map(|it| (it.lengths.clone(), it.bleu));
    view! {
        <div class="sheet data" role="group" aria-label="Table of the parts" tabindex="0">
            <table>
                <caption class="unseen">"Parts of the difference"</caption>
                <thead><tr>
                    {["Part", "Candidate", "Candidate 2", "Difference in BLEU"].map(|it| view! { <th scope="col">{it}</th> })}
                </tr></thead>
                <tbody>{parts} {part("BLEU, the sum of the parts", found.bleu, found.bleu[1] - found.bleu[0])}</tbody>
            </table>
        </div>
        <div class="columns">
            {chart("Words by their frequency in the reference", "F-measure: how well each recalls those words, and writes no more of them.", by_frequency.collect())}
            {chart("BLEU by the length of the reference", "The length is in words and punctuation marks.", by_length.collect())}
        </div>
        <div class="columns">{[0, 1].map(|candidate| strengths(found, candidate))}</div>
    }
    .into_any()
}

/// A pair of bars for each range, on a scale from 0 to 100.
fn chart(title: &'static str, note: &'static str, ranges: Vec<(String, [f64; 2])>) -> AnyView {
    let row = |(range, values): (String, [f64; 2])| {
        let bar = |candidate: usize| {
            let (value, label) = (values[candidate], BoxId::Candidate(candidate).label());
            view! {
                <div class=format!("of-{candidate}")>
                    <i style:width=format!("{:.1}%", 0.85 * value.min(100.0))></i>
                    <span class="unseen">{label} " "</span> {format!("{value:.1}")}
                </div>
            }
        };
        view! { <tr><th scope="row">{range}</th><td>{[0, 1].map(bar)}</td></tr> }
    };
    view! {
        <figure class="chart">
            <figcaption><h3>{title}</h3><p class="note">{note}</p></figcaption>
            <p class="note key" aria-hidden="true"><span class="of-0"><i></i>"Candidate"</span><span class="of-1"><i></i>"Candidate 2"</span></p>
            <table>{ranges.into_iter().map(row).collect_view()}</table>
        </figure>
    }
    .into_any()
}

/// What sets one candidate apart from the other.
fn strengths(found: &Differences, candidate: usize) -> AnyView {
    let ranking = |title: &'static str, lists: &[Vec<NgramDifference>; 2]| {
        let item = |it: &NgramDifference| {
            let counts = format!("{} : {}", it.counts[candidate], it.counts[1 - candidate]);
            view! { <li><bdi>{it.text.clone()}</bdi> " " <small>{counts}</small></li> }
        };
        let items = lists[candidate]
            .iter()
            .take(NGRAMS)
            .map(item)
            .collect_view();
        view! { <p class="note">{title}</p><ul class="ngrams">{items}</ul> }
    };
    view! {
        <section>
            <h3>{BoxId::Candidate(candidate).label()}</h3>
            {ranking("Words that it gets right more often (its count : the other's)", &found.right_words)}
            {ranking("Runs of words that it gets right more often", &found.right_ngrams)}
            {ranking("What it writes too often", &found.surplus)}
            <p class="note">"The segments that it wins by most"</p>
            {found.wins[candidate].iter().take(WINS).map(win).collect_view()}
        </section>
    }
    .into_any()
}

fn win(win: &Win) -> AnyView {
    let run = |words: &[MarkedWord]| {
        let text = String::from_iter(words.iter().map(|word| &*word.text));
        match words[0].differs {
            true => view! { <mark>{text}</mark> }.into_any(),
            false => text.into_any(),
        }
    };
    let output = |candidate: usize| {
        let runs = win.outputs[candidate].chunk_by(|a, b| a.differs == b.differs);
        let label = format!(
            "{}: {:.1}",
            BoxId::Candidate(candidate).label(),
            win.bleu[candidate]
        );
        view! { <dt>{label}</dt><dd dir="auto">{runs.map(run).collect_view()}</dd> }
    };
    view! {
        <dl class="sheet win">
            <dt>{format!("Reference, line {}", win.line)}</dt><dd dir="auto">{win.reference.clone()}</dd>
            {[0, 1].map(output)}
        </dl>
    }
    .into_any()
}
