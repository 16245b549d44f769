//! What can go wrong in reading and writing a document.

/// Why a document could not be read or written. The message is fit to show to a user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text breaks the rules of its format.
    #[error("line {line}: {reason}")]
    Malformed { line: usize, reason: String },
    /// The bytes are not a docx archive, or one of its parts is malformed.
    #[error("{0}")]
    Archive(String),
    #[error("{what} is larger than the limit of {} MiB", limit >> 20)]
    TooLarge { what: &'static str, limit: usize },
    /// Filling the gaps of a bilingual file would mix two target languages.
    #[error("it holds translations into {found}, and the model translates into {wanted}")]
    OtherLanguage { found: String, wanted: String },
    #[error("it is to be translated {declared}, and the model translates {offered}")]
    LackingDirection { declared: String, offered: String },
    #[error("it has more than {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
    /// A translation breaks the contract of [`Inline`](crate::Inline).
    #[error("the translation of a paragraph does not hold the markup of its source")]
    LostMarkup,
}

impl Error {
    /// A fault at the byte `offset` of `text`.
    pub(super) fn at(text: &str, offset: usize, reason: impl ToString) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        Self::Malformed {
            line: 1 + before.iter().filter(|&&byte| byte == b'\n').count(),
            reason: reason.to_string(),
        }
    }
}
