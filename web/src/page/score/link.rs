//! An input in the address's fragment, which a browser sends to no server.

use leptos::prelude::location;
use web_sys::UrlSearchParams;

use crate::scoring::{FIELDS, Input, Settings, Text};

const START: &str = "#score?";

impl Input {
    /// All of a translation as one segment, with the settings that suit a sentence in `language`.
    pub fn of_sentence(candidate: &str, reference: &str, language: &str) -> Self {
        let mut settings = Settings::default();
        settings.set("bleu-effective-order", "1");
        match language.split(['-', '_']).next() {
            Some("zh") => settings.set("tokenize", "zh"),
            Some("ja" | "th") => settings.set("tokenize", "char"),
            _ => {}
        }
        Self {
            candidates: vec![Text::joined(candidate)],
            references: vec![Text::joined(reference)],
            settings,
        }
    }

    pub fn fragment(&self) -> String {
        let query = UrlSearchParams::new().expect("an empty query is valid");
        for (name, texts) in [
            ("candidate", &self.candidates),
            ("reference", &self.references),
        ] {
            texts.iter().for_each(|text| query.append(name, &text.text));
        }
        for (field, value) in self.settings.changed() {
            query.append(field.flag, value);
        }
        format!("{START}{}", query.to_string())
    }

    /// The input in the page's address, if it holds one.
    pub fn linked() -> Option<Self> {
        let query =
            UrlSearchParams::new_with_str(location().hash().ok()?.strip_prefix(START)?).ok()?;
        let texts = |name, most| {
            let texts = query
                .get_all(name)
                .to_vec()
                .into_iter()
                .filter_map(|text| text.as_string());
            let mut texts = Vec::from_iter(texts.take(most).map(|text| Text::from(&*text)));
            texts.resize(texts.len().max(1), Text::default());
            texts
        };
        let mut settings = Settings::default();
        for field in FIELDS {
            query
                .get(field.flag)
                .inspect(|value| settings.set(field.flag, value));
        }
        Some(Self {
            candidates: texts("candidate", 2),
            references: texts("reference", usize::MAX),
            settings,
        })
    }
}

impl Text {
    /// The lines of `text` as one.
    pub fn joined(text: &str) -> Self {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        Self::from(&*Vec::from_iter(lines).join(" "))
    }
}
