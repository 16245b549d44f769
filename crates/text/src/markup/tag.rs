//! Reading one HTML or XML tag that stands in a string: a line, a subtitle or a message.

/// How the characters of markup are spelt in a string.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub less_than: &'static str,
    pub ampersand: &'static str,
}

pub const PLAIN: Spelling = Spelling {
    less_than: "<",
    ampersand: "&",
};
/// HTML within XML's text. There `>` and the quotation marks may be escaped or not.
pub const IN_XML: Spelling = Spelling {
    less_than: "&lt;",
    ampersand: "&amp;",
};
const ENDS: [&str; 2] = [">", "&gt;"];
const QUOTES: [&str; 4] = ["\"", "'", "&quot;", "&apos;"];

pub struct Tag<'a> {
    /// The tag's length in bytes, with both brackets.
    pub length: usize,
    /// The tag's name, in lower case.
    pub name: String,
    /// What stands between the brackets.
    pub inside: &'a str,
}

impl<'a> Tag<'a> {
    /// The tag that `text` starts with. It holds no other `<`, so that reading a text takes linear time.
    pub fn at_start(text: &'a str, spelling: Spelling) -> Option<Self> {
        let after = text.strip_prefix(spelling.less_than)?;
        let after = after.split(spelling.less_than).next()?;
        let mut rest = after;
        let end = loop {
            rest = &rest[rest.find(['=', '>', '&'])?..];
            if let Some(end) = ENDS.iter().find(|end| rest.starts_with(**end)) {
                break end;
            }
            rest = after_quoted_value(rest).unwrap_or(&rest[1..]);
        };
        let inside = &after[..after.len() - rest.len()];
        let unslashed = inside.strip_prefix('/').unwrap_or(inside);
        // Some formats number their tags, and WebVTT has a time in them.
        let is_numbered = unslashed.starts_with(|c: char| c.is_ascii_digit())
            && unslashed.bytes().all(|it| b"0123456789:.".contains(&it));
        let is_named = unslashed.starts_with(|c: char| c.is_ascii_alphabetic() || c == '!');
        let name = unslashed.split([' ', '\t', '\n', '/', '.']).next()?;
        (is_named || is_numbered).then(|| Self {
            length: spelling.less_than.len() + inside.len() + end.len(),
            name: name.to_ascii_lowercase(),
            inside,
        })
    }

    pub fn is_end(&self) -> bool {
        self.inside.starts_with('/')
    }
}

/// What follows `="value"` at the start of `text`.
fn after_quoted_value(text: &str) -> Option<&str> {
    let value = text.strip_prefix('=')?.trim_start();
    let quote = QUOTES.iter().find(|quote| value.starts_with(**quote))?;
    Some(value[quote.len()..].split_once(quote)?.1)
}

#[test]
fn a_tag_ends_at_the_first_bracket_outside_its_values() {
    for (tag, spelling) in [
        ("<a title=\"a > b\" alt='>'>", PLAIN),
        ("<b's>", PLAIN),
        ("&lt;a title=&quot;a &gt; b&quot;&gt;", IN_XML),
        ("&lt;/1>", IN_XML),
    ] {
        let text = format!("{tag} it's >");
        let found = Tag::at_start(&text, spelling).map(|it| it.length);
        assert_eq!(found, Some(tag.len()), "{tag}");
    }
    for text in ["< 5 >", "<3 you>", "<a <b>", "<% a %>"] {
        assert!(Tag::at_start(text, PLAIN).is_none(), "{text}");
    }
}
