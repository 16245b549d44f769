//! German and English sentences from a small grammar, for when there is no corpus and for tests.
//! It has what makes the pair hard in miniature: gender, case, and a verb that moves.

use std::collections::HashSet;

use anyhow::Result;
use fastrand::Rng;

use super::{DEMO, Named, NamedSplit, Split, Store, in_order};
use crate::corpus::{CorpusFiles, TextPair};

pub const CORPUS: Named = Named {
    name: DEMO,
    credit: "Bleuprint's generated demo corpus",
    terms: "MIT OR Apache-2.0",
    open,
};

const HELD_OUT: usize = 200;
const TRAINING: usize = 12_000;

#[derive(Clone, Copy)]
enum Gender {
    Masculine,
    Feminine,
    Neuter,
}
use Gender::{Feminine, Masculine, Neuter};

#[derive(Clone, Copy)]
enum Case {
    Nominative,
    Accusative,
    Dative,
}

type Noun = (Gender, &'static str, &'static str);

const BEINGS: [Noun; 12] = [
    (Masculine, "Hund", "dog"),
    (Masculine, "Mann", "man"),
    (Masculine, "Vogel", "bird"),
    (Masculine, "Lehrer", "teacher"),
    (Feminine, "Katze", "cat"),
    (Feminine, "Frau", "woman"),
    (Feminine, "Maus", "mouse"),
    (Feminine, "Ärztin", "doctor"),
    (Neuter, "Kind", "child"),
    (Neuter, "Mädchen", "girl"),
    (Neuter, "Pferd", "horse"),
    (Neuter, "Schaf", "sheep"),
];
const PLACES: [Noun; 5] = [
    (Masculine, "Garten", "garden"),
    (Masculine, "Baum", "tree"),
    (Feminine, "Schule", "school"),
    (Feminine, "Brücke", "bridge"),
    (Neuter, "Haus", "house"),
];
const ADJECTIVES: [(&str, &str); 6] = [
    ("klein", "small"),
    ("groß", "big"),
    ("alt", "old"),
    ("jung", "young"),
    ("schön", "beautiful"),
    ("weiß", "white"),
];
/// The third person and the infinitive, in German and in English.
const VERBS: [[&str; 4]; 6] = [
    ["sieht", "sehen", "sees", "see"],
    ["hört", "hören", "hears", "hear"],
    ["findet", "finden", "finds", "find"],
    ["ruft", "rufen", "calls", "call"],
    ["besucht", "besuchen", "visits", "visit"],
    ["malt", "malen", "paints", "paint"],
];
const MODALS: [(&str, &str); 3] = [("kann", "can"), ("muss", "must"), ("will", "wants to")];
const TIMES: [(&str, &str); 3] = [
    ("heute", "today"),
    ("jetzt", "now"),
    ("manchmal", "sometimes"),
];
const PREPOSITIONS: [(&str, &str); 3] = [
    ("hinter", "behind"),
    ("neben", "next to"),
    ("vor", "in front of"),
];

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}

fn noun_phrase(rng: &mut Rng, nouns: &[Noun], case: Case) -> TextPair {
    let (gender, german, english) = pick(rng, nouns);
    let is_definite = rng.bool();
    // Each article, with the ending of an adjective after it: definite, then indefinite.
    let [definite, indefinite] = match (case, gender) {
        (Case::Nominative, Masculine) => [("der", "e"), ("ein", "er")],
        (Case::Accusative, Masculine) => [("den", "en"), ("einen", "en")],
        (Case::Nominative | Case::Accusative, Feminine) => [("die", "e"), ("eine", "e")],
        (Case::Nominative | Case::Accusative, Neuter) => [("das", "e"), ("ein", "es")],
        (Case::Dative, Feminine) => [("der", "en"), ("einer", "en")],
        (Case::Dative, Masculine | Neuter) => [("dem", "en"), ("einem", "en")],
    };
    let (article, ending) = if is_definite { definite } else { indefinite };
    let [german, english] = if rng.u8(..3) == 0 {
        let adjective = pick(rng, &ADJECTIVES);
        [
            format!("{}{ending} {german}", adjective.0),
            format!("{} {english}", adjective.1),
        ]
    } else {
        [german.into(), english.into()]
    };
    let english_article = match is_definite {
        true => "the",
        false if english.starts_with(['a', 'e', 'i', 'o', 'u']) => "an",
        false => "a",
    };
    [
        format!("{article} {german}"),
        format!("{english_article} {english}"),
    ]
}

fn sentence(rng: &mut Rng) -> TextPair {
    let [subjekt, subject] = noun_phrase(rng, &BEINGS, Case::Nominative);
    let [mut objekt, mut object] = noun_phrase(rng, &BEINGS, Case::Accusative);
    if rng.u8(..3) == 0 {
        let (vor, before) = pick(rng, &PREPOSITIONS);
        let [ort, place] = noun_phrase(rng, &PLACES, Case::Dative);
        objekt = format!("{objekt} {vor} {ort}");
        object = format!("{object} {before} {place}");
    }
    let [sieht, sehen, sees, see] = pick(rng, &VERBS);
    let (kann, can) = pick(rng, &MODALS);
    let (heute, today) = pick(rng, &TIMES);
    let pair = match rng.u8(..5) {
        0 => [
            format!("{subjekt} {kann} {objekt} {sehen}."),
            format!("{subject} {can} {see} {object}."),
        ],
        1 => [
            format!("{heute} {sieht} {subjekt} {objekt}."),
            format!("{today} {subject} {sees} {object}."),
        ],
        2 => [
            format!("{sieht} {subjekt} {objekt}?"),
            format!("does {subject} {see} {object}?"),
        ],
        _ => [
            format!("{subjekt} {sieht} {objekt}."),
            format!("{subject} {sees} {object}."),
        ],
    };
    pair.map(|text| text[..1].to_uppercase() + &text[1..])
}

fn open(split: Split, languages: [&str; 2], _: &Store) -> Result<Option<NamedSplit>> {
    let (name, skipped, count) = match split {
        Split::Test => ("demo test", 0, HELD_OUT),
        Split::Valid => ("demo validation", HELD_OUT, HELD_OUT),
        Split::Train => ("demo training", 2 * HELD_OUT, TRAINING),
    };
    // The splits are stretches of one stream that never repeats a sentence, so they are disjoint.
    let mut rng = Rng::with_seed(2016);
    let mut seen = HashSet::new();
    let stream =
        std::iter::repeat_with(|| sentence(&mut rng)).filter(|pair| seen.insert(pair[0].clone()));
    let pairs = stream
        .skip(skipped)
        .take(count)
        .map(|[german, english]| in_order(DEMO, [english, german], languages));
    let inputs = vec![CorpusFiles::in_memory(name, pairs.collect::<Result<_>>()?)];
    Ok(Some(NamedSplit::new(name, inputs)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sentence_is_in_two_splits() {
        let part = |split| {
            open(split, ["de", "en"], &Store::from_environment())
                .unwrap()
                .unwrap()
        };
        let splits = [Split::Train, Split::Valid, Split::Test]
            .map(|split| part(split).inputs[0].pairs().unwrap());
        let sentences: HashSet<&String> = splits.iter().flatten().flatten().collect();
        assert_eq!(sentences.len(), 2 * (TRAINING + 2 * HELD_OUT));
    }
}
