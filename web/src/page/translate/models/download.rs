//! Fetching a file, with progress.

use js_sys::{Reflect, Uint8Array};
use leptos::prelude::{location, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, ReadableStreamDefaultReader, ReferrerPolicy, RequestInit, Response, Url,
};

use crate::bytes::free;
use crate::page::format;

/// The largest model file. A worker needs about three times its size, and wasm has 4 GB at most.
pub const MAX_MODEL_BYTES: f64 = 1e9;

/// How far a download has come, in bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DownloadProgress {
    pub done: f64,
    pub total: Option<f64>,
}

impl DownloadProgress {
    /// The share that is done, from 0 to 1, if the total is known.
    pub fn share(self) -> Option<f64> {
        self.total
            .map(|total| (self.done / total.max(1.0)).min(1.0))
    }
}

/// Ends the request when the future that waits for it is dropped.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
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

/// The content of `url`. An error is a clause.
pub async fn download(url: &str, report: impl Fn(DownloadProgress)) -> Result<Uint8Array, String> {
    let name = url.rsplit('/').next().unwrap_or(url);
    let broken = |_| format!("the connection failed while downloading {name}");
    let request = AbortOnDrop(AbortController::new().map_err(broken)?);
    let options = RequestInit::new();
    // The Hub refuses requests that come from some hosts of static sites.
    options.set_referrer_policy(ReferrerPolicy::NoReferrer);
    options.set_signal(Some(&request.0.signal()));
    let response = JsFuture::from(window().fetch_with_str_and_init(url, &options)).await;
    // A browser does not tell a server that refuses other sites from one that is not there.
    let own_origin = location().origin().unwrap_or_default();
    let is_foreign = Url::new(url).is_ok_and(|url| url.origin() != own_origin);
    let unanswered = |error| match is_foreign {
        true => format!(
            "the server of {name} cannot be reached, or does not allow other sites to read it (CORS)"
        ),
        false => broken(error),
    };
    let response: Response = response.map_err(unanswered)?.unchecked_into();
    let Some(body) = response.body().filter(|_| response.ok()) else {
        return Err(format!(
            "the server answered {} for {name}",
            response.status()
        ));
    };

    let length = response.headers().get("content-length").ok().flatten();
    let mut progress = DownloadProgress {
        done: 0.0,
        total: length.and_then(|length| length.parse().ok()),
    };
    let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
    let fits = |length: f64| match length <= MAX_MODEL_BYTES {
        true => Ok(length as u32),
        false => Err(too_large(name)),
    };
    // Each chunk is copied as it comes, so that the file is never held twice.
    let mut whole = Uint8Array::new_with_length(fits(progress.total.unwrap_or(0.0))?);
    loop {
        let read = JsFuture::from(reader.read()).await.map_err(broken)?;
        let chunk = Reflect::get(&read, &"value".into()).map_err(broken)?;
        let Ok(chunk) = chunk.dyn_into::<Uint8Array>() else {
            break;
        };
        let filled = progress.done as u32;
        progress.done += f64::from(chunk.length());
        // A server may state no length, or that of the compressed file.
        if fits(progress.done)? > whole.length() {
            let room = (2.0 * progress.done).min(MAX_MODEL_BYTES);
            let larger = Uint8Array::new_with_length(room as u32);
            larger.set(&whole, 0);
            free(std::mem::replace(&mut whole, larger));
        }
        whole.set(&chunk, filled);
        free(chunk);
        report(progress);
    }
    Ok(match progress.done as u32 {
        length if length < whole.length() => whole.slice(0, length),
        _ => whole,
    })
}
