//! What is not ours to translate stays byte for byte.

use super::*;

#[test]
fn templates_and_server_tags_stay_as_they_are() {
    for (source, expected) in [
        (
            "<p>{% if a < b %}Log in.{% endif %}</p>",
            "<p>{% if a < b %}LOG IN.{% endif %}</p>",
        ),
        (
            "<p>Take {{ a && b }} now.</p>",
            "<p>TAKE {{ a && b }} NOW.</p>",
        ),
        ("<p>Hello <%= name %>.</p>", "<p>HELLO <%= name %>.</p>"),
        (
            "<% if user.admin %><p>Yes</p><% end %>",
            "<% if user.admin %><p>YES</p><% end %>",
        ),
    ] {
        assert_eq!(capitals(source, DocumentFormat::Html), expected);
    }
    let escaped = capitals(
        "<p>Type &#123;&#123; name &#125;&#125; here.</p>",
        DocumentFormat::Html,
    );
    assert!(
        escaped.contains("HERE") && !escaped.contains("{{"),
        "{escaped}"
    );
}

#[test]
fn a_form_sends_what_it_sent_and_an_icon_keeps_its_name() {
    let form = r#"<select><option>Small</option></select><input type="submit" name="do" value="Delete">
        <p><i class="material-icons">delete</i> Delete the book</p>"#;
    assert_holds(
        &capitals(form, DocumentFormat::Html),
        &[
            r#"<option value="Small">SMALL<"#,
            r#"value="Delete""#,
            ">delete</i> DELETE THE BOOK",
        ],
    );
}

#[test]
fn markdown_s_dialects_keep_their_syntax() {
    for (source, expected) in [
        ("=== \"First day\"\n\nGo.", "=== \"First day\"\n\nGO."),
        (":::tip\nGo home.\n:::", ":::tip\nGO HOME.\n:::"),
        ("> [!tip] Note\n> Go home.", "> [!tip] Note\n> GO HOME."),
        ("See [[the garden]] now.", "SEE [[the garden]] NOW."),
        ("Apple\n: A fruit", "APPLE\n: A FRUIT"),
        ("Add \\(a + b\\) now.", "ADD \\(a + b\\) NOW."),
        (
            "{% note %}\nGo {{ a_b_c }} home.",
            "{% note %}\nGO {{ a_b_c }} HOME.",
        ),
    ] {
        assert_eq!(capitals(source, DocumentFormat::Markdown), expected);
    }
}

#[test]
fn a_link_to_a_heading_still_arrives() {
    let source = "[Up](#water-and-light)\n\n## Water and light\n\n## Soil\n";
    let result = translated(
        source,
        DocumentFormat::Markdown,
        &["Hoch", "Wasser und Licht", "Erde"],
    );
    assert_holds(
        &result,
        &[
            "(#water-and-light)",
            "id=\"water-and-light\"",
            "\n## Erde\n",
        ],
    );
}

#[test]
fn a_line_that_scrolls_is_translated_alone() {
    let cues = [
        "today we bought",
        "today we bought\na new car",
        "a new car\nand drove",
    ];
    let cue = |(n, text)| format!("00:0{n}.000 --> 00:0{n}.900\n{text}\n\n");
    let file = String::from_iter(
        ["WEBVTT\n\n".into()]
            .into_iter()
            .chain((1..).zip(cues).map(cue)),
    );
    assert_eq!(
        paragraphs(&file, DocumentFormat::Vtt),
        Vec::from_iter(cues.iter().flat_map(|it| it.lines()))
    );
}

#[test]
fn hidden_text_and_symbols_are_kept_apart_from_a_sentence() {
    let run = |format: &str, text| {
        format!("<w:r><w:rPr>{format}</w:rPr><w:t xml:space=\"preserve\">{text}</w:t></w:r>")
    };
    let sentence = |middle: &str| {
        let runs = [run("", "We can"), middle.into(), run("", " go.")].concat();
        paragraphs(
            &format!("<w:document xmlns:w=\"w\"><w:p>{runs}</w:p></w:document>"),
            DocumentFormat::Docx,
        )
    };
    assert_eq!(sentence(&run("<w:vanish/>", "not")), ["We can† go."]);
    assert_eq!(
        sentence(&run("<w:vanish w:val=\"0\"/>", "not")),
        ["We can«not» go."]
    );
    assert_eq!(
        sentence(&run("<w:rFonts w:ascii=\"Wingdings\"/>", "J")),
        ["We can■ go."]
    );
}

#[test]
fn deep_nesting_is_refused() {
    for (format, text) in [
        (DocumentFormat::Markdown, ">".repeat(100_000)),
        (DocumentFormat::Html, "<div>".repeat(100_000)),
    ] {
        let error = Document::read(text.as_bytes(), format).err().unwrap();
        assert_holds(&error.to_string(), &["more than 10000"]);
    }
}
