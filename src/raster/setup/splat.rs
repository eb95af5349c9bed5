//! A point on the pixel grid.

use super::arithmetic::floor;
use super::{HALF_PIXEL, Mvp, PixelRect, SUBPIXEL_BITS, Viewport};
use crate::base::shared::shared_struct;
use crate::scene::value::sortable_float;

shared_struct! {
    /// A point that is ready to be drawn.
    pub(crate) struct Splat {
        /// The top left pixel of its square: x in the low half and y in the high half, both signed.
        pub corner: u32,
        pub rank: u32,
        pub tie: u32,
        /// The rank of its nearness, which is compared with the surface in each pixel.
        pub surface_rank: u32,
    }
}

impl Splat {
    /// The splat of an anchored point's four words, and whether any of it is in the window. Without that it means nothing: there
    /// is no branch here, so that a loop over points vectorises.
    #[inline(always)]
    pub fn new(viewport: &Viewport, mvp: &Mvp, [x, y, z, value]: [u32; 4], tie: u32) -> (Self, bool) {
        let position = mvp.apply([f32::from_bits(x), f32::from_bits(y), f32::from_bits(z)]);
        let at = viewport.project(position);
        let reach = (viewport.point_size - 1) * HALF_PIXEL;
        let left = floor(at.x).wrapping_add(viewport.centre[0] - reach) >> SUBPIXEL_BITS;
        let top = floor(at.y).wrapping_add(viewport.centre[1] - reach) >> SUBPIXEL_BITS;

        let is_float = viewport.float_values != 0;
        let splat = Self {
            corner: left.cast_unsigned() & 0xFFFF | top.cast_unsigned() << 16,
            rank: if viewport.points_by_depth != 0 { !position[2].to_bits() } else { viewport.value_rank(value) },
            tie,
            surface_rank: viewport.rank(at.nearness),
        };
        let is_valid = viewport.holds(position[2], at) & !(is_float & f32::from_bits(value).is_nan());
        (splat, is_valid & !square(left, top, viewport).intersect(viewport.window).is_empty())
    }

    #[inline(always)]
    pub fn left(&self) -> i32 {
        (self.corner as i16).into()
    }

    #[inline(always)]
    pub fn top(&self) -> i32 {
        self.corner.cast_signed() >> 16
    }

    #[inline(always)]
    pub fn pixels(&self, viewport: &Viewport) -> PixelRect {
        square(self.left(), self.top(), viewport)
    }
}

impl Viewport {
    #[inline(always)]
    pub fn value_rank(&self, value: u32) -> u32 {
        (if self.float_values != 0 { sortable_float(value) } else { value }) ^ self.value_mask
    }
}

#[inline(always)]
fn square(left: i32, top: i32, viewport: &Viewport) -> PixelRect {
    PixelRect { left, top, right: left + viewport.point_size - 1, bottom: top + viewport.point_size - 1 }
}
