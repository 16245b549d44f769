//! The model store: the user's own models, kept in IndexedDB, which plain HTTP has too.

use js_sys::{Array, Promise, Uint8Array};
use leptos::prelude::window;
use shared::model_index::ListedModel;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbObjectStore, IdbRequest, IdbTransaction, IdbTransactionMode};

use crate::page::storage::site_name;

/// Version 1 of the database has two stores, both keyed by [`ListedModel::file`].
const MODELS: &str = "models";
const FILES: &str = "files";

pub async fn models() -> Result<Vec<ListedModel>, JsValue> {
    let models = outcome(&object_store(MODELS).await?.get_all()?).await?;
    Ok(serde_wasm_bindgen::from_value(models)?)
}

pub async fn file(model: &ListedModel) -> Result<Uint8Array, JsValue> {
    let request = object_store(FILES)
        .await?
        .get(&model.file.as_str().into())?;
    outcome(&request).await?.dyn_into()
}

pub async fn put(model: &ListedModel, file: &Uint8Array) -> Result<(), JsValue> {
    let key = model.file.as_str().into();
    let entry = serde_wasm_bindgen::to_value(model)?;
    change(|name, store| store.put_with_key(if name == MODELS { &entry } else { file }, &key)).await
}

pub async fn remove(model: &ListedModel) -> Result<(), JsValue> {
    change(|_, store| store.delete(&model.file.as_str().into())).await
}

/// Changes both stores, or neither.
async fn change(
    each: impl Fn(&str, IdbObjectStore) -> Result<IdbRequest, JsValue>,
) -> Result<(), JsValue> {
    let transaction = transaction(IdbTransactionMode::Readwrite).await?;
    for name in [MODELS, FILES] {
        each(name, transaction.object_store(name)?)?;
    }
    let end = Promise::new(&mut |resolve, reject| {
        transaction.set_oncomplete(Some(&resolve));
        transaction.set_onabort(Some(&reject));
    });
    JsFuture::from(end).await.map(drop)
}

async fn object_store(name: &str) -> Result<IdbObjectStore, JsValue> {
    transaction(IdbTransactionMode::Readonly)
        .await?
        .object_store(name)
}

async fn transaction(mode: IdbTransactionMode) -> Result<IdbTransaction, JsValue> {
    let opening = window()
        .indexed_db()?
        .ok_or(JsValue::NULL)?
        .open_with_u32(&site_name(), 1)?;
    let request = opening.clone();
    let create = Closure::once_into_js(move || -> Result<(), JsValue> {
        let database: IdbDatabase = request.result()?.unchecked_into();
        database.create_object_store(MODELS)?;
        database.create_object_store(FILES).map(drop)
    });
    opening.set_onupgradeneeded(Some(create.unchecked_ref()));
    let database: IdbDatabase = outcome(&opening).await?.unchecked_into();
    let transaction = database
        .transaction_with_str_sequence_and_mode(&Array::of2(&MODELS.into(), &FILES.into()), mode);
    // It closes once the transaction has ended.
    database.close();
    transaction
}

async fn outcome(request: &IdbRequest) -> Result<JsValue, JsValue> {
    let end = Promise::new(&mut |resolve, reject| {
        request.set_onsuccess(Some(&resolve));
        request.set_onerror(Some(&reject));
    });
    JsFuture::from(end).await?;
    request.result()
}
