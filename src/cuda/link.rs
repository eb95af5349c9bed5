//! A GPU as both Vulkan and CUDA know it, and the buffers that they share.
//!
//! The two are ordered by waiting on the host: for CUDA before a frame, and for Vulkan after it. Semaphores would cost
//! as much, since the GPU has to switch between the two either way.

use std::sync::{Arc, Mutex};

use super::driver::{Allocation, Context};
#[cfg(target_os = "linux")]
use super::export::{shared_buffer, uuid_of, uuid_of_adapter};
use crate::base::sync::lock;
use crate::error::Result;
use crate::gpu::{Gpu, adapters, describe};

/// Sharing a new buffer takes about a millisecond, so those that are given back are kept, up to this many.
const MOST_SPARES: usize = 32;
/// They may take this much room, or as many times that of the biggest among the latest leases.
const SPARE_BYTES: u64 = 256 << 20;
const SPARE_TIMES: u64 = 8;
const LATEST_LEASES: usize = 16;

pub(crate) struct Link {
    spares: Mutex<Spares>,
    pub context: Arc<Context>,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
struct Spares {
    /// The oldest first.
    buffers: Vec<SharedBuffer>,
    latest_sizes: [u64; LATEST_LEASES],
}

impl Spares {
    fn take(&mut self, size: u64) -> Option<SharedBuffer> {
        self.latest_sizes.rotate_right(1);
        self.latest_sizes[0] = size;
        let fits = |spare: &SharedBuffer| (size..=size + size / 4).contains(&spare.buffer.size());
        self.buffers.iter().rposition(fits).map(|place| self.buffers.remove(place))
    }

    /// Returns those that there is no more room for. Freeing one waits for CUDA, so the lock should be let go first.
    fn put(&mut self, buffer: Option<SharedBuffer>) -> Vec<SharedBuffer> {
        self.buffers.extend(buffer);
        let room = self.latest_sizes.iter().map(|size| SPARE_TIMES * size).fold(SPARE_BYTES, u64::max);
        let mut surplus = Vec::new();
        while self.buffers.len() > MOST_SPARES
            || self.buffers.iter().map(|spare| spare.buffer.size()).sum::<u64>() > room
        {
            surplus.push(self.buffers.remove(0));
        }
        surplus
    }
}

/// CUDA's mapping comes first, so that it ends before the memory does.
struct SharedBuffer {
    mapping: Allocation,
    buffer: wgpu::Buffer,
}

/// A shared buffer that goes back to its link when it is dropped. CUDA may still be using it then, so whoever takes
/// it next must wait for CUDA before writing to it.
pub(crate) struct Lease {
    /// Present until the drop.
    shared: Option<SharedBuffer>,
    link: Arc<Link>,
}

/// The number of the adapter that is CUDA's device with this number, if any is.
#[doc(hidden)]
pub fn adapter_of(ordinal: u32) -> Option<usize> {
    adapters().iter().position(|adapter| ordinal_of(adapter) == Some(ordinal))
}

/// Vulkan does not heed `CUDA_VISIBLE_DEVICES`, by which a shared machine tells a job which GPUs are its own.
pub(crate) fn put_visible_first(adapters: &mut [wgpu::Adapter]) {
    let hardware = adapters.iter().filter(|adapter| !describe(adapter).software);
    if std::env::var_os("CUDA_VISIBLE_DEVICES").is_some() && hardware.count() > 1 {
        adapters.sort_by_cached_key(|adapter| ordinal_of(adapter).unwrap_or(u32::MAX));
    }
}

fn ordinal_of(adapter: &wgpu::Adapter) -> Option<u32> {
    Context::ordinal_of(uuid_of_adapter(adapter)?).ok()?
}

impl Link {
    /// There is none if CUDA does not know this GPU, or its memory cannot be shared.
    pub fn open(gpu: &Arc<Gpu>) -> Result<Option<Arc<Self>>> {
        let Some(ordinal) = uuid_of(gpu).map(Context::ordinal_of).transpose()?.flatten() else { return Ok(None) };
        Ok(Some(Arc::new(Self { spares: Mutex::default(), context: Context::open(ordinal)?, gpu: gpu.clone() })))
    }

    pub fn lease(self: &Arc<Self>, bytes: usize) -> Result<Lease> {
        let size = (bytes.max(1) as u64).next_multiple_of(256);
        let spare = lock(&self.spares).take(size);
        let make =
            || shared_buffer(&self.gpu, &self.context, size).map(|(mapping, buffer)| SharedBuffer { mapping, buffer });
        let make_with_more_room = |_| {
            let spares = std::mem::take(&mut lock(&self.spares).buffers);
            drop(spares);
            self.gpu.poll(wgpu::PollType::Poll)?;
            make()
        };
        Ok(Lease { shared: Some(spare.map_or_else(make, Ok).or_else(make_with_more_room)?), link: self.clone() })
    }
}

impl Lease {
    fn shared(&self) -> &SharedBuffer {
        self.shared.as_ref().expect("it has not been dropped")
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.shared().buffer
    }

    pub fn address(&self) -> u64 {
        self.shared().mapping.address
    }

    pub fn context(&self) -> &Context {
        &self.link.context
    }

    /// Drops a lease that Vulkan is done with, and has CUDA start a tiny copy in it that nobody reads. The GPU then
    /// switches back to CUDA while the caller's program gets to its next kernel. A failure costs only that time.
    pub fn switch_to_cuda(self) {
        // SAFETY: no buffer is under 256 bytes, and whoever takes or frees this one waits for CUDA first.
        _ = unsafe { self.context().start_copy(self.address(), self.address() + 128, 16) };
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let surplus = lock(&self.link.spares).put(self.shared.take());
        drop(surplus);
    }
}

/// Memory is shared through file descriptors, which only Linux has.
#[cfg(not(target_os = "linux"))]
fn uuid_of(_: &Gpu) -> Option<[u8; 16]> {
    None
}

#[cfg(not(target_os = "linux"))]
fn uuid_of_adapter(_: &wgpu::Adapter) -> Option<[u8; 16]> {
    None
}

#[cfg(not(target_os = "linux"))]
fn shared_buffer(gpu: &Gpu, _: &Arc<Context>, _: u64) -> Result<(Allocation, wgpu::Buffer)> {
    Err(gpu.failure("its memory cannot be shared with CUDA"))
}
