//! Protected text: what must come through a translation unchanged, such as a program's
//! placeholders, code, options, paths, versions and quantities.

use std::ops::Range;

use super::quantity::{Quantity, after_groups};
use crate::lexicon::LexiconIndex;
use crate::locale::Locale;
use crate::marked::OBJECT;
use crate::markup::code::{TemplateTag, after_code_span, after_directive};
use crate::normalize::clean;
use crate::pretokenize::{
    Piece, PieceKind, is_address, may_be_in_address, next_piece, span, unbroken,
};
use crate::settings::Version;

/// The longest text between braces or backticks that is taken for one piece, in bytes.
const LONGEST_CODE: usize = 256;
const MODIFIER_KEYS: [&str; 8] = [
    "Alt", "Cmd", "Ctrl", "Fn", "Shift", "Strg", "Super", "Umschalt",
];

/// Cuts text into pieces as [`pretokenize`](crate::pretokenize::pretokenize) does, but keeps
/// protected text whole, and reads it as it was written.
pub struct Scanner<'a> {
    pub locale: &'a Locale,
    pub language: Option<&'a LexiconIndex>,
    /// Whether the model knows a letter's script.
    pub is_known: &'a dyn Fn(char) -> bool,
}

impl Scanner<'_> {
    pub fn pieces<'t>(&self, text: &'t str, range: Range<usize>) -> Vec<Piece<'t>> {
        let mut pieces = Vec::new();
        // No address starts before this. Looking again at each piece would take quadratic time.
        let mut searched = 0;
        let mut at = range.start;
        loop {
            let rest = text[at..range.end].trim_start();
            if rest.is_empty() {
                return pieces;
            }
            let start = range.end - rest.len();
            let is_spaced = start > at || pieces.is_empty();
            let before = text[..start].chars().next_back();
            let mut found = marked_code(rest, before, self.language);
            if found.is_none() && start >= searched && may_start_address(rest, before) {
                let run = address_run(rest);
                searched = start + run.len();
                found = is_address_or_code(run).then_some(run.len());
            }
            let opaque = |length| (length, PieceKind::Opaque);
            let quantity = || Quantity::find(rest, before, self.locale);
            let (length, kind) = found
                .map(opaque)
                .or_else(|| Some((quantity()?.length, PieceKind::Number)))
                .or_else(|| identifier(rest).map(opaque))
                .or_else(|| ellipsis(rest).map(|length| (length, PieceKind::Punctuation)))
                .unwrap_or_else(|| next_piece(rest, is_spaced, self.is_known));
            at = start + length;
            let written = &text[start..at];
            pieces.push(Piece {
                is_spaced,
                text: if kind.is_protected() {
                    written.into()
                } else {
                    clean(written, Version::NEWEST)
                },
                kind,
                range: start..at,
            });
        }
    }
}

