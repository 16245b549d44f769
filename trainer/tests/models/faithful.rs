//! What a text states is stated by its translation too, whatever words the default model chooses.

use super::Scratch;

/// Each source, in a file of this name, has a translation that holds its text.
#[track_caller]
fn assert_translations_hold(flags: &str, name: &str, cases: &[(&str, &str)]) {
    let scratch = Scratch::with_recipes();
    scratch.write(
        "terms",
        "Reis\trice\nplan\tTarif\napp\tAnwendung\tOmegaT's comment\n",
    );
    scratch.write(
        name,
        String::from_iter(cases.iter().flat_map(|(source, _)| [source, "\n"])),
    );
    let output = scratch
        .succeeds(&format!("translate {flags} -i {name}"))
        .stdout;
    assert_eq!(output.lines().count(), cases.len());
    let holds = |line: &str, due: &str| match due.strip_prefix("not ") {
        Some(barred) => !line.contains(barred),
        None => line.contains(due),
    };
    let missed = output
        .lines()
        .zip(cases)
        .filter(|(line, (_, due))| !holds(line, due));
    assert_eq!(Vec::from_iter(missed), []);
}

#[test]
fn a_mark_within_a_word_or_number_stays_on_its_characters() {
    assert_translations_hold(
        "--from en",
        "a.html",
        &[
            ("<p>Use 10<sup>6</sup> cells.</p>", "10<sup>6</sup>"),
            ("<p>Use 10<span>6</span> cells.</p>", "10<span>6</span>"),
            (
                "<p>It costs <del>20</del><ins>10</ins> dollars.</p>",
                "<del>20</del><ins>10</ins>",
            ),
            (
                "<p>The door is <del>red</del><ins>green</ins> now.</p>",
                "<del>rot</del> <ins>grün</ins>",
            ),
            ("<p>Pay in <s>30</s>14 days.</p>", "<s>30</s>14"),
            ("<p>The dog sleeps<b>12</b> in the garden.</p>", "<b>12</b>"),
        ],
    );
}

#[test]
fn fractions_and_powers_come_through_once() {
    assert_translations_hold(
        "--from de",
        "text",
        &[
            ("Die Wohnung hat 85 m² und einen Balkon.", "85 m² and"),
            ("Gib 1½ Tassen Mehl dazu.", " 1½ cup"),
            ("Gib ½ Tasse Mehl dazu.", " ½ "),
            ("Es ist 24½ Zoll breit und 29¾ Zoll lang.", "29¾ inches"),
        ],
    );
}

#[test]
fn separators_keep_a_number_s_value() {
    assert_translations_hold(
        "--from en",
        "text",
        &[
            ("It weighs 1.250 kilograms.", "1,250"),
            ("It costs 1,250 dollars.", "1.250"),
            ("Use rgb(255,128,100) here.", "(255,128,100)"),
            ("The point is at (100,200).", "(100,200)"),
            ("The list is [1,200,300].", "[1,200,300]"),
        ],
    );
    assert_translations_hold(
        "--from de",
        "text",
        &[
            ("Die Version 2.100 ist da.", "2.100"),
            ("Er hat 3,5 Hunde.", "3.5"),
        ],
    );
}

#[test]
fn what_is_no_language_comes_through_and_the_words_that_touch_it_are_translated() {
    assert_translations_hold(
        "--from en",
        "text",
        &[
            ("Please wait...", "..."),
            ("Please wait…", "…"),
            ("Today at %l:%M", "%l:%M"),
            ("Images (*.png *.jpg)", "(*.png *.jpg)"),
            ("The word ラーメン is long.", "ラーメン"),
            ("{% if a %}Close the door.{% endif %}", "not Close"),
            ("Hello world.\\nThe door is open.", "not The"),
            ("The shop opens at 9 am.", "not 9 am"),
        ],
    );
}

#[test]
fn a_glossary_replaces_the_forms_of_its_terms_and_no_other_word() {
    assert_translations_hold(
        "--from de --glossary terms",
        "text",
        &[
            ("Die Reise war lang.", "not rice"),
            ("Der Reis ist gut.", "rice"),
        ],
    );
    assert_translations_hold(
        "--from en --glossary terms",
        "text",
        &[
            ("Two planes landed.", "not Tarif"),
            ("We have two plans.", "Tarif"),
            ("The app is open.", "Anwendung"),
        ],
    );
}
