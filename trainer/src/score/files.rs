//! Which files are read, and where the report goes.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;

use super::args::{Args, Like};
use crate::files::OutputFile;
use crate::text_file::identity;

/// The inputs. With no system, standard input is read.
pub struct InputFiles {
    pub systems: Vec<PathBuf>,
    pub references: Vec<PathBuf>,
}

impl InputFiles {
    pub fn find(args: &Args) -> Result<Self> {
        let mut systems: Vec<PathBuf> = Vec::new();
        let is_paired = args.significance.is_paired();
        for path in &args.input {
            match systems
                .iter()
                .position(|known| known.as_os_str() == path.as_os_str())
            {
                None => systems.push(path.clone()),
                // So that `-i baseline.txt *.txt` works.
                Some(0) if is_paired => {}
                Some(_) => bail!("{} is given twice after -i", path.display()),
            }
        }

        let mut files = Self {
            systems,
            references: Vec::new(),
        };
        for (index, path) in args.references.iter().enumerate() {
            let found = if path.is_dir() {
                files.in_folder(path)?
            } else if index == 0 && args.bleu.like == Like::MultiBleu {
                with_stem(path)
            } else {
                vec![path.clone()]
            };
            files.references.extend(found);
        }
        ensure!(
            args.num_refs == 1 || files.references.len() == 1,
            "-nr is for one file of tab-separated references, but there are {} files",
            files.references.len()
        );

        if let Some(output) = &args.report.output {
            let others = files.references.iter().map(PathBuf::as_path);
            let mut references = others
                .chain(args.given_scores.iter().map(Path::new))
                .filter_map(identity);
            let is_read = |file| files.is_system(&file) || references.any(|other| other == file);
            ensure!(
                !identity(output).is_some_and(is_read),
                "-o would overwrite {}, which is an input",
                output.display()
            );
        }
        Ok(files)
    }

    fn is_system(&self, file: &Handle) -> bool {
        if self.systems.is_empty() {
            return Handle::stdin().is_ok_and(|stdin| stdin == *file);
        }
        self.systems
            .iter()
            .any(|path| identity(path).as_ref() == Some(file))
    }

    /// The files in `folder` that are not hidden, by name.
    fn in_folder(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let name = folder.display();
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut paths = Vec::new();
        for entry in entries.with_context(|| format!("cannot read the folder {name}"))? {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") || path.is_dir() {
                continue;
            }
            ensure!(
                !identity(&path).is_some_and(|file| self.is_system(&file)),
                "{} is in the folder of references, so it would be scored against itself",
                path.display()
            );
            paths.push(path);
        }
        ensure!(!paths.is_empty(), "the folder {name} has no reference file");
        paths.sort();
        Ok(paths)
    }
}

/// The references that `multi-bleu.perl` finds for a stem: `STEM0`, `STEM1`, ... and `STEM`, or
/// failing those the same for `STEM.ref`.
fn with_stem(stem: &Path) -> Vec<PathBuf> {
    let with = |ending: &str| {
        let mut path = stem.as_os_str().to_owned();
        path.push(ending);
        PathBuf::from(path)
    };
    let is_dotted = !stem.exists() && !with("0").exists() && with(".ref0").exists();
    let infix = if is_dotted { ".ref" } else { "" };
    let numbered = (0..).map(|number| with(&format!("{infix}{number}")));
    let mut paths: Vec<_> = numbered.take_while(|path| path.exists()).collect();
    // With nothing found, opening the stem gives the error.
    if paths.is_empty() || with(infix).exists() {
        paths.push(with(infix));
    }
    paths
}

/// Sends a finished report to the file, or else to standard output. A failure leaves the old file.
pub fn deliver(mut report: impl Read, output: Option<&Path>) -> Result<()> {
    let Some(path) = output else {
        io::copy(&mut report, &mut io::stdout().lock()).context("cannot write the report")?;
        return Ok(());
    };
    let mut file = OutputFile::create(path)?;
    io::copy(&mut report, &mut file).with_context(|| format!("cannot write {}", path.display()))?;
    file.finish()
}
