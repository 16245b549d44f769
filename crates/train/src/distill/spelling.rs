//! Mending a teacher's words from real text in its target language.
//!
//! A teacher cannot write a letter that its vocabulary lacks, as T5 cannot write "Ä", and its
//! student would never learn the letter. It may also have learnt an old spelling, such as "daß".

use std::collections::HashMap;

use text::{PairSide, Tokenizer, letter_runs};

/// What a translation shows for the teacher's unknown token.
const UNKNOWN: char = '\u{fffd}';
/// A word gives way to another form of it that is more than this many times as common.
const MIN_LEAD: u32 = 10;
/// The shortest and the longest word that is recognised at the start of a compound, in bytes.
const SHORTEST_STEM: usize = 5;
const LONGEST_STEM: usize = 64;
const VOWELS: [char; 8] = ['a', 'e', 'i', 'o', 'u', 'ä', 'ö', 'ü'];

pub struct Speller {
    counts: HashMap<String, u32>,
    /// The commonest word for each [`Speller::key`].
    commonest: HashMap<String, String>,
    /// The text's letters that the teacher cannot write.
    lacking: Vec<char>,
}

impl Speller {
    /// `teacher` is the teacher's tokenizer.
    pub fn new(lines: impl Iterator<Item = impl AsRef<str>>, teacher: &Tokenizer) -> Self {
        let mut counts = HashMap::<String, u32>::new();
        for line in lines {
            for word in letter_runs(line.as_ref()) {
                *counts.entry(word.into()).or_default() += 1;
            }
        }
        let mut lacking = Vec::from_iter(counts.keys().flat_map(|word| word.chars()));
        lacking.sort_unstable();
        lacking.dedup();
        // A vocabulary of words has no letters to lack.
        lacking.retain(|letter| {
            !teacher.has_whole_words()
                && !teacher.has_tokens_for(&format!(" {letter}"), PairSide::Target)
        });
        Self::with_letters(counts, lacking)
    }

    fn with_letters(counts: HashMap<String, u32>, lacking: Vec<char>) -> Self {
        let mut speller = Self {
            counts,
            commonest: HashMap::new(),
            lacking,
        };
        let mut rarest_first = Vec::from_iter(speller.counts.iter().map(|(word, n)| (n, word)));
        rarest_first.sort_unstable();
        let keyed = rarest_first.into_iter();
        speller.commonest = keyed
            .map(|(_, word)| (speller.key(word), word.clone()))
            .collect();
        speller
    }

    /// What a word has in common with the teacher's forms of it: it has none of the letters that
    /// the teacher lacks, and "ss" for a "ß" that may be an old spelling. One before a vowel never
    /// is, so "Buße" is not "Busse".
    fn key(&self, word: &str) -> String {
        let is_lacking = |letter| letter == UNKNOWN || self.lacking.binary_search(&letter).is_ok();
        let word = word.replace(is_lacking, "");
        let mut parts = word.split('ß');
        let mut key = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            key += if part.starts_with(VOWELS) { "ß" } else { "ss" };
            key += part;
        }
        key
    }

    fn count(&self, word: &str) -> u32 {
        self.counts.get(word).copied().unwrap_or(0)
    }

    /// The `translation` with its words mended. Those that the `source` has too are left alone.
    pub fn mend(&self, source: &str, translation: &str) -> String {
        let is_letter = |c: char| c.is_alphabetic() || c == UNKNOWN;
        let mut mended = String::new();
        for part in translation.split_inclusive(|c| !is_letter(c)) {
            let word = part.trim_end_matches(|c| !is_letter(c));
            let better = self
                .better(word)
                .filter(|_| !letter_runs(source).any(|it| it == word));
            mended += better.as_deref().unwrap_or(word);
            mended += &part[word.len()..];
        }
        mended
    }

    fn better(&self, word: &str) -> Option<String> {
        let key = Some(self.key(word)).filter(|key| !key.is_empty())?;
        let lead = |found: &&String| self.count(found) > MIN_LEAD * self.count(word);
        if let Some(found) = self.commonest.get(&key) {
            return Some(found).filter(lead).cloned();
        }
        // A compound that the text lacks may start with a word that it has.
        let mut stems = (SHORTEST_STEM..=LONGEST_STEM)
            .rev()
            .filter(|&at| word.is_char_boundary(at));
        let (stem, end) =
            stems.find_map(|at| Some((self.commonest.get(&self.key(&word[..at]))?, at)))?;
        let has_lost_letter = stem.contains(&self.lacking[..]) && self.count(&word[..end]) == 0;
        has_lost_letter.then(|| [stem, &word[end..]].concat())
    }
}

#[test]
fn lost_letters_and_old_spellings_are_mended() {
    let counts = [
        ("Änderung", 3),
        ("Öl", 9),
        ("Österreich", 9),
        ("dass", 50),
        ("daß", 1),
        ("Maße", 4),
        ("Masse", 9),
        ("Strauß", 90),
        ("Busse", 90),
    ];
    let counts = counts.map(|(word, count)| (word.to_owned(), count));
    let speller = Speller::with_letters(counts.into(), vec!['Ä', 'Ö']);
    for (written, mended) in [
        ("\u{fffd}l aus \u{fffd}sterreich.", "Öl aus Österreich."),
        (
            "Die nderung, der \u{fffd}nderungsantrag",
            "Die Änderung, der Änderungsantrag",
        ),
        ("daß Maße und Buße", "dass Maße und Buße"),
        (
            "Strauss \u{fffd} \u{fffd}gypten",
            "Strauss \u{fffd} \u{fffd}gypten",
        ),
    ] {
        assert_eq!(speller.mend("Mr Strauss", written), mended);
    }
}
