//! Bytes that the browser holds, outside the wasm memory.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, MessageChannel};

/// Nothing if a file has gone, or if there is not enough memory.
pub async fn read(blob: &Blob) -> Option<Uint8Array> {
    let buffer = JsFuture::from(blob.array_buffer()).await.ok()?;
    Some(Uint8Array::new(&buffer))
}

/// Frees the whole buffer of `bytes` now, by posting it to a closed port. Chromium keeps one that is
/// merely detached until it collects garbage, which an idle page may never do.
pub fn free(bytes: Uint8Array) {
    if let Ok(channel) = MessageChannel::new() {
        channel.port2().close();
        let buffers = Array::of1(&bytes.buffer());
        _ = (channel.port1()).post_message_with_transferable(&JsValue::NULL, &buffers);
        channel.port1().close();
    }
}
