//! Translating whole files, one after the other in a worker of their own, so that typing goes on meanwhile.

use js_sys::Uint8Array;
use leptos::prelude::*;
use web_sys::File;

use super::batch_worker::BatchWorker;
use super::state::TranslateState;
use crate::as_sentence;
use crate::page::files::{read_document, save};
use crate::page::task::{TaskQueue, until};
use crate::page::{format, reveal};
use crate::protocol::{Bytes, FileJob, FileProgress, TranslatedFile};

#[derive(Clone)]
enum DocumentStatus {
    /// The file of this name comes after another.
    Waiting(String),
    Working(String),
    Done(TranslatedFile),
    /// Why there is no translation, as a sentence.
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Documents {
    state: TranslateState,
    queue: TaskQueue<DocumentStatus>,
    /// The progress of the file that is being translated.
    progress: RwSignal<FileProgress>,
}

impl Documents {
    pub fn new(state: TranslateState) -> Self {
        Self {
            state,
            queue: TaskQueue::new(),
            progress: RwSignal::default(),
        }
    }

    pub fn open(self, files: Vec<File>) {
        self.queue
            .dismiss_all(|it| matches!(it, DocumentStatus::Failed(_)));
        for file in files {
            self.translate(file.name(), async move { read_document(&file).await });
        }
    }

    pub fn translate(
        self,
        name: String,
        content: impl Future<Output = Result<Uint8Array, String>> + 'static,
    ) {
        reveal("document".into());
        self.queue
            .push(DocumentStatus::Waiting(name.clone()), async move |number| {
                self.progress.set(FileProgress::default());
                self.queue
                    .set(number, DocumentStatus::Working(name.clone()));
                let failed = |why| format!("{name} could not be translated: {why}.");
                let outcome =
                    async { self.work(&name, content.await?).await.map_err(failed) }.await;
                // Work that ends well must not pull the page away from what the user has gone on to.
                let outcome = outcome.inspect_err(|_| reveal("document".into()));
                Some(outcome.map_or_else(DocumentStatus::Failed, DocumentStatus::Done))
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
        let terms = |direction| untrack(|| state.glossaries.read(direction).terms);
        let reverse = direction.reversed();
        let job = FileJob {
            name: name.to_owned(),
            content: Bytes(content),
            terms: terms(&direction),
            reverse_terms: terms(&reverse),
            from: Some(direction.from),
            to: Some(direction.to),
            may_follow_file: true,
        };
        BatchWorker::translate(models, job, |now| self.progress.set(now)).await
    }
}

#[component]
pub fn DocumentNotices(documents: Documents) -> impl IntoView {
    let done = move || documents.progress.get().done;
    let total = move || documents.progress.get().total;
    let count = move || match total() {
        0 => "…".to_owned(),
        total => {
            let unit = documents.progress.get().unit();
            format!(
                "{} of {} {unit}s",
                format::count(done()),
                format::count(total)
            )
        }
    };
    let notice = move |(number, status): (usize, DocumentStatus)| {
        let end = move |label: &'static str| {
            view! { <button class="link" on:click=move |_| documents.queue.dismiss(number)>{label}</button> }
        };
        match status {
            DocumentStatus::Waiting(name) => {
                view! { <div class="notice"><p>{name} " is next."</p> {end("Cancel")}</div> }
                    .into_any()
            }
            DocumentStatus::Working(name) => view! {
                <div class="notice">
                    <p>"Translating " {name} ": " <span aria-live="off">{count}</span></p>
                    <progress aria-label="Share translated" max=total value=done></progress>
                    {end("Cancel")}
                </div>
            }
            .into_any(),
            DocumentStatus::Done(file) => {
                let (label, summary) = (format!("Download {}", file.name), file.summary.clone());
                let warning = |clause| view! { <p class="remark">{as_sentence(clause)}</p> };
                let warnings = file.warnings.iter().map(warning).collect_view();
                let download =
                    move |_| save(&file.name, "application/octet-stream", &file.content.0);
                view! {
                    <div class="notice">
                        <div><p>{summary}</p> {warnings}</div>
                        <button class="button" on:click=download>{label}</button>
                        {end("Dismiss")}
                    </div>
                }
                .into_any()
            }
            DocumentStatus::Failed(text) => {
                view! { <p class="problem" role="alert">{text} " " {end("Dismiss")}</p> }.into_any()
            }
        }
    };
    let notices = move || documents.queue.all().into_iter().map(notice).collect_view();
    view! { <div id="document" aria-live="polite">{notices}</div> }
}
