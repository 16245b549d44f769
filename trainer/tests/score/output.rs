//! What is printed, and where.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::{OTHER, OUTPUT, REFERENCE, Scratch};

#[test]
fn completions_know_the_commands_and_their_flags() {
    let scratch = crate::scratch::Scratch::with_prefix(&[]);
    for shell in ["bash", "zsh", "fish"] {
        let script = scratch.succeeds(&format!("completions {shell}")).stdout;
        assert!(
            script.contains("score") && script.contains("paired-bs"),
            "{shell}"
        );
    }
}

/// `sacrebleu.txt` holds command lines and what sacreBLEU 2.6.0 printed for them, less the legend
/// under a paired test, which we word differently.
#[test]
fn reports_are_sacrebleus_byte_for_byte() {
    let scratch = Scratch::new();
    let both = OUTPUT
        .lines()
        .zip(OTHER.lines())
        .map(|(a, b)| format!("{a}\t{b}\n"));
    scratch
        .write("both", both.collect::<String>())
        .write("a_&ü", OTHER);
    let mut transcript = String::new();
    let expected = include_str!("sacrebleu.txt");
    for line in expected.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let run = scratch.succeeds(line);
        let is_expected = |warning: &str| warning.contains("the test set is too small (3 segments");
        assert!(
            run.stderr.lines().all(is_expected),
            "{line}: {}",
            run.stderr
        );
        let mut report = run.stdout;
        if let Some(legend) = report.find(" - Every other row") {
            let length = report[legend..].find("\n\n").unwrap() + 2;
            report.replace_range(legend..legend + length, "");
        }
        transcript += &format!("$ {line}\n{report}");
    }
    let version = concat!("bleuprint-", env!("CARGO_PKG_VERSION"));
    assert!(transcript.contains(version));
    assert_eq!(transcript.replace(version, "2.6.0"), expected);
}

#[test]
fn other_tools_conventions_are_followed() {
    let scratch = Scratch::new();
    scratch
        .write("a", "The cat is on the mat\n")
        .write("b", "There is a cat on the mat\n");
    scratch.write("cat", "the cat the cat on the mat\n");
    assert_eq!(
        scratch.score("--like multi-bleu -lc a b < cat"),
        "BLEU = 46.71, 71.4/66.7/40.0/25.0 (BP=1.000, ratio=1.000, hyp_len=7, ref_len=7)\n"
    );
    assert_eq!(
        scratch.score("--like multi-bleu a b -b -w 3 < cat"),
        "41.113\n"
    );
    // By hand: 4/7, and 3/6 with one added to each side.
    let nltk =
        scratch.score("--like nltk a b -i cat --nltk-weights 0.5,0.5 --nltk-method 2 -f text");
    assert!(nltk.contains("like:nltk|case:mixed|tok:none|smooth:method2|weights:0.5,0.5|"));
    assert!(nltk.contains(" = 57.1 57.1/57.1 "), "{nltk}");
    assert_eq!(scratch.score("a b -i cat --bleu-max-order 1 -b"), "57.1\n");
}

#[test]
fn multi_bleu_fails_on_empty_references_after_its_line() {
    let run = Scratch::new()
        .write("blank", "\n\n\n")
        .run("--like multi-bleu blank < out");
    assert_eq!(
        run.stdout,
        "BLEU = 0, 0/0/0/0 (BP=0, ratio=0, hyp_len=0, ref_len=0)\n"
    );
    assert_eq!(run.code, Some(1));
}

#[test]
fn a_random_seed_is_signed_as_none() {
    let report = Scratch::new().score("SACREBLEU_SEED=None ref -i out -ci -f text");
    assert!(
        report.starts_with("BLEU|nrefs:1|bs:1000|seed:none|"),
        "{report}"
    );
}

#[test]
fn a_report_goes_to_a_file_but_never_over_an_input() {
    let scratch = Scratch::new();
    let read = |name| fs::read_to_string(scratch.path(name)).unwrap();
    assert_eq!(scratch.score("ref -i out -o report"), "");
    assert_eq!(read("report"), scratch.score("ref -i out"));

    scratch
        .write("short", "One line.\n")
        .refuses("ref -i short -sl -o other", 1, "short has 1");
    fs::hard_link(scratch.path("out"), scratch.path("link")).unwrap();
    for line in [
        "ref -i out -o ./ref",
        "ref -i out -o link",
        "ref -o out < out",
    ] {
        scratch.refuses(line, 1, "is an input");
    }
    assert_eq!(
        [read("ref"), read("out"), read("other")],
        [REFERENCE, OUTPUT, OTHER]
    );
}

#[test]
fn a_reader_may_stop_early() {
    let scratch = Scratch::new();
    let mut command = scratch
        .write("long", REFERENCE.repeat(5000))
        .command("long -i long -sl");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
fn a_warning_names_the_file_and_the_fix_and_leaves_the_score() {
    let scratch = Scratch::new();
    let run = scratch.write("zh", "猫正坐在垫子上。\n").run("zh -i zh -b");
    assert!(
        run.stderr
            .starts_with("warning: zh, line 1: the text is Chinese"),
        "{}",
        run.stderr
    );
    assert!(run.stderr.ends_with("Fix: pass -tok zh.\n"));
    assert_eq!(run.stdout, scratch.score("zh -i zh -b --force"));
    assert_eq!(scratch.score("zh -i zh -b -tok zh"), "100.0\n");
    assert_eq!(scratch.score("zh -i zh -b -m chrf"), "100.0\n");
}

#[test]
fn identical_systems_keep_their_star_and_get_a_warning() {
    let scratch = Scratch::new();
    scratch.write("refs", REFERENCE.repeat(30));
    scratch
        .write("old", OUTPUT.repeat(30))
        .write("copy", OUTPUT.repeat(30));
    scratch.write("new", OTHER.repeat(30));
    for (test, cell) in [("-pbs", "(p = 0.0010)*"), ("-par", "(p = 0.0001)*")] {
        let run = scratch.succeeds(&format!("refs -i old copy new {test} -f text"));
        assert!(run.stdout.contains(cell), "{}", run.stdout);
        let warning = "warning: copy against old, by BLEU: the two systems do not differ";
        assert!(run.stderr.starts_with(warning), "{}", run.stderr);
        assert_eq!(run.stderr.lines().count(), 1);
    }
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_report_that_cannot_be_written_leaves_the_old_file() {
    let scratch = Scratch::new();
    scratch
        .write("long", REFERENCE.repeat(100))
        .write("report", "precious");
    let script = r#"ulimit -f 1; exec "$0" score long -i long -sl -o report"#;
    let output = std::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_bleuprint")])
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert_eq!(scratch.text("report"), "precious");
}
