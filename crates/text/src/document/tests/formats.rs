//! What is particular to each format.

use super::*;
use crate::document::{Error, Markup, po_pairs, xliff_pairs};

/// An SRT file of cues that last a second and follow each other.
fn srt(cues: &[&str]) -> String {
    let cue = |(n, text)| format!("{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n\n");
    (1..).zip(cues).map(cue).collect()
}

#[test]
fn a_line_break_in_xliff_does_not_join_two_words() {
    let unit = r#"<source>First<x ctype="lb"/>line<x/>.</source><target>A<ph>1</ph>B</target>"#;
    let file = format!("<xliff><file><body><trans-unit>{unit}</trans-unit></body></file></xliff>");
    let pair = xliff_pairs(&file, Markup::Dropped).unwrap().pairs.remove(0);
    assert_eq!([pair.source, pair.target], ["First line.", "A B"]);
}

#[test]
fn subtitles_give_whole_sentences() {
    assert_eq!(
        paragraphs(SRT, DocumentFormat::Srt),
        [
            "When the train left the station, we were still standing on the platform.",
            "Who is it?",
            "It's «only me» again.",
            "[door slams]",
            "ANNA: I waited for «the last bus» until the night came.",
            "I love the rain",
            "1984",
        ]
    );
    assert_eq!(
        paragraphs(VTT, DocumentFormat::Vtt),
        [
            "Tom & Mary walk to the «old harbour» today.",
            "We †sing †this song",
            "Is 1 < 2?",
            "Of course it is.",
        ]
    );
    let after_a_silence = srt(&["I went", "home."]).replace("00:00:02", "00:00:09");
    assert_eq!(paragraphs(&after_a_silence, DocumentFormat::Srt).len(), 2);
    assert_eq!(
        paragraphs(&srt(&["and so on"; 13]), DocumentFormat::Srt).len(),
        3
    );
}

#[test]
fn a_sentence_is_shared_back_over_its_cues() {
    for (cues, translation, expected) in [
        (
            [
                "<i>When the train left,</i>",
                "we were still\nstanding there.",
            ],
            "Als der Zug endlich abfuhr, standen wir immer noch dort.",
            [
                "<i>Als der Zug endlich abfuhr,</i>",
                "standen wir\nimmer noch dort.",
            ],
        ),
        (
            ["I saw <b>it</b> there", "with my eyes."],
            "Ich ^0^sah es dort selbst^/0^ an.",
            ["Ich <b>sah es dort</b>", "<b>selbst</b> an."],
        ),
        (["Thank you", "very much."], "Danke.", ["Danke.", "…"]),
        (
            ["The cat is", "asleep now."],
            "猫が寝ている",
            ["猫が寝", "ている"],
        ),
    ] {
        assert_eq!(
            translated(&srt(&cues), DocumentFormat::Srt, &[translation]),
            srt(&expected)
        );
    }
    assert_holds(
        &capitals(VTT, DocumentFormat::Vtt),
        &[
            "Language: de",
            "NOTE This is not",
            "<v Anna>TOM &amp; MARY",
            "IS 1 &lt; 2?</v>",
        ],
    );
}

#[test]
fn subtitles_are_read_as_people_save_them() {
    let clean = paragraphs(SRT, DocumentFormat::Srt);
    for saved in [
        SRT.replace('\n', "\r"),
        SRT.replace('\n', "\r\r\n"),
        SRT.replace('\n', " \n\n"),
        SRT.replace("\n\n", "\n"),
        SRT.replace(",000", ".000"),
    ] {
        assert_eq!(paragraphs(&saved, DocumentFormat::Srt), clean, "{saved}");
    }
}

#[test]
fn markdown_gives_its_prose() {
    assert_eq!(
        paragraphs(MARKDOWN, DocumentFormat::Markdown).join("\n"),
        "The «new» house\nbuild status\nDocs
A paragraph that is «wrapped over two lines», with ■, a «link», a «shortcut», a «collapsed» one, \
a «full one» and ■.† It costs 5 * 3 & «more» less.
After a hard break, press ■ or «this «key»» † now.\na hint\nSetext heading
A quotation that goes on, with ■ and «its» ■ name.\na black cat
First item\nBuy milk.\n«Bold:» and plain\nshortcut\nName\nUse\neither «this» | that
Click here\nInside ■ stays.\nUse a Vec■ here.\nThe text of a footnote."
    );
    assert_holds(
        &capitals(MARKDOWN, DocumentFormat::Markdown),
        &[
            "[SHORTCUT][shortcut],",
            "[COLLAPSED][collapsed] ",
            "\n> WITH ![A BLACK CAT](cat.png)",
        ],
    );
}

