//! Where in a triangle a pixel's centre lies, with perspective.
//!
//! It is worked out from the corners in clip space, before any division, so it holds for a triangle that is clipped or
//! reaches behind the camera too.

use glam::{Vec2, Vec3};

use super::arithmetic::reciprocal;
use super::{HALF_PIXEL, PIXEL, Viewport};

/// A triangle whose area is less than this, against the square of its size, is seen edge-on.
pub(crate) const LEAST_AREA: f32 = 1e-20;
/// No weight changes faster than this from pixel to pixel, which keeps whatever follows finite.
pub(crate) const STEEPEST_WEIGHT: f32 = 1e6;

/// A triangle as one pixel sees it. Each vector holds a number for each corner.
pub(crate) struct Weights {
    /// The corners' offsets from the pixel's centre, in clip space and scaled to about one.
    x: Vec3,
    y: Vec3,
    /// How much an offset falls when the pixel moves on by one.
    step: Vec3,
    /// The areas of the triangles that the centre forms with the opposite edges.
    areas: Vec3,
}

impl Weights {
    #[inline(always)]
    pub fn new(viewport: &Viewport, [a, b, c]: [[f32; 3]; 3], x: i32, y: i32) -> Self {
        let axis = |axis: usize| Vec3::new(a[axis], b[axis], c[axis]);
        let w = if viewport.perspective != 0 { axis(2) } else { Vec3::ONE };
        let x = axis(0) - w * (x * PIXEL + HALF_PIXEL - viewport.centre[0]) as f32;
        let y = axis(1) - w * (y * PIXEL + HALF_PIXEL - viewport.centre[1]) as f32;
        let scale = reciprocal(x.abs().max(y.abs()).max_element().max(LEAST_AREA));
        let (x, y) = (x * scale, y * scale);
        Self { x, y, step: w * (scale * PIXEL as f32), areas: x.cross(y) }
    }

    /// Whether the corners run clockwise on the screen.
    #[inline(always)]
    pub fn is_clockwise(&self) -> bool {
        self.areas.element_sum() > 0.0
    }

    /// They add up to one. Snapping can put a covered pixel's centre just outside, so they are clamped to the triangle.
    #[inline(always)]
    pub fn of_corners(&self) -> Vec3 {
        let facing = if self.is_clockwise() { self.areas } else { -self.areas };
        let areas = Vec3::select(facing.cmpgt(Vec3::ZERO), facing, Vec3::ZERO);
        let whole = areas.element_sum();
        if whole > LEAST_AREA { areas * reciprocal(whole) } else { Vec3::X }
    }

    /// How the areas change from this pixel to the next, in x and in y.
    #[inline(always)]
    fn area_slopes(&self) -> [Vec3; 2] {
        [self.y.cross(self.step), self.step.cross(self.x)]
    }

    /// How the weights change from this pixel to the next, in x and in y, but for their sign.
    #[inline(always)]
    pub fn slopes(&self) -> [Vec3; 2] {
        let (weights, per_area) = (self.of_corners(), reciprocal(self.areas.element_sum().abs().max(LEAST_AREA)));
        let limit = Vec3::splat(STEEPEST_WEIGHT);
        self.area_slopes().map(|slope| ((slope - weights * slope.element_sum()) * per_area).max(-limit).min(limit))
    }

    /// The distance to the nearest edge, in pixels.
    #[inline(always)]
    pub fn edge_distance(&self) -> f32 {
        let [along_x, along_y] = self.area_slopes();
        let steepness = (along_x * along_x + along_y * along_y).max(Vec3::splat(LEAST_AREA)).map(f32::sqrt);
        (self.areas.abs() / steepness).min_element()
    }
}

/// The texture coordinates of a triangle's corners.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uvs(pub [Vec2; 3]);

impl Uvs {
    #[inline(always)]
    pub fn at(&self, weights: Vec3) -> Vec2 {
        self.0[0] + self.change(weights)
    }

    /// How much they change when the weights change by this much.
    #[inline(always)]
    pub fn change(&self, weights: Vec3) -> Vec2 {
        let [a, b, c] = self.0;
        (b - a) * weights.y + (c - a) * weights.z
    }
}
