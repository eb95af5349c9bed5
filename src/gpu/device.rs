//! An open device: its limits, its kernels, waiting for it, and its failures as errors.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::adapter::{ATOMICS, DeviceInfo, describe};
use super::atlases::SentAtlases;
use super::kernels::{Direct, Kernel, Variant};
use super::layout::Lone;
use super::pipeline::{Access, Pipeline, PipelineKey, buffer_layout, entry_of};
use super::tuning::{DEFAULT_GROUPSHARED, DIRECT_POINT_SIZE, MAX_GROUP_ITEMS, SPIN, TWO_PASS_DENSITY};
use crate::base::options::{Binner, GpuOptions};
use crate::base::sync::lock;
use crate::error::{Error, Result};
use crate::prepare::PrimitiveKind;
use crate::raster::lens::LensCache;
use crate::raster::setup::Viewport;

/// Shaders number a buffer's bytes in 32 bits.
const MAX_BUFFER_BYTES: u64 = 1 << 31;
/// A desktop resets a GPU that one submit keeps busy for two seconds. This many clusters are up to 16 million
/// triangles, or 16 times as many on a card of its own: about a tenth of a second on a slow GPU of each kind.
const SUBMIT_ITEMS: u32 = 1 << 17;
const DISCRETE_SUBMIT_ITEMS: u32 = 1 << 21;
// A dispatch has at most 65,535 workgroups.
const _: () = assert!(DISCRETE_SUBMIT_ITEMS <= 65535 * MAX_GROUP_ITEMS);
/// No submit is meant to take more than a fraction of this, even in software.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: DeviceInfo,
    pub options: GpuOptions,
    /// No buffer that a shader binds is bigger.
    pub buffer_limit: u64,
    /// The most clusters that one submit draws.
    pub(super) submit_items: u32,
    /// Whether a dispatch can bring a [`Lone`] job as immediate data.
    pub(super) brings_jobs: bool,
    page_layout: wgpu::BindGroupLayout,
    /// What the tile shader holds. The occupancy study changes it between frames.
    pub groupshared: AtomicU32,
    pipelines: Mutex<HashMap<PipelineKey, Pipeline>>,
    pub lenses: LensCache,
    pub(super) atlases: SentAtlases,
    /// How long threads wait for it without sleeping.
    pub spin: Duration,
}

/// A buffer that is on its way to being readable.
pub(crate) struct Mapping {
    buffer: wgpu::Buffer,
    bytes: u64,
    submission: wgpu::SubmissionIndex,
    done: Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl Gpu {
    pub fn open(adapter: &wgpu::Adapter, options: &GpuOptions) -> Result<Self> {
        Self::open_with(adapter, options, wgpu::Features::empty())
    }

    /// Opens a device that has `features`, besides those that our own shaders gain from.
    pub fn open_with(adapter: &wgpu::Adapter, options: &GpuOptions, features: wgpu::Features) -> Result<Self> {
        let info = describe(adapter);
        if let Some(bytes) = options.groupshared.filter(|&bytes| bytes > info.max_groupshared_bytes) {
            let (name, limit) = (&info.name, info.max_groupshared_bytes);
            return Err(Error::Limit(format!("groupshared is {bytes} bytes, and the limit of {name} is {limit}")));
        }
        let useful = ATOMICS | wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::IMMEDIATES;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("tilerast"),
            required_features: adapter.features() & useful | features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Device(format!("cannot open {}: {error}", info.name)))?;
        // The default is to panic. What failed unguarded is invalid, and fails the first guarded work that uses it.
        device.on_uncaptured_error(Arc::new(drop));
        let is_discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
        Ok(Self {
            submit_items: if is_discrete { DISCRETE_SUBMIT_ITEMS } else { SUBMIT_ITEMS },
            brings_jobs: device.features().contains(wgpu::Features::IMMEDIATES)
                && device.limits().max_immediate_size as usize >= size_of::<Lone>(),
            page_layout: buffer_layout(&device, (0..3).map(|binding| (binding, Access::Read))),
            buffer_limit: info.max_binding_bytes.min(MAX_BUFFER_BYTES).min(options.buffer_limit.unwrap_or(u64::MAX))
                & !255,
            // A software adapter needs the core that spinning would take.
            spin: if info.software { Duration::ZERO } else { SPIN },
            options: options.clone(),
            groupshared: options.groupshared.unwrap_or(DEFAULT_GROUPSHARED).into(),
            pipelines: Mutex::default(),
            lenses: LensCache::default(),
            atlases: SentAtlases::default(),
            device,
            queue,
            info,
        })
    }

