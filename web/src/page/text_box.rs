//! The page's one kind of text field.

use leptos::{html, prelude::*};

/// The most characters that are translated as they are typed, or shown n-gram by n-gram.
pub const LIMIT: usize = 5_000;

/// A text area that shows `text`. It calls `edit` at each keystroke, also while an input method is
/// composing, as a phone's keyboard is for most of the time.
#[component]
pub fn TextBox(
    #[prop(into)] text: Signal<String>,
    edit: impl Fn(String) + Copy + 'static,
) -> impl IntoView {
    let area = NodeRef::<html::Textarea>::new();
    Effect::new(move || {
        let text = text.read();
        // Setting the value would end a composition, and the browser's own undo history.
        if let Some(area) = area.get().filter(|area| area.value() != *text) {
            area.set_value(&text);
        }
    });
    view! {
        <textarea
            dir="auto"
            autocapitalize="off"
            // Some browsers send the text to a server to check its spelling.
            spellcheck="false"
            node_ref=area
            on:input=move |event| edit(event_target_value(&event))
        ></textarea>
    }
}
