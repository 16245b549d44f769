use super::{ENGLISH, GERMAN, Scratch};

fn learns_the_demo_corpus(recipe: &str) {
    let scratch = Scratch::with_recipes();
    let run = scratch
        .write("de", GERMAN)
        .succeeds(&format!("train {recipe} --out run"));
    assert!(
        run.stdout.starts_with("demo test  de→en  BLEU "),
        "{}",
        run.stdout
    );
    assert!(run.stderr.contains("bleuprint translate --model run"));

    for dtype in ["int8", "f16", "f32"] {
        scratch.succeeds(&format!("export run --out model --dtype {dtype}"));
        assert_eq!(
            scratch.succeeds("translate --model model < de").stdout,
            ENGLISH
        );
        assert_eq!(scratch.json("inspect model --json")["dtype"], dtype);
        let evaluation =
            scratch.json("evaluate --model model --from de --to en --corpus demo --json");
        assert!(evaluation["bleu"].as_f64().unwrap() > 90.0, "{evaluation}");
        assert!(
            evaluation["perplexity"].as_f64().unwrap() < 1.4,
            "{evaluation}"
        );
    }
}

#[test]
fn a_transformer_learns_the_demo_corpus() {
    learns_the_demo_corpus("transformer.toml");
}

#[test]
fn a_gru_learns_the_demo_corpus() {
    learns_the_demo_corpus("gru.toml");
}

