//! Views that are drawn together, with the same dispatches and in one submit.

use std::sync::Arc;

use rayon::prelude::*;

use super::brought::{send_ceilings, send_clip_space};
use super::device::Gpu;
use super::forecast::{Forecast, has_few_triangles, slab_ends};
use super::host_binned::HostBinner;
use super::kernels::{MASKED_TILE, TRIANGLES, Variant};
use super::layout::{BINDING_ALIGNMENT, CLUSTER_LIST, Job, MAX_VIEWS, Store, Tally, keys_per_view, tile_offset};
use super::lens::enter_chart;
use super::loose_points::draw_host_points;
use super::mirror::Mirror;
use super::refit::{NewVertices, refitted_words};
use super::resident::{Page, Residence, Resident};
use super::round::Rounds;
use super::timer::Timer;
use super::tuning::{BATCH_BYTES, OCCLUSION_TRIANGLES};
use super::window::{most_tiles, windows};
use super::workspace::Workspace;
use crate::base::profile::{Probe, Profile};
use crate::error::Result;
use crate::prepare::cluster::TIERS;
use crate::prepare::{PackedScene, PosedScene, PreparedScene, PrimitiveKind};
use crate::raster::DrawList;
use crate::raster::lens::{Chart, Optics};
use crate::raster::setup::{Mvp, PixelRect, Triangle};
use crate::scene::{NewPositions, View};

/// One window of each of some views, whose frames have the same size and the same optics.
pub(crate) struct Batch<'a> {
    pub lists: Vec<Arc<DrawList<'a>>>,
    pub window: PixelRect,
    /// Present if the views have new vertices, and those are refitted on the GPU.
    pub new_vertices: Option<NewVertices<'a>>,
    refitted_page: Option<Page>,
    passes: Vec<Pass>,
    /// Whether it has been recorded before, and so has the arrays of its views, and keys that must be kept.
    has_begun: bool,
    variant: Variant,
    probe: Probe,
    profile: Profile,
}

/// The drawing of one kind of primitive, or with a lens, of the triangles on one window of one chart.
struct Pass {
    kind: PrimitiveKind,
    chart: Option<usize>,
    jobs: Vec<Job>,
    /// Present if the clusters are on the GPU.
    rounds: Option<Rounds>,
    /// Whether its keys have been cleared, and all that comes from the host has been recorded.
    has_begun: bool,
}

/// How many of the first `views` one batch can take, if the results of each pixel take `image_bytes`.
pub(crate) fn views_in_batch(
    gpu: &Gpu,
    scene: &PreparedScene,
    residence: &Residence,
    views: &[View],
    image_bytes: usize,
) -> usize {
    let first = &views[0].camera;
    let is_alike = |view: &&View| view.camera.size() == first.size() && Optics::are_shared(&view.camera, first);
    let alike = views.iter().take(MAX_VIEWS).take_while(is_alike);
    let (frame, limit) = (PixelRect::of_size(first.size()), gpu.buffer_limit as usize);
    let optics = gpu.lenses.optics(first).filter(|_| !scene.meshes.is_empty());
    let chart_tiles = optics.iter().flat_map(|optics| &optics.atlas().charts).map(|chart| chart.tiles.len());
    let refitted_bytes = |&(object, positions): &(usize, NewPositions)| {
        let instance = scene.meshes.of_object(object).map(|instance| &scene.meshes.instances[instance]);
        let meshlets = instance.map_or(0, |instance| scene.topology(instance.geometry as usize).meshlet_count);
        4 * meshlets * refitted_words(matches!(positions, NewPositions::F64(_)))
    };
    let most_refitted = alike.clone().map(|view| view.vertices.iter().map(refitted_bytes).sum()).max();
    let first_vertex = |view: usize| Some(views.get(view)?.clip_space.as_ref()?.first_vertex);
    let given_vertices = first_vertex(1).zip(first_vertex(0)).map_or(0, |(second, first)| second - first);
    let items = match residence {
        Residence::Device(resident) => scene.primitive_kinds().map(|kind| resident.item_count(kind) as usize).sum(),
        Residence::Host(..) => 0,
    };
    // Each pair is what there is room for, and what one view takes of it.
    let budgets = [
        (most_tiles(gpu.buffer_limit), chart_tiles.fold(frame.tiles_in(frame).area(), usize::max)),
        (BATCH_BYTES, 8 * keys_per_view(frame)),
        // Each image starts where a binding can.
        (limit, image_bytes * frame.area().next_multiple_of(BINDING_ALIGNMENT)),
        (limit, CLUSTER_LIST as usize * size_of::<Triangle>()),
        (limit.min(BATCH_BYTES), (scene.source.objects.len() + 1) * 2 * size_of::<Mvp>()),
        (limit.min(8 * BATCH_BYTES), most_refitted.unwrap_or(0)),
        (limit.min(8 * BATCH_BYTES), given_vertices * size_of::<[f32; 4]>()),
        (gpu.submit_items as usize, items),
    ];
    budgets.into_iter().map(|(room, each)| room / each.max(1)).fold(alike.count(), usize::min).max(1)
}

