//! A catalogue's header, which must agree with the translations that are added.

use super::catalog::Catalog;
use super::plural::{PluralForms, rule_of};
use crate::language::is_same_language;

const LANGUAGE: &str = "Language";
const PLURAL_FORMS: &str = "Plural-Forms";
const CONTENT_TYPE: &str = "Content-Type";

impl Catalog<'_> {
    /// The forms that the header's rule gives, if it has a sound one.
    pub fn declared_forms(&self) -> Option<PluralForms> {
        PluralForms::read(self.field(PLURAL_FORMS)?)
    }

    fn is_in(&self, language: &str) -> bool {
        let declared = self.languages().target;
        declared.is_some_and(|declared| is_same_language(&declared, language))
    }

    /// The forms of the header's own rule, if that holds for translations into `language`. A
    /// template that names no language often has English's.
    fn forms_for(&self, language: &str) -> Option<PluralForms> {
        let is_own = self.is_in(language) || self.has_translation();
        self.declared_forms().filter(|_| is_own)
    }

    /// The plural forms that translations into `language` get.
    pub fn forms(&self, language: &str) -> PluralForms {
        self.forms_for(language)
            .unwrap_or_else(|| PluralForms::of(self.tag_for(language)))
    }

    /// The header's own tag if it is of that language, as it may name a region too.
    fn tag_for<'a>(&'a self, language: &'a str) -> &'a str {
        let own = self.field(LANGUAGE).filter(|_| self.is_in(language));
        own.map_or(language, str::trim_end)
    }

    /// The header's text with the language, the encoding and the plural forms that are written.
    pub fn header_for(&self, language: &str) -> String {
        let mut fields = Vec::new();
        if !self.is_in(language) {
            fields.push((LANGUAGE, language.replace('-', "_")));
        }
        let content_type = self.field(CONTENT_TYPE).unwrap_or_default();
        if !content_type.to_lowercase().contains("charset=utf-8") {
            fields.push((CONTENT_TYPE, "text/plain; charset=UTF-8".into()));
        }
        let has_plurals = self.entries.iter().any(|entry| entry.sources.len() > 1);
        if self.forms_for(language).is_none() && (has_plurals || self.field(PLURAL_FORMS).is_some())
        {
            fields.push((PLURAL_FORMS, rule_of(self.tag_for(language)).into()));
        }

        let old = self.header.as_ref().map_or("", |header| &header.text);
        let mut lines = Vec::from_iter(old.split_inclusive('\n').map(str::to_owned));
        for (name, value) in fields {
            let is_it = |line: &String| {
                let key = line.split(':').next().unwrap_or_default();
                key.eq_ignore_ascii_case(name)
            };
            let line = format!("{name}: {value}\n");
            match lines.iter().position(is_it) {
                Some(at) => lines[at] = line,
                None => lines.insert(lines.partition_point(|it| it.ends_with('\n')), line),
            }
        }
        lines.concat()
    }
}
