//! `--given-scores`: files in which another program, such as COMET, has scored each segment.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use shared::metrics::{MetricReport, ScoreConfig};

use crate::text_file::{Encoding, TextFile};

/// Ends the name of a metric that counts errors.
const LOWER: &str = ":lower";

/// One metric's scores.
pub struct Given {
    name: String,
    /// For each system, its file's name and each segment's score.
    files: Vec<(String, Vec<f64>)>,
}

impl Given {
    /// `values` has, for each metric, its name and then a file for each system.
    pub fn read_all(values: &[OsString], systems: usize, encoding: Encoding) -> Result<Vec<Self>> {
        ensure!(
            values.len().is_multiple_of(1 + systems),
            "--given-scores takes a name and then a file for each of the {systems} systems, as in --given-scores COMET a.comet b.comet"
        );
        let read = |values: &[OsString]| {
            let files = values[1..]
                .iter()
                .map(|path| read_scores(path.as_ref(), encoding));
            Ok(Self {
                name: values[0].to_string_lossy().into(),
                files: files.collect::<Result<_>>()?,
            })
        };
        values.chunks(1 + systems).map(read).collect()
    }

    pub fn report(self, config: &ScoreConfig, segments: usize) -> Result<MetricReport> {
        for (file, scores) in &self.files {
            let count = scores.len();
            ensure!(
                count == segments,
                "{file} has {count} scores, for {segments} segments"
            );
        }
        let scores = Vec::from_iter(self.files.into_iter().map(|(_, scores)| scores));
        let mut report = config.report_given(self.name.trim_end_matches(LOWER), &scores)?;
        report.lower_is_better = self.name.ends_with(LOWER);
        Ok(report)
    }
}

/// Takes a number from each line that is not blank, below any heading. `comet-score` prints
/// `FILE Segment 0 score: 0.8` for a segment, and the same without a segment for the mean.
fn read_scores(path: &Path, encoding: Encoding) -> Result<(String, Vec<f64>)> {
    let name = path.display().to_string();
    let mut scores = Vec::new();
    let mut has_heading = false;
    for (number, line) in (1..).zip(TextFile::open(path, encoding)?) {
        let line = line?;
        let text = match line.rsplit_once("score:") {
            Some((before, score)) if before.contains("Segment") => score.trim(),
            Some(_) => continue,
            None => line.trim(),
        };
        let score = text.parse::<f64>().ok();
        if text.is_empty()
            || score.is_none() && scores.is_empty() && !std::mem::replace(&mut has_heading, true)
        {
            continue;
        }
        let score = score.filter(|score| score.is_finite());
        scores.push(
            score.with_context(|| {
                format!("{name}, line {number}: one number is due, such as 0.83")
            })?,
        );
    }
    Ok((name, scores))
}
