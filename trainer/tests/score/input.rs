//! The forms that references and translations come in.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::{OTHER, OUTPUT, REFERENCE, Scratch};

const ALL: &str = "-m bleu chrf ter --chrf-whitespace -w 6";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn however_a_file_was_saved_it_scores_the_same() {
    let scratch = Scratch::new();
    let expected = scratch.score(&format!("ref -i out {ALL}"));
    let marked = format!("\u{feff}{}", OUTPUT.replace('\n', " \r\n"));
    let (first, rest) = OUTPUT.split_at(10);
    for (name, bytes) in [
        ("unfinished", OUTPUT.trim_end().into()),
        ("windows", marked.clone().into_bytes()),
        (
            "utf16",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("two-members.gz", [gzip(first), gzip(rest)].concat()),
    ] {
        assert_eq!(
            scratch
                .write(name, bytes)
                .score(&format!("ref -i {name} {ALL}")),
            expected
        );
    }
    scratch.write("mac", OUTPUT.replace('\n', "\r"));
    for name in ["unfinished", "windows", "utf16", "mac"] {
        assert_eq!(scratch.score(&format!("ref {ALL} < {name}")), expected);
    }
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    scratch
        .write("ref1", latin1(REFERENCE))
        .write("out1", latin1(OUTPUT));
    assert_eq!(
        scratch.score(&format!("ref1 -e latin-1 {ALL} < out1")),
        expected
    );
}

#[test]
fn a_corpus_of_many_batches_is_read_in_step() {
    let scratch = Scratch::new();
    scratch
        .write("refs", REFERENCE.repeat(3000))
        .write("outs", OUTPUT.repeat(3000));
    let score = |files, flags| scratch.score(&format!("{files} -b {flags}"));
    assert_eq!(score("refs -i outs", ALL), score("ref -i out", ALL));
    assert_eq!(
        score("refs -i outs", "-sl"),
        score("ref -i out", "-sl").repeat(3000)
    );
}

#[test]
fn a_folder_gives_its_visible_files_as_references() {
    let scratch = Scratch::new();
    scratch
        .write("refs/a", REFERENCE)
        .write("refs/b.gz", gzip(OTHER));
    scratch
        .write("refs/.DS_Store", [0xFF])
        .write("refs/old/c", OUTPUT);
    assert_eq!(
        scratch.score("refs -i out"),
        scratch.score("ref other -i out")
    );
    scratch.refuses("refs -i refs/a", 1, "scored against itself");
}

#[test]
fn multi_bleu_finds_references_by_their_stem() {
    let scratch = Scratch::new();
    let score =
        |references| scratch.score(&format!("--like multi-bleu {references} -f text < out"));
    scratch
        .write("a0", REFERENCE)
        .write("a1", OTHER)
        .write("a3", OUTPUT);
    scratch.write("b0", REFERENCE).write("b", OTHER);
    scratch.write("c.ref0", REFERENCE).write("c.ref1", OTHER);
    assert!(score("ref other").contains("nrefs:2"));
    for stem in ["a", "b", "c"] {
        assert_eq!(score(stem), score("ref other"));
    }
}

/// The first line is one document and the rest another.
fn documents(system: &str, text: &str) -> [String; 2] {
    let lines: Vec<_> = text.lines().collect();
    [("a", &lines[..1]), ("b", &lines[1..])].map(|(name, lines)| {
        let segments = (1..)
            .zip(lines)
            .map(|(id, line)| format!("<seg id=\"{id}\"> {line} </seg>\n"));
        let segments: String = segments.collect();
        format!("<DOC sysid=\"{system}\" docid='{name}'>\n<p>\n{segments}</p>\n</DOC>\n")
    })
}

#[test]
fn sgml_is_read_by_system_and_matched_by_document() {
    let scratch = Scratch::new();
    let set = |name, documents: &[&str]| {
        format!("<{name} setid=\"x\">\n{}</{name}>\n", documents.concat())
    };
    let raw = OUTPUT.replace("has", "R&D < &amp;");
    let [a, b] = documents("A", REFERENCE);
    let [c, d] = documents("B", OTHER);
    let [first, second] = documents("mine", &raw);
    scratch
        .write("refs.sgm", set("refset", &[&a, &c, &b, &d]))
        .write("raw", &raw);
    scratch.write("reversed", set("tstset", &[&second, &first]));
    let expected = scratch.score(&format!("ref other -i raw {ALL}"));
    assert_eq!(scratch.score(&format!("refs.sgm -i raw {ALL}")), expected);
    assert_eq!(
        scratch.score(&format!("refs.sgm {ALL} < reversed")),
        expected
    );

    scratch.write("part.sgm", set("tstset", &[&first]));
    scratch.refuses("refs.sgm -i part.sgm", 1, r#"lacks segment "1" of "b""#);
    scratch.write(
        "open.sgm",
        set("tstset", &[&second.replacen("</seg>", "", 1)]),
    );
    scratch.refuses("refs.sgm -i open.sgm", 1, "<seg> on line 4 is not closed");
    scratch.write(
        "long.sgm",
        format!("<seg>{}</seg>", "word\n".repeat(300_000)),
    );
    scratch.refuses("long.sgm -i out", 1, "limit of 1 MiB");
}

#[test]
fn a_compressed_test_set_past_the_limit_is_refused() {
    let megabyte = gzip(&" ".repeat(1 << 20));
    let bytes = [
        gzip("<refset>\n<seg>a</seg>\n".repeat(200).as_str()),
        megabyte.repeat(4000),
    ]
    .concat();
    Scratch::new()
        .write("huge.sgm.gz", bytes)
        .refuses("huge.sgm.gz -i out", 1, "limit of 128 MiB");
}
