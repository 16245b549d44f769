//! Finding what may be markup in a line. Whether it is, often depends on its having a partner.

use std::ops::Range;

use super::code::after_code_span;
use super::decode_entities;
use super::elements::{is_block, is_inline, is_verbatim, is_void};
use super::tag::{PLAIN, Tag};
use crate::marked::MarkKind;
use crate::pretokenize::span;

/// The longest entity, code span or subtitle tag, in bytes.
const LONGEST: usize = 256;
/// What may stand before Markdown's opening emphasis, beside white space.
const BEFORE_EMPHASIS: &str = "([{>\"'„“‘«»*_~—–|";

pub struct Found {
    pub range: Range<usize>,
    pub role: MarkupRole,
    /// The kind of mark that this is if it has no partner. `None` is plain text.
    pub alone: Option<MarkKind>,
}

pub enum MarkupRole {
    Open {
        name: String,
        /// Whether the content stays as it is.
        is_verbatim: bool,
    },
    Close {
        name: String,
    },
    /// Closes a pair of this name if one is open, and otherwise opens one.
    Either {
        name: String,
    },
    /// Shows that the last opening mark of this name was plain text.
    Cancel {
        name: String,
    },
    Entity(char),
    /// A tag that ends a paragraph.
    Break,
    Single,
}

/// What a text starts with.
struct LeadingMarkup {
    length: usize,
    role: MarkupRole,
    alone: Option<MarkKind>,
}

impl LeadingMarkup {
    fn new(length: usize, role: MarkupRole, alone: Option<MarkKind>) -> Option<Self> {
        Some(Self {
            length,
            role,
            alone,
        })
    }
}

fn open(name: &str) -> MarkupRole {
    MarkupRole::Open {
        name: name.into(),
        is_verbatim: false,
    }
}

pub fn markup(line: &str) -> Vec<Found> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = line[at..].find(['<', '&', '{', '[', ']', '!', '*', '_', '~', '`']) {
        at += skipped;
        let rest = &line[at..];
        let near = &rest[..rest.floor_char_boundary(LONGEST)];
        let before = line[..at].chars().next_back();
        let run = span(near, |c| near.starts_with(c));
        let start = match rest.as_bytes()[0] {
            b'<' => tag(rest),
            b'&' => entity(near),
            b'{' => subtitle_tag(near),
            b'[' => LeadingMarkup::new(1, open("["), None),
            b'!' if rest.starts_with("![") => LeadingMarkup::new(2, open("["), None),
            b']' => link_end(rest, before),
            b'*' | b'_' | b'~' => emphasis(near, run, before),
            _ => None,
        };
        let Some(LeadingMarkup {
            length,
            role,
            alone,
        }) = start
        else {
            at += plain_length(near, run);
            continue;
        };
        found.push(Found {
            range: at..at + length,
            role,
            alone,
        });
        at += length;
    }
    found
}

/// How much can be passed over of a text that starts with `run` equal marks and no markup.
fn plain_length(text: &str, run: usize) -> usize {
    match text.as_bytes()[0] {
        b'`' => after_code_span(text).map_or(run, |rest| text.len() - rest.len()),
        b'*' | b'_' | b'~' => run,
        _ => 1,
    }
}

