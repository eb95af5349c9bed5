//! Whole frames on the GPU: their windows and layers, and reading their keys back.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::device::{Gpu, Mapping};
use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Job, Status, Tally};
use super::pages::Resident;
use super::resident::Pass;
use super::timer::Timer;
use super::tuning::{DIRECT_SIDE, OCCLUSION_TRIANGLES, SLAB_ENDS, knob};
use super::window::windows;
use super::workspace::{Store, Workspace};
use crate::binning::{Bands, TileList, Work, visible_work};
use crate::catalog::Catalog;
use crate::cluster::Clustered;
use crate::error::{Error, Result};
use crate::frame::Keys;
use crate::profile::{Probe, Profile};
use crate::setup::{Cutout, Footprint, PixelRect, Splat, Transform, Triangle, View, Viewport};

/// Where the clusters are that the GPU draws.
pub(crate) enum Supply {
    Resident(Resident),
    /// On the host, from where each frame sends what it needs.
    Host(Clustered),
}

/// A frame in the making on the GPU, and the memory for it. Both are kept from frame to frame.
pub(crate) struct Canvas {
    pub(super) workspace: Workspace,
    triangles: Bands<Triangle>,
    pub(super) cutouts: Bands<Cutout>,
    splats: Bands<Splat>,
    result: Outcome,
}

enum Outcome {
    /// The layers that are still in the workspace, and their number of pixels.
    OnDevice(Vec<Kind>, usize),
    /// A frame of several windows, which had to be read as it was drawn.
    Assembled(Keys),
}

/// Views that are being drawn in one submit.
pub(crate) struct Batch {
    mapping: Mapping,
    /// For each layer of each view: its job, and where its status and its keys will be.
    layers: Vec<Vec<(Kind, Job, Range<usize>, Range<usize>)>>,
}

/// One view of a scene, with what all its windows share.
pub(super) struct Shot<'a> {
    catalog: &'a Catalog,
    view: &'a View,
    pub layers: Vec<(Kind, Vec<Transform>)>,
}

impl<'a> Shot<'a> {
    pub fn new(catalog: &'a Catalog, view: &'a View) -> Self {
        let layers = [(Kind::Triangles, &catalog.meshes.drawables), (Kind::Points, &catalog.clouds.drawables)];
        let layers = layers.into_iter().filter(|(_, drawables)| !drawables.is_empty());
        Self { catalog, view, layers: layers.map(|(kind, drawables)| (kind, view.transforms(drawables))).collect() }
    }

    fn pass(&self, gpu: &Gpu, resident: &'a Resident, layer: usize, window: PixelRect) -> Pass<'_> {
        let (kind, transforms) = &self.layers[layer];
        let viewport = self.view.viewport.through(window);
        let (catalog, direct) = (self.catalog, gpu.draws_directly(*kind, &viewport));
        let pass = Pass {
            kind: *kind,
            viewport,
            transforms,
            tiers: &resident.clouds,
            primitives: catalog.clouds.primitives,
            has_surface: !catalog.meshes.is_empty(),
            may_need_bins: !direct,
            may_need_clipping: false,
            slab_ends: None,
        };
        if *kind == Kind::Points {
            return pass;
        }
        let footprint = catalog.footprint(self.view);
        let may_need_clipping = footprint.is_none_or(|footprint| footprint.may_need_clipping);
        let culls_hidden = direct
            && catalog.meshes.primitives >= knob("OCCLUSION_TRIANGLES", OCCLUSION_TRIANGLES).min(gpu.buffer_limit / 16);
        let slab_ends = footprint.filter(|_| culls_hidden).map(|Footprint { least_depth, most_depth, .. }| {
            let mut ends =
                SLAB_ENDS.map(|share| least_depth + share * knob("SLAB_SCALE", 1.0) * (most_depth - least_depth));
            ends[knob("SLABS", 4) - 1..].fill(f32::MAX);
            ends
        });
        let are_all_small = |footprint| catalog.widest_triangle(&viewport, transforms, &footprint) < DIRECT_SIDE as f32;
        let may_need_bins = !direct || may_need_clipping || !footprint.is_some_and(are_all_small);
        Pass {
            tiers: &resident.meshes,
            primitives: catalog.meshes.primitives,
            may_need_bins,
            may_need_clipping,
            slab_ends,
            ..pass
        }
    }
}

impl Canvas {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        let result = Outcome::OnDevice(Vec::new(), 0);
        Self {
            workspace: Workspace::new(gpu),
            triangles: Bands::default(),
            cutouts: Bands::default(),
            splats: Bands::default(),
            result,
        }
    }

