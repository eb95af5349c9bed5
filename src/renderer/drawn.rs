//! A frame that has not been brought to the host yet.

use super::device::Device;
use super::{Renderer, Uploaded};
use crate::error::Result;
use crate::resolve::Frame;
use crate::resolve::shade::{Rgba, Shading, Style};
use crate::scene::camera::Camera;
use crate::{cpu, gpu};

/// A finished frame that still lies where it was drawn.
#[must_use]
pub struct Drawn<'a> {
    renderer: &'a Renderer,
    uploaded: &'a Uploaded,
    camera: Camera,
    holder: Holder<'a>,
}

/// The canvas that has the frame. It goes back to its pool afterwards.
#[expect(clippy::large_enum_variant, reason = "a frame must not allocate")]
pub(super) enum Holder<'a> {
    Cpu(cpu::Canvas),
    Gpu(&'a Device, gpu::Canvas),
    /// The GPU failed, and its buffers may be invalid.
    Lost,
}

impl<'a> Drawn<'a> {
    pub(super) fn new(renderer: &'a Renderer, uploaded: &'a Uploaded, camera: &Camera, holder: Holder<'a>) -> Self {
        Self { renderer, uploaded, camera: *camera, holder }
    }

    /// Brings the frame to the host.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn read(mut self) -> Result<Frame> {
        let (renderer, uploaded, camera) = (self.renderer, self.uploaded, self.camera);
        renderer.install(|| {
            let keys = match &self.holder {
                Holder::Cpu(canvas) => Some(canvas.keys()),
                _ => self.on_gpu(gpu::Canvas::keys)?,
            };
            keys.map_or_else(|| renderer.render(uploaded, &camera), |keys| Ok(uploaded.frame(&camera, keys)))
        })
    }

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
    pub(super) fn shade_on_gpu(&mut self, shading: &Shading) -> Result<Option<Vec<Rgba>>> {
        let (uploaded, camera) = (self.uploaded, self.camera);
        let Some(surfaces) = uploaded.surfaces(&camera, shading) else { return Ok(None) };
        self.on_gpu(|canvas| canvas.surface_color(&uploaded.catalog, surfaces, &camera, shading))
    }

    /// The result of `work`, if the frame is on a GPU and that does not fail.
    fn on_gpu<T>(&mut self, work: impl FnOnce(&mut gpu::Canvas) -> Result<T>) -> Result<Option<T>> {
        let Holder::Gpu(_, canvas) = &mut self.holder else { return Ok(None) };
        let result = work(canvas).inspect_err(|_| self.holder = Holder::Lost);
        self.renderer.or_fall_back(self.uploaded, result)
    }
}

impl Drop for Drawn<'_> {
    fn drop(&mut self) {
        match std::mem::replace(&mut self.holder, Holder::Lost) {
            Holder::Cpu(canvas) => self.renderer.canvases.give_back(canvas),
            Holder::Gpu(device, canvas) => device.canvases.give_back(canvas),
            Holder::Lost => {}
        }
    }
}

impl std::fmt::Debug for Drawn<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Drawn").field("camera", &self.camera).finish_non_exhaustive()
    }
}
