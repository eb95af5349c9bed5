//! Sorting a big cloud into tiers and clusters on the GPU, as `prepare/cluster/cloud.rs` does on the host.
//!
//! It is a counting sort into small cells along a Z-order curve. The cloud crosses the bus twice, a block at a time:
//! once to be counted, and once to be scattered. So neither side needs room for a second copy of it.

use std::sync::Arc;

use glam::{UVec3, Vec3};
use wgpu::BufferUsages;

use super::device::Gpu;
use super::kernels::{COUNT, Kernel, MEASURE, SCATTER};
use super::layout::{Sorting, Store};
use super::tuning::{CELL_POINTS, GROUP, MOST_CELLS, STAGING_BYTES};
use super::workspace::{Dispatch, Workspace};
use crate::error::Result;
use crate::prepare::cluster::{CLUSTER_POINTS, Cluster, TIERS, Tiers, is_in_scan_order, typical_bounds};
use crate::scene::{CloudData, Point, PointRule, ValueType};

/// A cluster has each point and its index.
const CLUSTER_BYTES: u64 = (CLUSTER_POINTS * (size_of::<Point>() + 4)) as u64;
/// A dispatch has at most 65,535 workgroups in a row.
const GROUPS_IN_ROW: usize = 1 << 15;

/// A part of a tier that fits one binding.
pub(super) struct SortedPage {
    pub tier: usize,
    pub headers: wgpu::Buffer,
    pub words: wgpu::Buffer,
    first_place: u32,
    points: u32,
}

impl SortedPage {
    pub fn clusters(&self) -> u32 {
        self.points.div_ceil(CLUSTER_POINTS as u32)
    }
}

/// Whether the GPU can sort this cloud. The host keeps residuals beside their points, and leaves a scan in its order.
pub(super) fn can_sort(cloud: &CloudData) -> bool {
    cloud.residuals.is_none() && !is_in_scan_order(cloud)
}

pub(super) fn sort_cloud(gpu: &Arc<Gpu>, cloud: &CloudData, rule: PointRule) -> Result<Vec<SortedPage>> {
    // Its big buffers are of no use to a frame, so this workspace is not one of the pool's.
    let mut workspace = Workspace::new(gpu);
    let sorting = plan(gpu, cloud, rule);
    let tier_cells = 1 << sorting.axis_bits.iter().sum::<u32>();
    let cell_bytes = 4 * TIERS * tier_cells;

    let count = |workspace: &mut Workspace| {
        workspace.reserve(Store::Cells, cell_bytes as u64);
        workspace.clear(Store::Cells, cell_bytes);
        send_blocks(workspace, cloud, sorting, &[])
    };
    let mut cells: Vec<u32> = workspace.read_after(count, (Store::Cells, cell_bytes), bytemuck::pod_collect_to_vec)?;
    let total = cells.iter_mut().fold(0, |start, cell| start + std::mem::replace(cell, start));

    let start_of = |tier: usize| cells.get(tier * tier_cells).copied().unwrap_or(total);
    let pages = gpu
        .guarded(|| Ok((0..TIERS).flat_map(|tier| allocate(gpu, tier, start_of(tier), start_of(tier + 1))).collect()));
    let pages: Vec<SortedPage> = pages?;
    let (mapping, ()) = workspace.submit(0, |workspace| {
        workspace.write(Store::Cells, 0, [bytemuck::cast_slice(&cells)])?;
        send_blocks(workspace, cloud, sorting, &pages)?;
        pages.iter().try_for_each(|page| {
            let clusters = page.clusters() as usize;
            run_on_page(
                workspace,
                &MEASURE,
                sorting,
                page,
                [clusters.min(GROUPS_IN_ROW), clusters.div_ceil(GROUPS_IN_ROW), 1],
            )
        })
    })?;
    workspace.finish(mapping, |_| pages)
}

