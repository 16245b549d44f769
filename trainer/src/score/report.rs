//! Outcomes as sacreBLEU prints them.

use std::env;

use clap::ValueEnum;
use shared::metrics::Signature;

use super::args::{Args, Format, Like};
use super::json::Json;
use super::settings::{Test, TestKind};
use super::table::{Table, printable};
use super::tally::Outcome;

pub struct Style {
    format: Format,
    decimals: usize,
    score_only: bool,
    short: bool,
    /// Whether one system's BLEU is printed as `multi-bleu.perl` prints it.
    pub is_multi_bleu: bool,
}

impl Style {
    pub fn new(args: &Args) -> Self {
        let flags = &args.report;
        let imposed = env::var("SACREBLEU_FORMAT").ok();
        let imposed = imposed.and_then(|name| Format::from_str(&name, true).ok());
        let format = match imposed.or(flags.format).unwrap_or(Format::Json) {
            Format::Json if flags.detail || args.explain => Format::Text,
            format => format,
        };
        Self {
            format,
            decimals: flags.width.into(),
            score_only: flags.score_only,
            short: flags.short,
            is_multi_bleu: args.bleu.like == Like::MultiBleu
                && flags.format.is_none()
                && !flags.score_only
                && !args.significance.confidence,
        }
    }

    fn figure(&self, number: f64) -> String {
        format!("{number:.*}", self.decimals)
    }

    fn signature(&self, signature: &Signature) -> String {
        if self.short {
            signature.short()
        } else {
            signature.to_string()
        }
    }

    fn confidence(&self, outcome: &Outcome) -> Option<String> {
        let interval = outcome.interval?;
        Some(format!(
            "μ = {} ± {}",
            self.figure(interval.mean),
            self.figure(interval.half_width)
        ))
    }

    /// One outcome on one line, without the line's end.
    pub fn line(&self, outcome: &Outcome) -> String {
        if let (true, Some(bleu)) = (self.is_multi_bleu, &outcome.bleu) {
            return bleu.multi_bleu_line();
        }
        let mut line = self.figure(outcome.score);
        if let Some(confidence) = self.confidence(outcome) {
            line += &format!(" ({confidence})");
        }
        if self.score_only {
            return line;
        }
        let details = outcome
            .bleu
            .as_ref()
            .map(|bleu| format!(" {}", bleu.details()));
        let signature = self.signature(&outcome.signature);
        format!(
            "{}|{signature} = {line}{}",
            outcome.metric,
            details.unwrap_or_default()
        )
    }

    fn object(&self, outcome: &Outcome) -> String {
        if self.score_only || self.is_multi_bleu {
            return self.line(outcome);
        }
        let rounded = |number| Json::Number(self.figure(number).parse().unwrap_or(number));
        let mut fields = vec![
            ("name", Json::Text(outcome.metric.clone())),
            ("score", rounded(outcome.score)),
            ("signature", Json::Text(outcome.signature.to_string())),
        ];
        if let Some((interval, confidence)) = outcome.interval.zip(self.confidence(outcome)) {
            fields.push(("confidence_mean", rounded(interval.mean)));
            fields.push(("confidence_var", rounded(interval.half_width)));
            fields.push(("confidence", Json::Text(confidence)));
        }
        fields.extend(
            outcome
                .bleu
                .iter()
                .map(|bleu| ("verbose_score", Json::Text(bleu.details()))),
        );
        let settings = outcome.signature.fields();
        fields.extend(settings.map(|(key, value)| (key, Json::Text(value.to_owned()))));
        Json::object(fields).to_text(1)
    }

    /// One system's outcome for each metric.
    pub fn one_system(&self, outcomes: &[&Outcome]) -> String {
        if self.format == Format::Json {
            let objects: Vec<_> = outcomes
                .iter()
                .map(|outcome| self.object(outcome))
                .collect();
            return match &objects[..] {
                [object] => format!("{object}\n"),
                _ => format!("[\n{}\n]\n", objects.join(",\n")),
            };
        }
        let lines: Vec<_> = outcomes.iter().map(|outcome| self.line(outcome)).collect();
        let sign = |line: &str| line.chars().position(|c| c == '=');
        let column = lines
            .iter()
            .filter_map(|line| sign(line))
            .max()
            .unwrap_or(0);
        let align = |line: &String| " ".repeat(column - sign(line).unwrap_or(column)) + line + "\n";
        lines.iter().map(align).collect()
    }

