//! Learning a lexicon from text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::lexicon::Lexicon;
use crate::normalize::normalize;
use crate::pretokenize::{PieceKind, initials, pretokenize};
use crate::punctuation::STOPS;
use crate::settings::Version;

/// The most words in a lexicon, which then takes about half a megabyte.
const MAX_WORDS: usize = 50_000;
/// A word seen once is left out. So training meets unfamiliar words about as often as a new
/// text will, and learns what to do with them.
const MIN_COUNT: u32 = 2;
/// A word's second case is listed if it makes up one in this many of its uses.
const RAREST_CASE: u32 = 50;

/// How a corpus uses one word, in all its cases.
#[derive(Default)]
struct WordUses {
    /// The count of each spelling, inside a sentence and at its start.
    spellings: BTreeMap<String, [u32; 2]>,
    /// How many sentences it is the first word of, and how many of those are questions.
    opens: u32,
    asks: u32,
}

impl WordUses {
    fn count(&self) -> u32 {
        self.spellings.values().flatten().sum()
    }

    /// The spellings to list, with their counts. A capital at a sentence's start tells nothing,
    /// so it counts only for a word that is never seen elsewhere.
    fn listed(&self) -> impl Iterator<Item = (Reverse<u32>, &String)> {
        let inside: u32 = self.spellings.values().map(|counts| counts[0]).sum();
        let place = usize::from(inside == 0);
        let total = if inside > 0 { inside } else { self.count() };
        let spellings = self.spellings.iter();
        spellings
            .filter(move |(_, counts)| counts[place] * RAREST_CASE >= total)
            .map(move |(word, counts)| (Reverse(counts[place] + self.count() - total), word))
    }
}

impl Lexicon {
    pub fn learn<'a>(sentences: impl Iterator<Item = &'a str>) -> Self {
        let mut uses = HashMap::<String, WordUses>::new();
        let mut lengths = Vec::new();
        let mut capitalised = 0;
        let mut endings = BTreeMap::<String, usize>::new();
        for sentence in sentences {
            let sentence = normalize(sentence, Version::NEWEST);
            let pieces = pretokenize(&sentence, |_| true);
            lengths.push(sentence.chars().count());
            let stop = pieces.last().filter(|last| last.text.starts_with(STOPS));
            *endings
                .entry(stop.map(ToString::to_string).unwrap_or_default())
                .or_default() += 1;

            let words = pieces.iter().zip(initials(&pieces));
            let words = words.filter(|(piece, _)| piece.kind == PieceKind::Word);
            for (index, (word, is_initial)) in words.enumerate() {
                let uses = uses.entry(word.text.to_uppercase()).or_default();
                let counts = uses.spellings.entry(word.text.to_string()).or_default();
                counts[usize::from(is_initial)] += 1;
                if index == 0 {
                    capitalised += usize::from(word.text.starts_with(char::is_uppercase));
                    uses.opens += 1;
                    uses.asks += u32::from(sentence.ends_with('?'));
                }
            }
        }
        uses.retain(|_, uses| uses.count() >= MIN_COUNT);

        let mut words = Vec::from_iter(uses.values().flat_map(WordUses::listed));
        words.sort_unstable();
        let asking = uses
            .iter()
            .filter(|(_, uses)| uses.asks >= MIN_COUNT && 2 * uses.asks > uses.opens);
        let mut question_words = Vec::from_iter(asking.map(|(word, _)| word.clone()));
        question_words.sort_unstable();
        lengths.sort_unstable();
        let commonest_ending = endings.into_iter().max_by_key(|(_, count)| *count);
        Self {
            words: words
                .iter()
                .take(MAX_WORDS)
                .map(|(_, word)| word.to_string())
                .collect(),
            capitalises: 2 * capitalised > lengths.len(),
            stop: commonest_ending.unwrap_or_default().0,
            question_words,
            longest: lengths
                .get(lengths.len() * 999 / 1000)
                .copied()
                .unwrap_or(0),
        }
    }
}

#[test]
fn a_lexicon_knows_case_stops_and_questions() {
    let sentences = [
        "Die Straße ist da.",
        "Ist die Straße da?",
        "Ist sie da?",
        "Sie ist da, wo Sie sind und sie war.",
        "Einmal ist keinmal.",
    ];
    let language = crate::LexiconIndex::new(&Lexicon::learn(sentences.into_iter()));
    let usual = ["STRASSE", "DIE", "Sie", "einmal"].map(|word| language.usual(word));
    assert_eq!(usual, [Some("Straße"), Some("die"), Some("sie"), None]);
    assert!(language.has("Sie") && !language.has("Die") && language.capitalises);
    assert_eq!(
        ["ist", "sie"].map(|word| language.stop_after(word)),
        ["?", "."]
    );

    let tokenised = Lexicon::learn(["a dog .", "a cat .", "a cow"].into_iter());
    assert_eq!((tokenised.capitalises, &*tokenised.stop), (false, " ."));
    assert_eq!(Lexicon::learn(["Open", "Save as"].into_iter()).stop, "");
}
