//! What noise needs to know of a language. One that is not listed gets the kinds that need nothing.

use text::language::LanguageTag;

pub struct Habits {
    /// Phrases, each with a way to shorten it. One that has several is listed for each.
    pub abbreviations: &'static [[&'static str; 2]],
    /// Letters, each with what people type for it on a keyboard that lacks it.
    pub digraphs: &'static [(char, &'static str)],
    /// First to twelfth, without `ordinal_endings`.
    pub ordinals: &'static [&'static str],
    pub ordinal_endings: &'static [&'static str],
    /// An ordinal in digits.
    pub ordinal: fn(usize) -> String,
    /// A man's, a woman's, a doctor's and a professor's. The first form of each is the one for a
    /// sentence's subject.
    pub titles: Option<[&'static [&'static str]; 4]>,
}

const UNLISTED: Habits = Habits {
    abbreviations: &[],
    digraphs: &[],
    ordinals: &[],
    ordinal_endings: &[],
    ordinal: |number| format!("{number}."),
    titles: None,
};

const ENGLISH: Habits = Habits {
    abbreviations: &[
        ["and so on", "etc"],
        ["approximately", "approx."],
        ["as soon as possible", "ASAP"],
        ["by the way", "btw"],
        ["for example", "e.g."],
        ["for instance", "e.g."],
        ["including", "incl."],
        ["minutes", "min"],
        ["please", "pls"],
        ["such as", "e.g."],
        ["thanks", "thx"],
    ],
    ordinals: &[
        "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
        "tenth", "eleventh", "twelfth",
    ],
    ordinal_endings: &[""],
    ordinal: |number| {
        let ending = match (number % 100, number % 10) {
            (11..=13, _) => "th",
            (_, 1) => "st",
            (_, 2) => "nd",
            (_, 3) => "rd",
            _ => "th",
        };
        format!("{number}{ending}")
    },
    titles: Some([
        &["Mr.", "Mr"],
        &["Ms.", "Mrs.", "Ms", "Mrs"],
        &["Dr.", "Dr"],
        &["Prof."],
    ]),
    ..UNLISTED
};

const GERMAN: Habits = Habits {
    abbreviations: &[
        ["beispielsweise", "bspw."],
        ["beispielsweise", "z.B."],
        ["beziehungsweise", "bzw."],
        ["bezüglich", "bzgl."],
        ["das heißt", "d.h."],
        ["einschließlich", "inkl."],
        ["etwa", "ca."],
        ["gegebenenfalls", "ggf."],
        ["in der Regel", "i.d.R."],
        ["insbesondere", "insb."],
        ["mindestens", "mind."],
        ["Minuten", "Min."],
        ["möglicherweise", "evtl."],
        ["oder", "bzw."],
        ["Stunden", "Std."],
        ["und so weiter", "usw"],
        ["ungefähr", "ca."],
        ["unter anderem", "u.a."],
        ["vielleicht", "evtl."],
        ["zum Beispiel", "z. B."],
        ["zum Beispiel", "z.B."],
    ],
    digraphs: &[
        ('ä', "ae"),
        ('ö', "oe"),
        ('ü', "ue"),
        ('Ä', "Ae"),
        ('Ö', "Oe"),
        ('Ü', "Ue"),
        ('ß', "ss"),
    ],
    ordinals: &[
        "erst", "zweit", "dritt", "viert", "fünft", "sechst", "siebt", "acht", "neunt", "zehnt",
        "elft", "zwölft",
    ],
    ordinal_endings: &["e", "em", "en", "er", "es"],
    titles: Some([&["Herr", "Herrn"], &["Frau"], &["Dr."], &["Prof."]]),
    ..UNLISTED
};

impl Habits {
    pub fn of(code: &str) -> &'static Self {
        match LanguageTag::new(code).code() {
            "de" => &GERMAN,
            "en" => &ENGLISH,
            _ => &UNLISTED,
        }
    }

    /// The number that `word` is the ordinal of.
    pub fn ordinal_number(&self, word: &str) -> Option<usize> {
        let is_stem = |stem: &&str| {
            let ending = word.strip_prefix(stem);
            ending.is_some_and(|ending| self.ordinal_endings.contains(&ending))
        };
        Some(1 + self.ordinals.iter().position(is_stem)?)
    }
}

#[test]
fn ordinals_are_read_and_written() {
    assert_eq!(
        ["dritten", "acht", "zwölfte", "erstens"].map(|word| GERMAN.ordinal_number(word)),
        [Some(3), None, Some(12), None]
    );
    assert_eq!(
        [1, 2, 3, 4, 11, 13, 22, 111].map(ENGLISH.ordinal),
        ["1st", "2nd", "3rd", "4th", "11th", "13th", "22nd", "111th"]
    );
}
