//! The shipped models' quality, on model-written text that none of them has trained on.

use std::collections::BTreeMap;

use regex::RegexBuilder;

use super::Scratch;

#[test]
fn the_shipped_models_keep_their_scores_on_everyday_text() {
    let scratch = Scratch::with_recipes();
    scratch.write(
        "pairs.tsv",
        include_str!("../../recipes/general/validation.tsv"),
    );
    // The Multi30k models know only captions, so their scores are low.
    for (model, from, to, least) in [
        ("general", "de", "en", 74.0),
        ("general", "en", "de", 74.0),
        ("multi30k-transformer", "de", "en", 24.0),
        ("multi30k-gru", "de", "en", 21.0),
    ] {
        let flags = format!("--model {model} --from {from} --to {to} --beam 1");
        let evaluation = scratch.json(&format!("evaluate {flags} --test pairs.tsv --json"));
        let chrf = evaluation["chrf"].as_f64().unwrap();
        assert!(chrf > least, "{model}, from {from}: {chrf}");
    }
}

/// With `--nocapture` it gives the count of each kind, and the misses.
#[test]
fn the_default_model_gets_names_numbers_times_and_negations_right() {
    let scratch = Scratch::with_recipes();
    let rows = include_str!("details.tsv").lines().skip(1);
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('\t'))));
    let mut right = BTreeMap::<&str, usize>::new();
    for from in ["de", "en"] {
        let cases = Vec::from_iter(rows.iter().filter(|row| row[1] == from));
        let input = String::from_iter(cases.iter().flat_map(|row| [row[2], "\n"]));
        scratch.write("input", input);
        let run = scratch.succeeds(&format!("translate --from {from} < input"));
        for (row, output) in cases.iter().zip(run.stdout.lines()) {
            let mut due = RegexBuilder::new(row[3]);
            let due = due.case_insensitive(row[0] != "name").build().unwrap();
            match due.is_match(output) {
                true => *right.entry(row[0]).or_default() += 1,
                false => println!("{}: {} → {output}", row[0], row[2]),
            }
        }
    }
    println!("Right of 50: {right:?}");
    assert!(right.len() == 4 && right.values().all(|&count| count >= 45));
}
