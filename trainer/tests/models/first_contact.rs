//! What a newcomer types first.

use super::Scratch;

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    let scratch = Scratch::with_recipes();
    for (typed, advice) in [
        ("tranlsate -i text", "Did you mean translate?"),
        ("eval", "Did you mean evaluate?"),
        ("version", "Did you mean --version?"),
        ("xyzzy", "--help lists them"),
    ] {
        scratch.refuses(typed, 2, advice);
    }
    scratch.refuses("missing.toml", 1, "cannot open missing.toml");
    scratch.refuses("train --set model.layers=2", 1, "coder_layers");
}

#[test]
fn a_text_may_stand_on_the_command_line() {
    let scratch = Scratch::with_recipes();
    assert_eq!(
        scratch.succeeds("translate Guten Morgen!").stdout,
        "Good morning!\n"
    );
    scratch
        .write("brief.txt", "Hallo")
        .refuses("translate brief.txt", 1, "give -i brief.txt");
}

#[test]
fn a_language_that_the_model_lacks_leads_to_the_list_of_models() {
    let scratch = Scratch::with_recipes();
    scratch.refuses(
        "translate --to fr Hallo",
        1,
        "run: bleuprint models --to fr",
    );
    let run = scratch.succeeds("models --to fr");
    let row = |name| run.stdout.lines().find(|line| line.contains(name)).unwrap();
    assert!(
        row("general").ends_with("de→en and en→de"),
        "{}",
        run.stdout
    );
    assert!(row("google-t5/t5-small").ends_with("en→fr"));
    assert!(row("Downloaded").ends_with("none"));
    assert!(run.stderr.contains("Firefox's models are not listed"));
}
