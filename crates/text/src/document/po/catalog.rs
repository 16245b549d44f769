//! The syntax of a PO file, as the GNU gettext manual gives it.

use crate::document::edits::{Span, lines, span_of};
use crate::document::{DeclaredLanguages, Error};

/// The escapes of one letter, and the characters that they stand for.
const ESCAPES: [(u8, u8); 9] = [
    (b'n', b'\n'),
    (b't', b'\t'),
    (b'r', b'\r'),
    (b'a', 0x07),
    (b'b', 0x08),
    (b'f', 0x0c),
    (b'v', 0x0b),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

#[derive(Default)]
pub struct Catalog<'a> {
    /// The entry with an empty `msgid`, which describes the file.
    pub header: Option<Quoted>,
    pub entries: Vec<PoEntry<'a>>,
    /// How many entries are commented out with `#~`.
    pub obsolete: usize,
}

#[derive(Default)]
pub struct PoEntry<'a> {
    /// The line of its `msgid`, counting from 1.
    pub line: usize,
    pub flags: Vec<&'a str>,
    /// The lines above its first keyword, from the first that is not blank.
    pub comments: Vec<&'a str>,
    /// Where those lines lie, up to the keyword.
    pub comment_span: Span,
    pub context: Option<Quoted>,
    /// The `msgid`, and the `msgid_plural` if there is one.
    pub sources: Vec<Quoted>,
    /// The `msgstr`, or one for each plural form.
    pub targets: Vec<Quoted>,
    /// A person's stale translations that were taken out of `targets`.
    pub replaced: Vec<String>,
}

/// A string, which may go on over several lines.
#[derive(Default)]
pub struct Quoted {
    /// The string's span, from its first quotation mark to its last.
    pub span: Span,
    pub text: String,
}

impl<'a> Catalog<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let mut catalog = Self::default();
        let mut entry = PoEntry::default();
        let mut number = 0;
        for line in lines(text).map(str::trim) {
            number += 1;
            let fault = |reason: &str| Error::Malformed {
                line: number,
                reason: reason.to_owned(),
            };
            let (keyword, strings) = line.split_at(line.find('"').unwrap_or(line.len()));
            let keyword = keyword.trim_end();
            let starts_entry = line.starts_with('#') || matches!(keyword, "msgctxt" | "msgid");
            if starts_entry && !entry.targets.is_empty() {
                catalog.add(std::mem::take(&mut entry));
            }
            if entry.context.is_none() && entry.sources.is_empty() {
                entry.add_comment(line, span_of(text, line).start);
            }
            if let Some(flags) = line.strip_prefix("#,") {
                entry.flags.extend(flags.split(',').map(str::trim));
            } else if let Some(obsolete) = line.strip_prefix("#~") {
                catalog.obsolete += usize::from(obsolete.trim_start().starts_with("msgid "));
                entry.flags.clear();
                entry.comments.clear();
            } else if !line.is_empty() && !line.starts_with('#') {
                if keyword == "msgid" {
                    entry.line = number;
                }
                let quoted = entry.string_for(keyword).map_err(fault)?;
                let span = span_of(text, strings);
                let start = if keyword.is_empty() {
                    &quoted.span
                } else {
                    &span
                }
                .start;
                quoted.span = start..span.end;
                quoted.text += &unquote(strings).map_err(fault)?;
            }
        }
        if !entry.targets.is_empty() {
            catalog.add(entry);
        } else if entry.context.is_some() || !entry.sources.is_empty() {
            return Err(Error::Malformed {
                line: number,
                reason: "the last entry has no msgstr, so the file may have been cut short".into(),
            });
        }
        Ok(catalog)
    }

    fn add(&mut self, mut entry: PoEntry<'a>) {
        if entry.context.is_none() && entry.sources[0].text.is_empty() {
            self.header.get_or_insert(entry.targets.remove(0));
        } else {
            self.entries.push(entry);
        }
    }

    /// The value of a field of the header, as a slice of the header's text.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.header.as_ref()?.text.lines().find_map(|line| {
            let (key, value) = line.split_once(':')?;
            key.eq_ignore_ascii_case(name).then(|| value.trim_start())
        })
    }

    pub fn has_translation(&self) -> bool {
        let mut targets = self.entries.iter().flat_map(|entry| &entry.targets);
        targets.any(|target| !target.text.is_empty())
    }

    pub fn languages(&self) -> DeclaredLanguages {
        let declared = |name| {
            let tag = self.field(name).map(str::trim_end);
            tag.filter(|tag| !tag.is_empty()).map(str::to_owned)
        };
        DeclaredLanguages {
            source: declared("X-Source-Language"),
            target: declared("Language"),
        }
    }
}

