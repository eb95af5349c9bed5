//! Finding the points inside a rectangle.

#[cfg(feature = "formats")]
mod files;
mod rect;

#[cfg(feature = "formats")]
pub use files::SelectSummary;
pub use rect::Rect;
