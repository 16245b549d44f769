//! Fetching a file, with progress.

use js_sys::{Reflect, Uint8Array};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, RequestInit, Response};

use crate::page::format;

/// A worker needs about three times a model's size, and wasm has 4 GB at most.
pub const MAX_MODEL_BYTES: f64 = 1e9;

/// In bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
}

impl Progress {
    /// From 0 to 1, if the total is known.
    pub fn share(self) -> Option<f64> {
        self.total
            .map(|total| (self.done / total.max(1.0)).min(1.0))
    }
}

/// Ends the request when the future that waits for it is dropped.
struct Request(AbortController);

impl Drop for Request {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub fn too_large(name: &str) -> String {
    format!(
        "{name} is larger than the page's limit of {}",
        format::bytes(MAX_MODEL_BYTES)
    )
}

/// An error is a clause.
pub async fn download(url: &str, report: impl Fn(Progress)) -> Result<Uint8Array, String> {
    let name = url.rsplit('/').next().unwrap_or(url);
    let broken = |_| format!("the connection failed while downloading {name}");
    let (request, options) = (
        Request(AbortController::new().map_err(broken)?),
        RequestInit::new(),
    );
    options.set_signal(Some(&request.0.signal()));
    let response = JsFuture::from(window().fetch_with_str_and_init(url, &options)).await;
    let response: Response = response.map_err(broken)?.unchecked_into();
    let Some(body) = response.body().filter(|_| response.ok()) else {
        return Err(format!(
            "the server answered {} for {name}",
            response.status()
        ));
    };

    let length = response.headers().get("content-length").ok().flatten();
    let mut progress = Progress {
        done: 0.0,
        total: length.and_then(|length| length.parse().ok()),
    };
    let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
    let mut chunks = Vec::new();
    loop {
        if progress.done.max(progress.total.unwrap_or(0.0)) > MAX_MODEL_BYTES {
            return Err(too_large(name));
        }
        let read = JsFuture::from(reader.read()).await.map_err(broken)?;
        let chunk = Reflect::get(&read, &"value".into()).map_err(broken)?;
        let Ok(chunk) = chunk.dyn_into::<Uint8Array>() else {
            break;
        };
        progress.done += f64::from(chunk.length());
        chunks.push(chunk);
        report(progress);
    }

    let (whole, mut filled) = (Uint8Array::new_with_length(progress.done as u32), 0);
    for chunk in chunks {
        whole.set(&chunk, filled);
        filled += chunk.length();
    }
    Ok(whole)
}
