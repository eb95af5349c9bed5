//! Transforming, projecting and snapping one vertex.

use super::arithmetic::{reciprocal, round};
use super::{Mvp, UNCLIPPED_REACH, Viewport};

/// A vertex on the subpixel grid, counted from the frame's top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Vertex {
    pub x: i32,
    pub y: i32,
    pub nearness: f32,
}

impl Vertex {
    /// The `x` of a vertex whose triangles must be clipped.
    pub const OUTSIDE: i32 = i32::MIN;
}

/// A position after the perspective division, in subpixels from the frame's centre.
#[derive(Clone, Copy)]
pub(super) struct Projected {
    pub x: f32,
    pub y: f32,
    pub nearness: f32,
}

impl Mvp {
    /// An anchored position in clip space.
    #[inline(always)]
    pub fn apply(&self, position: [f32; 3]) -> [f32; 3] {
        apply_rows(&self.rows, position)
    }
}

#[inline(always)]
pub(crate) fn apply_rows(rows: &[[f32; 4]; 3], [x, y, z]: [f32; 3]) -> [f32; 3] {
    let dot = |row: &[f32; 4]| row[0] * x + row[1] * y + row[2] * z + row[3];
    [dot(&rows[0]), dot(&rows[1]), dot(&rows[2])]
}

impl Viewport {
    #[inline(always)]
    pub(super) fn project(&self, [x, y, depth]: [f32; 3]) -> Projected {
        if self.perspective != 0 {
            let nearness = reciprocal(depth);
            Projected { x: x * nearness, y: y * nearness, nearness }
        } else {
            Projected { x, y, nearness: -depth }
        }
    }

    /// Whether a position needs no clipping. One that is not finite does.
    #[inline(always)]
    pub(super) fn holds(&self, depth: f32, at: Projected) -> bool {
        (depth >= self.near) & (depth <= self.far) & (at.x.abs() < UNCLIPPED_REACH) & (at.y.abs() < UNCLIPPED_REACH)
    }

    #[inline(always)]
    pub(super) fn snap(&self, at: Projected) -> Vertex {
        let (x, y) = (round(at.x).wrapping_add(self.centre[0]), round(at.y).wrapping_add(self.centre[1]));
        Vertex { x, y, nearness: at.nearness }
    }

    /// The vertex at a position in clip space, marked as [`Vertex::OUTSIDE`] if it needs clipping.
    #[inline(always)]
    pub fn vertex(&self, position: [f32; 3]) -> Vertex {
        let at = self.project(position);
        let vertex = self.snap(at);
        Vertex { x: if self.holds(position[2], at) { vertex.x } else { Vertex::OUTSIDE }, ..vertex }
    }
}
