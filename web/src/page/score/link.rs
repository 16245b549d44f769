//! An input in the address's fragment, which a browser sends to no server.

use leptos::prelude::location;
use web_sys::UrlSearchParams;

use crate::scoring::Input;

const START: &str = "#score?";

/// The fragment that opens the Score view on `input`.
pub fn fragment(input: &Input) -> String {
    let query = UrlSearchParams::new().expect("an empty query is valid");
    for (name, value) in input.to_parameters() {
        query.append(name, &value);
    }
    format!("{START}{}", query.to_string())
}

/// The input in the page's address, if it holds one.
pub fn current() -> Option<Input> {
    let fragment = location().hash().ok()?;
    let query = UrlSearchParams::new_with_str(fragment.strip_prefix(START)?).ok()?;
    Some(Input::from_parameters(|name| {
        let values = query.get_all(name).to_vec();
        values
            .iter()
            .filter_map(|value| value.as_string())
            .collect()
    }))
}
