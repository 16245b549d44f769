//! What earlier releases wrote must open in every later one. These files are never made anew.

use shared::model_file::ModelFile;

use super::{Scratch, fixture};

#[test]
fn model_files_translate_as_they_did_and_keep_all_that_they_hold() {
    let expected = std::fs::read_to_string(fixture("released/translations.tsv")).unwrap();
    let scratch = Scratch::with_recipes();
    for line in expected.lines() {
        let [name, source, translation] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}");
        };
        let bytes = std::fs::read(fixture("released").join(name)).unwrap();
        scratch.write("model", &bytes).write("source", source);
        let found = scratch.succeeds("translate --model model -i source").stdout;
        assert_eq!(found.trim_end(), translation, "{name}");

        let dtype = &scratch.json("inspect model --json")["dtype"];
        scratch.succeeds(&format!(
            "export model --out again --dtype {}",
            dtype.as_str().unwrap()
        ));
        let [old, new] =
            [bytes, scratch.read("again")].map(|it| ModelFile::from_bytes(&it).unwrap());
        assert!(old.to_bytes().unwrap() == new.to_bytes().unwrap(), "{name}");
    }
    assert_eq!(expected.lines().count(), 7);
}

/// Resumes a run that was stopped after `updates` updates, and runs its recipe again.
fn assert_resumes(fixture_name: &str, updates: u64) {
    let scratch = Scratch::with_copy(&fixture("released").join(fixture_name), "run");
    let resumed = scratch.succeeds("train --resume --out run").stderr;
    let notice = format!("Resuming after update {updates}.");
    assert!(resumed.contains(&notice), "{resumed}");
    assert_eq!(scratch.metrics("run").last().unwrap()["update"], 300);
    assert!(scratch.text("run/result.json").contains("limit"));

    scratch.succeeds("train run/recipe.toml --steps 2 --out again");
    assert_eq!(scratch.weights("again").len(), scratch.weights("run").len());
}

#[test]
fn a_run_folder_of_version_1_resumes() {
    assert_resumes("run-1", 106);
}

/// This one has Muon and an EMA.
#[test]
fn a_run_folder_of_version_2_resumes() {
    assert_resumes("run-2", 101);
}
