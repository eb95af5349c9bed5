//! What a job is worth: a GPU's start-up, and sorting its geometry. The figures are rough, and only their order of
//! magnitude matters.

use crate::prepare::catalog::Catalog;

/// Opening a device, compiling the shaders and checking their arithmetic.
const GPU_START_SECONDS: f64 = 0.8;
/// Sending a triangle or a point to the GPU.
const UPLOAD_SECONDS: f64 = 1e-9;
/// What one CPU thread spends on a triangle, a point and a pixel in each frame.
const TRIANGLE_SECONDS: f64 = 15e-9;
const POINT_SECONDS: f64 = 3e-9;
const FRAME_SECONDS: f64 = 2e-3;
/// Sorting takes about as long as a few frames on the CPU do, and saves only a part of each.
const FRAMES_TO_REPAY_SORTING: u64 = 32;

pub(super) fn gpu_repays(catalog: &Catalog, frames: u64, is_open: bool) -> bool {
    let (triangles, points) = (catalog.meshes.primitives as f64, catalog.clouds.primitives as f64);
    let per_frame = triangles * TRIANGLE_SECONDS + points * POINT_SECONDS + FRAME_SECONDS;
    let on_cpu = frames as f64 * per_frame / rayon::current_num_threads() as f64;
    on_cpu > (triangles + points) * UPLOAD_SECONDS + if is_open { 0.0 } else { GPU_START_SECONDS }
}

pub(super) fn sorting_repays(frames: u64) -> bool {
    frames >= FRAMES_TO_REPAY_SORTING
}

/// For a single frame of a big cloud, most points need never reach the GPU.
pub(super) fn streaming_repays(catalog: &Catalog, frames: u64) -> bool {
    frames <= 1 && catalog.clouds.primitives > catalog.meshes.primitives * 100
}
