//! `translate` on documents, and with a glossary and a memory. It uses the default model.

use super::Scratch;

#[test]
fn a_document_comes_out_as_the_same_kind_of_file() {
    let scratch = Scratch::with_recipes();
    for (name, source, due) in [
        (
            "a.srt",
            "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Der Hund ist im Wasser.</i>\r\n",
            "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>The dog is in the water.</i>\r\n",
        ),
        (
            "a.md",
            "# Guten Morgen\n\n```\nDer Hund\n```\n\n- Der [Hund](a.html) ist im Wasser.\n",
            "# Good morning\n\n```\nDer Hund\n```\n\n- The [dog](a.html) is in the water.\n",
        ),
        (
            "a.html",
            "<html lang=\"en\"><p>The <b>dog</b> is black.</p><p translate=\"no\">The dog</p></html>",
            "<html lang=\"de\"><p>Der <b>Hund</b> ist schwarz.</p><p translate=\"no\">The dog</p></html>",
        ),
    ] {
        scratch
            .write(name, source)
            .succeeds(&format!("translate -i {name} -o out"));
        assert_eq!(scratch.text("out"), due);
    }
    let piped = scratch
        .succeeds("translate --format markdown < a.md")
        .stdout;
    assert!(piped.contains("```\nDer Hund\n```"), "{piped}");
    let by_line = scratch.succeeds("translate -i a.md --format text").stdout;
    assert!(by_line.contains("```\nThe dog\n```"), "{by_line}");
    scratch.refuses(
        "translate -i a.md --format markdown --json",
        1,
        "--format text only",
    );
}

#[test]
fn a_failure_leaves_the_old_output() {
    let scratch = Scratch::with_recipes();
    scratch.write("out", "precious");
    scratch
        .write("a.docx", "no archive")
        .write("a.xlf", "<xliff><file>");
    scratch
        .write("a.md", b"M\xe4dchen")
        .write("a.txt", b"Hallo\nM\xe4dchen\n");
    for name in ["a.docx", "a.xlf", "a.md", "a.txt"] {
        scratch.refuses(&format!("translate -i {name} -o out"), 1, name);
    }
    scratch.refuses("translate -o out < a.txt", 1, "line 2");
    assert_eq!(scratch.text("out"), "precious");
    assert!(!scratch.list(".").iter().any(|name| name.starts_with('.')));

    scratch.succeeds("translate -i a.md --encoding cp1252 -o out");
    assert!(scratch.text("out").to_lowercase().contains("girl"));
}

#[cfg(unix)]
#[test]
fn the_output_is_never_appended_to_the_input() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", "Hallo\n");
    let output = scratch
        .shell("$BLEUPRINT translate -i de >> de")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("standard output is the input"));
    assert_eq!(scratch.text("de"), "Hallo\n");
}

#[test]
fn terms_and_approved_segments_are_used() {
    let scratch = Scratch::with_recipes();
    scratch.write("terms.csv", "en,de\nhound,Hund\n").write(
        "memory.tsv",
        "de\ten\nEs regnet.\tIt pours.\nSiehe <b>oben</b>.\tSee <b>above</b>.\n",
    );
    scratch.write(
        "de",
        "Der Hund ist im Wasser.\n- Es  regnet. Ich bin müde.\n  Siehe <b>oben</b>.\n",
    );
    let output = scratch
        .succeeds("translate --glossary terms.csv --memory memory.tsv -i de")
        .stdout;
    let lines = Vec::from_iter(output.lines());
    assert!(lines[0].contains("hound is in the water"), "{output}");
    assert!(lines[1].starts_with("- It pours. I"), "{output}");
    assert_eq!(lines[2], "  See <b>above</b>.");
    scratch.refuses(
        "translate --glossary terms.csv -i de -o terms.csv",
        1,
        "would overwrite",
    );
}

#[test]
fn the_wrong_language_and_an_unknown_script_are_named_once() {
    let scratch = Scratch::with_recipes();
    for (text, warning) in [
        (
            "Where is the station?\nThe dog is black.\n",
            "Translating en→de, as the text is in en.",
        ),
        (
            "Je ne sais pas ce que vous voulez dire avec cette phrase.\n",
            "looks like fr",
        ),
        ("Привет, как дела?\nХорошо.\n", "Cyrillic"),
    ] {
        let stderr = scratch
            .write("text", text)
            .succeeds("translate -i text")
            .stderr;
        assert_eq!(
            (stderr.lines().count(), stderr.contains(warning)),
            (1, true),
            "{stderr}"
        );
    }
    scratch.write("text", "Where is the dog? The dog is black.\n");
    assert!(
        scratch
            .succeeds("translate -i text")
            .stdout
            .contains("Hund")
    );
    let stderr = scratch.succeeds("translate --from de -i text").stderr;
    assert!(
        stderr.contains("looks like en, and is being translated from de: try --from en"),
        "{stderr}"
    );
    let stderr = scratch
        .write("text", "Die Band The Who ist in Berlin.\n")
        .succeeds("translate -i text")
        .stderr;
    assert_eq!(stderr, "");
}

