//! Opening the files that are read. A gzip file opens as what it holds, so no reader has to know of it.

mod gzip;
mod recent;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

pub(crate) use recent::Retention;

/// The content of a file, with a cursor of its own.
pub(crate) struct Input(Box<dyn Content>);

trait Content: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Content for T {}

impl Read for Input {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// Opens a regular file, and gives the length of its content too.
///
/// Anything else is refused before it is opened: a pipe can block for ever, and a device can go on for ever.
pub(crate) fn open(path: &Path) -> io::Result<(Input, u64)> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "this is a folder, not a file"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("this is not a regular file (pipes and devices are not read)"));
    }
    let mut file = File::open(path)?;
    if metadata.len() == 0 || !gzip::is_gzip(&mut file)? {
        return Ok((Input(Box::new(file)), metadata.len()));
    }
    let inflated = recent::inflated(path, &metadata, file)?;
    let length = inflated.length;
    Ok((Input(Box::new(gzip::Cursor::new(inflated))), length))
}

/// All of a regular file.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_start(path, u64::MAX)
}

/// The start of a regular file, up to `limit` bytes.
pub(crate) fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (input, length) = open(path)?;
    let length = length.min(limit);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(length).unwrap_or(usize::MAX))?;
    input.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
