//! Opening the files that are read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Opens a regular file, and gives its length too.
///
/// Anything else is refused before it is opened: a pipe can block for ever, and a device can go on for ever.
pub(crate) fn open(path: &Path) -> io::Result<(File, u64)> {
    let metadata = path.metadata()?;
    match metadata.file_type() {
        kind if kind.is_file() => Ok((File::open(path)?, metadata.len())),
        kind if kind.is_dir() => Err(io::Error::new(io::ErrorKind::IsADirectory, "this is a folder, not a file")),
        _ => Err(io::Error::other("this is not a regular file (pipes and devices are not read)")),
    }
}

/// All of a regular file.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_start(path, u64::MAX)
}

/// The start of a regular file, up to `limit` bytes.
pub(crate) fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, length) = open(path)?;
    let length = length.min(limit);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(length).unwrap_or(usize::MAX))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
