//! A meshlet on the screen: its vertices, and the box of each triangle. In a dense mesh most triangles end here, as
//! their boxes fall between the pixel centres.

use fearless_simd::i32x4;
use fearless_simd::prelude::*;

use super::work::Work;
use crate::prepare::cluster::{MESHLET_TRIANGLES, MESHLET_VERTICES};
use crate::raster::setup::{PixelRect, Vertex, Viewport};

/// A loop over a multiple of this has no scalar tail.
const VECTOR: usize = 16;

/// Pixels counted from the window's corner, as left, top, -right and -bottom. With two sides negated, the box around
/// three of these is their least in each place, which is two instructions.
type Sides = [i32; 4];

/// Each side of a vertex, and so of a triangle, that needs clipping. That box is not empty.
const TO_CLIP: i32 = i32::MIN / 2;

/// It has an array per field, so that loops over them vectorise.
pub(crate) struct ProjectedMeshlet {
    anchored: [[f32; MESHLET_VERTICES]; 3],
    x: [i32; MESHLET_VERTICES],
    y: [i32; MESHLET_VERTICES],
    nearness: [f32; MESHLET_VERTICES],
    vertex_sides: [Sides; MESHLET_VERTICES],
    survivors: [Survivor; MESHLET_TRIANGLES],
    survivor_count: usize,
}

/// A triangle whose box holds a pixel centre of the window, or that needs clipping.
#[derive(Clone, Copy, Default)]
pub(crate) struct Survivor {
    sides: Sides,
    corners: [u8; 4],
    /// Its place in the meshlet.
    pub number: u32,
}

impl Survivor {
    #[inline(always)]
    pub fn needs_clipping(self) -> bool {
        self.sides[0] < 0
    }

    /// Its box, counted from the window's corner.
    #[inline(always)]
    pub fn pixels(self) -> PixelRect {
        let [left, top, right, bottom] = self.sides;
        PixelRect { left, top, right: -right, bottom: -bottom }
    }

    #[inline(always)]
    fn corner(self, corner: usize) -> usize {
        usize::from(self.corners[corner]) % MESHLET_VERTICES
    }
}

impl Default for ProjectedMeshlet {
    fn default() -> Self {
        Self {
            anchored: [[0.0; MESHLET_VERTICES]; 3],
            x: [0; MESHLET_VERTICES],
            y: [0; MESHLET_VERTICES],
            nearness: [0.0; MESHLET_VERTICES],
            vertex_sides: [Sides::default(); MESHLET_VERTICES],
            survivors: [Survivor::default(); MESHLET_TRIANGLES],
            survivor_count: 0,
        }
    }
}

impl ProjectedMeshlet {
    #[inline(always)]
    pub fn project<S: Simd>(&mut self, simd: S, viewport: &Viewport, work: &Work) {
        self.anchor(work);
        let (viewport, mvp, [xs, ys, zs]) = (*viewport, *work.mvp, &self.anchored);
        for i in 0..(work.cluster.vertices as usize).next_multiple_of(VECTOR).min(MESHLET_VERTICES) {
            let vertex = viewport.vertex(mvp.apply([xs[i], ys[i], zs[i]]));
            let is_held = vertex.x != Vertex::OUTSIDE;
            // What is worked out from a vertex that needs clipping is not used, but it must not overflow.
            let (x, y) = if is_held { (vertex.x, vertex.y) } else { (0, 0) };
            (self.x[i], self.y[i], self.nearness[i]) = (x, y, vertex.nearness);
            self.vertex_sides[i] = sides_of(x, y, is_held, viewport.window);
        }
        self.sift(simd, work);
    }

    #[inline(always)]
    fn anchor(&mut self, work: &Work) {
        let count = work.cluster.vertices as usize;
        for (axis, coordinates) in self.anchored.iter_mut().enumerate() {
            let stored = bytemuck::cast_slice::<u32, f32>(&work.words()[axis * count..][..count]);
            let anchor = work.mvp.anchor[axis];
            coordinates.iter_mut().zip(stored).for_each(|(coordinate, stored)| *coordinate = stored - anchor);
            if let Some(residuals) = work.residuals(3 * count) {
                coordinates.iter_mut().zip(&residuals[axis * count..][..count]).for_each(|(sum, rest)| *sum += rest);
            }
        }
    }

    /// Every triangle is written down, and only the count tells whether it stays. A branch would often be guessed wrong.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, simd: S, work: &Work) {
        let triangles = &work.words()[3 * work.cluster.vertices as usize..][..work.cluster.count as usize];
        let mut count = 0;
        for (number, packed) in (0..).zip(triangles) {
            let corners = packed.to_le_bytes();
            let [a, b, c, _] = corners.map(|vertex| &self.vertex_sides[usize::from(vertex) % MESHLET_VERTICES]);
            let sides = i32x4::load_array_ref(simd, a).min(i32x4::load_array_ref(simd, b));
            let sides = sides.min(i32x4::load_array_ref(simd, c));
            self.survivors[count % MESHLET_TRIANGLES] = Survivor { sides: sides.to_array(), corners, number };
            let is_empty = (sides + sides.rotate_elements_left::<2>()).simd_gt(0).any_true();
            count += usize::from(!is_empty);
        }
        self.survivor_count = count;
    }

    #[inline(always)]
    pub fn survivors(&self) -> &[Survivor] {
        &self.survivors[..self.survivor_count]
    }

    #[inline(always)]
    pub fn vertices(&self, triangle: Survivor) -> [Vertex; 3] {
        let vertex = |i: usize| Vertex { x: self.x[i], y: self.y[i], nearness: self.nearness[i] };
        [vertex(triangle.corner(0)), vertex(triangle.corner(1)), vertex(triangle.corner(2))]
    }

    pub fn anchored_positions(&self, triangle: Survivor) -> [[f32; 3]; 3] {
        [0, 1, 2].map(|corner| [0, 1, 2].map(|axis| self.anchored[axis][triangle.corner(corner)]))
    }
}

/// Rounding to pixels and cutting to the window keep numbers in their order, so they can be done for each vertex.
#[inline(always)]
fn sides_of(x: i32, y: i32, is_held: bool, window: PixelRect) -> Sides {
    let pixels = PixelRect::around([x; 3], [y; 3]).intersect(window);
    let side = |distance: i32| if is_held { distance } else { TO_CLIP };
    [
        side(pixels.left - window.left),
        side(pixels.top - window.top),
        side(window.left - pixels.right),
        side(window.top - pixels.bottom),
    ]
}
