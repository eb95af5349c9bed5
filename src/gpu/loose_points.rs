//! Drawing points that are not on the GPU, be they a scene's or those of a stream.

use super::host_binned::HostBinner;
use super::kernels::POINTS;
use super::layout::{Job, Store};
use super::streamed::draw_streamed;
use super::window::windows;
use super::workspace::{Workspace, copy_words};
use crate::base::profile::Profile;
use crate::error::Result;
use crate::prepare::PrimitiveKind;
use crate::raster::VisibilityBuffer;
use crate::raster::binning::Work;
use crate::raster::setup::Viewport;

/// Adds the `work` of each view to the keys of its points.
pub(super) fn draw_host_points<'w>(
    workspace: &mut Workspace,
    jobs: &[Job],
    work: impl Fn(usize) -> Vec<Work<'w>>,
    profile: &mut Profile,
) -> Result<()> {
    // Points that stay on the host are many.
    let Some(direct) = workspace.gpu.direct(PrimitiveKind::Points, &jobs[0].viewport, u64::MAX) else {
        let binner = HostBinner { tile_shader: &POINTS.tile, lists_of: |lists| &mut lists.splats, jobs, mirror: None };
        return binner.draw(workspace, work, profile);
    };
    jobs.iter().enumerate().try_for_each(|(view, job)| draw_streamed(workspace, direct, job, &work(view), profile))?;
    workspace.write_jobs(jobs, &[])
}

/// The keys of a frame of points that belong to no scene. `work` gives those in a window.
pub(crate) fn draw_loose_points<'w>(
    workspace: &mut Workspace,
    viewport: &Viewport,
    work: impl Fn(&Viewport) -> Vec<Work<'w>>,
) -> Result<VisibilityBuffer> {
    let mut whole = VisibilityBuffer::default();
    for window in windows(viewport.window, workspace.gpu.buffer_limit) {
        let (job, bytes) = (Job::new(viewport.through(window), 0), 8 * window.area());
        let draw = |workspace: &mut Workspace| {
            workspace.reserve_window(PrimitiveKind::Points, window, 1);
            workspace.clear(Store::PointKeys, bytes);
            draw_host_points(workspace, &[job], |_| work(&job.viewport), &mut Profile::default())
        };
        let keys = workspace.read_after(draw, (Store::PointKeys, bytes), copy_words)?;
        whole.paste(viewport.window, window, VisibilityBuffer { triangles: None, points: Some(keys) });
    }
    Ok(whole)
}
