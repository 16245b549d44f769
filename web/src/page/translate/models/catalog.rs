//! Which models there are, which is chosen, and its file.

use js_sys::{Reflect, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use shared::model_index::{Index, ListedModel, Published};

use super::download::{DownloadProgress, download};
use super::{index, store};
use crate::page::task::{Task, until};
use crate::page::{offline, storage};
use crate::protocol::ModelBlob;
use crate::translation::{Chain, LanguagePair};

/// The names under which the browser keeps the keys of the models that the user picked, and the entry
/// of the site's model that last arrived whole.
const PICKED: &str = "model";
const PICKED_SECOND: &str = "second model";
const LAST_ARRIVED: &str = "last model";

#[derive(Clone, Copy)]
pub struct OfferedModels {
    /// The site's, and then the user's own.
    pub models: RwSignal<Vec<ListedModel>>,
    pub published: RwSignal<Vec<Published>>,
    pub chosen: RwSignal<Option<Chain>>,
    /// The file of each chosen model, once all have arrived.
    pub files: RwSignal<Option<Vec<ModelBlob>>, LocalStorage>,
    pub progress: RwSignal<DownloadProgress>,
    /// Why the index or the chosen model's file has not arrived.
    pub problem: RwSignal<Option<String>>,
    /// Why another model is in use than was due, as a sentence.
    pub remark: RwSignal<Option<String>>,
    /// The bytes of a download that waits for the user's consent, as the browser is set to save data.
    pub unagreed: RwSignal<Option<u64>>,
    /// The direction that the user last asked for.
    wanted: Signal<Option<LanguagePair>>,
    /// The files of own models that the browser would not store.
    unstored: StoredValue<Vec<(ListedModel, ModelBlob)>, LocalStorage>,
    fetching: Task,
}

impl OfferedModels {
    /// Downloads the index, and then the model that the user last picked, or else its first.
    pub fn open(wanted: Signal<Option<LanguagePair>>) -> Self {
        let catalog = Self {
            wanted,
            unagreed: RwSignal::default(),
            models: RwSignal::default(),
            published: RwSignal::default(),
            chosen: RwSignal::default(),
            files: RwSignal::new_local(None),
            progress: RwSignal::default(),
            problem: RwSignal::default(),
            remark: RwSignal::default(),
            unstored: StoredValue::new_local(Vec::new()),
            fetching: Task::default(),
        };
        catalog.reload();
        catalog
    }

    /// Reads the index again, as the site may have changed, and then downloads the model.
    pub fn reload(self) {
        self.problem.set(None);
        spawn_local(async move {
            // A browser that forbids storage has nothing stored.
            let (index, stored) = futures::join!(index::read(), store::models());
            let Index {
                mut models,
                published,
                ..
            } = index.clone().unwrap_or_default();
            models.extend(stored.unwrap_or_default());
            models.extend(self.unstored.read_value().iter().map(|it| it.0.clone()));
            let keys = [PICKED, PICKED_SECOND]
                .map(|name| storage::load::<String>(name).filter(|it| !it.is_empty()));
            let find = |key: &String| models.iter().find(|it| it.key() == *key).cloned();
            let is_gone = keys.iter().flatten().any(|key| find(key).is_none());
            let [first, second] = keys.map(|key| find(&key?));
            let picked = first.map(|first| Chain { first, second });
            let picked = picked.filter(|chain| !is_gone && !chain.directions().is_empty());
            let chain = picked
                .or_else(|| Chain::find(&models, &self.wanted.get_untracked()?))
                .or(models.first().cloned().map(Chain::from));
            self.models.set(models);
            self.published.set(published);

            let problem = index
                .err()
                .map(|why| not_loaded("The list of models", &why));
            match chain {
                Some(chain) => {
                    let gone = "The model that you had chosen is no longer on this site, so another translates.";
                    match is_gone && problem.is_none() {
                        true => self.pick(chain),
                        false => self.choose(chain),
                    }
                    self.remark.set(problem.or(is_gone.then(|| gone.into())));
                }
                None => self.problem.set(problem),
            }
        });
    }

    /// The published models that have not been imported.
    pub fn to_import(self) -> Vec<Published> {
        let models = self.models.read();
        let mut published = self.published.get();
        published.retain(|it| {
            !models
                .iter()
                .any(|own| own.is_own && own.file == it.model.file)
        });
        published
    }

    /// The listed models, and then those that would have to be imported.
    fn all_models(self) -> Vec<ListedModel> {
        let mut models = self.models.get();
        models.extend(self.to_import().into_iter().map(|it| it.model));
        models
    }

    /// Every direction that the models translate in, published ones included.
    pub fn reach(self) -> Vec<LanguagePair> {
        Chain::reach(&self.all_models())
    }

    /// The listed models that translate in `direction`. Those in use are preferred.
    pub fn chain_for(self, direction: &LanguagePair) -> Option<Chain> {
        let chosen = self.chosen.read();
        let mut models = Vec::from_iter(chosen.iter().flat_map(Chain::models).cloned());
        models.extend(self.models.get());
        Chain::find(&models, direction)
    }

    /// A published model without which there is no chain for `direction`.
    pub fn download_for(self, direction: &LanguagePair) -> Option<Published> {
        if self.chain_for(direction).is_some() {
            return None;
        }
        let chain = Chain::find(&self.all_models(), direction)?;
        let mut published = self.to_import().into_iter();
        published.find(|it| chain.models().any(|model| *model == it.model))
    }

    /// Chooses models for this visit and the next ones.
    pub fn pick(self, chain: Chain) {
        storage::save(PICKED, &chain.first.key());
        storage::save(
            PICKED_SECOND,
            &chain
                .second
                .as_ref()
                .map(ListedModel::key)
                .unwrap_or_default(),
        );
        self.choose(chain);
    }

    fn choose(self, chain: Chain) {
        self.files.set(None);
        self.problem.set(None);
        self.remark.set(None);
        self.progress.set(DownloadProgress::default());
        self.unagreed.set(None);
        self.chosen.set(Some(chain.clone()));
        self.fetching.start(async move {
            match self.fetch_all(&chain).await {
                Ok(files) => {
                    self.note_arrival(&chain.first);
                    self.files.set(Some(files));
                }
                Err(why) => {
                    if self.use_replaced_model(&chain.first, &why).await.is_none() {
                        self.problem.set(Some(not_loaded("The model", &why)));
                    }
                }
            }
        });
    }

    async fn fetch_all(self, chain: &Chain) -> Result<Vec<ModelBlob>, String> {
        let size: Option<u64> = chain.models().map(|model| model.bytes).sum();
        let mut files = Vec::<ModelBlob>::new();
        for model in chain.models() {
            let before: f64 = files.iter().map(|file| file.0.size()).sum();
            let report = |DownloadProgress { done, total }| {
                self.progress.set(DownloadProgress {
                    done: before + done,
                    total: size.map(|size| size as f64).or(total),
                });
            };
            let mut unstored = self.unstored.get_value().into_iter();
            files.push(match unstored.find(|it| it.0 == *model) {
                Some((_, file)) => file,
                None => fetch(model, self.consent(model), report).await?,
            });
        }
        Ok(files)
    }

    /// Waits until the user agrees to download `model`, if the browser is set to save data.
    async fn consent(self, model: &ListedModel) {
        let property = |object, name: &str| Reflect::get(&object, &name.into());
        let connection = property(window().navigator().into(), "connection");
        if connection
            .and_then(|it| property(it, "saveData"))
            .is_ok_and(|it| it.is_truthy())
        {
            self.unagreed.set(Some(model.bytes.unwrap_or(0)));
            until(move || self.unagreed.read().is_none().then_some(())).await;
        }
    }

    /// Once one of the site's models has arrived, those that the site no longer lists can go.
    fn note_arrival(self, model: &ListedModel) {
        let listed = self.models.read_untracked();
        if !model.is_own && listed.contains(model) {
            storage::save(LAST_ARRIVED, model);
            let of_site = listed.iter().filter(|model| !model.is_own);
            offline::keep_only(of_site.map(ListedModel::path).collect());
        }
    }

    /// Goes on with the model that the site had before `new`, if the browser still keeps it.
    async fn use_replaced_model(self, new: &ListedModel, why: &str) -> Option<()> {
        let old: ListedModel = storage::load(LAST_ARRIVED)?;
        let is_listed = self
            .models
            .read_untracked()
            .iter()
            .any(|it| it.key() == old.key());
        if is_listed || new.is_own {
            return None;
        }
        let file = fetch(&old, async {}, |_| ()).await.ok()?;
        let remark = format!(
            "{} The earlier model translates instead.",
            not_loaded(&new.name, why)
        );
        self.remark.set(Some(remark));
        self.chosen.set(Some(old.into()));
        self.files.set(Some(vec![file]));
        Some(())
    }

    /// Lists and picks an own model, with a number if its name is taken. Tells whether it was stored.
    pub async fn add(self, model: ListedModel, file: &Uint8Array, blob: ModelBlob) -> bool {
        // Another tab may have stored one since this one read the store.
        let mut others = store::models().await.unwrap_or_default();
        others.extend(self.models.get_untracked());
        let is_free = |it: &ListedModel| {
            let is_namesake = |other: &ListedModel| other.file == it.file || other.name == it.name;
            !others
                .iter()
                .any(|other| other.is_own && is_namesake(other))
        };
        let numbered = (2..).map(|number| ListedModel {
            file: format!("{} ({number})", model.file),
            name: format!("{} ({number})", model.name),
            ..model.clone()
        });
        let model = [model.clone()].into_iter().chain(numbered).find(is_free);
        let model = model.expect("the numbers do not run out");

        let is_stored = store::put(&model, file).await.is_ok();
        match is_stored {
            true => offline::persist(),
            false => self.unstored.write_value().push((model.clone(), blob)),
        }
        self.models.write().push(model.clone());
        self.pick(model.into());
        is_stored
    }

    pub fn remove(self, model: ListedModel) {
        spawn_local(async move {
            // What cannot be removed was never stored.
            _ = store::remove(&model).await;
            self.unlist(&model);
            for name in [PICKED, PICKED_SECOND] {
                storage::save(name, &"");
            }
            self.reload();
        });
    }

    fn unlist(self, model: &ListedModel) {
        self.models.write().retain(|it| it.key() != model.key());
        self.unstored
            .write_value()
            .retain(|it| it.0.key() != model.key());
    }
}

fn not_loaded(what: &str, why: &str) -> String {
    format!("{what} could not be loaded: {why}.")
}

/// A model's file, from the browser, or from the site once `consent` is given.
pub async fn fetch(
    model: &ListedModel,
    consent: impl Future,
    report: impl Fn(DownloadProgress),
) -> Result<ModelBlob, String> {
    if model.is_own {
        let file = store::file(model).await;
        return ModelBlob::take(file.map_err(|_| "the browser no longer has it, so add it again")?);
    }
    if let Some(checksum) = model.checksum
        && let Some(file) = offline::kept(&model.path(), checksum).await
    {
        return ModelBlob::take(file);
    }
    consent.await;
    // A server that compresses states another length than the file's.
    let report = |DownloadProgress { done, total }| {
        let total = model.bytes.map(|bytes| bytes as f64).or(total);
        report(DownloadProgress { done, total });
    };
    let file = ModelBlob::take(download(&model.path(), report).await?)?;
    offline::keep_model(model.path(), file.clone());
    Ok(file)
}
