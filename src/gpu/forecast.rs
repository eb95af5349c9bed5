//! Telling from a view's boxes which stages it needs, so that those with nothing to do are left out.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::{Vec2, Vec3};

use super::tuning::{DIRECT_SIDE, FEW_TRIANGLES, SLAB_ENDS};
use crate::base::sync::share_out;
use crate::prepare::{PrimitiveKind, TASK_INSTANCES};
use crate::raster::DrawList;
use crate::raster::setup::{Footprint, Mvp, PIXEL};

/// The stages that a kind of primitive may need. If a forecast proves wrong, the round is drawn again.
#[derive(Clone, Copy, Default)]
pub(super) struct Forecast {
    pub needs_bins: bool,
    pub needs_clipping: bool,
}

impl Forecast {
    /// For the triangles of a view, on a GPU that draws small ones directly.
    pub fn of_triangles(list: &DrawList) -> Self {
        let has_broken_triangles = list.posed.deformed.iter().any(|(_, deformed)| deformed.vertices.skipped > 0);
        match list.mesh_footprint() {
            Some(footprint) if !footprint.may_need_clipping && !has_broken_triangles => {
                let is_crowded =
                    list.chart().is_some_and(|chart| !chart.crowded.intersect(footprint.pixels).is_empty());
                Self { needs_bins: is_crowded || has_large_triangle(list, &footprint), needs_clipping: false }
            }
            _ => Self { needs_bins: true, needs_clipping: true },
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            needs_bins: self.needs_bins | other.needs_bins,
            needs_clipping: self.needs_clipping | other.needs_clipping,
        }
    }
}

/// Whether the box of any triangle may be too large for drawing it directly.
fn has_large_triangle(list: &DrawList, footprint: &Footprint) -> bool {
    let viewport = &list.projection.viewport;
    let half_frame = Vec2::from(viewport.centre.map(|subpixels| subpixels as f32));
    let longest_side = |(instance, mvp): (usize, &Mvp)| {
        let size = list.posed.vertices(instance).largest_triangle;
        let size = Vec3::from(mvp.rows.map(|row| Vec3::from_slice(&row).abs().dot(size)));
        let foreshortened = (size.truncate() + half_frame * size.z) / footprint.least_depth;
        (if viewport.perspective != 0 { foreshortened } else { size.truncate() }).max_element() / PIXEL as f32
    };
    // On a chart, a box takes in the cells that it only touches.
    let too_long = (DIRECT_SIDE - if list.chart().is_some() { 2 } else { 0 }) as f32;
    let is_found = AtomicBool::new(false);
    share_out(
        (0..).step_by(TASK_INSTANCES).zip(list.mvps(PrimitiveKind::Triangles).chunks(TASK_INSTANCES)),
        |(first, mvps)| {
            if (first..).zip(mvps).map(longest_side).any(|side| side >= too_long) {
                is_found.store(true, Ordering::Relaxed);
            }
        },
    );
    is_found.into_inner()
}

/// Whether a view's triangles are so few for the tiles that they spread over that drawing some directly gains less than
/// it costs. If none is, the keys need no clearing beforehand.
pub(super) fn has_few_triangles(list: &DrawList) -> bool {
    let window = list.projection.viewport.window;
    let tiles = list.mesh_footprint().map_or(0, |footprint| footprint.pixels.tiles_in(window).area());
    list.posed.scene.meshes.primitives <= FEW_TRIANGLES * tiles as u64
}

/// The scaled depths at which a view's slabs of triangles end.
pub(super) fn slab_ends(list: &DrawList) -> [f32; 2] {
    let Some(Footprint { least_depth, most_depth, .. }) = list.mesh_footprint() else { return [f32::MAX; 2] };
    SLAB_ENDS.map(|share| least_depth + share * (most_depth - least_depth))
}
