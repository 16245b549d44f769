//! What must hold of any translation, shown with micro models that write nonsense for such text.

use std::sync::Arc;

use fastrand::Rng;
use shared::translator::{Glossary, Options, Translator};
use text::Inline;

use super::fixture;

/// One for each way of taking protected text: placeholders, the unknown word, and as it is written.
const MODELS: [&str; 5] = [
    "1-transformer-int8",
    "1-gru-f16",
    "1-words-f32",
    "2-t5-int8",
    "2-marian-int8",
];
const WORDS: [&str; 16] = [
    "Der",
    "Hund",
    "sieht",
    "die",
    "Katze",
    "the",
    "dog",
    "sleeps",
    "Okonkwo",
    "Ärztin",
    "HEUTE",
    "Mann,",
    "ruft.",
    "Kind?",
    "(das Pferd)",
    "„Frau“",
];
/// None is part of another, and none has separators that a language would change.
const PROTECTED: [&str; 16] = [
    "%s",
    "%2$d",
    "{name}",
    "${user}",
    "--force",
    "`ls -l`",
    "/usr/bin",
    "v1.2.3",
    "a@example.org",
    "907 kg",
    "-$615",
    "24.12.2031",
    "88 °C",
    "😀",
    "Привет",
    "<img src=\"x y\">",
];
const PAIRS: [[&str; 2]; 4] = [
    ["<b>", "</b>"],
    ["<a href=\"/a b\">", "</a>"],
    ["{\\i1}", "{\\i0}"],
    ["<em>", "</em>"],
];

fn translators() -> impl Iterator<Item = Translator> {
    MODELS.iter().map(|name| {
        let bytes = std::fs::read(fixture(&format!("released/{name}.safetensors"))).unwrap();
        Translator::load(&bytes).unwrap()
    })
}

fn options(rng: &mut Rng) -> Options {
    let mut options = Options::default();
    options.beam = rng.usize(1..=2);
    options.attention = rng.bool();
    options
}

/// Words and protected pieces, with properly nested tags around some.
fn cell(rng: &mut Rng) -> String {
    let mut text = String::from("Hund");
    let mut open = Vec::new();
    for _ in 0..rng.usize(..10) {
        text.push(' ');
        if rng.u8(..5) == 0 {
            let [start, end] = rng.choice(PAIRS).unwrap();
            text += start;
            open.push(end);
        }
        let choices = if rng.u8(..3) == 0 { PROTECTED } else { WORDS };
        text += rng.choice(choices).unwrap();
        text.extend(open.pop_if(|_| rng.bool()));
    }
    open.reverse();
    text + &open.concat()
}

/// The tags of a text in order, as indices of `PAIRS` and whether they close.
fn tags(text: &str) -> Vec<(usize, bool)> {
    let mut found = Vec::new();
    for (index, [start, end]) in PAIRS.iter().enumerate() {
        found.extend(text.match_indices(start).map(|(at, _)| (at, index, false)));
        found.extend(text.match_indices(end).map(|(at, _)| (at, index, true)));
    }
    found.sort_unstable();
    Vec::from_iter(found.into_iter().map(|(_, index, closes)| (index, closes)))
}

fn is_nested(tags: impl IntoIterator<Item = (usize, bool)>) -> bool {
    let mut open = Vec::new();
    let is_in_order = tags.into_iter().all(|(name, closes)| {
        open.extend((!closes).then_some(name));
        !closes || open.pop() == Some(name)
    });
    is_in_order && open.is_empty()
}

#[test]
fn layout_tags_and_protected_pieces_are_conserved() {
    let rng = &mut Rng::with_seed(1);
    for translator in translators() {
        for _ in 0..150 {
            let head = rng
                .choice(["", "  ", "\t", " - ", "## ", "3. ", "> - [ ] "])
                .unwrap();
            let tail = rng.choice(["", " ", "\t\t", "  ♪"]).unwrap();
            let cells = Vec::from_iter((0..rng.usize(1..=3)).map(|_| cell(rng)));
            let line = format!("{head}{}{tail}", cells.join("\t"));
            let translation = pollster::block_on(translator.translate(&[&line], &options(rng)));
            let translation = translation.unwrap().remove(0);
            let context = format!("{line:?} gave {:?}", translation.text);

            let body = translation
                .text
                .strip_prefix(head)
                .and_then(|it| it.strip_suffix(tail));
            let translated = Vec::from_iter(body.expect(&context).split('\t'));
            assert_eq!(translated.len(), cells.len(), "{context}");
            for (source, target) in cells.iter().zip(translated) {
                let kept = PROTECTED
                    .iter()
                    .chain(PAIRS.as_flattened())
                    .chain(&["(", ")"]);
                for piece in kept {
                    let counts = [source, target].map(|text| text.matches(piece).count());
                    assert_eq!(counts[0], counts[1], "{piece}: {context}");
                }
                assert!(is_nested(tags(target)), "{context}");
            }
            let shares = translation.sentences.iter().map(|sentence| &*sentence.text);
            assert_eq!(String::from_iter(shares), translation.text);
        }
    }
}

