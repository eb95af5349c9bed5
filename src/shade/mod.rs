//! Colour, resolved once per pixel from the winner.

mod colormap;

pub use colormap::Colormap;
