//! A second translation redoes what has changed, and keeps what a person has written.

use super::*;
use crate::document::merge_edits;

fn merged(format: Option<DocumentFormat>, [old, edited, new]: [&str; 3]) -> (String, Vec<String>) {
    let merged = merge_edits(
        format,
        Some(old.as_bytes()),
        edited.as_bytes(),
        new.as_bytes(),
    );
    let merged = merged.unwrap().unwrap();
    (merged.text, merged.conflicts)
}

#[test]
fn a_draft_is_redone_only_when_its_source_has_changed() {
    let draft = capitals(
        "#: a.c:1\nmsgid \"A dog\"\nmsgstr \"\"\n",
        DocumentFormat::Po,
    );
    assert_holds(&draft, &["\n#: a.c:1\n#, fuzzy\nmsgid \"A dog\""]);
    let edited = draft.replace("A DOG", "Ein Hund");
    for text in [&draft, &edited] {
        assert_eq!(&capitals(text, DocumentFormat::Po), text);
    }

    let redone = capitals(&draft.replace("A dog", "A cat"), DocumentFormat::Po);
    assert_eq!(
        redone,
        capitals(
            "#: a.c:1\nmsgid \"A cat\"\nmsgstr \"\"\n",
            DocumentFormat::Po
        )
    );
    let redone = capitals(&edited.replace("A dog", "A cat"), DocumentFormat::Po);
    assert_holds(&redone, &["# Earlier translation: Ein Hund\n", "\"A CAT\""]);
}

#[test]
fn a_person_s_fuzzy_entry_is_redone_only_if_it_shows_that_it_is_stale() {
    let catalogue = r#"msgid "Open"
msgstr "Öffnen"

#, fuzzy
msgid "Opened"
msgstr "Öffnen"

#, fuzzy, c-format
#| msgid "%d dogs"
msgid "%d cats"
msgstr "%d Hunde"

#, fuzzy
msgid "Close"
msgstr "Zumachen?"
"#;
    let document = Document::read(catalogue.as_bytes(), DocumentFormat::Po).unwrap();
    assert_eq!(document.untouched().undecided, 1);
    let result = capitals(catalogue, DocumentFormat::Po);
    assert_holds(
        &result,
        &[
            "msgid \"Open\"\nmsgstr \"Öffnen\"",
            "\"OPENED\"",
            "# Earlier translation: %d Hunde",
            "#, fuzzy, c-format\nmsgid \"%d cats\"\nmsgstr \"%d CATS\"",
            "\n\n#, fuzzy\nmsgid \"Close\"\nmsgstr \"Zumachen?\"",
        ],
    );
}

#[test]
fn an_edited_paragraph_stays_while_others_come_go_and_change() {
    let old = "<p>The first one.</p>\n<p>A second thing.</p>\n<p>Third.</p>\n";
    let edited = old.replace("A second thing.", "My <b>own</b> words.");
    let merge = |new: &str| merged(Some(DocumentFormat::Html), [old, &edited, new]);

    let new = "<p>New.</p>\n<p>The very first one.</p>\n<p>A second thing.</p>\n";
    let expected = new.replace("A second thing.", "My <b>own</b> words.");
    assert_eq!(merge(new), (expected, Vec::new()));

    let new = old.replace("A second thing.", "New.</p>\n<p>A second, longer thing.");
    let expected = edited.replace("My", "New.</p>\n<p>My");
    assert_eq!(merge(&new), (expected, vec!["line 3".into()]));

    let new = old.replace("<p>A second thing.</p>\n", "");
    assert_eq!(merge(&new), (edited.clone(), vec!["line 2".into()]));
}

#[test]
fn a_side_that_changes_nothing_gives_way_to_the_other() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text = || {
            String::from_iter(
                (0..rng.usize(..12)).map(|_| ["a", "b c", "\n", "\n\n"][rng.usize(..4)]),
            )
        };
        let [old, other] = [text(), text()];
        for format in [None, Some(DocumentFormat::Markdown)] {
            for sides in [[&old, &other], [&other, &old], [&other, &other]] {
                let result = merged(format, [&old, sides[0], sides[1]]);
                assert_eq!(result, (other.clone(), Vec::new()), "{old:?}");
            }
        }
    }
}

#[test]
fn messages_are_merged_by_key() {
    let old = r#"{"a": "A", "b": {"c": "C", "gone": "G"}, "d": "D"}"#;
    let edited = r#"{"d":"mine too","b":{"c":"mine","gone":"G","c_few":"few"},"a":"A"}"#;
    let new = r#"{"a": "A2", "b": {"n": "N", "c": "C"}, "d": "D2"}"#;
    let expected = r#"{"a": "A2", "b": {"n": "N", "c": "mine", "c_few":"few"}, "d": "mine too"}"#;
    assert_eq!(
        merged(Some(DocumentFormat::Json), [old, edited, new]),
        (expected.into(), vec!["the key \"d\"".into()])
    );

    let theirs = br#"{"a": "theirs", "d": ""}"#;
    let first = merge_edits(Some(DocumentFormat::Json), None, theirs, new.as_bytes());
    assert_eq!(first.unwrap().unwrap().text, new.replace("A2", "theirs"));
}
