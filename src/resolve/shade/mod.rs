//! Colour, resolved once per pixel from the winner.
//!
//! A picture has three layers. The *surface* of the meshes comes first, on the background; it alone is anti-aliased,
//! and it alone has a twin in `shaders/shade.wgsl`. Points go over it, and a legend over both.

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

pub(crate) use antialias::{Average, sample_offsets};
pub use colormap::Colormap;
pub use shading::{Shading, Style};

use crate::resolve::Frame;

/// sRGB with straight alpha.
pub(crate) type Rgba = [u8; 4];

impl Frame {
    /// The picture, as sRGB with straight alpha, shaded on the CPU with one sample in each pixel.
    ///
    /// [`Renderer::picture`](crate::Renderer::picture) anti-aliases it, and shades on the GPU where that draws.
    pub fn color(&self, shading: &Shading) -> Vec<[u8; 4]> {
        self.finish(self.surface_color(shading), shading)
    }

    /// Adds everything else to a picture of the surface.
    pub(crate) fn finish(&self, mut picture: Vec<Rgba>, shading: &Shading) -> Vec<Rgba> {
        let scale = match shading.style {
            Style::TileLoad => Some(tile_load::paint(self, shading, &mut picture)),
            _ => points::paint(self, shading, &mut picture),
        };
        if let Some(scale) = scale.filter(|_| shading.has_legend) {
            legend::paint(&scale, self.size(), &mut picture);
        }
        picture
    }
}
