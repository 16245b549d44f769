//! The inline markup of a line of plain text: HTML, Markdown, subtitle tags and entities. It is
//! lifted out before the line is translated, and written back as it was spelt.

pub mod code;
pub mod elements;
mod joints;
mod offsets;
mod scan;
pub mod tag;

use std::collections::HashMap;
use std::ops::Range;

use html5gum::{State, Token, Tokenizer};

use super::inline::Inline;
use super::marked::{MarkKind, MarkedText};
pub use joints::FusedParagraph;
use offsets::OffsetMap;
use scan::{Found, MarkupRole};

/// Stands in the text before a tag that ends a paragraph, such as `<br>`. No line holds one.
const BREAK: char = '\u{2029}';
/// How many unclosed marks a closing one looks past for its partner.
const DEEPEST_STRAY: usize = 16;

/// A line as a paragraph and the spelling of its marks.
pub struct MarkedLine {
    pub paragraph: MarkedText,
    /// How each mark was written, by the mark's number.
    spellings: Vec<MarkText>,
    /// The characters that the line wrote as entities. Its translation does too.
    entities: HashMap<char, String>,
    /// The edits of each step from the line to the paragraph, with the last step first.
    steps: [OffsetMap; 3],
}

struct MarkText {
    /// The start of a pair, and all of any other mark.
    open: String,
    close: String,
}

impl MarkedLine {
    pub fn lift(line: &str) -> Self {
        let (line, mended) = mend(line);
        let mut taken_out = OffsetMap::default();
        let found = scan::markup(&line);
        let partners = partners(&found);
        let mut lifted = Self {
            paragraph: MarkedText::default(),
            spellings: Vec::new(),
            entities: HashMap::new(),
            steps: Default::default(),
        };
        // A character that is written both ways could not be told apart in the translation.
        let mut is_bare = HashMap::new();
        let mut open = Vec::new();
        let mut copied = 0;
        for (markup, partner) in found.iter().zip(partners) {
            if markup.range.start < copied {
                continue;
            }
            lifted.paragraph.text += &line[copied..markup.range.start];
            copied = markup.range.end;
            let start = lifted.paragraph.text.len();
            let written = &line[markup.range.clone()];
            match (&markup.role, partner) {
                (MarkupRole::Open { is_verbatim, .. }, Some(close)) if *is_verbatim => {
                    copied = found[close].range.end;
                    lifted.push(MarkKind::Atom, &line[markup.range.start..copied]);
                }
                (MarkupRole::Open { .. } | MarkupRole::Either { .. }, Some(other))
                    if found[other].range.start >= copied =>
                {
                    open.push(lifted.spellings.len());
                    lifted.push(MarkKind::Open, written);
                }
                (_, Some(_)) => {
                    let number = open.pop().expect("pairs are properly nested");
                    lifted.spellings[number].close = written.to_owned();
                    lifted.paragraph.push_mark(MarkKind::Close, number);
                }
                (MarkupRole::Entity(character), _) => {
                    let is_bare = is_bare
                        .entry(*character)
                        .or_insert_with(|| occurs_bare(*character, &line, &found));
                    if *is_bare && "<>&".contains(*character) {
                        lifted.push(MarkKind::Atom, written);
                    } else {
                        lifted.paragraph.text.push(*character);
                        if !*is_bare {
                            lifted.entities.insert(*character, written.to_owned());
                        }
                    }
                }
                (MarkupRole::Break, _) => {
                    lifted.paragraph.text.push(BREAK);
                    lifted.push(MarkKind::Anchor, written);
                }
                _ => match markup.alone {
                    Some(kind) => lifted.push(kind, written),
                    None => lifted.paragraph.text += written,
                },
            }
            let end = lifted.paragraph.text.len();
            if lifted.paragraph.text[start..] != line[markup.range.start..copied] {
                taken_out.push(markup.range.start..copied, start..end);
            }
        }
        lifted.paragraph.text += &line[copied..];

        let fused = FusedParagraph::with(&lifted.paragraph, false);
        let spell = |part| MarkText {
            open: lifted.render(part),
            close: String::new(),
        };
        let spellings = Vec::from_iter(fused.parts.iter().map(spell));
        lifted.spellings.extend(spellings);
        lifted.paragraph = fused.paragraph;
        lifted.steps = [fused.offsets, taken_out, mended];
        lifted
    }

