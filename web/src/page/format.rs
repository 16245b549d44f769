//! Numbers and languages as the page writes them.

use js_sys::Number;

pub use crate::language_names::language;

/// `12345` as "12,345".
pub fn count(n: usize) -> String {
    Number::from(n as f64).to_locale_string("en").into()
}

/// `3_600_000.0` as "3.6 MB".
pub fn bytes(size: f64) -> String {
    match size / 1e6 {
        ..0.95 => format!("{:.0}\u{a0}kB", (size / 1e3).ceil()),
        megabytes @ ..9.95 => format!("{megabytes:.1}\u{a0}MB"),
        megabytes => format!("{megabytes:.0}\u{a0}MB"),
    }
}

/// `0.25` as "25%", and nothing as nothing.
pub fn percent(share: Option<f64>) -> String {
    share
        .map(|share| format!("{:.0}%", 100.0 * share))
        .unwrap_or_default()
}

pub fn duration(milliseconds: f64) -> String {
    if milliseconds < 1.0 {
        "under 1\u{a0}ms".to_owned()
    } else if milliseconds < 999.5 {
        format!("{milliseconds:.0}\u{a0}ms")
    } else {
        format!("{:.1}\u{a0}s", milliseconds / 1000.0)
    }
}
