//! Drawing points that are not on the GPU, be they a scene's or those of a stream.

use super::host_binned::draw_host_binned;
use super::kernels::POINTS;
use super::layout::{Job, Store};
use super::streamed::draw_streamed;
use super::window::windows;
use super::workspace::{Workspace, copy_words};
use crate::base::profile::Profile;
use crate::error::Result;
use crate::prepare::Layer;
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
    if !workspace.gpu.draws_directly(Layer::Points, &jobs[0].viewport) {
        return draw_host_binned(workspace, &POINTS.tile, |bands| &mut bands.splats, jobs, work, profile);
    }
    jobs.iter().enumerate().try_for_each(|(view, job)| draw_streamed(workspace, job, &work(view), profile))?;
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
            workspace.reserve_window(Layer::Points, window, 1);
            workspace.clear(Store::PointKeys, bytes);
            draw_host_points(workspace, &[job], |_| work(&job.viewport), &mut Profile::default())
        };
        let keys = workspace.read_after(draw, (Store::PointKeys, bytes), copy_words)?;
        whole.paste(viewport.window, window, VisibilityBuffer { triangles: None, points: Some(keys) });
    }
    Ok(whole)
}
