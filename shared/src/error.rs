//! What can go wrong in opening a model and translating with it.

/// Why a model could not be opened or run. The message is fit to show to a user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a model file, or only part of one.
    #[error("this is not a complete Bleuprint model file: {0}")]
    NotAModel(String),
    /// The file was changed after it was written.
    #[error("the model file is damaged: its contents do not match its checksum")]
    Damaged,
    /// The file is in a format that this release does not know.
    #[error(
        "the model file has format version {found}, and this release reads up to {supported}: update Bleuprint"
    )]
    #[non_exhaustive]
    NewerVersion {
        /// The file's version.
        found: u64,
        /// The newest version that this release reads.
        supported: u64,
    },
    /// The architecture, the vocabulary and the weights are impossible or disagree.
    #[error("the model is not valid: {0}")]
    InvalidModel(String),
    /// A published model cannot be turned into a model file.
    #[error("{0}")]
    Import(String),
    /// The options ask for something that cannot be done.
    #[error("{0}")]
    InvalidOptions(String),
    /// The device failed or gave wrong numbers.
    #[error("the computation failed: {0}")]
    Computation(String),
}

impl From<text::InvalidVocabulary> for Error {
    fn from(error: text::InvalidVocabulary) -> Self {
        Self::InvalidModel(error.to_string())
    }
}

impl From<ops::ReadError> for Error {
    fn from(error: ops::ReadError) -> Self {
        Self::Computation(error.to_string())
    }
}
