//! A run that goes wrong says so.

use super::Scratch;

#[test]
fn a_model_that_learns_by_heart_is_warned_of_twice_and_stops_at_its_best() {
    // Each side is random, so nothing can be learnt but the pairs themselves.
    let scratch = Scratch::with_recipes();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut sentence =
        || String::from_iter((0..6).map(|_| format!("{}{} ", rng.lowercase(), rng.lowercase())));
    for (name, count) in [("pairs", 100), ("valid", 20)] {
        scratch.write(
            name,
            String::from_iter(
                (0..count).map(|_| format!("{}\t<script> {}\n", sentence(), sentence())),
            ),
        );
    }
    let recipe = scratch
        .text("transformer.toml")
        .replace("width = 32", "width = 64")
        .replace("batch_tokens = 400", "batch_size = 10");
    let run = scratch.write("large.toml", recipe).succeeds("train large.toml --train pairs --valid valid --steps 3000 --patience 30 --lr 0.01 --out run");
    let at = |text: &str| {
        run.stderr
            .find(text)
            .unwrap_or_else(|| panic!("no {text:?} in {}", run.stderr))
    };
    assert!(
        [
            at("too large for this corpus"),
            at("Validation after"),
            at("is overfitting"),
            at("Stopped early")
        ]
        .is_sorted()
    );

    let metrics = scratch.metrics("run");
    let best = metrics
        .iter()
        .rfind(|record| record["best"] == true)
        .unwrap();
    assert_eq!(
        scratch.json("inspect run --json")["card"]["compute"]["updates"],
        best["update"]
    );
    assert!(best["update"].as_u64() < metrics.last().unwrap()["update"].as_u64());

    let report = scratch.text("run/report.html");
    for text in [
        "too large",
        "is overfitting",
        "Stopped early",
        "&lt;script&gt;",
        "Perplexity",
        "<polyline",
    ] {
        assert!(report.contains(text), "{text}");
    }
    assert!(!report.contains("<script") && !report.contains("http"));
}

#[test]
fn one_answer_for_every_input_is_warned_of() {
    let scratch = Scratch::with_recipes();
    let sources = String::from_iter((0..60).map(|number| format!("Satz {number}.\n")));
    scratch
        .write("de", sources)
        .write("en", "Always this.\n".repeat(60))
        .write("valid", "Satz A.\tOne.\nSatz B.\tTwo.\nSatz C.\tThree.\n");
    let run =
        scratch.succeeds("train transformer.toml --train de en --valid valid --steps 60 --out run");
    assert!(
        run.stderr.contains("gets the same output: 3 of 3"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_run_that_diverges_says_so_and_spoils_no_file() {
    let scratch = Scratch::with_recipes();
    // The first update is sound. Each later one multiplies the weights by about -10,000.
    let recipe = scratch
        .text("transformer.toml")
        .replace("warmup = 50", "warmup = 0\nweight_decay = 0.9");
    scratch
        .write("wild.toml", recipe)
        .write("pairs", "Ja.\tYes.\nNein.\tNo.\n");
    scratch.refuses(
        "train wild.toml --train pairs --lr 1e4 --steps 50 --out run",
        1,
        "a lower learning rate",
    );
    for file in ["model", "checkpoint"] {
        scratch.succeeds(&format!("inspect run/{file}.safetensors"));
    }
    assert!(
        scratch
            .text("run/report.html")
            .contains("no longer a finite number")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_names_a_remedy() {
    let scratch = Scratch::with_recipes();
    let recipe =
        "model = { encoder_layers = 1, decoder_layers = 1, width = 16384, feed_forward = 16384 }";
    let train = scratch
        .write("vast.toml", recipe)
        .command("train vast.toml --corpus demo --device cpu --threads 1");
    let output = super::fails_within("ulimit -v 1000000", &train);
    assert!(
        output.contains("out of memory. Use a smaller --batch-size"),
        "{output}"
    );
}
