//! Code that stands in running text: printf's directives, code spans and the tags of templates.

use std::ops::Range;

use crate::pretokenize::span;

/// The longest template tag, in bytes. A longer one is taken for text.
const LONGEST_TAG: usize = 4_096;
/// How the tags of templates start and end, and whether they write a value. The longer of two
/// starts comes first. These serve Jinja, Django, Liquid, Handlebars, Hugo, ERB, ASP, JSP and PHP.
const TEMPLATE_TAGS: [(&str, &str, bool); 14] = [
    ("{{#", "}}", false),
    ("{{/", "}}", false),
    ("{{else", "}}", false),
    ("{{<", "}}", false),
    ("{{%", "}}", false),
    ("{{{", "}}}", true),
    ("{{", "}}", true),
    ("{%", "%}", false),
    ("{#", "#}", false),
    ("<%=", "%>", true),
    ("<%-", "%>", true),
    ("<%", "%>", false),
    ("<?=", "?>", true),
    ("<?", "?>", false),
];

pub struct TemplateTag {
    pub range: Range<usize>,
    /// Whether the tag stands for a word, as `{{ name }}` does. Any other tag is a statement, such
    /// as `{% if a %}`, which no text may cross.
    pub is_value: bool,
}

impl TemplateTag {
    /// The tag that `text` starts with.
    pub fn at_start(text: &str) -> Option<Self> {
        let (open, close, is_value) = TEMPLATE_TAGS.iter().find(|it| text.starts_with(it.0))?;
        let near = &text[..text.floor_char_boundary(LONGEST_TAG)];
        // Stopping at the next start keeps a text of unclosed tags quick to read.
        let inside = near[open.len()..].split(open).next()?;
        Some(Self {
            range: 0..open.len() + inside.find(close)? + close.len(),
            is_value: *is_value,
        })
    }

    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let mut end = 0;
        text.match_indices(['{', '<']).filter_map(move |(at, _)| {
            let tag = Self::at_start(&text[at..]).filter(|_| at >= end)?;
            end = at + tag.range.end;
            Some(Self {
                range: at..end,
                ..tag
            })
        })
    }
}

/// What follows the text between equal runs of backticks that `text` starts with.
pub fn after_code_span(text: &str) -> Option<&str> {
    let (fence, code) = text.split_at(span(text, |c| c == '`'));
    Some(code.split_once(fence)?.1)
}

/// What follows the directive whose `%` stood before `text`: `%s`, `%1$s`, `%.2f`, `%jd`, `%(name)s`,
/// `%{name}` or `%1`. Only in a known format string `may_have_space`, as `% d` does.
pub fn after_directive(text: &str, may_have_space: bool) -> Option<&str> {
    let after_name = |text, open, close| {
        let is_name = |c: char| c.is_alphanumeric() || "_-. ".contains(c);
        let name = str::strip_prefix(text, open)?;
        name.trim_start_matches(is_name).strip_prefix(close)
    };
    if let Some(rest) = after_name(text, '{', '}') {
        return Some(rest);
    }
    let is_flag = |c: char| {
        c.is_ascii_digit() || "$-+#.*".contains(c) || (may_have_space && " '".contains(c))
    };
    let rest = after_name(text, '(', ')').unwrap_or(text);
    let rest = rest.trim_start_matches(is_flag);
    // `%<PRIu64>` in C is whole, and `%<name>d` in Ruby has a conversion to come.
    let sized = match after_name(rest, '<', '>') {
        Some(after) if rest.starts_with("<PRI") => return Some(after),
        after => after.unwrap_or(rest),
    };
    let conversion = sized.trim_start_matches(['h', 'l', 'L', 'q', 'j', 'z', 't']);
    let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    conversion
        .strip_prefix(|c: char| c.is_ascii_alphabetic() || c == '@')
        // In a format of times, a letter of size is a conversion itself.
        .or((conversion.len() < sized.len()).then_some(conversion))
        .or((numbered.len() < text.len()).then_some(numbered))
}
