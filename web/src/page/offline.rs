//! Asks the service worker to keep the site for use without a connection.

use js_sys::{Reflect, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Response, ServiceWorkerContainer, ServiceWorkerRegistration};

use crate::protocol::ModelBlob;

/// The browser's service workers, which plain HTTP lacks.
fn container() -> Option<ServiceWorkerContainer> {
    let container = Reflect::get(&window().navigator(), &"serviceWorker".into()).ok()?;
    container.is_object().then(|| container.unchecked_into())
}

pub fn install() {
    spawn_local(async {
        register().await;
    });
}

async fn register() -> Option<()> {
    // The files that trunk names after their hashes tell one release from another.
    let links = document().query_selector_all("link[href*='-']").ok()?;
    let href = |at| {
        links
            .get(at)?
            .unchecked_into::<web_sys::Element>()
            .get_attribute("href")
    };
    let release = String::from_iter((0..links.length()).filter_map(href));
    let script = format!(
        "service-worker.js?{}",
        js_sys::encode_uri_component(&release)
    );
    // A browser may refuse, and the page works all the same.
    JsFuture::from(container()?.register(&script)).await.ok()?;
    Some(())
}

/// What the page tells the service worker, beside a list of files to keep.
#[derive(Serialize)]
struct Listed {
    models: Vec<String>,
}

/// A model that has just been downloaded.
#[derive(Serialize)]
struct Downloaded {
    path: String,
    content: ModelBlob,
}

/// Keeps a model of the site, without a second download.
pub fn keep_model(path: String, content: ModelBlob) {
    tell(&Downloaded { path, content });
}

/// The file that is kept for `path`, if it has this CRC-32.
pub async fn kept(path: &str, checksum: u32) -> Option<Uint8Array> {
    const PIECE: u32 = 1 << 20;
    container()?;
    let found = JsFuture::from(window().caches().ok()?.match_with_str(path)).await;
    let response: Response = found.ok()?.dyn_into().ok()?;
    let file = Uint8Array::new(&JsFuture::from(response.array_buffer().ok()?).await.ok()?);
    let mut hasher = crc32fast::Hasher::new();
    for start in (0..file.length()).step_by(PIECE as usize) {
        hasher.update(&file.subarray(start, start + PIECE).to_vec());
    }
    (hasher.finalize() == checksum).then_some(file)
}

/// Keeps these files of the site too.
pub fn keep(paths: Vec<String>) {
    tell(&paths);
}

/// Stops keeping the site's models other than these files.
pub fn keep_only(models: Vec<String>) {
    tell(&Listed { models });
}

/// Asks the browser not to delete this site's data when it is short of room, or after a long
/// absence. Firefox asks the user, so this is for data that the site could not fetch again.
pub fn persist() {
    if window().is_secure_context() {
        _ = window().navigator().storage().persist();
    }
}

fn tell(message: &impl Serialize) {
    let message = serde_wasm_bindgen::to_value(message).expect("it is plain data");
    let send = async move {
        let registration = JsFuture::from(container()?.ready().ok()?).await.ok()?;
        let registration: ServiceWorkerRegistration = registration.unchecked_into();
        // A release that is still being installed needs them as much as the one in charge.
        for worker in [
            registration.active(),
            registration.waiting(),
            registration.installing(),
        ] {
            worker.inspect(|worker| _ = worker.post_message(&message));
        }
        Some(())
    };
    spawn_local(async {
        send.await;
    });
}
