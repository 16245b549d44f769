//! Noise: pairs whose source is written as people type, and as corpora seldom are. Most kinds
//! leave the target tidy, so they serve one direction only.

use std::collections::HashMap;
use std::ops::Range;

use fastrand::Rng;

use super::habits::Habits;
use super::{Augmenter, as_clause, protected_text, pseudo_word, word_ranges};
use crate::TextPair;
use text::{Direction, LexiconIndex, STOPS, capitalised};

/// Makes a noisy pair from a source and its target, if it applies to them.
type AddNoise<'a> = fn(&mut Noise<'a>, [&str; 2]) -> Option<TextPair>;

/// How many times a kind may go through the corpus to fill its share.
const ROUNDS: usize = 3;

/// All is in the order of one direction: the source's, then the target's.
struct Noise<'a> {
    pairs: &'a [&'a TextPair],
    /// The side of `pairs` that is the source.
    side: usize,
    translations: HashMap<&'a str, &'a str>,
    languages: [&'a LexiconIndex; 2],
    habits: [&'static Habits; 2],
    has_placeholders: bool,
    rng: Rng,
}

impl Augmenter<'_> {
    /// Up to `count` pairs for the `direction` whose source is this `side` of the corpus.
    pub fn noisy_pairs(&self, count: usize, side: usize, direction: &Direction) -> Vec<TextPair> {
        if count == 0 || self.short.is_empty() {
            return Vec::new();
        }
        let mut noise = Noise::new(self, side, direction);
        let kinds = Noise::kinds();
        let shares: usize = kinds.iter().map(|(share, _)| share).sum();
        let mut made = Vec::new();
        for (share, kind) in kinds {
            let first = noise.rng.usize(..self.short.len());
            let pairs = self.short.iter().cycle().skip(first);
            let pairs = pairs
                .take(ROUNDS * self.short.len())
                .map(|pair| oriented(pair, side));
            let changed =
                pairs.filter_map(|pair| kind(&mut noise, pair).filter(|new| *new != pair));
            made.extend(changed.take(count * share / shares));
        }
        made
    }
}

fn oriented(pair: &TextPair, side: usize) -> [&str; 2] {
    [&pair[side], &pair[1 - side]]
}

/// `text` with `new` in place of what is at `place`.
fn replaced(text: &str, place: &Range<usize>, new: &str) -> String {
    [&text[..place.start], new, &text[place.end..]].concat()
}

/// Where `text` has `phrase` as whole words, if it has it just once.
fn only_place(text: &str, phrase: &str) -> Option<Range<usize>> {
    let is_joiner = |c: char| c.is_alphanumeric() || "-'’".contains(c);
    let places = text
        .match_indices(phrase)
        .map(|(at, _)| at..at + phrase.len());
    let mut places = places.filter(|place| {
        !text[..place.start].ends_with(is_joiner) && !text[place.end..].starts_with(is_joiner)
    });
    places.next().filter(|_| places.next().is_none())
}

impl<'a> Noise<'a> {
    fn new(augmenter: &'a Augmenter, side: usize, direction: &Direction) -> Self {
        let entries = augmenter.dictionary.iter();
        Self {
            pairs: &augmenter.short,
            side,
            translations: entries.map(|it| (it[side], it[1 - side])).collect(),
            languages: [side, 1 - side].map(|side| augmenter.languages[side]),
            habits: [&direction.from, &direction.to].map(|code| Habits::of(code)),
            has_placeholders: augmenter.has_placeholders,
            rng: Rng::with_seed(side as u64),
        }
    }

