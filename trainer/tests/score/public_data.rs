//! Real test sets, none of which may get a warning.

use std::fs;

use crate::Scratch;
use crate::scratch::public_data;

/// Copies a file of the public data into `scratch`, and gives its name there.
fn copy<'a>(scratch: &Scratch, path: &'a str) -> &'a str {
    let name = path.rsplit('/').next().unwrap();
    scratch.write(name, fs::read(public_data(path)).unwrap());
    name
}

#[test]
#[ignore = "needs public data"]
fn neither_a_copy_of_the_reference_nor_the_source_gets_a_warning() {
    let scratch = Scratch::new();
    for pattern in [
        "wmt/newstest2014.*",
        "wmt/newstest2017.*",
        "general/eval/flores-dev.*",
        "general/eval/flores-devtest.*",
        "general/eval/newstest2019-deen.*",
        "general/eval/newstest2019-ende.*",
        "multi30k/raw/test_2016_flickr.*.gz",
        "multi30k/raw/test_2017_mscoco.*.gz",
        "multi30k/raw/val.*.gz",
    ] {
        let paths = ["de", "en"].map(|language| pattern.replace('*', language));
        let names = paths.each_ref().map(|path| copy(&scratch, path));
        for reference in names {
            for system in names {
                let score = scratch.score(&format!("{reference} -i {system} -b"));
                assert_eq!(score == "100.0\n", system == reference, "{system}");
            }
        }
    }
}

#[test]
#[ignore = "needs public data"]
fn wmt_sgml_gets_no_warning() {
    let scratch = Scratch::new();
    let reference = copy(&scratch, "wmt/sgml/newstest2017-enfi-ref.fi.sgm");
    let source = copy(&scratch, "wmt/sgml/newstest2017-enfi-src.en.sgm");
    let score = |system| scratch.score(&format!("{reference} -i {system} -b"));
    assert_eq!(score(reference), "100.0\n");
    assert!(score(source).trim().parse::<f64>().unwrap() < 5.0);
}
