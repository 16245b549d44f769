//! Adding a model of the user's: from a file, from an address, or from where it is published.
//! The model in use stays in use until the new one has been opened.

use js_sys::Uint8Array;
use leptos::prelude::*;
use shared::model_index::{ListedModel, Published};
use text::document::DocumentFormat;
use text::file_kind::extension_of;
use web_sys::{File, Url};

use super::OfferedModels;
use super::download::{DownloadProgress, MAX_MODEL_BYTES, download, too_large};
use crate::page::translate::batch_worker::BatchWorker;
use crate::page::{format, reveal, task::TaskQueue};
use crate::protocol::ModelBlob;
use crate::translation::LanguagePair;

/// What a model that comes as several files is called until its languages are known.
const UNNAMED: &str = "Your model";

#[derive(Clone)]
enum AddingStatus {
    Downloading(String),
    Opening(String),
    /// Why the model was not added or not stored, as a sentence.
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Adding {
    catalog: OfferedModels,
    queue: TaskQueue<AddingStatus>,
    progress: RwSignal<DownloadProgress>,
    /// A download that the user has still to agree to, and the direction that they need it for.
    offered: RwSignal<Option<(Published, Option<LanguagePair>)>>,
    /// The direction that the last model was added for.
    pub added_for: RwSignal<Option<LanguagePair>>,
}

impl Adding {
    pub fn new(catalog: OfferedModels) -> Self {
        Self {
            catalog,
            queue: TaskQueue::new(),
            progress: RwSignal::default(),
            offered: RwSignal::default(),
            added_for: RwSignal::default(),
        }
    }

    /// Adds each model among `files`, and gives back the files that belong to none.
    pub fn open_files(self, files: Vec<File>) -> Vec<File> {
        let ends = |file: &File, ends: &[&str]| ends.iter().any(|end| file.name().ends_with(end));
        let is_published = files.iter().any(|it| ends(it, &[".bin", ".bin.gz"]))
            || files.iter().any(|it| it.name() == "config.json")
                && files.iter().any(|it| ends(it, &[".safetensors"]));
        let is_ours = |file: &File| {
            ends(file, &[".safetensors"]) && !(is_published && file.name() == "model.safetensors")
        };
        // A model is published with files of all sorts, but with none of these.
        let is_document = |file: &File| {
            let format = DocumentFormat::of_extension(&extension_of(&file.name()));
            format.is_some_and(|it| !matches!(it, DocumentFormat::Json | DocumentFormat::Markdown))
        };
        let (ours, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_ours);
        let (published, others): (Vec<_>, _) = others
            .into_iter()
            .partition(|it| is_published && !is_document(it));
        for file in ours {
            let name = file.name();
            self.add(named(&name, &name), AddingStatus::Opening, read(file));
        }
        if is_published {
            self.add(
                named(UNNAMED, UNNAMED),
                AddingStatus::Opening,
                import(published),
            );
        }
        others
    }

