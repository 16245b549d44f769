//! `inspect` on a corpus, and what `train` makes of a dirty one.

use std::io::Read;

use serde_json::{Value, json};

use super::{Scratch, public};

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
fn public_tmx_and_sgml_are_read_whole() {
    let (Some(tmx), Some(sgml)) = (public("formats/ImportTest2A.tmx"), public("wmt/sgml")) else {
        return;
    };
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
fn a_line_lost_from_multi30k_is_located() {
    let Some(raw) = public("multi30k/raw") else {
        return;
    };
    let scratch = Scratch::with_recipes();
    let [german, english] = ["de", "en"].map(|code| {
        let (file, mut text) = (
            std::fs::File::open(raw.join(format!("train.{code}.gz"))).unwrap(),
            String::new(),
        );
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
