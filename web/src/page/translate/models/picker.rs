//! Choosing a model, and what is said of the one that is chosen.

use leptos::prelude::*;
use shared::model_index::ListedModel;

use super::{Adding, OfferedModels};
use crate::page::{ListOption, choices, files::OpenButton, format, once};
use crate::translation::{Chain, LanguagePair};

const PUBLISHED: &str = "published/";
/// The value of the option that stands for two models.
const THROUGH_ENGLISH: &str = "/through English";

#[component]
pub fn ModelPicker(catalog: OfferedModels, adding: Adding) -> impl IntoView {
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
        let size = |model: &ListedModel| model.bytes.map(|bytes| format::bytes(bytes as f64));
        let label = |model: &ListedModel| {
            Vec::from_iter([model.name.clone()].into_iter().chain(size(model))).join(" · ")
        };
        let mut options = Vec::from_iter(models.iter().map(|it| (it.key(), label(it))));
        if let Some(Chain {
            first,
            second: Some(second),
        }) = chain
        {
            let label = format!("{}, then {} · through English", first.name, second.name);
            options.insert(0, (THROUGH_ENGLISH.into(), label));
        }
        for published in catalog.to_import() {
            let label = format!(
                "{} · {} download",
                published.model.name,
                format::bytes(published.bytes)
            );
            options.push((format!("{PUBLISHED}{}", published.model.file), label));
        }
        let choice = |(value, label): (String, String)| ListOption {
            is_chosen: Some(&value) == chosen.as_ref(),
            value,
            label,
        };
        options.into_iter().map(choice).collect()
    };
    view! {
        <label for="model">"Model"</label>
        <select id="model" on:change=choose>{choices(options)}</select>
    }
}

/// One sentence on the chosen model, with the rest and the way to add another behind it.
#[component]
pub fn About(
    catalog: OfferedModels,
    adding: Adding,
    direction: Memo<Option<LanguagePair>>,
) -> impl IntoView {
    let about = move |model: ListedModel, is_one_of_two: bool| {
        let direction = direction.get()?;
        let score = model.score(&direction.from, &direction.to).map(|score| {
            let [from, to] = [&score.from, &score.to].map(|code| format::language(code));
            format!(
                " From {from} to {to} it scores {:.1} BLEU on {}.",
                score.bleu, score.set
            )
        });
        let name = is_one_of_two.then(|| format!("{}: ", model.name));
        let (first, rest) = model.about.split_at(
            model
                .about
                .find(". ")
                .map_or(model.about.len(), |at| at + 1),
        );
        let (first, rest) = (first.to_owned(), rest.to_owned());
        let remove = model.is_own.then(|| {
            view! {
                <button class="link" on:click=once(move || catalog.remove(model.clone()))>
                    "Remove this model from the browser"
                </button>
            }
        });
        Some(view! {
            <p class="note">{name} {first} " " {remove}</p>
            <details hidden=rest.is_empty() && score.is_none()>
                <summary>"More about this model"</summary>
                <p class="note">{rest.clone()} {score.clone()}</p>
            </details>
        })
    };
    let about_each = move || {
        let chain = catalog.chosen.get()?;
        Some(
            chain
                .models()
                .map(|it| about(it.clone(), chain.second.is_some()))
                .collect_view(),
        )
    };
    let address = RwSignal::new(String::new());
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        adding.open_url(&address.get_untracked());
    };
    let open = move |files| {
        let others = Vec::from_iter(adding.open_files(files).iter().map(web_sys::File::name));
        if !others.is_empty() {
            adding.refuse(format!("No model's weights are in {}.", others.join(", ")));
        }
    };
    view! {
        <div id="about">
            {about_each}
            <details>
                <summary>"Use a model of your own"</summary>
                <p class="note">
                    "Drop a file from " <code>"bleuprint export"</code> " on this page, or all the files of a Firefox, T5 or Marian model, or "
                    <OpenButton open>"choose them"</OpenButton> ". The model stays in this browser."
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
        </div>
    }
}
