//! Colour, resolved once per pixel from the winner.
//!
//! A picture has three parts. The *surface* of the meshes comes first, on the background; it alone is anti-aliased,
//! and it alone has a twin in `shaders/shade/`. Points go over it, and a legend over both.

mod antialias;
mod colormap;
mod glyphs;
mod legend;
pub(crate) mod lighting;
mod points;
pub(crate) mod sampler;
mod scale;
mod shading;
pub(crate) mod surface;
mod tile_load;

pub(crate) use antialias::{Average, MAX_SAMPLES, sample_offsets};
pub use colormap::Colormap;
pub use shading::{Shading, Style};

use super::winners::Winners;

/// sRGB with straight alpha.
pub(crate) type Rgba = [u8; 4];

/// Adds everything else to a picture of the surface.
pub(crate) fn finish_picture(winners: &Winners, shading: &Shading, picture: &mut [Rgba]) {
    let scale = match shading.style {
        Style::TileLoad => Some(tile_load::paint(winners.list, shading, picture)),
        _ => points::paint(winners, shading, picture),
    };
    if let Some(scale) = scale.filter(|_| shading.has_legend) {
        legend::paint(&scale, winners.list.posed.camera.size(), picture);
    }
}
