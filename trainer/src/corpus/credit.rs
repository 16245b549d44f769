//! Whose pairs a model learnt from, and on what terms, as its card says it.

use super::entry::{CorpusEntry, SyntheticSide};
use super::named::Named;

const SEPARATOR: &str = "; ";
/// Before the data of a later stage of training.
const LATER: &str = "then ";
const NOT_STATED: &str = "not stated";

/// Each credit and each of the terms once, in the order of the corpora.
#[derive(Default)]
pub(super) struct Credits {
    credits: Vec<String>,
    terms: Vec<String>,
    /// The pairs for which a recipe credits nobody.
    uncredited: usize,
}

impl Credits {
    /// `languages` are the source's and the target's.
    pub fn add(
        &mut self,
        entry: &CorpusEntry,
        named: Option<&Named>,
        pairs: usize,
        languages: [&str; 2],
    ) {
        match entry.credit.as_deref().or(named.map(|named| named.credit)) {
            Some(credit) => add_once(&mut self.credits, credit),
            None => self.uncredited += pairs,
        }
        if let (Some(side), Some(teacher)) = (entry.synthetic, &entry.teacher) {
            let language = languages[usize::from(side == SyntheticSide::Target)];
            let credit = format!("translations into {language} by {teacher}");
            add_once(&mut self.credits, &credit);
        }
        let terms = entry.terms.as_deref().or(named.map(|named| named.terms));
        add_once(&mut self.terms, terms.unwrap_or(NOT_STATED));
    }

    /// The credit and the terms.
    pub fn finish(mut self) -> [String; 2] {
        if self.uncredited > 0 {
            let count = self.uncredited;
            self.credits.push(format!(
                "{count} pairs supplied by whoever trained the model"
            ));
        }
        [self.credits, self.terms].map(|items| items.join(SEPARATOR))
    }
}

fn add_once(items: &mut Vec<String>, item: &str) {
    if !items.iter().any(|known| known == item) {
        items.push(item.into());
    }
}

/// The credit or the terms of an `earlier` card, followed by what a `later` run adds to them.
pub fn followed_by(earlier: &str, later: &str) -> String {
    let is_known = |item: &str| {
        let mut known = earlier.split(SEPARATOR);
        known.any(|known| known.strip_prefix(LATER).unwrap_or(known) == item)
    };
    let added = Vec::from_iter(later.split(SEPARATOR).filter(|item| !is_known(item)));
    match added.is_empty() {
        true => earlier.into(),
        false if earlier.is_empty() => later.into(),
        false => format!("{earlier}{SEPARATOR}{LATER}{}", added.join(SEPARATOR)),
    }
}

#[test]
fn each_stage_adds_only_what_is_new() {
    let second = followed_by("A; B", "B; C; D");
    assert_eq!(second, "A; B; then C; D");
    assert_eq!(followed_by(&second, "C; A"), second);
    assert_eq!(followed_by(&second, "D; E"), "A; B; then C; D; then E");
}
