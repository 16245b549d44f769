//! `-t`, with sets in a folder that is laid out as sacreBLEU's cache is.

use super::{OTHER, OUTPUT, REFERENCE, Scratch};

const SOURCE: &str = "One.\nR&D, two.\nThree.\n";
/// The id and the original language of each line's document.
const DOCUMENTS: [[&str; 2]; 3] = [["bbc.381790", "en"], ["b", "de"], ["c", "en"]];

fn sgml(text: &str) -> String {
    let documents = text.lines().zip(DOCUMENTS).map(|(line, [id, language])| {
        format!("<doc sysid=\"ref\" docid=\"{id}\" genre=\"news\" origlang=\"{language}\">\n<seg id=\"1\">{line}</seg>\n</doc>\n")
    });
    format!("<refset>\n{}</refset>\n", String::from_iter(documents))
}

fn xml() -> String {
    let texts = [
        ("src", "lang='en'", SOURCE),
        ("ref", "lang='de' translator='A'", REFERENCE),
        ("ref", "lang='de' translator='B'", OTHER),
        ("hyp", "lang='de' system='S'", OUTPUT),
    ];
    let documents = DOCUMENTS.iter().enumerate().map(|(at, [id, language])| {
        let parts = texts.map(|(tag, attributes, text)| {
            let line = text.lines().nth(at).unwrap().replace('&', "&amp;");
            format!("<{tag} {attributes}><p><seg id='1'>{line}</seg></p></{tag}>")
        });
        let domain = ["news", "chat", "social"][at];
        format!(
            "<doc id='{id}' origlang='{language}' domain='{domain}'>{}</doc>",
            parts.concat()
        )
    });
    format!("<dataset>{}</dataset>", String::from_iter(documents))
}

fn with_cache() -> Scratch {
    let scratch = Scratch::new();
    for (path, text) in [
        ("multi30k/2016/raw/test_2016_flickr.en", SOURCE),
        ("multi30k/2016/raw/test_2016_flickr.de", REFERENCE),
        ("wmt19/raw/sgm/newstest2019-ende-src.en.sgm", &sgml(SOURCE)),
        (
            "wmt19/raw/sgm/newstest2019-ende-ref.de.sgm",
            &sgml(REFERENCE),
        ),
        ("wmt17/wmt17.en-de.src", SOURCE),
        ("wmt17/wmt17.en-de.ref", REFERENCE),
        ("wmt21/raw/test/newstest2021.en-de.xml", &xml()),
        ("wmt21/AB/raw/test/newstest2021.en-de.xml", &xml()),
    ] {
        scratch.write(&format!("cache/{path}"), text);
    }
    scratch
}

fn named(flags: &str) -> String {
    format!("SACREBLEU=cache -l en-de -t {flags}")
}

#[test]
fn a_set_of_each_kind_scores_as_its_references_do() {
    let scratch = with_cache();
    let rest = "-i out -m bleu chrf -w 6";
    for (name, references) in [
        ("multi30k/2016", "ref"),
        ("wmt19", "ref"),
        ("wmt17", "ref"),
        ("wmt21", "ref"),
        ("wmt21/AB", "ref other"),
    ] {
        let due = scratch.score(&format!("{references} {rest}"));
        assert_eq!(
            scratch.score(&named(&format!("{name} {rest}"))),
            due,
            "{name}"
        );
        assert_eq!(scratch.score(&named(&format!("{name} --echo src"))), SOURCE);
    }
    scratch.write("twice", OUTPUT.repeat(2));
    assert_eq!(
        scratch.score(&named("wmt17,wmt21 -i twice -b")),
        scratch.score("ref -i out -b")
    );
}

#[test]
fn a_selection_leaves_out_the_same_lines_of_every_text() {
    let scratch = with_cache();
    let all = scratch.score("ref -i out -sl -b");
    let all = Vec::from_iter(all.lines());
    for (flags, kept) in [
        ("wmt19 -ol en", &[0, 2][..]),
        ("wmt19 --subset country:GB", &[0]),
        ("wmt21 --origlang non-en", &[1]),
        ("wmt21 --subset ^(chat|social) -ol en", &[2]),
    ] {
        let found = scratch.score(&named(&format!("{flags} -i out -sl -b")));
        assert!(found.lines().eq(kept.iter().map(|&at| all[at])), "{flags}");
    }
    let fields = scratch.score(&named("wmt21 -ol de --echo docid domain S"));
    assert_eq!(
        fields,
        format!("b\tchat\t{}\n", OUTPUT.lines().nth(1).unwrap())
    );
}

#[test]
fn sets_and_fields_are_listed_and_mistakes_are_named() {
    let scratch = with_cache();
    let listed = scratch.score("--list -l en-fi");
    assert!(listed.contains("wmt17/tworefs") && !listed.contains("wmt20"));
    let fields = scratch.score(&named("wmt21 --list"));
    assert_eq!(
        fields,
        "en-de: src, ref:A, ref:B, docid, origlang, S, domain\n"
    );

    for (flags, message) in [
        ("wmt99 -i out", "--list names them"),
        ("wmt17/B -i out", "It has: en-fi"),
        ("wmt14 -i out", "forbids downloading"),
        ("wmt17 ref -i out", "give no others"),
        ("wmt17 --echo title", "It has: src, ref"),
        ("wmt17 --subset news -i out", "no subsets"),
        ("wmt19 -ol fi -i out", "no segment"),
        ("wmt19 --subset ( -i out", "regular expression"),
        ("wmt17,wmt21/AB -i out", "number of references"),
        ("wmt17,wmt19 -i out", "out has 3, wmt17,wmt19 has 6"),
    ] {
        scratch.refuses(&named(flags), 1, message);
    }
    scratch.refuses("-t wmt17 -i out", 1, "needs a pair with -l");
    scratch.refuses("ref -i out -ol en", 1, "name one with -t");
    scratch.refuses("--download wmt14 -l en-de", 1, "test-filtered.tgz");
    scratch.write("cache/wmt17/wmt17.en-de.src", "One.\n");
    scratch.refuses(&named("wmt17 -i out"), 1, "damaged");
}

#[test]
fn a_report_never_replaces_a_test_set() {
    let scratch = with_cache();
    let reference = "cache/wmt17/wmt17.en-de.ref";
    scratch.write("out", OUTPUT).refuses(
        &named(&format!("wmt17 -i out -o {reference}")),
        1,
        "would overwrite",
    );
    assert_eq!(scratch.text(reference), REFERENCE);
}
