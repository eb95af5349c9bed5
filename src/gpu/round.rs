//! Drawing resident clusters: setup and binning on the GPU.
//!
//! A *round* is one sequence of dispatches (begin, setup, clip, bin, tile) over a range of items, for all views of a
//! batch. Nearly always one round draws all triangles, or all points. If a queue or a list overflows, the buffers
//! grow and the round is drawn again; at their limit, the range is split. Keys only ever rise, so drawing something
//! twice does no harm.

use std::ops::Range;

use super::device::Gpu;
use super::forecast::Forecast;
use super::kernels::{CLIP, Direct, Kernel, RoundKernels};
use super::layout::{CLUSTER_LIST, Job, Lone, MAX_LIST, Status, Store, Unclipped};
use super::resident::Page;
use super::tuning::*;
use super::workspace::{Dispatch, Workspace};
use crate::error::Result;
use crate::prepare::PrimitiveKind;
use crate::raster::setup::{Mvp, Splat, Triangle};

/// The most primitives that one round bins. The lower limit keeps a thread's loops short enough for lavapipe.
const MAX_QUEUE_SLOTS: u64 = 1 << 22;
const MAX_SOFTWARE_QUEUE_SLOTS: u64 = 1 << 16;
/// The lists of all tiles together never take more than this.
const MAX_ENTRY_BYTES: u64 = 256 << 20;

/// The slots that a view has, or needs: in the queue, in the clipper's queue, and in each tile's list.
type Slots = [u64; 3];
const SLOT_STORES: [Store; 3] = [Store::Queue, Store::ClipQueue, Store::Entries];

/// The rounds that draw the triangles of a batch, or its points.
pub(super) struct Rounds {
    kind: PrimitiveKind,
    /// One for each view.
    jobs: Vec<Job>,
    primitives: u64,
    direct: Option<Direct>,
    forecast: Forecast,
    has_slabs: bool,
    wanted_slots: Slots,
    rounds: Vec<Round>,
}

struct Round {
    items: Range<u32>,
    state: State,
}

enum State {
    ToDo,
    /// With the room that it was given, and the place of its statuses among the fetched bytes.
    Recorded(Slots, Range<usize>),
    /// With how many primitives it drew directly, and how many it binned.
    Done(u64, u64),
}

impl Rounds {
    /// `forecast` is for a GPU that draws small primitives directly.
    pub fn new(
        gpu: &Gpu,
        kind: PrimitiveKind,
        jobs: Vec<Job>,
        (items, primitives): (u32, u64),
        direct: Option<Direct>,
        forecast: Forecast,
    ) -> Self {
        let views = jobs.len() as u64;
        let parts = (u64::from(items) * views).div_ceil(gpu.submit_items.into());
        Self {
            kind,
            primitives,
            direct,
            forecast: Forecast { needs_bins: forecast.needs_bins || direct.is_none(), ..forecast },
            has_slabs: jobs.iter().any(|job| job.slab_ends[0] < f32::MAX),
            wanted_slots: [FIRST_QUEUE_SLOTS / views, FIRST_CLIP_SLOTS / views, FIRST_LIST_SLOTS],
            rounds: split(0..items, parts).collect(),
            jobs,
        }
    }

    /// How much the next recording fetches at most.
    pub fn status_bytes(&self) -> usize {
        self.rounds.len() * self.jobs.len() * size_of::<Status>()
    }

    /// Records the rounds that are still to do. `tiers` are drawn in their order.
    pub fn record(
        &mut self,
        workspace: &mut Workspace,
        tiers: &[Vec<&Page>],
        mvps: &[&[Mvp]],
        clears: bool,
    ) -> Result<()> {
        let slots = self.reserve_slots(workspace);
        let to_do: Vec<usize> =
            (0..self.rounds.len()).filter(|&i| matches!(self.rounds[i].state, State::ToDo)).collect();
        for (turn, round) in to_do.into_iter().enumerate() {
            // Each round has a submit of its own, which stays clear of a desktop's watchdog.
            if turn > 0 {
                workspace.commands.submit_throttled(&workspace.gpu)?;
            }
            let items = self.rounds[round].items.clone();
            let [queue_capacity, clip_capacity, list_capacity] = slots.map(|slots| slots as u32);
            let jobs = self.jobs.iter().map(|&job| Job {
                clears_keys: (clears && turn == 0 && self.direct.is_some()).into(),
                tiles_clear_keys: (clears && turn == 0 && self.direct.is_none()).into(),
                first_item: items.start,
                end_item: items.end,
                queue_capacity,
                clip_capacity,
                list_capacity,
                ..job
            });
            let (jobs, kernels): (Vec<Job>, _) = (jobs.collect(), RoundKernels::of(self.kind));
            let begin = if let ([job], [[mvp]], true) = (&jobs[..], mvps, workspace.gpu.brings_jobs) {
                workspace.lone = Lone(*job, *mvp);
                &kernels.begin_lone
            } else {
                workspace.write_jobs(&jobs, mvps)?;
                &kernels.begin
            };
            let tile_groups = workspace.tile_groups(jobs[0].viewport.tiles(), jobs.len());
            workspace.run(&self.dispatches(begin, tiers, &items, slots, tile_groups));
            let statuses = workspace.fetch(Store::Bins, 0..self.jobs.len() * size_of::<Status>());
            self.rounds[round].state = State::Recorded(slots, statuses);
        }
        Ok(())
    }