    /// How the small ones among `primitives` of this kind are drawn without bins, if they are.
    pub(super) fn direct(&self, kind: PrimitiveKind, viewport: &Viewport, primitives: u64) -> Option<Direct> {
        let are_too_big = kind == PrimitiveKind::Points && viewport.point_size > DIRECT_POINT_SIZE;
        if are_too_big || self.options.bins_everything || self.options.binner == Some(Binner::Cpu) {
            None
        } else if self.info.atomics_64 && !self.options.without_atomics {
            Some(Direct::WholeKeys)
        } else {
            (primitives >= TWO_PASS_DENSITY * viewport.tiles().area() as u64).then_some(Direct::Halves)
        }
    }

    pub(super) fn pipeline_key(&self, kernel: &Kernel, variant: Variant) -> PipelineKey {
        (kernel.name, kernel.relevant(variant, self.groupshared.load(Ordering::Relaxed)))
    }

    pub(super) fn pipeline(&self, kernel: &Kernel, variant: Variant) -> Pipeline {
        let key = self.pipeline_key(kernel, variant);
        let compile = || Pipeline::compile(&self.device, &self.options, &self.page_layout, kernel, key.1);
        lock(&self.pipelines).entry(key).or_insert_with(compile).clone()
    }

    /// Binds the three buffers that a kernel reads as group 1.
    pub fn page(&self, buffers: [wgpu::BufferSlice; 3]) -> wgpu::BindGroup {
        let entry = |binding: u32| entry_of(binding, buffers[binding as usize]);
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &self.page_layout, entries: &[0, 1, 2].map(entry) };
        self.device.create_bind_group(&descriptor)
    }

    /// The size of `pieces` together, unless a shader cannot bind that much.
    pub(super) fn within_limit(&self, what: &str, pieces: &[&[u8]]) -> Result<u64> {
        let (bytes, limit) = (pieces.iter().map(|piece| piece.len() as u64).sum(), self.buffer_limit);
        if bytes > limit {
            return Err(Error::Limit(format!("the {what} take {bytes} bytes, and this GPU's limit is {limit}")));
        }
        Ok(bytes)
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Runs `work`, and returns what wgpu reports on this thread meanwhile as an error. Otherwise it would panic.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let [validation, internal, memory] =
            [Validation, Internal, OutOfMemory].map(|kind| self.device.push_error_scope(kind));
        let result = work();
        // A lack of memory goes first, as it makes everything after it invalid.
        match [memory, internal, validation].map(|scope| pollster::block_on(scope.pop())) {
            [Some(_), ..] => Err(Error::Device(format!("{} is out of memory", self.info.name))),
            [_, Some(error), _] | [.., Some(error)] => Err(self.failure(error)),
            [None, None, None] => result,
        }
    }

    pub fn failure(&self, cause: impl std::fmt::Display) -> Error {
        let cause = cause.to_string();
        Error::Device(format!("{} failed: {}", self.info.name, cause.split_whitespace().collect::<Vec<_>>().join(" ")))
    }

    pub fn submit(&self, encoder: Option<wgpu::CommandEncoder>) -> Result<wgpu::SubmissionIndex> {
        let submission = self.queue.submit(encoder.map(wgpu::CommandEncoder::finish));
        submission.ok_or_else(|| self.failure("it did not accept the work"))
    }

    pub fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index: Some(submission), timeout: Some(PATIENCE) })
    }

    /// A device that is lost during a poll is the one failure that wgpu reports only by a panic.
    pub fn poll(&self, how: wgpu::PollType) -> Result<()> {
        let polled = catch_unwind(AssertUnwindSafe(|| self.device.poll(how)));
        polled.map_err(|_| self.failure("the device was lost"))?.map(drop).map_err(|error| self.failure(error))
    }

    /// Asks for the first `bytes` of a buffer that `submission` fills.
    pub fn map(&self, buffer: &wgpu::Buffer, bytes: u64, submission: wgpu::SubmissionIndex) -> Mapping {
        let (sender, done) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, ..bytes, move |result| _ = sender.send(result));
        Mapping { buffer: buffer.clone(), bytes, submission, done }
    }

    /// Waits for a mapping, and lets `read` see the bytes.
    pub fn read<T>(&self, mapping: Mapping, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let started = Instant::now();
        let mapped = loop {
            if started.elapsed() >= self.spin {
                self.wait(mapping.submission)?;
                // Another thread's poll may be the one that runs the callback, a moment later.
                break mapping.done.recv_timeout(PATIENCE).map_err(|error| self.failure(error))?;
            }
            self.poll(wgpu::PollType::Poll)?;
            if let Ok(mapped) = mapping.done.try_recv() {
                break mapped;
            }
        };
        mapped.map_err(|error| self.failure(error))?;
        let result = mapping.buffer.get_mapped_range(..mapping.bytes).map(|bytes| read(&bytes));
        mapping.buffer.unmap();
        result.map_err(|error| self.failure(error))
    }
}
