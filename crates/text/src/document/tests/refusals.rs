//! Files and translations that must be refused.

use super::*;
use crate::document::Error;

fn refusal(file: &[u8], format: DocumentFormat) -> String {
    Document::read(file, format).err().unwrap().to_string()
}

#[test]
fn an_archive_is_not_unpacked_past_its_limit() {
    for (name, declared, expected) in [
        (
            MAIN_PART,
            65_u32 << 20,
            "the unpacked text is larger than the limit of 64 MiB",
        ),
        (
            "a.png",
            257 << 20,
            "the unpacked archive is larger than the limit of 256 MiB",
        ),
        (MAIN_PART, 10, "not a complete docx"),
    ] {
        let mut file = archive(&[(name, DOCX)]);
        // The unpacked size stands 24 bytes into a member's record in the central directory.
        let record = file.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
        file[record + 24..][..4].copy_from_slice(&declared.to_le_bytes());
        assert_holds(&refusal(&file, DocumentFormat::Docx), &[expected]);
    }
}

#[test]
fn a_malformed_file_is_refused_at_its_line() {
    let cut = |text: &str, at| text[..text.find(at).unwrap()].to_owned();
    for (format, text, expected) in [
        (
            DocumentFormat::Srt,
            "Just a text.".to_owned(),
            "line 1: a cue's timing was expected",
        ),
        (
            DocumentFormat::Srt,
            SRT.replace("03,200 -->", "03,200 ->"),
            "line 6: a cue's timing",
        ),
        (
            DocumentFormat::Srt,
            cut(SRT, "> 00:00:05"),
            "line 6: a cue's timing",
        ),
        (
            DocumentFormat::Vtt,
            SRT.to_owned(),
            "line 1: a WebVTT file starts with WEBVTT",
        ),
        (
            DocumentFormat::Vtt,
            VTT.replace("00:05.000", "soon"),
            "line 15: a cue's timing",
        ),
        (
            DocumentFormat::Html,
            cut(HTML, "about title"),
            "line 10: a tag or a comment is never closed",
        ),
        (
            DocumentFormat::Markdown,
            "a\nb\0".to_owned(),
            "line 2: there is a zero byte",
        ),
        (
            DocumentFormat::Po,
            cut(PO, "die Tür"),
            "line 10: a string in quotation marks was expected",
        ),
        (
            DocumentFormat::Po,
            cut(PO, "msgstr \"Öffne"),
            "line 9: the last entry has no msgstr",
        ),
        (
            DocumentFormat::Po,
            PO.replace("msgstr[1]", "msgstr[2]"),
            "line 27: a msgid or a comment",
        ),
        (
            DocumentFormat::Po,
            PO.replace("\\t", "\\q"),
            "line 36: a string has an unknown escape",
        ),
        (
            DocumentFormat::Xliff,
            cut(XLIFF_2, "  </file>"),
            "line 14: the file ends before its closing",
        ),
        (
            DocumentFormat::Xliff,
            XLIFF_2.replace("</pc>", "</g>"),
            "line 10: ill-formed",
        ),
        (
            DocumentFormat::Xliff,
            XLIFF_1.replace("&amp;", "&nbsp;"),
            "line 10: \"&nbsp;\" is not an entity",
        ),
        (
            DocumentFormat::Xliff,
            DOCX.to_owned(),
            "line 2: the root element is not <xliff>",
        ),
        (
            DocumentFormat::Docx,
            cut(DOCX, "</w:body>"),
            "word/document.xml, line 10: the file ends",
        ),
    ] {
        assert_holds(&refusal(&file_of(&text, format), format), &[expected]);
    }
    assert_holds(
        &refusal(b"text", DocumentFormat::Docx),
        &["not a complete docx"],
    );
    assert_holds(
        &refusal(&archive(&[("a", "b")]), DocumentFormat::Docx),
        &["no word/document.xml"],
    );
}

#[test]
fn a_translation_that_loses_a_mark_is_refused() {
    let document = Document::read(b"a <b>b</b> c", DocumentFormat::Html).unwrap();
    let text = || Inline::Text("x".into());
    for inlines in [
        vec![text()],
        vec![Inline::Close(0), text(), Inline::Open(0)],
    ] {
        assert!(matches!(
            document.write(&[inlines], "de"),
            Err(Error::LostMarkup)
        ));
    }
}
