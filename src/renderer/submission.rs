//! A batch on its way through a GPU: record, submit, finish.

use std::ops::Range;

use super::receiver::{Arrival, DeviceBuffers, Keys, Receiver, Request, fan_out};
use super::uploaded::OnGpu;
use crate::base::pool::Pooled;
use crate::base::profile::{Probe, Profile};
use crate::error::Result;
use crate::gpu::layout::{Store, keys_per_view};
use crate::gpu::{Batch, Mapping, Workspace, copy_out, copy_words, windows};
use crate::prepare::{PosedScene, PrimitiveKind};
use crate::raster::VisibilityBuffer;
use crate::raster::setup::PixelRect;
use crate::resolve::GpuResolve;
use crate::resolve::count::GpuCoverage;

/// A batch, and the workspace that it is drawn in.
pub(super) struct Submission<'a> {
    batch: Batch<'a>,
    workspace: Pooled<Workspace>,
    /// The call's number for the batch's first view.
    first_view: usize,
}

/// Work that has been submitted, and where its results will be among the fetched bytes.
pub(super) struct Pending {
    mapping: Mapping,
    results: Results,
}

struct Results {
    /// Whether keys were fetched. Even then an empty scene has none.
    has_keys: bool,
    keys: Vec<(PrimitiveKind, Range<usize>)>,
    /// With the place of its images, unless those stay on the device.
    resolve: Option<(GpuResolve, Option<Range<usize>>)>,
    coverage: Option<GpuCoverage>,
}

impl<'a> Submission<'a> {
    pub fn new(on_gpu: &OnGpu, first_view: usize, views: Vec<PosedScene<'a>>, window: PixelRect, probe: Probe) -> Self {
        let batch = Batch::new(&on_gpu.device.gpu, &on_gpu.residence, views, window, probe);
        Self { batch, workspace: on_gpu.device.workspace(), first_view }
    }

    /// Records what has yet to be drawn and then what `request` asks for, and submits that without waiting.
    pub fn submit(&mut self, on_gpu: &OnGpu, request: &Request) -> Result<Pending> {
        let Self { batch, workspace, first_view } = self;
        let (images, stay_on_device) = ((&request.images[..], &request.shading), request.device_buffers.is_some());
        let resolve = GpuResolve::plan(workspace, &on_gpu.attributes, batch, images, stay_on_device);
        let wants_keys = request.wants_keys || resolve.is_none() && !request.images.is_empty();
        let kinds = batch.scene().primitive_kinds().filter(move |_| wants_keys);

        let key_bytes = 8 * keys_per_view(batch.window) * batch.lists.len();
        let image_bytes = resolve.as_ref().filter(|_| !stay_on_device).map_or(0, GpuResolve::bytes);
        let coverage = request.coverage.map(|detail| GpuCoverage::plan(batch, detail));
        let result_bytes = image_bytes + coverage.as_ref().map_or(0, GpuCoverage::bytes);
        let fetched_bytes = batch.status_bytes() + kinds.clone().count() * key_bytes + result_bytes;
        let (mapping, results) = workspace.submit(fetched_bytes, |workspace| {
            batch.record(workspace, &on_gpu.residence, request.given)?;
            request.fragments.iter().for_each(|buffers| buffers.record(workspace, batch));
            let keys = kinds.map(|kind| (kind, workspace.fetch(Store::keys(kind), 0..key_bytes))).collect();
            let coverage = coverage.map(|coverage| coverage.record(workspace, batch)).transpose()?;
            let Some(resolve) = resolve else {
                return Ok(Results { has_keys: wants_keys, keys, resolve: None, coverage });
            };
            resolve.record(workspace, batch, &on_gpu.residence)?;
            if let Some(DeviceBuffers { buffers, first_pixels }) = request.device_buffers {
                for ((image, bytes), buffer) in resolve.images.iter().zip(buffers) {
                    let offset = first_pixels[*first_view] * image.pixel_bytes();
                    copy_out(workspace, Store::Images, bytes.clone(), buffer, offset as u64);
                }
            }
            let images = (!stay_on_device).then(|| workspace.fetch(Store::Images, 0..image_bytes));
            Ok(Results { has_keys: wants_keys, keys, resolve: Some((resolve, images)), coverage })
        })?;
        Ok(Pending { mapping, results })
    }

