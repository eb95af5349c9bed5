//! Taking the views of a call to a back end, batch after batch.

use std::sync::Arc;

use super::Renderer;
use super::receiver::{Arrival, Keys, Receiver, Request, fan_out};
use super::self_check::Check;
use super::submission::{Pending, Submission, draw_in_windows, single_window};
use super::uploaded::{OnGpu, Uploaded};
use crate::base::memory::require_for_frame;
use crate::base::pool::Pooled;
use crate::base::profile::Profile;
use crate::base::sync::Vigil;
use crate::cpu::Canvas;
use crate::error::Result;
use crate::gpu::kernels::Variant;
use crate::gpu::views_in_batch;
use crate::prepare::PosedScene;
use crate::raster::lens::Optics;
use crate::raster::{DrawList, VisibilityBuffer};
use crate::scene::View;

/// The CPU draws views side by side until there are this many, or they have this many pixels.
const CPU_BATCH_VIEWS: usize = 32;
const CPU_BATCH_PIXELS: usize = 4 << 20;

/// Views that a GPU is working on.
enum Started<'a> {
    Batch(Box<Submission<'a>>, Pending),
    /// A frame of several windows is drawn as it is started. This is its number, its list and its keys.
    Assembled(usize, Arc<DrawList<'a>>, VisibilityBuffer),
}

impl Renderer {
    /// Draws `views`, and hands each to `receiver`. If a GPU fails, the CPU goes on with the views that are left.
    pub(super) fn drive<'a, R: Receiver<'a>>(
        &self,
        uploaded: &Uploaded,
        views: &[View<'a>],
        receiver: &R,
    ) -> Result<(), R::Error> {
        views.iter().try_for_each(|view| view.check(&uploaded.scene().source.objects))?;
        if let Some(biggest) = views.iter().map(|view| view.camera).max_by_key(|camera| camera.pixel_count()) {
            // A receiver that keeps the keys gets a copy of them.
            let planes = uploaded.scene().primitive_kinds().count() * (1 + usize::from(receiver.request().wants_keys));
            let has_atlas = biggest.lens.is_some() && !uploaded.scene().meshes.is_empty();
            let atlas_bytes = if has_atlas { Optics::PIXEL_BYTES } else { 0 };
            require_for_frame(biggest.size(), planes * size_of::<u64>() + atlas_bytes)?;
        }
        self.install(|| {
            let mut delivered = 0;
            let on_gpu = |on_gpu: &OnGpu| self.drive_gpu(uploaded, on_gpu, views, receiver, &mut delivered);
            match self.try_gpu(uploaded, on_gpu)? {
                Some(result) => result,
                None => self.drive_cpu(uploaded, views, delivered, receiver),
            }
        })
    }

    /// While the host takes the results of one batch, the GPU draws the next. The outer error is the GPU's, and
    /// `delivered` then tells how far it came.
    pub(super) fn drive_gpu<'a, R: Receiver<'a>>(
        &self,
        uploaded: &Uploaded,
        on_gpu: &OnGpu,
        views: &[View<'a>],
        receiver: &R,
        delivered: &mut usize,
    ) -> Result<Result<(), R::Error>> {
        // A single view that stays on the device leaves the other threads nothing to do.
        let stays_on_device = receiver.request().device_buffers.is_some() || receiver.request().fragments.is_some();
        let has_host_work = views.len() > 1 || !stays_on_device;
        let _vigil = has_host_work.then(|| Vigil::begin(on_gpu.device.gpu.spin));
        let start = |first: usize| self.start(uploaded, on_gpu, views, first, receiver.request());
        let deliver = |started: Started<'a>| match started {
            Started::Batch(mut submission, pending) => submission.deliver(on_gpu, pending, receiver),
            Started::Assembled(view, list, keys) => {
                Ok(receiver.receive(view, Arrival { list: &list, keys: Keys::Copied(keys), resolved: None }))
            }
        };
        let mut next = (!views.is_empty()).then(|| start(0));
        while let Some(started) = next.take().transpose()? {
            let end = started.end();
            let received = match end < views.len() {
                true => rayon::join(|| next = Some(start(end)), || deliver(started)).1?,
                false => deliver(started)?,
            };
            if received.is_err() {
                return Ok(received);
            }
            *delivered = end;
        }
        Ok(Ok(()))
    }

    /// Starts as many views from `first` on as one batch takes.
    fn start<'a>(
        &self,
        uploaded: &Uploaded,
        on_gpu: &OnGpu,
        views: &[View<'a>],
        first: usize,
        request: &Request,
    ) -> Result<Started<'a>> {
        let (scene, rest) = (uploaded.scene(), &views[first..]);
        let Some(window) = single_window(on_gpu, rest[0].camera.size()) else {
            let posed = PosedScene::in_views(scene, &rest[..1]).swap_remove(0);
            self.check_views(on_gpu, std::slice::from_ref(&posed), &Request::default())?;
            let keys = draw_in_windows(on_gpu, (&posed, request), self.probe, &mut Profile::default())?;
            return Ok(Started::Assembled(first, DrawList::new(posed, &on_gpu.device.gpu.lenses).into(), keys));
        };
        let image_bytes = request.images.iter().map(|image| image.pixel_bytes()).sum();
        let count = views_in_batch(&on_gpu.device.gpu, scene, &on_gpu.residence, rest, image_bytes);
        let posed = PosedScene::in_views(scene, &rest[..count]);
        self.check_views(on_gpu, &posed, request)?;
        let mut submission = Box::new(Submission::new(on_gpu, first, posed, window, self.probe));
        let pending = submission.submit(on_gpu, request)?;
        Ok(Started::Batch(submission, pending))
    }

    pub(super) fn check_views(&self, on_gpu: &OnGpu, views: &[PosedScene], request: &Request) -> Result<()> {
        self.check(&on_gpu.device, Check::of_views(views, request), Variant::of(views))
    }

    fn drive_cpu<'a, R: Receiver<'a>>(
        &self,
        uploaded: &Uploaded,
        views: &[View<'a>],
        first: usize,
        receiver: &R,
    ) -> Result<(), R::Error> {
        let biggest = views.iter().map(|view| view.camera.pixel_count()).max().unwrap_or(1);
        let length = (CPU_BATCH_PIXELS / biggest).clamp(1, CPU_BATCH_VIEWS);
        views[first..].chunks(length).zip((first..).step_by(length)).try_for_each(|(batch, first)| {
            let posed = PosedScene::in_views(uploaded.scene(), batch);
            fan_out(first..first + batch.len(), |view| {
                let list = Arc::new(DrawList::new(posed[view - first].clone(), &self.shared.lenses));
                let canvas = self.draw_on_cpu(uploaded, &list, &mut Profile::default());
                receiver.receive(view, Arrival { list: &list, keys: Keys::InTiles(&canvas), resolved: None })
            })
        })
    }

    pub(super) fn draw_on_cpu(&self, uploaded: &Uploaded, list: &DrawList, profile: &mut Profile) -> Pooled<Canvas> {
        let mut canvas = self.shared.canvases.take_or(Canvas::default);
        canvas.draw(list, uploaded.move_to_cpu(), profile);
        canvas
    }
}

impl Started<'_> {
    /// The number of the view after its last.
    fn end(&self) -> usize {
        match self {
            Self::Batch(submission, _) => submission.views().end,
            Self::Assembled(view, ..) => view + 1,
        }
    }
}
