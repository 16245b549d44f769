//! Tables of text: the two styles that sacreBLEU takes from `tabulate`, and a plain one.

/// Rows of equal length, the first being the headings.
pub struct ScoreTable(pub Vec<Vec<String>>);

impl ScoreTable {
    /// Each column's width in characters, leaving `margin` round its heading.
    fn widths(&self, margin: usize) -> Vec<usize> {
        let width = |cell: &str| {
            cell.lines()
                .map(|line| line.chars().count())
                .max()
                .unwrap_or(0)
        };
        let columns = self.0[0].iter().enumerate().map(|(column, heading)| {
            let cells = self.0.iter().map(|row| width(&row[column]));
            cells.fold(width(heading) + margin, usize::max)
        });
        columns.collect()
    }

    /// `fancy_grid`. A cell may have several lines.
    pub fn grid(&self) -> String {
        let widths = self.widths(2);
        let rule = |[left, fill, cross, right]: [&str; 4]| {
            let parts: Vec<_> = widths.iter().map(|width| fill.repeat(width + 2)).collect();
            format!("{left}{}{right}\n", parts.join(cross))
        };
        let mut text = String::new();
        for (index, row) in self.0.iter().enumerate() {
            text += &rule(match index {
                0 => ["╒", "═", "╤", "╕"],
                1 => ["╞", "═", "╪", "╡"],
                _ => ["├", "─", "┼", "┤"],
            });
            let height = row
                .iter()
                .map(|cell| cell.lines().count())
                .fold(1, usize::max);
            for line in 0..height {
                let cells = row.iter().map(|cell| cell.lines().nth(line).unwrap_or(""));
                text += &format!("│{}│\n", pad(cells, &widths).join("│"));
            }
        }
        text + &rule(["╘", "═", "╧", "╛"])
    }

    /// `latex_booktabs`.
    pub fn latex(&self) -> String {
        let widths = self.widths(2);
        let mut text = format!(
            "\\begin{{tabular}}{{r{}}}\n\\toprule\n",
            "c".repeat(widths.len() - 1)
        );
        for (index, row) in self.0.iter().enumerate() {
            let cells = pad(row.iter().map(String::as_str), &widths);
            let cells: Vec<_> = cells.iter().map(|cell| escape_latex(cell)).collect();
            text += &format!("{}\\\\\n", cells.join("&"));
            if index == 0 {
                text += "\\midrule\n";
            }
        }
        text + "\\bottomrule\n\\end{tabular}\n"
    }

    /// Indented columns aligned to the right, but for the last, which may be any text.
    pub fn plain(&self) -> String {
        let widths = self.widths(0);
        let mut text = String::new();
        for row in &self.0 {
            let (last, figures) = row.split_last().expect("a table has a column");
            for (figure, width) in figures.iter().zip(&widths) {
                text += &format!("  {figure:>width$}");
            }
            text += format!("  {last}").trim_end();
            text.push('\n');
        }
        text
    }
}

/// The first cell goes to the right, and the others are centred.
fn pad<'a>(cells: impl Iterator<Item = &'a str>, widths: &[usize]) -> Vec<String> {
    let cells = cells.zip(widths).enumerate();
    let padded = cells.map(|(column, (cell, &width))| {
        let spare = width.saturating_sub(cell.chars().count());
        let left = if column == 0 { spare } else { spare / 2 };
        format!(" {}{cell}{} ", " ".repeat(left), " ".repeat(spare - left))
    });
    padded.collect()
}

pub fn escape_latex(text: &str) -> String {
    let escape = |c| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '<' | '>' => format!("\\ensuremath{{{c}}}"),
        '^' => "\\^{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '\\' => "\\textbackslash{}".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Spells out control characters, so that a user's text cannot steer the terminal.
pub fn printable(text: &str) -> String {
    let show = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(show).collect()
}
