//! Drawing views in clip space from and to CUDA's memory.

use super::Renderer;
use super::clip_space::{ClipMesh, ClipViews, VECTOR_BYTES};
use crate::cuda::{Array, Lease, Link, Memory};
use crate::error::Result;
use crate::gpu::layout::BINDING_ALIGNMENT;
use crate::scene::Located;

/// The addresses of contiguous arrays on one of CUDA's devices.
#[derive(Clone, Copy, Debug)]
pub struct CudaArrays {
    /// CUDA's number for the device.
    pub device: u32,
    /// The x, y, z and w of the vertices of all views, as f32.
    pub vertices: u64,
    /// The keys that an earlier call gave, if the next depth layer is to be drawn.
    pub ceilings: Option<u64>,
}

impl Renderer {
    /// As [`rasterize`](Self::rasterize), with new arrays in CUDA's memory for the fragments, their slopes and, if they
    /// are wanted, the keys. There are none if the GPU that draws cannot share memory with that device, or lacks the
    /// room.
    ///
    /// # Safety
    /// Each of `arrays` must be as long as `views` has it, in one allocation.
    #[doc(hidden)]
    pub unsafe fn rasterize_on_cuda(
        &self,
        (mesh, views): (&ClipMesh, &ClipViews),
        arrays: CudaArrays,
        wants_keys: bool,
    ) -> Result<Option<Vec<Array>>> {
        let (pixels, vertex_bytes) = (views.pixel_count(), views.all_vertices() * VECTOR_BYTES);
        let ceilings_start = vertex_bytes.next_multiple_of(BINDING_ALIGNMENT);
        let ceilings = arrays.ceilings.map(|_| Located::OnDevice(ceilings_start as u64));
        let views = views.checked(mesh, Located::OnDevice(0), ceilings)?;
        let Some(on_gpu) = mesh.resolves_on(pixels) else { return Ok(None) };
        let link = on_gpu.device.cuda.get_or_try(|| Link::open(&on_gpu.device.gpu))?;
        let Some(link) = link.as_ref().filter(|link| link.context.ordinal == arrays.device) else { return Ok(None) };

        self.try_gpu(&mesh.uploaded, |on_gpu| {
            let key_bytes = pixels * size_of::<u64>();
            let given = link.lease(ceilings_start + arrays.ceilings.map_or(0, |_| key_bytes))?;
            let sizes = [pixels * VECTOR_BYTES; 2].into_iter().chain(wants_keys.then_some(key_bytes));
            let leases: Vec<Lease> = sizes.map(|bytes| link.lease(bytes)).collect::<Result<_>>()?;
            let vertices = (given.address(), arrays.vertices, vertex_bytes);
            let ceilings = arrays.ceilings.map(|source| (given.address() + ceilings_start as u64, source, key_bytes));
            // SAFETY: the caller vouches for the sources, and the lease has room for both.
            unsafe { link.context.copy_and_wait([vertices].into_iter().chain(ceilings)) }?;

            let buffers: Vec<_> = leases.iter().map(|lease| lease.buffer().clone()).collect();
            self.rasterize_on_gpu((mesh, on_gpu), &views, Some(given.buffer()), &buffers)?;
            given.switch_to_cuda();
            Ok(leases.into_iter().map(Memory::Shared).map(Array).collect())
        })
    }
}
