//! What a file says of its languages is obeyed, and what is written says the truth.

use super::*;
use crate::Direction;
use crate::document::{DeclaredLanguages, Selection};

/// Each direction that a model of German and English takes, with the text that it is given.
fn chosen(text: &str, format: DocumentFormat, from: Option<&str>) -> Result<Vec<String>, String> {
    let offered = [Direction::new("de", "en", 4), Direction::new("en", "de", 5)];
    let wanted = DeclaredLanguages {
        source: from.map(str::to_owned),
        target: None,
    };
    let declared = Document::read(text.as_bytes(), format).unwrap().languages();
    let sections = declared
        .choose(&offered, &wanted)
        .map_err(|it| it.to_string())?;
    let describe = |section| {
        let selection = Selection {
            section: Some(section),
            memory: None,
        };
        let document = Document::read_selected(text.as_bytes(), format, selection).unwrap();
        let texts = document
            .paragraphs()
            .into_iter()
            .map(|it| crate::MarkedText::from_inlines(it).text);
        format!("{} {}", section.direction, Vec::from_iter(texts).join("|"))
    };
    Ok(sections.iter().map(describe).collect())
}

fn xliff(files: &[[&str; 3]]) -> String {
    let file = |[from, to, text]: &[&str; 3]| {
        format!(
            r#"<file source-language="{from}" target-language="{to}"><body><trans-unit id="1"><source>{text}</source></trans-unit></body></file>"#
        )
    };
    format!(
        "<xliff version=\"1.2\">{}</xliff>",
        String::from_iter(files.iter().map(file))
    )
}

#[test]
fn a_language_that_the_model_lacks_is_refused() {
    let po = "msgid \"\"\nmsgstr \"Language: fr\\n\"\n\nmsgid \"Gift\"\nmsgstr \"\"\n";
    for (text, format, from) in [
        (po, DocumentFormat::Po, None),
        (po, DocumentFormat::Po, Some("en")),
        (
            &xliff(&[["en", "fr", "Gift"]]),
            DocumentFormat::Xliff,
            Some("en"),
        ),
        (
            "<html lang=\"fr\"><p>Le chien dort.</p>",
            DocumentFormat::Html,
            None,
        ),
    ] {
        assert_holds(
            &chosen(text, format, from).unwrap_err(),
            &[" fr, and the model translates de→en"],
        );
    }
}

#[test]
fn each_part_of_a_file_is_read_in_its_own_language() {
    let both = xliff(&[["en-US", "de", "A dog"], ["de", "en", "Ein Hund"]]);
    assert_eq!(
        chosen(&both, DocumentFormat::Xliff, None).unwrap(),
        ["en→de A dog", "de→en Ein Hund"]
    );
    assert_eq!(
        chosen(&both, DocumentFormat::Xliff, Some("de")).unwrap(),
        ["de→en Ein Hund"]
    );

    let page = r#"<html lang="en"><p>A dog</p><p lang="de">Ein Hund</p><p lang="fr">Un chien</p>"#;
    assert_eq!(
        chosen(page, DocumentFormat::Html, None).unwrap(),
        ["en→de A dog"]
    );
    assert_eq!(
        chosen(page, DocumentFormat::Html, Some("de")).unwrap(),
        ["de→en Ein Hund"]
    );
}

#[test]
fn a_target_gets_its_writing_direction() {
    let into = |text: &str, format, language| {
        let file = file_of(text, format);
        let document = Document::read(&file, format).unwrap();
        text_of(
            &document
                .write(&[vec![Inline::Text("x".into())]], language)
                .unwrap(),
            format,
        )
    };
    let page = into("<html lang=\"en\"><p>A dog</p>", DocumentFormat::Html, "ar");
    assert_holds(&page, &["lang=\"ar\"", "dir=\"rtl\""]);
    assert!(!into(&page.replace(">x<", ">y<"), DocumentFormat::Html, "en").contains("rtl"));

    let part = "<w:document xmlns:w=\"w\"><w:p><w:r><w:t>A dog</w:t></w:r></w:p></w:document>";
    let part = into(part, DocumentFormat::Docx, "he");
    assert_holds(
        &part,
        &["<w:p><w:pPr><w:bidi/></w:pPr><w:r><w:rPr><w:rtl/></w:rPr>"],
    );
    let back = into(&part.replace(">x<", ">y<"), DocumentFormat::Docx, "en");
    assert!(!back.contains("bidi") && !back.contains("rtl"), "{back}");
}
