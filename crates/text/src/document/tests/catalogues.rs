//! PO and XLIFF: machine output is marked, and what programs need of a message holds.

use super::*;
use crate::Memory;
use crate::document::{Markup, Selection, po_pairs, xliff_pairs};

fn entry(source: &str) -> String {
    format!("msgid \"{source}\"\nmsgstr \"\"\n")
}

fn xliff(unit: &str) -> String {
    format!(
        "<xliff version=\"1.2\"><file source-language=\"en\"><body><trans-unit id=\"1\">{unit}</trans-unit></body></file></xliff>"
    )
}

#[test]
fn machine_output_is_never_read_back_as_approved() {
    for (format, sample) in [
        (DocumentFormat::Po, PO),
        (DocumentFormat::Xliff, XLIFF_1),
        (DocumentFormat::Xliff, XLIFF_2),
    ] {
        let read = if format == DocumentFormat::Po {
            po_pairs
        } else {
            xliff_pairs
        };
        let count = |text: &str| read(text, Markup::Dropped).unwrap().pairs.len();
        assert_eq!(count(&capitals(sample, format)), count(sample));
    }
}

#[test]
fn each_language_gets_its_own_plural_forms() {
    let template = r#"msgid ""
msgstr "Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"#;
    let document = Document::read(template.as_bytes(), DocumentFormat::Po).unwrap();
    let same = Vec::from_iter(document.paragraphs().into_iter().map(<[_]>::to_vec));
    let [one, many] = ["One file", "%d files"];
    for (language, forms) in [
        ("de", &[one, many][..]),
        // The first form is also that of 21.
        ("ru", &[many; 3]),
        ("ar", &[many, one, many, many, many, many]),
        ("zh", &[many]),
    ] {
        let result = text_of(
            &document.write(&same, language).unwrap(),
            DocumentFormat::Po,
        );
        let targets = result.lines().filter(|line| line.starts_with("msgstr["));
        assert_eq!(
            Vec::from_iter(targets.filter_map(|it| it.split('"').nth(1))),
            forms,
            "{result}"
        );
        assert_holds(&result, &[&format!("nplurals={};", forms.len())]);
    }
}

#[test]
fn an_access_key_marks_a_letter_of_the_translation() {
    for (source, read, translation, expected) in [
        ("_Save", "Save", "Speichern", "_Speichern"),
        ("Save &as", "Save as", "Speichern als", "Speichern &als"),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("_Open", "Open", "打开", "打开(_O)"),
        (
            "Set max_size",
            "Set max_size",
            "max_size setzen",
            "max_size setzen",
        ),
    ] {
        assert_eq!(paragraphs(&entry(source), DocumentFormat::Po), [read]);
        assert_holds(
            &translated(&entry(source), DocumentFormat::Po, &[translation]),
            &[&format!("msgstr \"{expected}\"")],
        );
    }
}

#[test]
fn the_branches_of_an_icu_message_are_translated() {
    let source = "{count, plural, =0 {no book} one {# book} other {# books}}";
    let expected = "{count, plural, =0 {NO BOOK} one {# BOOK} other {# BOOKS}}";
    assert_holds(&capitals(&entry(source), DocumentFormat::Po), &[expected]);
    assert_holds(
        &capitals(
            &xliff(&format!("<source>{source}</source>")),
            DocumentFormat::Xliff,
        ),
        &[expected],
    );
}

#[test]
fn a_half_filled_unit_gets_its_empty_segment() {
    let unit = r#"<source>A dog. A cat.</source>
        <seg-source><mrk mtype="seg" mid="1">A dog.</mrk> <mrk mtype="seg" mid="2">A cat.</mrk></seg-source>
        <target><mrk mtype="seg" mid="1">Ein Hund.</mrk> <mrk mtype="seg" mid="2"/></target>"#;
    assert_holds(
        &capitals(&xliff(unit), DocumentFormat::Xliff),
        &[">Ein Hund.<", "mid=\"2\">A CAT.</mrk>"],
    );
}

#[test]
fn the_words_between_angular_s_codes_are_translated() {
    let unit =
        r#"<source>Please <x id="START_BOLD_TEXT"/>read<x id="CLOSE_BOLD_TEXT"/> it.</source>"#;
    assert_eq!(
        paragraphs(&xliff(unit), DocumentFormat::Xliff),
        ["Please «read» it."]
    );
}

#[test]
fn a_memory_gives_whole_messages_in_their_context() {
    let approved = r#"msgctxt "verb"
msgid "Open"
msgstr "Öffnen"

msgctxt "state"
msgid "Open"
msgstr "Offen"

#, c-format
msgid "Delete %s\nfrom %d disks?\n"
msgstr "%s von\n%d Platten tilgen?\n"
"#;
    let pairs = po_pairs(approved, Markup::Kept).unwrap().pairs;
    let memory = Memory::new(pairs.iter().map(|it| (it.source.trim(), it.target.trim())));
    let emptied = |line: &str| {
        String::from(if line.starts_with("msgstr") {
            "msgstr \"\""
        } else {
            line
        }) + "\n"
    };
    let template = String::from_iter(approved.lines().map(emptied));
    let selection = Selection {
        section: None,
        memory: Some(&memory),
    };
    let document =
        Document::read_selected(template.as_bytes(), DocumentFormat::Po, selection).unwrap();
    assert_eq!(document.untouched().approved, 3);
    let result = text_of(&document.write(&[], "de").unwrap(), DocumentFormat::Po);
    let found = po_pairs(&result, Markup::Kept).unwrap().pairs;
    assert!(
        found
            .iter()
            .map(|it| &it.target)
            .eq(pairs.iter().map(|it| &it.target)),
        "{result}"
    );
}
