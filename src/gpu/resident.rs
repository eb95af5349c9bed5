//! Drawing resident clusters: setup and binning on the GPU.
//!
//! A *round* is one sequence of dispatches (begin, setup, clip, bin, tile) over a range of items. Nearly always one
//! round draws a whole layer. If a queue or a list overflows, the buffers grow and the round is drawn again; at their
//! limit, the range is split. Keys only ever rise, so drawing something twice does no harm.

use std::ops::Range;

use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Job, MAX_LIST, Status, Unclipped};
use super::pages::Page;
use super::tuning::*;
use super::workspace::{Dispatch, Store, Workspace};
use crate::error::Result;
use crate::raster::setup::{Transform, Viewport};

/// The most primitives that one round bins. The lower limit keeps a thread's loops short enough for lavapipe.
const MAX_QUEUE_SLOTS: u64 = 1 << 22;
const MAX_SOFTWARE_QUEUE_SLOTS: u64 = 1 << 16;
/// The lists of all tiles together never take more than this.
const MAX_ENTRY_BYTES: u64 = 256 << 20;

/// One layer of one window.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub kind: Kind,
    pub viewport: Viewport,
    pub transforms: &'a [Transform],
    pub tiers: &'a [Vec<Page>],
    pub primitives: u64,
    pub has_surface: bool,
    /// Without these, the stages that would find nothing to do are left out. They are only forecasts: if one proves
    /// wrong, the round is drawn again.
    pub may_need_bins: bool,
    pub may_need_clipping: bool,
    /// Where the slabs of depth end, if hidden triangles are to be culled.
    pub slab_ends: Option<[f32; 2]>,
}

impl Pass<'_> {
    pub fn items(&self) -> Range<u32> {
        0..self.tiers.iter().flatten().last().map_or(0, |page| page.items.end)
    }
}

impl Status {
    pub fn queued(&self) -> u64 {
        u64::from(self.small) + u64::from(self.large)
    }

    /// Whether everything that the round was given has been drawn.
    pub fn is_complete(&self, job: &Job) -> bool {
        self.queued() <= job.queue_capacity.into() && self.unclipped <= job.clip_capacity && self.overfull == 0
    }
}

impl Workspace {
    /// Draws a pass, waits for it, and returns the statuses of the rounds that counted.
    pub fn draw_resident(&mut self, pass: &Pass, clears_keys: bool, counts: bool) -> Result<Vec<Status>> {
        let mut to_do = split(pass.items(), pass.items().end.div_ceil(self.gpu.submit_items).max(1));
        let (mut done, mut clears_keys, pass) = (Vec::new(), clears_keys, &mut { *pass });
        while let Some(items) = to_do.pop() {
            let job = self.record_round(pass, items.clone(), std::mem::take(&mut clears_keys), counts)?;
            let status: Status = self.read(Store::Bins, size_of::<Status>(), bytemuck::pod_read_unaligned)?;
            if status.is_complete(&job) {
                done.push(status);
            } else {
                pass.may_need_clipping |= status.unclipped > 0;
                pass.may_need_bins |= status.unclipped > 0 || status.queued() > 0;
                to_do.extend(split(items, self.grow_for(pass, &status)));
            }
        }
        Ok(done)
    }

    pub fn record_round(&mut self, pass: &Pass, items: Range<u32>, clears_keys: bool, counts: bool) -> Result<Job> {
        let job = Job {
            viewport: pass.viewport,
            slab_ends: pass.slab_ends.unwrap_or([f32::MAX; 2]),
            clears_keys: clears_keys.into(),
            first_item: items.start,
            end_item: items.end,
            has_surface: pass.has_surface.into(),
            counts: counts.into(),
            ..self.capacities(pass)
        };
        self.write_job(&job, pass.transforms)?;
        self.run(&self.dispatches(pass, &job));
        Ok(job)
    }