    /// Several systems, where `outcomes` is `[metric, system]`.
    pub fn systems(
        &self,
        names: &[String],
        outcomes: &[Vec<Outcome>],
        test: Option<Test>,
    ) -> String {
        if self.format == Format::Json {
            let systems = names.iter().enumerate().map(|(system, name)| {
                let outcomes = outcomes.iter().map(|all| &all[system]);
                let fields = outcomes.map(|one| (&*one.metric, self.json_cell(one, test)));
                Json::object(
                    [("system", Json::AsciiText(name.clone()))]
                        .into_iter()
                        .chain(fields),
                )
            });
            return Json::List(systems.collect()).to_text(4) + "\n";
        }

        let mut rows = vec![vec!["System".to_owned()]];
        rows.extend(names.iter().map(|name| vec![printable(name)]));
        for outcomes in outcomes {
            let unit = if outcomes[0].interval.is_some() {
                " (μ ± 95% CI)"
            } else {
                ""
            };
            rows[0].push(format!("{}{unit}", outcomes[0].metric));
            for (row, outcome) in rows[1..].iter_mut().zip(outcomes) {
                row.push(self.cell(outcome));
            }
        }
        let table = Table(rows);
        let mut text = if self.format == Format::Latex {
            table.latex()
        } else {
            table.grid()
        };
        text.push('\n');
        text.extend(test.map(|test| legend(test, &printable(&names[0]))));
        text += &heading("Metric signatures");
        for Outcome {
            metric, signature, ..
        } in outcomes.iter().map(|all| &all[0])
        {
            text += &format!(" - {metric:<10} {}\n", self.signature(signature));
        }
        text
    }

    fn json_cell(&self, outcome: &Outcome, test: Option<Test>) -> Json {
        if test.is_none() {
            return Json::Text(self.figure(outcome.score));
        }
        let fields = [
            ("score", Some(outcome.score)),
            ("p_value", outcome.p_value),
            ("mean", outcome.interval.map(|interval| interval.mean)),
            ("ci", outcome.interval.map(|interval| interval.half_width)),
        ];
        Json::object(fields.map(|(key, value)| (key, value.map_or(Json::Null, Json::Number))))
    }

    fn cell(&self, outcome: &Outcome) -> String {
        let mut cell = self.figure(outcome.score);
        if let Some(interval) = outcome.interval {
            let (mean, half_width) = (self.figure(interval.mean), self.figure(interval.half_width));
            cell += &format!(" ({mean} ± {half_width})");
        }
        if let Some(p) = outcome.p_value {
            let gap = if self.format == Format::Latex {
                ' '
            } else {
                '\n'
            };
            cell += &format!("{gap}(p = {p:.4}){}", if p > 0.05 { "" } else { "*" });
        }
        cell
    }
}

fn heading(title: &str) -> String {
    let rule = "-".repeat(title.len());
    format!("{rule}\n{title}\n{rule}\n")
}

/// How to read the table of a paired test.
fn legend(test: Test, baseline: &str) -> String {
    let samples = test.resampling.samples;
    let (title, cell) = if test.kind == TestKind::PairedBootstrap {
        (
            format!("Paired bootstrap resampling test with {samples} resampling trials"),
            "the score, then the mean of the samples and their 95% interval",
        )
    } else {
        (
            format!("Paired approximate randomization test with {samples} trials"),
            "the score",
        )
    };
    heading(&title)
        + &format!(" - Every other row is tested against \"{baseline}\".\n")
        + &format!(" - A cell gives {cell}.\n")
        + " - p estimates how often two equally good systems would be this far apart.\n"
        + " - * marks p <= 0.05. It shows that the two differ; the scores show which is ahead.\n\n"
}
