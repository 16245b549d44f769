//! A glossary as people type or save it: a term and its translation on each line.

use super::Direction;

/// A term, and its translation.
pub type Term = [String; 2];

/// The most bytes in a glossary. It is searched at each keystroke.
pub const MAX_GLOSSARY_BYTES: usize = 200_000;
/// Of those that a line has, the first parts it.
const SEPARATORS: [char; 4] = ['\t', '=', ';', ','];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Glossary {
    pub terms: Vec<Term>,
    /// The numbers of the lines that are not blank, and have not two cells.
    unread: Vec<usize>,
}

impl Glossary {
    /// A line of the two languages' codes is a heading, and says which column is which.
    pub fn read(text: &str, direction: &Direction) -> Self {
        let mut glossary = Self::default();
        let mut is_reversed = false;
        let lines = text.trim_start_matches('\u{feff}').lines();
        for (line, number) in lines.zip(1..) {
            let cells = cells(line);
            let is_heading = |codes: [&str; 2]| cells.iter().map(|it| it.to_lowercase()).eq(codes);
            match &cells[..] {
                [] => {}
                _ if is_heading([&direction.from, &direction.to]) => is_reversed = false,
                _ if is_heading([&direction.to, &direction.from]) => is_reversed = true,
                [target, source] if is_reversed => {
                    glossary.terms.push([source.clone(), target.clone()])
                }
                [source, target] => glossary.terms.push([source.clone(), target.clone()]),
                _ => glossary.unread.push(number),
            }
        }
        glossary
    }

    /// What is wrong with it, as a sentence.
    pub fn problem(&self) -> Option<String> {
        let (first, others) = self.unread.split_first()?;
        let lines = match others.len() {
            0 => format!("Line {first} is"),
            count => format!("Line {first} and {count} more are"),
        };
        Some(format!(
            "{lines} not used: a line needs a term and its translation, with “=” or a tab between."
        ))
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

/// The cells of a line that are not empty. One between double quotes may hold a separator.
fn cells(line: &str) -> Vec<String> {
    let unquoted = String::from_iter(line.split('"').step_by(2));
    let separator = SEPARATORS.into_iter().find(|&it| unquoted.contains(it));
    let mut is_quoted = false;
    let cells = line.split(|character| {
        is_quoted ^= character == '"';
        !is_quoted && Some(character) == separator
    });
    let text = |cell: &str| match cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => cell.to_owned(),
    };
    let cells = cells.map(str::trim).map(text);
    cells.filter(|cell| !cell.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Glossary {
        let [from, to] = ["de", "en"].map(String::from);
        Glossary::read(text, &Direction { from, to })
    }

    #[test]
    fn a_glossary_as_people_save_it_has_the_same_terms() {
        for text in [
            "Tür = gate\nA, B = C",
            "\u{feff}DE\tEN\r\nTür\tgate\t\r\n\r\nA, B\tC\r\n",
            "en;de\ngate;Tür\n;\nC;A, B",
            "\"Tür\",\"gate\"\n\"A, B\",C",
        ] {
            let glossary = read(text);
            assert_eq!(glossary.terms, [["Tür", "gate"], ["A, B", "C"]], "{text}");
            assert_eq!(glossary.problem(), None);
        }
    }

    #[test]
    fn a_line_that_is_no_term_is_named() {
        let glossary = read("My terms\n\na = b\nc,d,e");
        assert_eq!(glossary.terms, [["a", "b"]]);
        assert!(
            glossary
                .problem()
                .unwrap()
                .starts_with("Line 1 and 1 more are not used")
        );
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