#[test]
fn a_format_that_is_not_translated_is_refused_by_name() {
    let scratch = Scratch::with_recipes();
    for (name, bytes, message) in [
        (
            "en.jsonl",
            &b"{\"save\": \"Save\"}"[..],
            "is JSON Lines, and",
        ),
        ("en.yml", b"save: Save changes", "give --format text"),
        ("film.ass", b"[Script Info]", "a subtitle file in ASS"),
        ("talk.pptx", b"PK\x03\x04\xff", "a presentation"),
        ("letter.txt", b"%PDF-1.7\n%\xe2\xe3", "a PDF document"),
        ("packed", b"\x1f\x8b\x08", "let its name end in .gz"),
        ("program", b"\x7fELF\xff\0\0", "is not text"),
    ] {
        scratch
            .write(name, bytes)
            .refuses(&format!("translate -i {name}"), 1, message);
    }
    scratch.refuses("translate < letter.txt", 1, "a PDF document");
    scratch.succeeds("translate --from en --format text -i en.yml");
    scratch.write("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHallo\n");
    scratch.refuses(
        "translate -i a.srt -o a.vtt",
        1,
        "keeps the format of its source",
    );
    scratch.refuses("translate -i a.srt -o -", 1, "write ./-");
}

#[test]
fn each_file_of_an_xliff_has_its_own_direction_and_all_are_counted() {
    let file = |from, to, units: &str| {
        format!(
            r#"<file source-language="{from}" target-language="{to}"><body>{units}</body></file>"#
        )
    };
    let unit = |content| format!("<trans-unit>{content}</trans-unit>");
    let english = unit("<source>The dog is black.</source>")
        + &unit("<source>Yes</source><target>Ja</target>");
    let german = unit("<source>Der Hund ist im Wasser.</source>");
    let scratch = Scratch::with_recipes();
    scratch.write(
        "a.xlf",
        format!(
            "<xliff>{}{}</xliff>",
            file("en", "de", &english),
            file("de", "en", &german)
        ),
    );
    let run = scratch.succeeds("translate -i a.xlf");
    assert!(
        run.stdout.contains(">Der Hund ist schwarz.<")
            && run.stdout.contains(">The dog is in the water.<"),
        "{}",
        run.stdout
    );
    assert!(
        run.stderr
            .ends_with("2 translated, 0 taken from the memory, 1 left as they were.\n"),
        "{}",
        run.stderr
    );

    scratch.write(
        "a.xlf",
        format!("<xliff>{}</xliff>", file("en", "fr", &english)),
    );
    scratch.refuses("translate --from en -i a.xlf", 1, "from en into fr");
}

#[test]
fn several_memories_give_their_own_markup() {
    let scratch = Scratch::with_recipes();
    let bold =
        |word| format!(r#"<bpt i="1" x="1">&lt;b&gt;</bpt>{word}<ept i="1">&lt;/b&gt;</ept>"#);
    let [save, speichern] = ["Save", "Speichern"].map(bold);
    scratch.write("old.tmx", format!(
        r#"<tmx><body><tu><tuv xml:lang="en"><seg>Click {save} in <ph x="2">1</ph>.</seg></tuv><tuv xml:lang="de"><seg>In <ph x="2">1</ph> auf {speichern} klicken.</seg></tuv></tu></body></tmx>"#
    ));
    scratch.write(
        "new.tsv",
        "en\tde\nInstall `x` with pip:\tMit pip wird `x` installiert:\n",
    );
    scratch.write(
        "a.md",
        "Click **Save** in `File`.\n\nInstall `x` with pip:\n",
    );
    let run = scratch.succeeds("translate --from en --memory old.tmx --memory new.tsv -i a.md");
    assert_eq!(
        run.stdout,
        "In `File` auf **Speichern** klicken.\n\nMit pip wird `x` installiert:\n"
    );
    assert!(
        run.stderr.contains("0 translated, 2 taken from the memory"),
        "{}",
        run.stderr
    );
}