#[test]
fn markdown_is_escaped_only_where_it_must_be() {
    for (source, translation, expected) in [
        (
            "See [[Page]] at x.org/~a/_b",
            "Siehe ^0^ x.org/~a/_b",
            "Siehe [[Page]] x.org/~a/_b",
        ),
        ("## 1. The start", "1. Der Anfang", "## 1. Der Anfang"),
        (
            "On May 1st",
            "1. Mai *frei* <b>",
            "1\\. Mai \\*frei\\* \\<b>",
        ),
        ("A star * here", "Ein *Stern*", "Ein \\*Stern\\*"),
        (
            "The _house_ door",
            "Die ^0^Haus^/0^tür",
            "Die <em>Haus</em>tür",
        ),
        (
            "> one two\n> three four",
            "eins zwei - drei vier",
            "> eins zwei\n> \\- drei vier",
        ),
        ("[a](1) or [b](2)", "^0^x ^1^y^/1^ z^/0^", "[x ](1)[y](2) z"),
    ] {
        assert_eq!(
            translated(source, DocumentFormat::Markdown, &[translation]),
            expected
        );
    }
}

#[test]
fn html_gives_its_text_and_attributes() {
    assert_eq!(
        paragraphs(HTML, DocumentFormat::Html).join("\n"),
        "A small shop\nTom & Mary\nHome\nAbout\nAbout us\nGood morning
I like «red «and green»» apples, «this book» and «that one».† Run ■† now.\nIt's a \"link\"
A new line\nbut not this\nWe sell ■ and ■ ■ here.\na black cat\nBuy milk.
Badly\nnested\ntags\nstay\nput.\nYour name\nSend\nYour words\nNo scripts here."
    );
    assert_holds(
        &capitals(&HTML.replace("utf-8", "windows-1252"), DocumentFormat::Html),
        &[
            "<html lang=\"de\">",
            "<meta charset=\"utf-8\">",
            "<a href=/about title=\"ABOUT\">",
            "title='IT&#39;S A &quot;LINK&quot;'",
            "<span lang=\"fr\">crème",
        ],
    );
}

#[test]
fn po_gets_only_its_empty_targets_filled() {
    assert_holds(
        &capitals(PO, DocumentFormat::Po),
        &[
            "msgstr \"Öffne die Tür.\"",
            "msgstr \"Schließ sie.\"",
            r#"msgstr "COPIED %s TO <b>%d DISKS</b>, 100%% \"FULL\".\n""#,
            "msgstr[0] \"%d LETTER FROM %s\"\nmsgstr[1] \"%d LETTERS FROM %s\"",
            "msgstr \"\"\n\"USAGE: COPY <file>\\n\"\n\"  -A\\tCOPY ALL THE FILES THAT\\n\"\n",
        ],
    );
    let template = r#"msgid ""
msgstr "Language: \nContent-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n""#;
    assert_holds(
        &capitals(template, DocumentFormat::Po),
        &[
            "Language: de\\n",
            "charset=UTF-8\\n",
            "nplurals=2; plural=(n != 1);\\n",
        ],
    );
}

#[test]
fn reordered_directives_still_get_their_own_arguments() {
    for (flag, source, expected) in [
        ("c", "%s has %5lu", "%2$5lu von 9%% hat %1$s"),
        ("c", "%s has %*d", "%s von 9%% hat %*d"),
        ("c", "%1$s has %2$d", "%2$d von 9%% hat %1$s"),
        ("python", "%s has %d", "%s von 9%% hat %d"),
        ("python", "%(who)s has %(n)d", "%(n)d von 9%% hat %(who)s"),
    ] {
        let entry = format!("#, {flag}-format\nmsgid \"{source}\"\nmsgstr \"\"");
        let result = translated(&entry, DocumentFormat::Po, &["^1^ von 9% hat ^0^"]);
        assert_holds(&result, &[&format!("msgstr \"{expected}\"")]);
    }
}

