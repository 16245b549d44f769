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
use crate::translation::Direction;

/// What a model that comes as several files is called until its languages are known.
const UNNAMED: &str = "Your model";

#[derive(Clone, PartialEq)]
enum AddingStatus {
    Idle,
    /// The user has still to agree to the download, which they may need for a direction.
    Offered(Box<Published>, Option<Direction>),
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
    /// The direction that the last model was added for.
    pub added_for: RwSignal<Option<Direction>>,
}

impl Adding {
    pub fn new(catalog: Catalog) -> Self {
        Self {
            catalog,
            status: RwSignal::new(AddingStatus::Idle),
            progress: RwSignal::default(),
            task: Task::default(),
            added_for: RwSignal::default(),
        }
    }

    /// Whether a dropped file is a model's weights, and not a text to translate.
    pub fn is_weights(file: &File) -> bool {
        let name = file.name();
        [".safetensors", ".bin", ".bin.gz"]
            .iter()
            .any(|end| name.ends_with(end))
    }

    /// Adds a model file, or imports the files that a model is published as.
    pub fn open_files(self, files: Vec<File>) {
        let has_config = files.iter().any(|file| file.name() == "config.json");
        let is_ours = |file: &&File| file.name().ends_with(".safetensors") && !has_config;
        if let Some(file) = files.iter().find(is_ours).cloned() {
            let name = file.name();
            return self.add(named(&name, &name), None, AddingStatus::Opening, read(file));
        }
        self.add(
            named(UNNAMED, UNNAMED),
            None,
            AddingStatus::Opening,
            async move {
                let origin = files
                    .iter()
                    .find(|file| Self::is_weights(file) && file.name().starts_with("model."));
                let origin = origin.map(File::name).unwrap_or_default();
                let mut contents = Vec::new();
                for file in files {
                    contents.push((file.name(), read(file).await?));
                }
                BatchWorker::import(origin, contents).await
            },
        );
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
            None,
            AddingStatus::Downloading,
            async move { download(&href, |progress| self.progress.set(progress)).await },
        );
    }

    pub fn offer(self, published: Published, wanted: Option<Direction>) {
        self.end(AddingStatus::Offered(Box::new(published), wanted));
    }

    fn import(
        self,
        Published {
            model,
            url,
            files,
            bytes,
        }: Published,
        wanted: Option<Direction>,
    ) {
        let origin = model.file.clone();
        let name = model.name.clone();
        self.add(model, wanted, AddingStatus::Downloading, async move {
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
        wanted: Option<Direction>,
        status: fn(String) -> AddingStatus,
        file: impl Future<Output = Result<Uint8Array, String>> + 'static,
    ) {
        let name = model.name.clone();
        self.progress.set(Progress::default());
        self.status.set(status(name.clone()));
        self.task.start(async move {
            let outcome = self.open_and_store(model, file).await;
            self.added_for.set(wanted.filter(|_| outcome.is_ok()));
            self.status.set(match outcome {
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
        mut model: Entry,
        file: impl Future<Output = Result<Uint8Array, String>>,
    ) -> Result<bool, String> {
        let file = file.await?;
        self.status.set(AddingStatus::Opening(model.name.clone()));
        let (_, mut description) = BatchWorker::load(vec![file.clone()]).await?;
        let direction = description.directions.remove(0);
        let others = description.directions.into_iter();
        if model.file == UNNAMED {
            let [from, to] = [&direction.from, &direction.to].map(|code| format::language(code));
            model.name = format!("{from} to {to}");
            model.file.clone_from(&model.name);
        }
        description.scores.extend(model.scores);
        let model = Entry {
            from: direction.from,
            to: direction.to,
            other_directions: others.map(|it| [it.from, it.to]).collect(),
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

async fn read(file: File) -> Result<Uint8Array, String> {
    if file.size() > MAX_MODEL_BYTES {
        return Err(too_large(&file.name()));
    }
    let buffer = JsFuture::from(file.array_buffer()).await;
    let buffer = buffer.map_err(|_| format!("{} could not be read", file.name()))?;
    Ok(Uint8Array::new(&buffer))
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
        AddingStatus::Offered(published, wanted) => {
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
                    <button class="button" on:click=move |_| adding.import((*published).clone(), wanted.clone())>{label}</button>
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
