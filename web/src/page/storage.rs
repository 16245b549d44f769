//! What the page remembers between visits, other than models: JSON in the browser's web storage.
//!
//! A value is kept twice. A reload finds the tab's own copy, whatever other tabs have done since,
//! and a new tab finds the copy that was written last. A glossary is kept once, for all tabs.

use js_sys::JSON;
use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use web_sys::Storage;

/// The name of this site's data, as several sites may share an origin.
pub fn site_name() -> String {
    let path = location().pathname().unwrap_or_default();
    format!("bleuprint {}", path.trim_end_matches("index.html"))
}

fn key(name: &str) -> String {
    format!("{} {name}", site_name())
}

/// The names of the values that are the user's data, and so are shared by all tabs and never cleared.
pub const GLOSSARY: &str = "glossary ";

/// The tab's storage and then the browser's, as far as the user allows them.
fn storages_of(name: &str) -> impl Iterator<Item = Storage> + use<> {
    let tab = window()
        .session_storage()
        .ok()
        .flatten()
        .filter(|_| !name.starts_with(GLOSSARY));
    tab.into_iter()
        .chain(window().local_storage().ok().flatten())
}

pub fn load<T: DeserializeOwned>(name: &str) -> Option<T> {
    let json = storages_of(name).find_map(|storage| storage.get_item(&key(name)).ok()?)?;
    serde_wasm_bindgen::from_value(JSON::parse(&json).ok()?).ok()
}

/// Tells whether a reload will find it. Where there is no room, an older input goes too.
pub fn save(name: &str, value: &impl Serialize) -> bool {
    let value = serde_wasm_bindgen::to_value(value).expect("it is plain data");
    let json = String::from(JSON::stringify(&value).expect("it has no cycle"));
    let mut is_saved = false;
    for storage in storages_of(name) {
        match storage.set_item(&key(name), &json) {
            Ok(()) => is_saved = true,
            Err(_) if name.starts_with(GLOSSARY) => {}
            Err(_) => _ = storage.remove_item(&key(name)),
        }
    }
    is_saved
}

/// Removes every value of this site but its glossaries.
pub fn clear() {
    for storage in storages_of("") {
        let keys = (0..storage.length().unwrap_or(0)).filter_map(|at| storage.key(at).ok()?);
        for own in Vec::from_iter(
            keys.filter(|it| it.starts_with(&key("")) && !it.starts_with(&key(GLOSSARY))),
        ) {
            _ = storage.remove_item(&own);
        }
    }
}
