//! The native back end: the binning stage's bands, drawn by threads with the widest SIMD that the processor has.

mod cutout;
mod plane;
mod tile;

use std::time::Instant;

use fearless_simd::{Level, dispatch};
use plane::{Band, Plane};
use rayon::prelude::*;

use crate::base::profile::Profile;
use crate::prepare::catalog::Catalog;
use crate::prepare::cluster::{Clustered, Cutouts};
use crate::raster::binning::{Bands, Primitive, Work, next_wave, visible_work};
use crate::raster::setup::{Cutout, Splat, Transform, Triangle, View, Viewport};
use crate::resolve::Keys;

/// The most primitives in a wave, for each thread. Smaller waves cull by fresher floors and stay in the cache; bigger
/// ones sweep the frame, and make threads wait for each other, less often.
const WAVE_TRIANGLES: usize = 1 << 15;
const WAVE_POINTS: usize = 1 << 19;
/// A cluster whose triangles may each touch more bands than this counts for more, which bounds a wave's memory.
const FREE_BANDS: usize = 32;
/// Finding a tile's floor takes about as long as drawing this many triangles, or points, there.
const TRIANGLES_PER_FLOOR: usize = 2;
const POINTS_PER_FLOOR: usize = 64;
/// Points are taken from this many parts of a cloud for each thread, in runs of this many clusters.
const PLACES_PER_THREAD: usize = 4;
const RUN_CLUSTERS: usize = 16;
/// This many primitives in each tile touch most of its cache lines.
const PRIMITIVES_TO_WARM: usize = 16;

/// A frame in the making, and the scratch memory for it. Both are kept from frame to frame.
#[derive(Default)]
pub(crate) struct Canvas {
    surface: Plane,
    has_surface: bool,
    points: Plane,
    has_points: bool,
    triangles: Bands<Triangle>,
    cutouts: Bands<Cutout>,
    splats: Bands<Splat>,
}

impl Canvas {
    pub fn clear(&mut self) {
        (self.has_surface, self.has_points) = (false, false);
    }

    pub fn draw(&mut self, catalog: &Catalog, clustered: &Clustered, view: &View, profile: &mut Profile) {
        let viewport = &view.viewport;
        self.clear();
        if !catalog.meshes.is_empty() {
            let started = Instant::now();
            let transforms = view.transforms(&catalog.meshes.drawables);
            let mut work = visible_work::<Triangle>(viewport, &transforms, &clustered.meshes);
            // Front to back, so that the floors rise early.
            work.par_sort_unstable_by_key(|work| !work.best_rank);
            profile.add_time("cull", started.elapsed());
            self.draw_triangles(viewport, &work, profile);
            self.draw_cutouts(viewport, &transforms, &clustered.cutouts, profile);
        }
        let transforms = view.transforms(&catalog.clouds.drawables);
        for tier in &clustered.tiers {
            let started = Instant::now();
            let work = visible_work::<Splat>(viewport, &transforms, tier);
            profile.add_time("cull", started.elapsed());
            self.draw_points(viewport, &work, profile);
        }
    }

    fn draw_triangles(&mut self, viewport: &Viewport, work: &[Work], profile: &mut Profile) {
        self.has_surface = true;
        self.surface.begin(viewport.window);
        let level = Level::new();
        let pass = Pass { viewport, wave_size: WAVE_TRIANGLES, per_floor: TRIANGLES_PER_FLOOR, level };
        pass.run(&mut self.surface, &mut self.triangles, work, profile, |band, triangles| {
            dispatch!(level, simd => for triangle in triangles {
                tile::draw_triangle(simd, viewport, band, triangle);
            });
        });
    }

    fn draw_cutouts(&mut self, viewport: &Viewport, transforms: &[Transform], all: &Cutouts, profile: &mut Profile) {
        let mut work = visible_work::<Cutout>(viewport, transforms, &all.parts);
        work.par_sort_unstable_by_key(|work| !work.best_rank);
        let pass = Pass { viewport, wave_size: WAVE_TRIANGLES, per_floor: TRIANGLES_PER_FLOOR, level: Level::new() };
        pass.run(&mut self.surface, &mut self.cutouts, &work, profile, |band, cutouts| {
            cutouts.iter().for_each(|cutout| cutout::draw_cutout(viewport, band, &all.masks, cutout));
        });
    }

    /// Adds points to the frame.
    pub fn draw_points(&mut self, viewport: &Viewport, work: &[Work], profile: &mut Profile) {
        if !std::mem::replace(&mut self.has_points, true) {
            self.points.begin(viewport.window);
        }
        let surface = self.has_surface.then_some(&self.surface);
        let pass = Pass { viewport, wave_size: WAVE_POINTS, per_floor: POINTS_PER_FLOOR, level: Level::new() };
        pass.run(&mut self.points, &mut self.splats, &interleaved(work), profile, |band, splats| {
            tile::draw_splats(viewport, band, surface.map(|surface| surface.band(band.index)), splats);
        });
    }

    pub fn keys(&self) -> Keys {
        Keys {
            surface: self.has_surface.then(|| self.surface.keys()),
            points: self.has_points.then(|| self.points.keys()),
        }
    }
}

/// `work` dealt out from several places at once. A wave of a scan's consecutive points would fall into a band or two, and
/// leave the other threads idle.
fn interleaved<'a>(work: &[Work<'a>]) -> Vec<Work<'a>> {
    let places = PLACES_PER_THREAD * rayon::current_num_threads();
    let turns = work.len().div_ceil(places * RUN_CLUSTERS);
    let run = |number: usize| work.chunks(RUN_CLUSTERS).nth(number % places * turns + number / places);
    (0..places * turns).into_par_iter().filter_map(run).flatten_iter().copied().collect()
}

/// The loop over waves, which is the same for both kinds of primitive.
struct Pass<'a> {
    viewport: &'a Viewport,
    wave_size: usize,
    per_floor: usize,
    level: Level,
}

impl Pass<'_> {
    fn run<P: Primitive>(
        &self,
        plane: &mut Plane,
        bands: &mut Bands<P>,
        mut work: &[Work],
        profile: &mut Profile,
        draw: impl Fn(&mut Band, &[P]) + Sync,
    ) {
        let cost = |work: &Work| work.cluster.count as usize * P::most_bands(self.viewport, work).div_ceil(FREE_BANDS);
        let wave_size = self.wave_size * rayon::current_num_threads().max(4);
        while !work.is_empty() {
            let started = Instant::now();
            bands.fill(self.viewport, next_wave(&mut work, wave_size, cost), Some(plane.floors()));
            profile.add_time("setup", started.elapsed());
            profile.binned += bands.count();

            let started = Instant::now();
            plane.for_each_band(|mut band| {
                let pieces = bands.band(band.index);
                let count: usize = pieces.clone().map(<[P]>::len).sum();
                if count >= PRIMITIVES_TO_WARM * band.tiles.len() {
                    band.warm();
                }
                pieces.for_each(|primitives| draw(&mut band, primitives));
                *band.unfloored += count;
                if *band.unfloored >= self.per_floor * band.tiles.len() {
                    dispatch!(self.level, _simd => band.raise_floors());
                }
            });
            profile.add_time("tile", started.elapsed());
        }
        plane.finish();
    }
}
