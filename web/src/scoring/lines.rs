//! Scoring for the JavaScript module, whose callers have lines and no boxes.

use serde::{Deserialize, Serialize};
use shared::metrics::{Interval, ScoreConfig, Side, Warning};

#[derive(Serialize, Deserialize)]
pub struct SegmentTexts {
    candidates: Vec<String>,
    /// `[reference, segment]`
    references: Vec<Vec<String>>,
    config: ScoreConfig,
}

#[derive(Serialize, Deserialize)]
pub struct Scores {
    /// The score by each metric.
    scores: Vec<NamedScore>,
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct NamedScore {
    name: String,
    score: f64,
    signature: String,
    interval: Option<Interval>,
}

impl SegmentTexts {
    pub fn score(&self) -> Result<Scores, String> {
        fn borrowed(lines: &[String]) -> Vec<&str> {
            lines.iter().map(String::as_str).collect()
        }
        let references = Vec::from_iter(self.references.iter().map(|it| borrowed(it)));
        let report = self
            .config
            .score(&[borrowed(&self.candidates)], &references);
        let report = report.map_err(|error| error.to_string())?;
        let scores = report.metrics.into_iter().map(|metric| NamedScore {
            name: metric.name,
            score: metric.systems[0].score,
            signature: self.config.with_resampling(metric.signature).to_string(),
            interval: metric.systems[0].interval,
        });
        let clause = |Warning { side, problem, .. }: &Warning| match side {
            Side::Hypothesis => format!("the candidates: {problem}"),
            Side::Reference(index) => format!("reference {}: {problem}", index + 1),
        };
        Ok(Scores {
            scores: scores.collect(),
            warnings: report.warnings.iter().map(clause).collect(),
        })
    }
}
