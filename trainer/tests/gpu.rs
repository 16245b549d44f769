//! wgpu against the CPU. It needs an adapter, real or in software, so it runs only when asked:
//! `cargo test --test gpu -- --ignored`.

#![cfg(feature = "gpu")]

mod scratch;

use std::process::Output;

use scratch::Scratch;

const PAIRS: &str = "ein Hund da\ta dog\nja\tyes it is\nda ist ein Hund ja\tthere is a dog\n";

/// What `line` prints on `device`.
fn on(scratch: &Scratch, device: &str, line: &str) -> Vec<u8> {
    output_on(scratch, device, line).stdout
}

fn output_on(scratch: &Scratch, device: &str, line: &str) -> Output {
    // Mesa keeps its compiled shaders in the real cache, which spares the next run most of its time.
    let mut command = scratch.command(&format!("{line} --device {device} --threads 1"));
    command.envs(dirs::cache_dir().map(|cache| ("XDG_CACHE_HOME", cache)));
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{line}: {}: {stderr}",
        output.status
    );
    output
}

fn agrees_with_the_cpu(recipe: &str, optimiser: &str, settings: &str) {
    let scratch = Scratch::with_recipes();
    // With so large an epsilon a step is proportional to the gradient, whose size is then checked
    // too, and rounding cannot flip a step's sign.
    let recipe = std::fs::read_to_string(scratch.path(recipe))
        .unwrap()
        .replace("adamw", optimiser)
        .replace("dropout = 0.0", settings);
    scratch.write("recipe.toml", recipe + "epsilon = 0.1\n");
    assert_trains_as_on_the_cpu(&scratch, "recipe.toml");

    scratch.write("de", "ein Hund\n");
    let [cpu, gpu] =
        ["cpu", "gpu"].map(|device| on(&scratch, device, "translate --model cpu --beam 2 < de"));
    assert_eq!(cpu, gpu);
}