    pub fn open_url(self, address: &str) {
        let url = Url::new(address.trim()).ok();
        let Some(url) = url.filter(|url| matches!(&*url.protocol(), "http:" | "https:")) else {
            let advice = "A model's address starts with https://.";
            return self.refuse(advice.into());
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

    pub fn offer(self, published: Published, wanted: Option<LanguagePair>) {
        self.offered.set(Some((published, wanted)));
        reveal("adding".into());
    }

    /// Shows why something is not added, as a sentence.
    pub fn refuse(self, reason: String) {
        let failure = AddingStatus::Failed(reason);
        self.queue
            .dismiss_all(|it| matches!(it, AddingStatus::Failed(_)));
        self.queue.push(failure.clone(), async |_| Some(failure));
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
        self.add(model, AddingStatus::Downloading, async move {
            let mut fetched = Vec::new();
            let mut before = 0.0;
            for file in files {
                let report = |DownloadProgress { done, .. }| {
                    self.progress.set(DownloadProgress {
                        done: before + done,
                        total: Some(bytes),
                    });
                };
                let content = download(&format!("{url}{file}"), report).await?;
                before += f64::from(content.length());
                fetched.push((file, content));
            }
            BatchWorker::import(origin, fetched).await
        });
    }

    /// A model that comes while another is offered is taken for the answer to that offer.
    fn add(
        self,
        model: ListedModel,
        status: fn(String) -> AddingStatus,
        file: impl Future<Output = Result<Uint8Array, String>> + 'static,
    ) {
        let name = model.name.clone();
        let wanted = self.offered.write().take().and_then(|(_, wanted)| wanted);
        self.queue
            .dismiss_all(|it| matches!(it, AddingStatus::Failed(_)));
        self.queue.push(status(name.clone()), async move |number| {
            self.progress.set(DownloadProgress::default());
            let outcome = async {
                let file = file.await?;
                self.queue.set(number, AddingStatus::Opening(name.clone()));
                self.open_and_store(model, file).await
            };
            let outcome = outcome.await;
            self.added_for.set(wanted.filter(|_| outcome.is_ok()));
            Some(AddingStatus::Failed(match outcome {
                Ok(true) => return None,
                Ok(false) => format!(
                    "{name} is open, but this browser would not store it for your next visit."
                ),
                Err(why) => format!("{name} could not be added: {why}."),
            }))
        });
    }

    /// Checks that the file loads, and lists it. Tells whether the browser stored it.
    async fn open_and_store(
        self,
        mut model: ListedModel,
        file: Uint8Array,
    ) -> Result<bool, String> {
        let blob = ModelBlob::copy(&file)?;
        let (_, mut description) = BatchWorker::load(vec![blob.clone()]).await?;
        let direction = description.directions.remove(0);
        let others = description.directions.into_iter();
        if model.file == UNNAMED {
            let [from, to] = [&direction.from, &direction.to].map(|code| format::language(code));
            model.name = format!("{from} to {to}");
            model.file.clone_from(&model.name);
        }
        description.scores.extend(model.scores);
        let model = ListedModel {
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
        Ok(self.catalog.add(model, &file, blob).await)
    }
}

/// Makes a model file of the files that a model is published as.
async fn import(files: Vec<File>) -> Result<Uint8Array, String> {
    let origin = files
        .iter()
        .map(File::name)
        .find(|name| name.starts_with("model."));
    let mut contents = Vec::new();
    for file in files {
        contents.push((file.name(), read(file).await?));
    }
    BatchWorker::import(origin.unwrap_or_default(), contents).await
}

async fn read(file: File) -> Result<Uint8Array, String> {
    if file.size() > MAX_MODEL_BYTES {
        return Err(too_large(&file.name()));
    }
    (crate::bytes::read(&file).await).ok_or_else(|| format!("{} could not be read", file.name()))
}

fn named(key: &str, file_name: &str) -> ListedModel {
    let name = file_name.trim_end_matches(".safetensors");
    ListedModel {
        file: key.into(),
        name: if name.is_empty() { key } else { name }.into(),
        ..ListedModel::default()
    }
}

#[component]
pub fn AddingNotice(adding: Adding) -> impl IntoView {
    let notice = move |(number, status): (usize, AddingStatus)| {
        let end = move |label: &'static str| {
            view! { <button class="link" on:click=move |_| adding.queue.dismiss(number)>{label}</button> }
        };
        let (text, is_download) = match status {
            AddingStatus::Downloading(name) => (format!("Downloading {name}…"), true),
            AddingStatus::Opening(name) => (format!("Opening {name}…"), false),
            AddingStatus::Failed(text) => {
                return view! { <p class="problem" role="alert">{text} " " {end("Dismiss")}</p> }
                    .into_any();
            }
        };
        let share = move || adding.progress.get().share().filter(|_| is_download);
        view! {
            <div class="notice">
                <p>{text}</p>
                <progress aria-label="Download of the model" value=share></progress>
                {end("Cancel")}
            </div>
        }
        .into_any()
    };
    let notices = move || {
        let all = adding.queue.all();
        if !all.is_empty() {
            reveal("adding".into());
        }
        all.into_iter().map(notice).collect_view()
    };
    let offer = move || {
        let (published, _) = adding.offered.get()?;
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
        Some(view! {
            <div class="notice">
                <p>{text}</p>
                <button class="button" on:click=move |_| adding.import(published.clone())>{label}</button>
                <button class="link" on:click=move |_| adding.offered.set(None)>"Not now"</button>
            </div>
        })
    };
    view! { <div id="adding" aria-live="polite">{offer} {notices}</div> }
}
