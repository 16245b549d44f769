//! Atomic writes: a file is replaced in one step, so that a failure leaves the old one whole.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::unfinished::Unfinished;

/// Linux's limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;

/// A buffered writer whose bytes replace a file only on [`finish`](Self::finish).
///
/// It follows symbolic links, and keeps the old file's permissions and owner. What cannot be
/// replaced, such as a device, a FIFO or `/dev/stdout`, is written to directly.
pub struct OutputFile {
    /// The path as the user gave it, for messages.
    path: PathBuf,
    writer: BufWriter<File>,
    /// `None` when writing directly.
    replacement: Option<FileReplacement>,
}

struct FileReplacement {
    unfinished: Unfinished,
    /// The file to replace, which is not a link.
    target: PathBuf,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let (file, replacement) = match replaceable_target(path)? {
                Some(target) => {
                    let (file, unfinished) = create_beside(&target)?;
                    (file, Some(FileReplacement { unfinished, target }))
                }
                // A shell's `>>` must keep what the file had, and its `>` has already emptied it.
                None => (File::options().append(true).open(path)?, None),
            };
            Ok(Self {
                path: path.to_owned(),
                writer: BufWriter::new(file),
                replacement,
            })
        };
        open().with_context(|| cannot_write(path))
    }

    pub fn finish(self) -> Result<()> {
        let finish = || {
            let file = self.writer.into_inner()?;
            let Some(FileReplacement { unfinished, target }) = self.replacement else {
                return Ok(());
            };
            file.sync_all()?;
            drop(file);
            unfinished.finish(|path| move_file(path, &target))
        };
        finish().with_context(|| cannot_write(&self.path))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Replaces `path` with what `fill` writes.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let mut output = OutputFile::create(path)?;
    fill(output.writer.get_mut()).with_context(|| cannot_write(path))?;
    output.finish()
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |file| file.write_all(bytes))
}

/// Finds out before long work that its result could not be saved.
pub fn ensure_writable(path: &Path) -> Result<()> {
    // A FIFO is not tried, as closing it would end its reader's input.
    let probe = || match replaceable_target(path)? {
        Some(target) => create_beside(&target).map(drop),
        None => Ok(()),
    };
    probe().with_context(|| cannot_write(path))
}

pub(super) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(super) fn folder_of(path: &Path) -> &Path {
    let parent = path.parent();
    let parent = parent.filter(|folder| !folder.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// The regular file, existing or not, that `path` leads to. `None` if it leads to anything else.
fn replaceable_target(path: &Path) -> io::Result<Option<PathBuf>> {
    let last_character = path.to_string_lossy().chars().last();
    if path.is_dir() || last_character.is_some_and(std::path::is_separator) {
        return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
    }
    if path == Path::new("-") {
        return Err(io::Error::other(
            "it does not stand for standard output here. For a file of that name, write ./-",
        ));
    }
    // Windows's `NUL` and named pipes have no metadata until they are opened.
    let is_windows_device = std::path::absolute(path)?
        .to_string_lossy()
        .starts_with(r"\\.\");
    if is_windows_device || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = folder_of(&path).canonicalize()?;
        // These name a file that a process has open, and which it would not see replaced.
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = folder.join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Creates the temporary file that is to become `target`.
fn create_beside(target: &Path) -> io::Result<(File, Unfinished)> {
    // Made by `File`, it gets the usual permissions and not a temporary file's private ones.
    let create_in = |folder: &Path| Unfinished::create_in(folder, |path| File::create_new(path));
    // Renaming would ignore that the old file is read-only, so opening it has to find that out.
    let old = match File::options().write(true).open(target) {
        Ok(file) => file.metadata()?,
        Err(error) if error.kind() == ErrorKind::NotFound => return create_in(folder_of(target)),
        Err(error) => return Err(error),
    };
    let (file, unfinished) = match create_in(folder_of(target)) {
        Err(error) if forbids_renaming(&error) => create_in(&std::env::temp_dir())?,
        created => created?,
    };
    copy_permissions(&old, &file);
    Ok((file, unfinished))
}

/// Gives a new file the old one's permissions, as far as the user's rights and the file system
/// allow.
fn copy_permissions(old: &Metadata, new: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(new, None, Some(old.gid()));
        let _ = fchown(new, Some(old.uid()), None);
    }
    let _ = new.set_permissions(old.permissions());
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if forbids_renaming(&error) => {
            overwrite(File::open(from)?, File::options().write(true).open(to)?)
        }
        renamed => renamed,
    }
}

/// Writes first what lies past the old file's end, so that a full disk is met while that is whole.
fn overwrite(mut new: File, mut old: File) -> io::Result<()> {
    let old_length = old.seek(SeekFrom::End(0))?;
    new.seek(SeekFrom::Start(old_length))?;
    if let Err(error) = io::copy(&mut new, &mut old).and_then(|_| old.sync_all()) {
        old.set_len(old_length)?;
        return Err(error);
    }
    old.rewind()?;
    new.rewind()?;
    io::copy(&mut (&new).take(old_length), &mut old)?;
    old.set_len(new.metadata()?.len())
}

/// Whether the error is that of a file which can be written only in place: one in a folder that is
/// not writable, or one that is mounted into a container on its own.
fn forbids_renaming(error: &io::Error) -> bool {
    use ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(
        error.kind(),
        CrossesDevices | PermissionDenied | ReadOnlyFilesystem | ResourceBusy
    )
}

#[test]
fn a_file_is_overwritten_in_place_by_a_longer_or_a_shorter_one() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
    fs::write(&old, "the old text").unwrap();
    for text in ["a text that is longer", "short"] {
        fs::write(&new, text).unwrap();
        overwrite(
            File::open(&new).unwrap(),
            File::options().write(true).open(&old).unwrap(),
        )
        .unwrap();
        assert_eq!(fs::read_to_string(&old).unwrap(), text);
    }
}
