//! The buffers that a frame is drawn in. They grow on demand and are kept, so that later frames allocate nothing.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use wgpu::{BufferUsages, WriteOnly};

use super::commands::Commands;
use super::device::{Gpu, Mapping};
use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Binding, Job, TRANSFORMS_OFFSET};
use super::timer::Timer;
use crate::error::{Error, Result};
use crate::raster::setup::{PixelRect, TILE, Transform};

#[derive(Clone, Copy, Debug)]
pub(super) enum Store {
    /// The job, and the transforms after it.
    Job,
    Bins,
    Queue,
    ClipQueue,
    Entries,
    SurfaceKeys,
    PointKeys,
    Tally,
    Masks,
    /// The settings, the lights and the instances of a picture.
    Look,
    Picture,
    /// Where everything that the host reads is copied to.
    Readback,
}

impl Store {
    const ALL: [Self; 12] = [
        Self::Job,
        Self::Bins,
        Self::Queue,
        Self::ClipQueue,
        Self::Entries,
        Self::SurfaceKeys,
        Self::PointKeys,
        Self::Tally,
        Self::Masks,
        Self::Look,
        Self::Picture,
        Self::Readback,
    ];

    pub fn keys(kind: Kind) -> Self {
        if kind == Kind::Points { Self::PointKeys } else { Self::SurfaceKeys }
    }

    fn allocate(self, gpu: &Gpu, bytes: u64) -> wgpu::Buffer {
        let usage = match self {
            Self::Readback => BufferUsages::MAP_READ,
            Self::Job => BufferUsages::UNIFORM | BufferUsages::STORAGE,
            _ => BufferUsages::STORAGE | BufferUsages::COPY_SRC,
        };
        gpu.buffer(&format!("{self:?}"), bytes.next_multiple_of(256), usage | BufferUsages::COPY_DST)
    }
}

/// For a job whose shaders read no record per object.
pub(super) const NO_OBJECTS: &[Transform] = &[];

/// One run of a kernel.
pub(super) struct Dispatch<'a> {
    pub kernel: KernelId,
    pub page: Option<&'a wgpu::BindGroup>,
    pub groups: [u32; 2],
}

impl Dispatch<'_> {
    pub fn floors(kind: Kind, tiles: PixelRect) -> Self {
        let groups = [tiles.width().div_ceil(TILE as usize) as u32, tiles.height() as u32];
        Self { kernel: KernelId(Stage::Floors, kind), page: None, groups }
    }
}

pub(super) struct Workspace {
    pub gpu: Arc<Gpu>,
    pub commands: Commands,
    buffers: [wgpu::Buffer; Store::ALL.len()],
    bound: HashMap<(KernelId, u32), (wgpu::ComputePipeline, wgpu::BindGroup)>,
    /// How much of the readback buffer the recorded copies fill.
    fetched_bytes: u64,
    /// Present while a frame is profiled.
    pub timer: Option<Timer>,
}

