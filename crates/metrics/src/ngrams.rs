//! Clipped n-gram matching, for words and characters alike.

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A hypothesis and its references, with each distinct token replaced by a small number.
pub(super) struct TokenIds {
    /// The hypothesis, then each reference.
    symbols: Vec<u32>,
    /// Where each of those texts ends in `symbols`. Never empty.
    ends: Vec<usize>,
    /// Every symbol is below this.
    pub alphabet: usize,
}

impl TokenIds {
    /// Numbers the tokens that `split` appends for each of `texts`, the hypothesis first.
    pub fn of_words<'a, T: AsRef<str>>(
        texts: &'a [T],
        split: impl Fn(&'a str, &mut Vec<&'a str>),
    ) -> Self {
        let bytes: usize = texts.iter().map(|text| text.as_ref().len()).sum();
        let mut tokens = Vec::with_capacity(bytes / 4);
        let mut ends = Vec::with_capacity(texts.len());
        for text in texts {
            split(text.as_ref(), &mut tokens);
            ends.push(tokens.len());
        }
        let mut numbers = FxHashMap::with_capacity_and_hasher(tokens.len(), FxBuildHasher);
        let number = |token: &&'a str| {
            let next = numbers.len() as u32;
            *numbers.entry(token.as_bytes()).or_insert(next)
        };
        let symbols = tokens.iter().map(number).collect();
        Self {
            symbols,
            ends,
            alphabet: numbers.len(),
        }
    }

    /// Numbers the characters of each of `texts` that `keep` accepts, the hypothesis first.
    pub fn of_characters(texts: &[impl AsRef<str>], keep: impl Fn(char) -> bool) -> Self {
        // Latin-1 needs no table: those characters are their own numbers.
        const DIRECT: u32 = 256;
        let mut symbols = vec![0; texts.iter().map(|text| text.as_ref().len()).sum()];
        let mut ends = Vec::with_capacity(texts.len());
        let mut numbers = FxHashMap::default();
        let mut end = 0;
        for text in texts {
            for c in text.as_ref().chars() {
                let next = DIRECT + numbers.len() as u32;
                symbols[end] = match u32::from(c) {
                    symbol @ ..DIRECT => symbol,
                    _ => *numbers.entry(c).or_insert(next),
                };
                // Overwriting a space is quicker than branching on it.
                end += usize::from(keep(c));
            }
            ends.push(end);
        }
        symbols.truncate(end);
        Self {
            symbols,
            ends,
            alphabet: DIRECT as usize + numbers.len(),
        }
    }

    pub fn hypothesis(&self) -> &[u32] {
        &self.symbols[..self.ends[0]]
    }

    pub fn references(&self) -> impl Iterator<Item = &[u32]> {
        self.ends
            .windows(2)
            .map(|end| &self.symbols[end[0]..end[1]])
    }

    /// For each order from 1 to `max_order`, how many of the hypothesis's n-grams match, when an
    /// n-gram may match only as often as it occurs in one of `references`.
    pub fn matches<'a>(
        &self,
        references: impl IntoIterator<Item = &'a [u32]>,
        max_order: usize,
    ) -> Vec<u64> {
        let hypothesis = self.hypothesis();
        let mut matches = vec![0; max_order];
        if hypothesis.is_empty() {
            return matches;
        }
        // `[order, position]`: whether the n-gram that starts there matches. The k-th occurrence
        // of an n-gram matches if some reference has k of them, which is what clipping means.
        let mut hits = vec![false; max_order.min(hypothesis.len()) * hypothesis.len()];
        for reference in references {
            let mark = match reference.len().div_ceil(64) {
                0 | 1 => mark_with_masks::<1>,
                2 => mark_with_masks::<2>,
                3 => mark_with_masks::<3>,
                4 => mark_with_masks::<4>,
                5..=8 => mark_with_masks::<8>,
                _ => mark_with_tables,
            };
            mark(hypothesis, reference, self.alphabet, &mut hits);
        }
        for (matches, hits) in matches.iter_mut().zip(hits.chunks(hypothesis.len())) {
            *matches = hits.iter().map(|&hit| u32::from(hit)).sum::<u32>().into();
        }
        matches
    }
}

