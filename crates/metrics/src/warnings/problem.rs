//! What a warning says.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Excerpt;
use crate::Tokenizer;

/// Which text a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// The translation being scored.
    Hypothesis,
    /// The reference with this index, counting from 0.
    Reference(usize),
}

/// What is probably wrong. It displays as a sentence without its full stop; the wording may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Problem {
    /// The text has been tokenised, though BLEU is set to do that itself.
    Tokenized,
    /// The text has been tokenised, the other side has not, and BLEU is set to do nothing.
    TokenizedAlone,
    /// The marks of a subword tool, such as `@@` or `▁`, were left in.
    SubwordMarks,
    /// The language has no spaces between words, and this tokeniser would suit it.
    Unspaced(Tokenizer),
    /// Accents are separate characters here and composed on the other side.
    Decomposed,
    /// The hypothesis runs this many lines late: line `i` translates reference line `i - n`.
    OutOfStep(isize),
    /// The text has NUL characters.
    NulCharacters,
    /// A line has a carriage return inside it.
    CarriageReturns,
    /// The lines are in another order: the warning's line translates this line of the reference.
    Reordered(usize),
    /// The lines are JSON records, or Python's.
    Json,
    /// Most lines have XML or HTML tags, such as this one.
    Markup(Excerpt),
    /// The text is a file of subtitles or of gettext messages, with lines such as this one.
    Entries(Excerpt),
    /// The lines are the rows of a table.
    Columns,
    /// The lines are strings in quotation marks.
    Quoted,
    /// The lines start with an id, a number or a label, such as this one.
    Prefix(Excerpt),
    /// A model's special tokens, such as this one, were left in.
    SpecialTokens(Excerpt),
    /// Characters are written as HTML entities or backslash escapes, such as this one.
    Escapes(Excerpt),
}

impl Problem {
    /// What to do about it, as a phrase in the imperative.
    pub fn fix(self) -> String {
        let fix = match self {
            Self::Unspaced(tokenizer) => return format!("use the {tokenizer} tokeniser"),
            Self::Tokenized => "detokenise it",
            Self::TokenizedAlone => "prepare both sides the same way",
            Self::SubwordMarks => "join the subwords with the tool that split them",
            Self::Decomposed => "normalise both sides to NFC",
            Self::OutOfStep(1..) => "look there for an extra or split line",
            Self::OutOfStep(_) => "look there for a missing or merged line",
            Self::NulCharacters => "save it as UTF-8",
            Self::CarriageReturns => "save it with LF or CRLF line endings",
            Self::Reordered(_) => "put the lines in the order of the reference",
            Self::Json => "take the translation out of each record, as jq -r does",
            Self::Markup(_) | Self::Entries(_) => "give the text alone, a segment on each line",
            Self::Columns => "give just the column with the translations, as cut -f does",
            Self::Quoted => "remove the quotation marks and any escapes",
            Self::Prefix(_) => "keep only the translation of each line",
            Self::SpecialTokens(_) => "decode without them (skip_special_tokens)",
            Self::Escapes(_) => "write the characters themselves",
        };
        fix.to_owned()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match *self {
            Self::OutOfStep(offset) => {
                let lines = offset.unsigned_abs();
                let plural = if lines == 1 { "" } else { "s" };
                let when = if offset > 0 { "late" } else { "early" };
                return write!(
                    f,
                    "from about here the translation is out of step, {lines} line{plural} {when}"
                );
            }
            Self::Reordered(line) => {
                return write!(
                    f,
                    "the lines are in another order than the reference's, as if shuffled or sorted \
                     (this one resembles its line {line})"
                );
            }
            Self::Markup(tag) => {
                return write!(
                    f,
                    "most lines have XML or HTML markup, such as “{tag}”, and its tags are scored \
                     as words"
                );
            }
            Self::Entries(line) => {
                return write!(
                    f,
                    "this is a file of subtitles (SRT, VTT) or of gettext messages (PO), and its \
                     structure, such as “{line}”, is scored as words"
                );
            }
            Self::Prefix(prefix) => {
                return write!(
                    f,
                    "the lines start with a prefix, such as “{prefix}”: an id, score, tag or label \
                     of the kind that fairseq and other toolkits add, which is scored as words"
                );
            }
            Self::SpecialTokens(token) => {
                return write!(
                    f,
                    "the text still has a model's special tokens, such as “{token}”, which are \
                     scored as words"
                );
            }
            Self::Escapes(escape) => {
                return write!(
                    f,
                    "characters are written as escapes, such as “{escape}”, which are scored as \
                     they stand"
                );
            }
            Self::Json => {
                "the lines are JSON (or Python) records, whose keys and punctuation are scored as \
                 words"
            }
            Self::Columns => {
                "the lines are rows of a table (tab-separated TSV, CSV or an n-best list), and \
                 every column is scored as words"
            }
            Self::Quoted => {
                "the lines are quoted strings, as in CSV or JSON, and the quotation marks are \
                 scored as words"
            }
            Self::Tokenized => {
                "the text looks tokenised (lines end in \" .\"), so its BLEU cannot be compared \
                 with published scores"
            }
            Self::TokenizedAlone => {
                "the text looks tokenised (lines end in \" .\") and the other side does not, so \
                 words next to punctuation cannot match"
            }
            Self::SubwordMarks => "the text still has subword marks (such as @@ or ▁)",
            Self::Unspaced(Tokenizer::Chinese) => {
                "the text is Chinese, and this tokeniser takes whole clauses for words"
            }
            Self::Unspaced(_) => {
                "the text is Japanese or another language without spaces, and this tokeniser \
                 takes whole clauses for words"
            }
            Self::Decomposed => {
                "accents are decomposed here and composed on the other side, so words that look \
                 the same do not match"
            }
            Self::NulCharacters => {
                "the text has NUL characters, as UTF-16 without a byte-order mark does"
            }
            Self::CarriageReturns => "a carriage return by itself does not end a line",
        })
    }
}

/// A [`Problem`] and where it first shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// What is probably wrong.
    pub problem: Problem,
    /// The text that it is in.
    pub side: Side,
    /// The index of the system whose hypothesis it is, when a
    /// [`Scorer`](crate::Scorer) has several. Otherwise 0.
    #[serde(default)]
    pub system: usize,
    /// The number of the segment, counting from 1.
    pub line: usize,
}
