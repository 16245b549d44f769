//! Comparing models and runs: `evaluate` with several, `--per-pair`, `train --set` and `report`.

use serde_json::Value;

use super::{ENGLISH, GERMAN, Scratch, fixture};

/// With the models `good`, which knows the test set, and `poor`, which does not.
fn with_models() -> Scratch {
    let scratch = Scratch::with_recipes();
    let good = std::fs::read(fixture("released/1-transformer-int8.safetensors")).unwrap();
    scratch.write("good", good);
    scratch
        .write("de", GERMAN.repeat(20))
        .write("en", ENGLISH.repeat(20));
    scratch.succeeds("train gru.toml --steps 20 --out poor");
    scratch
}

#[test]
fn models_are_tested_against_the_first_as_score_tests_their_saved_translations() {
    let scratch = with_models();
    let both = "evaluate --model poor --model good --test de en --beam 1";
    let found = scratch.json(&format!("{both} -o saved --json"));
    let alone = scratch.json("evaluate --model good --test de en --beam 1 --json");
    assert_eq!(found["models"][1]["bleu"], alone["bleu"]);
    let files = ["1-poor.txt", "2-good.txt", "reference-1.txt", "source.txt"];
    assert_eq!(scratch.list("saved"), files);
    scratch.refuses(
        "evaluate --model good --test en de -o saved",
        1,
        "source.txt is not of this test set",
    );

    let due = scratch
        .json("score saved/reference-1.txt -i saved/1-poor.txt saved/2-good.txt --paired-bs");
    let paired = &found["models"][1]["paired"][0];
    assert_eq!(paired["p_value"], due[1]["BLEU"]["p_value"]);
    assert!(paired["difference"].as_f64() > Some(20.0) && paired["significant"] == true);
    assert!(
        scratch
            .succeeds(both)
            .stdout
            .contains("BLEU against the first: +")
    );
    scratch.refuses(
        "evaluate --model good --test saved/source.txt en -o saved",
        1,
        "overwrite",
    );
}

#[test]
fn a_named_set_counts_all_its_references() {
    let scratch = with_models();
    let cached = |field| format!("cache/wmt20/tworefs/wmt20_tworefs.de-en.{field}");
    scratch
        .write(&cached("src"), GERMAN)
        .write(&cached("ref-0"), "x\ny\nz\n");
    scratch.write(&cached("ref-1"), ENGLISH);
    for flag in ["-t", "--corpus"] {
        let found = scratch.json(&format!(
            "SACREBLEU=cache evaluate --model good {flag} wmt20/tworefs --json"
        ));
        assert!(found["bleu"].as_f64() > Some(50.0), "{found}");
        assert!(found["signature"].as_str().unwrap().starts_with("nrefs:2"));
    }
}

#[test]
fn the_pairs_log_probabilities_make_up_the_loss() {
    let scratch = with_models();
    let long = "Hund ".repeat(300);
    scratch
        .write("de", format!("{long}\n{GERMAN}"))
        .write("en", format!("dog\n{ENGLISH}"));
    let both = "evaluate --model good --model poor --test de en --per-pair";
    let printed = scratch.succeeds(&format!("{both} --json")).stdout;
    let pairs = Vec::from_iter(printed.lines().map(|line| line.parse::<Value>().unwrap()));
    assert_eq!(
        (pairs.len(), &pairs[0]["log_probabilities"][1]),
        (4, &Value::Null)
    );
    for (index, model) in ["good", "poor"].into_iter().enumerate() {
        let sum = |key| {
            pairs[1..]
                .iter()
                .map(|it| it[key][index].as_f64().unwrap())
                .sum::<f64>()
        };
        let whole = scratch.json(&format!(
            "evaluate --model {model} --test de en --beam 1 --json"
        ));
        let loss = -sum("log_probabilities") / sum("tokens");
        assert!(
            (loss - whole["loss"].as_f64().unwrap()).abs() < 1e-4,
            "{model}"
        );
    }
    assert!(
        scratch
            .succeeds(both)
            .stdout
            .starts_with("nan\t0\tnan\t0\n-")
    );
}

#[test]
fn any_key_can_be_set_and_runs_are_compared_in_one_page() {
    let scratch = Scratch::with_recipes();
    let train = "train transformer.toml --steps 2";
    scratch.succeeds(&format!("{train} --out <a>"));
    let settings = "--set model.width=16 --set training.decay=none --set training.epochs=9 --set training.betas=[0.8,0.9]";
    scratch.succeeds(&format!("{train} {settings} --out b"));
    let recipe = scratch.text("b/recipe.toml");
    for line in [
        "width = 16",
        "decay = \"none\"",
        "epochs = 9",
        "steps = 2",
        "betas = [0.8, 0.9]",
    ] {
        assert!(recipe.contains(line), "{line}: {recipe}");
    }
    scratch.refuses(&format!("{train} --set warmup=1"), 1, "under [training]");
    scratch.refuses(&format!("{train} --set warmup"), 2, "training.warmup=200");

    scratch.succeeds("report <a> b --out both.html");
    let page = scratch.text("both.html");
    assert!(page.contains("&lt;a&gt;") && !page.contains("<a>"));
    assert_eq!(page.matches("<g class=\"run-1\">").count(), 4);
    assert!(page.contains(">training.betas</th>") && !page.contains("training.steps"));
    assert!(
        scratch
            .text("b/report.html")
            .contains("<table class=\"attention\">")
    );
    scratch.refuses("report b --out b/metrics.jsonl", 1, ".html");
    scratch.refuses("report missing --out both.html", 1, "cannot read");
}
