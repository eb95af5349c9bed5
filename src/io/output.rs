//! Files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Cause;
use super::temporary::{self, Temporary};
use crate::error::{Error, Result};

/// A file that is about to be written.
///
/// The content goes to a temporary file beside it, and [`commit`](Self::commit) gives that the real name. Dropping an
/// `Output` instead leaves everything as it was. Write all the outputs of a job before committing the first, and a
/// failure leaves none of them.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("note.txt");
/// let mut output = tilerast::io::Output::create(&path)?;
/// output.write_bytes(b"whole")?;
/// assert!(!path.exists());
/// output.commit()?;
/// assert!(path.exists());
/// # Ok::<(), tilerast::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing appears until the output is committed"]
pub struct Output {
    /// As it was named.
    path: PathBuf,
    /// The regular file to replace, with links followed. A pipe or a device has none: it is written into.
    replaces: Option<PathBuf>,
    /// Made on the first write, so that a process that is killed during its long work leaves nothing behind.
    content: Option<Temporary>,
}

impl Output {
    /// Checks that a file can be written at `path`, and changes nothing there.
    ///
    /// # Errors
    /// If its folder is missing or not writable, or `path` is a folder or a read-only file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let replaces = file_to_replace(path).map_err(|cause| cannot_write(path, cause))?;
        let output = Self { path: path.into(), replaces, content: None };
        output.temporary().map_err(|cause| cannot_write(path, cause))?;
        Ok(output)
    }

    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes `bytes` the content.
    ///
    /// # Errors
    /// If they cannot be written, as on a full disk.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_with(|file| file.write_all(bytes))
    }

    /// Makes what `write` writes the content.
    pub(crate) fn write_with<E: Into<Box<dyn std::error::Error>>>(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> Result<(), E>,
    ) -> Result<()> {
        let mut file = BufWriter::with_capacity(1 << 16, self.file()?);
        let written = write(&mut file).map_err(|cause| self.failed(cause));
        written.and_then(|()| file.flush().map_err(|cause| self.failed(cause))).inspect_err(|_| self.content = None)
    }

    /// An empty file to put the content in, for a writer that must own it. Flush it before committing.
    pub(crate) fn file(&mut self) -> Result<File> {
        let (file, content) = self.temporary().map_err(|cause| self.failed(cause))?;
        self.content = Some(content);
        Ok(file)
    }

    /// The error for a failure to write this output.
    pub(crate) fn failed(&self, cause: impl Into<Box<dyn std::error::Error>>) -> Error {
        cannot_write(&self.path, Cause::of_encoder(&*cause.into()))
    }

    /// Puts the content in its place.
    ///
    /// # Errors
    /// If nothing has been written, or the place has become unwritable.
    pub fn commit(self) -> Result<()> {
        let Self { path, replaces, content } = self;
        let content = content.ok_or_else(|| cannot_write(&path, "it has no content"))?;
        match replaces {
            Some(target) => fs::rename(content.path(), target),
            None => pour(content.path(), &path),
        }
        .map_err(|cause| cannot_write(&path, cause))
    }

    /// Removes what has been written and not committed, of every output in this process, and makes later writes fail.
    ///
    /// This is for a program that is about to end without dropping its outputs, as on Ctrl-C. It takes a lock, so call
    /// it from an ordinary thread and not from inside a signal handler.
    pub fn abandon_all() {
        temporary::remove_all();
    }

    fn temporary(&self) -> io::Result<(File, Temporary)> {
        let Some(target) = &self.replaces else { return Temporary::new(NamedTempFile::new) };
        // Opened as any new file is, so that it gets the usual permissions and not a temporary file's private ones.
        let create = |path: &Path| OpenOptions::new().read(true).write(true).create_new(true).open(path);
        let (file, content) =
            Temporary::new(|| tempfile::Builder::new().prefix(".tilerast-").make_in(folder_of(target), create))?;
        if let Ok(existing) = target.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        Ok((file, content))
    }
}

fn file_to_replace(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut target = path.to_owned();
    match path.metadata() {
        Ok(found) if found.is_dir() => return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder")),
        Ok(found) if !found.is_file() => return Ok(None),
        Ok(found) if found.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    // The links end, or `metadata` would have failed above.
    while let Ok(next) = fs::read_link(&target) {
        // These name a stream that is already open, even where that leads to a regular file.
        if target.starts_with("/dev/fd") || target.starts_with("/proc") {
            return Ok(None);
        }
        target = folder_of(&target).join(next);
    }
    match folder_of(&target) {
        folder if folder.is_dir() => Ok(Some(target)),
        folder => Err(io::Error::new(ErrorKind::NotFound, format!("the folder {} does not exist", folder.display()))),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn pour(content: &Path, stream: &Path) -> io::Result<()> {
    io::copy(&mut File::open(content)?, &mut OpenOptions::new().append(true).open(stream)?).map(drop)
}

fn cannot_write(path: &Path, cause: impl Into<Cause>) -> Error {
    Error::file(path, cause.into().within("cannot write"))
}
