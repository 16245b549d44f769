//! Results recorded from sacreBLEU, NLTK and `multi-bleu.perl`. `fixtures/README.md` has the format.

use std::path::{Path, PathBuf};
use std::{env, fs};

use metrics::*;
use serde_json::{Value, json};

/// The committed cases, or those that the differential script has drawn.
fn read(name: &str) -> Vec<String> {
    let committed = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/metrics/fixtures");
    let folder = env::var_os("BLEUPRINT_CASES").map_or_else(committed, PathBuf::from);
    fs::read_to_string(folder.join(name))
        .unwrap()
        .lines()
        .map(String::from)
        .collect()
}

/// Fails, showing the first few, if `differences` finds any in a case.
fn check_all(cases: &[String], differences: fn(&Value) -> Vec<String>) {
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for case in cases {
        let found = differences(&serde_json::from_str(case).unwrap());
        if !found.is_empty() {
            failures.push(format!("{found:?} in {case}"));
        }
    }
    let shown = failures[..failures.len().min(5)].join("\n");
    assert!(
        failures.is_empty(),
        "{} of {} cases differ:\n{shown}",
        failures.len(),
        cases.len()
    );
    println!("{} cases agree", cases.len());
}

#[test]
fn tokens_are_the_peers() {
    check_all(&read("tokenize.jsonl"), |case| {
        let text = |key: &str| case[key].as_str().unwrap();
        let tokens = text("tokenizer")
            .parse::<Tokenizer>()
            .unwrap()
            .tokenize(text("input"));
        let separates = |c: char| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c);
        let expected = text("expected")
            .split(separates)
            .filter(|token| !token.is_empty());
        if expected.eq(&tokens) { vec![] } else { tokens }
    });
}

#[test]
fn scores_are_the_peers() {
    check_all(&read("score.jsonl"), differences);
}

#[test]
#[ignore = "needs public data"]
fn scores_of_multi30k_captions_in_the_public_data_are_the_peers() {
    let mut cases = crate::public_data::data("../cases/score.jsonl");
    cases.retain(|case| case.contains(r#""id": "multi30k-"#));
    check_all(&cases, differences);
}

fn differences(case: &Value) -> Vec<String> {
    let ours = result(case);
    let expected = case["expected"].as_object().unwrap();
    if expected.contains_key("error") != ours.get("error").is_some() {
        return vec![format!("error: {}", ours["error"])];
    }
    let agrees = |key: &str, theirs: &Value| match key {
        _ if expected.contains_key("error") => true,
        "exact" => theirs.as_str().unwrap().parse().ok() == ours["score"].as_f64(),
        "signature" => {
            let version = concat!("version:bleuprint-", env!("CARGO_PKG_VERSION"));
            ours[key] == theirs.as_str().unwrap().replace("version:2.6.0", version)
        }
        // NLTK returns before it has any.
        "precisions" if theirs.is_null() => ours["score"] == 0.0,
        _ => is_close(&ours[key], theirs),
    };
    let wrong = expected.iter().filter(|(key, theirs)| !agrees(key, theirs));
    wrong
        .map(|(key, _)| format!("{key}: {}", ours.get(key).unwrap_or(&ours["score"])))
        .collect()
}

fn is_close(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_close(a, b))
        }
        _ => match ours.as_f64().zip(theirs.as_f64()) {
            Some((ours, theirs)) => (ours - theirs).abs() <= 1e-9 * theirs.abs(),
            None => ours == theirs,
        },
    }
}