    fn dispatches<'p>(
        &self,
        begin: &'static Kernel,
        tiers: &[Vec<&'p Page>],
        items: &Range<u32>,
        slots: Slots,
        tile_groups: [usize; 3],
    ) -> Vec<Dispatch<'p>> {
        let (kernels, views, viewport) = (RoundKernels::of(self.kind), self.jobs.len(), &self.jobs[0].viewport);
        let tiles = viewport.tiles();
        let share_of = |groups: u32| (groups as usize).div_ceil(views.next_power_of_two());
        let looping = |kernel, threads: u64, group: u32| {
            let groups = (threads.div_ceil(group.into()) as usize).next_power_of_two().min(share_of(LOOPING_GROUPS));
            Dispatch { kernel, page: None, groups: [groups, 1, views] }
        };

        let to_clear = if self.direct.is_some() { viewport.window.area() / 8 } else { tiles.area() };
        let mut dispatches = vec![looping(begin, to_clear as u64, GROUP)];
        let first_outranked = first_outranked_item(tiers);
        let draw_page = |kernel, page: &'p Page| {
            let count = (page.items.start.max(items.start)..page.items.end.min(items.end)).len();
            let wanted = if page.items.start < first_outranked { WANTED_GROUPS } else { CULLING_GROUPS };
            let groups = count.div_ceil(MAX_GROUP_ITEMS as usize).max(count.min(share_of(wanted)));
            (count > 0).then_some(Dispatch { kernel, page: Some(&page.bind_group), groups: [groups, 1, views] })
        };
        let (setup, ties) = self.direct.map_or((&kernels.setup, None), |direct| kernels.direct_setup.passes(direct));
        let slabs = if self.has_slabs { SLAB_ENDS.len() + 1 } else { 1 };
        // Triangles tell their slab by the number of updates. A cloud without tiers is updated between its pages.
        let updates_by_page = self.kind == PrimitiveKind::Points && tiers.len() == 1;
        for (step, pages) in tiers.iter().flat_map(|pages| std::iter::repeat_n(pages, slabs)).enumerate() {
            for (number, page) in pages.iter().enumerate() {
                let begins_later_step = step > 0 && number == 0;
                let begins_later_page = updates_by_page && number > 0;
                if self.direct.is_some() && (begins_later_step || begins_later_page) {
                    dispatches.push(Dispatch::hi_z(self.kind, tiles, views));
                }
                dispatches.extend(draw_page(setup, page));
            }
        }
        if let Some(ties) = ties {
            dispatches.push(Dispatch::hi_z(self.kind, tiles, views));
            dispatches.extend(tiers.iter().flatten().filter_map(|page| draw_page(ties, page)));
        }
        if self.forecast.needs_clipping {
            dispatches.push(looping(&CLIP, self.primitives.min(slots[1]), CLIP_GROUP));
        }
        if self.forecast.needs_bins {
            dispatches.push(looping(&kernels.bin, self.primitives * tiles.area() as u64, GROUP));
            dispatches.push(Dispatch { kernel: &kernels.tile, page: None, groups: tile_groups });
        }
        dispatches
    }

    /// Reads the statuses of the recorded rounds, and returns whether all are done. One that overflowed is to do again,
    /// with more room or in parts.
    pub fn settle(&mut self, gpu: &Gpu, fetched: &[u8]) -> bool {
        for round in std::mem::take(&mut self.rounds) {
            let State::Recorded(slots, place) = &round.state else {
                self.rounds.push(round);
                continue;
            };
            let statuses: Vec<Status> = bytemuck::pod_collect_to_vec(&fetched[place.clone()]);
            let queued = |status: &Status| u64::from(status.small) + u64::from(status.large);
            let needs = statuses.iter().map(|status| [queued(status), status.unclipped.into(), status.overfull.into()]);
            let needed: Slots = needs.fold([0; 3], |most, needs| [0, 1, 2].map(|i| most[i].max(needs[i])));
            if (0..3).all(|i| needed[i] <= slots[i]) {
                let direct = statuses.iter().map(|status| u64::from(status.direct)).sum();
                self.rounds.push(Round { state: State::Done(direct, statuses.iter().map(queued).sum()), ..round });
                continue;
            }
            self.forecast = self.forecast.or(Forecast { needs_bins: true, needs_clipping: needed[1] > 0 });
            // Some room to spare, because the counts change with the camera.
            self.wanted_slots = [0, 1, 2].map(|i| self.wanted_slots[i].max(needed[i] + needed[i] / 2));
            let most = self.most_slots(gpu);
            self.rounds.extend(split(round.items, (0..3).map(|i| needed[i].div_ceil(most[i])).fold(1, u64::max)));
        }
        self.rounds.iter().all(|round| matches!(round.state, State::Done(..)))
    }

    /// Makes every round one to do again.
    pub fn restart(&mut self) {
        self.rounds.iter_mut().for_each(|round| round.state = State::ToDo);
    }

    /// How many primitives have been drawn directly, and how many binned.
    pub fn counts(&self) -> (u64, u64) {
        self.rounds.iter().fold((0, 0), |sums, round| match round.state {
            State::Done(direct, binned) => (sums.0 + direct, sums.1 + binned),
            _ => sums,
        })
    }

    /// The bytes that one more slot for each view takes.
    fn slot_bytes(&self) -> Slots {
        let queued = if self.kind == PrimitiveKind::Points { size_of::<Splat>() } else { size_of::<Triangle>() };
        let tiles = self.jobs[0].viewport.tiles();
        [queued, size_of::<Unclipped>(), 4 * tiles.area()].map(|bytes| (bytes * self.jobs.len()) as u64)
    }

    fn most_slots(&self, gpu: &Gpu) -> Slots {
        let all_views = if gpu.info.software { MAX_SOFTWARE_QUEUE_SLOTS } else { MAX_QUEUE_SLOTS };
        let queue = (all_views / self.jobs.len() as u64).max(CLUSTER_LIST);
        let ([queued, unclipped, listed], limit) = (self.slot_bytes(), gpu.buffer_limit);
        let list = (limit.min(MAX_ENTRY_BYTES) / listed).min(MAX_LIST.into());
        [queue.min(limit / queued), queue.min(limit / unclipped), list]
    }

    /// Grows the buffers as far as is wanted and allowed, and returns the room there is for the stages that will run.
    fn reserve_slots(&self, workspace: &mut Workspace) -> Slots {
        let (bytes, most) = (self.slot_bytes(), self.most_slots(&workspace.gpu));
        let will_run = [self.forecast.needs_bins, self.forecast.needs_clipping, self.forecast.needs_bins];
        std::array::from_fn(|i| {
            if !will_run[i] {
                return 0;
            }
            workspace.reserve(SLOT_STORES[i], self.wanted_slots[i].min(most[i]) * bytes[i]);
            (workspace.size(SLOT_STORES[i]) / bytes[i]).min(most[i])
        })
    }
}

/// The item from which on nearly all are expected to be culled. That is so after the first two tiers of a cloud that is
/// big enough for several pages, and whose best points could be told apart from the rest.
fn first_outranked_item(tiers: &[Vec<&Page>]) -> u32 {
    let [_, _, third, .., last] = tiers else { return u32::MAX };
    let [first_page, .., last_page] = last[..] else { return u32::MAX };
    let has_real_tiers = first_page.items.start >= last_page.items.end / 16;
    third.first().filter(|_| has_real_tiers).map_or(u32::MAX, |page| page.items.start)
}

/// `items` in up to `parts` rounds, and in at least one.
fn split(items: Range<u32>, parts: u64) -> impl Iterator<Item = Round> {
    let parts = parts.min(items.len() as u64).max(1);
    let border = move |part: u64| items.start + (u64::from(items.end - items.start) * part / parts) as u32;
    (0..parts).map(move |part| Round { items: border(part)..border(part + 1), state: State::ToDo })
}
