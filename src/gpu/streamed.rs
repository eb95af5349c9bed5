//! Drawing points that stay on the host.
//!
//! The bus is the limit, so as little as possible crosses it. All threads project points, compare them with the hi-Z
//! that the GPU last reported, and write the few that can still win straight into mapped memory. Meanwhile the GPU
//! copies and draws the wave before.

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::dispatch;
use rayon::prelude::*;
use wgpu::WriteOnly;

use super::device::Mapping;
use super::kernels::{Direct, SPLATS};
use super::layout::{Job, Store, tile_offset};
use super::tuning::{GROUP, STAGING_BYTES};
use super::workspace::{Dispatch, Workspace};
use crate::base::profile::Profile;
use crate::base::simd::simd_level;
use crate::error::Result;
use crate::prepare::PrimitiveKind;
use crate::prepare::cluster::CLUSTER_POINTS;
use crate::raster::binning::{HiZ, TileList, Work, sift_points};
use crate::raster::setup::{Splat, Viewport};

/// A thread takes this many clusters at a time, as long as it has room for all their points.
const TURN_CLUSTERS: usize = 4;
const TURN_BYTES: usize = TURN_CLUSTERS * CLUSTER_POINTS * size_of::<Splat>();

/// Adds `work` to the keys of one view's points. This recording does wait, but only for the hi-Z of the wave before.
pub(super) fn draw_streamed(
    workspace: &mut Workspace,
    direct: Direct,
    job: &Job,
    work: &[Work],
    profile: &mut Profile,
) -> Result<()> {
    let (gpu, tiles) = (workspace.gpu.clone(), job.viewport.tiles());
    let wave_bytes = STAGING_BYTES.min(gpu.buffer_limit).min((work.len().div_ceil(TURN_CLUSTERS) * TURN_BYTES) as u64);
    let (table_start, table_bytes) =
        (tile_offset(job.first_tile as usize) as usize, tiles.area() * size_of::<TileList>());
    workspace.reserve(Store::Queue, wave_bytes);
    workspace.reserve(Store::HiZReadback, table_bytes as u64);
    let readback = workspace.buffer(Store::HiZReadback).clone();

    let (next, mut hi_z) = (AtomicUsize::new(0), vec![0; tiles.area()]);
    let has_more = || next.load(Ordering::Relaxed) < work.len();
    let mut table: Option<Mapping> = None;
    while has_more() {
        let sieve = Sieve { viewport: &job.viewport, work, next: &next, hi_z: HiZ::new(&hi_z, tiles.width()) };
        let sift = || workspace.fill_in_parts(Store::Queue, wave_bytes, |staging| sieve.fill(staging));
        let count = profile.time("host sift", sift)? as usize / size_of::<Splat>();
        profile.direct += count as u64;

        if let Some(table) = table.take() {
            profile.time("host wait", || gpu.read(table, |bytes| read_hi_z(bytes, &mut hi_z)))?;
        }
        workspace.write_jobs(&[Job { end_item: count as u32, ..*job }], &[])?;
        let (first, second) = SPLATS.passes(direct);
        for kernel in [first].into_iter().chain(second) {
            workspace.run(&[Dispatch { kernel, page: None, groups: [count.div_ceil(GROUP as usize), 1, 1] }]);
        }
        if has_more() {
            workspace.run(&[Dispatch::hi_z(PrimitiveKind::Points, tiles, 1)]);
            workspace.copy(Store::Bins, table_start..table_start + table_bytes, &readback, 0);
            table = Some(gpu.map(&readback, table_bytes as u64, workspace.commands.submit(&gpu)?));
        } else {
            workspace.commands.submit_throttled(&gpu)?;
        }
    }
    Ok(())
}

fn read_hi_z(table: &[u8], hi_z: &mut [u32]) {
    for (reached, list) in hi_z.iter_mut().zip(table.chunks_exact(size_of::<TileList>())) {
        *reached = bytemuck::pod_read_unaligned::<TileList>(list).hi_z;
    }
}

struct Sieve<'a> {
    viewport: &'a Viewport,
    work: &'a [Work<'a>],
    /// The first cluster that no thread has taken.
    next: &'a AtomicUsize,
    hi_z: HiZ<'a>,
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
        let (size, level, mut kept) = (room.len(), simd_level(), Vec::new());
        while room.len() >= TURN_BYTES {
            let Some(rest) = self.work.get(self.next.fetch_add(TURN_CLUSTERS, Ordering::Relaxed)..) else { break };
            kept.clear();
            for work in rest.iter().take(TURN_CLUSTERS).filter(|work| !self.hi_z.hide(work.tiles, work.best_rank)) {
                let keep = |splats: &[Splat]| kept.extend_from_slice(splats);
                dispatch!(level, _simd => sift_points(self.viewport, work, Some(self.hi_z), keep));
            }
            // Mapped memory may bypass the cache, and wants long writes in order.
            if let Some(mut place) = room.split_off(..size_of_val(kept.as_slice())) {
                place.copy_from_slice(bytemuck::cast_slice(&kept));
            }
        }
        size - room.len()
    }
}
