//! Telling whether two paths name one file.

use std::path::{Path, PathBuf};

/// A path without links and dots, whether or not its file exists yet.
pub fn real_place(path: &Path) -> PathBuf {
    let in_real_folder =
        || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}
