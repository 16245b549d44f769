//! The models on offer, as `models/index.json` lists them, and their download.

use js_sys::{JSON, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

use crate::protocol::Job;

const INDEX: &str = "index.json";

#[derive(Deserialize)]
struct Index {
    models: Vec<Model>,
}

/// What the page knows of a model before it has the file.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Model {
    /// Relative to the index.
    pub file: String,
    pub name: String,
    pub from: String,
    pub to: String,
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub examples: Vec<String>,
}

impl Model {
    pub fn job(&self, line: &str) -> Job {
        Job {
            line: line.to_owned(),
            from: self.from.clone(),
            to: self.to.clone(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Catalog {
    pub models: RwSignal<Vec<Model>>,
    pub chosen: RwSignal<Option<Model>>,
    /// The chosen model's file, once it has arrived.
    pub file: RwSignal<Option<Uint8Array>, LocalStorage>,
    /// Why the index or the chosen model's file has not arrived.
    pub problem: RwSignal<Option<String>>,
}

impl Catalog {
    /// Downloads the index, and then its first model.
    pub fn open() -> Self {
        let catalog = Self {
            models: RwSignal::default(),
            chosen: RwSignal::default(),
            file: RwSignal::new_local(None),
            problem: RwSignal::default(),
        };
        catalog.reload();
        catalog
    }

    /// Downloads the chosen model again, or the index if there is none yet.
    pub fn reload(self) {
        if let Some(model) = self.chosen.get_untracked() {
            return self.choose(model);
        }
        self.problem.set(None);
        spawn_local(async move {
            match index().await {
                Ok(models) => {
                    self.choose(models[0].clone());
                    self.models.set(models);
                }
                Err(why) => self.fail("The list of models", &why),
            }
        });
    }

    pub fn choose(self, model: Model) {
        self.file.set(None);
        self.problem.set(None);
        self.chosen.set(Some(model.clone()));
        spawn_local(async move {
            let file = download(&model.file, Response::array_buffer).await;
            if self.chosen.get_untracked() == Some(model) {
                match file {
                    Ok(buffer) => self.file.set(Some(Uint8Array::new(&buffer))),
                    Err(why) => self.fail("The model", &why),
                }
            }
        });
    }

    fn fail(self, what: &str, why: &str) {
        self.problem
            .set(Some(format!("{what} could not be loaded: {why}.")));
    }
}

/// Never empty.
async fn index() -> Result<Vec<Model>, String> {
    let text = download(INDEX, Response::text).await?;
    let json = JSON::parse(&text.as_string().unwrap_or_default())
        .map_err(|_| format!("{INDEX} is not JSON"))?;
    let Index { models } = serde_wasm_bindgen::from_value(json)
        .map_err(|error| format!("{INDEX} is malformed ({error})"))?;
    if models.is_empty() {
        return Err(format!("{INDEX} names no model"));
    }
    Ok(models)
}

async fn download(
    file: &str,
    body: fn(&Response) -> Result<js_sys::Promise, JsValue>,
) -> Result<JsValue, String> {
    let broken = |_| format!("the connection failed while downloading {file}");
    let request = window().fetch_with_str(&format!("models/{file}"));
    let response: Response = JsFuture::from(request).await.map_err(broken)?.into();
    if !response.ok() {
        return Err(format!(
            "the server answered {} for {file}",
            response.status()
        ));
    }
    JsFuture::from(body(&response).map_err(broken)?)
        .await
        .map_err(broken)
}
