//! Copying within a GPU's memory: the host side of `shaders/copy.wgsl`.

use std::ops::Range;

use super::kernels::COPY;
use super::layout::BINDING_ALIGNMENT;
use super::layout::Store::{self, CopySource, CopyTarget};
use super::tuning::{KERNEL_COPY_BYTES, LOOPING_GROUPS};
use super::workspace::{Dispatch, Workspace};

/// What a thread of the kernel copies at a time.
const VECTOR_BYTES: u64 = 16;

/// Records a copy of a part of one of the workspace's buffers to another that shaders can bind.
pub(crate) fn copy_out(workspace: &mut Workspace, store: Store, bytes: Range<usize>, to: &wgpu::Buffer, offset: u64) {
    let from = workspace.buffer(store).clone();
    copy_on_gpu(workspace, (&from, bytes.start as u64..bytes.end as u64), (to, offset));
}

/// Records a copy of some bytes of `source` to `target`, from `offset` on. Both are buffers that shaders can bind.
///
/// The kernel is the faster way, but it takes only big copies whose two ends start where a binding can.
pub(super) fn copy_on_gpu(
    workspace: &mut Workspace,
    (source, bytes): (&wgpu::Buffer, Range<u64>),
    (target, offset): (&wgpu::Buffer, u64),
) {
    let length = bytes.end - bytes.start;
    let are_aligned = [bytes.start, offset].iter().all(|start| start.is_multiple_of(BINDING_ALIGNMENT as u64));
    let suits_kernel = are_aligned && (KERNEL_COPY_BYTES..=workspace.gpu.buffer_limit).contains(&length);
    let by_kernel = if suits_kernel { length - length % VECTOR_BYTES } else { 0 };
    let (source_rest, target_rest) = (bytes.start + by_kernel, offset + by_kernel);
    if by_kernel > 0 {
        let dispatch = Dispatch { kernel: &COPY, page: None, groups: [LOOPING_GROUPS as usize, 1, 1] };
        let (from, to) = (source.slice(bytes.start..source_rest), target.slice(offset..target_rest));
        workspace.run_with(dispatch, &[(CopySource, from), (CopyTarget, to)]);
    }
    if by_kernel < length {
        let encoder = workspace.commands.encoder(&workspace.gpu);
        encoder.copy_buffer_to_buffer(source, source_rest, target, target_rest, length - by_kernel);
    }
}
