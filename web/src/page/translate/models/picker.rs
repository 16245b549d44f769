//! Choosing a model, and what is said of the one that is chosen.

use leptos::prelude::*;
use shared::model_index::Entry;

use super::{Adding, Catalog};
use crate::page::{files::OpenFilesButton, format, once};
use crate::translation::{Chain, Direction};

const PUBLISHED: &str = "published/";
/// The value of the option that stands for two models.
const THROUGH_ENGLISH: &str = "/through English";

#[component]
pub fn ModelPicker(catalog: Catalog, adding: Adding) -> impl IntoView {
    let chosen = move || {
        catalog.chosen.get().map(|chain| match chain.second {
            Some(_) => THROUGH_ENGLISH.to_owned(),
            None => chain.first.key(),
        })
    };
    let choose = move |event| {
        let select: web_sys::HtmlSelectElement = event_target(&event);
        let key = select.value();
        let models = catalog.models.get();
        let published = catalog.published.get();
        if let Some(model) = models.into_iter().find(|model| model.key() == key) {
            return catalog.pick(model.into());
        }
        // An arrow key must not start a large download.
        select.set_value(&chosen().unwrap_or_default());
        let origin = key.strip_prefix(PUBLISHED);
        if let Some(published) = published
            .into_iter()
            .find(|it| Some(&*it.model.file) == origin)
        {
            adding.offer(published, None);
        }
    };
    let options = move || {
        let mut models = catalog.models.get();
        // A model that the site has replaced may still be in use.
        let chain = catalog.chosen.get();
        let first = chain.iter().map(|chain| chain.first.clone());
        models.extend(Vec::from_iter(first.filter(|it| !models.contains(it))));
        let chosen = chosen();
        let size = |model: &Entry| model.bytes.map(|bytes| format::bytes(bytes as f64));
        let mut options = Vec::from_iter(models.iter().map(|it| (it.key(), label(it, size(it)))));
        if let Some(Chain {
            first,
            second: Some(second),
        }) = chain
        {
            let label = format!("{}, then {} · through English", first.name, second.name);
            options.insert(0, (THROUGH_ENGLISH.into(), label));
        }
        for published in catalog.to_import() {
            let size = format!("{} download", format::bytes(published.bytes));
            let key = format!("{PUBLISHED}{}", published.model.file);
            options.push((key, label(&published.model, Some(size))));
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
    let about = move |model: Entry, is_one_of_two: bool| {
        let direction = direction.get()?;
        let score = model.score(&direction.from, &direction.to).map(|score| {
            let from = format::language(&score.from);
            let to = format::language(&score.to);
            format!(
                " From {from} to {to} it scores {:.1} BLEU on {}.",
                score.bleu, score.set
            )
        });
        let name = is_one_of_two.then(|| view! { <b>{format!("{}. ", model.name)}</b> });
        let text = model.about.clone();
        let remove = model.is_own.then(|| {
            view! {
                <button class="link" on:click=once(move || catalog.remove(model.clone()))>
                    "Remove this model from the browser"
                </button>
            }
        });
        Some(view! { <p class="prose">{name} {text} {score}</p> {remove} })
    };
    let about_each = move || {
        let chain = catalog.chosen.get()?;
        let each = chain
            .models()
            .map(|it| about(it.clone(), chain.second.is_some()));
        Some(each.collect_view())
    };
    let address = RwSignal::new(String::new());
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        adding.open_url(&address.get_untracked());
    };
    view! {
        <section id="about">
            <h2 class="label">"What this model knows"</h2>
            {about_each}
            {children()}
            <details>
                <summary>"Use a model of your own"</summary>
                <p class="note">
                    "Drop a file from " <code>"bleuprint export"</code> " or " <code>"bleuprint import"</code>
                    " on this page, or all the files of a Firefox, T5 or Marian model, or "
                    <OpenFilesButton multiple=true open=move |files| adding.open_files(files)>"choose them"</OpenFilesButton>
                    ". The model stays in this browser."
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
