//! However a run is cut off, it goes on to the very model that it would have made, and nothing that
//! it has trained is lost.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::Scratch;

/// A run that uses all the state that there is.
const TRAIN: &str = "train noisy.toml --train de en --epochs 10 --batch-size 8 --accumulate 2 --average 30 --patience 0";
/// A run of a few dozen updates.
const SHORT: &str = "train noisy.toml --train de en --batch-size 20";

fn with_corpus() -> Scratch {
    let scratch = Scratch::with_recipes();
    let recipe = scratch.text("transformer.toml");
    scratch.write(
        "noisy.toml",
        recipe.replace("dropout = 0.0", "dropout = 0.1"),
    );
    for (code, words) in [("de", "Satz Nummer"), ("en", "Sentence number")] {
        let lines = (0..600).map(|number| format!("{words} {number}.\n"));
        scratch.write(code, String::from_iter(lines));
    }
    scratch
}

/// With [`TRAIN`] finished in the folder `whole`.
fn with_whole_run() -> Scratch {
    let scratch = with_corpus();
    scratch.succeeds(&format!("{TRAIN} --out whole"));
    scratch
}

/// Starts a run, and returns when it has printed `text` for the `count`th time.
fn start_until(scratch: &Scratch, line: &str, text: &str, count: usize) -> Child {
    let mut command = scratch.command(line);
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let matches = lines.filter(|line| line.as_ref().unwrap().contains(text));
    assert_eq!(matches.take(count).count(), count);
    child
}

fn kill_after(scratch: &Scratch, line: &str, text: &str, count: usize) {
    let mut child = start_until(scratch, line, text, count);
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
}

#[cfg(unix)]
fn signal(child: &Child, name: &str) {
    let mut kill = std::process::Command::new("kill");
    let status = kill.args([name, &child.id().to_string()]).status();
    assert!(status.unwrap().success());
}

/// One field of each line of a run's `metrics.jsonl`.
fn column(scratch: &Scratch, run: &str, field: &str) -> Vec<serde_json::Value> {
    let records = scratch.metrics(run);
    records.iter().map(|record| record[field].clone()).collect()
}

#[track_caller]
fn assert_same_as_whole(scratch: &Scratch, run: &str) {
    let model = |run| scratch.read(&format!("{run}/model.safetensors"));
    assert!(model(run) == model("whole"));
    let validations = |run| column(scratch, run, "validation");
    assert_eq!(validations(run), validations("whole"));
    let files = |run| scratch.path(run).read_dir().unwrap().count();
    assert_eq!(files(run), files("whole"));
}

#[test]
fn after_a_kill() {
    let scratch = with_whole_run();
    for (run, text, count) in [("at-once", "Folder", 1), ("later", "Validation after", 3)] {
        kill_after(&scratch, &format!("{TRAIN} --out {run}"), text, count);
    }
    scratch.refuses(
        "train --resume --out later --lr 0.5",
        1,
        "keeps its settings and its files, but training.learning_rate was 0.015 and is now 0.5",
    );
    let english = scratch.text("en");
    scratch
        .write("en", english.replace("number 77.", "number 78."))
        .refuses("train --resume --out later", 1, "data has changed");
    scratch
        .write("en", english)
        .succeeds(&format!("{TRAIN} --out at-once --resume"));
    assert_same_as_whole(&scratch, "at-once");

    let from_elsewhere = scratch
        .command("train --resume --out .")
        .current_dir(scratch.path("later"))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&from_elsewhere.stderr).contains("Resuming after update"));
    assert_same_as_whole(&scratch, "later");
}

