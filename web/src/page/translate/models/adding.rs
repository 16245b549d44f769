//! Adding a model of the user's: from a file, from an address, or from where it is published.
//! The model in use stays in use until the new one has been opened.

use js_sys::Uint8Array;
use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, Url};

use super::download::{MAX_MODEL_BYTES, Progress, download, too_large};
use super::index::Published;
use super::{Catalog, Model};
use crate::page::translate::engine::Helper;
use crate::page::{format, task::Task};

#[derive(Clone, PartialEq)]
enum Stage {
    Idle,
    /// The user has still to agree to the download.
    Offered(Box<Published>),
    Downloading(String),
    Opening(String),
    /// With a whole sentence.
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Adding {
    catalog: Catalog,
    stage: RwSignal<Stage>,
    progress: RwSignal<Progress>,
    task: Task,
}

impl Adding {
    pub fn new(catalog: Catalog) -> Self {
        Self {
            catalog,
            stage: RwSignal::new(Stage::Idle),
            progress: RwSignal::default(),
            task: Task::default(),
        }
    }

    pub fn open_file(self, file: File) {
        let name = file.name();
        self.add(named(&name, &name), Stage::Opening, async move {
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
            return self.end(Stage::Failed(advice.into()));
        };
        let (path, href) = (url.pathname(), url.href());
        let name = path.rsplit('/').next().unwrap_or_default();
        let name = js_sys::decode_uri_component(name).map_or_else(|_| name.into(), String::from);
        self.add(
            named(&(url.origin() + &path), &name),
            Stage::Downloading,
            async move {
                let file = download(&href, |progress| self.progress.set(progress)).await;
                file.map_err(|why| why + ". Its server must allow other sites to read it (CORS)")
            },
        );
    }

    pub fn offer(self, published: Published) {
        self.end(Stage::Offered(Box::new(published)));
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
        let (origin, name) = (model.file.clone(), model.name.clone());
        self.add(model, Stage::Downloading, async move {
            let (mut fetched, mut before) = (Vec::new(), 0.0);
            for file in files {
                let report = |Progress { done, .. }| {
                    let (done, total) = (before + done, Some(bytes));
                    self.progress.set(Progress { done, total });
                };
                let content = download(&format!("{url}{file}"), report).await?;
                before += f64::from(content.length());
                fetched.push((file, content));
            }
            self.stage.set(Stage::Opening(name));
            Helper::import(origin, fetched).await
        });
    }

    fn add(
        self,
        model: Model,
        stage: fn(String) -> Stage,
        file: impl Future<Output = Result<Uint8Array, String>> + 'static,
    ) {
        let name = model.name.clone();
        self.progress.set(Progress::default());
        self.stage.set(stage(name.clone()));
        self.task.start(async move {
            self.stage.set(match self.shelve(model, file).await {
                Ok(true) => Stage::Idle,
                Ok(false) => Stage::Failed(format!(
                    "{name} is open, but this browser would not store it for your next visit."
                )),
                Err(why) => Stage::Failed(format!("{name} could not be added: {why}.")),
            });
        });
    }

    async fn shelve(
        self,
        model: Model,
        file: impl Future<Output = Result<Uint8Array, String>>,
    ) -> Result<bool, String> {
        let file = file.await?;
        self.stage.set(Stage::Opening(model.name.clone()));
        let (_, mut description) = Helper::load(file.clone()).await?;
        let direction = description.directions.swap_remove(0);
        description.scores.extend(model.scores);
        let model = Model {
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

    fn end(self, stage: Stage) {
        self.task.cancel();
        self.stage.set(stage);
    }
}

fn named(key: &str, file_name: &str) -> Model {
    let name = file_name.trim_end_matches(".safetensors");
    Model {
        file: key.into(),
        name: if name.is_empty() { key } else { name }.into(),
        ..Model::default()
    }
}

#[component]
pub fn AddingNotice(adding: Adding) -> impl IntoView {
    let end = move |label: &'static str| {
        view! { <button class="link" on:click=move |_| adding.end(Stage::Idle)>{label}</button> }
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
    let notice = move || match adding.stage.get() {
        Stage::Idle => ().into_any(),
        Stage::Downloading(name) => {
            let share = Signal::derive(move || adding.progress.get().share());
            busy(format!("Downloading {name}…"), share)
        }
        Stage::Opening(name) => busy(format!("Opening {name}…"), Signal::stored(None)),
        Stage::Failed(text) => {
            view! { <p class="problem" role="alert">{text} " " {end("Dismiss")}</p> }.into_any()
        }
        Stage::Offered(published) => {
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
    view! { <div id="adding" aria-live="polite">{notice}</div> }
}
