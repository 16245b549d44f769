//! Writing a folder of files, all of them or none.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::output::{cannot_write, folder_of};
use super::unfinished::{UNFINISHED, Unfinished};

pub struct FolderFile {
    /// Relative to the folder.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// Writes `files` into `folder`, and removes the `obsolete` ones. Anything else in it stays.
///
/// Nothing changes until every file is on the disk. Then one rename puts a whole new folder in
/// place. Where the folder itself must stay, as it holds other files or is a mount point or the
/// working folder, the files are renamed into it in their order, which only SIGKILL can interrupt.
pub fn write_folder(
    folder: &Path,
    files: &[FolderFile],
    obsolete: &BTreeSet<PathBuf>,
) -> Result<()> {
    let write = || {
        if !folder.exists() {
            fs::create_dir_all(folder_of(folder))?;
            return stage_in(folder_of(folder), files)?.finish(|new| fs::rename(new, folder));
        }
        let folder = folder.canonicalize()?;
        let mut ours = obsolete.clone();
        ours.extend(files.iter().map(|file| file.path.clone()));
        let is_in_use = std::env::current_dir().is_ok_and(|it| it.starts_with(&folder));
        if !is_in_use && holds_only(&folder, Path::new(""), &ours)? && swap(&folder, files).is_ok()
        {
            return Ok(());
        }
        update_in_place(&folder, files, obsolete)
    };
    write().with_context(|| cannot_write(folder))
}

/// Whether `path` is what a killed [`write_folder`] has left behind.
pub fn is_unfinished_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(UNFINISHED) && path.is_dir()
}

/// Writes the files into a new temporary folder in `parent`.
fn stage_in(parent: &Path, files: &[FolderFile]) -> io::Result<Unfinished> {
    let ((), staged) = Unfinished::create_in(parent, |path| fs::create_dir(path))?;
    for FolderFile { path, bytes } in files {
        let mut file = staged.create_file(path)?;
        file.write_all(bytes)?;
        file.sync_all()?;
    }
    Ok(staged)
}

/// Whether everything below `root/folder` is one of `paths`, or a folder of one.
fn holds_only(root: &Path, folder: &Path, paths: &BTreeSet<PathBuf>) -> io::Result<bool> {
    for entry in root.join(folder).read_dir()? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        let is_known = if entry.file_type()?.is_dir() {
            paths.iter().any(|it| it.starts_with(&path)) && holds_only(root, &path, paths)?
        } else {
            paths.contains(&path)
        };
        if !is_known {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Exchanges `folder` for a new one in one step. The old one is then removed as unfinished.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn swap(folder: &Path, files: &[FolderFile]) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, chown};

    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let old = folder.metadata()?;
    stage_in(folder_of(folder), files)?.finish(|new| {
        chown(new, Some(old.uid()), Some(old.gid()))?;
        fs::set_permissions(new, old.permissions())?;
        Ok(renameat_with(CWD, new, CWD, folder, RenameFlags::EXCHANGE)?)
    })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn swap(_: &Path, _: &[FolderFile]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn update_in_place(
    folder: &Path,
    files: &[FolderFile],
    obsolete: &BTreeSet<PathBuf>,
) -> io::Result<()> {
    let entries = folder.read_dir()?.flatten().map(|entry| entry.path());
    let left_behind = Vec::from_iter(entries.filter(|path| is_unfinished_folder(path)));
    stage_in(folder, files)?.finish(|staged| {
        for FolderFile { path, .. } in files {
            fs::create_dir_all(folder_of(&folder.join(path)))?;
            fs::rename(staged.join(path), folder.join(path))?;
        }
        // The folder is now whole, whether or not these can be removed.
        for path in obsolete {
            if files.iter().all(|file| file.path != *path) {
                let _ = fs::remove_file(folder.join(path));
            }
        }
        for path in left_behind {
            let _ = fs::remove_dir_all(path);
        }
        Ok(())
    })
}
