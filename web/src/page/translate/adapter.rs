//! Asks the browser what WebGPU would run on, before the engine is downloaded.

use js_sys::{Object, Reflect};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Adapter {
    Missing,
    /// A GPU emulated on the processor, far slower than the CPU engine.
    Software,
    Hardware,
}

impl Adapter {
    pub async fn find() -> Self {
        match request().await {
            None => Self::Missing,
            Some(adapter) if adapter.is_fallback() => Self::Software,
            Some(_) => Self::Hardware,
        }
    }
}

async fn request() -> Option<GpuAdapter> {
    let navigator = Reflect::get(&window(), &"navigator".into()).ok()?;
    let gpu = navigator.unchecked_into::<Navigator>().gpu()?;
    // The same preference as burn's, so that this is the adapter that the engine would get.
    let options = Object::new();
    Reflect::set(
        &options,
        &"powerPreference".into(),
        &"high-performance".into(),
    )
    .ok()?;
    let adapter = gpu.request_adapter(&options).await.ok()?;
    adapter.is_object().then(|| adapter.unchecked_into())
}

impl GpuAdapter {
    fn is_fallback(&self) -> bool {
        // The flag has moved from the adapter to its `info`; browsers have it in either place.
        let flag = self.info().and_then(|info| info.fallback());
        flag.or_else(|| self.fallback()) == Some(true)
    }
}

// web-sys has these only behind `--cfg=web_sys_unstable_apis`.
#[wasm_bindgen]
extern "C" {
    type Navigator;
    type Gpu;
    type GpuAdapter;
    type GpuAdapterInfo;

    #[wasm_bindgen(method, getter)]
    fn gpu(this: &Navigator) -> Option<Gpu>;

    #[wasm_bindgen(method, catch, js_name = requestAdapter)]
    async fn request_adapter(this: &Gpu, options: &Object) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, getter)]
    fn info(this: &GpuAdapter) -> Option<GpuAdapterInfo>;

    #[wasm_bindgen(method, getter, js_name = isFallbackAdapter)]
    fn fallback(this: &GpuAdapter) -> Option<bool>;

    #[wasm_bindgen(method, getter, js_name = isFallbackAdapter)]
    fn fallback(this: &GpuAdapterInfo) -> Option<bool>;
}
