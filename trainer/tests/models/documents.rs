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
    assert!(scratch.text("out").starts_with("Girl"));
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
            "looks like en, and is being translated from de: try --from en",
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
    let stderr = scratch
        .write("text", "Die Band The Who ist in Berlin.\n")
        .succeeds("translate -i text")
        .stderr;
    assert_eq!(stderr, "");
}
