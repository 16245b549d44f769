//! Translating a whole file, in a worker of its own, so that typing goes on meanwhile.

use js_sys::Uint8Array;
use leptos::{prelude::*, task::spawn_local};
use web_sys::File;

use super::batch_worker::BatchWorker;
use super::state::TranslateState;
use crate::as_sentence;
use crate::page::files::{read_bytes, save};
use crate::page::task::{Task, until};
use crate::page::{format, reveal};
use crate::protocol::{Bytes, FileJob, FileProgress, TranslatedFile};

#[derive(Clone)]
enum DocumentStatus {
    Idle,
    /// The file of this name is being translated.
    Working(String),
    Done(TranslatedFile),
    /// Why there is no translation, as a sentence.
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Document {
    state: TranslateState,
    status: RwSignal<DocumentStatus, LocalStorage>,
    progress: RwSignal<FileProgress>,
    task: Task,
}

impl Document {
    pub fn new(state: TranslateState) -> Self {
        Self {
            state,
            status: RwSignal::new_local(DocumentStatus::Idle),
            progress: RwSignal::default(),
            task: Task::default(),
        }
    }

    pub fn open(self, file: File) {
        spawn_local(async move {
            match read_bytes(&file).await {
                Ok(content) => self.translate(file.name(), content),
                Err(problem) => self.end(DocumentStatus::Failed(problem)),
            }
        });
    }

    pub fn translate(self, name: String, content: Uint8Array) {
        self.progress.set(FileProgress::default());
        self.status.set(DocumentStatus::Working(name.clone()));
        self.task.start(async move {
            self.status.set(match self.work(&name, content).await {
                Ok(file) => DocumentStatus::Done(file),
                Err(why) => {
                    DocumentStatus::Failed(format!("{name} could not be translated: {why}."))
                }
            });
        });
    }

    async fn work(self, name: &str, content: Uint8Array) -> Result<TranslatedFile, String> {
        let state = self.state;
        // Only a model that has loaded tells which directions it has.
        let loaded = until(move || match state.failure.get() {
            Some(_) => Some(Err("the model could not be loaded")),
            None if state.engines.cpu.is_ready() => {
                state.catalog.files.get().zip(state.direction.get()).map(Ok)
            }
            None => None,
        });
        let (models, direction) = loaded.await?;
        let job = FileJob {
            name: name.to_owned(),
            content: Bytes(content),
            direction,
            terms: state.glossary.read_untracked().terms.clone(),
        };
        let (worker, _) = BatchWorker::load(models).await?;
        worker.translate(job, |now| self.progress.set(now)).await
    }

    fn end(self, status: DocumentStatus) {
        self.task.cancel();
        self.status.set(status);
    }
}

#[component]
pub fn DocumentNotice(document: Document) -> impl IntoView {
    let end = move |label: &'static str| {
        view! { <button class="link" on:click=move |_| document.end(DocumentStatus::Idle)>{label}</button> }
    };
    let done = move || document.progress.get().done;
    let total = move || document.progress.get().total;
    let count = move || match total() {
        0 => "…".to_owned(),
        total => {
            let unit = document.progress.get().unit();
            format!(
                "{} of {} {unit}s",
                format::count(done()),
                format::count(total)
            )
        }
    };
    let notice = move || match document.status.get() {
        DocumentStatus::Idle => ().into_any(),
        DocumentStatus::Working(name) => view! {
            <div class="notice">
                <p>"Translating " {name} ": " <span aria-live="off">{count}</span></p>
                <progress aria-label="Share translated" max=total value=done></progress>
                {end("Cancel")}
            </div>
        }
        .into_any(),
        DocumentStatus::Done(file) => {
            let label = format!("Download {}", file.name);
            let summary = match total() {
                0 => "The file has no text to translate.".to_owned(),
                _ => format!("Translated {}.", count()),
            };
            let warning = |clause| view! { <p class="remark">{as_sentence(clause)}</p> };
            let warnings = file.warnings.iter().map(warning).collect_view();
            let download = move |_| save(&file.name, "application/octet-stream", &file.content.0);
            view! {
                <div class="notice">
                    <p>{summary}</p>
                    <button class="button" on:click=download>{label}</button>
                    {end("Dismiss")}
                </div>
                {warnings}
            }
            .into_any()
        }
        DocumentStatus::Failed(text) => {
            view! { <p class="problem" role="alert">{text} " " {end("Dismiss")}</p> }.into_any()
        }
    };
    // Work that ends must not pull the page away from what the user has gone on to.
    Effect::new(move || {
        if matches!(
            *document.status.read(),
            DocumentStatus::Working(_) | DocumentStatus::Failed(_)
        ) {
            reveal("document".into());
        }
    });
    view! { <div id="document" aria-live="polite">{notice}</div> }
}