/// How many n-grams a text of `length` tokens has.
pub(super) fn total(length: usize, order: usize) -> u64 {
    (length + 1).saturating_sub(order) as u64
}

/// Marks hits against a reference of at most `64 * WORDS` tokens, without hashing or branching.
///
/// Each n-gram of the hypothesis keeps a bit mask of the places where it ends in the reference,
/// and takes the first of them that no earlier n-gram has taken.
fn mark_with_masks<const WORDS: usize>(
    hypothesis: &[u32],
    reference: &[u32],
    alphabet: usize,
    hits: &mut [bool],
) {
    let mut places = vec![[0u64; WORDS]; alphabet];
    for (place, &symbol) in reference.iter().enumerate() {
        places[symbol as usize][place / 64] |= 1 << (place % 64);
    }
    // Where the token after each n-gram would have to be. An empty n-gram allows any place.
    let mut allowed = vec![[u64::MAX; WORDS]; hypothesis.len()];
    for (shorter, hits) in hits.chunks_mut(hypothesis.len()).enumerate() {
        let mut free = [u64::MAX; WORDS];
        for ((allowed, &last), hit) in allowed
            .iter_mut()
            .zip(&hypothesis[shorter..])
            .zip(&mut *hits)
        {
            let places = &places[last as usize];
            let mut carry = 0;
            let mut wanted = true;
            for word in 0..WORDS {
                let ends = allowed[word] & places[word];
                allowed[word] = ends << 1 | carry;
                carry = ends >> 63;
                let open = ends & free[word];
                // Subtracting one across all the words clears the lowest open bit alone.
                let (below, borrow) = open.overflowing_sub(u64::from(wanted));
                free[word] ^= open & !below;
                wanted = borrow;
            }
            *hit |= !wanted;
        }
        if free == [u64::MAX; WORDS] {
            break;
        }
    }
}

/// Marks hits against a reference of any length, in linear time.
fn mark_with_tables(hypothesis: &[u32], reference: &[u32], alphabet: usize, hits: &mut [bool]) {
    let mut ngrams = Ngrams::new(vec![hypothesis, reference], alphabet);
    for hits in hits.chunks_mut(hypothesis.len()) {
        let mut left = vec![0u32; ngrams.distinct];
        for &ngram in &ngrams.numbers[1] {
            left[ngram as usize] += 1;
        }
        let mut any = false;
        for (&ngram, hit) in ngrams.numbers[0].iter().zip(hits) {
            if left[ngram as usize] > 0 {
                left[ngram as usize] -= 1;
                *hit = true;
                any = true;
            }
        }
        if !any {
            break;
        }
        ngrams.lengthen();
    }
}

/// The n-grams of one order in several texts, numbered so that equal n-grams get equal numbers.
pub(super) struct Ngrams<'a> {
    texts: Vec<&'a [u32]>,
    order: usize,
    /// `[text, start]`
    pub numbers: Vec<Vec<u32>>,
    /// Every number is below this.
    pub distinct: usize,
}

impl<'a> Ngrams<'a> {
    /// The unigrams.
    pub fn new(texts: Vec<&'a [u32]>, alphabet: usize) -> Self {
        Self {
            numbers: texts.iter().map(|text| text.to_vec()).collect(),
            texts,
            order: 1,
            distinct: alphabet,
        }
    }

    /// Moves on to the next order.
    pub fn lengthen(&mut self) {
        let mut longer = FxHashMap::default();
        for (numbers, text) in self.numbers.iter_mut().zip(&self.texts) {
            numbers.pop();
            for (number, &last) in numbers.iter_mut().zip(text.iter().skip(self.order)) {
                let next = longer.len() as u32;
                *number = *longer.entry((*number, last)).or_insert(next);
            }
        }
        self.order += 1;
        self.distinct = longer.len();
    }
}
