//! Reports laid out as sacreBLEU prints them.

use std::env;

use clap::ValueEnum;
use shared::metrics::{Interval, MetricReport, ScoreConfig, Signature, SystemScore};

use super::args::{Args, Like, ReportFormat};
use super::config::has_random_seed;
use super::json::Json;
use super::table::{ScoreTable, printable};

/// How a report is printed.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    config: &'a ScoreConfig,
    has_random_seed: bool,
    pub format: ReportFormat,
    decimals: usize,
    score_only: bool,
    short: bool,
    /// Whether one system's BLEU is printed as `multi-bleu.perl` prints it.
    pub is_multi_bleu: bool,
}

impl<'a> Style<'a> {
    pub fn new(args: &Args, config: &'a ScoreConfig, systems: usize) -> Self {
        let flags = &args.report;
        let imposed = env::var("SACREBLEU_FORMAT").ok();
        let imposed = imposed.and_then(|name| ReportFormat::from_str(&name, true).ok());
        let format = match (
            flags.format,
            imposed.or(flags.format).unwrap_or(ReportFormat::Json),
        ) {
            (Some(ours @ (ReportFormat::Paper | ReportFormat::Csv)), _) => ours,
            (Some(ReportFormat::Json), _) if args.explain && systems > 1 => ReportFormat::Json,
            (_, ReportFormat::Json) if flags.detail || args.explain => ReportFormat::Text,
            (_, format) => format,
        };
        Self {
            config,
            has_random_seed: has_random_seed(),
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

    /// The style for a metric's numbers. Scores from elsewhere that are about 1 get two more decimals.
    pub fn of(&self, metric: &MetricReport) -> Self {
        let is_given = metric
            .signature
            .fields()
            .any(|field| field == ("scores", "given"));
        let is_small = is_given && metric.systems.iter().all(|it| it.score.abs() < 10.0);
        Self {
            decimals: self.decimals + 2 * usize::from(is_small),
            ..*self
        }
    }

    pub fn figure(&self, number: f64) -> String {
        format!("{number:.*}", self.decimals)
    }

    /// The metric's signature with any resampling in it.
    fn signature(&self, metric: &MetricReport) -> Signature {
        let signature = self.config.with_resampling(metric.signature.clone());
        match self.has_random_seed {
            true => signature.with_random_seed(),
            false => signature,
        }
    }

    pub fn signature_text(&self, metric: &MetricReport) -> String {
        match self.short {
            true => self.signature(metric).short(),
            false => self.signature(metric).to_string(),
        }
    }

    fn interval(&self, interval: Interval) -> String {
        let mean = self.figure(interval.mean);
        format!("{mean} ± {}", self.figure(interval.half_width))
    }

    /// The first system's score on one line, without the line's end.
    pub fn line(&self, metric: &MetricReport) -> String {
        let system = &metric.systems[0];
        if let (true, Some(bleu)) = (self.is_multi_bleu, &system.bleu) {
            return bleu.score.multi_bleu_line();
        }
        let mut line = self.figure(system.score);
        if let Some(interval) = confidence(system) {
            line += &format!(" (μ = {})", self.interval(interval));
        }
        if self.score_only {
            return line;
        }
        if let Some(bleu) = &system.bleu {
            line += &format!(" {}", bleu.score.details());
        }
        format!("{}|{} = {line}", metric.name, self.signature_text(metric))
    }

    /// The first system's score as a JSON object.
    fn object(&self, metric: &MetricReport) -> String {
        if self.score_only || self.is_multi_bleu {
            return self.line(metric);
        }
        let system = &metric.systems[0];
        let signature = self.signature(metric);
        let rounded = |number| Json::Number(self.figure(number).parse().unwrap_or(number));
        let mut fields = vec![
            ("name", Json::Text(metric.name.clone())),
            ("score", rounded(system.score)),
            ("signature", Json::Text(signature.to_string())),
        ];
        if let Some(interval) = confidence(system) {
            let text = format!("μ = {}", self.interval(interval));
            fields.push(("confidence_mean", rounded(interval.mean)));
            fields.push(("confidence_var", rounded(interval.half_width)));
            fields.push(("confidence", Json::Text(text)));
        }
        if let Some(bleu) = &system.bleu {
            fields.push(("verbose_score", Json::Text(bleu.score.details())));
        }
        let settings = signature.fields();
        fields.extend(settings.map(|(key, value)| (key, Json::Text(value.to_owned()))));
        Json::object(fields).to_text(1)
    }

    /// The report on a single system.
    pub fn one_system(&self, metrics: &[MetricReport]) -> String {
        if self.format == ReportFormat::Json {
            let objects: Vec<_> = metrics.iter().map(|it| self.of(it).object(it)).collect();
            return match &objects[..] {
                [object] => format!("{object}\n"),
                _ => format!("[\n{}\n]\n", objects.join(",\n")),
            };
        }
        let lines: Vec<_> = metrics.iter().map(|it| self.of(it).line(it)).collect();
        let sign = |line: &str| line.chars().position(|c| c == '=');
        let column = lines
            .iter()
            .filter_map(|line| sign(line))
            .max()
            .unwrap_or(0);
        let align = |line: &String| " ".repeat(column - sign(line).unwrap_or(column)) + line + "\n";
        lines.iter().map(align).collect()
    }

    /// The report on several systems.
    pub fn systems(&self, names: &[String], metrics: &[MetricReport]) -> String {
        if self.format == ReportFormat::Json {
            let systems = names.iter().enumerate().map(|(system, name)| {
                let mut fields = vec![("system", Json::AsciiText(name.clone()))];
                for metric in metrics {
                    fields.push((
                        &metric.name,
                        self.of(metric).json_cell(&metric.systems[system]),
                    ));
                }
                Json::object(fields)
            });
            return Json::List(systems.collect()).to_text(4) + "\n";
        }

        let mut rows = vec![vec!["System".to_owned()]];
        rows.extend(names.iter().map(|name| vec![printable(name)]));
        let unit = self.config.bootstrap.map_or("", |_| " (μ ± 95% CI)");
        for metric in metrics {
            rows[0].push(format!("{}{unit}", metric.name));
            for (row, system) in rows[1..].iter_mut().zip(&metric.systems) {
                row.push(self.of(metric).cell(system));
            }
        }
        let table = ScoreTable(rows);
        let mut text = if self.format == ReportFormat::Latex {
            table.latex()
        } else {
            table.grid()
        };
        text.push('\n');
        text.extend(legend(self.config, &printable(&names[0])));
        text += &heading("Metric signatures");
        for metric in metrics {
            text += &format!(" - {:<10} {}\n", metric.name, self.signature_text(metric));
        }
        text
    }

    fn json_cell(&self, system: &SystemScore) -> Json {
        if !self.config.resamples() {
            return Json::Text(self.figure(system.score));
        }
        let fields = [
            ("score", Some(system.score)),
            ("p_value", system.paired.map(|test| test.p_value)),
            ("mean", system.interval.map(|interval| interval.mean)),
            ("ci", system.interval.map(|interval| interval.half_width)),
        ];
        Json::object(fields.map(|(key, value)| (key, value.map_or(Json::Null, Json::Number))))
    }

    fn cell(&self, system: &SystemScore) -> String {
        let mut cell = self.figure(system.score);
        if let Some(interval) = system.interval {
            cell += &format!(" ({})", self.interval(interval));
        }
        if let Some(test) = system.paired {
            let gap = if self.format == ReportFormat::Latex {
                ' '
            } else {
                '\n'
            };
            let star = if test.is_starred() { "*" } else { "" };
            cell += &format!("{gap}(p = {:.4}){star}", test.p_value);
        }
        cell
    }
}

/// A single system's interval. sacreBLEU leaves out one whose mean is 0.
fn confidence(system: &SystemScore) -> Option<Interval> {
    system.interval.filter(|interval| interval.mean > 0.0)
}

fn heading(title: &str) -> String {
    let rule = "-".repeat(title.len());
    format!("{rule}\n{title}\n{rule}\n")
}

/// How to read the table, if it is of a paired test.
fn legend(config: &ScoreConfig, baseline: &str) -> Option<String> {
    let samples = config.bootstrap.or(config.randomization)?.samples;
    let title = match config.bootstrap {
        Some(_) => format!("Paired bootstrap resampling test with {samples} resampling trials"),
        None => format!("Paired approximate randomization test with {samples} trials"),
    };
    let cell = match config.bootstrap {
        Some(_) => "the score, then the mean of the samples and their 95% interval",
        None => "the score",
    };
    let legend = heading(&title)
        + &format!(" - Every other row is tested against \"{baseline}\".\n")
        + &format!(" - A cell gives {cell}.\n")
        + " - p estimates how often two equally good systems would be this far apart.\n"
        + " - * marks p <= 0.05. It shows that the two differ; the scores show which is ahead.\n\n";
    Some(legend)
}
