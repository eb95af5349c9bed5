//! Drawing a frame's clusters, wave after wave.

use std::sync::Arc;
use std::time::Instant;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::chart_keys::{ChartBand, ChartKeys};
use super::plane::{Band, Plane};
use super::{cutout, samples, tile};
use crate::base::pool::Reusable;
use crate::base::profile::Profile;
use crate::base::simd::simd_level;
use crate::prepare::cluster::TIERS;
use crate::prepare::{PackedScene, PrimitiveKind};
use crate::raster::binning::{Bands, HiZ, Primitive, Work, next_wave};
use crate::raster::lens::{Atlas, Chart};
use crate::raster::setup::{Cutout, PixelRect, Projection, Splat, Triangle, Viewport};
use crate::raster::{DrawList, KeyPlane, VisibilityBuffer};
use crate::scene::Located;

/// The most primitives in a wave, for each thread. Smaller waves cull by a fresher hi-Z and stay in the cache; bigger
/// ones sweep the frame, and make threads wait for each other, less often.
const WAVE_TRIANGLES: usize = 1 << 15;
const WAVE_POINTS: usize = 1 << 19;
/// A cluster whose triangles may each touch more bands than this counts for more, which bounds a wave's memory.
const FREE_BANDS: usize = 32;
/// Updating a tile's hi-Z takes about as long as drawing this many triangles, or points, there.
const TRIANGLES_PER_UPDATE: usize = 2;
const POINTS_PER_UPDATE: usize = 64;
/// Points are taken from this many parts of a cloud for each thread, in runs of this many clusters.
const PLACES_PER_THREAD: usize = 4;
const RUN_CLUSTERS: usize = 16;
/// This many primitives in each tile touch most of its cache lines.
const PRIMITIVES_TO_WARM: usize = 16;

/// A frame in the making, and the scratch memory for it. Both are kept from frame to frame.
#[derive(Default)]
pub(crate) struct Canvas {
    frame: PixelRect,
    surface: Plane,
    has_surface: bool,
    /// Where triangles are drawn through a lens. The surface then only gets a copy, if there are points to hide.
    on_charts: ChartKeys,
    has_charts: bool,
    points: Plane,
    has_points: bool,
    triangles: Bands<Triangle>,
    cutouts: Bands<Cutout>,
    splats: Bands<Splat>,
}

impl Reusable for Canvas {}

impl Canvas {
    pub fn clear(&mut self) {
        (self.has_surface, self.has_charts, self.has_points) = (false, false, false);
    }

    pub fn draw(&mut self, list: &DrawList, packed: &PackedScene, profile: &mut Profile) {
        self.clear();
        let viewport = &list.projection.viewport;
        self.frame = viewport.window;
        for kind in list.posed.scene.primitive_kinds() {
            match (kind, &list.atlas) {
                (PrimitiveKind::Triangles, None) => self.draw_meshes(list, packed, profile),
                (PrimitiveKind::Triangles, Some(atlas)) => self.draw_charts(list, atlas, packed, profile),
                (PrimitiveKind::Points, _) => (0..TIERS).for_each(|tier| {
                    let work = profile.time("cull", || list.point_work(viewport, packed, tier));
                    if !work.is_empty() || tier == TIERS - 1 {
                        self.draw_points(&list.projection, &work, profile);
                    }
                }),
            }
        }
    }

    fn draw_meshes(&mut self, list: &DrawList, packed: &PackedScene, profile: &mut Profile) {
        let (viewport, level) = (&list.projection.viewport, simd_level());
        let waves = Waves { viewport, size: WAVE_TRIANGLES, per_update: TRIANGLES_PER_UPDATE };
        self.has_surface = true;
        self.surface.begin(viewport.window);
        if let Some(ceilings) = list.posed.ceilings {
            self.surface.stay_behind(ceilings.on_host());
        }

        let work = profile.time("cull", || front_to_back(list.triangle_work(viewport, Some(packed))));
        waves.draw(&mut self.surface, &mut self.triangles, &work, profile, |band, triangles| {
            match band.ceilings.is_empty() {
                true => dispatch!(level, simd => tile::draw_triangles::<_, false>(simd, viewport, band, triangles)),
                false => dispatch!(level, simd => tile::draw_triangles::<_, true>(simd, viewport, band, triangles)),
            }
        });
        let (work, masks) = (front_to_back(list.cutout_work(viewport)), &list.posed.scene.cutouts.masks);
        waves.draw(&mut self.surface, &mut self.cutouts, &work, profile, |band, cutouts| {
            cutouts.iter().for_each(|cutout| cutout::draw_cutout(viewport, band, masks, cutout));
        });
    }

    fn draw_charts(&mut self, list: &DrawList, atlas: &Arc<Atlas>, packed: &PackedScene, profile: &mut Profile) {
        let (keys, masks, level) = (&mut self.on_charts, &list.posed.scene.cutouts.masks, simd_level());
        self.has_charts = true;
        keys.begin(atlas, list.posed.ceilings.map(Located::on_host));
        for (number, (list, chart)) in list.charts.iter().zip(&atlas.charts).enumerate() {
            let viewport = &list.projection.viewport;
            let waves = Waves { viewport, size: WAVE_TRIANGLES, per_update: TRIANGLES_PER_UPDATE };
            keys.enter(number, chart);
            if list.mesh_footprint().is_some() {
                let work = profile.time("cull", || front_to_back(list.triangle_work(viewport, Some(packed))));
                waves.draw_on_chart((keys, chart), &mut self.triangles, &work, profile, |band, triangles| {
                    dispatch!(level, simd => samples::draw_triangles(simd, viewport, band, triangles));
                });
                let work = front_to_back(list.cutout_work(viewport));
                waves.draw_on_chart((keys, chart), &mut self.cutouts, &work, profile, |band, cutouts| {
                    dispatch!(level, simd => samples::draw_cutouts(simd, viewport, band, masks, cutouts));
                });
            }
            keys.finish(chart);
        }
        if !list.posed.scene.clouds.is_empty() {
            self.has_surface = true;
            self.surface.copy_from(self.frame, keys);
        }
    }

