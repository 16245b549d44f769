//! Languages: which ones a run asks for, and which one a text is in.

mod identify;
mod orientation;

pub use identify::{Identified, identify};
pub use orientation::Orientation;
pub use text::language::LanguageTag;

/// The codes of the source and the target. One that is not given is whichever the file offers first.
#[derive(Clone, Debug, Default)]
pub struct Languages(pub [Option<String>; 2]);

impl From<[&str; 2]> for Languages {
    fn from(codes: [&str; 2]) -> Self {
        Self(codes.map(|code| Some(code.to_owned())))
    }
}

impl Languages {
    pub fn tags(&self) -> [Option<LanguageTag>; 2] {
        self.0
            .each_ref()
            .map(|code| code.as_deref().map(LanguageTag::new))
    }

    /// The codes that were given, for a message.
    pub fn list(&self) -> String {
        Vec::from_iter(self.0.iter().flatten().map(String::as_str)).join(" and ")
    }
}
