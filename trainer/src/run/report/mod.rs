//! `report.html`: one page that tells how a run went, and needs no other file and no script.

mod attention;
mod chart;
mod comparison;

use std::time::Duration;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::TestResult;
use super::folder::ValidationRecord;
use super::gain::Gain;
use crate::terminal::{grouped, rounded};
use chart::{Chart, Curve, Scale};
pub use comparison::RunComparison;

/// The most validations whose translations are shown.
const MAX_SAMPLED_VALIDATIONS: usize = 8;

pub struct Report {
    pub facts: Vec<(&'static str, String)>,
    /// The summary of the corpus.
    pub corpus: String,
    /// The warnings given before the first update.
    pub opening_warnings: Vec<String>,
    pub records: Vec<ValidationRecord>,
    pub gains: Vec<Gain>,
    /// The warnings about those gains.
    pub closing_warnings: Vec<String>,
    pub test: Option<TestResult>,
    pub status: String,
}

impl Report {
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.opening_warnings
            .iter()
            .chain(self.records.iter().flat_map(|record| &record.warnings))
            .chain(&self.closing_warnings)
    }

    pub fn to_html(&self) -> String {
        let first = self.records.first().map(|record| record.update);
        let openings = self
            .records
            .iter()
            .take_while(|it| Some(it.update) == first);
        let body = html! {
            p.status { (self.status) }
            @for warning in self.warnings() { p.warning { strong { "Warning:" } " " (warning) } }
            dl { @for (label, text) in self.overview() { dt { (label) } dd { (text) } } }
            @for opening in openings {
                @let [from, to] = direction_of(opening);
                @let records = Vec::from_iter(self.records.iter().filter(|it| direction_of(it) == [from, to]));
                h2 { (from) " → " (to) }
                (curves(&records)) (samples(&records)) (attention::maps(&records)) (table(&records))
            }
            h2 { "Corpus" }
            pre { (self.corpus) }
        };
        page("Training report", body)
    }

    fn overview(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.facts.clone();
        facts.extend(self.records.last().map(|last| {
            let (updates, time) = (grouped(last.update as usize), time_of(last));
            (
                "Training",
                format!("{:.1} epochs, {updates} updates, {time}", last.epoch),
            )
        }));
        facts.extend(self.gains.iter().map(|gain| ("Gain", gain.to_string())));
        if let Some(TestResult { set, directions }) = &self.test {
            facts.extend(
                directions
                    .iter()
                    .map(|it| ("Test", format!("{set}: {}", it.evaluation))),
            );
        }
        facts
    }
}

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) " · Bleuprint" }
            style { (PreEscaped(include_str!("style.css"))) }
            main { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

fn direction_of(record: &ValidationRecord) -> [&str; 2] {
    let evaluation = &record.validation.evaluation;
    [&evaluation.from, &evaluation.to]
}

fn time_of(record: &ValidationRecord) -> String {
    rounded(Duration::try_from_secs_f64(record.seconds).unwrap_or_default()).to_string()
}

/// The validation of the model that is kept.
fn best<'a>(records: &[&'a ValidationRecord]) -> Option<&'a ValidationRecord> {
    records.iter().rfind(|record| record.best).copied()
}

fn curves(records: &[&ValidationRecord]) -> Markup {
    let curve = |of: &dyn Fn(&ValidationRecord) -> Option<f64>| {
        Vec::from_iter(
            records
                .iter()
                .filter_map(|record| Some([record.epoch, of(record)?])),
        )
    };
    let [bleu, loss] = [
        [
            curve(&|record| Some(record.validation.on_training?.bleu)),
            curve(&|record| Some(record.validation.evaluation.bleu)),
        ],
        [
            curve(&|record| Some(record.train_loss)),
            curve(&|record| Some(record.validation.evaluation.loss)),
        ],
    ];
    let perplexity = loss.clone().map(|curve| {
        curve
            .into_iter()
            .map(|[epoch, loss]| [epoch, loss.exp().min(1e9)])
            .collect()
    });
    let best = best(records).map(|record| record.epoch);
    let chart = |title, scale, curves: [Vec<[f64; 2]>; 2]| {
        let curves = ["training", "validation"].into_iter().zip(curves);
        let curves = curves.map(|(name, points)| Curve {
            class: name.into(),
            name: name.into(),
            points,
        });
        Chart {
            title,
            axis: "epoch",
            scale,
            curves: curves.collect(),
            best,
        }
    };
    html! {
        div.charts {
            (chart("BLEU", Scale::Linear, bleu))
            (chart("Loss", Scale::Linear, loss))
            (chart("Perplexity", Scale::Logarithmic, perplexity))
        }
        p.note {
            "The solid line is validation, the dashed one training, and the upright one the model that is kept. "
            "Training BLEU is on a sample of the training pairs. Training loss is the mean since the validation before, with dropout on. "
            "When the lines part widely, the model is learning its corpus by heart."
        }
    }
}

fn samples(records: &[&ValidationRecord]) -> Markup {
    let step = records.len().div_ceil(MAX_SAMPLED_VALIDATIONS);
    let is_best =
        |record: &ValidationRecord| best(records).is_some_and(|it| it.update == record.update);
    let shown = records.iter().enumerate().filter(|&(number, record)| {
        number % step == 0 || number + 1 == records.len() || is_best(record)
    });
    let row = |class: &str, label: &str, text: &str| {
        html! { tr class=(class) { th scope="row" { (label) } td dir="auto" { (text) } } }
    };
    html! {
        h3 { "Translations over time" }
        @for (index, sample) in records[0].validation.samples.iter().enumerate() {
            table.samples {
                (row("given", "Source", &sample.source))
                (row("given", "Reference", &sample.reference))
                @for (_, record) in shown.clone() {
                    @let (class, mark) = if is_best(record) { ("best", ", kept") } else { ("other", "") };
                    @if let Some(sample) = record.validation.samples.get(index) {
                        (row(class, &format!("Epoch {:.1}{mark}", record.epoch), &sample.translation))
                    }
                }
            }
        }
    }
}

fn table(records: &[&ValidationRecord]) -> Markup {
    let cells = |record: &ValidationRecord| {
        let found = &record.validation.evaluation;
        let on_training = record
            .validation
            .on_training
            .map(|it| format!("{:.1}", it.bleu));
        [
            ("Epoch", format!("{:.1}", record.epoch)),
            ("Update", record.update.to_string()),
            ("BLEU", format!("{:.1}", found.bleu)),
            ("Training BLEU", on_training.unwrap_or_default()),
            ("chrF", format!("{:.1}", found.chrf)),
            ("Loss", format!("{:.3}", found.loss)),
            ("Training loss", format!("{:.3}", record.train_loss)),
            ("Perplexity", format!("{:.2}", found.perplexity)),
        ]
    };
    html! {
        details {
            summary { "Every validation" }
            table.figures {
                tr { @for (heading, _) in cells(records[0]) { th { (heading) } } }
                @for record in records { tr { @for (_, cell) in cells(record) { td { (cell) } } } }
            }
        }
    }
}
