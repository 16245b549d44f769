//! A worker's end of its messages to and from the page.

use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

/// Calls `receive` with each message, for as long as the worker lives. `fail` tells the page of
/// a message that is no request, or of a panic.
pub fn listen<Request: DeserializeOwned>(receive: impl Fn(Request) + 'static, fail: fn(&str)) {
    std::panic::set_hook(Box::new(move |panic| {
        fail(panic.payload_as_str().unwrap_or("the worker crashed"));
    }));
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        match serde_wasm_bindgen::from_value(event.data()) {
            Ok(request) => receive(request),
            Err(error) => fail(&format!(
                "the request is malformed, or of another version ({error})"
            )),
        }
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
}

pub fn send(reply: &impl Serialize) {
    let message = serde_wasm_bindgen::to_value(reply).expect("replies are plain data");
    scope()
        .post_message(&message)
        .expect("replies can be cloned");
}

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