#[test]
fn xliff_gets_a_target_with_its_codes() {
    assert_eq!(
        paragraphs(XLIFF_1, DocumentFormat::Xliff),
        [
            "Tom & ■ like «red» and «green» ■ cakes.",
            "Press «this key» now.",
            "It rains.",
            "It snows.",
            "Read «this book» today.",
        ]
    );
    assert_holds(
        &capitals(
            &XLIFF_1.replace(" target-language=\"de\"", ""),
            DocumentFormat::Xliff,
        ),
        &[
            "datatype=\"html\" target-language=\"de\">",
            "<target>Öffne <g id=\"1\">die Tür</g>",
            "</source>\n        <target state=\"needs-review-translation\">TOM &amp; <x id=\"1\"/>",
            "<target state=\"needs-review-translation\">PRESS &lt;b&gt;THIS KEY&lt;/b&gt; NOW.<",
            "<mrk mtype=\"seg\" mid=\"2\">IT SNOWS.</mrk></target>",
            "<![CDATA[<p>READ <a href=\"b\">THIS BOOK</a> TODAY.</p>]]></target>",
            "<source>Kept</source></trans-unit>",
        ],
    );
    assert_holds(
        &translated(
            XLIFF_2,
            DocumentFormat::Xliff,
            &["^3^ ^1^grün^/1^ ^2^ ^0^rot^/0^"],
        ),
        &[
            "<segment state=\"initial\" subState=\"bleuprint:machine-translated\">",
            "<target><sm id=\"4\" translate=\"no\"/>Big Apple<em startRef=\"4\"/> <sc id=\"2\"/>grün\
             <ec startRef=\"2\"/> <ph id=\"3\"/> <pc id=\"1\">rot</pc></target>",
        ],
    );
}

#[test]
fn bilingual_files_give_their_approved_pairs() {
    for (found, expected, skipped) in [
        (
            po_pairs(PO, Markup::Dropped),
            &[
                "9 Open the door.|Öffne die Tür.",
                "29 One apple|Ein Apfel",
                "29 Many apples|Viele Äpfel",
            ][..],
            5,
        ),
        (
            xliff_pairs(XLIFF_1, Markup::Dropped),
            &["5 Open the door.|Öffne die Tür."],
            5,
        ),
        (
            xliff_pairs(XLIFF_2, Markup::Dropped),
            &["4 Open the door.|Öffne die Tür."],
            2,
        ),
    ] {
        let found = found.unwrap();
        let pairs = found.pairs.iter();
        let pairs = pairs.map(|pair| format!("{} {}|{}", pair.line, pair.source, pair.target));
        assert_eq!(Vec::from_iter(pairs), expected);
        assert_eq!(found.skipped, skipped);
        assert_eq!(found.pairs[0].target_language.as_deref(), Some("de"));
    }
}

#[test]
fn two_target_languages_are_not_mixed() {
    for (format, text) in [
        (DocumentFormat::Po, PO),
        (DocumentFormat::Xliff, XLIFF_1),
        (DocumentFormat::Xliff, XLIFF_2),
    ] {
        let document = Document::read(text.as_bytes(), format).unwrap();
        assert!(document.check_target("de-AT").is_ok());
        assert!(matches!(
            document.check_target("fr"),
            Err(Error::OtherLanguage { .. })
        ));
    }
}

#[test]
fn docx_gives_sentences_across_runs() {
    assert_eq!(
        paragraphs(DOCX, DocumentFormat::Docx),
        [
            "Good morning",
            "I like †«red†» apples & ««this book»».",
            "After a tab",
            "See page ■ or «our site»†« today»",
            "First chapter",
            "Last chapter",
            "Run ■† in a cell",
            "In a box",
        ]
    );
    let part = |root, runs| format!("<w:{root} xmlns:w=\"w\"><w:p>{runs}</w:p></w:{root}>");
    let run = |format, text| format!("<w:r>{format}<w:t xml:space=\"preserve\">{text}</w:t></w:r>");
    let bold = "<w:rPr><w:b/></w:rPr>";
    let source = part("document", run("", "A door that is ") + &run(bold, "red"));
    let expected = run("", "Eine ") + &run(bold, "rote") + &run("", " Tür");
    assert_eq!(
        translated(&source, DocumentFormat::Docx, &["Eine ^0^rote^/0^ Tür"]),
        part("document", expected)
    );

    let file = archive(&[
        (MAIN_PART, DOCX),
        ("word/header2.xml", &part("hdr", run("", "top"))),
        ("word/footnotes.xml", &part("footnotes", run("", "note"))),
        (
            "word/styles.xml",
            "<w:styles><w:lang w:val=\"en-US\"/></w:styles>",
        ),
        ("word/media/a.png", "image"),
    ]);
    let result = in_capitals(&Document::read(&file, DocumentFormat::Docx).unwrap());
    for (name, expected) in [
        (MAIN_PART, ">IN A BOX<"),
        ("word/header2.xml", ">TOP<"),
        ("word/footnotes.xml", ">NOTE<"),
        ("word/styles.xml", "w:val=\"de\""),
        ("word/media/a.png", "image"),
    ] {
        assert_holds(&member(&result, name), &[expected]);
    }
}
