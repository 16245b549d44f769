//! The directives of printf-style format strings, such as `%s`, `%2$5.1f` and `%(name)s`.
//!
//! A program fills unnumbered directives in order, so a translation that swaps `%s` and `%d`
//! would crash it.

use crate::document::edits::Span;
use crate::markup::code::after_directive;

/// The `-format` flags of the languages whose directives start with `%`, and of those among them
/// that can number their arguments as `%2$s`.
const NUMBERING: [&str; 9] = [
    "c",
    "objc",
    "php",
    "perl",
    "awk",
    "tcl",
    "javascript",
    "java-printf",
    "elisp",
];
const NOT_NUMBERING: [&str; 4] = ["python", "ruby", "lua", "gcc-internal"];

/// What an entry's flags say of its `%` signs.
#[derive(Clone, Copy, PartialEq)]
pub enum Printf {
    No,
    /// Unnumbered directives must keep their order.
    InOrder,
    /// Directives can be numbered, and then stand in any order.
    Numbering,
}

impl Printf {
    pub fn of(flags: &[&str]) -> Self {
        let has = |languages: &[&str]| {
            let mut named = flags.iter().filter_map(|flag| flag.strip_suffix("-format"));
            named.any(|language| languages.contains(&language))
        };
        if has(&NUMBERING) {
            Self::Numbering
        } else if has(&NOT_NUMBERING) {
            Self::InOrder
        } else {
            Self::No
        }
    }
}

/// The directives in a span of a format string. `%%` is none.
pub fn directives(text: &str, span: &Span) -> Vec<Span> {
    let text = &text[..span.end];
    let mut found = Vec::new();
    let mut end = span.start;
    while let Some(start) = text[end..].find('%').map(|at| end + at) {
        let rest = &text[start + 1..];
        if rest.starts_with('%') {
            end = start + 2;
        } else {
            end = text.len() - after_directive(rest, true).unwrap_or(rest).len();
            found.push(start..end);
        }
    }
    found
}

/// The directives that take the next argument, and not one that they name or number.
pub fn unnumbered(text: &str, span: &Span) -> Vec<Span> {
    let mut found = directives(text, span);
    found.retain(|span| {
        let directive = &text[span.clone()];
        let is_named = directive[1..].starts_with(['(', '{'])
            || directive.contains('<') && !directive.contains("<PRI");
        !is_named && !directive.contains('$') && directive != "%m"
    });
    found
}
