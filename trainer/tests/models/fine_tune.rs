//! `train --init`, from the micro models that are imported.

use super::Scratch;
use super::import::published;

/// What the micro models translate otherwise, and with a letter that only Firefox's can spell.
const PAIRS: &str = "The dog sleeps.\tDer Öde Hund schläft.\nThe cat sleeps.\tDie Öde Katze schläft.\nThe dog sees the cat.\tDer Öde Hund sieht die Öde Katze.\n";
const TUNE: &str = "train --init start --train pairs --valid valid --keep overlap --device cpu --threads 1 --patience 0";

fn with_start(kind: &str) -> Scratch {
    let scratch = Scratch::with_copy(&published(kind), "files");
    scratch.succeeds("import files --out start");
    scratch
        .write("pairs", PAIRS)
        .write("valid", PAIRS.repeat(17))
        .write("text", "The cat sleeps.\n");
    scratch
}

#[test]
fn every_imported_architecture_learns_new_words_and_letters() {
    for kind in ["t5", "marian", "firefox-ende"] {
        let scratch = with_start(kind);
        let run = scratch.succeeds(&format!(
            "{TUNE} --steps 120 --lr 0.05 --dropout 0 --out run"
        ));
        assert!(
            run.stdout.contains("at the start, 100.00 now (+"),
            "{kind}: {}",
            run.stdout
        );
        let has_new_tokens = run.stderr.contains("New tokens: ");
        assert_eq!(has_new_tokens, kind != "firefox-ende", "{}", run.stderr);

        scratch.succeeds("export run --out tuned");
        let found = scratch.succeeds("translate --model tuned -i text").stdout;
        assert_eq!(found, "Die Öde Katze schläft.\n", "{kind}");
        let card = scratch.succeeds("inspect tuned").stdout;
        assert!(
            card.contains("Origin      files") && card.contains(" updates"),
            "{card}"
        );
    }
}

#[test]
fn the_tuned_direction_comes_first_and_the_others_stay() {
    let scratch = with_start("t5");
    for name in ["pairs", "valid"] {
        scratch.write(name, "The cat sleeps.\tLe chat dort.\n");
    }
    scratch.succeeds(&format!("{TUNE} --to fr --steps 1 --out run"));
    let translate = |flags| {
        scratch
            .succeeds(&format!("translate --model run -i text {flags}"))
            .stdout
    };
    assert_eq!(translate(""), "Le chat dort.\n");
    assert_eq!(translate("--to de"), "Die Katze schläft.\n");
}

#[test]
fn a_model_that_is_worse_than_the_start_is_never_kept() {
    let scratch = with_start("firefox-ende");
    for name in ["pairs", "valid"] {
        scratch.write(name, "The cat sees the dog.\tDie Katze sieht den Hund.\n");
    }
    let run = scratch.succeeds(&format!("{TUNE} --steps 3 --lr 30 --out run"));
    assert!(
        run.stderr.contains("no update beat the model"),
        "{}",
        run.stderr
    );
    let metrics = scratch.metrics("run");
    let best = metrics
        .iter()
        .map(|it| (it["update"].as_u64(), it["best"].as_bool()));
    assert!(best.eq((0..4).map(|update| (Some(update), Some(update == 0)))));
    let found = scratch.succeeds("translate --model run -i text").stdout;
    assert_eq!(found, "Die Katze schläft.\n");
}

#[test]
fn forgetting_is_reported_and_a_tuned_run_can_be_extended() {
    let scratch = with_start("t5");
    scratch.write(
        "general",
        "The cat sees the dog.\tDie Katze sieht den Hund.\n".repeat(50),
    );
    let tune = format!("{TUNE} --valid-general general --lr 0.05 --dropout 0 --resume --out run");
    scratch.succeeds(&format!("{tune} --steps 2"));
    let run = scratch.succeeds(&format!("{tune} --steps 100"));
    assert!(
        run.stdout
            .contains("general text  en→de  BLEU 100.00 at the start"),
        "{}",
        run.stdout
    );
    assert!(
        run.stderr.contains("has forgotten general text"),
        "{}",
        run.stderr
    );
    assert!(scratch.text("run/report.html").contains("has forgotten"));
}

#[test]
fn a_shipped_model_can_be_named_and_a_file_of_that_name_comes_first() {
    let scratch = with_start("t5");
    let parameters = |name| scratch.json(&format!("inspect {name} --json"))["parameters"].take();
    assert_eq!(parameters("general"), parameters(""));
    assert_ne!(parameters("multi30k-gru"), parameters("general"));
    scratch.write("general", scratch.read("start"));
    assert_eq!(parameters("general"), parameters("start"));

    scratch.write("freeze.toml", "training.freeze = ['encodr']");
    scratch.refuses(
        &format!("{TUNE} freeze.toml --out run"),
        1,
        "in no parameter's name",
    );
}

#[test]
fn the_direction_is_the_corpus_s_and_a_few_pairs_show_no_gain() {
    let scratch = with_start("t5");
    let unit = r#"<tu><tuv xml:lang="fr-FR"><seg>Le chat dort.</seg></tuv><tuv xml:lang="en-US"><seg>The cat sleeps.</seg></tuv></tu>"#;
    scratch.write(
        "pairs",
        format!(r#"<tmx><header srclang="en-US"/><body>{unit}</body></tmx>"#),
    );
    scratch.write("valid", scratch.read("pairs"));
    for (flags, direction) in [("", "en→fr"), ("--from fr", "fr→en")] {
        let run = scratch.succeeds(&format!("{TUNE} {flags} --steps 1 --out {direction}"));
        let card = scratch.succeeds(&format!("inspect {direction}")).stdout;
        assert!(card.contains(&format!("Translates  {direction}")), "{card}");
        assert!(!run.stdout.contains("at the start"), "{}", run.stdout);
    }
}

#[test]
fn a_reshaped_model_learns_the_way_back_and_keeps_it_in_four_bits() {
    let scratch = with_start("t5");
    scratch.write(
        "recipe.toml",
        "reshape = { decoder_layers = 1, add_tokens = 4 }\ndata.noise = 0.5",
    );
    let run = scratch.succeeds(&format!(
        "{TUNE} recipe.toml --both-ways --steps 300 --lr 0.05 --dropout 0 --out run"
    ));
    assert!(
        run.stdout.contains("de→en  BLEU 0.00 at the start"),
        "{}",
        run.stdout
    );
    scratch.succeeds("export run --out small --dtype int4");
    assert_eq!(scratch.json("inspect small --json")["dtype"], "int4");
    scratch.write("text", "Die Öde Katze schläft.\n");
    let found = scratch
        .succeeds("translate --model small --from de -i text")
        .stdout;
    assert_eq!(found, "The cat sleeps.\n");
}
