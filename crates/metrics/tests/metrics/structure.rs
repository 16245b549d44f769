//! The warnings about text that is more than translations, or in another order.

use metrics::{Problem, Side, Tokenizer};

use crate::warnings::check;

const LINES: [&str; 6] = [
    "The red door has been open since this morning.",
    "We walk to the harbour together in the evening.",
    "My aunt bakes bread, and I help her.",
    "Is the small shop closed today?",
    "Children sing a song in the garden.",
    "He repairs old clocks & new radios.",
];

/// The problems of the hypothesis when each line is put for `@` in `form`, and its number for `№`.
fn problems(form: &str) -> Vec<Problem> {
    let fill = |(number, line)| form.replace('№', &format!("{number}")).replace('@', line);
    let text = Vec::from_iter((1..).zip(LINES).map(fill));
    let found = check(&text, &LINES, Tokenizer::V13a);
    assert!(found.iter().all(|(_, side, _)| *side == Side::Hypothesis));
    found.into_iter().map(|(problem, ..)| problem).collect()
}

#[test]
fn each_structure_is_named() {
    use Problem::*;
    for (form, problem) in [
        (r#"{"id": №, "text": "@"}"#, Json),
        ("[{'translation_text': '@'}]", Json),
        (r#"  "@","#, Json),
        (r#""line№": "@","#, Json),
        (r#"[№, "@"]"#, Json),
        (r#"<seg id="№">@</seg>"#, Markup(r#"<seg id="1">"#.into())),
        ("@<br/>", Markup("<br/>".into())),
        (
            r#"msgstr "@""#,
            Entries(r#"msgstr "The red door has been "#.into()),
        ),
        ("Quelle\t@", Columns),
        ("@\t@", Columns),
        ("@ ||| -0.3", Columns),
        ("@,@", Columns),
        (r#""@";"@""#, Columns),
        (r#""@""#, Quoted),
        ("№. @", Prefix("1.".into())),
        ("doc_№ @", Prefix("doc_1".into())),
        (">>deu<< @", Prefix(">>deu<<".into())),
        ("deu_Latn @", Prefix("deu_Latn".into())),
        ("PRED №: @", Prefix("PRED 1:".into())),
        (
            "Here is the translation: @",
            Prefix("Here is the translation:".into()),
        ),
        ("@;;", Columns),
        ("@\\n", Escapes("\\n".into())),
        ("[pad] @", SpecialTokens("[pad]".into())),
        ("@ UNK.", SpecialTokens("UNK.".into())),
        ("<s>@</s>", SpecialTokens("<s>".into())),
        ("@<|im_end|>", SpecialTokens("<|im_end|>".into())),
        ("[CLS] @ [SEP]", SpecialTokens("[CLS]".into())),
        ("<extra_id_0> @", SpecialTokens("<extra_id_0>".into())),
    ] {
        let found = problems(form);
        assert_eq!(found.first(), Some(&problem), "{form}");
    }
    assert_eq!(problems("@"), []);
}

#[test]
fn escapes_and_byte_level_subwords_are_named() {
    for (line, problem) in [
        ("Die T&uuml;r ist rot.", Problem::Escapes("&uuml;".into())),
        ("Die T&#252;r ist rot.", Problem::Escapes("&#252;".into())),
        (r"Die T\u00fcr ist rot.", Problem::Escapes(r"\u00fc".into())),
        ("Die ĠT Ã¼r Ġist Ġrot.", Problem::SubwordMarks),
    ] {
        let found = check(&[line], &["Die Tür ist rot."], Tokenizer::V13a);
        assert_eq!(found, [(problem, Side::Hypothesis, 1)]);
    }
    for line in ["Tom &amp; Ann; R&D; C:\\users", "Ġanni u Ġorġ ġew."] {
        assert_eq!(check(&[line], &[line], Tokenizer::V13a), []);
    }
}

#[test]
fn a_habit_of_some_lines_is_no_structure() {
    let text = [
        "Berlin: The talks have ended.",
        "28 people came, and 3,000 did not.",
        "\"It work[s],\" she said.",
        "Press <b>OK</b> if x < 2 and y > 1.",
        "It closed at 17:30",
        "[Applause]",
    ];
    for lines in 1..=text.len() {
        assert_eq!(check(&text[..lines], &text[..lines], Tokenizer::V13a), []);
    }
    let unknown = ["a <unk> b"];
    assert_eq!(check(&unknown, &unknown, Tokenizer::None), []);
}

#[test]
fn subtitles_are_named() {
    let cue = |(n, line)| format!("{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{line}\n\n");
    let file = String::from_iter((1..).zip(LINES).map(cue));
    let lines = Vec::from_iter(file.lines());
    let found = check(&lines, &lines, Tokenizer::V13a);
    assert!(matches!(
        found[0],
        (Problem::Entries(_), Side::Hypothesis, 2)
    ));
}

#[test]
fn another_order_is_found_with_a_line_that_shows_it() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut line = || (0..70).map(|_| random.lowercase()).collect::<String>();
    let references: Vec<_> = (0..300).map(|_| line()).collect();
    let orders: [fn(&mut [String]); 4] = [
        |lines| lines.sort(),
        |lines| lines.reverse(),
        |lines| lines.rotate_left(40),
        |lines| lines[280..].reverse(),
    ];
    for reorder in orders {
        let mut text = references.clone();
        reorder(&mut text);
        let found = check(&text, &references, Tokenizer::V13a);
        let [(Problem::Reordered(belongs), Side::Hypothesis, line)] = found[..] else {
            panic!("{found:?}");
        };
        assert_eq!(text[line - 1], references[belongs - 1]);
    }
}

#[test]
fn every_other_order_of_six_translations_is_found() {
    let translations = [
        "The red door has stood open since the morning.",
        "In the evening we go to the harbour together.",
        "My aunt bakes a loaf of bread and I help.",
        "Is the little shop shut today?",
        "In the garden the children sing a song.",
        "He mends old watches & new radios.",
    ];
    assert_eq!(check(&translations, &LINES, Tokenizer::V13a), []);
    for mut rank in 1..720 {
        let mut left = translations.to_vec();
        let mut text = Vec::new();
        for choices in (1..=6).rev() {
            text.push(left.remove(rank % choices));
            rank /= choices;
        }
        let found = check(&text, &LINES, Tokenizer::V13a);
        let is_about_order = matches!(
            found[..],
            [(Problem::Reordered(_) | Problem::OutOfStep(_), ..), ..]
        );
        assert!(is_about_order, "{text:?}: {found:?}");
    }
}