    /// Draws a frame and waits for it.
    pub fn draw(
        &mut self,
        catalog: &Catalog,
        supply: &Supply,
        view: &View,
        probe: Probe,
        profile: &mut Profile,
    ) -> Result<()> {
        let gpu = self.workspace.gpu.clone();
        gpu.guarded(|| {
            match probe {
                Probe::Nothing => {}
                Probe::Time => self.workspace.timer = Timer::new(&gpu),
                Probe::Count => self.workspace.clear(Store::Tally),
            }
            let shot = Shot::new(catalog, view);
            self.for_each_window(view, |canvas, window| {
                canvas.draw_window(&shot, supply, window, probe == Probe::Count, profile)
            })?;
            if probe == Probe::Nothing { Ok(()) } else { self.collect_profile(profile) }
        })
    }

    /// Draws a frame of points that belong to no scene, and waits for it. `work` gives those in a window.
    pub fn draw_loose_points<'a>(&mut self, view: &View, work: impl Fn(&Viewport) -> Vec<Work<'a>>) -> Result<()> {
        self.workspace.gpu.clone().guarded(|| {
            self.for_each_window(view, |canvas, window| {
                canvas.result = Outcome::OnDevice(vec![Kind::Points], window.area());
                canvas.workspace.reserve_window(Kind::Points, window);
                canvas.workspace.clear(Store::PointKeys);
                let job = Job { viewport: view.viewport.through(window), ..Job::default() };
                canvas.draw_host_points(&job, &work(&job.viewport), &mut Profile::default())
            })
        })
    }

    fn for_each_window(&mut self, view: &View, mut draw: impl FnMut(&mut Self, PixelRect) -> Result<()>) -> Result<()> {
        let frame = view.viewport.window;
        let windows = windows(frame, self.workspace.gpu.buffer_limit);
        if let [whole] = windows[..] {
            return draw(self, whole);
        }
        let mut assembled = Keys::default();
        for window in windows {
            draw(self, window)?;
            assembled.paste(frame, window, &self.read_keys()?);
        }
        self.result = Outcome::Assembled(assembled);
        Ok(())
    }

    fn draw_host_points(&mut self, job: &Job, work: &[Work], profile: &mut Profile) -> Result<()> {
        match self.workspace.gpu.draws_directly(Kind::Points, &job.viewport) {
            true => self.workspace.draw_streamed(job, work, profile),
            false => self.workspace.draw_host_binned(
                KernelId(Stage::Tile, Kind::Points),
                job,
                work,
                &mut self.splats,
                profile,
            ),
        }
    }

    fn draw_window(
        &mut self,
        shot: &Shot,
        supply: &Supply,
        window: PixelRect,
        counts: bool,
        profile: &mut Profile,
    ) -> Result<()> {
        self.result = Outcome::OnDevice(shot.layers.iter().map(|(kind, _)| *kind).collect(), window.area());
        for (layer, (kind, transforms)) in shot.layers.iter().enumerate() {
            let workspace = &mut self.workspace;
            workspace.reserve_window(*kind, window);
            let viewport = shot.view.viewport.through(window);
            let job = Job { viewport, has_surface: (layer > 0).into(), counts: counts.into(), ..Job::default() };
            let clustered = match supply {
                Supply::Host(clustered) => clustered,
                Supply::Resident(resident) => {
                    let pass = shot.pass(&workspace.gpu, resident, layer, window);
                    for status in workspace.draw_resident(&pass, true, counts)? {
                        profile.direct += u64::from(status.direct);
                        profile.binned += status.queued();
                    }
                    if *kind == Kind::Triangles {
                        self.draw_cutouts(&job, transforms, &resident.cutouts, profile)?;
                    }
                    continue;
                }
            };
            workspace.clear(Store::keys(*kind));
            if *kind == Kind::Triangles {
                let work = visible_work::<Triangle>(&viewport, transforms, &clustered.meshes);
                workspace.draw_host_binned(KernelId(Stage::Tile, *kind), &job, &work, &mut self.triangles, profile)?;
                self.draw_cutouts(&job, transforms, &clustered.cutouts, profile)?;
            } else {
                let work = visible_work::<Splat>(&viewport, transforms, clustered.tiers.par_iter().flatten());
                self.draw_host_points(&job, &work, profile)?;
            }
            self.workspace.read(Store::Bins, size_of::<Status>(), |_| ())?;
        }
        Ok(())
    }

    fn collect_profile(&mut self, profile: &mut Profile) -> Result<()> {
        let workspace = &mut self.workspace;
        let tally: Tally = workspace.read(Store::Tally, size_of::<Tally>(), bytemuck::pod_read_unaligned)?;
        (profile.tile_entries, profile.batches) = (tally.entries.into(), tally.batches.into());
        profile.direct += u64::from(tally.direct);
        profile.fullest_tile = tally.fullest.into();
        if let Some(mut timer) = workspace.timer.take() {
            for (name, time) in timer.collect(&workspace.gpu, &mut workspace.commands)? {
                profile.add_time(name, time);
            }
        }
        Ok(())
    }

    /// The keys of the frame that was drawn last.
    pub fn keys(&mut self) -> Result<Keys> {
        self.workspace.gpu.clone().guarded(|| self.read_keys())
    }

    fn read_keys(&mut self) -> Result<Keys> {
        match &mut self.result {
            Outcome::Assembled(keys) => Ok(std::mem::take(keys)),
            Outcome::OnDevice(kinds, pixels) => {
                let mut keys = Keys::default();
                for &kind in &*kinds {
                    *layer_of(&mut keys, kind) =
                        Some(self.workspace.read(Store::keys(kind), 8 * *pixels, copy_keys)?);
                }
                Ok(keys)
            }
        }
    }

    /// Starts to draw `views` and to read them back, all in one submit, if each is a single round of a single window.
    pub fn start_batch(&mut self, catalog: &Catalog, resident: &Resident, views: &[View]) -> Result<Option<Batch>> {
        let (gpu, workspace) = (&self.workspace.gpu.clone(), &mut self.workspace);
        let shots: Vec<Shot> = views.iter().map(|view| Shot::new(catalog, view)).collect();
        let passes = |shot| Shot::passes(shot, gpu, resident);
        let passes: Vec<Vec<Pass>> = shots.iter().map(passes).collect();
        let is_simple =
            |pass: &Pass| pass.fits_one_round() && windows(pass.viewport.window, gpu.buffer_limit).len() == 1;
        if passes[0].is_empty() || !resident.cutouts.parts.is_empty() || !passes.iter().flatten().all(is_simple) {
            return Ok(None);
        }
        gpu.guarded(|| {
            let bytes = passes.iter().flatten().map(|pass| size_of::<Status>() + 8 * pass.viewport.window.area());
            workspace.reserve(Store::Readback, bytes.sum::<usize>() as u64);
            let mut record = |pass: &Pass| {
                workspace.reserve_window(pass.kind, pass.viewport.window);
                let job = workspace.record_round(pass, pass.items(), true, false)?;
                let status = workspace.fetch(Store::Bins, size_of::<Status>());
                Ok((pass.kind, job, status, workspace.fetch(Store::keys(pass.kind), 8 * pass.viewport.window.area())))
            };
            let layers = passes.iter().map(|passes| passes.iter().map(&mut record).collect()).collect::<Result<_>>()?;
            Ok(Some(Batch { mapping: workspace.submit()?, layers }))
        })
    }

    /// Waits for a batch, and hands `each` the keys of its views, in parallel. Returns the views that overflowed, which
    /// must be drawn by themselves.
    pub fn finish_batch<E: From<Error> + Send>(
        &mut self,
        batch: Batch,
        each: impl Fn(usize, Keys) -> Result<(), E> + Sync,
    ) -> Result<Vec<usize>, E> {
        let hand_over = |bytes: &[u8], view: usize| {
            let mut keys = Keys::default();
            for (kind, job, status, plane) in &batch.layers[view] {
                if !bytemuck::pod_read_unaligned::<Status>(&bytes[status.clone()]).is_complete(job) {
                    return Some(Ok(view));
                }
                *layer_of(&mut keys, *kind) = Some(copy_keys(&bytes[plane.clone()]));
            }
            each(view, keys).err().map(Err)
        };
        let views = (0..batch.layers.len()).into_par_iter().with_max_len(1);
        self.workspace.gpu.read(batch.mapping, |bytes| views.filter_map(|view| hand_over(bytes, view)).collect())?
    }
}

impl<'a> Shot<'a> {
    fn passes(&'a self, gpu: &Gpu, resident: &'a Resident) -> Vec<Pass<'a>> {
        (0..self.layers.len()).map(|layer| self.pass(gpu, resident, layer, self.view.viewport.window)).collect()
    }
}

impl Workspace {
    pub(super) fn reserve_window(&mut self, kind: Kind, window: PixelRect) {
        self.reserve(Store::keys(kind), 8 * window.area() as u64);
        self.reserve(
            Store::Bins,
            (size_of::<Status>() + size_of::<TileList>() * window.tiles_in(window).area()) as u64,
        );
    }
}

fn layer_of(keys: &mut Keys, kind: Kind) -> &mut Option<Vec<u64>> {
    if kind == Kind::Points { &mut keys.points } else { &mut keys.surface }
}

pub(super) fn copy_keys(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.par_iter().with_min_len(1 << 16).map(|&key| u64::from_le_bytes(key)).collect()
}
