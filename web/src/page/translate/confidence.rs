//! How far a sentence can be trusted, for a reader who cannot check it against its source.

use leptos::prelude::*;

use super::state::TranslateState;
use crate::translation::{Confidence, Sentence};

/// The confidence of the sentence that is pointed at, or else of the weakest.
#[component]
pub fn ConfidenceNote(state: TranslateState) -> impl IntoView {
    let note = Memo::new(move |_| {
        let output = state.output.read();
        let sentences = output.lines.iter().flat_map(|line| &line.sentences);
        let all = Vec::from_iter(sentences.filter_map(Sentence::confidence));
        let pointed = state
            .pointed
            .get()
            .and_then(|at| output.sentence(at)?.confidence());
        let doubtful = all.iter().filter(|it| **it == Confidence::Low).count();
        let confidence = pointed.or(all.iter().copied().min())?;
        let text = match pointed.is_none() && all.len() > 1 && doubtful > 0 {
            true => format!("Check {doubtful} of {} sentences", all.len()),
            false => format!("Confidence: {confidence}"),
        };
        Some((text, confidence == Confidence::Low))
    });
    move || {
        let (text, is_low) = note.get()?;
        Some(view! { <span id="confidence" class="note" class:low=is_low>{text}</span> })
    }
}