    /// Adds points to the frame.
    pub fn draw_points(&mut self, projection: &Projection, work: &[Work], profile: &mut Profile) {
        let Projection { ref viewport, pixel_width, .. } = *projection;
        if !std::mem::replace(&mut self.has_points, true) {
            self.frame = viewport.window;
            self.points.begin(viewport.window);
        }
        let surface = self.has_surface.then_some(&self.surface);
        let waves = Waves { viewport, size: WAVE_POINTS, per_update: POINTS_PER_UPDATE };
        waves.draw(&mut self.points, &mut self.splats, &interleaved(work), profile, |band, splats| {
            let occluder = surface.map(|surface| tile::Occluder { stripes: surface.band(band.index), pixel_width });
            tile::draw_splats(viewport, band, occluder, splats);
        });
    }

    /// The keys of the triangles, where they lie.
    pub fn triangle_keys(&self) -> Option<&dyn KeyPlane> {
        if self.has_charts { Some(&self.on_charts) } else { self.has_surface.then_some(&self.surface) }
    }

    /// The same for the points.
    pub fn point_keys(&self) -> Option<&dyn KeyPlane> {
        self.has_points.then_some(&self.points)
    }

    /// A copy of all the keys.
    pub fn visibility(&self) -> VisibilityBuffer {
        VisibilityBuffer {
            triangles: self.triangle_keys().map(|keys| keys.keys(self.frame)),
            points: self.point_keys().map(|keys| keys.keys(self.frame)),
        }
    }
}

/// In this order the hi-Z rises early, and hides the most.
fn front_to_back(mut work: Vec<Work>) -> Vec<Work> {
    work.par_sort_unstable_by_key(|work| !work.best_rank);
    work
}

/// `work` dealt out from several places at once. A wave of a scan's consecutive points would fall into a band or two,
/// and leave the other threads idle.
fn interleaved<'a>(work: &[Work<'a>]) -> Vec<Work<'a>> {
    let places = PLACES_PER_THREAD * rayon::current_num_threads();
    let turns = work.len().div_ceil(places * RUN_CLUSTERS);
    let run = |number: usize| work.chunks(RUN_CLUSTERS).nth(number % places * turns + number / places);
    (0..places * turns).into_par_iter().filter_map(run).flatten_iter().copied().collect()
}

/// The loop over waves, which is the same for both kinds of primitive.
struct Waves<'a> {
    viewport: &'a Viewport,
    size: usize,
    per_update: usize,
}

impl Waves<'_> {
    fn draw<P: Primitive>(
        &self,
        plane: &mut Plane,
        bands: &mut Bands<P>,
        mut work: &[Work],
        profile: &mut Profile,
        draw: impl Fn(&mut Band, &[P]) + Sync,
    ) {
        let (columns, level) = (plane.expect(work), simd_level());
        while !work.is_empty() {
            self.set_up_next(bands, &mut work, plane.hi_z(), profile);
            let started = Instant::now();
            plane.for_each_band(|mut band| {
                let pieces = bands.band(band.index);
                let count: usize = pieces.clone().map(<[P]>::len).sum();
                if count >= PRIMITIVES_TO_WARM * columns.len() {
                    band.warm(columns.clone());
                }
                pieces.for_each(|primitives| draw(&mut band, primitives));
                *band.drawn_since_update += count;
                if *band.drawn_since_update >= self.per_update * columns.len() {
                    dispatch!(level, _simd => band.update_hi_z(columns.clone()));
                }
            });
            profile.add_time("tile", started.elapsed());
        }
        plane.finish();
    }

    fn draw_on_chart<P: Primitive>(
        &self,
        (keys, chart): (&mut ChartKeys, &Chart),
        bands: &mut Bands<P>,
        mut work: &[Work],
        profile: &mut Profile,
        draw: impl Fn(&mut ChartBand, &[P]) + Sync,
    ) {
        keys.expect(chart, work);
        while !work.is_empty() {
            self.set_up_next(bands, &mut work, keys.hi_z(chart), profile);
            let draw_band = |band: &mut ChartBand| {
                bands.band(band.index).for_each(|primitives| draw(band, primitives));
                bands.band(band.index).map(<[P]>::len).sum()
            };
            profile.time("tile", || keys.for_each_band(chart, self.per_update, draw_band));
        }
    }

    /// Takes a wave off the front of `work`, and sorts its primitives into `bands`.
    fn set_up_next<P: Primitive>(&self, bands: &mut Bands<P>, work: &mut &[Work], hi_z: HiZ, profile: &mut Profile) {
        let cost = |work: &Work| usize::from(work.count) * P::most_bands(self.viewport, work).div_ceil(FREE_BANDS);
        let wave = next_wave(work, self.size * rayon::current_num_threads().max(4), cost);
        profile.time("setup", || bands.fill(self.viewport, wave, Some(hi_z)));
        profile.binned += bands.count();
    }
}
