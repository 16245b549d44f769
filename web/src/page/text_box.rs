//! The page's one kind of text field.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::InputEvent;

/// The most characters that are translated as they are typed, or shown n-gram by n-gram.
pub const LIMIT: usize = 5_000;

/// A text area that shows `text`. It calls `edit` at each keystroke, but waits while an input
/// method is composing.
#[component]
pub fn TextBox(
    #[prop(into)] text: Signal<String>,
    edit: impl Fn(String) + Copy + 'static,
) -> impl IntoView {
    view! {
        <textarea
            dir="auto"
            autocapitalize="off"
            // Some browsers send the text to a server to check its spelling.
            spellcheck="false"
            prop:value=move || text.get()
            on:input=move |event| {
                if !event.dyn_ref().is_some_and(InputEvent::is_composing) {
                    edit(event_target_value(&event));
                }
            }
            on:compositionend=move |event| edit(event_target_value(&event))
        ></textarea>
    }
}
