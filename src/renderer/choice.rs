//! What a job is worth: a GPU's start-up, and sorting its geometry. The figures are rough, and only their order of
//! magnitude matters.

use crate::base::memory::require_for_frame;
use crate::error::Result;
use crate::prepare::PreparedScene;

/// Opening a device, compiling the shaders and checking their arithmetic.
const GPU_START_SECONDS: f64 = 0.8;
/// Sending a triangle or a point to the GPU.
const UPLOAD_SECONDS: f64 = 1e-9;
/// What one CPU thread spends on a triangle, a point and a pixel in each frame, and on shading a pixel.
const TRIANGLE_SECONDS: f64 = 15e-9;
const POINT_SECONDS: f64 = 3e-9;
const PIXEL_SECONDS: f64 = 1e-9;
const SHADING_SECONDS: f64 = 60e-9;
/// Sorting takes about as long as a few frames on the CPU do, and saves only a part of each.
const FRAMES_TO_REPAY_SORTING: u64 = 32;

/// What is known of a job beforehand. It decides how much preparation is worth it, and what
/// [`Backend::Auto`](crate::Backend::Auto) takes. It never changes a result.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Outlook {
    frames: u64,
    size: [u32; 2],
    is_shaded: bool,
    pixel_bytes: usize,
}

impl Outlook {
    /// About this many frames of 1920×1080, with no picture. Each sample of an anti-aliased picture counts as one.
    pub fn frames(frames: u64) -> Self {
        Self { frames, size: [1920, 1080], is_shaded: false, pixel_bytes: 0 }
    }

    /// The frames are about this big.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// The frames get pictures.
    pub fn shaded(self) -> Self {
        Self { is_shaded: true, ..self }
    }

    /// Images of this many bytes for each pixel will be taken from a [`Frame`](crate::Frame). The methods that make
    /// them cannot fail, so it is the upload that is refused if the memory for them is not there.
    #[doc(hidden)]
    pub fn pixel_bytes(self, pixel_bytes: usize) -> Self {
        Self { pixel_bytes, ..self }
    }

    pub(super) fn check_memory(self, scene: &PreparedScene) -> Result<()> {
        // The keys of each kind are there twice: where they are drawn, and in the frame.
        let key_bytes = 2 * scene.primitive_kinds().count() * size_of::<u64>();
        if self.pixel_bytes == 0 {
            Ok(())
        } else {
            require_for_frame(self.size, self.pixel_bytes.saturating_add(key_bytes))
        }
    }

    pub(super) fn repays_gpu(self, scene: &PreparedScene, is_open: bool) -> bool {
        self.repays_gpu_over(rayon::current_num_threads(), scene.meshes.primitives, scene.clouds.primitives, is_open)
    }

    fn repays_gpu_over(self, threads: usize, triangles: u64, points: u64, is_open: bool) -> bool {
        // Points are coloured on the host, whatever draws them.
        let per_pixel = PIXEL_SECONDS + if self.is_shaded && triangles > 0 { SHADING_SECONDS } else { 0.0 };
        let (triangles, points) = (triangles as f64, points as f64);
        let per_frame = triangles * TRIANGLE_SECONDS
            + points * POINT_SECONDS
            + f64::from(self.size[0]) * f64::from(self.size[1]) * per_pixel;
        let on_cpu = self.frames as f64 * per_frame / threads as f64;
        on_cpu > (triangles + points) * UPLOAD_SECONDS + if is_open { 0.0 } else { GPU_START_SECONDS }
    }

    pub(super) fn repays_sorting(self) -> bool {
        self.frames >= FRAMES_TO_REPAY_SORTING
    }

    /// For a single frame of a big cloud, most points need never reach the GPU.
    pub(super) fn repays_streaming(self, scene: &PreparedScene) -> bool {
        self.frames <= 1 && scene.clouds.primitives > scene.meshes.primitives * 100
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_is_opened_only_for_jobs_that_take_the_cpu_longer() {
        let small_views = Outlook::frames(4096).size(256, 256);
        let (threads, closed, open) = (16, false, true);
        for (job, outlook, triangles, points, is_open, takes_gpu) in [
            ("one picture", Outlook::frames(1).shaded(), 1_000_000, 0, closed, false),
            ("one frame of a huge mesh", Outlook::frames(1), 128_000_000, 0, closed, false),
            ("one frame of a huge cloud", Outlook::frames(1), 0, 500_000_000, open, false),
            ("a turntable of a big mesh", Outlook::frames(360), 10_000_000, 0, closed, true),
            ("an endless job", Outlook::frames(u64::MAX), 12, 0, closed, true),
            ("small views of ids", small_views, 20_000, 0, closed, false),
            ("the same with the device open", small_views, 20_000, 0, open, true),
            ("the same, shaded", small_views.shaded(), 20_000, 0, closed, true),
            ("small pictures of points", small_views.shaded(), 0, 20_000, closed, false),
        ] {
            assert_eq!(outlook.repays_gpu_over(threads, triangles, points, is_open), takes_gpu, "{job}");
        }
    }

    #[test]
    fn fewer_threads_and_bigger_frames_favour_the_gpu() {
        let pictures = Outlook::frames(32).shaded();
        assert!(pictures.repays_gpu_over(2, 1000, 0, false) && !pictures.repays_gpu_over(16, 1000, 0, false));
        assert!(pictures.size(7680, 4320).repays_gpu_over(16, 1000, 0, false));
    }
}
