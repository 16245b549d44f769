//! Adding a model of the user's: from a file, from an address, or from where it is published.
//! The model in use stays in use until the new one has been opened.

use js_sys::Uint8Array;
use leptos::prelude::*;
use shared::model_index::{Entry, Published};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, Url};

use super::Catalog;
use super::download::{MAX_MODEL_BYTES, Progress, download, too_large};
use crate::page::translate::batch_worker::BatchWorker;
use crate::page::{format, reveal, task::Task};

#[derive(Clone, PartialEq)]
enum AddingStatus {
    Idle,
    /// The user has still to agree to the download.
    Offered(Box<Published>),
    Downloading(String),
    Opening(String),
    /// Why the model was not added or not stored, as a sentence.
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Adding {
    catalog: Catalog,
    status: RwSignal<AddingStatus>,
    progress: RwSignal<Progress>,
    task: Task,
}

impl Adding {
    pub fn new(catalog: Catalog) -> Self {
        Self {
            catalog,
            status: RwSignal::new(AddingStatus::Idle),
            progress: RwSignal::default(),
            task: Task::default(),
        }
    }

    pub fn open_file(self, file: File) {
        let name = file.name();
        self.add(named(&name, &name), AddingStatus::Opening, async move {
            if file.size() > MAX_MODEL_BYTES {
                return Err(too_large("it"));
            }
            let buffer = JsFuture::from(file.array_buffer()).await;
            Ok(Uint8Array::new(
                &buffer.map_err(|_| "it could not be read")?,
            ))
        });
    }

    pub fn open_url(self, address: &str) {
        let url = Url::new(address.trim()).ok();
        let Some(url) = url.filter(|url| matches!(&*url.protocol(), "http:" | "https:")) else {
            let advice = "A model's address starts with https://.";
            return self.end(AddingStatus::Failed(advice.into()));
        };
        let path = url.pathname();
        let href = url.href();
        let name = path.rsplit('/').next().unwrap_or_default();
        let name = js_sys::decode_uri_component(name).map_or_else(|_| name.into(), String::from);
        self.add(
            named(&(url.origin() + &path), &name),
            AddingStatus::Downloading,
            async move { download(&href, |progress| self.progress.set(progress)).await },
        );
    }

    pub fn offer(self, published: Published) {
        self.end(AddingStatus::Offered(Box::new(published)));
    }

    fn import(
        self,
        Published {
            model,
            url,
            files,
            bytes,
        }: Published,
    ) {
        let origin = model.file.clone();
        let name = model.name.clone();
        self.add(model, AddingStatus::Downloading, async move {
            let mut fetched = Vec::new();
            let mut before = 0.0;
            for file in files {
                let report = |Progress { done, .. }| {
                    self.progress.set(Progress {
                        done: before + done,
                        total: Some(bytes),
                    });
                };
                let content = download(&format!("{url}{file}"), report).await?;
                before += f64::from(content.length());
                fetched.push((file, content));
            }
            self.status.set(AddingStatus::Opening(name));
            BatchWorker::import(origin, fetched).await
        });
    }

    fn add(
        self,
        model: Entry,
        status: fn(String) -> AddingStatus,
        file: impl Future<Output = Result<Uint8Array, String>> + 'static,
    ) {
        let name = model.name.clone();
        self.progress.set(Progress::default());
        self.status.set(status(name.clone()));
        self.task.start(async move {
            self.status
                .set(match self.open_and_store(model, file).await {
                    Ok(true) => AddingStatus::Idle,
                    Ok(false) => AddingStatus::Failed(format!(
                        "{name} is open, but this browser would not store it for your next visit."
                    )),
                    Err(why) => AddingStatus::Failed(format!("{name} could not be added: {why}.")),
                });
        });
    }

    /// Checks that the file loads, and lists it. Tells whether the browser stored it.
    async fn open_and_store(
        self,
        model: Entry,
        file: impl Future<Output = Result<Uint8Array, String>>,
    ) -> Result<bool, String> {
        let file = file.await?;
        self.status.set(AddingStatus::Opening(model.name.clone()));
        let (_, mut description) = BatchWorker::load(file.clone()).await?;
        let direction = description.directions.swap_remove(0);
        description.scores.extend(model.scores);
        let model = Entry {
            from: direction.from,
            to: direction.to,
            bytes: Some(file.length().into()),
            about: format!("{} {}", model.about, description.about)
                .trim()
                .into(),
            scores: description.scores,
            is_own: true,
            ..model
        };
        Ok(self.catalog.add(model, file).await)
    }

    fn end(self, status: AddingStatus) {
        self.task.cancel();
        self.status.set(status);
    }
}

fn named(key: &str, file_name: &str) -> Entry {
    let name = file_name.trim_end_matches(".safetensors");
    Entry {
        file: key.into(),
        name: if name.is_empty() { key } else { name }.into(),
        ..Entry::default()
    }
}

#[component]
pub fn AddingNotice(adding: Adding) -> impl IntoView {
    let end = move |label: &'static str| {
        view! { <button class="link" on:click=move |_| adding.end(AddingStatus::Idle)>{label}</button> }
    };
    let busy = move |text: String, share: Signal<Option<f64>>| {
        view! {
            <div class="notice">
                <p>{text}</p>
                <progress aria-label="Download of the model" value=share></progress>
                {end("Cancel")}
            </div>
        }
        .into_any()
    };
    let notice = move || match adding.status.get() {
        AddingStatus::Idle => ().into_any(),
        AddingStatus::Downloading(name) => {
            let share = Signal::derive(move || adding.progress.get().share());
            busy(format!("Downloading {name}…"), share)
        }
        AddingStatus::Opening(name) => busy(format!("Opening {name}…"), Signal::stored(None)),
        AddingStatus::Failed(text) => {
            view! { <p class="problem" role="alert">{text} " " {end("Dismiss")}</p> }.into_any()
        }
        AddingStatus::Offered(published) => {
            let host = Url::new(&published.url)
                .map(|url| url.host())
                .unwrap_or_default();
            let text = format!(
                "{} It is downloaded from {host} once, and kept in this browser.",
                published.model.about
            );
            let label = format!(
                "Download {} ({})",
                published.model.name,
                format::bytes(published.bytes)
            );
            view! {
                <div class="notice">
                    <p>{text}</p>
                    <button class="button" on:click=move |_| adding.import((*published).clone())>{label}</button>
                    {end("Not now")}
                </div>
            }
            .into_any()
        }
    };
    Effect::new(move || {
        if *adding.status.read() != AddingStatus::Idle {
            reveal("adding".into());
        }
    });
    view! { <div id="adding" aria-live="polite">{notice}</div> }
}
