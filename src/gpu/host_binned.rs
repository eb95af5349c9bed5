//! Drawing with the CPU binner: the host sets up and bins every primitive, and the tile shader draws them all.

use std::time::Instant;

use super::kernel::KernelId;
use super::layout::{Job, MAX_LIST, Status};
use super::tuning::HOST_WAVE_BYTES;
use super::workspace::{Dispatch, NO_OBJECTS, Store, Workspace};
use crate::base::profile::Profile;
use crate::error::Result;
use crate::raster::binning::{Bands, Primitive, TileList, TileLists, Work, next_wave};

/// A primitive that may touch more tiles than this counts for more in a wave, which bounds the lists' memory.
const FREE_TILES: usize = 1024;

impl Workspace {
    /// Adds `work` to the keys. The GPU draws one wave while the host bins the next.
    pub fn draw_host_binned<P: Primitive>(
        &mut self,
        kernel: KernelId,
        job: &Job,
        mut work: &[Work],
        bands: &mut Bands<P>,
        profile: &mut Profile,
    ) -> Result<()> {
        let viewport = &job.viewport;
        self.write_job(&Job { list_capacity: MAX_LIST, ..*job }, NO_OBJECTS)?;
        let cost = |work: &Work| {
            let most_tiles = P::most_bands(viewport, work) * work.tiles.width();
            work.cluster.count as usize * most_tiles.div_ceil(FREE_TILES)
        };
        let mut budget = HOST_WAVE_BYTES.min(self.gpu.buffer_limit as usize / 2) / size_of::<P>();
        while !work.is_empty() {
            let mut rest = work;
            let wave = next_wave(&mut rest, budget, cost);
            let started = Instant::now();
            bands.fill(viewport, wave, None);
            profile.add_time("host setup", started.elapsed());
            let started = Instant::now();
            let lists = TileLists::new(viewport, bands);
            profile.add_time("host bin", started.elapsed());

            let started = Instant::now();
            let primitives = (0..viewport.tiles().height()).flat_map(|band| bands.band(band)).map(bytemuck::cast_slice);
            let entries = lists.entries_by_band.iter().map(|entries| bytemuck::cast_slice(entries));
            let [queue_bytes, entry_bytes] = [total_bytes(primitives.clone()), total_bytes(entries.clone())];
            // A single cluster always fits: windows are cut to make sure of it.
            if queue_bytes.max(entry_bytes) > self.gpu.buffer_limit && wave.len() > 1 {
                budget /= 2;
                continue;
            }
            self.reserve(Store::Queue, queue_bytes.next_power_of_two().min(self.gpu.buffer_limit));
            self.reserve(Store::Entries, entry_bytes.next_power_of_two().min(self.gpu.buffer_limit));
            self.write(Store::Queue, 0, primitives)?;
            self.write(Store::Entries, 0, entries)?;
            self.draw_lists(kernel, job, &lists.tiles)?;
            self.commands.submit_throttled(&self.gpu)?;
            profile.add_time("host upload", started.elapsed());
            profile.binned += bands.count();
            work = rest;
        }
        Ok(())
    }

    /// Runs the tile shader as often as the longest list takes.
    fn draw_lists(&mut self, kernel: KernelId, job: &Job, lists: &[TileList]) -> Result<()> {
        let tiles = job.viewport.tiles();
        let groups = [tiles.width() as u32, tiles.height() as u32];
        let longest = lists.iter().map(|list| list.count).max().unwrap_or(0);
        for drawn in (0..longest).step_by(MAX_LIST as usize) {
            let parts: Vec<TileList> = lists.iter().map(|list| list.part(drawn, MAX_LIST)).collect();
            self.write(Store::Bins, size_of::<Status>() as u64, [bytemuck::cast_slice(&parts)])?;
            self.run(&[Dispatch { kernel, page: None, groups }]);
        }
        Ok(())
    }
}

fn total_bytes<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> u64 {
    pieces.map(|piece| piece.len() as u64).sum()
}
