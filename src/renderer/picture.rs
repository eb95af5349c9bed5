//! Pictures that take more than a finished frame: those that are anti-aliased, or shaded on the GPU.

use super::{Renderer, Uploaded};
use crate::error::{Error, Result};
use crate::resolve::Frame;
use crate::resolve::shade::{Average, Shading, sample_offsets};
use crate::scene::camera::Camera;

const MAX_SAMPLES: u32 = 64;

impl Renderer {
    /// The picture of a frame that was drawn of `uploaded`, as sRGB with straight alpha. Meshes are shaded on the GPU
    /// if that draws them and has the room, to within one level of [`Frame::color`].
    ///
    /// With more than one sample in each pixel, the meshes are drawn that many times and averaged in linear light.
    /// Points keep the pixels that they have in `frame`.
    ///
    /// # Errors
    /// Unless `samples` is from 1 to 64, or if the GPU fails.
    pub fn picture(&self, uploaded: &Uploaded, frame: &Frame, shading: &Shading, samples: u32) -> Result<Vec<[u8; 4]>> {
        if !(1..=MAX_SAMPLES).contains(&samples) {
            return Err(Error::Options(format!("there are {samples} samples, and must be from 1 to {MAX_SAMPLES}")));
        }
        let surface_at = |offset| {
            let mut drawn = self.draw(uploaded, &Camera { shift: frame.camera.shift - offset, ..frame.camera })?;
            drawn.shade_on_gpu(shading)?.map_or_else(|| Ok::<_, Error>(drawn.read()?.surface_color(shading)), Ok)
        };
        self.install(|| {
            let surface = if samples > 1 && !uploaded.catalog.meshes.is_empty() {
                let mut average = Average::new(frame.camera.pixel_count());
                for offset in sample_offsets(samples) {
                    average.add(&surface_at(offset)?);
                }
                average.finish(shading.background)
            } else if uploaded.surfaces(&frame.camera, shading).is_some() {
                // To draw the keys again takes a GPU less time than to receive them.
                surface_at(glam::DVec2::ZERO)?
            } else {
                frame.surface_color(shading)
            };
            Ok(frame.finish(surface, shading))
        })
    }
}
