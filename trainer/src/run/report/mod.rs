//! `report.html`: one page that tells how a run went, and needs no other file and no script.

mod chart;
mod comparison;

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use quick_xml::escape::escape;
use train::Evaluation;

use super::TestResult;
use super::folder::Record;
use super::gain::Gain;
use crate::terminal::{grouped, rounded};
use chart::{Chart, Curve, Scale};
pub use comparison::Comparison;

/// The most validations whose translations are shown.
const MAX_SAMPLED_VALIDATIONS: usize = 8;

pub struct Report {
    pub facts: Vec<(&'static str, String)>,
    /// The summary of the corpus.
    pub corpus: String,
    /// The warnings given before the first update.
    pub opening_warnings: Vec<String>,
    pub records: Vec<Record>,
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

    fn write_overview(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "<h1>Training report</h1><p class=status>{}</p>",
            escape(&self.status)
        )?;
        for warning in self.warnings() {
            write!(
                f,
                "<p class=warning><strong>Warning:</strong> {}</p>",
                escape(warning)
            )?;
        }
        let progress = self.records.last().map(|last| {
            let time = rounded(Duration::try_from_secs_f64(last.seconds).unwrap_or_default());
            (
                "Training",
                format!(
                    "{:.1} epochs, {} updates, {time}",
                    last.epoch,
                    grouped(last.update as usize)
                ),
            )
        });
        let tests = self.test.iter().flat_map(|test| {
            test.directions
                .iter()
                .map(|result| ("Test", format!("{}: {}", test.set, result.evaluation)))
        });
        let gains = self.gains.iter().map(|gain| ("Gain", gain.to_string()));
        f.write_str("<dl>")?;
        for (label, text) in self
            .facts
            .iter()
            .cloned()
            .chain(progress)
            .chain(gains)
            .chain(tests)
        {
            write!(f, "<dt>{label}</dt><dd>{}</dd>", escape(text))?;
        }
        f.write_str("</dl>")
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_head(f, "Training report")?;
        self.write_overview(f)?;
        let first = self.records.first().map(|record| record.update);
        for opening in self
            .records
            .iter()
            .take_while(|record| Some(record.update) == first)
        {
            let Evaluation { from, to, .. } = &opening.validation.evaluation;
            let records = Vec::from_iter(
                self.records
                    .iter()
                    .filter(|record| record.validation.evaluation.from == *from),
            );
            write!(f, "<h2>{} → {}</h2>", escape(from), escape(to))?;
            write_curves(f, &records)?;
            write_samples(f, &records)?;
            write_table(f, &records)?;
        }
        write!(
            f,
            "<h2>Corpus</h2><pre>{}</pre></main></html>",
            escape(&self.corpus)
        )
    }
}

fn write_head(f: &mut Formatter, title: &str) -> fmt::Result {
    f.write_str("<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width, initial-scale=1\">")?;
    let style = include_str!("style.css");
    write!(
        f,
        "<title>{title} · Bleuprint</title><style>{style}</style><main>"
    )
}

/// The validation of the model that is kept.
fn best<'a>(records: &[&'a Record]) -> Option<&'a Record> {
    records.iter().rfind(|record| record.best).copied()
}

fn write_curves(f: &mut Formatter, records: &[&Record]) -> fmt::Result {
    let curve = |of: &dyn Fn(&Record) -> Option<f64>| {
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
    f.write_str("<div class=charts>")?;
    for (title, scale, curves) in [
        ("BLEU", Scale::Linear, bleu),
        ("Loss", Scale::Linear, loss),
        ("Perplexity", Scale::Logarithmic, perplexity),
    ] {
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
        .fmt(f)?;
    }
    f.write_str("</div><p class=note>The solid line is validation, the dashed one training, and the upright one the model that is kept. Training BLEU is on a sample of the training pairs. Training loss is the mean since the validation before, with dropout on. When the lines part widely, the model is learning its corpus by heart.</p>")
}

fn write_samples(f: &mut Formatter, records: &[&Record]) -> fmt::Result {
    let step = records.len().div_ceil(MAX_SAMPLED_VALIDATIONS);
    let best = best(records).map(|record| record.update);
    f.write_str("<h3>Translations over time</h3>")?;
    for (index, sample) in records[0].validation.samples.iter().enumerate() {
        f.write_str("<table class=samples>")?;
        let row = |f: &mut Formatter, class: &str, label: &str, text: &str| {
            write!(
                f,
                "<tr class={class}><th scope=row>{label}</th><td dir=auto>{}</td></tr>",
                escape(text)
            )
        };
        row(f, "given", "Source", &sample.source)?;
        row(f, "given", "Reference", &sample.reference)?;
        for (number, record) in records.iter().enumerate() {
            let is_best = Some(record.update) == best;
            if let Some(sample) = record
                .validation
                .samples
                .get(index)
                .filter(|_| number % step == 0 || number + 1 == records.len() || is_best)
            {
                let (class, mark) = if is_best {
                    ("best", ", kept")
                } else {
                    ("other", "")
                };
                row(
                    f,
                    class,
                    &format!("Epoch {:.1}{mark}", record.epoch),
                    &sample.translation,
                )?;
            }
        }
        f.write_str("</table>")?;
    }
    Ok(())
}

fn write_table(f: &mut Formatter, records: &[&Record]) -> fmt::Result {
    f.write_str("<details><summary>Every validation</summary><table class=figures><tr>")?;
    for heading in [
        "Epoch",
        "Update",
        "BLEU",
        "Training BLEU",
        "chrF",
        "Loss",
        "Training loss",
        "Perplexity",
    ] {
        write!(f, "<th>{heading}")?;
    }
    for Record {
        epoch,
        update,
        validation,
        train_loss,
        ..
    } in records
    {
        let evaluation = &validation.evaluation;
        let training_bleu = validation.on_training.map(|it| format!("{:.1}", it.bleu));
        write!(
            f,
            "<tr><td>{epoch:.1}<td>{update}<td>{:.1}<td>{}<td>{:.1}<td>{:.3}<td>{train_loss:.3}<td>{:.2}",
            evaluation.bleu,
            training_bleu.unwrap_or_default(),
            evaluation.chrf,
            evaluation.loss,
            evaluation.perplexity
        )?;
    }
    f.write_str("</table></details>")
}