#[cfg(unix)]
#[test]
fn after_ctrl_c_sigterm_and_a_full_disk() {
    let scratch = with_whole_run();
    let job = format!("{TRAIN} --out run --resume");
    let mut child = start_until(&scratch, &job, "Validation after", 1);
    signal(&child, "-STOP");
    let while_running = scratch.run(&job);
    signal(&child, "-INT");
    signal(&child, "-CONT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let refusal = while_running.stderr;
    assert!(refusal.contains("another run is using run"), "{refusal}");
    let card = scratch.succeeds("inspect run").stdout;
    assert!(card.contains("on held-out pairs"), "{card}");

    let before = scratch.read("run/checkpoint.safetensors");
    let mut child = start_until(&scratch, &job, "Resuming after", 1);
    signal(&child, "-TERM");
    assert_eq!(child.wait().unwrap().code(), Some(143));
    assert!(scratch.read("run/checkpoint.safetensors") != before);
    assert!(scratch.text("run/report.html").contains("Interrupted."));

    // A limit on a file's size fails a write halfway, as a full disk does.
    let failure = super::fails_within("ulimit -f 100", &scratch.command(&job));
    let remedy = "make room, and continue with --resume";
    assert!(failure.contains(remedy), "{failure}");
    scratch.succeeds(&job);
    assert_same_as_whole(&scratch, "run");

    let once_more = scratch.succeeds(&job).stderr;
    assert!(once_more.contains("Nothing to do"), "{once_more}");
    assert_same_as_whole(&scratch, "run");
}

#[cfg(unix)]
#[test]
fn a_full_disk_at_the_start_is_no_dead_end() {
    let scratch = with_corpus();
    for (run, blocks, remedy, flag) in [
        ("no-recipe", 0, "start again", ""),
        ("no-checkpoint", 10, "continue with --resume", "--resume"),
    ] {
        let train = format!("{SHORT} --steps 2 --out {run}");
        let limit = format!("ulimit -f {blocks}");
        let failure = super::fails_within(&limit, &scratch.command(&train));
        assert!(failure.contains(remedy), "{failure}");
        scratch.succeeds(&format!("{train} {flag}"));
    }
}

#[test]
fn after_a_failure_between_the_test_and_the_result() {
    let scratch = with_corpus();
    // Training only makes this pair less likely, so the best model is older than the checkpoint.
    scratch.write("valid", "Qxz jjj.\tWvk qqq zzz xxx.\n");
    scratch.write("test", "Satz Nummer 700.\tSentence number 700.\n");
    let train = format!("{TRAIN} --valid valid --test test");
    scratch.succeeds(&format!("{train} --out whole"));
    assert_eq!(column(&scratch, "whole", "best").last().unwrap(), false);

    let mut child = start_until(&scratch, &format!("{train} --out run"), "Folder", 1);
    let obstacle = scratch.path("run/result.json");
    std::fs::create_dir(&obstacle).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    std::fs::remove_dir(obstacle).unwrap();
    let model = |run| scratch.read(&format!("{run}/model.safetensors"));
    assert!(model("run") == model("whole"), "it has been tested");

    scratch.succeeds("train --resume --out run");
    assert_same_as_whole(&scratch, "run");
}

#[test]
fn of_two_new_runs_in_one_folder_the_second_is_told_of_the_first() {
    let scratch = with_corpus();
    // The first has taken the lock, and has yet to write its recipe.
    let lock = std::fs::File::open(scratch.write("run/.lock", "").path("run/.lock")).unwrap();
    lock.lock().unwrap();
    let train = format!("{SHORT} --steps 1 --out run");
    scratch.refuses(&train, 1, "another run is using run");
    drop(lock);
    scratch.succeeds(&train);
}

#[test]
fn a_run_that_was_tampered_with_is_refused_and_keeps_its_model() {
    let scratch = with_corpus();
    scratch.refuses("train --resume --out run", 1, "there is no run to resume");
    let train = format!("{SHORT} --steps 100000 --patience 0 --out run");
    kill_after(&scratch, &train, "Validation after", 2);
    let model = scratch.read("run/model.safetensors");

    let recipe = scratch.text("run/recipe.toml");
    let (cut, _) = recipe.split_once("steps").unwrap();
    for (edited, named) in [
        (
            recipe.replace("100000", "60"),
            "steps was 100000 and is now 60",
        ),
        (
            recipe.replace("width = 32", "width = 16"),
            "model.width was 32",
        ),
        (cut.to_owned(), "recipe.toml has been changed"),
    ] {
        scratch
            .write("run/recipe.toml", edited)
            .refuses("train --resume --out run", 1, named);
    }

    std::fs::remove_file(scratch.path("run/checkpoint.safetensors")).unwrap();
    scratch.write("run/recipe.toml", recipe);
    scratch.refuses("train --resume --out run", 1, "--init run");
    scratch.refuses(&format!("{train} --resume"), 1, "--init run");
    assert!(scratch.read("run/model.safetensors") == model);
}

#[test]
fn a_finished_run_is_extended_and_keeps_its_curves() {
    let scratch = with_corpus();
    scratch.write("test", "Satz Nummer 700.\tSentence number 700.\n");
    scratch.succeeds(&format!("{SHORT} --steps 10 --test test --out run"));
    let first = scratch.text("run/metrics.jsonl");
    scratch.refuses("train --resume --out run", 1, "is over: to extend it");
    scratch.refuses("train --resume --out run --steps 8", 1, "after 10 updates");
    scratch.refuses(
        "train --resume --out run --steps 80 --lr 0.5",
        1,
        "keeps its settings",
    );

    let extended = scratch.succeeds("train --resume --out run --steps 80");
    assert!(
        extended
            .stderr
            .contains("Extending the run after update 10.")
    );
    assert!(scratch.text("run/metrics.jsonl").starts_with(&first));
    let updates = column(&scratch, "run", "update");
    assert!(updates.is_sorted_by_key(|update| update.as_u64()));
    assert_eq!(updates.last().unwrap(), 80);
    let loss = |record: &serde_json::Value| record["validation"]["loss"].as_f64().unwrap();
    let records = scratch.metrics("run");
    assert!(loss(records.last().unwrap()) < loss(&records[0]) / 2.0);
    let card = &scratch.json("inspect run --json")["card"];
    assert_eq!(card["recipe"]["training"]["steps"], 80);
    assert!(card["compute"]["updates"].as_u64().unwrap() > 10);

    // An extension that gains nothing leaves the model, and tests it again.
    let english = scratch.text("en");
    scratch
        .write("en", english.replace("number 77.", "number 78."))
        .refuses("train --resume --out run --epochs 9", 1, "data has changed");
    scratch
        .write("en", english)
        .succeeds("train --resume --out run --steps 81");
    let card = &scratch.json("inspect run --json")["card"];
    let sets = card["scores"].as_array().unwrap().iter();
    let sets = Vec::from_iter(sets.map(|score| score["set"].as_str().unwrap()));
    assert_eq!(sets, ["held-out pairs", "test"]);
}

#[test]
fn a_checkpoint_given_to_init_brings_only_its_weights() {
    let scratch = with_corpus();
    let train = format!("{SHORT} --steps 100000 --patience 0 --average 5 --out first");
    kill_after(&scratch, &train, "Validation after", 2);
    scratch.succeeds(&format!(
        "{SHORT} --init first/checkpoint.safetensors --steps 1 --out second"
    ));
    let [first, second] =
        ["first", "second"].map(|run| scratch.json(&format!("inspect {run} --json")));
    assert_eq!(first["parameters"], second["parameters"]);
    assert!(second["card"]["recipe"].get("vocabulary").is_none());
}
