//! However a run is cut off, it goes on to the very model that it would have made.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::Scratch;

const TRAIN: &str = "train noisy.toml --train de en --epochs 10 --batch-size 8 --accumulate 2 --average 30 --patience 0";

/// A folder with a run that uses all the state that there is, finished in `whole`.
fn with_whole_run() -> Scratch {
    let scratch = Scratch::with_recipes();
    scratch.write(
        "noisy.toml",
        scratch
            .text("transformer.toml")
            .replace("dropout = 0.0", "dropout = 0.1"),
    );
    for (code, words) in [("de", "Satz Nummer"), ("en", "Sentence number")] {
        scratch.write(
            code,
            String::from_iter((0..600).map(|number| format!("{words} {number}.\n"))),
        );
    }
    scratch.succeeds(&format!("{TRAIN} --out whole"));
    scratch
}

/// Starts a run, and returns when it has printed `text` for the `count`th time.
fn start_until(scratch: &Scratch, line: &str, text: &str, count: usize) -> Child {
    let mut child = scratch
        .command(line)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(
        lines
            .filter(|line| line.as_ref().unwrap().contains(text))
            .take(count)
            .count(),
        count
    );
    child
}

#[track_caller]
fn assert_same_as_whole(scratch: &Scratch, run: &str) {
    assert!(
        scratch.read(&format!("{run}/model.safetensors"))
            == scratch.read("whole/model.safetensors")
    );
    let validations = |run| {
        Vec::from_iter(
            scratch
                .metrics(run)
                .iter()
                .map(|record| record["validation"].clone()),
        )
    };
    assert_eq!(validations(run), validations("whole"));
    let files = |run| scratch.path(run).read_dir().unwrap().count();
    assert_eq!(files(run), files("whole"));
}

#[test]
fn after_a_kill() {
    let scratch = with_whole_run();
    for (run, text, count) in [("at-once", "Folder", 1), ("later", "Validation after", 3)] {
        let mut child = start_until(&scratch, &format!("{TRAIN} --out {run}"), text, count);
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success());
    }
    scratch.refuses(
        "train --resume --out later --lr 0.5",
        1,
        "keeps its settings",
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
fn after_ctrl_c_and_a_full_disk() {
    let scratch = with_whole_run();
    let mut child = start_until(
        &scratch,
        &format!("{TRAIN} --out run"),
        "Validation after",
        1,
    );
    let signal = |name: &str| {
        assert!(
            std::process::Command::new("kill")
                .args([name, &child.id().to_string()])
                .status()
                .unwrap()
                .success()
        )
    };
    signal("-STOP");
    let while_running = scratch.run("train --resume --out run");
    signal("-INT");
    signal("-CONT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(
        while_running.stderr.contains("another run is using run"),
        "{}",
        while_running.stderr
    );
    assert!(
        scratch
            .succeeds("inspect run")
            .stdout
            .contains("on held-out pairs")
    );

    // A limit on a file's size fails a write halfway, as a full disk does.
    let failure = super::fails_within(
        "trap '' XFSZ; ulimit -f 100",
        &scratch.command("train --resume --out run"),
    );
    assert!(
        failure.contains("make room, and continue with --resume"),
        "{failure}"
    );
    scratch.succeeds("train --resume --out run");
    assert_same_as_whole(&scratch, "run");
}
