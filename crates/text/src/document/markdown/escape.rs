//! Writing a translation so that its text is not read as Markdown.

use crate::Inline;
use crate::document::edits::Edits;
use crate::document::paragraph::{MarkupKind, Paragraph};

/// The characters that can be markup anywhere in a line.
const SPECIAL: &str = "`*_[]<|~$#{";
/// The characters that can start a block.
const BLOCK_STARTS: &str = "#>+-=:|~*_`";

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// What the source has without an escape gets none, so that URLs and templates stay whole.
    AsSource,
    /// Everything that could be markup is escaped.
    Escaped,
    /// Also, emphasis is written as HTML, which works between any characters, all on one line.
    Html,
}

/// A set of ASCII characters.
#[derive(Clone, Copy, Default)]
pub struct Characters(u128);

impl Characters {
    pub fn extend(&mut self, text: &str) {
        for byte in text.bytes().filter(u8::is_ascii) {
            self.0 |= 1 << byte;
        }
    }

    fn contains(self, character: char) -> bool {
        character.is_ascii() && self.0 >> u32::from(character) & 1 == 1
    }
}

pub struct Escaper {
    /// The punctuation that the source's block has as text without an escape.
    pub unescaped: Characters,
    pub strictness: Strictness,
}

impl Escaper {
    pub fn render(&self, paragraph: &Paragraph, inlines: &[Inline], edits: &Edits) -> String {
        let mut written = String::new();
        let mut starts_line = could_start_block(&edits.source[..paragraph.span.start]);
        let is_strictest = self.strictness == Strictness::Html;
        for inline in inlines {
            let is_wrap = matches!(*inline, Inline::Anchor(mark) if paragraph.marks[mark].kind == MarkupKind::Wrap);
            match inline {
                Inline::Text(text) if starts_line && text.trim().is_empty() => continue,
                Inline::Text(text) => self.push_text(&mut written, text, starts_line),
                _ if is_wrap && is_strictest => {
                    written.push(' ');
                    continue;
                }
                mark => {
                    let markup = edits.copy(&paragraph.markup(mark));
                    if is_strictest {
                        written += separator(&written, &markup, starts_line);
                    }
                    written += &markup;
                }
            }
            starts_line = is_wrap;
        }
        written.truncate(written.trim_end_matches([' ', '\t']).len());
        written
    }

    fn push_text(&self, written: &mut String, text: &str, starts_line: bool) {
        let text = if starts_line {
            text.trim_ascii_start()
        } else {
            text
        };
        let block_marker = starts_line.then(|| block_marker(text)).flatten();
        let is_strict = self.strictness != Strictness::AsSource;
        for (at, character) in text.char_indices() {
            let rest = &text[at + character.len_utf8()..];
            let is_letter = |c: char| c.is_ascii_alphabetic();
            let needs_escape = match character {
                _ if block_marker == Some(at) => true,
                '\\' => !rest.starts_with(char::is_alphanumeric),
                '&' => {
                    let name = |c: char| c.is_ascii_alphanumeric() || c == '#';
                    rest.trim_start_matches(name).starts_with(';')
                }
                '<' if rest.starts_with(is_letter) || rest.starts_with(['/', '!', '?']) => true,
                '_' if written.ends_with(char::is_alphanumeric)
                    && rest.starts_with(char::is_alphanumeric) =>
                {
                    false
                }
                // Next to a link's brackets, these would make it another kind of thing.
                '!' => is_strict && rest.is_empty(),
                '(' | ':' => is_strict && at == 0,
                _ => {
                    SPECIAL.contains(character)
                        && (is_strict || !self.unescaped.contains(character))
                }
            };
            if needs_escape {
                written.push('\\');
            }
            written.push(character);
        }
    }
}

/// What must come between two marks that would read as one, or before a tag that would start a block.
fn separator(written: &str, markup: &str, starts_line: bool) -> &'static str {
    let joins = |end, start| written.ends_with(end) && markup.starts_with(start);
    if starts_line && markup.starts_with('<') {
        "&#32;"
    } else if joins('`', '`') || joins('$', '$') || joins(']', '[') {
        " "
    } else {
        ""
    }
}

/// Whether only the markers of lists, quotations and footnotes stand between the start of the last
/// line of `before` and its end.
fn could_start_block(before: &str) -> bool {
    let is_marker = |c: char| c.is_ascii_digit() || " \t>*+-.)\u{feff}".contains(c);
    let rest = before.trim_end_matches(is_marker);
    let ends_with_marker =
        rest.len() == before.len() || before.ends_with([' ', '\t', '>', '\u{feff}']);
    ends_with_marker && (rest.is_empty() || rest.ends_with(['\n', '\r']) || rest.ends_with("]:"))
}

/// The offset of the character that would make a line starting with `text` a list, a heading or
/// another block.
fn block_marker(text: &str) -> Option<usize> {
    let word = text.split([' ', '\t']).next()?;
    let after_digits = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < word.len() {
        return matches!(after_digits, "." | ")").then(|| word.len() - 1);
    }
    let is_marker =
        word.starts_with(|c| BLOCK_STARTS.contains(c)) && !word.contains(char::is_alphanumeric);
    (is_marker || word.starts_with(['>', '`', '~'])).then_some(0)
}