/// The length of the three or more dots that `text` starts with.
fn ellipsis(text: &str) -> Option<usize> {
    text.starts_with("...").then(|| span(text, |c| c == '.'))
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The length of code that starts with a mark of its own.
fn marked_code(text: &str, before: Option<char>, language: Option<&LexiconIndex>) -> Option<usize> {
    let near = &text[..text.floor_char_boundary(LONGEST_CODE)];
    let first = near.chars().next()?;
    let after = &near[first.len_utf8()..];
    let starts_word = before.is_none_or(|c| c.is_whitespace() || "([{\"'„“‘«»|".contains(c));
    let name = || after_name(after).filter(|_| starts_word);
    let rest = match first {
        OBJECT => Some(after),
        '`' if !before.is_some_and(char::is_alphanumeric) => after_code_span(near),
        '{' => after_brackets(near, '{', '}'),
        '<' => TemplateTag::at_start(near).map(|tag| &near[tag.range.end..]),
        '%' => after_percent(after),
        '$' => after_brackets(after, '{', '}')
            .or_else(|| after_brackets(after, '(', ')'))
            .or_else(|| after_name(after)),
        ':' => name()
            .filter(|rest| after.len() - rest.len() > 1)
            .map(|rest| rest.strip_prefix(':').unwrap_or(rest)),
        '-' if starts_word => after_option(after, language),
        _ => None,
    };
    Some(near.len() - rest?.len())
}

/// What follows a variable's name.
fn after_name(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(is_in_name);
    let is_name = rest.len() < text.len() && !text.starts_with(|c: char| c.is_ascii_digit());
    (is_name && !rest.starts_with(char::is_lowercase)).then_some(rest)
}

/// What follows the bracket that closes the one that `text` starts with.
pub fn after_brackets(text: &str, open: char, close: char) -> Option<&str> {
    let mut depth = 1_usize;
    let closes = |c: char| {
        depth += usize::from(c == open);
        depth -= usize::from(c == close);
        depth == 0
    };
    Some(text.strip_prefix(open)?.split_once(closes)?.1)
}

/// What follows the placeholder whose `%` stood before `text`: a directive, `%PATH%` or `%PRODUCTNAME`.
fn after_percent(text: &str) -> Option<&str> {
    let is_in_capitals = |c: char| c.is_ascii_uppercase() || c == '_';
    let name = after_name(text).filter(|rest| text.len() - rest.len() > 1);
    name.unwrap_or(text).strip_prefix('%').or_else(|| {
        let rest = after_directive(text, false)?;
        Some(if text.starts_with(is_in_capitals) {
            rest.trim_start_matches(is_in_capitals)
        } else {
            rest
        })
    })
}

/// What follows the option whose first `-` stood before `text`: `-v`, `--force` or `--level=3`.
fn after_option<'t>(text: &'t str, language: Option<&LexiconIndex>) -> Option<&'t str> {
    let name = text.strip_prefix('-').unwrap_or(text);
    let word = &name[..span(name, char::is_alphabetic)];
    // One dash also starts a line of dialogue, and the second half of "Ein- und -ausgang".
    let is_language = name.len() == text.len()
        && word.len() > 1
        && (word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
            || word.len() > 3 && language.is_some_and(|it| it.usual(word).is_some()));
    let is_pronoun = word == "I" && name[1..].starts_with(['\'', '’']);
    if word.is_empty() || !word.is_ascii() || is_language || is_pronoun {
        return None;
    }
    let rest = name.trim_start_matches(|c| is_in_name(c) || c == '-');
    Some(match rest.starts_with('=') || rest.starts_with("[=") {
        true => &rest[unbroken(rest).len()..],
        false => rest,
    })
}

fn may_start_address(text: &str, before: Option<char>) -> bool {
    let is_spaced = before.is_none_or(|c| c.is_whitespace() || c == '(');
    text.starts_with(|c: char| c.is_alphanumeric() && c < '\u{250}' || "@#_".contains(c))
        || text.starts_with(['/', '~', '\\']) && !before.is_some_and(char::is_alphanumeric)
        || text.starts_with(['.', '*']) && is_spaced
}

/// The start of `text` that could be one address, up to a bracket that it did not open.
fn address_run(text: &str) -> &str {
    let mut depth = 0;
    let ends = |c: char| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth < 0 || c == '`' || !may_be_in_address(c)
    };
    unbroken(&text[..text.find(ends).unwrap_or(text.len())])
}

fn is_address_or_code(run: &str) -> bool {
    let is_hidden_file = run
        .trim_start_matches('*')
        .strip_prefix('.')
        .is_some_and(|name| name.starts_with(|c: char| c.is_ascii_lowercase()));
    let is_shortcut = run
        .split_once('+')
        .is_some_and(|(key, _)| MODIFIER_KEYS.iter().any(|it| it.eq_ignore_ascii_case(key)));
    let is_relative_path = run.starts_with("./") || run.starts_with("../");
    if run.starts_with(['.', '*']) {
        return is_hidden_file || is_relative_path;
    }
    is_address(run)
        || is_shortcut
        || run.starts_with(|c: char| c.is_ascii_alphabetic())
            && (run.contains('=')
                || run.contains("::")
                || is_call(run)
                || run.ends_with("++")
                || run.ends_with('#'))
}

/// Whether `run` is a call such as `main()` or `rgb(255,128,100)`, and not a word such as
/// "file(s)".
fn is_call(run: &str) -> bool {
    let arguments = run.strip_suffix(')').and_then(|it| it.split_once('('));
    arguments.is_some_and(|(_, it)| it.is_empty() || it.contains(|c: char| !c.is_alphabetic()))
}

