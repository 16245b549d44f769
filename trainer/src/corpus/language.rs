//! Finding a run's two languages among a file's labels: column headings, JSON keys, TMX codes.

use anyhow::{Result, bail};
use isolang::Language;

/// Labels that give a side's role in place of its language.
const ROLES: [&[&str]; 2] = [
    &["source", "src", "original", "input", "quelle"],
    &["target", "tgt", "trg", "translation", "output", "ziel"],
];
/// Words that a label may have beside the one that matters.
const FILLER: [&str; 5] = ["text", "sentence", "sentences", "segment", "phrase"];

/// The source's and the target's code. One that is not given is whichever the file offers first.
#[derive(Clone, Debug, Default)]
pub struct Languages(pub [Option<String>; 2]);

impl From<[&str; 2]> for Languages {
    fn from(codes: [&str; 2]) -> Self {
        Self(codes.map(|code| Some(code.to_owned())))
    }
}

impl Languages {
    /// The places of the source and the target in `labels`, if the labels say.
    ///
    /// # Errors
    /// If they name languages, but not these.
    pub fn choose(&self, labels: &[&str]) -> Result<Option<[usize; 2]>> {
        let mut places = [None; 2];
        for side in 0..2 {
            if let Some(code) = &self.0[side] {
                places[side] = find(code, labels, places[1 - side]);
            }
        }
        // As headings, these two mean a number far more often than Indonesian and Norwegian.
        let is_number = |label: &str| ["id", "no"].contains(&&*label.trim().to_lowercase());
        let offered = Vec::from_iter(
            (0..labels.len()).filter(|&at| !is_number(labels[at]) && named(labels[at]).is_some()),
        );
        for side in 0..2 {
            if self.0[side].is_none() {
                places[side] = offered
                    .iter()
                    .copied()
                    .find(|&at| Some(at) != places[1 - side]);
            }
        }
        let language = |at: &usize| named(labels[*at]);
        let has_several = offered
            .iter()
            .any(|at| language(at) != language(&offered[0]));
        if let [Some(source), Some(target)] = places {
            // `German` beside `Deutsch` is a word and its translation.
            let is_named_exactly = self.0.iter().all(Option::is_some);
            return Ok((has_several || is_named_exactly).then_some([source, target]));
        }
        if has_several {
            let offered =
                Vec::from_iter(offered.iter().map(|&at| format!("{:?}", labels[at].trim())));
            let lacking = (0..2)
                .filter(|&side| places[side].is_none())
                .filter_map(|side| self.0[side].as_deref());
            bail!(
                "it has {}, but not {}: set --from and --to",
                offered.join(" and "),
                Vec::from_iter(lacking).join(" or ")
            );
        }
        let role = |side: usize| {
            labels.iter().position(
                |label| matches!(&words(label)[..], [word] if ROLES[side].contains(&word.as_str())),
            )
        };
        Ok([0, 1]
            .map(|side| places[side].or(role(side)))
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map(|found| [found[0], found[1]])
            .filter(|[source, target]| source != target))
    }

    /// As [`Self::choose`] for a heading such as `Deutsch`, `Englisch`, where one of two labels is
    /// understood and the other is a single word.
    pub fn choose_by_one(&self, labels: [&str; 2]) -> Option<[usize; 2]> {
        (0..2).find_map(|side| {
            let at = find(self.0[side].as_ref()?, &labels, None)?;
            let other = labels[1 - at].trim();
            (named(other).is_none() && other.chars().all(char::is_alphabetic))
                .then_some(if at == side { [0, 1] } else { [1, 0] })
        })
    }
}

/// The label that is `code` itself, or else the first of its language, `taken` aside.
pub fn find(code: &str, labels: &[&str], taken: Option<usize>) -> Option<usize> {
    let plain = |code: &str| code.trim().to_lowercase().replace('_', "-");
    let first = |fits: &dyn Fn(&str) -> bool| {
        (0..labels.len()).find(|&at| Some(at) != taken && fits(labels[at]))
    };
    let is_variety = |label: &str| {
        plain(label)
            .strip_prefix(&plain(code))
            .is_some_and(|rest| rest.starts_with('-'))
    };
    first(&|label| plain(label) == plain(code))
        .or_else(|| first(&is_variety))
        .or_else(|| {
            let language = named(code)?;
            first(&|label| named(label) == Some(language))
        })
}

/// The language of a label such as `de`, `de-AT`, `deu`, `text_de`, `Deutsch` or `German (Austria)`.
pub fn named(label: &str) -> Option<Language> {
    let label = label.trim();
    if label.len() > 60 || label.ends_with(['.', '!', '?']) {
        return None;
    }
    let (head, note) = label.split_once('(').unwrap_or((label, ""));
    let is_role = |word: &String| ROLES.iter().any(|roles| roles.contains(&word.as_str()));
    [head, note].into_iter().find_map(|part| {
        let mut words = words(part);
        words.retain(|word| !is_role(word));
        // Subtags may follow a code, but other words make a phrase.
        let is_phrase = words.len() > 1 && part.trim().contains(' ');
        let word = words.first().filter(|_| !is_phrase)?;
        let wanted = word.clone();
        let is_word = move |name: &str| name.to_lowercase() == wanted;
        // Nearly any three letters are some language's code, so only those with a short one count.
        let is_common = |language: &Language| language.to_639_1().is_some();
        Language::from_639_1(word)
            .or_else(|| Language::from_639_3(word).filter(is_common))
            .or_else(|| Language::match_names(is_word.clone()).find(is_common))
            .or_else(|| Language::match_autonyms(is_word).find(is_common))
    })
}

fn words(label: &str) -> Vec<String> {
    let words = label
        .split(|character: char| character.is_ascii_punctuation() || character.is_whitespace());
    words
        .map(str::to_lowercase)
        .filter(|word| !word.is_empty() && !FILLER.contains(&word.as_str()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(codes: [&str; 2], labels: &str) -> Result<Option<[usize; 2]>> {
        Languages(codes.map(|code| (!code.is_empty()).then(|| code.to_owned())))
            .choose(&Vec::from_iter(labels.split('|')))
    }

    #[test]
    fn labels_name_their_languages() {
        for labels in [
            "id|en|de",
            "No|EN-us| de_DE ",
            "source|English|German",
            "#|English sentence|Deutsch",
            "date|sentence_eng|text_deu",
            "ref|Target (en)|German (Austria)",
            "source_language|Target text|source",
        ] {
            assert_eq!(
                choose(["de", "en"], labels).unwrap(),
                Some([2, 1]),
                "{labels}"
            );
        }
        assert_eq!(
            choose(["pt-BR", "pt"], "pt-PT|pt-BR").unwrap(),
            Some([1, 0])
        );
        assert_eq!(choose(["gsw", "id"], "id|gsw-CH").unwrap(), Some([1, 0]));
        assert_eq!(choose(["", ""], "id|fr|cs|de").unwrap(), Some([1, 2]));
        assert_eq!(choose(["", "fr"], "id|fr|cs|de").unwrap(), Some([2, 1]));
    }

    #[test]
    fn sentences_are_no_labels() {
        for labels in [
            "German|Deutsch",
            "de passage|en route",
            "Deutsch.|English.",
            "ja|yes",
        ] {
            for codes in [["de", "en"], ["", ""]] {
                assert_eq!(choose(codes, labels).unwrap(), None, "{labels}");
            }
        }
    }

    #[test]
    fn other_languages_are_refused() {
        let error = choose(["de", "en"], "English|fr").unwrap_err().to_string();
        assert_eq!(
            error,
            r#"it has "English" and "fr", but not de: set --from and --to"#
        );
    }
}
