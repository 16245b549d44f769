//! Warnings, worded for the command line.

use std::io::{self, Write};

use shared::metrics::{Problem, ScoreReport, Side, Warning};

use super::inputs::Names;
use super::table::printable;

fn warn(message: &str) {
    // A closed standard error must not cost the user the score.
    let _ = writeln!(io::stderr(), "warning: {}", printable(message));
}

/// Says what looks wrong with the text, in which file, and what to do.
pub fn about_text(warnings: &[Warning], names: &Names) {
    for warning in warnings {
        let name = match warning.side {
            Side::Hypothesis => &names.systems[warning.system],
            Side::Reference(index) => &names.references[index],
        };
        let Warning { line, problem, .. } = warning;
        let fix = match problem {
            Problem::Unspaced(tokenizer) => format!("pass -tok {tokenizer}"),
            Problem::NulCharacters => "pass -e utf-16le, or save it as UTF-8".to_owned(),
            Problem::Tokenized => "detokenise it, or pass --force if it is meant".to_owned(),
            Problem::Columns if warning.side != Side::Hypothesis => {
                format!("{}, or pass -nr if each is a reference", problem.fix())
            }
            _ => problem.fix(),
        };
        warn(&format!("{name}, line {line}: {problem}. Fix: {fix}."));
    }
}

/// Says which p-values are no evidence: once for each system, by the first metric that shows it.
pub fn about_p_values(report: &ScoreReport, names: &Names) {
    let baseline = &names.systems[0];
    for (system, name) in names.systems.iter().enumerate() {
        if let Some((metric, caveat)) = report.caveat(system) {
            let metric = &metric.name;
            warn(&format!(
                "{name} against {baseline}, by {metric}: {caveat}."
            ));
        }
    }
}