#[test]
fn one_model_learns_both_ways_and_can_be_trained_on() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", GERMAN).write("en", ENGLISH);
    scratch.succeeds("train transformer.toml --both-ways --steps 1500 --out both");
    assert_eq!(
        scratch.succeeds("translate --model both < de").stdout,
        ENGLISH
    );
    scratch.succeeds(
        "train transformer.toml --init both --from en --to de --steps 4 --lr 0.0001 --out tuned",
    );
    let bleu = scratch.json("evaluate --model tuned --to de --corpus demo --json")["bleu"]
        .as_f64()
        .unwrap();
    assert!(bleu > 70.0, "{bleu}");
    let run = scratch.succeeds("train --init both --train de en --from fr --steps 1 --out other");
    assert!(
        run.stderr.contains("New directions: fr→en"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_classic_recipe_reports_both_losses_and_keeps_the_lowest() {
    let scratch = Scratch::with_recipes();
    let recipe = "preset = 'seq2seq'\nmodel = { embedding = 8, hidden = 12 }\ntraining = { validate_every = 30, teacher_forcing = [1.0, 0.5] }";
    scratch
        .write("classic.toml", recipe)
        .succeeds("train classic.toml --corpus demo --steps 90 --lr 0.02 --device cpu --out run");
    let metrics = scratch.metrics("run");
    let column = |name: &str| {
        Vec::from_iter(
            metrics
                .iter()
                .map(|line| line["validation"][name].as_f64().unwrap()),
        )
    };
    let losses = column("loss");
    let unforced = column("free_running_loss");
    assert!(
        losses.len() == 3 && losses.is_sorted_by(|a, b| a > b),
        "{losses:?}"
    );
    assert!(unforced[2] > losses[2], "{unforced:?}");
    assert_eq!(
        scratch.json("inspect run --json")["card"]["compute"]["updates"],
        90
    );
}

#[test]
fn without_the_corpus_a_bare_run_explains_and_takes_the_demo() {
    let scratch = Scratch::with_recipes();
    let recipe = "model = { encoder_layers = 1, decoder_layers = 1, width = 8, feed_forward = 8 }\ntraining = { steps = 2, device = 'cpu' }";
    scratch.write("quick.toml", recipe);
    for folder in ["runs/demo-tiny", "runs/demo-tiny-2"] {
        let run = scratch.succeeds("quick.toml");
        assert!(
            run.stderr.contains("BLEUPRINT_OFFLINE forbids")
                && run.stderr.contains("BLEUPRINT_DATA=DIR")
        );
        assert!(scratch.path(folder).join("model.safetensors").exists());
    }
    scratch.refuses(
        "train quick.toml --corpus multi30k",
        1,
        "BLEUPRINT_DATA=DIR",
    );
}

#[test]
fn a_precision_is_used_where_the_processor_has_it() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", GERMAN).write("en", ENGLISH);
    let train = "train transformer.toml --train de en --steps 3";
    scratch.succeeds(&format!("{train} --precision f32 --out f32"));
    for precision in [ops::ProductPrecision::Bf16, ops::ProductPrecision::Int8] {
        let name = precision.to_string();
        let run = scratch.succeeds(&format!("{train} --precision {name} --out {name}"));
        let card = &scratch.json(&format!("inspect {name} --json"))["card"];
        assert_eq!(card["recipe"]["training"]["precision"], name);

        let is_used = ops::has_precision(&burn::tensor::Device::flex(), precision);
        let device = card["compute"]["device"].as_str().unwrap();
        assert_eq!(device.ends_with(&name), is_used);
        assert_eq!(
            run.stderr.contains("trains in f32"),
            !is_used && name == "int8"
        );
        assert_eq!(scratch.weights(&name) != scratch.weights("f32"), is_used);
    }
}

#[test]
fn a_time_limit_ends_the_run() {
    let scratch = Scratch::with_recipes();
    scratch.succeeds("train transformer.toml --max-time 1ms --out run");
    assert_eq!(scratch.metrics("run").last().unwrap()["update"], 1);
}

#[test]
fn own_files_get_a_validation_set_and_stay_out_of_the_model() {
    let scratch = Scratch::with_recipes();
    scratch
        .write("private.de", GERMAN)
        .write("private.en", ENGLISH)
        .write("short.en", "The dog.\n");
    let run = scratch.succeeds("train gru.toml --train private.de private.en --steps 1 --out run");
    assert!(
        run.stderr.contains("1 held out for validation") && run.stderr.contains("2 examples"),
        "{}",
        run.stderr
    );
    let model = scratch.text("run/model.safetensors");
    assert!(
        model.contains("3 pairs supplied")
            && !model.contains("private")
            && !model.contains("sees the")
    );
    scratch.succeeds("train gru.toml --init run --steps 1 --out private");
    assert!(
        !scratch
            .text("private/model.safetensors")
            .contains("\\\"init\\\"")
    );

    scratch.refuses(
        "train --train private.de short.en",
        1,
        "private.de has 3 lines, short.en has 1",
    );
    scratch.refuses("train gru.toml --out run", 1, "run is not empty");
    scratch.refuses("train --resume --out run", 1, "is over");
    scratch.refuses(
        "export run --out run/model.safetensors",
        1,
        "would overwrite",
    );
}

/// Who does what to whom, and when, in English and in Chinese.
fn english_and_chinese() -> Vec<(String, String)> {
    let nouns = [
        ("dog", "狗"),
        ("cat", "猫"),
        ("teacher", "老师"),
        ("child", "孩子"),
        ("doctor", "医生"),
        ("horse", "马"),
        ("student", "学生"),
        ("bird", "鸟"),
    ];
    let verbs = [
        ("sees", "看见"),
        ("likes", "喜欢"),
        ("helps", "帮助"),
        ("finds", "找到"),
        ("follows", "跟着"),
    ];
    let times = [
        ("today", "今天"),
        ("now", "现在"),
        ("often", "经常"),
        ("again", "又"),
    ];
    let sentence = |number: usize| {
        let subject = nouns[number % 8];
        let object = nouns[number / 8 % 8];
        let verb = verbs[number / 64 % 5];
        let time = times[number / 320];
        (
            format!("The {} {} the {} {}.", subject.0, verb.0, object.0, time.0),
            format!("{}{}{}{}。", subject.1, time.1, verb.1, object.1),
        )
    };
    (0..1280).map(sentence).collect()
}

#[test]
fn english_to_chinese_is_learnt_from_a_legacy_spreadsheet_and_scored_as_chinese() {
    let scratch = Scratch::with_recipes();
    let mut pairs = english_and_chinese();
    let (unseen, due) = pairs.swap_remove(700);
    let rows = String::from_iter(
        pairs
            .iter()
            .map(|(english, chinese)| format!("{chinese},{english}\r\n")),
    );
    scratch
        .write(
            "pairs.csv",
            encoding_rs::GB18030
                .encode(&format!("例句,\r\nChinese,English\r\n{rows}"))
                .0,
        )
        .write("en", unseen);
    let train = "train transformer.toml --train pairs.csv --from en --to zh --steps 500 --out run";
    scratch.refuses(train, 1, "--encoding");
    let run = scratch.succeeds(&format!("{train} --encoding gb18030"));
    assert!(
        !run.stderr.contains("unequal in length") && !run.stderr.contains("overfitting"),
        "{}",
        run.stderr
    );

    let card = &scratch.json("inspect run --json")["card"]["scores"][0];
    assert!(
        card["signature"].as_str().unwrap().contains("tok:zh")
            && card["bleu"].as_f64().unwrap() > 90.0,
        "{card}"
    );
    assert_eq!(
        scratch
            .succeeds("translate --model run < en")
            .stdout
            .trim_end(),
        due
    );
}

#[test]
fn settings_are_checked_against_the_architecture_of_init() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", GERMAN).write("en", ENGLISH);
    for kind in ["gru", "transformer"] {
        scratch.succeeds(&format!(
            "train {kind}.toml --train de en --steps 1 --out {kind}"
        ));
    }
    let tune = "--train de en --steps 1 --device cpu --out tuned --init";
    scratch.refuses(
        &format!("train --preset seq2seq {tune} transformer"),
        1,
        "teacher_forcing is for the GRU",
    );
    scratch
        .write("forcing.toml", "training.teacher_forcing = [0.5, 0.5]")
        .succeeds(&format!("train forcing.toml {tune} gru"));
    scratch.succeeds("train --resume --out tuned --steps 2");
}

#[test]
fn an_unusable_test_or_validation_set_is_refused_before_any_work() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", GERMAN).write("en", ENGLISH);
    for (name, text) in [("page.de", GERMAN), ("page.en", ENGLISH)] {
        scratch.write(name, text.replace('\n', " ").repeat(25));
    }
    for (flag, set) in [("--test", "test"), ("--valid", "validation")] {
        scratch.refuses(
            &format!(
                "train gru.toml --train de en --keep overlap {flag} page.de page.en --out run"
            ),
            1,
            "in page.de and page.en: every pair has a side of more than 256 tokens",
        );
        assert!(!scratch.path("run").exists(), "{set}");
    }
    scratch.refuses("evaluate --test page.de page.en", 1, "more than 256 tokens");
}

#[test]
fn a_broken_recipe_is_named_by_its_line_and_not_repeated() {
    let scratch = Scratch::with_recipes();
    let recipe = format!("preset = 'gru'\nlimits = {}", "[".repeat(50_000));
    let run = scratch.write("deep.toml", recipe).run("train deep.toml");
    assert_eq!(run.code, Some(1));
    assert!(
        run.stderr
            .contains("deep.toml is not a TOML recipe: line 2")
    );
    assert!(run.stderr.len() < 300, "{}", run.stderr);
}
