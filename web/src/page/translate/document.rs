//! Translating a whole file, in a worker of its own, so that typing goes on meanwhile.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use web_sys::File;

use super::engine::BatchWorker;
use super::state::TranslateState;
use crate::page::files::{read_text, save};
use crate::page::{format, task::Task};
use crate::protocol::Direction;

/// In bytes. Lines go to the worker in batches of about this size.
const BATCH: usize = 1_500;
/// In bytes, as for `bleuprint translate`.
const MAX_LINE: usize = 1 << 20;

#[derive(Clone, PartialEq)]
enum Stage {
    Idle,
    Working(String),
    /// The name and the text of the translation.
    Done(String, Arc<str>),
    /// With a whole sentence.
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Document {
    state: TranslateState,
    stage: RwSignal<Stage>,
    /// The lines that are done, and all the lines.
    lines: RwSignal<(usize, usize)>,
    task: Task,
}

impl Document {
    pub fn new(state: TranslateState) -> Self {
        Self {
            state,
            stage: RwSignal::new(Stage::Idle),
            lines: RwSignal::default(),
            task: Task::default(),
        }
    }

    pub fn open(self, file: File) {
        spawn_local(async move {
            match read_text(&file).await {
                Ok(text) => self.translate(&file.name(), text),
                Err(problem) => self.end(Stage::Failed(problem)),
            }
        });
    }

    pub fn translate(self, name: &str, text: String) {
        let name = name.to_owned();
        self.lines.set((0, text.lines().count()));
        self.stage.set(Stage::Working(name.clone()));
        self.task.start(async move {
            self.stage.set(match self.work(&text).await {
                Ok((text, Direction { to, .. })) => {
                    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
                    Stage::Done(format!("{stem}.{to}.txt"), text.into())
                }
                Err(why) => Stage::Failed(format!("{name} could not be translated: {why}.")),
            });
        });
    }

    async fn work(self, text: &str) -> Result<(String, Direction), String> {
        if text.contains('\0') {
            return Err("it has NUL characters, so it is not plain text in UTF-8".into());
        }
        if text.contains('\r') && !text.contains('\n') {
            return Err("its lines end in carriage returns alone. Save it with LF or CRLF".into());
        }
        if let Some(at) = text.lines().position(|line| line.len() > MAX_LINE) {
            return Err(format!("line {} is longer than 1 MB", at + 1));
        }
        let (file, direction) = (self.state.catalog.file, self.state.direction);
        let model = file.get_untracked().zip(direction.get_untracked());
        let (file, direction) = model.ok_or("the model has not arrived yet")?;
        let (mut worker, _) = BatchWorker::load(file).await?;

        let (mut waiting, mut translation) = (text.lines().peekable(), String::new());
        while waiting.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(line) = waiting.next_if(|_| bytes < BATCH) {
                bytes += line.len() + 1;
                batch.push(line.to_owned());
            }
            let lines = worker.translate(batch, direction.clone()).await?;
            translation.extend(lines.iter().flat_map(|line| [line, "\n"]));
            self.lines.write().0 += lines.len();
        }
        Ok((translation, direction))
    }

    fn end(self, stage: Stage) {
        self.task.cancel();
        self.stage.set(stage);
    }
}

#[component]
pub fn DocumentNotice(document: Document) -> impl IntoView {
    let end = move |label: &'static str| {
        view! { <button class="link" on:click=move |_| document.end(Stage::Idle)>{label}</button> }
    };
    let done = move || document.lines.get().0;
    let all = move || document.lines.get().1;
    let count = move || {
        format!(
            "{} of {} lines",
            format::count(done()),
            format::count(all())
        )
    };
    let notice = move || match document.stage.get() {
        Stage::Idle => ().into_any(),
        Stage::Working(name) => view! {
            <div class="notice">
                <p>"Translating " {name} ": " <span aria-live="off">{count}</span></p>
                <progress aria-label="Lines translated" max=all value=done></progress>
                {end("Cancel")}
            </div>
        }
        .into_any(),
        Stage::Done(name, text) => {
            let label = format!("Download {name}");
            view! {
                <div class="notice">
                    <p>"Translated " {count} "."</p>
                    <button class="button" on:click=move |_| save(&name, "text/plain", &text)>{label}</button>
                    {end("Dismiss")}
                </div>
            }
            .into_any()
        }
        Stage::Failed(text) => {
            view! { <p class="problem" role="alert">{text} " " {end("Dismiss")}</p> }.into_any()
        }
    };
    view! { <div id="document" aria-live="polite">{notice}</div> }
}
