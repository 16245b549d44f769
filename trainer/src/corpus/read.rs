//! Sentence pairs from files.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::TextPair;
use crate::text_file::{Encoding, TextFile};

/// Reads two line-aligned files, source then target, or one file with a tab between the two.
pub fn read_pairs(paths: &[PathBuf], languages: [&str; 2]) -> Result<Vec<TextPair>> {
    let mut pairs = match paths {
        [both] => read_columns(both, languages)?,
        [source, target] => read_aligned(source, target)?,
        _ => bail!(
            "{} files were given, where a corpus is two, source then target, or one with both",
            paths.len()
        ),
    };
    pairs.retain(|pair| pair.iter().any(|side| !side.trim().is_empty()));
    ensure!(
        !pairs.is_empty(),
        "{} holds no sentences",
        paths[0].display()
    );
    Ok(pairs)
}

fn read_aligned(source: &Path, target: &Path) -> Result<Vec<TextPair>> {
    let read = |path| TextFile::open(path, Encoding::default())?.collect::<Result<Vec<String>>>();
    let (sources, targets) = (read(source)?, read(target)?);
    ensure!(
        sources.len() == targets.len(),
        "the corpus is not parallel: {} has {} lines, {} has {}",
        source.display(),
        sources.len(),
        target.display(),
        targets.len()
    );
    Ok(sources
        .into_iter()
        .zip(targets)
        .map(TextPair::from)
        .collect())
}

/// The columns are source then target, unless a first row of the two language codes says otherwise.
fn read_columns(path: &Path, [from, to]: [&str; 2]) -> Result<Vec<TextPair>> {
    let mut pairs = Vec::new();
    for (number, line) in (1..).zip(TextFile::open(path, Encoding::default())?) {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let cells: Vec<&str> = line.split('\t').collect();
        let place = || format!("{}, line {number}", path.display());
        ensure!(
            cells.len() >= 2 && cells[2..].iter().all(|cell| cell.trim().is_empty()),
            "{}: found {} tab-separated columns where 2 are due; a single file must hold source, tab, target",
            place(),
            cells.len()
        );
        let is_quoted = |cell: &&str| {
            cell.len() > 2 && cell.starts_with('"') && cell.ends_with('"') && cell.contains("\"\"")
        };
        ensure!(
            !cells.iter().any(is_quoted),
            "{}: a spreadsheet has doubled the quotation marks; save each column as its own text file",
            place()
        );
        pairs.push([cells[0].to_owned(), cells[1].to_owned()]);
    }
    let is_header = |codes: [&str; 2]| {
        pairs.first().is_some_and(|row| {
            row.iter()
                .zip(codes)
                .all(|(cell, code)| cell.trim().eq_ignore_ascii_case(code))
        })
    };
    let (is_in_order, is_swapped) = (is_header([from, to]), is_header([to, from]));
    if is_in_order || is_swapped {
        pairs.remove(0);
    }
    if is_swapped {
        pairs.iter_mut().for_each(|pair| pair.reverse());
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(contents: &[&str]) -> Result<Vec<TextPair>> {
        let folder = tempfile::tempdir()?;
        let paths = Vec::from_iter(
            (0..contents.len()).map(|index| folder.path().join(format!("{index}.txt"))),
        );
        paths
            .iter()
            .zip(contents)
            .try_for_each(|(path, text)| std::fs::write(path, text))?;
        read_pairs(&paths, ["de", "en"])
    }

    #[test]
    fn every_layout_gives_the_same_pairs() {
        for contents in [
            &["ja\nnein\n", "yes\nno"][..],
            &["\u{feff}ja\r\n\r\nnein\r\n", "yes\n\nno\n"],
            &["ja\tyes\n\t\nnein\tno\t\n\n"],
            &["\u{feff}EN\tDE\r\nyes\tja\r\nno\tnein"],
        ] {
            assert_eq!(read(contents).unwrap(), [["ja", "yes"], ["nein", "no"]]);
        }
    }

    #[test]
    fn what_cannot_be_paired_is_named() {
        for (contents, named) in [
            (&["a\nb\n", "c\n"][..], "has 2 lines"),
            (&["a\tb\nc;d\n"], "line 2: found 1"),
            (&["a\tb\tc\n"], "line 1: found 3"),
            (&["\"a \"\"b\"\"\"\tc\n"], "quotation marks"),
            (&["", ""], "no sentences"),
        ] {
            let error = read(contents).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }
}
