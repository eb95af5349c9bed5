//! Where the contents of a box can appear.
//!
//! This is used only to skip work, so the twins need not agree to the bit. They must only err on the large side.

use glam::{Vec2, Vec3, Vec4};

use super::{GUARD_BAND, Mvp, PixelRect, SUBPIXEL_BITS, UNCLIPPED_REACH, Viewport};

/// Bounds on the primitives in a box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    /// The pixels of the window that they can touch. It is not empty.
    pub pixels: PixelRect,
    /// The range of their scaled depths.
    pub least_depth: f32,
    pub most_depth: f32,
    pub may_need_clipping: bool,
}

impl Footprint {
    /// Covers the rounding of a position, a transform and a projection, as a share of the numbers that go in.
    pub const ROUNDING: f32 = 1e-6;
    /// Covers snapping, in subpixels.
    pub const SNAPPING: i32 = 4;

    /// The footprint of a box of stored positions, unless nothing in it can be seen. Primitives reach `spread` pixels
    /// beyond their positions. A negative `half_size` stands for a box that has not been measured.
    #[inline]
    pub fn of(viewport: &Viewport, mvp: &Mvp, centre: Vec3, half_size: Vec3, spread: i32) -> Option<Self> {
        let everywhere = Self {
            pixels: viewport.window,
            least_depth: viewport.near,
            most_depth: viewport.far,
            may_need_clipping: true,
        };
        let rows = mvp.rows.map(Vec4::from);
        let anchored = centre - Vec3::from(mvp.anchor);
        let padded =
            half_size.extend(0.0) + (centre.abs().max(anchored.abs()) + half_size).extend(1.0) * Self::ROUNDING;
        let middle = Vec3::from(rows.map(|row| row.dot(anchored.extend(1.0))));
        let reach = Vec3::from(rows.map(|row| row.abs().dot(padded)));
        let (low, high) = (middle - reach, middle + reach);
        if half_size.x < 0.0 || !(high - low).is_finite() {
            return Some(everywhere);
        }
        if high.z < viewport.near || low.z > viewport.far {
            return None;
        }

        let least_depth = low.z.max(viewport.near);
        let (mut from, mut to) = (low.truncate(), high.truncate());
        if viewport.perspective != 0 {
            (from, to) = ((from / least_depth).min(from / high.z), (to / least_depth).max(to / high.z));
        }
        let subpixel = |at: Vec2| at.clamp(Vec2::splat(-GUARD_BAND), Vec2::splat(GUARD_BAND)).as_ivec2();
        let first = ((subpixel(from) + glam::IVec2::from(viewport.centre) - Self::SNAPPING) >> SUBPIXEL_BITS) - spread;
        let last = ((subpixel(to) + glam::IVec2::from(viewport.centre) + Self::SNAPPING) >> SUBPIXEL_BITS) + spread;
        let pixels =
            PixelRect { left: first.x, top: first.y, right: last.x, bottom: last.y }.intersect(viewport.window);
        let is_held =
            low.z > viewport.near && high.z < viewport.far && (-from).max(to).max_element() < 0.99 * UNCLIPPED_REACH;
        (!pixels.is_empty()).then_some(Self {
            pixels,
            least_depth,
            most_depth: high.z.min(viewport.far),
            may_need_clipping: !is_held,
        })
    }

    /// No triangle in the box has a higher rank than this anywhere.
    #[inline]
    pub fn best_surface_rank(&self, viewport: &Viewport) -> u32 {
        viewport.rank(if viewport.perspective != 0 {
            (1.0 + Self::ROUNDING) / self.least_depth
        } else {
            -self.least_depth
        })
    }

    /// No point in the box has a higher rank than this, given the best that any has by its value.
    #[inline]
    pub fn best_point_rank(&self, viewport: &Viewport, best_by_value: u32) -> u32 {
        if viewport.points_by_depth != 0 { !self.least_depth.to_bits() } else { best_by_value }
    }
}
