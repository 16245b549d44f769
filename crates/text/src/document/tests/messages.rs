//! JSON message files: the strings are translated, and the keys and placeholders stay.

use super::*;

#[test]
fn only_the_strings_change() {
    let source = "\u{feff}{\r\n\t\"menu.save\": \"Save \\\"it\\\"\",\r\n\t\"list\": {\"days\": [\"Monday\", 2], \"on\": true},\r\n\t\"@note\": \"keep\", \"sign\": \"\\u00a7\"\r\n}";
    let expected = source
        .replace("Save \\\"it", "SAVE \\\"IT")
        .replace("Monday", "MONDAY");
    assert_eq!(capitals(source, DocumentFormat::Json), expected);
}

#[test]
fn the_syntax_of_each_library_is_kept_from_the_model() {
    for (message, expected) in [
        ("Open $t(menu.file) now", &["Open ■ now"][..]),
        ("Ask @:common.name.", &["Ask ■."]),
        ("no cars | one car", &["no cars ", " one car"]),
        ("Read <1>the terms</1>.", &["Read «the terms»."]),
        (
            "{n, plural, one {# day} other {# days}}",
            &["■ day", "■ days"],
        ),
        ("One.\\n\\nTwo.", &["One.", "Two."]),
    ] {
        let file = format!(r#"{{"key": "{message}"}}"#);
        assert_eq!(paragraphs(&file, DocumentFormat::Json), expected);
    }
}

#[test]
fn notes_for_the_translator_stay_only_where_every_entry_has_that_shape() {
    let entry = r#""a": {"message": "Close", "description": "A button"}"#;
    assert_eq!(
        paragraphs(&format!("{{{entry}}}"), DocumentFormat::Json),
        ["Close"]
    );
    assert_eq!(
        paragraphs(
            &format!(r#"{{{entry}, "b": "Open"}}"#),
            DocumentFormat::Json
        ),
        ["Close", "A button", "Open"]
    );
}

#[test]
fn what_is_no_file_of_messages_is_refused() {
    let deep = "{\"a\":".repeat(1_000);
    for (text, reason) in [
        ("[\"a\"]", "is a JSON object"),
        ("{\n\"a\": \"b\",\n}", "line 3"),
        ("", "not JSON"),
        (&deep, "recursion limit"),
    ] {
        let error = Document::read(text.as_bytes(), DocumentFormat::Json)
            .err()
            .unwrap();
        assert_holds(&error.to_string(), &[reason]);
    }
}