/// Leaves the runs `cpu` and `gpu`.
fn assert_trains_as_on_the_cpu(scratch: &Scratch, arguments: &str) {
    scratch.write("pairs", PAIRS.repeat(3)).write("few", PAIRS);
    let train = format!("train {arguments} --train pairs --valid few --batch-size 3 --steps 3");
    on(scratch, "cpu", &format!("{train} --lr 1e-20 --out start"));
    for device in ["cpu", "gpu"] {
        on(scratch, device, &format!("{train} --lr 0.1 --out {device}"));
    }
    let card = scratch.succeeds("inspect gpu").stdout;
    assert!(!card.contains("on CPU"), "{card}");

    let [cpu, gpu] = ["cpu", "gpu"].map(|run| scratch.metrics(run).remove(0));
    for figure in ["/train_loss", "/validation/loss"] {
        let [cpu, gpu] =
            [&cpu, &gpu].map(|metrics| metrics.pointer(figure).unwrap().as_f64().unwrap());
        assert!(
            (cpu - gpu).abs() < 1e-4,
            "{figure}: {cpu} on the CPU, {gpu} on the GPU"
        );
    }
    let [start, cpu, gpu] = ["start", "cpu", "gpu"].map(|run| scratch.weights(run));
    let distance = |a: &[f32], b: &[f32]| {
        a.iter()
            .zip(b)
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f32::max)
    };
    let moved = distance(&start, &cpu);
    let apart = distance(&cpu, &gpu);
    assert!(gpu.iter().all(|weight| weight.is_finite()));
    assert!(
        moved > 0.01 && apart < 1e-3 * moved,
        "the weights moved by {moved} and differ by {apart}"
    );
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn the_transformer_trains_and_translates_as_on_the_cpu() {
    agrees_with_the_cpu("transformer.toml", "muon", "dropout = 0.2");
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn the_gru_trains_and_translates_as_on_the_cpu() {
    agrees_with_the_cpu(
        "gru.toml",
        "adamw",
        "dropout = 0.2\nteacher_forcing = [0.5, 0.5]",
    );
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn imported_models_translate_as_on_the_cpu() {
    for kind in ["t5", "marian", "firefox-ende"] {
        let scratch = Scratch::with_recipes();
        let published = format!("{}/tests/published/{kind}", env!("CARGO_MANIFEST_DIR"));
        let import = scratch
            .command("import --out model --dtype f32")
            .arg(published)
            .status();
        assert!(import.unwrap().success());
        scratch.write("en", "The cat sleeps.\n");
        let translation = on(&scratch, "gpu", "translate --model model --beam 1 < en");
        assert_eq!(translation, "Die Katze schläft.\n".as_bytes());
    }
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn a_t5_is_fine_tuned_as_on_the_cpu() {
    let scratch = Scratch::with_recipes();
    let published = format!("{}/tests/published/t5", env!("CARGO_MANIFEST_DIR"));
    let mut import = scratch.command("import --out model --dtype f32");
    assert!(import.arg(published).status().unwrap().success());
    let settings =
        "--set training.precision=f32 --set training.epsilon=0.1 --set training.warmup=1";
    assert_trains_as_on_the_cpu(
        &scratch,
        &format!("--init model --from en --to de {settings}"),
    );
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn the_default_model_translates_as_on_the_cpu() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", "Der Zug ist spät dran.\n");
    // With the weights in int8, the CPU would round its activations too, and the GPU not.
    scratch.succeeds("export general --dtype f32 --out exact");
    let cpu = on(&scratch, "cpu", "translate --model exact --from de < de");
    let gpu = on(&scratch, "gpu", "translate --from de < de");
    assert_eq!(String::from_utf8(cpu), String::from_utf8(gpu));
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn auto_tries_the_adapter_and_a_run_on_the_cpu_is_none_the_worse() {
    let scratch = Scratch::with_recipes();
    scratch
        .write("pairs", PAIRS.repeat(3))
        .write("few", PAIRS)
        .write("de", "ein Hund\n");
    let train = "train transformer.toml --train pairs --valid few --batch-size 3 --steps 3";
    on(&scratch, "cpu", &format!("{train} --out cpu"));
    let tried = |line: &str| {
        output_on(
            &scratch,
            "auto",
            &format!("BLEUPRINT_TRY_SOFTWARE_GPU=1 {line}"),
        )
    };

    let said = String::from_utf8(tried(&format!("{train} --out auto")).stderr).unwrap();
    assert!(said.contains("Trying the GPU"), "{said}");
    // A slow adapter may run out of time, but it must not be found wrong.
    let verdicts = ["The GPU agrees with the CPU", "it has not finished in"];
    assert!(verdicts.iter().any(|it| said.contains(it)), "{said}");
    // No adapter wins on nine tokens, and the trial's updates leave no trace.
    assert!(said.contains("Using the CPU."), "{said}");
    assert_eq!(scratch.weights("auto"), scratch.weights("cpu"));

    let translate = "translate --model cpu --beam 2 < de";
    let translated = tried(translate);
    let said = String::from_utf8(translated.stderr).unwrap();
    assert!(said.contains("Trying the GPU"), "{said}");
    assert_eq!(translated.stdout, on(&scratch, "cpu", translate));
}

/// The kernels that `line` launches on the GPU, as CubeCL logs them.
fn launches(scratch: &Scratch, line: &str) -> usize {
    let log = "CUBECL_DEBUG_LOG=log CUBECL_DEBUG_OPTION=profile-full";
    scratch.write("log", "");
    on(scratch, "gpu", &format!("{log} {line}"));
    scratch
        .text("log")
        .lines()
        .filter(|line| line.starts_with("| "))
        .count()
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn an_update_and_a_sentence_take_few_launches() {
    let scratch = Scratch::with_recipes();
    // The layers of `tiny`, with so many tokens that every sum over them has its two rounds.
    let narrow = "--set model.width=16 --set model.feed_forward=32 --set vocabulary.size=300";
    let updates = |count| {
        let probe = format!("probe updates --corpus demo --preset tiny {narrow} --steps {count}");
        launches(
            &scratch,
            &format!("{probe} --set training.batch_tokens=300"),
        )
    };
    let per_update = (updates(8) - updates(4)) / 4;
    assert!((300..=600).contains(&per_update), "{per_update}");

    let model = format!(
        "{}/tests/released/1-transformer-int8.safetensors",
        env!("CARGO_MANIFEST_DIR")
    );
    scratch
        .write("model", std::fs::read(model).unwrap())
        .write("de", "Der Hund sieht die Katze.\n")
        .write("nothing", "");
    let translate = |input| {
        launches(
            &scratch,
            &format!("translate --model model --beam 5 < {input}"),
        )
    };
    let per_sentence = translate("de") - translate("nothing");
    assert!((50..=220).contains(&per_sentence), "{per_sentence}");
}

/// The batch has over 2,100 tokens a side, and 128 MiB, which is llvmpipe's limit, hold 2,048 of this layer.
#[test]
#[ignore = "needs a wgpu adapter"]
fn a_batch_too_large_for_a_buffer_is_learnt_in_pieces() {
    let shape = "--set model.width=4 --set model.heads=1 --set model.feed_forward=16384";
    assert_same_first_loss(shape, 52, 40);
}

/// The batch has over 2,400 tokens a side, with 64 heads of 240 scores for each.
#[test]
#[ignore = "needs a wgpu adapter"]
fn so_is_a_batch_with_too_many_scores_of_attention() {
    assert_same_first_loss("--set model.width=64 --set model.heads=64", 10, 240);
}

/// Trains a Transformer of this `shape` on one batch of `pairs`, which have `words` on each side.
fn assert_same_first_loss(shape: &str, pairs: usize, words: usize) {
    let scratch = Scratch::with_recipes();
    let pair = |number| format!("{0}{number}\t{0}{number}.\n", "ja da ".repeat(words / 2));
    scratch
        .write("pairs", String::from_iter((0..pairs).map(pair)))
        .write("few", PAIRS);
    let train = format!(
        "train transformer.toml {shape} --train pairs --valid few --batch-size {pairs} --steps 1"
    );
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        on(&scratch, device, &format!("{train} --out {device}"));
        scratch.metrics(device)[0]["train_loss"].as_f64().unwrap()
    });
    assert!(
        (cpu - gpu).abs() < 1e-4,
        "{cpu} on the CPU, {gpu} on the GPU"
    );
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn an_int8_model_stays_int8() {
    let scratch = Scratch::with_recipes();
    let model = format!(
        "{}/models/multi30k-transformer.safetensors",
        env!("CARGO_MANIFEST_DIR")
    );
    let bytes = std::fs::read(model).unwrap();
    let memory = on(
        scratch.write("model", &bytes),
        "gpu",
        "probe memory --model model",
    );
    let memory: serde_json::Value = serde_json::from_slice(&memory).unwrap();
    let share = memory["in_use"].as_f64().unwrap() / bytes.len() as f64;
    assert!((0.8..1.5).contains(&share), "{share}");
}

#[test]
fn a_card_that_there_is_not_is_refused() {
    let scratch = Scratch::with_recipes();
    scratch.write("de", "Hund\n");
    scratch.refuses("translate --device gpu:63 < de", 1, "there is no gpu:63");
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_driver_auto_takes_the_cpu_and_gpu_is_refused() {
    let scratch = Scratch::with_recipes();
    scratch.write("pairs", PAIRS.repeat(3)).write("few", PAIRS);
    let train_on = |device: &str| {
        let train = "train transformer.toml --train pairs --valid few --steps 1 --out run";
        let mut command = scratch.command(&format!("{train} --device {device}"));
        let driver_lists = [
            "VK_DRIVER_FILES",
            "VK_ICD_FILENAMES",
            "__EGL_VENDOR_LIBRARY_FILENAMES",
        ];
        command.envs(driver_lists.map(|name| (name, "none")));
        command.env("BLEUPRINT_TRY_SOFTWARE_GPU", "1");
        let output = command.output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        (output.status.code(), said)
    };
    for (device, code, text) in [("gpu", 1, "use --device cpu"), ("auto", 0, "Device  CPU")] {
        let (status, said) = train_on(device);
        assert!(status == Some(code) && said.contains(text), "{said}");
    }
}