    /// Each kind, after its share of the pairs.
    fn kinds() -> [(usize, AddNoise<'a>); 13] {
        [
            (10, Self::enclosed_word),
            (12, Self::term),
            (12, Self::titled_name),
            (6, Self::ordinal),
            (8, Self::abbreviation),
            (8, Self::joined),
            (6, Self::title_case),
            (4, Self::lower_case),
            (6, Self::careless_commas),
            (10, Self::digraphs),
            (5, Self::broken_word),
            (10, Self::typing_error),
            (3, Self::already_translated),
        ]
    }

    /// The places of one word and its translation, among those that are `wanted`.
    fn aligned_word(
        &mut self,
        [source, target]: [&str; 2],
        wanted: impl Fn([&str; 2]) -> bool,
    ) -> Option<[Range<usize>; 2]> {
        let aligned = word_ranges(source).filter_map(|place| {
            let word = &source[place];
            let translation = *self.translations.get(word)?;
            // The shortest words are mostly grammar.
            let is_wanted = word.len().min(translation.len()) > 2 && wanted([word, translation]);
            let places = [only_place(source, word)?, only_place(target, translation)?];
            is_wanted.then_some(places)
        });
        self.rng.choice(Vec::from_iter(aligned))
    }

    /// One of the source's words of at least this many letters.
    fn long_word(&mut self, source: &str, letters: usize) -> Option<(Range<usize>, Vec<char>)> {
        let words = word_ranges(source).map(|it| (it.clone(), Vec::from_iter(source[it].chars())));
        let long = words.filter(|(_, word)| word.len() >= letters);
        self.rng.choice(Vec::from_iter(long))
    }

    /// A word and its translation in quotation marks or brackets.
    fn enclosed_word(&mut self, pair: [&str; 2]) -> Option<TextPair> {
        let places = self.aligned_word(pair, |[word, _]| word.len() > 3)?;
        let [open, close] = self.rng.choice([['"', '"'], ['"', '"'], ['(', ')']])?;
        Some([0, 1].map(|side| {
            let word = &pair[side][places[side].clone()];
            replaced(pair[side], &places[side], &format!("{open}{word}{close}"))
        }))
    }

    /// A placeholder where a noun, a name or a number was, as a glossary's term or a `%s` is.
    fn term(&mut self, pair: [&str; 2]) -> Option<TextPair> {
        let is_noun = |words: [&str; 2]| words.iter().any(|it| it.starts_with(char::is_uppercase));
        let mut numbers = pair[0].split(' ').filter(|it| it.parse::<u32>().is_ok());
        let number =
            numbers.find_map(|it| Some([only_place(pair[0], it)?, only_place(pair[1], it)?]));
        let places = number.or_else(|| self.aligned_word(pair, is_noun))?;
        let term = protected_text(self.has_placeholders, self.pairs, &mut self.rng);
        Some([0, 1].map(|side| replaced(pair[side], &places[side], &term)))
    }

    /// A title or an initial, and a surname, where a name was. The surname may be a common word.
    fn titled_name(&mut self, pair: [&str; 2]) -> Option<TextPair> {
        let is_name = |[word, translation]: [&str; 2]| {
            word == translation && word.starts_with(char::is_uppercase)
        };
        let places = self.aligned_word(pair, is_name)?;
        // A place's name seldom starts a sentence, and a title there needs no other case.
        if places[1].start > 0 && (places[0].start > 0 || self.rng.bool()) {
            return None;
        }
        let pairs = self.pairs;
        let side = self.side;
        let other = &self.rng.choice(pairs)?[side];
        let surname = capitalised(&match self.long_word(other, 5) {
            Some((place, _)) if self.rng.bool() => other[place].to_owned(),
            _ => pseudo_word(pairs, &mut self.rng),
        });
        let name = &pair[0][places[0].clone()];
        let titles = self.habits[0].titles.zip(self.habits[1].titles);
        let before = match (self.rng.usize(..8), titles) {
            (kind @ 0..5, Some((source, target))) => {
                let kind = kind % source.len();
                [*self.rng.choice(source[kind])?, target[kind][0]].map(str::to_owned)
            }
            (5, _) => {
                let initial = self.rng.uppercase();
                [0, 1].map(|_| format!("{name} {initial}."))
            }
            _ => [name; 2].map(str::to_owned),
        };
        Some([0, 1].map(|side| {
            let name = format!("{} {surname}", before[side]);
            replaced(pair[side], &places[side], &name)
        }))
    }

    /// An ordinal in digits on both sides, where it was a word.
    fn ordinal(&mut self, pair: [&str; 2]) -> Option<TextPair> {
        let [source, target] = [0, 1].map(|side| {
            word_ranges(pair[side]).find_map(|place| {
                let number = self.habits[side].ordinal_number(&pair[side][place.clone()])?;
                // An ordinal that ends a sentence would get two stops.
                pair[side][place.end..]
                    .starts_with(' ')
                    .then_some((number, place))
            })
        });
        let ((number, source), (translated, target)) = source.zip(target)?;
        let places = (number == translated).then_some([source, target])?;
        // "First" is mostly not a count.
        let number = if number > 1 {
            self.rng.usize(1..=40)
        } else {
            1
        };
        if number == 1 && self.rng.u8(..4) > 0 {
            return None;
        }
        Some([0, 1].map(|side| {
            replaced(
                pair[side],
                &places[side],
                &(self.habits[side].ordinal)(number),
            )
        }))
    }

    fn abbreviation(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        // Drawing first keeps a common phrase from taking the whole share.
        let [phrase, short] = self.rng.choice(self.habits[0].abbreviations)?;
        let place = only_place(source, phrase)?;
        let is_before_stop = source[place.end..].starts_with('.');
        let short = short
            .strip_suffix('.')
            .filter(|_| is_before_stop)
            .unwrap_or(short);
        Some([replaced(source, &place, short), target.into()])
    }

    /// Two sentences with a dash or an ellipsis between them, or without a stop or a space.
    fn joined(&mut self, first: [&str; 2]) -> Option<TextPair> {
        let second = oriented(self.rng.choice(self.pairs)?, self.side);
        let [source, target] = [first[0].strip_suffix('.')?, first[1].strip_suffix('.')?];
        let clauses = [0, 1].map(|side| as_clause(second[side], self.languages[side]));
        let sentences = format!("{target}. {}", second[1]);
        Some(
            match self
                .rng
                .choice([" - ", " – ", "... ", "… ", " … ", ".", " "])?
            {
                mark @ ("." | " ") => [format!("{source}{mark}{}", clauses[0]), sentences],
                mark => [
                    format!("{source}{mark}{}", clauses[0]),
                    format!("{target}{mark}{}", clauses[1]),
                ],
            },
        )
    }

    /// A Headline's Capitals. Text that is all in capitals is truecased before a model reads it.
    fn title_case(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        let words = Vec::from_iter(source.split(' ').map(capitalised));
        Some([words.join(" "), target.into()])
    }

    /// No capitals, and no marks but the last.
    fn lower_case(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        let (sentence, stop) = source.split_at(source.trim_end_matches(STOPS).len());
        let bare = sentence
            .to_lowercase()
            .replace(", ", " ")
            .replace(['\'', '’'], "");
        Some([bare + stop, target.into()])
    }

    fn careless_commas(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        let typed = self.rng.choice([",", " ", " ", " , "])?;
        Some([source.replace(", ", typed), target.into()])
    }

    /// "ae" for "ä".
    fn digraphs(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        let digraphs = self.habits[0].digraphs.iter();
        let typed = digraphs.fold(source.to_owned(), |text, &(letter, typed)| {
            text.replace(letter, typed)
        });
        Some([typed, target.into()])
    }

    /// A word that a line's end has broken, as in text from a PDF.
    fn broken_word(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        let (place, mut word) = self.long_word(source, 7)?;
        let at = self.rng.usize(3..word.len() - 2);
        word.splice(at..at, self.rng.choice(["- ", "- ", "-"])?.chars());
        Some([
            replaced(source, &place, &String::from_iter(word)),
            target.into(),
        ])
    }

    /// A letter that is left out, doubled, or swapped with the one before it.
    fn typing_error(&mut self, [source, target]: [&str; 2]) -> Option<TextPair> {
        let (place, mut word) = self.long_word(source, 5)?;
        let at = self.rng.usize(2..word.len());
        match self.rng.u8(..3) {
            0 => drop(word.remove(at)),
            1 => word.insert(at, word[at]),
            _ => word.swap(at - 1, at),
        }
        Some([
            replaced(source, &place, &String::from_iter(word)),
            target.into(),
        ])
    }

    /// Text that is in the target language already stays as it is.
    fn already_translated(&mut self, [_, target]: [&str; 2]) -> Option<TextPair> {
        Some([target; 2].map(str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use text::Lexicon;

    const SENTENCES: [[&str; 2]; 6] = [
        ["Tom wartet etwa 3 Minuten.", "Tom waits about 3 minutes."],
        [
            "Das ist sein drittes Fahrrad.",
            "That is his third bicycle.",
        ],
        ["Wo ist Tom, Jürgen?", "Where is Tom, Jürgen?"],
        ["Ein Fahrrad kostet viel.", "A bicycle costs a lot."],
        ["Er läuft, sie wartet.", "He runs, she waits."],
        ["Tom schläft.", "Tom sleeps."],
    ];

    fn noisy(count: usize, side: usize, [from, to]: [&str; 2]) -> Vec<TextPair> {
        let pairs = SENTENCES.iter().cycle().take(1200);
        let pairs = Vec::from_iter(pairs.map(|pair| pair.map(String::from)));
        let languages = [0, 1]
            .map(|side| LexiconIndex::new(&Lexicon::learn(pairs.iter().map(|pair| &*pair[side]))));
        let direction = Direction::new(from, to, 0);
        Augmenter::new(&pairs, languages.each_ref(), true).noisy_pairs(count, side, &direction)
    }

    #[test]
    fn each_kind_is_made() {
        let pairs = noisy(3000, 0, ["de", "en"]);
        assert_eq!(pairs, noisy(3000, 0, ["de", "en"]));
        for [source, target] in [
            ["Ein \"Fahrrad\" kostet", "A \"bicycle\" costs"],
            ["Ein example.org kostet", "A example.org costs"],
            ["etwa example.org Minuten", "about example.org minutes"],
            ["Frau ", "Ms. "],
            ["sein 22. Fahrrad", "his 22nd bicycle"],
            ["wartet ca. 3", "waits about 3"],
            ["etwa 3 Min.", "about 3 minutes."],
            ["Tom schläft - ", "Tom sleeps - "],
            ["Ein Fahrrad Kostet Viel.", "A bicycle costs a lot."],
            ["wo ist tom jürgen?", "Where is Tom, Jürgen?"],
            ["läuft,sie", "runs, she"],
            ["Tom schlaeft.", "Tom sleeps."],
            ["Fahr- rad", "bicycle"],
            ["kotset", "costs"],
            ["Tom sleeps.", "Tom sleeps."],
        ] {
            let is_made = |pair: &TextPair| pair[0].contains(source) && pair[1].contains(target);
            assert!(pairs.iter().any(is_made), "{source}");
        }
        assert!(
            !pairs
                .iter()
                .any(|pair| pair[0].contains("Min..") || pair[1].contains("Juergen"))
        );
    }

    #[test]
    fn the_reverse_direction_and_an_unlisted_language_get_theirs() {
        let reverse = noisy(3000, 1, ["en", "de"]);
        let is_titled = |pair: &TextPair| pair[0].starts_with("Mr") && pair[1].starts_with("Herr ");
        assert!(reverse.iter().any(is_titled));
        assert!(!reverse.iter().any(|pair| pair[1].starts_with("Herrn")));

        let unlisted = noisy(1000, 0, ["xx", "yy"]);
        assert!((600..1000).contains(&unlisted.len()), "{}", unlisted.len());
        assert!(noisy(0, 0, ["de", "en"]).is_empty());
    }
}
