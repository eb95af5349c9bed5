//! Drawing masked triangles, which always go through the CPU binner.

use super::canvas::Canvas;
use super::kernel::{KernelId, Kind, Stage};
use super::layout::{Job, Status};
use super::workspace::Store;
use crate::base::profile::Profile;
use crate::error::{Error, Result};
use crate::prepare::cluster::Cutouts;
use crate::raster::binning::visible_work;
use crate::raster::setup::{Cutout, Transform};

impl Canvas {
    /// Adds the cutouts to the keys of the solid triangles, and waits for them.
    pub(super) fn draw_cutouts(
        &mut self,
        job: &Job,
        transforms: &[Transform],
        cutouts: &Cutouts,
        profile: &mut Profile,
    ) -> Result<()> {
        if cutouts.parts.is_empty() {
            return Ok(());
        }
        let (workspace, masks) = (&mut self.workspace, bytemuck::cast_slice(&cutouts.masks));
        let (bytes, limit) = (masks.len() as u64, workspace.gpu.buffer_limit);
        if bytes > limit {
            let advice = "use the cpu back end";
            return Err(Error::Limit(format!(
                "the alpha masks take {bytes} bytes, and this GPU's limit is {limit}; {advice}"
            )));
        }
        workspace.reserve(Store::Masks, bytes);
        workspace.write(Store::Masks, 0, [masks])?;
        let work = visible_work::<Cutout>(&job.viewport, transforms, &cutouts.parts);
        let kernel = KernelId(Stage::MaskedTile, Kind::Triangles);
        workspace.draw_host_binned(kernel, job, &work, &mut self.cutouts, profile)?;
        workspace.read(Store::Bins, size_of::<Status>(), |_| ())
    }
}
