//! `inspect` on a corpus, and what `train` makes of a dirty one.

use std::io::Read;

use serde_json::{Value, json};

use super::Scratch;
use super::scratch::public_data;

/// Thirty sound pairs, and then one with each fault.
fn dirty() -> Scratch {
    let scratch = Scratch::with_recipes();
    let sound = String::from_iter(
        (0..30).map(|number| format!("Das ist Satz {number}.\tThis is sentence {number}.\n")),
    );
    let faulty = [
        "Allein.\t",
        "Das ist Satz 3.\tThis is sentence 3.",
        "Not translated yet.\tnot translated yet",
        "Ja.\tThis one goes on and on, far longer than what it claims to translate.",
        "Ein Tab\tmitten drin\tA tab inside",
        "Das wird geprüft!\tThis is checked.",
    ];
    scratch
        .write("pairs.tsv", format!("de\ten\n{sound}{}", faulty.join("\n")))
        .write("test.tsv", "das wird geprüft\tIt is tested.");
    scratch
}

fn lines_and_reasons(list: &str) -> Value {
    let records = list.lines().map(|line| line.parse::<Value>().unwrap());
    records
        .map(|record| json!([record["line"], record["reason"]]))
        .collect()
}

#[test]
fn every_fault_is_counted_and_listed() {
    let scratch = dirty();
    let summary = scratch.json("inspect pairs.tsv --test test.tsv --json");
    assert_eq!(
        json!([
            summary["pairs"],
            summary["kept"],
            summary["source_length"]["median"]
        ]),
        json!([36, 30, 16])
    );
    for fault in [
        "empty",
        "duplicate",
        "untranslated",
        "unequal",
        "extra-cells",
        "overlap",
    ] {
        assert_eq!(summary["faults"][fault]["pairs"], 1, "{fault}");
    }
    let due = json!([
        [32, "empty"],
        [33, "duplicate"],
        [34, "untranslated"],
        [35, "unequal"],
        [36, "extra-cells"],
        [37, "overlap"]
    ]);
    assert_eq!(
        lines_and_reasons(
            &scratch
                .succeeds("inspect pairs.tsv --test test.tsv --dropped")
                .stdout
        ),
        due
    );

    let run =
        scratch.succeeds("train gru.toml --train pairs.tsv --test test.tsv --steps 1 --out run");
    assert!(
        run.stderr
            .contains("1 duplicate, dropped (the first is line 33)")
            && run.stderr.contains("28 examples"),
        "{}",
        run.stderr
    );
    let listed = lines_and_reasons(&scratch.text("run/dropped.jsonl"));
    assert_eq!(
        (&listed[0][1], &listed.as_array().unwrap()[2..]),
        (&json!("held-out"), &due.as_array().unwrap()[..])
    );
}

#[test]
fn a_fault_is_kept_on_request_or_when_it_is_the_rule() {
    let scratch = dirty();
    assert_eq!(
        scratch.json("inspect pairs.tsv --keep duplicate,unequal --json")["kept"],
        33
    );
    let summary = scratch
        .write("same", "Eins zwei .\nDrei vier .\n")
        .json("inspect same same --valid same same --json");
    assert_eq!(summary["kept"], 2);
    for warning in [
        "learn to copy",
        "reward memory",
        "source and target text looks already tokenised",
    ] {
        assert!(
            summary["warnings"].to_string().contains(warning),
            "{summary}"
        );
    }
}

