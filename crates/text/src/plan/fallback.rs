//! The safer ways to give a model a piece that its last attempt lost.

/// What the next plan does differently, at the piece that starts at this byte of the paragraph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fallback {
    /// The model stopped at this stop or dash, so the sentence is cut there.
    Cut(usize),
    /// The model did not use the glossary's term, so it is given the term's translation to copy.
    ForceTerm(usize),
    /// The model did not copy the piece, so it reads a stand-in. A bracket is lifted out whole.
    Hide(usize),
}
