//! A program's message, as PO and JSON files hold them: lines, ICU's branches, tags and placeholders.

use super::edits::{Span, span_of};
use super::paragraph::MarkupKind;
use super::pieces::{PieceRole, Pieces};
use super::wrap::Pause;
use super::{icu, printf, tags};

/// A line this long that stops in mid-sentence was wrapped to fit a terminal.
const FULL_LINE: usize = 50;

/// The placeholders that a message has beside those which the translator finds in any text.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Plain,
    /// Every `%` starts a directive, and `%%` is a per cent sign.
    Printf,
    /// i18next's `$t(key)`, and vue-i18n's `@:key` and `one | several`.
    Web,
}

/// The pieces of the message that runs from `start` to the end of `sources`.
pub fn read_message(sources: &str, start: usize, syntax: Syntax) -> Pieces {
    let mut pieces = Pieces::default();
    let span = start..sources.len();
    icu::IcuReader::default().push(&mut pieces, sources, &span, |pieces, span| {
        push_lines(pieces, sources, span, syntax)
    });
    tags::settle(&mut pieces);
    pieces
}

fn push_lines(pieces: &mut Pieces, sources: &str, span: Span, syntax: Syntax) {
    let text = &sources[span];
    let mut previous: Option<&str> = None;
    for line in text.split('\n').map(str::trim) {
        // The space at either end of the text may part it from an atom.
        let line = if text.contains('\n') { line } else { text };
        match previous {
            None => {}
            Some(previous) if continues(previous, line) => {
                let gap = span_of(sources, previous).end..span_of(sources, line).start;
                pieces.push(gap, PieceRole::Wrap { is_firm: false });
            }
            _ => pieces.end_paragraph(),
        }
        // Help texts set their columns apart with tabs or several spaces.
        let columns = line.split(char::is_control).flat_map(|it| it.split("  "));
        for (index, column) in columns.enumerate() {
            if index > 0 {
                pieces.end_paragraph();
            }
            let span = span_of(sources, column);
            tags::push_html(pieces, sources, &span, tags::PLAIN, |pieces, span| {
                push_text(pieces, sources, span, syntax);
            });
        }
        previous = Some(line);
    }
}

/// Whether `line` goes on with the sentence of the line before it.
fn continues(previous: &str, line: &str) -> bool {
    let is_open = previous.ends_with(|c: char| c.is_alphanumeric() || c == ',')
        || Pause::after(previous) == Pause::None && previous.len() >= FULL_LINE;
    let is_running = line.starts_with(char::is_lowercase)
        || line.starts_with(char::is_alphanumeric) && previous.len() >= FULL_LINE;
    let starts_row = line
        .split_once("  ")
        .is_some_and(|(first, _)| Pause::after(first) == Pause::None);
    is_open && is_running && !starts_row
}

/// Adds text that holds no tags, with the placeholders of its syntax.
fn push_text(pieces: &mut Pieces, sources: &str, span: Span, syntax: Syntax) {
    let placeholders = match syntax {
        Syntax::Plain => Vec::new(),
        Syntax::Printf => printf::directives(sources, &span),
        Syntax::Web => web_placeholders(sources, &span),
    };
    let text = |span: &Span| match syntax {
        Syntax::Printf => PieceRole::text(sources[span.clone()].replace("%%", "%")),
        _ => PieceRole::text(&sources[span.clone()]),
    };
    let mut end = span.start;
    for placeholder in placeholders {
        let before = end..placeholder.start;
        end = placeholder.end;
        pieces.push(before.clone(), text(&before));
        match &sources[placeholder.clone()] {
            "|" => pieces.end_paragraph(),
            _ => pieces.push(placeholder, PieceRole::Atom(MarkupKind::Plain)),
        }
    }
    pieces.push(end..span.end, text(&(end..span.end)));
}

fn web_placeholders(sources: &str, span: &Span) -> Vec<Span> {
    let text = &sources[span.clone()];
    let mut found = Vec::<Span>::new();
    for (at, _) in text.match_indices(['$', '@', '|']) {
        let rest = &text[at..];
        let length = if rest.starts_with("$t(") {
            rest.find(')').map(|end| end + 1)
        } else if rest.starts_with("@:") || rest.starts_with("@.") {
            let word = rest.split(char::is_whitespace).next().unwrap_or_default();
            let link = word.trim_end_matches(['.', ',', '!', '?']);
            link.contains(':').then_some(link.len())
        } else {
            (rest.starts_with("| ") && text[..at].ends_with(' ')).then_some(1)
        };
        let start = span.start + at;
        if let Some(length) = length
            && found.last().is_none_or(|last| last.end <= start)
        {
            found.push(start..start + length);
        }
    }
    found
}
