//! From a teacher and plain text to pairs, and from weighted corpora to a student.

use super::{ENGLISH, GERMAN, Scratch};

const DISTILL: &str = "distill --teacher teacher.safetensors --from de --to en";

fn with_teacher() -> Scratch {
    let scratch = Scratch::with_recipes();
    let teacher = super::fixture("released/1-transformer-int8.safetensors");
    scratch.write("teacher.safetensors", std::fs::read(teacher).unwrap());
    scratch
}

fn table(german: &str, english: &str) -> String {
    let rows = german.lines().zip(english.lines());
    String::from_iter(rows.map(|(german, english)| format!("{german}\t{english}\n")))
}

#[test]
fn each_sentence_is_translated_once_however_its_file_was_saved() {
    let scratch = with_teacher();
    let untidy = format!(
        "\u{feff}\n{}",
        GERMAN.replace(' ', " \t").replace('\n', "\r\n\r\n")
    );
    scratch.write("one", untidy).write("two", GERMAN);
    scratch.succeeds(&format!("{DISTILL} -i one two -o pairs.tsv"));
    let english = scratch.succeeds("translate --model teacher.safetensors --beam 1 < two");
    let expected = table(GERMAN, &english.stdout);
    assert_eq!(scratch.text("pairs.tsv"), format!("de\ten\n{expected}"));
    assert!(!scratch.path("pairs.tsv.journal").exists());
    assert_eq!(scratch.json("inspect pairs.tsv --json")["kept"], 3);

    for (flags, message) in [
        ("-i two -o two", "would overwrite"),
        ("-i two -o pairs.tsv --known pairs.tsv", "would overwrite"),
        (
            "-i two -o more.tsv --known pairs.tsv",
            "no sentence that is new",
        ),
        ("-i missing -o more.tsv", "cannot open missing"),
    ] {
        scratch.refuses(&format!("{DISTILL} {flags}"), 1, message);
    }
}

#[test]
fn bad_translations_are_dropped_and_counted() {
    let scratch = with_teacher();
    let german = format!("{GERMAN}Der Hund sieht 12 Katzen.\nDas Kind will ihn nicht malen.\n");
    let english = format!("{ENGLISH}The dog sees 21 cats.\nThe child will ihn nicht malen.\n");
    scratch.write("text", &german);
    scratch.write(
        "earlier.tsv",
        format!("de\ten\n{}", table(&german, &english)),
    );
    let run = scratch.succeeds(&format!(
        "{DISTILL} -i text -o pairs.tsv --reuse earlier.tsv"
    ));
    for said in ["0 are left", "1 mostly copied", "1 with an altered number"] {
        assert!(run.stderr.contains(said), "{}", run.stderr);
    }
    assert_eq!(
        scratch.text("pairs.tsv"),
        format!("de\ten\n{}", table(GERMAN, ENGLISH))
    );
}

#[test]
fn a_command_that_was_killed_goes_on_and_gives_the_same_pairs() {
    let scratch = with_teacher();
    let lines = (0..20_000).map(|number| format!("{number}\tDer Hund sieht die Katze.\n"));
    scratch.write("text", String::from_iter(lines));
    scratch.succeeds(&format!("{DISTILL} -i text -o whole.tsv"));

    let line = format!("{DISTILL} -i text -o pairs.tsv --threads 1");
    let mut command = scratch.command(&line);
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    let journal = scratch.path("pairs.tsv.journal");
    while journal.metadata().map_or(0, |file| file.len()) < 1000 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    scratch.refuses(
        &format!("{line} --beam 2"),
        1,
        "another teacher, direction or search",
    );
    let said = scratch.succeeds(&line).stderr;
    assert!(
        said.contains("20,000 sentences") && !said.contains("20,000 are left"),
        "{said}"
    );
    assert_eq!(scratch.text("pairs.tsv"), scratch.text("whole.tsv"));
}

#[test]
fn a_student_validates_on_real_pairs_and_credits_its_teacher() {
    let scratch = Scratch::with_recipes();
    let numbered = |count: usize, [german, english]: [&str; 2]| {
        let rows = (0..count).map(|number| format!("{german} {number}\t{english} {number}\n"));
        format!("de\ten\n{}", String::from_iter(rows))
    };
    scratch.write("real.tsv", numbered(100, ["Der Hund", "The dog"]));
    scratch.write("made.tsv", numbered(300, ["Die Katze", "The cat"]));
    let made = "{ files = 'made.tsv', weight = 0.5, synthetic = 'target', teacher = 'Big', credit = 'A library', terms = 'CC0' }";
    let real = "{ files = 'real.tsv', weight = 2, credit = 'An office' }";
    let recipe = |corpora: &str| {
        format!(
            "data.corpus = [{corpora}]\nvocabulary = {{ size = 400, plain = true }}\ntraining = {{ batch_size = 10, epochs = 1, device = 'cpu' }}\nmodel = {{ width = 8, encoder_layers = 1, decoder_layers = 1 }}"
        )
    };
    scratch.write("made.toml", recipe(made));
    scratch.refuses(
        "train made.toml --out run",
        1,
        "synthetic ones are never held out",
    );

    scratch.write("both.toml", recipe(&format!("{made}, {real}")));
    scratch.succeeds("train both.toml --out run");
    let dropped = scratch.text("run/dropped.jsonl");
    assert!(
        dropped.lines().count() == 20 && !dropped.contains("Katze"),
        "{dropped}"
    );
    let card = &scratch.json("inspect run --json")["card"];
    assert_eq!(
        card["data"],
        "A library; translations into en by Big; An office"
    );
    assert_eq!(card["terms"], "CC0; not stated");
    // Half of 300 pairs and twice 80, in batches of 10.
    assert_eq!(card["compute"]["updates"], 31);
    assert!(!card.to_string().contains(".tsv"));
    scratch.succeeds("train --resume --out run --epochs 2");
}

#[test]
fn a_model_grows_and_keeps_what_it_has_learnt() {
    let scratch = with_teacher();
    let recipe = "grow = true\ndata = { corpus = 'demo', noise = 0.05 }\nvocabulary.size = 700\n[model]\nencoder_layers = 2\ndecoder_layers = 2\nwidth = 16\nfeed_forward = 96\nheads = 2";
    scratch.write("grow.toml", recipe).write("de", GERMAN);
    let train =
        "train grow.toml --init teacher.safetensors --lr 0.0001 --device cpu --resume --out";
    scratch.succeeds(&format!("{train} run --steps 2"));
    scratch.succeeds(&format!("{train} run --steps 3"));
    let grown = scratch.json("inspect run --json");
    assert_eq!(grown["architecture"]["encoder_layers"], 2);
    assert_eq!(
        scratch.succeeds("translate --model run < de").stdout,
        ENGLISH
    );

    scratch.write("grow.toml", recipe.replace("16", "32"));
    scratch.refuses(&format!("{train} other"), 1, "keeps its width and heads");
}
