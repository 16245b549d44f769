//! Data augmentation: extra pairs, made from a corpus's own, that teach what people type and
//! corpora lack. They have names that no model has seen, addresses and numbers, single words, and
//! long sentences. A recipe may ask for [`noise`] on top of those.

mod dictionary;
mod habits;
mod noise;

use std::collections::HashMap;
use std::ops::Range;

use fastrand::Rng;

use super::TextPair;
use text::{FIRST_STAND_IN, LexiconIndex, STOPS, capitalised};

/// For each thousand pairs of the corpus, the most extra pairs of each kind.
const NAMES: usize = 40;
const NUMBERS: usize = 12;
const ASIDES: usize = 6;
const JOINED: usize = 20;
const WORDS: usize = 40;
/// The longest side, in bytes, of a pair that is augmented. Short pairs teach as well, at less cost.
const LONGEST: usize = 120;
/// Any address will do, as the model sees only its placeholder.
const ADDRESS: &str = "example.org";

/// Text that a translation must copy. A model without placeholders reads it as it is written, so it
/// gets each kind that it will meet, and the stand-ins that it is given for what it cannot spell.
fn protected_text(has_placeholders: bool, pairs: &[&TextPair], rng: &mut Rng) -> String {
    if has_placeholders {
        return ADDRESS.into();
    }
    let [first, second] = [(); 2].map(|()| pseudo_word(pairs, rng));
    let domain = ["com", "org", "de", "net"][rng.usize(..4)];
    match rng.u8(..12) {
        0 => format!("www.{first}.{domain}"),
        1 => format!("https://{first}.{domain}/{second}"),
        2 => format!("{first}@{second}.{domain}"),
        3 => format!("{first}_{second}.txt"),
        4 => format!("${}", first.to_uppercase()),
        5 => format!("%({first})s"),
        6 | 7 => ["%s", "%s", "%d", "%1$s", "%2$s"][rng.usize(..5)].into(),
        _ => format!("X{}", rng.usize(FIRST_STAND_IN..FIRST_STAND_IN + 5)),
    }
}

