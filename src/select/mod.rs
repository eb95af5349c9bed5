//! Finding the points inside a rectangle.

mod fence;
mod rect;
mod scene;

pub(crate) use fence::Fence;
pub use rect::Rect;
