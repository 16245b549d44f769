//! Language tags, as loosely as files write them: `en-US`, `eng_Latn`, `Chinese (Simplified)`.

use super::names::{common, english_name};

/// The ISO 15924 codes of the scripts that tags commonly name.
const SCRIPTS: [&str; 22] = [
    "arab", "armn", "beng", "cyrl", "deva", "ethi", "geor", "grek", "guru", "hang", "hans", "hant",
    "hebr", "jpan", "khmr", "kore", "latn", "mong", "mymr", "taml", "tfng", "thai",
];
/// Words that stand for a script or a region after a language's name.
const VARIETIES: [(&str, &str); 8] = [
    ("simplified", "hans"),
    ("traditional", "hant"),
    ("latin", "latn"),
    ("cyrillic", "cyrl"),
    ("brazil", "br"),
    ("brazilian", "br"),
    ("portugal", "pt"),
    ("uk", "gb"),
];
const MAX_LABEL_BYTES: usize = 60;

/// A language, and perhaps its script and region, all in lower case.
#[derive(Clone, Debug, PartialEq)]
pub struct LanguageTag {
    /// The ISO 639-3 code, or the word as it stands if it names no common language.
    language: String,
    script: Option<String>,
    region: Option<String>,
}

/// How well a file's tag answers the one that was asked for. The better is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The offered tag says less: `de` for `de-AT`.
    Broader,
    /// The offered tag says more: `de-AT` for `de`.
    Narrower,
    Exact,
}

impl LanguageTag {
    /// Takes any code, also one that a user has made up.
    pub fn new(code: &str) -> Self {
        let code = code.to_lowercase();
        let mut words = words(&code);
        let mut tag = Self::of_word(words.next().unwrap_or_default());
        for word in words {
            // A private subtag, as in `de-formal`, tells varieties apart as a region does.
            if !tag.add_subtag(word) && !code.contains(' ') {
                tag.region.get_or_insert(word.into());
            }
        }
        tag
    }

    /// The tag of a label that is a language's code or name and nothing else.
    pub fn of_label(label: &str) -> Option<Self> {
        let label = label.trim();
        if label.len() > MAX_LABEL_BYTES || label.ends_with(['.', '!', '?']) {
            return None;
        }
        let before_note = label.split('(').next().unwrap_or_default().trim();
        let tag = Self::new(label);
        let is_language = tag.is_common() || english_name(&tag.language).is_some();
        (is_language && !before_note.contains(' ')).then_some(tag)
    }

    /// The tag of one word in lower case.
    pub fn of_word(word: &str) -> Self {
        Self {
            language: common(word).map_or(word, |it| it.long).into(),
            script: None,
            region: None,
        }
    }

    /// Takes a word in lower case as the script or the region, if it can be one.
    pub fn add_subtag(&mut self, word: &str) -> bool {
        let variety = VARIETIES.iter().find(|(name, _)| *name == word);
        let word = variety.map_or(word, |(_, subtag)| subtag);
        let is_region = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let subtag = match word {
            _ if SCRIPTS.contains(&word) => &mut self.script,
            _ if is_region => &mut self.region,
            _ => return false,
        };
        subtag.get_or_insert(word.into());
        true
    }

    pub fn language(&self) -> &str {
        &self.language
    }

    /// The language's two-letter code, if it has one.
    pub fn short_code(&self) -> Option<&'static str> {
        Some(common(&self.language)?.short)
    }

    /// The code that people type for the language: `zh` for `cmn_Hans`.
    pub fn code(&self) -> &str {
        self.short_code().unwrap_or(&self.language)
    }

    /// The language's name in English, without a note such as "(macrolanguage)".
    pub fn english_name(&self) -> Option<&'static str> {
        english_name(&self.language)?.split(" (").next()
    }

    pub fn is_right_to_left(&self) -> bool {
        match self.script() {
            Some(script) => matches!(script, "arab" | "hebr"),
            None => matches!(
                self.code(),
                "ar" | "ckb" | "dv" | "fa" | "he" | "ps" | "sd" | "ug" | "ur" | "yi"
            ),
        }
    }

    /// Whether the language has a two-letter code.
    pub fn is_common(&self) -> bool {
        common(&self.language).is_some()
    }

    /// Whether `word`, in lower case, is a code or a name of this language.
    pub fn is_named_by(&self, word: &str) -> bool {
        let name = english_name(&self.language);
        Self::of_word(word).language == self.language
            || name.is_some_and(|name| name.eq_ignore_ascii_case(word))
    }

    /// The script, which for Chinese follows from the region.
    pub fn script(&self) -> Option<&str> {
        let implied = match (self.language(), self.region.as_deref()) {
            ("zho", Some("cn" | "sg")) => Some("hans"),
            ("zho", Some("tw" | "hk" | "mo")) => Some("hant"),
            _ => None,
        };
        self.script.as_deref().or(implied)
    }

    /// How well `offered` answers this tag. Another script or region is no answer.
    pub fn fit(&self, offered: &Self) -> Option<Fit> {
        let subtags = [
            [self.script(), offered.script()],
            [self.region.as_deref(), offered.region.as_deref()],
        ];
        let mut fit = (self.language == offered.language).then_some(Fit::Exact)?;
        for subtag in subtags {
            fit = fit.min(match subtag {
                [wanted, offered] if wanted == offered => Fit::Exact,
                [None, _] => Fit::Narrower,
                [_, None] => Fit::Broader,
                _ => return None,
            });
        }
        Some(fit)
    }
}

fn words(label: &str) -> impl Iterator<Item = &str> {
    label
        .split(|character: char| character.is_ascii_punctuation() || character.is_whitespace())
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_fits_its_own_language_script_and_region() {
        for (wanted, offered, fit) in [
            ("de", "ger", Some(Fit::Exact)),
            ("de", "Deutsch", Some(Fit::Exact)),
            ("fa", "pes_Arab", Some(Fit::Narrower)),
            ("en-US", "EN_us", Some(Fit::Exact)),
            ("en-US", "English", Some(Fit::Broader)),
            ("gsw", "gsw-CH", Some(Fit::Narrower)),
            ("zh-Hans", "zh-CN", Some(Fit::Narrower)),
            ("zh-CN", "Chinese (Traditional)", None),
            ("pt-BR", "pt-PT", None),
            ("sr-Latn", "sr-Cyrl", None),
            ("cmn_Hans", "zh", Some(Fit::Broader)),
            ("pob", "pt", Some(Fit::Exact)),
            ("de", "en", None),
        ] {
            let found = LanguageTag::new(wanted).fit(&LanguageTag::new(offered));
            assert_eq!(found, fit, "{wanted} and {offered}");
        }
    }

    #[test]
    fn a_phrase_is_no_label() {
        for label in ["de passage", "English.", "news", ""] {
            assert_eq!(LanguageTag::of_label(label), None, "{label}");
        }
    }
}
