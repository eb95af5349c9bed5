//! Many views of one upload.

use rayon::prelude::*;

use super::device::Device;
use super::{Renderer, Uploaded};
use crate::error::{Error, Result};
use crate::gpu::tuning::{BATCH_BYTES, BATCH_VIEWS};
use crate::gpu::{self, Batch, Resident, Supply};
use crate::resolve::Frame;
use crate::scene::camera::Camera;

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
            let Some((device, Supply::Resident(resident))) = uploaded.gpu() else {
                return batches.try_for_each(|(first, cameras)| {
                    cameras
                        .par_iter()
                        .enumerate()
                        .try_for_each(|(i, camera)| each(first + i, self.render(uploaded, camera)?))
                });
            };
            let fleet = Fleet { renderer: self, uploaded, device, resident };
            let mut start = || batches.next().map(|(first, cameras)| fleet.start(first, cameras)).transpose();
            let mut drawing = start()?;
            while let Some(flight) = drawing {
                let (next, landed) = rayon::join(&mut start, || fleet.land(flight, &each));
                landed?;
                drawing = next?;
            }
            Ok(())
        })
    }
}

/// What all batches of views share.
struct Fleet<'a> {
    renderer: &'a Renderer,
    uploaded: &'a Uploaded,
    device: &'a Device,
    resident: &'a Resident,
}

/// Views that the GPU is working on, unless they cannot share a submit.
struct Flight<'a> {
    first: usize,
    cameras: &'a [Camera],
    batch: Option<(gpu::Canvas, Batch)>,
}

impl Fleet<'_> {
    fn start<'a>(&self, first: usize, cameras: &'a [Camera]) -> Result<Flight<'a>> {
        let (catalog, mut canvas) = (&self.uploaded.catalog, self.device.canvas());
        let views: Vec<_> = cameras.iter().map(|camera| catalog.view(camera)).collect();
        let batch =
            match self.renderer.or_fall_back(self.uploaded, canvas.start_batch(catalog, self.resident, &views))? {
                Some(Some(batch)) => Some((canvas, batch)),
                Some(None) => {
                    self.device.canvases.give_back(canvas);
                    None
                }
                None => None,
            };
        Ok(Flight { first, cameras, batch })
    }

    fn land<E: From<Error> + Send>(
        &self,
        Flight { first, cameras, batch }: Flight,
        each: &(impl Fn(usize, Frame) -> Result<(), E> + Sync),
    ) -> Result<(), E> {
        let mut results = Vec::new();
        if let Some((mut canvas, batch)) = batch {
            let hand_over = |view: usize, keys| each(first + view, self.uploaded.frame(&cameras[view], keys));
            let finished = canvas.finish_batch(batch, hand_over).inspect(|_| self.device.canvases.give_back(canvas));
            results = self.renderer.or_fall_back(self.uploaded, finished)?.unwrap_or_default();
        }
        results.resize_with(cameras.len(), || None);
        let mut left_over = Vec::new();
        for (view, result) in results.into_iter().enumerate() {
            match result {
                Some(result) => result?,
                // Drawing a view by itself also grows the buffers for later batches.
                None => left_over.push((view, self.renderer.render(self.uploaded, &cameras[view])?)),
            }
        }
        left_over.into_par_iter().try_for_each(|(view, frame)| each(first + view, frame))
    }
}
