//! One segment's tokens, marked by how they match, above its clipping tables.

use std::sync::Arc;

use leptos::prelude::*;
use shared::metrics::Metric;

use super::clipping;
use super::live::Scoring;
use super::pointer::{Pointer, SegmentBreakdown, starts};
use crate::page::{Fold, format, text_box::LIMIT};
use crate::scoring::{BoxId, Scored};

/// A token is underlined once for each order that it matches in, up to this many.
const MOST_LINES: usize = 4;

#[component]
pub fn Working(scoring: Scoring, segment: RwSignal<usize>) -> impl IntoView {
    let shows_second = RwSignal::new(false);
    let show_all = RwSignal::new(false);
    let has_second = Memo::new(move |_| scoring.with_bleu(Scored::candidates) == Some(2));
    let content = move || {
        let candidate = usize::from(shows_second.get() && has_second.get());
        let segment = segment.get();
        scoring.with_bleu(|scored| {
            working(
                scored,
                candidate,
                segment.min(scored.segments() - 1),
                show_all,
            )
        })
    };
    view! {
        <div hidden=move || scoring.with_bleu(|_| ()).is_none()><Fold id="working" title="How the n-grams were counted">
            <label class="switch" hidden=move || !has_second.get()>
                <input type="checkbox" on:change=move |event| shows_second.set(event_target_checked(&event)) />
                "Show the working of Candidate 2"
            </label>
            {content}
        </Fold></div>
    }
}

fn working(scored: &Scored, candidate: usize, line: usize, show_all: RwSignal<bool>) -> AnyView {
    let parallel = scored.text();
    let hypothesis = parallel.candidates[candidate][line];
    let references = parallel.references_of(line);
    if references
        .iter()
        .chain([&hypothesis])
        .any(|text| text.chars().nth(LIMIT).is_some())
    {
        let note = format!(
            "The working is shown for lines of up to {} characters.",
            format::count(LIMIT)
        );
        return view! { <p class="note">{note}</p> }.into_any();
    }
    let bleu = scored.bleu_metric().for_sentences();
    let number = |slot: &BoxId| {
        let (BoxId::Reference(index) | BoxId::Candidate(index)) = slot;
        index + 1
    };
    let segment = SegmentBreakdown {
        breakdown: Arc::new(bleu.breakdown(hypothesis, &references)),
        reference_numbers: parallel.reference_slots.iter().map(number).collect(),
        pointer: RwSignal::new(Pointer::Nothing),
    };
    let alone = (scored.segments() > 1).then(|| {
        let counts = &segment.breakdown.counts;
        let text = format!(
            "Line {} scores {:.2} by itself. {}",
            line + 1,
            bleu.value(counts),
            bleu.summary(counts)
        );
        view! { <p id="segment-score">{text}</p> }
    });
    let slots = [BoxId::Candidate(candidate)]
        .into_iter()
        .chain(parallel.reference_slots);
    let texts = slots.enumerate().map(|(text, slot)| {
        view! { <dt class="label">{slot.label()}</dt> <dd dir="auto">{tokens(&segment, text)}</dd> }
    });
    let key = |order: usize| view! { " " <span class="token" data-order=order>{format!("{order}-gram")}</span> };
    view! {
        {alone}
        <div class="sheet tokens">
            <dl>{texts.collect_view()}</dl>
            <p class="note">
                "The longest match that a token is part of: " <span class="token" data-order="0">"none"</span>
                {(1..=MOST_LINES).map(key).collect_view()}
            </p>
        </div>
        {clipping::tables(&segment, show_all)}
    }
    .into_any()
}

fn tokens(segment: &SegmentBreakdown, text: usize) -> impl IntoView + use<> {
    let breakdown = &segment.breakdown;
    let words = text
        .checked_sub(1)
        .map_or(&breakdown.hypothesis, |at| &breakdown.references[at]);
    let mut longest = vec![0; words.len()];
    // The orders ascend. Of an n-gram that is clipped, the first occurrences get the credit.
    for ngram in &breakdown.ngrams {
        for &start in starts(ngram, text).iter().take(ngram.clipped_count) {
            longest[start..start + ngram.order].fill(ngram.order.min(MOST_LINES));
        }
    }
    let pointer = segment.pointer;
    let token = |(at, (word, order)): (usize, (&String, usize))| {
        let breakdown = breakdown.clone();
        view! {
            <span
                class="token"
                data-order=order
                class:pointed=move || pointer.get().is_on_token(&breakdown, text, at)
                on:pointerenter=move |_| pointer.set(Pointer::Token { text, at })
                on:pointerleave=move |_| pointer.set(Pointer::Nothing)
            >
                {word.clone()}
            </span>
            " "
        }
    };
    words
        .iter()
        .zip(longest)
        .enumerate()
        .map(token)
        .collect_view()
}
