//! The glossary that a visitor has typed or dropped.

use text::TermList;

use super::LanguagePair;

/// A term, and its translation.
pub type Term = [String; 2];

/// The most bytes in a glossary. It is searched at each keystroke.
pub const MAX_GLOSSARY_BYTES: usize = 200_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParsedGlossary {
    pub terms: Vec<Term>,
    /// What is wrong with it, as a sentence.
    pub problem: Option<String>,
}

impl ParsedGlossary {
    pub fn read(text: &str, direction: &LanguagePair) -> Self {
        match TermList::read(text, [&direction.from, &direction.to]) {
            Ok(list) => Self {
                problem: list.problem(),
                terms: list.terms,
            },
            Err(error) => Self {
                terms: Vec::new(),
                problem: Some(format!("The glossary is not used ({error}).")),
            },
        }
    }

    /// The text of a glossary that has the terms of `old` and then those of `new`.
    pub fn joined(old: &str, new: &str, direction: &LanguagePair) -> String {
        let terms = |text: &str| Self::read(text, direction).terms;
        let as_lines = |terms: &[Term]| {
            let cell = |text: &String| match text.contains(['"', '\t']) {
                true => format!("\"{}\"", text.replace('"', "\"\"")),
                false => text.clone(),
            };
            String::from_iter(
                terms
                    .iter()
                    .map(|it| it.each_ref().map(cell).join("\t") + "\n"),
            )
        };
        if old.trim().is_empty() {
            return new.to_owned();
        }
        let all = [terms(old), terms(new)].concat();
        // The old text stays as it was typed, unless its heading or separator would spoil the new terms.
        let joined = format!("{}\n{}", old.trim_end(), as_lines(&terms(new)));
        if terms(&joined) == all {
            joined
        } else {
            as_lines(&all)
        }
    }

    /// The terms that `line` may have, so that a change to any other leaves its translation alone.
    /// The translator decides which it has.
    pub fn terms_for(&self, line: &str) -> Vec<Term> {
        let line = line.to_ascii_lowercase();
        let may_occur = |[source, _]: &&Term| {
            // The translator also finds a term in another normal form, so only ASCII is compared,
            // and not the last letter of a run, which may have an accent after it.
            let runs = source.split(|c: char| !c.is_ascii_alphanumeric());
            let longest = runs.max_by_key(|run| run.len()).unwrap_or_default();
            line.contains(&longest[..longest.len().saturating_sub(1)].to_ascii_lowercase())
        };
        self.terms.iter().filter(may_occur).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> ParsedGlossary {
        let [from, to] = ["de", "en"].map(String::from);
        ParsedGlossary::read(text, &LanguagePair { from, to })
    }

    #[test]
    fn two_glossaries_are_joined_whatever_their_forms() {
        let [from, to] = ["de", "en"].map(String::from);
        let direction = LanguagePair { from, to };
        for old in ["# mine\nHund = hound", "English;German\nhound;Hund\n"] {
            let joined = ParsedGlossary::joined(
                old,
                "en,de\n\"5\"\" disk\",Diskette\npuss,Katze",
                &direction,
            );
            let due = [
                ["Hund", "hound"],
                ["Diskette", "5\" disk"],
                ["Katze", "puss"],
            ];
            assert_eq!(read(&joined).terms, due);
            assert_eq!(joined.contains("# mine"), old.contains("# mine"));
        }
    }

    #[test]
    fn a_line_gets_the_terms_that_it_may_have() {
        let glossary =
            read("hund = hound\nKatze = puss\nÖl = crude\nmo\u{308}gen = love\n猫 = cat");
        let terms = glossary.terms_for("Die Hunde mögen O\u{308}l.");
        assert!(
            terms
                .iter()
                .map(|[source, _]| source)
                .eq(["hund", "Öl", "mo\u{308}gen", "猫"])
        );
    }
}