    /// Waits, submits again for as long as something has overflowed, and then lets `read` see the results.
    fn finish<T>(
        &mut self,
        on_gpu: &OnGpu,
        request: &Request,
        mut pending: Pending,
        read: impl Fn(&Batch<'a>, &Results, &[u8]) -> T,
    ) -> Result<T> {
        loop {
            let (batch, Pending { mapping, results }) = (&mut self.batch, pending);
            let read_if_done =
                |bytes: &[u8]| batch.settle(&on_gpu.device.gpu, bytes).then(|| read(batch, &results, bytes));
            match self.workspace.finish(mapping, read_if_done)? {
                Some(result) => return Ok(result),
                None => pending = self.submit(on_gpu, request)?,
            }
        }
    }

    /// Finishes the batch, and hands its views to `receiver`. The outer error is the GPU's.
    pub fn deliver<R: Receiver<'a>>(
        &mut self,
        on_gpu: &OnGpu,
        pending: Pending,
        receiver: &R,
    ) -> Result<Result<(), R::Error>> {
        let (first_view, views) = (self.first_view, self.views());
        if let Some((resolve, Some(_))) = &pending.results.resolve {
            let expect = |view: usize| {
                receiver.expect(view, resolve.rect(view - first_view));
                Result::<()>::Ok(())
            };
            fan_out(views.clone(), expect)?;
        }
        let received = self.finish(on_gpu, receiver.request(), pending, |batch, results, bytes| {
            fan_out(views.clone(), |view| receiver.receive(view, results.arrival(batch, view - first_view, bytes)))
        })?;
        // Only now is it known that the batch need not be drawn again.
        if let Some(histogram) = receiver.request().histogram {
            let (mapping, ()) = self.workspace.submit(0, |workspace| histogram.record(workspace, &self.batch))?;
            self.workspace.finish(mapping, |_| ())?;
        }
        Ok(received)
    }

    /// Draws the batch and waits for it. The keys of its first view come back if they are wanted.
    pub fn draw(&mut self, on_gpu: &OnGpu, request: &Request, profile: &mut Profile) -> Result<VisibilityBuffer> {
        let pending = self.submit(on_gpu, request)?;
        let keys = self.finish(on_gpu, request, pending, |batch, results, bytes| results.keys(batch, 0, bytes))?;
        self.batch.collect_profile(&mut self.workspace, profile)?;
        Ok(keys)
    }

    /// The call's numbers for the batch's views.
    pub fn views(&self) -> Range<usize> {
        self.first_view..self.first_view + self.batch.lists.len()
    }
}

impl Results {
    fn keys(&self, batch: &Batch, view: usize, bytes: &[u8]) -> VisibilityBuffer {
        let mut keys = VisibilityBuffer::default();
        for (kind, place) in &self.keys {
            let start = place.start + 8 * view * keys_per_view(batch.window);
            *keys.plane_mut(*kind) = Some(copy_words(&bytes[start..][..8 * batch.window.area()]));
        }
        keys
    }

    fn arrival<'r, 'a>(&'r self, batch: &'r Batch<'a>, view: usize, bytes: &'r [u8]) -> Arrival<'r, 'a> {
        let keys = match &self.coverage {
            Some(coverage) => Keys::Measured(coverage.view(view, bytes)),
            None if !self.has_keys => Keys::OnDevice,
            None => Keys::Copied(self.keys(batch, view, bytes)),
        };
        Arrival {
            list: &batch.lists[view],
            keys,
            resolved: self
                .resolve
                .as_ref()
                .and_then(|(resolve, place)| Some(resolve.view(view, &bytes[place.clone()?]))),
        }
    }
}

/// The window of a frame of this size, if one is enough on this GPU.
pub(super) fn single_window(on_gpu: &OnGpu, size: [u32; 2]) -> Option<PixelRect> {
    let frame = PixelRect::of_size(size);
    (windows(frame, on_gpu.device.gpu.buffer_limit).len() == 1).then_some(frame)
}

/// Draws a frame that is too big for one window, and puts its keys together on the host. Of what `request` asks for,
/// only fragments can be made window by window, and then the host needs no keys.
pub(super) fn draw_in_windows(
    on_gpu: &OnGpu,
    (posed, request): (&PosedScene, &Request),
    probe: Probe,
    profile: &mut Profile,
) -> Result<VisibilityBuffer> {
    let (frame, mut whole) = (PixelRect::of_size(posed.camera.size()), VisibilityBuffer::default());
    let Request { fragments, given, .. } = *request;
    let request = Request { wants_keys: fragments.is_none(), fragments, given, ..Request::default() };
    for window in windows(frame, on_gpu.device.gpu.buffer_limit) {
        let keys = Submission::new(on_gpu, 0, vec![posed.clone()], window, probe).draw(on_gpu, &request, profile)?;
        whole.paste(frame, window, keys);
    }
    Ok(whole)
}
