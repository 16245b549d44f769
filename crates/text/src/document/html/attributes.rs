//! The attributes that a translation changes: those that are text, the language, the writing
//! direction and the encoding.

use std::collections::HashSet;

use super::escape;
use crate::Inline;
use crate::document::edits::{Edits, Span};
use crate::document::paragraph::Paragraph;
use crate::document::{Declared, Untouched};
use crate::language::{LanguageTag, is_same_language};

#[derive(Default)]
pub struct Attributes {
    /// The `lang` of `<html>`, and those of other elements.
    pub(super) language: Option<String>,
    pub(super) quoted_languages: Vec<String>,
    /// The values of `lang` where the text is translated.
    pub(super) language_values: Vec<Span>,
    /// The values of `dir` there, but for `auto`.
    pub(super) direction_values: Vec<Span>,
    /// Where `dir` would go in `<html>` and the elements that have `lang`, if they lack it.
    pub(super) direction_places: Vec<usize>,
    /// The names of an encoding other than UTF-8.
    pub(super) charsets: Vec<Span>,
    /// The `<option>`s that send their text for lack of a `value`: where one would go, and that text.
    pub(super) option_values: Vec<(usize, Span)>,
    /// Where the values of text start that have no quotation marks.
    pub(super) unquoted: HashSet<usize>,
    /// Where the paragraphs start that are values.
    pub(super) paragraph_starts: HashSet<usize>,
    pub untouched: Untouched,
}

impl Attributes {
    pub fn languages(&self) -> Declared {
        Declared {
            quoted: self.quoted_languages.clone(),
            ..Declared::of(self.language.as_deref())
        }
    }

    /// Declares the target's language and direction and the encoding that is written, and gives
    /// each option the value that it has sent so far.
    pub fn declare(&self, edits: &mut Edits, language: &str) {
        for span in &self.language_values {
            if !is_same_language(&edits.source[span.clone()], language) {
                edits.replace(span, language);
            }
        }
        let is_right_to_left = LanguageTag::new(language).is_right_to_left();
        for span in &self.direction_values {
            edits.replace(span, if is_right_to_left { "rtl" } else { "ltr" });
        }
        for &at in self.direction_places.iter().filter(|_| is_right_to_left) {
            edits.replace(&(at..at), " dir=\"rtl\"");
        }
        for (at, text) in &self.option_values {
            let words = Vec::from_iter(edits.source[text.clone()].split_ascii_whitespace());
            let value = words.join(" ").replace('"', "&quot;");
            edits.replace(&(*at..*at), format!(" value=\"{value}\""));
        }
        for span in &self.charsets {
            edits.replace(span, "utf-8");
        }
    }

    /// Whether a paragraph is the value of an attribute.
    pub fn has_value(&self, paragraph: &Paragraph) -> bool {
        self.paragraph_starts.contains(&paragraph.span.start)
    }

    /// A translation as HTML, whether its paragraph is content or an attribute's value.
    pub fn render(&self, paragraph: &Paragraph, inlines: &[Inline], edits: &Edits) -> String {
        let start = paragraph.span.start;
        if !self.has_value(paragraph) {
            return paragraph.render(inlines, edits, escape);
        }
        let is_double_quoted = edits.source[..start].trim_ascii_end().ends_with('"');
        let value = paragraph.render(inlines, edits, |text| match escape(text) {
            text if is_double_quoted => text.replace('"', "&quot;"),
            text => text.replace('"', "&quot;").replace('\'', "&#39;"),
        });
        if self.unquoted.contains(&start) {
            format!("\"{value}\"")
        } else {
            value
        }
    }
}
