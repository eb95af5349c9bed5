//! Pictures that take more than a finished frame: those that are anti-aliased, or shaded on the GPU.

use std::sync::OnceLock;

use super::{Drawn, Place, Renderer, Uploaded};
use crate::appearance::in_isolation;
use crate::camera::Camera;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::gpu::Surfaces;
use crate::shade::{Average, Rgba, Shading, Style, sample_offsets};

const MAX_SAMPLES: u32 = 64;

/// What a GPU shades a scene from, without smooth normals and with them. Each is uploaded for the first picture that
/// needs it, and is `None` if it does not fit.
pub(super) type SurfaceCache = [OnceLock<Option<Surfaces>>; 2];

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

impl Drawn<'_> {
    /// The picture, as sRGB with straight alpha, and within one level of [`Frame::color`].
    ///
    /// On a GPU with room for their attributes, meshes are shaded where they lie. Unless the scene has points, only
    /// the picture is then brought to the host.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn color(mut self, shading: &Shading) -> Result<Vec<[u8; 4]>> {
        let is_all_surface = self.uploaded.catalog.clouds.is_empty() && shading.style != Style::TileLoad;
        self.renderer.install(|| match self.shade_on_gpu(shading)? {
            Some(surface) if is_all_surface => Ok(surface),
            Some(surface) => Ok(self.read()?.finish(surface, shading)),
            None => Ok(self.read()?.color(shading)),
        })
    }

    /// The meshes on the background, unless that is left to the CPU.
    fn shade_on_gpu(&mut self, shading: &Shading) -> Result<Option<Vec<Rgba>>> {
        let Some((canvas, surfaces)) = self.gpu_canvas.as_mut().zip(self.uploaded.surfaces(&self.camera, shading))
        else {
            return Ok(None);
        };
        let shaded = canvas.surface_color(&self.uploaded.catalog, surfaces, &self.camera, shading);
        // A canvas that fails is dropped, not reused: its buffers may be invalid.
        shaded.map(Some).inspect_err(|_| self.gpu_canvas = None)
    }
}

impl Uploaded {
    /// What the GPU needs for this picture, if it can shade it.
    fn surfaces(&self, camera: &Camera, shading: &Shading) -> Option<&Surfaces> {
        let Place::Gpu(device, _) = &self.place else { return None };
        let with_normals = shading.style.has_smooth_normals();
        let upload = || in_isolation(|| Surfaces::upload(&device.gpu, &self.catalog, with_normals).ok());
        let cell = device.gpu.can_shade(&self.catalog, camera).then(|| &self.surfaces[usize::from(with_normals)])?;
        cell.get_or_init(upload).as_ref()
    }
}
