//! The languages that a file declares.

use crate::language_of;

/// Language tags as a file spells them, such as `en-US` or `de_DE`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Languages {
    pub source: Option<String>,
    pub target: Option<String>,
}

/// Whether two tags name one language, whatever their regions and scripts.
pub fn is_same_language(one: &str, other: &str) -> bool {
    language_of(one).eq_ignore_ascii_case(language_of(other))
}
