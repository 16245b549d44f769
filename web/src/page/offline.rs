//! Asks the service worker to keep the site for use without a connection.

use js_sys::{Array, Reflect};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ServiceWorkerContainer, ServiceWorkerRegistration};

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

/// Keeps these files of the site too.
pub fn keep(paths: Vec<String>) {
    let send = async move {
        let registration = JsFuture::from(container()?.ready().ok()?).await.ok()?;
        let registration: ServiceWorkerRegistration = registration.unchecked_into();
        let paths = Array::from_iter(paths.iter().map(JsValue::from));
        // A release that is still being installed needs them as much as the one in charge.
        for worker in [
            registration.active(),
            registration.waiting(),
            registration.installing(),
        ] {
            worker.inspect(|worker| _ = worker.post_message(&paths));
        }
        Some(())
    };
    spawn_local(async {
        send.await;
    });
}
