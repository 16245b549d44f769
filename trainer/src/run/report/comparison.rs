//! One page with the settings in which several runs differ, and their curves over each other.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use maud::{Markup, html};

use super::chart::{Chart, Curve, Scale};
use super::{best, direction_of, page, time_of};
use crate::recipe::{Recipe, read_layer};
use crate::run::folder::{RECIPE, ValidationRecord, read_records};
use crate::terminal::grouped;

pub struct RunComparison {
    /// Each run's name and records.
    runs: Vec<(String, Vec<ValidationRecord>)>,
    /// Each key whose value is not the same in all runs, with each run's value.
    pub settings: Vec<(String, Vec<String>)>,
}

impl RunComparison {
    /// The most runs in a report, which is as many as the style sheet has colours.
    pub const MAX_RUNS: usize = 8;

    pub fn read(folders: &[PathBuf]) -> Result<Self> {
        let (mut runs, mut recipes) = (Vec::new(), Vec::new());
        for folder in folders {
            let records = read_records(folder)?;
            let name = folder.display().to_string();
            ensure!(!records.is_empty(), "{name} has not been validated yet");
            let recipe = Recipe::resolve(&[read_layer(&folder.join(RECIPE))?]);
            recipes.push(recipe.with_context(|| format!("the recipe of {name} is not valid"))?);
            runs.push((name, records));
        }
        let settings = Recipe::differences(&recipes)?;
        Ok(Self { runs, settings })
    }

    pub fn to_html(&self) -> String {
        let records = self.runs.iter().flat_map(|(_, records)| records);
        let body = html! {
            p.status {
                "The tables have the model that each run keeps. BLEU compares runs that have the same validation set, "
                "and loss only those that also have the same vocabulary."
            }
            @if self.runs.len() > 1 { h2 { "Settings that differ" } (self.settings_table()) }
            @for direction in BTreeSet::from_iter(records.map(direction_of)) {
                h2 { (direction[0]) " → " (direction[1]) }
                (self.table(direction)) (self.charts(direction))
            }
        };
        page("Runs compared", body)
    }

    fn settings_table(&self) -> Markup {
        html! {
            @if self.settings.is_empty() {
                p { "None: the runs have the same recipe." }
            } @else {
                div.wide { table.figures {
                    tr { th { "Setting" } @for (name, _) in &self.runs { th { (name) } } }
                    @for (key, values) in &self.settings {
                        tr { th scope="row" { (key) } @for value in values { td { (value) } } }
                    }
                } }
            }
        }
    }

    /// The runs that have this direction, each with its style's class and those records.
    fn runs(&self, direction: [&str; 2]) -> Vec<(String, &str, Vec<&ValidationRecord>)> {
        let runs = self
            .runs
            .iter()
            .enumerate()
            .map(|(index, (name, records))| {
                let records = records.iter().filter(|it| direction_of(it) == direction);
                (format!("run-{index}"), &**name, Vec::from_iter(records))
            });
        runs.filter(|(.., records)| !records.is_empty()).collect()
    }

    fn charts(&self, direction: [&str; 2]) -> Markup {
        type Figure = (&'static str, fn(&ValidationRecord) -> f64);
        let axes: [Figure; 2] = [("epoch", |it| it.epoch), ("minute", |it| it.seconds / 60.0)];
        let figures: [Figure; 2] = [
            ("BLEU", |it| it.validation.evaluation.bleu),
            ("Loss", |it| it.validation.evaluation.loss),
        ];
        let chart = |(title, y): Figure, (axis, x): Figure| {
            let curves = self
                .runs(direction)
                .into_iter()
                .map(|(class, name, records)| Curve {
                    class,
                    name: name.into(),
                    points: records.iter().map(|it| [x(it), y(it)]).collect(),
                });
            Chart {
                title,
                axis,
                scale: Scale::Linear,
                curves: curves.collect(),
                best: None,
            }
        };
        html! { div.charts.pairs { @for figure in figures { @for axis in axes { (chart(figure, axis)) } } } }
    }

    fn table(&self, direction: [&str; 2]) -> Markup {
        html! {
            div.wide { table.figures {
                tr { @for heading in ["Run", "BLEU", "chrF", "Loss", "Epoch", "Update", "Time"] { th { (heading) } } }
                @for (class, name, records) in self.runs(direction) {
                    @let kept = best(&records).unwrap_or(records[0]);
                    @let found = &kept.validation.evaluation;
                    tr {
                        th scope="row" {
                            svg class=(class) width="28" height="10" aria-hidden="true" { polyline points="0,5 28,5" {} }
                            " " (name)
                        }
                        td { (format!("{:.1}", found.bleu)) }
                        td { (format!("{:.1}", found.chrf)) }
                        td { (format!("{:.3}", found.loss)) }
                        td { (format!("{:.1}", kept.epoch)) }
                        td { (grouped(kept.update as usize)) }
                        td { (time_of(kept)) }
                    }
                }
            } }
        }
    }
}
