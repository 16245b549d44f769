//! ICU's messages with branches, such as `{count, plural, one {# file} other {# files}}`.
//!
//! Each branch is translated by itself, and the syntax between the branches stays in place.

use super::edits::Span;
use super::paragraph::MarkupKind;
use super::pieces::{PieceRole, Pieces};

const KEYWORDS: [&str; 3] = ["plural", "selectordinal", "select"];

/// Reads one message, which may come in several spans with other markup between them.
#[derive(Default)]
pub struct IcuReader {
    /// For each brace that is open, whether it opened a branch.
    open: Vec<bool>,
}

impl IcuReader {
    /// Adds a span of the message, and through `push_text` the text of it that is no syntax.
    pub fn push(
        &mut self,
        pieces: &mut Pieces,
        source: &str,
        span: &Span,
        mut push_text: impl FnMut(&mut Pieces, Span),
    ) {
        let source = &source[..span.end];
        let mut end = span.start;
        for (at, mark) in source[span.start..].match_indices(['{', '}', '#']) {
            let at = span.start + at;
            let after = &source[at + 1..];
            let (rest, role) = match mark {
                _ if at < end => continue,
                // In XML, `&#` starts a character's number.
                "#" if self.open.last() == Some(&true) && !source[..at].ends_with('&') => {
                    (after, PieceRole::Atom(MarkupKind::Plain))
                }
                "{" => {
                    let rest = after_header(after).and_then(after_selector);
                    self.open.push(rest.is_some());
                    let Some(rest) = rest else { continue };
                    (rest, PieceRole::Break)
                }
                "}" if self.open.pop() == Some(true) => match after_selector(after) {
                    Some(rest) => {
                        self.open.push(true);
                        (rest, PieceRole::Break)
                    }
                    None => (
                        after.trim_start().strip_prefix('}').unwrap_or(after),
                        PieceRole::Break,
                    ),
                },
                _ => continue,
            };
            push_text(pieces, end..at);
            end = source.len() - rest.len();
            pieces.push(at..end, role);
        }
        push_text(pieces, end..span.end);
    }
}

fn after_word(text: &str) -> &str {
    let is_in_word = |c: char| c.is_alphanumeric() || "_=.:-".contains(c);
    text.trim_start()
        .trim_start_matches(is_in_word)
        .trim_start()
}

/// What follows `count, plural,` and any offset.
fn after_header(text: &str) -> Option<&str> {
    let kind = after_word(text).strip_prefix(',')?.trim_start();
    let rest = KEYWORDS.iter().find_map(|word| kind.strip_prefix(word))?;
    let rest = rest.trim_start().strip_prefix(',')?.trim_start();
    Some(rest.strip_prefix("offset:").map_or(rest, after_word))
}

/// What follows `one {` or `=0 {`.
fn after_selector(text: &str) -> Option<&str> {
    let rest = after_word(text);
    rest.strip_prefix('{')
        .filter(|_| rest.len() < text.trim_start().len())
}