/// Our result, under the peer's names.
fn result(case: &Value) -> Value {
    let options = &case["options"];
    match (
        case["peer"].as_str().unwrap(),
        case["metric"].as_str().unwrap(),
    ) {
        ("sacrebleu", "bleu") => bleu_result(&sacrebleu(options), case),
        ("multi-bleu", "bleu") => bleu_result(&Bleu::multi_bleu(options["lc"] == true), case),
        ("nltk", "bleu") => bleu_result(&nltk(options), case),
        ("sacrebleu", "chrf") => {
            let chrf = Chrf::new(serde_json::from_value(options.clone()).unwrap()).unwrap();
            count(&chrf, case).1
        }
        ("sacrebleu", "ter") => {
            let ter = Ter::new(serde_json::from_value(options.clone()).unwrap());
            let (counts, mut result) = count(&ter, case);
            result["num_edits"] = ter.score(&counts).edits.into();
            result["ref_length"] = ter.score(&counts).reference_length.into();
            result
        }
        unknown => panic!("unknown peer and metric {unknown:?}"),
    }
}

/// The counts, and the part of a result that all metrics have.
fn count<M: Metric>(metric: &M, case: &Value) -> (M::Counts, Value) {
    let hypotheses = case["hyps"].as_array().unwrap().iter().enumerate();
    let counts = hypotheses.map(|(i, hypothesis)| {
        let streams = case["refs"].as_array().unwrap().iter();
        let references: Vec<_> = streams.filter_map(|stream| stream[i].as_str()).collect();
        metric.count(hypothesis.as_str().unwrap(), &references)
    });
    let counts = counts.sum();
    let result = json!({
        "score": metric.value(&counts),
        "signature": metric.signature(&counts).to_string(),
        "formatted": metric.score(&counts).to_string(),
    });
    (counts, result)
}

fn bleu_result(bleu: &Bleu, case: &Value) -> Value {
    let (counts, mut result) = count(bleu, case);
    if let Err(error) = bleu.check_defined(&counts) {
        return json!({ "error": error.to_string() });
    }
    let score = bleu.score(&counts);
    // sacreBLEU reports its counts with add-k's constant in them, once anything has matched.
    let added = match bleu.options().smoothing {
        Smoothing::AddK(k) if counts.orders()[0].matches > 0 => k,
        _ => 0.0,
    };
    let column = |pick: fn(&OrderCounts) -> u64| -> Value {
        let mut column: Vec<_> = counts
            .orders()
            .iter()
            .map(|order| pick(order) as f64)
            .collect();
        column[1..].iter_mut().for_each(|count| *count += added);
        column.into()
    };
    let scale = if case["peer"] == "nltk" { 100.0 } else { 1.0 };
    result["score"] = (score.score / scale).into();
    result["precisions"] = score.precisions.iter().map(|p| p / scale).collect();
    result["counts"] = column(|order| order.matches);
    result["totals"] = column(|order| order.total);
    result["bp"] = score.brevity_penalty.into();
    result["sys_len"] = score.hypothesis_length.into();
    result["ref_len"] = score.reference_length.into();
    if case["peer"] == "multi-bleu" {
        result["formatted"] = score.multi_bleu_line().into();
    }
    result
}

fn sacrebleu(given: &Value) -> Bleu {
    let mut options = BleuOptions::default();
    let by_language = if given["trg_lang"] == "zh" {
        "zh"
    } else {
        "13a"
    };
    options.tokenizer = given["tokenize"]
        .as_str()
        .unwrap_or(by_language)
        .parse()
        .unwrap();
    options.lowercase = given["lowercase"] == true;
    options.effective_order = given["effective_order"] == true;
    options.max_order = given["max_ngram_order"].as_u64().unwrap_or(4) as usize;
    let value = given["smooth_value"].as_f64();
    options.smoothing = match given["smooth_method"].as_str() {
        Some("none") => Smoothing::None,
        Some("floor") => Smoothing::Floor(value.unwrap_or(0.1)),
        Some("add-k") => Smoothing::AddK(value.unwrap_or(1.0)),
        _ => Smoothing::Exponential,
    };
    Bleu::new(options).unwrap()
}

fn nltk(given: &Value) -> Bleu {
    let mut options: NltkOptions = serde_json::from_value(given.clone()).unwrap();
    if let Some(method) = given.get("smoothing_function") {
        options.smoothing = serde_json::from_value(method.clone()).unwrap();
    }
    Bleu::nltk(options).unwrap()
}
