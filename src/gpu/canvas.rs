//! Whole frames on the GPU: their windows and layers, and reading their keys back.

use std::sync::Arc;

use rayon::prelude::*;

use super::device::Gpu;
use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Job, Status, Tally};
use super::pages::Resident;
use super::shot::Shot;
use super::timer::Timer;
use super::window::windows;
use super::workspace::{Store, Workspace};
use crate::base::profile::{Probe, Profile};
use crate::error::Result;
use crate::prepare::catalog::Catalog;
use crate::prepare::cluster::Clustered;
use crate::raster::binning::{Bands, TileList, Work, visible_work};
use crate::raster::setup::{Cutout, PixelRect, Splat, Triangle, View, Viewport};
use crate::resolve::Keys;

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
        (profile.fullest_tile, profile.live_groups) = (tally.fullest.into(), tally.most_live.into());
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
                    *kind.layer_of(&mut keys) = Some(self.workspace.read(Store::keys(kind), 8 * *pixels, copy_keys)?);
                }
                Ok(keys)
            }
        }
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

pub(super) fn copy_keys(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.par_iter().with_min_len(1 << 16).map(|&key| u64::from_le_bytes(key)).collect()
}
