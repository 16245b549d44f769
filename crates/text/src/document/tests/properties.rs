//! What holds for any document and any translation.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::outline::Outline;
use super::{SAMPLES, file_of, nonsense, text_of};
use crate::Inline;
use crate::document::{Document, DocumentFormat, Markup, xliff_pairs};

/// A sample as it is, or as Windows saves it, or with some of its lines repeated or left out.
fn variant(sample: &str, format: DocumentFormat, rng: &mut Rng) -> String {
    let mut text = sample.to_owned();
    if matches!(format, DocumentFormat::Markdown | DocumentFormat::Html) && rng.bool() {
        let lines = Vec::from_iter(sample.split_inclusive('\n').skip(3));
        let line = |_| lines[rng.usize(..lines.len())];
        text = format!("Text\n\n{}\n", String::from_iter((0..12).map(line)));
    }
    if rng.bool() {
        text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    }
    text
}

/// How often each character but white space stands in `texts`.
fn count<'a>(texts: impl IntoIterator<Item = &'a str>) -> BTreeMap<char, usize> {
    let mut counts = BTreeMap::new();
    for character in texts.into_iter().flat_map(str::chars) {
        *counts.entry(character).or_default() += 1;
    }
    counts.retain(|character, _| !character.is_whitespace());
    counts
}

fn texts<'a>(paragraphs: impl IntoIterator<Item = &'a [Inline]>) -> impl Iterator<Item = &'a str> {
    paragraphs
        .into_iter()
        .flatten()
        .filter_map(|inline| match inline {
            Inline::Text(text) => Some(text.as_str()),
            _ => None,
        })
}

#[test]
fn the_identity_changes_no_byte_but_to_fill_in_targets() {
    let mut rng = Rng::with_seed(1);
    for (format, sample) in SAMPLES.repeat(20) {
        let source = variant(sample, format, &mut rng);
        let file = file_of(&source, format);
        let document = Document::read(&file, format).unwrap();
        let same = Vec::from_iter(document.paragraphs().into_iter().map(<[_]>::to_vec));
        let is_bilingual = matches!(format, DocumentFormat::Po | DocumentFormat::Xliff);
        let language = if is_bilingual { "de" } else { "en" };
        let result = text_of(&document.write(&same, language).unwrap(), format);
        if is_bilingual {
            let [before, after] = [&source, &result].map(|text| Outline::of(text, format));
            assert_eq!((before.blocks, before.marks), (after.blocks, after.marks));
            let left = Document::read(result.as_bytes(), format).unwrap();
            assert_eq!(left.paragraphs(), [[]; 0], "{result}");
        } else {
            // In a page that declares no language of its own, all text is translated.
            assert_eq!(
                result.replace("\"fr\"", "\"en\""),
                source.replace("\"fr\"", "\"en\"")
            );
        }
    }
}

#[test]
fn nonsense_keeps_the_structure_and_stays_text() {
    let mut rng = Rng::with_seed(2);
    for (format, sample) in SAMPLES.repeat(100) {
        check_nonsense(&variant(sample, format, &mut rng), format, &mut rng);
    }
}

pub fn check_nonsense(source: &str, format: DocumentFormat, rng: &mut Rng) {
    let file = file_of(source, format);
    let document = Document::read(&file, format).unwrap();
    let paragraphs = document.paragraphs();
    let translations = Vec::from_iter(paragraphs.iter().map(|it| nonsense::translate(it, rng)));
    let is_bilingual = matches!(format, DocumentFormat::Po | DocumentFormat::Xliff);
    let language = if is_bilingual { "de" } else { "en" };
    let result = text_of(&document.write(&translations, language).unwrap(), format);

    let [before, after] = [source, &result].map(|text| Outline::of(text, format));
    assert_eq!(before.blocks, after.blocks, "{source}\n{result}");
    assert_eq!(before.marks, after.marks, "{source}\n{result}");
    if matches!(
        format,
        DocumentFormat::Markdown | DocumentFormat::Html | DocumentFormat::Docx
    ) {
        let added = texts(translations.iter().map(Vec::as_slice));
        assert_eq!(
            count(added.chain([before.text.as_str()])),
            count(texts(paragraphs).chain([after.text.as_str()])),
            "{source}\n{result}"
        );
    }
}

#[test]
fn a_damaged_file_is_refused_or_translated_but_never_a_panic() {
    let mut rng = Rng::with_seed(3);
    let mut refused = 0;
    for (format, sample) in SAMPLES.repeat(150) {
        let mut characters = Vec::from_iter(sample.chars());
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..characters.len());
            let end = characters.len().min(start + rng.usize(..12));
            characters.splice(
                start..end,
                rng.choice("<>&\"'\\%*[]{\n\r é".chars().collect::<Vec<_>>()),
            );
        }
        let file = file_of(&String::from_iter(characters), format);
        let Ok(document) = Document::read(&file, format) else {
            refused += 1;
            continue;
        };
        let translate = |paragraph| nonsense::translate(paragraph, &mut rng);
        let translations = Vec::from_iter(document.paragraphs().into_iter().map(translate));
        if let Ok(result) = document.write(&translations, "de")
            && format == DocumentFormat::Xliff
        {
            xliff_pairs(str::from_utf8(&result).unwrap(), Markup::Dropped).unwrap();
        }
    }
    assert!(refused > 100);
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nested = |open: &str, close: &str| open.repeat(5_000) + "a word" + &close.repeat(5_000);
    for (format, text) in [
        (DocumentFormat::Html, nested("<div>", "</div>")),
        (DocumentFormat::Html, nested("a <b>", "</b> b")),
        (DocumentFormat::Html, nested("<i>", "</b>")),
        (DocumentFormat::Markdown, nested("> ", "")),
        (DocumentFormat::Markdown, nested("*a **b ", " b** a*")),
        (DocumentFormat::Markdown, nested("![a", "](b)")),
    ] {
        let document = Document::read(text.as_bytes(), format).unwrap();
        let result = super::in_capitals(&document);
        assert_ne!(result, text.as_bytes());
        assert!(result.eq_ignore_ascii_case(text.as_bytes()));
    }
    let error = Document::read(
        nested("<xliff>", "</xliff>").as_bytes(),
        DocumentFormat::Xliff,
    )
    .err();
    assert!(error.unwrap().to_string().contains("more than 256 deep"));
}
