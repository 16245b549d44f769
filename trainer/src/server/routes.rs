//! Which model serves which pair of languages, and which language a text is in.

use std::sync::Arc;

use shared::translator::{Direction, Options, Translator, Warning};
use text::language::{LanguageTag, is_same_language};

use super::call::Refusal;

/// In fewer bytes than this, whatlang's trigrams are no match for a model's own words.
const ENOUGH_FOR_TRIGRAMS: usize = 100;

/// One direction, by one model or by two in turn.
pub struct Route {
    pub direction: Direction,
    pub translator: Translator,
    /// The options, with the direction, its glossary and its memory.
    pub options: Options,
}

pub struct Routes {
    routes: Vec<Arc<Route>>,
    /// The direction of each route.
    directions: Vec<Direction>,
}

pub struct Detected {
    pub language: String,
    /// The confidence, from 0 to 1.
    pub confidence: f64,
}

impl Routes {
    pub fn new(routes: Vec<Route>) -> Self {
        Self {
            directions: routes.iter().map(|it| it.direction.clone()).collect(),
            routes: routes.into_iter().map(Arc::new).collect(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.iter()
    }

    /// Each language that is read or written, once, in order of its code.
    pub fn languages(&self) -> Vec<&str> {
        let sides = self.directions.iter().flat_map(|it| [&*it.from, &*it.to]);
        let mut codes = Vec::from_iter(sides);
        codes.sort_unstable();
        codes.dedup();
        codes
    }

    /// The route for a pair. `None` if both are one language that the server has.
    pub fn find(&self, from: &str, to: &str) -> Result<Option<&Arc<Route>>, Refusal> {
        if let Some(found) = Direction::find(&self.directions, Some(from), Some(to)) {
            return Ok(self.iter().find(|route| route.direction == *found));
        }
        let is_known = |code: &&str| self.languages().iter().any(|it| is_same_language(it, code));
        match [from, to].into_iter().find(|code| !is_known(code)) {
            Some(unknown) => Err(Refusal::invalid(format!("{unknown} is not supported"))),
            None if LanguageTag::new(from) == LanguageTag::new(to) => Ok(None),
            None => Err(Refusal::invalid(format!(
                "{to} is not available as a target language from {from}"
            ))),
        }
    }

    /// The likeliest language of a text, which may be one that no model has.
    pub fn detect(&self, text: &str) -> Detected {
        let by_trigrams = whatlang::detect(&text[..text.floor_char_boundary(4 << 10)]);
        let by_trigrams = by_trigrams.map(|info| Detected {
            language: LanguageTag::of_word(info.lang().code()).code().to_owned(),
            confidence: info.confidence(),
        });
        let is_plain = |it: &Detected| it.confidence > 0.9 && text.len() >= ENOUGH_FOR_TRIGRAMS;
        let by_words = self.detect_by_words(text);
        match (by_trigrams, by_words) {
            (Some(found), _) if is_plain(&found) => found,
            (by_trigrams, Some(found)) => match self.objection(text, &found.language) {
                Some(Warning::WrongLanguage {
                    found: language, ..
                }) => Detected {
                    confidence: (by_trigrams.filter(|it| it.language == language))
                        .map_or(0.5, |it| it.confidence),
                    language,
                },
                Some(_) => by_trigrams.unwrap_or(found),
                None => found,
            },
            (by_trigrams, None) => self.detect_among_sources(text, by_trigrams),
        }
    }

    /// The likeliest by the models' lexicons, if they have one for each source language.
    fn detect_by_words(&self, text: &str) -> Option<Detected> {
        let mut scores = Vec::<(&str, f64)>::new();
        for Direction { from, .. } in &self.directions {
            if scores.iter().all(|(code, _)| code != from) {
                let mut preprocessors = self.iter().map(|route| route.translator.parts().0);
                scores.push((
                    from,
                    preprocessors
                        .find_map(|it| it.log_likelihood(text, from))?
                        .into(),
                ));
            }
        }
        let &(language, best) = scores.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(Detected {
            language: language.to_owned(),
            confidence: 1.0
                / scores
                    .iter()
                    .map(|(_, score)| (score - best).exp())
                    .sum::<f64>(),
        })
    }

    /// What a model that reads `language` has against a text.
    fn objection(&self, text: &str, language: &str) -> Option<Warning> {
        let route = self.iter().find(|route| route.direction.from == language)?;
        route
            .translator
            .language_warning(text, &route.options)
            .ok()?
    }

    /// The likeliest source language by trigrams. If the text's script is none of theirs, `other`.
    fn detect_among_sources(&self, text: &str, other: Option<Detected>) -> Detected {
        let source_of = |lang: whatlang::Lang| {
            let mut sources = self.directions.iter().map(|it| &it.from);
            sources.find(|from| is_same_language(from, lang.code()))
        };
        let allowed = whatlang::Lang::all().iter().copied();
        let allowed = allowed.filter(|&lang| source_of(lang).is_some()).collect();
        let found = whatlang::Detector::with_allowlist(allowed).detect(text);
        let found = found.and_then(|info| {
            Some(Detected {
                language: source_of(info.lang())?.clone(),
                confidence: info.confidence(),
            })
        });
        found.or(other).unwrap_or_else(|| Detected {
            language: self.directions[0].from.clone(),
            confidence: 0.0,
        })
    }
}
