//! Finding the points inside a rectangle.

mod rect;

pub use rect::Rect;
