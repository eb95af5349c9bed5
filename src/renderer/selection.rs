//! Selecting among the points of an upload.

use std::marker::PhantomData;

use rayon::prelude::*;

use super::Renderer;
use super::self_check::Check;
use super::uploaded::{OnGpu, Uploaded};
use crate::base::pool::Pooled;
use crate::error::Result;
use crate::gpu::kernels::Variant;
use crate::gpu::{self, Workspace};
use crate::scene::Rect;

/// The points that are inside a rectangle. If a GPU found them, they stay there until they are first asked for. It
/// borrows nothing, whatever its lifetime says.
pub struct Selection<'a> {
    renderer: Renderer,
    uploaded: Uploaded,
    rect: Rect,
    /// Missing until it has been read from the GPU.
    mask: Option<Vec<u64>>,
    /// The workspace that has the mask, and the points inside that the host had to judge.
    on_device: Option<(Pooled<Workspace>, Vec<u64>)>,
    lifetime: PhantomData<&'a ()>,
}

impl Renderer {
    /// Finds the points of a scene that are inside a rectangle. The answer is that of a comparison in f64, on the GPU
    /// too. A point with several instances is selected if any of them is inside.
    ///
    /// ```
    /// use tilerast::{Cloud, Options, Rect, Renderer, Scene};
    ///
    /// let survey = [[612_340.10, 5_412_780.10, 3.0], [612_340.11, 5_412_780.10, 4.0]];
    /// let mut scene = Scene::new();
    /// scene.add(Cloud::from_f64(&survey, [3.0, 4.0])?);
    /// let renderer = Renderer::new(Options::new())?;
    /// let uploaded = renderer.upload_for(&scene, 1)?;
    /// let rect = Rect::world([612_340.11, 5_412_000.0, 612_341.0, 5_413_000.0]);
    /// assert_eq!(renderer.select(&uploaded, &rect)?.indices()?, [1]);
    /// assert_eq!(renderer.select(&uploaded, &rect.exclude_edges())?.count()?, 0);
    /// # Ok::<(), tilerast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn select(&self, uploaded: &Uploaded, rect: &Rect) -> Result<Selection<'static>> {
        self.install(|| {
            let select = |on_gpu: &OnGpu| {
                let (Some(resident), mut workspace) = (on_gpu.resident(), on_gpu.device.workspace()) else {
                    return Ok(None);
                };
                self.check(&on_gpu.device, [Check::Select], Variant::default())?;
                Ok(gpu::select(&mut workspace, uploaded.scene(), resident, rect)?.map(|judged| (workspace, judged)))
            };
            let on_device = self.try_gpu(uploaded, select)?.flatten();
            let mask = on_device.is_none().then(|| rect.mask(&uploaded.scene().source));
            let (renderer, uploaded) = (self.clone(), uploaded.clone());
            Ok(Selection { renderer, uploaded, rect: *rect, mask, on_device, lifetime: PhantomData })
        })
    }
}

impl Selection<'_> {
    /// A bit for each id of the scene: that of id `i` is `mask[i / 64] >> (i % 64) & 1`.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn mask(&mut self) -> Result<&[u64]> {
        let Self { renderer, uploaded, rect, mask, on_device, .. } = self;
        if let Some((mut workspace, judged)) = on_device.take() {
            let read = |_: &OnGpu| {
                let mut mask = gpu::read_selection(&mut workspace, uploaded.scene())?;
                judged.iter().for_each(|id| mask[(id / 64) as usize] |= 1 << (id % 64));
                Ok(mask)
            };
            *mask = renderer.install(|| renderer.try_gpu(uploaded, read))?;
        }
        Ok(mask.get_or_insert_with(|| renderer.install(|| rect.mask(&uploaded.scene().source))))
    }

    /// How many points are inside.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn count(&mut self) -> Result<u64> {
        Ok(self.mask()?.iter().map(|bits| u64::from(bits.count_ones())).sum())
    }

    /// Their ids, ascending.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn indices(&mut self) -> Result<Vec<u64>> {
        let ids = |(word, &bits): (usize, &u64)| {
            let rests = std::iter::successors(Some(bits), |&rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| 64 * word as u64 + u64::from(rest.trailing_zeros()))
        };
        let (renderer, mask) = (self.renderer.clone(), self.mask()?);
        Ok(renderer.install(|| mask.par_iter().enumerate().flat_map_iter(ids).collect()))
    }
}

impl std::fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Selection").finish_non_exhaustive()
    }
}
