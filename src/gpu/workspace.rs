//! The buffers that frames are drawn in. They grow on demand and are kept, so that later frames allocate nothing.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use wgpu::{BufferUsages, WriteOnly};

use super::commands::Commands;
use super::device::{Gpu, Mapping};
use super::kernels::{Kernel, RoundKernels, Variant};
use super::layout::{Job, Lone, MAX_VIEWS, Store, keys_per_view, tile_offset};
use super::pipeline::{Access, PipelineKey, bindings, entry_of};
use super::timer::Timer;
use super::tuning::STAGING_BYTES;
use crate::base::pool::Reusable;
use crate::error::Result;
use crate::prepare::PrimitiveKind;
use crate::raster::binning::TileLists;
use crate::raster::setup::{Cutout, Mvp, PixelRect, Splat, TILE, Triangle};

const JOBS_BYTES: u64 = (MAX_VIEWS * size_of::<Job>()) as u64;

/// One run of a kernel. The third number of groups is that of the views.
pub(crate) struct Dispatch<'a> {
    pub kernel: &'static Kernel,
    pub page: Option<&'a wgpu::BindGroup>,
    pub groups: [usize; 3],
}

impl Dispatch<'_> {
    pub(super) fn hi_z(kind: PrimitiveKind, tiles: PixelRect, views: usize) -> Self {
        let groups = [tiles.width().div_ceil(TILE as usize), tiles.height(), views];
        Self { kernel: &RoundKernels::of(kind).hi_z, page: None, groups }
    }
}

/// The CPU binner's memory for each kind of primitive.
#[derive(Default)]
pub(super) struct HostLists {
    pub triangles: TileLists<Triangle>,
    pub cutouts: TileLists<Cutout>,
    pub splats: TileLists<Splat>,
}

pub(crate) struct Workspace {
    pub gpu: Arc<Gpu>,
    pub commands: Commands,
    pub(super) lists: HostLists,
    /// That of the kernels in the recording that is under way.
    pub(super) variant: Variant,
    /// The number of the tile shader's tasks, while triangles are drawn on a chart.
    pub(super) chart_tasks: Option<usize>,
    /// What the next kernel that brings its job is given.
    pub(super) lone: Lone,
    /// Present while a frame is profiled.
    pub(super) timer: Option<Timer>,
    buffers: [wgpu::Buffer; Store::ALL.len()],
    bound: HashMap<PipelineKey, (wgpu::ComputePipeline, wgpu::BindGroup)>,
    /// How much of the readback buffer the recorded copies fill.
    fetched_bytes: u64,
    /// From the start of a recording until it has finished. If it never does, the buffers may be invalid or mapped.
    is_busy: bool,
}

impl Reusable for Workspace {
    fn is_reusable(&self) -> bool {
        !self.is_busy
    }
}

