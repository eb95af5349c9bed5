//! Timing dispatches by the GPU's own clock.

use std::time::Duration;

use wgpu::BufferUsages;

use super::commands::Commands;
use super::device::Gpu;
use crate::error::Result;

const MOST_TIMED: u32 = wgpu::QUERY_SET_MAX_QUERIES / 2;

pub(crate) struct Timer {
    queries: wgpu::QuerySet,
    names: Vec<&'static str>,
}

impl Timer {
    /// A timer, if the device has timestamps.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * MOST_TIMED };
        gpu.info.timestamps.then(|| Self { queries: gpu.device.create_query_set(&descriptor), names: Vec::new() })
    }

    /// The timestamps for one more pass, while there is room.
    pub fn next(&mut self, name: &'static str) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let index = u32::try_from(self.names.len()).ok().filter(|&index| index < MOST_TIMED)?;
        self.names.push(name);
        Some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * index),
            end_of_pass_write_index: Some(2 * index + 1),
        })
    }

    /// Waits for the timed passes, and gives the name and the time of each. The timer then starts afresh.
    pub fn collect(&mut self, gpu: &Gpu, commands: &mut Commands) -> Result<Vec<(&'static str, Duration)>> {
        let names = std::mem::take(&mut self.names);
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let bytes = 2 * names.len() as u64 * u64::from(wgpu::QUERY_SIZE);
        let resolved = gpu.buffer("timestamps", bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let readback = gpu.buffer("timestamps", bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let encoder = commands.encoder(gpu);
        encoder.resolve_query_set(&self.queries, 0..2 * names.len() as u32, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &readback, 0, bytes);
        let ticks: Vec<[u64; 2]> =
            gpu.read(gpu.map(&readback, bytes, commands.submit(gpu)?), bytemuck::pod_collect_to_vec)?;

        let tick = f64::from(gpu.queue.get_timestamp_period()) * 1e-9;
        let times = ticks.iter().map(|[start, end]| Duration::from_secs_f64(end.saturating_sub(*start) as f64 * tick));
        Ok(names.into_iter().zip(times).collect())
    }
}