/// What is drawn on to make pairs. The same corpus always gives the same ones, and the run's seed
/// only shuffles them.
pub struct Augmenter<'a> {
    corpus_size: usize,
    /// The corpus's short pairs, shuffled.
    short: Vec<&'a TextPair>,
    dictionary: Vec<[&'a str; 2]>,
    languages: [&'a LexiconIndex; 2],
    /// Whether the model reads a placeholder for protected text, and a stop after any text.
    has_placeholders: bool,
    rng: Rng,
}

impl<'a> Augmenter<'a> {
    pub fn new(
        pairs: &'a [TextPair],
        languages: [&'a LexiconIndex; 2],
        has_placeholders: bool,
    ) -> Self {
        let mut rng = Rng::with_seed(1);
        let mut short = Vec::from_iter(
            pairs
                .iter()
                .filter(|pair| pair.iter().all(|side| side.len() <= LONGEST)),
        );
        // A model that reads text as it stands must not learn that labels run into each other.
        short.retain(|pair| has_placeholders || pair.iter().all(|side| side.ends_with(STOPS)));
        rng.shuffle(&mut short);
        let usual_words = |pair: &&TextPair| {
            [0, 1].map(|side| {
                Vec::from_iter(
                    word_ranges(&pair[side])
                        .filter_map(|word| languages[side].usual(&pair[side][word])),
                )
            })
        };
        Self {
            corpus_size: pairs.len(),
            dictionary: dictionary::induce(short.iter().map(usual_words)),
            short,
            languages,
            has_placeholders,
            rng,
        }
    }

    /// The pairs that every model with placeholders learns from, in each of its directions.
    pub fn extra_pairs(&self) -> Vec<TextPair> {
        let Self {
            short, dictionary, ..
        } = self;
        let languages = self.languages;
        let rng = &mut Rng::with_seed(self.rng.get_seed());
        let share = |per_thousand: usize| self.corpus_size * per_thousand / 1000;
        if short.is_empty() {
            return Vec::new();
        }
        let translations =
            HashMap::from_iter(dictionary.iter().map(|&[source, target]| (source, target)));

        // A name takes the place of a word that both sides spell alike. A corpus with few of those uses
        // each pair several times, and then its nouns that the dictionary has.
        let rounds = || short.iter().cycle().take(4 * short.len());
        let mut extra = Vec::new();
        for translations in [&HashMap::new(), &translations] {
            let named = rounds().filter_map(|pair| self.with_new_name(pair, translations, rng));
            extra.extend(named.take(share(NAMES) - extra.len()));
        }
        let has_number = |pair: &&&TextPair| {
            pair.iter()
                .all(|side| side.contains(|c: char| c.is_ascii_digit()))
        };
        extra.extend(
            rounds()
                .filter(has_number)
                .take(share(NUMBERS))
                .map(|&pair| pair.clone()),
        );
        extra.extend(
            short
                .iter()
                .rev()
                .take(share(ASIDES))
                .map(|pair| self.with_aside(pair, rng)),
        );

        // Half are joined from extra pairs, which puts several placeholders in one sentence.
        let mut draw = || match rng.choice(&extra) {
            Some(pair) if rng.bool() => pair,
            _ => short[rng.usize(..short.len())],
        };
        let joined = Vec::from_iter(
            (0..share(JOINED)).map(|index| join([draw(), draw()], index % 2 == 0, languages)),
        );
        extra.extend(joined);

        // Single words, twice over. A lone letter is only what an apostrophe cut off, as in "it's".
        let entries = dictionary
            .iter()
            .filter(|entry| entry.iter().all(|word| word.chars().count() > 1));
        extra.extend(
            entries
                .clone()
                .chain(entries)
                .take(share(WORDS))
                .map(|entry| [0, 1].map(|side| self.single_word(entry[side], languages[side]))),
        );
        extra
    }

    /// The pair with a made-up name or an address in place of the names and nouns that are found on both sides.
    fn with_new_name(
        &self,
        pair: &TextPair,
        translations: &HashMap<&str, &str>,
        rng: &mut Rng,
    ) -> Option<TextPair> {
        let pairs = &self.short;
        let mut changed = pair.clone();
        for word in word_ranges(&pair[0])
            .map(|word| &pair[0][word])
            .filter(|word| word.len() > 2)
        {
            let is_noun = |language: &&LexiconIndex| {
                language
                    .usual(word)
                    .is_some_and(|usual| usual.starts_with(char::is_uppercase))
            };
            let only_place = |text: &String, word: &str| {
                let mut places = word_ranges(text)
                    .filter(|place| text[place.clone()].eq_ignore_ascii_case(word));
                places.next().filter(|_| places.next().is_none())
            };
            let translation = translations.get(word).unwrap_or(&word);
            if let [Some(source), Some(target)] = [
                only_place(&changed[0], word),
                only_place(&changed[1], translation),
            ] && self.languages.iter().any(is_noun)
            {
                let name = match rng.u8(..10) {
                    0..2 => protected_text(self.has_placeholders, pairs, rng),
                    2..4 => format!(
                        "{} {}",
                        capitalised(&pseudo_word(pairs, rng)),
                        capitalised(&pseudo_word(pairs, rng))
                    ),
                    4 => pseudo_word(pairs, rng),
                    _ => capitalised(&pseudo_word(pairs, rng)),
                };
                changed[0].replace_range(source, &name);
                changed[1].replace_range(target, &name);
            }
        }
        (changed != *pair).then_some(changed)
    }

    /// The pair with an address or a number where any language could have one.
    fn with_aside(&self, pair: &TextPair, rng: &mut Rng) -> TextPair {
        let aside = match rng.bool() {
            true => protected_text(self.has_placeholders, &self.short, rng),
            false if self.has_placeholders => "1".into(),
            false => rng.u32(1..1000).to_string(),
        };
        let place = rng.u8(..4);
        pair.each_ref().map(|text| {
            let (sentence, stop) = text.split_at(text.trim_end_matches(STOPS).len());
            match place {
                0 => format!("{aside}: {text}"),
                1 => format!("{sentence} ({aside}){stop}"),
                2 => format!("{sentence}: {aside}{stop}"),
                _ => format!("{sentence} {aside}{stop}"),
            }
        })
    }

    /// A word as the model is given it when someone types nothing else.
    fn single_word(&self, word: &str, language: &LexiconIndex) -> String {
        if !self.has_placeholders {
            return word.into();
        }
        let word = if language.capitalises {
            capitalised(word)
        } else {
            word.to_owned()
        };
        format!("{word}{}", language.stop_after(&word))
    }
}

/// The byte ranges of the runs of letters.
fn word_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    text::letter_runs(text).map(move |run| {
        let start = run.as_ptr() as usize - text.as_ptr() as usize;
        start..start + run.len()
    })
}

/// A pseudo-word: a few fragments of the corpus's words, joined.
fn pseudo_word(pairs: &[&TextPair], rng: &mut Rng) -> String {
    let mut name = String::new();
    for _ in 0..rng.u8(2..=4) {
        let text = &pairs[rng.usize(..pairs.len())][rng.usize(..2)];
        let letters = text.chars().filter(|c| c.is_lowercase());
        let skipped = rng.usize(..=letters.clone().count());
        name.extend(letters.cycle().skip(skipped).take(rng.usize(2..=3)));
    }
    if name.is_empty() {
        ADDRESS.into()
    } else {
        name
    }
}

/// Two pairs as one: as two sentences, or if they are statements perhaps as two clauses.
fn join(
    [first, second]: [&TextPair; 2],
    as_clauses: bool,
    languages: [&LexiconIndex; 2],
) -> TextPair {
    let as_clauses = as_clauses && first.iter().all(|side| side.ends_with('.'));
    [0, 1].map(|side| {
        let first = &first[side];
        let second = &second[side];
        if !as_clauses {
            return format!("{first} {second}");
        }
        let second = as_clause(second, languages[side]);
        format!("{}, {second}", first.trim_end_matches('.'))
    })
}

/// A sentence whose first word has the case that it would have inside another.
fn as_clause(sentence: &str, language: &LexiconIndex) -> String {
    let mut clause = sentence.to_owned();
    let word = word_ranges(sentence).next().unwrap_or_default();
    if let Some(usual) = language.usual(&sentence[word.clone()]) {
        clause.replace_range(word, usual);
    }
    clause
}

#[cfg(test)]
mod tests {
    use super::*;
    use text::Lexicon;

    #[test]
    fn each_kind_is_made_and_both_sides_get_the_same_name() {
        let sentences = [
            ["Da ist Tom.", "There is Tom."],
            ["Tom hat 3 Hunde.", "Tom has 3 dogs."],
            ["Hunde bellen.", "Dogs bark."],
            ["Wo ist Tom?", "Where is Tom?"],
        ];
        let pairs = Vec::from_iter(
            sentences
                .iter()
                .cycle()
                .take(1000)
                .map(|pair| pair.map(String::from)),
        );
        let languages = [0, 1]
            .map(|side| LexiconIndex::new(&Lexicon::learn(pairs.iter().map(|pair| &*pair[side]))));
        let augment = || Augmenter::new(&pairs, languages.each_ref(), true).extra_pairs();
        let extra = augment();
        assert_eq!(extra, augment());

        let asked = extra[..NAMES]
            .iter()
            .filter_map(|[german, english]| Some((german.strip_prefix("Wo ist ")?, english)));
        assert!(asked.clone().count() > 5);
        for (name, english) in asked {
            assert!(name != "Tom?" && *english == format!("Where is {name}"));
        }
        let has = |german: &str, english: &str| {
            extra
                .iter()
                .any(|pair| pair[0].starts_with(german) && pair[1].starts_with(english))
        };
        assert!(
            has("Hunde.", "Dogs.") && has("Hunde bellen, ", "Dogs bark, ") && has("1: ", "1: ")
        );
    }
}
