use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::markup::MarkedLine;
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
            .map(lexicon)
            .collect();
        let settings = Preprocessing::new(Version::NEWEST, &vocabulary, &lexicons);
        Self {
            preprocessor: Preprocessor::new(
                &vocabulary,
                crate::Tokenizer::new(&vocabulary).unwrap(),
                crate::LexiconIndex::of_each(&lexicons),
                settings,
            ),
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

    fn plan(&self, paragraph: &MarkedText) -> Plan {
        let request = PlanOptions {
            direction: &self.direction,
            glossary: None,
            other_words: &HashSet::new(),
            memory: None,
        };
        self.preprocessor.plan(paragraph, request, &HashSet::new())
    }

    fn ids(&self, line: &str) -> Vec<Vec<u32>> {
        let plan = self.plan(&MarkedText::plain(line));
        Vec::from_iter(plan.segments().iter().map(|segment| segment.ids.clone()))
    }

    /// The translation of one sentence without its layout, if the model writes these words. Each
    /// attends to the source token with the text after its `←`.
    fn restored(&self, line: &str, written: &str) -> String {
        let line = MarkedLine::lift(line);
        let plan = self.plan(&line.paragraph);
        let segment = plan.segments()[0];
        let mut ids = Vec::new();
        let mut rows = Vec::new();
        for word in written.split('|') {
            let (word, source) = word.split_once('←').unwrap_or((word, "nothing"));
            let tokens = self
                .preprocessor
                .tokenizer()
                .tokenize(word, PairSide::Target);
            let is_source = |token: &MarkedText| f32::from(token.text.trim() == source);
            let row = Vec::from_iter(segment.source_tokens.iter().map(is_source));
            ids.extend(tokens.iter().map(|token| token.id));
            rows.resize(ids.len(), row);
        }
        let written = ModelOutput {
            ids,
            attention: rows.iter().map(Vec::as_slice).collect(),
        };
        let asides = Vec::from_iter(segment.asides().map(|_| MarkedText::plain("(aside)")));
        line.render(&segment.restore(&written, &asides, &self.vocabulary).marked)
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
            "a@example.org sees 3.5, Toto and 12.",
        ),
        (
            " the dog \u{1} \u{1} sees \u{3}| and←und|.",
            "The dog 12 sees 3.5 and a@example.org.",
        ),
    ] {
        assert_eq!(setting.restored(line, written), due);
    }
    assert_eq!(
        setting.restored("😀 TOTO SIEHT a@example.org", " \u{e} sees \u{5}."),
        "TOTO SEES a@example.org"
    );
}

#[test]
fn a_placeholder_that_several_words_share_goes_to_the_one_attended_to() {
    let setting = Setting::subwords(false);
    // The seventh unfamiliar word has the first one's placeholder, and the fifth number too.
    let names = "Der Hund sieht Totg, Tito, Tato, Tuto, Teto, Tota und Totw.";
    let numbers = "Der Hund sieht 11, 22, 33, 44 und 55.";
    for (line, written, due) in [
        (names, " the dog sees| \u{e}←w|.", "The dog sees Totw."),
        (names, " the dog sees| \u{e}←g|.", "The dog sees Totg."),
        (names, " \u{e}←w| sees| \u{e}←w|.", "Totg sees Totw."),
    ] {
        assert_eq!(setting.restored(line, written), due);
    }
    let restored = setting.restored(numbers, " \u{1}←55| sees| \u{2} \u{3} \u{4}.");
    assert!(
        restored.contains("55 sees") && restored.contains("11"),
        "{restored}"
    );
}

#[test]
fn models_without_placeholders_lose_nothing_either() {
    assert_eq!(
        Setting::words().restored("Toto sieht 12.", " \u{1} sees \u{1}."),
        "Toto sees 12."
    );
    assert_eq!(
        Setting::subwords(true).restored("Der 🐕 ist da.", " The←Der| is←ist| there←da|."),
        "The 🐕 is there."
    );
    assert_eq!(
        Setting::subwords(false).restored(
            "Der Hund ist da-A4.",
            " the←der| dog←Hund| is←ist| there←da|."
        ),
        "The dog is there A4."
    );
}

