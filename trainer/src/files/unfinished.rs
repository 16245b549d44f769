//! Temporary files and folders, which are removed after an error and after a signal alike.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// What the name of a file or folder starts with until it has been written whole.
pub const UNFINISHED: &str = ".unfinished-";

/// The path of every [`Unfinished`] that exists. While it is locked, no signal ends the process.
static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn lock_paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes whatever is unfinished, and runs `exit` before another thread can begin more.
pub fn remove_unfinished_and<T>(exit: impl FnOnce() -> T) -> T {
    let paths = lock_paths();
    paths.iter().for_each(|path| remove(path));
    exit()
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A file or folder under a temporary name. Dropping it removes whatever has that name.
pub struct Unfinished {
    path: PathBuf,
}

impl Unfinished {
    /// Has `create` make it in `folder`, under a new name.
    pub fn create_in<T>(
        folder: &Path,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let mut paths = lock_paths();
        let (created, path) = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .disable_cleanup(true)
            .make_in(folder, create)?
            .into_parts();
        let path = path.to_path_buf();
        paths.push(path.clone());
        Ok((created, Self { path }))
    }

    /// Creates a file below this folder. The lock keeps it from outliving a signal's removal.
    pub fn create_file(&self, relative_path: &Path) -> io::Result<fs::File> {
        let _no_signal = lock_paths();
        let path = self.path.join(relative_path);
        fs::create_dir_all(path.parent().expect("it is in this folder"))?;
        fs::File::create(path)
    }

    /// Has `rename` put it in its place. A signal waits for that, so it may take several steps.
    pub fn finish(self, rename: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let _no_signal = lock_paths();
        rename(&self.path)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let mut paths = lock_paths();
        remove(&self.path);
        paths.retain(|path| *path != self.path);
    }
}
