//! An input in the address's fragment, which a browser sends to no server.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

use crate::page::{PageView, draft::EditedInput};
use crate::scoring::ScoreInput;

const START: &str = "#score?";

/// The fragment that opens the Score view on `input`.
pub fn fragment(input: &ScoreInput) -> String {
    let query = UrlSearchParams::new().expect("an empty query is valid");
    for (name, value) in input.to_parameters() {
        query.append(name, &value);
    }
    format!("{START}{}", query.to_string())
}

/// Opens the link that the address holds, now and whenever it changes.
pub fn follow(draft: EditedInput<ScoreInput>) {
    let open = move || {
        if let Some(linked) = current() {
            let is_empty = *draft.present.read_untracked() == ScoreInput::default();
            match is_empty {
                true => draft.edit(|input| *input = linked),
                false => draft.act("the link", |input| *input = linked),
            }
        }
    };
    open();
    window_event_listener(ev::hashchange, move |_| open());
    // Once the input is another, Back and a reload must not come upon the link again.
    Effect::new(move || {
        let input = draft.present.read();
        if current().is_some_and(|linked| linked != *input)
            && let Ok(history) = window().history()
        {
            _ = history.replace_state_with_url(
                &JsValue::NULL,
                "",
                Some(PageView::Score.fragment()),
            );
        }
    });
}

/// The input in the page's address, if it holds one.
fn current() -> Option<ScoreInput> {
    let fragment = location().hash().ok()?;
    let query = UrlSearchParams::new_with_str(fragment.strip_prefix(START)?).ok()?;
    Some(ScoreInput::from_parameters(|name| {
        let values = query.get_all(name).to_vec();
        values
            .iter()
            .filter_map(|value| value.as_string())
            .collect()
    }))
}
