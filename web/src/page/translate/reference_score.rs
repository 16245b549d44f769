//! The BLEU of the translation against the user's own.

use leptos::prelude::*;

use super::state::TranslateState;
use crate::page::Fold;
use crate::page::score::link;
use crate::page::text_box::{LIMIT, TextBox};
use crate::scoring::{ScoreInput, Scored, score_bleu};

#[component]
pub fn ReferenceScore(state: TranslateState) -> impl IntoView {
    let reference = Memo::new(move |_| state.draft.present.read().reference.clone());
    let verdict = move || {
        let reference = reference.read();
        if reference.trim().is_empty() {
            return None;
        }
        if reference.chars().nth(LIMIT).is_some() {
            let advice = "This is too long to score here. The Score view takes a whole corpus.";
            return Some(view! { <p class="problem" role="alert">{advice}</p> }.into_any());
        }
        let language = state.direction.get()?.to;
        let input = ScoreInput::of_sentence(&state.output.read().text(), &reference, &language);
        let scored = Scored {
            results: score_bleu(&input).ok()?,
            input: input.into(),
        };
        let terms = scored.terms();
        let figure = format!("{:.2}", terms.score.score);
        let summary = scored.bleu_metric().summary(&terms.counts);
        let fragment = link::fragment(&scored.input);
        Some(view! {
            <p class="verdict">
                <output aria-label="BLEU of the translation">{figure}</output>
                " BLEU, where 100 is the same words in the same order"
            </p>
            <p class="note">{summary} " " <a class="link" href=fragment>"See the full breakdown"</a></p>
        }.into_any())
    };
    view! {
        <Fold title="How good is it?">
            <div class="field">
                <label for="own-reference">"Your own translation"</label>
                <TextBox
                    text=reference
                    edit=move |text| state.draft.edit(|input| input.reference = text)
                    attr:id="own-reference"
                    attr:placeholder="Type one, and see how close the model came"
                />
            </div>
            {verdict}
        </Fold>
    }
}
