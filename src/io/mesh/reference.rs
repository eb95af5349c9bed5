//! Finding the files that a model names.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::io::{Cause, Parsed, input, text};

/// The regular file that the file at `referrer` means by `name`.
///
/// Models travel between systems, so `\` separates folders, letter case may differ, and a file whose folder is gone is
/// looked for beside the model.
pub(in crate::io) fn find(referrer: &Path, name: &str) -> Parsed<PathBuf> {
    let quoted = || text::quote(name.as_bytes());
    let portable = name.trim().trim_matches('"').trim_start_matches("file://").replace('\\', "/");
    if portable.contains("://") {
        return Err(format!("{} is a URL, and only files on disk are read", quoted()));
    }
    let folder = referrer.parent().unwrap_or(Path::new(""));
    let file_name = portable.rsplit('/').next().unwrap_or_default();
    // On Windows, to look at `//host/share` is already to call that host.
    let whole = Some(&*portable).filter(|whole| !whole.starts_with("//"));
    let mut found =
        whole.into_iter().chain([file_name]).filter_map(|name| in_any_case(folder, name.as_ref())).peekable();
    let problem = if found.peek().is_some() { "is not a regular file" } else { "is missing" };
    found.find(|path| path.is_file()).ok_or_else(|| format!("{} {problem}", quoted()))
}

/// The content of the file that [`find`] finds.
pub(in crate::io) fn read(referrer: &Path, name: &str) -> Result<Vec<u8>, Cause> {
    let path = find(referrer, name).map_err(|message| io::Error::new(io::ErrorKind::NotFound, message))?;
    input::read(&path).map_err(|error| Cause::from(error).within(text::quote(name.as_bytes())))
}

fn in_any_case(folder: &Path, name: &Path) -> Option<PathBuf> {
    name.components().try_fold(folder.to_owned(), |folder, component| {
        let exact = folder.join(component);
        match component {
            Component::Normal(wanted) if !exact.exists() => {
                let names = folder.join(".").read_dir().ok()?.flatten().map(|entry| entry.file_name());
                names.filter(|name| name.eq_ignore_ascii_case(wanted)).min().map(|name| folder.join(name))
            }
            _ => Some(exact),
        }
    })
}
