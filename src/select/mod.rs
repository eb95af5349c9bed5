//! Finding the points inside a rectangle.

mod fence;
#[cfg(feature = "formats")]
mod files;
mod rect;
mod scene;

pub(crate) use fence::Fence;
#[cfg(feature = "formats")]
pub use files::SelectSummary;
pub use rect::Rect;