/// The length of a name with digits in it: `A380`, `v1.2.3`, `COVID-19` or `DE00 1234 5678`.
fn identifier(text: &str) -> Option<usize> {
    let is_in_word = |c: char| c.is_lowercase() || c.is_uppercase() || c.is_ascii_digit();
    let starts_with_digit = |text: &&str| text.starts_with(|c: char| c.is_ascii_digit());
    let mut rest = text.trim_start_matches(is_in_word);
    let word = &text[..text.len() - rest.len()];
    let is_numbered = !word.contains(char::is_lowercase)
        && rest.strip_prefix('-').filter(starts_with_digit).is_some();
    if word.is_empty() || !(is_numbered || word.contains(|c: char| c.is_ascii_digit())) {
        return None;
    }
    while let Some(next) = rest
        .strip_prefix(['.', ':', '-', '/'])
        .filter(starts_with_digit)
    {
        rest = next.trim_start_matches(is_in_word);
    }
    Some(text.len() - after_groups(rest, 2).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protected_text_is_found_whole() {
        for (code, marked) in [
            (
                "en",
                "⟦%s⟧ ⟦%1$s⟧ ⟦%.2f⟧, ⟦%(name)s⟧ ⟦%lu⟧ ⟦%1⟧ ⟦%PATH%⟧ ⟦%{count}⟧ ⟦%@⟧ ⟦%jd⟧ ⟦%Lf⟧ ⟦%l⟧:⟦%M⟧.",
            ),
            (
                "en",
                "⟦{0}⟧ ⟦{{ first name }}⟧, ⟦${name}⟧ ⟦$USER⟧. ⟦:name⟧, ⟦__count__⟧ ⟦$(CC)⟧",
            ),
            (
                "en",
                "Use ⟦--force⟧, ⟦-rf⟧, ⟦--color[=WHEN]⟧ or ⟦--level=3⟧. Run ⟦`ls -l`⟧ or ⟦main()⟧, don`t.",
            ),
            (
                "en",
                "See ⟦./a.sh⟧, ⟦~/.bashrc⟧, ⟦*.txt⟧ (⟦C:\\Temp⟧), ⟦/usr/bin⟧ and/or ⟦Ctrl+C⟧ (⟦*.png⟧) ⟦rgb(255,128,100)⟧ ⟦<%= a %>⟧ file(s).",
            ),
            (
                "en",
                "⟦v1.2.3⟧, ⟦Python3.11⟧, ⟦COVID-19⟧, ⟦C++⟧, ⟦DE00 1234 5678 90⟧.",
            ),
            (
                "en",
                "⟦£10m⟧ ⟦-$5⟧ and ⟦$ 15⟧, ⟦.5 mg⟧ at ⟦7 p.m.⟧ on the ⟦3⟧rd, ⟦5⟧ t-shirts, ⟦3⟧ ⟦${a}⟧, ⟦1990⟧s",
            ),
            (
                "de",
                "⟦5mg⟧ ⟦5⟧ am Tag, ⟦20 °C⟧, ⟦120 km/h⟧, ⟦12,50 €⟧, ⟦EUR3.50⟧, ⟦30x15.5⟧, ⟦15 %⟧.",
            ),
            (
                "de",
                "Er kaufte ⟦2019⟧ ⟦3⟧ Autos für ⟦10 000⟧, ⟦+49 30 1234⟧, am ⟦12. 3. 2024⟧.",
            ),
            (
                "de",
                "⟦§ 12⟧: ⟦3 < 5⟧ im ⟦2:0⟧-Sieg der ⟦80⟧er, Schüler:innen -Hallo ⟦80 m²⟧.",
            ),
        ] {
            let text = marked.replace(['⟦', '⟧'], "");
            let scanner = Scanner {
                locale: &Locale::of(code),
                language: None,
                is_known: &|_| true,
            };
            let pieces = scanner.pieces(&text, 0..text.len());
            let shown = pieces.iter().map(|piece| match piece.kind {
                PieceKind::Number | PieceKind::Opaque => {
                    format!("{}⟦{}⟧", piece.space(), piece.text)
                }
                _ => piece.to_string(),
            });
            assert_eq!(String::from_iter(shown).trim(), marked);
        }
    }
}