impl<'a> Batch<'a> {
    pub fn new(gpu: &Gpu, residence: &Residence, views: Vec<PosedScene<'a>>, window: PixelRect, probe: Probe) -> Self {
        let (scene, variant) = (views[0].scene.clone(), Variant::of(&views));
        let views_per_task = 1 + 256 / (1 + scene.source.objects.len());
        let mut lists: Vec<_> =
            views.into_par_iter().with_min_len(views_per_task).map(|view| DrawList::new(view, &gpu.lenses)).collect();
        let resident = if let Residence::Device(resident) = residence { Some(resident) } else { None };
        let new_vertices = resident.and_then(|_| NewVertices::plan(gpu, &lists));
        for list in lists.iter_mut().filter(|list| !list.posed.deformed.is_empty()) {
            for (instance, deformed) in list.posed.deformed.clone() {
                let on_gpu = new_vertices.as_ref().map(|new| new.place_of(&deformed).first_cluster);
                list.set_first_refitted(instance, on_gpu.unwrap_or(Mvp::ON_HOST));
            }
        }
        let (lists, profile) = (lists.into_iter().map(Arc::new).collect(), Profile::default());
        let (refitted_page, passes, has_begun) = (None, Vec::new(), false);
        let mut batch = Self { lists, window, new_vertices, refitted_page, passes, has_begun, variant, probe, profile };
        for kind in scene.primitive_kinds() {
            let targets = match kind == PrimitiveKind::Triangles && variant.has_lens {
                true => batch.chart_windows(gpu),
                false => vec![(None, window)],
            };
            let passes: Vec<_> = targets.into_iter().map(|target| batch.plan(gpu, resident, kind, target)).collect();
            batch.passes.extend(passes);
        }
        batch
    }

    /// The windows of the charts in which the meshes of any view may show.
    fn chart_windows(&self, gpu: &Gpu) -> Vec<(Option<usize>, PixelRect)> {
        let charts = self.lists[0].atlas.iter().flat_map(|atlas| atlas.charts.iter().enumerate());
        let of_chart = |(number, chart): (usize, &Arc<Chart>)| {
            let footprints = lists_on(&self.lists, Some(number)).filter_map(DrawList::mesh_footprint);
            let reached = footprints.map(|footprint| footprint.pixels).fold(PixelRect::EMPTY, PixelRect::union);
            let is_seen = |cells: &PixelRect| {
                let cells = cells.intersect(reached);
                !cells.is_empty() && !chart.pixels_in(cells.tiles_in(chart.cells())).intersect(self.window).is_empty()
            };
            let seen = windows(chart.cells(), gpu.buffer_limit).into_iter().filter(is_seen);
            seen.map(|cells| (Some(number), cells)).collect::<Vec<_>>()
        };
        charts.flat_map(of_chart).collect()
    }

    pub fn scene(&self) -> &PreparedScene {
        &self.lists[0].posed.scene
    }

    fn plan(
        &self,
        gpu: &Gpu,
        resident: Option<&Resident>,
        kind: PrimitiveKind,
        (chart, window): (Option<usize>, PixelRect),
    ) -> Pass {
        let lists: Vec<_> = lists_on(&self.lists, chart).collect();
        let (scene, is_triangles) = (self.scene(), kind == PrimitiveKind::Triangles);
        let primitives = if is_triangles { scene.meshes.primitives } else { scene.clouds.primitives };
        let is_big = primitives >= OCCLUSION_TRIANGLES.min(gpu.buffer_limit / 16) || self.probe == Probe::EveryStage;
        let are_all_binned = is_triangles && lists.iter().all(|list| has_few_triangles(list));
        let direct = gpu.direct(kind, &lists[0].projection.viewport, primitives).filter(|_| !are_all_binned);
        // Meshlets in clip space have no boxes to be culled by.
        let has_slabs = is_triangles && is_big && direct.is_some() && !self.variant.is_in_clip_space;
        let job = |(view, list): (usize, &&DrawList)| {
            let job = Job::new(list.projection.viewport.through(window), view);
            Job {
                first_pixel: (view * keys_per_view(self.window)) as i32,
                slab_ends: if has_slabs { slab_ends(list) } else { job.slab_ends },
                has_surface: (!is_triangles && !scene.meshes.is_empty()).into(),
                pixel_width: list.projection.pixel_width,
                counts: (self.probe == Probe::Count).into(),
                first_mvp: (self.lists.len() + view * list.mvps(kind).len()) as u32,
                ..job
            }
        };
        let jobs: Vec<Job> = lists.iter().enumerate().map(job).collect();
        let rounds = resident.map(|resident| {
            let refitted = self.new_vertices.as_ref().filter(|_| is_triangles).map_or(0, NewVertices::item_count);
            let forecasts = lists.iter().filter(|_| is_triangles).map(|list| Forecast::of_triangles(list));
            let forecast = forecasts.fold(Forecast::default(), Forecast::or);
            let items = resident.item_count(kind) + refitted;
            Rounds::new(gpu, kind, jobs.clone(), (items, primitives), direct, forecast)
        });
        Pass { kind, chart, jobs, rounds, has_begun: false }
    }