impl Workspace {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        let buffers = Store::ALL.map(|store| store.allocate(gpu, 2 * TRANSFORMS_OFFSET));
        Self {
            gpu: gpu.clone(),
            commands: Commands::new(gpu),
            buffers,
            bound: HashMap::new(),
            fetched_bytes: 0,
            timer: None,
        }
    }

    pub fn size(&self, store: Store) -> u64 {
        self.buffers[store as usize].size()
    }

    /// Makes a buffer at least this big. If it has to grow, what it held is gone.
    pub fn reserve(&mut self, store: Store, bytes: u64) {
        if self.size(store) < bytes {
            self.buffers[store as usize] = store.allocate(&self.gpu, bytes);
            self.bound.clear();
        }
    }

    pub fn write<'a>(&mut self, store: Store, offset: u64, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        self.commands.write(&self.gpu, &self.buffers[store as usize], offset, pieces)
    }

    /// See [`Commands::fill_in_parts`].
    pub fn fill_in_parts(
        &mut self,
        store: Store,
        room: u64,
        fill: impl FnOnce(WriteOnly<[u8]>) -> Vec<Range<u64>>,
    ) -> Result<u64> {
        self.commands.fill_in_parts(&self.gpu, &self.buffers[store as usize], 0, room, fill)
    }

    /// Writes a job, and a record for each of its objects.
    pub fn write_job<T: bytemuck::Pod>(&mut self, job: &Job, objects: &[T]) -> Result<()> {
        let (bytes, limit) = (TRANSFORMS_OFFSET + size_of_val(objects) as u64, self.gpu.buffer_limit);
        if bytes > limit {
            let (count, most) = (objects.len(), (limit - TRANSFORMS_OFFSET) / size_of::<T>() as u64);
            return Err(Error::Limit(format!("the scene has {count} objects, and this GPU's limit is {most}")));
        }
        self.reserve(Store::Job, bytes);
        let gap = [0; TRANSFORMS_OFFSET as usize - size_of::<Job>()];
        self.write(Store::Job, 0, [bytemuck::bytes_of(job), &gap, bytemuck::cast_slice(objects)])
    }

    pub fn clear(&mut self, store: Store) {
        self.commands.encoder(&self.gpu).clear_buffer(&self.buffers[store as usize], 0, None);
    }

    pub fn run(&mut self, dispatches: &[Dispatch]) {
        for dispatch in dispatches {
            if !self.bound.contains_key(&self.gpu.sized(dispatch.kernel)) {
                self.bound.insert(self.gpu.sized(dispatch.kernel), self.bind(dispatch.kernel));
            }
        }
        // Timestamps are taken at the ends of a pass, so each timed dispatch gets its own.
        for together in dispatches.chunks(if self.timer.is_some() { 1 } else { usize::MAX }) {
            let timestamp_writes = self.timer.as_mut().and_then(|timer| timer.next(together[0].kernel.name()));
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = self.commands.encoder(&self.gpu).begin_compute_pass(&descriptor);
            for dispatch in together {
                let (pipeline, bind_group) = &self.bound[&self.gpu.sized(dispatch.kernel)];
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, bind_group, &[]);
                if let Some(page) = dispatch.page {
                    pass.set_bind_group(1, page, &[]);
                }
                pass.dispatch_workgroups(dispatch.groups[0], dispatch.groups[1], 1);
            }
        }
    }

    fn bind(&self, id: KernelId) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let entry = |(binding, _)| {
            let (store, offset, size) = match binding {
                Binding::Job => (Store::Job, 0, wgpu::BufferSize::new(size_of::<Job>() as u64)),
                Binding::Transforms => (Store::Job, TRANSFORMS_OFFSET, None),
                Binding::Bins => (Store::Bins, 0, None),
                Binding::Queue => (Store::Queue, 0, None),
                Binding::ClipQueue => (Store::ClipQueue, 0, None),
                Binding::Entries => (Store::Entries, 0, None),
                Binding::Keys => (Store::keys(id.1), 0, None),
                Binding::Surface => (Store::SurfaceKeys, 0, None),
                Binding::Tally => (Store::Tally, 0, None),
                Binding::Masks => (Store::Masks, 0, None),
                Binding::Look => (Store::Look, 0, None),
                Binding::Picture => (Store::Picture, 0, None),
            };
            let resource = wgpu::BufferBinding { buffer: &self.buffers[store as usize], offset, size };
            wgpu::BindGroupEntry { binding: binding as u32, resource: wgpu::BindingResource::Buffer(resource) }
        };
        let kernel = self.gpu.kernel(id);
        let entries: Vec<_> = id.bindings().into_iter().map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &kernel.layout, entries: &entries };
        (kernel.pipeline, self.gpu.device.create_bind_group(&descriptor))
    }

    /// Copies the start of a buffer to the readback buffer, which has room, and returns where it will be there.
    pub fn fetch(&mut self, store: Store, bytes: usize) -> Range<usize> {
        let (from, to) = (&self.buffers[store as usize], &self.buffers[Store::Readback as usize]);
        let start = self.fetched_bytes;
        self.commands.encoder(&self.gpu).copy_buffer_to_buffer(from, 0, to, start, bytes as u64);
        self.fetched_bytes += bytes as u64;
        start as usize..self.fetched_bytes as usize
    }

    /// Submits what has been recorded. The mapping gives what was fetched.
    pub fn submit(&mut self) -> Result<Mapping> {
        let submission = self.commands.submit(&self.gpu)?;
        Ok(self.gpu.map(&self.buffers[Store::Readback as usize], std::mem::take(&mut self.fetched_bytes), submission))
    }

    /// Submits, waits, and lets `read` see the start of a buffer.
    pub fn read<T>(&mut self, store: Store, bytes: usize, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.reserve(Store::Readback, bytes as u64);
        self.fetch(store, bytes);
        let mapping = self.submit()?;
        self.gpu.read(mapping, read)
    }
}
