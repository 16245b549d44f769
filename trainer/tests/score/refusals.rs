//! What is refused, with which exit code, and what the message says.

use crate::{OUTPUT, Scratch};

#[test]
fn bad_input_is_named() {
    let scratch = Scratch::new();
    scratch
        .write("long", OUTPUT.repeat(2))
        .write("empty", "")
        .write("tab", "a\nb\tc\nd\n");
    scratch
        .write("latin1", b"a\nK\xf6ln\nb\n")
        .write("fake.gz", OUTPUT);
    scratch
        .write("huge", "a ".repeat(600_000))
        .write("mac", OUTPUT.replace('\n', "\r"))
        .write("padded", format!("{OUTPUT}\n \n"));
    for (line, code, message) in [
        ("ref -i long", 1, "long has 6, ref has 3"),
        ("ref -i padded", 1, "padded has 5 (2 blank), ref has 3"),
        ("ref -i mac", 1, "mac has 1 (a carriage return alone"),
        ("long -i out -sl", 1, "out has 3, long has 6"),
        ("ref < empty", 1, "standard input has 0, ref has 3"),
        ("empty -i empty", 1, "empty is empty"),
        ("ref -i absent", 1, "cannot open absent"),
        (
            "ref -i latin1",
            1,
            "latin1, line 2: the text is not valid UTF-8",
        ),
        ("ref -i fake.gz", 1, "cannot read fake.gz"),
        (
            "huge -i huge",
            1,
            "huge, line 1: the line is longer than the limit of 1 MiB",
        ),
        ("ref < tab", 17, "standard input, line 2"),
        ("ref -pbs < tab", 17, "standard input, line 2"),
        ("ref -nr 2 -i out", 17, "ref, line 1"),
    ] {
        scratch.refuses(line, code, message);
    }
}

#[test]
fn unequal_line_counts_come_with_the_place_of_the_slip() {
    let line = |n: u64| format!("{0:x} {0}\n", n.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let scratch = Scratch::new();
    let text = |missing| {
        (1..=40)
            .filter(|&n| n != missing)
            .map(line)
            .collect::<String>()
    };
    scratch.write("all", text(0)).write("gap", text(12));
    scratch.refuses(
        "all -i gap",
        1,
        "gap, line 12: from about here the translation is out of step, 1 line early",
    );
}

#[test]
fn what_is_lacking_or_cannot_go_together_is_named() {
    let scratch = Scratch::new();
    for (line, code, message) in [
        ("--citation", 1, "--citation is not supported"),
        ("ref -i out -tok ja-mecab", 2, "no MeCab tokeniser"),
        ("ref -i out -tok flores200", 2, "no SentencePiece tokeniser"),
        ("ref -i out -l en-ko", 1, "ko-mecab"),
        ("ref -i out -l ende", 1, "such as en-de"),
        ("ref -i out -e klingon", 2, "unknown encoding"),
        ("-i out ref", 1, "References come before -i"),
        ("ref -i out out", 1, "given twice"),
        ("ref other -nr 2 -i out", 1, "-nr is for one file"),
        ("ref -i out -sl -m bleu chrf", 1, "one metric"),
        ("ref -i out other -sl", 1, "one system"),
        ("ref -i out -sl -ci", 1, "significance test"),
        ("ref -i out other -ci", 1, "--paired-bs"),
        ("ref -i out -pbs", 1, "several systems"),
        ("ref -i out other -pbs -par", 2, "cannot be used with"),
        ("ref -i out -ci -cin 99999999999", 1, "from 1 to 1000000"),
        ("SACREBLEU_SEED=x ref -i out -ci", 1, "SACREBLEU_SEED"),
        ("ref -i out -s floor -sv nan", 1, "smoothing value"),
        ("ref -i out -m chrf -cc 0", 1, "from 1 to 100"),
        ("ref -i out -m chrf --explain", 1, "explains BLEU"),
        ("ref -i out --nltk-method 1", 1, "need --like nltk"),
        ("ref -i out --like nltk -s floor", 1, "--nltk-method"),
        (
            "ref -i out --like multi-bleu -tok 13a",
            1,
            "does not tokenise",
        ),
    ] {
        scratch.refuses(line, code, message);
    }
}
