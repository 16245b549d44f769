//! A table of systems that is ready for a paper, in LaTeX or CSV.

use shared::metrics::{MetricReport, SystemScore};

use super::report::Style;
use super::table::{escape_latex, printable};

/// What the names of files are cut at.
const SEPARATORS: [char; 5] = ['/', '\\', '.', '-', '_'];

/// A `tabular` for `\input`. It uses the rules of `booktabs` if that is loaded.
pub fn latex(style: &Style, names: &[String], metrics: &[MetricReport]) -> String {
    let mut text = String::new();
    for metric in metrics {
        text += &format!(
            "% {}: {}\n",
            printable(&metric.name),
            style.signature_text(metric)
        );
    }
    if names.len() > 1 {
        text +=
            "% Bold is the best. * is a significant difference from the first row (p <= 0.05).\n";
    }
    for rule in ["toprule", "midrule", "bottomrule"] {
        text += &format!("\\providecommand{{\\{rule}}}{{\\hline}}%\n");
    }
    text += &format!(
        "\\begin{{tabular}}{{l{}}}\n\\toprule\nSystem",
        "r".repeat(metrics.len())
    );
    for metric in metrics {
        let arrow = if metric.lower_is_better {
            " $\\downarrow$"
        } else {
            ""
        };
        text += &format!(" & {}{arrow}", escape_latex(&printable(&metric.name)));
    }
    text += " \\\\\n\\midrule\n";
    for (system, name) in short_names(names).iter().enumerate() {
        // Without braces, a name that starts with `[` or `*` would belong to the line break.
        text += &format!("{{{}}}", escape_latex(name));
        for metric in metrics {
            let figure = style
                .of(metric)
                .figure(metric.systems[system].score)
                .replace('-', "$-$");
            text += &match names.len() > 1 && is_best(style, metric, system) {
                true => format!(" & \\textbf{{{figure}}}"),
                false => format!(" & {figure}"),
            };
            if is_significant(&metric.systems[system]) {
                text += "\\makebox[0pt][l]{$^{*}$}";
            }
        }
        text += " \\\\\n";
    }
    text + "\\bottomrule\n\\end{tabular}\n"
}

/// The table as CSV, with the columns `M`, `M p`, `M significant` and `M best` for each metric `M`.
pub fn csv(style: &Style, names: &[String], metrics: &[MetricReport]) -> String {
    let suffixes = &["", " p", " significant", " best"][..if names.len() > 1 { 4 } else { 1 }];
    let mut rows = vec![vec!["System".to_owned()]];
    rows.extend(short_names(names).iter().map(|name| vec![text_cell(name)]));
    for metric in metrics {
        rows[0].extend(
            suffixes
                .iter()
                .map(|suffix| text_cell(&format!("{}{suffix}", metric.name))),
        );
        for (system, (row, score)) in rows[1..].iter_mut().zip(&metric.systems).enumerate() {
            let mark = |is_so: bool| String::from(if is_so { "yes" } else { "" });
            let cells = [
                style.of(metric).figure(score.score),
                score
                    .paired
                    .map(|it| format!("{:.4}", it.p_value))
                    .unwrap_or_default(),
                mark(is_significant(score)),
                mark(is_best(style, metric, system)),
            ];
            row.extend(cells.into_iter().take(suffixes.len()));
        }
    }
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

/// An apostrophe keeps a spreadsheet from taking a name for a formula.
fn text_cell(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    match text.contains([',', '"', '\n', '\r']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}

fn is_significant(system: &SystemScore) -> bool {
    system.paired.is_some_and(|test| test.is_significant())
}

/// Whether no system has a better score, as the scores are printed.
fn is_best(style: &Style, metric: &MetricReport, system: usize) -> bool {
    let scores = metric.systems.iter().map(|it| it.score);
    let best = scores.reduce(if metric.lower_is_better {
        f64::min
    } else {
        f64::max
    });
    let style = style.of(metric);
    best.is_some_and(|best| style.figure(best) == style.figure(metric.systems[system].score))
}

/// The names of files without the start and the end that all of them share. One file keeps its own name.
fn short_names(names: &[String]) -> Vec<String> {
    if let [only] = names {
        return vec![printable(only.rsplit(['/', '\\']).next().unwrap_or(only))];
    }
    let mut names = Vec::from_iter(names.iter().map(String::as_str));
    type Cut = fn(&str) -> Option<(&str, &str)>;
    let cuts: [Cut; 2] = [
        |name| name.split_once(SEPARATORS),
        |name| name.rsplit_once(SEPARATORS).map(|(rest, end)| (end, rest)),
    ];
    for cut in cuts.into_iter().rev() {
        while let Some(parts) = names
            .iter()
            .map(|name| cut(name))
            .collect::<Option<Vec<_>>>()
            && (parts.iter()).all(|(shared, rest)| *shared == parts[0].0 && !rest.is_empty())
        {
            names = parts.into_iter().map(|(_, rest)| rest).collect();
        }
    }
    names.into_iter().map(printable).collect()
}