#[test]
fn any_characters_give_one_line_and_no_panic() {
    let scraps = Vec::from_iter(
        "a Z ß 1 7 ½ . , : ; ! ? @ # / ~ < > { } ( ) [ ] - $ % ' \" „ “ * _ ` & | \\ = + 😀 中 я € ° \
         Hund dog <b> </b> <br> &amp; &#x2028; ]( ** %s kg \u{200d} \u{301} \u{fffc} \u{1a} \u{ad} 。 …"
            .split(' ')
            .chain([" ", " ", " ", " ", " ", " ", "\t", "\u{a0}", "\n", "\u{2029}"]),
    );
    let glossary = Arc::new(Glossary::new([
        ("Hund", "Köter"),
        ("a 1", "b"),
        ("(a)", "[b]"),
    ]));
    let rng = &mut Rng::with_seed(2);
    for translator in translators() {
        let mut scrap_line =
            |_| String::from_iter((0..rng.usize(..24)).map(|_| *rng.choice(&scraps).unwrap()));
        let lines = Vec::from_iter((0..400).map(&mut scrap_line));
        let mut options = options(rng);
        options.glossary = Some(glossary.clone());
        for line in &lines {
            let translation = pollster::block_on(translator.translate(&[line], &options));
            let text = translation.unwrap().remove(0).text;
            assert!(
                !text.contains(['\n', '\u{2029}', '\u{1a}']),
                "{line:?} gave {text:?}"
            );
            assert_eq!(
                text.matches('\t').count(),
                line.matches('\t').count(),
                "{line:?}"
            );
        }
    }
}

#[test]
fn a_paragraph_keeps_each_mark_once_and_properly_nested() {
    let rng = &mut Rng::with_seed(3);
    let marks = |inlines: &[Inline]| {
        let marks = inlines.iter().filter(|it| !matches!(it, Inline::Text(_)));
        let mut marks = Vec::from_iter(marks.map(|mark| format!("{mark:?}")));
        marks.sort();
        marks
    };
    for translator in translators() {
        for _ in 0..200 {
            let mut paragraph = Vec::new();
            let mut open = Vec::new();
            for number in 0..rng.usize(1..24) {
                paragraph.extend(match rng.u8(..9) {
                    0 | 1 => {
                        open.push(number);
                        Some(Inline::Open(number))
                    }
                    2 | 3 => open.pop().map(Inline::Close),
                    4 => Some([Inline::Atom, Inline::Anchor][rng.usize(..2)](number)),
                    _ => {
                        let scraps =
                            [&WORDS[..], &["(", ")", ".", "12", ",5", "%", "\t", "\""]].concat();
                        let space = if rng.u8(..4) == 0 { "" } else { " " };
                        Some(Inline::Text(format!(
                            "{space}{}",
                            rng.choice(scraps).unwrap()
                        )))
                    }
                });
            }
            paragraph.extend(open.into_iter().rev().map(Inline::Close));
            let options = options(rng);
            let translated =
                pollster::block_on(translator.translate_paragraphs(&[&paragraph], &options));
            let translated = translated.unwrap().remove(0).inlines;
            let pairs = translated.iter().filter_map(|inline| match *inline {
                Inline::Open(number) => Some((number, false)),
                Inline::Close(number) => Some((number, true)),
                _ => None,
            });
            assert!(is_nested(pairs), "{paragraph:?} gave {translated:?}");
            assert_eq!(marks(&translated), marks(&paragraph), "{paragraph:?}");
        }
    }
}

#[test]
fn a_glossary_is_obeyed_by_a_model_that_knows_none_of_it() {
    let mut options = Options::default();
    let terms = [
        ("Hund", "Wauwau"),
        ("alten Mann", "Greis"),
        ("Mann", "Kerl"),
    ];
    options.glossary = Some(Arc::new(Glossary::new(terms)));
    for translator in translators() {
        let line = "Der Hund sieht den alten Mann.";
        let text = pollster::block_on(translator.translate(&[line], &options))
            .unwrap()
            .remove(0)
            .text;
        let counts = terms.map(|(_, target)| text.matches(target).count());
        assert_eq!(counts, [1, 1, 0], "{text}");
    }
}
