//! What a frame draws: each instance with its model-view-projection, and the clusters of those that are in view.

use std::ops::Range;
use std::sync::Arc;

use glam::DAffine3;

use super::binning::{Primitive, Work};
use super::lens::{Atlas, Chart, LensCache, Sampling};
use super::setup::{Cutout, Footprint, LensTerms, Mvp, PixelRect, Projection, Splat, Triangle, Viewport};
use crate::base::sync::{concat_shared, map_shared};
use crate::prepare::cluster::Chunk;
use crate::prepare::{PackedScene, PosedScene, PrimitiveKind};
use crate::scene::Bounds;

/// A thread culls the clusters of at least this many chunks at a time.
const TASK_CHUNKS: usize = 8;
const MOST_TASKS: usize = 256;

pub(crate) struct DrawList<'a> {
    pub posed: PosedScene<'a>,
    pub projection: Projection,
    /// By kind of primitive, one for each instance.
    mvps: [Vec<Mvp>; 2],
    /// For each instance that is deformed, its cutouts.
    deformed_cutouts: Arc<[Vec<Chunk>]>,
    /// Present if the camera has a lens.
    sampling: Option<Sampling>,
    /// Present if meshes are seen through a lens. They are then drawn by the lists of its charts, which have no points.
    pub atlas: Option<Arc<Atlas>>,
    pub charts: Vec<Self>,
}

impl<'a> DrawList<'a> {
    pub fn new(posed: PosedScene<'a>, lenses: &LensCache) -> Self {
        let projection = Projection::of(&posed);
        let mvps = [PrimitiveKind::Triangles, PrimitiveKind::Points].map(|kind| projection.mvps(posed.instances(kind)));
        let deformed_cutouts = posed.deformed.iter().map(|(instance, deformed)| {
            posed.scene.cutouts.of_mesh[deformed.geometry].pack(posed.mesh(*instance).data(), &deformed.vertices)
        });
        let (deformed_cutouts, optics) = (deformed_cutouts.collect(), lenses.optics(&posed.camera));
        let sampling = optics.as_ref().map(|optics| Sampling::Lens(optics.terms));
        let atlas = optics.filter(|_| !posed.scene.meshes.is_empty()).map(|optics| optics.atlas().clone());
        let list = Self { posed, projection, mvps, deformed_cutouts, sampling, atlas, charts: Vec::new() };
        let charts = list.atlas.iter().flat_map(|atlas| &atlas.charts).map(|chart| list.on_chart(chart));
        Self { charts: charts.collect(), ..list }
    }

    fn on_chart(&self, chart: &Arc<Chart>) -> Self {
        let projection = self.projection.on_chart(&chart.axes, chart.range_test.is_some());
        Self {
            posed: self.posed.clone(),
            projection,
            mvps: [projection.mvps(self.posed.instances(PrimitiveKind::Triangles)), Vec::new()],
            deformed_cutouts: self.deformed_cutouts.clone(),
            sampling: Some(Sampling::Chart(chart.clone())),
            atlas: None,
            charts: Vec::new(),
        }
    }

    /// The chart that this is the list of, if any.
    pub fn chart(&self) -> Option<&Chart> {
        self.sampling.as_ref()?.chart()
    }

    /// The lens that its points go through, if any.
    pub fn lens(&self) -> Option<&LensTerms> {
        self.sampling.as_ref()?.lens()
    }

    /// The likely reason, if its frame has come out empty.
    pub fn why_nothing_shows(&self) -> String {
        let culls = self.mvps(PrimitiveKind::Triangles).iter().any(|mvp| mvp.single_sided_sign != 0);
        self.posed.camera.why_nothing_shows(self.posed.rough_bounds, culls)
    }

    pub fn mvps(&self, kind: PrimitiveKind) -> &[Mvp] {
        &self.mvps[kind as usize]
    }

    /// Tells a GPU where to find the meshlets of a deformed instance.
    pub fn set_first_refitted(&mut self, instance: usize, first_refitted: u32) {
        self.mvps[PrimitiveKind::Triangles as usize][instance].first_refitted = first_refitted;
        self.charts.iter_mut().for_each(|chart| chart.set_first_refitted(instance, first_refitted));
    }

    /// The footprint of all the meshes, if any of it is in view.
    pub fn mesh_footprint(&self) -> Option<Footprint> {
        if self.posed.clip_space.is_some() {
            return Some(Footprint::everywhere(&self.projection.viewport));
        }
        self.footprint(PrimitiveKind::Triangles, (DAffine3::IDENTITY, self.posed.mesh_bounds), 0)
    }

