//! The teacher's translations so far, in a file that grows, so that a command that was stopped can
//! be given again and goes on.
//!
//! Its first line names the teacher. Each later one is a source and its translation, as JSON.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub struct Journal {
    path: PathBuf,
    file: File,
    /// The translations by source. `None` where the teacher invented something else.
    pub translations: HashMap<String, Option<String>>,
}

impl Journal {
    /// Opens or begins the journal of the pairs that go to `output`. `teacher` is one line that
    /// differs whenever the translations may.
    pub fn open(output: &Path, teacher: &str) -> Result<Self> {
        let path = output.with_added_extension("journal");
        let name = path.display();
        let mut options = File::options();
        let file = options.read(true).append(true).create(true).open(&path);
        let mut file = file.with_context(|| format!("cannot write {name}"))?;
        file.try_lock()
            .with_context(|| format!("another command is writing {name}"))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        if bytes.is_empty() {
            file.write_all(teacher.as_bytes())?;
        }
        let mut lines = bytes.split(|&byte| byte == b'\n');
        ensure!(
            bytes.is_empty() || lines.next() == Some(teacher.as_bytes()),
            "{name} was begun with another teacher, direction or search: give those again, or delete it"
        );
        // A line that was cut short is not JSON, and its sentence is translated again.
        let translations = lines
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        Ok(Self {
            path,
            file,
            translations,
        })
    }

    pub fn add(&mut self, pairs: impl Iterator<Item = (String, Option<String>)>) -> Result<()> {
        let mut text = String::new();
        for (source, translation) in pairs {
            // The line break comes first, and so also ends a line that was cut short.
            text += &format!("\n{}", serde_json::json!([source, translation]));
            self.translations.insert(source, translation);
        }
        let written = self.file.write_all(text.as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn remove(self) -> Result<()> {
        drop(self.file);
        std::fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))
    }
}

#[test]
fn it_keeps_what_is_whole_and_refuses_another_teacher() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("pairs.tsv");
    let add = |source: &str| {
        let mut journal = Journal::open(&output, "one").unwrap();
        journal
            .add([(source.into(), Some("ü".into()))].into_iter())
            .unwrap();
        journal
    };
    drop(add("a"));
    // This cuts a letter in two.
    let file = add("b").file;
    file.set_len(file.metadata().unwrap().len() - 3).unwrap();
    drop(file);
    drop(add("c"));

    let error = Journal::open(&output, "two").err().unwrap().to_string();
    assert!(error.contains("another teacher"), "{error}");
    let journal = Journal::open(&output, "one").unwrap();
    let expected = ["a", "c"].map(|source| (source.to_owned(), Some("ü".to_owned())));
    assert_eq!(journal.translations, expected.into());
    journal.remove().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