    /// The bytes of the line that a range of the paragraph stands for, without markup at its ends.
    pub fn source_range(&self, range: Range<usize>) -> Range<usize> {
        (self.steps.iter()).fold(range, |range, step| step.old_range(range))
    }

    /// The bytes that a range of `marked` has in what [`Self::render`] makes of `marked`.
    pub fn rendered_range(&self, marked: &MarkedText, range: Range<usize>) -> Range<usize> {
        let marks = marked.marks_within(&range);
        let start = self
            .render(&marked.slice(0..range.start, 0..marks.start))
            .len();
        start..start + self.render(&marked.slice(range, marks)).len()
    }

    /// How the line spells the start of the pair of this number.
    pub(crate) fn start_of(&self, number: usize) -> &str {
        &self.spellings[number].open
    }

    fn push(&mut self, kind: MarkKind, written: &str) {
        self.paragraph.push_mark(kind, self.spellings.len());
        self.spellings.push(MarkText {
            open: written.to_owned(),
            close: String::new(),
        });
    }

    /// Text with this line's marks, such as its translation or a token of that, as plain text.
    pub fn render(&self, marked: &MarkedText) -> String {
        if self.spellings.is_empty() && self.entities.is_empty() {
            return marked.text.clone();
        }
        let mut rendered = String::new();
        for inline in marked.to_inlines() {
            match inline {
                Inline::Text(text) => {
                    for character in text.chars().filter(|&c| c != BREAK) {
                        match self.entities.get(&character) {
                            Some(entity) => rendered += entity,
                            None => rendered.push(character),
                        }
                    }
                }
                Inline::Close(number) => rendered += &self.spellings[number].close,
                Inline::Open(number) | Inline::Atom(number) | Inline::Anchor(number) => {
                    rendered += &self.spellings[number].open;
                }
            }
        }
        rendered
    }
}

/// `text` with a space for each line break, and without other control characters than tabs.
pub fn on_one_line(text: &str) -> String {
    mend(text).0
}

/// [`on_one_line`], with the edits that it makes.
fn mend(text: &str) -> (String, OffsetMap) {
    let mut mended = String::with_capacity(text.len());
    let mut offsets = OffsetMap::default();
    for (at, character) in text.char_indices() {
        let replacement = match character {
            '\u{2028}' | '\u{2029}' => Some(' '),
            '\u{feff}' => None,
            _ if character.is_control() && character != '\t' => {
                character.is_whitespace().then_some(' ')
            }
            _ => Some(character),
        };
        let start = mended.len();
        mended.extend(replacement);
        if replacement != Some(character) {
            offsets.push(at..at + character.len_utf8(), start..mended.len());
        }
    }
    (mended, offsets)
}

/// HTML text with its character references resolved, and a space for each line break.
pub fn decode_entities(raw: &str) -> String {
    if !raw.contains('&') {
        return raw.to_owned();
    }
    let mut tokenizer = Tokenizer::new(raw);
    tokenizer.set_state(State::RcData);
    let mut text = String::new();
    for Ok(token) in tokenizer {
        if let Token::String(part) = token {
            text += &String::from_utf8_lossy(&part.value);
        }
    }
    text.replace(['\n', '\r'], " ")
}

/// Whether the line has this character outside its markup. Only ASCII and spaces are looked for:
/// any other character may safely be written as its entity.
fn occurs_bare(character: char, line: &str, found: &[Found]) -> bool {
    let is_outside = |(at, _)| {
        let index = found.partition_point(|markup| markup.range.end <= at);
        found
            .get(index)
            .is_none_or(|markup| markup.range.start > at)
    };
    (character.is_ascii() || character.is_whitespace())
        && line.match_indices(character).any(is_outside)
}

