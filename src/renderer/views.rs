//! Many views of one upload.

use rayon::prelude::*;

use super::device::Device;
use super::{Place, Renderer, Uploaded};
use crate::camera::Camera;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::gpu::tuning::{BATCH_BYTES, BATCH_VIEWS};
use crate::gpu::{self, Batch, Resident, Supply};

impl Renderer {
    /// Draws a scene from many cameras, and hands `each` every frame with the index of its camera.
    ///
    /// This is much faster than a loop over [`render`](Self::render) when frames are small. Views share their trips
    /// to the GPU, and `each` runs on all threads, in no fixed order, while the next views are drawn.
    ///
    /// # Errors
    /// The first that drawing or `each` gives. No further batch of views is begun after it.
    pub fn render_views<E: From<Error> + Send>(
        &self,
        uploaded: &Uploaded,
        cameras: &[Camera],
        each: impl Fn(usize, Frame) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let biggest = cameras.iter().map(Camera::pixel_count).max().unwrap_or(1);
        let length = (BATCH_BYTES / (8 * biggest)).clamp(1, BATCH_VIEWS);
        let mut batches = cameras.chunks(length).enumerate().map(|(batch, cameras)| (batch * length, cameras));
        self.install(|| {
            let Place::Gpu(device, Supply::Resident(resident)) = &uploaded.place else {
                return batches.try_for_each(|(first, cameras)| {
                    cameras
                        .par_iter()
                        .enumerate()
                        .try_for_each(|(i, camera)| each(first + i, self.render(uploaded, camera)?))
                });
            };
            let mut start = || {
                batches
                    .next()
                    .map(|(first, cameras)| Flight::start(device, uploaded, resident, first, cameras))
                    .transpose()
            };
            let mut drawing = start()?;
            while let Some(flight) = drawing {
                let (next, landed) = rayon::join(&mut start, || flight.land(self, device, uploaded, &each));
                landed?;
                drawing = next?;
            }
            Ok(())
        })
    }
}

/// A batch of views that the GPU is working on.
struct Flight<'a> {
    first: usize,
    cameras: &'a [Camera],
    canvas: gpu::Canvas,
    batch: Option<Batch>,
}

impl<'a> Flight<'a> {
    fn start(
        device: &Device,
        uploaded: &Uploaded,
        resident: &Resident,
        first: usize,
        cameras: &'a [Camera],
    ) -> Result<Self> {
        let views: Vec<_> = cameras.iter().map(|camera| uploaded.catalog.view(camera)).collect();
        let mut canvas = device.canvas();
        Ok(Self { first, cameras, batch: canvas.start_batch(&uploaded.catalog, resident, &views)?, canvas })
    }

    fn land<E: From<Error> + Send>(
        mut self,
        renderer: &Renderer,
        device: &Device,
        uploaded: &Uploaded,
        each: &(impl Fn(usize, Frame) -> Result<(), E> + Sync),
    ) -> Result<(), E> {
        let mut drawn = self.batch.map_or(Ok(Vec::new()), |batch| self.canvas.finish_batch(batch))?;
        drawn.resize_with(self.cameras.len(), || None);
        device.canvases.give_back(self.canvas);
        // A view that the batch could not hold is drawn by itself, which also grows the buffers for later ones.
        let frames = drawn.into_iter().zip(self.cameras).map(|(keys, camera)| match keys {
            Some(keys) => Ok(uploaded.frame(camera, keys)),
            None => renderer.render(uploaded, camera),
        });
        let frames = frames.collect::<Result<Vec<Frame>>>()?;
        frames.into_par_iter().enumerate().try_for_each(|(i, frame)| each(self.first + i, frame))
    }
}
