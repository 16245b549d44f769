//! Language identification, by whatlang's character trigrams. It knows some 70 languages.

use whatlang::{Detector, Lang, Script};

use super::LanguageTag;

/// More text than this adds time and no certainty.
const ENOUGH_BYTES: usize = 4_000;
/// In fewer bytes than this, only a script that one language has to itself tells anything.
const LITTLE_BYTES: usize = 100;
/// A text of this many bytes can be told from every other language, not just from one.
const PLENTY_BYTES: usize = 1_000;

/// What a text shows of its language.
pub struct Identified {
    text: String,
    script: Option<Script>,
    /// The likeliest of all languages, if it is clearly so.
    best: Option<Lang>,
}

/// Identifies the language of some sentences, from as many of the first as it takes.
pub fn identify<'a>(sentences: impl IntoIterator<Item = &'a str>) -> Identified {
    let mut text = String::new();
    for sentence in sentences {
        text.extend(sentence.chars().take(300).chain([' ']));
        if text.len() > ENOUGH_BYTES {
            break;
        }
    }
    let info = whatlang::detect(&text);
    let script = info.as_ref().map(|info| info.script());
    let is_enough = text.len() >= LITTLE_BYTES || script.is_some_and(|it| it.langs().len() == 1);
    let best = info.filter(|info| info.is_reliable() && is_enough);
    Identified {
        text,
        script,
        best: best.map(|info| info.lang()),
    }
}

fn lang_of(tag: &LanguageTag) -> Option<Lang> {
    let is_it = |lang: &Lang| LanguageTag::of_word(lang.code()).language() == tag.language();
    Lang::all().iter().copied().find(is_it)
}

impl Identified {
    /// The English name of the language, if it is clear.
    pub fn name(&self) -> Option<&'static str> {
        self.best.map(Lang::eng_name)
    }

    /// Whether the text is clearly in this language.
    pub fn is(&self, tag: &LanguageTag) -> bool {
        self.best.is_some() && self.best == lang_of(tag)
    }

    /// Whether the text is clearly in another language than this.
    pub fn is_not(&self, tag: &LanguageTag) -> bool {
        let (Some(best), Some(lang), Some(script)) = (self.best, lang_of(tag), self.script) else {
            return false;
        };
        // Serbian, Uzbek and others have several scripts, of which whatlang knows one.
        let is_comparable =
            script.langs().contains(&lang) || best == Lang::Eng || lang == Lang::Eng;
        best != lang && is_comparable && self.text.len() >= PLENTY_BYTES
    }

    /// Whether the text is in `tag` rather than in `other`, which takes less text to tell.
    fn is_rather(&self, tag: &LanguageTag, other: &LanguageTag) -> bool {
        let (Some(lang), Some(other), Some(script)) = (lang_of(tag), lang_of(other), self.script)
        else {
            return self.is(tag);
        };
        if lang == other || !script.langs().contains(&lang) || self.is_not(tag) {
            return self.is(tag) && lang != other;
        }
        if !script.langs().contains(&other) {
            return true;
        }
        let info = Detector::with_allowlist(vec![lang, other]).detect(&self.text);
        self.text.len() >= LITTLE_BYTES
            && info.is_some_and(|info| info.lang() == lang && info.is_reliable())
    }

    /// Whether two texts are evidently the source and the target, in that order.
    pub fn are(texts: [&Self; 2], wanted: &[Option<LanguageTag>; 2]) -> bool {
        let known = wanted
            .each_ref()
            .map(|tag| tag.as_ref().filter(|tag| lang_of(tag).is_some()));
        match known {
            [Some(source), Some(target)] => {
                texts[0].is_rather(source, target) && texts[1].is_rather(target, source)
            }
            [Some(source), None] => texts[0].is(source) && !texts[1].is(source),
            [None, Some(target)] => texts[1].is(target) && !texts[0].is(target),
            [None, None] => false,
        }
    }
}
