//! How a language is written in a model's training data: its words in their usual case, and what a
//! usual sentence looks like. It says nothing of how anything is translated.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

/// The letters of this many of a language's commonest words are its alphabet.
const ALPHABET_WORDS: usize = 5_000;

/// A model's lexicons, by language code.
pub type Lexicons = BTreeMap<String, Lexicon>;

/// A lexicon as a model file stores it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lexicon {
    /// Commonest first. A word may be there in several cases, as "sie" and "Sie" are.
    pub words: Vec<String>,
    /// Whether most sentences start with a capital.
    pub capitalises: bool,
    /// What ends most sentences, with any space before it. Empty if most end with no mark.
    pub stop: String,
    /// The words, in capitals, that start a question more often than not.
    pub question_words: Vec<String>,
    /// The length in characters that 999 training sentences in 1,000 do not exceed.
    pub longest: usize,
}

/// A lexicon made ready for looking words up.
#[derive(Clone)]
pub struct LexiconIndex {
    pub capitalises: bool,
    pub longest: usize,
    pub stop: String,
    /// Commonest first.
    words: Vec<String>,
    /// For each word in capitals, where in `words` its commonest spelling is.
    first_spellings: HashMap<String, usize>,
    /// For each of `words`, where the next one is that is the same in capitals, as "Masse" and
    /// "Maße" are.
    next_spellings: Vec<Option<usize>>,
    question_words: HashSet<String>,
    /// The letters of the commonest words, in lower case.
    alphabet: HashSet<char>,
}

impl LexiconIndex {
    /// The index of each lexicon, by language code.
    pub fn of_each(lexicons: &Lexicons) -> HashMap<String, Self> {
        let index = |(code, lexicon): (&String, _)| (code.clone(), Self::new(lexicon));
        lexicons.iter().map(index).collect()
    }

    pub fn new(lexicon: &Lexicon) -> Self {
        let mut first_spellings = HashMap::with_capacity(lexicon.words.len());
        let mut next_spellings = vec![None; lexicon.words.len()];
        for (place, word) in lexicon.words.iter().enumerate().rev() {
            next_spellings[place] = first_spellings.insert(word.to_uppercase(), place);
        }
        Self {
            capitalises: lexicon.capitalises,
            longest: lexicon.longest,
            stop: lexicon.stop.chars().take(2).collect(),
            words: lexicon.words.clone(),
            first_spellings,
            next_spellings,
            alphabet: (lexicon.words.iter().take(ALPHABET_WORDS))
                .flat_map(|word| word.chars())
                .flat_map(char::to_lowercase)
                .collect(),
            question_words: lexicon.question_words.iter().cloned().collect(),
        }
    }

    /// The words that are the same as this one in capitals, commonest first.
    fn spellings(&self, word: &str) -> impl Iterator<Item = &str> + Clone {
        let first = self.first_spellings.get(&word.to_uppercase()).copied();
        let places = std::iter::successors(first, |&place| self.next_spellings[place]);
        places.map(|place| self.words[place].as_str())
    }

    /// Whether the word is known in exactly this case.
    pub fn has(&self, word: &str) -> bool {
        self.spellings(word).any(|spelling| spelling == word)
    }

    /// Whether the word is unknown, and has a letter outside ASCII that no common word has.
    pub fn is_foreign(&self, word: &str) -> bool {
        let mut letters = word.chars().flat_map(char::to_lowercase);
        letters.any(|it| it.is_alphabetic() && !it.is_ascii() && !self.alphabet.contains(&it))
            && self.usual(word).is_none()
    }

    /// The rank of the word's usual form, from 1 for the commonest word.
    pub fn rank(&self, word: &str) -> Option<usize> {
        Some(self.first_spellings.get(&word.to_uppercase())? + 1)
    }

    /// The commonest word that is the same in capitals, as it is written inside a sentence.
    pub fn usual(&self, word: &str) -> Option<&str> {
        self.spellings(word).next()
    }

    /// Like [`Self::usual`], but keeps what small letters tell and capitals do not: "masse" is not
    /// "Maße", nor Turkish "sık" "sik". Only where no word has these letters may "ß" and "ss" be
    /// swapped, as in "daß" and "strasse".
    pub fn usual_case(&self, word: &str) -> Option<&str> {
        let mut spellings = self.spellings(word);
        let lower_case = word.to_lowercase();
        let has_same_letters = |spelling: &&str| spelling.to_lowercase() == lower_case;
        let folded = |word: &str| word.to_lowercase().replace('ß', "ss");
        let found = spellings.clone().find(has_same_letters);
        found.or_else(|| spellings.find(|spelling| folded(spelling) == folded(word)))
    }

    /// The mark that a sentence with this first word most likely ends with. It may be empty.
    pub fn stop_after(&self, first_word: &str) -> String {
        if self.question_words.contains(&first_word.to_uppercase()) {
            self.stop.replace('.', "?")
        } else {
            self.stop.clone()
        }
    }
}
