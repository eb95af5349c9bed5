//! The one error type of the library.

use std::path::PathBuf;

/// The result of everything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The message is a line or two, fit to show to a user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or what it holds is wrong.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file, as it was named.
        path: PathBuf,
        /// The cause, with the line or byte where that applies.
        cause: String,
    },
    /// Geometry that makes no sense, such as an index past the last vertex.
    #[error("{0}")]
    Geometry(String),
    /// A camera that cannot exist.
    #[error("impossible camera: {0}")]
    Camera(String),
    /// Settings that are out of range or contradict each other.
    #[error("{0}")]
    Options(String),
    /// A job that is beyond a limit, which the message gives.
    #[error("{0}")]
    Limit(String),
    /// There is no GPU to use, or it failed.
    #[error("GPU: {0}")]
    Device(String),
    /// A study that gives no answer, as when one of its variants computes a wrong result.
    #[error("{0}")]
    Study(String),
}

impl Error {
    #[cfg(feature = "formats")]
    pub(crate) fn file(path: impl Into<PathBuf>, cause: impl std::fmt::Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}
