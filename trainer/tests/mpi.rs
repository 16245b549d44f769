//! A run that several ranks share. It needs Open MPI's `mpirun`: `scripts/test mpi`.

#![cfg(all(feature = "mpi", unix))]

mod scratch;

use std::process::{Command, Output, Stdio};
use std::time::Duration;

use scratch::Scratch;

const TRAIN: &str = "train transformer.toml --corpus demo --dropout 0.2 --device cpu";

/// `bleuprint` on two ranks of one thread, which talk through shared memory alone.
fn on_two_ranks(scratch: &Scratch, line: &str) -> Command {
    let mpirun = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo";
    scratch.shell(&format!("exec {mpirun} -n 2 $BLEUPRINT {line} --threads 1"))
}

#[track_caller]
fn succeeded(output: Output) -> String {
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn two_ranks_give_the_weights_of_two_threads_and_only_the_first_speaks() {
    let scratch = Scratch::with_recipes();
    let train = format!("{TRAIN} --steps 30 --set training.validate_every=10");
    scratch.succeeds(&format!("{train} --threads 2 --out threads"));
    let shared = || {
        succeeded(
            on_two_ranks(&scratch, &format!("{train} --out ranks --resume"))
                .output()
                .unwrap(),
        )
    };
    let said = shared();
    assert_eq!(scratch.weights("ranks"), scratch.weights("threads"));
    assert_eq!(
        said.matches("2 MPI ranks with 2 replicas").count(),
        1,
        "{said}"
    );
    assert!(shared().contains("Nothing to do"));
}

#[test]
fn an_error_on_the_first_rank_ends_the_job() {
    let scratch = Scratch::with_recipes();
    let output = on_two_ranks(&scratch, "train --train missing.tsv")
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && said.contains("missing.tsv"),
        "{said}"
    );
}

#[test]
fn when_a_rank_dies_the_job_fails_and_resumes_to_the_same_weights() {
    let scratch = Scratch::with_recipes();
    let train = format!("{TRAIN} --steps 200 --patience 0 --set training.validate_every=20");
    let shared = format!("{train} --out ranks --resume");
    let mut job = on_two_ranks(&scratch, &shared)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !scratch.path("ranks/metrics.jsonl").exists()
        || scratch.text("ranks/metrics.jsonl").lines().count() < 2
    {
        assert!(job.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    // The newest of `mpirun`'s children is the second rank.
    let kill = Command::new("pkill")
        .args(["-KILL", "-n", "-P", &job.id().to_string()])
        .status();
    assert!(kill.unwrap().success());
    assert!(!job.wait().unwrap().success());

    let said = succeeded(on_two_ranks(&scratch, &shared).output().unwrap());
    assert!(said.contains("Resuming after update"), "{said}");
    scratch.succeeds(&format!("{train} --threads 2 --out threads"));
    assert_eq!(scratch.weights("ranks"), scratch.weights("threads"));
}
