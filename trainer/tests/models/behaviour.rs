//! What people really type, given to the default model and to one that has just been trained.

use std::collections::{BTreeMap, HashMap};

use super::Scratch;

struct Case {
    kind: String,
    from: String,
    input: String,
    due: Vec<String>,
    is_known_miss: bool,
}

fn unescape(column: &str) -> String {
    let unescape = |part: &str| {
        part.replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\s", " ")
    };
    Vec::from_iter(column.split("\\\\").map(unescape)).join("\\")
}

/// The text without the separators between digits.
fn without_separators(text: &str) -> String {
    let is_separator = |at: usize| {
        text[..at].ends_with(|c: char| c.is_ascii_digit())
            && text[at..].starts_with(['.', ','])
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let kept = text.char_indices().filter(|&(at, _)| !is_separator(at));
    kept.map(|(_, character)| character).collect()
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut kind = "";
    for line in include_str!("behaviour.tsv").lines() {
        if line.starts_with('[') {
            kind = line;
        } else if !line.is_empty() && !line.starts_with('#') {
            let mut columns = line.split('\t').map(unescape);
            let from = columns.next().unwrap();
            let is_known_miss = from.starts_with('!');
            let from = from.trim_start_matches('!').to_owned();
            let input = columns.next().unwrap();
            cases.push(Case {
                kind: kind.into(),
                from,
                input,
                due: columns.collect(),
                is_known_miss,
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
        output == exact.strip_prefix(' ').unwrap_or(exact)
    } else if let Some(tidy) = due.strip_prefix("= ") {
        gist(output) == gist(&translations[tidy])
    } else {
        let output = without_separators(output);
        let mut alternatives = due.split('|').map(without_separators);
        alternatives.any(|it| output.contains(&it) || output.to_lowercase().contains(&it))
    }
}

/// With `--nocapture` it gives the score of each kind, and the misses.
#[test]
fn the_default_model_misses_only_the_known_cases() {
    let scratch = Scratch::with_recipes();
    let cases = cases();
    let mut scores = BTreeMap::<&str, [usize; 2]>::new();
    let mut new_misses = Vec::new();
    for from in ["de", "en"] {
        let cases = cases.iter().filter(|case| case.from == from);
        let tidy_forms = cases
            .clone()
            .flat_map(|case| &case.due)
            .filter_map(|due| due.strip_prefix("= "));
        let texts = Vec::from_iter(cases.clone().map(|case| &*case.input).chain(tidy_forms));
        let translations = translate(&scratch, &format!("--from {from}"), &texts);
        for case in cases {
            let output = &translations[&*case.input];
            let dues = case.due.iter().map(String::as_str);
            let mut missed = Vec::from_iter(dues.filter(|due| !holds(due, output, &translations)));
            missed.extend((repeats(output) > repeats(&case.input) + 1).then_some("no repetition"));
            let [held, all] = scores.entry(&case.kind).or_default();
            *held += usize::from(missed.is_empty());
            *all += 1;
            if !missed.is_empty() {
                let miss = format!("{:?} gave {output:?}; due: {missed:?}", case.input);
                println!("{} {miss}", case.kind);
                new_misses.extend((!case.is_known_miss).then_some(miss));
            } else if case.is_known_miss {
                println!("{:?} holds, and need not be marked as a miss", case.input);
            }
        }
    }
    for (kind, [held, all]) in scores {
        println!("{kind} {held} of {all}");
    }
    assert!(
        cases.len() > 250 && new_misses.is_empty(),
        "{new_misses:#?}"
    );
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
    let numbers = 1_000..1_040;
    let clauses = Vec::from_iter(
        numbers
            .clone()
            .map(|number| format!("ich habe {number} Bücher")),
    );
    let texts = [" ", ", ", ". "].map(|between| clauses.join(between));
    let scratch = Scratch::with_recipes();
    let translations = translate(&scratch, "", &texts.each_ref().map(|text| &**text));
    for (text, translation) in &translations {
        let found = translation.split(|c: char| !c.is_ascii_digit());
        let found = Vec::<i32>::from_iter(found.filter_map(|run| run.parse().ok()));
        assert!(
            numbers.clone().all(|it| found.contains(&it)),
            "{translation}"
        );
        let nouns = translation.matches("books").count();
        // The model may drop a noun. Among so many like clauses in one sentence, it also loses its
        // place and repeats some.
        let due = if text.contains('.') {
            38..=40
        } else {
            30..=100
        };
        assert!(due.contains(&nouns), "{nouns}: {translation}");
    }
}
