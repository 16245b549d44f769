//! Downloads the site's list of models.

use js_sys::JSON;
use shared::model_index::{FILE, FOLDER, Index};

use super::download::download;
use crate::page::offline;

/// The index, with at least one model. An error is a clause.
pub async fn read() -> Result<Index, String> {
    let path = format!("{FOLDER}/{FILE}");
    let bytes = download(&path, |_| ()).await?.to_vec();
    let text = String::from_utf8_lossy(&bytes);
    let json = JSON::parse(text.trim_start_matches('\u{feff}'))
        .map_err(|_| format!("{FILE} is not JSON"))?;
    let index: Index = serde_wasm_bindgen::from_value(json)
        .map_err(|error| format!("{FILE} is malformed ({error})"))?;
    if index.models.is_empty() {
        return Err(format!("{FILE} names no model"));
    }
    offline::keep(vec![path]);
    Ok(index)
}