impl Workspace {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        Self {
            gpu: gpu.clone(),
            commands: Commands::new(gpu),
            lists: HostLists::default(),
            variant: Variant::default(),
            chart_tasks: None,
            lone: Lone::default(),
            timer: None,
            buffers: Store::ALL.map(|store| allocate(gpu, store, if store == Store::Jobs { JOBS_BYTES } else { 256 })),
            bound: HashMap::new(),
            fetched_bytes: 0,
            is_busy: false,
        }
    }

    /// Lets `record` add commands that [fetch](Self::fetch) at most `bytes`, and submits them.
    pub fn submit<T>(&mut self, bytes: usize, record: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Mapping, T)> {
        let gpu = self.gpu.clone();
        self.is_busy = true;
        gpu.guarded(|| {
            self.reserve(Store::Readback, bytes as u64);
            (self.fetched_bytes, self.variant, self.chart_tasks) = (0, Variant::default(), None);
            let recorded = record(self)?;
            // A mapping is how the end is waited for, so there is always something to map.
            if self.fetched_bytes == 0 {
                self.fetch(Store::Tally, 0..8);
            }
            let submission = self.commands.submit(&gpu)?;
            Ok((gpu.map(self.buffer(Store::Readback), self.fetched_bytes, submission), recorded))
        })
    }

    /// Waits for what was submitted, and lets `read` see what it fetched.
    pub fn finish<T>(&mut self, mapping: Mapping, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.gpu.read(mapping, read).inspect(|_| self.is_busy = false)
    }

    /// Submits what `record` adds, waits, and lets `read` see the first `bytes` of a buffer.
    pub fn read_after<T>(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<()>,
        (store, bytes): (Store, usize),
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let (mapping, fetched) = self.submit(bytes, |workspace| {
            record(workspace)?;
            Ok(workspace.fetch(store, 0..bytes))
        })?;
        self.finish(mapping, |bytes| read(&bytes[fetched]))
    }

    /// Fills `bytes` from the start of a buffer that is not the workspace's own.
    pub fn download(&mut self, buffer: &wgpu::Buffer, bytes: &mut [u8]) -> Result<()> {
        for (number, part) in bytes.chunks_mut(STAGING_BYTES as usize).enumerate() {
            let (mapping, ()) = self.submit(part.len(), |workspace| {
                let (readback, start) = (&workspace.buffers[Store::Readback as usize], number as u64 * STAGING_BYTES);
                workspace.fetched_bytes = part.len() as u64;
                workspace.commands.encoder(&workspace.gpu).copy_buffer_to_buffer(
                    buffer,
                    start,
                    readback,
                    0,
                    part.len() as u64,
                );
                Ok(())
            })?;
            self.finish(mapping, |fetched| part.copy_from_slice(fetched))?;
        }
        Ok(())
    }

    /// Copies a part of a buffer to the readback buffer, and returns where it will be there.
    pub fn fetch(&mut self, store: Store, bytes: Range<usize>) -> Range<usize> {
        let (start, readback) = (self.fetched_bytes, self.buffer(Store::Readback).clone());
        self.copy(store, bytes.clone(), &readback, start);
        self.fetched_bytes += bytes.len() as u64;
        start as usize..self.fetched_bytes as usize
    }

    pub(super) fn copy(&mut self, store: Store, bytes: Range<usize>, to: &wgpu::Buffer, offset: u64) {
        let (from, encoder) = (&self.buffers[store as usize], self.commands.encoder(&self.gpu));
        encoder.copy_buffer_to_buffer(from, bytes.start as u64, to, offset, bytes.len() as u64);
    }

    pub(super) fn buffer(&self, store: Store) -> &wgpu::Buffer {
        &self.buffers[store as usize]
    }

    pub(super) fn size(&self, store: Store) -> u64 {
        self.buffer(store).size()
    }

    /// Makes a buffer at least this big. If it has to grow, what it held is gone.
    pub fn reserve(&mut self, store: Store, bytes: u64) {
        if self.size(store) < bytes {
            // Needs creep up as a camera moves, and must not allocate in every frame.
            let with_room = (self.size(store) + self.size(store) / 4).min(self.gpu.buffer_limit);
            self.buffers[store as usize] = allocate(&self.gpu, store, bytes.max(with_room));
            self.bound.clear();
        }
    }

    /// Lets kernels know a buffer that is not the workspace's own by the name of `store`.
    pub(super) fn bind_as(&mut self, store: Store, buffer: &wgpu::Buffer) {
        if self.buffers[store as usize] != *buffer {
            self.buffers[store as usize] = buffer.clone();
            self.bound.clear();
        }
    }

    /// Makes room for the keys and the tiles of one kind of primitive in each of `views`.
    pub(super) fn reserve_window(&mut self, kind: PrimitiveKind, window: PixelRect, views: usize) {
        self.reserve(Store::keys(kind), (8 * keys_per_view(window) * views) as u64);
        self.reserve(Store::Bins, tile_offset(window.tiles_in(window).area() * views));
    }

    pub fn write<'a>(&mut self, store: Store, offset: u64, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        self.commands.write(&self.gpu, &self.buffers[store as usize], offset, pieces)
    }

    /// Makes `pieces` the contents of a buffer, unless they are beyond the device's limit.
    pub fn replace(&mut self, store: Store, what: &str, pieces: &[&[u8]]) -> Result<()> {
        self.reserve(store, self.gpu.within_limit(what, pieces)?);
        self.write(store, 0, pieces.iter().copied())
    }

    /// Writes a job for each view, and then the model-view-projections of each.
    pub(super) fn write_jobs(&mut self, jobs: &[Job], mvps: &[&[Mvp]]) -> Result<()> {
        let mvps = mvps.iter().map(|mvps| bytemuck::cast_slice(mvps));
        self.replace(Store::Jobs, "objects", &[bytemuck::cast_slice(jobs)].into_iter().chain(mvps).collect::<Vec<_>>())
    }

    /// See [`Commands::fill`].
    pub(super) fn fill(
        &mut self,
        store: Store,
        offset: u64,
        bytes: u64,
        fill: impl FnOnce(WriteOnly<[u8]>),
    ) -> Result<()> {
        self.commands.fill(&self.gpu, &self.buffers[store as usize], offset, bytes, fill)
    }

    /// See [`Commands::fill_in_parts`].
    pub(super) fn fill_in_parts(
        &mut self,
        store: Store,
        room: u64,
        fill: impl FnOnce(WriteOnly<[u8]>) -> Vec<Range<u64>>,
    ) -> Result<u64> {
        self.commands.fill_in_parts(&self.gpu, &self.buffers[store as usize], 0, room, fill)
    }

    pub fn clear(&mut self, store: Store, bytes: usize) {
        self.commands.encoder(&self.gpu).clear_buffer(&self.buffers[store as usize], 0, Some(bytes as u64));
    }

    /// The workgroups of the tile shader.
    pub(super) fn tile_groups(&self, tiles: PixelRect, views: usize) -> [usize; 3] {
        const ROW: usize = 256;
        self.chart_tasks.map_or([tiles.width(), tiles.height(), views], |tasks| [ROW, tasks.div_ceil(ROW), views])
    }

    pub fn run(&mut self, dispatches: &[Dispatch]) {
        for dispatch in dispatches {
            if !self.bound.contains_key(&self.gpu.pipeline_key(dispatch.kernel, self.variant)) {
                self.bound
                    .insert(self.gpu.pipeline_key(dispatch.kernel, self.variant), self.bind(dispatch.kernel, &[]));
            }
        }
        // Timestamps are taken at the ends of a compute pass, so each timed dispatch gets its own.
        for together in dispatches.chunks(if self.timer.is_some() { 1 } else { usize::MAX }) {
            let timestamp_writes = self.timer.as_mut().and_then(|timer| timer.next(together[0].kernel.file));
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = self.commands.encoder(&self.gpu).begin_compute_pass(&descriptor);
            for dispatch in together {
                let (pipeline, bind_group) = &self.bound[&self.gpu.pipeline_key(dispatch.kernel, self.variant)];
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, bind_group, &[]);
                if let Some(page) = dispatch.page {
                    pass.set_bind_group(1, page, &[]);
                }
                if dispatch.kernel.brings_job() {
                    pass.set_immediates(0, bytemuck::bytes_of(&self.lone));
                }
                let [x, y, z] = dispatch.groups.map(|count| count as u32);
                pass.dispatch_workgroups(x, y, z);
            }
        }
    }

    /// Runs a kernel with `borrowed` buffers under the names of stores that no other kernel binds, and lets go of them.
    pub fn run_with(&mut self, dispatch: Dispatch, borrowed: &[(Store, wgpu::BufferSlice)]) {
        let key = self.gpu.pipeline_key(dispatch.kernel, self.variant);
        self.bound.insert(key, self.bind(dispatch.kernel, borrowed));
        self.run(&[dispatch]);
        self.bound.remove(&key);
    }

    fn bind(
        &self,
        kernel: &'static Kernel,
        borrowed: &[(Store, wgpu::BufferSlice)],
    ) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let entry = |(binding, store, access)| {
            let slice = match borrowed.iter().find(|(name, _)| *name == store) {
                Some(&(_, slice)) => slice,
                None if store == Store::Jobs && access == Access::Uniform => self.buffer(store).slice(..JOBS_BYTES),
                None => self.buffer(store).slice(..),
            };
            entry_of(binding, slice)
        };
        let pipeline = self.gpu.pipeline(kernel, self.variant);
        let entries: Vec<_> = bindings(kernel, self.variant).map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries: &entries };
        (pipeline.compiled, self.gpu.device.create_bind_group(&descriptor))
    }
}

fn allocate(gpu: &Gpu, store: Store, bytes: u64) -> wgpu::Buffer {
    let usage = match store {
        Store::Readback | Store::HiZReadback => BufferUsages::MAP_READ,
        _ if store.is_uniform() => BufferUsages::UNIFORM | BufferUsages::STORAGE,
        _ => BufferUsages::STORAGE | BufferUsages::COPY_SRC,
    };
    gpu.buffer(&format!("{store:?}"), bytes.next_multiple_of(256), usage | BufferUsages::COPY_DST)
}

/// A copy of fetched keys, or of other words of 64 bits.
pub(crate) fn copy_words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.par_iter().with_min_len(1 << 16).map(|&word| u64::from_le_bytes(word)).collect()
}
