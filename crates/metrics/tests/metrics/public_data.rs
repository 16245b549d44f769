//! Six WMT17 English-German submissions, which need the folder of public data.

use std::path::Path;
use std::{env, fs};

use metrics::*;

use crate::warnings::check;

/// Each system's file, and its BLEU and chrF by sacreBLEU 2.6.0.
const SYSTEMS: [(&str, &str, &str); 6] = [
    ("uedin-nmt.4722", "28.30", "57.72"),
    ("LMU-nmt-reranked.4934", "27.11", "56.39"),
    ("SYSTRAN.4847", "26.71", "55.58"),
    ("xmu.4910", "26.69", "55.96"),
    ("PROMT-Rule-based.4735", "16.61", "50.36"),
    ("online-F.0", "15.45", "49.26"),
];

/// The lines of a file in the folder that `BLEUPRINT_DATA` names.
pub fn data(name: &str) -> Vec<String> {
    let folder = env::var_os("BLEUPRINT_DATA").expect("BLEUPRINT_DATA names the public data");
    let text = fs::read_to_string(Path::new(&folder).join(name)).expect(name);
    text.lines().map(String::from).collect()
}

/// A system's output and the reference.
fn read(system: &str) -> (Vec<String>, Vec<String>) {
    let output = data(&format!("wmt/systems/newstest2017.{system}.en-de"));
    (output, data("wmt/newstest2017.de"))
}

fn rounded(metric: impl Metric, output: &[String], reference: &[String]) -> String {
    format!(
        "{:.2}",
        metric.value(&metric.count_corpus(output, &[reference]).unwrap())
    )
}

#[test]
#[ignore = "needs public data"]
fn wmt17_systems_get_their_published_scores() {
    for (system, bleu, chrf) in SYSTEMS {
        let (output, reference) = read(system);
        assert_eq!(
            rounded(Bleu::default(), &output, &reference),
            bleu,
            "{system}"
        );
        assert_eq!(
            rounded(Chrf::default(), &output, &reference),
            chrf,
            "{system}"
        );
    }
}

#[test]
#[ignore = "needs public data"]
fn wmt17_systems_raise_no_warning() {
    for (system, ..) in SYSTEMS {
        let (output, reference) = read(system);
        assert_eq!(check(&output, &reference, Tokenizer::V13a), [], "{system}");
    }
}

#[test]
#[ignore = "needs public data"]
fn a_line_dropped_from_a_wmt17_system_is_located() {
    let mut errors = Vec::new();
    for (system, ..) in SYSTEMS {
        let (output, reference) = read(system);
        for start in (0..2900).step_by(29) {
            let mut slipped = output[start..start + 80].to_vec();
            slipped.remove(29);
            let found = check(&slipped, &reference[start..], Tokenizer::V13a);
            let [(Problem::OutOfStep(-1), Side::Hypothesis, line)] = found[..] else {
                panic!("{system} from line {start}: {found:?}");
            };
            errors.push(line.abs_diff(30));
        }
    }
    let within = |lines| errors.iter().filter(|&&error| error <= lines).count();
    println!(
        "of {} slips, {} are named exactly and {} within 2 lines",
        errors.len(),
        within(0),
        within(2)
    );
    assert!(within(2) * 100 >= errors.len() * 95);
}

/// Each stretch of `length` lines of a system and of the reference.
fn excerpts(system: &str, length: usize) -> Vec<(Vec<String>, Vec<String>)> {
    let (output, reference) = read(system);
    let pairs = output.chunks_exact(length).zip(reference.chunks(length));
    let pairs = pairs.map(|(output, reference)| (output.to_vec(), reference.to_vec()));
    pairs.collect()
}

#[test]
#[ignore = "needs public data"]
fn shuffled_wmt17_systems_are_told_from_excerpts_in_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for (length, least_percent_found) in [(6, 85), (20, 95), (200, 100), (3004, 100)] {
        let mut trials = 0;
        let mut false_alarms = 0;
        let mut found = 0;
        for (mut output, reference) in SYSTEMS.iter().flat_map(|it| excerpts(it.0, length)) {
            let in_order = check(&output, &reference, Tokenizer::V13a);
            false_alarms += usize::from(!in_order.is_empty());
            random.shuffle(&mut output);
            let warnings = check(&output, &reference, Tokenizer::V13a);
            found += usize::from(
                warnings
                    .iter()
                    .any(|it| matches!(it.0, Problem::Reordered(_) | Problem::OutOfStep(_))),
            );
            trials += 1;
        }
        println!("{length} lines: {found} of {trials} shuffles found, {false_alarms} false alarms");
        assert!(100 * found >= least_percent_found * trials);
        assert_eq!(false_alarms, 0);
    }
}
