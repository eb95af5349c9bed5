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
        let batch = canvas.start_batch(&uploaded.catalog, resident, &views)?;
        Ok(Self { first, cameras, batch, canvas })
    }

    fn land<E: From<Error> + Send>(
        mut self,
        renderer: &Renderer,
        device: &Device,
        uploaded: &Uploaded,
        each: &(impl Fn(usize, Frame) -> Result<(), E> + Sync),
    ) -> Result<(), E> {
        let hand_over = |view: usize, keys| each(self.first + view, uploaded.frame(&self.cameras[view], keys));
        let left_over = match self.batch {
            Some(batch) => self.canvas.finish_batch(batch, hand_over)?,
            None => (0..self.cameras.len()).collect(),
        };
        device.canvases.give_back(self.canvas);
        // Drawing a view by itself also grows the buffers for later batches.
        let frames = left_over.into_iter().map(|view| Ok((view, renderer.render(uploaded, &self.cameras[view])?)));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        frames.into_par_iter().try_for_each(|(view, frame)| each(self.first + view, frame))
    }
}
