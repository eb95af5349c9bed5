//! Why a file cannot be read or written, before the file's name is put in front.

use std::path::PathBuf;
use std::{fmt, io};

use crate::error::{Error, Setting};

/// The result of a parser that only looks at bytes. The error is a message with its line or byte.
pub(crate) type Parsed<T> = Result<T, String>;

/// The error of a reader that can also fail for the operating system's reasons, or for want of a setting.
///
/// It has no `Display`, so that it cannot be formatted into a longer message and lose the rest: see [`Self::within`].
#[derive(Debug)]
pub(crate) struct Cause {
    pub message: String,
    source: Option<io::Error>,
    setting: Option<Setting>,
}

impl Cause {
    /// A doubt or a conflict that `setting` would settle.
    pub fn settled_by(setting: Setting, message: impl Into<String>) -> Self {
        Self { message: message.into(), source: None, setting: Some(setting) }
    }

    /// This cause with `place` in front, such as its line.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// The failure of an encoder. Each has its own type of error, with that of the operating system somewhere inside.
    pub fn of_encoder(error: &(dyn std::error::Error + 'static)) -> Self {
        let inner = std::iter::successors(Some(error), |error| error.source()).find_map(as_io_error);
        let copy = |inner: &io::Error| match inner.raw_os_error() {
            Some(code) => io::Error::from_raw_os_error(code),
            None => io::Error::new(inner.kind(), inner.to_string()),
        };
        Self { message: error.to_string(), source: inner.map(copy), setting: None }
    }
}

/// The errors of these four crates do not give their `io::Error` as a source.
fn as_io_error<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a io::Error> {
    if let Some(png::EncodingError::IoError(inner)) = error.downcast_ref() {
        Some(inner)
    } else if let Some(image::ImageError::IoError(inner)) = error.downcast_ref() {
        Some(inner)
    } else if let Some(las::Error::Io(inner)) = error.downcast_ref() {
        Some(inner)
    } else if let Some(laz::LasZipError::IoError(inner)) = error.downcast_ref() {
        Some(inner)
    } else {
        error.downcast_ref()
    }
}

impl From<String> for Cause {
    fn from(message: String) -> Self {
        Self { message, source: None, setting: None }
    }
}

impl From<&str> for Cause {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<fmt::Arguments<'_>> for Cause {
    fn from(message: fmt::Arguments) -> Self {
        message.to_string().into()
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        // This kind is how a `Read` complains of the content.
        let is_about_content = error.kind() == io::ErrorKind::InvalidData;
        Self { message: error.to_string(), source: (!is_about_content).then_some(error), setting: None }
    }
}

/// The error of an included file is the cause of that of the file that includes it.
impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::File { source, setting, .. } => Self { message, source, setting },
            _ => message.into(),
        }
    }
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>, cause: impl Into<Cause>) -> Self {
        let Cause { message, source, setting } = cause.into();
        Self::File { path: path.into(), cause: message, source, setting }
    }
}
