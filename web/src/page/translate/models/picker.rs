//! Choosing a model, and what is said of the one that is chosen.

use leptos::prelude::*;
use shared::model_index::Entry;

use super::{Adding, Catalog};
use crate::page::{files::OpenButton, format, once};
use crate::translation::Direction;

const PUBLISHED: &str = "published/";

#[component]
pub fn ModelPicker(catalog: Catalog, adding: Adding) -> impl IntoView {
    let chosen = move || catalog.chosen.with(|model| model.as_ref().map(Entry::key));
    let choose = move |event| {
        let select: web_sys::HtmlSelectElement = event_target(&event);
        let key = select.value();
        let models = catalog.models.get();
        let published = catalog.published.get();
        if let Some(model) = models.into_iter().find(|model| model.key() == key) {
            return catalog.pick(model);
        }
        // An arrow key must not start a large download.
        select.set_value(&chosen().unwrap_or_default());
        let origin = key.strip_prefix(PUBLISHED);
        if let Some(published) = published
            .into_iter()
            .find(|it| Some(&*it.model.file) == origin)
        {
            adding.offer(published);
        }
    };
    let options = move || {
        let mut models = catalog.models.get();
        // A model that the site has replaced may still be in use.
        let unlisted = catalog.chosen.get().filter(|model| !models.contains(model));
        models.extend(unlisted);
        let chosen = chosen();
        let size = |model: &Entry| model.bytes.map(|bytes| format::bytes(bytes as f64));
        let mut options = Vec::from_iter(models.iter().map(|it| (it.key(), label(it, size(it)))));
        for published in catalog.published.get() {
            if !models
                .iter()
                .any(|model| model.is_own && model.file == published.model.file)
            {
                let size = format!("{} download", format::bytes(published.bytes));
                let key = format!("{PUBLISHED}{}", published.model.file);
                options.push((key, label(&published.model, Some(size))));
            }
        }
        let option = |(key, label): (String, String)| {
            let is_chosen = Some(&key) == chosen.as_ref();
            view! { <option value=key prop:selected=is_chosen>{label}</option> }
        };
        options.into_iter().map(option).collect_view()
    };
    view! {
        <div class="cell wide">
            <label for="model">"Model"</label>
            <select id="model" on:change=choose>{options}</select>
        </div>
    }
}

/// A model's name, with `size`, its domain and its score.
fn label(model: &Entry, size: Option<String>) -> String {
    let score = model.score(&model.from, &model.to);
    let parts = [
        Some(model.name.clone()),
        size,
        Some(model.domain.clone()).filter(|domain| !domain.is_empty()),
        score.map(|score| format!("BLEU {:.1}", score.bleu)),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" · ")
}

#[component]
pub fn About(
    catalog: Catalog,
    adding: Adding,
    direction: Memo<Option<Direction>>,
    children: Children,
) -> impl IntoView {
    let about = move || {
        let model = catalog.chosen.get()?;
        let direction = direction.get()?;
        let score = model.score(&direction.from, &direction.to).map(|score| {
            let from = format::language(&score.from);
            let to = format::language(&score.to);
            format!(
                " From {from} to {to} it scores {:.1} BLEU on {}.",
                score.bleu, score.set
            )
        });
        let text = model.about.clone();
        let remove = model.is_own.then(|| {
            view! {
                <button class="link" on:click=once(move || catalog.remove(model.clone()))>
                    "Remove this model from the browser"
                </button>
            }
        });
        Some(view! { <p class="prose">{text} {score}</p> {remove} })
    };
    let address = RwSignal::new(String::new());
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        adding.open_url(&address.get_untracked());
    };
    view! {
        <section id="about">
            <h2 class="label">"What this model knows"</h2>
            {about}
            {children()}
            <details>
                <summary>"Use a model of your own"</summary>
                <p class="note">
                    "Drop a file from " <code>"bleuprint export"</code> " or " <code>"bleuprint import"</code>
                    " on this page, or "
                    <OpenButton open=move |file| adding.open_file(file)>"choose a model file"</OpenButton>
                    ". It stays in this browser."
                </p>
                <form class="row" on:submit=submit>
                    <input
                        type="text"
                        inputmode="url"
                        aria-label="Address of a model file"
                        placeholder="Or its address: https://…"
                        on:input=move |event| address.set(event_target_value(&event))
                    />
                    <button class="button">"Fetch"</button>
                </form>
            </details>
        </section>
    }
}