    /// The same for primitives of one kind in a box that a transform places in the world, and `spread` pixels around
    /// them.
    pub fn footprint(&self, kind: PrimitiveKind, placed_box: (DAffine3, Bounds), spread: i32) -> Option<Footprint> {
        if kind == PrimitiveKind::Points || self.atlas.is_none() {
            return self.projection.footprint(self.lens(), placed_box, spread);
        }
        let in_frame = |list: &Self| {
            let (chart, cells) = (list.chart()?, list.footprint(kind, placed_box, spread)?.pixels);
            Some(chart.pixels_in(cells.tiles_in(chart.cells())))
        };
        let pixels = self.charts.iter().filter_map(in_frame).fold(PixelRect::EMPTY, PixelRect::union);
        (!pixels.is_empty()).then(|| Footprint { pixels, ..Footprint::everywhere(&self.projection.viewport) })
    }

    /// The meshlets in view: those of deformed instances, refitted here, and those at rest if they are `on_host`.
    pub fn triangle_work<'w>(&'w self, viewport: &Viewport, on_host: Option<&'w PackedScene>) -> Vec<Work<'w>> {
        let at_rest = |geometry: usize| on_host.map_or(&[][..], |packed| &packed.meshes[geometry]);
        let refitted: Vec<_> = self.posed.deformed.iter().map(|(_, new)| new.meshlets(&self.posed.scene)).collect();
        let mut work = self.mesh_work::<Triangle>(viewport, at_rest, |place| refitted[place]);
        if let Some(clip_space) = &self.posed.clip_space {
            let Range { start, end } = clip_space.triangles;
            work.retain(|Work { cluster, .. }| {
                cluster.first_index < end && start < cluster.first_index + cluster.count
            });
            work.iter_mut().for_each(|work| work.clip_space = Some(clip_space));
        }
        work
    }

    pub fn cutout_work(&self, viewport: &Viewport) -> Vec<Work<'_>> {
        let cutouts = &self.posed.scene.cutouts;
        if cutouts.is_empty() {
            return Vec::new();
        }
        self.mesh_work::<Cutout>(
            viewport,
            |geometry| &cutouts.of_mesh[geometry].chunks,
            |place| &self.deformed_cutouts[place],
        )
    }

    /// The clusters in view among those of one tier of points.
    pub fn point_work<'w>(&'w self, viewport: &Viewport, on_host: &'w PackedScene, tier: usize) -> Vec<Work<'w>> {
        let instances = self.posed.instances(PrimitiveKind::Points);
        let chunks_of = |instance: usize| on_host.clouds[instances[instance].geometry as usize][tier].as_slice();
        visible_work::<Splat>((viewport, self.sampling.as_ref()), self.mvps(PrimitiveKind::Points), chunks_of)
    }

    fn mesh_work<'w, P: Primitive>(
        &'w self,
        viewport: &Viewport,
        at_rest: impl Fn(usize) -> &'w [Chunk] + Sync,
        deformed: impl Fn(usize) -> &'w [Chunk] + Sync,
    ) -> Vec<Work<'w>> {
        let (instances, deformed_instances) = (self.posed.instances(PrimitiveKind::Triangles), &self.posed.deformed);
        visible_work::<P>((viewport, self.sampling.as_ref()), self.mvps(PrimitiveKind::Triangles), |instance| {
            match deformed_instances.binary_search_by_key(&instance, |&(instance, _)| instance) {
                Ok(place) => deformed(place),
                Err(_) => at_rest(instances[instance].geometry as usize),
            }
        })
    }
}

/// Every cluster of every instance, but for those that are out of view.
fn visible_work<'w, P: Primitive>(
    target: (&Viewport, Option<&'w Sampling>),
    mvps: &'w [Mvp],
    chunks_of: impl Fn(usize) -> &'w [Chunk] + Sync,
) -> Vec<Work<'w>> {
    let of_instance = |instance: usize| chunks_of(instance).iter().map(move |chunk| (instance, chunk));
    let shown = (0..mvps.len()).filter(|&instance| mvps[instance].first_refitted != Mvp::HIDDEN);
    let chunks: Vec<(usize, &Chunk)> = shown.flat_map(of_instance).collect();
    let tasks: Vec<_> = chunks.chunks(TASK_CHUNKS.max(chunks.len() / MOST_TASKS)).collect();
    concat_shared(&map_shared(&tasks, 1, |chunks| {
        let mut work = Vec::with_capacity(chunks.iter().map(|(_, chunk)| chunk.clusters.len()).sum());
        for &(instance, chunk) in *chunks {
            let (mvp, words) = ((instance, &mvps[instance]), chunk.words());
            work.extend(chunk.clusters.iter().filter_map(|cluster| P::work(target, mvp, cluster, words)));
        }
        work
    }))
}
