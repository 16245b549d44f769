//! `bleuprint site`, on a stand-in for the built page. The browser tests open a real one.

use super::{Scratch, fixture};

/// A folder with the built `page`, a `run`, and a model file with an awkward name.
fn with_page() -> Scratch {
    let scratch = Scratch::with_copy(&fixture("released/run-1"), "run");
    for name in ["engine-cpu_bg.wasm", "fonts/a.woff2", "models/ours"] {
        scratch.write(&format!("page/{name}"), name);
    }
    build_page(&scratch, "page-0123456789abcdef.js");
    let model = std::fs::read(fixture("released/1-gru-f16.safetensors")).unwrap();
    scratch.write("ä#?.safetensors", model);
    scratch
}

/// Gives the page a script of this name, in place of any that it has.
fn build_page(scratch: &Scratch, script: &str) {
    for old in scratch.list("page").iter().filter(|it| it.ends_with(".js")) {
        std::fs::remove_file(scratch.path("page").join(old)).unwrap();
    }
    scratch
        .write(&format!("page/{script}"), "")
        .write("page/index.html", format!("<script src=./{script}>"));
}

#[test]
fn a_site_holds_the_page_and_only_the_users_models() {
    let scratch = with_page();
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
        ["ä#?", "---.safetensors"]
    );
    assert_eq!(
        scratch.json("inspect site/models/run.safetensors --json")["dtype"],
        "int8"
    );
    assert_eq!(
        scratch.json("inspect site/models/---.safetensors --json"),
        scratch.json("inspect ä#?.safetensors --json")
    );
}

#[test]
fn a_site_replaces_its_own_files_and_no_others() {
    for users_files in [&[][..], &["CNAME", ".git/HEAD", "models/mine.safetensors"]] {
        let scratch = with_page();
        scratch.succeeds("site ä#?.safetensors run --page page --out www/site");
        for name in users_files {
            scratch.write(&format!("www/site/{name}"), name);
        }
        build_page(&scratch, "page-fedcba9876543210.js");
        scratch.succeeds("site run --page page --out www/site");

        for name in users_files {
            assert_eq!(scratch.text(&format!("www/site/{name}")), *name);
            std::fs::remove_file(scratch.path("www/site").join(name)).unwrap();
        }
        let _ = std::fs::remove_dir(scratch.path("www/site/.git"));
        assert_eq!(scratch.list("www"), ["site"]);
        assert_eq!(scratch.list("www/site"), scratch.list("page"));
        assert_eq!(
            scratch.list("www/site/models"),
            ["index.json", "run.safetensors"]
        );
        assert_eq!(
            scratch.read("www/site/index.html"),
            scratch.read("page/index.html")
        );
    }
}

#[test]
fn a_folder_that_is_no_site_of_ours_is_refused() {
    let scratch = with_page();
    scratch.write(
        "page/models/index.json",
        r#"{"models": [{"file": "ours"}]}"#,
    );
    for folder in ["run", "page", "."] {
        let line = format!("site run --page page --out {folder}");
        scratch.refuses(&line, 1, "not an empty folder");
    }

    scratch.write("killed/.unfinished-abcdef/index.html", "");
    scratch.succeeds("site run --page page --out killed");
    assert_eq!(scratch.list("killed"), scratch.list("page"));
}

#[cfg(unix)]
#[test]
fn a_site_that_cannot_be_written_changes_nothing() {
    let scratch = with_page();
    let fail = || {
        let names = scratch.list(".");
        let site = scratch.command("site ä#?.safetensors --page page --out site");
        let error = super::fails_within("ulimit -f 1", &site);
        assert!(
            error.contains("cannot write site: File too large"),
            "{error}"
        );
        assert_eq!(scratch.list("."), names);
    };
    fail();

    scratch.succeeds("site run --page page --out site");
    let names = scratch.list("site");
    let index = scratch.text("site/models/index.json");
    build_page(&scratch, "page-fedcba9876543210.js");
    fail();
    assert_eq!(scratch.list("site"), names);
    assert_eq!(scratch.text("site/models/index.json"), index);
}
