//! Seeded random geometry.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tilerast::{Mesh, Point};

pub type Corners = [[f32; 3]; 3];

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(16), failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

/// A generator for geometry that is too big to shrink.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.bits() >> 8) as f32 / (1 << 24) as f32
    }

    pub fn in_box(&mut self, low: [f32; 3], high: [f32; 3]) -> [f32; 3] {
        [0, 1, 2].map(|axis| self.between(low[axis], high[axis]))
    }

    /// Triangles in a box, whose sizes are spread evenly over the powers of two up to `size`.
    pub fn soup(&mut self, count: usize, low: [f32; 3], high: [f32; 3], size: f32) -> Vec<Corners> {
        let mut triangle = || {
            let (centre, reach) = (self.in_box(low, high), size * self.between(-7.0, 0.0).exp2());
            [(); 3].map(|()| centre.map(|at| at + self.between(-reach, reach)))
        };
        (0..count).map(|_| triangle()).collect()
    }

    pub fn cloud(&mut self, count: usize, low: [f32; 3], high: [f32; 3]) -> Vec<Point> {
        (0..count).map(|_| Point { position: self.in_box(low, high), value: self.bits() }).collect()
    }
}

pub fn mesh_of(triangles: &[Corners]) -> Mesh {
    let indices: Vec<[u32; 3]> = (0..triangles.len() as u32).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect();
    Mesh::new(triangles.as_flattened(), indices).unwrap()
}

/// A grid of `cells` × `cells` squares, two triangles each, with its vertices where `place` puts them.
pub fn grid(cells: u32, mut place: impl FnMut(u32, u32) -> [f32; 3]) -> Vec<Corners> {
    let vertices: Vec<_> =
        (0..(cells + 1).pow(2)).map(|vertex| place(vertex % (cells + 1), vertex / (cells + 1))).collect();
    let square = |cell: u32| {
        let a = (cell / cells * (cells + 1) + cell % cells) as usize;
        let c = a + cells as usize + 1;
        [[a, a + 1, c], [a + 1, c + 1, c]].map(|triangle| triangle.map(|vertex| vertices[vertex]))
    };
    (0..cells * cells).flat_map(square).collect()
}

/// A coordinate in pixels that snapping leaves alone: often right on a pixel's centre, and sometimes far away.
pub fn on_subpixel_grid() -> impl Strategy<Value = f32> {
    prop_oneof![
        4 => (-8..100).prop_map(|halves: i32| halves as f32 / 2.0),
        4 => (-1000..13_000).prop_map(|subpixels: i32| subpixels as f32 / 256.0),
        1 => (-4_000_000..4_000_000).prop_map(|subpixels: i32| subpixels as f32 / 256.0),
    ]
}
