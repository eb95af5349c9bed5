//! Drawing with the CPU binner: the host sets up and bins every primitive, and the tile shader draws them all.

use super::kernels::Kernel;
use super::layout::{Job, MAX_LIST, Store, tile_offset};
use super::tuning::HOST_WAVE_BYTES;
use super::workspace::{Dispatch, HostBands, Workspace};
use crate::base::profile::Profile;
use crate::error::Result;
use crate::raster::binning::{Bands, Primitive, TileList, TileLists, Work, next_wave};

/// A primitive that may touch more tiles than this counts for more in a wave, which bounds the lists' memory.
const FREE_TILES: usize = 1024;

/// Adds the `work` of each view to its keys. Views share a dispatch as long as each takes one wave; otherwise the GPU
/// draws a wave while the host bins the next.
pub(super) fn draw_host_binned<'w, P: Primitive>(
    workspace: &mut Workspace,
    kernel: &'static Kernel,
    bands_of: fn(&mut HostBands) -> &mut Bands<P>,
    jobs: &[Job],
    work: impl Fn(usize) -> Vec<Work<'w>>,
    profile: &mut Profile,
) -> Result<()> {
    let jobs: Vec<Job> = jobs.iter().map(|&job| Job { list_capacity: MAX_LIST, ..job }).collect();
    workspace.write_jobs(&jobs, &[])?;
    let mut bands = std::mem::take(bands_of(&mut workspace.bands));
    let lists = vec![TileList::default(); jobs.len() * jobs[0].viewport.tiles().area()];
    let mut sender = Sender { workspace, kernel, jobs: &jobs, lists, used_bytes: [0; 2] };
    let sent = (0..jobs.len()).try_for_each(|view| sender.send_view(view, &work(view), &mut bands, profile));
    sent.and_then(|()| profile.time("host upload", || sender.dispatch()))?;
    *bands_of(&mut workspace.bands) = bands;
    Ok(())
}

/// Gathers waves in the GPU's buffers until they must be drawn.
struct Sender<'a> {
    workspace: &'a mut Workspace,
    kernel: &'static Kernel,
    jobs: &'a [Job],
    /// The lists that have been sent and not drawn, for all tiles of all views.
    lists: Vec<TileList>,
    /// How much those take of the queue and of the entries.
    used_bytes: [u64; 2],
}

const STORES: [Store; 2] = [Store::Queue, Store::Entries];

impl Sender<'_> {
    fn send_view<P: Primitive>(
        &mut self,
        view: usize,
        mut work: &[Work],
        bands: &mut Bands<P>,
        profile: &mut Profile,
    ) -> Result<()> {
        let (viewport, limit) = (&self.jobs[view].viewport, self.workspace.gpu.buffer_limit);
        let cost = |work: &Work| {
            let most_tiles = P::most_bands(viewport, work) * work.tiles.width();
            work.cluster.count as usize * most_tiles.div_ceil(FREE_TILES)
        };
        let mut budget = HOST_WAVE_BYTES.min(limit as usize / 2) / size_of::<P>();
        while !work.is_empty() {
            let mut rest = work;
            let wave = next_wave(&mut rest, budget, cost);
            profile.time("host setup", || bands.fill(viewport, wave, None));
            let bin = |[queue, entries]: [u64; 2]| {
                TileLists::new(viewport, bands, (queue / size_of::<P>() as u64) as u32, (entries / 4) as u32)
            };
            let mut lists = profile.time("host bin", || bin(self.used_bytes));

            let primitives = (0..viewport.tiles().height()).flat_map(|band| bands.band(band)).map(bytemuck::cast_slice);
            let entry_count: usize = lists.entries_by_band.iter().map(Vec::len).sum();
            let bytes = [primitives.clone().map(|piece: &[u8]| piece.len() as u64).sum(), 4 * entry_count as u64];
            // A single cluster always fits: windows are cut to make sure of it.
            if bytes[0].max(bytes[1]) > limit && wave.len() > 1 {
                budget /= 2;
                continue;
            }
            if self.make_room(bytes)? {
                lists = profile.time("host bin", || bin(self.used_bytes));
            }
            profile.time("host upload", || {
                let entries = lists.entries_by_band.iter().map(|entries| bytemuck::cast_slice(entries));
                self.workspace.write(Store::Queue, self.used_bytes[0], primitives)?;
                self.workspace.write(Store::Entries, self.used_bytes[1], entries)?;
                self.used_bytes = [0, 1].map(|i| self.used_bytes[i] + bytes[i]);
                self.lists[view * lists.tiles.len()..][..lists.tiles.len()].copy_from_slice(&lists.tiles);
                if rest.is_empty() { Ok(()) } else { self.dispatch_now() }
            })?;
            profile.binned += bands.count();
            work = rest;
        }
        Ok(())
    }

    /// Makes room for so many more bytes. Returns whether that took drawing the waves of earlier views.
    fn make_room(&mut self, bytes: [u64; 2]) -> Result<bool> {
        let needed = [0, 1].map(|i| self.used_bytes[i] + bytes[i]);
        if (0..2).all(|i| needed[i] <= self.workspace.size(STORES[i])) {
            return Ok(false);
        }
        let has_waves = self.used_bytes != [0; 2];
        if has_waves {
            self.dispatch_now()?;
        }
        for i in 0..2 {
            let for_later_batches = needed[i].min(HOST_WAVE_BYTES as u64).max(bytes[i]);
            self.workspace
                .reserve(STORES[i], for_later_batches.next_power_of_two().min(self.workspace.gpu.buffer_limit));
        }
        Ok(has_waves)
    }

    fn dispatch_now(&mut self) -> Result<()> {
        self.dispatch()?;
        self.workspace.commands.submit_throttled(&self.workspace.gpu)
    }

    /// Runs the tile shader as often as the longest list takes.
    fn dispatch(&mut self) -> Result<()> {
        let tiles = self.jobs[0].viewport.tiles();
        let groups = [tiles.width(), tiles.height(), self.jobs.len()];
        let longest = self.lists.iter().map(|list| list.count).max().unwrap_or(0);
        for drawn in (0..longest).step_by(MAX_LIST as usize) {
            let parts: Vec<TileList> = self.lists.iter().map(|list| list.part(drawn, MAX_LIST)).collect();
            self.workspace.write(Store::Bins, tile_offset(0), [bytemuck::cast_slice(&parts)])?;
            self.workspace.run(&[Dispatch { kernel: self.kernel, page: None, groups }]);
        }
        self.lists.fill(TileList::default());
        self.used_bytes = [0; 2];
        Ok(())
    }
}
