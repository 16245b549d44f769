//! `--columns`: the source's and the target's column, as the user names them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::TableRow;

/// Two headings, JSON keys, numbers from 1 or a spreadsheet's letters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Columns([String; 2]);

/// The forms that a recipe may use.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "two columns, such as [\"English\", \"German\"] or [2, 4], are due"
)]
enum Written {
    Joined(String),
    Names([String; 2]),
    Numbers([usize; 2]),
}

impl TryFrom<Written> for Columns {
    type Error = anyhow::Error;

    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Joined(text) => text.parse(),
            Written::Names(names) => Self::new(&names.each_ref().map(String::as_str)),
            Written::Numbers([source, target]) => format!("{source},{target}").parse(),
        }
    }
}

impl FromStr for Columns {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(&Vec::from_iter(text.split(',').map(str::trim)))
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(","))
    }
}

impl Columns {
    fn new(names: &[&str]) -> Result<Self> {
        match *names {
            [source, target] if source != target && !names.contains(&"") => {
                Ok(Self([source.into(), target.into()]))
            }
            _ => bail!(
                "two different columns are due, the source's and then the target's, such as 2,4 or English,German"
            ),
        }
    }

    /// The columns' indices, if at least one is a heading in `row` and any other is a number.
    pub(super) fn among(&self, row: &TableRow) -> Option<[usize; 2]> {
        let place = |name: &String| {
            let position =
                |is_it: &dyn Fn(&str) -> bool| row.filled().find(|&at| is_it(row.cell(at)));
            let last_key = format!(".{name}");
            (number(name))
                .or_else(|| position(&|cell| cell == name))
                .or_else(|| position(&|cell| cell.to_lowercase() == name.to_lowercase()))
                .or_else(|| position(&|cell| cell.ends_with(&last_key)))
                .or_else(|| position(&|cell| name.ends_with(&format!(".{cell}"))))
        };
        let has_heading = self.0.iter().any(|name| number(name).is_none());
        has_heading.then_some([place(&self.0[0])?, place(&self.0[1])?])
    }

    /// The columns' indices, if both are numbers or letters.
    pub(super) fn positions(&self) -> Option<[usize; 2]> {
        let place = |name: &str| number(name).or_else(|| letter(name));
        Some([place(&self.0[0])?, place(&self.0[1])?])
    }
}

fn number(name: &str) -> Option<usize> {
    name.parse::<usize>().ok()?.checked_sub(1)
}

fn letter(name: &str) -> Option<usize> {
    match name.as_bytes() {
        [letter @ b'A'..=b'Z'] => Some(usize::from(letter - b'A')),
        _ => None,
    }
}
