//! Pairs that state their own languages, as those of XLIFF do, or rows with language columns.

use anyhow::{Result, bail};

use super::{LanguageTag, Languages};
use crate::terminal::{excerpt, grouped};

/// Turns each pair to the direction that was asked for, and counts those in other languages.
pub struct Orientation {
    languages: Languages,
    /// The labels of the last pair and its order, since the next mostly has the same.
    last: Option<([String; 2], Option<[usize; 2]>)>,
    taken: usize,
    left_out: usize,
    /// The languages of the first pair that was left out.
    other: String,
}

impl Orientation {
    pub fn new(languages: &Languages) -> Self {
        Self {
            languages: languages.clone(),
            last: None,
            taken: 0,
            left_out: 0,
            other: String::new(),
        }
    }

    /// The source and the target among two texts with these labels, unless they are in other
    /// languages. A label that names no language, such as an empty one, fits any.
    pub fn apply<'a>(&mut self, labels: [&str; 2], texts: [&'a str; 2]) -> Option<[&'a str; 2]> {
        let order = match &self.last {
            Some((last, order)) if *last == labels => *order,
            _ => self.order(labels),
        };
        match order {
            Some(_) => self.taken += 1,
            None => self.left_out += 1,
        }
        order.map(|order| order.map(|at| texts[at]))
    }

    fn order(&mut self, labels: [&str; 2]) -> Option<[usize; 2]> {
        let wanted = self.languages.tags();
        let offered = labels.map(LanguageTag::of_label);
        let agreement = |order: [usize; 2]| -> Option<usize> {
            let of_side = |side: usize| match (&wanted[side], &offered[order[side]]) {
                (Some(wanted), Some(offered)) => wanted.fit(offered).map(|fit| 1 + fit as usize),
                _ => Some(0),
            };
            Some(of_side(0)? + of_side(1)?)
        };
        let order = match [agreement([0, 1]), agreement([1, 0])] {
            [None, None] => None,
            [forward, backward] if forward >= backward => Some([0, 1]),
            _ => Some([1, 0]),
        };
        if let Some(order) = order {
            // The first pair settles a language that was not given.
            for (code, at) in self.languages.0.iter_mut().zip(order) {
                if code.is_none() && offered[at].is_some() {
                    *code = Some(labels[at].into());
                }
            }
        } else if self.other.is_empty() {
            let stated = labels.into_iter().filter(|label| !label.is_empty());
            self.other = excerpt(&Vec::from_iter(stated).join(" and "));
        }
        self.last = Some((labels.map(str::to_owned), order));
        order
    }

    /// The languages that were asked for, or else those of the first pair.
    pub fn languages(&self) -> Languages {
        self.languages.clone()
    }

    /// A warning if some pairs of the file called `name` were left out, and an error if all were.
    pub fn finish(self, name: &str) -> Result<Option<String>> {
        let wanted = self.languages.list();
        let other = self.other;
        if self.taken == 0 && self.left_out > 0 {
            bail!("{name} has pairs in {other}, and none in {wanted}: set --from and --to");
        }
        Ok((self.left_out > 0).then(|| {
            let count = grouped(self.left_out);
            format!("{count} pairs of {name} are left out, as they are not in {wanted}. The first is in {other}.")
        }))
    }
}
