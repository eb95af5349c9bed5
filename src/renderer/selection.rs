//! Selecting among the points of an upload.

use rayon::prelude::*;

use super::device::Device;
use super::{Renderer, Uploaded};
use crate::error::Result;
use crate::gpu::{self, Resident, Supply};
use crate::scene::ValueType;
use crate::{gpu::fence::Fence, scene::Rect};

/// The points that are inside a rectangle. If a GPU found them, they stay there until they are first asked for.
pub struct Selection<'a> {
    renderer: &'a Renderer,
    uploaded: &'a Uploaded,
    rect: Rect,
    mask: Vec<u64>,
    on_device: Option<OnDevice<'a>>,
}

struct OnDevice<'a> {
    device: &'a Device,
    canvas: gpu::Canvas,
    words: usize,
    /// The points inside that the host had to judge.
    close_ids: Vec<u64>,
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
    pub fn select<'a>(&'a self, uploaded: &'a Uploaded, rect: &Rect) -> Result<Selection<'a>> {
        self.install(|| {
            let on_device = match uploaded.gpu() {
                Some((device, Supply::Resident(resident))) => {
                    self.or_fall_back(uploaded, OnDevice::select(device, resident, uploaded, rect))?.flatten()
                }
                _ => None,
            };
            let mask = if on_device.is_some() { Vec::new() } else { rect.mask(&uploaded.catalog.scene) };
            Ok(Selection { renderer: self, uploaded, rect: *rect, mask, on_device })
        })
    }
}

impl<'a> OnDevice<'a> {
    fn select(device: &'a Device, resident: &Resident, uploaded: &Uploaded, rect: &Rect) -> Result<Option<Self>> {
        let catalog = &uploaded.catalog;
        let objects: Vec<_> = catalog.clouds.objects.iter().map(|&number| &catalog.scene.objects[number]).collect();
        let fences = objects.iter().map(|object| Fence::new(rect, object, catalog.value_type == ValueType::F32));
        let Some(fences) = fences.collect::<Option<Vec<_>>>().filter(|fences| !fences.is_empty()) else {
            return Ok(None);
        };

        let (mut canvas, words) = (device.canvas(), catalog.scene.id_count().div_ceil(64) as usize);
        let Some(too_close) = canvas.select(resident, &fences, words)? else {
            device.canvases.give_back(canvas);
            return Ok(None);
        };
        let too_close = too_close.into_iter().map(|[drawable, point]| (objects[drawable as usize], point));
        let inside = too_close.filter(|&(object, point)| rect.holds_point(object, point as usize));
        let close_ids = inside.map(|(object, point)| object.first_id + u64::from(point)).collect();
        Ok(Some(Self { device, canvas, words, close_ids }))
    }

    fn read(mut self) -> Result<Vec<u64>> {
        let mut mask = self.canvas.mask(self.words)?;
        self.close_ids.iter().for_each(|id| mask[(id / 64) as usize] |= 1 << (id % 64));
        self.device.canvases.give_back(self.canvas);
        Ok(mask)
    }
}

impl Selection<'_> {
    /// A bit for each id of the scene: that of id `i` is `mask[i / 64] >> (i % 64) & 1`.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn mask(&mut self) -> Result<&[u64]> {
        if let Some(pending) = self.on_device.take() {
            let Self { renderer, uploaded, rect, .. } = *self;
            let read = renderer.install(|| renderer.or_fall_back(uploaded, pending.read()));
            // After a failure too, so that a second call does not find an empty mask.
            let from_host = || renderer.install(|| rect.mask(&uploaded.catalog.scene));
            self.mask = read.inspect_err(|_| self.mask = from_host())?.unwrap_or_else(from_host);
        }
        Ok(&self.mask)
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
        let (renderer, mask) = (self.renderer, self.mask()?);
        Ok(renderer.install(|| mask.par_iter().enumerate().flat_map_iter(ids).collect()))
    }
}

impl Drop for Selection<'_> {
    fn drop(&mut self) {
        if let Some(OnDevice { device, canvas, .. }) = self.on_device.take() {
            device.canvases.give_back(canvas);
        }
    }
}

impl std::fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Selection").finish_non_exhaustive()
    }
}
