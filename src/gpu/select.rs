//! Selecting among resident points.

use super::kernels::SELECT;
use super::layout::Store;
use super::rect_planes::RectPlanes;
use super::resident::Resident;
use super::tuning::{MAX_GROUP_ITEMS, SELECT_GROUP_ITEMS};
use super::workspace::{Dispatch, Workspace, copy_words};
use crate::error::Result;
use crate::prepare::{PreparedScene, PrimitiveKind};
use crate::scene::{Rect, ValueType};

/// Room for the points that are too close to an edge to call, after their count. With more, the CPU does the whole job.
const TOO_CLOSE_BYTES: usize = 256 << 10;
/// The first of those come back with the count, which usually saves a second trip.
const EAGER_BYTES: usize = 32 << 10;

/// Leaves a bit for each id of the scene in the workspace, and returns the ids that are inside but missing there, as
/// only the host could judge them. Returns nothing if the job does not suit the GPU.
pub(crate) fn select(
    workspace: &mut Workspace,
    scene: &PreparedScene,
    resident: &Resident,
    rect: &Rect,
) -> Result<Option<Vec<u64>>> {
    let objects: Vec<_> = scene.clouds.instances.iter().map(|one| &scene.source.objects[one.object as usize]).collect();
    let planes = objects.iter().map(|object| RectPlanes::new(rect, object, scene.value_type == ValueType::F32));
    let (pages, mask_bytes) = (|| resident.tiers(PrimitiveKind::Points).iter().flatten(), mask_bytes(scene));
    let fits = mask_bytes as u64 <= workspace.gpu.buffer_limit
        && pages().all(|page| page.items.len() as u32 <= 65535 * MAX_GROUP_ITEMS);
    let Some(planes) = planes.collect::<Option<Vec<_>>>().filter(|planes| fits && !planes.is_empty()) else {
        return Ok(None);
    };

    let record = |workspace: &mut Workspace| {
        workspace.reserve(Store::Selection, mask_bytes as u64);
        workspace.reserve(Store::TooClose, TOO_CLOSE_BYTES as u64);
        workspace.replace(Store::RectPlanes, "objects", &[bytemuck::cast_slice(&planes)])?;
        workspace.clear(Store::Selection, mask_bytes);
        workspace.clear(Store::TooClose, 8);
        let dispatches = pages().map(|page| Dispatch {
            kernel: &SELECT,
            page: Some(&page.bind_group),
            groups: [page.items.len().div_ceil(SELECT_GROUP_ITEMS as usize).min(65535), 1, 1],
        });
        workspace.run(&dispatches.collect::<Vec<_>>());
        Ok(())
    };
    let mut pairs: Vec<[u32; 2]> =
        workspace.read_after(record, (Store::TooClose, EAGER_BYTES), bytemuck::pod_collect_to_vec)?;
    let end = 1 + pairs[0][0] as usize;
    if 8 * end > TOO_CLOSE_BYTES {
        return Ok(None);
    }
    if end > pairs.len() {
        pairs = workspace.read_after(|_| Ok(()), (Store::TooClose, 8 * end), bytemuck::pod_collect_to_vec)?;
    }
    let too_close = pairs[1..end].iter().map(|&[instance, point]| (objects[instance as usize], point));
    let inside = too_close.filter(|&(object, point)| rect.holds_point(object, point as usize));
    Ok(Some(inside.map(|(object, point)| object.first_id + u64::from(point)).collect()))
}

/// The bits that [`select`] left.
pub(crate) fn read_selection(workspace: &mut Workspace, scene: &PreparedScene) -> Result<Vec<u64>> {
    workspace.read_after(|_| Ok(()), (Store::Selection, mask_bytes(scene)), copy_words)
}

fn mask_bytes(scene: &PreparedScene) -> usize {
    8 * scene.source.id_count().div_ceil(64) as usize
}
