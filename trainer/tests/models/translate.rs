//! With the shipped models.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::Scratch;
use super::scratch::public_data;

const SENTENCE: &str = "Der Hund ist im Wasser.";
const TRANSLATED: &str = "The dog is in the water.";

#[test]
fn each_line_read_gives_one_line() {
    let scratch = Scratch::with_recipes();
    scratch.write(
        "de",
        format!(
            "\u{feff}{SENTENCE}\r\n\r\n \t\r\n{SENTENCE} {SENTENCE}\r\n\0\u{2028}\r\n{SENTENCE}"
        ),
    );
    let expected = format!("{TRANSLATED}\n\n \t\n{TRANSLATED} {TRANSLATED}\n \n{TRANSLATED}\n");
    assert_eq!(scratch.succeeds("translate < de").stdout, expected);
    assert_eq!(
        scratch
            .succeeds("translate --from de --to en --threads 3 -i de -o en")
            .stdout,
        ""
    );
    assert_eq!(
        std::fs::read_to_string(scratch.path("en")).unwrap(),
        expected
    );
}

#[test]
fn a_line_is_answered_before_the_next_arrives() {
    let scratch = Scratch::with_recipes();
    let mut child = scratch
        .command("translate")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    writeln!(input, "{SENTENCE}").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), TRANSLATED);
    // A reader that leaves is no error.
    drop(output);
    writeln!(input, "{SENTENCE}").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn lines_before_an_undecodable_one_are_kept() {
    let scratch = Scratch::with_recipes();
    let run = scratch
        .write("de", [SENTENCE.as_bytes(), b"\n\xff\n"].concat())
        .run("translate -i de");
    assert_eq!((run.code, run.stdout.trim()), (Some(1), TRANSLATED));
    assert!(run.stderr.contains("de, line 2"));
}

#[test]
fn mistakes_are_named_and_cost_no_file() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", SENTENCE).write("binary", b"\xff");
    for (line, message) in [
        ("translate -i de -o ./de", "would overwrite the input"),
        ("translate -o de < de", "would overwrite the input"),
        ("translate -i missing -o de", "cannot open missing"),
        ("translate -i binary -o de", "not valid UTF-8"),
        ("translate --to fr -o de", "translates de→en"),
        ("translate --beam 0", "from 1 to 64"),
        ("translate --model de", "not a complete Bleuprint model"),
        ("evaluate --corpus wmt", "there is no corpus"),
    ] {
        scratch.refuses(line, 1, message);
    }
    assert_eq!(
        std::fs::read_to_string(scratch.path("de")).unwrap(),
        SENTENCE
    );
}

#[test]
fn evaluate_agrees_with_translate_and_score() {
    let scratch = Scratch::with_recipes();
    scratch.write(
        "de",
        format!("{SENTENCE}\nZwei Hunde rennen durch den Schnee.\n"),
    );
    scratch
        .write(
            "en",
            "A man plays a guitar.\nTwo dogs run through the deep snow.\n",
        )
        .succeeds("translate -i de -o out");
    let evaluation = scratch.json("evaluate --test de en --json");
    let figure = |pointer: &str| evaluation.pointer(pointer).unwrap().as_f64().unwrap();
    assert!(figure("/bleu") > 10.0 && figure("/bleu") < 100.0);
    let scores = scratch.json("score en -i out -m bleu chrf --confidence -w 4");
    for (ours, theirs) in [
        ("/bleu", "/0/score"),
        ("/bleu_interval/mean", "/0/confidence_mean"),
        ("/bleu_interval/half_width", "/0/confidence_var"),
        ("/chrf", "/1/score"),
    ] {
        assert!(
            (figure(ours) - scores.pointer(theirs).unwrap().as_f64().unwrap()).abs() < 1e-4,
            "{ours}: {scores}"
        );
    }
}

#[test]
fn an_n_best_list_is_ranked_and_stays_on_its_line() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", format!("{SENTENCE}\n\n{SENTENCE} Ein Hund rennt.\n"));
    let [best, lists, objects] = ["", "--n-best 3", "--n-best 3 --json"]
        .map(|flags| scratch.succeeds(&format!("translate {flags} < de")).stdout);
    assert_eq!(
        [&best, &lists, &objects].map(|text| text.lines().count()),
        [3; 3]
    );
    for ((best, list), object) in best.lines().zip(lists.lines()).zip(objects.lines()) {
        let object: serde_json::Value = object.parse().unwrap();
        let ranked = Vec::from_iter(
            [&object]
                .into_iter()
                .chain(object["alternatives"].as_array().unwrap()),
        );
        let texts = Vec::from_iter(
            ranked
                .iter()
                .map(|each| each["translation"].as_str().unwrap()),
        );
        assert_eq!((texts[0], &*texts.join("\t")), (best, list));
        assert_eq!(
            std::collections::HashSet::<&&str>::from_iter(&texts).len(),
            if best.is_empty() { 1 } else { 3 }
        );
        assert!(ranked.is_sorted_by(|a, b| a["score"].as_f64() >= b["score"].as_f64()));
    }
}

#[test]
fn json_aligns_words_and_gives_their_probabilities() {
    let scratch = Scratch::with_recipes();
    let object = scratch
        .write("de", b"Ein M\xe4dchen trinkt Wasser.")
        .json("translate --json --encoding cp1252 < de");
    let sentence = &object["sentences"][0];
    for (english, german) in [(" girl", " Mädchen"), (" water", " Wasser")] {
        let token = sentence["target"]
            .as_array()
            .unwrap()
            .iter()
            .find(|token| token["text"] == english)
            .unwrap();
        assert_eq!(
            sentence["source"][token["alignment"].as_u64().unwrap() as usize],
            german
        );
        assert!((0.3..=1.0).contains(&token["probability"].as_f64().unwrap()));
    }
}

#[test]
#[ignore = "needs public data"]
fn the_multi30k_models_keep_their_scores() {
    for (model, corpus, from, least) in [
        ("multi30k-transformer", "multi30k", "de", 43.3),
        ("multi30k-gru", "multi30k", "de", 42.0),
    ] {
        let data = public_data(corpus);
        let scratch = Scratch::with_recipes();
        let output = scratch
            .command(&format!(
                "evaluate --corpus {corpus} --from {from} --json --model"
            ))
            .arg(format!(
                "{}/models/{model}.safetensors",
                env!("CARGO_MANIFEST_DIR")
            ))
            .env("BLEUPRINT_DATA", data.parent().unwrap())
            .output()
            .unwrap();
        let evaluation: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(
            evaluation["bleu"].as_f64().unwrap() > least,
            "{model}: {evaluation}"
        );
    }
}
