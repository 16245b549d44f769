//! The scores as the files that the page offers: CSV and JSON.

use serde::Serialize;
use shared::metrics::differences::Differences;
use shared::metrics::{Interval, MetricReport, Resampling};

use super::{BoxId, Scored};

#[derive(Serialize)]
struct JsonExport<'a> {
    /// The name of each one's file, or else of its box.
    candidates: Vec<String>,
    references: Vec<String>,
    /// What the intervals and p-values come from, if there are any.
    resampling: Option<JsonResampling>,
    differences: Option<&'a Differences>,
    metrics: Vec<JsonMetric<'a>>,
    segments: Vec<JsonSegment<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct JsonResampling {
    test: &'static str,
    samples: usize,
    seed: String,
}

#[derive(Serialize)]
struct JsonMetric<'a> {
    name: &'a str,
    signature: String,
    lower_is_better: bool,
    /// Each candidate's score.
    scores: Vec<f64>,
    /// The confidence interval of a single candidate's score.
    interval: Option<Interval>,
    difference: Option<JsonDifference>,
    /// Why there is neither.
    note: Option<&'a str>,
}

/// The second candidate's score less the first's.
#[derive(Serialize)]
struct JsonDifference {
    interval: Option<Interval>,
    p_value: f64,
    /// Why the p-value is no evidence.
    caveat: Option<String>,
}

#[derive(Serialize)]
struct JsonSegment<'a> {
    line: usize,
    bleu: Vec<f64>,
    candidates: Vec<&'a str>,
    references: Vec<&'a str>,
}

impl Scored {
    /// A row for each segment. The byte-order mark tells Excel that it is UTF-8.
    pub fn to_csv(&self) -> String {
        let text = self.text();
        let candidates = (0..self.candidates()).map(BoxId::Candidate);
        let mut headings = vec!["Line".to_owned()];
        headings.extend((candidates.clone()).map(|slot| format!("BLEU of {}", slot.label())));
        headings.extend(candidates.map(BoxId::label));
        headings.extend(text.reference_slots.iter().map(|slot| slot.label()));
        let mut csv = format!("\u{feff}{}\r\n", headings.join(","));
        for at in 0..text.segments() {
            let mut cells = vec![(at + 1).to_string()];
            cells.extend(self.sentence_scores(at).map(|score| format!("{score:.2}")));
            let texts = text.candidates.iter().chain(&text.references);
            cells.extend(texts.map(|lines| cell(lines[at])));
            csv += &(cells.join(",") + "\r\n");
        }
        csv
    }

    /// What the JSON file holds.
    pub fn to_json(&self) -> impl Serialize {
        let text = self.text();
        let segment = |at: usize| JsonSegment {
            line: at + 1,
            bleu: self.sentence_scores(at).collect(),
            candidates: text.candidates.iter().map(|lines| lines[at]).collect(),
            references: text.references_of(at),
        };
        let metrics = self.results.report.metrics.iter();
        let name = |slot: BoxId| {
            self.input
                .get(slot)
                .and_then(|it| it.name.clone())
                .unwrap_or(slot.label())
        };
        let config = self.config();
        let tests = [
            ("randomisation", config.randomization),
            ("bootstrap", config.bootstrap),
        ];
        let mut tests = tests.into_iter().filter_map(|(test, resampling)| {
            let Resampling { samples, seed, .. } = resampling?;
            // JavaScript's numbers would round a large seed.
            Some(JsonResampling {
                test,
                samples,
                seed: seed.to_string(),
            })
        });
        JsonExport {
            candidates: (0..self.candidates())
                .map(BoxId::Candidate)
                .map(name)
                .collect(),
            references: text.reference_slots.iter().copied().map(name).collect(),
            resampling: tests
                .next()
                .filter(|_| self.bleu().systems[0].interval.is_some()),
            differences: self.results.differences.as_deref(),
            metrics: metrics.map(|metric| self.json_metric(metric)).collect(),
            segments: (0..text.segments()).map(segment).collect(),
            warnings: self.warnings().map(|remark| remark.text).collect(),
        }
    }

    fn json_metric<'a>(&'a self, metric: &'a MetricReport) -> JsonMetric<'a> {
        let test = metric.systems.get(1).and_then(|second| second.paired);
        JsonMetric {
            name: &metric.name,
            signature: metric.signature.to_string(),
            lower_is_better: metric.lower_is_better,
            scores: metric.systems.iter().map(|system| system.score).collect(),
            interval: metric.systems[0].interval.filter(|_| test.is_none()),
            difference: test.map(|test| JsonDifference {
                interval: test.interval,
                p_value: test.p_value,
                caveat: test.caveat.map(|caveat| caveat.to_string()),
            }),
            note: self.results.not_resampled.as_deref(),
        }
    }
}

/// An apostrophe goes before what a spreadsheet would take for a formula, a number or a date.
fn cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_number = text.contains(char::is_numeric) && !text.contains(char::is_alphabetic);
    let guard = if is_formula || is_number { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::scoring::{ScoreInput, Scored};

    #[test]
    fn a_spreadsheet_takes_every_text_for_text() {
        let lines = "=A(\"x\")\n1/2\na, b";
        assert_eq!(
            Scored::of(ScoreInput::of(&[lines], &["", lines])).to_csv(),
            "\u{feff}Line,BLEU of Candidate,Candidate,Reference 2\r\n\
             1,100.00,\"'=A(\"\"x\"\")\",\"'=A(\"\"x\"\")\"\r\n\
             2,100.00,\"'1/2\",\"'1/2\"\r\n\
             3,100.00,\"a, b\",\"a, b\"\r\n"
        );
    }

    #[test]
    fn json_has_an_interval_for_one_candidate_and_a_difference_for_two() {
        let export = |candidates: &[&str]| {
            let scored = Scored::of(ScoreInput::of(candidates, &["a\nb"]));
            serde_json::to_value(scored.to_json()).unwrap()
        };
        let one = export(&["a\nc"]);
        assert!(one["metrics"][0]["interval"]["half_width"].is_number());
        assert!(one["metrics"][0]["difference"].is_null());
        let segment = json!({"line": 2, "bleu": [0.0], "candidates": ["c"], "references": ["b"]});
        assert_eq!(one["segments"][1], segment);

        let ter = &export(&["a\nc", "a\nb"])["metrics"][2];
        assert_eq!(ter["name"], "TER");
        assert_eq!(ter["scores"], json!([50.0, 0.0]));
        assert_eq!(ter["lower_is_better"], true);
        assert!(ter["interval"].is_null());
        assert!(ter["difference"]["interval"]["mean"].is_number());
        assert!(ter["difference"]["p_value"].is_number());
    }
}