    fn dispatches<'a>(&self, pass: &'a Pass, job: &Job) -> Vec<Dispatch<'a>> {
        let tiles = pass.viewport.tiles();
        let (columns, rows) = (tiles.width() as u32, tiles.height() as u32);
        let plain = |stage, groups| Dispatch { kernel: KernelId(stage, pass.kind), page: None, groups };
        let looping = |threads: u64, group: u32| {
            [threads.div_ceil(group.into()).next_power_of_two().min(LOOPING_GROUPS.into()) as u32, 1]
        };
        let direct = self.gpu.draws_directly(pass.kind, &pass.viewport);

        let mut dispatches = vec![plain(Stage::Begin, looping(pass.viewport.window.area() as u64 / 8, GROUP))];
        let slabs = if pass.slab_ends.is_some() { SLAB_ENDS.len() + 1 } else { 1 };
        let tiers = || pass.tiers.iter().filter(|tier| !tier.is_empty());
        // Triangles count their slabs by the floors. A cloud without tiers has only its pages to find them between.
        let steps_by_page = pass.kind == Kind::Points && tiers().count() == 1;
        for (step, tier) in tiers().flat_map(|tier| std::iter::repeat_n(tier, slabs)).enumerate() {
            for (number, page) in tier.iter().enumerate() {
                if direct && if number == 0 { step > 0 } else { steps_by_page } {
                    dispatches.push(Dispatch::floors(pass.kind, tiles));
                }
                let items = page.items.end.min(job.end_item).saturating_sub(page.items.start.max(job.first_item));
                let groups = items.div_ceil(MAX_GROUP_ITEMS).max(items.min(WANTED_GROUPS));
                let setup = plain(Stage::Setup { direct }, [groups, 1]);
                dispatches.extend((items > 0).then_some(Dispatch { page: Some(&page.bind_group), ..setup }));
            }
        }
        if pass.may_need_clipping {
            dispatches.push(plain(Stage::Clip, looping(pass.primitives.min(job.clip_capacity.into()), CLIP_GROUP)));
        }
        if pass.may_need_bins {
            dispatches.push(plain(Stage::Bin, looping(pass.primitives * tiles.area() as u64, GROUP)));
            dispatches.push(plain(Stage::Tile, [columns, rows]));
        }
        dispatches
    }

    /// The most slots that the queue, the clipper's queue and a tile's list may have.
    fn most_slots(&self, pass: &Pass) -> [u64; 3] {
        let limit = self.gpu.buffer_limit;
        let queue = if self.gpu.info.software { MAX_SOFTWARE_QUEUE_SLOTS } else { MAX_QUEUE_SLOTS };
        let [queued, unclipped, listed] = slot_bytes(pass);
        [
            queue.min(limit / queued),
            queue.min(limit / unclipped),
            (limit.min(MAX_ENTRY_BYTES) / listed).min(MAX_LIST.into()),
        ]
    }

    fn reserve_slots(&mut self, pass: &Pass, wanted: [u64; 3]) -> [u32; 3] {
        let (bytes, most) = (slot_bytes(pass), self.most_slots(pass));
        std::array::from_fn(|i| {
            let store = [Store::Queue, Store::ClipQueue, Store::Entries][i];
            self.reserve(store, wanted[i].min(most[i]) * bytes[i]);
            (self.size(store) / bytes[i]).min(most[i]) as u32
        })
    }

    fn capacities(&mut self, pass: &Pass) -> Job {
        let first = [FIRST_QUEUE_SLOTS, FIRST_CLIP_SLOTS, FIRST_LIST_SLOTS];
        let [queue_capacity, clip_capacity, list_capacity] = self.reserve_slots(pass, first);
        let queue_capacity = if pass.may_need_bins { queue_capacity } else { 0 };
        let clip_capacity = if pass.may_need_clipping { clip_capacity } else { 0 };
        Job { queue_capacity, clip_capacity, list_capacity, ..Job::default() }
    }

    /// Grows the buffers as far as a failed round asks and the limits allow. Returns how many parts its items must
    /// be split into for that to be enough.
    fn grow_for(&mut self, pass: &Pass, status: &Status) -> u32 {
        let needed = [status.queued(), status.unclipped.into(), status.overfull.into()];
        // Some room to spare, because the counts change with the camera.
        let slots = self.reserve_slots(pass, needed.map(|needed| needed + needed / 2));
        (0..3).map(|i| needed[i].div_ceil(slots[i].into()) as u32).fold(1, u32::max)
    }
}

/// The bytes that a slot takes in the queue, in the clipper's queue, and in the lists of all tiles together.
fn slot_bytes(pass: &Pass) -> [u64; 3] {
    [pass.kind.queued_bytes(), size_of::<Unclipped>() as u64, 4 * pass.viewport.tiles().area() as u64]
}

/// `items` in up to `parts` ranges, the last first.
fn split(items: Range<u32>, parts: u32) -> Vec<Range<u32>> {
    let parts = u64::from(parts).min(items.len() as u64).max(1);
    let border = |part: u64| items.start + (items.len() as u64 * part / parts) as u32;
    (0..parts).rev().map(|part| border(part)..border(part + 1)).collect()
}