#[test]
fn several_corpora_make_one() {
    let scratch = dirty();
    scratch
        .write("a.de", "Eins\nZwei\n")
        .write("a.en", "One\nTwo\n")
        .write("b.jsonl", r#"{"translation": {"de": "Eins", "en": "One"}}"#);
    let summary = scratch.json("inspect --corpus demo --train a.de a.en --train b.jsonl --json");
    assert_eq!(
        json!([
            summary["pairs"],
            summary["validation_pairs"],
            summary["faults"]["duplicate"]["first"]
        ]),
        json!([12_003, 200, "line 1 of b.jsonl"])
    );
}

#[test]
fn columns_can_be_named_for_every_command() {
    let scratch = Scratch::with_recipes();
    let row = |number| format!("Ein Satz {number}.,A draft {number}.,This is sentence {number}.\n");
    scratch.write(
        "a.csv",
        format!("Text,Draft,Final\n{}", String::from_iter((0..6).map(row))),
    );
    for command in [
        "inspect",
        "train gru.toml --steps 1 --out run --train",
        "evaluate --test",
    ] {
        scratch.refuses(&format!("{command} a.csv"), 1, r#"column 3 "Final""#);
        scratch.refuses(
            &format!("{command} a.csv --columns Text,Last"),
            1,
            "lacks the columns",
        );
        scratch.succeeds(&format!("{command} a.csv --columns text,Final"));
    }
    for columns in ["Text,Final", "1,3", "A,C", "Text,3"] {
        let summary = scratch.json(&format!("inspect a.csv --columns {columns} --json"));
        assert_eq!(
            summary["first_pair"],
            json!(["Ein Satz 0.", "This is sentence 0."]),
            "{columns}"
        );
    }
    assert!(scratch.text("run/recipe.toml").contains("Final"));
}

#[test]
fn a_test_set_of_whole_documents_is_named_before_any_work() {
    let scratch = dirty();
    scratch
        .write("long.de", "Der Hund bellt. ".repeat(120))
        .write("long.en", "The dog barks. ".repeat(120));
    let summary = scratch.json("inspect pairs.tsv --test long.de long.en --json");
    let warnings = summary["warnings"].to_string();
    assert!(
        warnings.contains("every pair of long.de + long.en has a side of more than 256 tokens"),
        "{warnings}"
    );
    scratch.refuses(
        "evaluate --test long.de long.en",
        1,
        "cannot evaluate on long.de + long.en",
    );
}

#[test]
fn a_wide_table_is_refused_with_a_few_of_its_columns() {
    let row =
        |row| Vec::from_iter((0..10_000).map(|at| format!("word {row} of cell {at}"))).join(",");
    let scratch = Scratch::with_recipes();
    scratch.write("wide.csv", Vec::from_iter((0..5).map(row)).join("\n"));
    scratch.refuses("inspect wide.csv", 1, "and 9988 more");
}

#[cfg(unix)]
#[test]
fn names_and_text_from_a_corpus_cannot_steer_the_terminal() {
    let name = "m\x1b[31m.tsv";
    let scratch = Scratch::with_recipes();
    scratch.write(
        name,
        "Ein \u{9b}Hund\u{202e}.\tA dog.\n".repeat(2) + "Eine Tür.\tA door.",
    );
    for flags in ["", "--json", "--dropped"] {
        let printed = scratch.succeeds(&format!("inspect {name} {flags}")).stdout;
        assert!(printed.contains(r"m\u001b[31m"), "{printed}");
        assert!(
            !printed.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{printed}"
        );
    }
}

#[test]
#[ignore = "needs public data"]
fn sound_corpora_in_the_public_data_give_no_warning() {
    let scratch = Scratch::with_recipes();
    for folder in ["general/parallel", "domains"] {
        let paths = Vec::from_iter(public_data(folder).read_dir().unwrap());
        assert!(paths.len() >= 3, "{folder}");
        for path in paths.into_iter().map(|entry| entry.unwrap().path()) {
            let mut inspect = scratch.command("inspect --from en --to de --json");
            let summary: Value =
                serde_json::from_slice(&inspect.arg(&path).output().unwrap().stdout).unwrap();
            let reading = &summary["inputs"][0]["reading"];
            assert_eq!(
                json!([reading, summary["warnings"]]),
                json!(["columns 1 and 2 between tabs, from line 1", []]),
                "{}",
                path.display()
            );
        }
    }
}

#[test]
#[ignore = "needs public data"]
fn tmx_and_sgml_in_the_public_data_are_read_whole() {
    let tmx = public_data("formats/ImportTest2A.tmx");
    let sgml = public_data("wmt/sgml");
    let scratch = Scratch::with_recipes();
    for (name, path) in [
        ("a.tmx", tmx),
        ("src", sgml.join("newstest2017-enfi-src.en.sgm")),
        ("ref", sgml.join("newstest2017-enfi-ref.fi.sgm")),
    ] {
        scratch.write(name, std::fs::read(path).unwrap());
    }
    for flags in ["", "--from en --to fr"] {
        let summary = scratch.json(&format!("inspect a.tmx {flags} --json"));
        assert_eq!(
            json!([summary["pairs"], summary["kept"], summary["first_pair"]]),
            json!([
                7,
                7,
                ["The big black cat sleeps.", "Le gros chat noir dors."]
            ])
        );
    }
    let summary = scratch.json("inspect src ref --json");
    assert_eq!(
        json!([summary["pairs"], summary["warnings"]]),
        json!([3002, []])
    );
}

#[test]
#[ignore = "needs public data"]
fn a_line_lost_from_multi30k_in_the_public_data_is_located() {
    let raw = public_data("multi30k/raw");
    let scratch = Scratch::with_recipes();
    let [german, english] = ["de", "en"].map(|code| {
        let file = std::fs::File::open(raw.join(format!("train.{code}.gz"))).unwrap();
        let mut text = String::new();
        flate2::read::GzDecoder::new(file)
            .read_to_string(&mut text)
            .unwrap();
        text
    });
    assert_eq!(
        scratch
            .write("de", &german)
            .write("en", english)
            .json("inspect de en --json")["warnings"],
        json!([])
    );
    for lost in [3_001, 14_500, 21_777] {
        let mut lines = Vec::from_iter(german.lines());
        lines.remove(lost - 1);
        scratch.write("de", lines.join("\n")).refuses(
            "inspect de en",
            1,
            "de has 28999 lines, en has 29000. They drift apart at about line",
        );
        let summary = scratch
            .write("de", lines.join("\n") + "\nEin Satz mehr.")
            .json("inspect de en --json");
        assert!(
            summary["inputs"][0]["drift_line"]
                .as_u64()
                .unwrap()
                .abs_diff(lost as u64)
                <= 20,
            "{summary}"
        );
    }
}