#[test]
fn training_marks_only_what_the_target_copies() {
    let setting = Setting::subwords(false);
    let shown = |ids: Vec<u32>| {
        let texts = setting.vocabulary.decode(&ids, PairSide::Source);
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
    let encoded = setting
        .preprocessor
        .encode_pair(pair[0], pair[1], &setting.direction);
    assert_eq!(
        [encoded.source, encoded.target].map(shown),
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
            let mut read = String::new();
            let mut end = 0;
            for segment in setting.plan(&MarkedText::plain(&line)).segments() {
                assert!(segment.ids.len() <= 200);
                read += &line[end..segment.range.start];
                read.extend(segment.source_tokens.iter().map(|token| &*token.text));
                end = segment.range.end;
            }
            read += &line[end..];
            assert_eq!(kept(&read), kept(&line), "{line}");
        }
    }
}

#[test]
fn marks_and_asides_follow_their_words() {
    let setting = Setting::subwords(false);
    let written = " the←die| road←Straße| sees←sieht| the←der| dog←Hund|.←.";
    for (line, due) in [
        (
            "Der <b>Hund</b> sieht die Straße.",
            "The road sees the <b>dog</b>.",
        ),
        (
            "<i>Der <b>Hund</b></i> sieht *die Straße*.",
            "*The road* sees <i>the <b>dog</b></i>.",
        ),
        (
            "Der Hund sieht die Straße (da).",
            "The road sees the dog (aside).",
        ),
        (
            "Der Hund (da) sieht die Straße<!-- a -->.",
            "The road<!-- a --> sees the dog (aside).",
        ),
        // A pair that goes on into the next sentence must reach the end of this one.
        (
            "Der Hund <b>sieht die Straße. Tom</b> ist da.",
            "<b>The road sees the dog.",
        ),
    ] {
        assert_eq!(setting.restored(line, written), due);
    }
}

#[test]
fn a_number_that_the_model_altered_or_glued_is_mended() {
    let plain = Setting::subwords(true);
    assert_eq!(
        plain.restored("Der Hund sieht 1.250,5 kg.", " The dog sees 1250."),
        "The dog sees 1,250.5 kg."
    );
    for (line, written, due) in [
        (
            "Der Hund sieht $5 da.",
            " The dog sees 5 dollars there.",
            "The dog sees $5 there.",
        ),
        (
            "Der Hund sieht $5bn da.",
            " The dog sees 5 billion dollars there.",
            "The dog sees $5bn there.",
        ),
        (
            "Der Hund sieht $5 Millionen.",
            " The dog sees 5 million dollars.",
            "The dog sees $5 million.",
        ),
        (
            "Der Hund sieht $5 da.",
            " The dog sees 6 there.",
            "The dog sees $5 there.",
        ),
    ] {
        assert_eq!(plain.restored(line, written), due);
    }
    let trained = Setting::subwords(false);
    assert_eq!(
        trained.restored("Der Hund sieht 3 und 5.", " the dog sees -\u{1},\u{2}."),
        "The dog sees - 3, 5."
    );
    assert_eq!(
        trained.restored("Der Hund sieht --all.", " the dog sees\u{5}s."),
        "The dog sees --all s."
    );
}

#[test]
fn the_unknown_token_is_shown() {
    assert_eq!(
        Setting::words().restored("Der Hund ist da.", " The \u{1a} is there."),
        "The <unk> is there."
    );
}

#[test]
fn a_small_letter_is_not_read_as_another() {
    let words = ["Maße", "Masse", "Straße", "sik"].map(String::from).into();
    let language = LexiconIndex::new(&Lexicon {
        words,
        ..Lexicon::default()
    });
    assert_eq!(
        ["masse", "maße", "strasse", "sık"].map(|word| language.usual_case(word)),
        [Some("Masse"), Some("Maße"), Some("Straße"), None]
    );
}
