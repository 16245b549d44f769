//! The BLEU of the translation against the user's own.

use leptos::prelude::*;
use shared::metrics::Metric;

use super::desk::Desk;
use crate::page::score::Input;
use crate::page::text_box::{LIMIT, TextBox};

#[component]
pub fn Judge(desk: Desk) -> impl IntoView {
    let reference = RwSignal::new(String::new());
    let verdict = move || {
        let reference = reference.read();
        if reference.trim().is_empty() {
            return None;
        }
        if reference.chars().nth(LIMIT).is_some() {
            let advice = "This is too long to score here. The Score view takes a whole corpus.";
            return Some(view! { <p class="problem" role="alert">{advice}</p> }.into_any());
        }
        let language = desk.direction.get()?.to;
        let input = Input::of_sentence(&desk.output.read().text(), &reference, &language);
        let bleu = input.settings.bleu().ok()?;
        let counts = bleu.count(&input.candidates[0].text, &[&input.references[0].text]);
        Some(view! {
            <p class="verdict">
                <output aria-label="BLEU of the translation">{format!("{:.2}", bleu.value(&counts))}</output>
                " BLEU"
            </p>
            <p class="note">{bleu.summary(&counts)} " " <a class="link" href=input.fragment()>"See the full breakdown"</a></p>
        }.into_any())
    };
    view! {
        <section class="judge">
            <h2>"How good is it?"</h2>
            <div class="field">
                <label for="own-reference">"Your own translation"</label>
                <TextBox
                    text=reference
                    edit=move |text| reference.set(text)
                    attr:id="own-reference"
                    attr:placeholder="Type one, and see the model's BLEU"
                />
            </div>
            {verdict}
        </section>
    }
}
