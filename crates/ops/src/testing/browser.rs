//! Lets the tests run in a browser, where each is a function that the wasm module exports.
//!
//! A test waits for the GPU after each kernel, which a page may not do. So the page calls it through
//! JavaScript Promise Integration, which suspends the wasm stack until a promise settles.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use wasm_bindgen::prelude::wasm_bindgen;

// See `web/tests/support/suspend.js`.
#[allow(unsafe_code)]
#[link(wasm_import_module = "./suspend.js")]
unsafe extern "C" {
    safe fn suspend();
    safe fn resume();
}

#[wasm_bindgen(start, private)]
fn throw_on_panic() {
    std::panic::set_hook(Box::new(|info| wasm_bindgen::throw_str(&info.to_string())));
}

struct Resume;

impl Wake for Resume {
    fn wake(self: Arc<Self>) {
        resume();
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let waker = Waker::from(Arc::new(Resume));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => suspend(),
        }
    }
}
