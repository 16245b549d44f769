//! The lexical shortlist: the few target tokens that a sentence's translation is chosen from.
//! Scoring only those spares most of the output layer's work.

use crate::model::VocabularySizes;
use text::{END, SPECIALS};

/// Marian fills a sentence's candidates up to a multiple of this, with the commonest other tokens.
const CANDIDATES_MULTIPLE: usize = 8;

/// Ids are held in 16 bits, and so are the lengths of the lists.
#[derive(Debug, PartialEq)]
pub struct Shortlist {
    /// The candidates of every sentence.
    pub always: Vec<u16>,
    /// The candidates that each source token adds. Tokens past its end add none.
    pub translations: Vec<Vec<u16>>,
}

impl Shortlist {
    /// The largest vocabulary that can have one.
    pub const MAX_VOCABULARY: usize = u16::MAX as usize;

    /// The candidates for `source`, in order of id, from a vocabulary of this size.
    pub fn candidates(&self, source: &[u32], vocabulary: usize) -> Vec<u32> {
        let mut is_candidate = vec![false; vocabulary];
        for &token in self.always.iter().chain(self.added_by(source)) {
            is_candidate[usize::from(token)] = true;
        }
        is_candidate[END as usize] = true;
        let count = is_candidate.iter().filter(|&&is| is).count();
        let others = is_candidate[SPECIALS.into()..].iter_mut();
        let filling = count.next_multiple_of(CANDIDATES_MULTIPLE) - count;
        for other in others.filter(|is| !**is).take(filling) {
            *other = true;
        }
        let tokens = (0..).zip(is_candidate);
        tokens.filter_map(|(id, is)| is.then_some(id)).collect()
    }

    fn added_by<'a>(&'a self, source: &'a [u32]) -> impl Iterator<Item = &'a u16> {
        let lists = source.iter().map(|&id| self.translations.get(id as usize));
        lists.flatten().flatten()
    }

    /// The shortlist that also allows these pairs of a source and a target. A token that one of them
    /// would be denied becomes a candidate of every sentence.
    pub fn allowing<'a>(&self, pairs: impl Iterator<Item = [&'a [u16]; 2]>) -> Self {
        let mut always = std::collections::BTreeSet::from_iter(self.always.iter().copied());
        for [source, target] in pairs {
            let source = Vec::from_iter(source.iter().copied().map(u32::from));
            for token in target {
                if !always.contains(token) && !self.added_by(&source).any(|it| it == token) {
                    always.insert(*token);
                }
            }
        }
        Self {
            always: always.into_iter().collect(),
            translations: self.translations.clone(),
        }
    }

    /// Whether every id is one of a vocabulary of these sizes.
    pub fn fits(&self, sizes: VocabularySizes) -> bool {
        let mut tokens = self.lists().flatten();
        sizes.target <= Self::MAX_VOCABULARY
            && self.translations.len() <= sizes.source
            && self.lists().all(|list| list.len() <= sizes.target)
            && tokens.all(|&token| usize::from(token) < sizes.target)
    }

    fn lists(&self) -> impl Iterator<Item = &Vec<u16>> {
        [&self.always].into_iter().chain(&self.translations)
    }

    /// The shortlist as a model file holds it: each list after its length, starting with `always`.
    pub fn to_words(&self) -> Vec<u16> {
        let mut words = Vec::new();
        for list in self.lists() {
            words.push(list.len() as u16);
            words.extend(list);
        }
        words
    }

    /// `None` if a list is cut short, or there are more than a source of this size can have.
    pub fn from_words(mut words: &[u16], source_size: usize) -> Option<Self> {
        let mut lists = Vec::new();
        while let Some(&length) = words.split_off_first() {
            lists.push(words.split_off(..usize::from(length))?.to_vec());
            if lists.len() > 1 + source_size {
                return None;
            }
        }
        let mut lists = lists.into_iter();
        Some(Self {
            always: lists.next()?,
            translations: lists.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortlist() -> Shortlist {
        Shortlist {
            always: vec![1, 3, 5],
            translations: vec![vec![], vec![20, 11], vec![11, 30]],
        }
    }

    #[test]
    fn candidates_are_filled_up_with_the_first_other_tokens() {
        let candidates = |source: &[u32]| shortlist().candidates(source, 40);
        assert_eq!(candidates(&[1, 2, 9]), [1, 3, 4, 5, 6, 11, 20, 30]);
        assert_eq!(candidates(&[0]), [1, 3, 4, 5, 6, 7, 8, 9]);
        assert_eq!(shortlist().candidates(&[0], 6), [1, 3, 4, 5]);
    }

    #[test]
    fn a_token_that_a_pair_is_denied_is_always_allowed_afterwards() {
        let pairs = [[&[1][..], &[11, 30, 3]], [&[2], &[30, 33]]];
        let wider = shortlist().allowing(pairs.into_iter());
        assert_eq!(wider.always, [1, 3, 5, 30, 33]);
    }

    #[test]
    fn it_is_read_back_whole_or_refused() {
        let words = shortlist().to_words();
        assert_eq!(Shortlist::from_words(&words, 3), Some(shortlist()));
        assert_eq!(Shortlist::from_words(&words, 2), None);
        assert_eq!(Shortlist::from_words(&words[..words.len() - 1], 3), None);
        let fits = |target| shortlist().fits(VocabularySizes { source: 3, target });
        assert_eq!([30, 31, 1 << 16].map(fits), [false, true, false]);
    }
}
