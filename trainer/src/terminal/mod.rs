//! Printing for a person. Names and text that come from files cannot steer the terminal.

#[cfg(feature = "models")]
mod format;
#[cfg(feature = "models")]
mod progress;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

#[cfg(feature = "models")]
pub use format::{excerpt, grouped, rounded};
#[cfg(feature = "models")]
pub use progress::ProgressBar;

/// `eprintln!` that escapes what it prints, and does not panic when standard error is closed.
macro_rules! say {
    ($($format:tt)*) => {{
        let _ = $crate::terminal::write_line(std::io::stderr(), format_args!($($format)*));
    }};
}
pub(crate) use say;

/// `println!` that escapes what it prints, and returns an error when standard output is closed.
#[cfg(feature = "models")]
pub fn print(text: impl Display) -> io::Result<()> {
    write_line(io::stdout(), text)
}

/// Writes escaped text and a newline in one call, so that the lines of two threads do not mix.
pub fn write_line(mut stream: impl Write, text: impl Display) -> io::Result<()> {
    stream.write_all(escape(&format!("{text}\n")).as_bytes())
}

/// Spells out each character that could steer a terminal, as in `\u001b`. That is JSON's notation,
/// so serialised JSON keeps its meaning.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if steers_terminal(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// True of the control characters but for newline and tab, and of the bidirectional embeddings,
/// overrides and isolates, which reorder the rest of a line.
fn steers_terminal(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn only_what_steers_a_terminal_is_escaped() {
        assert_eq!(
            escape("m\x1b[31m\r\u{9b}\u{202e}\u{2067}\x7f"),
            r"m\u001b[31m\u000d\u009b\u202e\u2067\u007f"
        );
        let ordinary = "Größe\tمی\u{200c}خواهم\u{200f} 👩\u{200d}🔬 C:\\users\n";
        assert_eq!(escape(ordinary), ordinary);
    }

    #[test]
    fn escaped_json_has_the_same_value() {
        let value = serde_json::json!({ "line": "a\\\u{9b}\x1b\u{202e}\n" });
        let json = serde_json::to_string_pretty(&value).unwrap();
        let read: serde_json::Value = serde_json::from_str(&escape(&json)).unwrap();
        assert_eq!(read, value);
    }
}
