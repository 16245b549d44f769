//! The writing direction of paragraphs and runs, and the language that runs are marked with. Word
//! infers none of them from the text.

use crate::document::edits::{Edits, Span, span_of};
use crate::document::xml::Element;
use crate::language::{LanguageTag, is_same_language};

/// The properties that the schema puts after `bidi` in a paragraph's.
const AFTER_BIDI: &str = "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents \
    suppressOverlap jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr \
    sectPr pPrChange";
/// The properties that it puts after `rtl` in a run's.
const AFTER_RTL: &str = "cs em lang eastAsianLayout specVanish oMath rPrChange";

/// The property that makes a paragraph or a run read from the right.
pub struct Switch {
    /// The properties' element or, if there is none, the `>` that one would follow.
    span: Span,
    /// What the span becomes for a language that is written from the right, and for any other.
    /// `None` leaves it as it is.
    texts: [Option<String>; 2],
}

impl Switch {
    /// The switch of a `<w:p>` or a `<w:r>` that has content.
    pub fn of(element: &Element, text: &str) -> Self {
        let prefix = element.prefix();
        let (properties, name, later) = match element.local_name() {
            "p" => ("pPr", "bidi", AFTER_BIDI),
            _ => ("rPr", "rtl", AFTER_RTL),
        };
        let on = format!("<{prefix}{name}/>");
        let whole = format!("<{prefix}{properties}>{on}</{prefix}{properties}>");
        let before = |offset: usize| Self {
            span: offset - 1..offset,
            texts: [Some(format!("{}{on}", &text[offset - 1..offset])), None],
        };
        let Some(properties) = element.child(properties) else {
            return Self {
                texts: [Some(format!(">{whole}")), None],
                ..before(element.content.start)
            };
        };
        let is_later = |it: &&Element| later.split_whitespace().any(|name| name == it.local_name());
        match (
            properties.child(name),
            properties.elements().take_while(|it| !is_later(it)).last(),
        ) {
            (Some(old), _) => Self {
                span: old.span.clone(),
                texts: [
                    Some(on),
                    old.attributes().next().is_none().then(String::new),
                ],
            },
            (None, Some(earlier)) => before(earlier.span.end),
            (None, None) if properties.content.is_empty() => Self {
                span: properties.span.clone(),
                texts: [Some(whole), None],
            },
            (None, None) => before(properties.content.start),
        }
    }

    pub fn set(&self, edits: &mut Edits, is_right_to_left: bool) {
        if let Some(text) = &self.texts[usize::from(!is_right_to_left)] {
            edits.replace(&self.span, text);
        }
    }
}

/// A `<w:lang>`, by which Word checks the spelling. It has an attribute for each kind of script.
pub struct LanguageMark {
    /// Where its name ends.
    name_end: usize,
    /// The names of its attributes without their prefix, and their values.
    attributes: Vec<(String, Span)>,
}

impl LanguageMark {
    pub fn of(element: &Element, text: &str) -> Self {
        let attribute = |(name, value): (&str, &str)| {
            let name = name.rsplit(':').next().unwrap_or(name);
            (name.to_owned(), span_of(text, value))
        };
        Self {
            name_end: span_of(text, element.name).end,
            attributes: element.attributes().map(attribute).collect(),
        }
    }

    pub fn set(&self, edits: &mut Edits, prefix: &str, language: &str) {
        let tag = LanguageTag::new(language);
        let name = match tag.code() {
            _ if tag.is_right_to_left() => "bidi",
            "ja" | "ko" | "zh" => "eastAsia",
            _ => "val",
        };
        match self.attributes.iter().find(|(key, _)| key == name) {
            Some((_, old)) if is_same_language(&edits.source[old.clone()], language) => {}
            Some((_, old)) => edits.replace(old, language),
            None => {
                let end = self.name_end;
                edits.replace(&(end..end), format!(" {prefix}{name}=\"{language}\""));
            }
        }
    }
}
