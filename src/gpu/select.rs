//! Selecting among resident points.

use super::Canvas;
use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Job, Status};
use super::pages::Resident;
use super::tuning::{MAX_GROUP_ITEMS, SELECT_GROUP_ITEMS};
use super::workspace::{Dispatch, Store};
use crate::error::Result;
use crate::gpu::fence::Fence;

/// Room for the points that are too close to an edge to call. With more, the CPU does the whole job.
const TOO_CLOSE_BYTES: u64 = 256 << 10;
/// The first of those come back with the count, which usually saves a second trip.
const EAGER_BYTES: usize = 32 << 10;

impl Canvas {
    /// Leaves a mask of `words` on the device, and returns the drawable and the index of each point that it could not
    /// judge. Returns nothing if there are too many of those, or the mask does not fit.
    pub fn select(&mut self, resident: &Resident, fences: &[Fence], words: usize) -> Result<Option<Vec<[u32; 2]>>> {
        let (gpu, workspace) = (self.workspace.gpu.clone(), &mut self.workspace);
        let pages = || resident.clouds.iter().flatten();
        if 8 * words as u64 > gpu.buffer_limit || pages().any(|page| page.items.len() as u32 > 65535 * MAX_GROUP_ITEMS)
        {
            return Ok(None);
        }
        gpu.guarded(|| {
            workspace.reserve(Store::PointKeys, 8 * words as u64);
            workspace.reserve(Store::Queue, TOO_CLOSE_BYTES);
            workspace.reserve(Store::Readback, TOO_CLOSE_BYTES);
            workspace.write_job(&Job::default(), fences)?;
            workspace.clear(Store::PointKeys);
            workspace.clear(Store::Bins);
            let dispatches = pages().map(|page| Dispatch {
                kernel: KernelId(Stage::Select, Kind::Points),
                page: Some(&page.bind_group),
                groups: [(page.items.len() as u32).div_ceil(SELECT_GROUP_ITEMS).min(65535), 1],
            });
            workspace.run(&dispatches.collect::<Vec<_>>());

            let (status, first) =
                (workspace.fetch(Store::Bins, size_of::<Status>()), workspace.fetch(Store::Queue, EAGER_BYTES));
            let (bytes, eager) = gpu.read(workspace.submit()?, |fetched| {
                let bytes = 8 * bytemuck::pod_read_unaligned::<Status>(&fetched[status]).small as usize;
                (bytes, fetched[first].get(..bytes).map(bytemuck::pod_collect_to_vec))
            })?;
            match eager {
                None if bytes as u64 <= TOO_CLOSE_BYTES => {
                    workspace.read(Store::Queue, bytes, bytemuck::pod_collect_to_vec).map(Some)
                }
                eager => Ok(eager),
            }
        })
    }

    /// The mask that [`Canvas::select`] left.
    pub fn mask(&mut self, words: usize) -> Result<Vec<u64>> {
        self.workspace
            .gpu
            .clone()
            .guarded(|| self.workspace.read(Store::PointKeys, 8 * words, super::canvas::copy_keys))
    }
}
