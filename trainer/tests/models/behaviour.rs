//! What people really type, given to the default model and to one that has just been trained.

use std::collections::HashMap;

use super::Scratch;

struct Case {
    kind: String,
    from: String,
    input: String,
    due: Vec<String>,
}

fn cases() -> Vec<Case> {
    let (mut cases, mut kind) = (Vec::new(), "");
    for line in include_str!("behaviour.tsv").lines() {
        if line.starts_with('[') {
            kind = line;
        } else if !line.is_empty() && !line.starts_with('#') {
            let mut columns = line.split('\t').map(|column| column.replace("\\n", "\n"));
            let (from, input) = (columns.next().unwrap(), columns.next().unwrap());
            cases.push(Case {
                kind: kind.into(),
                from,
                input,
                due: columns.collect(),
            });
        }
    }
    cases
}

/// Each text with its translation, from one run of the command.
fn translate<'a>(scratch: &Scratch, flags: &str, texts: &[&'a str]) -> HashMap<&'a str, String> {
    scratch.write("input", texts.join("\n") + "\n");
    let output = scratch
        .succeeds(&format!("translate {flags} < input"))
        .stdout;
    let mut lines = output.lines();
    let mut take =
        |text: &str| Vec::from_iter(text.split('\n').map(|_| lines.next().unwrap())).join("\n");
    let translations = HashMap::from_iter(texts.iter().map(|&text| (text, take(text))));
    assert_eq!(lines.next(), None);
    translations
}

/// The most times that a word, or a phrase of up to four, stands in a row.
fn repeats(text: &str) -> usize {
    let text = text.to_lowercase();
    let words = Vec::from_iter(
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty()),
    );
    let from = |start: usize, length: usize| {
        let phrases = words[start..].chunks_exact(length);
        phrases
            .take_while(|phrase| *phrase == &words[start..start + length])
            .count()
    };
    (0..words.len())
        .flat_map(|start| (1..=4).map(move |length| from(start, length)))
        .max()
        .unwrap_or(0)
}

fn holds(due: &str, output: &str, translations: &HashMap<&str, String>) -> bool {
    let gist = |text: &str| {
        text.trim_end_matches(['.', '?', '!'])
            .to_uppercase()
            .replace(['„', '“', '”'], "\"")
    };
    if let Some(exact) = due.strip_prefix("==") {
        output == exact.trim_start_matches(' ')
    } else if let Some(tidy) = due.strip_prefix("= ") {
        gist(output) == gist(&translations[tidy])
    } else {
        due.split('|')
            .any(|part| output.contains(part) || output.to_lowercase().contains(part))
    }
}

/// With `--nocapture` it lists the cases that fail.
#[test]
fn the_default_model_gets_nine_cases_in_ten_right() {
    let (scratch, cases, mut failed) = (Scratch::with_recipes(), cases(), Vec::new());
    for from in ["de", "en"] {
        let cases = cases.iter().filter(|case| case.from == from);
        let tidy_forms = cases
            .clone()
            .flat_map(|case| &case.due)
            .filter_map(|due| due.strip_prefix("= "));
        let texts = Vec::from_iter(cases.clone().map(|case| &*case.input).chain(tidy_forms));
        let translations = translate(&scratch, &format!("--from {from}"), &texts);
        for Case {
            kind, input, due, ..
        } in cases
        {
            let output = &translations[&**input];
            let mut missed = Vec::from_iter(
                due.iter()
                    .map(|due| &**due)
                    .filter(|due| !holds(due, output, &translations)),
            );
            missed.extend((repeats(output) > repeats(input) + 1).then_some("no repetition"));
            if !missed.is_empty() {
                failed.push(format!("{kind} {input:?} gave {output:?}; due: {missed:?}"));
            }
        }
    }
    println!(
        "{} of {} hold\n{}",
        cases.len() - failed.len(),
        cases.len(),
        failed.join("\n")
    );
    assert!(cases.len() >= 100 && failed.len() * 10 <= cases.len());
}

/// The demo corpus has no name, number, address or emoji, and every sentence of it is tidy.
#[test]
fn a_users_model_learns_the_same_from_a_corpus_without_any() {
    let scratch = Scratch::with_recipes();
    scratch.succeeds("train transformer.toml --out run");
    let cases = [
        ("Katze", "Cat"),
        ("DER HUND SIEHT DIE KATZE.", "THE DOG SEES THE CAT."),
        ("der hund sieht die katze", "The dog sees the cat"),
        (
            "😀 Die A\u{308}rztin ruft den Mann. Привет!",
            "😀 The doctor calls the man. Привет!",
        ),
        ("Der Hund sieht die Okonkwo.", "The dog sees the Okonkwo."),
        (
            "Der a@example.org sieht die Katze.",
            "The a@example.org sees the cat.",
        ),
        (
            "Der Hund sieht die Katze 12:30.",
            "The dog sees the cat 12:30.",
        ),
    ];
    let translations = translate(&scratch, "--model run", &cases.map(|(input, _)| input));
    assert_eq!(
        cases.map(|(input, _)| &*translations[input]),
        cases.map(|(_, due)| due)
    );
}

#[test]
fn nothing_of_a_very_long_line_is_lost() {
    let numbers = 1_000..1_400;
    let clauses = Vec::from_iter(
        numbers
            .clone()
            .map(|number| format!("ich habe {number} Bücher")),
    );
    let texts = [" ", ", ", ". "].map(|between| clauses.join(between));
    let translations = translate(
        &Scratch::with_recipes(),
        "",
        &texts.each_ref().map(|text| &**text),
    );
    for (text, translation) in &translations {
        let found = translation
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|run| run.parse().ok());
        let mut found: Vec<i32> = found.collect();
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(numbers.clone()));
        // With no punctuation to go by, the cuts fall inside clauses and the model garbles some.
        let least = if text.contains([',', '.']) { 390 } else { 300 };
        assert!(
            (least..=410).contains(&translation.matches("books").count()),
            "{translation}"
        );
    }
}
