//! One page with the validation curves of several runs over each other.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use quick_xml::escape::escape;

use super::chart::{Chart, Curve, Scale};
use crate::run::folder::{Record, read_records};
use crate::terminal::{grouped, rounded};

/// Each run's name and records.
pub struct Comparison(Vec<(String, Vec<Record>)>);

impl Comparison {
    /// As many as the style sheet has colours.
    pub const MAX_RUNS: usize = 8;

    pub fn read(folders: &[PathBuf]) -> Result<Self> {
        let read = |folder: &PathBuf| {
            let records = read_records(folder)?;
            let name = folder.display().to_string();
            ensure!(!records.is_empty(), "{name} has not been validated yet");
            Ok((name, records))
        };
        folders.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// The runs that have this direction, each with its style's class and those records.
    fn runs<'a>(
        &'a self,
        direction: [&'a str; 2],
    ) -> impl Iterator<Item = (String, &'a str, Vec<&'a Record>)> {
        let runs = self
            .0
            .iter()
            .enumerate()
            .map(move |(index, (name, records))| {
                let records = records.iter().filter(|it| direction_of(it) == direction);
                (format!("run-{index}"), &**name, Vec::from_iter(records))
            });
        runs.filter(|(.., records)| !records.is_empty())
    }

    fn write_charts(&self, f: &mut Formatter, direction: [&str; 2]) -> fmt::Result {
        type Figure = (&'static str, fn(&Record) -> f64);
        let axes: [Figure; 2] = [("epoch", |it| it.epoch), ("minute", |it| it.seconds / 60.0)];
        let figures: [Figure; 2] = [
            ("BLEU", |it| it.validation.evaluation.bleu),
            ("Loss", |it| it.validation.evaluation.loss),
        ];
        f.write_str("<div class=\"charts pairs\">")?;
        for (title, y) in figures {
            for (axis, x) in axes {
                let curves = self.runs(direction).map(|(class, name, records)| Curve {
                    class,
                    name: name.into(),
                    points: records.iter().map(|it| [x(it), y(it)]).collect(),
                });
                let chart = Chart {
                    title,
                    axis,
                    scale: Scale::Linear,
                    curves: curves.collect(),
                    best: None,
                };
                chart.fmt(f)?;
            }
        }
        f.write_str("</div>")
    }

    fn write_table(&self, f: &mut Formatter, direction: [&str; 2]) -> fmt::Result {
        f.write_str("<div class=wide><table class=figures><tr><th>Run<th>BLEU<th>chrF<th>Loss<th>Epoch<th>Update<th>Time")?;
        for (class, name, records) in self.runs(direction) {
            let kept = super::best(&records).unwrap_or(records[0]);
            let found = &kept.validation.evaluation;
            write!(
                f,
                "<tr><th scope=row><svg class={class} width=28 height=10 aria-hidden=true><polyline points=\"0,5 28,5\"/></svg> {}<td>{:.1}<td>{:.1}<td>{:.3}<td>{:.1}<td>{}<td>{}",
                escape(name),
                found.bleu,
                found.chrf,
                found.loss,
                kept.epoch,
                grouped(kept.update as usize),
                rounded(Duration::try_from_secs_f64(kept.seconds).unwrap_or_default())
            )?;
        }
        f.write_str("</table></div>")
    }
}

fn direction_of(record: &Record) -> [&str; 2] {
    let evaluation = &record.validation.evaluation;
    [&evaluation.from, &evaluation.to]
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        super::write_head(f, "Runs compared")?;
        f.write_str("<h1>Runs compared</h1><p class=status>The table has the model that each run keeps. BLEU compares runs that have the same validation set, and loss only those that also have the same vocabulary.</p>")?;
        let records = self.0.iter().flat_map(|(_, records)| records);
        for direction in BTreeSet::from_iter(records.map(direction_of)) {
            let [from, to] = direction.map(escape);
            write!(f, "<h2>{from} → {to}</h2>")?;
            self.write_table(f, direction)?;
            self.write_charts(f, direction)?;
        }
        f.write_str("</main></html>")
    }
}