/// Cells that are about as long on every axis, so that a flat cloud has as many as a round one.
fn plan(gpu: &Gpu, cloud: &CloudData, rule: PointRule) -> Sorting {
    let most_cells = MOST_CELLS.min(gpu.buffer_limit as usize / (4 * TIERS));
    let bounds = typical_bounds(cloud);
    let (size, mut cells) = (bounds.size().as_vec3(), UVec3::ONE);
    for _ in 0..(cloud.points.len() / CELL_POINTS).clamp(1, most_cells).ilog2() {
        let longest = (size / cells.as_vec3()).max_position();
        cells[longest] *= 2;
    }
    let cells_per_unit = cells.as_vec3() / size;
    Sorting {
        corner: bounds.min.as_vec3().into(),
        cells_per_unit: Vec3::select(cells_per_unit.is_finite_mask(), cells_per_unit, Vec3::ZERO).into(),
        axis_bits: cells.to_array().map(u32::ilog2),
        thresholds: Tiers::new(cloud, rule).thresholds,
        by_depth: (rule == PointRule::Nearest).into(),
        float_values: (cloud.value_type == ValueType::F32).into(),
        value_mask: cloud.value_type.rank_mask(rule),
        ..Sorting::default()
    }
}

/// The pages for a tier whose points have the places from `start` up to `end`.
fn allocate(gpu: &Gpu, tier: usize, start: u32, end: u32) -> impl Iterator<Item = SortedPage> {
    let most_points = (gpu.buffer_limit / CLUSTER_BYTES) as u32 * CLUSTER_POINTS as u32;
    (start..end).step_by(most_points as usize).map(move |first_place| {
        let points = most_points.min(end - first_place);
        let clusters = u64::from(points.div_ceil(CLUSTER_POINTS as u32));
        SortedPage {
            tier,
            headers: gpu.buffer("clusters", clusters * size_of::<Cluster>() as u64, BufferUsages::STORAGE),
            words: gpu.buffer("cluster data", clusters * CLUSTER_BYTES, BufferUsages::STORAGE),
            first_place,
            points,
        }
    })
}

/// Sends the cloud, counts its points in their cells, and scatters them to `pages`.
fn send_blocks(workspace: &mut Workspace, cloud: &CloudData, sorting: Sorting, pages: &[SortedPage]) -> Result<()> {
    // A block leaves room in its staging buffer, so that the settings that follow do not end the submit.
    let block_points =
        (STAGING_BYTES - STAGING_BYTES / 32).min(workspace.gpu.buffer_limit) as usize / size_of::<Point>();
    for (number, block) in cloud.points.chunks(block_points).enumerate() {
        let sorting =
            Sorting { first_index: (number * block_points) as u32, block_points: block.len() as u32, ..sorting };
        let groups = [block.len().div_ceil(GROUP as usize), 1, 1];
        workspace.reserve(Store::Places, 4 * block.len() as u64);
        workspace.replace(Store::Unsorted, "points", &[bytemuck::cast_slice(block)])?;
        run(workspace, &COUNT, sorting, groups)?;
        pages.iter().try_for_each(|page| run_on_page(workspace, &SCATTER, sorting, page, groups))?;
    }
    Ok(())
}

fn run_on_page(
    workspace: &mut Workspace,
    kernel: &'static Kernel,
    sorting: Sorting,
    page: &SortedPage,
    groups: [usize; 3],
) -> Result<()> {
    workspace.bind_as(Store::SortedWords, &page.words);
    workspace.bind_as(Store::SortedClusters, &page.headers);
    run(workspace, kernel, Sorting { first_place: page.first_place, page_points: page.points, ..sorting }, groups)
}

fn run(workspace: &mut Workspace, kernel: &'static Kernel, sorting: Sorting, groups: [usize; 3]) -> Result<()> {
    workspace.write(Store::Sorting, 0, [bytemuck::bytes_of(&sorting)])?;
    workspace.run(&[Dispatch { kernel, page: None, groups }]);
    Ok(())
}