    /// How much [`record`](Self::record) fetches at most.
    pub fn status_bytes(&self) -> usize {
        self.passes.iter().filter_map(|pass| pass.rounds.as_ref()).map(Rounds::status_bytes).sum()
    }

    /// Records whatever has not been drawn yet. It leaves a job with each view's viewport in the workspace.
    /// `given` has those arrays of the views that are on the GPU already.
    pub fn record(
        &mut self,
        workspace: &mut Workspace,
        residence: &Residence,
        given: Option<&wgpu::Buffer>,
    ) -> Result<()> {
        let (scene, views) = (self.lists[0].posed.scene.clone(), self.lists.len());
        workspace.variant = self.variant;
        match self.probe {
            Probe::Time if workspace.timer.is_none() => workspace.timer = Timer::new(&workspace.gpu),
            Probe::Count => workspace.clear(Store::Tally, size_of::<Tally>()),
            _ => {}
        }
        if let (Some(new), None, Residence::Device(resident)) = (&self.new_vertices, &self.refitted_page, residence) {
            self.refitted_page = Some(new.record(workspace, (&scene, resident), given)?);
        }
        let (atlas, key_bytes) = (self.lists[0].atlas.clone(), 8 * keys_per_view(self.window) * views);
        scene.primitive_kinds().for_each(|kind| workspace.reserve_window(kind, self.window, views));
        if !std::mem::replace(&mut self.has_begun, true) && !scene.meshes.is_empty() {
            // No chart has all the pixels, so none can clear them.
            if atlas.is_some() {
                workspace.clear(Store::TriangleKeys, key_bytes);
            }
            if let Residence::Device(_) = residence {
                send_clip_space(workspace, &self.lists, given)?;
            }
            send_ceilings(workspace, (&self.lists, self.window), given)?;
        }
        for place in 0..self.passes.len() {
            let pass = &mut self.passes[place];
            let (kind, begins) = (pass.kind, !std::mem::replace(&mut pass.has_begun, true));
            let clears = begins && pass.chart.is_none();
            workspace.chart_tasks = None;
            if let Some((atlas, chart)) = atlas.as_ref().zip(pass.chart) {
                workspace.reserve(Store::Bins, tile_offset(pass.jobs[0].viewport.tiles().area() * views));
                enter_chart(workspace, atlas, chart, self.window)?;
            } else if let Some(lens) = self.lists[0].lens() {
                workspace.write(Store::Lens, 0, [bytemuck::bytes_of(lens)])?;
            }
            let on_host = match (residence, &mut pass.rounds) {
                (Residence::Device(resident), Some(rounds)) => {
                    let mut tiers: Vec<Vec<&Page>> = resident.tiers(kind).iter().map(Vec::from_iter).collect();
                    if let Some(page) = self.refitted_page.as_ref().filter(|_| kind == PrimitiveKind::Triangles) {
                        tiers = vec![tiers.into_iter().flatten().chain([page]).collect()];
                    }
                    let mvps: Vec<_> = lists_on(&self.lists, pass.chart).map(|list| list.mvps(kind)).collect();
                    rounds.record(workspace, &tiers, &mvps, clears)?;
                    None
                }
                (Residence::Host(packed, mirror), _) if begins => {
                    if clears {
                        workspace.clear(Store::keys(kind), key_bytes);
                    }
                    Some((packed, mirror))
                }
                _ => None,
            };
            if begins {
                self.record_from_host(workspace, place, on_host)?;
            }
        }
        if atlas.is_some() {
            let of_frame = |view: usize| Job::new(self.lists[view].projection.viewport.through(self.window), view);
            workspace.write_jobs(&(0..views).map(of_frame).collect::<Vec<_>>(), &[])?;
        }
        Ok(())
    }

