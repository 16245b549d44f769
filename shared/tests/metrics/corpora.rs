//! Six WMT17 English-German submissions, which need the folder of public data.

use shared::metrics::*;

/// Each system's file, and its BLEU and chrF by sacreBLEU 2.6.0.
const SYSTEMS: [(&str, &str, &str); 6] = [
    ("uedin-nmt.4722", "28.30", "57.72"),
    ("LMU-nmt-reranked.4934", "27.11", "56.39"),
    ("SYSTRAN.4847", "26.71", "55.58"),
    ("xmu.4910", "26.69", "55.96"),
    ("PROMT-Rule-based.4735", "16.61", "50.36"),
    ("online-F.0", "15.45", "49.26"),
];

/// A system's output and the reference.
fn read(system: &str) -> Option<(Vec<String>, Vec<String>)> {
    let output = crate::data(&format!("wmt/systems/newstest2017.{system}.en-de"))?;
    Some((output, crate::data("wmt/newstest2017.de")?))
}

fn rounded(metric: impl Metric, output: &[String], reference: &[String]) -> String {
    format!(
        "{:.2}",
        metric.value(&metric.count_corpus(output, &[reference]).unwrap())
    )
}

#[test]
fn wmt17_systems_get_their_published_scores() {
    for (system, bleu, chrf) in SYSTEMS {
        let Some((output, reference)) = read(system) else {
            return;
        };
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
fn wmt17_systems_raise_no_warning() {
    for (system, ..) in SYSTEMS {
        let Some((output, reference)) = read(system) else {
            return;
        };
        assert_eq!(
            crate::warnings::check(&output, &reference, Tokenizer::V13a),
            [],
            "{system}"
        );
    }
}

#[test]
fn a_line_dropped_from_a_wmt17_system_is_located() {
    let mut errors = Vec::new();
    for (system, ..) in SYSTEMS {
        let Some((output, reference)) = read(system) else {
            return;
        };
        for start in (0..2900).step_by(29) {
            let mut slipped = output[start..start + 80].to_vec();
            slipped.remove(29);
            let found = crate::warnings::check(&slipped, &reference[start..], Tokenizer::V13a);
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
