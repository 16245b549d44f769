//! `translate` keeps a project up to date: folders, catalogues in place, and message files.

use super::Scratch;

const DOG: &str = "The dog is black.";
const CAT: &str = "The cat is white.";

fn catalogue(language: &str, entries: &str) -> String {
    format!("msgid \"\"\nmsgstr \"Language: {language}\\n\"\n\n{entries}")
}

#[test]
fn a_folder_keeps_its_tree_and_names_what_it_skips() {
    let scratch = Scratch::with_recipes();
    scratch
        .write("en/index.md", "# Water\n")
        .write(
            "en/a/b/notes.txt",
            format!("\u{feff}{DOG}\r\n\r\n{CAT}\r\n"),
        )
        .write("en/a/app.pot", "msgid \"Water\"\nmsgstr \"\"\n")
        .write("en/logo.png", b"\x89PNG")
        .write("en/.git/readme.md", DOG)
        .write("en/broken.json", "{");
    let run = scratch.run("translate -i en -o en/de");
    assert_eq!(run.code, Some(1));
    for said in [
        "logo.png, which is in no format",
        ".git, which is hidden",
        "broken.json: line 1",
        "3 written",
    ] {
        assert!(run.stderr.contains(said), "{}", run.stderr);
    }
    assert_eq!(scratch.text("en/de/index.md"), "# Wasser\n");
    assert_eq!(
        scratch.text("en/de/a/b/notes.txt"),
        "Der Hund ist schwarz.\n\nDie Katze ist weiß.\n"
    );
    assert!(scratch.text("en/de/a/app.po").contains("msgstr \"Wasser\""));

    std::fs::remove_file(scratch.path("en/broken.json")).unwrap();
    let again = scratch.succeeds("translate -i en -o en/de").stderr;
    assert!(again.contains("0 written, 3 up to date"), "{again}");
    scratch.refuses("translate -i en", 1, "name one for its translation with -o");
}

#[test]
fn a_second_run_redoes_what_has_changed_and_keeps_each_edit() {
    let scratch = Scratch::with_recipes();
    let run = || scratch.succeeds("translate --from en -i en -o de").stderr;
    scratch
        .write("en/a.md", format!("{DOG}\n\n{CAT}\n"))
        .write("en/theirs.md", DOG)
        .write("de/theirs.md", "Von Hand.");
    assert!(run().contains("theirs.md, which this command did not write"));
    scratch
        .write("de/a.md", scratch.text("de/a.md").replace("Katze", "Mieze"))
        .write("en/a.md", format!("# Water\n\n{DOG}\n\n{CAT}\n"));
    assert!(run().contains("1 translated, 0 taken from the memory, 2 left"));
    let edited = "# Wasser\n\nDer Hund ist schwarz.\n\nDie Mieze ist weiß.\n";
    assert_eq!(scratch.text("de/a.md"), edited);

    scratch.write("en/a.md", scratch.text("en/a.md").replace("white", "small"));
    assert!(run().contains("keeps your edits at line 5"));
    assert_eq!(scratch.text("de/a.md"), edited);
    assert_eq!(scratch.text("de/theirs.md"), "Von Hand.");

    scratch.write("terms.csv", "en,de\ndog,Köter\n");
    scratch.succeeds("translate --from en -i en -o de --glossary terms.csv");
    assert_eq!(scratch.text("de/a.md"), edited.replace("Hund", "Köter"));
}

#[test]
fn a_file_of_messages_keeps_the_translations_that_it_has() {
    let scratch = Scratch::with_recipes();
    let run = || scratch.succeeds("translate --from en -i en.json -o de.json");
    scratch
        .write(
            "en.json",
            format!(r#"{{"pets": {{"dog": "{DOG}", "cat": "{CAT}"}}}}"#),
        )
        .write("de.json", r#"{"pets": {"cat": "Miau"}}"#);
    run();
    assert_eq!(
        scratch.text("de.json"),
        r#"{"pets": {"dog": "Der Hund ist schwarz.", "cat": "Miau"}}"#
    );
    scratch.write("en.json", scratch.text("en.json").replace("black", "small"));
    run();
    assert_eq!(
        scratch.text("de.json"),
        r#"{"pets": {"dog": "Der Hund ist klein.", "cat": "Miau"}}"#
    );
}

#[test]
fn catalogues_are_updated_in_place_and_only_in_their_own_language() {
    let scratch = Scratch::with_recipes();
    let empty = format!("msgid \"{DOG}\"\nmsgstr \"\"\n");
    let approved = format!("msgid \"{CAT}\"\nmsgstr \"Miau.\"\n\n{empty}");
    scratch
        .write("po/de.po", catalogue("de", &approved))
        .write("po/fr.po", catalogue("fr", &empty))
        .write("po/app.pot", &empty);
    let said = scratch.succeeds("translate --to de -i po -o po").stderr;
    assert!(
        said.contains("fr.po, which is to be translated into fr"),
        "{said}"
    );
    assert_eq!(scratch.text("po/fr.po"), catalogue("fr", &empty));
    assert_eq!(scratch.list("po"), ["app.pot", "de.po", "fr.po"]);
    let filled = scratch.text("po/de.po");
    assert!(filled.contains("\"Miau.\"") && filled.contains("\"Der Hund ist schwarz.\""));

    scratch.write("po/de.po", filled.replace("black", "small"));
    scratch.succeeds("translate -i po/de.po -o po/de.po");
    assert!(scratch.text("po/de.po").contains("\"Der Hund ist klein.\""));

    scratch.refuses(
        "translate -i po/app.pot -o po/de.po",
        1,
        "1 approved translations",
    );
    scratch.refuses(
        "translate -i po/app.pot -o po/app.pot",
        1,
        "would overwrite the input",
    );
}
