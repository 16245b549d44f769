//! The languages that a file declares.

/// Language tags as a file spells them, such as `en-US` or `de_DE`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Languages {
    pub source: Option<String>,
    pub target: Option<String>,
}

/// Whether two tags name one language, whatever their regions and scripts.
pub fn is_same_language(one: &str, other: &str) -> bool {
    primary_subtag(one).eq_ignore_ascii_case(primary_subtag(other))
}

pub(super) fn primary_subtag(tag: &str) -> &str {
    tag.split(['-', '_', '@', '.']).next().unwrap_or(tag)
}
