//! Which models there are, which is chosen, and its file.

use js_sys::Uint8Array;
use leptos::{prelude::*, task::spawn_local};
use shared::model_index::{Entry, Published};

use super::download::{Progress, download};
use super::{index, store};
use crate::page::{offline, task::Task};

#[derive(Clone, Copy)]
pub struct Catalog {
    /// The site's, and then the user's own.
    pub models: RwSignal<Vec<Entry>>,
    pub published: RwSignal<Vec<Published>>,
    pub chosen: RwSignal<Option<Entry>>,
    /// The chosen model's file, once it has arrived.
    pub file: RwSignal<Option<Uint8Array>, LocalStorage>,
    pub progress: RwSignal<Progress>,
    /// Why the index or the chosen model's file has not arrived.
    pub problem: RwSignal<Option<String>>,
    /// The files of own models that the browser would not store.
    unstored: StoredValue<Vec<(Entry, Uint8Array)>, LocalStorage>,
    fetching: Task,
}

impl Catalog {
    /// Downloads the index, and then its first model.
    pub fn open() -> Self {
        let catalog = Self {
            models: RwSignal::default(),
            published: RwSignal::default(),
            chosen: RwSignal::default(),
            file: RwSignal::new_local(None),
            progress: RwSignal::default(),
            problem: RwSignal::default(),
            unstored: StoredValue::new_local(Vec::new()),
            fetching: Task::default(),
        };
        catalog.reload();
        spawn_local(async move {
            // A browser that forbids storage has nothing stored.
            let own = store::models().await.unwrap_or_default();
            catalog.models.write().extend(own);
        });
        catalog
    }

    /// Downloads the chosen model again, or the index if there is none yet.
    pub fn reload(self) {
        if let Some(model) = self.chosen.get_untracked() {
            return self.choose(model);
        }
        self.problem.set(None);
        spawn_local(async move {
            match index::read().await {
                Ok(index) => {
                    self.choose(index.models[0].clone());
                    self.models.write().retain(|model| model.is_own);
                    drop(self.models.write().splice(..0, index.models));
                    self.published.set(index.published);
                }
                Err(why) => self.fail("The list of models", &why),
            }
        });
    }

    pub fn choose(self, model: Entry) {
        self.file.set(None);
        self.problem.set(None);
        self.progress.set(Progress::default());
        self.chosen.set(Some(model.clone()));
        self.fetching.start(async move {
            let unstored = self
                .unstored
                .get_value()
                .into_iter()
                .find(|it| it.0 == model);
            let file = match unstored {
                Some((_, file)) => Ok(file),
                None => fetch(&model, |progress| self.progress.set(progress)).await,
            };
            match file {
                Ok(file) => self.file.set(Some(file)),
                Err(why) => self.fail("The model", &why),
            }
        });
    }

    /// Lists and chooses an own model, in place of any of that name. Tells whether it was stored.
    pub async fn add(self, model: Entry, file: Uint8Array) -> bool {
        let is_stored = store::put(&model, &file).await.is_ok();
        self.unlist(&model);
        if !is_stored {
            self.unstored.write_value().push((model.clone(), file));
        }
        self.models.write().push(model.clone());
        self.choose(model);
        is_stored
    }

    pub fn remove(self, model: Entry) {
        spawn_local(async move {
            // What cannot be removed was never stored.
            _ = store::remove(&model).await;
            self.unlist(&model);
            self.chosen
                .set(self.models.get_untracked().into_iter().next());
            self.reload();
        });
    }

    fn unlist(self, model: &Entry) {
        self.models.write().retain(|it| it.key() != model.key());
        self.unstored
            .write_value()
            .retain(|it| it.0.key() != model.key());
    }

    fn fail(self, what: &str, why: &str) {
        self.problem
            .set(Some(format!("{what} could not be loaded: {why}.")));
    }
}

/// A model's file, from the site or the browser's store.
pub async fn fetch(model: &Entry, report: impl Fn(Progress)) -> Result<Uint8Array, String> {
    if model.is_own {
        let file = store::file(model).await;
        return file.map_err(|_| "the browser no longer has it, so add it again".into());
    }
    // A server that compresses states another length than the file's.
    let report = |Progress { done, total }| {
        let total = model.bytes.map(|bytes| bytes as f64).or(total);
        report(Progress { done, total });
    };
    let file = download(&model.path(), report).await?;
    offline::keep(vec![model.path()]);
    Ok(file)
}
