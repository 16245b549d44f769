//! The names of languages, which the browser knows.

use js_sys::Object;
use wasm_bindgen::prelude::*;

/// "de" as "German". A code that is no language tag stays as it is.
pub fn language(code: &str) -> String {
    let options = Object::new();
    js_sys::Reflect::set(&options, &"type".into(), &"language".into()).expect("a plain object");
    let name = DisplayNames::new("en", &options).of(code);
    name.unwrap_or_else(|_| code.to_owned())
}

// js-sys binds `of` without `catch`, though it throws on a malformed tag.
#[wasm_bindgen(js_namespace = Intl)]
extern "C" {
    type DisplayNames;

    #[wasm_bindgen(constructor)]
    fn new(locale: &str, options: &Object) -> DisplayNames;

    #[wasm_bindgen(method, catch)]
    fn of(this: &DisplayNames, code: &str) -> Result<String, JsValue>;
}
