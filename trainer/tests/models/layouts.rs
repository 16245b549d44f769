//! Corpora as other tools lay them out. Each is read rightly, or with a warning, or is refused.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::scratch::Run;
use super::{Scratch, fixture};

/// A line of `corpora/expected.jsonl`.
#[derive(Deserialize)]
struct Case {
    files: Vec<String>,
    args: String,
    first_pair: Option<Value>,
    pairs: Option<Value>,
    kept: Option<Value>,
    #[serde(default)]
    or_warning: bool,
    #[serde(default)]
    needs_warning: bool,
    /// Words between bars, one of which the error must have.
    or_refusal_naming: Option<String>,
}

impl Case {
    fn holds(&self, run: &Run) -> bool {
        if run.code != Some(0) {
            let mut words = self.or_refusal_naming.iter().flat_map(|it| it.split('|'));
            return run.code == Some(1) && words.any(|word| run.stderr.contains(word));
        }
        let summary: Value = run.stdout.parse().unwrap();
        let has =
            |key: &str, due: &Option<Value>| due.as_ref().is_none_or(|it| summary[key] == *it);
        let is_right = has("first_pair", &self.first_pair)
            && has("pairs", &self.pairs)
            && has("kept", &self.kept);
        let is_warned = summary["warnings"] != json!([]);
        (is_right && is_warned == self.needs_warning) || (self.or_warning && is_warned)
    }
}

#[test]
fn the_files_of_other_tools_are_not_misread_in_silence() {
    let scratch = Scratch::with_copy(&fixture("corpora"), ".");
    let cases = scratch.text("expected.jsonl");
    assert_eq!(cases.lines().count(), 49);
    let mut failures = Vec::new();
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let files = case.files.join(" ");
        let run = scratch.run(&format!("inspect {files} {} --json", case.args));
        if !case.holds(&run) {
            failures.push(format!("{files}: {}{}", run.stdout, run.stderr));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `corpora/layouts.toml`, which explains its fields.
#[derive(Deserialize)]
struct Layouts {
    rows: Vec<BTreeMap<String, String>>,
    layouts: BTreeMap<String, Layout>,
}

#[derive(Deserialize)]
struct Layout {
    #[serde(flatten)]
    first: Template,
    second: Option<Template>,
    #[serde(default)]
    flags: String,
    #[serde(default)]
    one_way: bool,
    warning: Option<String>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
struct Template {
    file: String,
    #[serde(default)]
    head: String,
    row: String,
    between: Option<String>,
    #[serde(default)]
    tail: String,
}

impl Template {
    fn fill(&self, rows: &[BTreeMap<String, String>]) -> String {
        let fill_row = |(number, values): (usize, &BTreeMap<String, String>)| {
            // In reverse, so that `$de2` is replaced before `$de`.
            let row = values
                .iter()
                .rev()
                .fold(self.row.clone(), |row, (key, value)| {
                    row.replace(&format!("${key}"), value)
                });
            row.replace("$n", &number.to_string())
        };
        let rows = Vec::from_iter((1..).zip(rows).map(fill_row));
        let body = rows.join(self.between.as_deref().unwrap_or("\n"));
        format!("{}{body}{}\n", self.head, self.tail)
    }
}

impl Layout {
    fn holds(&self, run: &Run, first_pair: [&str; 2], pairs: usize) -> bool {
        if let Some(refusal) = &self.refusal {
            return run.code == Some(1) && run.stderr.contains(refusal);
        }
        let summary: Value = run.stdout.parse().unwrap_or_default();
        if let Some(warning) = &self.warning {
            return summary["warnings"].to_string().contains(warning);
        }
        let found = ["first_pair", "pairs", "kept", "warnings"].map(|key| &summary[key]);
        json!(found) == json!([first_pair, pairs, pairs, []])
    }
}

#[test]
fn columns_are_chosen_by_what_they_hold_in_either_direction() {
    let Layouts { rows, layouts } =
        toml::from_str(include_str!("../corpora/layouts.toml")).unwrap();
    let mut failures = Vec::new();
    for (name, layout) in &layouts {
        let scratch = Scratch::with_prefix(&[]);
        let mut files = String::new();
        for template in [&layout.first].into_iter().chain(&layout.second) {
            scratch.write(&template.file, template.fill(&rows));
            files += &format!(" {}", template.file);
        }
        let is_one_way = layout.one_way || layout.second.is_some();
        let directions = [["en", "de"], ["de", "en"]];
        for [from, to] in directions.into_iter().take(if is_one_way { 1 } else { 2 }) {
            let flags = &layout.flags;
            let run = scratch.run(&format!(
                "inspect{files} --from {from} --to {to} {flags} --json"
            ));
            if !layout.holds(&run, [&rows[0][from], &rows[0][to]], rows.len()) {
                failures.push(format!("{name}, from {from}: {}{}", run.stdout, run.stderr));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
