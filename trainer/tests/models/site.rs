//! `bleuprint site`, on a stand-in for the built page. The browser tests open a real one.

use super::{Scratch, fixture};

#[test]
fn a_site_holds_the_page_and_only_the_users_models() {
    let scratch = Scratch::with_copy(&fixture("released/run-1"), "run");
    std::fs::create_dir_all(scratch.path("page/models")).unwrap();
    std::fs::create_dir(scratch.path("page/fonts")).unwrap();
    for name in [
        "index.html",
        "engine-cpu_bg.wasm",
        "fonts/a.woff2",
        "models/ours",
    ] {
        scratch.write(&format!("page/{name}"), name);
    }
    scratch.write(
        "ä#?.safetensors",
        std::fs::read(fixture("released/1-gru-f16.safetensors")).unwrap(),
    );

    scratch.refuses(
        "site run page/index.html --page page --out site",
        1,
        "not a complete",
    );
    scratch.refuses(
        "site run/checkpoint.safetensors --page page --out site",
        1,
        "is a checkpoint",
    );
    scratch.refuses("site run --page run --out site", 1, "found no built page");
    assert!(!scratch.path("site").exists());
    scratch.succeeds("site run ä#?.safetensors --page page --out site");
    scratch.refuses("site run --page page --out site", 1, "not an empty folder");

    assert_eq!(scratch.text("site/fonts/a.woff2"), "fonts/a.woff2");
    assert!(!scratch.path("site/models/ours").exists());
    let index: serde_json::Value = scratch.text("site/models/index.json").parse().unwrap();
    let [first, second] = [0, 1].map(|at| &index["models"][at]);
    assert_eq!(
        [&first["name"], &first["from"], &first["to"]],
        ["run", "de", "en"]
    );
    assert_eq!(
        [&second["name"], &second["file"]],
        ["ä#?", "2----.safetensors"]
    );
    assert_eq!(
        scratch.json("inspect site/models/1-run.safetensors --json")["dtype"],
        "int8"
    );
    assert_eq!(
        scratch.read("site/models/2----.safetensors"),
        scratch.read("ä#?.safetensors")
    );
}
