//! Reading and writing files.

mod format;
mod input;
mod npy;
mod output;
mod ply;
pub(crate) mod points;
mod text;

pub use output::Output;
pub use points::{DecimalMark, ReadOptions};

/// The result of a parser. The error is the cause alone, with its line or byte: the caller adds the file's name.
pub(crate) type Parsed<T> = std::result::Result<T, String>;
