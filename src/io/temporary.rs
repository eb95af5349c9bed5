//! Temporary files that can all be removed at once, for a process that ends without unwinding.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// The files that exist, or `None` once all have been removed for good.
static EXISTING: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(Some(BTreeSet::new()));

fn existing() -> MutexGuard<'static, Option<BTreeSet<PathBuf>>> {
    EXISTING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is removed when this is dropped, unless it has been renamed.
#[derive(Debug)]
pub(super) struct Temporary(PathBuf);

impl Temporary {
    pub fn new(create: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<(File, Self)> {
        // Held from before the file exists, so that none can slip past `remove_all`.
        let mut existing = existing();
        let paths = existing.as_mut().ok_or_else(|| io::Error::other("all outputs have been abandoned"))?;
        let (file, path) = create()?.keep()?;
        paths.insert(path.clone());
        Ok((file, Self(path)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
        existing().iter_mut().for_each(|paths| _ = paths.remove(&self.0));
    }
}

pub(super) fn remove_all() {
    existing().take().into_iter().flatten().for_each(|path| _ = fs::remove_file(path));
}
