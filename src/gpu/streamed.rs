//! Drawing points that stay on the host.
//!
//! The bus is the limit, so as little as possible crosses it. All threads project points, hold them against the floors
//! that the GPU last reported, and write the few that can still win straight into mapped memory. Meanwhile the GPU
//! copies and draws the wave before.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use wgpu::WriteOnly;

use super::device::Mapping;
use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Job, Status};
use super::tuning::{GROUP, STAGING_BYTES};
use super::workspace::{Dispatch, NO_OBJECTS, Store, Workspace};
use crate::base::profile::Profile;
use crate::error::Result;
use crate::prepare::cluster::CLUSTER_POINTS;
use crate::raster::binning::{Floors, TileList, Work, sift_points};
use crate::raster::setup::{Splat, Viewport};

/// A thread takes this many clusters at a time, as long as it has room for all their points.
const TURN_CLUSTERS: usize = 4;
const TURN_BYTES: usize = TURN_CLUSTERS * CLUSTER_POINTS * size_of::<Splat>();

impl Workspace {
    /// Adds `work` to the keys of the points.
    pub fn draw_streamed(&mut self, job: &Job, work: &[Work], profile: &mut Profile) -> Result<()> {
        let (gpu, tiles) = (self.gpu.clone(), job.viewport.tiles());
        let wave_bytes =
            STAGING_BYTES.min(gpu.buffer_limit).min((work.len().div_ceil(TURN_CLUSTERS) * TURN_BYTES) as u64);
        let table_bytes = size_of::<Status>() + tiles.area() * size_of::<TileList>();
        self.reserve(Store::Queue, wave_bytes);
        self.reserve(Store::Readback, table_bytes as u64);

        let (next, mut floors) = (AtomicUsize::new(0), vec![0; tiles.area()]);
        let mut table: Option<Mapping> = None;
        while next.load(Ordering::Relaxed) < work.len() {
            let started = Instant::now();
            let sieve =
                Sieve { viewport: &job.viewport, work, next: &next, floors: Floors::new(&floors, tiles.width()) };
            let count = self.fill_in_parts(Store::Queue, wave_bytes, |staging| sieve.fill(staging))?
                / size_of::<Splat>() as u64;
            profile.add_time("host sift", started.elapsed());
            profile.direct += count;

            let started = Instant::now();
            if let Some(table) = table.take() {
                gpu.read(table, |bytes| read_floors(bytes, &mut floors))?;
            }
            self.write_job(&Job { end_item: count as u32, ..*job }, NO_OBJECTS)?;
            let run = |stage, groups| Dispatch { kernel: KernelId(stage, Kind::Points), page: None, groups };
            self.run(&[run(Stage::Splats, [(count as u32).div_ceil(GROUP), 1]), Dispatch::floors(Kind::Points, tiles)]);
            self.fetch(Store::Bins, table_bytes);
            table = Some(self.submit()?);
            profile.add_time("host wait", started.elapsed());
        }
        table.map_or(Ok(()), |table| gpu.read(table, |_| ()))
    }
}

fn read_floors(table: &[u8], floors: &mut [u32]) {
    for (floor, list) in floors.iter_mut().zip(table[size_of::<Status>()..].chunks_exact(size_of::<TileList>())) {
        *floor = bytemuck::pod_read_unaligned::<TileList>(list).floor;
    }
}

struct Sieve<'a> {
    viewport: &'a Viewport,
    work: &'a [Work<'a>],
    /// The first cluster that no thread has taken.
    next: &'a AtomicUsize,
    floors: Floors<'a>,
}

impl Sieve<'_> {
    /// Gives each thread a part of `staging` to fill, and returns the bytes that they used.
    fn fill(&self, mut staging: WriteOnly<[u8]>) -> Vec<std::ops::Range<u64>> {
        let count = rayon::current_num_threads().min(staging.len() / TURN_BYTES);
        let length = staging.len() / TURN_BYTES / count * TURN_BYTES;
        let parts: Vec<_> = (0..count).filter_map(|_| staging.split_off(..length)).collect();
        let used = parts.into_par_iter().with_max_len(1).map(|part| self.fill_part(part));
        used.enumerate().map(|(part, used)| (part * length) as u64..(part * length + used) as u64).collect()
    }

    fn fill_part(&self, mut room: WriteOnly<[u8]>) -> usize {
        let (size, level, mut kept) = (room.len(), Level::new(), Vec::new());
        while room.len() >= TURN_BYTES {
            let Some(rest) = self.work.get(self.next.fetch_add(TURN_CLUSTERS, Ordering::Relaxed)..) else { break };
            kept.clear();
            for work in rest.iter().take(TURN_CLUSTERS).filter(|work| !self.floors.hide(work.tiles, work.best_rank)) {
                let keep = |splats: &[Splat]| kept.extend_from_slice(splats);
                dispatch!(level, _simd => sift_points(self.viewport, work, Some(self.floors), keep));
            }
            // Mapped memory may bypass the cache, and wants long writes in order.
            if let Some(mut place) = room.split_off(..size_of_val(kept.as_slice())) {
                place.copy_from_slice(bytemuck::cast_slice(&kept));
            }
        }
        size - room.len()
    }
}
