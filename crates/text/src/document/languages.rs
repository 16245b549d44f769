//! The languages that a file declares, and the directions that it is therefore translated in.

use super::Error;
use crate::Direction;
use crate::language::{LanguageTag, is_same_language};

/// Language tags as a file spells them, such as `en-US` or `de_DE`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeclaredLanguages {
    pub source: Option<String>,
    pub target: Option<String>,
}

/// All that a file says of its languages.
#[derive(Debug, Default)]
pub struct Declared {
    /// The languages of the whole file or, in XLIFF, of each `<file>` that has others. Never empty.
    pub sections: Vec<DeclaredLanguages>,
    /// The other languages that it has passages in.
    pub quoted: Vec<String>,
}

/// The text of a file that is translated in one direction.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    /// What the file declares for that text.
    pub declared: DeclaredLanguages,
    pub direction: &'a Direction,
}

impl Declared {
    /// What a file declares that has one language at most.
    pub fn of(source: Option<&str>) -> Self {
        let source = source.map(str::to_owned);
        Self {
            sections: vec![DeclaredLanguages {
                source,
                target: None,
            }],
            quoted: Vec::new(),
        }
    }

    /// Whether the file names a language to be translated into, as PO and XLIFF may.
    pub fn has_target(&self) -> bool {
        self.sections.iter().any(|it| it.target.is_some())
    }

    /// Like [`Self::choose`], but the file's text has a say: after the user's choice and a target
    /// that the file declares, and before a source that it declares. `other_language` gives the
    /// language that the text is plainly in, if that is not the source of a direction.
    pub fn choose_by_text<'a>(
        &self,
        offered: &'a [Direction],
        wanted: &DeclaredLanguages,
        other_language: impl FnOnce(&Direction) -> Option<String>,
    ) -> Result<Vec<Section<'a>>, Error> {
        let sections = self.choose(offered, wanted)?;
        if self.has_target() || *wanted != DeclaredLanguages::default() {
            return Ok(sections);
        }
        match other_language(sections[0].direction) {
            None => Ok(sections),
            source => self.choose(
                offered,
                &DeclaredLanguages {
                    source,
                    target: None,
                },
            ),
        }
    }

    /// What to translate, and in which of the `offered` directions. `wanted` holds what the user
    /// chose. If some of the file is in those languages, only that is translated, and otherwise the
    /// user's choice overrides the file's.
    pub fn choose<'a>(
        &self,
        offered: &'a [Direction],
        wanted: &DeclaredLanguages,
    ) -> Result<Vec<Section<'a>>, Error> {
        let agrees = |wanted: &Option<String>, declared: &Option<String>| {
            let both = wanted.as_deref().zip(declared.as_deref());
            both.is_none_or(|(wanted, declared)| is_same_language(wanted, declared))
        };
        let is_wanted = |it: &&DeclaredLanguages| {
            agrees(&wanted.source, &it.source) && agrees(&wanted.target, &it.target)
        };
        let quoted = Vec::from_iter(self.quoted.iter().map(|source| DeclaredLanguages {
            source: Some(source.clone()),
            target: None,
        }));
        let mut chosen = Vec::from_iter(self.sections.iter().filter(is_wanted));
        if chosen.is_empty() && wanted.source.is_some() {
            chosen.extend(quoted.iter().find(is_wanted));
        }
        if chosen.is_empty() {
            chosen.extend(&self.sections);
        }

        let section = |declared: &DeclaredLanguages| {
            // The region of a source hardly matters to a model, and the script of a target does.
            let source = declared.source.as_deref().map(LanguageTag::new);
            let from = wanted
                .source
                .as_deref()
                .or(source.as_ref().map(LanguageTag::code));
            let to = wanted.target.as_deref().or(declared.target.as_deref());
            let direction = Direction::find(offered, from, to).ok_or_else(|| {
                let named = [("from", from), ("into", to)].into_iter();
                let named = named.filter_map(|(role, code)| Some(format!("{role} {}", code?)));
                Error::LackingDirection {
                    declared: Vec::from_iter(named).join(" "),
                    offered: Direction::list(offered),
                }
            })?;
            Ok(Section {
                declared: declared.clone(),
                direction,
            })
        };
        chosen.into_iter().map(section).collect()
    }
}

impl Section<'_> {
    /// Whether text that is declared to be in the language `tag` is of this section.
    pub(super) fn has_language(&self, tag: &str) -> bool {
        let mut sources = self.declared.source.iter().chain([&self.direction.from]);
        sources.any(|source| is_same_language(source, tag))
    }
}