    /// Records the part of a pass that the host sets up: cutouts always, and the rest where it is not on the GPU.
    fn record_from_host(
        &mut self,
        workspace: &mut Workspace,
        place: usize,
        on_host: Option<(&PackedScene, &Mirror)>,
    ) -> Result<()> {
        let (packed, mirror) = on_host.unzip();
        let (Pass { kind, chart, jobs, .. }, profile) = (&self.passes[place], &mut self.profile);
        let lists: Vec<_> = lists_on(&self.lists, *chart).collect();
        if *kind == PrimitiveKind::Points {
            let Some(packed) = packed else { return Ok(()) };
            let work = |view: usize| {
                // The last tier is the biggest by far, and often the only one, so it is not copied.
                let of_tier = |tier: usize| lists[view].point_work(&jobs[view].viewport, packed, tier);
                let mut work = of_tier(TIERS - 1);
                work.splice(..0, (0..TIERS - 1).flat_map(of_tier).collect::<Vec<_>>());
                work
            };
            return draw_host_points(workspace, jobs, work, profile);
        }
        let has_host_refit = self.new_vertices.is_none() && lists.iter().any(|list| !list.posed.deformed.is_empty());
        if packed.is_some() || has_host_refit {
            let work = |view: usize| lists[view].triangle_work(&jobs[view].viewport, packed);
            let mvps: Vec<_> = lists.iter().map(|list| list.mvps(PrimitiveKind::Triangles)).collect();
            // The lists for a mirror's triangles are made for the centres of pixels.
            let mirror = mirror.filter(|mirror| !mirror.pages.is_empty() && chart.is_none());
            let mirror = mirror.map(|mirror| (mirror, &mvps[..]));
            let binner =
                HostBinner { tile_shader: &TRIANGLES.tile, lists_of: |lists| &mut lists.triangles, jobs, mirror };
            binner.draw(workspace, work, profile)?;
        }
        let cutouts = &lists[0].posed.scene.cutouts;
        if !cutouts.is_empty() {
            workspace.replace(Store::Masks, "alpha masks", &[bytemuck::cast_slice(&cutouts.masks)])?;
            let work = |view: usize| lists[view].cutout_work(&jobs[view].viewport);
            let binner =
                HostBinner { tile_shader: &MASKED_TILE, lists_of: |lists| &mut lists.cutouts, jobs, mirror: None };
            binner.draw(workspace, work, profile)?;
        }
        Ok(())
    }

    /// Reads what the last recording fetched, and returns whether the batch is done. If not, it must be recorded again.
    pub fn settle(&mut self, gpu: &Gpu, fetched: &[u8]) -> bool {
        let mut is_done = true;
        for Pass { kind, rounds, has_begun, .. } in &mut self.passes {
            let Some(rounds) = rounds else { continue };
            let is_pass_done = rounds.settle(gpu, fetched);
            // Points that the missing triangles hide have won pixels, and keys never fall.
            if !is_done && *kind == PrimitiveKind::Points {
                rounds.restart();
                *has_begun = false;
            }
            is_done &= is_pass_done;
        }
        is_done
    }

    /// Adds what a probe found to `profile`, once the batch is done.
    pub fn collect_profile(&mut self, workspace: &mut Workspace, profile: &mut Profile) -> Result<()> {
        let gpu = workspace.gpu.clone();
        profile.add(std::mem::take(&mut self.profile));
        for (direct, binned) in self.passes.iter().filter_map(|pass| pass.rounds.as_ref()).map(Rounds::counts) {
            (profile.direct, profile.binned) = (profile.direct + direct, profile.binned + binned);
        }
        if let Some(mut timer) = workspace.timer.take() {
            let times = gpu.guarded(|| timer.collect(&gpu, &mut workspace.commands))?;
            times.into_iter().for_each(|(name, time)| profile.add_time(name, time));
        }
        if self.probe == Probe::Count {
            let tally: Tally =
                workspace.read_after(|_| Ok(()), (Store::Tally, size_of::<Tally>()), bytemuck::pod_read_unaligned)?;
            profile.add(Profile {
                direct: tally.direct.into(),
                tile_entries: tally.entries.into(),
                batches: tally.batches.into(),
                fullest_tile: tally.fullest.into(),
                live_groups: tally.most_live.into(),
                ..Profile::default()
            });
        }
        Ok(())
    }
}

/// The list of each view for one of its lens's charts, or else for its frame.
fn lists_on<'l, 'a>(lists: &'l [Arc<DrawList<'a>>], chart: Option<usize>) -> impl Iterator<Item = &'l DrawList<'a>> {
    lists.iter().map(move |list| chart.map_or(&**list, |chart| &list.charts[chart]))
}