fn tag(text: &str) -> Option<LeadingMarkup> {
    let inside = &text[1..][..span(&text[1..], |c| c != '<')];
    if inside.starts_with("!--") {
        let length = inside.find("-->")? + "<-->".len();
        return LeadingMarkup::new(length, MarkupRole::Single, Some(MarkKind::Anchor));
    }
    let tag = Tag::at_start(text, PLAIN)?;
    let is_end = tag.is_end();
    let Tag {
        length,
        name,
        inside,
    } = tag;
    let no_translation = [
        "translate=\"no\"",
        "translate='no'",
        "translate=no",
        "notranslate",
    ];
    let is_verbatim = is_verbatim(&name) || no_translation.iter().any(|it| inside.contains(it));
    // A tag that nothing closes is a picture, a usage's `<file>`, or a style that goes on.
    let is_word = !is_inline(&name) || matches!(&*name, "img" | "input");
    let alone = Some(if is_word && !is_end {
        MarkKind::Atom
    } else {
        MarkKind::Anchor
    });
    let role = if is_block(&name) && !is_verbatim {
        MarkupRole::Break
    } else if is_end {
        MarkupRole::Close { name }
    } else if inside.ends_with('/') || is_void(&name) {
        MarkupRole::Single
    } else {
        MarkupRole::Open { name, is_verbatim }
    };
    LeadingMarkup::new(length, role, alone)
}

fn entity(text: &str) -> Option<LeadingMarkup> {
    let length = 2 + span(&text[1..], |c| c.is_ascii_alphanumeric() || c == '#');
    let written = text.get(..length).filter(|it| it.ends_with(';'))?;
    let decoded = decode_entities(written);
    let role = match decoded.parse::<char>() {
        _ if decoded == written => return None,
        Ok(character) if !character.is_control() && !"\u{2028}\u{2029}".contains(character) => {
            MarkupRole::Entity(character)
        }
        _ => MarkupRole::Single,
    };
    LeadingMarkup::new(length, role, Some(MarkKind::Atom))
}

/// An override such as `{\an8}`. `{\i1}` and `{\i0}` switch a style on and off.
fn subtitle_tag(text: &str) -> Option<LeadingMarkup> {
    let (inside, _) = text.strip_prefix("{\\")?.split_once('}')?;
    let role = match inside.as_bytes() {
        [_, b'1'] => open(&text[..3]),
        [_, b'0'] => MarkupRole::Close {
            name: text[..3].into(),
        },
        _ => MarkupRole::Single,
    };
    LeadingMarkup::new(inside.len() + 3, role, Some(MarkKind::Anchor))
}

/// The end of a Markdown link, `](address)` or `][label]`, or else a plain bracket.
fn link_end(text: &str, before: Option<char>) -> Option<LeadingMarkup> {
    let name = "[".to_owned();
    let after = &text[1..][..span(&text[1..], |c| c != ']')];
    let mut depth = 0;
    let address = after.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0
    });
    let is_labelled = after.starts_with('[')
        && after.len() + 1 < text.len()
        && before.is_some_and(char::is_alphabetic);
    match address {
        Some(end) if after.starts_with('(') => {
            LeadingMarkup::new(end + 2, MarkupRole::Close { name }, None)
        }
        _ if is_labelled => LeadingMarkup::new(after.len() + 2, MarkupRole::Close { name }, None),
        _ => LeadingMarkup::new(1, MarkupRole::Cancel { name }, None),
    }
}

/// Markdown's `*`, `**`, `_` and `~~` at the edge of a word.
fn emphasis(text: &str, run: usize, before: Option<char>) -> Option<LeadingMarkup> {
    let (name, after) = text.split_at(run);
    let word = span(after, |c| c.is_ascii_alphanumeric() || c == '_');
    // `__count__` is a placeholder.
    let is_placeholder = name == "__" && after[..word].ends_with("__");
    if run > 3 || name == "~" || is_placeholder {
        return None;
    }
    let opens = before.is_none_or(|c| c.is_whitespace() || BEFORE_EMPHASIS.contains(c))
        && after.starts_with(|c: char| !c.is_whitespace());
    let closes = before.is_some_and(|c| !c.is_whitespace())
        && !after.starts_with(|c: char| c.is_alphanumeric() || c == '/');
    let role = match (opens, closes) {
        (true, true) => MarkupRole::Either { name: name.into() },
        (true, false) => open(name),
        (false, true) => MarkupRole::Close { name: name.into() },
        (false, false) => return None,
    };
    LeadingMarkup::new(run, role, None)
}
