use unicode_normalization::UnicodeNormalization;

use super::*;

const GERMAN: [&str; 3] = [
    "Der Hund sieht die Straße.",
    "Wo ist der Hund, und wer sieht \"Tom\"?",
    "Tom ist da.",
];
const ENGLISH: [&str; 3] = [
    "The dog sees the road.",
    "Where is the dog, and who sees \"Tom\"?",
    "Tom is there.",
];

struct Setting {
    vocabulary: Vocabulary,
    preprocessor: Preprocessor,
    direction: Direction,
}

impl Setting {
    fn new(vocabulary: Vocabulary, is_plain: bool) -> Self {
        let lexicon = |(code, texts): (&str, [&str; 3])| {
            (code.into(), Lexicon::learn(texts.into_iter().chain(texts)))
        };
        let lexicons = [("de", GERMAN), ("en", ENGLISH)]
            .into_iter()
            .filter(|_| !is_plain)
            .map(lexicon);
        Self {
            preprocessor: Preprocessor::new(&vocabulary, &lexicons.collect()).unwrap(),
            vocabulary,
            direction: Direction::new("de", "en", START),
        }
    }

    fn subwords(is_plain: bool) -> Self {
        let texts = [GERMAN, ENGLISH, GERMAN, ENGLISH].concat();
        Self::new(
            Vocabulary::learn_subwords(texts.into_iter(), 500..=500, SPECIALS),
            is_plain,
        )
    }

    fn words() -> Self {
        Self::new(
            Vocabulary::learn_words(GERMAN.into_iter(), ENGLISH.into_iter(), 1, 99, SPECIALS),
            false,
        )
    }

    fn ids(&self, line: &str) -> Vec<Vec<u32>> {
        let segments = self.preprocessor.segments(line, &self.direction);
        segments.into_iter().map(|segment| segment.ids).collect()
    }

    /// The translation of one sentence, if the model writes `written`.
    fn restored(&self, line: &str, written: &str) -> String {
        let mut ids = self
            .preprocessor
            .tokenizer()
            .encode_normalized(written, Side::Target);
        assert_eq!(ids.pop(), Some(END));
        let segment = self.preprocessor.segments(line, &self.direction).remove(0);
        segment
            .decode_target(&ids, &self.vocabulary)
            .concat()
            .trim()
            .into()
    }
}

#[test]
fn untidy_forms_are_read_as_the_tidy_one() {
    let setting = Setting::subwords(false);
    for (tidy, forms) in [
        (
            GERMAN[0],
            [
                "DER HUND SIEHT DIE STRASSE",
                "der hund sieht die straße。",
                "• Der Hu\u{ad}nd sieht DIE Straße 😀",
            ],
        ),
        (
            GERMAN[1],
            [
                "wo ist der hund, und wer sieht „tom“",
                "WO IST DER HUND, UND WER SIEHT »TOM«?",
                "2. Wo ist der hund， und wer sieht “Tom”",
            ],
        ),
    ] {
        forms
            .iter()
            .for_each(|form| assert_eq!(setting.ids(form), setting.ids(tidy), "{form}"));
    }
}

#[test]
fn placeholders_are_filled_in_any_order_and_none_is_lost_or_made_up() {
    let setting = Setting::subwords(false);
    let line = "Der Hund 12 sieht Toto, 3,5 und a@example.org.";
    for (written, due) in [
        (
            " \u{5} sees \u{2}, \u{e} and \u{1}.",
            "a@example.org sees 3,5, Toto and 12.",
        ),
        (
            " the dog \u{1} \u{1} sees \u{3}.",
            "The dog 12 sees 3,5 a@example.org.",
        ),
    ] {
        assert_eq!(setting.restored(line, written), due);
    }
    assert_eq!(
        setting.restored("😀 TOTO SIEHT a@example.org", " \u{e} sees \u{5}."),
        "😀 TOTO SEES a@example.org"
    );
}

#[test]
fn models_without_placeholders_lose_nothing_either() {
    assert_eq!(
        Setting::words().restored("Toto sieht 12.", " \u{1} sees \u{1}."),
        "Toto sees 12."
    );
    assert_eq!(
        Setting::subwords(true).restored("Der 🐕 ist da.", " The dog is there."),
        "The dog is there 🐕."
    );
}

#[test]
fn training_marks_only_what_the_target_copies() {
    let setting = Setting::subwords(false);
    let shown = |ids: Vec<u32>| {
        let texts = setting.vocabulary.decode(&ids, Side::Source);
        let show = |(&id, text): (&u32, String)| match setting.vocabulary.byte(id) {
            Some(byte) if placeholders::is_placeholder(byte) => "¤".into(),
            _ => text,
        };
        String::from_iter(ids.iter().zip(texts).map(show))
    };
    let pair = [
        "Der Hund sieht Toto und Totos 7, 3 und 2.",
        "The dog sees Toto and 7, 3rd and two.",
    ];
    assert_eq!(
        setting
            .preprocessor
            .pair(pair, &setting.direction)
            .map(shown),
        [
            " der Hund sieht Toto¤ und Totos¤ ¤, 3 und 2.",
            " the dog sees ¤ and ¤, 3rd and two."
        ]
    );
}

#[test]
fn any_line_is_read_whole_in_segments_of_bounded_length() {
    let scraps = [
        "der", "Hund", "TOTO", " ", " ", ".", ",", "?", "7", "a@b.org", "😀", "„", "-", "猫", "ß",
        "。", "\u{301}",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let kept = |text: &str| {
        let mut kept = Vec::from_iter(
            text.to_uppercase()
                .nfd()
                .filter(|c| c.is_alphanumeric() || *c == '😀'),
        );
        kept.sort_unstable();
        kept
    };
    for setting in [
        Setting::subwords(false),
        Setting::subwords(true),
        Setting::words(),
    ] {
        for length in (0..300).map(|round| if round % 50 == 0 { 1_000 } else { round % 12 }) {
            let line = String::from_iter((0..length).map(|_| rng.choice(scraps).unwrap()));
            let read = setting
                .preprocessor
                .segments(&line, &setting.direction)
                .into_iter()
                .map(|segment| {
                    assert!(segment.ids.len() <= 200);
                    segment
                        .untranslated()
                        .unwrap_or_else(|| segment.decode_source(&setting.vocabulary).concat())
                });
            assert_eq!(kept(&String::from_iter(read)), kept(&line), "{line}");
        }
    }
}

#[test]
fn a_small_letter_is_not_read_as_another() {
    let words = ["Maße", "Masse", "Straße", "sik"].map(String::from).into();
    let language = Language::new(&Lexicon {
        words,
        ..Lexicon::default()
    });
    assert_eq!(
        ["masse", "maße", "strasse", "sık"].map(|word| language.usual_case(word)),
        [Some("Masse"), Some("Maße"), Some("Straße"), None]
    );
}
