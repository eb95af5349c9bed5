//! Resolving a view in clip space to *fragments*: what a program needs to shade each pixel itself, and to
//! differentiate that. `shaders/fragments.wgsl` does the same on the GPU.

use fearless_simd::dispatch;
use glam::Vec3;

use crate::base::simd::simd_level;
use crate::base::sync::share_out;
use crate::gpu::kernels::Kernel;
use crate::gpu::layout::Store::{ClipVertices, ClipViews, FragmentSlopes, Fragments, TriangleKeys};
use crate::gpu::layout::keys_per_view;
use crate::gpu::source::Source;
use crate::gpu::tuning::{GROUP, RESOLVE_WIDTH};
use crate::gpu::{Batch, Dispatch, Workspace, copy_out, runs_of};
use crate::raster::setup::arithmetic::reciprocal;
use crate::raster::setup::{LEAST_COORDINATE, PixelRect, Viewport, Weights, centre_of};
use crate::raster::{DrawList, KeyPlane};

/// An f32 holds every whole number up to this.
const WHOLE_FLOATS: u32 = 1 << 24;
/// With more, the [number](number_of) of the last would not be finite.
pub(crate) const MAX_NUMBERED_TRIANGLES: u32 = WHOLE_FLOATS + (f32::MAX.to_bits() - (WHOLE_FLOATS as f32).to_bits());

/// A thread takes about this many pixels at a time.
const TASK_PIXELS: usize = 1 << 14;

pub(crate) static FRAGMENTS: Kernel = Kernel {
    declare,
    ..Kernel::new("fragments", "fragments", &[TriangleKeys, ClipViews, ClipVertices], &[Fragments, FragmentSlopes])
        .with_flags(&["CLIP_SPACE"])
        .with_page()
};

fn declare(source: &mut Source) {
    source.constant("WHOLE_FLOATS", WHOLE_FLOATS);
}

/// The triangle's index plus one. Where floats grow sparser than whole numbers, each triangle takes the next float.
#[inline(always)]
fn number_of(triangle: u32) -> f32 {
    match triangle.checked_sub(WHOLE_FLOATS) {
        None => (triangle + 1) as f32,
        Some(beyond) => f32::from_bits((WHOLE_FLOATS as f32).to_bits() + beyond + 1),
    }
}

/// Fills the fragments of a whole frame, and their slopes.
pub(crate) fn resolve_fragments(list: &DrawList, keys: Option<&dyn KeyPlane>, images: [&mut [[f32; 4]]; 2]) {
    let Some((keys, clip_space)) = keys.zip(list.posed.clip_space.as_ref()) else {
        return images.into_iter().for_each(|image| image.fill([0.0; 4]));
    };
    let (viewport, vertices) = (&list.projection.viewport, clip_space.vertices_on_host());
    let (triangles, width) = (&list.posed.mesh(0).data().triangles, viewport.window.width());
    let (task_rows, level) = (TASK_PIXELS.div_ceil(width), simd_level());
    let [fragments, slopes] = images.map(|image| image.chunks_mut(task_rows * width));
    share_out(fragments.zip(slopes).zip((0..).step_by(task_rows)), |((fragments, slopes), top)| {
        let (mut ranks, mut ties) = (vec![0; width], vec![0; width]);
        for ((fragments, slopes), y) in fragments.chunks_mut(width).zip(slopes.chunks_mut(width)).zip(top..) {
            keys.read(0, y, &mut ranks, &mut ties);
            dispatch!(level, _simd => for (x, &tie) in ties.iter().enumerate() {
                let position = |vertex: u32| viewport.in_subpixels(vertices[vertex as usize]);
                [fragments[x], slopes[x]] = match tie {
                    0 => [[0.0; 4]; 2],
                    _ => fragment_of(viewport, !tie, triangles[!tie as usize].map(position), [x as i32, y as i32]),
                };
            });
        }
    });
}

/// The fragment of a triangle at a pixel, and its slopes.
#[inline(always)]
fn fragment_of(viewport: &Viewport, triangle: u32, corners: [[f32; 4]; 3], pixel: [i32; 2]) -> [[f32; 4]; 2] {
    let seen = Weights::new(viewport, corners.map(|[x, y, _, w]| [x, y, w]), centre_of(pixel));
    let weights = seen.of_corners();
    let [z, w] = [2, 3].map(|axis| weights.dot(Vec3::from(corners.map(|corner| corner[axis]))));
    let depth = (z * reciprocal(w.max(LEAST_COORDINATE))).clamp(-1.0, 1.0);

    let sign = if seen.is_clockwise() { 1.0 } else { -1.0 };
    let [along_x, along_y] = seen.slopes().map(|slope| slope * sign);
    [[weights.x, weights.y, depth, number_of(triangle)], [along_x.x, along_y.x, along_x.y, along_y.y]]
}

/// The buffers on a GPU that get the fragments of all views of a call.
#[derive(Clone, Copy)]
pub(crate) struct FragmentBuffers<'r> {
    /// The vertex numbers of the mesh's triangles.
    pub triangles: &'r wgpu::BindGroup,
    pub fragments: &'r wgpu::Buffer,
    pub slopes: &'r wgpu::Buffer,
    /// Present if the keys are wanted too, as the ceilings of the next depth layer.
    pub keys: Option<&'r wgpu::Buffer>,
}

impl FragmentBuffers<'_> {
    /// Records the dispatch, after the batch's own.
    pub fn record(&self, workspace: &mut Workspace, batch: &Batch) {
        let (window, views) = (batch.window, batch.lists.len());
        let columns = window.width().div_ceil(RESOLVE_WIDTH as usize);
        let rows = window.height().div_ceil((GROUP / RESOLVE_WIDTH) as usize);
        let dispatch = Dispatch { kernel: &FRAGMENTS, page: Some(self.triangles), groups: [columns, rows, views] };
        workspace.run_with(dispatch, &[(Fragments, self.fragments.slice(..)), (FragmentSlopes, self.slopes.slice(..))]);

        let Some(keys) = self.keys else { return };
        for (view, list) in batch.lists.iter().enumerate() {
            let first_pixel = list.posed.clip_space.as_ref().map_or(0, |clip_space| clip_space.first_pixel);
            for (in_frame, in_window) in runs_of(window, PixelRect::of_size(list.posed.camera.size())) {
                let first_key = view * keys_per_view(window) + in_window;
                let bytes = 8 * first_key..8 * (first_key + in_frame.len());
                copy_out(workspace, TriangleKeys, bytes, keys, 8 * (first_pixel + in_frame.start) as u64);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_triangle_has_a_finite_number_of_its_own() {
        assert_eq!([0, 7, WHOLE_FLOATS - 1].map(number_of), [1.0, 8.0, 16_777_216.0]);
        assert!((WHOLE_FLOATS - 3..WHOLE_FLOATS + 3).all(|triangle| number_of(triangle) < number_of(triangle + 1)));
        assert_eq!(number_of(MAX_NUMBERED_TRIANGLES - 1), f32::MAX);
    }
}
