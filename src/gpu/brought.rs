//! Sending the arrays that only some views bring: vertices in clip space, and the ceilings of a depth layer.

use std::sync::Arc;

use bytemuck::Pod;

use super::copy::copy_on_gpu;
use super::layout::{ClipView, MAX_VIEWS, Store, keys_per_view};
use super::window::runs_of;
use super::workspace::Workspace;
use crate::error::Result;
use crate::raster::DrawList;
use crate::raster::setup::PixelRect;
use crate::scene::Located;

/// Sends the vertices of a batch's views, if they are in clip space. `given` has those that are on the GPU already.
pub(super) fn send_clip_space(
    workspace: &mut Workspace,
    lists: &[Arc<DrawList>],
    given: Option<&wgpu::Buffer>,
) -> Result<()> {
    let views: Vec<_> = lists.iter().filter_map(|list| list.posed.clip_space.as_ref()).collect();
    let (Some(first), Some(last)) = (views.first(), views.last()) else { return Ok(()) };
    // The views' vertices lie in their order, so one copy brings them all.
    let count = last.first_vertex - first.first_vertex + lists[0].posed.mesh(0).data().source_count;
    workspace.reserve(Store::ClipVertices, (count * size_of::<[f32; 4]>()) as u64);
    send(workspace, (first.vertices.skip(first.first_vertex), count), given, (Store::ClipVertices, 0))?;
    if given.is_some() {
        // If the GPU has yet to switch from CUDA to Vulkan, it does so while the host records the rest.
        workspace.commands.submit(&workspace.gpu)?;
    }

    let records = views.iter().map(|view| ClipView {
        first_vertex: (view.first_vertex - first.first_vertex) as u32,
        first_triangle: view.triangles.start,
        end_triangle: view.triangles.end,
        first_pixel: view.first_pixel as u32,
    });
    workspace.reserve(Store::ClipViews, (MAX_VIEWS * size_of::<ClipView>()) as u64);
    workspace.write(Store::ClipViews, 0, [bytemuck::cast_slice(&records.collect::<Vec<_>>())])
}

/// Sends the ceilings of one window of a batch's views, if they have any, and lays them out as the keys are.
pub(super) fn send_ceilings(
    workspace: &mut Workspace,
    (lists, window): (&[Arc<DrawList>], PixelRect),
    given: Option<&wgpu::Buffer>,
) -> Result<()> {
    for (view, ceilings) in lists.iter().filter_map(|list| list.posed.ceilings).enumerate() {
        workspace.reserve(Store::Ceilings, (8 * keys_per_view(window) * lists.len()) as u64);
        for (in_frame, in_window) in runs_of(window, PixelRect::of_size(lists[0].posed.camera.size())) {
            let target = (Store::Ceilings, view * keys_per_view(window) + in_window);
            send(workspace, (ceilings.skip(in_frame.start), in_frame.len()), given, target)?;
        }
    }
    Ok(())
}

/// Copies the first `count` elements of an array to a buffer, from element `place` on.
fn send<T: Pod>(
    workspace: &mut Workspace,
    (array, count): (Located<T>, usize),
    given: Option<&wgpu::Buffer>,
    (store, place): (Store, usize),
) -> Result<()> {
    let [offset, bytes] = [place, count].map(|elements| (elements * size_of::<T>()) as u64);
    match array {
        Located::OnHost(elements) => workspace.write(store, offset, [bytemuck::cast_slice(&elements[..count])]),
        Located::OnDevice(first_byte) => {
            let (given, target) =
                (given.expect("a call with arrays on the GPU has their buffer"), workspace.buffer(store).clone());
            copy_on_gpu(workspace, (given, first_byte..first_byte + bytes), (&target, offset));
            Ok(())
        }
    }
}