/// For each mark that opens or closes a properly nested pair, its partner's index.
fn partners(found: &[Found]) -> Vec<Option<usize>> {
    let mut partners = vec![None; found.len()];
    let mut open = Vec::<(usize, &str)>::new();
    for (index, markup) in found.iter().enumerate() {
        let (MarkupRole::Open { name, .. }
        | MarkupRole::Close { name }
        | MarkupRole::Either { name }
        | MarkupRole::Cancel { name }) = &markup.role
        else {
            continue;
        };
        let mut innermost = open.iter().rev().take(DEEPEST_STRAY);
        let depth = innermost.position(|(_, opened)| opened == name);
        match (&markup.role, depth) {
            (MarkupRole::Open { .. }, _) | (MarkupRole::Either { .. }, None) => {
                open.push((index, name))
            }
            (MarkupRole::Cancel { .. }, Some(depth)) => drop(open.remove(open.len() - 1 - depth)),
            (_, Some(depth)) => {
                let (start, _) = open[open.len() - 1 - depth];
                open.truncate(open.len() - 1 - depth);
                partners[start] = Some(index);
                partners[index] = Some(start);
            }
            (_, None) => {}
        }
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The paragraph, with ⟨ and ⟩ for a pair, ◆ for an atom and ▾ for an anchor.
    fn outline(line: &str) -> String {
        let lifted = MarkedLine::lift(line);
        assert_eq!(lifted.render(&lifted.paragraph), line);
        let show = |inline| match inline {
            Inline::Text(text) => text.replace(BREAK, "¶"),
            Inline::Open(_) => "⟨".into(),
            Inline::Close(_) => "⟩".into(),
            Inline::Atom(_) => "◆".into(),
            Inline::Anchor(_) => "▾".into(),
        };
        lifted
            .paragraph
            .to_inlines()
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn a_word_of_the_paragraph_is_found_in_its_line() {
        let line =
            "\u{feff}<a href=\"Haus\">B&auml;r</a>\u{2028}10<sup>6</sup> <b>rot</b><i>Haus</i>";
        let lifted = MarkedLine::lift(line);
        let text = &lifted.paragraph.text;
        let words = text.split(' ').map(|word| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            &line[lifted.source_range(start..start + word.len())]
        });
        assert_eq!(
            Vec::from_iter(words),
            ["B&auml;r", "10<sup>6</sup>", "rot", "Haus"]
        );
    }

    #[test]
    fn markup_is_told_from_text() {
        for (line, due) in [
            (
                "<p>A <a href=\"x>y\"><B>b</b></a>.<br/>c</p>",
                "¶▾A ⟨⟨b⟩⟩.¶▾c¶▾",
            ),
            (
                "Run <code>ls <b>-l</b></code> on <file><!-- x -->",
                "Run ◆ on ◆▾",
            ),
            (
                "<span translate=\"no\">Rust</span> <img src=a> <i>b",
                "◆ ◆ ▾b",
            ),
            (
                "**a _b_** ~~c~~ [d](e_(f)) ![g](h) [i] [j][k]",
                "⟨a ⟨b⟩⟩ ⟨c⟩ ⟨d⟩ ⟨g⟩ [i] ⟨j⟩",
            ),
            (
                "2 * 3*4, a_b_c, __count__, `*x*`, /_a_/ *.md",
                "2 * 3*4, a_b_c, __count__, `*x*`, /_a_/ *.md",
            ),
            ("{\\an8}{\\i1}a{\\i0} {0} 3 < 5 > 2", "▾⟨a⟩ {0} 3 < 5 > 2"),
            (
                "M&auml;dchen &amp; don&#39;t &x; R&D",
                "Mädchen ◆ don't &x; R&D",
            ),
        ] {
            assert_eq!(outline(line), due);
        }
    }
}
