//! The same six sentences in other forms. Each gets their true score, or a warning that names it.

use std::fs;
use std::path::Path;

use crate::Scratch;

/// sacreBLEU's score for `hyp.txt` against `ref.txt`.
const TRUE_SCORE: &str = "29.95\n";

fn with_forms() -> Scratch {
    let scratch = Scratch::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/score/forms");
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        scratch.write(&name, fs::read(entry.path()).unwrap());
    }
    scratch
}

#[test]
fn xml_gets_the_score_of_its_text() {
    let scratch = with_forms();
    let all = "-m bleu chrf ter -w 6";
    let expected = scratch.score(&format!("ref.txt -i hyp.txt {all}"));
    assert_eq!(scratch.score("ref.txt -i hyp.txt -b -w 2"), TRUE_SCORE);
    for reference in ["ref.txt", "ref.wmt.xml", "ref.mteval.xml"] {
        for system in ["-i hyp.txt", "-i hyp.wmt.xml", "< hyp.mteval.xml"] {
            let line = format!("{reference} {system} {all}");
            assert_eq!(scratch.score(&line), expected, "{line}");
        }
    }
    scratch.refuses("hyp.wmt.xml -i ref.wmt.xml", 1, "holds no reference");
    let whole = scratch.text("ref.wmt.xml");
    scratch.write("cut.xml", &whole[..whole.find("</ref>").unwrap()]);
    scratch.refuses(
        "cut.xml -i hyp.txt",
        1,
        "cut.xml as WMT XML: line 22: the file is cut short",
    );
}

#[test]
fn every_other_form_is_named() {
    let scratch = with_forms();
    for (files, warning) in [
        (
            "ref.jsonl -i hyp.jsonl",
            "ref.jsonl, line 1: the lines are JSON",
        ),
        (
            "ref.txt -i hyp.jsonl",
            "hyp.jsonl, line 1: the lines are JSON",
        ),
        ("ref.txt -i hyp.fairseq.txt", "prefix, such as “H-0”"),
        ("ref.txt < hyp.fairseq.txt", "prefix, such as “H-0”"),
        (
            "ref.txt -i hyp.special.txt",
            "special tokens, such as “<pad>”",
        ),
        ("ref.txt -i hyp.shuffled.txt", "in another order"),
        (
            "test.tsv -i hyp.txt",
            "test.tsv, line 1: the lines are rows of a table",
        ),
    ] {
        let run = scratch.succeeds(files);
        assert!(run.stderr.contains(warning), "{files}: {}", run.stderr);
        assert_eq!(run.stdout, scratch.score(&format!("{files} --force")));
    }
}