impl<'a> PoEntry<'a> {
    /// Takes note of a line that starts at `offset`: a comment, a blank or the first keyword.
    fn add_comment(&mut self, line: &'a str, offset: usize) {
        if self.comments.is_empty() {
            self.comment_span.start = offset;
        }
        self.comment_span.end = offset;
        if line.starts_with('#') || line.is_empty() && !self.comments.is_empty() {
            self.comments.push(line);
        }
    }

    /// The string that a line with this keyword starts or, with none, continues.
    fn string_for(&mut self, keyword: &str) -> Result<&mut Quoted, &'static str> {
        let sources = self.sources.len();
        let targets = self.targets.len();
        match keyword {
            "" => {}
            "msgctxt" if sources == 0 && self.context.is_none() => {
                self.context = Some(Quoted::default());
            }
            "msgid" if sources == 0 => self.sources.push(Quoted::default()),
            "msgid_plural" if sources == 1 && targets == 0 => self.sources.push(Quoted::default()),
            "msgstr" if sources == 1 && targets == 0 => self.targets.push(Quoted::default()),
            _ if sources == 2 && keyword == format!("msgstr[{targets}]") => {
                self.targets.push(Quoted::default());
            }
            _ if sources == 0 || targets > 0 => return Err("a msgid or a comment was expected"),
            _ if sources == 2 => return Err("msgstr[0] was expected"),
            _ => return Err("a msgstr was expected"),
        }
        let last = self.targets.last_mut().or(self.sources.last_mut());
        let last = last.or(self.context.as_mut());
        last.ok_or("a msgid or a comment was expected")
    }

    pub fn is_fuzzy(&self) -> bool {
        self.flags.contains(&"fuzzy")
    }
}

/// The text of one or more strings in quotation marks.
fn unquote(strings: &str) -> Result<String, &'static str> {
    const UNCLOSED: &str = "a string in quotation marks was expected, closed on the same line";
    let mut bytes = Vec::new();
    let mut rest = strings.as_bytes().strip_prefix(b"\"").ok_or(UNCLOSED)?;
    loop {
        let (byte, after) = match rest {
            [] | [b'\\'] => return Err(UNCLOSED),
            [b'"', after @ ..] => match after.trim_ascii_start() {
                [] | [b'#', ..] => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
                [b'"', next @ ..] => {
                    rest = next;
                    continue;
                }
                _ => return Err("a quotation mark within a string needs a backslash"),
            },
            [b'\\', escape @ ..] => unescape(escape).ok_or("a string has an unknown escape")?,
            [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// The byte that the text after a backslash stands for, and the text after the escape.
fn unescape(escape: &[u8]) -> Option<(u8, &[u8])> {
    if let Some(&(_, byte)) = ESCAPES.iter().find(|(letter, _)| *letter == escape[0]) {
        return Some((byte, &escape[1..]));
    }
    let (radix, longest, digits) = match escape {
        [b'x', digits @ ..] => (16, 2, digits),
        digits => (8, 3, digits),
    };
    let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
    let (number, rest) = digits.split_at(digits.iter().take(longest).take_while(is_digit).count());
    let byte = u8::from_str_radix(str::from_utf8(number).ok()?, radix).ok()?;
    Some((byte, rest))
}

/// A text as a PO string, with a line for each of its own lines.
pub fn quote(text: &str, line_ending: &str) -> String {
    let mut quoted = String::from('"');
    let is_multiline = text.trim_end_matches('\n').contains('\n');
    for line in text.split_inclusive('\n') {
        if is_multiline {
            quoted += &format!("\"{line_ending}\"");
        }
        for character in line.chars() {
            match ESCAPES
                .iter()
                .find(|(_, byte)| char::from(*byte) == character)
            {
                Some(&(letter, _)) => quoted.extend(['\\', char::from(letter)]),
                None => quoted.push(character),
            }
        }
    }
    quoted + "\""
}
